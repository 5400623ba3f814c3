//! Scores and performance compared between strata, such as tissues or subtypes.

use sigfold_data::Factor;
use sigfold_stats::{
    Matrix, correlation,
    metrics::{Estimate, Sampling},
    simd::Moments,
    summary,
};

use super::{CohortEvaluator, ModelRole, OutcomeEvaluator};
use crate::family::get_family;

/// Returns whether each gene was centred within each group, which removes group differences.
/// `parts` are matrices of genes × samples, each with its sample indices.
pub fn is_centred_within(groups: &Factor, parts: &[(&Matrix, &[usize])]) -> bool {
    let mut shifts = Vec::new();
    for (values, samples) in parts {
        for level in 0..groups.levels().len() {
            let columns: Vec<usize> = (0..samples.len())
                .filter(|&column| groups.codes()[samples[column]] == Some(level))
                .collect();
            let genes = values.rows().step_by(values.row_count().div_ceil(100));
            let moments = genes.map(|gene| {
                Moments::from_values(
                    &columns.iter().map(|&column| gene[column]).collect::<Vec<_>>(),
                )
            });
            shifts.extend(
                moments
                    .filter(|moments| moments.n >= 10 && moments.sd > 0.0)
                    .map(|moments| (moments.mean / moments.sd).abs()),
            );
        }
    }
    // Centring over all samples leaves the group means about half a standard deviation from 0.
    groups.levels().len() > 1 && summary::compute_median(&shifts).is_some_and(|shift| shift < 0.12)
}

/// The scores of one stratum.
#[derive(Clone, Debug)]
pub struct StratumScores {
    /// The name of the stratum.
    pub name: String,
    /// The indices of its scored samples.
    pub samples: Vec<usize>,
    /// Their scores.
    pub scores: Vec<f64>,
    /// The median score.
    pub median: f64,
    /// The mean score.
    pub mean: f64,
}

impl StratumScores {
    /// Summarises the finite `scores` of each of `strata`, by increasing median.
    pub fn summarise_all(scores: &[f64], strata: &Factor) -> Vec<Self> {
        let summarise_stratum = |(level, name): (usize, &String)| {
            let mut samples = strata.list_members(level);
            samples.retain(|&sample| scores[sample].is_finite());
            let scores: Vec<f64> = samples.iter().map(|&sample| scores[sample]).collect();
            let (median, mean) =
                (summary::compute_median(&scores)?, summary::compute_mean(&scores)?);
            Some(Self { name: name.clone(), samples, scores, median, mean })
        };
        let mut summaries =
            Vec::from_iter(strata.levels().iter().enumerate().filter_map(summarise_stratum));
        summaries.sort_by(|a, b| a.median.total_cmp(&b.median));
        summaries
    }
}

/// The primary metric of one model on one outcome, among the samples of one stratum or cohort.
#[derive(Clone, Debug)]
pub struct StratumEstimate {
    /// The index of the outcome.
    pub outcome_index: usize,
    /// The index of the model.
    pub model_index: usize,
    /// The name of the stratum; `None` for the mean over strata, weighted by their sizes.
    pub stratum: Option<String>,
    /// `None` if the metric is undefined.
    pub estimate: Option<Estimate>,
    /// The number of samples with an outcome and a score.
    pub sample_count: usize,
}

/// The mean score and the mean outcome of each stratum.
#[derive(Clone, Debug)]
pub struct StratumMeans {
    /// The names of the strata.
    pub names: Vec<String>,
    /// Their mean scores.
    pub predicted: Vec<f64>,
    /// Their mean outcomes.
    pub observed: Vec<f64>,
    /// The Pearson correlation of the means.
    pub correlation: f64,
    /// Its p-value. A cross-validated model has none: it is trained on the stratum that it scores,
    /// and so also fits a chance mean.
    pub p: Option<f64>,
}

impl CohortEvaluator<'_> {
    /// Estimates the primary metric within each stratum and each cohort, if there are several.
    pub fn estimate_by_stratum(&self) -> Option<Vec<StratumEstimate>> {
        let factors: Vec<&Factor> = (self.design.strata.iter().chain([&self.design.cohorts]))
            .filter(|factor| factor.select(&self.design.list_labelled()).levels().len() > 1)
            .collect();
        let mut estimates = Vec::new();
        for evaluator in self.iter_outcomes() {
            for factor in &factors {
                for (model_index, model) in self.models.iter().enumerate() {
                    if model.role != ModelRole::StratumMean {
                        estimates.extend(self.estimate_levels(&evaluator, factor, model_index));
                    }
                }
            }
        }
        (!factors.is_empty()).then_some(estimates)
    }

    /// Estimates the primary metric at each non-empty level of `factor`, followed by their mean.
    pub(crate) fn estimate_levels(
        &self,
        evaluator: &OutcomeEvaluator,
        factor: &Factor,
        model_index: usize,
    ) -> Vec<StratumEstimate> {
        let estimates = evaluator.estimate_by_level(factor, &self.models[model_index]).into_iter();
        let estimates =
            estimates.enumerate().map(|(level, (estimate, sample_count))| StratumEstimate {
                outcome_index: evaluator.outcome_index,
                model_index,
                stratum: factor.levels().get(level).cloned(),
                estimate,
                sample_count,
            });
        estimates.filter(|entry| entry.sample_count > 0).collect()
    }

    pub(super) fn estimate_within_strata(&self) -> Option<Estimate> {
        let strata = self.design.strata.as_ref().filter(|strata| strata.levels().len() > 1)?;
        self.get_single_outcome()?.estimate_by_level(strata, &self.models[0]).pop()?.0
    }

    pub(super) fn compare_stratum_means(&self) -> Option<StratumMeans> {
        let (strata, outcome) = (self.design.strata.as_ref()?, self.get_single_outcome()?.outcome);
        let values = get_family(outcome).continuous_values()?;
        let samples = self.list_scored_samples();
        let compute_means = |(level, name): (usize, &String)| {
            let members = samples.iter().filter(|&&sample| strata.codes()[sample] == Some(level));
            let compute_mean = |values: &[f64]| {
                summary::compute_mean(&Vec::from_iter(
                    members.clone().map(|&sample| values[sample]),
                ))
            };
            let scores = &self.models[0].repeats[0][0].score;
            Some((name.clone(), compute_mean(scores)?, compute_mean(values)?))
        };
        let (names, predicted, observed): (Vec<_>, Vec<_>, Vec<_>) =
            strata.levels().iter().enumerate().filter_map(compute_means).collect();
        let correlation = correlation::compute_pearson(&predicted, &observed)?;
        let p = correlation::compute_p_value(correlation, names.len() as f64 - 2.0)?;
        let p = (self.sampling == Sampling::Independent).then_some(p);
        Some(StratumMeans { names, predicted, observed, correlation, p })
    }
}
