//! Matrices that are read in blocks of rows, so that a large matrix need not be copied.

use super::Matrix;

/// A matrix that can be read in blocks from its first row to its last.
pub trait RowBlockSource {
    /// The numbers of rows and columns.
    fn shape(&self) -> [usize; 2];

    /// Calls `visit` with the first row index and the values of each consecutive block of rows.
    fn for_each_block(&self, visit: &mut dyn FnMut(usize, &Matrix));
}

impl RowBlockSource for Matrix {
    fn shape(&self) -> [usize; 2] {
        [self.row_count, self.column_count]
    }

    fn for_each_block(&self, visit: &mut dyn FnMut(usize, &Matrix)) {
        visit(0, self);
    }
}

/// A matrix whose rows are computed on each traversal.
///
/// ```
/// use sigfold_stats::{LazyMatrix, linalg};
/// let read_row = |row, values: &mut [f64]| values[0] = row as f64;
/// let gram = linalg::compute_column_gram(&LazyMatrix { shape: [1000, 1], read_row });
/// assert_eq!(gram.values(), [999.0 * 1000.0 * 1999.0 / 6.0]);
/// ```
pub struct LazyMatrix<F> {
    /// The numbers of rows and columns.
    pub shape: [usize; 2],
    /// Writes the row with the given index to the buffer.
    pub read_row: F,
}

impl<F: Fn(usize, &mut [f64])> RowBlockSource for LazyMatrix<F> {
    fn shape(&self) -> [usize; 2] {
        self.shape
    }

    fn for_each_block(&self, visit: &mut dyn FnMut(usize, &Matrix)) {
        let ([row_count, column_count], mut block) = (self.shape, Matrix::default());
        // Each product with a wide block traverses a large result; more rows amortise that cost.
        let block_size = (column_count / 8).max(128);
        for first_row in (0..row_count).step_by(block_size) {
            block.reshape(block_size.min(row_count - first_row), column_count);
            (0..block.row_count)
                .for_each(|row| (self.read_row)(first_row + row, block.row_mut(row)));
            visit(first_row, &block);
        }
    }
}
