//! Fills the holes in the CUDA C that `#[monoid]` wrote, with the types that rustc inferred.

pub mod defaults;
pub mod facts;
mod mode;
pub mod spelling;
pub(crate) mod split;
pub mod twin;
mod types;

use std::any::{TypeId, type_name};
use std::collections::HashMap;
use std::fmt::Write;
use std::marker::PhantomData;

use self::facts::Noted;
pub use self::mode::{Call, Mode, Run};
pub use self::types::Members;
use crate::{Error, Result};

/// Carries the type of one expression from the Rust body to the translation. It is covariant, so that a slice that
/// passes through it is not borrowed for the whole body.
#[derive(Debug)]
pub struct Slot<T: ?Sized>(PhantomData<fn() -> *const T>);

impl<T: ?Sized> Clone for Slot<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Slot<T> {}

impl<T: ?Sized> Slot<T> {
    /// A slot whose type rustc has yet to infer.
    pub const NEW: Self = Self(PhantomData);
}

impl<T> Slot<T> {
    /// Ties the slot to the type of `value`.
    #[inline(always)]
    pub fn is(self, value: T) -> T {
        value
    }
}

/// A type that stands for a function in a slot.
///
/// # Safety
///
/// A GPU runs the C that it writes, which must be as safe as the Rust function.
pub unsafe trait Callable {
    /// Whether the function takes `&mut self`.
    const MUTATES_RECEIVER: bool = false;

    /// The type of a free function's item.
    fn item() -> Option<TypeId> {
        None
    }

    /// Defines the function if need be. `name` is how the caller spelled it.
    fn c_name(out: &mut Translation, name: &str) -> String;
}

/// A plain function can hide a helper that a glob imported, while the helper's twin stays in sight.
#[inline(always)]
pub fn check_same_function<Named: 'static, Real: 'static>(_: &Named, _: &Real) {
    let (named, real) = const { (&TypeId::of::<Named>(), &TypeId::of::<Real>()) };
    // Equal consts usually share an address, and comparing those is far faster in a debug build.
    assert!(&raw const *named == &raw const *real || named == real, "{}", hidden_helper(type_name::<Named>()));
}

fn hidden_helper(name: &str) -> String {
    format!("`{name}` hides a `#[monoid]` function of the same name; put `#[monoid]` on it, or rename it")
}

/// The C for one hole.
#[derive(Clone, Debug)]
pub struct Fill {
    text: String,
    mutates_receiver: bool,
}

impl Fill {
    pub(crate) fn is_built_in(&self) -> bool {
        self.text.starts_with("rt::")
    }

    /// What follows the operands of this operator. A user's stands inside an expression, so a thread runs it.
    fn fault_argument(&self) -> &'static str {
        match self.text.as_str() {
            "rt::div" | "rt::rem" => ", fault",
            _ if self.is_built_in() => "",
            _ => ", static_cast<rt::Fault&>(fault)",
        }
    }
}

impl From<String> for Fill {
    fn from(text: String) -> Self {
        Self { text, mutates_receiver: false }
    }
}

/// A constant of more bytes is never copied to a thread's own memory.
const LARGE_CONSTANT_BYTES: usize = 256;

/// A longer function is called, and not inlined at each element of each tile.
const MOST_INLINED_LINES: usize = 150;

/// C definitions, each after those that it needs.
#[derive(Debug, Default)]
pub struct Translation {
    text: String,
    /// `None` marks a function whose callees are still being defined.
    names: HashMap<TypeId, Option<String>>,
    tables: HashMap<Vec<u8>, String>,
    count: usize,
    latest_function: String,
    refusal: Option<String>,
    /// The functions again, as a warp runs them, where that was asked for.
    for_warps: Option<String>,
    types: HashMap<String, types::Type>,
    /// What is known about the methods of each state, by its C type.
    accumulates: HashMap<String, Noted<facts::Accumulate>>,
    joins: HashMap<String, Noted<facts::Join>>,
    selections: HashMap<String, facts::Selection>,
    slotwise: Vec<String>,
    /// The `accumulate`s that never read their index.
    without_index: Vec<String>,
}

impl Translation {
    /// A translation that defines each function for a thread and for a warp.
    #[cfg(feature = "gpu")]
    pub(crate) fn for_large_states() -> Self {
        Self { for_warps: Some(String::new()), ..Self::default() }
    }

    pub(crate) fn finish(self) -> Result<String> {
        self.refusal
            .map_or(Ok(self.text + &self.for_warps.unwrap_or_default()), |reason| Err(Error::Untranslatable(reason)))
    }

    /// Only letters and digits of the user's name survive, and the number keeps names apart.
    fn fresh(&mut self, name: &str, kind: char) -> String {
        let name: String = name.chars().filter(|letter| letter.is_ascii_alphanumeric() || *letter == '_').collect();
        self.count += 1;
        let name = name.trim_start_matches(|letter: char| !letter.is_ascii_alphabetic());
        format!("{}_{kind}{}", if name.is_empty() { "item" } else { name }, self.count)
    }

    /// Defines a function once. `describe` ends by calling [`Self::define`].
    pub fn function<Marker: 'static>(&mut self, describe: impl FnOnce(&mut Self)) -> String {
        match self.names.get(&TypeId::of::<Marker>()) {
            Some(Some(known)) => return known.clone(),
            Some(None) => {
                let name = type_name::<Marker>().split("::_::").next().unwrap_or_default();
                self.refusal = Some(format!("a function in `{name}` calls itself through another; write a loop"));
                return String::new();
            }
            None => {}
        }
        self.names.insert(TypeId::of::<Marker>(), None);
        describe(self);
        self.names.insert(TypeId::of::<Marker>(), Some(self.latest_function.clone()));
        self.latest_function.clone()
    }

    /// Writes a function, with `fills[n]` for each `$n` of its template.
    pub fn define(&mut self, name: &str, template: &str, fills: &[Fill]) {
        self.latest_function = self.fresh(name, 'f');
        let text = expanded(template, &self.latest_function, fills);
        let is_long = template.lines().count() > MOST_INLINED_LINES && !template.contains("RT_UNROLL");
        self.text += &if is_long { text.replacen("RT_FN", "RT_CALLED_FN", 1) } else { text };
    }

    /// Overloads the function that was defined last.
    pub fn define_for_warps(&mut self, template: &str, fills: &[Fill]) {
        if let Some(text) = &mut self.for_warps {
            *text += &expanded(template, &self.latest_function, fills);
        }
    }

    /// A constant that is not a scalar, as bytes in read-only memory.
    pub(crate) fn table(&mut self, c_type: &str, bytes: Vec<u8>) -> String {
        if bytes.len() <= LARGE_CONSTANT_BYTES && bytes.iter().all(|&byte| byte == 0) {
            return format!("rt::zero<{c_type}>()");
        }
        self.stored_table(c_type, bytes)
    }

    /// The same, for a constant that needs an address.
    pub(crate) fn stored_table(&mut self, c_type: &str, bytes: Vec<u8>) -> String {
        let filled = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        if !self.tables.contains_key(&bytes) {
            let name = self.fresh("table", 'c');
            self.text += &format!("RT_TABLE {name}[{}] = {{", bytes.len());
            for (position, byte) in bytes[..filled].iter().enumerate() {
                let _ = write!(self.text, "{}{byte},", if position % 32 == 0 { "\n  " } else { "" });
            }
            self.text += "\n};\n\n";
            self.tables.insert(bytes.clone(), name);
        }
        format!("rt::constant<{c_type}>({})", self.tables[&bytes])
    }

    /// The method whose twin took the slot.
    pub fn callee<F: Callable>(&mut self, _: Slot<F>, name: &str) -> Fill {
        Fill { text: F::c_name(self, name), mutates_receiver: F::MUTATES_RECEIVER }
    }

    /// The free function whose twin took the slot, if it is the one that the user's path names.
    pub fn helper<F: Callable, Named: 'static>(&mut self, slot: Slot<F>, _: Slot<Named>, name: &str) -> Fill {
        if Some(TypeId::of::<Named>()) != F::item() {
            self.refusal = Some(hidden_helper(type_name::<Named>()));
        }
        self.callee(slot, name)
    }
}

/// A template, with `name` for `$name` and `fills[n]` for each `$n`.
fn expanded(template: &str, name: &str, fills: &[Fill]) -> String {
    let mut pieces = template.split('$');
    let mut text = String::from_iter(pieces.next());
    for piece in pieces {
        if let Some(rest) = piece.strip_prefix("name") {
            text.extend([name, rest]);
            continue;
        }
        let (question, hole) = piece.split_at(piece.bytes().take_while(u8::is_ascii_alphabetic).count());
        let (number, rest) = hole.split_at(hole.bytes().take_while(u8::is_ascii_digit).count());
        let fill = &fills[number.parse::<usize>().expect("the macro numbers each hole")];
        let answer = match (question, fill.mutates_receiver) {
            ("receiver", true) => "auto&&",
            ("receiver", false) => "auto",
            ("mutates", true) => "true",
            ("mutates", false) => "false",
            ("fault", _) => fill.fault_argument(),
            _ => &fill.text,
        };
        text.extend([answer, rest]);
    }
    text + "\n"
}
