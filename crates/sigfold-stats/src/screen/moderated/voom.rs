//! Moderated tests of read counts (Law et al., 2014).
//!
//! After a low-count filter (Chen et al., 2016) and TMM normalisation, counts become
//! log₂((count + 0.5) / (library size + 1) × 10⁶). A curve of the root residual SD against the mean
//! log count gives each observation the inverse of the variance at its fitted count as its weight.

use rayon::prelude::*;

use super::{GeneModel, moderate_estimates};
use crate::{
    Matrix,
    lowess::Lowess,
    normalise::tmm,
    screen::{Adjustment, Association, Flag},
    simd::Moments,
    summary::{compute_mean, compute_median},
};

/// The minimum read count, in a library of median size, in about as many samples as the smaller
/// group.
const MIN_COUNT: f64 = 10.0;
const MIN_TOTAL_COUNT: f64 = 15.0;
/// Beyond this size, only `LARGE_GROUP_PROPORTION` of a group's further samples need `MIN_COUNT`.
const LARGE_GROUP_SIZE: f64 = 10.0;
const LARGE_GROUP_PROPORTION: f64 = 0.7;
const TREND_SPAN: f64 = 0.5;
/// Keeps weights finite where a curve through few features falls to zero.
const MIN_ROOT_SD: f64 = 0.01;

/// The tests of a matrix of counts.
#[derive(Clone, Debug)]
pub struct CountTests {
    /// The log₂ fold change of each feature, positives over negatives.
    pub tests: Vec<Result<Association, Flag>>,
    /// Each sample's total over the features that pass the filter, times its TMM factor.
    pub library_sizes: Vec<f64>,
}

/// Tests features × samples, as edgeR's `filterByExpr` and `calcNormFactors` and limma's `voom`,
/// `lmFit` and `eBayes` do.
pub fn compute_voom_tests(
    counts: &Matrix,
    positive: &[bool],
    adjustment: Adjustment,
) -> CountTests {
    let expressed_rows = select_expressed_rows(counts, positive);
    let mut values = counts.select_rows(&expressed_rows);
    let library_sizes: Vec<f64> =
        (sum_columns(&values).into_iter().zip(tmm::compute_factors(&values)))
            .map(|(total, factor)| total * factor)
            .collect();
    // Adding these turns log counts per million into log counts.
    let offsets: Vec<f64> = library_sizes.iter().map(|size| ((size + 1.0) / 1e6).log2()).collect();
    values.values_mut().par_chunks_mut(positive.len().max(1)).for_each(|row| {
        for (value, offset) in row.iter_mut().zip(&offsets) {
            *value = (*value + 0.5).log2() - offset;
        }
    });

    let (model, rows) = (GeneModel::new(positive, adjustment), Vec::from_iter(values.rows()));
    let mean_offset = compute_mean(&offsets).unwrap_or_default();
    let (mean_log_counts, root_sds): (Vec<f64>, Vec<f64>) = (rows.par_iter())
        .filter_map(|row| {
            let variance = model.fit(row, None).ok()?.estimate.residual_variance;
            Some((Moments::from_values(row).mean + mean_offset, variance.sqrt().sqrt()))
        })
        .unzip();
    let trend = Lowess::fit(&mean_log_counts, &root_sds, TREND_SPAN);
    let fit_weighted = |row: &&[f64]| {
        let mut weights = model.fit(row, None)?.residuals;
        let trend = trend.as_ref().ok_or(Flag::TooFew)?;
        for ((residual, value), offset) in weights.iter_mut().zip(*row).zip(&offsets) {
            *residual = trend.predict(value - *residual + offset).max(MIN_ROOT_SD).powi(-4);
        }
        Ok(model.fit(row, Some(weights))?.estimate)
    };
    let estimates: Vec<_> = rows.par_iter().map(fit_weighted).collect();

    let mut tests = vec![Err(Flag::LowCounts); counts.row_count()];
    for (row, test) in expressed_rows.into_iter().zip(moderate_estimates(&estimates)) {
        tests[row] = test;
    }
    CountTests { tests, library_sizes }
}

/// Selects rows using the group sizes but not the group labels, so that p-values remain valid.
fn select_expressed_rows(counts: &Matrix, positive: &[bool]) -> Vec<usize> {
    let positive_count = positive.iter().filter(|&&class| class).count();
    let group_size = positive_count.min(positive.len() - positive_count) as f64;
    let min_sample_count =
        group_size.min(LARGE_GROUP_SIZE + (group_size - LARGE_GROUP_SIZE) * LARGE_GROUP_PROPORTION);
    let totals = sum_columns(counts);
    let median_total = compute_median(&totals).unwrap_or_default();
    let is_expressed = |&row: &usize| {
        let samples = counts.row(row).iter().zip(&totals);
        let sample_count = samples
            .filter(|&(&count, total)| count > 0.0 && count * median_total >= MIN_COUNT * total)
            .count();
        sample_count as f64 >= min_sample_count - 1e-9
            && crate::summary::sum_observed(counts.row(row)) >= MIN_TOTAL_COUNT
    };
    (0..counts.row_count()).into_par_iter().filter(is_expressed).collect()
}

fn sum_columns(counts: &Matrix) -> Vec<f64> {
    let mut totals = vec![0.0; counts.column_count()];
    for row in counts.rows() {
        totals.iter_mut().zip(row).for_each(|(total, count)| *total += count.max(0.0));
    }
    totals
}
