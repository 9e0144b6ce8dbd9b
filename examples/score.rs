//! Scores frames that are borrowed from the program's own buffers, and prints each score as soon
//! as it is known.

use vmaf::feature::Psnr;
use vmaf::{Format, Layout, Model, PictureRef, Pooling, Scorer};

/// Stands in for a decoder: one 4:2:0 frame, with `lost_bits` of each sample lost.
fn decode(format: Format, frame: usize, lost_bits: u32) -> Vec<u8> {
    let sample = |i: usize| ((i % format.width() + frame) ^ (i / format.width())) as u8;
    let samples = 0..format.width() * format.height() * 3 / 2;
    samples.map(|i| sample(i) >> lost_bits << lost_bits).collect()
}

fn main() -> vmaf::Result<()> {
    let format = Format::new(640, 360, 8, Layout::Yuv420)?;
    let model = Model::builtin("vmaf_v0.6.1")?;
    let mut scorer = Scorer::builder().model(model).feature(Psnr::default()).threads(2).build()?;

    for frame in 0..10 {
        let (reference, distorted) = (decode(format, frame, 0), decode(format, frame, 4));
        scorer.push(
            PictureRef::packed(format, &reference)?,
            PictureRef::packed(format, &distorted)?,
        )?;
        report(&mut scorer)?;
    }
    scorer.flush()?;
    report(&mut scorer)?;

    let vmaf = scorer.peek().metric("vmaf")?;
    let (mean, low) = (vmaf.pool(Pooling::Mean)?, vmaf.pool(Pooling::Percentile(5.0))?);
    println!("mean {mean:.3}, 5th percentile {low:.3}");
    Ok(())
}

fn report(scorer: &mut Scorer) -> vmaf::Result<()> {
    for frame in scorer.completed()? {
        if let (Some(vmaf), Some(psnr)) = (frame.get("vmaf"), frame.get("psnr_y")) {
            println!("frame {}: VMAF {vmaf:.3}, PSNR {psnr:.2} dB", frame.index());
        }
    }
    Ok(())
}
