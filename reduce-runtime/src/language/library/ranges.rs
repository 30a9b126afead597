//! Consts that are ranges. A range is not `Copy`, and so is no value, but C can hold its two ends.

#![allow(dead_code, unused_imports, reason = "only C calls the methods of `Ends`")]

use std::ops::{Range, RangeInclusive};

use reduce_macros::standard_method;

use crate::language::resolution::{ByShared, Everyone, Twin};
use crate::monoid::number::operators::Order;
use crate::monoid::value::Constant;
use crate::translate::Translation;
use crate::{Value, monoid};

/// Its fields have the names of a `Range`'s.
#[monoid]
#[derive(Debug)]
pub struct Ends<T: Value> {
    start: T,
    end: T,
}

#[standard_method(Everyone)]
fn holds_before_its_end<T: Value + Order + PartialOrd>(ends: &Ends<T>, item: &T) -> bool {
    ends.start <= *item && *item < ends.end
}

#[standard_method(Everyone)]
fn holds_through_its_end<T: Value + Order + PartialOrd>(ends: &Ends<T>, item: &T) -> bool {
    ends.start <= *item && *item <= ends.end
}

pub trait RangeMethods<T>: Sized {
    type InC;

    fn contains_marked_with_monoid(&self, item: &T, _: Twin<Self::InC, Self, ByShared, Everyone>) -> bool;
}

macro_rules! ranges {
    ($($range:ident, $holds:ident, |$all:ident| $ends:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Value + PartialOrd> Constant for $range<T> {
            fn in_c(self, out: &mut Translation) -> String {
                let $all = self;
                let (start, end) = $ends;
                Ends { start, end }.c_literal(out)
            }
        }

        impl<T: Value + Order + PartialOrd> RangeMethods<T> for $range<T> {
            type InC = $holds::Marker<T>;

            #[inline(always)]
            fn contains_marked_with_monoid(&self, item: &T, _: Twin<Self::InC, Self, ByShared, Everyone>) -> bool {
                self.contains(item)
            }
        }
    )*};
}

ranges! {
    Range, holds_before_its_end, |range| (range.start, range.end);
    RangeInclusive, holds_through_its_end, |range| range.into_inner();
}
