//! The batches of new samples, for a model that was fitted with `--batch`.

use std::collections::HashMap;

use sigfold_data::{Batch, Diagnostics, Table, format_truncated_list};
use sigfold_stats::summary;

use super::Predictor;
use crate::{Model, Result};

/// The batch effect on a score, in standard deviations of the score, that may be left uncorrected.
const MAX_BATCH_EFFECT_IN_SD: f64 = 0.5;

impl Model {
    /// Returns whether the average patient, uncorrected in a training batch, would get a materially
    /// different score. A new batch can be expected to have a similar effect.
    pub fn is_sensitive_to_batches(&self) -> bool {
        let score_uncorrected = |batch: &Batch| {
            let corrections = batch.shifts.iter().zip(&batch.factors);
            let values = self
                .platform
                .means
                .iter()
                .zip(corrections)
                .map(|(mean, (shift, factor))| (mean - shift) / factor);
            self.scorer.score(&values.collect::<Vec<_>>()).scores
        };
        let scores: Vec<Vec<f64>> = self
            .batches
            .iter()
            .flat_map(|removal| &removal.batches)
            .map(score_uncorrected)
            .collect();
        self.outcomes.iter().enumerate().any(|(index, outcome_model)| {
            let batch_sd =
                summary::compute_sd(&Vec::from_iter(scores.iter().map(|scores| scores[index])));
            let score_sd = summary::compute_quartiles(&outcome_model.quantiles)
                .map(|[low, high]| (high - low) / 1.349);
            batch_sd
                .zip(score_sd)
                .is_some_and(|(batch_sd, score_sd)| batch_sd > MAX_BATCH_EFFECT_IN_SD * score_sd)
        })
    }
}

impl Predictor<'_> {
    /// Reads each sample's batch from `table`, if the model corrects batches and the column exists.
    pub fn with_batches(mut self, table: &Table) -> Result<Self> {
        if let Some(removal) = &self.model.batches
            && let Some(column) = table.find_column(&removal.column)
        {
            let labels: HashMap<&String, Option<&str>> =
                table.samples().iter().zip(column.require_consistent()?.labels()).collect();
            self.batches =
                self.file.samples.iter().map(|id| removal.find((*labels.get(id)?)?)).collect();
        }
        Ok(self)
    }

    pub(super) fn get_batch(&self, sample: usize) -> Option<&Batch> {
        *self.batches.get(sample)?
    }

    pub(super) fn report_batches(&self, diagnostics: &mut Diagnostics) {
        let uncorrected_count = self.file.samples.len() - self.batches.iter().flatten().count();
        if let Some(removal) = self
            .model
            .batches
            .as_ref()
            .filter(|removal| uncorrected_count > 0 && !removal.is_required)
        {
            diagnostics.add_warning(format!(
                "{}: {uncorrected_count} sample(s) are in none of the model's batches ({}) and get no batch correction. Give `{}` in --samples or, for a new batch of 20 or more, use `adapt`.",
                self.file.name,
                format_truncated_list(removal.batches.iter().map(|batch| &batch.name), 4),
                removal.column
            ));
        }
    }
}
