//! Expression in the order and on the scale of a file.

use sigfold_stats::Matrix;

use crate::{Error, Result};

/// Genes × samples in the order and on the scale of a file. Genes may repeat.
#[derive(Clone, Debug)]
pub struct RawExpression {
    /// The name of the source, for messages.
    pub name: String,
    /// The id of each row.
    pub genes: Vec<String>,
    /// The id of each column.
    pub samples: Vec<String>,
    /// The values; NaN where missing.
    pub values: Matrix,
}

impl RawExpression {
    /// Checks that there is an id for each row and each column.
    pub fn check_shape(&self) -> Result<()> {
        let (ids, shape) = (
            [self.genes.len(), self.samples.len()],
            [self.values.row_count(), self.values.column_count()],
        );
        if ids == shape {
            return Ok(());
        }
        let problem = format!(
            "there are {} gene ids and {} sample ids for {} × {} values",
            ids[0], ids[1], shape[0], shape[1]
        );
        Err(Error::new_at(
            &self.name,
            problem,
            "Give a row for each gene and a column for each sample.",
        ))
    }

    /// Returns the columns of `samples` only.
    pub fn select_samples(&self, samples: &[usize]) -> Self {
        Self {
            name: self.name.clone(),
            genes: self.genes.clone(),
            samples: samples.iter().map(|&sample| self.samples[sample].clone()).collect(),
            values: self.values.select_columns(samples),
        }
    }

    /// Keeps only `rows`, which must be distinct, in place.
    pub fn keep_rows(&mut self, rows: &[usize]) {
        self.values.keep_rows(rows);
        self.genes = rows.iter().map(|&row| std::mem::take(&mut self.genes[row])).collect();
    }

    /// Computes each sample's sum of counts.
    pub fn compute_totals(&self) -> Vec<f64> {
        sum_columns(&self.values, 0..self.genes.len())
    }
}

pub(crate) fn sum_columns(counts: &Matrix, rows: impl Iterator<Item = usize>) -> Vec<f64> {
    let mut totals = vec![0.0; counts.column_count()];
    for row in rows {
        totals.iter_mut().zip(counts.row(row)).for_each(|(total, count)| *total += count.max(0.0));
    }
    totals
}
