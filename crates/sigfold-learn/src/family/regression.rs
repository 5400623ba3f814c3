//! The result of an unpenalised regression.

use sigfold_data::Diagnostic;
use sigfold_stats::regression::{Coefficient, Convergence, Fit};

/// A linear, logistic or Cox regression.
#[derive(Clone, Debug)]
pub struct Regression {
    /// The intercept; 0 for Cox.
    pub intercept: f64,
    /// One for each predictor, then one for each term of the covariates.
    pub coefficients: Vec<Coefficient>,
    /// Whether the fit converged to finite estimates.
    pub convergence: Convergence,
    /// The log-likelihood; for Cox, the partial one.
    pub log_likelihood: f64,
}

impl Regression {
    /// Returns a warning about the regression of `subject`, unless it converged.
    pub fn build_warning(&self, subject: &str) -> Option<Diagnostic> {
        let text = match self.convergence {
            Convergence::Converged => return None,
            Convergence::Separated => format!(
                "The regression of {subject} separates the outcomes perfectly, so some weights are \
                 arbitrarily large: the order of the scores holds, but their size and the \
                 probabilities do not."
            ),
            Convergence::NotConverged => format!("The regression of {subject} did not converge."),
        };
        Some(Diagnostic::new_warning(text))
    }
}

impl From<Fit> for Regression {
    fn from(Fit { intercept, coefficients, convergence, log_likelihood }: Fit) -> Self {
        Self { intercept: intercept.estimate, coefficients, convergence, log_likelihood }
    }
}
