//! NVIDIA's decoding library, loaded when it is first needed.

use std::ffi::{c_int, c_void};
use std::sync::LazyLock;

use super::Failure;
use super::sys::*;

const NAME: &str = if cfg!(windows) { "nvcuvid.dll" } else { "libnvcuvid.so.1" };

/// A parser or a decoder.
pub type Handle = *mut c_void;

/// Declares the functions. Each becomes a method that names itself if it fails.
macro_rules! functions {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {
        #[allow(non_snake_case)]
        pub struct Library {
            $($name: unsafe extern "system" fn($($type),*) -> c_int,)*
            _loaded: libloading::Library,
        }

        #[allow(non_snake_case)]
        impl Library {
            fn load() -> Result<Self, libloading::Error> {
                // SAFETY: loading NVIDIA's library runs only its own initialisers. The functions
                // have these types in its headers, and it stays loaded beside them.
                unsafe {
                    let loaded = libloading::Library::new(NAME)?;
                    Ok(Self { $($name: *loaded.get(stringify!($name))?,)* _loaded: loaded })
                }
            }

            $(
                /// # Safety
                /// As NVIDIA documents for the function.
                pub unsafe fn $name(&self, $($argument: $type),*) -> Result<(), Failure> {
                    // SAFETY: the caller's promise.
                    match unsafe { (self.$name)($($argument),*) } {
                        0 => Ok(()),
                        code => Err(Failure::unsupported(format!(
                            "{} failed with CUDA error {code}",
                            stringify!($name)
                        ))),
                    }
                }
            )*
        }
    };
}

functions! {
    cuvidGetDecoderCaps(caps: &mut CUVIDDECODECAPS);
    cuvidCreateDecoder(decoder: &mut Handle, info: &mut CUVIDDECODECREATEINFO);
    cuvidDestroyDecoder(decoder: Handle);
    cuvidDecodePicture(decoder: Handle, picture: &mut CUVIDPICPARAMS);
    cuvidGetDecodeStatus(decoder: Handle, index: c_int, status: &mut CUVIDGETDECODESTATUS);
    cuvidMapVideoFrame64(
        decoder: Handle, index: c_int, address: &mut u64, pitch: &mut u32, how: &mut CUVIDPROCPARAMS
    );
    cuvidUnmapVideoFrame64(decoder: Handle, address: u64);
    cuvidCreateVideoParser(parser: &mut Handle, parameters: &mut CUVIDPARSERPARAMS);
    cuvidParseVideoData(parser: Handle, packet: &mut CUVIDSOURCEDATAPACKET);
    cuvidDestroyVideoParser(parser: Handle);
}

pub fn library() -> Result<&'static Library, Failure> {
    static LIBRARY: LazyLock<Result<Library, libloading::Error>> = LazyLock::new(Library::load);
    LIBRARY.as_ref().map_err(|error| Failure::unsupported(format!("cannot load {NAME}: {error}")))
}
