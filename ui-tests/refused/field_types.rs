use reduce_runtime::monoid;

#[monoid(input = f32)]
struct BitsOfAFloat(#[reduce(xor)] f32);

#[monoid(input = f64)]
struct Narrowing(#[reduce(add)] f32);

fn main() {}
