//! Quantile normalisation as in the authors' later code: median target, tied ranks rounded down.

use sigfold_stats::rank::{self, sort_observed_indices};

/// Maps `rank` among `source_count` values to a rank among `target_count` values, rounding down.
pub fn rescale_rank(rank: usize, source_count: usize, target_count: usize) -> usize {
    rank * (target_count - 1) / (source_count - 1).max(1)
}

/// Replaces one sample's `values` with the `target` values of the same rank.
pub fn normalise_sample(target: &[f64], values: &[f64]) -> Vec<f64> {
    let (order, mut normalised, mut start) = (sort_observed_indices(values), values.to_vec(), 0);
    for tie in rank::iter_ties(&order, values) {
        let value = target[rescale_rank(start + (tie.len() - 1) / 2, order.len(), target.len())];
        tie.iter().for_each(|&gene| normalised[gene] = value);
        start += tie.len();
    }
    normalised
}
