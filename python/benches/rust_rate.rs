//! The Rust API's side of `rates.py`: `rust_rate FILE WIDTH HEIGHT THREADS`. The file has the luma
//! of all the reference's frames, and then that of the distorted ones. Each line of standard input
//! asks for one run, which is answered with its seconds and its mean.

use std::time::Instant;

use anyhow::{Result, bail};
use vmaf::{Format, Layout, Model, PictureRef, Pooling, Scorer};

fn main() -> Result<()> {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let [file, width, height, threads] = &words[..] else { bail!("expected four arguments") };
    let format = Format::new(width.parse()?, height.parse()?, 8, Layout::Yuv400)?;
    let (samples, size) = (std::fs::read(file)?, format.width() * format.height());
    let (reference, distorted) = samples.split_at(samples.len() / 2);
    for _ in std::io::stdin().lines() {
        let started = Instant::now();
        let job = Scorer::builder().model(Model::builtin("vmaf_v0.6.1")?);
        let mut scorer = job.threads(threads.parse()?).build()?;
        for (theirs, ours) in reference.chunks(size).zip(distorted.chunks(size)) {
            scorer.push(PictureRef::packed(format, theirs)?, PictureRef::packed(format, ours)?)?;
        }
        let mean = scorer.finish()?.metric("vmaf")?.pool(Pooling::Mean)?;
        println!("{} {mean}", started.elapsed().as_secs_f64());
    }
    Ok(())
}
