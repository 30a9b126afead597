// What generated programs use. The test of refusals includes it too.

use reduce_runtime::half::{bf16, f16};
use reduce_runtime::{ReduceOp, math, monoid};

type Words = [u64; 8];

/// A NaN's sign and payload are outside the guarantee.
#[monoid]
fn settled(x: f64) -> f64 {
    if x.is_nan() { f64::NAN } else { x }
}

#[monoid]
fn folded(x: u128) -> u64 {
    x as u64 ^ ((x >> 64) as u64).rotate_left(17)
}

macro_rules! fixed {
    ($($name:ident = $function:ident($($argument:ident: $ty:ty),*);)*) => {
        /// What the language fixes, for plain Rust.
        #[allow(dead_code, reason = "a few bodies may not draw every method")]
        trait Fixed: reduce_runtime::Float + Into<f64> {
            $(fn $name(self, $($argument: $ty),*) -> Self { math::$function(self, $($argument),*) })*

            fn fixed_min(self, other: Self) -> Self {
                let (a, b): (f64, f64) = (self.into(), other.into());
                if b.is_nan() || (!a.is_nan() && a.total_cmp(&b).is_lt()) { self } else { other }
            }

            fn fixed_max(self, other: Self) -> Self {
                -(-self).fixed_min(-other)
            }
        }
    };
}

fixed! {
    fixed_exp = exp(); fixed_exp2 = exp2(); fixed_exp_m1 = exp_m1(); fixed_ln = ln(); fixed_log2 = log2();
    fixed_log10 = log10(); fixed_ln_1p = ln_1p(); fixed_tanh = tanh(); fixed_sin = sin(); fixed_cos = cos();
    fixed_tan = tan(); fixed_asin = asin(); fixed_acos = acos(); fixed_atan = atan(); fixed_sinh = sinh();
    fixed_cosh = cosh(); fixed_cbrt = cbrt(); fixed_to_degrees = to_degrees(); fixed_to_radians = to_radians();
    fixed_log = log(base: Self); fixed_atan2 = atan2(x: Self);
    fixed_powf = powf(exponent: Self); fixed_hypot = hypot(other: Self); fixed_powi = powi(exponent: i32);
}

impl Fixed for f32 {}
impl Fixed for f64 {}

mod plain {
    /// The trait as plain Rust would have it.
    pub trait ReduceOp {
        type Input;
        type Output;

        fn identity() -> Self;
        fn accumulate(&mut self, x: Self::Input, index: u64);
        fn join(&mut self, later: Self);
        fn finish(self) -> Self::Output;
    }
}
