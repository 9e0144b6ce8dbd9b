//! The main loop: each reference frame is read once, and scored against every encode.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, ensure};
use vmaf::{Picture, Scorer, Scores};

use crate::hardware::{Hardware, Setup};
use crate::inputs::{Inputs, Span};
use crate::job::Job;
use crate::part::{Extent, Part, fingerprint};
use crate::reader::{Reader, Supply};
use crate::terminal::Terminal;

pub fn score(
    job: &Job,
    hardware: &Hardware,
    inputs: Inputs,
    span: Span,
    terminal: &Terminal,
) -> Result<Vec<Part>> {
    let (format, count) = (inputs.format, inputs.encodes.len());
    let expected = inputs.expected_frames(span);
    let before_gpu = hardware.frames_before_gpu(job, format, count, expected);
    let mut setup = hardware.cpu(job, count);
    if before_gpu == Some(0) {
        setup = hardware.gpu(&setup)?.unwrap_or(setup);
    }
    let change_at = before_gpu.filter(|&n| n > 0).map(|n| span.scored.start.saturating_add(n));

    let mut run = Run::start(inputs, span, &setup, terminal)?;
    terminal.start_progress(expected);
    for frame in span.read() {
        if Some(frame) == change_at
            && let Some(gpu) = hardware.gpu(&setup)?
        {
            run.change_to(&gpu, frame)?;
        }
        if !run.step(frame)? {
            break;
        }
        terminal.advance();
    }
    run.finish(job, terminal)
}

struct Run {
    span: Span,
    reference: Reader,
    encodes: Vec<Encode>,
    supply: Supply,
}

impl Run {
    fn start(inputs: Inputs, span: Span, setup: &Setup, terminal: &Terminal) -> Result<Self> {
        let frames = span.scored.start..=span.scored.end - 1;
        let reader = |input| Reader::start(input, span.read(), terminal);
        let encode = |input| Encode::new(reader(input)?, setup, frames.clone());
        let encodes: Vec<_> = inputs.encodes.into_iter().map(encode).collect::<Result<_>>()?;
        let supply = Supply { pool: encodes[0].scorer.picture_pool(inputs.format), chroma: true };
        Ok(Self { span, reference: reader(inputs.reference)?, encodes, supply })
    }

    /// Scores a frame of each encode that has one, and says whether any had.
    fn step(&mut self, frame: u32) -> Result<bool> {
        self.reference.ask(&self.supply)?;
        let mut running: Vec<_> = self.encodes.iter_mut().filter(|e| e.ending.is_none()).collect();
        running.iter_mut().try_for_each(|encode| encode.reader.ask(&self.supply))?;
        let reference = self.reference.next()?;
        let mut scored = false;
        for encode in running {
            match (&reference, encode.reader.next()?) {
                (Some(reference), Some(distorted)) => {
                    encode.push(frame, [reference.clone(), distorted], self.span)?;
                    self.supply.chroma = encode.scorer.reads_chroma();
                    scored = true;
                }
                (_, distorted) => {
                    encode.ending = Some(distorted.is_some().cmp(&reference.is_some()));
                }
            }
        }
        Ok(scored)
    }

    /// New scorers take over, with `frame` as the first of their lead-in.
    fn change_to(&mut self, setup: &Setup, frame: u32) -> Result<()> {
        let frames = frame.saturating_add(Scorer::LEAD_IN)..=self.span.scored.end - 1;
        for encode in self.encodes.iter_mut().filter(|encode| encode.ending.is_none()) {
            encode.hand_over(setup, frames.clone())?;
            self.supply.pool = encode.scorer.picture_pool(self.supply.pool.format());
        }
        Ok(())
    }

    fn finish(self, job: &Job, terminal: &Terminal) -> Result<Vec<Part>> {
        let reference = self.reference.name.clone();
        let outlasts_one = self.encodes.iter().any(|e| e.ending == Some(Ordering::Less));
        let reference_frames = outlasts_one.then(|| self.reference.count()).flatten();
        let finish = |encode: Encode| {
            encode.finish(job, self.span, (&reference, reference_frames), terminal)
        };
        self.encodes.into_iter().map(finish).collect()
    }
}

struct Encode {
    reader: Reader,
    scorer: Scorer,
    /// The scorer that `scorer` takes over from, and the frame at which it has read enough.
    predecessor: Option<(Scorer, u32)>,
    earlier_scores: Option<Scores>,
    backend: String,
    /// The index after that of the last frame that both videos had.
    frames: u32,
    /// Once either video has ended: its length against the reference's.
    ending: Option<Ordering>,
    seams: [Option<u64>; 2],
}

impl Encode {
    fn new(reader: Reader, setup: &Setup, frames: RangeInclusive<u32>) -> Result<Self> {
        Ok(Self {
            reader,
            scorer: setup.builder.clone().frames(frames).build()?,
            predecessor: None,
            earlier_scores: None,
            backend: setup.description.clone(),
            frames: 0,
            ending: None,
            seams: [None; 2],
        })
    }

    fn push(&mut self, frame: u32, pictures: [Picture; 2], span: Span) -> Result<()> {
        for (seam, at) in self.seams.iter_mut().zip([span.scored.start, span.scored.end]) {
            if frame == at && frame > 0 {
                *seam = Some(fingerprint(&pictures));
            }
        }
        if let Some((scorer, _)) = self.predecessor.take_if(|(_, enough)| frame == *enough) {
            self.earlier_scores = Some(scorer.finish()?);
        }
        let earlier = self.predecessor.as_mut().map(|(scorer, _)| scorer);
        for scorer in earlier.into_iter().chain([&mut self.scorer]) {
            let [reference, distorted] = pictures.clone();
            (scorer.push_at(frame, reference, distorted))
                .with_context(|| format!("cannot score {}", self.reader.name))?;
        }
        self.frames = frame + 1;
        Ok(())
    }

    fn hand_over(&mut self, setup: &Setup, frames: RangeInclusive<u32>) -> Result<()> {
        let first = *frames.start();
        self.scorer.end_range(first - 1);
        let successor = setup.builder.clone().frames(frames).build()?;
        let scorer = std::mem::replace(&mut self.scorer, successor);
        self.predecessor = Some((scorer, first.saturating_add(Scorer::LEAD_OUT)));
        self.backend += &format!(", then {}", setup.description);
        Ok(())
    }

    fn finish(
        self,
        job: &Job,
        span: Span,
        (reference, reference_frames): (&str, Option<u64>),
        terminal: &Terminal,
    ) -> Result<Part> {
        let (name, frames, start) = (self.reader.name.clone(), self.frames, span.scored.start);
        let lengths = match self.ending {
            Some(Ordering::Less) => Some((&*name, reference, reference_frames)),
            Some(Ordering::Greater) => Some((reference, &*name, self.reader.count())),
            _ => None,
        };
        let ended =
            lengths.map_or(format!("{reference} and {name} end"), |l| format!("{} ends", l.0));
        ensure!(frames > start, "there is nothing to score: {ended} before frame {start}");
        if let Some((shorter, longer, count)) = lengths {
            let count = count.map_or("more".into(), |count| count.to_string());
            terminal.warn(&format!(
                "{shorter} has {frames} frames and {longer} has {count}; only the {frames} that \
                 they have in common count"
            ));
        }

        let mut scores = self.scorer.finish().with_context(|| format!("cannot score {name}"))?;
        let unfinished = self.predecessor.map(|(scorer, _)| scorer.finish()).transpose()?;
        if let Some(mut earlier) = self.earlier_scores.or(unfinished) {
            earlier.append(scores)?;
            scores = earlier;
        }
        scores.warnings().iter().for_each(|warning| terminal.warn(&format!("{name}: {warning}")));
        let end = frames.min(span.scored.end);
        Ok(Part {
            version: Default::default(),
            reference: reference.into(),
            encode: name,
            settings: job.settings.clone(),
            extent: Extent { start, end, is_last: frames == end, seams: self.seams },
            backend: self.backend,
            rows: job.rows(&scores)?,
            scores,
        })
    }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use clap::Parser;
    use vmaf::input::Video;
    use vmaf::{Format, Layout};

    use super::*;
    use crate::args::Args;
    use crate::inputs::Input;

    const FRAMES: u32 = 10;

    /// The log and the aggregate of a run whose scorers are replaced at `change_at`.
    fn results(flags: &str, change_at: Option<u32>) -> (Vec<u8>, f64) {
        let line = format!("vmaf -r a -d b -n --feature psnr=enable_apsnr=true {flags}");
        let args = Args::parse_from(line.split_whitespace().chain(["--feature", "motion"]));
        let (job, span) = (Job::new(&args).unwrap(), Span::new(&args.frames));
        let setup = Hardware::new(&args.machine).unwrap().cpu(&job, 1);
        let format = Format::new(8, 8, 8, Layout::Yuv400).unwrap();
        let [reference, encode] = [251, 241].map(|modulus| {
            let samples: Vec<_> = (0..FRAMES * 64).map(|at| (at * at % modulus) as u8).collect();
            let video = Video::from_reader("clip", Cursor::new(samples), Some(format)).unwrap();
            Input { video, dropped: 0 }
        });
        let (inputs, terminal) =
            (Inputs { reference, encodes: vec![encode], format }, Terminal::new(true));
        let mut run = Run::start(inputs, span, &setup, &terminal).unwrap();
        for frame in span.read().take(FRAMES as usize + 1) {
            if Some(frame) == change_at {
                run.change_to(&setup, frame).unwrap();
            }
            run.step(frame).unwrap();
        }
        let scores = run.finish(&job, &terminal).unwrap().remove(0).scores;
        let mut log = Vec::new();
        scores.write_log(&mut log, vmaf::LogFormat::Csv).unwrap();
        (log, scores.aggregates()[0].value())
    }

    #[test]
    fn a_change_of_back_end_at_any_frame_changes_no_score() {
        for flags in ["", "--frame_range :7", "--subsample 3"] {
            let unchanged = results(flags, None);
            for frame in 1..=FRAMES {
                assert_eq!(results(flags, Some(frame)), unchanged, "{flags} at {frame}");
            }
        }
    }
}
