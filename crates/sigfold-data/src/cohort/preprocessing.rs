//! The preprocessing steps that are fitted on samples, and so are refitted in each fold.

use std::collections::HashMap;

use sigfold_stats::Matrix;

use super::{Cohort, CohortSettings};
use crate::{
    BatchRemoval, Diagnostics, Error, Expression, Factor, Normaliser, Result, design::Design,
};

/// The unfitted steps, and their input expression with all the genes that they use.
#[derive(Clone, Debug)]
pub(super) struct Preprocessor {
    input: Expression,
    /// The per-sample normalisation, if it must be applied after each fold's probe selection.
    per_sample_step: Option<Normaliser>,
    normaliser: Option<Normaliser>,
    batches: Option<(BatchRemoval, Factor)>,
}

/// The steps as fitted on the training samples, and their result for every sample.
#[derive(Clone, Debug)]
pub struct FittedPreprocessor {
    /// The cohort's genes × all its samples.
    pub values: Matrix,
    /// The normalisation, if it has fitted parameters.
    pub normaliser: Option<Normaliser>,
    /// The corrections of the cohort's genes.
    pub batches: Option<BatchRemoval>,
    uncorrected_count: usize,
}

impl Preprocessor {
    /// Returns `None` if no step needs fitting. Normalises `expression` and applies the steps as
    /// fitted on all samples, for the analyses that have no folds.
    pub(super) fn new(
        settings: &CohortSettings,
        normaliser: Option<&Normaliser>,
        design: &Design,
        expression: &mut Expression,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<Self>> {
        let has_probes = !expression.probe_alternatives().is_empty();
        let unnormalised = has_probes.then(|| expression.clone());
        normaliser.map_or(Ok(()), |normaliser| normaliser.normalise_samples(expression))?;
        let per_sample_step = normaliser.filter(|_| has_probes).cloned();
        let normaliser = normaliser.filter(|normaliser| normaliser.needs_fitting()).cloned();
        let batches = match (&settings.batch, settings.batch_method) {
            (None, Some(_)) => {
                return Err(Error::new("there are no batches", "Name their column with --batch.")
                    .with_location("--batch-method"));
            }
            (None, None) if normaliser.is_none() && !has_probes => return Ok(None),
            (None, None) => None,
            (Some(name), method) => {
                let column = design.table.require_column(name, "--batch")?;
                let unfitted = BatchRemoval {
                    column: column.name().to_owned(),
                    method: method.unwrap_or_default(),
                    batches: Vec::new(),
                    is_required: false,
                };
                Some((unfitted, column.to_factor()))
            }
        };
        let input = unnormalised.unwrap_or_else(|| expression.clone());
        let preprocessor = Self { input, per_sample_step, normaliser, batches };
        let all_sample_indices: Vec<usize> = (0..expression.samples().len()).collect();
        let fitted = preprocessor.fit(&all_sample_indices, expression.genes());
        if let Some((removal, (_, labels))) =
            fitted.batches.as_ref().zip(preprocessor.batches.as_ref())
        {
            if removal.batches.is_empty() {
                let hint = "Name a column that puts the samples in a few groups.";
                return Err(Error::new("there are not two batches of at least 3 samples", hint)
                    .with_location("--batch"));
            }
            let (batch_count, column, method) =
                (removal.batches.len(), &removal.column, removal.method.describe());
            diagnostics.add_note(format!("The {batch_count} batches of `{column}` were removed by {method}, learned from training samples and without outcomes."));
            let unbatched_count = all_sample_indices
                .iter()
                .filter(|&&sample| {
                    labels.label(sample).and_then(|label| removal.find(label)).is_none()
                })
                .count();
            if unbatched_count > 0 {
                diagnostics.add_warning(format!("{unbatched_count} samples have no batch, or one of fewer than 3 samples, and are not corrected."));
            }
            if fitted.uncorrected_count > 0 {
                diagnostics.add_warning(format!("ComBat does not adjust the {} genes that do not vary within some batch; --batch-method limma corrects them too.", fitted.uncorrected_count));
            }
        }
        *expression.values_mut() = fitted.values;
        Ok(Some(preprocessor))
    }

    fn fit(&self, training: &[usize], genes: &[String]) -> FittedPreprocessor {
        let mut values = self.input.values().clone();
        let gene_rows: HashMap<&String, usize> = self.input.genes().iter().zip(0..).collect();
        for alternatives in self.input.probe_alternatives() {
            alternatives.write_best_probes(&gene_rows, self.input.samples(), training, &mut values);
        }
        if let Some(normaliser) = &self.per_sample_step {
            normaliser.apply_per_sample_step(&mut values);
        }
        let normaliser =
            self.normaliser.as_ref().map(|unfitted| unfitted.fit_transform(training, &mut values));
        let (batches, uncorrected_count) = self
            .batches
            .as_ref()
            .map(|(unfitted, labels)| unfitted.fit_transform(labels, training, &mut values))
            .unzip();
        let rows: Vec<usize> = genes.iter().map(|gene| gene_rows[gene]).collect();
        values.keep_rows(&rows);
        FittedPreprocessor {
            values,
            normaliser,
            batches: batches.map(|removal| removal.select_genes(&rows)),
            uncorrected_count: uncorrected_count.unwrap_or(0),
        }
    }
}

impl Cohort {
    /// Fits the preprocessing on the `training` samples; `None` if no step needs fitting.
    pub fn fit_preprocessor(&self, training: &[usize]) -> Option<FittedPreprocessor> {
        Some(self.preprocessor.as_ref()?.fit(training, self.expression.genes()))
    }
}
