use reduce_runtime::monoid;

#[monoid(input = u64)]
struct Huge(#[reduce(add, map = |x| [x; 8193])] [u64; 8193]);

fn main() {}
