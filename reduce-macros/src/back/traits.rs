//! Users' traits and their impls, and impls of operators, `From` and `Default`.
//!
//! A user's trait gains a hidden function and a twin for each method. The standard library's cannot, so the runtime's
//! `overloads` has a subtrait of each for its hidden function.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;

use super::functions::{
    Marker, as_an_item, describing, forwarding, guard_iterators, hidden_function, hidden_name, impl_attributes,
    takes_a_closure, turbofish, turbofish_with_mode, twin_slot, visible,
};
use super::{inline, twin};
use crate::tree::{Function, Runtime, last_segment};

/// rustc quotes this name if an impl lacks the method, or if its trait does.
fn mark() -> TokenStream {
    quote!(fn a_trait_and_its_impl_both_need_the_monoid_attribute())
}

fn trait_path(header: &syn::ItemImpl) -> &syn::Path {
    &header.trait_.as_ref().expect("it implements a trait").1
}

/// Plain Rust would call an inherent method of the same name, and the twin is the trait's, so this refuses one.
fn unhidden(signature: &syn::Signature, owner: &TokenStream, runtime: &Runtime) -> TokenStream {
    let (name, turbofish) = (&signature.ident, turbofish(&signature.generics));
    let (private, own) =
        (runtime.private(name.span()), as_an_item(quote!(<Self as #owner>::#name #turbofish), signature, runtime));
    quote_spanned!(name.span()=> #private::resolution::same_function(#own, Self::#name #turbofish);)
}

/// An impl cannot see the methods that it leaves to its trait, so the trait has a macro of its own name that checks them.
fn check_of_provided(header: &syn::ItemTrait, provided: &[Function]) -> Option<TokenStream> {
    let is_plain = |signature: &&syn::Signature| signature.generics.params.is_empty() && !takes_a_closure(signature);
    let methods: Vec<_> =
        provided.iter().map(|function| &function.signature).filter(is_plain).map(|own| &own.ident).collect();
    let (syn::ItemTrait { vis, ident, .. }, mut hasher) = (header, DefaultHasher::new());
    // An exported macro needs a name that is unique in its crate.
    format!("{:?} {:?}", Span::call_site(), ident.span()).hash(&mut hasher);
    let name = format_ident!("__provided_by_{}_{:x}", ident.unraw(), hasher.finish());
    let export = matches!(vis, syn::Visibility::Public(_)).then(|| quote!(#[macro_export]));
    // The runtime's methods of complex numbers are meant to stand for the inherent ones.
    let is_the_runtime = std::env::var("CARGO_CRATE_NAME").is_ok_and(|name| name == "reduce_runtime");
    (!methods.is_empty() && !is_the_runtime).then(|| {
        quote! {
            #[doc(hidden)]
            #[allow(non_local_definitions, unused_macros)]
            #export
            macro_rules! #name { ($same:expr, $owner:path) => { #($same(<Self as $owner>::#methods, Self::#methods);)* }; }
            #[doc(hidden)]
            #[allow(unused_imports, clippy::all, clippy::pedantic)]
            #vis use #name as #ident;
        }
    })
}

/// A method and its hidden function, as they stand in `owner`, which is a trait or an impl of one.
fn method(function: &Function, owner: &TokenStream, check: &TokenStream, runtime: &Runtime) -> TokenStream {
    let (hidden, turbofish) = (hidden_name(&function.signature), turbofish_with_mode(&function.signature.generics));
    let visible = visible(function, &quote!(({ #check <Self as #owner>::#hidden #turbofish })), runtime);
    let body = hidden_function(function, &hidden, &quote!(), runtime);
    quote!(#visible #body)
}

pub fn emit_trait(header: &syn::ItemTrait, provided: &[Function], runtime: &Runtime) -> TokenStream {
    let (name, (_, arguments, _)) = (&header.ident, header.generics.split_for_impl());
    let (owner, mut extended, mut markers) = (quote!(#name #arguments), header.clone(), TokenStream::new());
    let mut items: TokenStream = provided.iter().map(|function| method(function, &owner, &quote!(), runtime)).collect();
    let required =
        header.items.iter().filter_map(|item| if let syn::TraitItem::Fn(own) = item { Some(&own.sig) } else { None });
    for signature in required.clone() {
        let (attributes, visibility) =
            (vec![syn::parse_quote!(#[allow(unused_variables)])], syn::Visibility::Inherited);
        let empty =
            Function { attributes, visibility, signature: signature.clone(), role: None, as_written: None, body: None };
        items.extend(hidden_function(&empty, &hidden_name(signature), &quote!(), runtime));
    }
    for signature in required.chain(provided.iter().map(|function| &function.signature)) {
        let (method, hidden) = (&signature.ident, hidden_name(signature));
        let mut outer = header.generics.clone();
        outer.params.insert(0, syn::parse_quote!(__Self: #owner));
        let mut marker =
            Marker::new(format_ident!("__{}_{}", name.unraw(), method.unraw()), &outer, &signature.generics);
        marker.generics = with_self_as_a_parameter(&marker.generics);
        let with_mode = turbofish_with_mode(&signature.generics);
        let describing = describing(signature, runtime);
        let describe = quote!(<__Self as #owner>::#hidden #with_mode(#describing););
        markers.extend(marker.emit(&header.vis.to_token_stream(), &describe, &quote!(), runtime));

        let ((mut own, names), turbofish, inline) = (forwarding(signature), turbofish(&signature.generics), inline());
        own.ident = twin(method);
        guard_iterators(&mut own, runtime);
        own.inputs.push(twin_slot(signature, &renamed(marker.ty(), "__Self", "Self"), runtime));
        items.extend(quote! {
            #[doc(hidden)]
            #[allow(dead_code, non_snake_case, clippy::all, clippy::pedantic)]
            #inline
            #own { <Self as #owner>::#method #turbofish(#(#names),*) }
        });
    }
    let mark = mark();
    extended.supertraits.push(syn::parse_quote!(#runtime::Value));
    extended.items.push(syn::TraitItem::Verbatim(quote!(#items #[doc(hidden)] #[allow(dead_code)] #mark;)));
    let check = check_of_provided(header, provided);
    quote!(#extended #markers #check)
}

/// `Self` in a bound, for use outside its trait.
fn with_self_as_a_parameter(generics: &syn::Generics) -> syn::Generics {
    let mut generics = generics.clone();
    for parameter in &mut generics.params {
        match parameter {
            syn::GenericParam::Type(own) => (own.eq_token, own.default) = (None, None),
            syn::GenericParam::Const(own) => (own.eq_token, own.default) = (None, None),
            syn::GenericParam::Lifetime(_) => {}
        }
    }
    let [parameters, clause] =
        [generics.to_token_stream(), generics.where_clause.to_token_stream()].map(|own| renamed(own, "Self", "__Self"));
    syn::Generics { where_clause: syn::parse_quote!(#clause), ..syn::parse_quote!(#parameters) }
}

fn renamed(tokens: TokenStream, old: &str, new: &str) -> TokenStream {
    let rename = |token| match token {
        TokenTree::Ident(name) if name == old => Ident::new(new, Span::call_site()).into(),
        TokenTree::Group(group) => Group::new(group.delimiter(), renamed(group.stream(), old, new)).into(),
        other => other,
    };
    tokens.into_iter().map(rename).collect()
}

pub fn emit_impl(header: &syn::ItemImpl, methods: &[Function], runtime: &Runtime) -> TokenStream {
    let (path, mut extended, mark) = (trait_path(header), header.clone(), mark());
    let (owner, mut import) = (path.to_token_stream(), path.clone());
    let items = methods
        .iter()
        .map(|function| method(function, &owner, &unhidden(&function.signature, &owner, runtime), runtime));
    import.segments.iter_mut().for_each(|segment| segment.arguments = syn::PathArguments::None);
    // The second import brings a macro only if the trait has one.
    let provided = quote! {
        use #runtime::nothing_to_check as __Provided;
        { use #import as __Provided; { __Provided!(#runtime::resolution::same_function, #path); } }
    };
    extended.attrs = impl_attributes(&header.attrs).0;
    extended.items.push(syn::ImplItem::Verbatim(quote!(#(#items)* #[allow(unused_imports)] #mark { #provided })));
    extended.into_token_stream()
}

pub fn emit_standard(header: &syn::ItemImpl, methods: &[Function], runtime: &Runtime) -> TokenStream {
    let syn::ItemImpl { generics, self_ty, items, .. } = header;
    let (path, (parameters, _, clause)) = (trait_path(header), generics.split_for_impl());
    let (segment, (attributes, lints)) = (last_segment(path), impl_attributes(&header.attrs));
    let (holder, arguments) = (quote!(#runtime::overloads::#segment), &segment.arguments);
    let visible = methods.iter().map(|function| {
        // An operator is never looked up by its name.
        let is_named = segment.ident == "From" || segment.ident == "TryFrom";
        let check = is_named.then(|| unhidden(&function.signature, &path.to_token_stream(), runtime));
        visible(function, &quote!(({ #check <Self as #holder>::__body })), runtime)
    });
    let bodies =
        methods.iter().take(1).map(|function| hidden_function(function, &format_ident!("__body"), &quote!(), runtime));
    let predicates = clause.into_iter().flat_map(|clause| &clause.predicates);
    let given = if let syn::PathArguments::AngleBracketed(given) = arguments {
        given.args.to_token_stream()
    } else {
        quote!(Self)
    };
    let is_closed = ["Self".to_owned(), self_ty.to_token_stream().to_string()].contains(&given.to_string());
    let further = match segment.ident.to_string().as_str() {
        "From" => quote! {
            impl #parameters #runtime::twins::FromMethods<#given> for #self_ty
            where #(#predicates,)* Self: #runtime::Value, #given: #runtime::Value
            {
                type Function = #runtime::overloads::Converting<#given, Self>;
                #[inline(always)]
                fn converted(__value: #given) -> Self { ::core::convert::From::from(__value) }
            }
        },
        "TryFrom" => quote! {
            impl #parameters #runtime::twins::TryFromMethods<#given> for #self_ty
            where #(#predicates,)* Self: #runtime::Value, #given: #runtime::Value
            {
                type Failure = <Self as #path>::Error;
                type Function = #runtime::overloads::Trying<#given, Self>;
                #[inline(always)]
                fn tried(__value: #given) -> ::core::result::Result<Self, Self::Failure> { <Self as #path>::try_from(__value) }
            }
        },
        // The binder keeps the impl from being an error where the type has no `Default`.
        "Add" | "BitOr" | "BitXor" if is_closed => {
            let name = &segment.ident;
            let (call, method) = (format_ident!("{name}Call"), format_ident!("{}", name.to_string().to_lowercase()));
            let operator = Ident::new(name.to_string().trim_start_matches("Bit"), name.span());
            quote! {
                impl #parameters #runtime::field::Field<#runtime::field::#operator> for #self_ty
                where #(#predicates,)* for<'__any> Self: ::core::default::Default + #runtime::Value + #runtime::overloads::#name<Output = Self>
                {
                    type Overload = #runtime::overloads::#call<Self, Self>;
                    #[inline(always)]
                    fn identity() -> Self { ::core::default::Default::default() }
                    #[inline(always)]
                    fn combined(self, __later: Self) -> Self { ::core::ops::#name::#method(self, __later) }
                }
            }
        }
        _ => quote!(),
    };
    quote! {
        #(#attributes)*
        impl #parameters #path for #self_ty #clause { #(#items)* #(#visible)* }
        #(#lints)*
        #[allow(clippy::undocumented_unsafe_blocks)]
        unsafe impl #parameters #holder for #self_ty #clause { #(#bodies)* }
        #further
    }
}
