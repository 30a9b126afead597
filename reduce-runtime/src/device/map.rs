//! Row maps, and how each back end is asked for one.

use super::executor::Room;
use super::grouping::{Grouping, Runs};
use super::lines::{EachElement, Operation, Over};
use crate::cpu::map::Mapping;
use crate::cpu::places::Places;
use crate::cpu::reader::Reader;
#[cfg(feature = "gpu")]
use crate::cuda::{Gpu, LineCall};
use crate::monoid::value::refuse_a_table_in;
use crate::plan::{Geometry, check_room};
use crate::{Cpu, Integer, MapOp, Result, Value};

/// With room for each line's result, if the caller wants those.
#[derive(Debug)]
pub struct Map<'a, Row>(Option<Room<'a, Row>>);

pub fn grouping<'a, O: Over, Row>(
    over: &'a O,
    rows: Option<Room<'a, Row>>,
) -> Result<EachElement<'a, O::Offset, Map<'a, Row>>> {
    Ok(EachElement { cut: over.cut()?, operation: Map(rows) })
}

impl<Row> Operation for Map<'_, Row> {
    fn check(&self, geometry: &Geometry) -> Result<()> {
        self.0.as_ref().map_or(Ok(()), |rows| check_room(rows.len(), geometry.outputs))
    }
}

impl<M: MapOp<Output = Row>, O: Integer, Row: Value> Runs<M> for EachElement<'_, O, Map<'_, Row>> {
    type Result = M::Mapped;

    unsafe fn run_on_cpu<R: Reader<Item = M::Input>>(
        &self,
        cpu: Cpu,
        reader: R,
        geometry: &Geometry,
        mapped: Places<'_, M::Mapped>,
    ) -> Result<()> {
        const { refuse_a_table_in::<M::Mapped>() };
        let offsets = self.offsets().map(|offsets| offsets.on_host()).transpose()?;
        let rows = self.operation.0.as_ref().map(|rows| rows.alias().on_host()).transpose()?;
        // SAFETY: the caller vouches for the arguments, and `check` for the rows.
        unsafe { Mapping::<M, R> { cpu, reader, geometry, layout: &self.layout(geometry), mapped }.run(offsets, rows) }
    }

    #[cfg(feature = "gpu")]
    fn with_line_call(
        &self,
        gpu: &Gpu,
        geometry: &Geometry,
        run: impl FnOnce(Option<&LineCall<'_>>) -> Result<()>,
    ) -> Result<()> {
        const { refuse_a_table_in::<M::Mapped>() };
        super::gpu::with_address(gpu, self.operation.0.as_ref().map(Room::alias), |rows, has_uploads| {
            run(Some(&LineCall { has_uploads, ..LineCall::map::<M>(&self.layout(geometry), rows) }))
        })
    }
}
