//! Makes visible the groups that `macro_rules!` leaves around a fragment such as `$n`.
//!
//! rustc ignores an invisible group that a procedural macro hands back, so `$n * 2` would become `3 + 1 * 2`.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::visit_mut::{self, VisitMut};

/// Puts parentheses in place of each group that its neighbours could split.
pub struct Parenthesise;

impl VisitMut for Parenthesise {
    fn visit_expr_mut(&mut self, expr: &mut syn::Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let syn::Expr::Group(group) = expr
            && binds_loosely(&group.expr)
        {
            let paren_token = syn::token::Paren(group.group_token.span);
            *expr = syn::ExprParen { attrs: group.attrs.clone(), paren_token, expr: group.expr.clone() }.into();
        }
    }

    /// The arguments of macros and attributes, which syn leaves as tokens.
    fn visit_token_stream_mut(&mut self, tokens: &mut TokenStream) {
        *tokens = regrouped(std::mem::take(tokens), &|_, group| {
            let is_operation = |expr| match expr {
                // These could be an attribute, a statement or a type.
                syn::Expr::Assign(_) | syn::Expr::Let(_) | syn::Expr::Reference(_) => false,
                // In a range pattern, a negative literal takes no parentheses.
                syn::Expr::Unary(unary) if matches!(*unary.expr, syn::Expr::Lit(_)) => false,
                expr => binds_loosely(&expr) && !is_block_like(&expr),
            };
            syn::parse2(group.stream()).is_ok_and(is_operation).then_some(Delimiter::Parenthesis)
        });
    }
}

/// syn parses patterns and generic arguments straight through a group, so these get their delimiters first.
pub fn delimit_fragments(tokens: TokenStream) -> TokenStream {
    regrouped(tokens, &|before, group| match before {
        Some(TokenTree::Punct(at)) if at.as_char() == '@' => Some(Delimiter::Parenthesis),
        Some(TokenTree::Punct(open)) if open.as_char() == '<' && is_const_argument(group) => Some(Delimiter::Brace),
        _ => None,
    })
}

fn is_const_argument(group: &Group) -> bool {
    matches!(syn::parse2(group.stream()), Ok(syn::Expr::Binary(_))) && syn::parse2::<syn::Type>(group.stream()).is_err()
}

/// `delimiter` sees each invisible group, with the token before it.
fn regrouped(tokens: TokenStream, delimiter: &dyn Fn(Option<&TokenTree>, &Group) -> Option<Delimiter>) -> TokenStream {
    let mut done = Vec::new();
    for token in tokens {
        let TokenTree::Group(group) = token else {
            done.push(token);
            continue;
        };
        // syn cannot read a label in a group.
        if group.delimiter() == Delimiter::None && syn::parse2::<syn::Lifetime>(group.stream()).is_ok() {
            done.extend(group.stream());
            continue;
        }
        let chosen = if group.delimiter() == Delimiter::None { delimiter(done.last(), &group) } else { None };
        let mut rebuilt = Group::new(chosen.unwrap_or(group.delimiter()), regrouped(group.stream(), delimiter));
        rebuilt.set_span(group.span());
        done.push(rebuilt.into());
    }
    done.into_iter().collect()
}

fn binds_loosely(expr: &syn::Expr) -> bool {
    use syn::Expr::{
        Array, Block, Call, Field, Group, Index, Infer, Lit, Macro, MethodCall, Paren, Path, Repeat, Tuple,
    };
    match expr {
        Lit(literal) => quote::ToTokens::to_token_stream(literal).to_string().starts_with('-'),
        Group(inner) => binds_loosely(&inner.expr),
        Array(_) | Block(_) | Call(_) | Field(_) | Index(_) | Infer(_) | Macro(_) | MethodCall(_) | Paren(_)
        | Path(_) | Repeat(_) | Tuple(_) => false,
        _ => true,
    }
}

fn is_block_like(expr: &syn::Expr) -> bool {
    use syn::Expr::{ForLoop, If, Loop, Match, Struct, While};
    matches!(expr, ForLoop(_) | If(_) | Loop(_) | Match(_) | Struct(_) | While(_))
}
