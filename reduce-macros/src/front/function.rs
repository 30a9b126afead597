//! One function: its signature, its scopes and its statements.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Ident, Span};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit::Visit;

use super::attributes::Unknown;
use super::branches::{for_the_tail, lent_by_a_branch};
use super::closure::Inlined;
use super::returned::is_in_a_constant;
use super::sugar::holds_opaque_macro;
use super::{callbacks, types};
use crate::report::Report;
use crate::tree::{
    Access, Block, Body, Check, Erased, Expr, ExprKind, Function, Hole, HoleId, HoleKind, LabelId, Local, LocalId,
    LocalUse, NOTHING_ERASED, Parameter, Passing, Pattern, Role, Runtime, Shape, Statement,
};

pub struct Source {
    pub attributes: Vec<syn::Attribute>,
    pub visibility: syn::Visibility,
    pub signature: syn::Signature,
    pub block: syn::Block,
    pub role: Option<Role>,
    pub is_free: bool,
}

impl Source {
    pub fn refused(self) -> Function {
        let Source { attributes, visibility, signature, role, block, .. } = self;
        let as_written = signature.constness.map(|_| block);
        Function { attributes, visibility, signature, role, as_written, body: None }
    }
}

pub fn check(mut source: Source, runtime: &Runtime, report: &mut Report) -> Function {
    callbacks::normalise(&mut source.signature);
    let earlier_errors = report.count();
    source.attributes.iter().for_each(|attribute| Unknown(report).visit_attribute(attribute));
    Unknown(report).visit_signature(&source.signature);
    Unknown(report).visit_block(&source.block);
    let mut checker = Checker {
        source: &source,
        runtime,
        report,
        checks: Vec::new(),
        type_slots: 0,
        holes: Vec::new(),
        locals: Vec::new(),
        scope: Vec::new(),
        items: Vec::new(),
        targets: Vec::new(),
        labels: 0,
        mentions: Vec::new(),
        mutations: Vec::new(),
        inlined: BTreeMap::new(),
        called: BTreeSet::new(),
        hidden: Vec::new(),
        closure_label: None,
        exits: BTreeMap::new(),
        temporaries: 0,
        loop_depth: 0,
        block_depth: 0,
        returns_a_slice: false,
        lasting: BTreeSet::new(),
        doubtful: BTreeSet::new(),
        slices: BTreeSet::new(),
    };
    let (parameters, output) = checker.signature(&source.signature);
    checker.lasting.extend(parameters.iter().flat_map(|parameter| parameter.pattern.shape.bindings()));
    let block = if checker.returns_a_slice {
        let mut block = source.block.clone();
        for_the_tail(&mut block, &mut |result| *result = syn::parse_quote!(return #result));
        checker.block(&block)
    } else {
        checker.block(&source.block)
    };
    if let Some(tail) = block.tail.as_ref().filter(|tail| tail.erased.holds_a_reference()) {
        checker
            .report
            .push(syn::Error::new(tail.span, "a monoid cannot return a reference; copy it with `*` or `copied`"));
    }
    if checker.report.count() == earlier_errors {
        checker.refuse_uncalled_closures();
    }
    let Checker { holes, locals, items, checks, type_slots, returns_a_slice, .. } = checker;
    let body = (report.count() == earlier_errors).then_some(Body {
        parameters,
        output,
        returns_a_slice,
        items,
        block,
        holes,
        locals,
        checks,
        type_slots,
    });
    Function { body, ..source.refused() }
}

pub struct Checker<'a> {
    pub source: &'a Source,
    pub runtime: &'a Runtime,
    pub report: &'a mut Report,
    pub checks: Vec<Check>,
    pub type_slots: usize,
    pub holes: Vec<Hole>,
    pub locals: Vec<Local>,
    /// The visible locals, innermost last.
    pub scope: Vec<LocalId>,
    items: Vec<syn::Item>,
    /// What `break` and `continue` can reach, innermost last.
    pub targets: Vec<Target>,
    pub labels: usize,
    /// Each use of a local so far.
    pub mentions: Vec<LocalId>,
    /// Each expression so far that may change a place. For a method, only its callee can tell.
    pub mutations: Vec<Option<HoleId>>,
    /// The locals that are closures or iterators, and the closures that have been called.
    pub inlined: BTreeMap<LocalId, Inlined>,
    pub called: BTreeSet<LocalId>,
    /// The locals that are in Rust's scope, but that the code being checked cannot see.
    pub hidden: Vec<LocalId>,
    /// The block that `return` leaves, inside a closure.
    pub closure_label: Option<LabelId>,
    /// What the values that leave each loop or block have had erased.
    pub exits: BTreeMap<LabelId, Erased>,
    pub temporaries: usize,
    pub loop_depth: usize,
    block_depth: usize,
    pub returns_a_slice: bool,
    /// The locals through which a returned slice may come.
    pub lasting: BTreeSet<LocalId>,
    /// Those for which [`Self::may_be_a_reference`] holds.
    pub doubtful: BTreeSet<LocalId>,
    /// The parameters that are slices.
    pub slices: BTreeSet<LocalId>,
}

pub struct Target {
    pub id: LabelId,
    pub name: Option<syn::Lifetime>,
    /// Whether it is a loop that the user wrote.
    pub is_loop: bool,
    /// For a loop over a chain, the block that `continue` leaves.
    pub turn: Option<syn::Lifetime>,
}

impl Checker<'_> {
    pub fn hole(&mut self, span: Span, kind: HoleKind) -> HoleId {
        self.holes.push(Hole { span, kind, is_borrowed: false });
        self.holes.len() - 1
    }

    pub fn declare(&mut self, name: &Ident, access: Access) -> LocalId {
        self.locals.push(Local {
            name: name.clone(),
            access,
            is_mut: false,
            is_reducer: false,
            is_used: false,
            deferred: None,
            erased: Erased::default(),
            aliases: Vec::new(),
        });
        self.scope.push(self.locals.len() - 1);
        self.locals.len() - 1
    }

    /// Those of `locals` that are spelled as `name`, in order.
    pub fn namesakes(&self, locals: &[LocalId], name: &Ident) -> Vec<LocalId> {
        locals.iter().copied().filter(|&id| self.locals[id].name.unraw() == name.unraw()).collect()
    }

    pub fn lookup(&mut self, name: &Ident) -> Option<LocalUse> {
        let mut candidates = self.namesakes(&self.scope, name);
        candidates.retain(|id| !self.inlined.contains_key(id));
        let id = *candidates.last()?;
        self.mentions.push(id);
        let alias = self.alias(&candidates, name);
        // The reducer has no slot, so where it is not the guess it is no candidate, and rustc finds no such name.
        let is_reducer = self.locals[id].is_reducer;
        let is_shadowed = candidates.len() > 1;
        candidates.retain(|&other| self.locals[other].is_reducer == is_reducer);
        candidates.iter().for_each(|&id| self.locals[id].is_used = true);
        let shadowed = is_shadowed.then(|| self.hole(name.span(), HoleKind::Local { name: name.clone(), candidates }));
        Some(LocalUse { id, name: name.clone(), shadowed, alias })
    }

    pub fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let (depth, hidden) = (self.scope.len(), self.hidden.len());
        let checked = check(self);
        self.scope.truncate(depth);
        self.hidden.truncate(hidden);
        checked
    }

    fn written(&mut self, ty: &syn::Type) -> HoleId {
        if let Some(error) = types::refusal(ty) {
            self.report.push(error);
        }
        self.hole(ty.span(), HoleKind::Written(Box::new(ty.clone())))
    }

    fn signature(&mut self, signature: &syn::Signature) -> (Vec<Parameter>, HoleId) {
        let syn::Signature { asyncness, unsafety, abi, .. } = signature;
        let qualifiers = quote!(#asyncness #unsafety #abi);
        if !qualifiers.is_empty() {
            self.report.refuse(
                &qualifiers,
                format!("a `#[monoid]` function is a `fn` or a `const fn`; remove `{qualifiers}`"),
            );
        }
        if let Some(lifetime) = signature.generics.lifetimes().next() {
            self.report.refuse(lifetime, "a `#[monoid]` function names no lifetime; leave it out");
        }
        let parameters: Vec<_> = signature.inputs.iter().map(|input| self.parameter(input)).collect();
        let output = match &signature.output {
            syn::ReturnType::Default => self.written(&syn::parse_quote!(())),
            syn::ReturnType::Type(_, ty) => {
                let slice = self.slice_in_c(ty);
                self.returns_a_slice = slice.is_some();
                // The hidden function has no `self` to which its result could belong.
                let lenders = parameters.iter().filter(|each| {
                    matches!(each.passing, Passing::Shared(_) | Passing::Mutable(_) | Passing::Slice(..))
                });
                if lenders.count() > 1
                    && slice.is_some()
                    && matches!(types::bare(ty), syn::Type::Reference(to) if to.lifetime.is_none())
                {
                    self.report
                        .refuse(ty, "a function that returns a slice takes one reference; pass the others by value");
                }
                self.written(slice.as_ref().unwrap_or(ty))
            }
        };
        (parameters, output)
    }

    fn parameter(&mut self, input: &syn::FnArg) -> Parameter {
        if let Some(callback) = self.callback(input).or_else(|| self.pulled_parameter(input)) {
            return callback;
        }
        let (ty, is_reducer) = match input {
            syn::FnArg::Receiver(receiver) => (&receiver.ty, false),
            syn::FnArg::Typed(typed) => (&typed.ty, self.source.role == Some(Role::JoinParallel)),
        };
        let passing = match types::bare(ty) {
            _ if is_reducer => Passing::Reducer,
            syn::Type::Reference(to) => match (types::bare(&to.elem), to.mutability) {
                (syn::Type::Slice(slice), Some(_)) => Passing::Slice(self.written(&slice.elem), Access::Mutable),
                (syn::Type::Slice(slice), None) => Passing::Slice(self.written(&slice.elem), Access::Shared),
                (ty, Some(_)) => Passing::Mutable(self.written(ty)),
                (referent, None) => match self.slice_in_c(ty) {
                    Some(string) => Passing::Value(self.written(&string)),
                    None => Passing::Shared(self.written(referent)),
                },
            },
            ty => Passing::Value(self.written(ty)),
        };
        let access = match passing {
            Passing::Value(_) | Passing::Function(_) => Access::Value,
            Passing::Shared(_) => Access::Shared,
            Passing::Slice(_, access) => access,
            Passing::Mutable(_) | Passing::Reducer => Access::Mutable,
        };
        let pattern = match input {
            syn::FnArg::Receiver(receiver) => {
                let local = self.declare(&receiver.self_token.into(), access);
                let mutability = receiver.mutability.filter(|_| receiver.reference.is_none());
                self.locals[local].is_mut = mutability.is_some();
                let this = Ident::new("this", Span::mixed_site());
                Pattern { tokens: quote!(#mutability #this), shape: Shape::Bind(local, Box::new(Shape::Any)) }
            }
            syn::FnArg::Typed(typed) => self.irrefutable_pattern(&typed.pat, access, NOTHING_ERASED),
        };
        pattern.shape.bindings().into_iter().for_each(|id| self.locals[id].is_reducer = is_reducer);
        if matches!(passing, Passing::Slice(..)) {
            self.slices.extend(pattern.shape.bindings());
        }
        Parameter { pattern, passing }
    }

    pub fn block(&mut self, block: &syn::Block) -> Block {
        let lent = lent_by_a_branch(block);
        let block = lent.as_ref().unwrap_or(block);
        self.scoped(|checker| {
            let (mut statements, is_outermost) = (Vec::new(), checker.block_depth == 0);
            checker.block_depth += 1;
            let has_tail = match block.stmts.last() {
                Some(
                    syn::Stmt::Expr(_, semicolon) | syn::Stmt::Macro(syn::StmtMacro { semi_token: semicolon, .. }),
                ) => semicolon.is_none(),
                _ => false,
            };
            block.stmts.iter().for_each(|statement| checker.statement(statement, is_outermost, &mut statements));
            let tail = match statements.pop_if(|_| has_tail) {
                Some(Statement::Expr(tail)) => Some(Box::new(checker.erase(tail))),
                _ => None,
            };
            checker.block_depth -= 1;
            Block { statements, tail }
        })
    }

    pub fn statement(&mut self, statement: &syn::Stmt, is_outermost: bool, statements: &mut Vec<Statement>) {
        let checked = match statement {
            syn::Stmt::Local(local) if self.name_inlined(local, statements) => return,
            syn::Stmt::Local(local) => match self.lent_in_a_statement(local) {
                Some(plain) => return self.statements(plain, statements),
                None => self.let_statement(local),
            },
            syn::Stmt::Item(item) => return self.item(item, is_outermost),
            syn::Stmt::Expr(expr, _) => Statement::Expr(self.expr(expr)),
            syn::Stmt::Macro(call) => Statement::Expr(self.macro_call(&call.mac)),
        };
        statements.push(checked);
    }

    /// A local such as `let mut best = None` learns of its erased references from what is assigned to it.
    pub fn note_assignment(&mut self, place: &Expr, value: &Erased) {
        if let ExprKind::Local(local) = &place.kind {
            self.locals[local.id].erased.merge(value);
        }
    }

    /// Passes what is known of a value on to the names that a pattern takes from it.
    pub fn note_bindings(&mut self, pattern: &Pattern, value: &Expr) {
        if self.may_be_a_reference(value) {
            self.doubtful.extend(pattern.shape.bindings());
        }
        // In C a pattern may copy a const, and a slice of the copy would not last.
        if self.is_lasting(value) && !is_in_a_constant(value) {
            self.lasting.extend(pattern.shape.bindings());
        }
    }

    fn let_statement(&mut self, local: &syn::Local) -> Statement {
        let (pattern, annotation) = match &local.pat {
            syn::Pat::Type(typed) => (&*typed.pat, Some(typed.ty.clone())),
            pattern => (pattern, None),
        };
        let earlier_errors = self.report.count();
        let mut value = local.init.as_ref().map(|init| match init.diverge {
            Some(_) => self.subject(&init.expr, &[pattern], &[pattern]),
            None => self.operand(&init.expr),
        });
        let refusal = annotation.as_deref().and_then(|ty| match types::bare(ty) {
            syn::Type::Reference(to) => {
                value = value.take().map(|value| self.restore(value));
                types::refusal_behind_reference(&to.elem)
            }
            ty => types::refusal(ty),
        });
        if let Some(error) = refusal.filter(|_| self.report.count() == earlier_errors) {
            self.report.push(error);
        }
        let otherwise = local.init.as_ref().and_then(|init| init.diverge.as_ref());
        let otherwise =
            otherwise.map(|(_, expr)| Block { statements: Vec::new(), tail: Some(Box::new(self.expr(expr))) });
        let mut access = value.as_ref().map_or(Access::Value, |value| self.access(value));
        if let (Some(written), Some(value), true) = (&annotation, &mut value, access.is_reference()) {
            if matches!(types::bare(written), syn::Type::Reference(to) if to.mutability.is_none()) {
                access = Access::Shared;
            }
            if let Some(given) = self.type_of(value) {
                self.derived(written.span(), |taken| Check::Annotation { written: written.clone(), given, taken });
            }
        }
        let erased = value.as_ref().map(|value| value.erased.clone()).unwrap_or_default();
        let checked = match (&otherwise, &mut value) {
            (Some(_), Some(value)) => {
                let ty = self.type_of(value);
                self.pattern(pattern, access, &erased, ty)
            }
            _ => self.irrefutable_pattern(pattern, access, &erased),
        };
        value.iter().for_each(|value| self.note_bindings(&checked, value));
        if value.as_ref().is_some_and(|value| self.is_reducer(value)) {
            checked.shape.bindings().into_iter().for_each(|id| self.locals[id].is_reducer = true);
        }
        match (&value, &checked.shape) {
            (None, Shape::Bind(id, _)) => {
                self.locals[*id].deferred = Some(self.hole(pattern.span(), HoleKind::Inferred))
            }
            (None, _) => self.report.refuse(pattern, "a `let` with no value takes one name; write a `let` for each"),
            (Some(_), shape) if otherwise.is_some() && shape.binds_in_alternatives() => {
                self.report.refuse(pattern, "a `let` cannot bind names in an or-pattern here; use `match`");
            }
            _ => {}
        }
        Statement::Let { pattern: checked, annotation, value, otherwise }
    }

    /// Items move to the top of the function, so an inner one must not hide an outer name.
    fn item(&mut self, item: &syn::Item, is_outermost: bool) {
        match item {
            syn::Item::Const(_) | syn::Item::Use(_) | syn::Item::Type(_) | syn::Item::Static(_) if is_outermost => {
                self.items.push(item.clone())
            }
            syn::Item::Fn(function) if is_outermost => {
                let is_marked = function.attrs.iter().any(|attribute| super::last_name(attribute.path()) == "monoid");
                let runtime = self.runtime;
                let attribute = (!is_marked).then(|| quote!(#[#runtime::monoid]));
                self.items.push(syn::parse_quote!(#attribute #function));
            }
            syn::Item::Const(constant) if !self.is_named_outside_its_block(constant) => self.items.push(item.clone()),
            syn::Item::Const(_) | syn::Item::Use(_) | syn::Item::Type(_) => {
                self.report.refuse(item, "this item is in an inner block; move it to the top of the function");
            }
            _ => self
                .report
                .refuse(item, "a monoid's function holds no such item; move it outside and mark it `#[monoid]`"),
        }
    }

    fn is_named_outside_its_block(&self, constant: &syn::ItemConst) -> bool {
        /// The const, whether its name was found, and whether a block that declares it was passed over.
        struct Search<'a>(&'a syn::ItemConst, bool, bool);
        impl Visit<'_> for Search<'_> {
            fn visit_block(&mut self, block: &syn::Block) {
                let declares = |statement: &syn::Stmt| matches!(statement, syn::Stmt::Item(syn::Item::Const(own)) if own.ident == self.0.ident && !std::mem::replace(&mut self.2, true));
                if !block.stmts.iter().any(declares) {
                    syn::visit::visit_block(self, block);
                }
            }
            fn visit_ident(&mut self, name: &Ident) {
                self.1 |= name.unraw() == self.0.ident.unraw();
            }
            fn visit_macro(&mut self, call: &syn::Macro) {
                let tokens = call.to_token_stream();
                self.1 |= tokens.to_string().contains(&self.0.ident.unraw().to_string()) || holds_opaque_macro(tokens);
            }
        }
        let mut search = Search(constant, false, false);
        search.visit_block(&self.source.block);
        search.1
    }
}
