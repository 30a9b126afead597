//! What chains and closures are rewritten with: temporaries, and operations that Rust has no syntax for.
//!
//! Such an operation is written as a call of a macro in the runtime's hidden module, and is expanded here.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;

use super::function::Checker;
use super::last_name;
use crate::tree::{Access, Callee, Check, Erased, Expr, ExprKind, Statement};

const PREFIX: &str = "__step";

pub fn is_generated(name: &Ident) -> bool {
    name.to_string().starts_with(PREFIX)
}

/// The span of generated code whose errors point at the user's token.
pub fn generated(at: Span) -> Span {
    Span::mixed_site().located_at(at)
}

impl Checker<'_> {
    pub fn temporary(&mut self, at: Span) -> Ident {
        self.temporaries += 1;
        format_ident!("{PREFIX}{}", self.temporaries, span = generated(at))
    }

    pub fn temporary_label(&mut self, at: Span) -> syn::Lifetime {
        syn::Lifetime { apostrophe: generated(at), ident: self.temporary(at) }
    }

    /// Appends a `let` of a new temporary to `setup`, and returns its name.
    pub fn hoist(&mut self, value: impl ToTokens, setup: &mut TokenStream) -> Ident {
        let name = self.temporary(value.span());
        setup.extend(quote!(let #name = #value;));
        name
    }

    /// The same for a closure, or for the name of a function of `arity` parameters.
    pub fn hoist_function(&mut self, function: &syn::Expr, arity: usize, setup: &mut TokenStream) -> Ident {
        if matches!(super::bare(function), syn::Expr::Closure(_)) {
            return self.hoist(function, setup);
        }
        let (span, parameters): (_, Vec<_>) =
            (function.span(), (0..arity).map(|_| self.temporary(function.span())).collect());
        self.hoist(quote_spanned!(span=> |#(#parameters),*| (#function)(#(#parameters),*)), setup)
    }

    pub fn statements(&mut self, tokens: TokenStream, statements: &mut Vec<Statement>) {
        for statement in syn::Block::parse_within.parse2(tokens).expect("generated code is well formed") {
            self.statement(&statement, false, statements);
        }
    }

    pub fn step(&self, name: &str, arguments: impl ToTokens, at: Span) -> TokenStream {
        let (private, name) = (self.runtime.private(at), Ident::new(name, at));
        quote_spanned!(at=> #private::#name!(#arguments))
    }

    /// The value whose bits are zero, for a variable whose parts are all assigned later.
    pub fn blank(&self, at: Span) -> TokenStream {
        let private = self.runtime.private(at);
        self.step("constant", quote_spanned!(at=> #private::steps::blank()), at)
    }

    /// A call of one of the runtime's `steps`.
    pub fn call_step(&mut self, name: &str, arguments: Vec<Expr>, at: Span) -> Expr {
        self.checked_call(Callee::Step(Ident::new(name, at)), arguments, at)
    }

    fn call_fallible(&mut self, owner: &'static str, name: &Ident, arguments: Vec<Expr>) -> Expr {
        self.checked_call(Callee::Fallible(owner, name.clone()), arguments, name.span())
    }

    /// The receiver of a slice's method that the macro writes out itself, borrowed as that method would.
    pub fn borrowed_slice(&self, call: &syn::ExprMethodCall, is_mutable: bool) -> TokenStream {
        let (span, receiver, method) = (generated(call.method.span()), &call.receiver, &call.method);
        let array = if is_mutable { self.step("mutable", receiver, span) } else { quote_spanned!(span=> &(#receiver)) };
        self.step("unrivalled", quote!(#array, #method), span)
    }

    pub fn expand_step(&mut self, call: &syn::Macro) -> Expr {
        let (name, span) = (last_name(&call.path), last_name(&call.path).span());
        let arguments = call.parse_body_with(Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated);
        let arguments: Vec<_> = arguments.into_iter().flatten().collect();
        match (name.to_string().as_str(), &arguments[..]) {
            ("constant", [value]) => self.constant(value).at(span),
            ("returning", [body]) => self.returning(body, span),
            ("pulled", [closure]) => {
                let mut iterator = self.lambda(closure).expect("it is a closure");
                if let ExprKind::Lambda(lambda) = &mut iterator.kind {
                    lambda.is_iterator = true;
                }
                iterator
            }
            ("erased", [value]) => self.stored(value),
            ("referent", [value]) => {
                let value = self.operand(value);
                self.behind_references(value)
            }
            // The first borrows what a method's `&mut self` would. The second leaves a `&mut` usable afterwards.
            (step @ ("mutable" | "reborrowed"), [value]) => {
                let value = self.operand(value);
                let is_mutable = self.access(&value) == Access::Mutable;
                if step == "reborrowed" && !(is_mutable && matches!(value.kind, ExprKind::Local(_))) {
                    return value;
                }
                self.mutations.push(None);
                self.behind_references(value).wrapped(|place| ExprKind::Borrow { mutable: true, place })
            }
            ("precedes", [first, second]) => {
                let arguments = vec![self.stored(first), self.stored(second)];
                self.call_step("precedes", arguments, span)
            }
            ("items", [source]) => {
                let source = self.operand(source);
                let source = self.behind_references(source);
                Expr { erased: source.erased.clone(), ..self.call_fallible("Mappable", name, vec![source]) }
            }
            (step @ ("unmapped" | "failure"), [source]) => {
                let arguments = vec![self.operand(source)];
                self.call_fallible(if step == "failure" { "Propagate" } else { "Mappable" }, name, arguments)
            }
            // The receiver of a method that takes `self`. On a reference, a user's trait would come first.
            ("taken", [value, syn::Expr::Path(method)]) => {
                let mut value = self.operand(value);
                if self.access(&value).is_reference() || value.erased.depth > 0 {
                    let ty = self.type_of(&mut value);
                    self.checks.extend(ty.map(|ty| Check::Referent(last_name(&method.path).clone(), ty)));
                }
                self.behind_references(value)
            }
            // The array, once rustc is set to confirm that it has no other method of this name.
            ("unrivalled", [array, syn::Expr::Path(method)]) => {
                let mut array = self.operand(array);
                let ty = self.type_of(&mut array);
                self.checks.extend(ty.map(|ty| Check::Iteration(last_name(&method.path).clone(), ty)));
                array
            }
            // The same for an `Option`, whose method takes `&mut self`.
            ("changed", [option, syn::Expr::Path(method)]) => {
                let mut option = self.operand(option);
                let ty = self.type_of(&mut option);
                self.checks.extend(ty.map(|ty| Check::Mutating(last_name(&method.path).clone(), ty)));
                option
            }
            ("put", [source, target, position, item]) => {
                let mut arguments = self.operands([source, target, position]);
                let item = self.stored(item);
                self.note_assignment(arguments[1].referent(), &Erased::holding(item.erased.clone()));
                arguments.push(item);
                self.call_fallible("Mappable", name, arguments)
            }
            _ => self.refuse(call, "this macro is not supported in a monoid").at(span),
        }
    }
}
