//! Robust locally weighted regression (Cleveland, 1979), with the defaults of R's `lowess`.
//!
//! A line is fitted to the neighbours of a point under tricube weights, and three further passes
//! reduce the weight of large residuals. Only points about 1% of the range apart are fitted, so a
//! pass costs O(100 n).
//!
//! ```
//! use sigfold_stats::lowess::Lowess;
//! let curve = Lowess::fit(&[0.0, 1.0, 2.0, 3.0], &[1.0, 3.0, 5.0, 7.0], 1.0).unwrap();
//! assert!((curve.predict(1.5) - 4.0).abs() < 1e-12);
//! ```

use crate::{
    rank::sort_indices,
    summary::{compute_mean, compute_median},
};

const ROBUSTNESS_PASS_COUNT: usize = 3;
/// The maximum distance between knots with points between them, as a proportion of the range.
const KNOT_SPACING: f64 = 0.01;

/// A piecewise linear curve, constant beyond its ends.
#[derive(Clone, Debug)]
pub struct Lowess {
    knots: Vec<f64>,
    fitted_values: Vec<f64>,
}

impl Lowess {
    /// Fits with the proportion `span` of the points in each neighbourhood. `None` without points.
    pub fn fit(x: &[f64], y: &[f64], span: f64) -> Option<Self> {
        let (x, y): (Vec<f64>, Vec<f64>) =
            sort_indices(x).into_iter().map(|index| (x[index], y[index])).unzip();
        let range = x.last()? - x[0];
        let neighbour_count = ((span * x.len() as f64 + 1e-7) as usize).max(2).min(x.len());
        let knot_indices = select_knots(&x, KNOT_SPACING * range);
        let fit_knots = |weights: &[f64]| Self {
            knots: knot_indices.iter().map(|&index| x[index]).collect(),
            fitted_values: (knot_indices.iter())
                .map(|&index| fit_locally(&x, &y, weights, index, neighbour_count))
                .collect(),
        };

        let mut curve = fit_knots(&vec![1.0; x.len()]);
        for _ in 0..ROBUSTNESS_PASS_COUNT {
            let residuals: Vec<f64> =
                x.iter().zip(&y).map(|(&x, y)| (y - curve.predict(x)).abs()).collect();
            let limit = 6.0 * compute_median(&residuals)?;
            if limit <= 1e-7 * compute_mean(&residuals)? {
                break;
            }
            let weights = residuals.iter().map(|residual| compute_weight(residual / limit, 2));
            curve = fit_knots(&weights.collect::<Vec<_>>());
        }
        Some(curve)
    }

    /// Returns the value of the curve at `x`.
    #[inline]
    pub fn predict(&self, x: f64) -> f64 {
        let right = self.knots.partition_point(|&knot| knot <= x);
        if right == 0 || right == self.knots.len() {
            return self.fitted_values[right.saturating_sub(1)];
        }
        let left = right - 1;
        let fraction = (x - self.knots[left]) / (self.knots[right] - self.knots[left]);
        self.fitted_values[left] + fraction * (self.fitted_values[right] - self.fitted_values[left])
    }
}

/// Selects the first point, then repeatedly the last within `spacing` or else the next distinct
/// one.
fn select_knots(sorted: &[f64], spacing: f64) -> Vec<usize> {
    let mut indices = vec![0];
    let mut previous = sorted[0];
    while previous < sorted[sorted.len() - 1] {
        let count_up_to = |limit: f64| sorted.partition_point(|&x| x <= limit);
        let index = count_up_to(previous).max(count_up_to(previous + spacing) - 1);
        indices.push(index);
        previous = sorted[index];
    }
    indices
}

/// Computes (1 − u^`power`)^`power`: the bisquare or tricube weight, rounded near 1 and 0.
fn compute_weight(u: f64, power: i32) -> f64 {
    match u {
        ..=0.001 => 1.0,
        ..=0.999 => (1.0 - u.powi(power)).powi(power),
        _ => 0.0,
    }
}

/// Evaluates the weighted least-squares line through the neighbours of point `index` at that point.
fn fit_locally(x: &[f64], y: &[f64], weights: &[f64], index: usize, neighbour_count: usize) -> f64 {
    let centre = x[index];
    let start = (0..x.len() - neighbour_count)
        .find(|&start| centre - x[start] <= x[start + neighbour_count] - centre)
        .unwrap_or(x.len() - neighbour_count);
    let radius = (centre - x[start]).max(x[start + neighbour_count - 1] - centre);
    let [mut total, mut sum_x, mut sum_y, mut sum_xx, mut sum_xy] = [0.0; 5];
    for neighbour in (start..x.len()).take_while(|&neighbour| x[neighbour] - centre <= radius) {
        let offset = x[neighbour] - centre;
        let distance = offset.abs() / radius.max(f64::MIN_POSITIVE);
        let weight = weights[neighbour] * compute_weight(distance, 3);
        total += weight;
        sum_x += weight * offset;
        sum_y += weight * y[neighbour];
        sum_xx += weight * offset * offset;
        sum_xy += weight * offset * y[neighbour];
    }
    if total <= 0.0 {
        return y[index];
    }
    let (mean_x, mean_y) = (sum_x / total, sum_y / total);
    let variance = sum_xx / total - mean_x * mean_x;
    let is_slope_determined = variance.sqrt() > 0.001 * (x[x.len() - 1] - x[0]);
    match is_slope_determined {
        true => mean_y - mean_x * (sum_xy / total - mean_x * mean_y) / variance,
        false => mean_y,
    }
}
