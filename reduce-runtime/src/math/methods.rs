//! Makes each function a method of `f32` and `f64` inside a monoid.

use crate::monoid::number::floats::{Math, MathMethods, for_math_methods};
use crate::translate::twin::{ByValue, Concrete, Twin};
use crate::translate::{Callable, Slot, Translation};
use crate::{Float, math};

macro_rules! implement {
    ($($name:ident($($argument:ident: $ty:ty),*) -> $output:ty;)*) => {
        // SAFETY: the C function has the meaning of the twin that takes this slot.
        unsafe impl<T: Float> Callable for Math<T> {
            fn c_name(out: &mut Translation, name: &str) -> String {
                $(if name == stringify!($name) {
                    let slot = Slot::NEW;
                    let _ = |x: T, $($argument),*| math::$name::call_marked_with_monoid(x, $($argument,)* slot, math::$name);
                    return c_name_in(slot, out);
                })*
                unreachable!("only the twins in this list take the slot")
            }
        }

        implement!(@for f32, $($name($($argument: $ty),*) -> $output;)*);
        implement!(@for f64, $($name($($argument: $ty),*) -> $output;)*);
    };
    (@for $float:ty, $($name:ident($($argument:ident: $ty:ty),*) -> $output:ty;)*) => {
        pastey::paste! {
            impl MathMethods for $float {$(
                #[inline(always)]
                fn [<$name _marked_with_monoid>](self, $($argument: $ty,)* _: Twin<Math<Self>, Self, ByValue, Concrete>) -> $output {
                    math::$name::call_marked_with_monoid(self, $($argument,)* Slot::NEW, math::$name)
                }
            )*}
        }
    };
}

fn c_name_in<F: Callable>(_: Slot<F>, out: &mut Translation) -> String {
    F::c_name(out, "")
}

for_math_methods!(implement);
