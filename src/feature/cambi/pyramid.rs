//! The sizes at which one picture is scored.

use super::{Cambi, CambiExtractor, SCALES};
use crate::extractor::Extractor;
use crate::{Format, Plane, Result, Sample};

/// The side of the square in which the mask counts flat pixels.
pub(super) const MASK_SIDE: usize = 7;
/// Up to here, the pixels in a window can be counted in 16 bits, and those in a column in 8.
const MAX_WINDOW: usize = 255;

#[derive(Clone, Copy)]
pub(super) struct Scale {
    pub width: usize,
    pub height: usize,
    /// How many of its pixels, worst first, make its score.
    pub top: usize,
}

pub(super) struct Pyramid {
    /// The size to which the picture is brought, and at which the mask is made.
    pub width: usize,
    pub height: usize,
    /// The column and the row of the picture for each of those, unless the sizes are equal.
    pub picks: Option<[Vec<u32>; 2]>,
    pub depth: u32,
    /// Whether 2x2 pixels are averaged against dither.
    pub smoothed: bool,
    /// The mask takes a pixel with more flat pixels than this around it.
    pub flatness: usize,
    /// Whether the first scale has half the size.
    pub halved: bool,
    /// The side of the window, which is odd, and the same at each scale.
    pub window: usize,
    pub scales: [Scale; SCALES],
}

impl Pyramid {
    pub fn new(options: &Cambi, format: Format, size: [usize; 2], halved: bool) -> Result<Self> {
        let [width, height] = size;
        let window = options.window_size as usize * (width + height) / (3840 + 2160);
        let window = window.div_ceil(1 << u32::from(halved)) | 1;
        if window > MAX_WINDOW {
            return Err(CambiExtractor::unsupported(format!(
                "at {width}x{height} the window is {window} pixels wide, and the most is \
                 {MAX_WINDOW}; lower window_size"
            )));
        }
        let scale = |index: usize| {
            let [width, height] =
                size.map(|side| side.div_ceil(1 << (index + usize::from(halved))));
            let top = (options.top_share() * (width * height) as f64) as usize;
            Scale { width, height, top: top.max(1) }
        };
        let resized = size != [format.width(), format.height()];
        let encode_depth =
            if options.enc_bitdepth == 0 { format.depth() } else { options.enc_bitdepth };
        let blocks = (width / 64) * (height / 64);
        Ok(Self {
            width,
            height,
            picks: resized.then(|| [picks(format.width(), width), picks(format.height(), height)]),
            depth: format.depth(),
            smoothed: encode_depth < 10,
            flatness: (15 + 3 * blocks.next_power_of_two().ilog2() as usize) / 2,
            halved,
            window,
            scales: std::array::from_fn(scale),
        })
    }

    pub fn radius(&self) -> usize {
        self.window / 2
    }

    /// The 10-bit level of a pixel at the pyramid's size. Rounding may make it 1024.
    #[inline(always)]
    pub fn level<T: Sample>(&self, luma: &Plane<T>, x: usize, y: usize) -> u16 {
        let sample = match &self.picks {
            Some([columns, rows]) => luma.at(columns[x] as usize, rows[y] as usize),
            None => luma.at(x, y),
        };
        let (up, down) = self.shifts();
        (sample << up >> down).div_ceil(2)
    }

    /// The shifts to the left and to the right that bring a sample to 11 bits.
    #[inline(always)]
    pub fn shifts(&self) -> (u32, u32) {
        (11u32.saturating_sub(self.depth), self.depth.saturating_sub(11))
    }
}

/// The nearest of `from` samples to each of `to`. The position drifts as libvmaf's does.
fn picks(from: usize, to: usize) -> Vec<u32> {
    let ratio = from as f32 / to as f32;
    let positions = std::iter::successors(Some(ratio / 2.0 - 0.5), |at| Some(at + ratio));
    positions.take(to).map(|at| ((f64::from(at) + 0.5) as u32).min(from as u32 - 1)).collect()
}
