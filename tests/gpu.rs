//! The GPU pipeline through the Rust API: each kind of picture, batches, and work beside the CPU.

#![allow(unsafe_code)]

mod support;

use support::clip::{Clip, Content};
use support::gpu::{fill, gpu_or_skip};
use support::{all_scores, feature, score_clip};
use vmaf::{Error, Layout, Model, Picture, Scorer, ScorerBuilder, Scores};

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
