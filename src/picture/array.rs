//! Pictures as array libraries hold them: with any strides, and as whole numbers or floats.
//!
//! This file defines how they become samples. `kernels/surface.cu` gives the same bits.

#![allow(unsafe_code)]

use std::marker::PhantomData;

use super::{Channels, Colour, Format, Picture, PictureRef, Sample};
use crate::{Error, Result};

/// How far a float may lie from the middle of 0 to 1. Filters and networks overshoot a little, and
/// are clamped. Anything further is on another scale, such as 0 to 255.
pub(super) const FLOAT_REACH: f32 = 1.0;

/// The type of an array's elements. Floats run from 0 to 1, and are rounded to the format's depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Element {
    /// Samples of 8 bits.
    U8,
    /// Samples of 9 to 16 bits.
    U16,
    /// The same in the upper bits of their words, as in P010.
    U16High,
    /// IEEE 754 half precision.
    F16,
    /// The upper half of an `f32`.
    Bf16,
    /// `f32`.
    F32,
    /// `f64`.
    F64,
}

impl Element {
    /// That of NV12, P010 and their kin.
    pub(super) fn of_surface(format: Format) -> Self {
        if format.sample_bytes() == 1 { Self::U8 } else { Self::U16High }
    }

    /// Its size.
    pub fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U16 | Self::U16High | Self::F16 | Self::Bf16 => 2,
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    /// Whether it runs from 0 to 1.
    pub fn is_float(self) -> bool {
        !matches!(self, Self::U8 | Self::U16 | Self::U16High)
    }
}

/// Where the elements of one plane lie.
#[derive(Clone, Copy, Debug, Default)]
pub struct ArrayPlane {
    /// The address of the top left element.
    pub address: u64,
    /// The distance to the next element of a row, in bytes. Like `stride`, it may be 0 or negative.
    pub step: isize,
    /// The distance to the next row, in bytes.
    pub stride: isize,
}

/// A picture in another library's array, such as a NumPy array or a PyTorch tensor.
///
/// ```
/// use vmaf::{ArrayPicture, ArrayPlane, Element, Format, Layout, Scorer, feature::Psnr};
///
/// let grey = vec![0.5f32; 64 * 48];
/// let luma = ArrayPlane { address: grey.as_ptr() as u64, step: 4, stride: 4 * 64 };
/// let format = Format::new(64, 48, 10, Layout::Yuv400)?;
/// // SAFETY: `grey` holds the plane, and outlives the picture.
/// let picture = unsafe { ArrayPicture::on_host(format, Element::F32, &[luma]) }?;
/// Scorer::builder().feature(Psnr::default()).build()?.push(picture, picture)?;
/// # Ok::<(), vmaf::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct ArrayPicture<'a> {
    pub(super) format: Format,
    pub(super) element: Element,
    pub(super) planes: [ArrayPlane; 3],
    is_on_device: bool,
    memory: PhantomData<&'a [u8]>,
}

impl<'a> ArrayPicture<'a> {
    /// A picture in host memory.
    ///
    /// # Safety
    /// The planes must lie within allocations that stay valid and unchanged for `'a`.
    pub unsafe fn on_host(format: Format, element: Element, planes: &[ArrayPlane]) -> Result<Self> {
        let invalid = |why: String| Err(Error::InvalidPicture(format!("{format} {why}")));
        if planes.len() != format.planes() {
            return invalid(format!("has {} planes, not {}", format.planes(), planes.len()));
        }
        if !element.is_float() && element.bytes() != format.sample_bytes() {
            return invalid(format!("cannot be held in {element:?} elements"));
        }
        let places = |plane: &ArrayPlane| plane.address | (plane.step | plane.stride) as u64;
        if !planes.iter().all(|plane| places(plane).is_multiple_of(element.bytes() as u64)) {
            return invalid(format!(
                "needs elements that are aligned to {} bytes",
                element.bytes()
            ));
        }
        let planes = [0, 1, 2].map(|plane| planes.get(plane).copied().unwrap_or_default());
        Ok(Self { format, element, planes, is_on_device: false, memory: PhantomData })
    }

    /// A picture in device memory, for an [`ArrayStream`](crate::ArrayStream) to copy.
    ///
    /// # Safety
    /// As [`Self::on_host`], in the context of that stream.
    #[cfg(feature = "cuda")]
    pub unsafe fn on_device(
        format: Format,
        element: Element,
        planes: &[ArrayPlane],
    ) -> Result<Self> {
        // SAFETY: the mark keeps the host from reading it.
        Ok(Self { is_on_device: true, ..unsafe { Self::on_host(format, element, planes) }? })
    }

    /// The picture's size, depth, layout and colour.
    pub fn format(&self) -> Format {
        self.format
    }

    pub(crate) fn with_colour(self, colour: Colour) -> Self {
        Self { format: self.format.with_colour(colour), ..self }
    }

    pub(crate) fn is_on_device(&self) -> bool {
        self.is_on_device
    }

    /// The picture as it lies, if it can be scored so.
    pub(crate) fn view(&self) -> Option<PictureRef<'a>> {
        let is_plain = matches!(self.element, Element::U8 | Element::U16) && !self.is_on_device;
        let mut view = PictureRef { format: self.format, planes: [(&[], 0); 3] };
        for (index, plane) in self.planes[..self.format.planes()].iter().enumerate() {
            let (width, height) = self.format.plane_size(index);
            let row = width * self.element.bytes();
            let stride = usize::try_from(plane.stride).ok().filter(|&stride| stride >= row)?;
            if !is_plain || plane.step != self.element.bytes() as isize || row * height == 0 {
                return None;
            }
            let (start, len) = (plane.address as *const u8, stride * (height - 1) + row);
            // SAFETY: these are the bytes from the plane's first element to its last.
            view.planes[index] = (unsafe { std::slice::from_raw_parts(start, len) }, stride);
        }
        Some(view)
    }

    /// Fills `channels` of a picture of the same format.
    pub(crate) fn gather_into(&self, target: &mut Picture, channels: Channels) -> Result<()> {
        assert!(!self.is_on_device && target.format().without_colour() == self.bare_format());
        let shift = self.shift();
        channels.planes(self.format).try_for_each(|plane| {
            match (self.element, self.format.sample_bytes()) {
                (Element::U8, _) => self.gather(target, plane, |sample: u8| sample),
                (Element::U16 | Element::U16High, _) => {
                    self.gather(target, plane, |sample: u16| sample >> shift);
                }
                (_, 1) => return self.gather_floats(target, plane, |sample| sample as u8),
                (_, _) => return self.gather_floats(target, plane, |sample| sample as u16),
            }
            Ok(())
        })
    }

    pub(super) fn bare_format(&self) -> Format {
        self.format.without_colour()
    }

    /// How far a whole number lies above the lowest bit of its word.
    pub(super) fn shift(&self) -> u32 {
        if self.element == Element::U16High { 16 - self.format.depth() } else { 0 }
    }

    fn gather_floats<T: Sample>(
        &self,
        target: &mut Picture,
        plane: usize,
        narrow: impl Fn(i32) -> T,
    ) -> Result<()> {
        let (peak, mut is_in_reach) = (f32::from(self.format.peak()), true);
        let mut round = |value: f32| {
            is_in_reach &= (value - 0.5).abs() <= FLOAT_REACH;
            let clamped = if value > 0.0 { value } else { 0.0 };
            let clamped = if clamped < 1.0 { clamped } else { 1.0 };
            // SAFETY: it is from 0.5 to 65535.5. A checked cast would keep the loop scalar.
            narrow(unsafe { (clamped * peak + 0.5).to_int_unchecked() })
        };
        match self.element {
            Element::F16 => self.gather(target, plane, |bits| round(widen_half(bits))),
            Element::Bf16 => {
                self.gather(target, plane, |bits: u16| {
                    round(f32::from_bits(u32::from(bits) << 16))
                });
            }
            Element::F32 => self.gather(target, plane, round),
            _ => self.gather(target, plane, |value: f64| round(value as f32)),
        }
        if is_in_reach { Ok(()) } else { Err(out_of_reach()) }
    }

    /// `E` must be the type of the elements.
    fn gather<E: Copy, T: Sample>(
        &self,
        target: &mut Picture,
        plane: usize,
        mut sample: impl FnMut(E) -> T,
    ) {
        let ArrayPlane { address, step, stride } = self.planes[plane];
        for (y, row) in (0..).zip(target.plane_mut::<T>(plane).rows()) {
            let first = (address as *const E).wrapping_byte_offset(y * stride);
            // SAFETY: the target has the plane's size, so each of these is one of its elements.
            let mut fill = |step: isize| unsafe { gather_row(row, first, step, &mut sample) };
            // The compiler vectorises a constant step.
            match step / size_of::<E>() as isize {
                1 => fill(1),
                2 => fill(2),
                3 => fill(3),
                other => fill(other),
            }
        }
    }
}

/// # Safety
/// There must be an element for each of `row`, `step` elements apart.
#[inline(always)]
unsafe fn gather_row<E: Copy, T>(
    row: &mut [T],
    first: *const E,
    step: isize,
    sample: &mut impl FnMut(E) -> T,
) {
    for (x, to) in row.iter_mut().enumerate() {
        // SAFETY: the caller vouches for it.
        *to = sample(unsafe { first.offset(x as isize * step).read() });
    }
}

/// Moves the fields into place, and multiplies by 2^112 to correct the exponent's bias. Infinity
/// and NaN come out as 65,536 or more, which is just as far out of reach.
fn widen_half(bits: u16) -> f32 {
    let (sign, rest) = (u32::from(bits & 0x8000), u32::from(bits & 0x7fff));
    f32::from_bits(sign << 16 | rest << 13) * f32::from_bits((127 + 112) << 23)
}

pub(super) fn out_of_reach() -> Error {
    let why = "floats must run from 0 to 1, and some of these are NaN or far outside that; \
               divide samples by their peak, such as 255";
    Error::InvalidPicture(why.into())
}
