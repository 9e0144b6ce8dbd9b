//! Scores of a video as a whole.

/// The PSNR of a whole video's squared error. It keeps its sums, so that parts add up exactly.
///
/// ```
/// use vmaf::{Format, Layout, Picture, Scorer, feature::Psnr};
///
/// let black = Picture::new(Format::new(8, 8, 8, Layout::Yuv400)?)?;
/// let mut scorer = Scorer::builder().feature(Psnr { enable_apsnr: true, ..Psnr::default() }).build()?;
/// scorer.push(&black, &black)?;
/// assert_eq!(scorer.finish()?.aggregates()[0].name(), "apsnr_y");
/// # Ok::<(), vmaf::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Aggregate {
    pub(crate) name: String,
    pub(crate) peak: u16,
    pub(crate) squared_error: u128,
    pub(crate) samples: u64,
}

impl Aggregate {
    /// Its name in logs.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The score, in decibels. Identical videos score as if their squared error were a half.
    pub fn value(&self) -> f64 {
        let (power, samples) = (f64::from(self.peak).powi(2), self.samples as f64);
        let ceiling = (10.0 * (power * samples * 2.0).log10()).ceil();
        ceiling.min(10.0 * (power.log10() + samples.log10() - (self.squared_error as f64).log10()))
    }
}
