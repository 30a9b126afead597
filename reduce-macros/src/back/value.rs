//! The `Value` impl of a struct or an enum: its layout, its C type, and its way into lanes.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;

use super::checks::standard_macro;
use super::{cuda, inline};
use crate::tree::{Comparisons, Runtime, last_segment};

/// What a struct and an enum with fields have in common.
struct Compound<'a> {
    name: &'a syn::Ident,
    generics: &'a syn::Generics,
    comparisons: &'a Comparisons,
    /// The types of its members in C.
    types: Vec<&'a syn::Type>,
}

impl Compound<'_> {
    /// `value` is the items of its `Value` impl, and `others` any further items.
    fn impls(&self, value: &TokenStream, others: &TokenStream, runtime: &Runtime) -> TokenStream {
        let Self { name, generics, comparisons, types } = self;
        let (parameters, arguments, clause) = generics.split_for_impl();
        let written: Vec<_> = clause.iter().flat_map(|clause| &clause.predicates).collect();
        // The binder keeps a bound that cannot hold from being an error where no use needs it.
        let bounded = |bound: TokenStream| quote!(where #(#written,)* #(for<'__any> #types: #bound,)*);
        let copy = bounded(quote!(::core::marker::Copy));
        let values = types.iter().map(|ty| {
            let private = runtime.private(ty.span());
            quote_spanned!(ty.span()=> #ty: #private::Value)
        });
        let compared =
            [(&comparisons.equality, quote!(#runtime::Equality)), (&comparisons.order, quote!(#runtime::Order))];
        let compared = compared.into_iter().filter(|(derived, _)| derived.is_some()).map(|(_, marker)| {
            let clause = bounded(marker.clone());
            quote!(impl #parameters #marker for #name #arguments #clause {})
        });
        let (derives, is_value) =
            (standard_derives(comparisons, runtime), quote!(where #(#written,)* for<'__any> Self: #runtime::Value));
        let reflexive = reflexive(&quote!(impl #parameters), &quote!(#name #arguments #is_value), runtime);
        let ordered = ordered(comparisons, &quote!(impl #parameters), &quote!(#name #arguments #is_value,), runtime);
        quote! {
            #[allow(clippy::all, clippy::pedantic, clippy::restriction, private_bounds, unused_imports, unreachable_patterns)]
            const _: () = {
                #[automatically_derived]
                impl #parameters ::core::clone::Clone for #name #arguments #copy {
                    #[inline]
                    fn clone(&self) -> Self { *self }
                }
                #[automatically_derived]
                impl #parameters ::core::marker::Copy for #name #arguments #copy {}
                #(#compared)*
                #ordered
                #derives
                #others
                #reflexive
                impl #parameters #runtime::checks::Declared for #name #arguments #clause {}
                // SAFETY: the layout, the C type, `store` and `load` list the same members in one order.
                unsafe impl #parameters #runtime::Value for #name #arguments
                where #(#written,)* #(#values,)* Self: ::core::marker::Send + ::core::marker::Sync + 'static
                { #value }
            };
        }
    }
}

/// `min` and its kin, where `Ord` is derived. `ty` ends in a `where` clause that is still open.
fn ordered(comparisons: &Comparisons, head: &TokenStream, ty: &TokenStream, runtime: &Runtime) -> Option<TokenStream> {
    comparisons.total_order.as_ref().map(|_| {
        quote!(#head #runtime::extremes::OrdMethods for #ty for<'__any> Self: #runtime::Order + ::core::cmp::Ord {
            type Owners = #runtime::resolution::Implementors;
        })
    })
}

/// Every type converts to itself.
fn reflexive(head: &TokenStream, ty: &TokenStream, runtime: &Runtime) -> TokenStream {
    quote!(#[diagnostic::do_not_recommend] #head #runtime::twins::FromMethods<Self> for #ty {
        type Function = #runtime::twins::Returning<Self>;
        #[inline(always)]
        fn converted(__value: Self) -> Self { __value }
    })
}

pub fn emit_struct(item: &syn::ItemStruct, comparisons: &Comparisons, runtime: &Runtime) -> TokenStream {
    let (name, (parameters, arguments, clause)) = (&item.ident, item.generics.split_for_impl());
    let types: Vec<_> = item.fields.iter().map(|field| &field.ty).collect();
    let members: Vec<_> = item.fields.members().collect();
    let (c_name, c_members, inline) = (name.unraw().to_string(), members.iter().map(cuda::member_name), inline());
    let own_fields =
        item.fields.iter().map(|syn::Field { vis, ident, colon_token, .. }| quote!(#vis #ident #colon_token ()));
    let own_fields = match item.fields {
        syn::Fields::Named(_) => quote!({ #(#own_fields),* }),
        _ => quote!((#(#own_fields),*);),
    };
    let record = quote! {
        #[allow(dead_code, non_snake_case, missing_debug_implementations, missing_copy_implementations, unnameable_types)]
        #[doc(hidden)]
        pub struct FieldsWithoutDeref #own_fields
        impl #parameters #runtime::checks::Record for #name #arguments #clause { type OwnFields = FieldsWithoutDeref; }
    };
    let value = quote! {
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
    };
    let impls = Compound { name, generics: &item.generics, comparisons, types }.impls(&value, &record, runtime);
    quote!(#item #impls)
}

/// It is stored as a tag and then the fields of every variant, with zeros for those that it does not hold.
pub fn emit_variants(item: &syn::ItemEnum, comparisons: &Comparisons, runtime: &Runtime) -> TokenStream {
    let (name, (parameters, arguments, clause)) = (&item.ident, item.generics.split_for_impl());
    let tag = if item.variants.len() <= 256 { quote!(::core::primitive::u8) } else { quote!(::core::primitive::u32) };
    let (mut types, mut holders, mut members, mut locals) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let (mut built, mut described) = (Vec::new(), Vec::new());
    for syn::Variant { ident, fields, .. } in &item.variants {
        let first = types.len();
        types.extend(fields.iter().map(|field| &field.ty));
        holders.resize(types.len(), ident);
        members.extend(fields.members());
        locals.extend((first..types.len()).map(|number| format_ident!("__field{number}")));
        let (own_types, own_members, own_locals) = (&types[first..], &members[first..], &locals[first..]);
        let (c_tag, c_members) =
            (cuda::tag_name(ident), own_members.iter().map(|member| cuda::field_name(Some(ident), member)));
        built.push(quote!(Self::#ident { #(#own_members: #own_locals),* }));
        described.push(quote!((#c_tag, &[#((#c_members, <#own_types as #runtime::Value>::c_type)),*])));
    }
    let numbers: Vec<_> = (0..built.len()).map(proc_macro2::Literal::usize_unsuffixed).collect();
    let (c_name, variants, inline) =
        (name.unraw().to_string(), item.variants.iter().map(|variant| &variant.ident), inline());
    let first = &built[0];
    let value = quote! {
        const LAYOUT: #runtime::Layout = #runtime::Layout::of_struct::<Self>(&[
            (<#tag as #runtime::Value>::LAYOUT, 0), #((<#types as #runtime::Value>::LAYOUT, 0)),*
        ]).encoded();
        fn c_type(out: &mut #runtime::Translation) -> ::std::string::String {
            out.enumeration::<Self, #tag>(#c_name, &[#(#described),*])
        }
        fn outline(out: &mut #runtime::Outline) {
            out.structure::<Self>(::core::option::Option::None, &[<#tag as #runtime::Value>::outline, #(<#types as #runtime::Value>::outline),*]);
        }
        #inline
        fn store(self, to: &mut #runtime::Store<'_>) {
            to.align::<Self>();
            <#tag as #runtime::Value>::store(match self { #(Self::#variants { .. } => #numbers),* }, to);
            #(<#types as #runtime::Value>::store(
                match self { Self::#holders { #members: #locals, .. } => #locals, _ => #runtime::steps::blank() },
                to,
            );)*
            to.close::<Self>();
        }
        #inline
        fn load(from: &mut #runtime::Load<'_>) -> Self {
            from.align::<Self>();
            let __tag = <#tag as #runtime::Value>::load(from);
            #(let #locals = <#types as #runtime::Value>::load(from);)*
            from.close::<Self>();
            match __tag { #(#numbers => #built,)* _ => #first }
        }
    };
    let marker = quote!(impl #parameters #runtime::checks::Variants for #name #arguments #clause {});
    let impls = Compound { name, generics: &item.generics, comparisons, types }.impls(&value, &marker, runtime);
    quote!(#item #impls)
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
    let reflexive = reflexive(&quote!(impl), &quote!(#name), runtime);
    let ordered = ordered(comparisons, &quote!(impl), &quote!(#name where), runtime);
    quote! {
        #[derive(::core::clone::Clone, ::core::marker::Copy)]
        #item
        #[allow(clippy::all, clippy::pedantic, clippy::restriction)]
        const _: () = {
            #equality
            #order
            #ordered
            #derives
            #reflexive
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
        let equality = (name != "PartialEq").then(|| quote!(::core::cmp::PartialEq,));
        let partial_order = (name == "Ord").then(|| quote!(::core::cmp::Eq, ::core::cmp::PartialOrd,));
        let check = standard_macro(
            path,
            &quote!(
                #[derive(#equality #partial_order #name)]
                struct Compared;
            ),
            runtime,
        );
        quote!(#[allow(dead_code, unused_imports)] const _: () = #check;)
    };
    comparisons.equality.iter().chain(&comparisons.order).chain(&comparisons.total_order).map(confirm).collect()
}
