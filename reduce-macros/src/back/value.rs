//! The `Value` impl of a struct or an enum: its layout, its C type, and its way into lanes.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;

use super::checks::standard_macro;
use super::{cuda, inline};
use crate::tree::{Comparisons, Runtime, last_segment};

pub fn emit_struct(item: &syn::ItemStruct, comparisons: &Comparisons, runtime: &Runtime) -> TokenStream {
    let name = &item.ident;
    let (parameters, arguments, clause) = item.generics.split_for_impl();
    let written: Vec<_> = clause.iter().flat_map(|clause| &clause.predicates).collect();
    let types: Vec<_> = item.fields.iter().map(|field| &field.ty).collect();
    let members: Vec<_> = item.fields.members().collect();
    let c_members = members.iter().map(cuda::member_name);
    let c_name = name.unraw().to_string();
    // The binder keeps a bound that cannot hold from being an error where no use needs it.
    let bounded = |bound: TokenStream| quote!(where #(#written,)* #(for<'__any> #types: #bound,)*);
    let copy = bounded(quote!(::core::marker::Copy));
    let values = types.iter().map(|ty| {
        let private = runtime.private(ty.span());
        quote_spanned!(ty.span()=> #ty: #private::Value)
    });
    let equality = comparisons.equality.as_ref().map(|_| {
        let clause = bounded(quote!(#runtime::Equality));
        quote!(impl #parameters #runtime::Equality for #name #arguments #clause {})
    });
    let order = comparisons.order.as_ref().map(|_| {
        let clause = bounded(quote!(#runtime::Order));
        quote!(impl #parameters #runtime::Order for #name #arguments #clause {})
    });
    let (inline, derives) = (inline(), standard_derives(comparisons, runtime));
    let own_fields =
        item.fields.iter().map(|syn::Field { vis, ident, colon_token, .. }| quote!(#vis #ident #colon_token ()));
    let own_fields = match item.fields {
        syn::Fields::Named(_) => quote!({ #(#own_fields),* }),
        _ => quote!((#(#own_fields),*);),
    };
    quote! {
        #item
        #[allow(clippy::all, clippy::pedantic, clippy::restriction, private_bounds, unused_imports)]
        const _: () = {
            #[automatically_derived]
            impl #parameters ::core::clone::Clone for #name #arguments #copy {
                #[inline]
                fn clone(&self) -> Self { *self }
            }
            #[automatically_derived]
            impl #parameters ::core::marker::Copy for #name #arguments #copy {}
            #equality
            #order
            #derives
            #[allow(dead_code, non_snake_case, missing_debug_implementations, missing_copy_implementations, unnameable_types)]
            #[doc(hidden)]
            pub struct __FieldsWithoutDeref #own_fields
            impl #parameters #runtime::checks::Record for #name #arguments #clause { type OwnFields = __FieldsWithoutDeref; }
            impl #parameters #runtime::checks::Declared for #name #arguments #clause {}
            // SAFETY: the layout, the C type, `store` and `load` list the same fields in one order.
            unsafe impl #parameters #runtime::Value for #name #arguments
            where #(#written,)* #(#values,)* Self: ::core::marker::Send + ::core::marker::Sync + 'static
            {
                const LAYOUT: #runtime::Layout = #runtime::Layout::of_struct::<Self>(&[
                    #((<#types as #runtime::Value>::LAYOUT, ::core::mem::offset_of!(Self, #members))),*
                ]);
                fn c_type(out: &mut #runtime::Translation) -> ::std::string::String {
                    out.structure::<Self>(#c_name, &[#((#c_members, <#types as #runtime::Value>::c_type)),*])
                }
                fn outline(out: &mut #runtime::Outline) {
                    use #runtime::NotBuiltIn as _;
                    out.structure::<Self>(Self::__BUILT_IN, &[#(<#types as #runtime::Value>::outline),*]);
                }
                #inline
                fn store(self, to: &mut #runtime::Store<'_>) {
                    to.align::<Self>();
                    #(<#types as #runtime::Value>::store(self.#members, to);)*
                    to.close::<Self>();
                }
                #inline
                fn load(from: &mut #runtime::Load<'_>) -> Self {
                    from.align::<Self>();
                    let __loaded = Self { #(#members: <#types as #runtime::Value>::load(from)),* };
                    from.close::<Self>();
                    __loaded
                }
            }
        };
    }
}

pub fn emit_enum(
    item: &syn::ItemEnum,
    comparisons: &Comparisons,
    integer: &syn::Ident,
    runtime: &Runtime,
) -> TokenStream {
    let name = &item.ident;
    let variants: Vec<_> = item.variants.iter().map(|variant| &variant.ident).collect();
    let (first, others) = variants.split_first().expect("an empty enum is refused");
    let equality = comparisons.equality.as_ref().map(|_| quote!(impl #runtime::Equality for #name {}));
    let order = comparisons.order.as_ref().map(|_| quote!(impl #runtime::Order for #name {}));
    let (inline, derives) = (inline(), standard_derives(comparisons, runtime));
    quote! {
        #[derive(::core::clone::Clone, ::core::marker::Copy)]
        #item
        #[allow(clippy::all, clippy::pedantic, clippy::restriction)]
        const _: () = {
            #equality
            #order
            #derives
            impl #runtime::checks::Declared for #name {}
            // SAFETY: the enum is stored as one integer, and every integer loads as some variant.
            unsafe impl #runtime::Value for #name {
                const LAYOUT: #runtime::Layout = <#integer as #runtime::Value>::LAYOUT.encoded();
                fn c_type(out: &mut #runtime::Translation) -> ::std::string::String {
                    <#integer as #runtime::Value>::c_type(out)
                }
                fn outline(out: &mut #runtime::Outline) {
                    <#integer as #runtime::Value>::outline(out);
                }
                fn c_literal(self, out: &mut #runtime::Translation) -> ::std::string::String {
                    #runtime::Value::c_literal(self as #integer, out)
                }
                #inline
                fn store(self, to: &mut #runtime::Store<'_>) {
                    #runtime::Value::store(self as #integer, to);
                }
                #inline
                fn load(from: &mut #runtime::Load<'_>) -> Self {
                    match <#integer as #runtime::Value>::load(from) {
                        #(__tag if __tag == Self::#others as #integer => Self::#others,)*
                        _ => Self::#first,
                    }
                }
            }
        };
    }
}

/// C compares field by field, which is only what the standard library's derives do.
fn standard_derives(comparisons: &Comparisons, runtime: &Runtime) -> TokenStream {
    let confirm = |path: &syn::Path| {
        let name = &last_segment(path).ident;
        let equality = (name == "PartialOrd").then(|| quote!(::core::cmp::PartialEq,));
        let check = standard_macro(
            path,
            &quote!(
                #[derive(#equality #name)]
                struct Compared;
            ),
            runtime,
        );
        quote!(#[allow(dead_code, unused_imports)] const _: () = #check;)
    };
    comparisons.equality.iter().chain(&comparisons.order).map(confirm).collect()
}
