//! P-values for millions of correlations with the same degrees of freedom.
//!
//! The p-value is (1 − r²)^(df/2) times a smooth function of |r|, which a Chebyshev series of a few
//! dozen terms gives to about ten digits, even in the extreme tail.

use std::f64::consts::PI;

use fearless_simd::{dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;
use statrs::function::beta::ln_beta;

use crate::correlation::compute_p_value;

const TERM_COUNT: usize = 24;

pub(super) struct TailSeries {
    df: usize,
    /// The series is in |r| / (|r| + knee), which concentrates its nodes where curvature is
    /// highest.
    knee: f64,
    coefficients: [f64; TERM_COUNT],
}

impl TailSeries {
    pub fn new(df: usize) -> Self {
        let knee = (4.0 / (df as f64).sqrt()).min(1.0);
        let compute_angle = |node: usize| PI * (node as f64 + 0.5) / TERM_COUNT as f64;
        let values: [f64; TERM_COUNT] = std::array::from_fn(|node| {
            let fraction = (compute_angle(node).cos() + 1.0) / 2.0 / (1.0 + knee);
            compute_smooth_factor(knee * fraction / (1.0 - fraction), df as f64)
        });
        let coefficients = std::array::from_fn(|term| {
            let summands = (0..TERM_COUNT)
                .map(|node| values[node] * (term as f64 * compute_angle(node)).cos());
            summands.sum::<f64>() * if term == 0 { 1.0 } else { 2.0 } / TERM_COUNT as f64
        });
        Self { df, knee, coefficients }
    }

    /// Writes the two-sided p-value of each correlation. NaN stays NaN.
    pub fn fill_p_values(&self, correlations: &[f64], p_values: &mut [f64]) {
        dispatch!(crate::simd::get_level(), simd => fill_p_values_simd(simd, self, correlations, p_values));
    }
}

#[simd]
fn fill_p_values_simd<S: Simd>(
    simd: S,
    tail: &TailSeries,
    correlations: &[f64],
    p_values: &mut [f64],
) {
    let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
    for (chunk, p_values) in correlations.chunks(8).zip(p_values.chunks_mut(8)) {
        let get_padded = |lane| chunk.get(lane).copied().unwrap_or(0.0);
        let r = chunk.try_into().unwrap_or_else(|_| std::array::from_fn(get_padded));
        let r = f64x8::load_array(simd, r).abs();
        let doubled_x = r / (r + tail.knee) * (4.0 * (1.0 + tail.knee)) - 2.0;
        let (mut sum, mut previous) = (zero, zero);
        for &coefficient in tail.coefficients[1..].iter().rev() {
            (sum, previous) = (doubled_x * sum + (zero + coefficient - previous), sum);
        }
        let mut p = doubled_x * sum * 0.5 - previous + tail.coefficients[0];
        let mut power = ((one - r) * (one + r)).sqrt();
        for bit in 0..=tail.df.ilog2() {
            if tail.df >> bit & 1 == 1 {
                p *= power;
            }
            power *= power;
        }
        let p = p.simd_gt(one).select(one, p).to_array();
        match <&mut [f64; 8]>::try_from(&mut *p_values) {
            Ok(full_chunk) => *full_chunk = p,
            Err(_) => p_values.copy_from_slice(&p[..chunk.len()]),
        }
    }
}

/// Computes the p-value divided by (1 − r²)^(df/2).
fn compute_smooth_factor(r: f64, df: f64) -> f64 {
    let (x, a) = ((1.0 - r) * (1.0 + r), df / 2.0);
    if let Some(p) = compute_p_value(r, df).filter(|&p| p > 1e-100) {
        return p / x.powf(a);
    }
    // Where p would underflow, the hypergeometric series of the incomplete beta function converges
    // fast.
    let (mut sum, mut term, mut k) = (0.0, 1.0, 0.0);
    while term > 1e-17 {
        sum += term;
        term *= x * (a + 0.5 + k) / (a + 1.0 + k);
        k += 1.0;
    }
    r * sum / (a * ln_beta(a, 0.5).exp())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_matches_the_t_distribution_far_into_the_tail() {
        let correlations: Vec<f64> = (-200..=200).map(|step| f64::from(step) / 200.0).collect();
        let mut p_values = correlations.clone();
        for df in [1, 2, 3, 9, 28, 398, 5000] {
            TailSeries::new(df).fill_p_values(&correlations, &mut p_values);
            for (&r, p) in correlations.iter().zip(&p_values) {
                let exact = compute_p_value(r, df as f64).unwrap();
                assert!((p - exact).abs() <= 1e-9 * exact + 1e-300, "{df} {r}: {p:e} {exact:e}");
            }
        }
    }
}
