use reduce_runtime::monoid;

fn unmarked(x: f32) -> f32 {
    x
}

#[monoid]
fn calls_unmarked(x: f32) -> f32 {
    unmarked(x)
}

#[monoid]
fn unknown_method(x: f32) -> f32 {
    x.next_up()
}

#[monoid]
fn unknown_method_of_a_variable(mut all: [f32; 3]) -> f32 {
    all[0] = all[1].next_up();
    all[0]
}

#[monoid]
struct Point(f32);

impl Point {
    fn unmarked(self) -> f32 {
        self.0
    }
}

#[monoid]
fn calls_an_unmarked_method(point: Point) -> f32 {
    point.unmarked()
}

#[monoid]
fn unknown_method_of_an_array(mut all: [u8; 3]) {
    all.select_nth_unstable(1);
}

#[monoid]
fn calls_an_unmarked_method_of_a_variable(mut point: Point) -> f32 {
    point.0 += 1.0;
    point.unmarked()
}

fn main() {}
