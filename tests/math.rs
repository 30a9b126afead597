//! The error bounds that `reduce_runtime::math` states, against `libm` in double precision.

use reduce_runtime::{Float, Scalar, math};

const EDGES: [f64; 14] =
    [0.0, 1.0, 2.0, 0.5, 3.0, 1e-310, 1e-40, 88.7, 103.0, 709.7, 745.0, 1e30, f64::INFINITY, f64::NAN];

fn arguments<T: Float>() -> Vec<T> {
    let mut random = fastrand::Rng::with_seed(5);
    let exponents = if T::MANTISSA_DIGITS == 24 { 150.0 } else { 1075.0 };
    let mut draw = |kind: usize| match kind % 4 {
        0 => random.f64() * 4.0,
        1 => random.f64() * exponents,
        2 => 1.0 + (random.f64() - 0.5) * (-40.0 * random.f64()).exp2(),
        _ => ((random.f64() * 2.0 - 1.0) * exponents).exp2(),
    };
    EDGES.into_iter().chain((0..20_000).map(&mut draw)).flat_map(|x| [x.cast(), (-x).cast()]).collect()
}

/// In units in the last place. A special value must be exact, sign included.
fn error<T: Float>(result: T, exact: f64) -> f64 {
    let (result, rounded) = (result.cast::<f64>(), exact.cast::<T>().cast::<f64>());
    if !rounded.is_finite() || exact == 0.0 {
        return if result.to_bits() == rounded.to_bits() || (result.is_nan() && exact.is_nan()) {
            0.0
        } else {
            f64::INFINITY
        };
    }
    let binade = f64::from_bits(exact.abs().max(T::MIN_POSITIVE.cast()).to_bits() >> 52 << 52);
    (result - exact).abs() / binade / T::EPSILON.cast::<f64>()
}

type Unary<T> = (&'static str, fn(T) -> T, fn(f64) -> f64, f64);

fn within_bounds<T: Float>() {
    let xs = arguments::<T>();
    let unary: [Unary<T>; 19] = [
        ("exp", math::exp, libm::exp, 2.0),
        ("exp2", math::exp2, libm::exp2, 2.0),
        ("exp_m1", math::exp_m1, libm::expm1, 4.0),
        ("tanh", math::tanh, libm::tanh, 4.0),
        ("ln", math::ln, libm::log, 2.0),
        ("log2", math::log2, libm::log2, 3.0),
        ("log10", math::log10, libm::log10, 4.0),
        ("ln_1p", math::ln_1p, libm::log1p, 3.0),
        ("sin", math::sin, libm::sin, 3.0),
        ("cos", math::cos, libm::cos, 3.0),
        ("tan", math::tan, libm::tan, 5.0),
        ("asin", math::asin, libm::asin, 5.0),
        ("acos", math::acos, libm::acos, 5.0),
        ("atan", math::atan, libm::atan, 4.0),
        ("sinh", math::sinh, libm::sinh, 5.0),
        ("cosh", math::cosh, libm::cosh, 5.0),
        ("cbrt", math::cbrt, libm::cbrt, 2.0),
        ("to_degrees", math::to_degrees, f64::to_degrees, 2.0),
        ("to_radians", math::to_radians, f64::to_radians, 2.0),
    ];
    let check = |name: &str, arguments: &[T], result: T, exact: f64, bound: f64| {
        assert!(
            error(result, exact) <= bound,
            "{name}{arguments:?} is {result:?}, and not {exact:?}: {} units",
            error(result, exact)
        );
    };
    for (name, function, exact, bound) in unary {
        xs.iter().for_each(|&x| check(name, &[x], function(x), exact(x.cast()), bound));
    }
    let edges = &xs[..2 * EDGES.len()];
    let pairs =
        edges.iter().flat_map(|x| edges.iter().map(move |y| (x, y))).chain(xs.iter().zip(xs.iter().rev().skip(3)));
    for (turn, (&x, &y)) in pairs.enumerate() {
        check("hypot", &[x, y], math::hypot(x, y), libm::hypot(x.cast(), y.cast()), 2.0);
        check("powf", &[x, y], math::powf(x, y), libm::pow(x.cast(), y.cast()), 3.0);
        check("atan2", &[x, y], math::atan2(x, y), libm::atan2(x.cast(), y.cast()), 4.0);
        check("log", &[x, y], math::log(x, y), libm::log(x.cast()) / libm::log(y.cast()), 5.0);
        let n = turn as i32 % 41 - 20;
        if (T::MIN_POSITIVE..T::MAX).contains(&libm::pow(x.cast(), n.abs().into()).abs().cast()) {
            check("powi", &[x, n.cast()], math::powi(x, n), libm::pow(x.cast(), n.into()), f64::from(n.abs() + 1));
        }
    }
}

#[test]
fn single_precision() {
    within_bounds::<f32>();
}

#[test]
fn double_precision() {
    within_bounds::<f64>();
}
