//! NVIDIA's driver library, loaded at run time.
//!
//! `cudarc` gives the functions' types, but does not load them: it would take `libcuda.so` first,
//! which on a machine with the toolkit can be a stub that fails every call.

use std::ffi::CStr;
use std::sync::OnceLock;

use cudarc::driver::sys::{self, CUresult};
use libloading::Library;

use super::{call, status};
use crate::{Error, Result};

const NAME: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

fn library() -> Result<&'static Library> {
    static LIBRARY: OnceLock<Library> = OnceLock::new();
    if let Some(library) = LIBRARY.get() {
        return Ok(library);
    }
    // SAFETY: loading NVIDIA's driver library runs only its own initialisers.
    let library = unsafe { Library::new(NAME) };
    let library = library.map_err(|_| Error::NoGpu("NVIDIA's driver is not installed".into()))?;
    Ok(LIBRARY.get_or_init(|| library))
}

pub(crate) fn load_driver() -> Result<()> {
    library()?;
    // SAFETY: the call takes no pointer.
    unsafe { call!(cuInit(0)) }.map_err(|error| Error::NoGpu(error.to_string()))
}

pub(crate) fn check(call: &'static str, status: CUresult) -> Result<()> {
    if status == sys::CUresult::CUDA_SUCCESS {
        return Ok(());
    }
    let mut text = std::ptr::null();
    // SAFETY: the driver writes only to the local, and what it points that to is a static string.
    let cause = unsafe {
        let known = status!(cuGetErrorString(status, &mut text)) == CUresult::CUDA_SUCCESS;
        if known { CStr::from_ptr(text).to_string_lossy() } else { "failed".into() }
    };
    Err(Error::Cuda { call, cause: format!("{cause} ({status:?})") })
}

/// The type of one of `cudarc`'s functions.
pub(crate) trait Signature: Sized {
    /// The same with C's calling convention.
    type Foreign: Copy;

    /// The driver's function of this name and type. `found` keeps its address for the next call.
    ///
    /// # Safety
    /// `self` must be `cudarc`'s function of that name.
    unsafe fn resolve(
        self,
        name: &str,
        found: &OnceLock<Option<unsafe extern "C" fn()>>,
    ) -> Option<Self::Foreign> {
        let library = library().ok()?;
        // SAFETY: the library is never unloaded, and the caller vouches for the function's type.
        unsafe {
            let function = (*found.get_or_init(|| library.get(name).ok().map(|symbol| *symbol)))?;
            Some(std::mem::transmute_copy(&function))
        }
    }
}

/// Implements [`Signature`] for each number of parameters up to that given.
macro_rules! signatures {
    ($($first:ident $($rest:ident)*)?) => {
        impl<$($first, $($rest),*)?> Signature for unsafe fn($($first, $($rest),*)?) -> CUresult {
            type Foreign = unsafe extern "C" fn($($first, $($rest),*)?) -> CUresult;
        }
        $(signatures!($($rest)*);)?
    };
}
signatures!(A B C D E F G H I J K);
