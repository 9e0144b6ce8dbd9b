//! Times this project beside a peer libvmaf, in turns, and checks that their scores agree.
//!
//! ```text
//! cargo bench --bench peer -- OUR_PREFIX PEER_PREFIX [TEXT ...]
//! ```
//!
//! Each prefix holds `lib/libvmaf.so.3` and `bin/vmaf`. Only the rows that contain every `TEXT` are
//! run. GPU rows need a peer that was built with CUDA.

mod rows;
mod run;
#[path = "../../tests/support/mod.rs"]
mod support;

use std::collections::HashMap;
use std::process::ExitCode;

use rows::{Interface, Row};
use run::{Footage, Installation, Run};
use support::gpu::in_context;
use vmaf::Gpu;

const ROUNDS: usize = 3;
const SECONDS_A_RUN: f64 = 0.4;
const FEWEST_FRAMES: usize = 3;
/// libvmaf's vector code is this far from its own scalar code, which we match.
const TOLERANCE: f64 = 2e-3;

struct Bench {
    ours: Installation,
    peer: Installation,
    gpu: Option<Gpu>,
}

impl Bench {
    fn run(&self, ours: bool, row: &Row, footage: &Footage, frames: usize) -> Run {
        let side = if ours { &self.ours } else { &self.peer };
        match row.interface {
            Interface::Rust if ours => run::rust(row, footage, frames).unwrap(),
            Interface::Command => run::command(side, row, footage, frames).unwrap(),
            _ => match self.gpu.as_ref().filter(|_| row.on_gpu()) {
                Some(gpu) => {
                    in_context(gpu, || run::library(side, row, footage, frames, Some(gpu)))
                }
                None => run::library(side, row, footage, frames, None),
            },
        }
    }

    /// Prints the row, and returns whether the scores agree.
    fn compare(&self, row: &Row, footage: &Footage) -> bool {
        // libvmaf's CUDA scores are not those of its CPU code.
        let on_cpu =
            Row { interface: if row.on_gpu() { Interface::C } else { row.interface }, ..*row };
        let trials = [(true, row), (false, &on_cpu)];
        let trials = trials.map(|(ours, row)| self.run(ours, row, footage, FEWEST_FRAMES));
        let difference = difference(&trials[0].log, &trials[1].log);

        // A steady state takes a few frames for each thread.
        let mut frames = [FEWEST_FRAMES.max(3 * row.threads); 2];
        let mut rates = [Vec::new(), Vec::new()];
        // The first round only finds the length of the others, unless it is long enough itself.
        let rounds = if trials[1].seconds > 3.0 * SECONDS_A_RUN { 0 } else { ROUNDS };
        for round in 0..=rounds {
            for (side, ours) in [true, false].into_iter().enumerate() {
                let rate = frames[side] as f64 / self.run(ours, row, footage, frames[side]).seconds;
                frames[side] = frames[side].max((rate * SECONDS_A_RUN) as usize);
                rates[side].extend((round > 0 || rounds == 0).then_some(rate));
            }
        }
        let [ours, peer] = rates.map(median);
        let verdict = if difference <= TOLERANCE { "" } else { " DIFFERENT" };
        println!(
            "| {row} | {ours:.1} | {peer:.1} | {:.1}x | {difference:.0e}{verdict} |",
            ours / peer
        );
        difference <= TOLERANCE
    }
}

fn median(mut rates: Vec<f64>) -> f64 {
    rates.sort_by(f64::total_cmp);
    rates[rates.len() / 2]
}

/// The largest difference between two CSV logs, relative for scores above 1.
fn difference(ours: &str, theirs: &str) -> f64 {
    fn cells(log: &str) -> HashMap<(usize, &str), f64> {
        let mut lines = log.lines().map(|line| line.split_terminator(','));
        let labels = lines.next().unwrap();
        let row = |(frame, cells)| {
            let cell = move |(label, cell): (_, &str)| Some(((frame, label), cell.parse().ok()?));
            std::iter::zip(labels.clone(), cells).filter_map(cell)
        };
        lines.enumerate().flat_map(row).collect()
    }
    let (ours, theirs) = (cells(ours), cells(theirs));
    let gap = |(key, theirs): (_, f64)| {
        ours.get(&key).map_or(f64::INFINITY, |ours| (ours - theirs).abs() / theirs.abs().max(1.0))
    };
    theirs.into_iter().filter(|(_, score)| score.is_finite()).map(gap).fold(0.0, f64::max)
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let [ours, peer, filters @ ..] = &arguments[..] else {
        eprintln!("usage: cargo bench --bench peer -- OUR_PREFIX PEER_PREFIX [TEXT ...]");
        return ExitCode::FAILURE;
    };
    let (ours, peer) = (Installation::at(ours.as_ref()), Installation::at(peer.as_ref()));
    let bench = Bench { ours, peer, gpu: Gpu::open(0).ok() };

    let mut rows = rows::all();
    rows.retain(|row| filters.iter().all(|text| row.to_string().contains(text)));
    rows.retain(|row| !row.on_gpu() || bench.gpu.is_some());
    println!(
        "| job | picture | content | interface | on | threads | ours | peer | ratio | difference |"
    );
    println!("|---|---|---|---|---|--:|--:|--:|--:|--:|");
    let (mut all_agree, mut footage) = (true, HashMap::new());
    for row in &rows {
        let make = || Footage((0..FEWEST_FRAMES).map(|frame| row.clip.frame(frame)).collect());
        all_agree &=
            bench.compare(row, footage.entry(format!("{:?}", row.clip)).or_insert_with(make));
    }
    if all_agree { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
