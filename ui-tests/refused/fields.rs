use reduce_runtime::monoid;

#[monoid]
struct NoInput(#[reduce(add)] f32);

#[monoid(output = f32)]
struct OtherArgument(f32);

#[monoid(input = f32)]
struct NoOperator(f32);

#[monoid(input = f32)]
struct TwoOperators(#[reduce(add, max)] f32);

#[monoid(input = f32)]
struct UnknownOperator(#[reduce(mean)] f32);

#[monoid(input = f32)]
struct TwoMaps(#[reduce(add, map = |x| x, map = |x| -x)] f32);

#[monoid(input = f32)]
struct NotAClosure(#[reduce(add, map = 3)] f32);

#[monoid(input = f32)]
struct EarlyReturn(#[reduce(add, map = |x| return x)] f32);

#[monoid(input = f32)]
struct OtherField(#[reduce(add, map = |x| x + self.0)] f32);

fn main() {}
