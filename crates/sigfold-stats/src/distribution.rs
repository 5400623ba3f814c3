//! Tail probabilities that keep their relative accuracy at extreme values, and simple intervals.
//!
//! No tail is computed as one minus the other. Statistics may be infinite. A NaN statistic, as
//! after an overflow, or degrees of freedom that are not positive, give NaN.

use std::f64::consts::SQRT_2;

use statrs::function::{beta::beta_reg, erf::erfc_inv, factorial::ln_binomial, gamma::gamma_ur};

/// A two-sided confidence interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// The lower bound.
    pub low: f64,
    /// The upper bound.
    pub high: f64,
}

impl Interval {
    /// The interval from −∞ to ∞.
    pub const UNBOUNDED: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };

    /// Creates the interval `centre` ± `margin`.
    pub fn from_margin(centre: f64, margin: f64) -> Self {
        Self { low: centre - margin, high: centre + margin }
    }

    /// Creates the normal interval at a confidence `level` such as 0.95.
    pub fn from_standard_error(estimate: f64, standard_error: f64, level: f64) -> Self {
        Self::from_margin(estimate, compute_critical_z(level) * standard_error)
    }

    /// Applies `transform`, which must be increasing, to both bounds.
    pub fn map(self, transform: impl Fn(f64) -> f64) -> Self {
        Self { low: transform(self.low), high: transform(self.high) }
    }
}

/// Computes P(Z ≤ z) for a standard normal Z.
pub fn compute_normal_cdf(z: f64) -> f64 {
    compute_normal_sf(-z)
}

/// Computes P(Z > z) for a standard normal Z.
pub fn compute_normal_sf(z: f64) -> f64 {
    0.5 * libm::erfc(z / SQRT_2)
}

/// Computes P(|Z| > |z|) for a standard normal Z.
pub fn compute_normal_p_value(z: f64) -> f64 {
    2.0 * compute_normal_sf(z.abs())
}

/// Computes the inverse of [`compute_normal_cdf`]; infinite at 0 and 1.
pub fn compute_normal_quantile(probability: f64) -> f64 {
    -SQRT_2 * erfc_inv(2.0 * probability)
}

/// Returns the z with two-sided p-value `p` and the sign of `direction`; finite even if `p` is 0.
pub fn convert_p_to_z(p: f64, direction: f64) -> f64 {
    compute_normal_quantile(p.max(1e-300) / 2.0).copysign(direction)
}

/// Computes the z for which P(|Z| ≤ z) is `level`: 1.96 for 0.95.
pub fn compute_critical_z(level: f64) -> f64 {
    -compute_normal_quantile((1.0 - level) / 2.0)
}

/// Computes P(|T| > |t|) for Student's T.
pub fn compute_t_p_value(t: f64, df: f64) -> f64 {
    compute_f_sf(t * t, 1.0, df)
}

/// Computes the t for which P(|T| ≤ t) is `level`.
pub fn compute_critical_t(level: f64, df: f64) -> f64 {
    // The tail is convex and the normal value is too small, so Newton's method converges from
    // below.
    let log_peak = libm::lgamma((df + 1.0) / 2.0)
        - libm::lgamma(df / 2.0)
        - (df * std::f64::consts::PI).ln() / 2.0;
    let mut t = compute_critical_z(level);
    loop {
        let density = (log_peak - (df + 1.0) / 2.0 * (t * t / df).ln_1p()).exp();
        let step = (compute_t_p_value(t, df) - (1.0 - level)) / (2.0 * density);
        if !step.is_finite() || step <= 1e-13 * t {
            return t;
        }
        t += step;
    }
}

/// Computes P(X > x) for a chi-square X.
pub fn compute_chi_square_sf(x: f64, df: f64) -> f64 {
    match x {
        _ if x.is_nan() || !is_valid_df(df) => f64::NAN,
        ..=0.0 => 1.0,
        f64::INFINITY => 0.0,
        _ => gamma_ur(df / 2.0, x / 2.0),
    }
}

/// Computes P(F > x) for Fisher's F.
pub fn compute_f_sf(x: f64, numerator_df: f64, denominator_df: f64) -> f64 {
    if x.is_nan() || !is_valid_df(numerator_df) || !is_valid_df(denominator_df) {
        return f64::NAN;
    }
    let beta_argument = denominator_df / (denominator_df + numerator_df * x.max(0.0));
    beta_reg(denominator_df / 2.0, numerator_df / 2.0, beta_argument)
}

fn is_valid_df(df: f64) -> bool {
    df > 0.0 && df.is_finite()
}

/// The distribution of the number of successes in a sample drawn without replacement.
#[derive(Clone, Copy, Debug)]
pub struct Hypergeometric {
    population: usize,
    success_count: usize,
    draw_count: usize,
    log_combinations: f64,
}

impl Hypergeometric {
    /// Returns `None` if `success_count` or `draw_count` exceeds `population`.
    pub fn new(population: usize, success_count: usize, draw_count: usize) -> Option<Self> {
        let log_combinations = ln_binomial(population as u64, draw_count as u64);
        (success_count.max(draw_count) <= population).then_some(Self {
            population,
            success_count,
            draw_count,
            log_combinations,
        })
    }

    /// Computes P(X ≥ k), the p-value of enrichment.
    pub fn compute_upper_tail(&self, k: usize) -> f64 {
        let counts = self.support().filter(|&count| count >= k);
        counts.fold(0.0, |sum, count| sum + self.compute_log_mass(count).exp()).min(1.0)
    }

    pub(crate) fn support(&self) -> std::ops::RangeInclusive<usize> {
        (self.success_count + self.draw_count).saturating_sub(self.population)
            ..=self.success_count.min(self.draw_count)
    }

    pub(crate) fn compute_log_mass(&self, k: usize) -> f64 {
        ln_binomial(self.success_count as u64, k as u64)
            + ln_binomial(
                (self.population - self.success_count) as u64,
                (self.draw_count - k) as u64,
            )
            - self.log_combinations
    }
}

/// Computes Wilson's score interval for a `proportion` of `n` trials; `n` may be an effective size.
///
/// Returns `None` unless `n` is positive and `proportion` is between 0 and 1.
pub fn compute_wilson_interval(proportion: f64, n: f64, level: f64) -> Option<Interval> {
    (n > 0.0 && (0.0..=1.0).contains(&proportion)).then(|| {
        let shrinkage = compute_critical_z(level).powi(2) / n;
        let margin =
            (shrinkage * proportion * (1.0 - proportion) + shrinkage * shrinkage / 4.0).sqrt();
        Interval::from_margin(proportion + shrinkage / 2.0, margin)
            .map(|bound| (bound / (1.0 + shrinkage)).clamp(0.0, 1.0))
    })
}
