use reduce_runtime::{ReduceOp, monoid};

#[monoid(input = u8)]
struct Total(#[reduce(add)] u8);

impl Total {
    fn finish(self) -> Self {
        Self(0)
    }
}

#[monoid]
fn hidden_by_an_inherent_method(total: Total) -> Total {
    total.finish()
}

fn main() {
    let _ = (hidden_by_an_inherent_method(Total::identity()), Total(0).finish());
}
