//! Support vector regression in libsvm's text format.

use std::collections::HashMap;
use std::str::FromStr;

/// The most support vectors that one regression may have. Published ones have about 200.
const MAX_VECTORS: usize = 65_536;

/// The similarity of an input to a support vector.
#[derive(Clone, Copy, PartialEq)]
pub enum Kernel {
    Linear,
    Polynomial { gamma: f64, coef0: f64, degree: u16 },
    Radial { gamma: f64 },
    Sigmoid { gamma: f64, coef0: f64 },
}

impl Kernel {
    /// Its kind, and then its parameters.
    pub fn numbers(self) -> Vec<f64> {
        match self {
            Self::Linear => vec![0.0],
            Self::Polynomial { gamma, coef0, degree } => vec![1.0, gamma, coef0, degree.into()],
            Self::Radial { gamma } => vec![2.0, gamma],
            Self::Sigmoid { gamma, coef0 } => vec![3.0, gamma, coef0],
        }
    }

    pub fn evaluate(self, input: &[f64], vector: &[f64]) -> f64 {
        let pairs = || input.iter().zip(vector);
        let dot = || pairs().map(|(x, y)| x * y).sum::<f64>();
        match self {
            Self::Linear => dot(),
            Self::Polynomial { gamma, coef0, degree } => {
                (gamma * dot() + coef0).powi(degree.into())
            }
            Self::Radial { gamma } => {
                (-gamma * pairs().map(|(x, y)| (x - y) * (x - y)).sum::<f64>()).exp()
            }
            Self::Sigmoid { gamma, coef0 } => (gamma * dot() + coef0).tanh(),
        }
    }
}

/// A trained regression: the weighted sum of kernel values, less `rho`.
pub struct Svm {
    pub kernel: Kernel,
    pub rho: f64,
    /// Each support vector, after its weight.
    pub terms: Vec<(f64, Vec<f64>)>,
}

impl Svm {
    /// Reads a regression over `dimensions` inputs.
    pub fn parse(text: &str, dimensions: usize) -> Result<Self, String> {
        let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        let header = Header(
            (lines.by_ref().take_while(|&line| line != "SV"))
                .filter_map(|line| line.split_once(char::is_whitespace))
                .collect(),
        );
        let kind = header.text("svm_type")?;
        if !matches!(kind, "nu_svr" | "epsilon_svr") {
            return Err(format!("svm_type {kind:?} is not a regression"));
        }
        let count: usize = header.integer("total_sv")?;
        if count > MAX_VECTORS {
            return Err(format!("total_sv is {count}, and the limit is {MAX_VECTORS}"));
        }
        let terms = (lines.take(count).zip(1..))
            .map(|(line, number)| {
                parse_term(line, dimensions)
                    .map_err(|cause| format!("support vector {number}: {cause}"))
            })
            .collect::<Result<Vec<_>, _>>()?;
        if terms.len() < count {
            return Err(format!("total_sv is {count}, but {} vectors follow", terms.len()));
        }
        Ok(Self { kernel: header.kernel()?, rho: header.number("rho")?, terms })
    }
}

struct Header<'a>(HashMap<&'a str, &'a str>);

impl Header<'_> {
    fn text(&self, key: &str) -> Result<&str, String> {
        self.0.get(key).map(|value| value.trim()).ok_or_else(|| format!("{key} is missing"))
    }

    fn number(&self, key: &str) -> Result<f64, String> {
        finite(self.text(key)?).map_err(|cause| format!("{key}: {cause}"))
    }

    fn integer<T: FromStr>(&self, key: &str) -> Result<T, String> {
        let text = self.text(key)?;
        text.parse().map_err(|_| format!("{key} cannot be {text:?}"))
    }

    fn kernel(&self) -> Result<Kernel, String> {
        let (gamma, coef0) = (self.number("gamma"), self.number("coef0"));
        Ok(match self.text("kernel_type")? {
            "linear" => Kernel::Linear,
            "polynomial" => {
                Kernel::Polynomial { gamma: gamma?, coef0: coef0?, degree: self.integer("degree")? }
            }
            "rbf" => Kernel::Radial { gamma: gamma? },
            "sigmoid" => Kernel::Sigmoid { gamma: gamma?, coef0: coef0? },
            other => return Err(format!("kernel_type {other:?} cannot be applied to metrics")),
        })
    }
}

/// Reads `weight index:value ...`. Indices count from 1, and a value that is left out is 0.
fn parse_term(line: &str, dimensions: usize) -> Result<(f64, Vec<f64>), String> {
    let mut words = line.split_whitespace();
    let weight = finite(words.next().unwrap_or_default())?;
    let mut vector = vec![0.0; dimensions];
    for word in words {
        let (index, value) =
            word.split_once(':').ok_or_else(|| format!("{word:?} is not index:value"))?;
        let slot = (index.parse::<usize>().ok())
            .and_then(|index| vector.get_mut(index.checked_sub(1)?))
            .ok_or_else(|| format!("index {index:?} is not one of the {dimensions} features"))?;
        *slot = finite(value)?;
    }
    Ok((weight, vector))
}

fn finite(text: &str) -> Result<f64, String> {
    let number = text.parse::<f64>().ok().filter(|number| number.is_finite());
    number.ok_or_else(|| format!("{text:?} is not a finite number"))
}
