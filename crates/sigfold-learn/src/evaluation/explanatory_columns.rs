//! Finds a column of the sample table, such as tissue, that explains most of a model's performance.
//!
//! Performance also vanishes within the levels of a column that merely restates the outcome, such as
//! vital status. Unlike that, a confounder predicts the score among samples with the same outcome.

use sigfold_data::Factor;
use sigfold_stats::{distribution::compute_f_sf, metrics::Estimate, simd::dot, summary};

use super::{CohortEvaluator, OutcomeEvaluator, Performance};
use crate::training::RegressionProblem;

const MIN_MEAN_LEVEL_SIZE: usize = 5;
/// The fraction of the samples that must have a value in the column.
const MIN_LABELLED_FRACTION: f64 = 0.5;
/// The fraction of the score's variance, given the outcome, that the column must explain.
const MIN_PARTIAL_R_SQUARED: f64 = 0.1;
/// Strict, since a table may have a hundred columns.
const MAX_P: f64 = 0.001;

/// Computes the residual sum of squares of `scores` on `outcomes`, with an intercept per group.
fn compute_residual_squares(scores: &[f64], outcomes: &[f64], groups: &[Vec<usize>]) -> f64 {
    let centre_within_groups = |values: &[f64]| -> Vec<f64> {
        let centre_group = |group: &Vec<usize>| {
            let members = Vec::from_iter(group.iter().map(|&index| values[index]));
            let mean = summary::compute_mean(&members).unwrap_or_default();
            members.into_iter().map(move |value| value - mean)
        };
        groups.iter().flat_map(centre_group).collect()
    };
    let (y, x) = (centre_within_groups(scores), centre_within_groups(outcomes));
    dot(&y, &y) - dot(&x, &y).powi(2) / dot(&x, &x).max(f64::MIN_POSITIVE)
}

/// Returns whether a categorical column predicts the score given the outcome, by a partial F-test.
fn predicts_score(factor: &Factor, scores: &[f64], outcomes: &[f64]) -> bool {
    let level_count = factor.levels().len();
    if level_count < 2 || level_count * MIN_MEAN_LEVEL_SIZE > scores.len() {
        return false;
    }
    let groups = factor.list_groups();
    let labelled = groups.concat();
    let (count, levels) = (labelled.len() as f64, level_count as f64);
    let residual_squares = compute_residual_squares(scores, outcomes, &groups);
    let explained_squares =
        compute_residual_squares(scores, outcomes, &[labelled]) - residual_squares;
    let (numerator_df, denominator_df) = (levels - 1.0, count - levels - 1.0);
    let statistic = explained_squares / numerator_df / (residual_squares / denominator_df);
    count >= MIN_LABELLED_FRACTION * scores.len() as f64
        && explained_squares > MIN_PARTIAL_R_SQUARED * (explained_squares + residual_squares)
        && (residual_squares <= 0.0
            || compute_f_sf(statistic, numerator_df, denominator_df) < MAX_P)
}

/// A categorical column within whose levels under half of the performance above chance remains.
#[derive(Clone, Debug)]
pub struct ExplanatoryColumn {
    /// The name of the column.
    pub name: String,
    /// The weighted mean of the primary metric within its levels.
    pub within: Estimate,
    /// The primary metric of all samples that have a value in the column.
    pub overall: f64,
}

impl CohortEvaluator<'_> {
    /// Returns the columns, the strongest first; `None` for a panel, or unless the primary model's
    /// `performance` is above chance.
    pub(super) fn find_explanatory_columns(
        &self,
        performance: &Performance,
    ) -> Option<Vec<ExplanatoryColumn>> {
        let (design, model, metric) = (self.design, &self.models[0], self.primary_metric());
        let (evaluator, chance_level) = (self.get_single_outcome()?, metric.chance_level()?);
        performance.get_primary(0, 0).filter(|overall| overall.interval.low > chance_level)?;

        let samples = design.select_one_per_patient(&evaluator.select_samples(&[model]));
        let scores = model.repeats[0][0].select(&samples).compute_pooled();
        let patients = design.select(&samples);
        let outcomes = RegressionProblem::new(&patients, &patients.outcomes[0])
            .to_unadjusted()
            .compute_residuals()?;
        let mut columns = Vec::new();
        for column in design.table.columns() {
            let factor = column.to_factor();
            let labelled = factor.list_groups().concat();
            let labelled = OutcomeEvaluator { sample_subset: Some(&labelled), ..evaluator };
            if predicts_score(&factor.select(&samples), &scores, &outcomes)
                && let Some(Estimate { value: overall, .. }) =
                    labelled.estimate_metric(metric, model)
                && let Some((Some(within), _)) = evaluator.estimate_by_level(&factor, model).pop()
                && within.value - chance_level < (overall - chance_level) / 2.0
                && within.interval.high < overall
            {
                columns.push(ExplanatoryColumn { name: column.name().to_owned(), within, overall });
            }
        }
        columns.sort_by(|a, b| a.within.value.total_cmp(&b.within.value));
        Some(columns)
    }
}
