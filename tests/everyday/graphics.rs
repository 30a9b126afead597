//! Monoids from graphics.

use reduce_runtime::{ReduceOp, monoid};

use crate::common::{assert_gives, assert_reduces};

#[test]
fn centroid() {
    use std::ops::{AddAssign, Div, Mul, Sub};

    #[monoid]
    #[derive(Debug, Default, Clone, Copy)]
    struct Vec3 {
        x: f32,
        y: f32,
        z: f32,
    }

    #[monoid]
    impl Vec3 {
        const fn new(x: f32, y: f32, z: f32) -> Self {
            Self { x, y, z }
        }

        fn cross(self, o: Self) -> Self {
            Self::new(self.y * o.z - self.z * o.y, self.z * o.x - self.x * o.z, self.x * o.y - self.y * o.x)
        }

        fn length(&self) -> f32 {
            [self.x, self.y, self.z].iter().map(|c| c * c).sum::<f32>().sqrt()
        }
    }

    macro_rules! by_component {
    ($name:ident $method:ident $op:tt) => {
        #[monoid]
        impl $name<f32> for Vec3 {
            type Output = Vec3;
            fn $method(self, k: f32) -> Vec3 {
                Vec3::new(self.x $op k, self.y $op k, self.z $op k)
            }
        }
    };
}
    by_component!(Mul mul *);
    by_component!(Div div /);

    #[monoid]
    impl Sub for Vec3 {
        type Output = Vec3;
        fn sub(self, o: Vec3) -> Vec3 {
            Vec3::new(self.x - o.x, self.y - o.y, self.z - o.z)
        }
    }

    #[monoid]
    impl AddAssign for Vec3 {
        fn add_assign(&mut self, o: Vec3) {
            *self = Vec3::new(self.x + o.x, self.y + o.y, self.z + o.z);
        }
    }

    #[monoid]
    #[derive(Default)]
    struct Centroid {
        weighted: Vec3,
        area: f32,
    }

    #[monoid]
    impl ReduceOp for Centroid {
        type Input = [Vec3; 3];
        type Output = Vec3;
        const COMMUTATIVE: bool = true;

        fn identity() -> Self {
            Self::default()
        }
        fn accumulate(&mut self, triangle: [Vec3; 3], _index: u64) {
            let [a, b, c] = triangle;
            let area = (b - a).cross(c - a).length() / 2.0;
            for &corner in &triangle {
                self.weighted += corner * area / 3.0;
            }
            self.area += area;
        }
        fn join(&mut self, later: Self) {
            self.weighted += later.weighted;
            self.area += later.area;
        }
        fn finish(self) -> Vec3 {
            self.weighted / self.area
        }
    }

    assert_reduces::<Centroid>(
        &[[Vec3::default(), Vec3::new(3.0, 0.0, 0.0), Vec3::new(0.0, 6.0, 0.0)]],
        Vec3::new(1.0, 2.0, 0.0),
    );
}

#[test]
fn transforms() {
    #[monoid]
    #[derive(Debug)]
    struct Mat3([[f32; 3]; 3]);

    #[monoid]
    impl std::ops::Mul for Mat3 {
        type Output = Self;
        fn mul(self, rhs: Self) -> Self {
            use std::array::from_fn;
            Self(from_fn(|i| from_fn(|j| (0..3).map(|k| self.0[i][k] * rhs.0[k][j]).sum())))
        }
    }

    #[monoid]
    impl ReduceOp for Mat3 {
        type Input = (f32, f32);

        fn identity() -> Self {
            Self(core::array::from_fn(|i| core::array::from_fn(|j| if i == j { 1.0 } else { 0.0 })))
        }
        fn accumulate(&mut self, (scale, shift): (f32, f32), _index: u64) {
            *self = *self * Mat3([[scale, 0.0, shift], [0.0, scale, 0.0], [0.0, 0.0, 1.0]]);
        }
        fn join(&mut self, later: Self) {
            *self = *self * later;
        }
    }

    assert_gives::<Mat3, _>(&[(2.0, 1.0), (3.0, 5.0)], |all| all.0[0], [6.0, 0.0, 11.0]);
}

#[test]
fn palette() {
    const PALETTE: [[u8; 3]; 3] = [[0, 0, 0], [255, 0, 0], [255, 255, 255]];

    #[monoid]
    struct PaletteUse([u64; 3]);

    #[monoid]
    impl ReduceOp for PaletteUse {
        type Input = u32;
        const COMMUTATIVE: bool = true;

        fn identity() -> Self {
            Self([0; 3])
        }
        fn accumulate(&mut self, pixel: u32, _index: u64) {
            let [_, rgb @ ..] = pixel.to_be_bytes();
            let distance = |colour: &[u8; 3]| -> u32 {
                colour.iter().zip(rgb).map(|(&a, b)| u32::from(a.abs_diff(b)).pow(2)).sum()
            };
            let (nearest, _) = PALETTE.iter().enumerate().min_by_key(|(_, colour)| distance(colour)).unwrap();
            self.0[nearest] += 1;
        }
        fn join(&mut self, later: Self) {
            (0..3).for_each(|k| self.0[k] += later.0[k]);
        }
    }

    assert_gives::<PaletteUse, _>(&[0x101010, 0xf01010, 0xe00000, 0xffffee], |all| all.0, [1, 2, 1]);
}

#[test]
fn bounds() {
    #[monoid]
    trait Bounded {
        fn corners(&self) -> ([f32; 2], [f32; 2]);

        fn low(&self) -> [f32; 2] {
            self.corners().0
        }
    }

    #[monoid]
    struct Disc {
        centre: [f32; 2],
        radius: f32,
    }

    #[monoid]
    impl Bounded for Disc {
        fn corners(&self) -> ([f32; 2], [f32; 2]) {
            (self.centre.map(|c| c - self.radius), self.centre.map(|c| c + self.radius))
        }
    }

    #[monoid(input = T)]
    struct Bounds<T: Bounded> {
        #[reduce(min, map = |shape| shape.low())]
        low: [f32; 2],
        #[reduce(max, map = |shape| shape.corners().1)]
        high: [f32; 2],
        shape: std::marker::PhantomData<T>,
    }

    let discs = [Disc { centre: [0.0, 1.0], radius: 2.0 }, Disc { centre: [5.0, 0.0], radius: 0.5 }];
    assert_gives::<Bounds<Disc>, _>(&discs, |all| (all.low, all.high), ([-2.0, -1.0], [5.5, 3.0]));
}
