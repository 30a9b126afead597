//! Rewrites that move what follows a branch into each of its arms, since a reference cannot leave one.

use quote::ToTokens;
use syn::visit::Visit;

use super::bare;
use super::closure::mentions;
use super::lending::is_slice;

/// `let slot = if left { &mut a } else { &mut b }; rest` is the same as a `let` and the rest in each branch. This gives
/// the block in that form, if it has such a `let`.
pub fn lent_by_a_branch(block: &syn::Block) -> Option<syn::Block> {
    block.stmts.iter().enumerate().find_map(|(position, statement)| {
        let syn::Stmt::Local(local @ syn::Local { init: Some(syn::LocalInit { expr, diverge: None, .. }), .. }) =
            statement
        else {
            return None;
        };
        matches!(bare(expr), syn::Expr::If(_) | syn::Expr::Match(_)).then_some(())?;
        let (pattern, rest, mut branch, mut lends) =
            (&local.pat, &block.stmts[position + 1..], bare(expr).clone(), false);
        // A name that a branch declares would hide one that the rest uses.
        let mut declared = Declared(Vec::new());
        declared.visit_expr(expr);
        let is_hidden = |name: &syn::Ident| declared.0.contains(name);
        (!rest.iter().any(|statement| mentions(statement.to_token_stream(), &is_hidden))).then_some(())?;
        for_each_result(&mut branch, &mut |result| {
            lends |= matches!(bare(result), syn::Expr::Reference(to) if to.mutability.is_some() || is_slice(&to.expr));
            *result = syn::parse_quote!({ let #pattern = #result; #(#rest)* });
        });
        let earlier = &block.stmts[..position];
        let stmts = earlier.iter().cloned().chain([syn::Stmt::Expr(branch, None)]).collect();
        lends.then_some(syn::Block { brace_token: block.brace_token, stmts })
    })
}

struct Declared(Vec<syn::Ident>);

impl Visit<'_> for Declared {
    fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
        self.0.extend(Some(binding.ident.clone()).filter(|name| name != "None"));
        syn::visit::visit_pat_ident(self, binding);
    }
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
