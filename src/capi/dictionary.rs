//! Options as text.

use std::ffi::{c_char, c_int};

use super::arguments::{required, text};
use super::log::{Logger, status};
use crate::{Error, Result};

/// The options of an extractor, as keys and values. NULL is the empty dictionary.
#[derive(Default)]
pub struct VmafFeatureDictionary {
    entries: Vec<(String, String)>,
}

/// Lends the dictionary to `work`, and frees it if that succeeds.
///
/// # Safety
/// `dictionary` is NULL, or came from [`vmaf_feature_dictionary_set`] and has not been freed.
pub(super) unsafe fn consume<T>(
    dictionary: *mut VmafFeatureDictionary,
    work: impl FnOnce(&VmafFeatureDictionary) -> Result<T>,
) -> Result<T> {
    // SAFETY: the caller vouches for a pointer that is not NULL.
    let Some(options) = (unsafe { dictionary.as_ref() }) else {
        return work(&VmafFeatureDictionary::default());
    };
    let outcome = work(options)?;
    // SAFETY: the pointer is a `Box`'s, and success makes it ours.
    drop(unsafe { Box::from_raw(dictionary) });
    Ok(outcome)
}

impl VmafFeatureDictionary {
    /// Gives each entry to `set`. A key that the extractor lacks gets only a warning.
    pub(super) fn apply(
        &self,
        logger: Logger,
        mut set: impl FnMut(&str, &str) -> Result<()>,
    ) -> Result<()> {
        for (key, value) in &self.entries {
            match set(key, value) {
                Err(unknown @ Error::UnknownOption { .. }) => {
                    logger.warn(format_args!("{unknown}; it is ignored"));
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }
}

/// Sets `key` to `val`, in place of any earlier value. Both strings are copied.
///
/// If `*dict` is NULL, a dictionary is made. The caller owns it until a call that takes it succeeds.
///
/// Returns 0, or `-EINVAL` if an argument is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vmaf_feature_dictionary_set(
    dict: Option<&mut Option<Box<VmafFeatureDictionary>>>,
    key: *const c_char,
    val: *const c_char,
) -> c_int {
    status(|| {
        // SAFETY: both are NULL or strings.
        let (key, value) = unsafe { (text(key, "key")?, text(val, "val")?) };
        let entries = &mut required(dict, "dict")?.get_or_insert_default().entries;
        entries.retain(|(known, _)| *known != key);
        entries.push((key.into_owned(), value.into_owned()));
        Ok(())
    })
}

/// Frees `*dict`, which may be NULL, and sets it to NULL.
///
/// Returns 0, or `-EINVAL` if `dict` is NULL.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_feature_dictionary_free(
    dict: Option<&mut Option<Box<VmafFeatureDictionary>>>,
) -> c_int {
    status(|| required(dict, "dict").map(|dictionary| *dictionary = None))
}
