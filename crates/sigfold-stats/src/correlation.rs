//! Pearson's and Spearman's correlation.
//!
//! Inference takes the residual degrees of freedom: n − 2, minus one for each covariate.

use crate::{
    distribution::{Interval, compute_t_p_value},
    rank::compute_mid_ranks,
    summary::compute_mean,
};

/// Computes Pearson's r, or `None` if `x` or `y` is constant. Panics if their lengths differ.
pub fn compute_pearson(x: &[f64], y: &[f64]) -> Option<f64> {
    assert_eq!(x.len(), y.len(), "x and y must have the same length");
    let (mean_x, mean_y) = (compute_mean(x)?, compute_mean(y)?);
    let (mut xx, mut xy, mut yy) = (0.0, 0.0, 0.0);
    for (x, y) in x.iter().zip(y) {
        let (x, y) = (x - mean_x, y - mean_y);
        xx += x * x;
        xy += x * y;
        yy += y * y;
    }
    (xx * yy > 0.0).then(|| (xy / (xx * yy).sqrt()).clamp(-1.0, 1.0))
}

/// Computes Spearman's ρ: [`compute_pearson`] of the mid-ranks.
pub fn compute_spearman(x: &[f64], y: &[f64]) -> Option<f64> {
    compute_pearson(&compute_mid_ranks(x), &compute_mid_ranks(y))
}

/// Computes the two-sided p-value from t = r √(df / (1 − r²)), or `None` unless `df` > 0.
pub fn compute_p_value(r: f64, df: f64) -> Option<f64> {
    (df > 0.0 && r.abs() <= 1.0)
        .then(|| compute_t_p_value(r * (df / ((1.0 - r) * (1.0 + r))).sqrt(), df))
}

/// Computes Fisher's interval, normal for atanh r with variance 1 / (df − 1). `None` if `df` ≤ 1.
pub fn compute_interval(r: f64, df: f64, level: f64) -> Option<Interval> {
    let (z, standard_error) = compute_fisher_z(r, df);
    (df > 1.0 && r.abs() <= 1.0)
        .then(|| Interval::from_standard_error(z, standard_error, level).map(f64::tanh))
}

/// Computes the interval of Spearman's ρ, whose variance is larger by a factor of 1 + ρ²/2 (Bonett
/// and Wright, 2000).
pub fn compute_spearman_interval(rho: f64, df: f64, level: f64) -> Option<Interval> {
    compute_interval(rho, 1.0 + (df - 1.0) / (1.0 + rho * rho / 2.0), level)
}

/// Returns Fisher's transform of `r`, which stays finite at ±1, and its standard error.
pub fn compute_fisher_z(r: f64, df: f64) -> (f64, f64) {
    (transform_to_z(r), (df - 1.0).sqrt().recip())
}

/// Returns atanh `r`, clamped so that it is finite at ±1.
pub fn transform_to_z(r: f64) -> f64 {
    r.atanh().clamp(-40.0, 40.0)
}
