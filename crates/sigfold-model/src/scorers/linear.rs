//! Linear predictors, and the scorer that applies them to genes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sigfold_stats::simd::dot;

use crate::{SampleScores, Scorer};

/// One score: `intercept + Σ weight·(value − mean)`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LinearPredictor {
    /// The score when every feature is at its mean.
    pub intercept: f64,
    /// Each feature's weight, per unit of its value.
    pub weights: Vec<f64>,
}

/// A linear predictor for each outcome. A missing feature is imputed with its mean.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LinearModel {
    /// Each feature's mean in the training samples.
    pub means: Vec<f64>,
    /// Each feature's training standard deviation. Used only to make weights comparable.
    pub sds: Vec<f64>,
    /// One for each outcome.
    pub scores: Vec<LinearPredictor>,
}

impl LinearModel {
    /// Computes each outcome's score.
    pub fn apply(&self, values: &[f64]) -> Vec<f64> {
        let centred = self.centre_values(values);
        self.scores
            .iter()
            .map(|predictor| predictor.intercept + dot(&predictor.weights, &centred))
            .collect()
    }

    /// Computes the weights per standard deviation of the score at `score_index`.
    pub fn standardise_weights(&self, score_index: usize) -> Vec<f64> {
        self.scores[score_index]
            .weights
            .iter()
            .zip(&self.sds)
            .map(|(weight, sd)| weight * sd)
            .collect()
    }

    /// Computes the absolute weights per standard deviation, with every outcome weighted equally.
    pub fn compute_importances(&self) -> Vec<f64> {
        let mut importances = vec![0.0; self.means.len()];
        for score_index in 0..self.scores.len() {
            let weights_per_sd = self.standardise_weights(score_index);
            let total: f64 = weights_per_sd.iter().map(|weight| weight.abs()).sum();
            importances.iter_mut().zip(weights_per_sd).for_each(|(importance, weight)| {
                *importance += weight.abs() / total.max(f64::MIN_POSITIVE)
            });
        }
        importances
    }

    /// Computes each feature's contribution to each score.
    pub fn compute_contributions(&self, values: &[f64]) -> Vec<Vec<f64>> {
        let centred = self.centre_values(values);
        let compute_terms = |predictor: &LinearPredictor| {
            predictor.weights.iter().zip(&centred).map(|(weight, value)| weight * value).collect()
        };
        self.scores.iter().map(compute_terms).collect()
    }

    /// Returns whether the lengths match `feature_count` and `score_count`.
    pub fn has_shape(&self, feature_count: usize, score_count: usize) -> bool {
        let lengths = self.scores.iter().map(|predictor| predictor.weights.len());
        self.scores.len() == score_count
            && lengths
                .chain([self.means.len(), self.sds.len()])
                .all(|length| length == feature_count)
    }

    fn centre_values(&self, values: &[f64]) -> Vec<f64> {
        let centre = |(value, mean): (&f64, &f64)| if value.is_nan() { 0.0 } else { value - mean };
        values.iter().zip(&self.means).map(centre).collect()
    }
}

/// Linear predictors on genes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LinearScorer {
    /// The genes.
    pub genes: Vec<String>,
    /// Their weights.
    #[serde(flatten)]
    pub sums: LinearModel,
}

impl Scorer for LinearScorer {
    fn genes(&self) -> &[String] {
        &self.genes
    }

    fn compute_gene_importances(&self) -> Vec<f64> {
        self.sums.compute_importances()
    }

    fn score(&self, values: &[f64]) -> SampleScores {
        self.sums.apply(values).into()
    }

    fn compute_contributions(&self, values: &[f64]) -> Option<Vec<Vec<f64>>> {
        Some(self.sums.compute_contributions(values))
    }

    fn is_consistent(&self, score_count: usize) -> bool {
        self.sums.has_shape(self.genes.len(), score_count)
    }
}
