//! Means, variances and quantiles, each in linear time.

/// Computes the mean, or `None` if `values` is empty. The mean of a constant is exact.
pub fn compute_mean(values: &[f64]) -> Option<f64> {
    let first = *values.first()?;
    Some(first + values.iter().map(|value| value - first).sum::<f64>() / values.len() as f64)
}

/// Computes the variance with divisor n − 1, or `None` with fewer than two values.
pub fn compute_variance(values: &[f64]) -> Option<f64> {
    let mean = compute_mean(values)?;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (values.len() > 1).then(|| squares / (values.len() - 1) as f64)
}

/// Computes the standard deviation: the square root of [`compute_variance`].
pub fn compute_sd(values: &[f64]) -> Option<f64> {
    compute_variance(values).map(f64::sqrt)
}

/// Computes the median, or `None` if `values` is empty.
pub fn compute_median(values: &[f64]) -> Option<f64> {
    compute_quantile(values, 0.5)
}

/// Computes the quantile of type 7 (Hyndman and Fan, 1996), R's default.
///
/// Returns `None` if `values` is empty or `probability` is not between 0 and 1.
///
/// ```
/// assert_eq!(sigfold_stats::summary::compute_quantile(&[4.0, 1.0, 2.0], 0.75), Some(3.0));
/// ```
pub fn compute_quantile(values: &[f64], probability: f64) -> Option<f64> {
    select_quantile(&mut values.to_vec(), probability)
}

/// Computes the median of the values that are not NaN; `None` if there are none.
pub fn compute_observed_median(values: &[f64]) -> Option<f64> {
    select_quantile(&mut collect_observed(values), 0.5)
}

/// Sums the values that are not NaN.
pub fn sum_observed(values: &[f64]) -> f64 {
    values.iter().filter(|value| !value.is_nan()).sum()
}

/// Replaces each NaN with the mean of the other values, or 0 if there are none.
pub fn impute_mean(values: &mut [f64]) {
    let mean = compute_mean(&collect_observed(values)).unwrap_or(0.0);
    values.iter_mut().filter(|value| value.is_nan()).for_each(|value| *value = mean);
}

fn collect_observed(values: &[f64]) -> Vec<f64> {
    values.iter().copied().filter(|value| !value.is_nan()).collect()
}

/// Computes the first and third quartile of the values that are not NaN; `None` if there are none.
pub fn compute_quartiles(values: &[f64]) -> Option<[f64; 2]> {
    let mut observed = collect_observed(values);
    Some([select_quantile(&mut observed, 0.25)?, select_quantile(&mut observed, 0.75)?])
}

/// Computes the same as [`compute_quantile`] without a copy, by reordering `values`.
pub fn select_quantile(values: &mut [f64], probability: f64) -> Option<f64> {
    let (index, fraction) = locate_quantile(values.len(), probability)?;
    let (_, &mut low, above) = values.select_nth_unstable_by(index, f64::total_cmp);
    let high = above.iter().copied().reduce(f64::min).unwrap_or(low);
    Some(low + fraction * (high - low))
}

/// Computes the same as [`compute_quantile`] in constant time, for values in ascending order.
pub fn interpolate_quantile(sorted: &[f64], probability: f64) -> Option<f64> {
    let (index, fraction) = locate_quantile(sorted.len(), probability)?;
    let low = sorted[index];
    Some(sorted.get(index + 1).map_or(low, |high| low + fraction * (high - low)))
}

/// Returns the index of the order statistic at or below a quantile, and the interpolation fraction.
fn locate_quantile(n: usize, probability: f64) -> Option<(usize, f64)> {
    let fractional_index = n.checked_sub(1)? as f64 * probability;
    // `fract` would be a call to the C library.
    let index = fractional_index as usize;
    (0.0..=1.0).contains(&probability).then_some((index, fractional_index - index as f64))
}

/// Returns `values` minus their mean.
pub(crate) fn subtract_mean(values: &[f64]) -> Vec<f64> {
    let mean = compute_mean(values).unwrap_or(0.0);
    values.iter().map(|value| value - mean).collect()
}
