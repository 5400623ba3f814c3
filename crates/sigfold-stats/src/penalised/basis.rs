//! The space of the unpenalised terms.

use crate::{
    Matrix,
    simd::{add_scaled, dot},
};

/// Orthonormal rows that span the intercept and the covariates.
pub struct Basis(Matrix);

impl Basis {
    pub fn new(covariates: &Matrix) -> Self {
        let n = covariates.column_count();
        let mut basis = Self(Matrix::new(1, n, vec![(n as f64).sqrt().recip(); n]));
        for covariate in covariates.rows() {
            let mut residuals = covariate.to_vec();
            basis.project_out(&mut residuals);
            let norm = dot(&residuals, &residuals).sqrt();
            if norm > 1e-9 * dot(covariate, covariate).sqrt() {
                residuals.iter_mut().for_each(|value| *value /= norm);
                basis.0.push_row(&residuals);
            }
        }
        basis
    }

    pub fn rows(&self) -> &Matrix {
        &self.0
    }

    /// Replaces `values` with their residuals.
    pub fn project_out(&self, values: &mut [f64]) {
        for direction in self.0.rows() {
            add_scaled(values, -dot(values, direction), direction);
        }
    }
}
