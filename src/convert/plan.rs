//! A conversion as the back ends run it.
//!
//! Resampling and colour matrices are both linear, so their order is free. Each target plane is
//! therefore a mix of source planes that were resampled straight to its own grid, and chroma is
//! filtered once. Only linear light needs a picture in between, and the roundings of zimg's recipe.

use std::ops::Range;
use std::sync::Arc;

use super::encoding::Encoding;
use super::filter::{Filter, MIN_TAPS, Placement};
use super::fixed::{FILTER_BITS, Mix, half};
use super::ictcp::Ictcp;
use super::light::Light;
use super::recipe::Recipe;
use super::simd::Across;
use super::{Area, Conversion, Turn};
use crate::picture::Channels;
use crate::{Error, Format, Layout, Matrix, Result};

/// The cropped and turned part of a source plane.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    /// In the plane's own samples, as stored.
    area: Area,
    pub turn: Turn,
}

impl Window {
    /// The width and height after the turn.
    pub fn size(self) -> [usize; 2] {
        self.turn.axes([self.area.width, self.area.height])
    }

    /// The column and row at which a sample is stored.
    #[inline(always)]
    pub fn stored(self, x: usize, y: usize) -> [usize; 2] {
        let (Area { x: left, y: top, width, height }, [x, y]) = (self.area, self.turn.axes([x, y]));
        let [from_right, from_bottom] = self.turn.reverses();
        [
            left + if from_right { width - 1 - x } else { x },
            top + if from_bottom { height - 1 - y } else { y },
        ]
    }

    /// The index of the first sample in a plane with this stride, and the steps across and down.
    pub fn walk(self, stride: usize) -> (usize, [isize; 2]) {
        let [x, y] = self.stored(0, 0);
        let [across, down] = self.turn.reverses().map(|reversed| if reversed { -1 } else { 1 });
        (y * stride + x, self.turn.axes([across, down * stride as isize]))
    }
}

/// How a source plane reaches a grid: first across, then down. An axis with no filter is copied.
#[derive(Debug)]
pub struct Resampling {
    pub window: Window,
    pub across: Option<Across>,
    pub down: Option<Filter>,
    /// Whether `down` is short. That halves its time, and errs by at most an eighth of a sample's
    /// last bit, since it is chosen only for up to 8 taps that end in up to 10 bits.
    pub is_short: bool,
    /// The low bits of a working value that each filter rounds off.
    pub dropped_bits: u32,
}

/// How the resampled source planes become target planes.
#[derive(Debug)]
pub enum Colouring {
    Keep,
    Mix([Mix; 3]),
    Light(Box<Light>),
    Ictcp(Ictcp),
}

impl Colouring {
    fn new(source: Encoding, target: Encoding) -> Self {
        if source.has_same_values(target) {
            Self::Keep
        } else if source.has_same_light(target) {
            Self::Mix(Mix::rows_of(source.encode().inverse().then(target.encode())))
        } else if let Some(matrices) = Ictcp::new(source, target) {
            Self::Ictcp(matrices)
        } else {
            Self::Light(Box::new(Light::new(source, target)))
        }
    }

    fn reads(&self, target: usize, source: usize) -> bool {
        match self {
            Self::Keep => source == target,
            Self::Mix(mixes) => mixes[target].weights[source] != 0,
            Self::Light(_) | Self::Ictcp(_) => true,
        }
    }
}

/// The target planes whose samples lie in the same places.
#[derive(Clone, Debug)]
pub struct Grid {
    pub width: usize,
    pub height: usize,
    pub targets: Range<usize>,
    /// By source plane. One that is absent, or is not read, counts as working values of zero.
    pub sources: [Option<Arc<Resampling>>; 3],
}

/// One sweep from a picture to another.
#[derive(Debug)]
pub struct Pass {
    /// A grid may fill only a corner of a plane, unless the pass is the last.
    pub to: Format,
    pub colouring: Colouring,
    grids: Vec<Grid>,
}

/// A pass, and the grids that are wanted of it.
pub type Step<'a> = (&'a Pass, Vec<Grid>);

/// The passes in order. Each but the last makes 16-bit samples.
pub fn plan(conversion: Conversion, recipe: Recipe) -> Result<Vec<Pass>> {
    let Conversion { from, area, turn, to } = conversion;
    area.check(from)?;
    let encodings @ [source, target] = Encoding::resolve(from, to, recipe);
    if source.transfer.is_hdr() != target.transfer.is_hdr() && !recipe.is_zimg() {
        return Err(Error::InvalidArgument(format!(
            "cannot convert the {} transfer to {}: HDR and SDR differ by a tone mapping",
            source.transfer, target.transfer
        )));
    }
    let [width, height] = turn.axes([area.width, area.height]);
    let grows = width * height < to.width() * to.height();
    let colouring = Colouring::new(source, target);
    let layout_between = match colouring {
        Colouring::Light(_) | Colouring::Ictcp(_) => Some(Layout::Yuv444),
        // zimg changes the matrix in 4:4:4, and the range before it enlarges.
        Colouring::Mix(_) if recipe.is_zimg() && source.matrix != target.matrix => {
            Some(Layout::Yuv444)
        }
        Colouring::Mix(_) if recipe.is_zimg() && grows => Some(from.layout()),
        _ => None,
    };
    let mut passes = Vec::new();
    if let Some(layout) = layout_between {
        let between = Format::new(width.min(to.width()), height.min(to.height()), 16, layout)?;
        passes.push(Pass::new(
            Conversion { to: between, ..conversion },
            encodings,
            colouring,
            recipe,
        ));
        passes.push(Pass::new(Conversion::new(between, to), encodings, Colouring::Keep, recipe));
    } else {
        passes.push(Pass::new(conversion, encodings, colouring, recipe));
    }
    if recipe.is_zimg() && passes[0].resamplings().any(Resampling::shrinks_down_and_filters_across)
    {
        let down = passes[0].take_vertical_filters()?;
        passes.insert(0, down);
    }
    Ok(passes)
}

impl Pass {
    fn new(
        conversion: Conversion,
        encodings: [Encoding; 2],
        colouring: Colouring,
        recipe: Recipe,
    ) -> Self {
        let Conversion { from, to, .. } = conversion;
        let may_be_short = matches!(colouring, Colouring::Keep) && !recipe.is_zimg();
        let groups = if to.layout() == Layout::Yuv444 { [0..3, 3..3] } else { [0..1, 1..3] };
        let grids = groups.into_iter().filter_map(|targets| {
            let (width, height) = to.plane_size(targets.start);
            let resampling = |sources: Range<usize>| {
                let is_read = |source| targets.clone().any(|plane| colouring.reads(plane, source));
                let planes = [sources.start, targets.start];
                (sources.start < from.planes() && sources.clone().any(is_read)).then(|| {
                    Resampling::new(conversion, encodings, planes, recipe, may_be_short)
                        .map(Arc::new)
                })?
            };
            (width * height > 0).then(|| {
                let chroma = resampling(1..3);
                let sources = [resampling(0..1), chroma.clone(), chroma];
                Grid { width, height, targets: targets.clone(), sources }
            })
        });
        Self { to, grids: grids.collect(), colouring }
    }

    fn resamplings(&self) -> impl Iterator<Item = &Resampling> {
        self.grids.iter().flat_map(|grid| grid.sources.iter().flatten()).map(Arc::as_ref)
    }

    /// Moves the vertical filters to a pass that must come before this one, as zimg filters down
    /// before across where it shrinks. No two grids may read the same source plane.
    fn take_vertical_filters(&mut self) -> Result<Self> {
        let mut grids = Vec::new();
        for grid in &mut self.grids {
            for (plane, source) in grid.sources.iter_mut().enumerate() {
                let Some(both) = source else { continue };
                let (width, height) = (both.window.size()[0], grid.height);
                let mut sources = [None, None, None];
                let down = both.down.clone();
                sources[plane] = Some(Arc::new(Resampling { across: None, down, ..**both }));
                grids.push(Grid { width, height, targets: plane..plane + 1, sources });

                let window = Window { area: Area { x: 0, y: 0, width, height }, turn: Turn::None };
                let across = both.across.clone();
                *both = Arc::new(Resampling { window, across, down: None, ..**both });
            }
        }
        let width = grids.iter().map(|grid| grid.width).max().unwrap_or(1);
        let to = Format::new(width, self.to.height(), 16, Layout::Yuv444)?;
        Ok(Self { to, colouring: Colouring::Keep, grids })
    }

    /// The work that makes `channels` of the target.
    pub fn grids(&self, channels: Channels) -> impl Iterator<Item = Grid> {
        let wanted = channels.planes(self.to);
        self.grids.iter().filter_map(move |grid| {
            let targets = grid.targets.start.max(wanted.start)..grid.targets.end.min(wanted.end);
            let sources = [0, 1, 2].map(|source| {
                let is_read = targets.clone().any(|plane| self.colouring.reads(plane, source));
                grid.sources[source].clone().filter(|_| is_read)
            });
            (!targets.is_empty()).then_some(Grid { targets, sources, ..*grid })
        })
    }

    /// What making `channels` of the target reads of the source.
    pub fn reads(&self, channels: Channels) -> Channels {
        self.grids(channels).fold(Channels::NONE, |read, Grid { sources: [y, u, v], .. }| {
            read | Channels { luma: y.is_some(), chroma: u.or(v).is_some() }
        })
    }
}

/// Where a plane's samples lie along one axis, in luma samples.
#[derive(Clone, Copy, PartialEq)]
struct Spacing {
    /// The log of the distance between them.
    shift: u32,
    /// How far the first is from the first luma sample.
    offset: f64,
}

impl Spacing {
    fn of(format: Format, encoding: Encoding, plane: usize) -> [Self; 2] {
        let layout = if plane == 0 { Layout::Yuv444 } else { format.layout() };
        let (shifts, offsets) =
            (<[u32; 2]>::from(layout.chroma_shift()), encoding.chroma_offsets(layout));
        [0, 1].map(|axis| Self { shift: shifts[axis], offset: offsets[axis] })
    }

    fn period(self) -> f64 {
        f64::from(1 << self.shift)
    }
}

impl Resampling {
    /// From a plane of the source to one of the target, unless the area holds none of its samples.
    fn new(
        Conversion { from, area, turn, to }: Conversion,
        encodings: [Encoding; 2],
        planes: [usize; 2],
        recipe: Recipe,
        may_be_short: bool,
    ) -> Option<Self> {
        let stored = Spacing::of(from, encodings[0], planes[0]);
        let targets = Spacing::of(to, encodings[1], planes[1]);
        let (corner, size) = ([area.x, area.y], [area.width, area.height]);
        let [[x, y], [width, height]] =
            [corner, size].map(|pair| [0, 1].map(|axis| pair[axis] >> stored[axis].shift));
        if width * height == 0 {
            return None;
        }
        let window = Window { area: Area { x, y, width, height }, turn };

        let (kernel, edge) = recipe.filter(planes[0] > 0 && encodings[0].matrix != Matrix::Rgb);
        let [across, down] = [0, 1].map(|axis| {
            let stored_axis = turn.axes([0, 1])[axis];
            let (source, target) = (stored[stored_axis], targets[axis]);
            let (luma_len, target_luma_len) = (size[stored_axis], [to.width(), to.height()][axis]);
            let (len, target_len) = (window.size()[axis], target_luma_len >> target.shift);
            // Half a chroma sample's error, from an odd crop or a turn, is not worth a blur.
            let same_siting = encodings[0].siting == encodings[1].siting || source == target;
            if luma_len == target_luma_len && source.shift == target.shift && same_siting {
                return None;
            }
            // Distances from the area's edge, to the window's first sample and to the target's.
            let skipped = corner[stored_axis] % (1 << source.shift);
            let mut first = source.offset + 0.5 - skipped as f64;
            if turn.reverses()[stored_axis] {
                first = luma_len as f64 - (first + (len - 1) as f64 * source.period());
            }
            let scale = luma_len as f64 / target_luma_len as f64;
            let step = recipe.step(scale * target.period() / source.period());
            let origin = (target.offset + 0.5) / target.period() * step - first / source.period();
            ((origin, step, len) != (0.0, 1.0, target_len)).then(|| {
                let placement = Placement { source_len: len, target_len, origin, step };
                let fewest_taps = if axis == 0 || may_be_short { MIN_TAPS } else { 2 };
                Filter::new(kernel, edge, placement, fewest_taps)
            })
        });
        let is_short =
            may_be_short && to.depth() <= 10 && down.as_ref().is_some_and(|f| f.taps <= 8);
        let (target_width, target_height) = to.plane_size(planes[1]);
        let grows = width * height < target_width * target_height;
        let dropped_bits = recipe.dropped_bits(from.depth(), grows);
        Some(Self { window, across: across.map(Across::new), down, is_short, dropped_bits })
    }

    fn shrinks_down_and_filters_across(&self) -> bool {
        let shrinks = |down: &Filter| down.starts.len() < self.window.size()[1];
        self.across.is_some() && self.down.as_ref().is_some_and(shrinks)
    }

    /// What a filter adds to its sum, so that it rounds to the nearest.
    pub fn rounding(&self) -> i32 {
        half(FILTER_BITS + self.dropped_bits)
    }

    /// The bits that a filter keeps of a working value.
    pub fn kept_bits(&self) -> i16 {
        -1 << self.dropped_bits
    }
}
