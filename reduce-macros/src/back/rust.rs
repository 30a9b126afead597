//! A body as Rust: operators become wrapping functions, and each hole passes through its slot.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;

use super::checks::form;
use super::functions::parameter_types;
use super::{cuda, facts, inline, unsupported};
use crate::tree::{
    Access, Aggregate, Block, Body, Call, Condition, Expr, ExprKind, ForLoop, Function, HoleId, HoleKind, LabelId,
    Lambda, LambdaParameter, LocalId, Operation, Runtime, Sequence, Shape, Statement, TypeSlot, iterated,
};

pub fn emit(function: &Function, body: &Body, call: &Ident, runtime: &Runtime) -> TokenStream {
    let (writer, here) = (Writer { body, runtime }, Span::call_site());
    let [out, fills_name, result] = ["out", "fills", "result"].map(|name| own(name, here));
    // The signature's types come before the body's items, which could hide the names in them.
    let written = body.holes.iter().enumerate().filter_map(|(id, hole)| {
        let (HoleKind::Written(ty), slot) = (&hole.kind, writer.slot(id)) else { return None };
        Some(quote!(let #slot = #runtime::Slot::<#ty>::NEW;))
    });
    let holes = (0..body.holes.len()).flat_map(|id| match body.holes[id].kind {
        HoleKind::Written(_) | HoleKind::Named(_) | HoleKind::Local { .. } => vec![],
        HoleKind::Helper(_) => vec![writer.slot(id), writer.function_slot(id)],
        _ => vec![writer.slot(id)],
    });
    let locals = (0..body.locals.len()).filter(|&id| writer.is_tied(id)).map(|id| TypeSlot::Local(id, here));
    let extras = (0..body.type_slots).map(|number| TypeSlot::Extra(number, here));
    let slots = holes.chain(locals.chain(extras).map(|slot| writer.type_slot(slot)));
    let fills = (0..body.holes.len()).map(|id| writer.fill(id, &out));
    let patterns = body.parameters.iter().map(|parameter| &parameter.pattern.tokens);
    let iterators = patterns.clone().zip(parameter_types(&function.signature)).filter(|(_, ty)| iterated(ty).is_some());
    let iterators = iterators.map(|(name, _)| quote!(let mut #name = #runtime::steps::next_item(#name);));
    let ties = writer.ties(body.parameters.iter().flat_map(|parameter| parameter.pattern.shape.bindings()));
    let (name, template) = (function.signature.ident.unraw().to_string(), cuda::emit(body, cuda::Form::Thread));
    // A GPU calls a function that is marked as rare, and inlines any other.
    let is_cold = function.attributes.iter().any(|attribute| attribute.path().is_ident("cold"));
    let template = if is_cold { template.replacen("RT_FN", "RT_CALLED_FN", 1) } else { template };
    let facts = facts::emit(function.role, body, &out, &fills_name, runtime);
    let (items, block, checks, output) =
        (&body.items, writer.block(&body.block), writer.checks(), writer.slot(body.output));
    let returning = if body.returns_a_slice { quote!(of(#block)) } else { quote!(returning(#output, #block)) };
    let last_resort = unsupported::twins(body, runtime);
    let own_trait = function.role.map(|_| quote!(use #runtime::ReduceOp as _;));
    quote! {
        #(#written)*
        {
            use #runtime::methods::*;
            #own_trait
            #last_resort
            #(#items)*
            #(let #slots = #runtime::Slot::NEW;)*
            if __Mode::DESCRIBES {
                return #call.described(|#out| {
                    let #fills_name = [#(#fills),*];
                    #out.define(#name, #template, &#fills_name);
                    #facts
                });
            }
            let (#(#patterns,)*) = #call.value();
            #(#iterators)*
            #ties
            let #result = #runtime::Call::#returning;
            #checks
            #result
        }
    }
}

/// A name of the macro's own, which the user's names cannot hide.
pub(super) fn own(name: &str, at: Span) -> Ident {
    Ident::new(name, Span::mixed_site().located_at(at))
}

pub(super) fn as_an_iterator(closure: &TokenStream, span: Span) -> TokenStream {
    quote_spanned!(span=> ::core::iter::from_fn(#closure))
}

fn alias(id: LocalId, number: usize) -> Ident {
    format_ident!("__local{id}_{number}")
}

fn label(id: LabelId) -> syn::Lifetime {
    syn::Lifetime::new(&format!("'label{id}"), Span::mixed_site())
}

pub(super) struct Writer<'a> {
    pub body: &'a Body,
    pub runtime: &'a Runtime,
}

impl Writer<'_> {
    pub(super) fn slot(&self, id: HoleId) -> Ident {
        own(&format!("slot{id}"), self.body.holes[id].span)
    }

    pub(super) fn type_slot(&self, slot: TypeSlot) -> Ident {
        match slot {
            TypeSlot::Hole(id) => self.slot(id),
            TypeSlot::Local(id, span) => own(&format!("local{id}"), span),
            TypeSlot::Extra(number, span) => own(&format!("type{number}"), span),
        }
    }

    fn is_tied(&self, id: LocalId) -> bool {
        let local = &self.body.locals[id];
        local.deferred.is_some() || (local.is_used && !local.is_reducer)
    }

    /// Gives each local's slot its type, and confirms that the local is a reference only if it was taken for one.
    fn ties(&self, locals: impl IntoIterator<Item = LocalId>) -> Option<TokenStream> {
        let tie = |id: LocalId| {
            let local = &self.body.locals[id];
            let (span, name) = (local.name.span(), spelled(&local.name));
            let (private, slot) = (self.runtime.private(span), self.type_slot(TypeSlot::Local(id, span)));
            let binds = match local.access {
                Access::Value => Ident::new("binds_value", span),
                Access::Shared => Ident::new("binds_shared", span),
                Access::Mutable => Ident::new("binds_mutable", span),
            };
            let tie = quote_spanned!(span=> #private::checks::#binds(#slot, &#name););
            // The assignment leads nowhere, so it does not count as the local's one assignment.
            let deferred = local.deferred.map(|hole| self.slot(hole));
            deferred.map_or_else(|| tie.clone(), |hole| quote!(#name = #hole.value(); #tie loop {}))
        };
        // A name in a macro's body means what it means here, whatever hides it later.
        let aliases = |&id: &LocalId| {
            let names = self.body.locals[id].aliases.iter().enumerate();
            names
                .map(move |(number, name)| (alias(id, number), name))
                .map(|(alias, name)| quote!(macro_rules! #alias { () => { #name } }))
        };
        let locals: Vec<_> = locals.into_iter().filter(|&id| self.is_tied(id)).collect();
        let (ties, aliases) = (locals.iter().copied().map(tie), locals.iter().flat_map(aliases));
        (!locals.is_empty()).then(|| quote!(if false { #(#ties)* } #(#aliases)*))
    }

    pub(super) fn function_slot(&self, id: HoleId) -> Ident {
        own(&format!("function{id}"), self.body.holes[id].span)
    }

    fn fill(&self, id: HoleId, out: &Ident) -> TokenStream {
        let (slot, span) = (self.slot(id), self.body.holes[id].span);
        let constant = Ident::new(if self.body.holes[id].is_borrowed { "borrowed" } else { "constant" }, span);
        match &self.body.holes[id].kind {
            HoleKind::Inferred => quote_spanned!(span=> #out.type_in(#slot)),
            HoleKind::Written(ty) => quote_spanned!(ty.span()=> #out.type_in(#slot)),
            HoleKind::Local { name, candidates } => {
                let (runtime, form) = (self.runtime, |&id: &LocalId| form(self.body.locals[id].access, self.runtime));
                let names = candidates.iter().map(|&id| &self.body.locals[id].name);
                let in_c = candidates.iter().map(|&id| cuda::local_name(self.body, id));
                let (forms, guess) = (candidates.iter().map(form), candidates.last().map(form));
                quote!({
                    #(#[allow(unused_variables)] let #names = #runtime::checks::Local(#in_c, #forms);)*
                    #name.taken_as(#guess)
                })
            }
            HoleKind::Constant(value) => quote_spanned!(span=> #out.#constant(#slot.is(#value))),
            HoleKind::Named(value) => quote_spanned!(span=> #out.#constant(#value)),
            HoleKind::Callee(name) => {
                let name = name.unraw().to_string();
                quote_spanned!(span=> #out.callee(::core::convert::identity(#slot), #name))
            }
            HoleKind::Helper(name) => {
                let (name, function) = (name.unraw().to_string(), self.function_slot(id));
                quote_spanned!(span=> #out.helper(#slot, #function, #name))
            }
        }
    }

    fn through(&self, id: HoleId, value: impl ToTokens) -> TokenStream {
        let slot = self.slot(id);
        quote_spanned!(self.body.holes[id].span=> #slot.is(#value))
    }

    fn block(&self, block: &Block) -> TokenStream {
        let statements = block.statements.iter().map(|statement| match statement {
            Statement::Expr(expr) => {
                let expr = self.expr(expr);
                quote!(#expr;)
            }
            Statement::Let { pattern, annotation, value, otherwise } => {
                let (ties, pattern, annotation) =
                    (self.ties(pattern.shape.bindings()), &pattern.tokens, annotation.iter());
                let value = value.iter().map(|value| self.expr(value));
                let otherwise = otherwise.iter().map(|block| self.block(block));
                quote!(let #pattern #(: #annotation)* #(= #value)* #(else #otherwise)*; #ties)
            }
        });
        let tail = block.tail.as_ref().map(|tail| self.expr(tail));
        quote!({ #(#statements)* #tail })
    }

    fn all(&self, exprs: &[Expr]) -> Vec<TokenStream> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    /// Any result can stand as an operand: nothing that binds loosely is left unparenthesised.
    fn expr(&self, expr: &Expr) -> TokenStream {
        let span = expr.span;
        let private = self.runtime.private(span);
        match &expr.kind {
            ExprKind::Constant(id) => match &self.body.holes[*id].kind {
                HoleKind::Constant(value) => self.through(*id, value),
                HoleKind::Named(path) => path.clone(),
                _ => unreachable!("a constant's hole holds its value"),
            },
            ExprKind::Local(local) => match local.alias.map(|number| alias(local.id, number)) {
                Some(alias) => quote!((#alias!())),
                None => spelled(&local.name).into_token_stream(),
            },
            ExprKind::Field(base, member) => {
                let base = self.expr(base);
                quote_spanned!(span=> #base.#member)
            }
            ExprKind::Index(base, index) => {
                let (base, index) = (self.expr(base), self.expr(index));
                quote_spanned!(span=> #base[#private::operators::index(#index)])
            }
            ExprKind::Slice { array, start, end, inclusive } => {
                let [start, end] = [start, end].map(|bound| bound.as_ref().map(|bound| self.expr(bound)));
                let (array, dots) = (self.expr(array), if *inclusive { quote!(..=) } else { quote!(..) });
                quote_spanned!(span=> #array[#start #dots #end])
            }
            ExprKind::Deref(inner) => {
                let inner = self.expr(inner);
                quote_spanned!(span=> (*#inner))
            }
            ExprKind::Borrow { mutable, place } => {
                let (mutable, place) = (mutable.then(|| quote_spanned!(span=> mut)), self.expr(place));
                quote_spanned!(span=> (&#mutable #place))
            }
            ExprKind::Operator(Operation { name, hole }, operands) => {
                let holder = Ident::new(if operands.len() == 1 { "Operand" } else { "Operands" }, span);
                let (name, slot, operands) = (Ident::new(name, span), self.slot(*hole), self.all(operands));
                self.tied(expr, quote_spanned!(span=> #private::overloads::#holder(#(#operands,)* #slot).#name()))
            }
            ExprKind::Compare(operator, left, right) => {
                let (left, right) = (self.expr(left), self.expr(right));
                let name = match operator {
                    syn::BinOp::Lt(_) => "lt",
                    syn::BinOp::Le(_) => "le",
                    syn::BinOp::Gt(_) => "gt",
                    syn::BinOp::Ge(_) => "ge",
                    syn::BinOp::Eq(_) => "eq",
                    _ => "ne",
                };
                let name = Ident::new(name, span);
                quote_spanned!(span=> #private::operators::#name(#left, #right))
            }
            ExprKind::ShortCircuit { all, left, right } => {
                let (left, right) = (self.expr(left), self.expr(right));
                if *all { quote_spanned!(span=> (#left && #right)) } else { quote_spanned!(span=> (#left || #right)) }
            }
            ExprKind::Assign { operator, place, value } => self.assign(*operator, place, value, span),
            ExprKind::Cast(id, value, ty) => {
                let value = self.expr(value);
                self.through(*id, quote_spanned!(span=> #value as #ty))
            }
            ExprKind::Build(id, aggregate) => self.through(*id, self.aggregate(aggregate, span)),
            ExprKind::Call(Call { hole, callee, arguments, probe }) => {
                let mut written = self.all(arguments);
                let probe = probe.and_then(|probe| self.probe(probe, &arguments[0], &mut written[0]));
                let call = self.twin_call(*hole, callee, &written, span);
                self.tied(expr, probe.map_or_else(|| call.clone(), |probe| quote!(({ #probe }, #call).1)))
            }
            ExprKind::Lent(guess, inner) => {
                let (guess, inner) = (self.type_slot(*guess), self.expr(inner));
                quote_spanned!(span=> #guess.passed_on(&#inner))
            }
            ExprKind::Lambda(lambda) => self.lambda(lambda, span),
            ExprKind::Typed(id, inner) => self.through(*id, self.expr(inner)),
            _ => {
                let control = self.control(expr);
                quote_spanned!(span=> (#control))
            }
        }
    }

    fn lambda(&self, lambda: &Lambda, span: Span) -> TokenStream {
        let name = |parameter: &LambdaParameter| &self.body.locals[parameter.local].name;
        let heads = lambda.parameters.iter().map(|parameter| {
            let (name, annotation) = (name(parameter), parameter.annotation.iter());
            quote!(#name #(: #annotation)*)
        });
        let copies = lambda.parameters.iter().filter_map(|parameter| {
            let (name, given) = (name(parameter), self.type_slot(parameter.given?));
            Some(quote_spanned!(name.span()=> let #name = #given.is(#name).received_by_a_closure();))
        });
        let ties = self.ties(lambda.parameters.iter().map(|parameter| parameter.local));
        let (inline, result) = (inline(), self.through(lambda.output, self.expr(&lambda.body)));
        let closure = quote_spanned!(span=> #inline |#(#heads),*| { #(#copies)* #ties #result });
        if lambda.is_iterator { as_an_iterator(&closure, span) } else { closure }
    }

    /// Passes a result through the slot of its type, if a check needs that.
    fn tied(&self, expr: &Expr, written: TokenStream) -> TokenStream {
        let slot = expr.ty.map(|slot| self.type_slot(slot));
        slot.map_or_else(|| written.clone(), |slot| quote_spanned!(expr.span=> #slot.is(#written)))
    }

    /// Puts a `LiteralProbe` where plain Rust looks for a method: inside a value, or else as a statement to go
    /// before the call, since a place has to stay one.
    fn probe(&self, slot: TypeSlot, receiver: &Expr, written: &mut TokenStream) -> Option<TokenStream> {
        let (runtime, slot) = (self.runtime, self.type_slot(slot));
        let probe = |reference| {
            quote!(if false {
                use #runtime::resolution::LiteralProbe as _;
                let _ = #slot.is(#runtime::checks::peek(#reference).to_ne_bytes());
            })
        };
        match receiver.kind {
            _ if receiver.access(&self.body.locals).is_reference() => Some(probe(quote!(&*#written))),
            ExprKind::Local(_)
            | ExprKind::Field(..)
            | ExprKind::Index(..)
            | ExprKind::Slice { .. }
            | ExprKind::Deref(_) => Some(probe(quote!(&#written))),
            _ => {
                let value = own("__receiver", Span::call_site());
                let probe = probe(quote!(&#value));
                // Unlike a `let`, this keeps the temporaries that a returned slice borrows.
                *written = quote!((match #written { #value => { #probe #value } }));
                None
            }
        }
    }

    fn assign(&self, operator: Option<Operation>, place: &Expr, value: &Expr, span: Span) -> TokenStream {
        let private = self.runtime.private(span);
        let (target, value) = (self.expr(place), self.expr(value));
        let Some(Operation { name, hole }) = operator else {
            return quote_spanned!(span=> (#target = #private::operators::assignable(#value)));
        };
        let (name, slot, right) = (Ident::new(name, span), self.slot(hole), own("right", span));
        quote_spanned!(span=> ({
            let #right = #value;
            #private::overloads::Assignment(&mut #target, #right, #slot).#name();
        }))
    }

    fn aggregate(&self, aggregate: &Aggregate, span: Span) -> TokenStream {
        match aggregate {
            Aggregate::Tuple(items) => {
                let items = self.all(items);
                quote_spanned!(span=> (#(#items,)*))
            }
            Aggregate::Array(items) => {
                let items = self.all(items);
                quote_spanned!(span=> [#(#items),*])
            }
            Aggregate::Repeat(item, length) => {
                let item = self.expr(item);
                quote_spanned!(span=> [#item; #length])
            }
            Aggregate::Some(value) => {
                let value = self.expr(value);
                quote_spanned!(span=> ::core::option::Option::Some(#value))
            }
            Aggregate::Struct { path, fields, rest, .. } => {
                let (members, values): (Vec<_>, Vec<_>) =
                    fields.iter().map(|(member, value)| (member, self.expr(value))).unzip();
                let rest = rest.iter().map(|rest| self.expr(rest));
                quote_spanned!(span=> #path { #(#members: #values,)* #(..#rest)* })
            }
        }
    }

    /// The chain that follows the pattern `first`, and the ties that are left for the code that it guards.
    fn conditions(&self, first: &Shape, conditions: &[Condition]) -> (TokenStream, Option<TokenStream>) {
        let mut ties = self.ties(first.bindings());
        let links = conditions.iter().map(|condition| match condition {
            Condition::Test(test) => self.expr(test),
            Condition::Let(pattern, subject) => {
                // This link could hide the locals before it.
                let earlier = std::mem::replace(&mut ties, self.ties(pattern.shape.bindings())).into_iter();
                let (pattern, subject) = (&pattern.tokens, self.expr(subject));
                quote_spanned!(Span::mixed_site()=> #(({ #earlier true }) &&)* let #pattern = (#subject))
            }
        });
        (quote!(#(#links)&&*), ties)
    }

    fn control(&self, expr: &Expr) -> TokenStream {
        let span = match &expr.kind {
            // The macro writes `let` chains of its own, which need its edition.
            ExprKind::If(conditions, ..) | ExprKind::Loop(_, conditions, _) if conditions.len() > 1 => {
                Span::mixed_site().located_at(expr.span)
            }
            _ => expr.span,
        };
        let optional = |value: &Option<Box<Expr>>| value.as_ref().map(|value| self.expr(value));
        match &expr.kind {
            ExprKind::Block(name, block) => {
                let (name, block) = (name.iter().map(|name| label(*name)), self.block(block));
                quote_spanned!(span=> #(#name:)* #block)
            }
            ExprKind::If(conditions, then, otherwise) => {
                let ((conditions, ties), then, otherwise) =
                    (self.conditions(&Shape::Any, conditions), self.block(then), optional(otherwise).into_iter());
                quote_spanned!(span=> if #conditions { #ties #then } #(else { #otherwise })*)
            }
            ExprKind::Match(subject, arms) => {
                let subject = self.expr(subject);
                let arms = arms.iter().map(|arm| {
                    let (guard, ties) = self.conditions(&arm.pattern.shape, &arm.guard);
                    let guard = (!guard.is_empty()).then_some(guard).into_iter();
                    let (pattern, value) = (&arm.pattern.tokens, self.expr(&arm.value));
                    quote!(#pattern #(if #guard)* => { #ties #value })
                });
                quote_spanned!(span=> match #subject { #(#arms)* })
            }
            ExprKind::Loop(name, conditions, block) => {
                let (name, (test, ties), block) =
                    (label(*name), self.conditions(&Shape::Any, conditions), self.block(block));
                if conditions.is_empty() {
                    quote_spanned!(span=> #name: loop #block)
                } else {
                    quote_spanned!(span=> #name: while #test { #ties #block })
                }
            }
            ExprKind::For(repeat) => self.for_loop(repeat, span),
            ExprKind::Break(id, value) => {
                let (name, value) = (label(*id), optional(value));
                quote_spanned!(span=> break #name #value)
            }
            ExprKind::Continue(id) => {
                let name = label(*id);
                quote_spanned!(span=> continue #name)
            }
            ExprKind::Return(value) => {
                let value = optional(value).unwrap_or_else(|| quote_spanned!(span=> ()));
                let private = self.runtime.private(span);
                quote_spanned!(span=> return #private::Call::of(#value))
            }
            // The closure proves that the macro never comes back, whoever wrote it and whatever its arguments do.
            ExprKind::Panic(call) => {
                let call = rename_self(call.to_token_stream());
                quote_spanned!(span=> (|| -> ! { #call })())
            }
            _ => unreachable!("`expr` emits everything that is not control flow"),
        }
    }

    fn for_loop(&self, repeat: &ForLoop, span: Span) -> TokenStream {
        let (pattern, sequence, block) = (&repeat.pattern, self.sequence(&repeat.sequence), self.block(&repeat.block));
        let ties = self.ties(repeat.bindings.iter().copied());
        let block = quote!({ #ties #block });
        if repeat.unroll {
            let (private, inline) = (self.runtime.private(span), inline());
            let body = quote_spanned!(span=> #inline |#pattern| #block);
            if let Sequence::Range { start, end, inclusive: false, .. } = &repeat.sequence {
                let (start, end) = (self.expr(start), self.expr(end));
                return quote_spanned!(span=> #private::loops::unrolled_range(#start, #end, #body));
            }
            return quote_spanned!(span=> #private::loops::unrolled(#sequence, #body));
        }
        let name = label(repeat.label);
        quote_spanned!(span=> #name: for #pattern in #sequence #block)
    }

    fn sequence(&self, sequence: &Sequence) -> TokenStream {
        let adapt = |inner: &Sequence, method: &str, argument: Option<TokenStream>| {
            let (inner, method) = (self.sequence(inner), format_ident!("{method}"));
            quote!(::core::iter::Iterator::#method(#inner, #argument))
        };
        match sequence {
            Sequence::Range { start, end, inclusive, .. } => {
                let private = self.runtime.private(start.span);
                let (span, start, end) = (start.span, self.expr(start), self.expr(end));
                let dots = if *inclusive { quote!(..=) } else { quote!(..) };
                quote_spanned!(span=> (#private::loops::integer(#start) #dots #end))
            }
            Sequence::Array { array, access, .. } => {
                let is_reference = array.access(&self.body.locals).is_reference();
                let (span, private, array) = (array.span, self.runtime.private(array.span), self.expr(array));
                match access {
                    Access::Value if is_reference => quote_spanned!(span=> #private::loops::Walk::walk(#array)),
                    Access::Value => quote_spanned!(span=> #private::loops::WalkValues::walk(#array)),
                    Access::Shared => quote_spanned!(span=> #array.iter_marked_with_monoid()),
                    Access::Mutable => quote_spanned!(span=> #array.iter_mut_marked_with_monoid()),
                }
            }
            Sequence::Rev(inner) => adapt(inner, "rev", None),
            Sequence::Copied(inner) => adapt(inner, "copied", None),
            Sequence::Enumerate(_, inner) => adapt(inner, "enumerate", None),
            Sequence::StepBy(inner, step) => adapt(inner, "step_by", Some(self.expr(step))),
            Sequence::Skip(inner, count) => adapt(inner, "skip", Some(self.expr(count))),
            Sequence::Take(inner, count) => adapt(inner, "take", Some(self.expr(count))),
            Sequence::Zip(left, right) => adapt(left, "zip", Some(self.sequence(right))),
        }
    }
}

/// The user's own token, so that rustc resolves it with its hygiene. The hidden function knows `self` as `this`.
fn spelled(name: &Ident) -> Ident {
    if name == "self" { own("this", name.span()) } else { name.clone() }
}

/// A panic's message may mention `self`.
fn rename_self(tokens: TokenStream) -> TokenStream {
    let rename = |token| match token {
        TokenTree::Ident(name) => spelled(&name).into(),
        TokenTree::Group(group) => Group::new(group.delimiter(), rename_self(group.stream())).into(),
        other => other,
    };
    tokens.into_iter().map(rename).collect()
}
