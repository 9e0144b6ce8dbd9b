//! Kernels, compiled from the embedded PTX when a job first needs them.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;
use std::ffi::{CStr, CString, c_void};
use std::marker::PhantomData;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex, OnceLock};

use bytemuck::NoUninit;
use cudarc::driver::sys;

use super::context::Handle;
use super::{Gpu, RawStream, call};
use crate::memory::lock;
use crate::{Error, Result};

/// Compiles PTX. `cuModuleLoadData` could too, but under a lock, so one kernel at a time.
struct Linker(sys::CUlinkState);

impl Linker {
    fn new() -> Result<Self> {
        let mut state = null_mut();
        // SAFETY: there are no options, and the driver writes only to the local.
        unsafe { call!(cuLinkCreate_v2(0, null_mut(), null_mut(), &mut state))? };
        Ok(Self(state))
    }

    fn compile(&mut self, ptx: &CStr, name: &CStr) -> Result<*const c_void> {
        let (kind, len) = (sys::CUjitInputType::CU_JIT_INPUT_PTX, ptx.count_bytes() + 1);
        let (text, name, mut binary) = (ptx.as_ptr().cast_mut().cast(), name.as_ptr(), null_mut());
        // SAFETY: the driver only reads the two strings, and writes only to the locals.
        unsafe {
            call!(cuLinkAddData_v2(self.0, kind, text, len, name, 0, null_mut(), null_mut()))?;
            call!(cuLinkComplete(self.0, &mut binary, &mut 0))?;
        }
        Ok(binary)
    }
}

impl Drop for Linker {
    fn drop(&mut self) {
        // SAFETY: the state is ours.
        let _ = unsafe { call!(cuLinkDestroy(self.0)) };
    }
}

/// One compiled kernel. Its context is current when it is dropped.
pub(super) struct Module {
    handle: Handle<sys::CUmod_st>,
    function: Handle<sys::CUfunc_st>,
}

impl Module {
    fn compile(ptx: String, name: &str) -> Result<Self> {
        let text = |text| CString::new(text).map_err(|error| Error::Internal(error.to_string()));
        let (ptx, name) = (text(ptx)?, text(name.to_owned())?);
        let mut module = Self { handle: Handle(null_mut()), function: Handle(null_mut()) };
        let mut linker = Linker::new()?;
        let binary = linker.compile(&ptx, &name)?;
        // SAFETY: the binary lives as long as the linker, the name ends in a zero, and the driver
        // writes only to the two handles.
        unsafe {
            call!(cuModuleLoadData(&mut module.handle.0, binary))?;
            call!(cuModuleGetFunction(&mut module.function.0, module.handle.0, name.as_ptr()))?;
        }
        Ok(module)
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        if !self.handle.0.is_null() {
            // SAFETY: the module is ours, and each `Kernel` keeps its context, and so it, alive.
            let _ = unsafe { call!(cuModuleUnload(self.handle.0)) };
        }
    }
}

/// A module that a thread may still be compiling.
pub(super) type Compiling = Arc<OnceLock<Result<Module>>>;

/// The first time in a process, a kernel compiles on a thread of its own, beside the job's others.
/// After that it is in the driver's cache, and loads on this thread: the driver never frees what
/// it allocates for each thread that loads a module.
fn start_compiling(gpu: &Gpu, ptx: &str, name: &'static str) -> Result<Compiling> {
    static COMPILED: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());

    let (module, alone, context) = (Compiling::default(), only_entry(ptx, name), gpu.0.raw());
    let promised = Arc::clone(&module);
    let compile = move || {
        promised.get_or_init(|| context.enter().and_then(|_current| Module::compile(alone, name)));
    };
    if lock(&COMPILED).insert(name) {
        let thread = std::thread::Builder::new().name("vmaf-compile".into()).spawn(compile);
        let refused = |cause| Error::NoThread { number: 1, wanted: 1, cause: Arc::new(cause) };
        lock(&gpu.0.compilers).push(thread.map_err(refused)?);
    } else {
        compile();
    }
    Ok(module)
}

/// A kernel whose one parameter is an `A`.
pub(crate) struct Kernel<A> {
    /// Dropped first, so that the context's own reference is the last.
    module: Compiling,
    _gpu: Gpu,
    argument: PhantomData<fn(A)>,
}

impl<A: NoUninit> Kernel<A> {
    /// The entry `name` of `ptx`. A `Gpu` keeps the first kernel that it loads under a name.
    pub fn load(gpu: &Gpu, ptx: &str, name: &'static str) -> Result<Self> {
        let module = match lock(&gpu.0.modules).entry(name) {
            Entry::Occupied(known) => Arc::clone(known.get()),
            Entry::Vacant(_) if !ptx.contains(&format!(" {name}_param_0[{}]", size_of::<A>())) => {
                return Err(Error::Internal(format!("no kernel {name} takes this argument")));
            }
            Entry::Vacant(slot) => Arc::clone(slot.insert(start_compiling(gpu, ptx, name)?)),
        };
        Ok(Self { module, _gpu: gpu.clone(), argument: PhantomData })
    }

    /// Queues a grid of blocks.
    ///
    /// # Safety
    /// All memory that the kernel reaches through `argument` must be valid until it has run, and
    /// so must the stream.
    pub unsafe fn launch(
        &self,
        stream: impl Into<RawStream>,
        grid: [usize; 3],
        block: [usize; 2],
        argument: &A,
    ) -> Result<()> {
        let ([x, y, z], [width, height]) = (grid.map(|n| n as u32), block.map(|n| n as u32));
        let function = self.module.wait().as_ref().map_err(Error::clone)?.function.0;
        let mut parameters = [std::ptr::from_ref(argument).cast_mut().cast()];
        // SAFETY: `load` checked the parameter's size, and the driver copies it during the call.
        unsafe {
            call!(cuLaunchKernel(
                function,
                x,
                y,
                z,
                width,
                height,
                1,
                0,
                stream.into().0,
                parameters.as_mut_ptr(),
                null_mut(),
            ))
        }
    }
}

/// `ptx` without its other kernels. The driver compiles all that it is given, and most kernels in
/// a file are variants that this job never runs.
fn only_entry(ptx: &str, name: &str) -> String {
    const ENTRY: &str = ".visible .entry ";
    let mut pieces = ptx.split(ENTRY);
    let mut kept = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        if piece.strip_prefix(name).is_some_and(|rest| rest.starts_with('(')) {
            kept.extend([ENTRY, piece]);
        } else {
            kept += after_body(piece);
        }
    }
    kept
}

fn after_body(entry: &str) -> &str {
    let mut depth = 0;
    let end = entry.bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        byte == b'}' && depth == 0
    });
    end.map_or("", |end| &entry[end + 1..])
}

#[cfg(test)]
mod tests {
    #[test]
    fn other_entries_are_cut_and_declarations_stay() {
        let ptx = "head\n.visible .entry ab(p)\n{ { x } }\n.func f\n.visible .entry a(p)\n{ y }\n";
        assert_eq!(super::only_entry(ptx, "a"), "head\n\n.func f\n.visible .entry a(p)\n{ y }\n");
    }
}
