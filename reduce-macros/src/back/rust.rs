//! A body as Rust: operators become wrapping functions, and each hole passes through its slot.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;

use super::{cuda, inline, twin};
use crate::tree::{
    Access, Aggregate, Block, Body, Callee, Condition, Expr, ExprKind, ForLoop, Function, HoleId, HoleKind, LabelId,
    LocalId, Runtime, Sequence, Statement,
};

pub fn emit(function: &Function, body: &Body, call: &Ident, runtime: &Runtime) -> TokenStream {
    let writer = Writer { body, runtime };
    let out = own("out", Span::call_site());
    let slots = (0..body.holes.len()).flat_map(|id| match body.holes[id].kind {
        HoleKind::Written(_) | HoleKind::Named(_) => vec![],
        HoleKind::Helper(_) => vec![writer.slot(id), writer.function_slot(id)],
        _ => vec![writer.slot(id)],
    });
    let fills = (0..body.holes.len()).map(|id| writer.fill(id, &out));
    let patterns = body.parameters.iter().map(|parameter| &parameter.pattern.tokens);
    let (name, template) = (function.signature.ident.unraw().to_string(), cuda::emit(body));
    let (items, block) = (&body.items, writer.block(&body.block));
    let fills_name = own("fills", Span::call_site());
    quote! {
        use #runtime::methods::*;
        #(#items)*
        #(let #slots = #runtime::Slot::NEW;)*
        if __Mode::DESCRIBES {
            return #call.described(|#out| {
                let #fills_name = [#(#fills),*];
                #out.define(#name, #template, &#fills_name);
            });
        }
        let (#(#patterns,)*) = #call.value();
        #runtime::Call::of(#block)
    }
}

/// A name of the macro's own, which the user's names cannot hide.
fn own(name: &str, at: Span) -> Ident {
    Ident::new(name, Span::mixed_site().located_at(at))
}

fn label(id: LabelId) -> syn::Lifetime {
    syn::Lifetime::new(&format!("'label{id}"), Span::mixed_site())
}

struct Writer<'a> {
    body: &'a Body,
    runtime: &'a Runtime,
}

impl Writer<'_> {
    fn slot(&self, id: HoleId) -> Ident {
        own(&format!("slot{id}"), self.body.holes[id].span)
    }

    fn function_slot(&self, id: HoleId) -> Ident {
        own(&format!("function{id}"), self.body.holes[id].span)
    }

    fn fill(&self, id: HoleId, out: &Ident) -> TokenStream {
        let (slot, span) = (self.slot(id), self.body.holes[id].span);
        match &self.body.holes[id].kind {
            HoleKind::Inferred => quote_spanned!(span=> #out.type_in(#slot)),
            HoleKind::Written(ty) => quote_spanned!(span=> #out.type_of::<#ty>()),
            HoleKind::Constant(value) => quote_spanned!(span=> #out.constant(#slot.is(#value))),
            HoleKind::Named(value) => quote_spanned!(span=> #out.constant(#value)),
            HoleKind::Callee(name) => {
                let name = name.unraw().to_string();
                quote_spanned!(span=> #out.callee(#slot, #name))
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

    /// Resolves like the binding that the checker found, so that both back ends read one local.
    fn local(&self, id: LocalId, at: Span) -> Ident {
        let mut name = self.body.locals[id].name.clone();
        if name == "self" {
            return own("this", at);
        }
        name.set_span(name.span().located_at(at));
        name
    }

    fn block(&self, block: &Block) -> TokenStream {
        let statements = block.statements.iter().map(|statement| match statement {
            Statement::Expr(expr) => {
                let expr = self.expr(expr);
                quote!(#expr;)
            }
            Statement::Let { pattern, annotation, value, otherwise } => {
                let (pattern, annotation) = (&pattern.tokens, annotation.iter());
                let value = value.iter().map(|value| self.expr(value));
                let otherwise = otherwise.iter().map(|block| self.block(block));
                quote!(let #pattern #(: #annotation)* #(= #value)* #(else #otherwise)*;)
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
            ExprKind::Local(id) => self.local(*id, span).into_token_stream(),
            ExprKind::Field(base, member) => {
                let base = self.expr(base);
                quote_spanned!(span=> #base.#member)
            }
            ExprKind::Index(base, index) => {
                let (base, index) = (self.expr(base), self.expr(index));
                quote_spanned!(span=> #base[#private::operators::index(#index)])
            }
            ExprKind::Deref(inner) => {
                let inner = self.expr(inner);
                quote_spanned!(span=> (*#inner))
            }
            ExprKind::Borrow { mutable, place } => {
                let (mutable, place) = (mutable.then(|| quote_spanned!(span=> mut)), self.expr(place));
                quote_spanned!(span=> (&#mutable #place))
            }
            ExprKind::Operator(name, operands) => {
                let (name, operands) = (Ident::new(name, span), self.all(operands));
                quote_spanned!(span=> #private::operators::#name(#(#operands),*))
            }
            ExprKind::Compare(operator, left, right) => {
                let (left, right) = (self.expr(left), self.expr(right));
                let name = match operator {
                    syn::BinOp::Lt(_) => "lt",
                    syn::BinOp::Le(_) => "le",
                    syn::BinOp::Gt(_) => "gt",
                    syn::BinOp::Ge(_) => "ge",
                    _ => return quote_spanned!(span=> (#private::operators::equatable(#left) #operator #right)),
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
            ExprKind::Call(id, callee, arguments) => self.call(*id, callee, arguments, span),
            ExprKind::Typed(id, inner) => self.through(*id, self.expr(inner)),
            _ => {
                let control = self.control(expr);
                quote_spanned!(span=> (#control))
            }
        }
    }

    fn assign(&self, operator: Option<&str>, place: &Expr, value: &Expr, span: Span) -> TokenStream {
        let private = self.runtime.private(span);
        let (target, value) = (self.expr(place), self.expr(value));
        let Some(operator) = operator else {
            let deferred = if let ExprKind::Local(id) = place.kind { self.body.locals[id].deferred } else { None };
            let value = deferred.map_or_else(|| value.clone(), |id| self.through(id, &value));
            return quote_spanned!(span=> (#target = #private::operators::assignable(#value)));
        };
        let (operator, right, left) = (Ident::new(operator, span), own("right", span), own("left", span));
        quote_spanned!(span=> ({
            let #right = #value;
            let #left = &mut #target;
            *#left = #private::operators::#operator(*#left, #right);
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
            Aggregate::Struct { path, fields, rest } => {
                let (members, values): (Vec<_>, Vec<_>) =
                    fields.iter().map(|(member, value)| (member, self.expr(value))).unzip();
                let rest = rest.iter().map(|rest| self.expr(rest));
                quote_spanned!(span=> #path { #(#members: #values,)* #(..#rest)* })
            }
        }
    }

    fn call(&self, id: HoleId, callee: &Callee, arguments: &[Expr], span: Span) -> TokenStream {
        let (slot, arguments) = (self.slot(id), self.all(arguments));
        match callee {
            Callee::Method(name, turbofish) => {
                let (name, receiver, arguments) = (twin(name), &arguments[0], &arguments[1..]);
                quote_spanned!(span=> #receiver.#name #turbofish(#(#arguments,)* #slot))
            }
            Callee::Associated(owner, segment) => {
                let (name, turbofish) = (twin(&segment.ident), &segment.arguments);
                match &**owner {
                    // Unlike `<Type>::`, this form lets rustc infer the type's parameters.
                    syn::Type::Path(path)
                        if path.qself.is_none() && path.path.segments.iter().all(|part| part.arguments.is_none()) =>
                    {
                        quote_spanned!(span=> #path::#name #turbofish(#(#arguments,)* #slot))
                    }
                    _ => quote_spanned!(span=> <#owner>::#name #turbofish(#(#arguments,)* #slot)),
                }
            }
            Callee::Mem(path) => {
                let (private, name) = (self.runtime.private(span), twin(&path.segments[path.segments.len() - 1].ident));
                quote_spanned!(span=> #private::mem::#name(#(#arguments,)* #slot, #path))
            }
            Callee::Helper(path) => {
                let mut owner = path.clone();
                let last = owner.segments.last_mut().expect("a path has a segment");
                let turbofish = std::mem::take(&mut last.arguments);
                let (runtime, function, name) =
                    (self.runtime, self.function_slot(id), format_ident!("call", span = span));
                let name = twin(&name);
                quote_spanned! {span=>
                    <#runtime::put_the_monoid_attribute_on_this_function!(#owner)>::#name #turbofish(
                        #(#arguments,)* #slot, #function.is(#path)
                    )
                }
            }
        }
    }

    fn conditions(&self, conditions: &[Condition]) -> TokenStream {
        let links = conditions.iter().map(|condition| match condition {
            Condition::Test(test) => self.expr(test),
            Condition::Let(pattern, subject) => {
                let (pattern, subject) = (&pattern.tokens, self.expr(subject));
                quote!(let #pattern = #subject)
            }
        });
        quote!(#(#links)&&*)
    }

    fn control(&self, expr: &Expr) -> TokenStream {
        let span = expr.span;
        let optional = |value: &Option<Box<Expr>>| value.as_ref().map(|value| self.expr(value));
        match &expr.kind {
            ExprKind::Block(name, block) => {
                let (name, block) = (name.iter().map(|name| label(*name)), self.block(block));
                quote_spanned!(span=> #(#name:)* #block)
            }
            ExprKind::If(conditions, then, otherwise) => {
                let (conditions, then, otherwise) =
                    (self.conditions(conditions), self.block(then), optional(otherwise).into_iter());
                quote_spanned!(span=> if #conditions #then #(else { #otherwise })*)
            }
            ExprKind::Match(subject, arms) => {
                let subject = self.expr(subject);
                let arms = arms.iter().map(|arm| {
                    let guard = (!arm.guard.is_empty()).then(|| self.conditions(&arm.guard)).into_iter();
                    let (pattern, value) = (&arm.pattern.tokens, self.expr(&arm.value));
                    quote!(#pattern #(if #guard)* => #value,)
                });
                quote_spanned!(span=> match #subject { #(#arms)* })
            }
            ExprKind::Loop(name, conditions, block) => {
                let (name, test, block) = (label(*name), self.conditions(conditions), self.block(block));
                if conditions.is_empty() {
                    quote_spanned!(span=> #name: loop #block)
                } else {
                    quote_spanned!(span=> #name: while #test #block)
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
            ExprKind::Panic(call) => rename_self(call.to_token_stream()),
            _ => unreachable!("`expr` emits everything that is not control flow"),
        }
    }

    fn for_loop(&self, repeat: &ForLoop, span: Span) -> TokenStream {
        let (pattern, sequence, block) = (&repeat.pattern, self.sequence(&repeat.sequence), self.block(&repeat.block));
        if repeat.unroll {
            let (private, inline) = (self.runtime.private(span), inline());
            return quote_spanned!(span=> #private::loops::unrolled(#sequence, #inline |#pattern| #block));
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
                let (span, private, array) = (array.span, self.runtime.private(array.span), self.expr(array));
                match access {
                    Access::Value => quote_spanned!(span=> #private::loops::Walk::walk(#array)),
                    Access::Shared => quote_spanned!(span=> #private::loops::shared(&#array)),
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

/// A panic's message may mention `self`, which the hidden function knows as `this`.
fn rename_self(tokens: TokenStream) -> TokenStream {
    let rename = |token| match token {
        TokenTree::Ident(name) if name == "self" => own("this", name.span()).into(),
        TokenTree::Group(group) => Group::new(group.delimiter(), rename_self(group.stream())).into(),
        other => other,
    };
    tokens.into_iter().map(rename).collect()
}
