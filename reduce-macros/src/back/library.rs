//! The twin of a method of the standard library that the runtime writes in the language. See `language::library` there.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};

use super::functions::{Marker, forwarding, hidden_function, output_type, parameter_types, run, turbofish_with_mode};
use super::twin;
use crate::tree::{Function, Runtime};

pub fn emit_standard_method(function: &Function, arguments: TokenStream, runtime: &Runtime) -> TokenStream {
    let mut arguments = arguments.into_iter();
    let (owners, owner): (_, TokenStream) = (arguments.next(), arguments.skip(1).collect());
    let (signature, names) = forwarding(&function.signature);
    let (name, types, output) =
        (&signature.ident, Vec::from_iter(parameter_types(&signature)), output_type(&signature));
    let (receiver, step, implementors) = if owner.is_empty() {
        receivers(types[0], runtime)
    } else {
        (None, quote!(ByValue), vec![(quote!(), owner, quote!(Self))])
    };
    let skipped = usize::from(receiver.is_some());
    let (receiver, names, types) = (Vec::from_iter(receiver), &names[skipped..], &types[skipped..]);
    let marker = Marker::new(format_ident!("Marker"), &syn::Generics::default(), &signature.generics);
    let (generics, (_, generic_names, clause)) = (&signature.generics.params, signature.generics.split_for_impl());
    let (twin, ty, turbofish) = (twin(name), marker.ty(), turbofish_with_mode(&signature.generics));
    let head = quote! {
        fn #twin(
            #(#receiver,)* #(#names: #types,)*
            _: #runtime::resolution::Twin<#ty, Self::InSlot, #runtime::resolution::#step, #runtime::resolution::#owners>
        ) -> #output #clause
    };
    let passed: Vec<_> = receiver.iter().map(|_| format_ident!("this")).chain(names.iter().cloned()).collect();
    let this = parameter_types(&signature).take(skipped).map(|ty| quote!(let this: #ty = self;));
    let (this, call) = (Vec::from_iter(this), run(&quote!(body #turbofish), &passed, runtime));
    let impls = implementors.iter().map(|(more, implementor, in_slot)| {
        quote! {
            impl<#more #generics> Method #generic_names for #implementor {
                type InSlot = #in_slot;
                #[inline(always)]
                #head { #(#this)* #call }
            }
        }
    });
    let body = hidden_function(function, &format_ident!("body"), &quote!(), runtime);
    let marker =
        marker.emit(&quote!(pub), &quote!(body #turbofish(#runtime::Call::describing(out));), &quote!(), runtime);
    quote! {
        #[allow(clippy::all, clippy::pedantic)]
        mod #name {
            #[allow(unused_imports)]
            use super::*;
            #body
            #marker
            pub trait Method<#generics> { type InSlot; #head; }
            #(#impls)*
        }
        pub use self::#name::Method as _;
    }
}

/// A type that has a method, after any generics that only it needs, and what stands for it in a slot.
type Implementor = (TokenStream, TokenStream, TokenStream);

/// From the first parameter: the receiver, the step at which Rust finds the method, and the types that have it.
fn receivers(first: &syn::Type, runtime: &Runtime) -> (Option<TokenStream>, TokenStream, Vec<Implementor>) {
    let itself = |ty: TokenStream| (quote!(), ty, quote!(Self));
    match first {
        syn::Type::Reference(to) if to.elem.to_token_stream().to_string() != "str" => {
            let (mutability, mut all) = (to.mutability, vec![itself(to.elem.to_token_stream())]);
            if let syn::Type::Slice(syn::TypeSlice { elem, .. }) = &*to.elem {
                all[0].2 = quote!([#elem; 0]);
                all.push((quote!(const LEN: usize,), quote!([#elem; LEN]), quote!(Self)));
                all.extend(mutability.is_none().then(|| itself(quote!(#runtime::Table<#elem>))));
            }
            (Some(quote!(&#mutability self)), mutability.map_or(quote!(ByShared), |_| quote!(ByMutable)), all)
        }
        _ => (Some(quote!(self)), quote!(ByValue), vec![itself(first.to_token_stream())]),
    }
}
