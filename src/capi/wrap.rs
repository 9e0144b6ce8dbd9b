//! Pictures on the caller's own planes.

use std::ffi::{c_int, c_uint, c_void};
use std::mem::MaybeUninit;

use super::log::status;
use super::picture::{VmafPicture, VmafPictureParameters, VmafPixelFormat, hand_out};
use crate::{Picture, PictureOwner, PictureRef};

/// Planes in host memory that the caller keeps, and the way to tell it when they are free.
#[repr(C)]
pub struct VmafPictureWrapped {
    /// How chroma is sampled.
    pub pix_fmt: MaybeUninit<VmafPixelFormat>,
    /// Bits in a sample, from 8 to 16.
    pub bpc: c_uint,
    /// The width of luma.
    pub w: c_uint,
    /// The height of luma.
    pub h: c_uint,
    /// Each plane's first row, aligned to its samples.
    pub data: [*mut c_void; 3],
    /// The distance between each plane's rows, in bytes. It is not negative.
    pub stride: [isize; 3],
    /// Passed to `release_picture`.
    pub cookie: *mut c_void,
    /// Called once, on any thread, when the planes are no longer read. It must not call the context
    /// that scores them. Its result is ignored, and it may be NULL.
    pub release_picture:
        Option<unsafe extern "C" fn(pic: *mut VmafPicture, cookie: *mut c_void) -> c_int>,
}

struct Loan {
    /// Valid until this is dropped.
    view: PictureRef<'static>,
    fields: VmafPicture,
    wrapped: VmafPictureWrapped,
}

// SAFETY: the planes are only read, and the header says that any thread may release them.
unsafe impl Send for Loan {}
// SAFETY: as above.
unsafe impl Sync for Loan {}

impl PictureOwner for Loan {
    fn view(&self) -> PictureRef<'_> {
        self.view
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        // The second gives the first the zeroed `color` that C expects after it.
        let mut structs = [self.fields, bytemuck::Zeroable::zeroed()];
        if let Some(release) = self.wrapped.release_picture {
            // SAFETY: the caller gave this function for this cookie.
            unsafe { release(structs.as_mut_ptr(), self.wrapped.cookie) };
        }
    }
}

/// Fills `*pic` with a picture on the caller's planes, which are scored with no copy on the host.
///
/// They must stay valid and unchanged until `release_picture` is called. That may be some frames
/// after `vmaf_read_pictures`, and is in `vmaf_close` at the latest. The caller owns the picture
/// until `vmaf_read_pictures` succeeds or `vmaf_picture_unref` is called.
///
/// Returns 0, or `-EINVAL` for a bad format or plane. Then `release_picture` is not called.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vmaf_picture_wrap(
    pic: Option<&mut MaybeUninit<VmafPicture>>,
    pic_wrapped: VmafPictureWrapped,
) -> c_int {
    let wrap = || {
        let VmafPictureWrapped { pix_fmt, bpc, w, h, data, stride, .. } = pic_wrapped;
        let format = VmafPictureParameters { w, h, bpc, pix_fmt }.format()?;
        let fields = VmafPicture::describing(format, [0, 1, 2].map(|i| (data[i], stride[i])));
        // SAFETY: the caller keeps the planes until the loan is dropped.
        let view = unsafe { fields.view(format, 0..0) }?;
        Ok(fields.issue(Picture::wrap(Loan { view, fields, wrapped: pic_wrapped }).into(), 0..0))
    };
    status(|| hand_out(pic, wrap))
}
