//! Drives any `libvmaf.so.3` through its C interface, as FFmpeg does.

use std::ffi::{CString, c_char, c_int, c_uint, c_void};
use std::path::Path;
use std::ptr::{null, null_mut};

use libloading::Library;
use vmaf::{Layout, Picture};

type Handle = *mut c_void;

#[repr(C)]
struct Configuration {
    log_level: c_int,
    threads: c_uint,
    subsample: c_uint,
    cpumask: u64,
    gpumask: u64,
}

#[repr(C)]
struct ModelConfig {
    name: *const c_char,
    flags: u64,
}

#[derive(Default)]
#[repr(C)]
struct CPicture {
    layout: c_int,
    depth: c_uint,
    sizes: [c_uint; 6],
    stride: [usize; 3],
    data: [*mut u8; 3],
    private: [Handle; 2],
}

/// Calls a function that returns 0 on success.
macro_rules! call {
    ($library:expr, $name:ident($($argument:expr => $type:ty),*)) => {{
        // SAFETY: the types are those of libvmaf's header, and the arguments outlive the call.
        let status = unsafe {
            let name = stringify!($name);
            $library.get::<unsafe extern "C" fn($($type),*) -> c_int>(name).unwrap()($($argument),*)
        };
        assert_eq!(status, 0, stringify!($name));
    }};
}

#[cfg(feature = "cuda")]
mod cuda;
#[cfg(feature = "cuda")]
#[allow(unused_imports, reason = "only the benchmark drives a peer's GPU")]
pub use cuda::DeviceFrames;

fn text(text: &str) -> CString {
    CString::new(text).unwrap()
}

fn pixel_format(layout: Layout) -> c_int {
    match layout {
        Layout::Yuv420 => 1,
        Layout::Yuv422 => 2,
        Layout::Yuv444 => 3,
        Layout::Yuv400 => 4,
    }
}

pub struct Peer(Library);

impl Peer {
    pub fn load(path: impl AsRef<Path>) -> Self {
        // SAFETY: the user names a libvmaf, whose initialisers are harmless.
        Self(unsafe { Library::new(path.as_ref()) }.unwrap())
    }

    pub fn open(&self, threads: usize, cpumask: u64) -> Context<'_> {
        let settings = Configuration {
            log_level: 1,
            threads: threads as _,
            subsample: 1,
            cpumask,
            gpumask: 0,
        };
        let mut handle = null_mut();
        call!(self.0, vmaf_init(&mut handle => *mut Handle, settings => Configuration));
        Context { library: &self.0, handle, models: Vec::new(), frames: 0 }
    }
}

pub struct Context<'a> {
    library: &'a Library,
    handle: Handle,
    models: Vec<Handle>,
    frames: c_uint,
}

impl Context<'_> {
    /// The model's scores take the name of its version.
    pub fn use_model(&mut self, version: &str) {
        let (version, mut model) = (text(version), null_mut());
        let config = ModelConfig { name: version.as_ptr(), flags: 0 };
        call!(self.library, vmaf_model_load(
            &mut model => *mut Handle, &config => *const ModelConfig, config.name => *const c_char
        ));
        call!(self.library, vmaf_use_features_from_model(self.handle => Handle, model => Handle));
        self.models.push(model);
    }

    /// `feature` is a name, then any `:key=value`.
    pub fn use_feature(&mut self, feature: &str) {
        let mut parts = feature.split(':');
        let (name, mut options) = (text(parts.next().unwrap()), null_mut());
        for (key, value) in parts.map(|part| part.split_once('=').unwrap()) {
            let (key, value) = (text(key), text(value));
            call!(self.library, vmaf_feature_dictionary_set(
                &mut options => *mut Handle, key.as_ptr() => *const c_char, value.as_ptr() => *const c_char
            ));
        }
        call!(self.library, vmaf_use_feature(
            self.handle => Handle, name.as_ptr() => *const c_char, options => Handle
        ));
    }

    /// Copies the reference and the distorted picture into the library's own, and submits them.
    pub fn push(&mut self, pictures: &[Picture; 2]) {
        self.submit(pictures.each_ref().map(|picture| self.copy(picture)));
    }

    fn submit(&mut self, [mut reference, mut distorted]: [CPicture; 2]) {
        call!(self.library, vmaf_read_pictures(
            self.handle => Handle,
            &mut reference => *mut CPicture,
            &mut distorted => *mut CPicture,
            self.frames => c_uint
        ));
        self.frames += 1;
    }

    fn copy(&self, source: &Picture) -> CPicture {
        let (format, mut picture) = (source.format(), CPicture::default());
        call!(self.library, vmaf_picture_alloc(
            &mut picture => *mut CPicture,
            pixel_format(format.layout()) => c_int,
            format.depth() => c_uint,
            format.width() as _ => c_uint,
            format.height() as _ => c_uint
        ));
        for plane in 0..format.planes() {
            for (y, row) in super::byte_rows(source, plane).into_iter().enumerate() {
                let target = picture.data[plane].wrapping_add(y * picture.stride[plane]);
                // SAFETY: the library allocated a picture of this format.
                unsafe { target.copy_from_nonoverlapping(row.as_ptr(), row.len()) };
            }
        }
        picture
    }

    /// Ends the video, and returns the mean score of each model.
    pub fn finish(&mut self) -> Vec<f64> {
        call!(self.library, vmaf_read_pictures(
            self.handle => Handle, null() => *const CPicture, null() => *const CPicture, 0 => c_uint
        ));
        let mean = |&model: &Handle| {
            let mut score = 0.0;
            call!(self.library, vmaf_score_pooled(
                self.handle => Handle,
                model => Handle,
                3 => c_int,
                &mut score => *mut f64,
                0 => c_uint,
                self.frames - 1 => c_uint
            ));
            score
        };
        self.models.iter().map(mean).collect()
    }

    pub fn score(&self, metric: &str, frame: u32) -> f64 {
        let (metric, mut score) = (text(metric), 0.0);
        call!(self.library, vmaf_feature_score_at_index(
            self.handle => Handle, metric.as_ptr() => *const c_char, &mut score => *mut f64, frame => c_uint
        ));
        score
    }

    /// The log, as CSV.
    pub fn log(&self) -> String {
        let log = tempfile::NamedTempFile::new().unwrap();
        let path = text(log.path().to_str().unwrap());
        call!(self.library, vmaf_write_output(
            self.handle => Handle, path.as_ptr() => *const c_char, 3 => c_int
        ));
        std::fs::read_to_string(log.path()).unwrap()
    }
}

impl Drop for Context<'_> {
    fn drop(&mut self) {
        call!(self.library, vmaf_close(self.handle => Handle));
        for &model in &self.models {
            // SAFETY: the model is ours, and its context is closed.
            unsafe {
                self.library.get::<unsafe extern "C" fn(Handle)>("vmaf_model_destroy").unwrap()(
                    model,
                );
            }
        }
    }
}
