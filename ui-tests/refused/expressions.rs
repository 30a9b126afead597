use reduce_runtime::monoid;

#[monoid]
fn closure(x: u8) -> u8 {
    let _pair = (x, |x: u8| x * 2);
    x
}

#[monoid]
fn string() {
    let _ = c"text";
}

#[monoid]
fn not_safe(x: u32) -> f32 {
    unsafe { std::mem::transmute(x) }
}

#[monoid]
fn range() {
    let _ = (0..3, 1);
}

#[monoid]
fn recursive(n: u32) -> u32 {
    if n == 0 { 0 } else { recursive(n - 1) }
}

#[monoid]
fn iterator(values: [u8; 3]) -> [u8; 3] {
    values.iter().collect()
}

#[monoid]
fn promoted(len: usize) -> &'static [u8] {
    &[1, 2, 3][..len]
}

#[monoid]
fn computed_callee(x: u8) -> u8 {
    [closure, closure][0](x)
}

#[monoid]
fn future() {
    let _ = async {};
}

#[monoid]
fn follows_a_hint(x: f32) -> f32 {
    x.tanh_marked_with_monoid()
}

fn main() {}
