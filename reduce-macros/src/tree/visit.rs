//! Walks the expressions of a checked tree.

use super::{Aggregate, Block, Condition, Expr, ExprKind, Sequence, Statement};

impl Expr {
    /// Calls `visit` on this expression and then on those inside it.
    pub fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.children().into_iter().for_each(|child| child.visit(visit));
    }

    /// The expressions directly inside this one, and those of its blocks' statements.
    pub fn children(&self) -> Vec<&Expr> {
        match &self.kind {
            ExprKind::Constant(_) | ExprKind::Local(_) | ExprKind::Continue(_) | ExprKind::Panic(_) => vec![],
            ExprKind::Field(inner, _)
            | ExprKind::Deref(inner)
            | ExprKind::Borrow { place: inner, .. }
            | ExprKind::Cast(_, inner, _)
            | ExprKind::Typed(_, inner)
            | ExprKind::Lent(_, inner)
            | ExprKind::Build(_, Aggregate::Repeat(inner, _) | Aggregate::Some(inner)) => vec![inner],
            ExprKind::Index(left, right)
            | ExprKind::Compare(_, left, right)
            | ExprKind::ShortCircuit { left, right, .. }
            | ExprKind::Assign { place: left, value: right, .. } => vec![left, right],
            ExprKind::Operator(_, items) | ExprKind::Build(_, Aggregate::Tuple(items) | Aggregate::Array(items)) => {
                items.iter().collect()
            }
            ExprKind::Build(_, Aggregate::Struct { fields, rest, .. }) => {
                fields.iter().map(|(_, value)| value).chain(rest.as_deref()).collect()
            }
            ExprKind::Slice { array, start, end, .. } => {
                [&**array].into_iter().chain(start.as_deref()).chain(end.as_deref()).collect()
            }
            ExprKind::Call(call) => call.arguments.iter().collect(),
            ExprKind::Lambda(lambda) => vec![&lambda.body],
            ExprKind::Block(_, block) => block.exprs(),
            ExprKind::If(conditions, then, otherwise) => {
                tested(conditions).chain(then.exprs()).chain(otherwise.as_deref()).collect()
            }
            ExprKind::Match(subject, arms) => {
                let arms = arms.iter().flat_map(|arm| tested(&arm.guard).chain([&arm.value]));
                [&**subject].into_iter().chain(arms).collect()
            }
            ExprKind::Loop(_, conditions, block) => tested(conditions).chain(block.exprs()).collect(),
            ExprKind::For(repeat) => [repeat.sequence.exprs(), repeat.block.exprs()].concat(),
            ExprKind::Break(_, value) | ExprKind::Return(value) => value.as_deref().into_iter().collect(),
        }
    }

    /// The block directly inside this expression.
    pub fn block(&self) -> Option<&Block> {
        match &self.kind {
            ExprKind::Block(_, block) | ExprKind::If(_, block, _) | ExprKind::Loop(_, _, block) => Some(block),
            ExprKind::For(repeat) => Some(&repeat.block),
            _ => None,
        }
    }

    /// Whether what is inside it can run more than once.
    pub fn repeats(&self) -> bool {
        matches!(self.kind, ExprKind::For(_) | ExprKind::Loop(..) | ExprKind::Lambda(_))
    }

    /// The expression behind any `&`, `&mut` and `*`, which C does not have.
    pub fn referent(&self) -> &Expr {
        match &self.kind {
            ExprKind::Deref(inner) | ExprKind::Borrow { place: inner, .. } => inner.referent(),
            _ => self,
        }
    }
}

fn tested(conditions: &[Condition]) -> impl Iterator<Item = &Expr> {
    conditions.iter().map(|(Condition::Test(expr) | Condition::Let(_, expr))| expr)
}

impl Statement {
    pub fn exprs(&self) -> Vec<&Expr> {
        match self {
            Self::Expr(expr) => vec![expr],
            Self::Let { value, otherwise, .. } => value.iter().chain(otherwise.iter().flat_map(Block::exprs)).collect(),
        }
    }
}

impl Block {
    pub fn exprs(&self) -> Vec<&Expr> {
        self.statements.iter().flat_map(Statement::exprs).chain(self.tail.as_deref()).collect()
    }
}

impl Sequence {
    /// This sequence, and those that it adapts.
    pub fn parts(&self) -> Vec<&Sequence> {
        let inner = match self {
            Self::Range { .. } | Self::Array { .. } => vec![],
            Self::Rev(inner)
            | Self::Copied(inner)
            | Self::StepBy(inner, _)
            | Self::Skip(inner, _)
            | Self::Take(inner, _)
            | Self::Enumerate(_, inner) => inner.parts(),
            Self::Zip(left, right) => [left.parts(), right.parts()].concat(),
        };
        [vec![self], inner].concat()
    }

    fn exprs<'a>(&'a self) -> Vec<&'a Expr> {
        let own = |part: &'a Self| match part {
            Self::Range { start, end, .. } => vec![start, end],
            Self::Array { array: expr, .. } | Self::StepBy(_, expr) | Self::Skip(_, expr) | Self::Take(_, expr) => {
                vec![expr]
            }
            _ => vec![],
        };
        self.parts().into_iter().flat_map(own).collect()
    }
}
