//! What a body does to its state, as far as its syntax shows. Large states owe their speed to these proofs.
//!
//! Each is conservative: a body that escapes one still runs, on a slower schedule. Where a proof depends on a type or
//! on a callee, it names the hole, and the runtime decides.

pub mod index;
pub mod joins;
pub mod slotwise;
pub mod updates;

use crate::tree::{Body, Expr, ExprKind, HoleKind, LocalId, LocalUse, Shape};

/// The locals that a use may mean. Only rustc can tell which.
fn candidates(body: &Body, local: &LocalUse) -> Vec<LocalId> {
    match local.shadowed.map(|hole| &body.holes[hole].kind) {
        Some(HoleKind::Local { candidates, .. }) => candidates.clone(),
        _ => vec![local.id],
    }
}

/// The local that an expression certainly is.
fn local_of(expr: &Expr) -> Option<LocalId> {
    match &expr.referent().kind {
        ExprKind::Local(LocalUse { id, shadowed: None, .. }) => Some(*id),
        _ => None,
    }
}

/// The local that a pattern is nothing but.
fn name_of(shape: &Shape) -> Option<LocalId> {
    match shape {
        Shape::Bind(id, inner) if matches!(**inner, Shape::Any) => Some(*id),
        _ => None,
    }
}

/// The base of a place, and the fields and elements that lead from it, outermost first.
pub fn path_of(place: &Expr) -> (&Expr, Vec<&Expr>) {
    let place = place.referent();
    let (ExprKind::Field(base, _) | ExprKind::Index(base, _)) = &place.kind else { return (place, Vec::new()) };
    let (base, mut steps) = path_of(base);
    steps.push(place);
    (base, steps)
}

/// The member, if the expression is a field of `owner`.
fn field_of(expr: &Expr, owner: LocalId) -> Option<&syn::Member> {
    match &expr.referent().kind {
        ExprKind::Field(base, member) if local_of(base) == Some(owner) => Some(member),
        _ => None,
    }
}

fn contains(all: &[&Expr], expr: &Expr) -> bool {
    all.iter().any(|&other| std::ptr::eq(other, expr))
}
