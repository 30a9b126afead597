//! candle's tensors, against candle's own operations.

use candle_core::{DType, Device, Tensor};
use reduce_runtime::candle::{tensor, view};
use reduce_runtime::half::bf16;
use reduce_runtime::ndarray::{Axis, array, s};
use reduce_runtime::ops::Sum;
use reduce_runtime::{reduce, reduce_axis, scan};

#[test]
fn any_layout_is_read_in_place() -> anyhow::Result<()> {
    let whole = Tensor::arange(0_f32, 600.0, &Device::Cpu)?.reshape((20, 30))?;
    for table in [whole.clone(), whole.t()?, whole.narrow(1, 3, 9)?, whole.get(4)?.broadcast_left(5)?] {
        assert_eq!(
            tensor(reduce_axis::<Sum<f32>>(&view(&table)?, Axis(0))?)?.to_vec1::<f32>()?,
            table.sum(0)?.to_vec1::<f32>()?
        );
        let running = tensor(scan::<Sum<f32>>(&view(&table)?, Axis(1))?)?;
        assert_eq!(running.to_vec2::<f32>()?, table.contiguous()?.cumsum(1)?.to_vec2::<f32>()?);
    }
    assert_eq!(reduce::<Sum<f32>>(&view(&whole.narrow(0, 20, 0)?)?), 0.0);
    assert_eq!(reduce::<Sum<bf16>>(&view(&whole.get(0)?.to_dtype(DType::BF16)?)?), 435.0);
    Ok(())
}

#[test]
fn any_array_becomes_a_tensor() -> anyhow::Result<()> {
    let table = array![[1_u8, 2], [3, 4], [5, 6]];
    assert_eq!(tensor(table.clone().slice_move(s![1..2, ..]))?.to_vec2::<u8>()?, [[3, 4]]);
    assert_eq!(tensor(table.reversed_axes())?.to_vec2::<u8>()?, [[1, 3, 5], [2, 4, 6]]);
    Ok(())
}

#[test]
fn a_wrong_dtype_is_named() {
    let integers = Tensor::new(&[1_i64], &Device::Cpu).unwrap();
    assert_eq!(view::<f32>(&integers).unwrap_err().to_string(), "the tensor holds i64, and the monoid takes f32");
}
