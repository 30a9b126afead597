use std::collections::VecDeque;

use reduce_runtime::cuda::DeviceArray;
use reduce_runtime::ops::Sum;
use reduce_runtime::{Device, reduce};

fn wrong(device: &impl Device, owned: Vec<f32>, ring: VecDeque<f32>, on_gpu: DeviceArray<f32>) {
    let _ = device.reduce::<Sum<f32>>(&ring);
    let _ = device.reduce::<Sum<f64>>(&owned);
    let _ = device.reduce::<Sum<f32>>(owned);
    let _ = reduce::<Sum<f32>>(&on_gpu);
}

fn main() {}
