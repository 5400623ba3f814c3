//! The scorer of gene-pair rules.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::linear::LinearModel;
use crate::{SampleScores, Scorer};

/// Weighted sums of rules, each 1 if its first gene is higher than its second and otherwise 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PairRules {
    /// The genes.
    pub genes: Vec<String>,
    /// The rules, as zero-based indices into the genes.
    pub pairs: Vec<[usize; 2]>,
    /// Their weights.
    #[serde(flatten)]
    pub sums: LinearModel,
}

/// Returns 1 if `first` is higher than `second` and otherwise 0; NaN if either is missing.
fn evaluate_rule(first: f64, second: f64) -> f64 {
    first.partial_cmp(&second).map_or(f64::NAN, |order| f64::from(order.is_gt()))
}

impl PairRules {
    /// Evaluates each rule on one sample's `values`.
    pub fn compute_votes(&self, values: &[f64]) -> Vec<f64> {
        self.pairs.iter().map(|&[a, b]| evaluate_rule(values[a], values[b])).collect()
    }

    /// Sums, for each gene, `fraction` times the values of its rules.
    fn sum_by_gene(&self, rule_values: Vec<f64>, fraction: f64) -> Vec<f64> {
        let mut gene_values = vec![0.0; self.genes.len()];
        for (pair, value) in self.pairs.iter().zip(rule_values) {
            pair.iter().for_each(|&gene| gene_values[gene] += fraction * value);
        }
        gene_values
    }
}

impl Scorer for PairRules {
    fn genes(&self) -> &[String] {
        &self.genes
    }

    fn compute_gene_importances(&self) -> Vec<f64> {
        self.sum_by_gene(self.sums.compute_importances(), 1.0)
    }

    fn score(&self, values: &[f64]) -> SampleScores {
        self.sums.apply(&self.compute_votes(values)).into()
    }

    fn is_scale_free(&self) -> bool {
        true
    }

    fn compute_contributions(&self, values: &[f64]) -> Option<Vec<Vec<f64>>> {
        Some(
            self.sums
                .compute_contributions(&self.compute_votes(values))
                .into_iter()
                .map(|contributions| self.sum_by_gene(contributions, 0.5))
                .collect(),
        )
    }

    fn is_consistent(&self, score_count: usize) -> bool {
        self.sums.has_shape(self.pairs.len(), score_count)
            && self.pairs.iter().flatten().all(|&gene| gene < self.genes.len())
    }
}
