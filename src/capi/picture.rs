//! Pictures as C sees them, and the memory behind them.

use std::ffi::{c_int, c_uint, c_void};
use std::mem::MaybeUninit;
use std::ops::Range;

use bytemuck::Zeroable;

use super::arguments::{enumerator, invalid, required};
use super::log::{EINVAL, status};
use crate::{DevicePicture, Error, Format, Input, Layout, Picture, PictureRef, Result, Sample};
use VmafPixelFormat::*;

/// How chroma is sampled. Every format is planar.
#[derive(Clone, Copy, PartialEq, bytemuck::CheckedBitPattern)]
#[repr(C)]
#[allow(dead_code, reason = "C makes the values")]
pub enum VmafPixelFormat {
    /// The format of a zeroed picture. No call accepts it.
    VMAF_PIX_FMT_UNKNOWN,
    /// Chroma at half the width and half the height.
    VMAF_PIX_FMT_YUV420P,
    /// Chroma at half the width.
    VMAF_PIX_FMT_YUV422P,
    /// Chroma at full size.
    VMAF_PIX_FMT_YUV444P,
    /// Luma alone.
    VMAF_PIX_FMT_YUV400P,
}

const LAYOUTS: [(VmafPixelFormat, Layout); 4] = [
    (VMAF_PIX_FMT_YUV420P, Layout::Yuv420),
    (VMAF_PIX_FMT_YUV422P, Layout::Yuv422),
    (VMAF_PIX_FMT_YUV444P, Layout::Yuv444),
    (VMAF_PIX_FMT_YUV400P, Layout::Yuv400),
];

/// The size, depth and layout of preallocated pictures.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct VmafPictureParameters {
    /// The width of luma, from 1 to 32768.
    pub w: c_uint,
    /// The height of luma, from 1 to 32768. The area is at most 16384x16384.
    pub h: c_uint,
    /// Bits in a sample, from 8 to 16.
    pub bpc: c_uint,
    /// How chroma is sampled.
    pub pix_fmt: MaybeUninit<VmafPixelFormat>,
}

impl VmafPictureParameters {
    pub(super) fn format(self) -> Result<Format> {
        let pix_fmt = enumerator(self.pix_fmt);
        let (_, layout) = (LAYOUTS.into_iter().find(|&(known, _)| Some(known) == pix_fmt))
            .ok_or_else(|| invalid("pix_fmt is not a pixel format"))?;
        Format::new(self.w as usize, self.h as usize, self.bpc, layout)
    }
}

/// The owner of a picture's memory.
pub struct VmafRef {
    picture: Input<'static>,
    /// The fields as they were handed out.
    issued: VmafPicture,
    /// The addresses that the library allocated for it on the host.
    own: Range<usize>,
}

/// One picture. The caller provides the struct, and the library its planes.
///
/// Planes 0, 1 and 2 are Y, Cb and Cr. Before submitting a picture in host memory, the caller may
/// crop it, or point it at other memory, by changing the fields from `pix_fmt` to `data`. What they
/// then describe is scored, and other memory is not read after the call.
///
/// Programs from before `color` have a struct that ends at `priv`, and both kinds run on this library.
/// So calls that hand out a picture leave `color` as it is, and only work that converts reads it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct VmafPicture {
    /// How chroma is sampled.
    pub pix_fmt: MaybeUninit<VmafPixelFormat>,
    /// Bits in a sample. A sample is a `uint8_t` at 8 bits, and otherwise a `uint16_t`.
    pub bpc: c_uint,
    /// Each plane's width in samples. Chroma is rounded down, and is 0 in 4:0:0.
    pub w: [c_uint; 3],
    /// Each plane's height in rows. Chroma is rounded down, and is 0 in 4:0:0.
    pub h: [c_uint; 3],
    /// The distance between each plane's rows, in bytes.
    pub stride: [isize; 3],
    /// Each plane's first row, or NULL if there is no such plane. In a device picture, a
    /// `CUdeviceptr`.
    pub data: [*mut c_void; 3],
    /// The library's own. It is NULL when the struct holds no picture.
    pub r#ref: *mut VmafRef,
    /// The library's own.
    pub r#priv: *mut c_void,
    /// Set it before a call that converts the picture. Nothing else reads or initialises it.
    // Only the header has this field, so that the library cannot touch it by accident.
    #[cfg(doc)]
    pub color: super::colour::VmafColor,
}

// SAFETY: each field is an integer, a pointer or a `MaybeUninit`.
unsafe impl Zeroable for VmafPicture {}

impl VmafPicture {
    pub(super) fn from_host(mut picture: Picture) -> Self {
        let (layout, start) = (picture.layout(), picture.bytes_mut().as_mut_ptr());
        let planes =
            layout.map(|plane| (start.wrapping_add(plane.offset).cast(), plane.stride as isize));
        let own = start.addr()..start.addr() + layout[2].bytes().end;
        Self::describing(picture.format(), planes).issue(picture.into(), own)
    }

    pub(super) fn from_device(picture: DevicePicture) -> Self {
        let planes =
            [0, 1, 2].map(|plane| (picture.address(plane) as _, picture.pitch(plane) as isize));
        Self::describing(picture.format(), planes).issue(picture.into(), 0..0)
    }

    /// The fields of a picture, with no owner yet.
    pub(super) fn describing(format: Format, planes: [(*mut c_void, isize); 3]) -> Self {
        let mut issued = Self { bpc: format.depth(), ..Self::zeroed() };
        if let Some(&(pix_fmt, _)) = LAYOUTS.iter().find(|(_, known)| *known == format.layout()) {
            issued.pix_fmt.write(pix_fmt);
        }
        for (plane, &(data, stride)) in planes.iter().enumerate().take(format.planes()) {
            let (width, height) = format.plane_size(plane);
            (issued.w[plane], issued.h[plane]) = (width as c_uint, height as c_uint);
            (issued.data[plane], issued.stride[plane]) = (data, stride);
        }
        issued
    }

    pub(super) fn issue(self, picture: Input<'static>, own: Range<usize>) -> Self {
        let owner = Box::into_raw(Box::new(VmafRef { picture, issued: self, own }));
        Self { r#ref: owner, r#priv: owner.cast(), ..self }
    }

    fn description(&self) -> impl PartialEq {
        (enumerator(self.pix_fmt), self.bpc, self.w, self.h, self.stride, self.data)
    }

    /// What the fields describe, which the caller may have changed.
    ///
    /// # Safety
    /// `ref` is NULL or as it was issued, and planes outside the picture's own memory are readable.
    pub(super) unsafe fn input(&self) -> Result<Input<'_>> {
        // SAFETY: the caller vouches for a pointer that is not NULL.
        let owner = unsafe { self.r#ref.as_ref() }
            .ok_or_else(|| refusal("it was not allocated by this library, or has been released"))?;
        if self.description() == owner.issued.description() {
            return Ok(owner.picture.clone());
        }
        if !matches!(owner.picture, Input::Owned(_)) {
            return Err(refusal("the fields of a device picture cannot be changed"));
        }
        let Self { w: [w, ..], h: [h, ..], bpc, pix_fmt, .. } = *self;
        let format = VmafPictureParameters { w, h, bpc, pix_fmt }.format()?;
        // SAFETY: the caller vouches for planes outside the picture's own memory.
        unsafe { self.view(format, owner.own.clone()) }.map(Input::from)
    }

    /// # Safety
    /// The addresses `own` are readable for `'a`, and so is each plane that starts outside them.
    pub(super) unsafe fn view<'a>(
        &self,
        format: Format,
        own: Range<usize>,
    ) -> Result<PictureRef<'a>> {
        // SAFETY: the caller's promise is the same.
        unsafe {
            if format.depth() == 8 {
                self.view_of::<u8>(format, own)
            } else {
                self.view_of::<u16>(format, own)
            }
        }
    }

    /// # Safety
    /// As for [`Self::view`].
    unsafe fn view_of<'a, T: Sample>(
        &self,
        format: Format,
        own: Range<usize>,
    ) -> Result<PictureRef<'a>> {
        let plane = |index: usize| {
            let refuse = |why: &str| Err(refusal(format!("plane {index} of {format} {why}")));
            let ((width, height), data) = (format.plane_size(index), self.data[index].cast::<T>());
            if (self.w[index] as usize, self.h[index] as usize) != (width, height) {
                return refuse(&format!("must be {width}x{height}"));
            }
            if width * height == 0 {
                return Ok((&[][..], 0));
            }
            let Ok(stride) = u32::try_from(self.stride[index]).map(|stride| stride as usize) else {
                return refuse("has a negative or huge stride");
            };
            if data.is_null() || !data.is_aligned() || !stride.is_multiple_of(size_of::<T>()) {
                return refuse("is NULL, or is not aligned to its samples");
            }
            let bytes = stride * (height - 1) + width * size_of::<T>();
            if own.contains(&data.addr()) && bytes > own.end - data.addr() {
                return refuse("runs past the picture's memory");
            }
            // SAFETY: the plane is aligned, and it lies within `own` or the caller vouches for it.
            let samples = unsafe { std::slice::from_raw_parts(data, bytes / size_of::<T>()) };
            Ok((samples, stride / size_of::<T>()))
        };
        PictureRef::new(format, &(0..format.planes()).map(plane).collect::<Result<Vec<_>>>()?)
    }
}

fn refusal(why: impl Into<String>) -> Error {
    Error::InvalidPicture(why.into())
}

/// Frees each picture once, even if several structs name it, and zeroes the structs.
///
/// # Safety
/// Each struct is valid, and holds a picture.
pub(super) unsafe fn release<const N: usize>(pictures: [*mut VmafPicture; N]) {
    // SAFETY: the caller vouches for the structs.
    let owners = pictures.map(|picture| unsafe { picture.replace(VmafPicture::zeroed()) }.r#ref);
    for (index, &owner) in owners.iter().enumerate() {
        if !owner.is_null() && !owners[..index].contains(&owner) {
            // SAFETY: `issue` made it from a `Box`, and no struct names it any more.
            drop(unsafe { Box::from_raw(owner) });
        }
    }
}

/// Fills the caller's struct with a picture, or with zeros after a failure.
pub(super) fn hand_out(
    pic: Option<&mut MaybeUninit<VmafPicture>>,
    make: impl FnOnce() -> Result<VmafPicture>,
) -> Result<()> {
    let pic = required(pic, "pic")?.write(VmafPicture::zeroed());
    make().map(|picture| *pic = picture)
}

/// Fills `*pic` with a new picture of `w` by `h` samples, all zero. Rows are aligned to 64 bytes.
///
/// The caller owns it until `vmaf_read_pictures` succeeds or `vmaf_picture_unref` is called. The
/// memory of earlier pictures is reused, so a call for each frame is cheap.
///
/// Returns 0, `-EINVAL` outside the limits of `VmafPictureParameters`, or `-ENOMEM`.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_picture_alloc(
    pic: Option<&mut MaybeUninit<VmafPicture>>,
    pix_fmt: MaybeUninit<VmafPixelFormat>,
    bpc: c_uint,
    w: c_uint,
    h: c_uint,
) -> c_int {
    let format = || VmafPictureParameters { w, h, bpc, pix_fmt }.format();
    status(|| hand_out(pic, || Picture::new(format()?).map(VmafPicture::from_host)))
}

/// Releases a picture from any source, and zeroes `*pic`. Its context may have been closed.
///
/// Returns 0, or `-EINVAL` if `pic` is NULL or zeroed. That does no harm, and is not logged.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vmaf_picture_unref(pic: *mut VmafPicture) -> c_int {
    // SAFETY: the struct is NULL or valid.
    if unsafe { pic.as_ref() }.is_none_or(|picture| picture.r#ref.is_null()) {
        return -EINVAL;
    }
    status(|| {
        // SAFETY: the struct is valid, and holds a picture.
        unsafe { release([pic]) };
        Ok(())
    })
}
