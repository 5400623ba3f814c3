//! Newton's method with step halving, for the concave likelihoods of logistic and Cox regression.

use super::{
    design::{ALIASING_TOLERANCE, Solution},
    inverse::Inverse,
};
use crate::Matrix;

/// Includes step halvings, and suffices for the likelihood of a diverging coefficient to flatten.
const MAX_EVALUATIONS: usize = 100;
/// The relative change of the log-likelihood at which the iteration ends.
const TOLERANCE: f64 = 1e-9;
/// Information below this proportion of the sample size is rounding error.
const MIN_RELATIVE_INFORMATION: f64 = 1e-14;

/// How the search for the maximum likelihood ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convergence {
    /// The maximum was found.
    Converged,
    /// The predictors separate the classes, or order the events perfectly (monotone likelihood),
    /// so that some coefficient is infinite. The log-likelihood is still valid.
    Separated,
    /// The likelihood was still changing after the last iteration.
    NotConverged,
}

/// A log-likelihood with its first and negated second derivatives.
pub(crate) struct Evaluation {
    pub log_likelihood: f64,
    pub score: Vec<f64>,
    pub information: Matrix,
}

/// Maximises a likelihood of standardised terms.
///
/// `size` is the magnitude of a term's information: the number of observations, or of events.
pub(crate) fn maximise_likelihood(
    mut estimates: Vec<f64>,
    size: f64,
    evaluate: impl Fn(&[f64]) -> Evaluation,
) -> Solution {
    let mut best = evaluate(&estimates);
    let mut covariance = Inverse::new(&best.information, |_| ALIASING_TOLERANCE * size);
    let aliased = covariance.dropped.clone();
    let get_min_pivot =
        |term: usize| if aliased[term] { f64::INFINITY } else { MIN_RELATIVE_INFORMATION * size };
    let mut step = covariance.multiply(&best.score);

    let (mut converged, mut halved) = (false, false);
    for _ in 0..MAX_EVALUATIONS {
        let proposal: Vec<f64> =
            estimates.iter().zip(&step).map(|(estimate, delta)| estimate + delta).collect();
        let trial = evaluate(&proposal);
        let gain = trial.log_likelihood - best.log_likelihood;
        let min_gain = TOLERANCE * (best.log_likelihood.abs() + 1e-3 * size);
        if gain >= -min_gain {
            converged = gain <= min_gain && !halved;
            (estimates, best, halved) = (proposal, trial, false);
            covariance = Inverse::new(&best.information, get_min_pivot);
            step = covariance.multiply(&best.score);
        } else {
            step.iter_mut().for_each(|delta| *delta /= 2.0);
            halved = true;
        }
        if converged {
            break;
        }
    }

    // The next step vanishes at a finite maximum, but not on a monotone likelihood.
    let is_diverging = |term: usize| {
        let is_changing = step[term].abs() > TOLERANCE.sqrt() * (1.0 + estimates[term].abs());
        converged && !aliased[term] && (is_changing || covariance.dropped[term])
    };
    let infinite: Vec<bool> = (0..estimates.len()).map(is_diverging).collect();
    let convergence = match (converged, infinite.contains(&true)) {
        (false, _) => Convergence::NotConverged,
        (true, true) => Convergence::Separated,
        (true, false) => Convergence::Converged,
    };
    let log_likelihood = best.log_likelihood;
    Solution {
        estimates,
        covariance,
        aliased,
        infinite,
        residual_df: None,
        convergence,
        log_likelihood,
    }
}
