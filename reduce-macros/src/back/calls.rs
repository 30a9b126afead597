//! Calls, as Rust: each goes to a twin, and passes the slot of its hole.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};

use super::rust::Writer;
use super::twin;
use crate::tree::{Callee, HoleId, last_segment};

impl Writer<'_> {
    /// A call by `name` of a method or an associated function.
    pub(super) fn named_call(callee: &Callee, name: &Ident, arguments: &[TokenStream], span: Span) -> TokenStream {
        match callee {
            Callee::Method(_, turbofish) => {
                let (receiver, arguments) = (&arguments[0], &arguments[1..]);
                quote_spanned!(span=> #receiver.#name #turbofish(#(#arguments),*))
            }
            Callee::Associated(owner, syn::PathSegment { arguments: turbofish, .. }) => match &**owner {
                // Unlike `<Type>::`, this form lets rustc infer the type's parameters.
                syn::Type::Path(path)
                    if path.qself.is_none() && path.path.segments.iter().all(|part| part.arguments.is_none()) =>
                {
                    quote_spanned!(span=> #path::#name #turbofish(#(#arguments),*))
                }
                _ => quote_spanned!(span=> <#owner>::#name #turbofish(#(#arguments),*)),
            },
            _ => unreachable!("the others are called through a path of their own"),
        }
    }

    pub(super) fn twin_call(&self, id: HoleId, callee: &Callee, arguments: &[TokenStream], span: Span) -> TokenStream {
        let (slot, name, private) = (self.slot(id), twin(callee.name()), self.runtime.private(span));
        match callee {
            Callee::Method(..) | Callee::Associated(..) => {
                Self::named_call(callee, &name, &[arguments, &[slot.into_token_stream()]].concat(), span)
            }
            Callee::Trait(method) => {
                let (owner, twins) = (&method.owner, Ident::new(method.twins, span));
                let (source, turbofish) =
                    ((callee.name() == "from").then(|| quote!(<_>)), &last_segment(&method.written.path).arguments);
                quote_spanned!(span=> <#owner as #private::twins::#twins #source>::#name #turbofish(#(#arguments,)* #slot))
            }
            Callee::Callback(name) => quote_spanned!(span=> #slot.is(#name(#(#arguments),*))),
            Callee::Step(name) => quote_spanned!(span=> #private::steps::#name(#(#arguments,)* #slot)),
            Callee::Fallible(owner, _) => {
                let owner = Ident::new(owner, span);
                quote_spanned!(span=> #private::fallible::#owner::#name(#(#arguments,)* #slot))
            }
            Callee::Mem(_) => quote_spanned!(span=> #private::mem::#name(#(#arguments,)* #slot)),
            Callee::Helper(path) => {
                let mut owner = path.clone();
                let last = owner.segments.last_mut().expect("a path has a segment");
                let turbofish = std::mem::take(&mut last.arguments);
                let (runtime, function, name) =
                    (self.runtime, self.function_slot(id), format_ident!("call", span = span));
                let name = twin(&name);
                if let Some(extreme) = callee.extreme() {
                    // The second import brings a type only if the function has the attribute.
                    return quote_spanned!(span=> ({
                        use #private::extremes::#extreme as __Function;
                        {
                            use #owner as __Function;
                            <__Function>::#name #turbofish(#(#arguments,)* #slot, #function.is(#path))
                        }
                    }));
                }
                quote_spanned! {span=>
                    <#runtime::put_the_monoid_attribute_on_this_function!(#owner)>::#name #turbofish(
                        #(#arguments,)* #slot, #function.is(#path)
                    )
                }
            }
        }
    }
}
