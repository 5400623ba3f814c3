//! Moderated t-tests of two groups (Smyth, 2004).
//!
//! Each feature has a linear model of strata, covariates and group. Its residual variance s², with d
//! degrees of freedom, is replaced by (d₀s₀² + ds²) / (d₀ + d), where the prior s₀² and d₀ are
//! estimated from all features; t then has d₀ + d degrees of freedom. Unlike in the other tests of
//! a screen, a row's result therefore depends on the other rows. A row costs O(np²) for p
//! covariates, whatever the number of strata.
//!
//! ```
//! use sigfold_stats::{Matrix, screen};
//! let values = Matrix::from_rows(4, [[1.0, 2.0, 4.0, 5.0], [2.0, 3.0, 3.0, 2.0]]);
//! let positive = [false, false, true, true];
//! let tests = screen::compute_moderated_tests(&values, &positive, screen::Adjustment::NONE);
//! assert!((tests[0].unwrap().effect - 3.0).abs() < 1e-12);
//! ```

mod model;
mod prior;
mod voom;

use model::{Estimate, GeneModel};
use prior::Prior;
pub use voom::{CountTests, compute_voom_tests};

use super::{Adjustment, Association, Flag, map_rows};
use crate::{
    Matrix,
    distribution::{Interval, compute_critical_t, compute_t_p_value},
};

/// Tests the mean of the positives minus that of the negatives for each row of log-scale `values`,
/// as limma's `lmFit` and `eBayes` do.
pub fn compute_moderated_tests(
    values: &Matrix,
    positive: &[bool],
    adjustment: Adjustment,
) -> Vec<Result<Association, Flag>> {
    let model = GeneModel::new(positive, adjustment);
    moderate_estimates(&map_rows(values, |row| Ok(model.fit(row, None)?.estimate)))
}

fn moderate_estimates(estimates: &[Result<Estimate, Flag>]) -> Vec<Result<Association, Flag>> {
    let iter_fitted = || estimates.iter().flatten();
    let variances: Vec<(f64, f64)> =
        iter_fitted().map(|estimate| (estimate.residual_variance, estimate.df as f64)).collect();
    let prior = Prior::estimate(&variances);
    let pooled_df: usize = iter_fitted().map(|estimate| estimate.df).sum();
    let mut critical_values = std::collections::BTreeMap::new();
    let test_estimate = |estimate: &Result<Estimate, Flag>| {
        let Estimate { n, difference, unscaled_variance, residual_variance, df } = (*estimate)?;
        let variance = prior.shrink_variance(residual_variance, df as f64);
        let standard_error = (variance * unscaled_variance).sqrt();
        if !standard_error.is_normal() {
            return Err(Flag::Infinite);
        }
        // The total cannot exceed the pooled degrees of freedom from which the prior was estimated.
        let total_df = (prior.df + df as f64).min(pooled_df as f64);
        let critical = *critical_values
            .entry(df)
            .or_insert_with(|| compute_critical_t(super::CONFIDENCE_LEVEL, total_df));
        Ok(Association {
            n,
            effect: difference,
            standard_error,
            interval: Interval::from_margin(difference, critical * standard_error),
            p: compute_t_p_value(difference / standard_error, total_df),
        })
    };
    estimates.iter().map(test_estimate).collect()
}
