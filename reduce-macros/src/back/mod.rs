//! From the checked tree to Rust items, which carry the CUDA C as text with holes.

mod calls;
mod checks;
mod cuda;
mod facts;
mod functions;
mod library;
mod rust;
mod traits;
mod unsupported;
mod value;

use proc_macro2::TokenStream;

pub use self::cuda::member_name;
pub use self::functions::emit_math_function;
pub use self::library::emit_standard_method;
use crate::tree::{Item, Runtime, TWIN_SUFFIX};

pub fn emit(item: &Item, runtime: &Runtime) -> TokenStream {
    match item {
        Item::Struct(item, comparisons) => value::emit_struct(item, comparisons, runtime),
        Item::Enum(item, comparisons, integer) => value::emit_enum(item, comparisons, integer, runtime),
        Item::Monoid(header, methods) => functions::emit_monoid(header, methods, runtime),
        Item::Map(header, methods) => functions::emit_roles(header, methods, ["MapBody", "MarkedMap"], runtime),
        Item::Methods(header, methods) => functions::emit_methods(header, methods, runtime),
        Item::Variants(item, comparisons) => value::emit_variants(item, comparisons, runtime),
        Item::Standard(header, methods) => traits::emit_standard(header, methods, runtime),
        Item::Trait(header, provided) => traits::emit_trait(header, provided, runtime),
        Item::TraitImpl(header, methods) => traits::emit_impl(header, methods, runtime),
        Item::Helper(function) => functions::emit_helper(function, runtime),
        Item::Refused(tokens) => tokens.clone(),
    }
}

/// The hidden sibling of a function that monoids call.
fn twin(name: &syn::Ident) -> syn::Ident {
    quote::format_ident!("{}{TWIN_SUFFIX}", name, span = name.span())
}

/// Lanes only vectorise when the whole body is inlined. Debug builds keep their frames small.
fn inline() -> TokenStream {
    quote::quote!(#[cfg_attr(not(debug_assertions), inline(always))])
}
