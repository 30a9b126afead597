//! A supertrait that no other crate can name, for the traits that unsafe code trusts.

/// `For` keeps the impls for one trait apart from those for another.
#[diagnostic::on_unimplemented(message = "only reduce-runtime implements this trait, and it does not for `{Self}`")]
pub trait Sealed<For> {}

#[derive(Debug)]
pub struct AsScalar;
