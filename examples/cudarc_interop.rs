//! Reduces memory that `cudarc` owns, on its stream, with no copy and no wait in between.

use cudarc::driver::{CudaContext, DevicePtr, DevicePtrMut};
use reduce_runtime::Gpu;
use reduce_runtime::ndarray::Axis;
use reduce_runtime::ops::Max;

fn main() -> anyhow::Result<()> {
    let stream = CudaContext::new(0)?.new_stream()?;
    let table = stream.clone_htod(&(0..4 * 1000).map(|x| x as f32).collect::<Vec<_>>())?;
    let mut peaks = stream.alloc_zeros::<f32>(4)?;

    let gpu = Gpu::with_ordinal(0)?;
    // SAFETY: `cudarc` uses the primary context, and its stream and slices outlive the queue.
    let mut queue = unsafe { gpu.queue(stream.cu_stream().cast())? };
    {
        let ((input, _reading), (output, _writing)) = (table.device_ptr(&stream), peaks.device_ptr_mut(&stream));
        // SAFETY: the slices have these sizes, and only this stream uses them.
        let (input, output) =
            unsafe { (gpu.raw_view::<f32>(input, &[4, 1000], &[1000, 1])?, gpu.raw_view_mut(output, 4)?) };
        queue.reduce_axis_into::<Max<f32>>(input, Axis(1), output)?;
    }
    let peaks = stream.clone_dtoh(&peaks)?;
    queue.synchronize()?;

    println!("{peaks:?}");
    assert_eq!(peaks, [999.0, 1999.0, 2999.0, 3999.0]);
    Ok(())
}

#[test]
fn finds_the_peaks() {
    main().unwrap();
}
