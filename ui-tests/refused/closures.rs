use reduce_runtime::monoid;

#[monoid]
struct Pair(f32, f32);

#[monoid]
impl Pair {
    fn map(self, f: impl Fn(f32) -> f32) -> Self {
        Self(f(self.0), f(self.1))
    }

    fn update(&mut self, f: impl Fn(&mut f32)) {
        f(&mut self.0);
    }
}

#[monoid]
fn own_map(pair: Pair) -> Pair {
    pair.map(|x| x + 1.0)
}

#[monoid]
fn unwritten_reference(pair: &mut Pair) {
    pair.update(|x| *x = 1.0);
}

fn main() {}
