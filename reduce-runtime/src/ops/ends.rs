//! The first and the last element.

use crate::{ReduceOp, Value, monoid};

macro_rules! ends {
    ($($(#[$doc:meta])* $name:ident |$earlier:ident, $later:ident| $pick:expr;)*) => {$(
        $(#[$doc])*
        #[monoid]
        #[derive(Debug)]
        pub struct $name<T: Value>(Option<T>);

        #[monoid]
        impl<T: Value> ReduceOp for $name<T> {
            type Input = T;
            type Output = Option<T>;

            fn identity() -> Self {
                Self(None)
            }
            fn accumulate(&mut self, x: T, _index: u64) {
                self.join(Self(Some(x)));
            }
            fn join(&mut self, later: Self) {
                let ($earlier, $later) = (self.0, later.0);
                self.0 = $pick;
            }
            fn finish(self) -> Option<T> {
                self.0
            }
        }
    )*};
}

ends! {
    /// The first element.
    First |first, second| first.or(second);
    /// The last element.
    Last |first, second| second.or(first);
}
