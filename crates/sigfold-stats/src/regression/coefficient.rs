//! One row of a coefficient table.

use crate::{
    Matrix,
    distribution::{
        Interval, compute_critical_t, compute_critical_z, compute_normal_p_value, compute_t_p_value,
    },
};

/// An estimate with its Wald inference: by t in a linear model, and otherwise normal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Coefficient {
    /// The change of the linear predictor for one unit of the predictor.
    pub estimate: f64,
    /// `None` if the coefficient is aliased or infinite, or a linear fit has no residuals.
    pub standard_error: Option<f64>,
    /// The predictor is constant or a combination of earlier ones, and its estimate is 0.
    pub aliased: bool,
    /// The likelihood has no finite maximum, and the estimate is the value at the last iteration.
    pub infinite: bool,
    /// The degrees of freedom of t in a linear model.
    pub residual_df: Option<f64>,
}

impl Coefficient {
    /// Computes the Wald statistic, t or z: the estimate divided by its standard error.
    pub fn compute_statistic(&self) -> Option<f64> {
        Some(self.estimate / self.standard_error?)
    }

    /// Computes the two-sided p-value.
    pub fn compute_p_value(&self) -> Option<f64> {
        let statistic = self.compute_statistic()?;
        Some(match self.residual_df {
            Some(df) => compute_t_p_value(statistic, df),
            None => compute_normal_p_value(statistic),
        })
    }

    /// Computes the interval at a confidence `level` such as 0.95.
    pub fn compute_interval(&self, level: f64) -> Option<Interval> {
        let standard_error = self.standard_error?;
        let critical = match self.residual_df {
            Some(df) => compute_critical_t(level, df),
            None => compute_critical_z(level),
        };
        Some(Interval::from_margin(self.estimate, critical * standard_error))
    }
}

/// Computes each observation's sum of estimate × predictor, without intercept or offset.
pub fn compute_linear_predictors(coefficients: &[Coefficient], predictors: &Matrix) -> Vec<f64> {
    let estimates: Vec<f64> = coefficients.iter().map(|term| term.estimate).collect();
    super::design::combine_terms(predictors, &estimates, None)
}
