//! `Comparison`, as Rust programs use it.

mod support;

use std::io::Cursor;
use std::sync::{Arc, Mutex};

use support::clip::{Clip, Content};
use support::{all_scores, byte_rows, score_clip};
use vmaf::{Cancellation, Comparison, ComparisonError, Layout, Model, Outcome, Scorer, Source};

fn clip() -> Clip {
    Clip::new(Content::Natural, 96, 64, 8, Layout::Yuv420)
}

/// These frames of the reference (side 0) or the encode (side 1), as a stream of raw video.
fn stream(clip: Clip, side: usize, frames: impl Iterator<Item = usize>) -> Source {
    let planes =
        |picture| (0..3).flat_map(|plane| byte_rows(&picture, plane).concat()).collect::<Vec<_>>();
    let bytes: Vec<u8> = frames.flat_map(|frame| planes(clip.frame(frame)[side].clone())).collect();
    Source::stream(["reference", "encode"][side], Cursor::new(bytes)).raw(clip.format)
}

fn comparison(encode: impl Iterator<Item = usize>) -> Comparison {
    Comparison::new(stream(clip(), 0, 0..40)).encode(stream(clip(), 1, encode))
}

#[test]
fn a_pair_in_step_scores_as_a_scorer_scores_it() {
    let expected =
        score_clip(Scorer::builder().model(Model::builtin("vmaf_v0.6.1").unwrap()), clip(), 0..40);
    let outcome = comparison(0..40).run().unwrap().remove(0);
    assert_eq!(all_scores(outcome.scores()), all_scores(&expected));
    assert!(outcome.pairing().is_in_step() && outcome.shortfalls(1.0).is_empty());
}

#[test]
fn the_outcome_says_how_frames_were_paired() {
    let outcome = comparison((2..15).chain(16..31).chain(30..40)).run().unwrap().remove(0);
    let pairing = outcome.pairing();
    assert_eq!(
        [0, 13, 28, 38].map(|frame| pairing.reference_of(frame)),
        [Some(2), Some(16), Some(30), None]
    );
    assert_eq!(pairing.missing(), [0..2, 15..16]);
    assert!(pairing.repeated().iter().cloned().flatten().eq([28]));
    assert_eq!(outcome.shortfalls(1.0).len(), 1);
}

#[test]
fn progress_is_told_and_cancellation_ends_the_run() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&seen);
    comparison(0..40)
        .on_progress(move |progress| log.lock().unwrap().push(progress.done))
        .run()
        .unwrap();
    assert!(seen.lock().unwrap().iter().copied().eq(0..=40));

    // Neither video ever ends.
    let endless = |name| Source::stream(name, std::io::repeat(16)).raw(clip().format);
    let cancellation = Cancellation::new();
    let comparison = Comparison::new(endless("a")).encode(endless("b")).cancellation(&cancellation);
    let stop = move |progress: vmaf::Progress| {
        if progress.done > 5 {
            cancellation.cancel();
        }
    };
    assert!(matches!(comparison.on_progress(stop).run(), Err(ComparisonError::Cancelled)));
}

#[test]
fn a_plan_can_be_stored_and_followed_elsewhere() {
    let deep = Clip::new(Content::Natural, 96, 64, 10, Layout::Yuv420);
    let start = || Comparison::new(stream(clip(), 0, 0..12));
    let planned = start().encode(stream(deep, 1, 0..12)).plan().unwrap();
    assert!(planned.plans()[0].to_string().contains("reference: 8 to 10 bits"));
    let stored = serde_json::to_string(&planned.plans()[0]).unwrap();
    let follow = |encode| {
        start().planned_encode(stream(encode, 1, 0..12), serde_json::from_str(&stored).unwrap())
    };

    let parts = [0..5, 5..u32::MAX]
        .map(|frames| (String::new(), follow(deep).frames(frames).run().unwrap().remove(0)));
    assert_eq!(
        all_scores(Outcome::merge(parts).unwrap().scores()),
        all_scores(planned.run().unwrap()[0].scores())
    );
    assert!(follow(clip()).run().unwrap_err().to_string().contains("its plan is for"));
}
