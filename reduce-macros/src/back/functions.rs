//! The Rust items of a function.
//!
//! The user's body is emitted once, in a hidden function that either runs it or describes it as
//! CUDA C. The visible function calls that one. Monoids call a twin, whose last parameter tells
//! rustc, and through it the translation, which function was meant.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;

use super::checks::form;
use super::{inline, rust, twin};
use crate::tree::{Access, Function, Role, Runtime, callback_signature, iterated};

pub fn emit_monoid(header: &syn::ItemImpl, methods: &[(Role, Function)], runtime: &Runtime) -> TokenStream {
    let syn::ItemImpl { generics, self_ty, .. } = header;
    let private = runtime.private(self_ty.span());
    let size_check = generics.params.is_empty().then(|| {
        quote_spanned! {self_ty.span()=>
            const _: () = if let ::core::option::Option::Some(refusal) = #private::refusal_of_size(::core::mem::size_of::<#self_ty>()) {
                ::core::panic!("{}", refusal.text())
            };
        }
    });
    let impls = emit_roles(header, methods, ["Bodies", "Marked"], runtime);
    quote!(#impls #size_check)
}

/// An impl of `ReduceOp` or `MapOp`, and of the `hidden` traits that hold its bodies and mark it.
pub fn emit_roles(
    header: &syn::ItemImpl,
    methods: &[(Role, Function)],
    hidden: [&str; 2],
    runtime: &Runtime,
) -> TokenStream {
    let syn::ItemImpl { attrs, generics, self_ty, items, trait_, .. } = header;
    let [holder, mark] = hidden.map(|name| format_ident!("{name}"));
    let (parameters, _, clause) = generics.split_for_impl();
    let path = trait_.as_ref().map(|(_, path, _)| path);
    let methods = methods.iter().map(|(role, function)| {
        let (hidden, body) = (format_ident!("__{}", function.signature.ident), hidden_name(&function.signature));
        let (generics, arguments, output) = match role {
            Role::Identity => (None, quote!(), quote!(Self)),
            Role::Accumulate => (None, quote!(&mut Self, Self::Input, u64), quote!(())),
            Role::Join => (None, quote!(&mut Self, Self), quote!(())),
            Role::Finish => (None, quote!(Self,), quote!(Self::Output)),
            Role::FoldTile => (None, quote!([Self::Input; #runtime::TILE], #runtime::TileIndices), quote!(Self)),
            Role::Ignores => (None, quote!(&Self, Self::Input, u64), quote!(bool)),
            Role::SelectionKey => (None, quote!(Self::Input,), quote!(::core::option::Option<u64>)),
            Role::StoreSelected => (None, quote!(&mut Self, usize, Self::Input, u64), quote!(())),
            Role::Map => (None, quote!(Self::Output, Self::Input, u64), quote!(Self::Mapped)),
            Role::JoinParallel => {
                let name = function.signature.generics.type_params().next();
                let name = name.map_or_else(|| format_ident!("__Reducer"), |parameter| parameter.ident.clone());
                (Some(quote!(#name: #runtime::Reducer,)), quote!(&mut Self, &mut #name), quote!(()))
            }
        };
        let kept = matches!(role, Role::Identity | Role::Map).then(|| quote!(const { #runtime::refuse_a_table_in::<#output>() };));
        let visible = visible(function, &quote!(({ #kept <Self as #runtime::#holder>::#body })), runtime);
        let forward = quote! {
            fn #hidden<#generics __Mode: #runtime::Mode>(__call: #runtime::Call<__Mode, (#arguments)>) -> #runtime::Call<__Mode, #output> {
                <Self as #runtime::#holder>::#body(__call)
            }
        };
        let definition = definition(
            function,
            &quote!(fn #body<#generics __Mode: #runtime::Mode>),
            &arguments,
            &output,
            None,
            runtime,
        );
        let flag = match role {
            Role::FoldTile => Some(format_ident!("__OWN_TILE")),
            Role::Ignores => Some(format_ident!("__IGNORES_ANY")),
            _ => None,
        };
        // A wrapper in `ops` sets the flag to that of what it wraps.
        let is_set = |flag: &syn::Ident| {
            items.iter().any(|item| matches!(item, syn::ImplItem::Const(constant) if constant.ident == *flag))
        };
        let flag = flag.filter(|flag| !is_set(flag)).map(|flag| quote!(const #flag: bool = true;));
        (quote!(#visible #forward #flag), definition)
    });
    let ((methods, bodies), (attrs, lints)): ((Vec<_>, Vec<_>), _) = (methods.unzip(), impl_attributes(attrs));
    quote! {
        #(#attrs)*
        impl #parameters #path for #self_ty #clause { #(#items)* #(#methods)* }
        #(#lints)*
        impl #parameters #runtime::#holder for #self_ty #clause { #(#bodies)* }
        #[allow(clippy::undocumented_unsafe_blocks)]
        unsafe impl #parameters #runtime::#mark for #self_ty #clause {}
    }
}

pub fn emit_methods(header: &syn::ItemImpl, methods: &[Function], runtime: &Runtime) -> TokenStream {
    let syn::ItemImpl { attrs, generics, self_ty, items, .. } = header;
    let (parameters, _, clause) = generics.split_for_impl();
    let visible = methods.iter().map(|function| {
        let (hidden, turbofish) = (hidden_name(&function.signature), turbofish_with_mode(&function.signature.generics));
        visible(function, &quote!(Self::#hidden #turbofish), runtime)
    });
    let hidden = methods.iter().map(|function| hidden_items(function, Some(header), &quote!(#self_ty), false, runtime));
    let (attrs, lints) = impl_attributes(attrs);
    quote! {
        #(#attrs)*
        impl #parameters #self_ty #clause { #(#items)* #(#visible)* }
        #(#lints)*
        const _: () = { #(#hidden)* };
    }
}

pub fn emit_helper(function: &Function, runtime: &Runtime) -> TokenStream {
    helper(function, None, runtime)
}

pub fn emit_math_function(function: &Function, runtime: &Runtime) -> TokenStream {
    helper(function, Some(quote!(crate::math::with_fma)), runtime)
}

/// A free function's twin belongs to an enum of the same name, which follows every `use` of it. Only a call from plain
/// Rust goes through the `wrapper`.
fn helper(function: &Function, wrapper: Option<TokenStream>, runtime: &Runtime) -> TokenStream {
    let (visibility, name) = (&function.visibility, &function.signature.ident);
    let (hidden, turbofish) = (hidden_name(&function.signature), turbofish_with_mode(&function.signature.generics));
    let body = quote!(#name::#hidden #turbofish);
    let entry = wrapper.as_ref().map_or(body.clone(), |wrapper| quote!(#wrapper(#[inline(always)] |call| #body(call))));
    let visible = visible(function, &entry, runtime);
    let hidden = hidden_items(function, None, &quote!(#name), wrapper.is_some(), runtime);
    quote! {
        #visible
        #[doc(hidden)]
        #[allow(non_camel_case_types, dead_code, missing_debug_implementations, missing_copy_implementations, clippy::pedantic)]
        #visibility enum #name {}
        #hidden
    }
}

pub(super) fn hidden_name(signature: &syn::Signature) -> Ident {
    format_ident!("__body_of_{}", signature.ident, span = Span::call_site())
}

fn is_lint(attribute: &syn::Attribute) -> bool {
    ["allow", "expect", "warn", "deny"].iter().any(|level| attribute.path().is_ident(level))
}

/// An impl's attributes, and the lints among them, which its bodies need too. Only one of the two could meet
/// an expectation, so it becomes an `allow`.
pub(super) fn impl_attributes(attributes: &[syn::Attribute]) -> (Vec<syn::Attribute>, Vec<syn::Attribute>) {
    let mut all = attributes.to_vec();
    for attribute in &mut all {
        if let syn::Meta::List(list) = &mut attribute.meta
            && list.path.is_ident("expect")
        {
            list.path = syn::parse_quote!(allow);
        }
    }
    let lints = all.iter().filter(|attribute| is_lint(attribute)).cloned().collect();
    (all, lints)
}

fn generic_names(generics: &syn::Generics) -> impl Iterator<Item = &Ident> {
    generics.params.iter().filter_map(|parameter| match parameter {
        syn::GenericParam::Type(parameter) => Some(&parameter.ident),
        syn::GenericParam::Const(parameter) => Some(&parameter.ident),
        syn::GenericParam::Lifetime(_) => None,
    })
}

pub(super) fn turbofish(generics: &syn::Generics) -> TokenStream {
    let names = generic_names(generics);
    quote!(::<#(#names),*>)
}

/// A hidden function has one more parameter, which its argument decides.
pub(super) fn turbofish_with_mode(generics: &syn::Generics) -> TokenStream {
    let names = generic_names(generics);
    quote!(::<#(#names,)* _>)
}

pub(super) fn parameter_types(signature: &syn::Signature) -> impl Iterator<Item = &syn::Type> {
    signature.inputs.iter().map(|input| match input {
        syn::FnArg::Receiver(receiver) => &*receiver.ty,
        syn::FnArg::Typed(typed) => &*typed.ty,
    })
}

/// The same, with a function pointer for each closure. `name` gives each of the other types, and each in a pointer.
fn plain_types(signature: &syn::Signature, name: fn(&syn::Type) -> TokenStream) -> Vec<TokenStream> {
    let pointer = |called: &syn::ParenthesizedGenericArguments| {
        let inputs = called.inputs.iter().map(name);
        let output = if let syn::ReturnType::Type(_, ty) = &called.output { name(ty) } else { quote!(()) };
        quote!(fn(#(#inputs),*) -> #output)
    };
    let other = |ty| {
        let item = iterated(ty).map(name);
        item.map_or_else(|| name(ty), |item| quote!(::core::iter::Empty<#item>))
    };
    parameter_types(signature).map(|ty| callback_signature(ty).map_or_else(|| other(ty), pointer)).collect()
}

pub(super) fn takes_a_closure(signature: &syn::Signature) -> bool {
    parameter_types(signature).any(|ty| callback_signature(ty).is_some() || iterated(ty).is_some())
}

/// Has a twin take, for an iterator, only what the macro has made a closure of.
pub(super) fn guard_iterators(twin: &mut syn::Signature, runtime: &Runtime) {
    for input in &mut twin.inputs {
        if let syn::FnArg::Typed(syn::PatType { ty, .. }) = input
            && iterated(ty).is_some()
        {
            *ty = syn::parse_quote!(#ty + #runtime::steps::PassedOn);
        }
    }
}

/// The argument that has a hidden function describe itself. It names no type, since `Self` may be out of reach.
pub(super) fn describing(signature: &syn::Signature, runtime: &Runtime) -> TokenStream {
    let types = plain_types(signature, |ty| match ty {
        syn::Type::Reference(syn::TypeReference { mutability, .. }) => quote!(&#mutability _),
        _ => quote!(_),
    });
    let types = takes_a_closure(signature).then(|| quote!(::<_, (#(#types,)*)>));
    quote!(#runtime::Call #types::describing(out))
}

/// A function as a value, for which rustc has to be told the types of its closures.
pub(super) fn as_an_item(path: TokenStream, signature: &syn::Signature, runtime: &Runtime) -> TokenStream {
    if !takes_a_closure(signature) {
        return path;
    }
    let types = plain_types(signature, ToTokens::to_token_stream);
    quote!({ let __item = #path; let _ = || __item(#(#runtime::checks::any::<#types>()),*); __item })
}

pub(super) fn output_type(signature: &syn::Signature) -> TokenStream {
    match &signature.output {
        syn::ReturnType::Default => quote!(()),
        syn::ReturnType::Type(_, ty) => quote!(#ty),
    }
}

/// The signature with a plain name for each parameter, and those names.
pub(super) fn forwarding(signature: &syn::Signature) -> (syn::Signature, Vec<Ident>) {
    let mut signature = signature.clone();
    let names = signature.inputs.iter_mut().enumerate().map(|(position, input)| match input {
        syn::FnArg::Receiver(receiver) => {
            receiver.mutability = receiver.mutability.filter(|_| receiver.reference.is_some());
            receiver.self_token.into()
        }
        syn::FnArg::Typed(typed) => {
            let name = match &*typed.pat {
                syn::Pat::Ident(binding) => binding.ident.clone(),
                _ => format_ident!("argument{position}", span = Span::mixed_site()),
            };
            *typed.pat = syn::parse_quote!(#name);
            name
        }
    });
    let names = names.collect();
    (signature, names)
}

pub(super) fn visible(function: &Function, hidden: &TokenStream, runtime: &Runtime) -> TokenStream {
    let Function { attributes, visibility, .. } = function;
    // An expectation is met in the body, which is elsewhere.
    let attributes =
        attributes.iter().filter(|attribute| !["inline", "expect"].iter().any(|name| attribute.path().is_ident(name)));
    if let Some(block) = &function.as_written {
        let (attributes, signature) = (&function.attributes, &function.signature);
        return quote!(#(#attributes)* #visibility #signature #block);
    }
    let (signature, names) = forwarding(&function.signature);
    let inline = inline();
    let block = match function.body {
        Some(_) => run(hidden, &names, runtime),
        None => quote!(loop {}),
    };
    let refused = function.body.is_none().then(|| quote!(#[allow(unused_variables)]));
    quote! {
        #(#attributes)*
        #refused
        #[allow(unused_braces, unused_parens, clippy::used_underscore_binding, clippy::used_underscore_items, clippy::semicolon_if_nothing_returned)]
        #inline
        #visibility #signature { #block }
    }
}

fn definition(
    function: &Function,
    head: &TokenStream,
    arguments: &TokenStream,
    output: &TokenStream,
    clause: Option<&syn::WhereClause>,
    runtime: &Runtime,
) -> TokenStream {
    let call = Ident::new("call", Span::mixed_site());
    let block =
        function.body.as_ref().map_or_else(|| quote!(loop {}), |body| rust::emit(function, body, &call, runtime));
    let lints = function.attributes.iter().filter(|attribute| is_lint(attribute));
    let inline = inline();
    quote! {
        #[doc(hidden)]
        #[allow(
            unused_parens, unused_braces, unused_labels, unused_imports, unreachable_code, non_shorthand_field_patterns,
            non_snake_case, unused_qualifications, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction
        )]
        #(#lints)*
        #inline
        #head(#call: #runtime::Call<__Mode, (#arguments)>) -> #runtime::Call<__Mode, #output> #clause { #block }
    }
}

/// The hidden function of a method or a helper, with `visibility` before it.
pub(super) fn hidden_function(
    function: &Function,
    name: &Ident,
    visibility: &TokenStream,
    runtime: &Runtime,
) -> TokenStream {
    let mut with_mode = function.signature.generics.clone();
    with_mode.params.push(syn::parse_quote!(__Mode: #runtime::Mode));
    let ((parameters, _, clause), types) = (with_mode.split_for_impl(), parameter_types(&function.signature));
    let head = quote!(#visibility fn #name #parameters);
    definition(function, &head, &quote!(#(#types,)*), &output_type(&function.signature), clause, runtime)
}

/// The type that stands for a function in a slot.
pub(super) struct Marker {
    pub name: Ident,
    /// The function's own, and those of what it belongs to.
    pub generics: syn::Generics,
}

impl Marker {
    pub fn new(name: Ident, outer: &syn::Generics, own: &syn::Generics) -> Self {
        let mut generics = outer.clone();
        generics.params.extend(own.params.iter().filter(|own| !matches!(own, syn::GenericParam::Lifetime(_))).cloned());
        generics
            .make_where_clause()
            .predicates
            .extend(own.where_clause.iter().flat_map(|clause| clause.predicates.clone()));
        Self { name, generics }
    }

    pub fn ty(&self) -> TokenStream {
        let (name, (_, arguments, _)) = (&self.name, self.generics.split_for_impl());
        quote!(#name #arguments)
    }

    /// `describe` defines the function in `out`, and `items` are any others of its `Callable` impl.
    pub fn emit(
        &self,
        visibility: &TokenStream,
        describe: &TokenStream,
        items: &TokenStream,
        runtime: &Runtime,
    ) -> TokenStream {
        let own_parameters = self.generics.params.iter().map(|parameter| match parameter {
            syn::GenericParam::Type(syn::TypeParam { ident, .. }) => quote!(#ident),
            other => quote!(#other),
        });
        let types: Vec<_> = self.generics.type_params().map(|parameter| &parameter.ident).collect();
        let (name, (parameters, arguments, clause)) = (&self.name, self.generics.split_for_impl());
        let predicates = clause.into_iter().flat_map(|clause| &clause.predicates);
        quote! {
            #[doc(hidden)]
            #[allow(dead_code, non_camel_case_types, missing_debug_implementations, missing_copy_implementations, unnameable_types)]
            #visibility struct #name<#(#own_parameters),*>(::core::marker::PhantomData<fn() -> (#(#types,)*)>);
            #[allow(private_bounds, clippy::all, clippy::pedantic, clippy::restriction)]
            unsafe impl #parameters #runtime::Callable for #name #arguments
            where #(#predicates,)* #(#types: 'static,)*
            {
                #items
                fn c_name(out: &mut #runtime::Translation, _: &str) -> ::std::string::String {
                    out.function::<Self>(|out| { #describe })
                }
            }
        }
    }
}

/// The last parameter of a method's twin.
pub(super) fn twin_slot(signature: &syn::Signature, marker: &TokenStream, runtime: &Runtime) -> syn::FnArg {
    let step = match signature.receiver().map(|receiver| &*receiver.ty) {
        Some(syn::Type::Reference(to)) if to.mutability.is_some() => form(Access::Mutable, runtime),
        Some(syn::Type::Reference(_)) => form(Access::Shared, runtime),
        _ => form(Access::Value, runtime),
    };
    syn::parse_quote!(_: #runtime::resolution::Twin<#marker, Self, #step, #runtime::resolution::Everyone>)
}

/// The body, the twin, and the marker.
fn hidden_items(
    function: &Function,
    header: Option<&syn::ItemImpl>,
    owner: &TokenStream,
    is_wrapped: bool,
    runtime: &Runtime,
) -> TokenStream {
    let Function { visibility, signature, .. } = function;
    let name = &signature.ident;
    let outer = header.map(|header| header.generics.clone()).unwrap_or_default();
    let (outer_parameters, _, outer_clause) = outer.split_for_impl();
    let (hidden, own_arguments) = (hidden_name(signature), turbofish(&signature.generics));
    let body = function.body.is_some().then(|| hidden_function(function, &hidden, &quote!(pub(crate)), runtime));
    let marker = Marker::new(format_ident!("__Marker"), &outer, &signature.generics);

    let (mut twin_signature, names) = forwarding(signature);
    (twin_signature.ident, twin_signature.constness) = (twin(name), None);
    guard_iterators(&mut twin_signature, runtime);
    let (real, check, item) = if header.is_some() {
        twin_signature.inputs.push(twin_slot(signature, &marker.ty(), runtime));
        (quote!(Self::#name #own_arguments), None, quote!())
    } else {
        let (real, ty) = (quote!(#name #own_arguments), marker.ty());
        let (types, output) = (plain_types(signature, ToTokens::to_token_stream), output_type(signature));
        let function_item = as_an_item(real.clone(), signature, runtime);
        // One name for all, since a `use` may rename the enum.
        twin_signature.ident = twin(&format_ident!("call"));
        twin_signature.inputs.push(syn::parse_quote!(_: #runtime::Slot<#ty>));
        // The signature of a function that was refused may hold what a bound cannot.
        let bound = function
            .body
            .as_ref()
            .map_or(quote!(::core::marker::Sized), |_| quote!(::core::ops::Fn(#(#types),*) -> #output));
        twin_signature.inputs.push(syn::parse_quote!(__named: impl #bound + 'static));
        let lasting = |syn::TypeParam { ident, .. }: &_| -> syn::WherePredicate { syn::parse_quote!(#ident: 'static) };
        twin_signature.generics.make_where_clause().predicates.extend(signature.generics.type_params().map(lasting));
        let item = quote! {
            fn item() -> ::core::option::Option<::core::any::TypeId> {
                ::core::option::Option::Some(::core::any::Any::type_id(&#function_item))
            }
        };
        (
            real.clone(),
            Some(quote!(#runtime::check_same_function(&__named, &#function_item);)),
            function.body.as_ref().map_or(quote!(), |_| item),
        )
    };
    let turbofish = turbofish_with_mode(&signature.generics);
    let (hidden, describing) = (quote!(<#owner>::#hidden #turbofish), describing(signature, runtime));
    let (forward, describe) = match (&function.body, &function.as_written) {
        (None, _) => (quote!(loop {}), quote!()),
        (_, as_written) => {
            let run = run(&hidden, &names, runtime);
            let call = if as_written.is_some() || is_wrapped {
                quote!(let _ = #real; #run)
            } else {
                quote!(#real(#(#names),*))
            };
            (quote!(#check #call), quote!(#hidden(#describing);))
        }
    };
    let (inline, marker) = (inline(), marker.emit(&quote!(pub), &describe, &item, runtime));
    quote! {
        #[allow(dead_code, private_bounds, non_snake_case, unused_variables, clippy::all, clippy::pedantic, clippy::nursery)]
        const _: () = {
            #marker
            impl #outer_parameters #owner #outer_clause {
                #body
                #[doc(hidden)]
                #inline
                #visibility #twin_signature { #forward }
            }
        };
    }
}

/// A call of a hidden function that runs its body.
pub(super) fn run(hidden: &TokenStream, arguments: &[Ident], runtime: &Runtime) -> TokenStream {
    quote!(#hidden(#runtime::Call::<#runtime::Run, _>::of((#(#arguments,)*))).value())
}
