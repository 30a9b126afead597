//! `contains` on a const's list of references, which in C holds arrays or slices.

use crate::language::containers::Compared;
use crate::translate::twin::{ByShared, Nobody, Twin};
use crate::translate::{Callable, Translation, defaults};

#[derive(Debug)]
pub struct Listed;

// SAFETY: the C function has the meaning of the twin that takes this slot.
unsafe impl Callable for Listed {
    fn c_name(out: &mut Translation, name: &str) -> String {
        out.function::<Self>(|out| out.define(name, defaults::IS_LISTED, &[]))
    }
}

pub trait ListMethods<Item: ?Sized> {
    type InSlot;

    fn contains_marked_with_monoid(&self, item: &Item, _: Twin<Listed, Self::InSlot, ByShared, Nobody>) -> bool;
}

macro_rules! lists {
    ($([$($generics:tt)*] $item:ty;)*) => {$(
        lists!(@one [$($generics)*, const M: usize] $item, [&'a $item; M] as Self);
        lists!(@one [$($generics)*] $item, [&'a $item] as [&'a $item; 0]);
    )*};
    (@one [$($generics:tt)*] $item:ty, $ty:ty as $in_slot:ty) => {
        impl<$($generics)*> ListMethods<$item> for $ty {
            type InSlot = $in_slot;

            #[inline(always)]
            fn contains_marked_with_monoid(&self, item: &$item, _: Twin<Listed, Self::InSlot, ByShared, Nobody>) -> bool {
                self.iter().any(|&listed| listed == item)
            }
        }
    };
}

lists! {
    ['a, T: Compared, const N: usize] [T; N];
    ['a, T: Compared] [T];
}
