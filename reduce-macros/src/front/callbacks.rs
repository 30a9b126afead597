//! Closures that are passed to a `#[monoid]` function. These stay closures: in C the function is a template, and its
//! argument a lambda.

use proc_macro2::{Ident, Span};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;

use super::call::is_primitive;
use super::closure::Inlined;
use super::function::Checker;
use super::{bare, is_capitalised, last_name, types};
use crate::tree::{
    Access, Callee, Erased, Expr, ExprKind, HoleKind, Lambda, LambdaParameter, Parameter, Passing, Pattern, Shape,
    callback_signature, called_as, item_of,
};

/// The methods of numbers that take two operands, among those that are likely to be passed by name.
const BINARY: [&str; 10] =
    ["min", "max", "hypot", "atan2", "powf", "copysign", "abs_diff", "midpoint", "cmp", "total_cmp"];

/// Gives each parameter that is a function the one form `impl Fn` or `impl FnMut`, which accepts the same arguments.
/// An iterator becomes an `impl` type too.
pub fn normalise(signature: &mut syn::Signature) {
    let mut named = Vec::new();
    for input in &mut signature.inputs {
        let syn::FnArg::Typed(typed) = input else { continue };
        let ty = match types::bare(&typed.ty) {
            syn::Type::Reference(to) => types::bare(&to.elem),
            other => other,
        };
        let bounds = match ty {
            syn::Type::ImplTrait(syn::TypeImplTrait { bounds, .. })
            | syn::Type::TraitObject(syn::TypeTraitObject { bounds, .. }) => bounds.iter().cloned().collect(),
            syn::Type::BareFn(syn::TypeBareFn { inputs, output, .. }) => {
                let inputs = inputs.iter().map(|input| &input.ty);
                vec![syn::parse_quote_spanned!(ty.span()=> Fn(#(#inputs),*) #output)]
            }
            _ => bounds_of(ty, &signature.generics),
        };
        let is_iterator = !matches!(types::bare(&typed.ty), syn::Type::Reference(_))
            && matches!(&bounds[..], [only] if item_of(only).is_some());
        let Some(mut bound) = bounds.into_iter().find(|bound| is_iterator || called_as(bound).is_some()) else {
            continue;
        };
        // The checks call it again.
        if let syn::TypeParamBound::Trait(syn::TraitBound { path, .. }) = &mut bound
            && let Some(last) = path.segments.last_mut().filter(|last| last.ident == "FnOnce")
        {
            last.ident = Ident::new("FnMut", last.ident.span());
        }
        named.push(ty.to_token_stream().to_string());
        *typed.ty = syn::parse_quote_spanned!(ty.span()=> impl #bound);
    }
    let is_kept = |name: &dyn ToTokens| !named.contains(&name.to_token_stream().to_string());
    let generics = &mut signature.generics;
    let parameters = std::mem::take(&mut generics.params).into_iter();
    generics.params =
        parameters.filter(|each| !matches!(each, syn::GenericParam::Type(own) if !is_kept(&own.ident))).collect();
    if let Some(clause) = &mut generics.where_clause {
        let predicates = std::mem::take(&mut clause.predicates).into_iter();
        clause.predicates = predicates
            .filter(|each| !matches!(each, syn::WherePredicate::Type(own) if !is_kept(&own.bounded_ty)))
            .collect();
    }
}

/// Those of a type parameter, beside it or in the `where` clause.
fn bounds_of(ty: &syn::Type, generics: &syn::Generics) -> Vec<syn::TypeParamBound> {
    let is_meant = |name: &dyn ToTokens| name.to_token_stream().to_string() == ty.to_token_stream().to_string();
    let beside = generics.type_params().filter(|own| is_meant(&own.ident)).flat_map(|own| &own.bounds);
    let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let after = predicates.filter_map(|each| match each {
        syn::WherePredicate::Type(own) if is_meant(&own.bounded_ty) => Some(&own.bounds),
        _ => None,
    });
    beside.chain(after.flatten()).cloned().collect()
}

impl Checker<'_> {
    /// A parameter that is a function. It is only ever called, under a name that nothing can hide.
    pub fn callback(&mut self, input: &syn::FnArg) -> Option<Parameter> {
        let syn::FnArg::Typed(typed) = input else { return None };
        let signature = callback_signature(&typed.ty)?;
        let syn::Pat::Ident(syn::PatIdent { ident, .. }) = &*typed.pat else { return None };
        if let syn::ReturnType::Type(_, ty) = &signature.output {
            types::refusal(ty).into_iter().for_each(|error| self.report.push(error));
        }
        let (id, own) = (self.declare(ident, Access::Value), self.temporary(ident.span()));
        self.inlined.insert(id, Inlined::Callback { own: own.clone(), arity: signature.inputs.len() });
        Some(Parameter {
            pattern: Pattern { tokens: quote!(mut #own), shape: Shape::Any },
            passing: Passing::Function(own),
        })
    }

    pub fn callback_named(&mut self, function: &syn::Expr) -> Option<Callee> {
        let (id, Inlined::Callback { own, .. }) = self.inlined(function)? else { return None };
        let callee = Callee::Callback(own.clone());
        self.confirm_name(id, function);
        Some(callee)
    }

    /// An argument that is a closure, or a name that stands for one.
    pub fn lambda(&mut self, source: &syn::Expr) -> Option<Expr> {
        let source = match bare(source) {
            syn::Expr::Reference(borrow) => bare(&borrow.expr),
            other => other,
        };
        let (span, arity) = (source.span(), self.arity(source).or_else(|| arity_of_a_method(source))?);
        let written = match source {
            syn::Expr::Closure(closure) => Some(closure.clone()),
            name => self.closure_named(name).map(|(_, closure)| closure.syntax),
        };
        let patterns = (0..arity).map(|position| written.as_ref().map(|closure| &closure.inputs[position]));
        let first_mention = self.mentions.len();
        let lambda = self.scoped(|checker| {
            let mut setup = quote!();
            let function = checker.hoist_function(source, arity, &mut setup);
            checker.statements(setup, &mut Vec::new());
            let parameters: Vec<_> = patterns.map(|pattern| checker.lambda_parameter(pattern, span)).collect();
            let names: Vec<_> = parameters.iter().map(|parameter| &checker.locals[parameter.local].name).collect();
            let call = syn::parse_quote_spanned!(span=> #function(#(#names),*));
            checker.loop_depth += 1;
            let body = checker.expr(&call);
            checker.loop_depth -= 1;
            Lambda { parameters, output: checker.hole(span, HoleKind::Inferred), body, is_iterator: false }
        });
        if self.mentions[first_mention..].iter().any(|&id| self.locals[id].is_reducer) {
            self.report.refuse(source, "a closure that is passed on cannot use the reducer; call the reducer here");
        }
        self.mutations.push(None);
        Some(ExprKind::Lambda(Box::new(lambda)).at(span))
    }

    fn lambda_parameter(&mut self, pattern: Option<&syn::Pat>, span: Span) -> LambdaParameter {
        let annotation = if let Some(syn::Pat::Type(typed)) = pattern { Some(typed.ty.clone()) } else { None };
        let mutability = match (pattern, annotation.as_deref().map(types::bare)) {
            (Some(syn::Pat::Reference(to)), _) => Some(to.mutability),
            (_, Some(syn::Type::Reference(to))) if !types::is_string(&to.elem) => Some(to.mutability),
            _ => None,
        };
        let access = mutability.map_or(Access::Value, |mutable| mutable.map_or(Access::Shared, |_| Access::Mutable));
        let name = self.temporary(pattern.map_or(span, Spanned::span));
        let local = self.declare(&name, access);
        // With nothing written, only rustc knows whether it is a reference. If it is, the closure gets a copy.
        let given = (annotation.is_none() && access == Access::Value).then(|| self.type_slot(span));
        self.locals[local].erased = given.map_or_else(Erased::default, |given| Erased::default().guessed(Some(given)));
        self.doubtful.insert(local);
        LambdaParameter { local, annotation, given }
    }
}

/// For a path such as `f32::min`. If the count is wrong, rustc says so.
fn arity_of_a_method(source: &syn::Expr) -> Option<usize> {
    let syn::Expr::Path(syn::ExprPath { path, .. }) = source else { return None };
    let (owner, name) = (&path.segments.iter().rev().nth(1)?.ident, last_name(path));
    ((is_primitive(owner) || is_capitalised(owner)) && name.to_string().starts_with(char::is_lowercase))
        .then_some(())?;
    let is_binary = BINARY.iter().any(|known| name == known)
        || ["_add", "_sub", "_mul"].iter().any(|end| name.to_string().ends_with(end));
    Some(1 + usize::from(is_binary))
}
