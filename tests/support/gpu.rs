//! The GPU for tests.

use std::io::Write;
use std::sync::LazyLock;

use vmaf::Gpu;

/// The first GPU. Without one the test says that it is skipped, or fails if `VMAF_REQUIRE_GPU` is set.
pub fn gpu_or_skip() -> Option<Gpu> {
    static GPU: LazyLock<vmaf::Result<Gpu>> = LazyLock::new(|| Gpu::open(0));
    if let Err(error) = &*GPU {
        assert!(std::env::var_os("VMAF_REQUIRE_GPU").is_none(), "{error}");
        let test = std::thread::current().name().unwrap_or("a test").to_owned();
        // The harness hides what `eprintln!` prints in a test that passes.
        writeln!(std::io::stderr(), "skipped on the GPU: {test}: {error}").unwrap();
    }
    GPU.clone().ok()
}
