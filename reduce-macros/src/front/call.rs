//! Calls: of methods, associated functions, helpers and constructors.

use syn::spanned::Spanned;

use super::expr::is_variant;
use super::function::Checker;
use super::{bare, is_capitalised, last_name, types};
use crate::tree::{Aggregate, Callee, ExprKind, HoleKind};

const RECURSION: &str = "recursion is not supported in a monoid; write a loop";

impl Checker<'_> {
    pub fn method_call(&mut self, call: &syn::ExprMethodCall) -> ExprKind {
        let on_self = matches!(bare(&call.receiver), syn::Expr::Path(path) if path.path.is_ident("self"));
        if on_self && call.method == self.source.signature.ident {
            return self.refuse(&call.method, RECURSION);
        }
        if ["iter", "iter_mut", "into_iter"].iter().any(|name| call.method == name) {
            return self
                .refuse(&call.method, "an iterator is only supported as the subject of `for`; write a `for` loop");
        }
        let earlier_errors = self.report.count();
        let mut arguments = vec![self.operand(&call.receiver)];
        // The rest of a refused chain would only repeat the refusal.
        if self.report.count() == earlier_errors {
            arguments.extend(self.operands(&call.args));
        }
        let hole = self.hole(call.method.span(), HoleKind::Callee(call.method.clone()));
        ExprKind::Call(hole, Callee::Method(call.method.clone(), call.turbofish.clone()), arguments)
    }

    pub fn call(&mut self, call: &syn::ExprCall) -> ExprKind {
        let syn::Expr::Path(function) = bare(&call.func) else {
            return self.refuse(&call.func, "only a named function can be called; write a `#[monoid]` function");
        };
        let name = last_name(&function.path);
        if is_capitalised(name) {
            return self.constructor(&function.path, call);
        }
        if let Some(heap) = function.path.segments.iter().find(|segment| types::is_heap_type(&segment.ident)) {
            return self.refuse(function, types::heap_message(&heap.ident));
        }
        let callee = match self.callee(function) {
            Ok(callee) => callee,
            Err(message) => return self.refuse(function, message),
        };
        let kind = match callee {
            Callee::Helper(_) => HoleKind::Helper(name.clone()),
            _ => HoleKind::Callee(name.clone()),
        };
        ExprKind::Call(self.hole(name.span(), kind), callee, self.operands(&call.args))
    }

    fn callee(&self, function: &syn::ExprPath) -> Result<Callee, &'static str> {
        let segments: Vec<_> = function.path.segments.iter().collect();
        let (&last, owners) = segments.split_last().expect("a path has a segment");
        let is_own_name = last.ident == self.source.signature.ident;
        let associated = |owner: syn::Type| Ok(Callee::Associated(Box::new(owner), last.clone()));
        if let Some(qualified) = &function.qself {
            return associated((*qualified.ty).clone());
        }
        let is_std = ["std", "core"].iter().any(|name| segments[0].ident == name);
        match owners.last().map(|owner| &owner.ident) {
            None if is_own_name && self.source.is_free => Err(RECURSION),
            Some(owner) if is_own_name && owner == "Self" => Err(RECURSION),
            Some(owner) if ["ReduceOp", "From", "Into"].iter().any(|name| owner == name) => {
                associated(syn::parse_quote!(_))
            }
            Some(owner) if owner == "mem" && (last.ident == "swap" || last.ident == "replace") => {
                Ok(Callee::Mem(function.path.clone()))
            }
            Some(owner) if is_capitalised(owner) || is_primitive(owner) => {
                let leading = function.path.leading_colon;
                associated(syn::parse_quote!(#leading #(#owners)::*))
            }
            Some(_) if is_std => Err("this function of the standard library is not supported in a monoid; \
                 use a method of the value, or write a `#[monoid]` function"),
            _ => Ok(Callee::Helper(function.path.clone())),
        }
    }

    fn constructor(&mut self, path: &syn::Path, call: &syn::ExprCall) -> ExprKind {
        if last_name(path) == "Some" && call.args.len() == 1 {
            let value = self.boxed(&call.args[0]);
            return self.build(path.span(), Aggregate::Some(value));
        }
        if path.is_ident("Ok") || path.is_ident("Err") {
            return self.refuse(path, "`Result` is not supported in a monoid; use `Option`");
        }
        if is_variant(path) {
            return self.refuse(path, "a monoid's enums have no fields; use a `#[monoid]` struct");
        }
        let members = (0..).map(|index| syn::Member::Unnamed(syn::Index { index, span: path.span() }));
        let fields = members.zip(self.operands(&call.args)).collect();
        self.build(path.span(), Aggregate::Struct { path: path.clone(), fields, rest: None })
    }
}

pub fn is_primitive(name: &syn::Ident) -> bool {
    const PRIMITIVES: [&str; 18] = [
        "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64", "u128", "usize", "f16", "bf16", "f32",
        "f64", "bool", "char",
    ];
    PRIMITIVES.iter().any(|primitive| name == primitive)
}
