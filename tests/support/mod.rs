//! What the tests and benchmarks share.

#![allow(dead_code, reason = "each test program uses a part")]

pub mod clip;
#[cfg(feature = "cuda")]
#[allow(unsafe_code)]
pub mod gpu;
pub mod hdr;
pub mod jobs;
#[allow(unsafe_code)]
pub mod peer;

use std::io::Write;
use std::sync::Once;

use clip::Clip;
use vmaf::{Feature, Isa, Picture, Plane, Sample, ScorerBuilder, Scores, Series};

/// The instruction sets that this processor has. It says once which others of its kind are skipped.
pub fn instruction_sets() -> impl Iterator<Item = Isa> {
    static NOTICE: Once = Once::new();
    NOTICE.call_once(|| {
        let is_native = |isa: &Isa| (*isa == Isa::Neon) == cfg!(target_arch = "aarch64");
        for isa in Isa::ALL.iter().filter(|isa| is_native(isa) && !isa.is_available()) {
            // The harness hides what `eprintln!` prints in a test that passes.
            let _ = writeln!(std::io::stderr(), "skipped on {isa}: this processor lacks it");
        }
    });
    Isa::available()
}

/// A feature from its name and any `:key=value` after it.
pub fn feature(text: &str) -> Feature {
    let mut parts = text.split(':');
    let named = Feature::named(parts.next().unwrap()).unwrap();
    let options = parts.map(|part| part.split_once('=').unwrap());
    options.fold(named, |feature, (key, value)| feature.with(key, value).unwrap())
}

/// Scores these frames of a clip, each under its own index.
pub fn score_clip(job: ScorerBuilder, clip: Clip, frames: impl IntoIterator<Item = u32>) -> Scores {
    let mut scorer = job.build().unwrap();
    for frame in frames {
        let [reference, distorted] = clip.frame(frame as usize);
        scorer.push_at(frame, reference, distorted).unwrap();
    }
    scorer.finish().unwrap()
}

/// Each label, frame and score. Scores are text, which keeps every bit and makes NaN equal itself.
pub fn all_scores(scores: &Scores) -> Vec<(String, u32, String)> {
    let entry =
        |series: Series, (frame, score)| (series.label().into(), frame, format!("{score:?}"));
    scores
        .metrics()
        .flat_map(|series| series.iter().map(move |score| entry(series, score)))
        .collect()
}

/// The rows of a plane as bytes.
pub fn byte_rows(picture: &Picture, plane: usize) -> Vec<&[u8]> {
    fn rows<T: Sample>(plane: Plane<'_, T>) -> Vec<&[u8]> {
        (0..plane.height()).map(|y| bytemuck::cast_slice(plane.row(y))).collect()
    }
    match picture.format().sample_bytes() {
        1 => rows::<u8>(picture.view().plane(plane)),
        _ => rows::<u16>(picture.view().plane(plane)),
    }
}

/// Whether the tests run under an emulator, which is too slow for all their cases.
pub fn is_emulated() -> bool {
    std::env::var_os("VMAF_TEST_EMULATED").is_some()
}
