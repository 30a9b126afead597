//! The whole pipeline: tokens to a checked tree to Rust that carries its CUDA C.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::quote;

use crate::report::Report;
use crate::tree::{Function, Item, Runtime};
use crate::{back, front};

pub fn monoid(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let runtime = runtime();
    let mut report = Report::default();
    let items = front::check(arguments, item, &runtime, &mut report);
    let emitted = items.iter().map(|item| back::emit(item, &runtime));
    let errors = report.into_tokens();
    quote!(#errors #(#emitted)*)
}

pub fn standard_method(arguments: TokenStream, item: TokenStream) -> TokenStream {
    of_function(item, |function, runtime| back::emit_standard_method(function, arguments, runtime))
}

pub fn math_function(item: TokenStream) -> TokenStream {
    of_function(item, back::emit_math_function)
}

fn of_function(item: TokenStream, emit: impl FnOnce(&Function, &Runtime) -> TokenStream) -> TokenStream {
    let (runtime, mut report) = (runtime(), Report::default());
    let emitted = match &front::check(TokenStream::new(), item, &runtime, &mut report)[..] {
        [Item::Helper(function)] => emit(function, &runtime),
        _ => quote!(::core::compile_error!("this attribute goes on a function");),
    };
    let errors = report.into_tokens();
    quote!(#errors #emitted)
}

/// Marks the last name of a path as produced by the running macro, and leaves its location alone.
pub fn claim_last_name(path: TokenStream) -> TokenStream {
    let mut tokens: Vec<TokenTree> = path.into_iter().collect();
    if let Some(last) = tokens.last_mut() {
        last.set_span(Span::call_site().located_at(last.span()));
    }
    tokens.into_iter().collect()
}

/// The name under which the user's crate depends on the runtime.
fn runtime() -> Runtime {
    let name = match crate_name("reduce-runtime") {
        Ok(FoundCrate::Name(name)) => name,
        Ok(FoundCrate::Itself) | Err(_) => "reduce_runtime".to_owned(),
    };
    Runtime(Ident::new(&name, Span::call_site()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pretty(arguments: TokenStream, item: TokenStream) -> String {
        prettyplease::unparse(&syn::parse2(monoid(arguments, item)).unwrap())
    }

    #[test]
    fn derived_struct() {
        let item = quote! {
            struct Peak {
                #[reduce(max, map = |x| x.abs())]
                peak: f32,
            }
        };
        insta::assert_snapshot!(pretty(quote!(input = f32), item));
    }

    #[test]
    fn written_impl() {
        let item = quote! {
            impl ReduceOp for Total {
                type Input = u8;
                fn identity() -> Self { Self(0) }
                fn accumulate(&mut self, x: u8, _index: u64) { self.0 += u64::from(x); }
                fn join(&mut self, later: Self) { self.0 += later.0; }
            }
        };
        insta::assert_snapshot!(pretty(quote!(), item));
    }

    #[test]
    fn generic_helper() {
        let item = quote! {
            pub fn square<T: Number>(x: T) -> T { x * x }
        };
        insta::assert_snapshot!(pretty(quote!(), item));
    }
}
