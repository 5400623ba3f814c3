//! Vector kernels on `f64` whose results are bit-identical on every processor.
//!
//! Each sums in eight fixed lanes and never fuses a product with a sum.

use std::sync::LazyLock;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;

/// Returns the instruction level that kernels use: the processor's highest, unless `SIGFOLD_SIMD`
/// is `avx2` or `baseline`. The variable lets tests run every kernel as older processors would.
#[inline]
pub fn get_level() -> Level {
    static LEVEL: LazyLock<Level> =
        LazyLock::new(|| match std::env::var("SIGFOLD_SIMD").as_deref() {
            Ok("baseline") => Level::baseline(),
            Ok("avx2") => list_levels().pop().expect("the baseline level is always supported"),
            _ => Level::new(),
        });
    *LEVEL
}

/// Lists every instruction level that this processor supports, for testing kernels at each.
pub fn list_levels() -> Vec<Level> {
    let highest = Level::new();
    let mut levels = vec![Level::baseline(), highest];
    #[cfg(target_arch = "x86_64")]
    levels.extend(highest.as_avx2().map(Level::Avx2));
    levels.dedup_by_key(|level| std::mem::discriminant(level));
    levels
}

/// Computes Σ aᵢ·bᵢ.
///
/// ```
/// assert_eq!(sigfold_stats::simd::dot(&[1.0, 2.0], &[3.0, 4.0]), 11.0);
/// ```
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len(), "a and b must have the same length");
    dispatch!(get_level(), simd => compute_dot_simd(simd, a, b))
}

#[simd]
fn compute_dot_simd<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sum = f64x8::splat(simd, 0.0);
    for (a, b) in a.iter().zip(b) {
        sum += f64x8::load_array_ref(simd, a) * f64x8::load_array_ref(simd, b);
    }
    a_rest.iter().zip(b_rest).fold(sum.reduce_sum(), |sum, (a, b)| sum + a * b)
}

/// Adds `factor` times `values` to `target`, up to the shorter length. The compiler vectorises it.
pub fn add_scaled(target: &mut [f64], factor: f64, values: &[f64]) {
    target.iter_mut().zip(values).for_each(|(target, value)| *target += factor * value);
}

/// The count, mean and standard deviation (divisor n − 1) of the values that are not NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moments {
    /// The number of non-missing values.
    pub n: usize,
    /// The mean; NaN if `n` is 0.
    pub mean: f64,
    /// The standard deviation; exactly 0 if all values are equal or `n` is less than 2.
    pub sd: f64,
}

impl Moments {
    /// Computes the moments in one pass over `values`, skipping NaN.
    pub fn from_values(values: &[f64]) -> Self {
        // Sums about one of the values do not cancel, and are exactly zero for a constant.
        let origin = values.iter().copied().find(|value| !value.is_nan()).unwrap_or(f64::NAN);
        let [n, sum, squares] =
            dispatch!(get_level(), simd => compute_sums_simd(simd, values, origin));
        let variance = (squares - sum * sum / n) / (n - 1.0);
        Self { n: n as usize, mean: origin + sum / n, sd: variance.max(0.0).sqrt() }
    }

    /// Converts `values` to z-scores. A NaN, and every value of a constant, becomes 0, the mean.
    #[inline]
    pub fn standardise(&self, values: &mut [f64]) {
        let factor = if self.sd > 0.0 { self.sd.recip() } else { 0.0 };
        for value in values {
            let z = (*value - self.mean) * factor;
            *value = if z.is_nan() { 0.0 } else { z };
        }
    }
}

#[simd]
fn compute_sums_simd<S: Simd>(simd: S, values: &[f64], origin: f64) -> [f64; 3] {
    let (chunks, rest) = values.as_chunks::<8>();
    let mut last = [f64::NAN; 8];
    last[..rest.len()].copy_from_slice(rest);
    let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
    let (mut n, mut sum, mut squares) = (zero, zero, zero);
    for chunk in chunks.iter().chain([&last]) {
        let shifted = f64x8::load_array_ref(simd, chunk) - origin;
        let is_observed = shifted.simd_eq(shifted);
        let shifted = is_observed.select(shifted, zero);
        n += is_observed.select(one, zero);
        sum += shifted;
        squares += shifted * shifted;
    }
    [n.reduce_sum(), sum.reduce_sum(), squares.reduce_sum()]
}

/// Finds the minimum and the maximum of the values that are not NaN.
pub fn find_range(values: &[f64]) -> (f64, f64) {
    dispatch!(get_level(), simd => find_range_simd(simd, values))
}

#[simd]
fn find_range_simd<S: Simd>(simd: S, values: &[f64]) -> (f64, f64) {
    let (chunks, rest) = values.as_chunks::<8>();
    let mut low = f64x8::splat(simd, f64::INFINITY);
    let mut high = -low;
    for chunk in chunks {
        let chunk = f64x8::load_array_ref(simd, chunk);
        (low, high) =
            (chunk.simd_lt(low).select(chunk, low), chunk.simd_gt(high).select(chunk, high));
    }
    let extend_range = |(low, high): (f64, f64), &value| (low.min(value), high.max(value));
    rest.iter().fold((low.reduce_min(), high.reduce_max()), extend_range)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{random, summary};

    #[test]
    fn kernels_match_scalar_loops_and_are_bit_identical_at_every_simd_level() {
        let mut rng = random::create_stream(1, 0);
        let a: Vec<f64> = (0..77).map(|_| 1e3 + random::draw_normal(&mut rng)).collect();
        let expected: f64 = a.iter().map(|a| a * a).sum();
        assert!((dot(&a, &a) / expected - 1.0).abs() < 1e-14);
        let incomplete = [&[f64::NAN], &a[..], &[f64::NAN]].concat();
        let moments = Moments::from_values(&incomplete);
        assert_eq!(moments.n, 77);
        assert!((moments.mean - summary::compute_mean(&a).unwrap()).abs() < 1e-11);
        assert!((moments.sd - summary::compute_sd(&a).unwrap()).abs() < 1e-12);
        let compute_sums =
            |level| dispatch!(level, simd => compute_sums_simd(simd, &incomplete, 1e3));
        for level in list_levels() {
            assert_eq!(dispatch!(level, simd => compute_dot_simd(simd, &a, &a)), dot(&a, &a));
            assert_eq!(compute_sums(level), compute_sums(Level::new()));
        }
        assert_eq!(Moments::from_values(&[0.1; 11]).sd, 0.0);
    }
}
