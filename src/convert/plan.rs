//! A conversion as the back ends run it.
//!
//! Resampling and colour matrices are both linear, so their order is free. Each target plane is
//! therefore a mix of source planes that were resampled straight to its own grid, and chroma is
//! filtered once. Only linear light needs a picture in between.

use std::ops::Range;
use std::sync::Arc;

use super::encoding::Encoding;
use super::filter::Filter;
use super::fixed::Mix;
use super::light::Light;
use super::simd::Across;
use super::{Area, Conversion, Turn};
use crate::picture::Channels;
use crate::{Format, Layout, Result};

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
}

/// How the resampled source planes become target planes.
#[derive(Debug)]
pub enum Colouring {
    Keep,
    Mix([Mix; 3]),
    Light(Box<Light>),
}

impl Colouring {
    fn reads(&self, target: usize, source: usize) -> bool {
        match self {
            Self::Keep => source == target,
            Self::Mix(mixes) => mixes[target].weights[source] != 0,
            Self::Light(_) => true,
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
    pub to: Format,
    pub colouring: Colouring,
    grids: Vec<Grid>,
}

/// One pass, or two with a 4:4:4 picture in between.
pub fn plan(conversion: Conversion) -> Result<(Pass, Option<Pass>)> {
    let Conversion { from, area, turn, to } = conversion;
    area.check(from)?;
    let encodings @ [source, target] = Encoding::resolve(from, to);
    if source.has_same_light(target) {
        let colouring = match source.has_same_values(target) {
            true => Colouring::Keep,
            false => Colouring::Mix(Mix::rows_of(source.encode().inverse().then(target.encode()))),
        };
        return Ok((Pass::new(conversion, encodings, colouring), None));
    }
    let light = Colouring::Light(Box::new(Light::new(source, target)?));
    let [width, height] = turn.axes([area.width, area.height]);
    let between = Format::new(width.min(to.width()), height.min(to.height()), 16, Layout::Yuv444)?;
    Ok((
        Pass::new(Conversion { to: between, ..conversion }, encodings, light),
        Some(Pass::new(Conversion::new(between, to), encodings, Colouring::Keep)),
    ))
}

impl Pass {
    fn new(conversion: Conversion, encodings: [Encoding; 2], colouring: Colouring) -> Self {
        let Conversion { from, to, .. } = conversion;
        let is_last_step = matches!(colouring, Colouring::Keep);
        let groups = if to.layout() == Layout::Yuv444 { [0..3, 3..3] } else { [0..1, 1..3] };
        let grids = groups.into_iter().filter_map(|targets| {
            let (width, height) = to.plane_size(targets.start);
            let resampling = |sources: Range<usize>| {
                let is_read = |source| targets.clone().any(|plane| colouring.reads(plane, source));
                let planes = [sources.start, targets.start];
                (sources.start < from.planes() && sources.clone().any(is_read)).then(|| {
                    Resampling::new(conversion, encodings, planes, is_last_step).map(Arc::new)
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

/// The distance between target samples has 16 fractional bits, as in FFmpeg. That moves the far
/// edge of 1080p by a hundredth of a sample, and a score by up to 0.05.
fn round_step(step: f64) -> f64 {
    (step * 65536.0).round() / 65536.0
}

impl Resampling {
    /// From a plane of the source to one of the target, unless the area holds none of its samples.
    fn new(
        Conversion { from, area, turn, to }: Conversion,
        encodings: [Encoding; 2],
        planes: [usize; 2],
        is_last_step: bool,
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
            let step = round_step(scale * target.period() / source.period());
            let origin = (target.offset + 0.5) / target.period() * step - first / source.period();
            ((origin, step, len) != (0.0, 1.0, target_len))
                .then(|| Filter::new(len, target_len, origin, step))
        });
        let is_short =
            is_last_step && to.depth() <= 10 && down.as_ref().is_some_and(|f| f.taps <= 8);
        Some(Self { window, across: across.map(Across::new), down, is_short })
    }
}
