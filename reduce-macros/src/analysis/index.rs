//! Whether `accumulate` reads its index. Where it does not, a schedule can move elements without their indices.

use super::{candidates, local_of, name_of};
use crate::tree::{Body, ExprKind, HoleId, Shape};

/// If the index is only ever passed on as a last argument, the holes of those calls.
pub fn passed_to(body: &Body) -> Option<Vec<HoleId>> {
    let index = match &body.parameters.last()?.pattern.shape {
        Shape::Any => return Some(Vec::new()),
        shape => name_of(shape)?,
    };
    let (mut uses, mut calls) = (0, Vec::new());
    for expr in body.block.exprs() {
        expr.visit(&mut |expr| match &expr.kind {
            ExprKind::Local(local) => uses += usize::from(candidates(body, local).contains(&index)),
            ExprKind::Call(call) if call.arguments.last().and_then(local_of) == Some(index) => calls.push(call.hole),
            _ => {}
        });
    }
    (uses == calls.len()).then_some(calls)
}
