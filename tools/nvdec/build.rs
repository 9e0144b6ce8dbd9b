//! Makes bindings from the headers in `$NV_CODEC_HEADERS`. Without it there is nothing to check.

use std::path::Path;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-env-changed=NV_CODEC_HEADERS");
    println!("cargo::rustc-check-cfg=cfg(headers)");
    let Ok(folder) = std::env::var("NV_CODEC_HEADERS") else { return Ok(()) };
    let bindings = bindgen::builder()
        .header(format!("{folder}/ffnvcodec/dynlink_cuda.h"))
        .header(format!("{folder}/ffnvcodec/dynlink_nvcuvid.h"))
        .allowlist_item("_?(CUVID|CUvideo|cuvid|cudaVideo).*")
        .prepend_enum_name(false)
        .generate()?;
    bindings.write_to_file(Path::new(&std::env::var("OUT_DIR")?).join("headers.rs"))?;
    println!("cargo::rustc-cfg=headers");
    Ok(())
}
