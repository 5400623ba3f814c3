//! Least squares.

use super::{
    Convergence, Error, Fit,
    design::{ALIASING_TOLERANCE, Design, Solution, combine_terms, resolve_offsets},
    inverse::Inverse,
};
use crate::{Matrix, simd::dot, summary::compute_mean};

/// Residuals below this proportion of the outcome's sum of squares are rounding error.
const PERFECT_FIT_TOLERANCE: f64 = 1e-24;

/// Fits a linear regression with an intercept, as R's `lm`.
pub fn fit_linear(
    predictors: &Matrix,
    outcome: &[f64],
    offset: Option<&[f64]>,
) -> Result<Fit, Error> {
    let n = outcome.len();
    assert_eq!(predictors.column_count(), n, "each observation must have an outcome");
    let mut target: Vec<f64> =
        outcome.iter().zip(resolve_offsets(offset, n)).map(|(y, offset)| y - offset).collect();
    let centre = compute_mean(&target).ok_or(Error::NoObservations)?;
    target.iter_mut().for_each(|y| *y -= centre);

    let design = Design::with_intercept(predictors);
    let min_pivot = ALIASING_TOLERANCE * n as f64;
    let mut covariance = Inverse::new(&design.compute_weighted_gram(&vec![1.0; n]), |_| min_pivot);
    let mut estimates = covariance.multiply(&design.multiply(&target));
    let fitted = combine_terms(&design.terms, &estimates, None);
    estimates[0] += centre;

    let residual_df = n as f64 - covariance.rank() as f64;
    let residual_squares: f64 =
        target.iter().zip(fitted).map(|(y, fitted)| (y - fitted).powi(2)).sum();
    let has_residuals =
        residual_df > 0.0 && residual_squares > PERFECT_FIT_TOLERANCE * dot(&target, &target);
    let variance = if has_residuals { residual_squares / residual_df } else { 0.0 };
    covariance.matrix.values_mut().iter_mut().for_each(|cell| *cell *= variance);
    Ok(design.build_fit(&Solution {
        aliased: covariance.dropped.clone(),
        infinite: vec![false; estimates.len()],
        estimates,
        covariance,
        residual_df: Some(residual_df),
        convergence: Convergence::Converged,
        log_likelihood: -0.5
            * n as f64
            * ((std::f64::consts::TAU * residual_squares / n as f64).ln() + 1.0),
    }))
}
