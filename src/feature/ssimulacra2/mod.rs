//! SSIMULACRA 2.1, by Jon Sneyers.
//!
//! Both pictures are halved again and again in linear light, and each scale is taken to JPEG XL's
//! XYB. A channel at a scale is a *layer*. Each of its pixels has three errors: a form of SSIM's,
//! the edge that it has gained, and the edge that it has lost. The weighted means and 4-norms of
//! those add up to a loss, and a fitted curve makes that the score.

#[cfg(feature = "cuda")]
mod cuda;
mod formulas;
mod layers;
mod map;
mod options;
mod scalar;
mod simd;
mod sums;
#[cfg(test)]
mod tests;

pub use options::Ssimulacra2;

use self::layers::{LEAST_SIDE, Layer};
use self::sums::Totals;
use crate::convert::Linearisation;
use crate::extractor::{Band, Extractor, Frame, Metric, Needs, Sink};
use crate::picture::Channels;
use crate::simd::{Dots, Vector};
use crate::{Colour, Format, Layout, Matrix, PictureRef, Result, Sample};

const SSIMULACRA2: Metric = Metric::new("ssimulacra2");

pub(super) struct Ssimulacra2Extractor {
    options: Ssimulacra2,
    /// With the colour in which both pictures are read.
    format: Format,
    light: Linearisation,
    layers: Vec<Layer>,
}

impl Ssimulacra2Extractor {
    /// How many scales there are, down to the coarsest that has a layer.
    fn scales(&self) -> usize {
        self.layers.last().map_or(0, |layer| layer.scale + 1)
    }
}

impl Extractor for Ssimulacra2Extractor {
    type Options = Ssimulacra2;
    /// Those of each layer.
    type Sums = Vec<Totals>;
    type Scratch = simd::Scratch;
    type Tally = ();

    const METRICS: &'static [Metric] = &[SSIMULACRA2];
    const MINIMUM: &'static str = "8x8";

    fn new(mut requests: Vec<Ssimulacra2>, format: Format) -> Result<Self> {
        Self::require_size(format, LEAST_SIDE, LEAST_SIDE)?;
        let options = requests.remove(0);
        let colour = options.colour(format);
        let hdr = colour.transfer.filter(|_| colour.is_hdr()).map(|transfer| transfer.to_string());
        if let Some(kind) = hdr.or((colour.matrix == Some(Matrix::Ictcp)).then(|| "ICtCp".into())) {
            let why = format!("it is made for SDR, and these pictures are HDR ({kind})");
            return Err(Self::unsupported(why));
        }
        if colour.is_rgb() && format.layout().chroma_shift() != (0, 0) {
            let why = format!("RGB is {}, and these pictures are {format}", Layout::Yuv444);
            return Err(Self::unsupported(why));
        }
        let format = format.with_colour(colour);
        let light = Linearisation::new(format, formulas::OPSIN);
        Ok(Self { options, format, light, layers: Layer::all(format) })
    }

    /// Siting may differ, as files often state one that their makers ignored.
    fn admit(&self, tags: Colour) -> Result<()> {
        let ours = Colour { siting: None, ..self.format.colour() };
        let theirs = Colour { siting: None, ..self.options.stated().or(tags).or(ours) };
        if theirs == ours {
            return Ok(());
        }
        Err(Self::unsupported(format!(
            "it reads all pictures as the first ({ours}), so convert the one that is tagged {tags}"
        )))
    }

    fn needs(&self) -> Needs {
        Needs::both(Channels::ALL)
    }

    fn scalar<T: Sample>(&self, frame: &Frame<PictureRef>) -> Result<Self::Sums> {
        scalar::visit_layers::<T, _>(self, frame, |_, errors| scalar::totals(errors))
    }

    fn scratch(&self) -> Result<Self::Scratch> {
        Ok(simd::Scratch::default())
    }

    fn vector<S: Vector, T: Sample>(
        &self,
        simd: S,
        frame: &Frame<PictureRef>,
        band: Band,
        scratch: &mut Self::Scratch,
    ) -> Result<Self::Sums> {
        let frames = std::slice::from_ref(frame);
        Ok(simd::totals::<S, T>(simd, self, frames, band, scratch)?.remove(0))
    }

    fn vector_shared<S: Vector, T: Sample>(
        &self,
        simd: S,
        _: impl Dots<S>,
        frames: &[Frame<PictureRef>],
        band: Band,
        scratch: &mut Self::Scratch,
    ) -> Result<Vec<Self::Sums>> {
        simd::totals::<S, T>(simd, self, frames, band, scratch)
    }

    /// Half as many as usual, since the coarsest blur reaches 64 rows beyond a band.
    fn bands(&self) -> usize {
        Band::count_for(self.format.height() / 2)
    }

    fn merge(upper: &mut Self::Sums, lower: Self::Sums) {
        let totals = upper.as_flattened_mut().iter_mut().zip(lower.as_flattened());
        totals.for_each(|(upper, &lower)| upper.add(lower));
    }

    fn score(&self, frame: u32, sums: Self::Sums, (): &mut (), sink: &mut dyn Sink) -> Result<()> {
        let losses = self.layers.iter().zip(&sums).flat_map(|(layer, totals)| layer.losses(totals));
        sink.put(0, frame, SSIMULACRA2, layers::score(losses.sum()));
        Ok(())
    }
}
