//! `vmaf._vmaf`, the extension module. It turns Python's objects into the library's and back, and
//! releases the GIL around all work. `vmaf/_vmaf.pyi` has its signatures.

mod array;
mod command;
mod error;
mod frames;
mod gpus;
mod outcome;
mod pixel_format;
mod scorer;
mod split;
mod waiting;

#[pyo3::pymodule]
mod _vmaf {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::command::Command;
    #[pymodule_export]
    use crate::outcome::{Outcome, plot, report, save_maps, table};
    #[pymodule_export]
    use crate::scorer::Scorer;
    #[pymodule_export]
    use crate::split::Split;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn main(py: Python, words: Vec<OsString>) -> u8 {
        py.detach(|| vmaf::cli::main(words))
    }

    #[pyfunction]
    fn flags() -> Vec<String> {
        vmaf::cli::Command::flags()
    }

    #[pyfunction]
    fn models() -> Vec<&'static str> {
        vmaf::Model::builtin_names().collect()
    }

    #[pyfunction]
    fn features() -> Vec<&'static str> {
        vmaf::feature::extractors().iter().map(|extractor| extractor.name()).collect()
    }
}
