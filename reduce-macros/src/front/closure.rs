//! Closures and iterators that a `let` names. Neither is ever a value: each is written out where it is used.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::spanned::Spanned;
use syn::visit::Visit;

use super::bare;
use super::chain::{Adapter, Chain};
use super::function::Checker;
use super::steps::is_generated;
use crate::tree::{Access, Block, Check, Expr, ExprKind, LocalId, Statement, TypeSlot};

pub enum Inlined {
    Closure(Box<Closure>),
    /// If it is `mut`, with the variable that counts what `next` has taken.
    Iterator(Chain, Option<Ident>),
    /// A parameter that is a function, and its name in both back ends.
    Callback {
        own: Ident,
        arity: usize,
    },
}

#[derive(Clone)]
pub struct Closure {
    pub syntax: syn::ExprClosure,
    /// The locals that it can see.
    scope: Vec<LocalId>,
    /// The types of the first call's parameters and result, which all calls share.
    types: Option<Vec<TypeSlot>>,
}

impl Checker<'_> {
    /// What a name stands for, if that is a closure or an iterator.
    pub fn inlined(&self, expr: &syn::Expr) -> Option<(LocalId, &Inlined)> {
        let syn::Expr::Path(path) = bare(expr) else { return None };
        let id = *self.namesakes(&self.scope, path.path.get_ident()?).last()?;
        Some((id, self.inlined.get(&id)?))
    }

    /// The range that a `let` has named, with its ends as they were then.
    pub fn named_range(&self, expr: &syn::Expr) -> Option<(LocalId, syn::Expr)> {
        let (id, Inlined::Iterator(Chain::Indexed(indexed), None)) = self.inlined(expr)? else { return None };
        let head = syn::parse2(indexed.head.clone()).ok()?;
        (indexed.steps.is_empty() && matches!(bare(&head), syn::Expr::Range(_))).then_some((id, head))
    }

    /// Has rustc confirm that `expr` names this local.
    pub fn confirm_name(&mut self, id: LocalId, expr: &syn::Expr) {
        let declared = self.locals[id].name.clone();
        if !is_generated(&declared) {
            self.checks.push(Check::Name { declared, used: Box::new(bare(expr).clone()) });
        }
    }

    /// Takes a `let` of a closure or an iterator, and returns whether it was one.
    pub fn name_inlined(&mut self, local: &syn::Local, statements: &mut Vec<Statement>) -> bool {
        let (syn::Pat::Ident(name), Some(init)) = (&local.pat, &local.init) else { return false };
        let inlined = match bare(&init.expr) {
            syn::Expr::Closure(closure) => Inlined::Closure(Box::new(self.closure(closure))),
            syn::Expr::Call(call) if is_generated(&name.ident) && self.makes_an_iterator(&call.func) => {
                let (id, closure) = self.closure_named(&call.func).expect("it has just been found");
                Inlined::Iterator(
                    self.enter(id, call, statements, |checker, statements| {
                        let (leading, tail) = split_tail(&closure.syntax.body);
                        leading.iter().for_each(|statement| checker.statement(statement, false, statements));
                        checker.started_chain(tail, statements)
                    }),
                    None,
                )
            }
            source if self.is_iterator(source) => {
                let chain = self.started_chain(source, statements);
                if name.mutability.is_some() {
                    self.resumable(chain, name, statements)
                } else {
                    Inlined::Iterator(chain, None)
                }
            }
            _ => return false,
        };
        let id = self.declare(&name.ident, Access::Value);
        self.locals[id].is_mut = matches!(inlined, Inlined::Iterator(_, Some(_)));
        self.inlined.insert(id, inlined);
        true
    }

    /// A `mut` iterator skips what it has given so far.
    fn resumable(&mut self, chain: Chain, name: &syn::PatIdent, statements: &mut Vec<Statement>) -> Inlined {
        // A parameter keeps its own place.
        if matches!(chain, Chain::Adapted(_, Adapter::Pull { is_zipped: false, .. }, _)) {
            return Inlined::Iterator(chain, None);
        }
        if !matches!(&chain, Chain::Indexed(indexed) if !indexed.has_calls) {
            let message = "a monoid cannot resume an iterator that has a closure, `chain` or `flatten`; remove `mut`, or keep an index";
            self.report.refuse(name, message);
        }
        let (span, taken) = (name.ident.span(), self.temporary(name.ident.span()));
        self.statements(quote!(let mut #taken = 0usize;), statements);
        Inlined::Iterator(self.adapt(chain, Adapter::Skip(taken.clone()), span), Some(taken))
    }

    fn closure(&mut self, syntax: &syn::ExprClosure) -> Closure {
        if syntax.asyncness.is_some() || syntax.lifetimes.is_some() {
            self.report.refuse(syntax.or1_token, "a closure in a monoid is a plain one; remove what comes before it");
        }
        if let Some(keyword) = syntax.capture.filter(|_| self.mentions_a_variable(&syntax.body)) {
            self.report
                .refuse(keyword, "this closure would copy a `mut` variable; remove `move`, or copy it in a `let`");
        }
        Closure { syntax: syntax.clone(), scope: self.scope.clone(), types: None }
    }

    fn mentions_a_variable(&self, body: &syn::Expr) -> bool {
        let is_variable = |id: &LocalId| self.locals[*id].is_mut;
        mentions(quote!(#body), &|name| self.namesakes(&self.scope, name).iter().any(is_variable))
    }

    pub fn closure_named(&self, function: &syn::Expr) -> Option<(LocalId, Closure)> {
        let (id, Inlined::Closure(closure)) = self.inlined(function)? else { return None };
        Some((id, (**closure).clone()))
    }

    pub fn makes_an_iterator(&self, function: &syn::Expr) -> bool {
        self.closure_named(function).is_some_and(|(_, closure)| self.is_sequence(split_tail(&closure.syntax.body).1))
    }

    /// A call of the closure `id`, as a block.
    pub fn inline(&mut self, id: LocalId, closure: &Closure, call: &syn::ExprCall) -> Expr {
        let (span, mut statements) = (call.span(), Vec::new());
        let (parameters, tail) = self.scoped(|checker| {
            checker.enter(id, call, &mut statements, |checker, statements| {
                let parameters = checker.scope[closure.scope.len()..].to_vec();
                let body = checker.step("returning", &closure.syntax.body, span);
                let syn::ReturnType::Type(_, ty) = &closure.syntax.output else {
                    return (parameters, checker.expr(&syn::parse_quote!(#body)));
                };
                let result = checker.temporary(span);
                checker.statements(quote!(let #result: #ty = #body;), statements);
                let result = checker.expr(&syn::parse_quote!(#result));
                (parameters, checker.erase(result))
            })
        });
        let block = self.finished(ExprKind::Block(None, Block { statements, tail: Some(Box::new(tail)) }), span);
        let mut result = self.typed(block);
        let is_typed = |id: &&LocalId| self.locals[**id].is_used && !is_generated(&self.locals[**id].name);
        let mut types: Vec<_> = parameters.iter().filter(is_typed).map(|&id| TypeSlot::Local(id, span)).collect();
        types.extend(self.type_of(&mut result));
        let first = closure.types.iter().flatten();
        self.checks.extend(first.zip(&types).map(|(first, own)| Check::Equal(*first, *own)));
        if let Some(Inlined::Closure(closure)) = self.inlined.get_mut(&id) {
            closure.types.get_or_insert(types);
        }
        result
    }

    /// Binds the closure's parameters, and runs `check` with only what the closure can see.
    fn enter<T>(
        &mut self,
        id: LocalId,
        call: &syn::ExprCall,
        statements: &mut Vec<Statement>,
        check: impl FnOnce(&mut Self, &mut Vec<Statement>) -> T,
    ) -> T {
        let Some(Inlined::Closure(closure)) = self.inlined.get(&id) else { unreachable!("the local is a closure") };
        let Closure { syntax, scope, .. } = (**closure).clone();
        self.confirm_name(id, &call.func);
        self.called.insert(id);
        if syntax.inputs.len() != call.args.len() {
            let message = format!("this closure is given {} arguments", call.args.len());
            self.report.refuse(syntax.or1_token, message);
        }
        let arguments: Vec<_> = call.args.iter().map(|argument| self.held(argument, statements)).collect();
        let (outer, targets) = (std::mem::replace(&mut self.scope, scope), std::mem::take(&mut self.targets));
        let (own_start, hidden_start) = (self.locals.len(), self.hidden.len());
        for &id in outer.iter().filter(|id| !self.scope.contains(id)).collect::<Vec<_>>() {
            if is_generated(&self.locals[id].name) { &mut self.scope } else { &mut self.hidden }.push(id);
        }
        for (pattern, argument) in syntax.inputs.iter().zip(&arguments) {
            let bindings = self.bindings(pattern, argument);
            self.statements(bindings, statements);
        }
        let checked = check(self, statements);
        // What it declared stays in Rust's scope until the caller's block ends.
        self.hidden.truncate(hidden_start);
        let own: Vec<_> = std::mem::replace(&mut self.scope, outer).into_iter().filter(|&id| id >= own_start).collect();
        for id in own {
            if is_generated(&self.locals[id].name) { &mut self.scope } else { &mut self.hidden }.push(id);
        }
        self.targets = targets;
        checked
    }

    /// Evaluates an argument into temporaries. A tuple stays apart, since it may hold a `&mut` or a slice.
    pub fn held(&mut self, argument: &syn::Expr, statements: &mut Vec<Statement>) -> syn::Expr {
        match bare(argument) {
            plain if is_made_of_temporaries(plain) => plain.clone(),
            syn::Expr::Tuple(tuple) => {
                let parts: Vec<_> = tuple.elems.iter().map(|part| self.held(part, statements)).collect();
                syn::parse_quote!((#(#parts,)*))
            }
            other => {
                let (name, value) = (self.temporary(other.span()), self.step("reborrowed", other, other.span()));
                self.statements(quote!(let #name = #value;), statements);
                syn::parse_quote!(#name)
            }
        }
    }

    /// The `let`s that match a pattern against temporaries.
    pub fn bindings(&self, pattern: &syn::Pat, value: &syn::Expr) -> TokenStream {
        let parts = |patterns: &syn::PatTuple, values: &syn::ExprTuple, borrow: TokenStream| {
            let is_whole = !patterns.elems.iter().any(|part| matches!(part, syn::Pat::Rest(_)));
            let each = |(pattern, value): (_, &syn::Expr)| self.bindings(pattern, &syn::parse_quote!(#borrow #value));
            (is_whole && patterns.elems.len() == values.elems.len())
                .then(|| patterns.elems.iter().zip(&values.elems).map(each).collect())
        };
        let apart = match (pattern, bare(value)) {
            (syn::Pat::Wild(_), _) => Some(quote!()),
            (syn::Pat::Tuple(patterns), syn::Expr::Tuple(values)) => parts(patterns, values, quote!()),
            (syn::Pat::Reference(inner), syn::Expr::Reference(borrow)) => Some(self.bindings(&inner.pat, &borrow.expr)),
            (syn::Pat::Tuple(patterns), syn::Expr::Reference(borrow)) => match bare(&borrow.expr) {
                syn::Expr::Tuple(values) => parts(patterns, values, quote!(&)),
                _ => None,
            },
            _ => None,
        };
        apart.unwrap_or_else(|| {
            let value = self.step("reborrowed", value, pattern.span());
            quote!(let #pattern = #value;)
        })
    }

    /// A closure's body, which `return` leaves.
    pub fn returning(&mut self, body: &syn::Expr, span: Span) -> Expr {
        let outer = self.closure_label.replace(self.labels);
        let (label, tail) = self.labelled(&None, false, |checker| checker.branch(body));
        self.closure_label = outer;
        self.finished(ExprKind::Block(Some(label), Block { statements: Vec::new(), tail: Some(Box::new(tail)) }), span)
    }

    /// If a local from outside a closure is hidden where the closure is written out, the number of an alias for it.
    /// `candidates` are the locals of this spelling that the closure can see.
    pub fn alias(&mut self, candidates: &[LocalId], name: &Ident) -> Option<usize> {
        let (first, id, hidden) = (*candidates.first()?, *candidates.last()?, self.namesakes(&self.hidden, name));
        // If hygiene skipped the last candidate, rustc could find a hidden local before the right one.
        if hidden.iter().any(|other| (first..id).contains(other)) {
            self.confirm_name(id, &syn::parse_quote!(#name));
        }
        hidden.iter().any(|&other| other > id).then(|| {
            self.locals[id].aliases.push(name.clone());
            self.locals[id].aliases.len() - 1
        })
    }

    /// Their bodies would go unchecked.
    pub fn refuse_uncalled_closures(&mut self) {
        for (id, inlined) in &self.inlined {
            if matches!(inlined, Inlined::Closure(_))
                && !self.called.contains(id)
                && !is_generated(&self.locals[*id].name)
            {
                self.report.refuse(&self.locals[*id].name, "this closure is never called; remove it");
            }
        }
    }
}

pub fn mentions(tokens: TokenStream, test: &dyn Fn(&Ident) -> bool) -> bool {
    tokens.into_iter().any(|token| match token {
        proc_macro2::TokenTree::Ident(name) => test(&name),
        proc_macro2::TokenTree::Group(group) => mentions(group.stream(), test),
        _ => false,
    })
}

fn is_made_of_temporaries(expr: &syn::Expr) -> bool {
    match bare(expr) {
        syn::Expr::Path(path) => path.path.get_ident().is_some_and(is_generated),
        syn::Expr::Tuple(tuple) => tuple.elems.iter().all(is_made_of_temporaries),
        syn::Expr::Reference(borrow) => is_made_of_temporaries(&borrow.expr),
        _ => false,
    }
}

/// A body's statements and its value, unless it returns early.
fn split_tail(body: &syn::Expr) -> (&[syn::Stmt], &syn::Expr) {
    struct Returns(bool);
    impl Visit<'_> for Returns {
        fn visit_expr(&mut self, expr: &syn::Expr) {
            self.0 |= matches!(expr, syn::Expr::Return(_) | syn::Expr::Try(_));
            if !matches!(expr, syn::Expr::Closure(_)) {
                syn::visit::visit_expr(self, expr);
            }
        }
    }
    let mut returns = Returns(false);
    returns.visit_expr(body);
    match bare(body) {
        _ if returns.0 => (&[], body),
        syn::Expr::Block(syn::ExprBlock { label: None, block, .. }) => match &block.stmts[..] {
            [leading @ .., syn::Stmt::Expr(tail, None)] => (leading, tail),
            _ => (&[], body),
        },
        _ => (&[], body),
    }
}
