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
    x.atan()
}

fn main() {}
