//! The scores of one encode.

use std::path::PathBuf;

use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};
use vmaf::{LogFormat, LogOptions, Pick, Precision, Report, Series, Summary};

use crate::command::Command;
use crate::error::{Raise, bad_input};

#[pyclass(frozen, module = "vmaf._vmaf")]
pub struct Outcome(pub vmaf::Outcome);

#[pymethods]
impl Outcome {
    #[new]
    fn from_part(py: Python, part: &[u8]) -> PyResult<Self> {
        py.detach(|| serde_json::from_slice(part)).map(Self).raise()
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<(Bound<'py, PyType>, (Vec<u8>,))> {
        let outcome = &this.get().0;
        Ok((this.get_type(), (this.py().detach(|| serde_json::to_vec(outcome)).raise()?,)))
    }

    fn labels(&self) -> Vec<&str> {
        self.0.scores().metrics().map(|series| series.label()).collect()
    }

    /// As `i64`.
    fn frames<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        packed(py, self.0.scores().frames().map(|frame| i64::from(frame).to_ne_bytes()))
    }

    /// The reference frame that each shows, as `i64`.
    fn reference_frames<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        let shown = |frame: u32| self.0.pairing().reference_of(frame.into()).unwrap_or(u64::MAX);
        packed(py, self.0.scores().frames().map(|frame| shown(frame).to_ne_bytes()))
    }

    /// As `f64`, with NaN for a frame that lacks one.
    fn scores<'py>(&self, py: Python<'py>, metric: &str) -> PyResult<Bound<'py, PyBytes>> {
        let series = self.series(metric)?;
        let score = |frame| series.get(frame).unwrap_or(f64::NAN).to_ne_bytes();
        Ok(packed(py, self.0.scores().frames().map(score)))
    }

    fn pool(&self, metric: &str, method: &str) -> PyResult<f64> {
        self.series(metric)?.pool(method.parse().map_err(bad_input)?).raise()
    }

    fn aggregates(&self) -> Vec<(&str, f64)> {
        self.0.scores().aggregates().iter().map(|one| (one.name(), one.value())).collect()
    }

    fn backend(&self) -> &str {
        self.0.backend()
    }

    fn save_log(&self, py: Python, path: PathBuf, decimals: Option<u8>) -> PyResult<()> {
        let precision = decimals.map_or(Precision::Full, Precision::Decimals);
        let options = LogOptions { precision, ..LogFormat::of_path(&path).raise()?.into() };
        py.detach(|| self.0.scores().save_log(path, options)).raise()
    }
}

impl Outcome {
    /// By its name in logs, or by the title that the summary gives a model.
    fn series(&self, metric: &str) -> PyResult<Series<'_>> {
        let titled = || Some(self.0.metrics().find(|known| known.title == metric)?.series);
        self.0.scores().metric(metric).ok().or_else(titled).ok_or_else(|| {
            let known = self.labels().join(", ");
            PyKeyError::new_err(format!("there are no scores for {metric}, only for {known}"))
        })
    }
}

fn packed<'py>(
    py: Python<'py>,
    items: impl Iterator<Item = [u8; 8]> + Send,
) -> Bound<'py, PyBytes> {
    PyBytes::new(py, py.detach(|| items.collect::<Vec<_>>()).as_flattened())
}

fn copies(outcomes: &[Py<Outcome>]) -> Vec<vmaf::Outcome> {
    outcomes.iter().map(|outcome| outcome.get().0.clone()).collect()
}

#[pyfunction]
pub fn table(py: Python, outcomes: Vec<Py<Outcome>>) -> String {
    py.detach(|| Summary(&copies(&outcomes)).to_string())
}

#[pyfunction]
pub fn plot(py: Python, outcomes: Vec<Py<Outcome>>) -> PyResult<Vec<u8>> {
    let mut svg = Vec::new();
    py.detach(|| vmaf::write_plot(&copies(&outcomes), &mut svg))?;
    Ok(svg)
}

/// The page under the gates of `command`, and why any pictures are missing.
#[pyfunction]
pub fn report(
    py: Python,
    outcomes: Vec<Py<Outcome>>,
    command: &Command,
    path: Option<PathBuf>,
) -> PyResult<(String, Vec<String>)> {
    py.detach(|| {
        let report = Report::judged(&copies(&outcomes), &command.0.gates()).raise()?;
        path.map(|path| report.save(path)).transpose().raise()?;
        Ok((report.html().into(), report.omissions().into()))
    })
}

#[pyfunction]
pub fn save_maps(
    py: Python,
    outcomes: Vec<Py<Outcome>>,
    folder: PathBuf,
    frames: Option<&str>,
) -> PyResult<Vec<PathBuf>> {
    let pick = frames.map_or(Ok(Pick::default()), str::parse).map_err(bad_input)?;
    py.detach(|| vmaf::save_maps(&copies(&outcomes), &pick, folder)).raise()
}
