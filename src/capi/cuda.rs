//! The four functions of `vmaf_cuda.h`.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use super::arguments::{enumerator, invalid, required};
use super::context::{Session, VmafContext, with_session};
use super::log::status;
use super::picture::{VmafPicture, VmafPictureParameters, hand_out};
use crate::{Format, Gpu, Picture, PicturePool, Result, Scorer};

/// The choice of a CUDA context. It holds no resources, is never freed, and may be imported into
/// any number of contexts.
// Clients have no function to free one with, so a pointer to it is only a token: the `CUcontext`
// itself, or `PRIMARY`.
pub struct VmafCudaState;

const PRIMARY: NonNull<VmafCudaState> = NonNull::dangling();

/// The settings of a CUDA state.
#[repr(C)]
pub struct VmafCudaConfiguration {
    /// A `CUcontext`, or NULL for the primary context of the first device. It need not be current
    /// and stays the caller's. It must outlive the contexts that import it, and their pictures.
    pub cu_ctx: *mut c_void,
}

/// Where the pictures of `vmaf_cuda_fetch_preallocated_picture` are.
#[derive(Clone, Copy, bytemuck::CheckedBitPattern)]
#[repr(C)]
#[allow(dead_code, reason = "C makes the values")]
pub enum VmafCudaPicturePreallocationMethod {
    /// There are none. The caller uses `vmaf_picture_alloc`.
    VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_NONE,
    /// In device memory.
    VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_DEVICE,
    /// In ordinary host memory.
    VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_HOST,
    /// In page-locked host memory, which the GPU reads directly.
    VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_HOST_PINNED,
}

/// The settings of a context's pictures for CUDA.
#[repr(C)]
pub struct VmafCudaPictureConfiguration {
    /// The format of the pictures.
    pub pic_params: VmafPictureParameters,
    /// Where they are.
    pub pic_prealloc_method: MaybeUninit<VmafCudaPicturePreallocationMethod>,
}

pub(super) enum CudaPictures {
    Device(Format),
    Host(Format),
    Pinned(PicturePool),
}

impl CudaPictures {
    /// Enough for a steady stream of uploads.
    const PINNED_AT_ONCE: usize = 14;

    fn new(settings: VmafCudaPictureConfiguration, scorer: &mut Scorer) -> Result<Option<Self>> {
        use VmafCudaPicturePreallocationMethod::*;
        let format = settings.pic_params.format();
        Ok(Some(match (enumerator(settings.pic_prealloc_method), scorer.gpu()) {
            (None, _) => return Err(invalid("pic_prealloc_method is not a method")),
            (Some(VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_NONE), _) => return Ok(None),
            (Some(VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_HOST), _) => Self::Host(format?),
            (_, None) => return Err(invalid("vmaf_cuda_import_state has not been called")),
            (Some(VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_DEVICE), _) => {
                // The first picture allocates them all.
                Self::Device(scorer.device_picture(format?)?.format())
            }
            (Some(VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_HOST_PINNED), Some(gpu)) => {
                let pool = PicturePool::pinned(format?, gpu);
                pool.reserve(Self::PINNED_AT_ONCE)?;
                Self::Pinned(pool)
            }
        }))
    }

    fn fetch(&self, scorer: &mut Scorer) -> Result<VmafPicture> {
        match self {
            Self::Device(format) => scorer.device_picture(*format).map(VmafPicture::from_device),
            Self::Host(format) => Picture::new(*format).map(VmafPicture::from_host),
            Self::Pinned(pool) => pool.get().map(VmafPicture::from_host),
        }
    }
}

/// Loads NVIDIA's driver, and sets `*cu_state` to a state for `vmaf_cuda_import_state`.
///
/// Returns 0; `-ENODEV` with no driver, no device, or one older than compute capability 7.5; or
/// `-EIO` if CUDA fails. After a failure, `*cu_state` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vmaf_cuda_state_init(
    cu_state: Option<&mut MaybeUninit<Option<NonNull<VmafCudaState>>>>,
    cfg: VmafCudaConfiguration,
) -> c_int {
    status(|| {
        let slot = required(cu_state, "cu_state")?.write(None);
        let state = NonNull::new(cfg.cu_ctx.cast());
        match state {
            // SAFETY: the context is valid for this call, and the `Gpu` does not outlive it.
            Some(_) => drop(unsafe { Gpu::from_context(cfg.cu_ctx) }?),
            None => crate::cuda::load_driver()?,
        }
        *slot = Some(state.unwrap_or(PRIMARY));
        Ok(())
    })
}

/// Gives the context a GPU, before its first frame. Extractors that have CUDA kernels run there,
/// and the others on the CPU beside it. Pictures may be in host or device memory.
///
/// Returns 0, `-EINVAL` after the first frame, `-ENODEV` if the device cannot be used, or `-EIO` if
/// CUDA fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vmaf_cuda_import_state(
    vmaf: Option<&VmafContext>,
    cu_state: Option<NonNull<VmafCudaState>>,
) -> c_int {
    with_session(vmaf, |context, session| {
        let gpu = match required(cu_state, "cu_state")? {
            state if state == PRIMARY => Gpu::open(0)?,
            // SAFETY: the token is a `CUcontext`, which the caller keeps valid as the header asks.
            state => unsafe { Gpu::from_context(state.as_ptr().cast()) }?,
        };
        session.scorer.attach_gpu(gpu, context.runs_kernels)
    })
}

/// Allocates the pictures that `vmaf_cuda_fetch_preallocated_picture` hands out.
///
/// Returns 0; `-EINVAL` for a bad setting, or before `vmaf_cuda_import_state`; `-ENOMEM`; or `-EIO`
/// if CUDA fails.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_cuda_preallocate_pictures(
    vmaf: Option<&VmafContext>,
    cfg: VmafCudaPictureConfiguration,
) -> c_int {
    with_session(vmaf, |_, Session { scorer, cuda_pictures, .. }| {
        CudaPictures::new(cfg, scorer).map(|pictures| *cuda_pictures = pictures)
    })
}

/// Fills `*pic` with a picture that no work uses any more. Its samples are unspecified.
///
/// The caller owns it until `vmaf_read_pictures` succeeds or `vmaf_picture_unref` is called. Fill a
/// device picture on the CUDA context's default stream, or on a stream that is synchronised before
/// the picture is submitted. If the job reads chroma and that was left unwritten, scoring fails.
///
/// Returns 0, `-EINVAL` if no pictures were preallocated, `-ENOMEM`, or `-EIO` if CUDA fails.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_cuda_fetch_preallocated_picture(
    vmaf: Option<&VmafContext>,
    pic: Option<&mut MaybeUninit<VmafPicture>>,
) -> c_int {
    with_session(vmaf, |_, Session { scorer, cuda_pictures, .. }| {
        hand_out(pic, || match cuda_pictures {
            Some(pictures) => pictures.fetch(scorer),
            None => Err(invalid("vmaf_cuda_preallocate_pictures has allocated no pictures")),
        })
    })
}
