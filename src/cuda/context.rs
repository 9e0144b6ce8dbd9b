//! A device and its context.

use std::collections::HashMap;
use std::ffi::{CStr, c_void};
use std::fmt;
use std::marker::PhantomData;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use cudarc::driver::sys;

use super::kernel::Compiling;
use super::{call, load_driver};
use crate::memory::lock;
use crate::{Error, Result};

/// A driver handle. The driver lets any thread use one.
#[derive(Debug)]
pub(super) struct Handle<T>(pub *mut T);

// SAFETY: the pointer is opaque, and every driver call is thread-safe.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

pub(super) struct Context {
    handle: Handle<sys::CUctx_st>,
    /// The device whose primary context this is, if it was retained here.
    retained: Option<sys::CUdevice>,
    /// By kernel name.
    pub modules: Mutex<HashMap<&'static str, Compiling>>,
    pub compilers: Mutex<Vec<JoinHandle<()>>>,
}

/// An NVIDIA GPU, of compute capability 7.5 or later. Clones share its compiled kernels.
///
/// ```
/// let mut builder = vmaf::Scorer::builder();
/// if let Ok(gpu) = vmaf::Gpu::open(0) {
///     builder = builder.gpu(gpu);
/// }
/// ```
#[derive(Clone)]
pub struct Gpu(pub(super) Arc<Context>);

impl Gpu {
    /// Opens the primary context of a device, counted from 0.
    pub fn open(ordinal: u32) -> Result<Self> {
        load_driver()?;
        let (mut device, mut context) = (0, null_mut());
        // SAFETY: the driver is loaded, and writes only to the two locals.
        unsafe {
            call!(cuDeviceGet(&mut device, ordinal as i32))
                .map_err(|error| Error::NoGpu(error.to_string()))?;
            call!(cuDevicePrimaryCtxRetain(&mut context, device))?;
        }
        Self::new(context, Some(device))
    }

    /// Works in the caller's `CUcontext`, which need not be current, and stays the caller's.
    ///
    /// # Safety
    /// `context` must be a valid `CUcontext` until this `Gpu`, its clones, and the scorers and
    /// pictures made with it are dropped.
    pub unsafe fn from_context(context: *mut c_void) -> Result<Self> {
        load_driver()?;
        Self::new(context.cast(), None)
    }

    fn new(context: sys::CUcontext, retained: Option<sys::CUdevice>) -> Result<Self> {
        let (modules, compilers) = Default::default();
        let gpu = Self(Arc::new(Context { handle: Handle(context), retained, modules, compilers }));
        let (major, minor) = gpu.capability()?;
        if (major, minor) < (7, 5) {
            let name = gpu.name()?;
            return Err(Error::NoGpu(format!(
                "{name} has compute capability {major}.{minor}, and 7.5 is the minimum"
            )));
        }
        Ok(gpu)
    }

    /// The device's product name.
    pub fn name(&self) -> Result<String> {
        let mut name = [0u8; 256];
        // SAFETY: the driver writes at most the length that it is given.
        unsafe { call!(cuDeviceGetName(name.as_mut_ptr().cast(), 255, self.device()?))? };
        Ok(CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned())
    }

    /// The `CUcontext`, for the caller's own driver calls.
    pub fn context(&self) -> *mut c_void {
        self.0.handle.0.cast()
    }

    /// The compute capability.
    pub(crate) fn capability(&self) -> Result<(i32, i32)> {
        use sys::CUdevice_attribute::*;
        let major = self.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        Ok((major, self.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?))
    }

    fn device(&self) -> Result<sys::CUdevice> {
        let (_current, mut device) = (self.enter()?, 0);
        // SAFETY: the driver writes only to the local.
        unsafe { call!(cuCtxGetDevice(&mut device))? };
        Ok(device)
    }

    fn attribute(&self, attribute: sys::CUdevice_attribute) -> Result<i32> {
        let mut value = 0;
        // SAFETY: the driver writes only to the local.
        unsafe { call!(cuDeviceGetAttribute(&mut value, attribute, self.device()?))? };
        Ok(value)
    }

    /// Makes the context current on this thread until the guard is dropped.
    pub(crate) fn enter(&self) -> Result<Current> {
        self.0.handle.enter()
    }

    /// Waits until the kernels loaded so far are compiled.
    pub(crate) fn await_kernels(&self) {
        self.0.await_kernels();
    }

    /// Frees a resource within the context. A drop has nobody to report a failure to.
    pub(super) fn release(&self, free: impl FnOnce() -> Result<()>) {
        let _ = self.enter().and_then(|_current| free());
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Gpu({:?})", self.context())
    }
}

impl Context {
    /// The handle for a compiling thread, which the context outlives.
    pub fn raw(&self) -> Handle<sys::CUctx_st> {
        Handle(self.handle.0)
    }

    fn await_kernels(&self) {
        let compilers = std::mem::take(&mut *lock(&self.compilers));
        compilers.into_iter().for_each(|thread| drop(thread.join()));
    }
}

impl Handle<sys::CUctx_st> {
    pub fn enter(&self) -> Result<Current> {
        // SAFETY: the context is retained, or the caller of `from_context` keeps it valid.
        unsafe { call!(cuCtxPushCurrent_v2(self.0))? };
        Ok(Current(PhantomData))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.await_kernels();
        if let Ok(_current) = self.handle.enter() {
            lock(&self.modules).clear();
        }
        if let Some(device) = self.retained {
            // SAFETY: this balances the retain in `open`, and nothing uses the context any more.
            let _ = unsafe { call!(cuDevicePrimaryCtxRelease_v2(device)) };
        }
    }
}

/// Restores the thread's earlier context when dropped.
pub(crate) struct Current(PhantomData<*mut ()>);

impl Drop for Current {
    fn drop(&mut self) {
        // SAFETY: this balances the push in `enter`, on the same thread.
        let _ = unsafe { call!(cuCtxPopCurrent_v2(&mut null_mut())) };
    }
}
