//! Scores arrays.

use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use vmaf::{Colour, ComparisonError, Levels, Live, Matrix};

use crate::array::{Array, Loan};
use crate::command::{Command, Findings};
use crate::error::{Raise, bad_input};
use crate::frames::{Description, Frames};
use crate::waiting::TURN;

/// About the pixels that are submitted between two looks at the clock: eight frames of 1080p.
const PIXELS_A_PUSH: usize = 17_000_000;
const MAX_FRAMES_A_PUSH: usize = 32;

/// The arrays of a frame or a batch, its pixel format, its depth, and its colour in FFmpeg's
/// numbers: range, matrix, transfer and primaries.
type Side<'py> = (Vec<Bound<'py, PyAny>>, Option<String>, Option<u32>, Option<[u8; 4]>);

#[pyclass(module = "vmaf._vmaf")]
pub struct Scorer {
    /// Never locked: Python's borrow of the scorer is the guard.
    live: Mutex<Live>,
    command: Py<Command>,
    matrix: Option<Matrix>,
}

#[pymethods]
impl Scorer {
    #[new]
    fn new(command: Py<Command>, matrix: Option<&str>) -> PyResult<Self> {
        let mut live = command.get().0.comparison(&[]).raise()?.live().raise()?;
        let matrix = matrix.map(matrix_named).transpose()?;
        matrix.inspect(|&matrix| live.expect_matrix(matrix));
        Ok(Self { live: Mutex::new(live), command, matrix })
    }

    /// With `is_whole`, no frames will follow these.
    fn push(
        &mut self,
        py: Python,
        sides: [Side; 2],
        may_be_batch: bool,
        is_whole: bool,
        progress: Option<Bound<PyAny>>,
    ) -> PyResult<()> {
        let mut loans = Vec::new();
        let reference = self.frames("reference", &sides[0], may_be_batch, &mut loans)?;
        let distorted = self.frames("distorted", &sides[1], may_be_batch, &mut loans)?;
        let (live, count) = (self.live(), reference.count());
        if distorted.count() != count {
            let found = distorted.count();
            let why =
                format!("distorted: expected {count} frames as in reference, and found {found}");
            return Err(bad_input(why));
        }
        if is_whole {
            live.expect_frames(count as u64);
        }
        let pixels = reference.format().width() * reference.format().height();
        let (at_once, mut done) = ((PIXELS_A_PUSH / pixels).clamp(1, MAX_FRAMES_A_PUSH), 0);
        while done < count {
            let push_for_a_turn = || -> anyhow::Result<()> {
                let started = Instant::now();
                while done < count && started.elapsed() < TURN {
                    // SAFETY: `sides` and `loans` hold the arrays, which have `count` frames.
                    let pair = |at| unsafe { Ok([reference.picture(at)?, distorted.picture(at)?]) };
                    let pairs = (done..count).take(at_once).map(pair);
                    let pairs = pairs.collect::<vmaf::Result<Vec<_>>>()?;
                    live.push(&pairs)?;
                    done += pairs.len();
                }
                Ok(())
            };
            py.detach(push_for_a_turn).raise()?;
            py.check_signals()?;
            progress.as_ref().map(|show| show.call1((done, count))).transpose()?;
        }
        Ok(())
    }

    fn completed<'py>(
        &mut self,
        py: Python<'py>,
        waits: bool,
    ) -> PyResult<Vec<Bound<'py, PyDict>>> {
        let live = self.live();
        let frames: Result<_, ComparisonError> = py.detach(|| live.completed(waits));
        let as_dict = |frame: vmaf::FrameScores| {
            let scores = PyDict::new(py);
            scores.set_item("frame", frame.index())?;
            frame.iter().try_for_each(|(label, score)| scores.set_item(label, score))?;
            Ok(scores)
        };
        frames.raise()?.into_iter().map(as_dict).collect()
    }

    fn finish(&mut self, py: Python) -> PyResult<Findings> {
        let command = self.command.clone_ref(py);
        let (command, live) = (&command.get().0, self.live());
        py.detach(|| Findings::new(command.conclude(live.finish()?)?)).raise()
    }
}

impl Scorer {
    fn live(&mut self) -> &mut Live {
        self.live.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    fn frames(
        &mut self,
        name: &'static str,
        (objects, pixel_format, depth, codes): &Side,
        may_be_batch: bool,
        loans: &mut Vec<Loan>,
    ) -> PyResult<Frames> {
        let pixel_format = pixel_format.as_deref().map(str::parse).transpose();
        let said = Description {
            name,
            pixel_format: pixel_format.map_err(|why| bad_input(format!("{name}: {why}")))?,
            depth: *depth,
            colour: codes.map(colour_of).unwrap_or_default(),
            matrix: self.matrix,
            may_be_batch,
        };
        let borrow = |object| {
            let (array, loan) = Array::borrow(object, self.live())?;
            loans.push(loan);
            Ok(array)
        };
        Frames::new(&objects.iter().map(borrow).collect::<PyResult<Vec<_>>>()?, &said)
    }
}

fn matrix_named(name: &str) -> PyResult<Matrix> {
    match &*name.to_ascii_lowercase().replace('.', "") {
        "bt601" => Ok(Matrix::Bt601),
        "bt709" => Ok(Matrix::Bt709),
        "bt2020" => Ok(Matrix::Bt2020),
        _ => Err(bad_input(format!(
            "expected the matrix bt601, bt709 or bt2020, and found {name:?}"
        ))),
    }
}

fn colour_of([range, matrix, transfer, primaries]: [u8; 4]) -> Colour {
    let levels = match range {
        1 => Some(Levels::Limited),
        2 => Some(Levels::Full),
        _ => None,
    };
    Colour { levels, ..Colour::from_h273(primaries, transfer, matrix) }
}
