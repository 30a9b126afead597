//! Expressions that compute a value or name a place.

use std::fmt::Display;

use proc_macro2::Span;
use quote::ToTokens;
use syn::UnOp;
use syn::spanned::Spanned;

use super::function::Checker;
use super::insertion::{UNNAMED, insertion};
use super::{bare, last_name, types};
use crate::tree::{Aggregate, Block, Check, Erased, Expr, ExprKind, HoleKind, TypeSlot};

pub const QUALIFIED: &str = "a qualified path is not supported here; give the type an alias";

impl Checker<'_> {
    /// Checks an expression whose value is used by another.
    pub fn operand(&mut self, source: &syn::Expr) -> Expr {
        if let Some(call) = insertion(source) {
            return self.refuse(&call.method, UNNAMED).at(call.method.span());
        }
        let expr = self.expr(source);
        self.typed(expr)
    }

    /// Checks an operand that goes into a variable, a tuple or an `Option`.
    pub fn stored(&mut self, source: &syn::Expr) -> Expr {
        let expr = self.operand(source);
        self.erase(expr)
    }

    /// Checks an expression whose value leaves a block, a branch or a loop.
    pub fn branch(&mut self, source: &syn::Expr) -> Expr {
        let expr = self.expr(source);
        self.erase(expr)
    }

    pub fn finished(&self, kind: ExprKind, span: Span) -> Expr {
        Expr { erased: self.erased_in(&kind), ..kind.at(span) }
    }

    /// Gives control flow the temporary that it needs as an operand.
    pub fn typed(&mut self, expr: Expr) -> Expr {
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
            | ExprKind::Panic(_) => {
                let hole = self.hole(expr.span, HoleKind::Inferred);
                expr.wrapped(|inner| ExprKind::Typed(hole, inner))
            }
            _ => expr,
        }
    }

    pub fn boxed(&mut self, source: &syn::Expr) -> Box<Expr> {
        Box::new(self.operand(source))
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
        if let Some(call) = self.passing_iterators(source) {
            return call;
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
                let erased = match &field.member {
                    syn::Member::Unnamed(position) => base.erased.part(position.index as usize).clone(),
                    syn::Member::Named(_) => Erased::default(),
                };
                return Expr { span, ty, erased, kind: ExprKind::Field(Box::new(base), field.member.clone()) };
            }
            syn::Expr::Index(index) => return self.index(index, span),
            syn::Expr::Reference(borrow) if borrow.mutability.is_some() => {
                self.mutations.push(None);
                return Expr {
                    span,
                    ..self.operand(&borrow.expr).wrapped(|place| ExprKind::Borrow { mutable: true, place })
                };
            }
            syn::Expr::Reference(borrow) => {
                let place = self.place(&borrow.expr);
                return Expr { span, ..self.borrow(place) };
            }
            syn::Expr::Unary(syn::ExprUnary { op: UnOp::Deref(star), expr, .. })
                if !matches!(bare(expr), syn::Expr::Lit(_)) =>
            {
                return self.dereference(*star, expr, span);
            }
            syn::Expr::Unary(unary) => self.unary(unary),
            syn::Expr::Binary(binary) => return self.binary(binary, span),
            syn::Expr::Assign(assign) => {
                self.mutations.push(None);
                let (value, place) = (Box::new(self.stored(&assign.right)), self.boxed(&assign.left));
                self.note_assignment(&place, &value.erased);
                ExprKind::Assign { operator: None, value, place }
            }
            // The target type decides the type of a literal under a cast, so they stay together.
            syn::Expr::Cast(cast) if is_literal(&cast.expr) => self.constant(cast),
            syn::Expr::Cast(cast) => {
                ExprKind::Cast(self.hole(cast.ty.span(), HoleKind::Inferred), self.boxed(&cast.expr), cast.ty.clone())
            }
            syn::Expr::Tuple(tuple) => {
                let items = tuple.elems.iter().map(|item| self.stored(item)).collect();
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
        self.finished(kind, span)
    }

    fn index(&mut self, index: &syn::ExprIndex, span: Span) -> Expr {
        let mut array = Box::new(self.place(&index.expr));
        let (array_type, element) = (self.type_of(&mut array), array.erased.part(0).clone());
        let syn::Expr::Range(range) = bare(&index.index) else {
            let ty = self.element_type(array_type, span);
            return Expr { span, ty, erased: element, kind: ExprKind::Index(array, self.boxed(&index.index)) };
        };
        let ty = array_type.map(|array| self.derived(span, |slot| Check::Slice(array, slot)));
        let [start, end] = [&range.start, &range.end].map(|bound| bound.as_ref().map(|bound| self.boxed(bound)));
        let inclusive = matches!(range.limits, syn::RangeLimits::Closed(_));
        Expr { span, ty, erased: Erased::holding(element), kind: ExprKind::Slice { array, start, end, inclusive } }
    }

    fn dereference(&mut self, star: syn::Token![*], source: &syn::Expr, span: Span) -> Expr {
        let earlier_errors = self.report.count();
        let mut inner = self.operand(source);
        if let Some(erased) = self.peel(&inner.erased, self.access(&inner)) {
            return Expr { erased, ..inner };
        }
        // A const can be a reference to an array or a slice.
        if matches!(inner.kind, ExprKind::Constant(_)) {
            let ty = self.type_of(&mut inner);
            self.element_type(ty, inner.span);
            return inner.wrapped(ExprKind::Deref);
        }
        // The method may be that of a type that has been refused already.
        if matches!(inner.kind, ExprKind::Call(_)) {
            let ty = self.type_of(&mut inner);
            self.checks.extend(ty.map(|ty| Check::Dereference(ty, star.span)));
        } else if !self.access(&inner).is_reference() && self.report.count() == earlier_errors {
            let message = "`*` in a monoid needs a reference; match a `&mut` outside any tuple, or name the field that a `Deref` leads to";
            return self.refuse(star, message).at(span);
        }
        Expr { span, ..inner.wrapped(ExprKind::Deref) }
    }

    fn literal(&mut self, literal: &syn::ExprLit) -> ExprKind {
        match literal.lit {
            syn::Lit::CStr(_) => {
                self.refuse(literal, "C strings are not supported in a monoid; use bytes, as in `b\"text\"`")
            }
            syn::Lit::ByteStr(_) => {
                let bytes = self.constant(&quote::quote_spanned!(literal.span()=> *#literal)).at(literal.span());
                self.borrow(bytes).kind
            }
            _ => self.constant(literal),
        }
    }

    fn path(&mut self, path: &syn::ExprPath) -> ExprKind {
        if self.inlined(&path.clone().into()).is_some() {
            let message = "a closure or an iterator is not a value in a monoid; call it, or pass it as an argument";
            return self.refuse(path, message);
        }
        let local = path.path.get_ident().filter(|_| path.qself.is_none()).and_then(|name| self.lookup(name));
        local.map_or_else(|| self.constant(path), ExprKind::Local)
    }

    /// A field of a heap type has had its error, so its `Vec::new()` needs none.
    pub fn field_value(&mut self, source: &syn::Expr) -> Expr {
        let is_new = |function: &syn::Expr| matches!(function, syn::Expr::Path(path) if types::heap_type_in(&path.path).is_some());
        match bare(source) {
            syn::Expr::Call(call) if call.args.is_empty() && is_new(&call.func) => {
                let private = self.runtime.private(call.span());
                self.constant(&quote::quote_spanned!(call.span()=> #private::checks::on_the_heap())).at(call.span())
            }
            _ => self.operand(source),
        }
    }

    fn struct_literal(&mut self, literal: &syn::ExprStruct) -> ExprKind {
        if literal.qself.is_some() {
            return self.refuse(&literal.path, QUALIFIED);
        }
        let fields = literal.fields.iter().map(|field| (field.member.clone(), self.field_value(&field.expr))).collect();
        let rest = literal.rest.as_ref().map(|rest| self.boxed(rest));
        let hole = self.hole(literal.path.span(), HoleKind::Inferred);
        let variant = self.variant(&literal.path, Some(TypeSlot::Hole(hole)));
        ExprKind::Build(hole, Aggregate::Struct { path: literal.path.clone(), variant, fields, rest })
    }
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
