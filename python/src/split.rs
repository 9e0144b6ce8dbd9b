//! A comparison that is cut into parts, which travel as JSON.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::error::Raise;
use crate::outcome::Outcome;

#[pyclass(frozen, module = "vmaf._vmaf")]
pub struct Split(pub vmaf::Split);

#[pymethods]
impl Split {
    #[new]
    fn new(py: Python, json: &[u8]) -> PyResult<Self> {
        py.detach(|| serde_json::from_slice(json)).map(Self).raise()
    }

    #[getter]
    fn parts(&self) -> usize {
        self.0.parts()
    }

    #[getter]
    fn suits_gpus(&self) -> bool {
        self.0.suits_gpus()
    }

    #[getter]
    fn pairs(&self) -> Option<u64> {
        self.0.pairs()
    }

    fn merge(&self, py: Python, parts: Vec<PyBackedBytes>) -> PyResult<Vec<Outcome>> {
        let merge = || -> anyhow::Result<_> {
            let parts = parts.iter().map(|part| serde_json::from_slice(part));
            Ok(self.0.merge(parts.collect::<Result<_, _>>()?)?.into_iter().map(Outcome).collect())
        };
        py.detach(merge).raise()
    }
}
