//! Syntax that is rewritten as simpler syntax before it is checked, and the supported macros.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::visit_mut::VisitMut;
use syn::{Token, parse_quote_spanned};

use super::attributes::Unknown;
use super::function::Checker;
use super::groups::Parenthesise;
use super::{bare, last_name, types};
use crate::tree::{Check, Expr, ExprKind};

impl Checker<'_> {
    pub fn desugar(&mut self, source: &syn::Expr) -> Option<syn::Expr> {
        if let Some(plain) = self.around_an_insertion(source).or_else(|| self.around_a_piece(source)) {
            return Some(plain);
        }
        match source {
            syn::Expr::Try(attempt) => {
                let (value, span) = (&attempt.expr, attempt.question_token.span);
                let whole = self.temporary(span);
                let failure = self.step("failure", &whole, span);
                let payload = self.payload_or(&whole, &quote_spanned!(span=> return #failure), span);
                Some(parse_quote_spanned!(span=> { let #whole = #value; #payload }))
            }
            syn::Expr::Assign(assign)
                if matches!(bare(&assign.left), syn::Expr::Tuple(_) | syn::Expr::Array(_) | syn::Expr::Infer(_)) =>
            {
                let mut assignments = Vec::new();
                let (pattern, value) = (destructure(&assign.left, &mut assignments), &assign.right);
                Some(parse_quote_spanned!(assign.eq_token.span=> { let #pattern = #value; #(#assignments)* }))
            }
            syn::Expr::Call(call) => self.array_from_function(call).or_else(|| self.taken(call)),
            // A body's own methods return no reference, so these are a range's.
            syn::Expr::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), expr, .. }) => {
                let syn::Expr::MethodCall(call) = bare(expr) else { return None };
                let is_an_end = (call.method == "start" || call.method == "end") && call.args.is_empty();
                (is_an_end && self.is_constant(&call.receiver))
                    .then(|| parse_quote_spanned!(source.span()=> const { #source }))
            }
            syn::Expr::MethodCall(call) if call.method == "contains" && self.named_range(&call.receiver).is_some() => {
                let (id, range) = self.named_range(&call.receiver)?;
                self.confirm_name(id, &call.receiver);
                Some(syn::ExprMethodCall { receiver: Box::new(range), ..call.clone() }.into())
            }
            syn::Expr::MethodCall(_) if self.is_iterator(source) => None,
            syn::Expr::MethodCall(call) => {
                let Some(plain) = self.desugar_method(call) else {
                    if !self.is_sequence(&call.receiver) {
                        return self.combinator(call);
                    }
                    return Some(self.consumer(call).unwrap_or_else(|error| self.reported(error)));
                };
                if let syn::Expr::Range(range) = bare(&call.receiver) {
                    self.checks.push(Check::Contains(call.method.clone(), range.limits));
                }
                Some(plain)
            }
            _ => None,
        }
    }

    fn desugar_method(&mut self, call: &syn::ExprMethodCall) -> Option<syn::Expr> {
        let (span, receiver) = (call.method.span(), &call.receiver);
        let [first, second, third] = [0, 1, 2].map(temporary);
        match (call.method.to_string().as_str(), bare(receiver), call.args.first().map(bare)) {
            (
                "contains",
                syn::Expr::Range(syn::ExprRange { start: Some(start), limits, end: Some(end), .. }),
                Some(value),
            ) => {
                let below = match limits {
                    syn::RangeLimits::HalfOpen(_) => quote_spanned!(span=> <),
                    syn::RangeLimits::Closed(_) => quote_spanned!(span=> <=),
                };
                Some(parse_quote_spanned!(span=> {
                    let (#first, #second, #third) = (#start, #end, *(#value));
                    #first <= #third && #third #below #second
                }))
            }
            // C would copy a const that is a receiver. On anything else, the method may be a user's own.
            ("as_slice", _, None) if self.is_constant(receiver) => Some(parse_quote_spanned!(span=> &(#receiver)[..])),
            ("copy_within", _, Some(syn::Expr::Range(range))) if call.args.len() == 2 => {
                // Rust reads the arguments before it borrows the receiver mutably.
                let (mut setup, array) = (TokenStream::new(), self.borrowed_slice(call, true));
                let start = self.hoist(range.start.as_ref().map_or(quote!(0), ToTokens::to_token_stream), &mut setup);
                let end = range.end.as_ref().map(|end| self.hoist(end, &mut setup));
                let (target, all) = (self.hoist(&call.args[1], &mut setup), self.temporary(span));
                let last = matches!(range.limits, syn::RangeLimits::Closed(_)).then(|| quote!(.saturating_add(1)));
                let end = end.map_or_else(|| quote!(#all.len()), |end| quote!(#end));
                Some(parse_quote_spanned!(span=> {
                    #setup
                    let #all = #array;
                    let #first: ::core::primitive::usize = #end;
                    #all.copy_between(#start, #first #last, #target)
                }))
            }
            ("as_mut_slice", _, None) => {
                let array = self.borrowed_slice(call, true);
                Some(parse_quote_spanned!(span=> &mut (#array)[..]))
            }
            ("expect", _, Some(message @ syn::Expr::Lit(_))) => {
                let payload = self.payload_or(receiver, &quote_spanned!(span=> ::core::panic!("{}", #message)), span);
                Some(parse_quote_spanned!(span=> #payload))
            }
            _ => None,
        }
    }

    /// What an `Option` or a `Result` holds, or else `otherwise`.
    fn payload_or(&mut self, whole: impl ToTokens, otherwise: &TokenStream, span: Span) -> TokenStream {
        let (items, held) = (self.step("items", whole, span), self.temporary(span));
        quote_spanned!(span=> match #items { ::core::option::Option::Some(#held) => #held, ::core::option::Option::None => #otherwise })
    }

    /// `mem::take`.
    fn taken(&mut self, call: &syn::ExprCall) -> Option<syn::Expr> {
        let syn::Expr::Path(syn::ExprPath { qself: None, path, .. }) = bare(&call.func) else { return None };
        (path.segments.iter().rev().nth(1)?.ident == "mem" && last_name(path) == "take").then_some(())?;
        self.confirm_standard(path, quote!(::core::mem::take::<()>));
        let place = call.args.iter();
        Some(parse_quote_spanned!(path.span()=> ::core::mem::replace(#(#place,)* ::core::default::Default::default())))
    }

    /// Reports an error, and gives what stands in for the code that it is about.
    fn reported(&mut self, error: syn::Error) -> syn::Expr {
        self.report.push(error);
        syn::parse_quote!(())
    }

    pub fn macro_call(&mut self, call: &syn::Macro) -> Expr {
        if self.starts_privately(&call.path) {
            return self.expand_step(call);
        }
        let span = call.path.span();
        let name = last_name(&call.path).to_string();
        let plain = match name.as_str() {
            _ if is_a_panic(call) => return ExprKind::Panic(Box::new(call.clone())).at(span),
            "cfg" => return self.constant(&quote_spanned!(span=> const { #call })).at(span),
            "matches" => expand_matches.parse2(call.tokens.clone()),
            "assert" | "assert_eq" | "assert_ne" | "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                expand_assert(&name, call)
            }
            _ => Err(syn::Error::new_spanned(&call.path, macro_refusal(&name))),
        };
        let mut plain = plain.unwrap_or_else(|error| self.reported(error));
        self.checks.push(Check::Macro(call.path.clone()));
        Unknown(self.report).visit_expr(&plain);
        Parenthesise.visit_expr_mut(&mut plain);
        self.expr(&plain)
    }
}

pub fn is_a_panic(call: &syn::Macro) -> bool {
    ["panic", "unreachable", "todo", "unimplemented"].iter().any(|name| last_name(&call.path) == name)
}

/// Whether the tokens call a macro that could expand to any name.
pub fn holds_opaque_macro(tokens: TokenStream) -> bool {
    const KNOWN: [&str; 9] =
        ["panic", "unreachable", "todo", "unimplemented", "cfg", "matches", "assert", "assert_eq", "assert_ne"];
    let is_known = |name: &Ident| KNOWN.contains(&name.to_string().trim_start_matches("debug_"));
    let tokens: Vec<_> = tokens.into_iter().collect();
    (0..tokens.len()).any(|position| match &tokens[position..] {
        [TokenTree::Ident(name), TokenTree::Punct(bang), TokenTree::Group(_), ..] => {
            bang.as_char() == '!' && !is_known(name)
        }
        [TokenTree::Group(group), ..] => holds_opaque_macro(group.stream()),
        _ => false,
    })
}

fn temporary(number: usize) -> Ident {
    format_ident!("__held{number}", span = Span::mixed_site())
}

/// The pattern that takes a destructuring assignment's value apart.
fn destructure(target: &syn::Expr, assignments: &mut Vec<TokenStream>) -> TokenStream {
    let mut parts = |parts: &Punctuated<syn::Expr, Token![,]>| -> Vec<_> {
        parts.iter().map(|part| destructure(part, assignments)).collect()
    };
    match bare(target) {
        syn::Expr::Tuple(tuple) => {
            let parts = parts(&tuple.elems);
            quote!((#(#parts,)*))
        }
        syn::Expr::Array(array) => {
            let parts = parts(&array.elems);
            quote!([#(#parts),*])
        }
        ignored @ (syn::Expr::Infer(_) | syn::Expr::Range(_)) => quote!(#ignored),
        place => {
            let held = temporary(assignments.len());
            assignments.push(quote!(#place = #held;));
            quote!(#held)
        }
    }
}

fn expand_matches(input: ParseStream) -> syn::Result<syn::Expr> {
    let subject: syn::Expr = input.parse()?;
    input.parse::<Token![,]>()?;
    let pattern = syn::Pat::parse_multi_with_leading_vert(input)?;
    let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse::<syn::Expr>()).transpose()?.into_iter();
    input.parse::<Option<Token![,]>>()?;
    Ok(syn::parse_quote!(match (#subject) { #pattern #(if #guard)* => true, _ => false }))
}

fn expand_assert(name: &str, call: &syn::Macro) -> syn::Result<syn::Expr> {
    let span = call.path.span();
    let arguments: Vec<_> =
        call.parse_body_with(Punctuated::<syn::Expr, Token![,]>::parse_terminated)?.into_iter().collect();
    let (test, message) = match (name.rsplit('_').next(), &arguments[..]) {
        (Some("eq"), [left, right, message @ ..]) => (quote_spanned!(span=> (#left) == (#right)), message),
        (Some("ne"), [left, right, message @ ..]) => (quote_spanned!(span=> (#left) != (#right)), message),
        (Some("assert"), [test, message @ ..]) => (quote!(#test), message),
        _ => return Err(syn::Error::new_spanned(call, format!("`{name}!` lacks an argument"))),
    };
    let text = format!("assertion failed: {test}");
    let message = if message.is_empty() { quote!("{}", #text) } else { quote!(#(#message),*) };
    // A body has release Rust's meaning in every profile, so debug assertions never run.
    let enabled = !name.starts_with("debug");
    Ok(parse_quote_spanned!(span=> if #enabled && !(#test) { ::core::panic!(#message) }))
}

fn macro_refusal(name: &str) -> String {
    match name {
        "print" | "println" | "eprint" | "eprintln" | "dbg" | "write" | "writeln" => {
            format!("`{name}!` does I/O, which a monoid cannot; keep the value in the state and print it afterwards")
        }
        "vec" => types::heap_message(&format_ident!("Vec")),
        "format" => types::heap_message(&format_ident!("String")),
        _ => format!("`#[monoid]` cannot see inside `{name}!`; write a `#[monoid]` function instead"),
    }
}
