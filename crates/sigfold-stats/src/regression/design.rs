//! Standardised predictors, and the conversion of estimates back to the caller's units.
//!
//! Fitting on a common scale keeps the equations well conditioned, and lets one tolerance detect
//! aliasing and convergence in any units.

use super::{Coefficient, Convergence, Fit, inverse::Inverse};
use crate::{
    Matrix,
    simd::{add_scaled, dot},
    summary::{compute_mean, compute_sd},
};

/// A predictor is aliased if earlier ones leave less than this proportion of its variance
/// unexplained.
pub(crate) const ALIASING_TOLERANCE: f64 = 1e-11;

/// Predictors with mean 0 and standard deviation 1.
pub(crate) struct Design {
    /// The predictors, after a row of ones if the model has an intercept.
    pub terms: Matrix,
    means: Vec<f64>,
    scales: Vec<f64>,
}

/// Estimates for the terms of a [`Design`].
pub(crate) struct Solution {
    pub estimates: Vec<f64>,
    pub covariance: Inverse,
    pub aliased: Vec<bool>,
    pub infinite: Vec<bool>,
    /// Set if the covariance depends on an estimated residual variance.
    pub residual_df: Option<f64>,
    pub convergence: Convergence,
    pub log_likelihood: f64,
}

impl Design {
    pub fn with_intercept(predictors: &Matrix) -> Self {
        let ones = Matrix::from_fn(1, predictors.column_count(), |_, _| 1.0);
        Self { terms: ones, means: vec![0.0], scales: vec![1.0] }.append_predictors(predictors)
    }

    pub fn without_intercept(predictors: &Matrix) -> Self {
        let no_terms = Matrix::zeros(0, predictors.column_count());
        Self { terms: no_terms, means: Vec::new(), scales: Vec::new() }
            .append_predictors(predictors)
    }

    fn append_predictors(mut self, predictors: &Matrix) -> Self {
        for row in predictors.rows() {
            let mean = compute_mean(row).unwrap_or(0.0);
            // Variation in the last few bits is rounding error, which must not be scaled up to SD
            // 1.
            let scale =
                compute_sd(row).filter(|&sd| sd > 1e-14 * mean.abs()).unwrap_or(f64::INFINITY);
            self.terms.push_row(&row.iter().map(|x| (x - mean) / scale).collect::<Vec<_>>());
            self.means.push(mean);
            self.scales.push(scale);
        }
        self
    }

    /// Computes X · v.
    pub fn multiply(&self, values: &[f64]) -> Vec<f64> {
        self.terms.rows().map(|term| dot(term, values)).collect()
    }

    /// Computes X · diag(w) · Xᵀ.
    pub fn compute_weighted_gram(&self, weights: &[f64]) -> Matrix {
        let mut gram = Matrix::zeros(self.terms.row_count(), self.terms.row_count());
        for (a, term) in self.terms.rows().enumerate() {
            let weighted: Vec<f64> = term.iter().zip(weights).map(|(x, w)| x * w).collect();
            for b in 0..=a {
                gram[(a, b)] = dot(&weighted, self.terms.row(b));
                gram[(b, a)] = gram[(a, b)];
            }
        }
        gram
    }

    /// Converts the coefficient of every term to the caller's units.
    pub fn unscale_coefficients(&self, solution: &Solution) -> Vec<Coefficient> {
        let unscale_term = |(term, scale): (usize, &f64)| {
            let variance = solution.covariance.matrix[(term, term)] / (scale * scale);
            solution.build_coefficient(term, solution.estimates[term] / scale, variance)
        };
        self.scales.iter().enumerate().map(unscale_term).collect()
    }

    /// Builds the fit of a design with an intercept, which is shifted from the predictor means to
    /// 0.
    pub fn build_fit(&self, solution: &Solution) -> Fit {
        let mut origin: Vec<f64> =
            self.means.iter().zip(&self.scales).map(|(mean, scale)| -mean / scale).collect();
        origin[0] = 1.0;
        let estimate = dot(&origin, &solution.estimates);
        Fit {
            intercept: solution.build_coefficient(
                0,
                estimate,
                solution.covariance.compute_quadratic_form(&origin),
            ),
            coefficients: self.unscale_coefficients(solution).split_off(1),
            convergence: solution.convergence,
            log_likelihood: solution.log_likelihood,
        }
    }
}

impl Solution {
    fn build_coefficient(&self, term: usize, estimate: f64, variance: f64) -> Coefficient {
        Coefficient {
            estimate,
            standard_error: (variance > 0.0 && !self.infinite[term]).then(|| variance.sqrt()),
            aliased: self.aliased[term],
            infinite: self.infinite[term],
            residual_df: self.residual_df,
        }
    }
}

/// Computes the linear predictors Xᵀ · β + offset.
pub(crate) fn combine_terms(terms: &Matrix, estimates: &[f64], offset: Option<&[f64]>) -> Vec<f64> {
    assert_eq!(terms.row_count(), estimates.len(), "each predictor must have a coefficient");
    let mut sums = resolve_offsets(offset, terms.column_count());
    for (term, estimate) in terms.rows().zip(estimates) {
        add_scaled(&mut sums, *estimate, term);
    }
    sums
}

/// Returns a copy of the `n` `provided` offsets, or else zeros.
pub(super) fn resolve_offsets(provided: Option<&[f64]>, n: usize) -> Vec<f64> {
    let values = provided.map_or_else(|| vec![0.0; n], <[f64]>::to_vec);
    assert_eq!(values.len(), n, "each observation must have an offset");
    values
}
