//! The scaled inverse chi-square prior of the residual variances (Smyth, 2004, section 6.2).
//!
//! With e = ln s² − ψ(d/2) + ln(d/2), the mean of e is ln s₀² − ψ(d₀/2) + ln(d₀/2) and its variance is
//! ψ′(d/2) + ψ′(d₀/2). Both are solved for s₀² and d₀.

use statrs::function::gamma::digamma;

use crate::{
    root::find_root,
    summary::{compute_mean, compute_median, compute_variance},
};

/// Variances count as at least this proportion of their median, since zero has no logarithm.
const MIN_RELATIVE_VARIANCE: f64 = 1e-5;

pub struct Prior {
    variance: f64,
    /// Infinite if the variances differ no more than by chance.
    pub df: f64,
}

impl Prior {
    /// Estimates the prior from each feature's residual variance and degrees of freedom.
    pub fn estimate(features: &[(f64, f64)]) -> Self {
        // With fewer than two features the variance of e is undefined, so the prior has no weight.
        Self::match_moments(features).unwrap_or(Self { variance: 0.0, df: 0.0 })
    }

    fn match_moments(features: &[(f64, f64)]) -> Option<Self> {
        let (mut variances, dfs): (Vec<f64>, Vec<f64>) = features.iter().copied().unzip();
        let min_variance =
            MIN_RELATIVE_VARIANCE * compute_median(&variances).filter(|&median| median > 0.0)?;
        variances.iter_mut().for_each(|variance| *variance = variance.max(min_variance));
        let compute_log_bias = |df: f64| digamma(df / 2.0) - (df / 2.0).ln();
        let logs: Vec<f64> = (variances.iter().zip(&dfs))
            .map(|(variance, &df)| variance.ln() - compute_log_bias(df))
            .collect();
        let sampling_variances: Vec<f64> =
            dfs.iter().map(|df| compute_trigamma(df / 2.0)).collect();
        let excess = compute_variance(&logs)? - compute_mean(&sampling_variances)?;
        if excess <= 0.0 {
            return Some(Self { variance: compute_mean(&variances)?, df: f64::INFINITY });
        }
        let log_df =
            find_root(-40.0..=40.0, |log_df| excess - compute_trigamma(log_df.exp() / 2.0));
        let df = log_df.exp();
        Some(Self { variance: (compute_mean(&logs)? + compute_log_bias(df)).exp(), df })
    }

    /// Computes the posterior variance.
    pub fn shrink_variance(&self, variance: f64, df: f64) -> f64 {
        let data_weight = df / (df + self.df);
        data_weight * variance + (1.0 - data_weight) * self.variance
    }
}

/// Computes ψ′(x) for x > 0, by recurrence up to where the asymptotic series has 14 digits.
fn compute_trigamma(mut x: f64) -> f64 {
    let mut sum = 0.0;
    while x < 20.0 {
        sum += x.powi(-2);
        x += 1.0;
    }
    let y = x.powi(-2);
    let series = 1.0 / 6.0 - y * (1.0 / 30.0 - y * (1.0 / 42.0 - y * (1.0 / 30.0)));
    sum + (1.0 + 0.5 / x + y * series) / x
}
