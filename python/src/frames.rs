//! Finds the frames and their planes in a caller's arrays, by their shapes.

use pyo3::prelude::*;
use vmaf::{ArrayPicture, ArrayPlane, Colour, Element, Format, Layout, Levels, Matrix};

use crate::array::{Array, Axis};
use crate::error::{Raise, bad_input};
use crate::pixel_format::{Arrangement, PixelFormat, RGB};

/// What the caller has said of some arrays.
pub struct Description {
    pub name: &'static str,
    pub pixel_format: Option<PixelFormat>,
    pub depth: Option<u32>,
    pub colour: Colour,
    /// The matrix that RGB is to be scored by.
    pub matrix: Option<Matrix>,
    /// Whether the arrays may hold several frames.
    pub may_be_batch: bool,
}

/// Frames of one format.
pub struct Frames {
    format: Format,
    element: Element,
    /// Each has the axes frame, row and column.
    planes: Vec<Array>,
}

impl Frames {
    pub fn new(arrays: &[Array], said: &Description) -> PyResult<Self> {
        let refusal = |expected: &str| {
            let shapes: Vec<_> = arrays.iter().map(|array| tuple(&array.shape())).collect();
            bad_input(format!(
                "{}: expected {expected}, and found {}",
                said.name,
                shapes.join(" and ")
            ))
        };
        let first = arrays.first().ok_or_else(|| bad_input("the tuple of planes is empty"))?;
        let (element, is_on_gpu) = (first.element, first.is_on_gpu);
        if arrays.iter().any(|array| (array.element, array.is_on_gpu) != (element, is_on_gpu)) {
            return Err(refusal("planes of one type, on one device"));
        }
        let stated = said.pixel_format.map(|format| format.arrangement);
        let is_rgb = stated.map_or(arrays.len() == 1 && looks_rgb(first, said), is_rgb);
        if is_rgb && said.matrix.is_none() {
            return Err(refusal(
                "luma, or else a matrix for RGB, such as matrix=\"bt709\", or \
                 pixel_format=\"yuv444p\" for YUV",
            ));
        }
        let planes = match arrays {
            [array] => split(array, stated.or(is_rgb.then_some(RGB)), said.may_be_batch),
            _ => gather(arrays, stated, said.may_be_batch),
        };
        let planes = planes.map_err(refusal)?;
        let layout = layout_of(&planes).filter(|&found| stated.is_none_or(|s| layout(s) == found));
        let layout = layout.ok_or_else(|| refusal(EXPECTED_CHROMA))?;

        let is_semi_planar =
            arrays.len() == 2 || matches!(stated, Some(Arrangement::SemiPlanar { .. }));
        let element =
            if is_semi_planar && element == Element::U16 { Element::U16High } else { element };
        let [_, height, width] = size(&planes[0]);
        let format = Format::new(width, height, depth(element, said)?, layout).raise()?;
        let colour = match is_rgb {
            true => Colour { matrix: Some(Matrix::Rgb), levels: Some(Levels::Full), ..said.colour },
            false => {
                let tagged = said.colour.matrix.filter(|&matrix| matrix != Matrix::Rgb);
                Colour { matrix: tagged.or(said.matrix), ..said.colour }
            }
        };
        Ok(Self { format: format.with_colour(colour), element, planes })
    }

    pub fn count(&self) -> usize {
        self.planes[0].axes[0].len
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// # Safety
    /// `index` must be below the count, and the arrays must be on loan for `'a`.
    pub unsafe fn picture<'a>(&self, index: usize) -> vmaf::Result<ArrayPicture<'a>> {
        let plane = |Array { address, axes, .. }: &Array| ArrayPlane {
            address: address.wrapping_add_signed(index as i64 * axes[0].stride as i64),
            stride: axes[1].stride,
            step: axes[2].stride,
        };
        let planes: Vec<_> = self.planes.iter().map(plane).collect();
        // SAFETY: `layout_of` has found each plane at least as large as the format's.
        unsafe {
            match self.planes[0].is_on_gpu {
                true => ArrayPicture::on_device(self.format, self.element, &planes),
                false => ArrayPicture::on_host(self.format, self.element, &planes),
            }
        }
    }
}

/// What was expected of the shapes.
type Shaped<T> = Result<T, &'static str>;

const EXPECTED_CHROMA: &str = "planes of as many frames, with chroma that is the size of luma, half \
                               as wide, or half as wide and high, as any pixel_format says";

fn tuple(shape: &[usize]) -> String {
    format!("({})", shape.iter().map(usize::to_string).collect::<Vec<_>>().join(", "))
}

fn is_rgb(arrangement: Arrangement) -> bool {
    matches!(arrangement, Arrangement::Rgb(_))
}

fn layout(arrangement: Arrangement) -> Layout {
    match arrangement {
        Arrangement::Planar(layout) | Arrangement::SemiPlanar { layout, .. } => layout,
        Arrangement::Rgb(_) => Layout::Yuv444,
    }
}

fn size(plane: &Array) -> [usize; 3] {
    [0, 1, 2].map(|axis| plane.axes[axis].len)
}

/// Three frames of luma have the shape of one of RGB, and are taken for it only if a matrix is given.
fn looks_rgb(array: &Array, said: &Description) -> bool {
    match array.shape()[..] {
        [_, _, 3 | 4] | [_, _, _, 3 | 4] | [_, 3 | 4, _, _] => true,
        [3, _, _] => said.matrix.is_some() || !said.may_be_batch,
        _ => false,
    }
}

fn batch_of_one(array: &Array) -> Array {
    Array { axes: [&[Axis { len: 1, stride: 0 }], &array.axes[..]].concat(), ..array.clone() }
}

/// One plane of each frame, without any axis of a single channel.
fn plane(array: &Array, may_be_batch: bool) -> Shaped<Array> {
    match (&array.shape()[..], may_be_batch) {
        ([_, _], _) => Ok(batch_of_one(array)),
        ([_, _, 1], _) => Ok(batch_of_one(&array.at(2, 0))),
        ([1, _, _], _) | ([_, _, _], true) => Ok(array.clone()),
        ([_, 1, _, _], true) => Ok(array.at(1, 0)),
        ([_, _, _, 1], true) => Ok(array.at(3, 0)),
        (_, true) => Err("(frames, height, width) or (height, width)"),
        (_, false) => Err("one frame, as (height, width) or a tuple of such planes"),
    }
}

/// The planes of an array that has an axis of channels, first or last.
fn channels(array: &Array, places: [usize; 3], may_be_batch: bool) -> Shaped<Vec<Array>> {
    let array = if array.axes.len() == 3 { batch_of_one(array) } else { array.clone() };
    let axis = match array.shape()[..] {
        [frames, _, _, _] if frames > 1 && !may_be_batch => {
            return Err("one frame, as (height, width, 3)");
        }
        [_, _, _, 3 | 4] => 3,
        [_, 3 | 4, _, _] => 1,
        _ => return Err("(frames, height, width, 3) or (frames, 3, height, width)"),
    };
    match places.iter().all(|&place| place < array.axes[axis].len) {
        true => Ok(places.map(|place| array.at(axis, place)).into()),
        false => Err("four channels"),
    }
}

/// Cb and Cr from a plane in which they take turns along each row.
fn unweave(chroma: &Array, is_swapped: bool) -> [Array; 2] {
    let Axis { len, stride } = chroma.axes[2];
    let mut pairs = chroma.clone();
    pairs.axes[2] = Axis { len: len / 2, stride: 2 * stride };
    pairs.axes.push(Axis { len: 2, stride });
    [is_swapped, !is_swapped].map(|second| pairs.at(3, second.into()))
}

/// The planes of one array. Chroma follows luma in its rows, as in a raw video file.
fn split(
    array: &Array,
    arrangement: Option<Arrangement>,
    may_be_batch: bool,
) -> Shaped<Vec<Array>> {
    let arrangement = match arrangement {
        None | Some(Arrangement::Planar(Layout::Yuv400)) => {
            return Ok(vec![plane(array, may_be_batch)?]);
        }
        Some(Arrangement::Rgb(places)) => return channels(array, places, may_be_batch),
        Some(Arrangement::Planar(Layout::Yuv444)) if array.axes.len() > 2 => {
            return channels(array, [0, 1, 2], may_be_batch);
        }
        Some(arrangement) => arrangement,
    };
    let (whole, (across, down)) = (plane(array, may_be_batch)?, layout(arrangement).chroma_shift());
    let (frames, rows, columns) = (whole.axes[0], whole.axes[1], whole.axes[2]);
    // The rows that hold luma, for every two that hold chroma.
    let share = 1 << (across + down);
    let height = rows.len * share / (share + 2);
    let is_even = height.is_multiple_of(1 << down) && columns.len.is_multiple_of(1 << across);
    if !is_even || height * (share + 2) != rows.len * share {
        return Err(
            "rows of luma and then of chroma, as (frames, height * 3 / 2, width) for 4:2:0",
        );
    }
    let window = |row: usize, height, stride, width| Array {
        address: whole.at(1, row).address,
        axes: vec![frames, Axis { len: height, stride }, Axis { len: width, ..columns }],
        ..whole.clone()
    };
    let luma = window(0, height, rows.stride, columns.len);
    let (width, chroma_height) = (columns.len >> across, height >> down);
    let is_compact = rows.stride == columns.stride * columns.len as isize;
    let chroma = match arrangement {
        Arrangement::SemiPlanar { is_swapped, .. } if across == 1 => {
            unweave(&window(height, chroma_height, rows.stride, columns.len), is_swapped)
        }
        Arrangement::Planar(_) if is_compact => {
            let cb = window(height, chroma_height, rows.stride >> across, width);
            [cb.clone(), Array { address: cb.at(1, chroma_height).address, ..cb }]
        }
        _ => return Err("a tuple of planes, or a contiguous array of 4:2:0 or 4:2:2"),
    };
    Ok([luma].into_iter().chain(chroma).collect())
}

/// The planes of a tuple: luma with woven chroma, or three planes and perhaps alpha.
fn gather(arrays: &[Array], stated: Option<Arrangement>, may_be_batch: bool) -> Shaped<Vec<Array>> {
    let planes =
        |places: [usize; 3]| places.iter().map(|&at| plane(&arrays[at], may_be_batch)).collect();
    match (arrays, stated) {
        ([luma, chroma], None | Some(Arrangement::SemiPlanar { .. })) => {
            let is_swapped =
                matches!(stated, Some(Arrangement::SemiPlanar { is_swapped: true, .. }));
            let last = chroma.axes.len().saturating_sub(1);
            let chroma = match chroma.shape()[..] {
                [_, _, 2] | [_, _, _, 2] => {
                    [is_swapped, !is_swapped].map(|second| chroma.at(last, second.into()))
                }
                _ => unweave(&plane(chroma, may_be_batch)?, is_swapped),
            };
            [luma].into_iter().chain(&chroma).map(|array| plane(array, may_be_batch)).collect()
        }
        ([_, _, _] | [_, _, _, _], None | Some(Arrangement::Planar(_))) => planes([0, 1, 2]),
        ([_, _, _, ..], Some(Arrangement::Rgb(places)))
            if places.iter().all(|&at| at < arrays.len()) =>
        {
            planes(places)
        }
        _ => Err("the planes (y, u, v), or (y, uv) for NV12 and P010"),
    }
}

/// The chroma of an odd size may be rounded either way.
fn layout_of(planes: &[Array]) -> Option<Layout> {
    let [luma, cb, cr] = planes else { return Some(Layout::Yuv400) };
    let ([frames, height, width], chroma) = (size(luma), size(cb));
    let halves = |whole: usize, shift: u32, found| {
        [whole >> shift, whole.div_ceil(1 << shift)].contains(&found)
    };
    [Layout::Yuv444, Layout::Yuv422, Layout::Yuv420].into_iter().find(|layout| {
        let (across, down) = layout.chroma_shift();
        let fits = halves(height, down, chroma[1]) && halves(width, across, chroma[2]);
        fits && chroma[0] == frames && chroma == size(cr)
    })
}

fn depth(element: Element, said: &Description) -> PyResult<u32> {
    let (name, named) = (said.name, said.pixel_format.and_then(|format| format.depth));
    let why = match (element, named.or(said.depth)) {
        _ if named.zip(said.depth).is_some_and(|(named, given)| named != given) => {
            "pixel_format and bitdepth state different depths".into()
        }
        (Element::U8, Some(depth @ 9..)) => {
            format!("expected uint16 at {depth} bits, and found uint8")
        }
        (Element::U16 | Element::U16High, Some(8)) => {
            "expected uint8 at 8 bits, and found uint16".into()
        }
        (Element::U16, None) => "16-bit words do not say how deep their samples are; \
                                 expected bitdepth=10, 12 or 16"
            .into(),
        (Element::U16High, None) => return Ok(10),
        (_, depth) => return Ok(depth.unwrap_or(8)),
    };
    Err(bad_input(format!("{name}: {why}")))
}
