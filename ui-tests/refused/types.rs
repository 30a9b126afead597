use reduce_runtime::monoid;

#[monoid]
struct OnTheHeap(Vec<f32>);

#[monoid]
struct Borrowed(&'static f32);

#[monoid]
struct Pointer(fn(u8) -> u8);

#[monoid]
fn slice(_values: &[f32]) {}

#[derive(Clone, Copy)]
struct Unmarked(u8);

#[monoid]
struct HoldsUnmarked(Unmarked);

fn main() {}
