//! The classes of `char`. The GPU gets each as a table that is made from the standard library's own method.

use crate::monoid;
use crate::monoid::number::convert::{Convert, Returning};
use crate::translate::twin::{ByValue, Concrete, Nobody, Twin};
use crate::translate::{Call, Callable, Translation, defaults};

/// `edges` has the first number of each run of characters that are in a class, and of each run that is not.
#[monoid]
fn is_within(code: u32, edges: &[u32]) -> bool {
    edges.partition_point(|&edge| edge <= code) % 2 == 1
}

fn class_in_c(is_member: fn(char) -> bool, name: &str, out: &mut Translation) {
    let (mut edges, end) = (Vec::new(), u32::from(char::MAX));
    for code in 0..=end {
        if char::from_u32(code).is_some_and(is_member) != (edges.len() % 2 == 1) {
            edges.push(code);
        }
    }
    let search = out.function::<is_within>(|out| {
        is_within::__body_of_is_within(Call::describing(out));
    });
    let fills = [search.into(), out.constant(&edges[..])];
    out.define(name, defaults::IN_CLASS, &fills);
}

/// Stands for one of the methods below in a slot.
#[derive(Debug)]
pub struct Class<const NUMBER: usize>;

macro_rules! classes {
    ($($number:literal $name:ident),*) => {pastey::paste! {
        pub trait ClassMethods: Into<char> {$(
            #[inline(always)]
            fn [<$name _marked_with_monoid>](self, _: Twin<Class<$number>, Self, ByValue, Concrete>) -> bool {
                self.into().$name()
            }
        )*}

        $(// SAFETY: the C function searches a table of what the twin gives for each character.
        unsafe impl Callable for Class<$number> {
            fn c_name(out: &mut Translation, name: &str) -> String {
                out.function::<Self>(|out| class_in_c(char::$name, name, out))
            }
        })*
    }};
}

classes!(0 is_alphabetic, 1 is_alphanumeric, 2 is_numeric, 3 is_lowercase, 4 is_uppercase, 5 is_control);

impl ClassMethods for char {}

pub trait CodeMethods {
    /// What `from_u32` is written with. The standard library has no such method.
    fn valid_char_marked_with_monoid(self, _: Twin<Returning<char>, u32, ByValue, Nobody>) -> char;
}

impl CodeMethods for u32 {
    #[inline(always)]
    fn valid_char_marked_with_monoid(self, _: Twin<Returning<char>, u32, ByValue, Nobody>) -> char {
        self.convert()
    }
}
