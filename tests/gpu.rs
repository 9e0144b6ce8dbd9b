//! The GPU pipeline through the Rust API: each kind of picture, batches, and work beside the CPU.

#![allow(unsafe_code)]

mod support;

use cudarc::driver::sys;
use support::clip::{Clip, Content};
use support::gpu::{fill, gpu_or_skip, in_context};
use support::jobs::{self, on_host, with_features};
use support::{all_scores, feature, score_clip};
use vmaf::{
    Error, Gpu, Input, Layout, Model, Picture, Sample, Scorer, ScorerBuilder, Scores, Surface,
};

/// More than fit in flight, so that lanes and pictures are reused.
const FRAMES: u32 = 90;

fn clip() -> Clip {
    Clip::new(Content::Natural, 49, 35, 10, Layout::Yuv420)
}

/// Kernels that read luma, chroma and earlier frames, and two extractors that have no kernels.
fn mixed_job() -> ScorerBuilder {
    let features = ["psnr", "motion:motion_five_frame_window=true", "psnr_hvs", "float_motion"];
    features.into_iter().map(feature).fold(vmaf(), ScorerBuilder::feature)
}

fn vmaf() -> ScorerBuilder {
    Scorer::builder().model(Model::builtin("vmaf_v0.6.1").unwrap())
}

/// Writes the first `planes` planes of each device picture.
fn score_on_device(job: ScorerBuilder, planes: usize) -> vmaf::Result<Scores> {
    let mut scorer = job.build()?;
    let gpu = scorer.gpu().unwrap().clone();
    for frame in 0..FRAMES {
        let [reference, distorted] = clip().frame(frame as usize).map(|source| {
            let picture = scorer.device_picture(source.format()).unwrap();
            fill(&gpu, &picture, &source, planes);
            picture
        });
        scorer.push(reference, distorted)?;
    }
    scorer.finish()
}

#[test]
fn device_pictures_score_as_on_the_cpu() {
    let Some(gpu) = gpu_or_skip() else { return };
    for (threads, subsample) in [(0, 1), (3, 1), (0, 40)] {
        let job = mixed_job().threads(threads).subsample(subsample);
        let expected = all_scores(&score_clip(job.clone(), clip(), 0..FRAMES));
        assert_eq!(all_scores(&score_on_device(job.gpu(gpu.clone()), 3).unwrap()), expected);
    }
}

#[test]
fn owned_borrowed_and_pinned_pictures_score_as_on_the_cpu() {
    let Some(gpu) = gpu_or_skip() else { return };
    let mut scorer = mixed_job().gpu(gpu).build().unwrap();
    let pool = scorer.picture_pool(clip().format);
    let pinned = |source: &Picture| {
        let mut picture = pool.get().unwrap();
        for plane in 0..3 {
            for (y, row) in picture.plane_mut::<u16>(plane).rows().enumerate() {
                row.copy_from_slice(source.view().plane(plane).row(y));
            }
        }
        picture
    };
    for frame in 0..FRAMES {
        let [reference, distorted] = clip().frame(frame as usize);
        match frame % 3 {
            0 => scorer.push(reference, distorted),
            1 => scorer.push(&reference, &distorted),
            _ => scorer.push(pinned(&reference), pinned(&distorted)),
        }
        .unwrap();
    }
    let expected = all_scores(&score_clip(mixed_job(), clip(), 0..FRAMES));
    assert_eq!(all_scores(&scorer.finish().unwrap()), expected);
}

#[test]
fn luma_alone_serves_vmaf_and_nothing_that_reads_chroma() {
    let Some(gpu) = gpu_or_skip() else { return };
    let scores = score_on_device(vmaf().gpu(gpu.clone()), 1).unwrap();
    assert_eq!(all_scores(&scores), all_scores(&score_clip(vmaf(), clip(), 0..FRAMES)));
    for in_colour in ["psnr", "psnr_hvs"] {
        let result = score_on_device(vmaf().feature(feature(in_colour)).gpu(gpu.clone()), 1);
        assert!(matches!(result, Err(Error::ChromaNotWritten)), "{in_colour}: {result:?}");
    }
}

#[test]
fn a_score_asked_for_mid_stream_does_not_wait_for_a_full_batch() {
    let Some(gpu) = gpu_or_skip() else { return };
    let whole = score_clip(vmaf(), clip(), 0..12);
    let mut scorer = vmaf().gpu(gpu).build().unwrap();
    for frame in 0..12 {
        let [reference, distorted] = clip().frame(frame as usize);
        scorer.push(reference, distorted).unwrap();
        if frame % 4 == 3 {
            let score =
                scorer.scores_through(frame - 1).unwrap().metric("vmaf").unwrap().at(frame - 1);
            assert_eq!(score.ok(), whole.metric("vmaf").unwrap().get(frame - 1));
        }
    }
}

#[test]
fn scorers_share_a_gpu() {
    let Some(gpu) = gpu_or_skip() else { return };
    let expected = all_scores(&score_clip(vmaf(), clip(), 0..FRAMES));
    let score = || all_scores(&score_on_device(vmaf().gpu(gpu.clone()), 1).unwrap());
    std::thread::scope(|scope| {
        for thread in [(); 8].map(|()| scope.spawn(score)) {
            assert_eq!(thread.join().unwrap(), expected);
        }
    });
}

#[test]
fn a_plane_can_be_filled_from_device_memory() {
    let Some(gpu) = gpu_or_skip() else { return };
    let mut scorer = vmaf().gpu(gpu.clone()).build().unwrap();
    let surfaces = clip().frame(0).map(|source| {
        let surface = scorer.device_picture(clip().format).unwrap();
        fill(&gpu, &surface, &source, 1);
        surface
    });
    let [reference, distorted] = surfaces.each_ref().map(|surface| {
        let mut picture = scorer.device_picture(clip().format).unwrap();
        // SAFETY: the surface has the same format, and is held until the scores are in.
        unsafe { picture.copy_plane_from(0, surface.address(0), surface.pitch(0)) }.unwrap();
        picture
    });
    let mut on_cpu = vmaf().build().unwrap();
    assert!(matches!(
        on_cpu.push(reference.clone(), distorted.clone()),
        Err(Error::InvalidPicture(_))
    ));
    scorer.push(reference, distorted).unwrap();
    assert_eq!(
        all_scores(&scorer.finish().unwrap()),
        all_scores(&score_clip(vmaf(), clip(), 0..1))
    );
}

fn on_device(scorer: &mut Scorer, source: Picture) -> Input<'static> {
    let picture = scorer.device_picture(source.format()).unwrap();
    fill(scorer.gpu().unwrap(), &picture, &source, 3);
    picture.into()
}

#[test]
fn each_encode_of_a_ladder_scores_as_it_does_alone() {
    let Some(gpu) = gpu_or_skip() else { return };
    let job = Scorer::builder().gpu(gpu);
    jobs::ladder(&job, 8, &on_host);
    jobs::ladder(&job, 10, &on_device);
    jobs::ladder(&job.device_memory(0), 8, &on_device);
}

#[test]
fn pictures_with_converters_score_as_converted_ones_do() {
    let Some(gpu) = gpu_or_skip() else { return };
    for features in ["vif motion", "psnr float_motion", "psnr_hvs"] {
        jobs::conversions(&Scorer::builder().gpu(gpu.clone()), features, &on_host);
        jobs::conversions(&Scorer::builder().gpu(gpu.clone()), features, &on_device);
    }
}

#[test]
fn more_than_a_few_samples_above_the_peak_are_refused() {
    let Some(gpu) = gpu_or_skip() else { return };
    jobs::peak(&Scorer::builder().gpu(gpu.clone()), &on_host);
    jobs::peak_in_large_planes(&Scorer::builder().gpu(gpu.clone()), &on_device);
    jobs::peak(&Scorer::builder().gpu(gpu), &on_device);
}

/// Scores surfaces that arrive on a stream of their own, each behind some slow work.
fn score_surfaces<T: Sample + TryFrom<u16>>(gpu: &Gpu, job: ScorerBuilder, clip: Clip) -> Scores {
    const BALLAST: usize = 1 << 28;
    let mut scorer = job.gpu(gpu.clone()).build().unwrap();
    // SAFETY: each copy stays within the allocation, which outlives the stream's work.
    in_context(gpu, || unsafe {
        let (mut stream, mut memory) = (std::ptr::null_mut(), 0);
        let independent = sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        sys::cuStreamCreate(&mut stream, independent).result().unwrap();
        sys::cuMemAlloc_v2(&mut memory, 2 * BALLAST).result().unwrap();
        let mut free = memory + BALLAST as u64;
        for frame in 0..5 {
            let [reference, distorted] = clip.frame(frame).map(|source| {
                let (planes, stride) = jobs::interleaved::<T>(&source);
                let [luma, chroma] = planes.map(|plane| {
                    let bytes = size_of_val(&plane[..]);
                    sys::cuMemcpyHtoDAsync_v2(free, plane.as_ptr().cast(), bytes, stream)
                        .result()
                        .unwrap();
                    free += bytes as u64;
                    free - bytes as u64
                });
                let mut picture = scorer.device_picture(clip.format).unwrap();
                (0..20).for_each(|_| {
                    sys::cuMemsetD8Async(memory, 0, BALLAST, stream).result().unwrap()
                });
                let surface = Surface { luma, chroma, pitch: stride * size_of::<T>() };
                assert!(
                    picture
                        .copy_from_surface(Surface { pitch: 8, ..surface }, stream.cast())
                        .is_err()
                );
                picture.copy_from_surface(surface, stream.cast()).unwrap();
                picture
            });
            scorer.push(reference, distorted).unwrap();
        }
        scorer.flush().unwrap();
        sys::cuMemFree_v2(memory).result().unwrap();
        sys::cuStreamDestroy_v2(stream).result().unwrap();
    });
    scorer.finish().unwrap()
}

#[test]
fn decoders_formats_score_as_their_planes_do() {
    let Some(gpu) = gpu_or_skip() else { return };
    jobs::semi_planar::<u16>(&Scorer::builder().gpu(gpu.clone()), 10);
    for (depth, features) in [(8, "psnr motion"), (10, "psnr"), (12, "psnr_hvs"), (16, "psnr")] {
        let clip = Clip::new(Content::Natural, 131, 35, depth, Layout::Yuv420);
        let job = with_features(Scorer::builder(), features);
        let score = if depth == 8 { score_surfaces::<u8> } else { score_surfaces::<u16> };
        assert_eq!(
            all_scores(&score(&gpu, job.clone(), clip)),
            all_scores(&score_clip(job, clip, 0..5))
        );
    }
}
