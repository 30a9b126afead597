//! Methods of the standard library that are written in the language itself, so that one body serves both back ends.
//!
//! `#[standard_method]` makes a function the twin of the method of its name, on its first parameter. The attribute's
//! arguments are the method's owners, as `translate::twin` lists them, and for an associated function its type.
//! A bound beside a type parameter says which types have the method, and one in a `where` clause is checked at a call.

#![allow(clippy::wrong_self_convention, reason = "the names are the standard library's")]

mod arrays;

pub mod conversions;
mod lists;
mod numbers;
mod options;
mod ranges;
mod results;
mod slices;
mod strings;
mod text;
mod unicode;

pub mod methods {
    pub use super::arrays::*;
    pub use super::conversions::{TryFromMethods as _, TryIntoMethods as _};
    pub use super::lists::ListMethods as _;
    pub use super::numbers::*;
    pub use super::options::*;
    pub use super::ranges::RangeMethods as _;
    pub use super::results::*;
    pub use super::slices::*;
    pub use super::strings::StringMethods as _;
    pub use super::text::*;
    pub use super::unicode::ClassMethods as _;
}
