//! Patterns, with Rust's default binding modes.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;

use super::expr::is_variant;
use super::function::Checker;
use super::{bare, is_capitalised, last_name};
use crate::tree::{Bound, HoleKind, Part, Pattern, Shape};

/// What a pattern's parts inherit from it.
#[derive(Clone, Copy)]
struct Context {
    by_reference: bool,
    /// Whether a capitalised name is a const. In a pattern that cannot fail it is a binding.
    refutable: bool,
    /// Where this pattern's own bindings start in the scope.
    first_binding: usize,
}

impl Checker<'_> {
    pub fn pattern(&mut self, source: &syn::Pat, by_reference: bool) -> Pattern {
        self.part(source, Context { by_reference, refutable: true, first_binding: self.scope.len() })
    }

    pub fn irrefutable_pattern(&mut self, source: &syn::Pat, by_reference: bool) -> Pattern {
        self.part(source, Context { by_reference, refutable: false, first_binding: self.scope.len() })
    }

    fn part(&mut self, source: &syn::Pat, context: Context) -> Pattern {
        let as_written = |shape| Pattern { tokens: source.to_token_stream(), shape };
        match source {
            syn::Pat::Wild(_) => as_written(Shape::Any),
            syn::Pat::Ident(name) if context.refutable && is_capitalised(&name.ident) && name.subpat.is_none() => {
                let name = &name.ident;
                as_written(self.named(&syn::parse_quote!(#name)))
            }
            syn::Pat::Ident(binding) => self.binding(binding, context),
            syn::Pat::Path(path) => as_written(self.named(path)),
            syn::Pat::Lit(literal) => as_written(Shape::Equals(self.bound(&literal.clone().into()))),
            syn::Pat::Range(range) => as_written(Shape::Range {
                start: range.start.as_ref().map(|start| self.bound(start)),
                end: range.end.as_ref().map(|end| self.bound(end)),
                inclusive: matches!(range.limits, syn::RangeLimits::Closed(_)),
            }),
            syn::Pat::Paren(inner) => {
                let Pattern { tokens, shape } = self.part(&inner.pat, context);
                Pattern { tokens: quote!((#tokens)), shape }
            }
            syn::Pat::Reference(syn::PatReference { and_token, mutability, pat, .. }) => {
                let Pattern { tokens, shape } = self.part(pat, Context { by_reference: false, ..context });
                Pattern { tokens: quote!(#and_token #mutability #tokens), shape }
            }
            syn::Pat::Or(cases) => {
                let (tokens, shapes): (Vec<_>, _) = cases
                    .cases
                    .iter()
                    .map(|case| self.part(case, context))
                    .map(|case| (case.tokens, case.shape))
                    .unzip();
                Pattern { tokens: quote!(#(#tokens)|*), shape: Shape::Or(shapes) }
            }
            syn::Pat::Tuple(tuple) => {
                let (tokens, parts) = self.positional(&tuple.elems, false, context);
                Pattern { tokens: quote_spanned!(source.span()=> (#tokens)), shape: Shape::Parts(parts) }
            }
            syn::Pat::Slice(array) => {
                let (tokens, parts) = self.positional(&array.elems, true, context);
                Pattern { tokens: quote_spanned!(source.span()=> [#tokens]), shape: Shape::Parts(parts) }
            }
            syn::Pat::TupleStruct(tuple) => self.tuple_struct(tuple, context),
            syn::Pat::Struct(named) if !is_variant(&named.path) => self.named_struct(named, context),
            _ => {
                self.report
                    .refuse(source, "this pattern is not supported in a monoid; bind a name and test it with `if`");
                as_written(Shape::Any)
            }
        }
    }

    fn binding(&mut self, binding: &syn::PatIdent, context: Context) -> Pattern {
        let syn::PatIdent { by_ref, mutability, ident, subpat, .. } = binding;
        let is_reference = by_ref.is_some() || (context.by_reference && mutability.is_none());
        if context.by_reference && by_ref.is_none() && mutability.is_some() {
            self.report
                .refuse(binding, "a reference cannot be rebound in a monoid; remove `mut`, or copy the value with `*`");
        }
        // The alternatives of an or-pattern bind the same locals.
        let earlier = self.lookup(ident).filter(|id| self.scope[context.first_binding..].contains(id));
        let id = earlier.unwrap_or_else(|| self.declare(ident, is_reference));
        let inner = subpat.as_ref().map(|(_, inner)| self.part(inner, context));
        // With `@`, rustc refuses a name that is really a const.
        let Pattern { tokens, shape } = inner.unwrap_or(Pattern { tokens: quote!(_), shape: Shape::Any });
        let rest = (context.refutable || subpat.is_some()).then(|| quote!(@ #tokens));
        Pattern { tokens: quote!(#by_ref #mutability #ident #rest), shape: Shape::Bind(id, Box::new(shape)) }
    }

    fn named(&mut self, path: &syn::ExprPath) -> Shape {
        if last_name(&path.path) == "None" && !is_user_variant(&path.path) {
            return Shape::None;
        }
        Shape::Equals(self.bound(&path.clone().into()))
    }

    fn bound(&mut self, source: &syn::Expr) -> Bound {
        let parsed = match bare(source) {
            syn::Expr::Lit(literal) => literal_bound(&literal.lit),
            path => Some(Bound::Constant(self.hole(path.span(), HoleKind::Named(path.to_token_stream())))),
        };
        parsed.unwrap_or_else(|| {
            self.report.refuse(source, "this literal is not supported in a monoid; match a number, a byte or a char");
            Bound::Integer(0)
        })
    }

    fn positional(
        &mut self,
        sources: &Punctuated<syn::Pat, syn::Token![,]>,
        is_array: bool,
        context: Context,
    ) -> (TokenStream, Vec<(Part, Shape)>) {
        let (mut tokens, mut parts, mut after_rest) = (TokenStream::new(), Vec::new(), false);
        for (position, source) in sources.iter().enumerate() {
            if let syn::Pat::Rest(rest) = source {
                tokens.extend(quote!(#rest,));
                after_rest = true;
                if !is_array && position + 1 < sources.len() {
                    self.report.refuse(rest, "`..` must come last in a tuple pattern here; write `_` for each field");
                }
                continue;
            }
            let part = match (is_array, after_rest) {
                (false, _) => Part::Member(position.into()),
                (true, false) => Part::Element(position),
                (true, true) => Part::FromEnd(sources.len() - position),
            };
            let Pattern { tokens: own, shape } = self.part(source, context);
            tokens.extend(quote!(#own,));
            parts.push((part, shape));
        }
        (tokens, parts)
    }

    fn tuple_struct(&mut self, tuple: &syn::PatTupleStruct, context: Context) -> Pattern {
        let path = &tuple.path;
        let (tokens, mut parts) = self.positional(&tuple.elems, false, context);
        let shape = if last_name(path) == "Some" {
            Shape::Some(Box::new(parts.pop().map_or(Shape::Any, |(_, shape)| shape)))
        } else {
            Shape::Parts(parts)
        };
        Pattern { tokens: quote!(#path(#tokens)), shape }
    }

    fn named_struct(&mut self, named: &syn::PatStruct, context: Context) -> Pattern {
        let (mut tokens, mut parts) = (TokenStream::new(), Vec::new());
        for syn::FieldPat { member, pat, .. } in &named.fields {
            let Pattern { tokens: own, shape } = self.part(pat, context);
            tokens.extend(quote!(#member: #own,));
            parts.push((Part::Member(member.clone()), shape));
        }
        let (path, rest) = (&named.path, &named.rest);
        Pattern { tokens: quote!(#path { #tokens #rest }), shape: Shape::Parts(parts) }
    }
}

/// Whether a path ends in `Enum::None` for some enum other than `Option`.
fn is_user_variant(path: &syn::Path) -> bool {
    is_variant(path) && !path.segments.iter().any(|segment| segment.ident == "Option")
}

fn literal_bound(literal: &syn::Lit) -> Option<Bound> {
    let float = |digits: &str| Some(Bound::Float(digits.parse().ok()?, digits.parse().ok()?));
    match literal {
        syn::Lit::Int(number) if number.suffix().starts_with('f') => float(number.base10_digits()),
        syn::Lit::Int(number) => {
            let signed = || number.base10_parse::<i128>().map(i128::cast_unsigned);
            number.base10_parse().or_else(|_| signed()).ok().map(Bound::Integer)
        }
        syn::Lit::Float(number) => float(number.base10_digits()),
        syn::Lit::Byte(byte) => Some(Bound::Integer(byte.value().into())),
        syn::Lit::Char(letter) => Some(Bound::Integer(letter.value().into())),
        syn::Lit::Bool(truth) => Some(Bound::Integer(truth.value.into())),
        _ => None,
    }
}
