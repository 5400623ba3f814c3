//! Builds a matrix from samples that are added one at a time, each with a separate list of genes.

use std::collections::HashMap;

use sigfold_stats::Matrix;

use super::{LabelledMatrix, SamplesIn};
use crate::{Result, limits};

#[derive(Default)]
pub struct MatrixBuilder {
    pub rows: Vec<String>,
    /// The row indices of each id. The k-th occurrence of an id in any sample maps to its k-th row.
    row_indices: HashMap<String, Vec<usize>>,
    pub samples: Vec<String>,
    columns: Vec<Vec<f64>>,
}

impl MatrixBuilder {
    pub fn add_sample(&mut self, sample: &str, ids: &[String], mut values: Vec<f64>) -> Result<()> {
        if ids != self.rows {
            let mut occurrence_counts: HashMap<&str, usize> = HashMap::new();
            let mut aligned_values = vec![f64::NAN; self.rows.len()];
            for (id, value) in ids.iter().zip(values) {
                let (rows, occurrence_count) = (
                    self.row_indices.entry(id.clone()).or_default(),
                    occurrence_counts.entry(id).or_default(),
                );
                if *occurrence_count == rows.len() {
                    rows.push(self.rows.len());
                    self.rows.push(id.clone());
                    aligned_values.push(f64::NAN);
                }
                aligned_values[rows[*occurrence_count]] = value;
                *occurrence_count += 1;
            }
            values = aligned_values;
        }
        self.samples.push(sample.to_owned());
        self.columns.push(values);
        limits::check_shape(self.rows.len(), self.samples.len(), limits::MAX_MATRIX_CELLS)
    }

    /// Builds the matrix. A gene that a sample lacks is a missing value.
    pub fn into_matrix(self) -> Result<LabelledMatrix> {
        let mut values = limits::allocate_matrix(self.rows.len(), self.samples.len())?;
        for row in 0..self.rows.len() {
            values.extend(
                self.columns.iter().map(|column| column.get(row).copied().unwrap_or(f64::NAN)),
            );
        }
        let values = Matrix::new(self.rows.len(), self.samples.len(), values);
        let mut matrix =
            LabelledMatrix { rows: self.rows, columns: self.samples, values, ..Default::default() };
        matrix.metadata.samples_in = Some(SamplesIn::Columns);
        Ok(matrix)
    }
}
