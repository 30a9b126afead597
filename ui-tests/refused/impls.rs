use reduce_runtime::monoid;

#[monoid]
struct Total(u64);

#[monoid]
impl PartialEq for Total {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

#[monoid]
impl reduce_runtime::ReduceOp for Total {
    type Input = u64;
    type Output = u64;

    fn identity() -> Self {
        Self(0)
    }
    fn accumulate(&mut self, x: u64) {
        self.0 += x;
    }
    fn join(&mut self, later: Self) {
        self.0 += later.0;
    }
    fn double(&mut self) {}
}

#[monoid]
impl Total {
    nothing!();
}

fn main() {}
