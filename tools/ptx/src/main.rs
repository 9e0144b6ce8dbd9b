//! Compiles each `.cu` file named on the command line to a `.ptx` file beside it. The PTX is for
//! compute capability 7.5, or for 8.0 if the name ends in `_sm80`.
//!
//! NVRTC must be on the library path. `make ptx` provides the pinned version, whose output is
//! reproducible.

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

use cudarc::nvrtc::{CompileError, CompileOptions, compile_ptx_with_opts};

fn compile(source: &Path) -> Result<(), Box<dyn Error>> {
    let folder = source.parent().unwrap_or(Path::new("."));
    let is_for_sm80 = source.to_string_lossy().ends_with("_sm80.cu");
    let options = CompileOptions {
        arch: Some(if is_for_sm80 { "compute_80" } else { "compute_75" }),
        // A fused multiply-add rounds once, and so would not give the CPU's scores.
        fmad: Some(false),
        include_paths: vec![folder.display().to_string()],
        name: source.file_name().map(|name| name.display().to_string()),
        options: vec!["--std=c++17".to_owned()],
        ..CompileOptions::default()
    };
    match compile_ptx_with_opts(std::fs::read_to_string(source)?, options) {
        Ok(ptx) => Ok(std::fs::write(source.with_extension("ptx"), ptx.to_src())?),
        Err(CompileError::CompileError { log, .. }) => Err(log.to_string_lossy().into()),
        Err(error) => Err(error.into()),
    }
}

fn main() -> ExitCode {
    for source in std::env::args_os().skip(1) {
        if let Err(error) = compile(Path::new(&source)) {
            eprintln!("{}: {error}", source.display());
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
