//! Quantile normalisation (Bolstad et al., 2003), with limma's treatment of ties and missing
//! values.
//!
//! The target is the mean of the sorted samples. A value becomes the target at its mid-rank. Each
//! sample is sorted once, and its ranks replace its values until the target has been computed.

use rayon::prelude::*;

use crate::{Matrix, rank::Sorter, simd::add_scaled, summary::interpolate_quantile};

/// The number of samples that one task sums. It is constant, so that rounding is reproducible.
const SAMPLES_PER_TASK: usize = 8;

/// Normalises variables × samples in place, and returns the target.
pub fn normalise(data: &mut Matrix) -> Vec<f64> {
    let (n, sample_count) = (data.row_count(), data.column_count());
    if n * sample_count == 0 {
        return Vec::new();
    }
    let (mut sum, mut observed_counts) = (vec![0.0; n], Vec::new());
    let rank_samples = |sorter: &mut Sorter, samples: &mut [f64]| {
        let mut sum = vec![0.0; n];
        let rank_sample = |values: &mut [f64]| {
            add_sorted(&mut sum, sorter.sort(values).observed());
            write_ranks(sorter, values)
        };
        (samples.chunks_mut(n).map(rank_sample).collect::<Vec<_>>(), sum)
    };
    data.update_column_chunks(|chunk| {
        let task_results = chunk
            .values_mut()
            .par_chunks_mut(SAMPLES_PER_TASK * n)
            .map_init(Sorter::default, rank_samples);
        for (counts, partial_sum) in task_results.collect::<Vec<_>>() {
            add_scaled(&mut sum, 1.0, &partial_sum);
            observed_counts.extend(counts);
        }
    });
    let summed_count = observed_counts.iter().filter(|&&count| count > 0).count() as f64;
    let target: Vec<f64> = sum.iter().map(|sum| sum / summed_count).collect();
    // Nearly all samples are complete, and for those each rank is looked up once.
    let lookup_table: Vec<f64> =
        (0..2 * n - 1).map(|rank| interpolate_target(&target, rank as f64, n)).collect();
    data.values_mut().par_chunks_mut(sample_count).for_each(|ranks| {
        for (rank, &count) in ranks.iter_mut().zip(&observed_counts) {
            *rank = if count == n {
                lookup_table[*rank as u32 as usize]
            } else {
                interpolate_target(&target, *rank, count)
            };
        }
    });
    target
}

/// Computes the target from the ascending column indices `samples` of variables × samples.
pub fn compute_target(data: &Matrix, samples: &[usize]) -> Vec<f64> {
    let (mut sorter, mut sum, mut summed_count) =
        (Sorter::default(), vec![0.0; data.row_count()], 0.0);
    data.for_each_column_chunk(|first_column, chunk| {
        for (values, _) in
            chunk.rows().zip(first_column..).filter(|entry| samples.binary_search(&entry.1).is_ok())
        {
            let sorted = sorter.sort(values).observed();
            add_sorted(&mut sum, sorted);
            summed_count += f64::from(!sorted.is_empty());
        }
    });
    sum.iter().map(|sum| sum / summed_count).collect()
}

/// Maps one sample's `values` to the distribution of the sorted `target`. NaN stays NaN.
///
/// ```
/// let mut values = [7.0, 1.0, 7.0];
/// sigfold_stats::normalise::quantile::apply(&mut values, &[10.0, 20.0, 40.0]);
/// assert_eq!(values, [30.0, 10.0, 30.0]);
/// ```
pub fn apply(values: &mut [f64], target: &[f64]) {
    let observed_count = write_ranks(Sorter::default().sort(values), values);
    values.iter_mut().for_each(|rank| *rank = interpolate_target(target, *rank, observed_count));
}

/// Adds `sorted` to `sum`, interpolating a sample with missing values to the full length.
fn add_sorted(sum: &mut [f64], sorted: &[f64]) {
    if sorted.len() == sum.len() {
        return add_scaled(sum, 1.0, sorted);
    }
    let last = (sum.len() - 1).max(1) as f64;
    for (index, sum) in sum.iter_mut().enumerate() {
        *sum += interpolate_quantile(sorted, index as f64 / last).unwrap_or_default();
    }
}

/// Replaces the `values` that `sorter` last sorted with twice their zero-based mid-ranks, which are
/// integers, and returns the non-missing count. NaN stays NaN.
fn write_ranks(sorter: &mut Sorter, values: &mut [f64]) -> usize {
    let observed_count = sorter.observed().len();
    sorter.for_each_rank(|index, [first, last]| values[index] = f64::from(first + last));
    sorter.order().skip(observed_count).for_each(|missing_index| values[missing_index] = f64::NAN);
    observed_count
}

/// Interpolates `target` at `doubled_rank` among `observed_count` values.
#[inline]
fn interpolate_target(target: &[f64], doubled_rank: f64, observed_count: usize) -> f64 {
    if doubled_rank.is_nan() {
        return f64::NAN;
    } else if observed_count == target.len() {
        return (target[doubled_rank as usize / 2] + target[(doubled_rank as usize).div_ceil(2)])
            / 2.0;
    }
    let probability =
        if observed_count > 1 { doubled_rank / (2 * observed_count - 2) as f64 } else { 0.5 };
    interpolate_quantile(target, probability).unwrap_or(f64::NAN)
}
