//! The generalised inverse of a small covariance or information matrix.

use crate::{Matrix, simd::dot};

/// The inverse over the variables that are not collinear with earlier ones.
pub(crate) struct Inverse {
    /// Zero in the rows and columns of dropped variables.
    pub matrix: Matrix,
    pub dropped: Vec<bool>,
}

impl Inverse {
    /// Sweeps the variables in order (Goodnight, 1979), and drops variable k if its variance given
    /// the earlier variables does not exceed `get_min_pivot(k)`.
    pub fn new(symmetric: &Matrix, get_min_pivot: impl Fn(usize) -> f64) -> Self {
        let n = symmetric.row_count();
        let mut matrix = symmetric.clone();
        let mut dropped = vec![false; n];
        let mut pivot_row = vec![0.0; n];
        for k in 0..n {
            dropped[k] = matrix[(k, k)] <= get_min_pivot(k);
            let reciprocal = if dropped[k] { 0.0 } else { matrix[(k, k)].recip() };
            matrix[(k, k)] = 1.0;
            matrix.row_mut(k).iter_mut().for_each(|cell| *cell *= reciprocal);
            pivot_row.copy_from_slice(matrix.row(k));
            for row in (0..n).filter(|&row| row != k) {
                let factor = std::mem::take(&mut matrix[(row, k)]);
                for (cell, pivot) in matrix.row_mut(row).iter_mut().zip(&pivot_row) {
                    *cell -= factor * pivot;
                }
            }
        }
        Self { matrix, dropped }
    }

    /// The number of variables that were not dropped.
    pub fn rank(&self) -> usize {
        self.dropped.iter().filter(|&&dropped| !dropped).count()
    }

    /// Multiplies the inverse by `vector`.
    pub fn multiply(&self, vector: &[f64]) -> Vec<f64> {
        self.matrix.rows().map(|row| dot(row, vector)).collect()
    }

    /// Computes vᵀ · inverse · v.
    pub fn compute_quadratic_form(&self, vector: &[f64]) -> f64 {
        dot(vector, &self.multiply(vector))
    }
}
