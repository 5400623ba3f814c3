//! Normalisation methods that make the columns of a matrix comparable.

pub mod batch;
pub mod conditional;
pub mod quantile;
pub mod tmm;

use crate::simd::Moments;

/// Converts `values` to z-scores within each group of indices. A constant becomes 0; NaN stays NaN.
pub fn standardise_within_groups(values: &mut [f64], groups: &[Vec<usize>]) {
    for members in groups {
        let Moments { mean, sd, .. } =
            Moments::from_values(&members.iter().map(|&index| values[index]).collect::<Vec<_>>());
        let factor = if sd > 0.0 { sd.recip() } else { 0.0 };
        members.iter().for_each(|&index| values[index] = (values[index] - mean) * factor);
    }
}
