//! The library's errors as Python's exceptions.

use std::io::ErrorKind;

use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use vmaf::ComparisonError;
use vmaf::input::{Fault, InputError};

mod exceptions {
    pyo3::import_exception!(vmaf._errors, Error);
    pyo3::import_exception!(vmaf._errors, InputError);
    pyo3::import_exception!(vmaf._errors, MissingFileError);
}

pub fn bad_input(message: impl Into<String>) -> PyErr {
    exceptions::InputError::new_err(message.into())
}

pub trait Raise<T> {
    fn raise(self) -> PyResult<T>;
}

impl<T, E: Into<anyhow::Error>> Raise<T> for Result<T, E> {
    fn raise(self) -> PyResult<T> {
        self.map_err(|error| exception(error.into()))
    }
}

fn exception(error: anyhow::Error) -> PyErr {
    use vmaf::Error::{Cuda, Internal, NoGpu, NoThread, OutOfMemory, System};

    let message = format!("{error:#}");
    let cause = match error.downcast_ref() {
        Some(ComparisonError::Input(InputError { fault: Fault::Io(cause), .. }))
            if cause.kind() == ErrorKind::NotFound =>
        {
            return exceptions::MissingFileError::new_err(message);
        }
        Some(ComparisonError::Engine { cause, .. }) => Some(cause),
        _ => error.downcast_ref(),
    };
    match cause {
        Some(OutOfMemory { .. }) => PyMemoryError::new_err(message),
        Some(Cuda { .. } | Internal(_) | NoGpu(_) | NoThread { .. } | System { .. }) => {
            exceptions::Error::new_err(message)
        }
        _ => bad_input(message),
    }
}
