//! Opening a context, telling it what to compute, and feeding it.

use std::ffi::{c_char, c_int, c_uint};
use std::mem::MaybeUninit;
use std::sync::Mutex;

use super::arguments::{cleared, invalid, required, text};
use super::backend::{Backend, shared_gpu};
use super::colour::{self, VmafColor};
use super::cuda::CudaPictures;
use super::dictionary::{VmafFeatureDictionary, consume};
use super::log::{EINVAL, Logger, VmafLogLevel};
use super::model::{VmafModel, VmafModelCollection};
use super::picture::{VmafPicture, VmafPictureParameters, hand_out, release};
use crate::memory::lock;
use crate::{Colour, Feature, Isa, PicturePool, Result, Scorer};

/// The settings of a context. All zeros is valid.
#[repr(C)]
pub struct VmafConfiguration {
    /// How much the context says on standard error.
    pub log_level: MaybeUninit<VmafLogLevel>,
    /// The number of worker threads, at most 1024. At 0, the caller's thread does the work.
    pub n_threads: c_uint,
    /// Only frames whose index is a multiple of this are scored. 0 is the same as 1.
    pub n_subsample: c_uint,
    /// Instruction sets that this context must not use: 1 is SSE2 and NEON, 8 is AVX2, 16 is
    /// AVX-512, 32 is Ice Lake's AVX-512 and all VNNI, and 64 is vectors of 512 bits. All give the
    /// same scores.
    pub cpumask: u64,
    /// If not 0, the CPU does the work even after `vmaf_cuda_import_state`.
    pub gpumask: u64,
}

/// The job of scoring one distorted video against its reference.
///
/// Any thread may use a context. Calls from several take turns, except for `vmaf_close`, which must
/// be the last.
pub struct VmafContext {
    pub(super) logger: Logger,
    backend: Backend,
    /// Those that the environment states, of the reference and of the distorted video.
    colours: [Option<Colour>; 2],
    pub(super) runs_kernels: bool,
    session: Mutex<Session>,
    /// Apart from the session, so that a reading thread does not wait for a scoring one.
    pool: Mutex<Option<PicturePool>>,
}

pub(super) struct Session {
    pub scorer: Scorer,
    pub cuda_pictures: Option<CudaPictures>,
    warnings_logged: usize,
}

impl VmafContext {
    /// Opens the GPU that `VMAF_BACKEND` asks for. This waits until pictures are first needed,
    /// because the client may yet bring a CUDA context of its own.
    fn settle_backend(&self, scorer: &mut Scorer) -> Result<()> {
        if self.backend == Backend::Cuda && scorer.gpu().is_none() {
            let gpu = shared_gpu()?;
            self.logger.info(format_args!("VMAF_BACKEND=cuda: scoring on {}", gpu.name()?));
            scorer.attach_gpu(gpu, true)?;
        }
        Ok(())
    }
}

/// Runs the body of a C function that takes a context.
fn with_context(
    vmaf: Option<&VmafContext>,
    body: impl FnOnce(&VmafContext) -> Result<()>,
) -> c_int {
    vmaf.map_or_else(Logger::shared, |context| context.logger)
        .status(|| body(required(vmaf, "vmaf")?))
}

/// As [`with_context`], for a body that works on the scorer. New warnings are logged after it.
pub(super) fn with_session(
    vmaf: Option<&VmafContext>,
    body: impl FnOnce(&VmafContext, &mut Session) -> Result<()>,
) -> c_int {
    with_context(vmaf, |context| {
        let session = &mut *lock(&context.session);
        let outcome = body(context, session);
        let warnings = session.scorer.peek().warnings();
        warnings[session.warnings_logged..].iter().for_each(|text| context.logger.warn(text));
        session.warnings_logged = warnings.len();
        outcome
    })
}

/// Opens a context into `*vmaf`. The caller frees it with `vmaf_close`.
///
/// The context works on the CPU unless it is given a CUDA state, or `VMAF_BACKEND=cuda` is in the
/// environment. That overrides `gpumask`, and so does `VMAF_BACKEND=cpu`.
///
/// Returns 0, `-EINVAL` for a bad setting, or `-ENODEV` if `VMAF_BACKEND` asks for a GPU and there
/// is none. After a failure, `*vmaf` is NULL.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_init(
    vmaf: Option<&mut MaybeUninit<Option<Box<VmafContext>>>>,
    cfg: VmafConfiguration,
) -> c_int {
    let logger = Logger::new(&cfg.log_level);
    logger.status(|| {
        let (slot, backend) = (cleared(vmaf, "vmaf")?, Backend::from_environment()?);
        let scorer = Scorer::builder()
            .threads(cfg.n_threads as usize)
            .subsample(cfg.n_subsample)
            .isa(Isa::from_cpumask(cfg.cpumask))
            .build()?;
        *slot = Some(Box::new(VmafContext {
            logger,
            backend,
            colours: colour::from_environment()?,
            runs_kernels: backend.runs_kernels(cfg.gpumask),
            session: Mutex::new(Session { scorer, cuda_pictures: None, warnings_logged: 0 }),
            pool: Mutex::new(None),
        }));
        logger.context_opened();
        Ok(())
    })
}

/// Waits for the work in flight, and frees the context with its threads and its GPU memory.
///
/// Models, and pictures that the caller still holds, stay valid.
///
/// Returns 0, or `-EINVAL` if `vmaf` is NULL. That does no harm, and is not logged.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_close(vmaf: Option<Box<VmafContext>>) -> c_int {
    let Some(context) = vmaf else { return -EINVAL };
    context.logger.context_closed();
    context.logger.status(|| {
        drop(context);
        Ok(())
    })
}

/// Computes what `model` needs, from the next frame on. Models share their common features.
///
/// Returns 0, or `-EINVAL` if no extractor computes one of the model's inputs.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_use_features_from_model(
    vmaf: Option<&VmafContext>,
    model: Option<&VmafModel>,
) -> c_int {
    with_session(vmaf, |_, session| session.scorer.add_model(&required(model, "model")?.0))
}

/// As `vmaf_use_features_from_model`, for a collection and its main model.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_use_features_from_model_collection(
    vmaf: Option<&VmafContext>,
    model_collection: Option<&VmafModelCollection>,
) -> c_int {
    with_session(vmaf, |_, session| {
        session.scorer.add_model(&required(model_collection, "model_collection")?.0)
    })
}

/// Runs the extractor `feature_name`, such as "psnr", from the next frame on. It may be asked for
/// again with other options.
///
/// `opts_dict` may be NULL, and an unknown key in it gets a warning. Success frees it; after a
/// failure the caller still owns it.
///
/// Returns 0, or `-EINVAL` if there is no such extractor or a value is invalid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vmaf_use_feature(
    vmaf: Option<&VmafContext>,
    feature_name: *const c_char,
    opts_dict: *mut VmafFeatureDictionary,
) -> c_int {
    with_session(vmaf, |context, session| {
        // SAFETY: the name is NULL or a string.
        let mut feature = Feature::named(&unsafe { text(feature_name, "feature_name") }?)?;
        let add = |options: &VmafFeatureDictionary| {
            options.apply(context.logger, |key, value| feature.set(key, value))?;
            session.scorer.add_feature(feature)
        };
        // SAFETY: the dictionary is NULL or valid.
        unsafe { consume(opts_dict, add) }
    })
}

/// Stores `value` as the score of the metric `feature_name` at frame `index`. It appears in logs,
/// and models can read it. The name is copied.
///
/// Returns 0, or `-EINVAL` if the metric already has a score there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vmaf_import_feature_score(
    vmaf: Option<&VmafContext>,
    feature_name: *const c_char,
    value: f64,
    index: c_uint,
) -> c_int {
    with_session(vmaf, |_, session| {
        // SAFETY: the name is NULL or a string.
        session.scorer.import(&unsafe { text(feature_name, "feature_name") }?, index, value)
    })
}

/// Submits frame `index` of the reference and the distorted video. With both pictures NULL, it ends
/// the video and waits for all its scores.
///
/// Success takes both pictures and zeroes their structs. After a failure the caller still owns them.
///
/// A model that converts its pictures, as the HDR models do, needs their `color`. `VMAF_COLOR` in the
/// environment takes its place, and must if the program's struct has no such field. It is `hdr10`,
/// `hlg` or `RANGE:PRIMARIES:TRC:MATRIX`; `VMAF_COLOR_REF` and `VMAF_COLOR_DIST` state one side. If only
/// such models are in use, the pictures need only have one shape.
///
/// Otherwise all pictures must have the size, depth and layout of the first. The first index may be any. If
/// a metric compares frames, as motion does, each later index must follow the one before. With
/// threads or a GPU the call may return before its frame is scored; a failure in that work comes
/// from a later call, and from every call after it. One such failure is a picture with more than a
/// few samples above its depth's peak, which gives `-EINVAL`.
///
/// Returns 0; `-EINVAL` for a picture or an index that breaks these rules or that an extractor
/// cannot score, or after the end of the video; `-ENOMEM`; or `-EIO` if CUDA fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vmaf_read_pictures(
    vmaf: Option<&VmafContext>,
    r#ref: *mut VmafPicture,
    dist: *mut VmafPicture,
    index: c_uint,
) -> c_int {
    with_session(vmaf, |context, Session { scorer, .. }| {
        // SAFETY: the structs are NULL or valid, and so are the planes that they describe. The header
        // asks that a model that converts be given structs with `color`, or the environment's colours.
        unsafe {
            let (reference, distorted) = match (r#ref.as_ref(), dist.as_ref()) {
                (None, None) => return scorer.flush(),
                (reference, distorted) => {
                    (required(reference, "ref")?, required(distorted, "dist")?)
                }
            };
            context.settle_backend(scorer)?;
            let mut inputs = [reference.input()?, distorted.input()?];
            let converts = scorer.converts();
            if converts || context.colours.iter().any(Option::is_some) {
                let structs = [r#ref, dist].into_iter().zip(context.colours);
                let mut colours = structs.map(|(picture, given)| {
                    given.or_else(|| converts.then(|| VmafColor::of(picture).read().colour()))
                });
                inputs = inputs
                    .map(|input| input.with_colour(colours.next().flatten().unwrap_or_default()));
            }
            let [reference, distorted] = inputs;
            scorer.push_at(index, reference, distorted).map_err(colour::advise)?;
            release([r#ref, dist]);
        }
        Ok(())
    })
}

/// The settings of a context's pool of pictures.
#[repr(C)]
pub struct VmafPictureConfiguration {
    /// The format of the pictures.
    pub pic_params: VmafPictureParameters,
    /// How many to allocate at once, at least 1. The pool grows if more are needed.
    pub pic_cnt: c_uint,
}

/// Makes the pool that `vmaf_fetch_preallocated_picture` draws from, in place of any earlier one.
/// If the context has a GPU, the pictures are in page-locked memory.
///
/// Returns 0, `-EINVAL` for a bad setting, or `-ENOMEM`.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_preallocate_pictures(
    vmaf: Option<&VmafContext>,
    cfg: VmafPictureConfiguration,
) -> c_int {
    /// Clients size the pool for libvmaf, which keeps far more frames in flight.
    const MOST_AT_ONCE: c_uint = 16;
    with_session(vmaf, |context, Session { scorer, .. }| {
        let format = cfg.pic_params.format()?;
        if cfg.pic_cnt == 0 {
            return Err(invalid("pic_cnt is 0"));
        }
        context.settle_backend(scorer)?;
        let pool = scorer.picture_pool(format);
        pool.reserve(cfg.pic_cnt.min(MOST_AT_ONCE) as usize)?;
        *lock(&context.pool) = Some(pool);
        Ok(())
    })
}

/// Fills `*pic` with a picture from the pool, without waiting. It holds zeros or earlier samples.
///
/// The caller owns it until `vmaf_read_pictures` succeeds or `vmaf_picture_unref` is called.
///
/// Returns 0, `-EINVAL` before `vmaf_preallocate_pictures`, or `-ENOMEM`.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_fetch_preallocated_picture(
    vmaf: Option<&VmafContext>,
    pic: Option<&mut MaybeUninit<VmafPicture>>,
) -> c_int {
    with_context(vmaf, |context| {
        hand_out(pic, || match &*lock(&context.pool) {
            Some(pool) => pool.get().map(VmafPicture::from_host),
            None => Err(invalid("vmaf_preallocate_pictures has not been called")),
        })
    })
}
