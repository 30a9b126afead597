//! What the front end has guessed from spelling.

use proc_macro2::{Ident, Span, TokenStream};

use super::{Access, Callee, HoleId, TypeSlot};

/// A guess that rustc is to confirm. Where it ends in a slot, it also gives that slot its type.
pub enum Check {
    /// The type of a const.
    Named(TokenStream, TypeSlot),
    /// The type of the local that a [`HoleKind::Local`](super::HoleKind::Local) picks.
    Shadowed(HoleId, TypeSlot),
    /// The field is the base's own, and not that of a `Deref` target.
    Field {
        base: TypeSlot,
        access: Access,
        member: syn::Member,
        slot: TypeSlot,
    },
    /// The first is an array.
    Element(TypeSlot, TypeSlot),
    /// The second is a slice of the first.
    Slice(TypeSlot, TypeSlot),
    /// The first is an `Option`.
    Payload(TypeSlot, TypeSlot),
    Equal(TypeSlot, TypeSlot),
    /// The type is a struct or a tuple, and not an enum.
    Record(TypeSlot, Span),
    /// The path is this type's constructor, and not a function.
    Constructor(syn::Path, TypeSlot),
    /// A reference keeps its target under the type of its `let`.
    Annotation {
        written: Box<syn::Type>,
        given: TypeSlot,
        taken: TypeSlot,
    },
    /// Hygiene lets the use see the label.
    Label {
        declared: syn::Lifetime,
        used: syn::Lifetime,
    },
    /// The same for the name of a closure or an iterator.
    Name {
        declared: Ident,
        used: Box<syn::Expr>,
    },
    /// An [`Erased::guess`](super::Erased::guess) holds.
    Lends(TypeSlot),
    /// The type is a value, and not a const's reference.
    Value(TypeSlot),
    /// It fails, unless another mistake has left the type unknown.
    Dereference(TypeSlot, Span),
    /// The operator means the same for references. With a guess, that matters only if the guess holds.
    ByReference(HoleId, Option<TypeSlot>),
    /// The `min` or `max` that has no attribute is `cmp`'s.
    Extreme(HoleId, Ident),
    /// The type is an enum with fields.
    Variants(TypeSlot, Span),
    /// The type of a variant's field.
    VariantField {
        base: TypeSlot,
        variant: syn::Path,
        member: syn::Member,
        slot: TypeSlot,
    },
    /// The path names this function of the standard library, whose generics are given.
    Standard(syn::Path, TokenStream),
    /// The macro is the standard library's.
    Macro(syn::Path),
    Call(Box<CallCheck>),
    /// This method, which the macro writes out itself, is the array's.
    Iteration(Ident, TypeSlot),
    /// The same for a method that takes `self`, and is called on a reference to this type.
    Referent(Ident, TypeSlot),
    /// No trait gives this method to the type or to a `&` of it, where rustc looks before it tries `&mut`.
    Mutating(Ident, TypeSlot),
    /// This `contains` is the range's.
    Contains(Ident, syn::RangeLimits),
    /// A compound assignment's right side runs first, as it does if `operand` is a primitive. It matters only if
    /// `method`, where there is one, changes its receiver.
    RightFirst {
        operand: TypeSlot,
        method: Option<HoleId>,
    },
}

/// The twin stands for the function that plain Rust calls, and no argument is coerced through `Deref`.
pub struct CallCheck {
    pub hole: HoleId,
    pub callee: Callee,
    /// The trait that has a method of this name, if a user's method could hide it.
    pub provider: Option<TokenStream>,
    /// All of them where there is a result, and otherwise only the receiver.
    pub arguments: Vec<Argument>,
    pub result: Option<TypeSlot>,
    /// As in [`Call`](super::Call).
    pub probe: Option<TypeSlot>,
}

pub struct Argument {
    pub access: Access,
    /// `None` for the reducer. For a closure, it is the type of the result.
    pub ty: Option<TypeSlot>,
    /// For a closure.
    pub arity: Option<usize>,
    /// Whether that closure stands for an iterator.
    pub is_iterator: bool,
    /// For an [`ExprKind::Lent`](super::ExprKind::Lent).
    pub guess: Option<TypeSlot>,
}
