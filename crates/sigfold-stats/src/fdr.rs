//! False discovery rates.

use crate::rank::sort_indices;

/// Adjusts p-values by the method of Benjamini and Hochberg (1995).
///
/// NaN marks a test that was not performed: it stays NaN and is not counted.
///
/// ```
/// let adjusted = sigfold_stats::fdr::adjust_p_values(&[0.04, f64::NAN, 0.01]);
/// assert_eq!([adjusted[0], adjusted[2]], [0.04, 0.02]);
/// ```
pub fn adjust_p_values(p_values: &[f64]) -> Vec<f64> {
    let mut tested_indices = sort_indices(p_values);
    tested_indices.retain(|&index| !p_values[index].is_nan());
    let mut adjusted = vec![f64::NAN; p_values.len()];
    let mut running_min = 1.0_f64;
    for (rank, &index) in tested_indices.iter().enumerate().rev() {
        running_min =
            running_min.min(tested_indices.len() as f64 / (rank + 1) as f64 * p_values[index]);
        adjusted[index] = running_min;
    }
    adjusted
}
