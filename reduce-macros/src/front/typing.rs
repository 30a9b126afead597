//! Follows types through slots, and lists the guesses that rustc is to confirm.

use proc_macro2::Span;

use super::function::Checker;
use super::{is_capitalised, last_name};
use crate::tree::{Access, Callee, Check, Expr, ExprKind, HoleKind, TypeSlot};

impl Checker<'_> {
    pub fn type_slot(&mut self, span: Span) -> TypeSlot {
        self.type_slots += 1;
        TypeSlot::Extra(self.type_slots - 1, span)
    }

    /// Adds the check that `make` builds around a new slot, and returns that slot.
    pub fn derived(&mut self, span: Span, make: impl FnOnce(TypeSlot) -> Check) -> TypeSlot {
        let slot = self.type_slot(span);
        self.checks.push(make(slot));
        slot
    }

    /// The slot of an expression's type, or of the type behind it if it is a reference. The reducer has none.
    pub fn type_of(&mut self, expr: &mut Expr) -> Option<TypeSlot> {
        let span = expr.span;
        if expr.ty.is_some() {
            return expr.ty;
        }
        Some(match &mut expr.kind {
            ExprKind::Constant(id) => match &self.holes[*id].kind {
                HoleKind::Named(path) => {
                    let path = path.clone();
                    self.derived(span, |slot| Check::Named(path, slot))
                }
                _ => TypeSlot::Hole(*id),
            },
            ExprKind::Local(local) if self.locals[local.id].is_reducer => return None,
            ExprKind::Local(local) => match local.shadowed {
                None => TypeSlot::Local(local.id, span),
                Some(hole) => self.derived(span, |slot| Check::Shadowed(hole, slot)),
            },
            ExprKind::Deref(inner) | ExprKind::Borrow { place: inner, .. } | ExprKind::Lent(_, inner) => {
                return self.type_of(inner);
            }
            ExprKind::Compare(..) | ExprKind::ShortCircuit { .. } => {
                self.derived(span, |slot| Check::Named(quote::quote!(true), slot))
            }
            ExprKind::Cast(id, ..) | ExprKind::Build(id, _) | ExprKind::Typed(id, _) => TypeSlot::Hole(*id),
            ExprKind::Call(..) | ExprKind::Operator(..) => *expr.ty.insert(self.type_slot(span)),
            // It was refused, or is a part of the reducer.
            _ => return None,
        })
    }

    /// Has rustc confirm that `path` names the function `real`, whatever its generics.
    pub fn confirm_standard(&mut self, path: &syn::Path, real: proc_macro2::TokenStream) {
        let mut plain = path.clone();
        plain.segments.iter_mut().for_each(|segment| segment.arguments = syn::PathArguments::None);
        self.checks.push(Check::Standard(plain, real));
    }

    /// Whether what the tree takes for a value can be a reference, as a const or a call can give one.
    pub fn may_be_a_reference(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Constant(id) => match &self.holes[*id].kind {
                HoleKind::Constant(value) => !matches!(
                    syn::parse2(value.clone()),
                    Ok(syn::Lit::Int(_)
                        | syn::Lit::Float(_)
                        | syn::Lit::Byte(_)
                        | syn::Lit::Char(_)
                        | syn::Lit::Bool(_))
                ),
                _ => true,
            },
            ExprKind::Call(call) => !matches!(call.callee, Callee::Fallible(..)),
            ExprKind::Local(local) => self.doubtful.contains(&local.id),
            ExprKind::Deref(inner) | ExprKind::Borrow { place: inner, .. } | ExprKind::Index(inner, _) => {
                self.may_be_a_reference(inner)
            }
            _ => false,
        }
    }

    pub fn is_reducer(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Local(local) => self.locals[local.id].is_reducer,
            ExprKind::Deref(inner) | ExprKind::Borrow { place: inner, .. } => self.is_reducer(inner),
            _ => false,
        }
    }

    pub fn access(&self, expr: &Expr) -> Access {
        expr.access(&self.locals)
    }

    pub fn field_type(&mut self, base: Option<TypeSlot>, access: Access, member: &syn::Member) -> Option<TypeSlot> {
        let (base, member) = (base?, member.clone());
        Some(self.derived(syn::spanned::Spanned::span(&member), |slot| Check::Field { base, access, member, slot }))
    }

    /// The variant that a path names, if it reads as `Enum::Variant`, `Ok` or `Err`. Otherwise `ty` is a struct.
    pub fn variant(&mut self, path: &syn::Path, ty: Option<TypeSlot>) -> Option<syn::Ident> {
        let is_qualified = path.segments.iter().rev().nth(1).is_some_and(|owner| is_capitalised(&owner.ident));
        let name = last_name(path);
        let is_of_result = !is_qualified && (name == "Ok" || name == "Err");
        if is_of_result {
            self.confirm_standard(path, quote::quote!(::core::result::Result::<(), ()>::#name));
        }
        let is_variant = is_qualified || is_of_result;
        let check = if is_variant { Check::Variants } else { Check::Record };
        self.checks.extend(ty.map(|ty| check(ty, syn::spanned::Spanned::span(path))));
        is_variant.then(|| last_name(path).clone())
    }

    /// The type of a field in a pattern, whose `variant` has been written where it is one.
    pub fn member_type(
        &mut self,
        base: Option<TypeSlot>,
        variant: Option<&syn::Path>,
        member: &syn::Member,
    ) -> Option<TypeSlot> {
        let Some(variant) = variant.cloned() else { return self.field_type(base, Access::Value, member) };
        let (base, member) = (base?, member.clone());
        Some(self.derived(syn::spanned::Spanned::span(&member), |slot| Check::VariantField {
            base,
            variant,
            member,
            slot,
        }))
    }

    pub fn element_type(&mut self, array: Option<TypeSlot>, span: Span) -> Option<TypeSlot> {
        array.map(|array| self.derived(span, |slot| Check::Element(array, slot)))
    }
}
