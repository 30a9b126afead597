//! The checks of a body, as Rust that is compiled and never run. `language::checks` and
//! `language::resolution` in the runtime explain each.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;

use super::rust::{Writer, as_an_iterator, own};
use crate::tree::{Access, Argument, CallCheck, Callee, Check, HoleKind, Runtime, TypeSlot};

/// Has rustc refuse `usage` unless the macro that it calls, at `path`, is the standard library's.
pub fn standard_macro(path: &syn::Path, usage: &TokenStream, runtime: &Runtime) -> TokenStream {
    let import = path.get_ident().is_none().then(|| quote!(use #path;));
    quote!({ #import { use #runtime::checks::std_macros::*; #usage } })
}

/// The marker of an access in `language::resolution`.
pub fn form(access: Access, runtime: &Runtime) -> TokenStream {
    match access {
        Access::Value => quote!(#runtime::resolution::ByValue),
        Access::Shared => quote!(#runtime::resolution::ByShared),
        Access::Mutable => quote!(#runtime::resolution::ByMutable),
    }
}

impl Writer<'_> {
    /// They follow the body, so that rustc has inferred its types.
    pub(super) fn checks(&self) -> Option<TokenStream> {
        let (runtime, checks) = (self.runtime, &self.body.checks);
        let each = checks.iter().map(|check| self.check(check));
        let rivals = self.rivals();
        (!checks.is_empty()).then(|| {
            quote! {
                let _ = || {
                    use #runtime::checks::{AsSlice as _, Inapplicable as _, WithoutDeref as _};
                    use #runtime::extremes::MarkedFunction as _;
                    use #runtime::resolution::{Decided as _, Fallback as _};
                    #(#each)*
                    #rivals
                };
            }
        })
    }

    fn check(&self, check: &Check) -> TokenStream {
        let call = |span: Span, name: &str, slots: &[&TypeSlot]| {
            let (private, name) = (self.runtime.private(span), Ident::new(name, span));
            let slots = slots.iter().map(|slot| relocated(self.type_slot(**slot), span));
            quote_spanned!(span=> #private::checks::#name(#(#slots),*);)
        };
        match check {
            Check::Named(path, slot) => {
                let slot = self.type_slot(*slot);
                quote!(#slot.describes(&#path);)
            }
            Check::Shadowed(hole, slot) => {
                let HoleKind::Local { name, candidates } = &self.body.holes[*hole].kind else {
                    unreachable!("the hole is a local's")
                };
                let names = candidates.iter().map(|&id| &self.body.locals[id].name);
                let slots = candidates.iter().map(|&id| self.type_slot(TypeSlot::Local(id, name.span())));
                let (runtime, slot) = (self.runtime, self.type_slot(*slot));
                quote!({ #(#[allow(unused_variables)] let #names = #slots;)* #runtime::checks::equal(#slot, #name); })
            }
            Check::Field { base, access, member, slot } => {
                let (span, base, slot) = (member.span(), self.type_slot(*base), self.type_slot(*slot));
                let (base, read) = (relocated(base, span), reader(*access, span));
                quote_spanned! {span=>
                    #slot.describes(&#base.#read().#member);
                    let _ = #base.own_fields().#read().#member;
                }
            }
            Check::Element(array, slot) => call(self.type_slot(*slot).span(), "element", &[array, slot]),
            Check::Slice(array, slot) => call(self.type_slot(*slot).span(), "slice", &[array, slot]),
            Check::Name { declared, used } => quote!({ let #declared = (); let () = #used; }),
            Check::Lends(guess) => call(self.type_slot(*guess).span(), "lends", &[guess]),
            Check::Value(slot) => call(self.type_slot(*slot).span(), "value", &[slot]),
            Check::ByReference(hole, Some(guess)) => {
                let (operator, guess) = (self.slot(*hole), self.type_slot(*guess));
                quote_spanned!(operator.span()=> #guess.by_reference_if_lent(#operator);)
            }
            Check::ByReference(hole, None) => call(self.slot(*hole).span(), "by_reference", &[&TypeSlot::Hole(*hole)]),
            Check::Extreme(hole, name) => {
                let (slot, function) = (self.slot(*hole), self.function_slot(*hole));
                quote_spanned!(name.span()=> #slot.confirm_standard(::core::cmp::#name, #function.value());)
            }
            Check::Dereference(slot, span) => call(*span, "reference", &[slot]),
            Check::Variants(slot, span) => call(*span, "variants", &[slot]),
            Check::VariantField { base, variant, member, slot } => {
                let (base, slot, field) = (self.type_slot(*base), self.type_slot(*slot), own("__field", member.span()));
                quote!(if let ::core::option::Option::Some(#variant { #member: #field, .. }) = ::core::option::Option::Some(#base.shared()) {
                    #slot.describes(#field);
                })
            }
            Check::Standard(path, real) => {
                let private = self.runtime.private(path.span());
                quote_spanned!(path.span()=> #private::resolution::same_function(#real, #path);)
            }
            Check::Payload(option, slot) => call(self.type_slot(*slot).span(), "payload", &[option, slot]),
            Check::Equal(first, second) => call(self.type_slot(*second).span(), "equal", &[first, second]),
            Check::Record(slot, span) => {
                let slot = relocated(self.type_slot(*slot), *span);
                quote_spanned!(*span=> #slot.record();)
            }
            Check::Constructor(path, slot) => {
                let slot = self.type_slot(*slot);
                quote_spanned!(path.span()=> if let ::core::option::Option::Some(#path(..)) = ::core::option::Option::Some(#slot.value()) {})
            }
            Check::Annotation { written, given, taken } => {
                let [given, taken] = [given, taken].map(|slot| relocated(self.type_slot(*slot), written.span()));
                quote_spanned!(written.span()=> let _: #written = #taken.mutable(); #taken.accepts(#given);)
            }
            Check::Label { declared, used } => quote!(#declared: { break #used; }),
            Check::Macro(path) => {
                let name = &path.segments[path.segments.len() - 1].ident;
                let arguments = match name.to_string().as_str() {
                    "matches" => quote!((), ()),
                    name if name.ends_with("assert") => quote!(true),
                    _ => quote!(true, true),
                };
                standard_macro(path, &quote!(let _ = || #name!(#arguments);), self.runtime)
            }
            Check::Call(call) => self.call_check(call),
            Check::RightFirst { operand, method: None } => {
                call(self.type_slot(*operand).span(), "primitive", &[operand])
            }
            Check::RightFirst { operand, method: Some(method) } => {
                let (method, operand) = (self.slot(*method), self.type_slot(*operand));
                quote_spanned!(operand.span()=> #method.primitive_if_mutating(#operand);)
            }
            Check::Iteration(..) | Check::Referent(..) | Check::Mutating(..) | Check::Contains(..) => quote!(),
        }
    }

    fn stand_in(&self, argument: &Argument, span: Span) -> TokenStream {
        let private = self.runtime.private(span);
        match argument.ty.map(|ty| relocated(self.type_slot(ty), span)) {
            Some(slot) => self.passed(argument, &slot, span),
            None => quote_spanned!(span=> #private::checks::any::<&mut #private::Serial>()),
        }
    }

    /// Something of the type in `slot`, passed as `argument` is.
    fn passed(&self, argument: &Argument, slot: &Ident, span: Span) -> TokenStream {
        if let Some(guess) = argument.guess.map(|guess| self.type_slot(guess)) {
            return quote_spanned!(span=> #guess.passed_on(#slot.shared()));
        }
        let parameters =
            argument.arity.map(|arity| std::iter::repeat_n(quote!(_), arity)).map(|each| quote!(|#(#each),*|));
        let read = reader(argument.access, span);
        let value = quote_spanned!(span=> #parameters #slot.#read());
        if argument.is_iterator { as_an_iterator(&value, span) } else { value }
    }

    fn site(&self, call: &CallCheck) -> Option<TokenStream> {
        let (span, slot) = (call.callee.name().span(), self.slot(call.hole));
        let private = self.runtime.private(span);
        match &call.callee {
            Callee::Method(..) => {
                let receiver = relocated(self.type_slot(call.arguments[0].ty?), span);
                let form = form(call.arguments[0].access, self.runtime);
                Some(quote_spanned!(span=> #private::resolution::method(#slot, #receiver, #form)))
            }
            Callee::Associated(..) => Some(quote_spanned!(span=> #private::resolution::associated(#slot))),
            _ => None,
        }
    }

    fn call_check(&self, call: &CallCheck) -> TokenStream {
        let (name, site) = (call.callee.name(), self.site(call));
        let (span, private) = (name.span(), self.runtime.private(name.span()));
        let is_on_reducer = matches!(call.callee, Callee::Method(..)) && site.is_none();
        let unhidden = site.as_ref().and_then(|site| self.unhidden(name, site));
        let Some(result) = call.result.filter(|_| !is_on_reducer).map(|result| self.type_slot(result)) else {
            return quote!(#unhidden);
        };
        let arguments: Vec<_> = call.arguments.iter().map(|argument| self.stand_in(argument, span)).collect();
        let is_same = |written: TokenStream, real: TokenStream| {
            let function = own("__function", span);
            quote_spanned!(span=> {
                let #function = #written;
                let _ = #result.is(#function(#(#arguments),*));
                #private::resolution::same_function(#real, #function);
            })
        };
        let identity = match (&call.callee, &call.provider) {
            (Callee::Trait(method), _) => {
                let (written, real) = (&method.written, &method.real);
                Some(is_same(quote!(#written), quote!(<_ as #real>::#name)))
            }
            (Callee::Mem(path), _) => Some(is_same(quote!(#path), quote!(::core::mem::#name))),
            (callee, Some(provider)) => {
                let plain = Self::named_call(callee, name, &arguments, span);
                let excuse = match name.to_string().as_str() {
                    "clone" => quote!(clone),
                    "map" => quote!(__uses_the_import),
                    _ => quote!(finish),
                };
                // No scalar has an inherent `cast`, and another trait's is ambiguous with the import.
                let lint = (name != "cast").then(|| must_use_the_import(name));
                let excuse = lint.as_ref().map(|_| quote!(let _ = #site.stand_in().#excuse();));
                Some(quote_spanned!(span=> { #lint use #provider as _; let _ = #result.is(#plain); #excuse }))
            }
            _ => None,
        };
        let coercions = self.coercions(call, arguments, &result);
        quote!(#unhidden #identity #coercions)
    }

    /// For `into` and the methods of `Ord`, which a user's type has without an impl of its own, and can hide.
    fn unhidden(&self, name: &Ident, site: &TokenStream) -> Option<TokenStream> {
        let (span, private) = (name.span(), self.runtime.private(name.span()));
        let (any, value) = (quote!(#private::checks::any()), own("__value", span));
        let (import, call) = match name.to_string().as_str() {
            "min" | "max" | "cmp" => {
                (quote_spanned!(span=> cmp::Ord), quote_spanned!(span=> #site.ordered().#name(#any)))
            }
            "clamp" => (quote_spanned!(span=> cmp::Ord), quote_spanned!(span=> #site.ordered().#name(#any, #any))),
            "into" => (
                quote_spanned!(span=> convert::Into),
                quote_spanned!(span=> { let #value = #site.converted(); [#value, #value.#name()] }),
            ),
            _ => return None,
        };
        let lint = must_use_the_import(name);
        Some(quote_spanned!(span=> { #lint use ::core::#import as _; let _ = #call; }))
    }

    /// Calls the twin again with references to types that are left open, to learn what its parameters take.
    fn coercions(&self, call: &CallCheck, mut arguments: Vec<TokenStream>, result: &Ident) -> Option<TokenStream> {
        let span = call.callee.name().span();
        let (private, receivers) = (self.runtime.private(span), usize::from(matches!(call.callee, Callee::Method(..))));
        let (mut taken, mut given) = (Vec::new(), Vec::new());
        for (position, argument) in call.arguments.iter().enumerate().skip(receivers) {
            if let Some(ty) = argument.ty.filter(|_| argument.access.is_reference() || argument.guess.is_some()) {
                let slot = own(&format!("parameter{position}"), span);
                arguments[position] = self.passed(argument, &slot, span);
                taken.push(slot);
                given.push(relocated(self.type_slot(ty), span));
            }
        }
        let again = self.twin_call(call.hole, &call.callee, &arguments, span);
        (!taken.is_empty()).then(|| {
            quote_spanned!(span=> {
                #(let #taken = #private::Slot::NEW;)*
                let _ = #result.is(#again);
                #(#taken.accepts(#given);)*
            })
        })
    }

    /// Gives every type a method of each name that the body calls. On a receiver that rustc tries before the
    /// real method's, a call then is ambiguous or has another result if a rival exists.
    fn rivals(&self) -> Option<TokenStream> {
        let sites: Vec<_> = self.body.checks.iter().flat_map(|check| self.contested(check)).collect();
        // `Into` and `TryInto` would be rivals on every receiver.
        let (untested, sites): (Vec<_>, Vec<_>) =
            sites.into_iter().partition(|(name, _)| *name == "into" || *name == "try_into");
        let mut names: Vec<_> =
            sites.iter().map(|(name, _)| Ident::new_raw(&name.unraw().to_string(), Span::call_site())).collect();
        names.sort();
        names.dedup();
        let tests = sites.iter().map(|(name, three)| {
            let (span, receivers) = (name.span(), own("__receivers", name.span()));
            let calls = (0..3).map(|position| {
                let position = syn::Index { index: position, span };
                quote_spanned!(span=> #receivers.#position.#name())
            });
            quote_spanned!(span=> let #receivers = #three; let _: [__Alone; 3] = [#(#calls),*];)
        });
        let untested = untested.iter().map(|(_, receivers)| receivers);
        let runtime = self.runtime;
        (!names.is_empty() || untested.len() > 0).then(|| {
            quote!({
                use #runtime::resolution::NoOtherMethodOfThisName as __Alone;
                struct __Unused;
                impl __Unused { #(fn #names(self) -> __Alone { __Alone })* }
                #[doc(hidden)]
                trait TheMethodThatTheMonoidWouldCall: ::core::marker::Sized { #(fn #names(self) -> __Alone { __Alone })* }
                impl<T> TheMethodThatTheMonoidWouldCall for T {}
                #(let _ = #untested;)*
                #(#tests)*
            })
        })
    }

    /// The name that a check is about, with each three receivers on which it must have no rival.
    fn contested<'c>(&self, check: &'c Check) -> Vec<(&'c Ident, TokenStream)> {
        let runtime = self.runtime;
        match check {
            Check::Call(call) => {
                let (name, Some(mut site)) = (call.callee.name(), self.site(call)) else { return vec![] };
                let span = name.span();
                let can_be_unimported =
                    call.provider.is_some() && name != "clone" && matches!(call.callee, Callee::Method(..));
                let later = can_be_unimported.then(|| quote_spanned!(span=> #site.later(__Unused)));
                if let Some(probe) = call.probe.map(|probe| self.type_slot(probe)) {
                    site = quote!(#runtime::resolution::Probed(#site, #probe).or_float(0.0));
                    // On an integer `Ord` has these, and plain Rust refuses a rival itself.
                    if !["min", "max", "clamp", "cmp"].iter().any(|ordered| name == ordered) {
                        site = quote!(#runtime::resolution::Probed(#site, #probe).or_integer(0));
                    }
                }
                let earlier = quote_spanned!(span=> #site.owned().earlier(__Unused));
                std::iter::once(earlier).chain(later).map(|receivers| (name, receivers)).collect()
            }
            Check::Iteration(name, array) => {
                let array = self.type_slot(*array);
                vec![(name, quote!(#runtime::resolution::of_slice(#array).earlier(__Unused)))]
            }
            Check::Referent(name, ty) => {
                let ty = self.type_slot(*ty);
                vec![(name, quote!((__Unused, #ty.shared(), #ty.mutable())))]
            }
            Check::Mutating(name, ty) => {
                let ty = self.type_slot(*ty);
                vec![(name, quote!((#ty.value(), #ty.shared(), __Unused)))]
            }
            Check::Contains(name, dots) => vec![(name, quote!((0 #dots 1, 0.0 #dots 1.0, 'a' #dots 'b')))],
            _ => vec![],
        }
    }
}

/// Where an inherent method takes a call, the import of its trait goes unused.
fn must_use_the_import(name: &Ident) -> TokenStream {
    let reason = format!(
        "a method without `#[monoid]` hides the trait's `{name}`; put `#[monoid]` on its impl, or name the trait"
    );
    quote!(#[deny(unused_imports, reason = #reason)])
}

/// The method of a slot that gives a value or a reference of its type.
fn reader(access: Access, span: Span) -> Ident {
    let name = match access {
        Access::Value => "value",
        Access::Shared => "shared",
        Access::Mutable => "mutable",
    };
    Ident::new(name, span)
}

fn relocated(mut slot: Ident, span: Span) -> Ident {
    slot.set_span(slot.span().located_at(span));
    slot
}
