use reduce_runtime::monoid;

#[monoid]
#[derive(PartialEq)]
struct Inner {
    x: u8,
}

#[monoid]
struct Outer(Inner);

impl std::ops::Deref for Outer {
    type Target = Inner;

    fn deref(&self) -> &Inner {
        &self.0
    }
}

#[monoid]
fn star(a: Outer, b: Inner) -> bool {
    *a == b
}

#[monoid]
fn field(a: Outer) -> u8 {
    a.x
}

#[monoid]
fn misspelt(a: &Inner) -> u8 {
    a.y
}

fn main() {}
