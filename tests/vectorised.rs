//! Makes each call with a monoid whose instructions stand out. `.ci/vectorised` looks for those in each main loop.

use reduce_runtime::ndarray::{Array2, Axis};
use reduce_runtime::*;

#[monoid(input = f32)]
struct Roots(#[reduce(add, map = |x| x.sqrt() + (x / 4.0).ln())] f32);

#[monoid]
impl MapOp for Roots {
    type Mapped = f32;

    fn map(row: Self, x: f32, _index: u64) -> f32 {
        x.sqrt() / row.0
    }
}

#[test]
fn every_main_loop_runs() -> Result<()> {
    let table = Array2::from_elem([64, 64], 4.0);
    assert_eq!([reduce::<Roots>(&table).0, reduce::<ops::Reproducible<Roots>>(&table).0], [8192.0; 2]);
    assert_eq!(reduce_axis::<Roots>(&table, Axis(0))?[[0]].0, 128.0);
    assert_eq!(scan::<Roots>(&table, ..)?[[63, 63]].0, 8192.0);
    assert_eq!(rolling::<Roots>(&table, .., 20)?[[63, 63]].0, 40.0);
    assert_eq!(reduce_map::<Roots>(&table, Axis(1))?[[0, 0]], 1.0 / 64.0);
    Ok(())
}
