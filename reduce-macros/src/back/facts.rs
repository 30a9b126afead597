//! Hands the runtime what large states need of a function: its form for a warp, and what `analysis` has shown.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::cuda::{self, Form, member_name};
use crate::analysis::updates::{Guard, Operator, Updates};
use crate::analysis::{index, joins, slotwise, updates};
use crate::tree::{Body, Passing, Role, Runtime};

/// Statements that follow the function's definition in the translation `out`.
pub fn emit(role: Option<Role>, body: &Body, out: &Ident, fills: &Ident, runtime: &Runtime) -> Option<TokenStream> {
    let state = || match body.parameters[0].passing {
        Passing::Mutable(ty) => Some(ty),
        _ => None,
    };
    let facts = match role {
        // No schedule for large states calls it.
        Some(Role::JoinParallel) => return None,
        Some(Role::Accumulate) => state().zip(updates::of(body)).map(|(state, updates)| {
            let facts = accumulation(body, state, &updates, runtime);
            quote!(#out.note_accumulate(&#facts, &#fills);)
        }),
        Some(Role::Join) => state().zip(joins::of(body)).map(|(state, steps)| {
            let (head, texts) = cuda::emit_steps(body);
            let steps = steps.iter().zip(texts).map(|(step, text)| {
                let (members, delegation) = (&step.members, optional(step.delegation));
                quote!(#runtime::facts::Step { members: &[#(#members),*], delegation: #delegation, text: #text })
            });
            quote!(#out.note_join(&#runtime::facts::Join { state: #state, head: #head, steps: &[#(#steps),*] }, &#fills);)
        }),
        Some(Role::StoreSelected) => {
            slotwise::of_function(body).filter(|found| found.readers.is_empty()).map(|_| quote!(#out.note_slotwise();))
        }
        _ => None,
    };
    let callees = (role == Some(Role::Accumulate)).then(|| index::passed_to(body)).flatten();
    let index = callees.map(|holes| quote!(#out.note_index_passed_to(&[#(#holes),*], &#fills);));
    let template = cuda::emit(body, Form::Warp);
    Some(quote!(#out.define_for_warps(#template, &#fills); #facts #index))
}

fn optional(hole: Option<usize>) -> TokenStream {
    hole.map_or_else(|| quote!(::core::option::Option::None), |hole| quote!(::core::option::Option::Some(#hole)))
}

fn accumulation(body: &Body, state: usize, found: &Updates<'_>, runtime: &Runtime) -> TokenStream {
    let fields = found.fields.iter().map(|field| {
        let usage = match (&field.updates[..], &field.delegations[..]) {
            _ if field.has_other_uses => quote!(Other),
            ([], [(_, call)]) => {
                let hole = call.hole;
                quote!(Delegated(#hole))
            }
            (updates, []) => {
                let updates = updates.iter().map(|update| match (update.operator, update.depth) {
                    (Operator::Named(name), depth) => quote!((#runtime::facts::Operator::Named(#name), #depth)),
                    (Operator::Callee(hole), depth) => quote!((#runtime::facts::Operator::Callee(#hole), #depth)),
                });
                quote!(Updated(&[#(#updates),*]))
            }
            _ => quote!(Other),
        };
        let member = member_name(field.member);
        quote!((#member, #runtime::facts::Usage::#usage))
    });
    let guards = found.guards.iter().map(|guard| match guard {
        Guard::Same(first, second) => quote!(#runtime::facts::Guard::Same(#first, #second)),
        Guard::Reads(hole) => quote!(#runtime::facts::Guard::Reads(#hole)),
        Guard::BuiltIn(hole) => quote!(#runtime::facts::Guard::BuiltIn(#hole)),
        Guard::Length(hole) => quote!(#runtime::facts::Guard::Length(#hole)),
    });
    let (template, mut is_straight) = (cuda::emit(body, Form::Split(found)), true);
    for expr in body.block.exprs() {
        expr.visit(&mut |expr| is_straight &= !expr.repeats());
    }
    quote!(#runtime::facts::Accumulate { state: #state, fields: &[#(#fields),*], guards: &[#(#guards),*], is_straight: #is_straight, template: #template })
}
