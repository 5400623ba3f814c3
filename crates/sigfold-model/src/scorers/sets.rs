//! Single-sample scores of gene sets, from the ranks of genes within the sample.
//!
//! A set's score is the mean percentile of its up genes minus that of its down genes; an empty
//! direction counts as 0.5. It is singscore (Foroutan et al. 2018) up to a linear transform, and
//! depends on no other sample and no other set.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{SampleScores, Scorer};

/// The scores of gene sets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GeneSetScorer {
    /// The genes of all sets.
    pub genes: Vec<String>,
    /// One for each score.
    pub sets: Vec<SignedGeneSet>,
}

/// The members of a set, as zero-based indices into the genes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SignedGeneSet {
    /// Genes that raise the score.
    pub up: Vec<usize>,
    /// Genes that lower it.
    pub down: Vec<usize>,
}

/// Computes the mean percentile of `members`; NaN if under half of them are measured.
fn compute_mean_percentile(members: &[usize], percentiles: &[f64]) -> f64 {
    let observed = members.iter().map(|&gene| percentiles[gene]).filter(|value| !value.is_nan());
    match observed.fold((0.0, 0), |(sum, count), value| (sum + value, count + 1)) {
        _ if members.is_empty() => 0.5,
        (sum, count) if 2 * count >= members.len() => sum / count as f64,
        _ => f64::NAN,
    }
}

impl Scorer for GeneSetScorer {
    fn genes(&self) -> &[String] {
        &self.genes
    }

    /// Weights each direction of each set equally.
    fn compute_gene_importances(&self) -> Vec<f64> {
        let mut importances = vec![0.0; self.genes.len()];
        for members in self.sets.iter().flat_map(|set| [&set.up, &set.down]) {
            members.iter().for_each(|&gene| importances[gene] += (members.len() as f64).recip());
        }
        importances
    }

    fn score(&self, values: &[f64]) -> SampleScores {
        let score_set = |set: &SignedGeneSet| {
            compute_mean_percentile(&set.up, values) - compute_mean_percentile(&set.down, values)
        };
        Vec::from_iter(self.sets.iter().map(score_set)).into()
    }

    fn is_calibrated(&self) -> bool {
        false
    }

    fn uses_percentiles(&self) -> bool {
        true
    }

    fn is_consistent(&self, score_count: usize) -> bool {
        let mut members = self.sets.iter().flat_map(|set| set.up.iter().chain(&set.down));
        self.sets.len() == score_count && members.all(|&gene| gene < self.genes.len())
    }
}
