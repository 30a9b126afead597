//! What generated code names. None of it is API.

pub use reduce_macros::{monoid, nothing_to_check, put_the_monoid_attribute_on_this_function};

pub use crate::language::containers::mem;
pub use crate::language::{checks, extremes, fallible, field, loops, overloads, resolution, steps};
pub use crate::monoid::map::{MapBody, MarkedMap};
pub use crate::monoid::number::operators::{self, Equality, Order};
pub use crate::monoid::size::refusal_of_size;
pub use crate::monoid::value::{Layout, Load, NotBuiltIn, Outline, Store, refuse_a_table_in};
pub use crate::monoid::{Bodies, Marked};
pub use crate::translate::{Call, Mode, Run, facts};
pub use crate::translate::{Callable, Slot, Translation, check_same_function};
pub use crate::{MapOp, ReduceOp, Reducer, Scalar, Serial, TILE, Table, TileIndices, Value};

/// The twins of each trait that a path can name, as in `<T as Ord>::max`.
pub mod twins {
    pub use crate::language::containers::CloneMethods;
    pub use crate::language::library::conversions::TryFromMethods;
    pub use crate::language::monoids::{MapMethods, MonoidMethods};
    pub use crate::monoid::number::convert::{CastMethods, FromMethods, IntoMethods, Returning};
    pub use crate::monoid::number::integers::IntegerMethods;
    pub use crate::monoid::number::methods::{NumberMethods, OrderMethods};
}

/// Every trait of twins, which each body imports.
pub mod methods {
    pub use crate::language::containers::{
        ArrayMethods as _, CloneMethods as _, LengthMethods as _, MutableArrayMethods as _, OptionMethods as _,
        OptionViews as _, ZipMethods as _,
    };
    pub use crate::language::copies::{Given as _, GivenMutably as _, NotLending as _};
    pub use crate::language::extremes::OrdMethods as _;
    pub use crate::language::library::methods::*;
    pub use crate::language::loops::WalkMethods as _;
    pub use crate::language::monoids::{MapMethods as _, MonoidMethods as _, ReducerMethods as _};
    pub use crate::language::overloads::{AssignmentOverloads as _, BinaryOverloads as _, UnaryOverloads as _};
    #[cfg(feature = "complex")]
    pub use crate::math::complex::ComplexMethods as _;
    pub use crate::monoid::number::convert::{
        BytesMethods as _, CastMethods as _, FromMethods as _, HalfMethods as _, IntoMethods as _,
    };
    pub use crate::monoid::number::floats::{BitsMethods as _, FloatMethods as _, MathMethods as _, RealMethods as _};
    pub use crate::monoid::number::integers::{
        IntegerMethods as _, MagnitudeMethods as _, SignedMethods as _, UnsignedMethods as _,
    };
    pub use crate::monoid::number::methods::{
        AsciiMethods as _, BoolMethods as _, CharMethods as _, NumberMethods as _, OrderMethods as _,
        OrderingMethods as _,
    };
}
