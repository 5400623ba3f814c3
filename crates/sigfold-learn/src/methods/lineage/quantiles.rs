//! The target of the quantile normalisation: the median of each quantile over the samples.

use sigfold_model::scorers::lineage::quantiles::rescale_rank;
use sigfold_stats::{Matrix, rank::Sorter, summary};

/// Sorts one sample's non-missing values and resamples them to `values.len()` entries. Returns
/// `None` if all values are missing.
pub fn compute_quantiles(values: &[f64]) -> Option<Vec<f64>> {
    let (mut sorter, n) = (Sorter::default(), values.len());
    let observed = Some(sorter.sort(values).observed()).filter(|values| !values.is_empty())?;
    Some((0..n).map(|rank| observed[rescale_rank(rank, n, observed.len())]).collect())
}

/// Computes the median over `samples` at each of `value_count` indices.
pub fn compute_medians(
    samples: impl IntoIterator<Item = Vec<f64>>,
    value_count: usize,
) -> Vec<f64> {
    let mut medians = Vec::with_capacity(value_count);
    Matrix::from_rows(value_count, samples).for_each_column_chunk(|_, chunk| {
        medians.extend(
            chunk.rows().map(|values| summary::compute_observed_median(values).unwrap_or_default()),
        );
    });
    medians
}
