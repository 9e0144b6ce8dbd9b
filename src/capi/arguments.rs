//! Checks on what C passes in.

use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_int};
use std::mem::MaybeUninit;
use std::path::PathBuf;

use bytemuck::CheckedBitPattern;

use crate::{Error, Result};

pub(super) fn invalid(why: impl Into<String>) -> Error {
    Error::InvalidArgument(why.into())
}

/// What a pointer that must not be NULL points to.
pub(super) fn required<T>(pointer: Option<T>, name: &str) -> Result<T> {
    pointer.ok_or_else(|| invalid(format!("{name} is NULL")))
}

/// The pointer that C wants set: to the result, or to NULL after a failure.
pub(super) fn cleared<'a, T>(
    slot: Option<&'a mut MaybeUninit<Option<Box<T>>>>,
    name: &str,
) -> Result<&'a mut Option<Box<T>>> {
    Ok(required(slot, name)?.write(None))
}

/// The integer that C passed as an enum.
pub(super) fn integer<E: CheckedBitPattern>(value: &MaybeUninit<E>) -> c_int {
    const { assert!(size_of::<E>() == size_of::<c_int>()) };
    // SAFETY: C has written an integer of that size there.
    unsafe { value.as_ptr().cast::<c_int>().read() }
}

/// An enum from C, which can hold any integer.
pub(super) fn enumerator<E: CheckedBitPattern>(value: MaybeUninit<E>) -> Option<E> {
    bytemuck::checked::try_cast(integer(&value)).ok()
}

/// # Safety
/// `pointer` is NULL, or a string that lives for `'a`.
unsafe fn c_string<'a>(pointer: *const c_char, name: &str) -> Result<&'a CStr> {
    // SAFETY: it is not NULL, so the caller vouches for it.
    required((!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }), name)
}

/// # Safety
/// `pointer` is NULL, or a string that lives for `'a`.
pub(super) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<Cow<'a, str>> {
    // SAFETY: the caller's promise is the same.
    unsafe { c_string(pointer, name) }.map(CStr::to_string_lossy)
}

/// On Unix a path is any bytes; elsewhere it is UTF-8.
///
/// # Safety
/// `pointer` is NULL or a string.
pub(super) unsafe fn file_path(pointer: *const c_char, name: &str) -> Result<PathBuf> {
    // SAFETY: the caller's promise is the same.
    let path = unsafe { c_string(pointer, name) }?;
    #[cfg(unix)]
    let path: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(path.to_bytes());
    #[cfg(not(unix))]
    let path = path.to_string_lossy().into_owned();
    Ok(path.into())
}
