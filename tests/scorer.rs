//! The Rust API: what a scorer takes, when it answers, and what it refuses.

mod support;

use support::clip::{Clip, Content};
use support::jobs::{self, on_host};
use support::{all_scores, feature, score_clip};
use vmaf::feature::{Motion, Psnr};
use vmaf::{
    Encode, Error, Format, Layout, Model, Picture, PictureRef, Pooling, Scorer, ScorerBuilder,
};

fn clip() -> Clip {
    Clip::new(Content::Natural, 99, 65, 10, Layout::Yuv420)
}

fn model(version: &str) -> Model {
    Model::builtin(version).unwrap()
}

fn vmaf() -> ScorerBuilder {
    Scorer::builder().model(model("vmaf_v0.6.1"))
}

/// Each plane with an odd stride, and no padding after its last row.
fn strided(picture: &Picture) -> Vec<(Vec<u16>, usize)> {
    let plane = |index| {
        let plane = picture.view().plane::<u16>(index);
        let rows: Vec<_> = (0..plane.height()).map(|y| plane.row(y)).collect();
        (rows.join(&[0xffff; 3][..]), plane.width() + 3)
    };
    (0..3).map(plane).collect()
}

#[test]
fn borrowed_planes_score_as_owned_pictures_do() {
    let job =
        || vmaf().feature(Psnr::default()).feature(feature("motion:motion_five_frame_window=true"));
    let expected = all_scores(&score_clip(job(), clip(), 0..5));
    for threads in [0, 2] {
        let mut scorer = job().threads(threads).build().unwrap();
        for frame in 0..5 {
            let planes = clip().frame(frame).map(|picture| strided(&picture));
            let [reference, distorted] = planes.each_ref().map(|planes| {
                let planes: Vec<_> =
                    planes.iter().map(|(rows, stride)| (&rows[..], *stride)).collect();
                PictureRef::new(clip().format, &planes).unwrap()
            });
            scorer.push(reference, distorted).unwrap();
        }
        assert_eq!(all_scores(&scorer.finish().unwrap()), expected);
    }
}

#[test]
fn buffers_that_do_not_hold_the_picture_are_refused() {
    let format = Format::new(5, 3, 8, Layout::Yuv420).unwrap();
    assert!(PictureRef::packed(format, &[0u8; 15 + 2 * 6]).is_ok());
    let refused = [
        PictureRef::packed(format, &[0u8; 26]),
        PictureRef::packed(format, &[0u16; 27]),
        PictureRef::new(format, &[(&[0u8; 15][..], 5)]),
        PictureRef::new(format, &[(&[0u8; 15][..], 4); 3]),
        PictureRef::new(format, &[(&[0u8; 15][..], usize::MAX); 3]),
    ];
    assert!(refused.iter().all(|picture| matches!(picture, Err(Error::InvalidPicture(_)))));
    for (width, height, depth) in [(0, 1, 8), (1 << 16, 1, 8), (1 << 15, 1 << 15, 8), (8, 8, 17)] {
        assert!(Format::new(width, height, depth, Layout::Yuv420).is_err());
    }
}

#[test]
fn a_new_picture_is_zero_even_in_reused_memory() {
    drop(clip().frame(0));
    let mut picture = Picture::new(clip().format).unwrap();
    assert!((0..3).all(|p| picture.plane_mut::<u16>(p).into_slice().iter().all(|&s| s == 0)));
}

#[test]
fn scores_do_not_depend_on_the_number_of_threads() {
    let tall = Clip::new(Content::Natural, 200, 1000, 8, Layout::Yuv420);
    let mut everything = vmaf().model(model("vmaf_v0.6.1neg")).model(model("vmaf_v1.0.16_3d0h"));
    for extractor in vmaf::feature::extractors() {
        everything = everything.feature(feature(extractor.name()));
    }
    let expected = all_scores(&score_clip(everything.clone(), tall, 0..3));
    for threads in [1, 2, 3, 16] {
        let scores = score_clip(everything.clone().threads(threads), tall, 0..3);
        assert_eq!(all_scores(&scores), expected, "{threads} threads");
    }
}

#[test]
fn a_frame_is_scored_once_the_next_is_in() {
    let whole = score_clip(vmaf(), clip(), 0..6);
    let mut scorer = vmaf().threads(2).build().unwrap();
    let mut completed = Vec::new();
    for frame in 0..6 {
        let [reference, distorted] = clip().frame(frame);
        scorer.push(reference, distorted).unwrap();
        let so_far = scorer.scores().unwrap().metric("vmaf").unwrap();
        assert!(so_far.iter().eq(whole.metric("vmaf").unwrap().iter().take(frame)));
        completed.extend(scorer.completed().unwrap().map(|f| (f.index(), f.get("vmaf").unwrap())));
    }
    scorer.flush().unwrap();
    completed.extend(scorer.completed().unwrap().map(|f| (f.index(), f.get("vmaf").unwrap())));
    assert!(whole.metric("vmaf").unwrap().iter().eq(completed));
}

#[test]
fn a_range_with_its_neighbours_scores_as_the_whole_video_does() {
    let job = || {
        let motion = feature("motion:motion_five_frame_window=true:motion_moving_average=true");
        vmaf().feature(motion).feature(feature("speed_temporal")).feature(feature("float_motion"))
    };
    let whole = all_scores(&score_clip(
        job(),
        Clip::new(Content::Natural, 99, 81, 8, Layout::Yuv400),
        0..10,
    ));
    for frame in 0..10u32 {
        let fed = frame.saturating_sub(Scorer::LEAD_IN)..(frame + 1 + Scorer::LEAD_OUT).min(10);
        let clip = Clip::new(Content::Natural, 99, 81, 8, Layout::Yuv400);
        let part = score_clip(job().frames(frame..=frame), clip, fed);
        let expected: Vec<_> = whole.iter().filter(|score| score.1 == frame).cloned().collect();
        assert_eq!((all_scores(&part), part.frame_count()), (expected, 1));
    }
}

#[test]
fn each_extractor_needs_no_more_than_its_own_leads() {
    let clip = Clip::new(Content::Natural, 216, 180, 8, Layout::Yuv444);
    for extractor in vmaf::feature::extractors() {
        let job = Scorer::builder().feature(feature(extractor.name())).frames(5..=5);
        let fed = 5 - extractor.lead_in()..=5 + extractor.lead_out();
        let (part, whole) = (score_clip(job.clone(), clip, fed), score_clip(job, clip, 0..8));
        assert_eq!(all_scores(&part), all_scores(&whole), "{extractor:?}");
    }
}

#[test]
fn an_output_path_writes_files_and_is_no_part_of_a_fingerprint() {
    let [plain, with_maps, full] =
        ["cambi", "cambi:heatmaps_path=maps", "cambi:full_ref=true"].map(feature);
    assert!(with_maps.writes_files() && !plain.writes_files() && !full.writes_files());
    assert_eq!(plain.fingerprint(), with_maps.fingerprint());
    assert_ne!(plain.fingerprint(), full.fingerprint());
}

#[test]
fn subsampling_keeps_the_scores_of_the_frames_that_it_keeps() {
    let mut expected = all_scores(&score_clip(vmaf(), clip(), 0..8));
    expected.retain(|score| score.1 % 3 == 0);
    let scores = score_clip(vmaf().subsample(3), clip(), 0..8);
    assert_eq!(all_scores(&scores), expected);
    let vmaf = scores.metric("vmaf").unwrap();
    let least = vmaf.at(3).unwrap().min(vmaf.at(6).unwrap());
    assert_eq!(vmaf.pool_range(Pooling::Min, 1..=7).unwrap(), least);
}

#[test]
fn a_refused_frame_leaves_the_scorer_usable() {
    let [reference, distorted] = clip().frame(0);
    let other = |width, depth| Picture::new(Format::new(width, 65, depth, Layout::Yuv420).unwrap());
    let (narrow, shallow) = (other(16, 10).unwrap(), other(99, 8).unwrap());
    let mut scorer = vmaf().build().unwrap();
    assert!(matches!(scorer.push(&narrow, &narrow), Err(Error::TooSmall { extractor: "adm", .. })));
    assert!(matches!(scorer.push(&shallow, &distorted), Err(Error::FormatMismatch { .. })));
    scorer.push_at(u32::MAX - 1, &reference, &distorted).unwrap();
    assert!(matches!(scorer.push(&shallow, &shallow), Err(Error::FormatMismatch { .. })));
    assert!(matches!(scorer.push_at(3, &reference, &distorted), Err(Error::FrameOrder { .. })));
    scorer.push(&reference, &distorted).unwrap();
    assert!(matches!(scorer.push(&reference, &distorted), Err(Error::DuplicateFrame(u32::MAX))));
    scorer.flush().unwrap();
    assert!(matches!(scorer.push_at(0, &reference, &distorted), Err(Error::Flushed)));
    assert!(scorer.finish().unwrap().frames().eq([u32::MAX - 1, u32::MAX]));
}

#[test]
fn without_motion_frames_may_come_in_any_order() {
    let job = || Scorer::builder().feature(Psnr::default()).threads(2);
    let shuffled = score_clip(job(), clip(), [2, 0, 3, 1]);
    assert_eq!(all_scores(&shuffled), all_scores(&score_clip(job(), clip(), 0..4)));
}

#[test]
fn a_feature_added_later_starts_at_the_next_frame() {
    let mut scorer = Scorer::builder().feature(Psnr::default()).threads(2).build().unwrap();
    for frame in 0..5 {
        if frame == 2 {
            scorer.add_model(&model("vmaf_v0.6.1")).unwrap();
        }
        let [reference, distorted] = clip().frame(frame);
        scorer.push(reference, distorted).unwrap();
    }
    let (late, alone) = (scorer.finish().unwrap(), score_clip(vmaf(), clip(), 2..5));
    assert!(late.metric("vmaf").unwrap().iter().eq(alone.metric("vmaf").unwrap().iter()));
    assert_eq!(late.metric("psnr_y").unwrap().iter().count(), 5);
}

#[test]
fn two_models_of_one_name_keep_their_own_scores() {
    let (plain, neg) = (model("vmaf_v0.6.1"), model("vmaf_v0.6.1neg"));
    let sharpened = Clip { content: Content::Sharpened, ..clip() };
    let both = score_clip(vmaf().model(neg.clone()), sharpened, 0..2);
    for (model, label) in [(plain, "vmaf"), (neg, "vmaf_2")] {
        let alone = score_clip(Scorer::builder().model(model.clone()), sharpened, 0..2);
        assert_eq!(both.model(&model).unwrap().label(), label);
        assert!(both.model(&model).unwrap().iter().eq(alone.metric("vmaf").unwrap().iter()));
    }
    assert_ne!(both.metric("vmaf").unwrap().get(0), both.metric("vmaf_2").unwrap().get(0));
}

#[test]
fn one_extractor_serves_requests_that_libvmaf_names_alike() {
    let reduced = Psnr { reduced_hbd_peak: true, ..Psnr::default() };
    let alone = score_clip(Scorer::builder().feature(reduced.clone()), clip(), 0..1);
    let job = Scorer::builder().feature(Psnr::default()).feature(feature("psnr:enable_mse=true"));
    let all = score_clip(job.feature(reduced), clip(), 0..1);
    let first = |scores: &vmaf::Scores, name| scores.metric(name).unwrap().at(0).unwrap();
    assert_eq!(first(&all, "psnr_y_reduced_hbd_peak_true"), first(&alone, "psnr_y"));
    assert!(first(&all, "psnr_y") > first(&alone, "psnr_y"));
    assert!(first(&all, "mse_y") > 0.0);
}

#[test]
fn bad_options_name_the_option_and_what_it_takes() {
    let typed = Motion { motion_fps_weight: 6.0, ..Motion::default() };
    let message = Scorer::builder().feature(typed).build().unwrap_err().to_string();
    assert_eq!(message, r#"motion: motion_fps_weight must be a number from 0 to 5, not "6""#);
    for (key, value) in [("debug", "1"), ("motion_max_val", "nan"), ("motion_max_val", "1,5")] {
        assert!(matches!(feature("motion").set(key, value), Err(Error::InvalidOption { .. })));
    }
    assert!(matches!(feature("motion").set("speed", "1"), Err(Error::UnknownOption { .. })));
}

#[test]
fn a_model_reads_imported_features() {
    let computed = score_clip(vmaf(), clip(), 0..1);
    let mut scorer = Scorer::builder().build().unwrap();
    for series in computed.metrics().filter(|series| series.name() != "vmaf") {
        scorer.import(series.name(), 0, series.at(0).unwrap()).unwrap();
    }
    let predicted = scorer.predict(&model("vmaf_v0.6.1"), 0..=0).unwrap()[0].get(0);
    assert_eq!(predicted, computed.metric("vmaf").unwrap().get(0));
    let beyond = scorer.predict(&model("vmaf_v0.6.1"), 0..=u32::MAX);
    assert!(matches!(beyond, Err(Error::MissingScore { frame: 1, .. })));
}

#[test]
fn each_pooling_gives_its_statistic() {
    let mut scorer = Scorer::builder().build().unwrap();
    (0..).zip([7.0, 1.0, 0.0, 3.0]).for_each(|(i, score)| scorer.import("m", i, score).unwrap());
    let scores = scorer.finish().unwrap();
    let pool = |pooling| scores.metric("m").unwrap().pool(pooling);
    let expected = [
        (Pooling::Min, 0.0),
        (Pooling::Max, 7.0),
        (Pooling::Mean, 2.75),
        (Pooling::HarmonicMean, 4.0 / 1.875 - 1.0),
        (Pooling::Median, 2.0),
        (Pooling::Percentile(100.0), 7.0),
    ];
    expected.into_iter().for_each(|(pooling, score)| assert_eq!(pool(pooling).unwrap(), score));
    assert!(pool(Pooling::Percentile(101.0)).is_err());
}

#[test]
fn scorers_and_pictures_move_between_threads() {
    let (scorer, [reference, distorted]) = (vmaf().build().unwrap(), clip().frame(0));
    let finish = move |mut scorer: Scorer| scorer.push(reference, distorted).and(scorer.finish());
    let scores = std::thread::spawn(|| finish(scorer)).join().unwrap().unwrap();
    assert_eq!(all_scores(&scores), all_scores(&score_clip(vmaf(), clip(), 0..1)));
}

fn back_ends() -> [ScorerBuilder; 3] {
    [0, 1, 3].map(|threads| Scorer::builder().threads(threads))
}

#[test]
fn each_encode_of_a_ladder_scores_as_it_does_alone() {
    back_ends().iter().zip([8, 10, 8]).for_each(|(job, depth)| jobs::ladder(job, depth, &on_host));
}

#[test]
fn a_ladder_takes_all_of_a_submission_or_none() {
    let [reference, distorted] = clip().frame(0);
    let mut scorer = vmaf().encode(Encode::new()).encode(Encode::new()).build().unwrap();
    let mut push = |frames: &[(usize, u32)]| {
        scorer.push_encodes(&reference, frames.iter().map(|&(e, frame)| (e, frame, &distorted)))
    };
    push(&[(1, 5)]).unwrap();
    assert!(matches!(push(&[(0, 0), (1, 7)]), Err(Error::FrameOrder { .. })));
    assert!(matches!(push(&[(0, 0), (2, 0)]), Err(Error::InvalidArgument(_))));
    assert!(matches!(push(&[(0, 0), (0, 1)]), Err(Error::InvalidArgument(_))));
    push(&[]).unwrap();
    push(&[(0, 0), (1, 6)]).unwrap();
    let scores = scorer.finish_encodes().unwrap();
    assert!(scores[0].frames().eq([0]) && scores[1].frames().eq([5, 6]));
}

#[test]
fn pictures_with_converters_score_as_converted_ones_do() {
    for (job, features) in back_ends().iter().zip(["psnr motion", "vif motion", "psnr motion"]) {
        jobs::conversions(job, features, &on_host);
    }
}

#[test]
fn more_than_a_few_samples_above_the_peak_are_refused() {
    back_ends().iter().for_each(|job| jobs::peak(job, &on_host));
    jobs::peak_in_large_planes(&Scorer::builder(), &on_host);
}

#[test]
fn eight_bits_read_as_ten_are_refused() {
    let bytes = Clip::new(Content::Natural, 198, 65, 8, Layout::Yuv400).frame(0);
    let pairs = support::byte_rows(&bytes[0], 0).concat();
    let samples: Vec<_> =
        pairs.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair)).collect();
    let picture = PictureRef::packed(Format::new(99, 65, 10, Layout::Yuv400).unwrap(), &samples);
    let outcome = vmaf().build().unwrap().push(picture.clone().unwrap(), picture.unwrap());
    assert!(matches!(outcome, Err(Error::AbovePeak { side: "reference", frame: 0, .. })));
}

#[test]
fn no_picture_is_held_once_a_failure_is_reported() {
    let mut scorer = vmaf().threads(2).build().unwrap();
    let mut pictures = vec![Clip { content: Content::Overrange, ..clip() }.frame(0)];
    while let Some([reference, distorted]) = pictures.last().cloned()
        && scorer.push(reference, distorted).is_ok()
    {
        pictures.push(clip().frame(pictures.len()));
    }
    // Writing panics while a clone exists.
    pictures.as_flattened_mut().iter_mut().for_each(|picture| _ = picture.plane_mut::<u16>(0));
    assert!(matches!(scorer.flush(), Err(Error::AbovePeak { .. })));
}

#[test]
fn decoders_formats_score_as_their_planes_do() {
    for job in back_ends() {
        jobs::semi_planar::<u8>(&job, 8);
        [10, 12, 16].into_iter().for_each(|depth| jobs::semi_planar::<u16>(&job, depth));
    }
}
