//! Models that convert their pictures.

mod support;

use serde::Deserialize;
use serde_json::json;
use support::clip::{Clip, Content};
use support::{all_scores, hdr, instruction_sets};
use vmaf::{Colour, Error, Format, Input, Layout, Model, Picture, Scorer, ScorerBuilder, Scores};

const DISPLAY: usize = 96;
const FRAMES: usize = 2;

/// Each line was recorded with zimg 3.0.4 and then libvmaf. zimg was set up as libvmaf does, but with
/// its exact curves. Its approximate ones move chroma's PSNR by up to 0.015 dB, and for HLG they
/// leave out BT.2100's system gamma on luminance.
#[derive(Deserialize)]
struct Case {
    name: String,
    /// Of the reference and of the encode.
    sizes: [[usize; 2]; 2],
    layout: Layout,
    depth: u32,
    colour: String,
    /// `hdr::METRICS` at the last frame.
    scores: [f64; 5],
}

fn cases() -> impl Iterator<Item = Case> {
    include_str!("hdr.jsonl").lines().map(|line| serde_json::from_str(line).unwrap())
}

impl Case {
    /// The natural scene, in colours that a display can show.
    fn picture(&self, side: usize, frame: usize) -> Picture {
        let [width, height] = self.sizes[side];
        let format = Format::new(width, height, self.depth, self.layout).unwrap();
        let mut picture = Picture::new(format.with_colour(self.colour.parse().unwrap())).unwrap();
        let (scene, bytes) =
            (Clip::new(Content::Natural, width, height, 16, self.layout), format.sample_bytes());
        for (plane, (divisor, least)) in [(2, 8192), (8, 28672), (8, 28672)].into_iter().enumerate()
        {
            for (y, row) in picture.plane_mut::<u8>(plane).rows().enumerate() {
                for (x, stored) in row.chunks_exact_mut(bytes).enumerate() {
                    let sample = (scene.samples(frame, plane, x, y)[side] / divisor + least)
                        >> (16 - self.depth);
                    stored.copy_from_slice(&sample.to_le_bytes()[..bytes]);
                }
            }
        }
        picture
    }

    fn score(&self, job: ScorerBuilder) -> Scores {
        let mut scorer = job.build().unwrap();
        for frame in 0..FRAMES {
            scorer.push(self.picture(0, frame), self.picture(1, frame)).unwrap();
        }
        scorer.finish().unwrap()
    }
}

fn model(display: usize) -> Model {
    Model::from_json(hdr::model(display).to_string().as_bytes()).unwrap()
}

fn job() -> ScorerBuilder {
    Scorer::builder().model(model(DISPLAY))
}

#[test]
fn every_instruction_set_gives_the_recorded_scores() {
    for case in cases() {
        let scores = case.score(job().threads(2));
        let tolerances = [1e-3, 4e-3, 4e-3, 1e-4, 2e-4];
        for ((metric, expected), tolerance) in hdr::METRICS.iter().zip(case.scores).zip(tolerances)
        {
            let found = scores.metric(metric).unwrap().at(FRAMES as u32 - 1).unwrap();
            assert!(
                (found - expected).abs() < tolerance,
                "{}: {metric} is {found}, not {expected}",
                case.name
            );
        }
        for isa in instruction_sets() {
            assert_eq!(
                all_scores(&case.score(job().isa(isa))),
                all_scores(&scores),
                "{} on {isa}",
                case.name
            );
        }
    }
}

/// Two displays, and the same features on the pictures as they are given.
fn mixed_models() -> [Model; 3] {
    let mut plain = hdr::model(0);
    plain["model_dict"].as_object_mut().unwrap().remove("conversion_target");
    [model(DISPLAY), Model::from_json(plain.to_string().as_bytes()).unwrap(), model(2 * DISPLAY)]
}

#[test]
fn models_of_one_run_score_as_they_do_alone() {
    let case = cases().next().unwrap();
    let together =
        case.score(mixed_models().into_iter().fold(Scorer::builder(), ScorerBuilder::model));
    for model in mixed_models() {
        let alone = case.score(Scorer::builder().model(model.clone()));
        assert!(alone.model(&model).unwrap().iter().eq(together.model(&model).unwrap().iter()));
    }
    for name in ["psnr_y", "psnr_y_unconverted", "psnr_y_ictcp_pq_192"] {
        assert!(together.metric(name).is_ok(), "{name}");
    }
}

#[test]
fn a_model_never_reads_the_features_of_other_pictures() {
    let (case, [converting, plain, _]) = (cases().next().unwrap(), mixed_models());
    let mut scorer = Scorer::builder().model(plain).build().unwrap();
    scorer.push(case.picture(0, 0), case.picture(1, 0)).unwrap();
    scorer.flush().unwrap();
    assert!(matches!(scorer.predict(&converting, 0..=0), Err(Error::MissingScore { .. })));
}

#[test]
fn pictures_that_cannot_be_converted_are_refused() {
    let black = |width, height| {
        let picture = Picture::new(Format::new(width, height, 10, Layout::Yuv420).unwrap());
        Input::from(picture.unwrap()).with_colour(Colour::HDR10)
    };
    let mut scorer = job().build().unwrap();
    let untagged = black(64, 48).with_colour(Colour { matrix: None, ..Colour::HDR10 });
    for (reference, distorted, cause) in [
        (black(64, 48), untagged, "distorted picture's colour lacks: matrix"),
        (black(64, 48), black(48, 64), "48x64"),
        (black(200, 48), black(200, 48), "4:1"),
    ] {
        let message = scorer.push(reference, distorted).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    scorer.push(black(64, 48), black(32, 24)).unwrap();
}

#[test]
fn a_target_that_cannot_be_honoured_is_refused() {
    for (key, value) in [
        ("dither", json!(true)),
        ("bit_depth", json!(32)),
        ("pixel_format", json!("411")),
        ("resolution", json!({"display": 0})),
        (
            "colorspace",
            json!({"range": "limited", "primaries": "bt2020", "trc": "log", "matrix": "ictcp"}),
        ),
    ] {
        let mut file = hdr::model(DISPLAY);
        file["model_dict"]["conversion_target"][key] = value;
        let message = Model::from_json(file.to_string().as_bytes()).unwrap_err().to_string();
        assert!(message.contains("conversion_target"), "{message}");
    }
    assert_ne!(model(DISPLAY).fingerprint(), model(2 * DISPLAY).fingerprint());
}

#[test]
#[cfg(feature = "cuda")]
fn the_gpu_gives_the_same_bits_from_host_and_device() {
    let Some(gpu) = support::gpu::gpu_or_skip() else { return };
    for case in cases() {
        // A feature with no kernels takes the pictures back to the host.
        let on_cpu = support::feature("float_psnr")
            .with_conversion_target(model(DISPLAY).conversion_target());
        let mixed = mixed_models().into_iter().filter(|_| case.sizes[0] == case.sizes[1]);
        for job in [job(), job().feature(on_cpu), mixed.fold(job(), ScorerBuilder::model)] {
            let expected = all_scores(&case.score(job.clone()));
            assert_eq!(
                all_scores(&case.score(job.clone().gpu(gpu.clone()))),
                expected,
                "{}",
                case.name
            );

            let mut scorer = job.gpu(gpu.clone()).build().unwrap();
            for frame in 0..FRAMES {
                let [reference, distorted] = [0, 1].map(|side| {
                    let picture = case.picture(side, frame);
                    let copy = scorer.device_picture(picture.format()).unwrap();
                    support::gpu::fill(&gpu, &copy, &picture, 3);
                    copy
                });
                scorer.push(reference, distorted).unwrap();
            }
            assert_eq!(all_scores(&scorer.finish().unwrap()), expected, "{}", case.name);
        }
    }
}

#[test]
fn a_second_viewing_distance_is_a_second_request() {
    let clip = Clip::new(Content::Natural, 64, 48, 8, Layout::Yuv400);
    let score = |features: &[&str]| {
        let features = features.iter().map(|text| support::feature(text));
        all_scores(&support::score_clip(
            features.fold(Scorer::builder(), ScorerBuilder::feature),
            clip,
            0..1,
        ))
    };
    assert_eq!(
        score(&["adm:adm_norm_view_dist_extra=5"]),
        score(&["adm", "adm:adm_norm_view_dist=5"])
    );
}
