//! Complex numbers in bodies, in fields and in the built-ins.

#[macro_use]
#[path = "common/bodies.rs"]
mod bodies;
mod common;

use common::{assert_close, assert_gives, assert_reduces, reduced};
use reduce_runtime::num_complex::{Complex, Complex32, Complex64};
use reduce_runtime::ops::{Mean, Norm2, Product, Sum};
use reduce_runtime::{ReduceOp, monoid, reduce};

const PAIRS: [(Complex32, Complex32); 3] = [
    (Complex::new(0.3, -1.7), Complex::new(2.9, 0.1)),
    (Complex::new(-0.0, 0.0), Complex::new(1e-3, 0.0)),
    (Complex::new(f32::INFINITY, 1.0), Complex::new(0.0, -0.0)),
];

like_plain_rust! {
    operators: |(a, b): (Complex32, Complex32)| -> [[Complex32; 4]; 5] {
        let (x, mut all) = (b.re, [a; 4]);
        all[0] += b;
        all[1] -= x;
        all[2] *= b;
        all[3] /= b;
        [[a + b, a - b, a * b, a / b], [a + x, a - x, a * x, a / x], [x + a, x - a, 2.0 * a, x / a], all, [-a, a.conj(), a.inv(), x.into()]]
    } PAIRS;
    methods_and_chains: |(a, b): (Complex32, Complex32)| -> ([Complex32; 3], [f32; 2], [bool; 3]) {
        let (both, Complex { re, .. }) = ([a, b], b);
        (
            [both.iter().zip(&both).map(|(x, y)| x * y.conj()).sum(), both.iter().product(), a.scale(re) + Complex::i()],
            [a.norm_sqr(), a.l1_norm()],
            [a == b, a.is_nan(), a.is_finite()],
        )
    } PAIRS;
}

#[test]
fn polar_forms_are_near_those_of_num_complex() {
    body!(|z: Complex64| -> [Complex64; 4] {
        let (radius, phase) = z.to_polar();
        [z.exp(), z.ln(), Complex::from_polar(radius, phase), Complex64::cis(z.re)]
    });
    let z = Complex::new(-0.7, 2.3);
    for (back_end, results) in reduced::<Body>(&[z]) {
        for (result, expected) in results.into_iter().zip([z.exp(), z.ln(), z, Complex::cis(z.re)]) {
            assert!((result - expected).norm() < 2e-15, "on {back_end}: {result}, not {expected}");
        }
    }
    for re in [f64::INFINITY, f64::NEG_INFINITY, f64::NAN] {
        for z in [0.0, f64::INFINITY, f64::NAN].map(|im| Complex::new(re, im)) {
            assert_gives::<Body, _>(&[z], |results| results[0], z.exp());
        }
    }
}

#[test]
fn fields() {
    #[monoid(input = Complex64)]
    struct Both(#[reduce(add)] Complex64, #[reduce(mul, map = |z| z / z.norm())] Complex64);

    let data = vec![Complex::new(0.0, 2.0); 1001];
    assert_gives::<Both, _>(&data, |both| (both.0, both.1.im), (Complex::new(0.0, 2002.0), 1.0));
}

#[test]
fn built_ins() {
    let samples: Vec<Complex<i16>> = (0..10_000).map(|k| Complex::new(k % 4 * 10_000, -3)).collect();
    assert_reduces::<Sum<Complex<i16>>>(&samples, Complex::new(150_000_000, -30_000));
    assert_reduces::<Mean<Complex<i16>>>(&samples, Complex::new(15_000.0, -3.0));
    assert_reduces::<Product<Complex<i16>>>(&[Complex::new(1, 1); 40], Complex::new(1 << 20, 0));
    assert_reduces::<Sum<Complex32, f64>>(
        &[Complex::new(0.5, f32::MAX); 2],
        Complex::new(1.0, 2.0 * f64::from(f32::MAX)),
    );
    assert_eq!(reduce::<Sum<_>>(&[Complex32::i(); 3]), Complex::new(0.0, 3.0));
}

#[test]
fn only_a_result_can_leave_the_range() {
    let (huge, tiny) = (Complex::new(3e300, 4e300), Complex::new(3e-300, -4e-300));
    assert_close::<Norm2<Complex64>>(&[huge; 100], |norm| norm, 5e301, 1e-14);
    assert_close::<Mean<Complex64>>(&[Complex::new(1.0, f64::MAX); 100], |mean| mean.im, f64::MAX, 1e-14);
    let factors = [[huge; 20], [tiny; 20]].concat();
    assert_close::<Product<Complex64>>(&factors, |product| product.re, 25f64.powi(20), 1e-13);
}
