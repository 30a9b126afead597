//! What quantising each channel of an NCHW tensor needs: its range, and how much a limit would clip.

use reduce_runtime::ndarray::{Array1, Array4, Axis};
use reduce_runtime::{monoid, reduce_axis, splat};

#[monoid(input = (f32, f32))]
#[derive(Debug, PartialEq)]
struct Channel {
    #[reduce(min, map = |(x, _)| x)]
    low: f32,
    #[reduce(max, map = |(x, _)| x)]
    high: f32,
    #[reduce(add, map = |(x, limit)| u64::from(x.abs() > limit))]
    clipped: u64,
}

const ALL_BUT_CHANNELS: [Axis; 3] = [Axis(0), Axis(2), Axis(3)];

fn main() -> reduce_runtime::Result<()> {
    let images = Array4::from_shape_fn([8, 3, 64, 64], |(n, c, h, w)| ((n + h * w) % 17) as f32 * (c + 1) as f32 - 5.0);
    let limit = 20.0;
    let channels = reduce_axis::<Channel>((images.view(), splat(limit)), ALL_BUT_CHANNELS)?;
    for (number, Channel { low, high, clipped }) in channels.iter().enumerate() {
        println!(
            "channel {number}: {low} to {high}, a step of {:.4} in 8 bits, {clipped} beyond ±{limit}",
            (high - low) / 255.0
        );
    }

    let plain = images.axis_iter(Axis(1)).map(|channel| Channel {
        low: channel.fold(f32::MAX, |low, &x| low.min(x)),
        high: channel.fold(f32::MIN, |high, &x| high.max(x)),
        clipped: channel.iter().filter(|x| x.abs() > limit).count() as u64,
    });
    assert_eq!(channels, Array1::from_iter(plain).into_dyn());
    #[cfg(feature = "cuda")]
    {
        let gpu = reduce_runtime::Gpu::new()?;
        assert_eq!(
            gpu.reduce_axis::<Channel>((&gpu.upload(images.view())?, splat(limit)), ALL_BUT_CHANNELS)?,
            channels
        );
    }
    Ok(())
}

#[test]
fn agrees_with_a_plain_loop() {
    main().unwrap();
}
