//! Batch correction that is fitted on training samples and can be applied to a single sample.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sigfold_stats::{
    Matrix,
    normalise::batch::{BatchStatistics, Correction},
};

use crate::Factor;

/// The mean of fewer samples reflects those samples more than their batch.
const MIN_BATCH_SIZE: usize = 3;

/// A way to remove batch effects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum BatchMethod {
    /// Each batch's mean is removed, as by limma's removeBatchEffect.
    #[default]
    Limma,
    /// Means and variances are removed with empirical Bayes shrinkage.
    Combat,
}

impl BatchMethod {
    /// Describes the method for a report.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Limma => "a linear model, as in limma",
            Self::Combat => "ComBat",
        }
    }

    /// Computes the correction and the number of genes that it leaves uncorrected.
    pub fn compute_correction(self, batches: &BatchStatistics) -> (Correction, usize) {
        match self {
            Self::Limma => (batches.fit_mean_shift(), 0),
            Self::Combat => batches.fit_combat(),
        }
    }
}

/// The fitted corrections of the training batches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BatchRemoval {
    /// The column that gives a sample's batch.
    pub column: String,
    /// The batch correction method.
    pub method: BatchMethod,
    /// The batches that had enough training samples.
    pub batches: Vec<Batch>,
    /// Whether the corrections affect the score so much that samples of other batches get no score.
    #[serde(default)]
    pub is_required: bool,
}

/// One batch, whose values become `value × factor + shift`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Batch {
    /// The batch label.
    pub name: String,
    /// The factor of each of the scorer's genes.
    pub factors: Vec<f64>,
    /// The shift of each of the scorer's genes.
    pub shifts: Vec<f64>,
}

impl BatchRemoval {
    /// Fits on the `training` columns of genes × samples, and corrects all columns. Also returns
    /// the number of genes that the method leaves uncorrected.
    pub(crate) fn fit_transform(
        &self,
        labels: &Factor,
        training: &[usize],
        values: &mut Matrix,
    ) -> (Self, usize) {
        let list_members = |level: usize| {
            (
                level,
                training
                    .iter()
                    .copied()
                    .filter(|&sample| labels.codes()[sample] == Some(level))
                    .collect::<Vec<_>>(),
            )
        };
        let (levels, members): (Vec<usize>, Vec<Vec<usize>>) = (0..labels.levels().len())
            .map(list_members)
            .filter(|(_, members)| members.len() >= MIN_BATCH_SIZE)
            .unzip();
        let fitted =
            BatchStatistics::new(values, &members, &Matrix::zeros(0, values.column_count()));
        let Some(fitted) = fitted.filter(|_| levels.len() > 1) else { return (self.clone(), 0) };
        let (Correction { factors, shifts, .. }, uncorrected_count) =
            self.method.compute_correction(&fitted);
        let batches: Vec<Option<usize>> =
            labels.codes().iter().map(|&code| levels.binary_search(&code?).ok()).collect();
        for gene in 0..values.row_count() {
            for (value, batch) in values.row_mut(gene).iter_mut().zip(&batches) {
                *value = batch.map_or(*value, |batch_index| {
                    *value * factors[(gene, batch_index)] + shifts[(gene, batch_index)]
                });
            }
        }
        let build_batch = |(batch_index, &level): (usize, &usize)| Batch {
            name: labels.levels()[level].clone(),
            factors: factors.column(batch_index),
            shifts: shifts.column(batch_index),
        };
        (
            Self { batches: levels.iter().enumerate().map(build_batch).collect(), ..self.clone() },
            uncorrected_count,
        )
    }

    /// Returns the corrections of `genes` only.
    pub fn select_genes(&self, genes: &[usize]) -> Self {
        let select_values = |values: &[f64]| genes.iter().map(|&gene| values[gene]).collect();
        let subset_batch = |batch: &Batch| Batch {
            name: batch.name.clone(),
            factors: select_values(&batch.factors),
            shifts: select_values(&batch.shifts),
        };
        Self {
            column: self.column.clone(),
            method: self.method,
            is_required: self.is_required,
            batches: self.batches.iter().map(subset_batch).collect(),
        }
    }

    /// Finds the batch with `label`, ignoring case.
    pub fn find(&self, label: &str) -> Option<&Batch> {
        self.batches.iter().find(|batch| batch.name.to_uppercase() == label.to_uppercase())
    }
}

impl Batch {
    /// Corrects one sample.
    pub fn apply(&self, values: &mut [f64]) {
        for ((value, factor), shift) in values.iter_mut().zip(&self.factors).zip(&self.shifts) {
            *value = *value * factor + shift;
        }
    }
}
