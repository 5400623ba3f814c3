//! Robust log-logistic curves of viability against dose.
//!
//! With x the log₁₀ dose, viability is 1 − depth / (1 + 10^(slope · (midpoint − x))). The curve starts
//! at the untreated level, never rises and never falls below 0, so every summary is bounded. The
//! fit minimises Huber's loss, by damped Gauss-Newton steps from the best point of a grid.
//!
//! ```
//! use sigfold_stats::dose_response::Curve;
//! let curve = Curve::fit(&[(-1.0, 10.0 / 11.0), (0.0, 0.5), (1.0, 1.0 / 11.0)]);
//! assert!((curve.compute_mean_viability(-1.0, 1.0) - 0.5).abs() < 1e-4);
//! ```

mod range;
mod summary;

use std::f64::consts::LN_10;

pub use range::find_common_range;
pub use summary::{Flag, Summary};

use crate::{Matrix, regression::inverse::Inverse, simd::find_range};

/// Huber's loss is linear for residuals above this proportion of the untreated level.
const HUBER_DELTA: f64 = 0.2;
/// Hill slopes outside these bounds are indistinguishable from a constant or a step.
const SLOPE_BOUNDS: (f64, f64) = (0.2, 5.0);
/// How many decades beyond the doses the midpoint may lie.
const MIDPOINT_MARGIN: f64 = 3.0;

/// A fitted curve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Curve {
    /// The inhibition at infinite dose, from 0 to 1.
    pub depth: f64,
    /// The log₁₀ dose of half that inhibition: log EC50.
    pub midpoint: f64,
    /// The Hill slope.
    pub slope: f64,
}

impl Curve {
    /// Fits finite `points` of log₁₀ dose and viability, where 1 is untreated. Requires at least
    /// one.
    pub fn fit(points: &[(f64, f64)]) -> Self {
        let (low, high) = find_range(&points.iter().map(|point| point.0).collect::<Vec<_>>());
        let bounds = [(0.0, 1.0), (low - MIDPOINT_MARGIN, high + MIDPOINT_MARGIN), SLOPE_BOUNDS];
        let grid = (0..=12).flat_map(|step| {
            let midpoint = low - 1.0 + (high - low + 2.0) * f64::from(step) / 12.0;
            [0.5, 1.0, 3.0].map(|slope| Self { depth: 1.0, midpoint, slope }.fit_depth(points))
        });
        let candidates = grid.map(|curve| (curve, curve.compute_loss(points)));
        let (mut best, mut loss) =
            candidates.min_by(|a, b| a.1.total_cmp(&b.1)).expect("the grid is not empty");
        let mut damping = 1e-3;
        for _ in 0..100 {
            let trial = best.take_step(points, bounds, damping);
            let gain = loss - trial.compute_loss(points);
            if gain > 0.0 {
                (best, loss, damping) = (trial, loss - gain, damping / 4.0);
            } else {
                damping *= 8.0;
            }
            if gain.abs() <= 1e-8 * loss + 1e-16 {
                break;
            }
        }
        best
    }

    /// Returns the fitted viability at `log_dose`.
    pub fn predict_viability(&self, log_dose: f64) -> f64 {
        1.0 - self.depth * self.compute_occupancy(log_dose)
    }

    /// Computes the mean fitted viability between two log₁₀ doses: the normalised area under the
    /// curve.
    pub fn compute_mean_viability(&self, low: f64, high: f64) -> f64 {
        if high <= low {
            return self.predict_viability(low);
        }
        let rate = self.slope * LN_10;
        let compute_integral = |log_dose: f64| {
            let t = rate * (log_dose - self.midpoint);
            (t.max(0.0) + (-t.abs()).exp().ln_1p()) / rate
        };
        (1.0 - self.depth * (compute_integral(high) - compute_integral(low)) / (high - low))
            .clamp(0.0, 1.0)
    }

    /// Computes the log₁₀ dose at which viability is 0.5; infinite if the curve never reaches 0.5.
    pub fn compute_log_ic50(&self) -> f64 {
        self.midpoint - (2.0 * self.depth - 1.0).max(0.0).log10() / self.slope
    }

    fn compute_occupancy(&self, log_dose: f64) -> f64 {
        (1.0 + (self.slope * LN_10 * (self.midpoint - log_dose)).exp()).recip()
    }

    /// Returns the curve with the least-squares depth, clamping inhibition to limit outliers.
    fn fit_depth(self, points: &[(f64, f64)]) -> Self {
        let (mut product, mut sum_of_squares) = (0.0, f64::MIN_POSITIVE);
        for &(log_dose, viability) in points {
            let occupancy = self.compute_occupancy(log_dose);
            product += occupancy * (1.0 - viability).clamp(-HUBER_DELTA, 1.0 + HUBER_DELTA);
            sum_of_squares += occupancy * occupancy;
        }
        Self { depth: (product / sum_of_squares).clamp(0.0, 1.0), ..self }
    }

    /// Computes the residual of a point, clamping viability so that a failed well cannot dominate.
    fn compute_residual(&self, (log_dose, viability): (f64, f64)) -> f64 {
        viability.clamp(-1.0, 2.0) - self.predict_viability(log_dose)
    }

    fn compute_loss(&self, points: &[(f64, f64)]) -> f64 {
        let compute_huber_loss = |magnitude: f64| {
            magnitude.min(HUBER_DELTA) * (magnitude - magnitude.min(HUBER_DELTA) / 2.0)
        };
        points.iter().map(|&point| compute_huber_loss(self.compute_residual(point).abs())).sum()
    }

    fn take_step(&self, points: &[(f64, f64)], bounds: [(f64, f64); 3], damping: f64) -> Self {
        let mut normal_matrix = Matrix::from_fn(3, 3, |a, b| if a == b { damping } else { 0.0 });
        let mut descent = [0.0; 3];
        for &point in points {
            let (occupancy, residual) =
                (self.compute_occupancy(point.0), self.compute_residual(point));
            let derivative = self.depth * occupancy * (1.0 - occupancy) * LN_10;
            let gradient =
                [-occupancy, derivative * self.slope, derivative * (self.midpoint - point.0)];
            let weight = HUBER_DELTA / residual.abs().max(HUBER_DELTA);
            for a in 0..3 {
                descent[a] += weight * residual * gradient[a];
                (0..3).for_each(|b| normal_matrix[(a, b)] += weight * gradient[a] * gradient[b]);
            }
        }
        // A parameter at an active bound is held fixed, and the step is solved for the others.
        let parameters = [self.depth, self.midpoint, self.slope];
        let is_at_bound =
            |a: usize| parameters[a] == if descent[a] > 0.0 { bounds[a].1 } else { bounds[a].0 };
        let deltas =
            Inverse::new(&normal_matrix, |a| if is_at_bound(a) { f64::INFINITY } else { 0.0 })
                .multiply(&descent);
        let [depth, midpoint, slope] =
            std::array::from_fn(|a| (parameters[a] + deltas[a]).clamp(bounds[a].0, bounds[a].1));
        Self { depth, midpoint, slope }
    }
}
