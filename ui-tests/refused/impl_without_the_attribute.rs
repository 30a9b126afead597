use reduce_runtime::monoid;

#[monoid]
struct Total(u64);

impl reduce_runtime::ReduceOp for Total {
    type Input = u64;
    type Output = u64;

    fn identity() -> Self {
        Self(0)
    }
    fn accumulate(&mut self, x: u64, _index: u64) {
        self.0 += x;
    }
    fn join(&mut self, later: Self) {
        self.0 += later.0;
    }
    fn finish(self) -> u64 {
        self.0
    }
}

fn main() {}
