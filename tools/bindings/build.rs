//! Makes the bindings. The linker must be able to find the library.

use std::path::Path;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let bindings = bindgen::builder()
        .header("../../include/libvmaf/libvmaf_cuda.h")
        .allowlist_item("(vmaf|Vmaf|VMAF).*")
        .derive_default(true)
        .parse_callbacks(Box::new(bindgen::CargoCallbacks::new()))
        .generate()?;
    bindings.write_to_file(Path::new(&std::env::var("OUT_DIR")?).join("bindings.rs"))?;
    println!("cargo::rustc-link-lib=vmaf");
    Ok(())
}
