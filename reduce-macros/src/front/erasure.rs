//! Shared references that are stored, or that refer to references, as in `Option<&T>` and `&&T`.
//!
//! Nothing can change behind a shared reference, so both back ends hold a copy in its place. [`Erased`] remembers where
//! the references were, so that `*` and `&` still fit. If it loses track of one, the body does not compile.

use super::function::Checker;
use crate::tree::{Access, Aggregate, Block, Check, Erased, Expr, ExprKind, HoleId, LabelId, TypeSlot};

impl Checker<'_> {
    /// The expression as a value that can be stored.
    pub fn erase(&self, mut expr: Expr) -> Expr {
        if self.access(&expr) == Access::Shared {
            // This reference is certain, so one behind it that was only guessed is forgotten.
            let is_doubtful = expr.erased.depth > 0 && !expr.erased.is_reference();
            expr.erased.depth = if is_doubtful { 1 } else { expr.erased.depth + 1 };
            expr.erased.guess = expr.erased.guess.filter(|_| !is_doubtful);
            return expr.wrapped(ExprKind::Deref);
        }
        expr
    }

    /// The expression as a real reference, if it stands for one.
    pub fn restore(&self, mut expr: Expr) -> Expr {
        if self.access(&expr) == Access::Value && expr.erased.is_reference() {
            expr.erased.depth -= 1;
            return expr.wrapped(|place| ExprKind::Borrow { mutable: false, place });
        }
        expr
    }

    /// `&place`.
    pub fn borrow(&mut self, mut place: Expr) -> Expr {
        self.keep_constant(&place);
        let access = self.access(&place);
        if access.is_reference() || place.erased.is_reference() {
            place.erased.depth += 1;
            if access != Access::Mutable {
                return place;
            }
            place = place.wrapped(ExprKind::Deref);
        }
        place.wrapped(|place| ExprKind::Borrow { mutable: false, place })
    }

    /// Takes the outermost reference off, if that is an erased one.
    pub fn peel(&mut self, erased: &Erased, access: Access) -> Option<Erased> {
        if erased.depth == 0 || (erased.guess.is_some() && access.is_reference()) {
            return None;
        }
        self.checks.extend(erased.guess.map(Check::Lends));
        Some(Erased { depth: erased.depth - 1, parts: erased.parts.clone(), ..Erased::default() })
    }

    /// What all of the expression's references lead to.
    pub fn behind_references(&self, mut expr: Expr) -> Expr {
        while self.access(&expr).is_reference() {
            expr = expr.wrapped(ExprKind::Deref);
        }
        expr.erased.depth = 0;
        expr
    }

    /// Notes a value that leaves a loop or a block.
    pub fn note_exit(&mut self, label: LabelId, value: &Expr) {
        self.exits.entry(label).or_default().merge(&value.erased);
    }

    /// What an expression of this kind has from its parts.
    pub fn erased_in(&self, kind: &ExprKind) -> Erased {
        let tail = |block: &Block| block.tail.as_ref().map(|tail| tail.erased.clone());
        let own = |expr: &Expr| Some(expr.erased.clone());
        let exits = |label: &LabelId| self.exits.get(label).cloned();
        let choices = match kind {
            ExprKind::Local(local) => vec![Some(self.locals[local.id].erased.clone())],
            ExprKind::Block(label, block) => vec![tail(block), label.as_ref().and_then(exits)],
            ExprKind::If(_, then, otherwise) => vec![tail(then), otherwise.as_deref().and_then(own)],
            ExprKind::Match(_, arms) => arms.iter().map(|arm| own(&arm.value)).collect(),
            ExprKind::Loop(label, ..) => vec![exits(label)],
            ExprKind::Build(_, Aggregate::Tuple(items)) => {
                return Erased { parts: items.iter().filter_map(own).collect(), ..Erased::default() };
            }
            ExprKind::Build(_, Aggregate::Some(item)) => return Erased::holding(item.erased.clone()),
            _ => vec![],
        };
        let mut merged = Erased::default();
        choices.iter().flatten().for_each(|choice| merged.merge(choice));
        merged
    }
}

/// Whether a method stores its argument in the `Option` that it is called on.
pub fn stores_its_argument(method: &syn::Ident, receiver: &Erased) -> bool {
    receiver.part(0).depth > 0 && (method == "unwrap_or" || method == "replace")
}

/// What a method's result has from its receiver and its other arguments. `hole` is the method's.
pub fn result_of(method: &syn::Ident, hole: HoleId, arguments: &[Expr]) -> Erased {
    let receiver = &arguments[0].erased;
    let (payload, guess) = (receiver.part(0).clone(), Some(TypeSlot::Hole(hole)));
    match method.to_string().as_str() {
        "unwrap" | "unwrap_or" => payload,
        "or" | "xor" | "take" | "replace" | "clone" | "ok" | "ok_or" => {
            Erased { parts: receiver.parts.clone(), ..Erased::default() }
        }
        "copied" | "cloned" => {
            Erased::holding(Erased { depth: payload.depth.saturating_sub(1), guess: None, ..payload })
        }
        "zip" => Erased::holding(Erased {
            parts: arguments.iter().map(|each| each.erased.part(0).clone()).collect(),
            ..Erased::default()
        }),
        "first" | "last" | "get" => Erased::holding(payload.guessed(guess)),
        "as_ref" => Erased::holding(Erased { is_likely: true, ..payload.guessed(guess) }),
        _ => Erased::default(),
    }
}
