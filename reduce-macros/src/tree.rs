//! The checked tree that `front` builds and `back` emits twice. No emitter rejects any of it.
//!
//! - The meaning is release Rust's. Operands run left to right, and the right side of an
//!   assignment runs before its place.
//! - The tree holds no types. Where CUDA C needs one it holds a [`Hole`], which rustc fills.
//! - References are never stored or returned, so the syntax alone tells which locals are
//!   references. In CUDA C they are aliases, and `&` and `*` vanish.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote_spanned};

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
    /// An `impl ReduceOp`. The header keeps the items that are not functions.
    Monoid(syn::ItemImpl, Vec<(Role, Function)>),
    /// An inherent impl. The header keeps the items that are not functions.
    Methods(syn::ItemImpl, Vec<Function>),
    Helper(Box<Function>),
    /// An item that was refused, kept so that its uses give no further errors.
    Refused(TokenStream),
}

/// The comparisons that a type derives, and that therefore go field by field.
#[derive(Clone, Copy, Default)]
pub struct Comparisons {
    pub equality: bool,
    pub order: bool,
}

/// A method of `ReduceOp`.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Identity,
    Accumulate,
    Join,
    Finish,
    FoldTile,
    Ignores,
    JoinParallel,
}

pub struct Function {
    pub attributes: Vec<syn::Attribute>,
    pub visibility: syn::Visibility,
    pub signature: syn::Signature,
    /// `None` once any part of the function was refused.
    pub body: Option<Body>,
}

pub struct Body {
    pub parameters: Vec<Parameter>,
    pub output: HoleId,
    /// The `const` and `use` items of the body, which holes may name.
    pub items: Vec<syn::Item>,
    pub block: Block,
    pub holes: Vec<Hole>,
    pub locals: Vec<Local>,
}

pub struct Parameter {
    pub pattern: Pattern,
    pub passing: Passing,
}

pub enum Passing {
    Value(HoleId),
    Shared(HoleId),
    Mutable(HoleId),
    /// The reducer of `join_parallel`: a template parameter in CUDA C.
    Reducer,
}

pub type HoleId = usize;
pub type LocalId = usize;
pub type LabelId = usize;

/// A piece of CUDA C that only rustc can supply.
pub struct Hole {
    pub span: Span,
    pub kind: HoleKind,
}

pub enum HoleKind {
    /// The type that rustc infers for an expression.
    Inferred,
    /// A type that the user wrote.
    Written(Box<syn::Type>),
    /// The value of a literal or a const, whose type may be inferred from its use.
    Constant(TokenStream),
    /// The value of a const that stands where it cannot be wrapped: in a pattern or a place.
    Named(TokenStream),
    /// The function that a call of this name resolves to.
    Callee(Ident),
    /// A free function, and a check that it is the one that its twin belongs to.
    Helper(Ident),
}

pub struct Local {
    pub name: Ident,
    pub is_reference: bool,
    /// For `let x;`, the type that its assignments give it.
    pub deferred: Option<HoleId>,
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
}

pub enum ExprKind {
    Constant(HoleId),
    Local(LocalId),
    Field(Box<Expr>, syn::Member),
    Index(Box<Expr>, Box<Expr>),
    Deref(Box<Expr>),
    Borrow {
        mutable: bool,
        place: Box<Expr>,
    },
    /// An operator, by the name of its function in both back ends.
    Operator(&'static str, Vec<Expr>),
    Compare(syn::BinOp, Box<Expr>, Box<Expr>),
    /// `&&` when `all`, else `||`.
    ShortCircuit {
        all: bool,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    Assign {
        operator: Option<&'static str>,
        place: Box<Expr>,
        value: Box<Expr>,
    },
    Cast(HoleId, Box<Expr>, Box<syn::Type>),
    Build(HoleId, Aggregate),
    Call(HoleId, Callee, Vec<Expr>),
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

pub enum Aggregate {
    Tuple(Vec<Expr>),
    Array(Vec<Expr>),
    Repeat(Box<Expr>, Box<syn::Expr>),
    Some(Box<Expr>),
    Struct { path: syn::Path, fields: Vec<(syn::Member, Expr)>, rest: Option<Box<Expr>> },
}

pub enum Callee {
    /// The first argument is the receiver.
    Method(Ident, Option<syn::AngleBracketedGenericArguments>),
    Associated(Box<syn::Type>, syn::PathSegment),
    /// `mem::swap` or `mem::replace`.
    Mem(syn::Path),
    Helper(syn::Path),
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
    pub sequence: Sequence,
    pub block: Block,
    /// Whether to unroll, which lets the loop over lanes around it vectorise.
    pub unroll: bool,
}

/// What a `for` loop walks: a count of turns, and an item for each.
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

pub struct Pattern {
    /// Rust checks the user's own pattern, exhaustiveness included.
    pub tokens: TokenStream,
    pub shape: Shape,
}

pub enum Shape {
    Any,
    Bind(LocalId, Box<Shape>),
    Equals(Bound),
    Range { start: Option<Bound>, end: Option<Bound>, inclusive: bool },
    Parts(Vec<(Part, Shape)>),
    Some(Box<Shape>),
    None,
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
}

impl Shape {
    pub fn binds(&self) -> bool {
        matches!(self, Self::Bind(..)) || self.children().any(Self::binds)
    }

    pub fn binds_in_alternatives(&self) -> bool {
        matches!(self, Self::Or(_)) && self.binds() || self.children().any(Self::binds_in_alternatives)
    }

    fn children(&self) -> Box<dyn Iterator<Item = &Self> + '_> {
        match self {
            Self::Bind(_, inner) | Self::Some(inner) => Box::new(std::iter::once(&**inner)),
            Self::Parts(parts) => Box::new(parts.iter().map(|(_, shape)| shape)),
            Self::Or(cases) => Box::new(cases.iter()),
            Self::Any | Self::Equals(_) | Self::Range { .. } | Self::None => Box::new(std::iter::empty()),
        }
    }
}
