use reduce_runtime::monoid;

#[monoid(input = u64)]
struct Huge(#[reduce(add, map = |x| [x; 1025])] [u64; 1025]);

fn main() {}
