//! Unary and binary operators. Which function each one calls depends on its operands' types, so each has a hole.

use proc_macro2::{Ident, Span};
use syn::spanned::Spanned;
use syn::{BinOp, UnOp};

use super::bare;
use super::function::Checker;
use crate::tree::{Check, Expr, ExprKind, HoleKind, Operation, TypeSlot};

/// An operand that is a reference, with the guess if that is not certain.
type Reference = Option<TypeSlot>;

impl Checker<'_> {
    fn is_reference(&self, operand: &Expr) -> bool {
        self.access(operand).is_reference() || operand.erased.is_reference()
    }

    fn references(&self, operands: &[&Expr]) -> Vec<Reference> {
        if operands.iter().any(|operand| self.is_reference(operand)) {
            return vec![None];
        }
        operands.iter().filter(|operand| operand.erased.depth > 0).map(|operand| operand.erased.guess).collect()
    }

    /// Operands are taken from behind their references, so an impl for references must mean what the plain one does.
    fn operation(&mut self, name: &'static str, references: &[Reference], span: Span) -> Operation {
        let hole = self.hole(span, HoleKind::Callee(Ident::new(name, span)));
        self.checks.extend(references.iter().map(|&guess| Check::ByReference(hole, guess)));
        Operation { name, hole }
    }

    pub fn unary(&mut self, unary: &syn::ExprUnary) -> ExprKind {
        let name = match (unary.op, bare(&unary.expr)) {
            (UnOp::Deref(_) | UnOp::Neg(_), syn::Expr::Lit(_)) => return self.constant(unary),
            (UnOp::Neg(_), _) => "neg",
            (UnOp::Not(_), _) => "bit_not",
            _ => return self.refuse(unary.op, "this operator is not supported in a monoid"),
        };
        let operand = self.operand(&unary.expr);
        let operation = self.operation(name, &self.references(&[&operand]), unary.op.span());
        ExprKind::Operator(operation, vec![self.behind_references(operand)])
    }

    pub fn binary(&mut self, binary: &syn::ExprBinary, span: Span) -> Expr {
        let (first_mention, first_mutation) = (self.mentions.len(), self.mutations.len());
        let left = self.operand(&binary.left);
        let left_mentions = self.mentions.len() - first_mention;
        let right = self.operand(&binary.right);
        let sides = [&left, &right];
        let are_references = sides.map(|side| self.is_reference(side));
        let references = self.references(&sides);
        let may_be_slices = are_references.contains(&true)
            || sides.iter().any(|side| matches!(side.kind, ExprKind::Slice { .. }))
            || sides.iter().all(|side| self.may_be_a_reference(side))
            || [&binary.left, &binary.right].into_iter().any(|side| is_text(side));
        let (is_by_reference, mut left, right) =
            (are_references[1], self.behind_references(left), self.behind_references(right));
        let (name, assigns) = match binary.op {
            BinOp::And(_) | BinOp::Or(_) => {
                let all = matches!(binary.op, BinOp::And(_));
                return ExprKind::ShortCircuit { all, left: Box::new(left), right: Box::new(right) }.at(span);
            }
            BinOp::Add(_) => ("add", false),
            BinOp::Sub(_) => ("sub", false),
            BinOp::Mul(_) => ("mul", false),
            BinOp::Div(_) => ("div", false),
            BinOp::Rem(_) => ("rem", false),
            BinOp::BitAnd(_) => ("bit_and", false),
            BinOp::BitOr(_) => ("bit_or", false),
            BinOp::BitXor(_) => ("bit_xor", false),
            BinOp::Shl(_) => ("shl", false),
            BinOp::Shr(_) => ("shr", false),
            BinOp::AddAssign(_) => ("add", true),
            BinOp::SubAssign(_) => ("sub", true),
            BinOp::MulAssign(_) => ("mul", true),
            BinOp::DivAssign(_) => ("div", true),
            BinOp::RemAssign(_) => ("rem", true),
            BinOp::BitAndAssign(_) => ("bit_and", true),
            BinOp::BitOrAssign(_) => ("bit_or", true),
            BinOp::BitXorAssign(_) => ("bit_xor", true),
            BinOp::ShlAssign(_) => ("shl", true),
            BinOp::ShrAssign(_) => ("shr", true),
            BinOp::Eq(_) | BinOp::Ne(_) if may_be_slices => {
                let name = if matches!(binary.op, BinOp::Eq(_)) { "equals" } else { "differs" };
                let sides = [left, right].into_iter().map(|side| self.borrow(side)).collect();
                return self.call_step(name, sides, span);
            }
            BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_) => {
                return ExprKind::Compare(binary.op, Box::new(left), Box::new(right)).at(span);
            }
            _ => return self.refuse(binary.op, "this operator is not supported in a monoid").at(span),
        };
        let operation = self.operation(name, &references, span);
        if assigns {
            // The first local on the left is the place's own. The others are in its indices.
            let (on_left, on_right) = self.mentions[first_mention..].split_at(left_mentions);
            if on_left.iter().skip(1).any(|local| on_right.contains(local)) {
                self.confirm_right_first(&mut left, is_by_reference, first_mutation, binary.op.span());
            }
            self.mutations.push(None);
            ExprKind::Assign { operator: Some(operation), place: Box::new(left), value: Box::new(right) }.at(span)
        } else {
            ExprKind::Operator(operation, vec![left, right]).at(span)
        }
    }

    /// For a compound assignment whose sides share a local.
    fn confirm_right_first(&mut self, place: &mut Expr, is_by_reference: bool, first_mutation: usize, span: Span) {
        let methods = self.mutations[first_mutation..].to_vec();
        let Some(ty) = self.type_of(place).filter(|_| !methods.is_empty()) else { return };
        let operand = if is_by_reference {
            self.derived(span, |slot| Check::Named(quote::quote!(&()), slot))
        } else {
            self.derived(span, |slot| Check::Equal(ty, slot))
        };
        self.checks.extend(methods.into_iter().map(|method| Check::RightFirst { operand, method }));
    }
}

/// Whether it is a string or its bytes, as far as the syntax shows. The tree takes those for values.
fn is_text(expr: &syn::Expr) -> bool {
    match bare(expr) {
        syn::Expr::MethodCall(call) => call.method == "as_bytes",
        other => matches!(other, syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(_), .. })),
    }
}
