//! Finds what each frame of a stretch shows: the path through the reference that matches best, at a
//! price for each departure from a line (Viterbi's algorithm, over a few candidates a frame).

use std::ops::Range;

use super::evidence::{Evidence, SLIGHT};
use super::line::Line;

/// The price of leaving a line for another.
const JUMP: f32 = 8.0;
/// What each frame of a jump's length adds, so that of equal matches the nearest wins.
const JUMP_LENGTH: f32 = 0.01;
/// The price of changing between counting and timestamps, and that before the first frame.
const CHANGE_OF_PACE: f32 = 12.0;
const CHOICE_OF_PACE: f32 = 1.0;
/// The price of rounding otherwise than the line does.
const ROUNDING: f32 = 0.3;
/// The price of a frame off the first line. Where frames say nothing, it puts a jump late.
const ABSENCE: f32 = 0.001;
/// The most that a frozen frame counts for: enough to round by, and never to jump for.
const FROZEN_WEIGHT: f32 = 1.0;

/// Every so many frames, one is compared with all the reference frames within reach.
const SCOUT_INTERVAL: i64 = 8;

/// A frame's place on a path.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub shown: i64,
    pub line: Line,
    /// Whether it comes from the step before without a jump.
    pub is_regular: bool,
    /// Whether the frame is a new picture, and of the reference's scene.
    pub is_moving: bool,
    /// What the frame matches best by itself.
    pub best: i64,
}

impl Step {
    /// One that stays on a line, with nothing known of its frame.
    pub fn on(line: Line, shown: i64) -> Self {
        Self { shown, line, is_regular: true, is_moving: false, best: shown }
    }
}

#[derive(Clone, Copy)]
struct Node {
    step: Step,
    cost: f32,
    /// Its place among the nodes of the frame before.
    parent: usize,
}

/// A stretch of the encode, and the line on which it starts.
#[derive(Clone)]
pub struct Stretch<'a> {
    pub evidence: Evidence<'a>,
    pub frames: Range<i64>,
    pub line: Line,
    /// What the frame before it shows. `None` at the start.
    pub before: Option<i64>,
    /// How far from the line a match is sought.
    pub reach: i64,
}

impl Stretch<'_> {
    pub fn expected(&self, frame: i64) -> i64 {
        self.evidence.videos.on(self.line, frame)
    }

    /// A step for each frame.
    pub fn search(&self) -> Vec<Step> {
        let finds = self.finds();
        let pulled = |frame| self.evidence.verdict(frame, self.expected(frame)).pull > SLIGHT;
        if finds.is_empty() && !self.frames.clone().any(pulled) {
            let step = |frame| Step::on(self.line, self.expected(frame));
            return self.frames.clone().map(step).collect();
        }
        let mut layers = vec![self.origins()];
        for frame in self.frames.clone() {
            layers.push(self.advance(frame, &layers[layers.len() - 1], &finds));
        }
        let last = &layers[layers.len() - 1];
        let mut place = (0..last.len()).min_by(|&a, &b| last[a].cost.total_cmp(&last[b].cost));
        let backwards = layers[1..].iter().rev().map_while(|layer| {
            let node = layer[place?];
            place = Some(node.parent);
            Some(node.step)
        });
        let mut path: Vec<_> = backwards.collect();
        path.reverse();
        path
    }

    /// The frames that scouting matches away from the line, each with its match.
    fn finds(&self) -> Vec<(i64, i64)> {
        let is_scout = |frame: &i64| frame % SCOUT_INTERVAL == 1 || *frame == self.frames.end - 1;
        let find = |frame| {
            let expected = self.expected(frame);
            let is_still = self.evidence.videos.encode.get(frame)?.change == 0.0
                && self.evidence.verdict(frame, expected).mismatch.is_some_and(|m| m.detail < 0.01);
            let best =
                self.evidence.scout(frame, expected, if is_still { 0 } else { self.reach })?;
            self.evidence.prefers(frame, best, expected).then_some((frame, best))
        };
        self.frames.clone().filter(is_scout).filter_map(find).collect()
    }

    fn origins(&self) -> Vec<Node> {
        let (videos, first) = (self.evidence.videos, self.frames.start);
        let origin = |line, cost| {
            let shown = self.before.unwrap_or(videos.on(line, first - 1));
            Node { step: Step::on(line, shown), cost, parent: 0 }
        };
        let other = (videos.are_timed && self.before.is_none()).then(|| {
            origin(
                videos.through(!self.line.is_timed(), first, self.expected(first)),
                CHOICE_OF_PACE,
            )
        });
        [origin(self.line, 0.0)].into_iter().chain(other).collect()
    }

    fn advance(&self, frame: i64, before: &[Node], finds: &[(i64, i64)]) -> Vec<Node> {
        let videos = self.evidence.videos;
        let best = (0..before.len()).min_by(|&a, &b| before[a].cost.total_cmp(&before[b].cost));
        let best = best.expect("the best node of a frame is never pruned");
        let Node { step: leader, cost: lead, .. } = before[best];
        // Each way to go on without a jump: a parent, its line, where that leads, and the cost.
        let mut ways: Vec<_> = (before.iter().enumerate())
            .map(|(parent, node)| (parent, node.step.line, node.cost))
            .chain(videos.are_timed.then(|| {
                let line = videos.through(!leader.line.is_timed(), frame - 1, leader.shown);
                (best, line, lead + CHANGE_OF_PACE)
            }))
            .map(|(parent, line, cost)| (parent, line, videos.on(line, frame), cost))
            .collect();
        ways.sort_by(|a, b| a.3.total_cmp(&b.3));

        let candidates = self.candidates(frame, leader, ways.iter().map(|way| way.2), finds);
        let (costs, own_best, is_moving) = self.costs(frame, &candidates);
        let is_first = self.before.is_none() && frame == self.frames.start;
        let mut nodes = Vec::new();
        for is_timed in [false, true] {
            let ways = || ways.iter().filter(|way| way.1.is_timed() == is_timed);
            let first = nodes.len();
            for (&shown, &match_cost) in candidates.iter().zip(&costs) {
                let node = |parent, line, is_regular, cost: f32| {
                    let step = Step { shown, line, is_regular, is_moving, best: own_best };
                    Node { step, cost: cost + match_cost, parent }
                };
                let regular = ways().filter_map(|&(parent, line, due, cost)| match shown - due {
                    0 => Some(node(parent, line, true, cost)),
                    -1 | 1
                        if videos.may_round(
                            line,
                            frame,
                            (!is_first).then_some(before[parent].step.shown),
                            shown,
                        ) =>
                    {
                        // Frozen frames leave the line as it is, or a freeze could creep along it.
                        let line =
                            if is_moving { videos.rounded(line, frame, shown) } else { line };
                        Some(node(parent, line, true, cost + ROUNDING))
                    }
                    _ => None,
                });
                let jump = ways().next().map(|&(parent, _, due, cost)| {
                    let price = JUMP + JUMP_LENGTH * (shown - due).abs().min(400) as f32;
                    node(parent, videos.through(is_timed, frame, shown), false, cost + price)
                });
                nodes.extend(regular.chain(jump).min_by(|a, b| a.cost.total_cmp(&b.cost)));
            }
            // A node that is further behind than any jump from the best can never lead.
            let least = nodes[first..].iter().map(|node| node.cost).fold(f32::MAX, f32::min);
            let kept = |node: &Node| node.cost <= least + JUMP + 400.0 * JUMP_LENGTH;
            nodes.retain(|node| node.step.line.is_timed() != is_timed || kept(node));
        }
        nodes
    }

    /// The reference frames that `frame` may show.
    fn candidates(
        &self,
        frame: i64,
        leader: Step,
        due: impl Iterator<Item = i64>,
        finds: &[(i64, i64)],
    ) -> Vec<i64> {
        let videos = self.evidence.videos;
        let next = videos.on(leader.line, frame);
        let mut candidates: Vec<_> = due.chain([self.expected(frame), leader.shown]).collect();
        candidates.extend(next - 2..=next + 3);
        for &(scout, best) in finds.iter().filter(|find| find.0.abs_diff(frame) <= 12) {
            let due = videos.on(videos.through(leader.line.is_timed(), scout, best), frame);
            candidates.extend(due - 1..=due + 1);
        }
        candidates.sort_unstable();
        candidates.dedup();
        candidates
    }

    /// The cost of each candidate, against that of the first line; the best; and whether the frame moves.
    fn costs(&self, frame: i64, candidates: &[i64]) -> (Vec<f32>, i64, bool) {
        let (evidence, expected) = (&self.evidence, self.expected(frame));
        let on_line = evidence.mismatch(frame, expected);
        let found: Vec<_> = candidates.iter().map(|&m| (m, evidence.mismatch(frame, m))).collect();
        let related = found.iter().filter_map(|&(shown, mismatch)| Some((shown, mismatch?)));
        let best =
            related.filter(|(_, m)| m.is_related()).min_by(|a, b| a.1.cost.total_cmp(&b.1.cost));
        let is_moving = best.is_some_and(|(shown, _)| evidence.is_moving(frame, shown));
        let gains = found.iter().map(|&(shown, mismatch)| {
            let gain = evidence.advantage(frame, [expected, shown], [on_line, mismatch]);
            if best.is_some() { gain - gain.clamp(-SLIGHT, SLIGHT) } else { 0.0 }
        });
        let gains: Vec<_> = gains.collect();
        let most = gains.iter().copied().fold(0.0, f32::max);
        let cost = |(&shown, gain): (&i64, f32)| {
            let cost = if is_moving { most - gain } else { (most - gain).min(FROZEN_WEIGHT) };
            if shown == expected { cost } else { cost + ABSENCE }
        };
        (
            candidates.iter().zip(gains).map(cost).collect(),
            best.map_or(expected, |best| best.0),
            is_moving,
        )
    }
}
