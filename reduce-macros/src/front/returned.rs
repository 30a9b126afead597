//! Functions that return a slice or a string. Their callers take it for a value, as they do a const's.
//!
//! rustc shows that it outlives the call in Rust. There a literal can be promoted to a static, while in C it ends with
//! its block, so the slice must also be seen to come from a parameter or a const.

use quote::{ToTokens, quote};
use syn::spanned::Spanned;

use super::branches::for_each_result;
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
