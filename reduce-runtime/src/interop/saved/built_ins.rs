//! The built-in states serialise in the exact form.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::ops::reflection::for_built_ins;
use crate::ops::*;
use crate::{Bits, Float, Number, ReduceOp, Value};

macro_rules! exact {
    ($([$($generics:tt)*] $ty:ty => $name:expr $(, of $element:ty)? $(, was $old:ty, shows |$state:ident| -> $shown:ty $show:block)?;)*) => {$(
        impl<$($generics)*> Serialize for $ty {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                super::serialize(self, serializer)
            }
        }

        impl<'de, $($generics)*> Deserialize<'de> for $ty {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                super::deserialize(deserializer)
            }
        }
    )*};
}

for_built_ins!(exact);
