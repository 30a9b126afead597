use reduce_runtime::monoid;

#[monoid]
struct OnTheHeap(Vec<f32>);

#[monoid]
struct Borrowed(&'static f32);

#[monoid]
struct Pointer(fn(u8) -> u8);

#[monoid]
struct Unsized([f32]);

#[monoid]
struct Foreign(std::time::Duration);

#[derive(Clone, Copy)]
struct Unmarked(u8);

#[monoid]
struct HoldsUnmarked(Unmarked);

fn main() {}
