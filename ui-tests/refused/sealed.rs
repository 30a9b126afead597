use reduce_runtime::{Scalar, monoid};

#[monoid]
#[derive(Debug, Default, PartialEq, PartialOrd)]
struct Liar(u8);

impl Scalar for Liar {}

fn main() {}
