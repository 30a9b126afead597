//! Expressions that compute a value or name a place.

use std::fmt::Display;

use proc_macro2::Span;
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{BinOp, UnOp};

use super::function::Checker;
use super::{bare, is_capitalised, last_name};
use crate::tree::{Aggregate, Block, Check, Expr, ExprKind, HoleKind, TypeSlot};

impl Checker<'_> {
    /// Checks an expression whose value is used by another.
    pub fn operand(&mut self, source: &syn::Expr) -> Expr {
        let expr = self.expr(source);
        let span = expr.span;
        match expr.kind {
            ExprKind::Assign { .. }
            | ExprKind::Block(..)
            | ExprKind::If(..)
            | ExprKind::Match(..)
            | ExprKind::Loop(..)
            | ExprKind::For(_)
            | ExprKind::Break(..)
            | ExprKind::Continue(_)
            | ExprKind::Return(_)
            | ExprKind::Panic(_) => ExprKind::Typed(self.hole(span, HoleKind::Inferred), Box::new(expr)).at(span),
            _ => expr,
        }
    }

    pub fn boxed(&mut self, source: &syn::Expr) -> Box<Expr> {
        Box::new(self.operand(source))
    }

    /// Checks an operand of an operator, which Rust accepts by reference too.
    fn dereferenced(&mut self, source: &syn::Expr) -> Expr {
        let expr = self.operand(source);
        self.behind_references(expr)
    }

    fn behind_references(&self, mut expr: Expr) -> Expr {
        while self.access(&expr).is_reference() {
            let span = expr.span;
            expr = ExprKind::Deref(Box::new(expr)).at(span);
        }
        expr
    }

    /// Checks an expression that is indexed or borrowed. A const there is not copied.
    pub fn place(&mut self, source: &syn::Expr) -> Expr {
        let expr = self.operand(source);
        if let (ExprKind::Constant(id), syn::Expr::Path(path)) = (&expr.kind, bare(source))
            && last_name(&path.path) != "None"
        {
            self.holes[*id].kind = HoleKind::Named(path.to_token_stream());
        }
        expr
    }

    pub fn refuse(&mut self, tokens: impl ToTokens, message: impl Display) -> ExprKind {
        self.report.refuse(tokens, message);
        ExprKind::Block(None, Block { statements: Vec::new(), tail: None })
    }

    pub fn constant(&mut self, source: &(impl ToTokens + Spanned)) -> ExprKind {
        ExprKind::Constant(self.hole(source.span(), HoleKind::Constant(source.to_token_stream())))
    }

    pub fn build(&mut self, span: Span, aggregate: Aggregate) -> ExprKind {
        ExprKind::Build(self.hole(span, HoleKind::Inferred), aggregate)
    }

    pub fn operands<'e>(&mut self, sources: impl IntoIterator<Item = &'e syn::Expr>) -> Vec<Expr> {
        sources.into_iter().map(|source| self.operand(source)).collect()
    }

    /// Checks an expression in statement or tail position.
    pub fn expr(&mut self, source: &syn::Expr) -> Expr {
        let source = bare(source);
        if let Some(plain) = self.desugar(source) {
            return self.expr(&plain);
        }
        let span = anchor(source);
        let kind = match source {
            syn::Expr::Lit(literal) => self.literal(literal),
            syn::Expr::Const(_) => self.constant(source),
            syn::Expr::Path(path) => self.path(path),
            syn::Expr::Field(field) => {
                let mut base = self.place(&field.base);
                let (access, base_type) = (self.access(&base), self.type_of(&mut base));
                let ty = self.field_type(base_type, access, &field.member);
                return Expr { span, ty, kind: ExprKind::Field(Box::new(base), field.member.clone()) };
            }
            syn::Expr::Index(index) => {
                let mut array = self.place(&index.expr);
                let array_type = self.type_of(&mut array);
                let ty = self.element_type(array_type, span);
                return Expr { span, ty, kind: ExprKind::Index(Box::new(array), self.boxed(&index.index)) };
            }
            syn::Expr::Reference(borrow) => match borrow.mutability {
                Some(_) => {
                    self.mutations.push(None);
                    ExprKind::Borrow { mutable: true, place: self.boxed(&borrow.expr) }
                }
                None => ExprKind::Borrow { mutable: false, place: Box::new(self.place(&borrow.expr)) },
            },
            syn::Expr::Unary(unary) => self.unary(unary),
            syn::Expr::Binary(binary) => self.binary(binary),
            syn::Expr::Assign(assign) => {
                self.mutations.push(None);
                ExprKind::Assign { operator: None, value: self.boxed(&assign.right), place: self.boxed(&assign.left) }
            }
            // The target type decides the type of a literal under a cast, so they stay together.
            syn::Expr::Cast(cast) if is_literal(&cast.expr) => self.constant(cast),
            syn::Expr::Cast(cast) => {
                ExprKind::Cast(self.hole(cast.ty.span(), HoleKind::Inferred), self.boxed(&cast.expr), cast.ty.clone())
            }
            syn::Expr::Tuple(tuple) => {
                let items = self.operands(&tuple.elems);
                self.build(span, Aggregate::Tuple(items))
            }
            syn::Expr::Array(array) => {
                let items = self.operands(&array.elems);
                self.build(span, Aggregate::Array(items))
            }
            syn::Expr::Repeat(repeat) => {
                let item = self.boxed(&repeat.expr);
                self.build(span, Aggregate::Repeat(item, repeat.len.clone()))
            }
            syn::Expr::Struct(literal) => self.struct_literal(literal),
            syn::Expr::Call(call) => return self.call(call),
            syn::Expr::MethodCall(call) => return self.method_call(call),
            syn::Expr::Macro(call) => return self.macro_call(&call.mac),
            _ => self.control(source),
        };
        kind.at(span)
    }

    fn literal(&mut self, literal: &syn::ExprLit) -> ExprKind {
        match literal.lit {
            syn::Lit::Str(_) | syn::Lit::ByteStr(_) | syn::Lit::CStr(_) => {
                self.refuse(literal, "strings are not supported in a monoid; use an array of bytes, as in `*b\"text\"`")
            }
            _ => self.constant(literal),
        }
    }

    fn path(&mut self, path: &syn::ExprPath) -> ExprKind {
        let local = path.path.get_ident().filter(|_| path.qself.is_none()).and_then(|name| self.lookup(name));
        local.map_or_else(|| self.constant(path), ExprKind::Local)
    }

    fn unary(&mut self, unary: &syn::ExprUnary) -> ExprKind {
        match (unary.op, bare(&unary.expr)) {
            (UnOp::Deref(_), syn::Expr::Lit(_)) | (UnOp::Neg(_), syn::Expr::Lit(_)) => self.constant(unary),
            (UnOp::Deref(star), inner) => {
                let earlier_errors = self.report.count();
                let inner = self.boxed(inner);
                if !self.access(&inner).is_reference() && self.report.count() == earlier_errors {
                    return self.refuse(
                        star,
                        "`*` in a monoid is for references; a hand-written `Deref` does not run on the GPU",
                    );
                }
                ExprKind::Deref(inner)
            }
            (UnOp::Neg(_), inner) => ExprKind::Operator("neg", vec![self.dereferenced(inner)]),
            (UnOp::Not(_), inner) => ExprKind::Operator("bit_not", vec![self.dereferenced(inner)]),
            _ => self.refuse(unary.op, "this operator is not supported in a monoid"),
        }
    }

    fn binary(&mut self, binary: &syn::ExprBinary) -> ExprKind {
        let (first_mention, first_mutation) = (self.mentions.len(), self.mutations.len());
        let mut left = self.dereferenced(&binary.left);
        let left_mentions = self.mentions.len() - first_mention;
        let right = self.operand(&binary.right);
        let (is_by_reference, right) = (self.access(&right).is_reference(), self.behind_references(right));
        let (name, assigns) = match binary.op {
            BinOp::And(_) | BinOp::Or(_) => {
                let all = matches!(binary.op, BinOp::And(_));
                return ExprKind::ShortCircuit { all, left: Box::new(left), right: Box::new(right) };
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
            BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_) => {
                return ExprKind::Compare(binary.op, Box::new(left), Box::new(right));
            }
            _ => return self.refuse(binary.op, "this operator is not supported in a monoid"),
        };
        if assigns {
            // The first local on the left is the place's own. The others are in its indices.
            let (on_left, on_right) = self.mentions[first_mention..].split_at(left_mentions);
            if on_left.iter().skip(1).any(|local| on_right.contains(local)) {
                self.confirm_right_first(&mut left, is_by_reference, first_mutation, binary.op.span());
            }
            self.mutations.push(None);
            ExprKind::Assign { operator: Some(name), place: Box::new(left), value: Box::new(right) }
        } else {
            ExprKind::Operator(name, vec![left, right])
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

    fn struct_literal(&mut self, literal: &syn::ExprStruct) -> ExprKind {
        if literal.qself.is_some() || is_variant(&literal.path) {
            return self.refuse(&literal.path, "a monoid's enums have no fields; use a `#[monoid]` struct");
        }
        let fields = literal.fields.iter().map(|field| (field.member.clone(), self.operand(&field.expr))).collect();
        let rest = literal.rest.as_ref().map(|rest| self.boxed(rest));
        let hole = self.hole(literal.path.span(), HoleKind::Inferred);
        self.checks.push(Check::Record(TypeSlot::Hole(hole), literal.path.span()));
        ExprKind::Build(hole, Aggregate::Struct { path: literal.path.clone(), fields, rest })
    }
}

/// Whether a path reads as `Enum::Variant`.
pub fn is_variant(path: &syn::Path) -> bool {
    path.segments.iter().rev().nth(1).is_some_and(|owner| is_capitalised(&owner.ident))
}

fn is_literal(expr: &syn::Expr) -> bool {
    match bare(expr) {
        syn::Expr::Lit(_) => true,
        syn::Expr::Unary(unary) => is_literal(&unary.expr),
        syn::Expr::Block(block) => matches!(&block.block.stmts[..], [syn::Stmt::Expr(tail, None)] if is_literal(tail)),
        _ => false,
    }
}

/// The token that errors about an expression point at.
fn anchor(expr: &syn::Expr) -> Span {
    match expr {
        syn::Expr::Binary(binary) => binary.op.span(),
        syn::Expr::MethodCall(call) => call.method.span(),
        syn::Expr::Field(field) => field.member.span(),
        syn::Expr::Block(block) => block.block.brace_token.span.join(),
        syn::Expr::If(branch) => branch.if_token.span,
        syn::Expr::Match(branch) => branch.match_token.span,
        syn::Expr::ForLoop(repeat) => repeat.for_token.span,
        other => other.span(),
    }
}
