//! The sensitivity of a model's scores to unmeasured genes.

use rayon::prelude::*;
use sigfold_model::Scorer;
use sigfold_stats::{correlation, random, summary};

use crate::resampling::RandomStream;

/// The Spearman correlation between scores with and without a random subset of the genes.
#[derive(Clone, Copy, Debug)]
pub struct ScoreAgreement {
    /// The number of missing genes.
    pub missing_count: usize,
    /// The mean over the random subsets.
    pub mean: f64,
    /// The minimum over the random subsets.
    pub min: f64,
}

/// The agreement of scores when a tenth and a fifth of the genes are missing.
#[derive(Clone, Debug)]
pub struct MissingGeneSensitivity {
    /// The number of genes of the model.
    pub gene_count: usize,
    /// The number of samples that were scored.
    pub sample_count: usize,
    /// One for each number of missing genes.
    pub agreements: Vec<ScoreAgreement>,
}

impl MissingGeneSensitivity {
    /// The number of samples that suffices to measure the sensitivity.
    pub const MAX_PROFILE_COUNT: usize = 50;
    /// The number of random subsets of each size.
    pub const TRIAL_COUNT: usize = 5;

    /// Measures the sensitivity. `profiles` holds each sample's values of the scorer's genes. Returns
    /// `None` for a model of under five genes.
    pub fn new(scorer: &dyn Scorer, profiles: &[Vec<f64>], seed: u64) -> Option<Self> {
        let gene_count = scorer.genes().len();
        let compute_scores = |missing_genes: &[usize]| {
            let score_profile = |profile: &Vec<f64>| {
                let mut values = profile.clone();
                missing_genes.iter().for_each(|&gene| values[gene] = f64::NAN);
                scorer.score(&values).scores.first().copied().filter(|score| score.is_finite())
            };
            profiles.par_iter().map(score_profile).collect::<Option<Vec<f64>>>()
        };
        let complete_scores = compute_scores(&[]).filter(|_| gene_count >= 5)?;
        let mut agreements = Vec::new();
        let mut counts = vec![gene_count.div_ceil(10), gene_count / 5];
        counts.dedup();
        for count in counts {
            let compute_agreement = |trial: usize| {
                correlation::compute_spearman(
                    &complete_scores,
                    &compute_scores(&random::draw_subset(
                        gene_count,
                        count,
                        &mut RandomStream::MissingGenes(trial).create_rng(seed),
                    ))?,
                )
            };
            let correlations: Vec<f64> =
                (0..Self::TRIAL_COUNT).filter_map(compute_agreement).collect();
            agreements.push(ScoreAgreement {
                missing_count: count,
                mean: summary::compute_mean(&correlations)?,
                min: correlations.iter().copied().fold(1.0, f64::min),
            });
        }
        Some(Self { gene_count, sample_count: profiles.len(), agreements })
    }
}
