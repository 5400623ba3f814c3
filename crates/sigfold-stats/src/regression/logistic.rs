//! Logistic regression by maximum likelihood.

use super::{
    Error, Fit,
    design::{Design, combine_terms},
    newton::{Evaluation, maximise_likelihood},
};
use crate::{Matrix, summary::compute_mean};

/// Fits a logistic regression with an intercept, as R's `glm`.
pub fn fit_logistic(
    predictors: &Matrix,
    positive: &[bool],
    offset: Option<&[f64]>,
) -> Result<Fit, Error> {
    let n = positive.len();
    assert_eq!(predictors.column_count(), n, "each observation must have an outcome");
    let positive_count = positive.iter().filter(|&&class| class).count();
    if positive_count == 0 || positive_count == n {
        return Err(if n == 0 { Error::NoObservations } else { Error::OneClass });
    }

    let design = Design::with_intercept(predictors);
    let mut start = vec![0.0; design.terms.row_count()];
    let odds = positive_count as f64 / (n - positive_count) as f64;
    start[0] = odds.ln() - offset.and_then(compute_mean).unwrap_or(0.0);
    let solution = maximise_likelihood(start, n as f64, |estimates| {
        evaluate_likelihood(&design, &combine_terms(&design.terms, estimates, offset), positive)
    });
    Ok(design.build_fit(&solution))
}

fn evaluate_likelihood(design: &Design, log_odds: &[f64], positive: &[bool]) -> Evaluation {
    let mut log_likelihood = 0.0;
    let mut residuals = Vec::with_capacity(positive.len());
    let mut variances = Vec::with_capacity(positive.len());
    for (&log_odds, &positive) in log_odds.iter().zip(positive) {
        let [log_probability, residual, variance] = evaluate_observation(log_odds, positive);
        log_likelihood += log_probability;
        residuals.push(residual);
        variances.push(variance);
    }
    let (score, information) =
        (design.multiply(&residuals), design.compute_weighted_gram(&variances));
    Evaluation { log_likelihood, score, information }
}

/// Computes the log-probability, residual and variance of one observation.
#[inline]
pub(crate) fn evaluate_observation(log_odds: f64, positive: bool) -> [f64; 3] {
    // Using the odds of the less likely class avoids overflow and cancellation.
    let sign = if positive { 1.0 } else { -1.0 };
    let margin = sign * log_odds;
    let odds = (-margin.abs()).exp();
    let max_probability = (1.0 + odds).recip();
    let residual = sign * if margin > 0.0 { odds * max_probability } else { max_probability };
    [margin.min(0.0) - odds.ln_1p(), residual, odds * max_probability * max_probability]
}
