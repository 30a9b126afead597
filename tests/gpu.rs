//! The `Gpu` handle: threads, contexts, memory, other libraries' buffers, streams and graphs.

#![cfg(feature = "cuda")]

mod common;

use std::cmp::Ordering;
use std::ptr::null_mut;
use std::sync::{Mutex, MutexGuard, PoisonError};

use common::monoids::{Chain, Checksum};
use common::{gpu, sequential, words};
use reduce_runtime::cuda::{Cache, Compiler, Inputs};
use reduce_runtime::cust::memory::{CopyDestination, DeviceBuffer};
use reduce_runtime::cust::stream::{Stream, StreamFlags};
use reduce_runtime::cust::{self, sys};
use reduce_runtime::ndarray::{ArrayView, Axis, Slice, s};
use reduce_runtime::ops::{Max, Sum};
use reduce_runtime::{Error, Gpu, ReduceOp, carried, monoid, reduce, reduce_axis, reduce_segments};

/// Free memory and graph capture are the whole process's.
fn alone() -> MutexGuard<'static, ()> {
    static ALONE: Mutex<()> = Mutex::new(());
    ALONE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn free_device_bytes() -> usize {
    let _context = cust::quick_init().unwrap();
    cust::memory::mem_get_info().unwrap().0
}

fn resident_host_bytes() -> usize {
    4096 * std::fs::read_to_string("/proc/self/statm").unwrap().split(' ').nth(1).unwrap().parse::<usize>().unwrap()
}

#[test]
fn sixteen_threads_share_a_handle() {
    let (_alone, gpu, data) = (alone(), Gpu::with_cache(0, None).unwrap(), words(60_000));
    let (on_device, table) = (gpu.upload(&data).unwrap(), ArrayView::from_shape([600, 100], &data).unwrap());
    let (offsets, on_device_table) = ([0u32, 5, 5, 50_000, 60_000], on_device.view().reshape(&[600, 100]).unwrap());
    let (chain, rows) = (reduce::<Chain>(&data), reduce_axis::<Sum<u32>>(table, Axis(1)).unwrap());
    let (checksum, segments) = (reduce::<Checksum>(&data), reduce_segments::<Max<u32>>(&data, &offsets).unwrap());
    let offsets = gpu.upload(&offsets).unwrap();
    let call = |number: usize| match number % 4 {
        0 => assert_eq!(gpu.reduce::<Chain>(&on_device).unwrap(), chain),
        1 => assert_eq!(gpu.reduce::<Checksum>(&on_device).unwrap(), checksum),
        2 => assert_eq!(gpu.reduce_axis::<Sum<u32>>(&on_device_table, Axis(1)).unwrap(), rows),
        _ => assert_eq!(gpu.reduce_segments::<Max<u32>>(&on_device, &offsets).unwrap(), segments),
    };
    let run = |calls: usize| {
        std::thread::scope(|scope| {
            (0..16).for_each(|thread| drop(scope.spawn(move || (thread..thread + calls).for_each(call))))
        });
        (free_device_bytes(), resident_host_bytes())
    };
    let (before, after) = (run(200), run(100_000 / 16));
    assert_eq!(gpu.compiler().compilations(), 5);
    assert!(before.0 <= after.0 + (4 << 20) && after.1 <= before.1 + (4 << 20), "{before:?}, then {after:?}");
}

#[test]
fn a_handle_moves_between_threads_and_frees_its_memory() {
    let (_alone, _keeps_the_context) = (alone(), gpu());
    let before = free_device_bytes();
    let made = std::thread::spawn(|| Gpu::new().and_then(|gpu| Ok((gpu.upload(&vec![1u32; 1 << 26])?, gpu))).unwrap());
    let (array, handle) = made.join().unwrap();
    assert!(free_device_bytes() + (1 << 28) <= before);
    let used = std::thread::spawn(move || (handle.reduce::<Sum<u32>>(&array).unwrap(), handle, array)).join().unwrap();
    assert_eq!(used.0, 1 << 26);
    std::thread::spawn(move || drop(used)).join().unwrap();
    assert!(free_device_bytes() + (8 << 20) >= before);
}

#[test]
fn the_callers_context_stays_current() {
    let current = || {
        let mut context = null_mut();
        // SAFETY: the pointer is to a live local.
        unsafe { sys::cuCtxGetCurrent(&raw mut context) };
        context
    };
    let (_alone, gpu) = (alone(), gpu());
    assert_eq!(gpu.reduce::<Sum<u32>>(&gpu.upload(&[1, 2]).unwrap()).unwrap(), 3);
    assert!(current().is_null());
    let mut own = null_mut();
    // SAFETY: the pointer is to a live local.
    unsafe { sys::cuCtxCreate_v2(&raw mut own, 0, 0) };
    assert_eq!(gpu.reduce::<Sum<u32>>(&gpu.upload(&[1, 2]).unwrap()).unwrap(), 3);
    assert_eq!(current(), own);
    let foreign = DeviceBuffer::from_slice(&[1u32, 2]).unwrap();
    assert!(gpu.view(&foreign).unwrap_err().to_string().contains("does not belong"));
    drop(foreign);
    // SAFETY: nothing uses the context any more.
    unsafe { sys::cuCtxDestroy_v2(own) };
}

#[test]
fn refusals_leave_the_gpu_usable() {
    let _alone = alone();
    let error = gpu().zeros::<u8>(&[1 << 42]).unwrap_err();
    assert!(matches!(error, Error::Driver { code: 2, .. }) && error.to_string().contains("out of memory"), "{error}");
    assert!(Gpu::with_ordinal(999).unwrap_err().to_string().contains("no GPU number 999"));
    assert!(gpu().host_reduction().budget(8).reduce::<Sum<u32>>(&[1]).unwrap_err().to_string().contains("too small"));
    assert_eq!(gpu().reduce::<Sum<u32>>(&gpu().upload(&[1, 2]).unwrap()).unwrap(), 3);
}

#[test]
fn device_views_slice_as_ndarray_does() {
    let (_alone, data) = (alone(), words(6 * 7 * 8));
    let cube = ArrayView::from_shape([6, 7, 8], &data).unwrap();
    let on_device = gpu().upload(cube).unwrap();
    let view = on_device.slice(1..=4).unwrap().slice_axis(Axis(2), Slice::new(1, Some(-1), -2)).unwrap();
    let view = view.permuted_axes(&[2, 0, 1]).unwrap().broadcast(&[2, 3, 4, 7]).unwrap();
    let expected = cube.slice(s![1..=4, .., 1..7;-2]).permuted_axes([2, 0, 1]);
    assert_eq!(
        gpu().reduce::<Chain>(view).unwrap(),
        sequential::<Chain>(expected.broadcast([2, 3, 4, 7]).unwrap().iter().copied())
    );
    assert_eq!(on_device.to_array().unwrap(), cube.into_dyn());
}

#[test]
fn a_warm_call_on_cust_buffers_can_be_captured() {
    let (_alone, gpu, _context) = (alone(), gpu(), cust::quick_init().unwrap());
    let (stream, mut input) =
        (Stream::new(StreamFlags::DEFAULT, None).unwrap(), DeviceBuffer::from_slice(&vec![1u32; 1 << 20]).unwrap());
    let mut output = DeviceBuffer::from_slice(&[0u64]).unwrap();
    let (raw, mut graph, mut executable) = (stream.as_inner(), null_mut(), null_mut());
    // SAFETY: the stream and the buffers outlive the queue, and the graph runs only while that lives.
    unsafe {
        let mut queue = gpu.queue(raw.cast()).unwrap();
        let mut enqueue =
            || queue.reduce_into::<Sum<u32>>(gpu.view(&input).unwrap(), gpu.view_mut(&mut output).unwrap()).unwrap();
        enqueue();
        sys::cuStreamBeginCapture_v2(raw, sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL);
        enqueue();
        enqueue();
        assert_eq!(sys::cuStreamEndCapture(raw, &raw mut graph), sys::CUresult::CUDA_SUCCESS);
        sys::cuGraphInstantiate_v2(&raw mut executable, graph, null_mut(), null_mut(), 0);
        for value in [2, 3] {
            input.copy_from(&vec![value; 1 << 20]).unwrap();
            sys::cuGraphLaunch(executable, raw);
            queue.synchronize().unwrap();
            assert_eq!(output.as_host_vec().unwrap(), [u64::from(value) << 20]);
        }
        sys::cuGraphExecDestroy(executable);
        sys::cuGraphDestroy(graph);
    }
}

#[test]
fn a_graph_replays_a_scan_that_carries_its_state() {
    const LEN: usize = 300_000;
    let (_alone, gpu, _context) = (alone(), gpu(), cust::quick_init().unwrap());
    let (stream, mut input) =
        (Stream::new(StreamFlags::DEFAULT, None).unwrap(), DeviceBuffer::from_slice(&vec![0_u32; LEN]).unwrap());
    let (mut state, mut totals) = (gpu.upload(&[Sum::<u32>::identity()]).unwrap(), gpu.zeros::<u64>(&[LEN]).unwrap());
    let (raw, mut graph, mut executable) = (stream.as_inner(), null_mut(), null_mut());
    // SAFETY: the stream and the buffers outlive the queue, and the graph runs only while that lives.
    unsafe {
        let mut queue = gpu.queue(raw.cast()).unwrap();
        sys::cuStreamBeginCapture_v2(raw, sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL);
        queue.scan_into::<Sum<u32>>(gpu.view(&input).unwrap(), carried(.., &mut state, 0), totals.view_mut()).unwrap();
        assert_eq!(sys::cuStreamEndCapture(raw, &raw mut graph), sys::CUresult::CUDA_SUCCESS);
        sys::cuGraphInstantiate_v2(&raw mut executable, graph, null_mut(), null_mut(), 0);
        for (value, earlier) in [(2, 0), (3, 2), (1, 5)] {
            input.copy_from(&vec![value; LEN]).unwrap();
            sys::cuGraphLaunch(executable, raw);
            queue.synchronize().unwrap();
            assert!(
                totals
                    .to_vec()
                    .unwrap()
                    .into_iter()
                    .eq((1..=LEN).map(|count| (earlier * LEN + count * value as usize) as u64))
            );
        }
        sys::cuGraphExecDestroy(executable);
        sys::cuGraphDestroy(graph);
        let refusal = queue.scan_into::<Sum<u32>>(
            gpu.view(&input).unwrap(),
            carried(.., &mut [Sum::identity()], 0),
            totals.view_mut(),
        );
        assert!(refusal.unwrap_err().to_string().contains("only the GPU's memory"));
    }
}

#[test]
fn calls_that_wait_leave_another_threads_capture_alone() {
    let (_alone, gpu, _context) = (alone(), gpu(), cust::quick_init().unwrap());
    let (input, mut output) = (gpu.upload(&vec![1u32; 1 << 20]).unwrap(), gpu.zeros(&[1]).unwrap());
    for flags in [StreamFlags::DEFAULT, StreamFlags::NON_BLOCKING] {
        let stream = Stream::new(flags, None).unwrap();
        let (raw, mut graph, mut executable) = (stream.as_inner(), null_mut(), null_mut());
        let everything = || {
            let (gpu, data) = (Gpu::new().unwrap(), words(100_000));
            let on_device = gpu.upload(&data).unwrap();
            assert_eq!(gpu.reduce::<Chain>(&on_device).unwrap(), reduce::<Chain>(&data));
            assert_eq!(gpu.reduce_host::<Chain>(&data).unwrap(), reduce::<Chain>(&data));
            let rows = gpu.reduce_axis_on_device::<Max<u32>>(on_device.view().reshape(&[100_000, 1]).unwrap(), Axis(1));
            assert_eq!(rows.unwrap().to_vec().unwrap(), data);
            assert_eq!(gpu.zeros::<u8>(&[2]).unwrap().to_vec().unwrap(), [0; 2]);
        };
        // SAFETY: the stream and the arrays outlive the queue, and the graph runs only while that lives.
        unsafe {
            let mut queue = gpu.queue(raw.cast()).unwrap();
            sys::cuStreamBeginCapture_v2(raw, sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL);
            // The queue's first call, which allocates.
            queue.reduce_into::<Sum<u32>>(&input, output.view_mut()).unwrap();
            std::thread::spawn(everything).join().unwrap();
            assert_eq!(sys::cuStreamEndCapture(raw, &raw mut graph), sys::CUresult::CUDA_SUCCESS);
            sys::cuGraphInstantiate_v2(&raw mut executable, graph, null_mut(), null_mut(), 0);
            sys::cuGraphLaunch(executable, raw);
            queue.synchronize().unwrap();
            sys::cuGraphExecDestroy(executable);
            sys::cuGraphDestroy(graph);
        }
        assert_eq!(std::mem::replace(&mut output, gpu.zeros(&[1]).unwrap()).to_vec().unwrap(), [1 << 20]);
    }
}

#[test]
fn a_buffer_from_a_streams_pool_is_viewed_in_order() {
    let (_alone, gpu, _context) = (alone(), gpu(), cust::quick_init().unwrap());
    let (stream, ones) = (Stream::new(StreamFlags::DEFAULT, None).unwrap(), vec![1u32; 1 << 20]);
    // SAFETY: the slice outlives the copy, which the reduction waits for.
    let buffer = unsafe { DeviceBuffer::from_slice_async(&ones, &stream).unwrap() };
    assert_eq!(gpu.reduce::<Sum<u32>>(gpu.view(&buffer).unwrap()).unwrap(), 1 << 20);
}

#[test]
fn what_a_kernel_wrote_never_becomes_an_invalid_value() {
    #[monoid]
    struct Sign(f32);

    #[monoid]
    impl ReduceOp for Sign {
        type Input = f32;
        type Output = Ordering;

        fn identity() -> Self {
            Self(0.0)
        }
        fn accumulate(&mut self, x: f32, _index: u64) {
            self.0 += x;
        }
        fn join(&mut self, later: Self) {
            self.0 += later.0;
        }
        fn finish(self) -> Ordering {
            self.0.partial_cmp(&0.0).unwrap()
        }
    }

    /// The array's bytes, after a kernel has filled them with `0xd8`.
    fn spoilt<T: reduce_runtime::Value, const BYTES: usize>() -> [u8; BYTES] {
        let array = gpu().zeros::<T>(&[1]).unwrap();
        // SAFETY: the array has this size, and `T` has no padding.
        unsafe {
            let bytes = gpu().raw_view_mut(array.address(), BYTES).unwrap();
            gpu().reduce_axis_into::<Max<u8>>(&gpu().upload(&[0xd8; BYTES]).unwrap(), [], bytes).unwrap();
            std::mem::transmute_copy(&array.to_vec().unwrap()[0])
        }
    }

    let _alone = alone();
    let mut signs = gpu().zeros(&[1]).unwrap();
    assert!(matches!(gpu().reduce_into::<Sign>(&gpu().upload(&[f32::NAN]).unwrap(), &mut signs), Err(Error::Fault(_))));
    assert_eq!(signs.to_vec().unwrap(), [Ordering::Equal]);
    assert_eq!((spoilt::<bool, 1>(), spoilt::<[Ordering; 2], 2>(), spoilt::<char, 4>()), ([1], [0xff; 2], [0; 4]));
}

#[test]
fn queued_calls_feed_each_other() {
    let (_alone, gpu, data) = (alone(), gpu(), words(1 << 22));
    let table = ArrayView::from_shape([1 << 10, 1 << 12], &data).unwrap();
    let (on_device, mut between, mut total) =
        (gpu.upload(table).unwrap(), gpu.zeros(&[1 << 10]).unwrap(), gpu.zeros(&[1]).unwrap());
    // SAFETY: the arrays outlive the queue, and the default stream orders every use of them.
    let mut queue = unsafe { gpu.queue(null_mut()).unwrap() };
    for start in 0..64 {
        let columns = Slice::from(4 * start..);
        queue
            .reduce_axis_into::<Sum<u32>>(
                on_device.view().slice_axis(Axis(1), columns).unwrap(),
                Axis(1),
                between.view_mut(),
            )
            .unwrap();
        queue.reduce_into::<Sum<u64>>(&between, total.view_mut()).unwrap();
        queue.synchronize().unwrap();
        assert_eq!(
            total.to_vec().unwrap(),
            [table.slice_axis(Axis(1), columns).iter().map(|&word| u64::from(word)).sum::<u64>()]
        );
    }
}

#[test]
fn host_data_goes_through_a_budget() {
    let (_alone, data, mut reports) = (alone(), words(1_000_003), Vec::new());
    let chain =
        gpu().host_reduction().budget(1 << 22).progress(|done| reports.push(done)).reduce::<Chain>(&data).unwrap();
    assert_eq!((chain, reports), (sequential::<Chain>(data), vec![1 << 18, 2 << 18, 3 << 18, 1_000_003]));
    assert_eq!(gpu().reduce_host::<Sum<u32>>(&[]).unwrap(), 0);
}

#[test]
fn precompiled_kernels_need_no_compiler() {
    let (_alone, folder) = (alone(), tempfile::tempdir().unwrap());
    let cache = Some(Cache::new(folder.path()));
    Compiler::with_cache(gpu().compiler().architecture(), cache.clone())
        .precompile::<Sum<u32>>(&Inputs::Array)
        .unwrap();
    let deployed = Gpu::with_cache(0, cache).unwrap();
    let ones = deployed.upload(&vec![1; 1 << 18]).unwrap();
    let cube = ones.view().reshape(&[64, 64, 64]).unwrap();
    assert_eq!(deployed.reduce::<Sum<u32>>(ones.slice(1..).unwrap()).unwrap(), (1 << 18) - 1);
    assert_eq!(deployed.reduce_segments::<Sum<u32>>(&ones, &[0, 3, 1 << 18]).unwrap(), [3, (1 << 18) - 3]);
    for axis in 0..3 {
        assert!(deployed.reduce_axis::<Sum<u32>>(&cube, Axis(axis)).unwrap().iter().all(|&sum| sum == 64));
    }
    assert_eq!(deployed.compiler().compilations(), 0);
}
