//! Where in a picture a metric finds its loss.

use std::fmt;
use std::ops::Range;

use super::{Extractor, Frame, Options, Value};
use crate::memory::Buffer;
use crate::{Error, PictureRef, Result, Sample};

/// An extractor that can share its loss out among the places that cause it.
pub(crate) trait Mapped: Extractor {
    const LEGEND: Legend;

    /// Adds the loss of its only request to a blank `map`, by the scalar definition.
    fn map<T: Sample>(&self, frame: &Frame<PictureRef>, map: &mut Map) -> Result<()>;
}

/// How a metric's map is read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Legend {
    pub title: &'static str,
    /// What the loss is, in a few words.
    pub meaning: &'static str,
    /// The score of a picture with a given mean loss.
    pub score: fn(f64) -> f64,
    /// The loss that is drawn in the strongest colour.
    pub severe: f32,
}

/// A metric's loss at each pixel of one pair of pictures, from [`Feature::map`](crate::Feature::map).
///
/// The mean over the pixels is the loss of the whole picture, so the map pools back to the
/// metric's [`score`](Self::score). Where an encode gains on its reference, the loss is negative.
///
/// ```
/// use vmaf::{Feature, Format, Layout, PictureRef};
///
/// let format = Format::new(64, 64, 8, Layout::Yuv400)?;
/// let reference: Vec<u8> = (0..64 * 64).map(|i| (i * i % 251) as u8).collect();
/// let mut distorted = reference.clone();
/// distorted[..16 * 64].fill(128);
///
/// let [reference, distorted] = [&reference, &distorted].map(|y| PictureRef::packed(format, y));
/// let map = Feature::named("vif")?.map(reference?, distorted?)?;
/// assert!(map.at(32, 4) > map.at(32, 60));
/// # Ok::<(), vmaf::Error>(())
/// ```
#[derive(Clone)]
pub struct Map {
    extractor: &'static str,
    legend: Legend,
    width: usize,
    height: usize,
    losses: Buffer<f32>,
}

impl Map {
    /// The name of the extractor that made it, such as `vif`.
    pub fn name(&self) -> &'static str {
        self.extractor
    }

    /// The metric's name for people, such as `VIF`.
    pub fn title(&self) -> &'static str {
        self.legend.title
    }

    /// What the loss is, such as `information lost`.
    pub fn meaning(&self) -> &'static str {
        self.legend.meaning
    }

    /// The loss at which to end a scale of colours, so that all of a metric's maps compare.
    pub fn severe(&self) -> f32 {
        self.legend.severe
    }

    /// The width of the pictures.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The height of the pictures.
    pub fn height(&self) -> usize {
        self.height
    }

    /// The loss at each pixel, row after row.
    pub fn losses(&self) -> &[f32] {
        &self.losses
    }

    /// The loss at one pixel, which must lie in the picture.
    pub fn at(&self, x: usize, y: usize) -> f32 {
        self.losses[y * self.width..][..self.width][x]
    }

    /// The score that it pools to: the mean of VIF's scales, `adm2`, or the metric's only score.
    pub fn score(&self) -> f64 {
        let sum: f64 = self.losses.iter().copied().map(f64::from).sum();
        (self.legend.score)(sum / self.losses.len() as f64)
    }

    /// Lays a grid of `size` cells, no finer than the pixels, over the picture. `share(x, y)` is
    /// what a cell adds to the loss of the whole picture, and its pixels take equal parts of it.
    pub(crate) fn add(&mut self, size: [usize; 2], share: impl Fn(usize, usize) -> f64) {
        let (width, pixels) = (self.width, self.losses.len() as f64);
        let columns: Vec<_> = spans(size[0], width).collect();
        for (y, rows) in spans(size[1], self.height).enumerate() {
            for (x, columns) in columns.iter().enumerate() {
                let loss = (share(x, y) * pixels / (rows.len() * columns.len()) as f64) as f32;
                for row in rows.clone() {
                    self.losses[row * width..][columns.clone()].iter_mut().for_each(|l| *l += loss);
                }
            }
        }
    }
}

impl fmt::Debug for Map {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Map({}, {}x{})", self.extractor, self.width, self.height)
    }
}

/// The pixels of each of `cells` equal parts of a side.
fn spans(cells: usize, pixels: usize) -> impl Iterator<Item = Range<usize>> {
    (0..cells).map(move |cell| cell * pixels / cells..(cell + 1) * pixels / cells)
}

/// Makes the map of a reference and a distorted picture, given the values of the options.
pub(crate) type Draw = fn(&[Value], [PictureRef; 2]) -> Result<Map>;

pub(super) fn draw<E: Mapped>(values: &[Value], pictures: [PictureRef; 2]) -> Result<Map> {
    let [expected, found] = pictures.map(|picture| picture.format().without_colour());
    if found != expected {
        return Err(Error::FormatMismatch { side: "distorted", expected, found });
    }
    let [theirs, ours] = pictures.map(|picture| picture.format().colour());
    let format = expected.with_colour(theirs.or(ours));
    let extractor = E::new(vec![E::Options::from_values(values)], format)?;
    extractor.admit(ours)?;
    let (width, height) = (expected.width(), expected.height());
    let losses = Buffer::zeroed(width * height)?;
    let mut map =
        Map { extractor: E::Options::EXTRACTOR, legend: E::LEGEND, width, height, losses };
    let ([reference, distorted], earlier_reference, earlier_distorted) =
        (pictures, Default::default(), Default::default());
    let frame = Frame { reference, distorted, earlier_reference, earlier_distorted };
    match expected.sample_bytes() {
        1 => extractor.map::<u8>(&frame, &mut map)?,
        _ => extractor.map::<u16>(&frame, &mut map)?,
    }
    Ok(map)
}
