use reduce_runtime::monoid;

#[monoid(input = f32)]
fn arguments_on_a_function() {}

#[monoid]
trait NotAnItemItTakes {}

#[monoid]
#[repr(packed)]
struct Packed(u8, u32);

#[monoid]
enum WithFields {
    One(u8),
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
