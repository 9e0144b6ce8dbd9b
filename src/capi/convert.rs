//! Converting pictures, as a model's `conversion_target` does.

use std::ffi::{c_int, c_uint};
use std::mem::MaybeUninit;

use super::arguments::{cleared, enumerator, invalid, required};
use super::colour::VmafColor;
use super::log::{EINVAL, status};
use super::picture::{VmafPicture, VmafPictureParameters, VmafPixelFormat};
use crate::convert::{Kernel, Recipe};
use crate::{Colour, Conversion, Converter, Error, Isa, Picture, PictureRef, Result};

/// How luma is resized. Chroma is always bilinear.
#[derive(Clone, Copy, bytemuck::CheckedBitPattern)]
#[repr(C)]
#[allow(dead_code, reason = "C makes the values")]
pub enum VmafResampleFilter {
    /// The same as `VMAF_RESAMPLE_BICUBIC`.
    VMAF_RESAMPLE_DEFAULT,
    /// A triangle.
    VMAF_RESAMPLE_BILINEAR,
    /// Catmull-Rom, with which a model enlarges.
    VMAF_RESAMPLE_BICUBIC,
    /// Lanczos-3, with which a model shrinks.
    VMAF_RESAMPLE_LANCZOS,
}

/// What pictures are converted to.
#[repr(C)]
pub struct VmafPictureConvertTarget {
    /// How chroma is sampled.
    pub pix_fmt: MaybeUninit<VmafPixelFormat>,
    /// Bits in a sample, from 8 to 16.
    pub bpc: c_uint,
    /// The width of luma, or 0 for that of the source.
    pub w: c_uint,
    /// The height of luma, or 0 for that of the source.
    pub h: c_uint,
    /// All of it must be stated.
    pub color: VmafColor,
    /// How luma is resized.
    pub resample_filter: MaybeUninit<VmafResampleFilter>,
}

/// A conversion from pictures of one format and colour. Threads may share it.
pub struct VmafPictureConvertContext {
    converter: Converter,
    color: VmafColor,
}

fn stated(color: VmafColor, side: &'static str) -> Result<Colour> {
    match (color.colour(), color.colour().unstated().join(", ")) {
        (colour, missing) if missing.is_empty() => Ok(colour),
        (_, missing) => Err(invalid(format!("the color of {side} lacks: {missing}"))),
    }
}

/// Passes `read` the planes of a picture, with its colour.
///
/// # Safety
/// `src` is NULL, or a valid picture whose struct has the field `color`.
unsafe fn with_source<T>(
    src: *const VmafPicture,
    read: impl FnOnce(PictureRef) -> Result<T>,
) -> Result<T> {
    // SAFETY: the caller vouches for the struct and its planes.
    let (input, color) =
        unsafe { (required(src.as_ref(), "src")?.input()?, VmafColor::of(src).read()) };
    let view =
        input.view().ok_or_else(|| Error::InvalidPicture("it is not in host memory".into()))?;
    read(view.with_colour(stated(color, "src")?))
}

/// Prepares, in `*ctx`, the conversion of pictures like `src` to `target`. The caller frees it with
/// `vmaf_picture_convert_context_close`.
///
/// A context that scores converts by itself where its model asks, so it needs none of this.
///
/// Returns 0, or `-EINVAL` for a bad format or a colour that is not wholly stated. After a failure,
/// `*ctx` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vmaf_picture_convert_context_init(
    ctx: Option<&mut MaybeUninit<Option<Box<VmafPictureConvertContext>>>>,
    src: *const VmafPicture,
    target: Option<&VmafPictureConvertTarget>,
) -> c_int {
    use VmafResampleFilter::*;
    status(|| {
        let slot = cleared(ctx, "ctx")?;
        let &VmafPictureConvertTarget { pix_fmt, bpc, w, h, color, resample_filter } =
            required(target, "target")?;
        // SAFETY: a program that knows this function has the struct with `color`.
        let from = unsafe { with_source(src, |view| Ok(view.format())) }?;
        let [w, h] = [(w, from.width()), (h, from.height())]
            .map(|(side, own)| if side == 0 { own as c_uint } else { side });
        let to = VmafPictureParameters { w, h, bpc, pix_fmt }
            .format()?
            .with_colour(stated(color, "target")?);
        let kernel = match enumerator(resample_filter) {
            Some(VMAF_RESAMPLE_DEFAULT | VMAF_RESAMPLE_BICUBIC) => Kernel::CatmullRom,
            Some(VMAF_RESAMPLE_BILINEAR) => Kernel::Bilinear,
            Some(VMAF_RESAMPLE_LANCZOS) => Kernel::Lanczos3,
            None => return Err(invalid("resample_filter is not a filter")),
        };
        let converter =
            Converter::following(Recipe::Zimg(kernel), Conversion::new(from, to), Isa::best())?;
        *slot = Some(Box::new(VmafPictureConvertContext { converter, color }));
        Ok(())
    })
}

/// Fills `*dst` with a new picture, which is `src` converted, and sets its `color`. The caller owns
/// both.
///
/// Returns 0; `-EINVAL` if `src` has another format or colour than the context was made for, or is
/// `dst`; or `-ENOMEM`. After a failure, `*dst` is unchanged.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vmaf_picture_convert(
    ctx: Option<&VmafPictureConvertContext>,
    dst: *mut VmafPicture,
    src: *const VmafPicture,
) -> c_int {
    status(|| {
        let VmafPictureConvertContext { converter, color } = required(ctx, "ctx")?;
        if dst.is_null() || std::ptr::eq(dst, src) {
            return Err(invalid("dst is NULL, or is src"));
        }
        let Conversion { from, to, .. } = converter.conversion();
        let convert = |view: PictureRef| {
            if view.format().colour() != from.colour() {
                return Err(invalid(format!("the color of src is not {}", from.colour())));
            }
            let mut picture = Picture::new(to)?;
            converter.convert(view, &mut picture).map(|()| picture)
        };
        // SAFETY: a program that knows this function has the struct with `color`.
        unsafe {
            dst.write(VmafPicture::from_host(with_source(src, convert)?));
            VmafColor::of(dst).write(*color);
        }
        Ok(())
    })
}

/// Frees a conversion. The pictures that it made stay valid.
///
/// Returns 0, or `-EINVAL` if `ctx` is NULL. That does no harm, and is not logged.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_picture_convert_context_close(
    ctx: Option<Box<VmafPictureConvertContext>>,
) -> c_int {
    ctx.map_or(-EINVAL, |_| 0)
}
