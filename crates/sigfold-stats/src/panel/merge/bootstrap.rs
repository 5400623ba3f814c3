//! Intervals for the weights of the prior features, by resampling both genes and patients.
//!
//! The weights are estimated across genes, so genes are sampling units as well as patients. The
//! variance has a component for genes, one for patients, and their interaction: the noise of each
//! gene in these patients. Resampling either unit includes the interaction, and resampling both
//! counts it three times (Owen 2007, Annals of Applied Statistics 1:386). So each resample fits all
//! three variants, which isolates the interaction, and it is subtracted from the patient component.

use super::{Priors, SufficientStatistics};
use crate::{
    distribution::Interval,
    random::{self, Rng},
    summary::{compute_mean, compute_quantile, compute_variance},
};

/// The weights in one bootstrap resample.
#[derive(Clone, Debug)]
pub struct Resample {
    genes_resampled: Vec<f64>,
    patients_resampled: Vec<f64>,
    both_resampled: Vec<f64>,
}

impl Resample {
    /// Resamples the genes, and fits the statistics of the `observed` and the `resampled` patients.
    pub fn new(
        observed: &SufficientStatistics,
        resampled: &SufficientStatistics,
        priors: &Priors,
        base_penalty: f64,
        rng: &mut Rng,
    ) -> Self {
        let genes = random::draw_resample(observed.gene_count, rng);
        // The objective has no intercept, so the features must be centred on the resampled genes.
        let resampled_priors = Priors::new(priors.values.select_columns(&genes));
        let fit_resampled_genes = |statistics: &SufficientStatistics| {
            let select_genes =
                |(m, sums): &(f64, Vec<f64>)| (*m, genes.iter().map(|&gene| sums[gene]).collect());
            let resampled_statistics = SufficientStatistics {
                groups: statistics.groups.iter().map(select_genes).collect(),
                ..*statistics
            };
            resampled_statistics.fit(&resampled_priors, base_penalty).weights
        };
        Self {
            genes_resampled: fit_resampled_genes(observed),
            patients_resampled: resampled.fit(priors, base_penalty).weights,
            both_resampled: fit_resampled_genes(resampled),
        }
    }
}

/// Computes the 95% percentile CI of each of `feature_count` weights; `None` with under two
/// resamples.
pub fn compute_weight_intervals(
    resamples: &[Resample],
    feature_count: usize,
) -> Vec<Option<Interval>> {
    let compute_interval = |feature: usize| {
        let patients =
            Vec::from_iter(resamples.iter().map(|resample| resample.patients_resampled[feature]));
        let interactions = Vec::from_iter(resamples.iter().map(|resample| {
            resample.both_resampled[feature]
                - resample.genes_resampled[feature]
                - resample.patients_resampled[feature]
        }));
        let (centre, patient_variance) = (compute_mean(&patients)?, compute_variance(&patients)?);
        let main_variance = (patient_variance - compute_variance(&interactions)?).max(0.0);
        let factor =
            if main_variance > 0.0 { (main_variance / patient_variance).sqrt() } else { 0.0 };
        let replicates = Vec::from_iter(resamples.iter().map(|resample| {
            resample.genes_resampled[feature]
                + factor * (resample.patients_resampled[feature] - centre)
        }));
        Some(Interval {
            low: compute_quantile(&replicates, 0.025)?,
            high: compute_quantile(&replicates, 0.975)?,
        })
    };
    (0..feature_count).map(compute_interval).collect()
}
