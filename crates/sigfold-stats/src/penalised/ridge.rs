//! Ridge regression through the principal components of the features.

use super::{
    Fit, Problem, Response, TunedFit,
    basis::Basis,
    build_penalty_grid,
    net::{Path, TOLERANCE},
};
use crate::{
    LazyMatrix, Matrix,
    linalg::{self, Components},
    simd::{add_scaled, dot},
};

impl Problem<'_> {
    /// Fits ridge regression at the penalty with the minimum cross-validated loss. `folds` has each
    /// observation's zero-based inner fold.
    pub fn tune_ridge(&self, folds: &[usize]) -> TunedFit {
        let Some(components) = self.compute_components() else { return self.make_null_fit() };
        let rotated = Problem {
            feature_count: components.eigenvalues.len(),
            read_feature: &|row, values| values.copy_from_slice(components.scores.row(row)),
            ..*self
        };
        let rows = rotated.build_design_rows();
        let mut tuned =
            Path::new(&rotated, &rows, 0.0, folds, TOLERANCE).tune(&components.build_penalties(40));
        tuned.fit.coefficients = components.to_feature_weights(self, &tuned.fit.coefficients);
        tuned
    }

    /// Fits linear ridge regression at the penalty with the minimum leave-one-out error, which has
    /// a closed form. Returns `None` unless the response is continuous.
    pub fn tune_ridge_by_loo(&self) -> Option<TunedFit> {
        let Response::Continuous(response) = self.response else { return None };
        let (basis, n) = (Basis::new(self.covariates), self.observation_count());
        // Projecting the unpenalised terms out of features and response leaves ordinary ridge.
        let adjusted = Problem {
            read_feature: &|row, values| {
                (self.read_feature)(row, values);
                basis.project_out(values);
            },
            ..*self
        };
        let Some(components) = adjusted.compute_components() else {
            return Some(self.make_null_fit());
        };
        let Components { scores, eigenvalues } = &components;
        let mut y = response.to_vec();
        basis.project_out(&mut y);
        let products: Vec<f64> = scores.rows().map(|score| dot(score, &y)).collect();
        let square_entries = |rows: &Matrix| {
            Matrix::from_fn(rows.row_count(), n, |row, index| rows[(row, index)].powi(2))
        };
        let mut residual_df = vec![1.0; n];
        square_entries(basis.rows()).rows().for_each(|row| add_scaled(&mut residual_df, -1.0, row));

        let penalties = components.build_penalties(100);
        let compute_shrinkage =
            |step: usize, row: usize| (eigenvalues[row] + n as f64 * penalties[step]).recip();
        let shrinkage = Matrix::from_fn(penalties.len(), eigenvalues.len(), compute_shrinkage);
        let solutions = Matrix::from_fn(penalties.len(), eigenvalues.len(), |step, row| {
            compute_shrinkage(step, row) * products[row]
        });
        let (fitted, leverage) = (
            linalg::multiply(&solutions, scores),
            linalg::multiply(&shrinkage, &square_entries(scores)),
        );
        let compute_loo_error = |step: usize| {
            // An observation alone in its level of a covariate has no leave-one-out prediction.
            let predictable = (0..n).filter(|&index| residual_df[index] > 1e-9);
            let compute_residual = |index: usize| {
                (y[index] - fitted[(step, index)]) / (residual_df[index] - leverage[(step, index)])
            };
            predictable.map(|index| compute_residual(index).powi(2)).sum::<f64>()
                / n as f64
                / self.response.compute_scale().powi(2)
        };
        let curve: Vec<(f64, f64)> =
            (0..penalties.len()).map(|step| (penalties[step], compute_loo_error(step))).collect();
        let best = (0..curve.len()).min_by(|&a, &b| curve[a].1.total_cmp(&curve[b].1))?;
        let coefficients = components.to_feature_weights(&adjusted, solutions.row(best));
        Some(TunedFit {
            fit: Fit { penalty: penalties[best], coefficients, converged: true },
            curve,
        })
    }

    /// Returns the solution for the case that no feature varies.
    fn make_null_fit(&self) -> TunedFit {
        let coefficients = vec![0.0; self.feature_count];
        TunedFit { fit: Fit { penalty: 0.0, coefficients, converged: true }, curve: Vec::new() }
    }

    fn compute_components(&self) -> Option<Components> {
        Components::new(&LazyMatrix {
            shape: [self.feature_count, self.observation_count()],
            read_row: self.read_feature,
        })
    }
}

impl Components {
    /// Builds a grid from almost total shrinkage to almost no shrinkage of the median component.
    fn build_penalties(&self, count: usize) -> Vec<f64> {
        let n = self.scores.column_count() as f64;
        build_penalty_grid(
            30.0 * self.eigenvalues[0] / n,
            1e-3 * self.eigenvalues[self.eigenvalues.len() / 2] / n,
            count,
        )
    }

    /// Computes the feature coefficients `X·Zᵀ·D⁻¹·θ` from the component `coefficients` `θ`.
    fn to_feature_weights(&self, problem: &Problem, coefficients: &[f64]) -> Vec<f64> {
        let mut dual = vec![0.0; self.scores.column_count()];
        for ((score, eigenvalue), coefficient) in
            self.scores.rows().zip(&self.eigenvalues).zip(coefficients)
        {
            add_scaled(&mut dual, coefficient / eigenvalue, score);
        }
        let mut values = dual.clone();
        let compute_coefficient = |feature: usize| {
            (problem.read_feature)(feature, &mut values);
            dot(&values, &dual)
        };
        (0..problem.feature_count).map(compute_coefficient).collect()
    }
}
