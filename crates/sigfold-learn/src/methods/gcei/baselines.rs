//! A baseline on the same genes without thresholds or votes: the mean of their signed z-scores.

use sigfold_model::{SampleScores, Scorer};
use sigfold_stats::{simd::Moments, voting::FittedThresholds};

use super::GceiMethod;
use crate::training::TrainingSet;

/// Scores each gene set by its mean signed z-score.
pub struct SignedMeans {
    genes: Vec<String>,
    /// Each gene's mean, and the factor that scales a deviation to a z-score that rises with risk.
    scales: Vec<(f64, f64)>,
    sets: Vec<Vec<usize>>,
}

impl SignedMeans {
    /// `sets` contains indices into `method.genes`.
    pub fn new(
        method: &GceiMethod,
        training: &TrainingSet,
        thresholds: &FittedThresholds,
        sets: Vec<Vec<usize>>,
    ) -> Self {
        let values = training.read_matrix(&method.genes, &training.list_sample_indices());
        let compute_scale = |(gene, values): (usize, &[f64])| {
            let Moments { mean, sd, .. } = Moments::from_values(values);
            (
                mean,
                thresholds
                    .threshold(gene)
                    .map_or(0.0, |cutoff| if cutoff.is_up { 1.0 } else { -1.0 } / sd),
            )
        };
        Self {
            genes: method.genes.iter().map(|&gene| training.genes()[gene].clone()).collect(),
            scales: values.rows().enumerate().map(compute_scale).collect(),
            sets,
        }
    }

    /// Builds the baselines of the count: one from all its genes, and one from the seed genes.
    pub fn build_baselines(
        method: &GceiMethod,
        training: &TrainingSet,
        thresholds: &FittedThresholds,
    ) -> Vec<(String, Box<dyn Scorer>)> {
        let iter_counted_clusters =
            || method.iter_group_clusters(0).map(|cluster_index| &method.clusters[cluster_index]);
        let mut members: Vec<usize> =
            iter_counted_clusters().flat_map(|cluster| cluster.members.clone()).collect();
        members.sort_unstable();
        members.dedup();
        let seeds = iter_counted_clusters().filter_map(|cluster| cluster.seed).collect();
        let sets = [("signed-z", members), ("seed-genes", seeds)]
            .into_iter()
            .filter(|(_, set)| !set.is_empty());
        sets.map(|(name, set)| {
            (name.to_owned(), Box::new(Self::new(method, training, thresholds, vec![set])) as _)
        })
        .collect()
    }
}

impl Scorer for SignedMeans {
    fn genes(&self) -> &[String] {
        &self.genes
    }

    fn score(&self, values: &[f64]) -> SampleScores {
        let compute_z_score =
            |&gene: &usize| (values[gene] - self.scales[gene].0) * self.scales[gene].1;
        let compute_set_mean = |set: &Vec<usize>| {
            Moments::from_values(&set.iter().map(compute_z_score).collect::<Vec<_>>()).mean
        };
        Vec::from_iter(self.sets.iter().map(compute_set_mean)).into()
    }

    fn is_calibrated(&self) -> bool {
        false
    }
}
