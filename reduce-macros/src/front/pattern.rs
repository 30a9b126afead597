//! Patterns, with Rust's default binding modes.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;

use super::function::Checker;
use super::{bare, is_capitalised, last_name};
use crate::tree::{Access, Bound, Check, Erased, HoleKind, NOTHING_ERASED, Part, Pattern, Shape, TypeSlot};

/// What a pattern's parts inherit from it.
#[derive(Clone, Copy)]
struct Context<'e> {
    /// The default binding mode.
    access: Access,
    /// Whether a capitalised name is a const. In a pattern that cannot fail it is a binding.
    refutable: bool,
    /// The type of the part, in a pattern that can fail.
    ty: Option<TypeSlot>,
    /// In a later alternative of an or-pattern, the part of the scope that the first one declared.
    declared: Option<(usize, usize)>,
    erased: &'e Erased,
    /// An erased reference that the pattern has looked through, which makes each of its names one.
    inherited: Option<&'e Erased>,
}

impl Context<'_> {
    fn part(self, position: Option<usize>, ty: Option<TypeSlot>) -> Self {
        let is_through = self.erased.depth > 0 && !self.access.is_reference();
        let erased = position.map_or(NOTHING_ERASED, |position| self.erased.part(position));
        Self { ty, erased, inherited: is_through.then_some(self.erased).or(self.inherited), ..self }
    }
}

impl Checker<'_> {
    pub fn pattern(&mut self, source: &syn::Pat, access: Access, erased: &Erased, ty: Option<TypeSlot>) -> Pattern {
        self.part(source, Context { access, refutable: true, ty, declared: None, erased, inherited: None })
    }

    pub fn irrefutable_pattern(&mut self, source: &syn::Pat, access: Access, erased: &Erased) -> Pattern {
        let pattern =
            self.part(source, Context { access, refutable: false, ty: None, declared: None, erased, inherited: None });
        if pattern.shape.binds_in_alternatives() {
            self.report.refuse(source, "an or-pattern cannot bind names here; use `match`");
        }
        pattern
    }

    fn part(&mut self, source: &syn::Pat, context: Context) -> Pattern {
        let as_written = |shape| Pattern { tokens: source.to_token_stream(), shape };
        match source {
            syn::Pat::Wild(_) => as_written(Shape::Any),
            syn::Pat::Ident(name) if context.refutable && is_capitalised(&name.ident) && name.subpat.is_none() => {
                let name = &name.ident;
                as_written(Shape::Equals(self.bound(&syn::parse_quote!(#name), context)))
            }
            // As a binding, its later uses would have no type. The braces have rustc confirm that it is a struct.
            syn::Pat::Ident(syn::PatIdent { ident, subpat: None, .. }) if ident == "PhantomData" => {
                Pattern { tokens: quote!(#ident {}), shape: Shape::Any }
            }
            syn::Pat::Ident(binding) => self.binding(binding, context),
            syn::Pat::Path(path) => as_written(Shape::Equals(self.bound(&path.clone().into(), context))),
            syn::Pat::Lit(syn::ExprLit { lit: syn::Lit::ByteStr(text), .. }) => {
                let bytes = text.value().into_iter().map(|byte| syn::LitByte::new(byte, text.span()));
                self.part(&syn::parse_quote_spanned!(text.span()=> [#(#bytes),*]), context)
            }
            syn::Pat::Lit(literal) => as_written(Shape::Equals(self.bound(&literal.clone().into(), context))),
            syn::Pat::Range(range) => as_written(Shape::Range {
                start: range.start.as_ref().map(|start| self.bound(start, context)),
                end: range.end.as_ref().map(|end| self.bound(end, context)),
                inclusive: matches!(range.limits, syn::RangeLimits::Closed(_)),
            }),
            syn::Pat::Paren(inner) => {
                let Pattern { tokens, shape } = self.part(&inner.pat, context);
                Pattern { tokens: quote!((#tokens)), shape }
            }
            syn::Pat::Reference(syn::PatReference { and_token, mutability, pat, .. }) => {
                if let Some(erased) = &self.peel(context.erased, context.access) {
                    return self.part(pat, Context { erased, inherited: None, ..context });
                }
                let Pattern { tokens, shape } = self.part(pat, Context { access: Access::Value, ..context });
                Pattern { tokens: quote!(#and_token #mutability #tokens), shape }
            }
            syn::Pat::Or(cases) => {
                let (start, mut context) = (self.scope.len(), context);
                let alternative = |case| {
                    let Pattern { tokens, shape } = self.part(case, context);
                    context.declared = context.declared.or(Some((start, self.scope.len())));
                    (tokens, shape)
                };
                let (tokens, shapes): (Vec<_>, _) = cases.cases.iter().map(alternative).unzip();
                Pattern { tokens: quote!(#(#tokens)|*), shape: Shape::Or(shapes) }
            }
            syn::Pat::Tuple(tuple) => {
                let (tokens, parts) = self.positional(&tuple.elems, false, None, context);
                Pattern { tokens: quote_spanned!(source.span()=> (#tokens)), shape: Shape::Parts(None, parts) }
            }
            syn::Pat::Slice(array) => {
                let (tokens, parts) = self.positional(&array.elems, true, None, context);
                Pattern { tokens: quote_spanned!(source.span()=> [#tokens]), shape: Shape::Parts(None, parts) }
            }
            syn::Pat::TupleStruct(tuple) if tuple.qself.is_none() => self.tuple_struct(tuple, context),
            syn::Pat::Struct(named) if named.qself.is_none() => self.named_struct(named, context),
            _ => {
                self.report
                    .refuse(source, "this pattern is not supported in a monoid; bind a name and test it with `if`");
                as_written(Shape::Any)
            }
        }
    }

    fn binding(&mut self, binding: &syn::PatIdent, context: Context) -> Pattern {
        let syn::PatIdent { by_ref, mutability, ident, subpat, .. } = binding;
        let access = match (by_ref, mutability) {
            (Some(_), Some(_)) => Access::Mutable,
            (Some(_), None) => Access::Shared,
            (None, _) => context.access,
        };
        if context.access.is_reference() && by_ref.is_none() && mutability.is_some() {
            self.report
                .refuse(binding, "a reference cannot be rebound in a monoid; remove `mut`, or copy the value with `*`");
        }
        // The alternatives of an or-pattern bind the same locals.
        let earlier =
            context.declared.map_or_else(Vec::new, |(start, end)| self.namesakes(&self.scope[start..end], ident));
        if earlier.len() > 1 {
            self.report.refuse(ident, "this or-pattern binds two names of one spelling; rename one");
        }
        let id = earlier.first().copied().unwrap_or_else(|| self.declare(ident, access));
        self.locals[id].is_mut |= by_ref.is_none() && mutability.is_some();
        self.locals[id].erased = match context.inherited {
            Some(outer) => Erased { is_likely: outer.is_likely, ..context.erased.guessed(outer.guess) },
            None => context.erased.clone(),
        };
        let inner = subpat.as_ref().map(|(_, inner)| self.part(inner, context));
        // With `@`, rustc refuses a name that is really a const.
        let Pattern { tokens, shape } = inner.unwrap_or(Pattern { tokens: quote!(_), shape: Shape::Any });
        let rest = (context.refutable || subpat.is_some()).then(|| quote!(@ #tokens));
        Pattern { tokens: quote!(#by_ref #mutability #ident #rest), shape: Shape::Bind(id, Box::new(shape)) }
    }

    fn bound(&mut self, source: &syn::Expr, context: Context) -> Bound {
        let parsed = match bare(source) {
            syn::Expr::Lit(literal) => literal_bound(&literal.lit),
            // Nothing is tested, and rustc checks that nothing need be.
            syn::Expr::Path(_) if !context.refutable => Some(Bound::Integer(0)),
            syn::Expr::Path(path) => {
                // The subject gives the type, which `None` alone would leave open.
                let hole = self.hole(path.span(), HoleKind::Constant(path.to_token_stream()));
                self.checks.extend(context.ty.map(|ty| Check::Equal(ty, TypeSlot::Hole(hole))));
                self.checks.push(Check::Value(TypeSlot::Hole(hole)));
                Some(Bound::Constant(hole))
            }
            _ => None,
        };
        parsed.unwrap_or_else(|| {
            self.report.refuse(source, "this literal is not supported in a monoid; match a number, a char or bytes");
            Bound::Integer(0)
        })
    }

    fn positional(
        &mut self,
        sources: &Punctuated<syn::Pat, syn::Token![,]>,
        is_array: bool,
        variant: Option<&syn::Path>,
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
            if let syn::Pat::Ident(name) = source
                && matches!(&name.subpat, Some((_, inner)) if matches!(**inner, syn::Pat::Rest(_)))
            {
                let erased = &Erased::holding(context.erased.part(0).clone());
                let context = Context { erased, refutable: false, ..context.part(None, None) };
                let shape = self.binding(&syn::PatIdent { subpat: None, ..name.clone() }, context).shape;
                tokens.extend(quote!(#name,));
                parts.push((Part::Rest(position, sources.len() - position - 1), shape));
                after_rest = true;
                continue;
            }
            let part = match (is_array, after_rest) {
                (false, _) => Part::Member(position.into()),
                (true, false) => Part::Element(position),
                (true, true) => Part::FromEnd(sources.len() - position),
            };
            let ty = match &part {
                Part::Member(_) => {
                    let member = syn::Index { index: position as u32, span: source.span() };
                    self.member_type(context.ty, variant, &member.into())
                }
                _ => self.element_type(context.ty, source.span()),
            };
            // What is erased in a `Result` belongs to its `Ok`.
            let erased = Some(if is_array { 0 } else { position })
                .filter(|_| variant.is_none_or(|path| last_name(path) == "Ok"));
            let Pattern { tokens: own, shape } = self.part(source, context.part(erased, ty));
            tokens.extend(quote!(#own,));
            parts.push((part, shape));
        }
        if is_array && context.refutable {
            let len = || Some(Bound::Integer((sources.len() - usize::from(after_rest)) as u128));
            parts.insert(
                0,
                (Part::Length, Shape::Range { start: len(), end: len().filter(|_| !after_rest), inclusive: true }),
            );
        }
        (tokens, parts)
    }

    fn tuple_struct(&mut self, tuple: &syn::PatTupleStruct, context: Context) -> Pattern {
        let path = &tuple.path;
        if context.refutable && last_name(path) == "Some" && tuple.elems.len() == 1 {
            let ty = context.ty.map(|option| self.derived(path.span(), |slot| Check::Payload(option, slot)));
            let Pattern { tokens, shape } = match &tuple.elems[0] {
                syn::Pat::Rest(rest) => Pattern { tokens: quote!(#rest), shape: Shape::Any },
                inner => self.part(inner, context.part(Some(0), ty)),
            };
            return Pattern { tokens: quote!(#path(#tokens)), shape: Shape::Some(Box::new(shape)) };
        }
        let variant = self.variant(path, context.ty);
        let (tokens, parts) = self.positional(&tuple.elems, false, variant.as_ref().map(|_| path), context);
        Pattern { tokens: quote!(#path(#tokens)), shape: Shape::Parts(variant, parts) }
    }

    fn named_struct(&mut self, named: &syn::PatStruct, context: Context) -> Pattern {
        let (mut tokens, mut parts, variant) = (TokenStream::new(), Vec::new(), self.variant(&named.path, context.ty));
        for syn::FieldPat { member, pat, .. } in &named.fields {
            let ty = self.member_type(context.ty, variant.as_ref().map(|_| &named.path), member);
            let Pattern { tokens: own, shape } = self.part(pat, context.part(None, ty));
            tokens.extend(quote!(#member: #own,));
            parts.push((Part::Member(member.clone()), shape));
        }
        let (path, rest) = (&named.path, &named.rest);
        Pattern { tokens: quote!(#path { #tokens #rest }), shape: Shape::Parts(variant, parts) }
    }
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
