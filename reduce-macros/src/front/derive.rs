//! The field-by-field form, rewritten as the impl that a user could have written.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::visit_mut::VisitMut;

use super::groups::Parenthesise;
use super::{bare, last_name, types};
use crate::report::Report;
use crate::tree::Runtime;

const OPERATORS: [(&str, &str); 7] =
    [("add", "Add"), ("mul", "Mul"), ("min", "Min"), ("max", "Max"), ("and", "And"), ("or", "Or"), ("xor", "Xor")];

/// The derived methods' locals, which a user's closure can neither see nor hide.
fn locals<const N: usize>(names: [&str; N]) -> [syn::Ident; N] {
    names.map(|name| syn::Ident::new(name, Span::mixed_site()))
}

struct Field {
    /// `<Type as ReduceOp>`, since an inherent method of the type could have the same name.
    as_monoid: TokenStream,
    member: syn::Member,
    ty: syn::Type,
    rule: Rule,
    map: Option<syn::Expr>,
    filter: Option<syn::Expr>,
}

enum Rule {
    Operator(TokenStream),
    Nested,
    /// A `PhantomData`, or a field whose attribute was refused.
    Inert(TokenStream),
}

/// Takes the `#[reduce]` attributes off `item`. Gives `None` for a struct that is only data.
pub fn monoid_impl(
    arguments: TokenStream,
    item: &mut syn::ItemStruct,
    runtime: &Runtime,
    report: &mut Report,
) -> Option<syn::ItemImpl> {
    let members: Vec<_> = item.fields.members().collect();
    let attributes: Vec<Vec<syn::Attribute>> = (item.fields.iter_mut())
        .map(|field| field.attrs.extract_if(.., |attribute| attribute.path().is_ident("reduce")).collect())
        .collect();
    if arguments.is_empty() {
        if let Some(attribute) = attributes.iter().flatten().next() {
            report.refuse(attribute, "`#[reduce]` needs the input type; write `#[monoid(input = T)]` on the struct");
        }
        return None;
    }
    let input = input_type(arguments).map_err(|error| report.push(error)).ok()?;
    let fields: Vec<Field> = (item.fields.iter().zip(members).zip(&attributes))
        .map(|((field, member), attributes)| {
            let (ty, private) = (&field.ty, runtime.private(field.ty.span()));
            let as_monoid = quote_spanned!(ty.span()=> <#ty as #private::ReduceOp>);
            let mut field =
                Field { as_monoid, member, ty: field.ty.clone(), rule: Rule::Nested, map: None, filter: None };
            if let Err(error) = field.configure(attributes, runtime) {
                report.push(error);
                field.rule = Rule::Inert(quote!(loop {}));
            }
            field
        })
        .collect();
    let mut written = write_impl(item, &input, &fields, runtime);
    Parenthesise.visit_item_impl_mut(&mut written);
    Some(written)
}

fn input_type(arguments: TokenStream) -> syn::Result<syn::Type> {
    let mut input = None;
    let parser = syn::meta::parser(|meta| {
        if !meta.path.is_ident("input") || input.is_some() {
            return Err(meta.error("the only argument is `input = T`"));
        }
        input = Some(meta.value()?.parse()?);
        Ok(())
    });
    parser.parse2(arguments)?;
    Ok(input.expect("the arguments are not empty"))
}

fn write_impl(item: &syn::ItemStruct, input: &syn::Type, fields: &[Field], runtime: &Runtime) -> syn::ItemImpl {
    let (name, [element, index, later, reducer]) = (&item.ident, locals(["input", "index", "later", "reducer"]));
    let mut generics = item.generics.clone();
    // As a bound, an operator that does not fit its field is one error, and not one in each method.
    for field in fields.iter().filter(|_| item.generics.params.is_empty()) {
        if let (Rule::Operator(operator), ty, private) = (&field.rule, &field.ty, runtime.private(field.ty.span())) {
            generics
                .make_where_clause()
                .predicates
                .push(syn::parse_quote_spanned!(ty.span()=> #ty: #private::field::Field<#operator>));
        }
    }
    let (parameters, arguments, clause) = generics.split_for_impl();
    let members: Vec<_> = fields.iter().map(|field| &field.member).collect();
    let nested = fields.iter().filter(|field| matches!(field.rule, Rule::Nested)).map(|field| &field.as_monoid);
    let identities = fields.iter().map(|field| field.identity(runtime));
    let accumulates = fields.iter().map(|field| field.accumulate(&quote!(self)));
    let joins = fields.iter().map(|field| {
        let member = &field.member;
        field.absorb(&quote!(self), quote!(#later.#member), "join", quote!())
    });
    let all_reduces = fields.iter().map(Field::all_reduce);
    let fold_tile = fields.iter().any(Field::takes_tiles).then(|| write_fold_tile(fields, runtime));
    syn::parse_quote! {
        impl #parameters #runtime::ReduceOp for #name #arguments #clause {
            type Input = #input;
            const COMMUTATIVE: bool = true #(&& #nested::COMMUTATIVE)*;
            fn identity() -> Self { Self { #(#members: #identities),* } }
            fn accumulate(&mut self, #element: Self::Input, #index: u64) { #(#accumulates)* }
            fn join(&mut self, #later: Self) { #(#joins)* }
            fn join_parallel(&mut self, #reducer: &mut impl #runtime::Reducer) { #(#all_reduces)* }
            #fold_tile
        }
    }
}

/// Hands whole tiles to the nested monoids, which may fold them faster than element by element.
fn write_fold_tile(fields: &[Field], runtime: &Runtime) -> TokenStream {
    let (tiled, plain): (Vec<_>, Vec<_>) = fields.iter().partition(|field| field.takes_tiles());
    let [input, index, tile, indices, k, state, all] =
        locals(["input", "index", "tile", "indices", "k", "state", "all"]);
    let load = quote!(let #input = #tile[#k]; let #index = #runtime::TileIndices::at(#indices, #k););
    let plain = plain.iter().map(|field| field.accumulate(&quote!(#state)));
    let tiled = tiled.iter().map(|Field { as_monoid, member, ty, map, .. }| match map.as_ref().map(apply) {
        None => quote_spanned!(ty.span()=> #state.#member = #as_monoid::fold_tile(#tile, #indices);),
        Some(mapped) => quote! {
            let mut #all = [{ let #k = 0; #load #mapped }; #runtime::TILE];
            for #k in 1..#runtime::TILE { #load #all[#k] = #mapped; }
            #state.#member = #as_monoid::fold_tile(#all, #indices);
        },
    });
    quote! {
        fn fold_tile(#tile: [Self::Input; #runtime::TILE], #indices: #runtime::TileIndices) -> Self {
            let mut #state = <Self as #runtime::ReduceOp>::identity();
            for #k in 0..#runtime::TILE { #load #(#plain)* }
            #(#tiled)*
            #state
        }
    }
}

impl Field {
    fn configure(&mut self, attributes: &[syn::Attribute], runtime: &Runtime) -> syn::Result<()> {
        for attribute in attributes.iter().filter(|attribute| !matches!(attribute.meta, syn::Meta::Path(_))) {
            attribute.parse_nested_meta(|meta| self.configure_one(&meta, runtime))?;
        }
        if types::refusal(&self.ty).is_some() {
            self.rule = Rule::Inert(quote!(loop {}));
        } else if matches!(types::bare(&self.ty), syn::Type::Path(ty) if last_name(&ty.path) == "PhantomData") {
            self.rule = Rule::Inert(quote!(::core::marker::PhantomData));
        } else if matches!(self.rule, Rule::Nested) && is_plain_data(&self.ty) {
            let message = "this field needs an operator, such as `#[reduce(add)]`, or a monoid as its type";
            return Err(syn::Error::new_spanned(&self.ty, message));
        }
        Ok(())
    }

    fn configure_one(&mut self, meta: &syn::meta::ParseNestedMeta, runtime: &Runtime) -> syn::Result<()> {
        if let Some((_, marker)) = OPERATORS.iter().find(|(name, _)| meta.path.is_ident(name)) {
            if !matches!(self.rule, Rule::Nested) {
                return Err(meta.error("a field has one operator; use a second field for this one"));
            }
            let span = meta.path.span();
            let (private, marker) = (runtime.private(span), format_ident!("{marker}", span = span));
            self.rule = Rule::Operator(quote_spanned!(span=> #private::field::#marker));
            return Ok(());
        }
        let slot = match meta.path.get_ident() {
            Some(name) if name == "map" => &mut self.map,
            Some(name) if name == "filter" => &mut self.filter,
            _ => return Err(meta.error("expected `add`, `mul`, `min`, `max`, `and`, `or`, `xor`, `map` or `filter`")),
        };
        if slot.is_some() {
            return Err(meta.error("this is given twice; merge the two closures"));
        }
        let function = meta.value()?.parse()?;
        check_function(&function)?;
        *slot = Some(function);
        Ok(())
    }

    fn takes_tiles(&self) -> bool {
        matches!(self.rule, Rule::Nested) && self.filter.is_none()
    }

    fn identity(&self, runtime: &Runtime) -> TokenStream {
        let Self { ty, as_monoid, .. } = self;
        match &self.rule {
            Rule::Operator(operator) => {
                let private = runtime.private(ty.span());
                quote_spanned!(ty.span()=> #private::constant!(<#ty as #private::field::Field<#operator>>::identity()))
            }
            Rule::Nested => quote_spanned!(ty.span()=> #as_monoid::identity()),
            Rule::Inert(value) => value.clone(),
        }
    }

    fn accumulate(&self, state: &TokenStream) -> TokenStream {
        let [mut input, index] = locals(["input", "index"]);
        input.set_span(input.span().located_at(self.ty.span()));
        let value = match (&self.map, &self.rule) {
            (Some(map), _) => apply(map),
            (None, Rule::Operator(_)) => quote_spanned!(self.ty.span()=> #input.into()),
            (None, _) => quote!(#input),
        };
        let absorb = self.absorb(state, value, "accumulate", quote!(#index));
        match (self.filter.as_ref().map(apply), &self.rule) {
            (None, _) | (_, Rule::Inert(_)) => absorb,
            (Some(filter), _) => quote!(if (#filter) { #absorb }),
        }
    }

    fn absorb(&self, state: &TokenStream, value: TokenStream, method: &str, index: TokenStream) -> TokenStream {
        let Self { ty, member, as_monoid, .. } = self;
        let method = syn::Ident::new(method, ty.span());
        match &self.rule {
            Rule::Operator(operator) => {
                quote_spanned!(ty.span()=> #state.#member = #operator::combine::<#ty>(#state.#member, #value);)
            }
            Rule::Nested => quote_spanned!(ty.span()=> #as_monoid::#method(&mut #state.#member, #value, #index);),
            Rule::Inert(_) => quote!(),
        }
    }

    fn all_reduce(&self) -> TokenStream {
        let (Self { ty, member, as_monoid, .. }, [reducer]) = (self, locals(["reducer"]));
        let place = quote!(self.#member);
        match &self.rule {
            Rule::Operator(operator) => {
                quote_spanned!(ty.span()=> #place = #operator::all_reduce::<#ty>(#reducer, #place);)
            }
            Rule::Nested => quote_spanned!(ty.span()=> #as_monoid::join_parallel(&mut #place, #reducer);),
            Rule::Inert(_) => quote!(),
        }
    }
}

fn is_plain_data(ty: &syn::Type) -> bool {
    match types::bare(ty) {
        syn::Type::Array(_) => true,
        syn::Type::Path(ty) => super::call::is_primitive(last_name(&ty.path)),
        _ => false,
    }
}

/// The value of a `map` or a `filter` at the element and its index.
fn apply(function: &syn::Expr) -> TokenStream {
    let [input, index, value] = locals(["input", "index", "value"]);
    let syn::Expr::Closure(closure) = bare(function) else {
        return quote_spanned!(function.span()=> #function(#input));
    };
    let (patterns, body) = (closure.inputs.iter(), &closure.body);
    let values = [input, index];
    match &closure.output {
        syn::ReturnType::Default => quote_spanned!(body.span()=> { #(let #patterns = #values;)* #body }),
        syn::ReturnType::Type(_, ty) => quote!({ #(let #patterns = #values;)* let #value: #ty = #body; #value }),
    }
}

fn check_function(function: &syn::Expr) -> syn::Result<()> {
    match bare(function) {
        syn::Expr::Path(_) => Ok(()),
        syn::Expr::Closure(closure) if (1..=2).contains(&closure.inputs.len()) && closure.asyncness.is_none() => {
            let mut escapes = Escapes(Ok(()));
            escapes.visit_expr(&closure.body);
            escapes.0
        }
        _ => Err(syn::Error::new_spanned(function, "expected `|x| ..`, `|x, index| ..` or the name of a function")),
    }
}

/// Finds what would change its meaning once the closure is inlined into `accumulate`.
struct Escapes(syn::Result<()>);

impl Visit<'_> for Escapes {
    fn visit_expr(&mut self, expr: &syn::Expr) {
        let message = match expr {
            syn::Expr::Return(_) | syn::Expr::Try(_) => "this closure cannot return early; call a `#[monoid]` function",
            syn::Expr::Path(path) if path.path.is_ident("self") => {
                "this closure sees only the input; write an `impl ReduceOp` for fields that depend on each other"
            }
            syn::Expr::Closure(_) if !super::closure::mentions(quote!(#expr), &|name| name == "self") => return,
            _ => return syn::visit::visit_expr(self, expr),
        };
        self.0 = Err(syn::Error::new_spanned(expr, message));
    }
}
