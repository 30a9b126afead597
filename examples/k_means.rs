//! Lloyd's algorithm on any device: a reduction along an axis gives each point an id, and one of groups moves the centres.

use reduce_runtime::ndarray::{Axis, aview1};
use reduce_runtime::ops::{ArgMin, Mean};
use reduce_runtime::{Device, ReduceOp, Result, best_device, monoid};

type Point = [f32; 2];

#[monoid]
struct Nearest(ArgMin<f32>);

#[monoid]
impl ReduceOp for Nearest {
    type Input = (Point, Point);
    type Output = u32;
    const COMMUTATIVE: bool = true;

    fn identity() -> Self {
        Self(ArgMin::identity())
    }
    fn accumulate(&mut self, (point, centre): (Point, Point), index: u64) {
        let (x, y) = (point[0] - centre[0], point[1] - centre[1]);
        self.0.accumulate(x * x + y * y, index);
    }
    fn join(&mut self, later: Self) {
        self.0.join(later.0);
    }
    fn finish(self) -> u32 {
        self.0.index().unwrap_or(0) as u32
    }
}

#[monoid(input = Point)]
struct Cluster {
    #[reduce(map = |point| point[0])]
    x: Mean<f32>,
    #[reduce(map = |point| point[1])]
    y: Mean<f32>,
    #[reduce(add, map = |_| 1)]
    size: u64,
}

fn k_means(device: &impl Device, points: &[Point], mut centres: Vec<Point>) -> Result<Vec<Point>> {
    let points = device.upload(points)?;
    for _ in 0..100 {
        // A column of centres broadcasts against the row of points.
        let column = aview1(&centres).insert_axis(Axis(1));
        let ids = device.reduce_axis_on_device::<Nearest>((&points, column), Axis(0))?;
        let clusters = device.reduce_groups::<Cluster>(&points, &ids, centres.len())?;
        let centre_of = |(cluster, &old): (Cluster, &Point)| {
            if cluster.size == 0 { old } else { [cluster.x.finish(), cluster.y.finish()] }
        };
        let moved: Vec<_> = clusters.into_iter().zip(&centres).map(centre_of).collect();
        if moved == centres {
            break;
        }
        centres = moved;
    }
    Ok(centres)
}

fn main() -> Result<()> {
    let (sources, mut random) = ([[0.0, 0.0], [4.0, 1.0], [1.0, 5.0_f32]], fastrand::Rng::with_seed(1));
    let points: Vec<Point> = (0..30_000).map(|n| sources[n % 3].map(|at| at + 2.0 * random.f32() - 1.0)).collect();
    let centres = k_means(&best_device(), &points, vec![[0.0, 0.0], [0.5, 0.0], [0.0, 0.5]])?;
    for (centre, source) in centres.iter().zip(sources) {
        println!("a centre at {centre:.3?}, for points around {source:?}");
        assert!((centre[0] - source[0]).hypot(centre[1] - source[1]) < 0.05);
    }
    Ok(())
}

#[test]
fn finds_the_sources() {
    main().unwrap();
}
