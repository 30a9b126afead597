use reduce_runtime::monoid;

#[monoid]
struct Point(i32);

impl PartialEq for Point {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl std::ops::Add for Point {
    type Output = Self;

    fn add(self, _: Self) -> Self {
        self
    }
}

#[monoid]
fn own_equality(a: Point, b: Point) -> bool {
    a == b
}

#[monoid]
fn own_operator(a: Point, b: Point) -> Point {
    a + b
}

#[monoid]
fn ordinary_type_error(x: f32) -> u8 {
    x
}

fn main() {}
