use reduce_runtime::monoid;

#[monoid]
trait Area {
    fn area(&self) -> f32;
}

#[monoid]
struct Square(f32);

impl Area for Square {
    fn area(&self) -> f32 {
        self.0 * self.0
    }
}

#[monoid]
impl std::ops::Add<&Square> for Square {
    type Output = Self;

    fn add(self, other: &Self) -> Self {
        Self(self.0 + other.0)
    }
}

#[monoid]
fn mixed(x: u32, y: u64) -> u32 {
    x * y
}

fn main() {}
