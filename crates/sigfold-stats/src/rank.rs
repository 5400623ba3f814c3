//! Sort orders and ranks.

mod sorter;

pub use sorter::Sorter;

/// Returns the indices that sort `values` in ascending order, with NaN last. The sort is stable.
///
/// ```
/// assert_eq!(sigfold_stats::rank::sort_indices(&[2.0, -1.0, 2.0, 0.0]), [1, 3, 0, 2]);
/// ```
pub fn sort_indices(values: &[f64]) -> Vec<usize> {
    Sorter::default().sort(values).order().collect()
}

/// Returns the indices that sort `values`, as [`sort_indices`] does, without those of NaN.
pub fn sort_observed_indices(values: &[f64]) -> Vec<usize> {
    let mut sorter = Sorter::default();
    let observed_count = sorter.sort(values).observed().len();
    sorter.order().take(observed_count).collect()
}

/// Computes ranks from 1, where equal values get the mean of their ranks.
///
/// ```
/// let ranks = sigfold_stats::rank::compute_mid_ranks(&[2.0, -1.0, 2.0, 0.0]);
/// assert_eq!(ranks, [3.5, 1.0, 3.5, 2.0]);
/// ```
pub fn compute_mid_ranks(values: &[f64]) -> Vec<f64> {
    compute_ranks_and_ties(values).0
}

/// Computes the proportion of `values` below each one, ties counting half, and the number of values
/// that are not NaN. A NaN stays NaN.
///
/// ```
/// let (percentiles, _) = sigfold_stats::rank::compute_percentiles(&[7.0, 3.0, f64::NAN]);
/// assert_eq!(percentiles[..2], [0.75, 0.25]);
/// ```
pub fn compute_percentiles(values: &[f64]) -> (Vec<f64>, usize) {
    let (mut sorter, mut percentiles) = (Sorter::default(), vec![0.0; values.len()]);
    let observed_count = sorter.sort(values).observed().len();
    sorter.for_each_rank(|index, [first, last]| {
        percentiles[index] = (f64::from(first) + f64::from(last) + 1.0) / 2.0
    });
    sorter.order().skip(observed_count).for_each(|index| percentiles[index] = f64::NAN);
    percentiles.iter_mut().for_each(|percentile| *percentile /= observed_count as f64);
    (percentiles, observed_count)
}

/// Computes mid-ranks, and the sum of t³ − t over the tie sizes t, which corrects rank tests.
pub(crate) fn compute_ranks_and_ties(values: &[f64]) -> (Vec<f64>, f64) {
    let (mut ranks, mut tie_sum) = (vec![0.0; values.len()], 0.0);
    Sorter::default().sort(values).for_each_rank(|index, [first, last]| {
        let size = f64::from(last - first + 1);
        ranks[index] = f64::from(first) + (size + 1.0) / 2.0;
        tie_sum += size * size - 1.0;
    });
    (ranks, tie_sum)
}

/// Splits a sort `order` into its runs of equal `values`.
pub fn iter_ties<'a>(
    order: &'a [usize],
    values: &'a [f64],
) -> impl DoubleEndedIterator<Item = &'a [usize]> {
    order.chunk_by(|&a, &b| values[a] == values[b])
}
