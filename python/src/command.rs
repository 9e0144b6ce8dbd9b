//! The command's flags, and the work that they ask for.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use vmaf::cli::Session;
use vmaf::{Crew, Delegate, Pair, Returned};

use crate::error::Raise;
use crate::outcome::Outcome;
use crate::split::Split;
use crate::waiting::wait_for;

#[pyclass(frozen, module = "vmaf._vmaf")]
pub struct Command(pub vmaf::cli::Command);

/// A reference, an encode, its video track, its ladder and its tags.
type Row = (PathBuf, PathBuf, Option<usize>, Option<String>, BTreeMap<String, String>);

fn pair_of((reference, encode, track, ladder, tags): Row) -> Pair {
    let mut pair = Pair::new(reference, encode);
    (pair.track, pair.ladder, pair.tags) = (track, ladder, tags.into_iter().collect());
    pair
}

fn pairs_of(rows: Vec<Row>) -> Vec<Pair> {
    rows.into_iter().map(pair_of).collect()
}

/// The summary as JSON, the same as a table, each encode's outcome if it was kept, and warnings.
#[derive(IntoPyObject)]
pub struct Findings(String, String, Vec<Option<Outcome>>, Vec<String>);

impl Findings {
    pub fn new(found: vmaf::cli::Findings) -> anyhow::Result<Self> {
        let outcomes = found.outcomes.into_iter().map(|kept| kept.map(Outcome)).collect();
        Ok(Self(serde_json::to_string(&found.results)?, found.text, outcomes, found.warnings))
    }
}

#[pymethods]
impl Command {
    #[new]
    fn new(words: Vec<OsString>) -> PyResult<Self> {
        vmaf::cli::Command::parse(words).map(Self).raise()
    }

    /// The files that the comparison of `rows` reads, or with none, that of the flags.
    fn files(&self, rows: Vec<Row>) -> PyResult<Vec<PathBuf>> {
        self.0.files(&pairs_of(rows)).raise()
    }

    fn run(
        &self,
        py: Python,
        rows: Option<Vec<Row>>,
        keeps_outcomes: bool,
        journal: Option<PathBuf>,
        cluster: Option<Py<PyAny>>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Findings> {
        wait_for(py, progress.as_ref(), |watch| {
            let mut cluster = cluster.map(|object| Cluster { object, exception: None });
            let found = self.0.run(Session {
                pairs: rows.map(pairs_of),
                journal,
                keeps_outcomes,
                delegate: cluster.as_mut().map(|cluster| cluster as _),
                cancellation: watch.cancellation.clone(),
                observer: Box::new(watch.observer()),
            });
            match (found, cluster.and_then(|cluster| cluster.exception)) {
                (Err(_), Some(exception)) => Err(exception),
                (found, _) => found.and_then(Findings::new).raise(),
            }
        })
    }

    fn split<'py>(
        &self,
        py: Python<'py>,
        rows: Vec<Row>,
        cpus: usize,
        gpus: usize,
        parts: Option<usize>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let json = wait_for(py, None, |watch| {
            let comparison = self.0.comparison(&pairs_of(rows)).raise()?;
            let planned = comparison.cancellation(&watch.cancellation).plan();
            let split = planned.and_then(|planned| planned.split(Crew { cpus, gpus, parts }));
            serde_json::to_vec(&split.map_err(|error| self.0.advise(error)).raise()?).raise()
        })?;
        Ok(PyBytes::new(py, &json))
    }

    fn score_part<'py>(
        &self,
        py: Python<'py>,
        rows: Vec<Row>,
        split: &Split,
        part: usize,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let json = wait_for(py, None, |watch| {
            let comparison = self.0.comparison(&pairs_of(rows)).raise()?;
            let comparison = comparison.cancellation(&watch.cancellation).part(&split.0, part);
            serde_json::to_vec(&comparison.and_then(vmaf::Comparison::run).raise()?).raise()
        })?;
        Ok(PyBytes::new(py, &json))
    }
}

/// A `vmaf._cluster.Cluster`.
struct Cluster {
    object: Py<PyAny>,
    /// The latest, so that a run that ends with it raises it as it was.
    exception: Option<PyErr>,
}

impl Cluster {
    fn keep(&mut self, py: Python, exception: PyErr) -> String {
        self.exception.insert(exception).value(py).to_string()
    }
}

impl Delegate for Cluster {
    fn submit(&mut self, ticket: usize, pairs: &[Pair]) -> Result<(), String> {
        let row = |pair: &Pair| {
            let [reference, encode] = pair.paths().map(PathBuf::into_os_string);
            (reference, encode, pair.track, pair.ladder.clone(), BTreeMap::<String, String>::new())
        };
        let rows: Vec<_> = pairs.iter().map(row).collect();
        Python::attach(|py| {
            let submitted = self.object.call_method1(py, "submit", (ticket, rows));
            submitted.map(drop).map_err(|exception| self.keep(py, exception))
        })
    }

    fn poll(&mut self) -> Result<Option<Returned>, String> {
        Python::attach(|py| {
            let polled = self.object.bind(py).call_method0("poll");
            let polled =
                polled.and_then(|polled| polled.extract::<Option<(usize, Bound<PyAny>)>>());
            let Some((ticket, answer)) = polled.map_err(|exception| self.keep(py, exception))?
            else {
                return Ok(None);
            };
            let outcomes = match answer.extract::<Vec<Py<Outcome>>>() {
                Ok(outcomes) => Ok(outcomes.iter().map(|one| one.get().0.clone()).collect()),
                Err(_) => Err(self.keep(py, PyErr::from_value(answer))),
            };
            Ok(Some((ticket, outcomes)))
        })
    }
}
