//! Functions that return a slice or a string. Their callers take it for a value, as they do a const's.
//!
//! rustc shows that it outlives the call in Rust. There a literal can be promoted to a static, while in C it ends with
//! its block, so the slice must also be seen to come from a parameter or a const.

use quote::{ToTokens, quote};
use syn::spanned::Spanned;

use super::function::Checker;
use super::types;
use crate::analysis::path_of;
use crate::tree::{Callee, Expr, ExprKind};

impl Checker<'_> {
    /// The type that C has for a reference, if that is a slice or a string.
    pub fn slice_in_c(&self, ty: &syn::Type) -> Option<syn::Type> {
        let syn::Type::Reference(to @ syn::TypeReference { mutability: None, .. }) = types::bare(ty) else {
            return None;
        };
        let element = match types::bare(&to.elem) {
            syn::Type::Slice(slice) => slice.elem.to_token_stream(),
            other if types::is_string(other) => quote!(::core::primitive::u8),
            _ => return None,
        };
        let private = self.runtime.private(ty.span());
        Some(syn::parse_quote_spanned!(ty.span()=> #private::Table<#element>))
    }

    /// `return value`, in such a function.
    pub fn return_a_slice(&mut self, value: &syn::Expr) -> ExprKind {
        let mut branch = super::bare(value).clone();
        if matches!(
            branch,
            syn::Expr::If(_) | syn::Expr::Match(_) | syn::Expr::Block(syn::ExprBlock { label: None, .. })
        ) {
            for_each_result(&mut branch, &mut |result| *result = syn::parse_quote!(return #result));
            return self.expr(&branch).kind;
        }
        let (earlier_errors, slice) = (self.report.count(), self.expr(value));
        if !self.is_lasting(&slice) && self.report.count() == earlier_errors {
            return self.refuse(value, "a monoid returns a slice only of a parameter or a const");
        }
        self.keep_constant(&slice);
        ExprKind::Return(Some(Box::new(slice)))
    }

    /// Whether a reference leads into a parameter or a const.
    pub fn is_lasting(&self, expr: &Expr) -> bool {
        match &root(expr).kind {
            ExprKind::Constant(_) => true,
            ExprKind::Local(local) => self.lasting.contains(&local.id),
            // C copies a receiver that is a const, or that a later argument could change.
            ExprKind::Call(call) if matches!(call.callee, Callee::Method(..)) => {
                matches!(&call.arguments[..], [receiver] if self.is_lasting(receiver) && !is_in_a_constant(receiver))
            }
            ExprKind::Call(call) => call
                .arguments
                .iter()
                .all(|each| self.is_lasting(each) || matches!(each.kind, ExprKind::Operator(..) | ExprKind::Cast(..))),
            _ => false,
        }
    }

    /// Gives an address to the const that a place lies in, if there is one.
    pub fn keep_constant(&mut self, place: &Expr) {
        if let ExprKind::Constant(hole) = root(place).kind {
            self.holes[hole].is_borrowed = true;
        }
    }
}

pub fn is_in_a_constant(place: &Expr) -> bool {
    matches!(root(place).kind, ExprKind::Constant(_))
}

/// What a place, or a slice of one, is a part of.
fn root(place: &Expr) -> &Expr {
    let base = path_of(place).0;
    if let ExprKind::Slice { array, .. } = &base.kind { root(array) } else { base }
}

/// Visits each expression that can give a branch or a block its value.
pub fn for_each_result(expr: &mut syn::Expr, visit: &mut dyn FnMut(&mut syn::Expr)) {
    match expr {
        syn::Expr::Paren(syn::ExprParen { expr, .. }) | syn::Expr::Group(syn::ExprGroup { expr, .. }) => {
            for_each_result(expr, visit)
        }
        syn::Expr::Block(syn::ExprBlock { label: None, block, .. }) => for_the_tail(block, visit),
        syn::Expr::If(branch) => {
            for_the_tail(&mut branch.then_branch, visit);
            branch.else_branch.iter_mut().for_each(|(_, otherwise)| for_each_result(otherwise, visit));
        }
        syn::Expr::Match(branch) => branch.arms.iter_mut().for_each(|arm| for_each_result(&mut arm.body, visit)),
        syn::Expr::Return(_) | syn::Expr::Break(_) | syn::Expr::Continue(_) => {}
        syn::Expr::Macro(call) if super::sugar::is_a_panic(&call.mac) => {}
        result => visit(result),
    }
}

pub fn for_the_tail(block: &mut syn::Block, visit: &mut dyn FnMut(&mut syn::Expr)) {
    if let Some(syn::Stmt::Expr(tail, None)) = block.stmts.last_mut() {
        for_each_result(tail, visit);
    }
}
