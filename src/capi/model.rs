//! Loading models and collections.

use std::ffi::{c_char, c_int};
use std::mem::MaybeUninit;

use super::arguments::{cleared, file_path, invalid, required, text};
use super::dictionary::{VmafFeatureDictionary, consume};
use super::log::{Logger, status};
use crate::{Feature, Model, Result};

/// A trained model. A context keeps what it needs of one, so either may be destroyed first.
pub struct VmafModel(pub(super) Model);

/// A bootstrap collection: models trained on resampled data, which give a confidence interval.
pub struct VmafModelCollection(pub(super) Model);

/// The bits of `VmafModelConfig.flags`.
#[repr(C)]
#[allow(dead_code, reason = "C makes the values")]
pub enum VmafModelFlags {
    /// The model as its file describes it.
    VMAF_MODEL_FLAGS_DEFAULT = 0,
    /// Lets scores leave the model's range, which is usually 0 to 100.
    VMAF_MODEL_FLAG_DISABLE_CLIP = 1,
    /// Applies the model's optional transform. In `vmaf_v0.6.1` it is the one for phone screens.
    VMAF_MODEL_FLAG_ENABLE_TRANSFORM = 2,
    /// Has no effect, as in libvmaf: a transform that the file enables is part of the model.
    VMAF_MODEL_FLAG_DISABLE_TRANSFORM = 4,
}

/// How a model is loaded. A NULL pointer to one stands for all zeros.
#[repr(C)]
pub struct VmafModelConfig {
    /// The name of the model's scores, which is copied. NULL stands for "vmaf". If two different
    /// models have one name, each still returns its own scores, and logs call the second `NAME_2`.
    pub name: *const c_char,
    /// `VmafModelFlags`, joined by `|`.
    pub flags: u64,
}

/// # Safety
/// `config` is NULL or valid, and so is its name.
unsafe fn configured(mut model: Model, config: *const VmafModelConfig) -> Model {
    model.warnings().iter().for_each(|warning| Logger::shared().warn(warning));
    for key in model.remove_unknown_options() {
        Logger::shared().warn(format_args!("the model's option {key:?} is unknown; it is ignored"));
    }
    // SAFETY: the caller vouches for a pointer that is not NULL.
    let Some(config) = (unsafe { config.as_ref() }) else { return model };
    // SAFETY: the caller vouches for the name too.
    if let Ok(name) = unsafe { text(config.name, "name") } {
        model = model.with_name(name);
    }
    let has = |flag: VmafModelFlags| config.flags & flag as u64 != 0;
    model
        .with_clip(!has(VmafModelFlags::VMAF_MODEL_FLAG_DISABLE_CLIP))
        .with_transform(has(VmafModelFlags::VMAF_MODEL_FLAG_ENABLE_TRANSFORM))
}

/// # Safety
/// As [`configured`], and `version` is NULL or a string.
unsafe fn builtin(config: *const VmafModelConfig, version: *const c_char) -> Result<Model> {
    // SAFETY: the caller vouches for both.
    unsafe { Ok(configured(Model::builtin(&text(version, "version")?)?, config)) }
}

/// # Safety
/// As [`configured`], and `path` is NULL or a string.
unsafe fn from_path(config: *const VmafModelConfig, path: *const c_char) -> Result<Model> {
    // SAFETY: the caller vouches for both.
    unsafe { Ok(configured(Model::from_path(file_path(path, "path")?)?, config)) }
}

/// Clients tell a collection from a model by this refusal.
fn load_single(
    slot: Option<&mut MaybeUninit<Option<Box<VmafModel>>>>,
    load: impl FnOnce() -> Result<Model>,
) -> c_int {
    status(|| {
        let (slot, model) = (cleared(slot, "model")?, load()?);
        if model.is_collection() {
            return Err(invalid("this model is a collection, for vmaf_model_collection_load"));
        }
        *slot = Some(Box::new(VmafModel(model)));
        Ok(())
    })
}

fn load_collection(
    main: Option<&mut MaybeUninit<Option<Box<VmafModel>>>>,
    collection: Option<&mut MaybeUninit<Option<Box<VmafModelCollection>>>>,
    load: impl FnOnce() -> Result<Model>,
) -> c_int {
    status(|| {
        let (main, collection) = (cleared(main, "model"), cleared(collection, "model_collection"));
        let (main, collection, model) = (main?, collection?, load()?);
        if !model.is_collection() {
            return Err(invalid("this model is not a collection; it is for vmaf_model_load"));
        }
        *main = Some(Box::new(VmafModel(model.without_bootstrap())));
        *collection = Some(Box::new(VmafModelCollection(model)));
        Ok(())
    })
}

/// Loads the built-in model that `version` names, such as "vmaf_v0.6.1", into `*model`.
///
/// The caller frees it with `vmaf_model_destroy`. After a failure, `*model` is NULL.
///
/// Returns 0, or `-EINVAL` if there is no such model or it is a collection.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vmaf_model_load(
    model: Option<&mut MaybeUninit<Option<Box<VmafModel>>>>,
    cfg: *mut VmafModelConfig,
    version: *const c_char,
) -> c_int {
    // SAFETY: both pointers are NULL or valid.
    load_single(model, || unsafe { builtin(cfg, version) })
}

/// As `vmaf_model_load`, from a JSON file.
///
/// Returns 0, or `-EINVAL` if the file cannot be read, is no model, or holds a collection.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vmaf_model_load_from_path(
    model: Option<&mut MaybeUninit<Option<Box<VmafModel>>>>,
    cfg: *mut VmafModelConfig,
    path: *const c_char,
) -> c_int {
    // SAFETY: both pointers are NULL or valid.
    load_single(model, || unsafe { from_path(cfg, path) })
}

/// Loads the built-in collection that `version` names, such as "vmaf_b_v0.6.3": its main model into
/// `*model`, and the rest into `*model_collection`.
///
/// The caller frees them with `vmaf_model_destroy` and `vmaf_model_collection_destroy`. After a
/// failure, both are NULL.
///
/// Returns 0, or `-EINVAL` if there is no such collection.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vmaf_model_collection_load(
    model: Option<&mut MaybeUninit<Option<Box<VmafModel>>>>,
    model_collection: Option<&mut MaybeUninit<Option<Box<VmafModelCollection>>>>,
    cfg: *mut VmafModelConfig,
    version: *const c_char,
) -> c_int {
    // SAFETY: both pointers are NULL or valid.
    load_collection(model, model_collection, || unsafe { builtin(cfg, version) })
}

/// As `vmaf_model_collection_load`, from a JSON file.
///
/// Returns 0, or `-EINVAL` if the file cannot be read or holds no collection.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vmaf_model_collection_load_from_path(
    model: Option<&mut MaybeUninit<Option<Box<VmafModel>>>>,
    model_collection: Option<&mut MaybeUninit<Option<Box<VmafModelCollection>>>>,
    cfg: *mut VmafModelConfig,
    path: *const c_char,
) -> c_int {
    // SAFETY: both pointers are NULL or valid.
    load_collection(model, model_collection, || unsafe { from_path(cfg, path) })
}

/// Changes all of `models` or none.
///
/// # Safety
/// `extractor` is NULL or a string, and `options` is as [`consume`] asks.
unsafe fn overload(
    models: &mut [&mut Model],
    extractor: *const c_char,
    options: *mut VmafFeatureDictionary,
) -> Result<()> {
    // SAFETY: the caller vouches for the string.
    let extractor = unsafe { text(extractor, "feature_name") }?;
    required((!options.is_null()).then_some(()), "opts_dict")?;
    let logger = Logger::shared();
    let change = |options: &VmafFeatureDictionary| {
        let Ok(named) = Feature::named(&extractor) else {
            logger.warn(format_args!("no extractor is called {extractor:?}; it is ignored"));
            return Ok(());
        };
        // libaom gives an invalid value to an extractor that its usual model lacks.
        if models[0].features()?.iter().all(|used| used.extractor() != named.extractor()) {
            return Ok(());
        }
        let mut copies: Vec<_> = models.iter().map(|model| Model::clone(model)).collect();
        options.apply(logger, |key, value| {
            copies.iter_mut().try_for_each(|model| model.overload(&extractor, key, value))
        })?;
        models.iter_mut().zip(copies).for_each(|(model, copy)| **model = copy);
        Ok(())
    };
    // SAFETY: the caller vouches for the dictionary.
    unsafe { consume(options, change) }
}

/// Sets options of the extractor `feature_name`, such as "vif", wherever the model uses it. Call
/// it before `vmaf_use_features_from_model`.
///
/// The options of an extractor that the model lacks are not read, and an unknown key gets a
/// warning. Success frees `opts_dict`; after a failure the caller still owns it, and the model is
/// unchanged.
///
/// Returns 0, or `-EINVAL` if an argument is NULL or a value is invalid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vmaf_model_feature_overload(
    model: Option<&mut VmafModel>,
    feature_name: *const c_char,
    opts_dict: *mut VmafFeatureDictionary,
) -> c_int {
    // SAFETY: both pointers are NULL or valid.
    status(|| unsafe { overload(&mut [&mut required(model, "model")?.0], feature_name, opts_dict) })
}

/// As `vmaf_model_feature_overload`, for a collection and its main model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vmaf_model_collection_feature_overload(
    model: Option<&mut VmafModel>,
    model_collection: Option<&mut Option<&mut VmafModelCollection>>,
    feature_name: *const c_char,
    opts_dict: *mut VmafFeatureDictionary,
) -> c_int {
    status(|| {
        let collection = model_collection.and_then(Option::as_deref_mut);
        let (main, rest) = (required(model, "model")?, required(collection, "model_collection")?);
        // SAFETY: both pointers are NULL or valid.
        unsafe { overload(&mut [&mut main.0, &mut rest.0], feature_name, opts_dict) }
    })
}

/// Frees a model. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_model_destroy(model: Option<Box<VmafModel>>) {
    drop(model);
}

/// Frees a collection, but not its main model. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_model_collection_destroy(
    model_collection: Option<Box<VmafModelCollection>>,
) {
    drop(model_collection);
}
