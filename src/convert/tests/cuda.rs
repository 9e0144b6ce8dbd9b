//! The CUDA kernels against the scalar definition.

#![allow(unsafe_code)]

use super::*;
use crate::convert::DeviceConverter;
use crate::cuda::Stream;
use crate::extractor::testing::support::gpu::gpu_or_skip;
use crate::picture::DevicePool;
use crate::{DevicePicture, Gpu};

fn uploaded(gpu: &Gpu, picture: &Picture, stream: &mut Stream) -> DevicePicture {
    let copy = DevicePool::new(gpu, picture.format()).get().unwrap();
    copy.upload(stream, picture.view(), Channels::ALL).unwrap();
    copy
}

#[test]
fn cuda_kernels_give_the_scalar_bits() {
    let Some(gpu) = gpu_or_skip() else { return };
    proptest!(config(1000), |((recipe, conversion) in any_job(), channels in any_channels(), seed: u64)| {
        let (_current, mut stream) = (gpu.enter()?, Stream::new(&gpu)?);
        let converter = Converter::following(recipe, conversion, Isa::Scalar)?;
        let on_device = DeviceConverter::new(&converter, &gpu, channels)?;
        let [source, mut target] = [conversion.from, conversion.to].map(|format| noise(format, seed));
        let [from, to] = [&source, &target].map(|picture| uploaded(&gpu, picture, &mut stream));
        // SAFETY: `complete` waits for the stream.
        stream.complete(|stream| unsafe { on_device.queue(stream, &from, &to) })?;
        let mut found = Picture::new(conversion.to)?;
        to.download(&mut stream, &mut found, Channels::ALL)?;

        converter.convert_channels(source.view(), &mut target, channels)?;
        prop_assert!(planes(&found) == planes(&target));
    });
}

#[test]
#[cfg(feature = "compare")]
fn cuda_thumbnails_are_the_processors() {
    use crate::convert::{Thumbnail, Thumbnailer, View};

    let Some(gpu) = gpu_or_skip() else { return };
    proptest!(config(200), |(Conversion { from, area, turn, .. } in linear_conversion(), zoom in 1..9usize)| {
        let (_current, mut stream) = (gpu.enter()?, Stream::new(&gpu)?);
        let picture = noise(resized(from, [zoom * from.width(), zoom * from.height()]), 6);
        let area = Area { width: zoom * area.width, height: zoom * area.height, ..area };
        let (view, copy) = (View { area, turn }, uploaded(&gpu, &picture, &mut stream));
        let found = Thumbnailer::new(&gpu)?.of(&copy, view, &mut stream)?;
        prop_assert!(found == Thumbnail::of(picture.view(), view, Isa::Scalar));
    });
}
