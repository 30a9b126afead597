//! The `#[monoid]` attribute. Depend on `reduce-runtime`, which re-exports and documents it.

mod analysis;
mod back;
mod expand;
mod front;
mod report;
mod tree;

use proc_macro::TokenStream;

/// Makes a type, an impl or a function usable in reductions on the CPU and the GPU.
#[proc_macro_attribute]
pub fn monoid(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand::monoid(arguments.into(), item.into()).into()
}

/// Makes a function of the runtime stand for the standard library's method of its name.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn standard_method(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand::standard_method(arguments.into(), item.into()).into()
}

/// As `#[monoid]`, for a function of the runtime's `math`. A call from plain Rust runs it with the CPU's fused
/// multiply-add.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn math_function(_: TokenStream, item: TokenStream) -> TokenStream {
    expand::math_function(item.into()).into()
}

/// Stands in for the macro of a trait that provides no methods.
#[doc(hidden)]
#[proc_macro]
pub fn nothing_to_check(_: TokenStream) -> TokenStream {
    TokenStream::new()
}

/// Names a helper's twin. rustc quotes this macro's name when the twin is missing, which is the
/// only way to add advice to an unresolved path.
#[doc(hidden)]
#[proc_macro]
pub fn put_the_monoid_attribute_on_this_function(path: TokenStream) -> TokenStream {
    expand::claim_last_name(path.into()).into()
}
