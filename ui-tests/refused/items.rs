use reduce_runtime::monoid;

#[monoid(input = f32)]
fn arguments_on_a_function() {}

#[monoid]
type NotAnItemItTakes = u8;

#[monoid]
#[repr(packed)]
struct Packed(u8, u32);

#[monoid]
#[repr(u8)]
enum NumberedWithFields {
    One(u8) = 1,
}

#[monoid]
enum Empty {}

#[monoid]
struct Conditional {
    #[cfg(test)]
    field: u8,
}

#[monoid]
async fn asynchronous() {}

#[monoid]
fn with_lifetime<'a>(x: &'a u8) -> u8 {
    *x
}

fn main() {}
