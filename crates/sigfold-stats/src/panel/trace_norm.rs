//! Multi-task regression with a trace-norm penalty (Pong, Tseng, Ji and Ye 2010).
//!
//! The weights `B` minimise `½‖Y − B·X‖² + μ·(sum of the singular values of B)` over the observed
//! responses. `B` lies in the span of the observations, so accelerated proximal gradient steps are
//! taken on at most `n` principal components, whatever the number of features.

use super::ResponseMatrix;
use crate::{
    Matrix, RowBlockSource, linalg,
    simd::{add_scaled, dot},
};

const MAX_STEPS: usize = 5000;
/// Predictions change negligibly once a step is below this proportion of the weights.
const TOLERANCE: f64 = 2e-3;
const PENALTY_COUNT: usize = 10;
const PENALTY_RATIO: f64 = 0.6;

/// Fits responses × features at the penalty that best predicts each set of `held_out` observations
/// from the others.
pub fn tune_penalty(
    features: &dyn RowBlockSource,
    panel: &ResponseMatrix,
    held_out: &[Vec<usize>],
) -> Matrix {
    let make_zero_weights = || Matrix::zeros(panel.values.row_count(), features.shape()[0]);
    Problem::new(features, panel)
        .map_or_else(make_zero_weights, |problem| problem.tune_penalty(held_out))
}

/// Standardised features and responses, ready for any penalty.
pub struct Problem<'a> {
    features: &'a dyn RowBlockSource,
    panel: &'a ResponseMatrix,
    /// Components × observations: orthogonal rows with the Gram matrix of the features.
    components: Matrix,
    /// The sum of squares of each component, largest first.
    eigenvalues: Vec<f64>,
}

impl<'a> Problem<'a> {
    /// Returns `None` if no feature varies.
    pub fn new(features: &'a dyn RowBlockSource, panel: &'a ResponseMatrix) -> Option<Self> {
        let linalg::Components { scores: components, eigenvalues } =
            linalg::Components::new(features)?;
        Some(Self { features, panel, components, eigenvalues })
    }

    /// Fits responses × features at the `penalty` μ.
    pub fn solve(&self, penalty: f64, tolerance: f64) -> Matrix {
        self.to_feature_weights(self.run_fista(
            self.make_zero_weights(),
            &self.panel.multiplicities,
            penalty,
            tolerance,
        ))
    }

    fn tune_penalty(&self, held_out: &[Vec<usize>]) -> Matrix {
        let gradient = linalg::multiply_rows(&self.panel.values, &self.components);
        let eigen = linalg::decompose_symmetric(&linalg::compute_row_gram(&gradient));
        // At this penalty the solution is zero.
        let mut penalty =
            eigen.and_then(|eigen| eigen.values.first().copied()).unwrap_or(0.0).sqrt();
        let mask_fold = |observations: &Vec<usize>| {
            let mut multiplicities = self.panel.multiplicities.clone();
            for response in 0..multiplicities.row_count() {
                observations.iter().for_each(|&index| multiplicities[(response, index)] = 0.0);
            }
            (multiplicities, self.make_zero_weights())
        };
        let mut folds: Vec<(Matrix, Matrix)> = held_out.iter().map(mask_fold).collect();
        let mut best = (f64::INFINITY, penalty, self.make_zero_weights());
        for _ in 0..PENALTY_COUNT {
            penalty *= PENALTY_RATIO;
            let mut error = 0.0;
            for ((multiplicities, weights), observations) in folds.iter_mut().zip(held_out) {
                *weights =
                    self.run_fista(std::mem::take(weights), multiplicities, penalty, TOLERANCE);
                let predicted =
                    linalg::multiply(weights, &self.components.select_columns(observations));
                error += self.panel.compute_squared_error(&predicted, observations);
            }
            if error > best.0 {
                break;
            }
            best = (
                error,
                penalty,
                folds.first().map_or_else(|| self.make_zero_weights(), |fold| fold.1.clone()),
            );
        }
        self.to_feature_weights(self.run_fista(
            best.2,
            &self.panel.multiplicities,
            best.1,
            TOLERANCE,
        ))
    }

    fn make_zero_weights(&self) -> Matrix {
        Matrix::zeros(self.panel.values.row_count(), self.eigenvalues.len())
    }

    /// Runs FISTA, resetting the momentum whenever it points against the descent direction.
    fn run_fista(
        &self,
        mut weights: Matrix,
        multiplicities: &Matrix,
        penalty: f64,
        tolerance: f64,
    ) -> Matrix {
        let (step_size, mut extrapolated, mut momentum_steps) =
            (self.eigenvalues[0].recip(), weights.clone(), 0.0);
        for _ in 0..MAX_STEPS {
            let mut residuals = linalg::multiply(&extrapolated, &self.components);
            let observed = self.panel.values.values().iter().zip(multiplicities.values());
            for (residual, (value, multiplicity)) in residuals.values_mut().iter_mut().zip(observed)
            {
                *residual = step_size * multiplicity * (value - *residual);
            }
            let mut updated = linalg::multiply_rows(&residuals, &self.components);
            add_scaled(updated.values_mut(), 1.0, extrapolated.values());
            let next = shrink_singular_values(&updated, step_size * penalty);
            let compute_difference = |start: &Matrix| -> Vec<f64> {
                next.values()
                    .iter()
                    .zip(start.values())
                    .map(|(new_value, old_value)| new_value - old_value)
                    .collect()
            };
            let (step, change) = (compute_difference(&extrapolated), compute_difference(&weights));
            momentum_steps = if dot(&step, &change) < 0.0 { 0.0 } else { momentum_steps + 1.0 };
            extrapolated = next.clone();
            add_scaled(extrapolated.values_mut(), momentum_steps / (momentum_steps + 3.0), &change);
            weights = next;
            let limit = tolerance.powi(2) * dot(weights.values(), weights.values());
            if dot(&step, &step).max(dot(&change, &change) / 25.0) <= limit {
                break;
            }
        }
        weights
    }

    fn to_feature_weights(&self, mut weights: Matrix) -> Matrix {
        for response in 0..weights.row_count() {
            let row = weights.row_mut(response).iter_mut();
            row.zip(&self.eigenvalues).for_each(|(weight, eigenvalue)| *weight /= eigenvalue);
        }
        linalg::multiply_rows(&linalg::multiply(&weights, &self.components), self.features)
    }
}

/// Lowers each singular value by `threshold`, but not below zero.
fn shrink_singular_values(matrix: &Matrix, threshold: f64) -> Matrix {
    if matrix.row_count() > matrix.column_count() {
        return shrink_singular_values(&matrix.transpose(), threshold).transpose();
    }
    let Some(linalg::Eigen { values, mut vectors }) =
        linalg::decompose_symmetric(&linalg::compute_row_gram(matrix))
    else {
        return Matrix::zeros(matrix.row_count(), matrix.column_count());
    };
    let rank = values.partition_point(|&square| square > threshold * threshold);
    vectors.keep_rows(&(0..rank).collect::<Vec<_>>());
    let mut projections = linalg::multiply(&vectors, matrix);
    for (row, square) in values[..rank].iter().enumerate() {
        projections
            .row_mut(row)
            .iter_mut()
            .for_each(|value| *value *= 1.0 - threshold / square.sqrt());
    }
    linalg::multiply_columns(&vectors, &projections)
}
