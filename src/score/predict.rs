//! Model scores from stored features.

use std::ops::RangeInclusive;

use super::series::sampled;
use super::{ColumnId, Outlet, Rank, Scores, Series};
use crate::{Error, Model, Result};

/// A model, with the columns that it reads and writes.
#[derive(Clone, Debug)]
pub(super) struct Predictor {
    model: Model,
    inputs: Vec<String>,
    /// The main score first.
    outputs: Vec<ColumnId>,
}

impl Scores {
    /// The scores of a model that the scorer was given. Unlike [`Self::metric`], this tells apart
    /// two models of one name; in logs, the second is `name_2`.
    pub fn model(&self, model: &Model) -> Result<Series<'_>> {
        let predictor = self.predictors.iter().find(|predictor| predictor.model == *model);
        predictor.map(|p| self.series(p.outputs[0])).ok_or(Error::NoScores(model.name().into()))
    }

    /// Gives the model its columns, once. `suffixes` are those of the requests for its inputs.
    pub(crate) fn bind(&mut self, model: &Model, suffixes: &[String]) -> Result<usize> {
        if let Some(known) = self.predictors.iter().position(|p| p.model == *model) {
            return Ok(known);
        }
        let inputs = model.inputs().iter().zip(suffixes);
        let inputs = inputs.map(|(input, suffix)| Ok(Outlet::names(input.request()?.1, suffix).0));
        let inputs = inputs.collect::<Result<_>>()?;
        let name = self.name_for(model);
        let names = model.output_suffixes().into_iter().map(|suffix| format!("{name}{suffix}"));
        let outputs = names.map(|name| self.column(name.clone(), name, Rank::Model)).collect();
        self.predictors.push(Predictor { model: model.clone(), inputs, outputs });
        Ok(self.predictors.len() - 1)
    }

    /// A collection shares its name with its main model, and with nothing else.
    fn name_for(&self, model: &Model) -> String {
        let main = model.without_bootstrap();
        if let Some(twin) = self.predictors.iter().find(|p| p.model.without_bootstrap() == main) {
            return self.columns[twin.outputs[0]].name.clone();
        }
        let is_taken = |name: &String| {
            let mut outputs = self.predictors.iter().flat_map(|predictor| &predictor.outputs);
            let mut metrics = crate::feature::extractors().iter().flat_map(|e| e.metrics());
            outputs.any(|&column| self.columns[column].name == *name)
                || metrics.any(|metric| metric.name() == name || metric.label() == name)
        };
        let numbered = (2..).map(|number| format!("{}_{number}", model.name()));
        let mut names = std::iter::once(model.name().to_owned()).chain(numbered);
        names.find(|name| !is_taken(name)).expect("the numbers do not end")
    }

    /// Stores the scores of a bound model at `frame`, unless they are there.
    pub(crate) fn predict(&mut self, predictor: usize, frame: u32) -> Result<()> {
        let Predictor { model, inputs, outputs } = &self.predictors[predictor];
        if outputs.iter().all(|&column| self.columns[column].values.has(frame)) {
            return Ok(());
        }
        let features = inputs.iter().map(|name| match self.find(name) {
            Some(column) => self.series(column).at(frame),
            None => Err(Error::MissingScore { metric: name.clone(), frame }),
        });
        let scores = model.predict(&features.collect::<Result<Vec<_>>>()?);
        for (&column, score) in outputs.iter().zip(scores) {
            self.columns[column].values.put(frame, score)?;
        }
        Ok(())
    }

    /// Stores the scores of any model over a range, and gives its columns, the main score first.
    /// A range of one frame is scored even if subsampling skips it.
    pub(crate) fn predict_range(
        &mut self,
        model: &Model,
        suffixes: &[String],
        frames: RangeInclusive<u32>,
    ) -> Result<Vec<Series<'_>>> {
        let predictor = self.bind(model, suffixes)?;
        let step = if frames.start() == frames.end() { 1 } else { self.subsample };
        sampled(frames, step).try_for_each(|frame| self.predict(predictor, frame))?;
        Ok(self.predictors[predictor].outputs.iter().map(|&column| self.series(column)).collect())
    }
}
