//! Every back end against scores recorded from the reference libvmaf, on generated clips.
//!
//! Each line of `tests/recorded/*.jsonl` is a case. To add one, write it without `expected`, and
//! run this test with `VMAF_RECORD` set to the path of the reference library.

mod support;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use support::clip::{Clip, Content};
use support::peer::Peer;
use vmaf::{Layout, Model, Picture, Scorer, ScorerBuilder, Scores};

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    content: Content,
    size: [usize; 2],
    depth: u32,
    layout: u32,
    frames: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    models: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    features: Vec<String>,
    /// The error allowed, relative to a score above 1 and absolute below.
    #[serde(default)]
    tolerance: f64,
    /// The same for SpEED and the models that read it, whose last digits are not libvmaf's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    speed_tolerance: Option<f64>,
    /// Each metric's label and scores, in the log's order. `null` is a score that is not finite.
    #[serde(default)]
    expected: Vec<(String, Vec<Option<f64>>)>,
}

impl Case {
    fn pictures(&self) -> Vec<[Picture; 2]> {
        let layout = match self.layout {
            400 => Layout::Yuv400,
            420 => Layout::Yuv420,
            422 => Layout::Yuv422,
            _ => Layout::Yuv444,
        };
        let clip = Clip::new(self.content, self.size[0], self.size[1], self.depth, layout);
        (0..self.frames).map(|frame| clip.frame(frame)).collect()
    }

    fn score(&self, pictures: &[[Picture; 2]], builder: ScorerBuilder) -> Scores {
        let mut scorer = builder.build().unwrap();
        for version in &self.models {
            scorer.add_model(&Model::builtin(version).unwrap().with_name(version)).unwrap();
        }
        self.features.iter().for_each(|text| scorer.add_feature(support::feature(text)).unwrap());
        for [reference, distorted] in pictures {
            scorer.push(reference.clone(), distorted.clone()).unwrap();
        }
        scorer.finish().unwrap()
    }

    fn record(&mut self, reference: &Peer) {
        let pictures = self.pictures();
        let ours = self.score(&pictures, Scorer::builder());
        let mut context = reference.open(0, u64::MAX);
        self.models.iter().for_each(|version| context.use_model(version));
        self.features.iter().for_each(|feature| context.use_feature(feature));
        pictures.iter().for_each(|pair| context.push(pair));
        context.finish();
        let scores = |label: String| {
            let name = ours.metric(&label).map_or(label.as_str(), |series| series.name());
            let scores = (0..self.frames as u32).map(|frame| context.score(name, frame));
            let scores = scores.map(|score| score.is_finite().then_some(score)).collect();
            (label, scores)
        };
        let log = context.log();
        let labels = log.lines().next().unwrap().split_terminator(',').skip(1);
        self.expected = labels.map(String::from).map(scores).collect();
    }

    fn check(&self, scores: &Scores, place: &str) {
        let mut labels: Vec<_> = scores.metrics().map(|series| series.label()).collect();
        let mut expected: Vec<_> = self.expected.iter().map(|(label, _)| label).collect();
        if self.models.len() + self.features.len() > 1 {
            // Requests that share a pass have their metrics side by side.
            labels.sort();
            expected.sort();
        }
        assert_eq!(labels, expected, "{place}");
        for (label, expected) in &self.expected {
            let has_speed = label.starts_with("speed") || label.starts_with("vmaf_v1");
            let tolerance = self.speed_tolerance.filter(|_| has_speed).unwrap_or(self.tolerance);
            for (frame, expected) in (0..).zip(expected) {
                let found = scores.metric(label).unwrap().at(frame).unwrap();
                let close = |e: f64| (found - e).abs() <= tolerance * e.abs().max(1.0);
                let right = expected.map_or(!found.is_finite(), close);
                assert!(right, "{place}: {label}[{frame}] is {found}, not {expected:?}");
            }
        }
    }
}

fn back_ends() -> Vec<(String, ScorerBuilder)> {
    if support::is_emulated() {
        return vec![("the best instruction set".into(), Scorer::builder().threads(2))];
    }
    let mut all: Vec<_> =
        support::instruction_sets().map(|i| (i.to_string(), Scorer::builder().isa(i))).collect();
    all.push(("threads".to_owned(), Scorer::builder().threads(3)));
    #[cfg(feature = "cuda")]
    all.extend(support::gpu::gpu_or_skip().map(|gpu| ("CUDA".into(), Scorer::builder().gpu(gpu))));
    all
}

fn run(file: &str) {
    let path = PathBuf::from(format!("tests/recorded/{file}.jsonl"));
    let lines = std::fs::read_to_string(&path).unwrap();
    let mut cases: Vec<Case> = lines.lines().map(|l| serde_json::from_str(l).unwrap()).collect();
    if let Some(reference) = std::env::var_os("VMAF_RECORD").map(Peer::load) {
        cases.iter_mut().for_each(|case| case.record(&reference));
        let lines = cases.iter().map(|case| serde_json::to_string(case).unwrap() + "\n");
        std::fs::write(&path, lines.collect::<String>()).unwrap();
    }
    let back_ends = back_ends();
    for (line, case) in (1..).zip(&cases) {
        let (pictures, mut first) = (case.pictures(), None);
        for (name, builder) in &back_ends {
            let place = format!("{}:{line} on {name}", path.display());
            let scores = case.score(&pictures, builder.clone());
            case.check(&scores, &place);
            let scores = support::all_scores(&scores);
            assert_eq!(&scores, first.get_or_insert(scores.clone()), "{place}");
        }
    }
}

macro_rules! files {
    ($($file:ident,)+) => {$(
        #[test]
        fn $file() {
            run(stringify!($file));
        }
    )+};
}

files! {
    // VMAF v0.
    adm,
    motion,
    vif,
    v0,
    // VMAF v1.
    cambi,
    speed,
    v1,
    // Classic metrics.
    psnr,
    ssim,
    psnr_hvs,
    ciede,
    // Floating-point forms.
    float_vif,
    float_adm,
    float_motion,
    float_psnr,
    ansnr,
    moment,
    float_models,
}
