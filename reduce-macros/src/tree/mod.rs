//! The checked tree that `front` builds and `back` emits twice. No emitter rejects any of it.
//!
//! - The meaning is release Rust's. Operands run left to right, and the right side of an
//!   assignment runs before its place.
//! - The tree holds no types. Where CUDA C needs one it holds a [`Hole`], which rustc fills.
//! - References are never stored, and a slice that a const or a call gives counts as a value, so the syntax alone tells which locals are
//!   references. In CUDA C they are aliases, and `&` and `*` vanish.
//! - The front end has written iterators out as loops, and closures as blocks unless a function is given them.
//! - Whatever the front end infers from spelling is a guess, and has a [`Check`] for rustc to confirm.

mod check;
mod erased;
mod visit;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote_spanned};

pub use self::check::{Argument, CallCheck, Check};
pub use self::erased::{Erased, NOTHING_ERASED};

/// What the name of a twin ends in. rustc quotes it where a function of a user's type has no twin.
pub const TWIN_SUFFIX: &str = "_marked_with_monoid";

/// The runtime crate, as the user's crate names it.
pub struct Runtime(pub Ident);

impl Runtime {
    /// The hidden module, located at `span` so that errors point at the user's token.
    pub fn private(&self, span: Span) -> TokenStream {
        let name = Ident::new(&self.0.to_string(), self.0.span().located_at(span));
        quote_spanned!(span=> ::#name::__private)
    }
}

impl ToTokens for Runtime {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.private(Span::call_site()));
    }
}

pub enum Item {
    Struct(syn::ItemStruct, Comparisons),
    /// A fieldless enum, and the integer type that holds it on a device.
    Enum(syn::ItemEnum, Comparisons, Ident),
    /// An enum with fields.
    Variants(syn::ItemEnum, Comparisons),
    /// An `impl ReduceOp`. The header keeps the items that are not functions.
    Monoid(syn::ItemImpl, Vec<(Role, Function)>),
    /// The same for `MapOp`.
    Map(syn::ItemImpl, Vec<(Role, Function)>),
    /// An inherent impl. The header keeps the items that are not functions.
    Methods(syn::ItemImpl, Vec<Function>),
    /// An impl of an operator, `From`, `TryFrom` or `Default`.
    Standard(syn::ItemImpl, Vec<Function>),
    /// A user's trait, with the methods that it requires and those that it provides.
    Trait(syn::ItemTrait, Vec<Function>),
    /// An impl of one.
    TraitImpl(syn::ItemImpl, Vec<Function>),
    Helper(Box<Function>),
    /// An item that was refused, kept so that its uses give no further errors.
    Refused(TokenStream),
}

/// The comparisons that a type derives, and that therefore go field by field.
#[derive(Default)]
pub struct Comparisons {
    pub equality: Option<syn::Path>,
    pub order: Option<syn::Path>,
    pub total_order: Option<syn::Path>,
}

/// A method of `ReduceOp` or `MapOp`.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Identity,
    Accumulate,
    Join,
    Finish,
    FoldTile,
    Ignores,
    JoinParallel,
    SelectionKey,
    StoreSelected,
    Map,
}

pub struct Function {
    pub attributes: Vec<syn::Attribute>,
    pub visibility: syn::Visibility,
    pub signature: syn::Signature,
    /// For a method of `ReduceOp`.
    pub role: Option<Role>,
    /// A `const fn` keeps its body as written too, for rustc to evaluate.
    pub as_written: Option<syn::Block>,
    /// `None` once any part of the function was refused.
    pub body: Option<Body>,
}

pub struct Body {
    pub parameters: Vec<Parameter>,
    /// For a slice, this is the type that C has for it.
    pub output: HoleId,
    pub returns_a_slice: bool,
    /// The `const` and `use` items of the body, which holes may name.
    pub items: Vec<syn::Item>,
    pub block: Block,
    pub holes: Vec<Hole>,
    pub locals: Vec<Local>,
    pub checks: Vec<Check>,
    /// The number of [`TypeSlot::Extra`]s.
    pub type_slots: usize,
}

pub struct Parameter {
    pub pattern: Pattern,
    pub passing: Passing,
}

pub enum Passing {
    Value(HoleId),
    Shared(HoleId),
    Mutable(HoleId),
    /// A reference to a slice of this type.
    Slice(HoleId, Access),
    /// The reducer of `join_parallel`: a template parameter in CUDA C.
    Reducer,
    /// A closure, with its name in both back ends. It is a template parameter too.
    Function(Ident),
}

/// The parameters and the result in a bound such as `Fn(u8) -> u8`.
pub fn called_as(bound: &syn::TypeParamBound) -> Option<&syn::ParenthesizedGenericArguments> {
    let syn::TypeParamBound::Trait(bound) = bound else { return None };
    let syn::PathArguments::Parenthesized(signature) = &last_segment(&bound.path).arguments else { return None };
    Some(signature)
}

/// The same for the type of a parameter that is a closure.
pub fn callback_signature(ty: &syn::Type) -> Option<&syn::ParenthesizedGenericArguments> {
    let syn::Type::ImplTrait(ty) = ty else { return None };
    ty.bounds.iter().find_map(called_as)
}

/// The `T` in a bound `Iterator<Item = T>` or `IntoIterator<Item = T>`.
pub fn item_of(bound: &syn::TypeParamBound) -> Option<&syn::Type> {
    let syn::TypeParamBound::Trait(bound) = bound else { return None };
    let syn::PathSegment { ident, arguments: syn::PathArguments::AngleBracketed(given) } = last_segment(&bound.path)
    else {
        return None;
    };
    let [syn::GenericArgument::AssocType(item)] = Vec::from_iter(&given.args)[..] else { return None };
    (ident == "Iterator" || ident == "IntoIterator").then_some(&item.ty)
}

/// The same for the type of a parameter that is an iterator.
pub fn iterated(ty: &syn::Type) -> Option<&syn::Type> {
    let syn::Type::ImplTrait(ty) = ty else { return None };
    item_of(ty.bounds.first().filter(|_| ty.bounds.len() == 1)?)
}

pub type HoleId = usize;
pub type LocalId = usize;
pub type LabelId = usize;

/// A piece of CUDA C that only rustc can supply.
pub struct Hole {
    pub span: Span,
    pub kind: HoleKind,
    /// For a const, whether it needs an address that lasts.
    pub is_borrowed: bool,
}

pub enum HoleKind {
    /// The type that rustc infers for an expression.
    Inferred,
    /// A type that the user wrote.
    Written(Box<syn::Type>),
    /// The value of a literal or a const, whose type may be inferred from its use.
    Constant(TokenStream),
    /// The value of a const that stands in a place, where a wrapper would copy it.
    Named(TokenStream),
    /// The function that a call of this name resolves to.
    Callee(Ident),
    /// A free function, and a check that it is the one that its twin belongs to.
    Helper(Ident),
    /// The local that a name resolves to, among those of its spelling. Only rustc can see hygiene.
    Local { name: Ident, candidates: Vec<LocalId> },
}

/// Where rustc infers the type of an expression, or the type behind a reference.
#[derive(Clone, Copy)]
pub enum TypeSlot {
    Hole(HoleId),
    Local(LocalId, Span),
    /// One that only checks use.
    Extra(usize, Span),
}

pub struct Local {
    pub name: Ident,
    pub access: Access,
    /// Whether it is declared `mut`.
    pub is_mut: bool,
    pub is_reducer: bool,
    /// An unused one is left out of the checks, so that rustc still warns of it.
    pub is_used: bool,
    /// For `let x;`, the type that its assignments give it.
    pub deferred: Option<HoleId>,
    pub erased: Erased,
    /// Its uses in closures that are written out where another local hides it.
    pub aliases: Vec<Ident>,
}

pub struct Block {
    pub statements: Vec<Statement>,
    pub tail: Option<Box<Expr>>,
}

pub enum Statement {
    Let { pattern: Pattern, annotation: Option<Box<syn::Type>>, value: Option<Expr>, otherwise: Option<Block> },
    Expr(Expr),
}

pub struct Expr {
    pub span: Span,
    pub kind: ExprKind,
    /// For a field or an element, and for a call whose type a check needs.
    pub ty: Option<TypeSlot>,
    pub erased: Erased,
}

impl Expr {
    /// Puts it inside an expression that has the same erased references.
    pub fn wrapped(self, wrap: impl FnOnce(Box<Self>) -> ExprKind) -> Self {
        Self { span: self.span, ty: None, erased: self.erased.clone(), kind: wrap(Box::new(self)) }
    }

    /// Whether it is a value or a reference. The syntax tells, and rustc confirms it for each local.
    pub fn access(&self, locals: &[Local]) -> Access {
        match &self.kind {
            ExprKind::Borrow { mutable: true, .. } => Access::Mutable,
            ExprKind::Borrow { mutable: false, .. } => Access::Shared,
            ExprKind::Local(local) => locals[local.id].access,
            ExprKind::Deref(inner) => match &inner.kind {
                ExprKind::Borrow { place, .. } => place.access(locals),
                _ => Access::Value,
            },
            _ => Access::Value,
        }
    }
}

impl ExprKind {
    pub fn at(self, span: Span) -> Expr {
        Expr { span, kind: self, ty: None, erased: Erased::default() }
    }
}

pub struct LocalUse {
    /// The innermost local of this spelling. The one that is meant has the same access.
    pub id: LocalId,
    pub name: Ident,
    /// Where there are several.
    pub shadowed: Option<HoleId>,
    /// Which of the local's aliases it is.
    pub alias: Option<usize>,
}

pub struct Call {
    pub hole: HoleId,
    pub callee: Callee,
    pub arguments: Vec<Expr>,
    /// Records whether the receiver's type was known at the call.
    pub probe: Option<TypeSlot>,
}

#[derive(Clone, Copy)]
pub struct Operation {
    /// That of its function for numbers, in both back ends.
    pub name: &'static str,
    pub hole: HoleId,
}

pub enum ExprKind {
    Constant(HoleId),
    Local(LocalUse),
    Field(Box<Expr>, syn::Member),
    Index(Box<Expr>, Box<Expr>),
    /// `array[start..end]`.
    Slice {
        array: Box<Expr>,
        start: Option<Box<Expr>>,
        end: Option<Box<Expr>>,
        inclusive: bool,
    },
    Deref(Box<Expr>),
    /// An argument that Rust borrows if this [`Erased::guess`] holds. C passes it the same way in both cases.
    Lent(TypeSlot, Box<Expr>),
    Borrow {
        mutable: bool,
        place: Box<Expr>,
    },
    Operator(Operation, Vec<Expr>),
    Compare(syn::BinOp, Box<Expr>, Box<Expr>),
    /// `&&` when `all`, else `||`.
    ShortCircuit {
        all: bool,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    Assign {
        operator: Option<Operation>,
        place: Box<Expr>,
        value: Box<Expr>,
    },
    Cast(HoleId, Box<Expr>, Box<syn::Type>),
    Build(HoleId, Aggregate),
    Call(Call),
    /// A closure that is an argument of a `#[monoid]` function.
    Lambda(Box<Lambda>),
    /// Control flow that stands as an operand, and so needs a typed temporary.
    Typed(HoleId, Box<Expr>),
    Block(Option<LabelId>, Block),
    If(Vec<Condition>, Block, Option<Box<Expr>>),
    Match(Box<Expr>, Vec<Arm>),
    /// `while`, or `loop` when there is no condition.
    Loop(LabelId, Vec<Condition>, Block),
    For(Box<ForLoop>),
    Break(LabelId, Option<Box<Expr>>),
    Continue(LabelId),
    Return(Option<Box<Expr>>),
    Panic(Box<syn::Macro>),
}

pub struct Lambda {
    pub parameters: Vec<LambdaParameter>,
    pub output: HoleId,
    pub body: Expr,
    /// Whether it gives the next item of what Rust passes as an iterator.
    pub is_iterator: bool,
}

pub struct LambdaParameter {
    pub local: LocalId,
    pub annotation: Option<Box<syn::Type>>,
    /// Where the local is a copy of what may be a reference, the type of that.
    pub given: Option<TypeSlot>,
}

pub enum Aggregate {
    Tuple(Vec<Expr>),
    Array(Vec<Expr>),
    Repeat(Box<Expr>, Box<syn::Expr>),
    Some(Box<Expr>),
    Struct { path: syn::Path, variant: Option<Ident>, fields: Vec<(syn::Member, Expr)>, rest: Option<Box<Expr>> },
}

#[derive(Clone)]
pub enum Callee {
    /// The first argument is the receiver.
    Method(Ident, Option<syn::AngleBracketedGenericArguments>),
    Associated(Box<syn::Type>, syn::PathSegment),
    /// `mem::swap` or `mem::replace`.
    Mem(syn::Path),
    /// A function of the runtime's `steps`, which only the macro calls.
    Step(Ident),
    /// The same for a method of this trait in the runtime's `fallible`.
    Fallible(&'static str, Ident),
    Helper(syn::Path),
    /// A parameter that is a closure. The call's hole is the type of its result.
    Callback(Ident),
    Trait(Box<TraitMethod>),
}

/// A method that is called through its trait, as in `<T as ReduceOp>::identity`.
#[derive(Clone)]
pub struct TraitMethod {
    pub owner: syn::Type,
    pub written: syn::ExprPath,
    /// The trait that has a method of this name, and the name of its trait of twins.
    pub real: TokenStream,
    pub twins: &'static str,
}

impl Callee {
    /// The name, if it could be that of `cmp::min` or `cmp::max`.
    pub fn extreme(&self) -> Option<&Ident> {
        Some(self.name()).filter(|name| matches!(self, Self::Helper(_)) && (*name == "min" || *name == "max"))
    }

    pub fn name(&self) -> &Ident {
        match self {
            Self::Method(name, _) | Self::Step(name) | Self::Fallible(_, name) | Self::Callback(name) => name,
            Self::Associated(_, segment) => &segment.ident,
            Self::Mem(path) | Self::Helper(path) => &last_segment(path).ident,
            Self::Trait(method) => &last_segment(&method.written.path).ident,
        }
    }
}

pub fn last_segment(path: &syn::Path) -> &syn::PathSegment {
    path.segments.last().expect("a path has a segment")
}

/// One link of an `&&` chain in `if`, `while` or a guard.
pub enum Condition {
    Test(Expr),
    Let(Pattern, Expr),
}

pub struct Arm {
    pub pattern: Pattern,
    pub guard: Vec<Condition>,
    pub value: Expr,
}

pub struct ForLoop {
    pub label: LabelId,
    /// The whole pattern for Rust. CUDA C binds the parts held by `sequence`.
    pub pattern: TokenStream,
    pub bindings: Vec<LocalId>,
    pub sequence: Sequence,
    pub block: Block,
    /// Whether to unroll, which lets the loop over lanes around it vectorise.
    pub unroll: bool,
}

/// What a `for` loop walks: a count of turns, and an item for each.
#[allow(clippy::large_enum_variant, reason = "a body has few loops")]
pub enum Sequence {
    Range { start: Expr, end: Expr, inclusive: bool, item: Shape },
    Array { array: Expr, access: Access, item: Shape },
    Rev(Box<Sequence>),
    Copied(Box<Sequence>),
    StepBy(Box<Sequence>, Expr),
    Skip(Box<Sequence>, Expr),
    Take(Box<Sequence>, Expr),
    Enumerate(Shape, Box<Sequence>),
    Zip(Box<Sequence>, Box<Sequence>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Value,
    Shared,
    Mutable,
}

impl Access {
    pub fn is_reference(self) -> bool {
        self != Self::Value
    }
}

pub struct Pattern {
    /// Rust checks the user's own pattern, exhaustiveness included.
    pub tokens: TokenStream,
    pub shape: Shape,
}

pub enum Shape {
    Any,
    Bind(LocalId, Box<Shape>),
    Equals(Bound),
    Range {
        start: Option<Bound>,
        end: Option<Bound>,
        inclusive: bool,
    },
    /// With the variant that has these parts, for an enum.
    Parts(Option<Ident>, Vec<(Part, Shape)>),
    Some(Box<Shape>),
    Or(Vec<Shape>),
}

/// A value in a pattern. A literal takes the type of what it is compared with.
pub enum Bound {
    /// Two's complement bits.
    Integer(u128),
    Float(f32, f64),
    Constant(HoleId),
}

pub enum Part {
    Member(syn::Member),
    Element(usize),
    /// An array element, counted from 1 at the end.
    FromEnd(usize),
    /// The elements between so many at the start and so many at the end.
    Rest(usize, usize),
    /// The number of elements, which matters for a slice.
    Length,
}

impl Shape {
    pub fn binds(&self) -> bool {
        !self.bindings().is_empty()
    }

    /// Its locals, each at least once.
    pub fn bindings(&self) -> Vec<LocalId> {
        let own = if let Self::Bind(id, _) = self { Some(*id) } else { None };
        own.into_iter().chain(self.children().flat_map(Self::bindings)).collect()
    }

    pub fn binds_in_alternatives(&self) -> bool {
        matches!(self, Self::Or(_)) && self.binds() || self.children().any(Self::binds_in_alternatives)
    }

    fn children(&self) -> Box<dyn Iterator<Item = &Self> + '_> {
        match self {
            Self::Bind(_, inner) | Self::Some(inner) => Box::new(std::iter::once(&**inner)),
            Self::Parts(_, parts) => Box::new(parts.iter().map(|(_, shape)| shape)),
            Self::Or(cases) => Box::new(cases.iter()),
            Self::Any | Self::Equals(_) | Self::Range { .. } => Box::new(std::iter::empty()),
        }
    }
}
