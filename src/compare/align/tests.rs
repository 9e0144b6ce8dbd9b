//! The judge on made-up footage, under random edits and distortions.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::convert::Thumbnail;

/// Noise from -1 to 1 that depends on each of `parts`.
fn noise<const N: usize>(parts: [i64; N]) -> f64 {
    let mix = |state: u64, part: i64| {
        let state = (state ^ part as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        state ^ (state >> 29)
    };
    (mix(parts.into_iter().fold(1, mix), 0) >> 11) as f64 / (1u64 << 52) as f64 - 1.0
}

/// A pan over a landscape, which cuts to another now and then.
#[derive(Clone, Copy, Debug)]
struct Footage {
    seed: i64,
    /// In cells a frame. A cell of a 1080p picture is 30 samples wide.
    speed: f64,
    shot_length: i64,
}

impl Footage {
    fn level(self, time: f64, x: usize, y: usize) -> f64 {
        let shot = (time as i64).div_euclid(self.shot_length);
        let octave = |size: f64| {
            let place = (x as f64 + self.speed * time) / size;
            let at = |step| {
                noise([self.seed, shot, place.floor() as i64 + step, (y as f64 / size) as i64])
            };
            at(0) + (at(1) - at(0)) * (place - place.floor())
        };
        120.0 + 40.0 * octave(8.0) + 20.0 * octave(2.0)
    }
}

/// What a frame of an encode shows.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Shown {
    Frame(i64),
    /// The mean of a frame and of some before it.
    Blend(i64, i64),
    Black,
    Slate,
}

#[derive(Clone, Copy, Debug)]
struct Distortion {
    /// In 8-bit levels. Each picture has its own, so that a frozen one keeps it.
    noise: f64,
    contrast: f64,
    has_logo: bool,
}

const CLEAN: Distortion = Distortion { noise: 0.0, contrast: 1.0, has_logo: false };

fn glance(footage: Footage, shown: Shown, distortion: Distortion) -> Arc<Glance> {
    let cell = |x: usize, y: usize| {
        let at = |frame| footage.level(frame as f64, x, y);
        let (level, picture) = match shown {
            _ if distortion.has_logo && x < 12 && y < 5 => (230.0 - 90.0 * ((x + y) % 2) as f64, 0),
            Shown::Frame(frame) => (at(frame), frame),
            Shown::Blend(frame, count) => {
                ((0..count).map(|n| at(frame - n)).sum::<f64>() / count as f64, frame)
            }
            Shown::Black => return 256,
            Shown::Slate => (30.0 + (x / 8 % 5 * 45) as f64, 0),
        };
        let error = distortion.noise * noise([picture, x as i64, y as i64]);
        (16.0 * (128.0 + (level - 128.0) * distortion.contrast + error).clamp(0.0, 255.0)) as u16
    };
    Arc::new(Glance::new(&Thumbnail(std::array::from_fn(|y| std::array::from_fn(|x| cell(x, y))))))
}

#[derive(Clone, Debug)]
struct Case {
    footage: Footage,
    reference: Vec<Shown>,
    encode: Vec<Shown>,
    distortion: Distortion,
    rates: [Option<f64>; 2],
}

impl Case {
    fn new(footage: Footage, frames: i64, encode: Vec<Shown>, distortion: Distortion) -> Self {
        let reference = (0..frames).map(Shown::Frame).collect();
        Self { footage, reference, encode, distortion, rates: [Some(30.0); 2] }
    }

    /// The pairs, and the video that has frames left.
    fn judge(&self) -> (Vec<Pair>, Option<Side>) {
        let counts = self.reference.len() == self.encode.len();
        let mut judge = Judge::from_frame(Proposal { rates: self.rates, counts }, 0, 0);
        let mut pairs = Vec::new();
        loop {
            let side = match judge.decide(&mut pairs) {
                Progress::Needs(side) => side,
                Progress::Done(longer) => return (pairs, longer),
            };
            let (video, distortion) = match side {
                Side::Reference => (&self.reference, CLEAN),
                Side::Encode => (&self.encode, self.distortion),
            };
            let shown = video.get(judge.awaits(side).unwrap() as usize);
            let glance = shown.map(|&shown| glance(self.footage, shown, distortion));
            judge.see(side, glance.map(|glance| Sight { glance: Some(glance), time: None }));
        }
    }

    fn shifts(&self) -> Vec<(i64, i64)> {
        shifts(self.judge().0.iter().map(|pair| [pair.encode, pair.reference].map(|n| n as i64)))
    }
}

/// Each stretch of pairs as its first frame and its shift, which reads better when a test fails.
fn shifts(pairs: impl IntoIterator<Item = [i64; 2]>) -> Vec<(i64, i64)> {
    let mut shifts: Vec<_> =
        pairs.into_iter().map(|[frame, shown]| (frame, shown - frame)).collect();
    let last = shifts.last().copied();
    shifts.dedup_by_key(|&mut (_, shift)| shift);
    shifts.into_iter().chain(last).collect()
}

fn in_step(frames: i64) -> Vec<(i64, i64)> {
    shifts((0..frames).map(|frame| [frame; 2]))
}

/// A fault that leaves no shift.
#[derive(Clone, Copy, Debug)]
enum Fault {
    Freeze,
    /// On the frame that comes last.
    EarlyFreeze,
    Stutter,
    EarlyStutter,
    Blank,
    Ghost(i64),
    Swap,
}

impl Fault {
    /// What is shown `at` frames into a fault of `length`, that starts in place of frame `first`.
    fn shown(self, first: i64, at: i64, length: i64) -> Shown {
        match self {
            Self::Freeze => Shown::Frame((first - 1).max(0)),
            Self::EarlyFreeze => Shown::Frame(first + length - 1),
            Self::Stutter => Shown::Frame(first + at / 2 * 2),
            Self::EarlyStutter => Shown::Frame(first + (at | 1).min(length - 1)),
            Self::Blank => Shown::Black,
            Self::Ghost(count) => Shown::Blend(first + at, count),
            Self::Swap => Shown::Frame(first + (at ^ 1).min(length - 1)),
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Edit {
    Drop(i64),
    Repeat(i64),
    Insert(i64),
    Replay(i64),
    Fault(Fault, i64),
}

/// The encode's frames, each with its true partner. Each edit follows a stretch without one.
fn edited(lead: i64, slate: Shown, script: &[(i64, Edit)]) -> (Vec<Shown>, Vec<[i64; 2]>, i64) {
    let mut frames: Vec<_> = (lead..0).map(|_| (slate, None)).collect();
    let mut next = lead.max(0);
    for &(clean, edit) in script.iter().chain(&[(30, Edit::Drop(0))]) {
        frames.extend((next..next + clean).map(|frame| (Shown::Frame(frame), Some(frame))));
        next += clean;
        match edit {
            Edit::Drop(count) => next += count,
            Edit::Replay(count) => next -= count,
            Edit::Repeat(count) => {
                frames.extend((0..count).map(|_| (Shown::Frame(next - 1), Some(next - 1))))
            }
            Edit::Insert(count) => {
                frames.extend((0..count).map(|_| (Shown::Black, Some(next - 1))))
            }
            Edit::Fault(fault, length) => {
                frames
                    .extend((0..length).map(|at| (fault.shown(next, at, length), Some(next + at))));
                next += length;
            }
        }
    }
    let pairs = (0..).zip(&frames).filter_map(|(frame, &(_, partner))| Some([frame, partner?]));
    (frames.iter().map(|&(shown, _)| shown).collect(), pairs.collect(), next)
}

fn footage(speeds: std::ops::Range<f64>) -> impl Strategy<Value = Footage> {
    let logarithms = speeds.start.ln()..speeds.end.ln();
    (0..1000i64, logarithms, 40..400i64).prop_map(|(seed, speed, shot_length)| Footage {
        seed,
        speed: speed.exp(),
        shot_length,
    })
}

fn distortion(most_noise: f64) -> impl Strategy<Value = Distortion> {
    (0.0..most_noise, 0.85..1.17, any::<bool>())
        .prop_map(|(noise, contrast, has_logo)| Distortion { noise, contrast, has_logo })
}

fn fault() -> impl Strategy<Value = Edit> {
    use Fault::*;
    let kinds = vec![Freeze, EarlyFreeze, Stutter, EarlyStutter, Blank, Ghost(2), Swap];
    (proptest::sample::select(kinds), 1..60i64)
        .prop_map(|(fault, length)| Edit::Fault(fault, length))
}

fn edit() -> impl Strategy<Value = Edit> {
    let count = || prop_oneof![4 => 1..4i64, 1 => 4..300i64];
    prop_oneof![
        count().prop_map(Edit::Drop),
        count().prop_map(Edit::Repeat),
        count().prop_map(Edit::Insert),
        (3..20i64).prop_map(Edit::Replay),
        fault(),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 96, failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_true_pairing_is_found(
        footage in footage(0.1..2.0),
        distortion in distortion(2.0),
        lead in prop_oneof![Just(0), -5..5i64, -300..=300i64],
        slate in proptest::sample::select(vec![Shown::Black, Shown::Slate, Shown::Frame(0)]),
        script in proptest::collection::vec((22..60i64, edit()), 0..5),
    ) {
        let (encode, pairs, frames) = edited(lead, slate, &script);
        prop_assert_eq!(Case::new(footage, frames, encode, distortion).shifts(), shifts(pairs));
    }

    #[test]
    fn a_pair_in_step_is_never_paired_anew(
        footage in footage(0.0001..3.0),
        distortion in distortion(40.0),
        rate in proptest::sample::select(vec![None, Some(25.0), Some(29.97), Some(30.0), Some(60.0)]),
        script in proptest::collection::vec((0..60i64, fault()), 0..4),
        cut in 0..31usize,
    ) {
        let (mut encode, _, frames) = edited(0, Shown::Black, &script);
        encode.truncate((frames as usize - cut).max(1));
        let frames = encode.len() as i64;
        let case = Case { rates: [Some(30.0), rate], ..Case::new(footage, frames, encode, distortion) };
        prop_assert_eq!(case.shifts(), in_step(frames));
    }

    #[test]
    fn other_frame_rates_are_followed_whatever_their_rounding(
        footage in footage(0.1..1.0),
        distortion in distortion(2.0),
        rates in proptest::array::uniform2(proptest::sample::select(vec![23.976, 24.0, 25.0, 30.0, 50.0, 60.0])),
        phase in 0.0..1.0,
        lead in prop_oneof![Just(0), 0..40i64],
    ) {
        let shown = |frame| lead + ((frame as f64 + phase) * rates[0] / rates[1]) as i64;
        let encode = (0..120).map(|frame| Shown::Frame(shown(frame))).collect();
        let case = Case { rates: rates.map(Some), ..Case::new(footage, shown(119) + 1, encode, distortion) };
        prop_assert_eq!(case.shifts(), shifts((0..120).map(|frame| [frame, shown(frame)])));
        let (pairs, longer) = case.judge();
        let faults = pairs[1..].iter().filter(|pair| pair.lost > 0 || pair.is_repeat).count();
        // One frame in a thousand may be the rate's doing, which takes the whole video to tell.
        prop_assert!(longer.is_none() && (faults == 0 || (rates[0] / rates[1] - 1.0f64).abs() < 0.01));
    }
}

const PAN: Footage = Footage { seed: 1, speed: 0.3, shot_length: 1000 };
const NOISY: Distortion = Distortion { noise: 1.0, ..CLEAN };

#[test]
fn a_rate_that_nothing_states_is_found() {
    for (numerator, denominator) in [(2, 1), (5, 2), (1, 2), (5, 4)] {
        let shown = |frame| frame * numerator / denominator;
        let encode = (0..99).map(|frame| Shown::Frame(shown(frame))).collect();
        let case = Case { rates: [None; 2], ..Case::new(PAN, shown(98) + 1, encode, NOISY) };
        // A first frame that comes twice is a lead-in.
        let first = i64::from(shown(1) == 0);
        assert_eq!(case.shifts(), shifts((first..99).map(|frame| [frame, shown(frame)])));
    }
}

#[test]
fn without_evidence_the_pairing_stays() {
    let periodic = |period| move |frame| Shown::Frame(frame % period);
    let videos: [&dyn Fn(i64) -> Shown; 4] =
        [&|_| Shown::Black, &periodic(1), &periodic(2), &periodic(7)];
    for video in videos {
        let frames: Vec<_> = (0..600).map(video).collect();
        let case = Case { reference: frames.clone(), ..Case::new(PAN, 0, frames, NOISY) };
        assert_eq!(case.shifts(), in_step(600));
    }
}

#[test]
fn blends_that_lag_are_scored_in_place() {
    let (encode, pairs, frames) =
        edited(0, Shown::Black, &[(20, Edit::Fault(Fault::Ghost(3), 40))]);
    assert_eq!(
        Case::new(Footage { speed: 1.0, ..PAN }, frames, encode, NOISY).shifts(),
        shifts(pairs)
    );
}

#[test]
fn a_freeze_is_not_excused_by_the_shift_that_follows_it() {
    let script = [(30, Edit::Fault(Fault::Freeze, 10)), (0, Edit::Repeat(3))];
    let (mut encode, _, frames) = edited(0, Shown::Black, &script);
    encode[40..43].fill(Shown::Frame(29));
    let (pairs, _) = Case::new(PAN, frames, encode, NOISY).judge();
    let shown: Vec<_> = pairs[38..45].iter().map(|pair| pair.reference).collect();
    assert_eq!(shown, [38, 39, 39, 39, 39, 40, 41]);
    assert!(pairs.iter().all(|pair| pair.lost == 0));
}

#[test]
fn unrelated_videos_stay_in_step_and_are_told() {
    let case = Case::new(PAN, 90, (5000..5090).map(Shown::Frame).collect(), NOISY);
    assert_eq!(case.shifts(), in_step(90));
    assert!(case.judge().0.iter().all(|pair| pair.likeness == Likeness::Unlike));
}
