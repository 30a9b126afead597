//! Calls: of methods, associated functions, helpers and constructors.

use quote::{ToTokens, quote};
use syn::spanned::Spanned;

use super::erasure::{result_of, stores_its_argument};
use super::expr::QUALIFIED;
use super::function::Checker;
use super::impls::is_monoid_method;
use super::{bare, is_capitalised, is_self, last_name, types};
use crate::tree::{
    Access, Aggregate, Argument, Call, CallCheck, Callee, Check, Expr, ExprKind, HoleKind, TWIN_SUFFIX, TraitMethod,
    TypeSlot,
};

const RECURSION: &str = "recursion is not supported in a monoid; write a loop";

impl Checker<'_> {
    pub fn method_call(&mut self, call: &syn::ExprMethodCall) -> Expr {
        let span = call.method.span();
        if is_self(&call.receiver) && call.method == self.source.signature.ident && self.source.role.is_none() {
            return self.refuse(&call.method, RECURSION).at(span);
        }
        if self.is_iterator(&call.clone().into()) {
            let message = "an iterator in a monoid ends in `for`, or in a method such as `sum`, `fold` or `for_each`";
            return self.refuse(&call.method, message).at(span);
        }
        let earlier_errors = self.report.count();
        let mut arguments = vec![self.restored(&call.receiver)];
        // The rest of a refused chain would only repeat the refusal.
        if self.report.count() == earlier_errors {
            let check = match call.method.to_string().as_str() {
                _ if stores_its_argument(&call.method, &arguments[0].erased) => Self::stored,
                // These take what their receiver is, or store their argument, so they need no reference back.
                "min" | "max" | "clamp" | "then_some" | "unwrap_or" | "replace" => Self::restored,
                _ => Self::argument,
            };
            arguments.extend(call.args.iter().map(|argument| check(self, argument)));
        }
        let erased = result_of(&call.method, self.holes.len(), &arguments);
        let callee = Callee::Method(call.method.clone(), call.turbofish.clone());
        let result = Expr { erased, ..self.checked_call(callee, arguments, span) };
        if call.method == "as_slice" { self.whole_slice(result) } else { result }
    }

    fn argument(&mut self, source: &syn::Expr) -> Expr {
        if let Some(lambda) = self.lambda(source) {
            return lambda;
        }
        let argument = self.restored(source);
        match argument.erased.guess.filter(|_| argument.erased.depth > 0 && self.access(&argument) == Access::Value) {
            Some(guess) => argument.wrapped(|inner| ExprKind::Lent(guess, inner)),
            None => argument,
        }
    }

    fn restored(&mut self, source: &syn::Expr) -> Expr {
        let operand = self.operand(source);
        self.restore(operand)
    }

    pub fn call(&mut self, call: &syn::ExprCall) -> Expr {
        let span = call.span();
        if let Some((id, closure)) = self.closure_named(&call.func) {
            return self.inline(id, &closure, call);
        }
        let syn::Expr::Path(function) = bare(&call.func) else {
            return self
                .refuse(&call.func, "only a named function can be called; write a `#[monoid]` function")
                .at(span);
        };
        if is_capitalised(last_name(&function.path)) {
            let built = self.constructor(function, call);
            return self.finished(built, span);
        }
        if let Some(heap) = types::heap_type_in(&function.path) {
            return self.refuse(function, types::heap_message(heap)).at(span);
        }
        // The translation calls these once, and gives the GPU their value.
        if call.args.is_empty() && ["default", "size_of"].iter().any(|name| last_name(&function.path) == name) {
            return self.constant(call).at(span);
        }
        match self.callback_named(&call.func).map_or_else(|| self.callee(function), Ok) {
            Ok(callee) => {
                let check = if callee.extreme().is_some() { Self::restored } else { Self::argument };
                let arguments = call.args.iter().map(|argument| check(self, argument)).collect();
                self.checked_call(callee, arguments, span)
            }
            Err(message) => self.refuse(function, message).at(span),
        }
    }

    pub fn checked_call(&mut self, callee: Callee, mut arguments: Vec<Expr>, span: proc_macro2::Span) -> Expr {
        let name = callee.name().clone();
        if name.to_string().ends_with(TWIN_SUFFIX) {
            self.report
                .refuse(&name, "rustc's hint does not apply here; use the plain name, and put `#[monoid]` on its impl");
        }
        let kind = match callee {
            Callee::Helper(_) => HoleKind::Helper(name.clone()),
            Callee::Callback(_) => HoleKind::Inferred,
            _ => HoleKind::Callee(name.clone()),
        };
        let hole = self.hole(name.span(), kind);
        self.checks.extend(callee.extreme().map(|name| Check::Extreme(hole, name.clone())));
        let is_method = matches!(callee, Callee::Method(..));
        self.mutations.extend(is_method.then_some(Some(hole)));
        let lends = arguments[usize::from(is_method)..].iter().any(|argument| self.access(argument) == Access::Mutable);
        if lends || matches!(callee, Callee::Callback(_)) {
            self.mutations.push(None);
        }
        if self.is_generated(&callee) {
            return ExprKind::Call(Call { hole, callee, arguments, probe: None }).at(span);
        }
        let provider = match &callee {
            Callee::Method(..) if name == "map" => None,
            Callee::Method(..) | Callee::Associated(..) => self.provider(&name),
            _ => None,
        };
        // These are called again in the checks, and so need the type of every argument.
        let is_repeated = provider.is_some()
            || matches!(callee, Callee::Trait(..) | Callee::Mem(_))
            || arguments[usize::from(is_method)..]
                .iter()
                .any(|argument| self.access(argument).is_reference() || matches!(argument.kind, ExprKind::Lent(..)));
        let typed = if is_repeated { arguments.len() } else { usize::from(is_method) };
        let result = is_repeated.then(|| self.type_slot(span));
        let types: Vec<_> = arguments[..typed].iter_mut().map(|argument| self.in_checks(argument)).collect();
        // Every number has these three through a trait, so they never wait for its type.
        let is_probed = is_method
            && types[0].ty.is_some()
            && provider.is_none()
            && !["into", "try_into", "partial_cmp"].iter().any(|known| name == known);
        let probe = is_probed.then(|| self.type_slot(span));
        let check = CallCheck { hole, callee: callee.clone(), provider, arguments: types, result, probe };
        self.checks.push(Check::Call(Box::new(check)));
        Expr { ty: result, ..ExprKind::Call(Call { hole, callee, arguments, probe }).at(span) }
    }

    fn in_checks(&mut self, argument: &mut Expr) -> Argument {
        let plain = Argument {
            access: self.access(argument),
            ty: self.type_of(argument),
            arity: None,
            is_iterator: false,
            guess: None,
        };
        match &argument.kind {
            ExprKind::Lambda(lambda) => Argument {
                ty: Some(TypeSlot::Hole(lambda.output)),
                arity: Some(lambda.parameters.len()),
                is_iterator: lambda.is_iterator,
                ..plain
            },
            ExprKind::Lent(guess, _) => Argument { guess: Some(*guess), ..plain },
            _ => plain,
        }
    }

    pub fn starts_privately(&self, path: &syn::Path) -> bool {
        let start = syn::Path { segments: path.segments.iter().take(2).cloned().collect(), ..path.clone() };
        start.to_token_stream().to_string() == self.runtime.to_token_stream().to_string()
    }

    /// Whether the macro wrote the call, with a path that nothing can hide.
    fn is_generated(&self, callee: &Callee) -> bool {
        match callee {
            Callee::Step(_) | Callee::Fallible(..) => true,
            Callee::Trait(method) => self.starts_privately(&method.written.path),
            Callee::Associated(owner, _) => {
                matches!(&**owner, syn::Type::Path(owner) if self.starts_privately(&owner.path))
            }
            _ => false,
        }
    }

    /// The trait whose method of this name a user's own method could hide.
    fn provider(&self, name: &syn::Ident) -> Option<proc_macro2::TokenStream> {
        let is_hideable = is_monoid_method(name) || ["clone", "cast", "map"].iter().any(|known| name == known);
        self.trait_of(name).filter(|_| is_hideable).map(|(real, _)| real)
    }

    /// The trait that has a method of this name, and the name of its trait of twins.
    fn trait_of(&self, name: &syn::Ident) -> Option<(proc_macro2::TokenStream, &'static str)> {
        let (span, private) = (name.span(), self.runtime.private(name.span()));
        Some(match name.to_string().as_str() {
            _ if is_monoid_method(name) => (quote::quote_spanned!(span=> #private::ReduceOp), "MonoidMethods"),
            "map" => (quote::quote_spanned!(span=> #private::MapOp), "MapMethods"),
            "cast" => (quote::quote_spanned!(span=> #private::Scalar), "CastMethods"),
            "clone" => (quote::quote_spanned!(span=> ::core::clone::Clone), "CloneMethods"),
            "from" => (quote!(::core::convert::From<_>), "FromMethods"),
            "into" => (quote!(::core::convert::Into<_>), "IntoMethods"),
            "min" | "max" | "clamp" => (quote!(::core::cmp::Ord), "NumberMethods"),
            "cmp" => (quote!(::core::cmp::Ord), "IntegerMethods"),
            "partial_cmp" => (quote!(::core::cmp::PartialOrd<_>), "OrderMethods"),
            _ => return None,
        })
    }

    fn callee(&self, function: &syn::ExprPath) -> Result<Callee, &'static str> {
        let segments: Vec<_> = function.path.segments.iter().collect();
        let (&last, owners) = segments.split_last().expect("a path has a segment");
        let leading = function.path.leading_colon;
        let is_own_name = last.ident == self.source.signature.ident;
        let associated = |owner: syn::Type| Ok(Callee::Associated(Box::new(owner), last.clone()));
        let of_trait = |owner: syn::Type| {
            let Some((real, twins)) = self.trait_of(&last.ident) else {
                // A user's trait holds its own twins.
                return associated(syn::Type::Verbatim(quote!(#owner as #leading #(#owners)::*)));
            };
            Ok(Callee::Trait(Box::new(TraitMethod { owner, written: function.clone(), real, twins })))
        };
        match &function.qself {
            Some(qualified) if qualified.position > 0 => return of_trait((*qualified.ty).clone()),
            Some(qualified) if owners.is_empty() => return associated((*qualified.ty).clone()),
            Some(syn::QSelf { ty, .. }) => return associated(syn::parse_quote!(<#ty>#(::#owners)*)),
            None => {}
        }
        let is_std = ["std", "core"].iter().any(|name| segments[0].ident == name);
        match owners.last().map(|owner| &owner.ident) {
            None if is_own_name && self.source.is_free => Err(RECURSION),
            Some(owner)
                if is_own_name
                    && owner == "Self"
                    && self.source.role.is_none()
                    && last.ident != "from"
                    && last.ident != "try_from" =>
            {
                Err(RECURSION)
            }
            Some(owner) if ["ReduceOp", "MapOp", "From", "Into"].iter().any(|name| owner == name) => {
                of_trait(syn::parse_quote!(_))
            }
            Some(owner) if owner == "mem" && (last.ident == "swap" || last.ident == "replace") => {
                Ok(Callee::Mem(function.path.clone()))
            }
            Some(owner) if is_capitalised(owner) || is_primitive(owner) => {
                associated(syn::parse_quote!(#leading #(#owners)::*))
            }
            Some(owner) if owner == "cmp" && (last.ident == "min" || last.ident == "max") => {
                Ok(Callee::Helper(function.path.clone()))
            }
            Some(_) if is_std => Err("this function of the standard library is not supported in a monoid; \
                 use a method of the value, or write a `#[monoid]` function"),
            _ => Ok(Callee::Helper(function.path.clone())),
        }
    }

    fn constructor(&mut self, function: &syn::ExprPath, call: &syn::ExprCall) -> ExprKind {
        let (path, span) = (&function.path, function.span());
        let is_some = last_name(path) == "Some" && call.args.len() == 1;
        if function.qself.is_some() {
            return self.refuse(function, QUALIFIED);
        }
        let hole = self.hole(span, HoleKind::Inferred);
        let aggregate = if is_some {
            Aggregate::Some(Box::new(self.stored(&call.args[0])))
        } else {
            let members = (0..).map(|index| syn::Member::Unnamed(syn::Index { index, span }));
            Aggregate::Struct {
                path: path.clone(),
                variant: self.variant(path, Some(TypeSlot::Hole(hole))),
                fields: members.zip(&call.args).map(|(member, value)| (member, self.field_value(value))).collect(),
                rest: None,
            }
        };
        self.checks.push(Check::Constructor(path.clone(), TypeSlot::Hole(hole)));
        ExprKind::Build(hole, aggregate)
    }
}

pub fn is_primitive(name: &syn::Ident) -> bool {
    const PRIMITIVES: [&str; 18] = [
        "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64", "u128", "usize", "f16", "bf16", "f32",
        "f64", "bool", "char",
    ];
    PRIMITIVES.iter().any(|primitive| name == primitive)
}
