//! A dense matrix stored row by row.

mod blocks;
mod columns;

pub use blocks::{LazyMatrix, RowBlockSource};

/// A dense `f64` matrix whose rows are contiguous.
///
/// Throughout the workspace a row is a variable and a column is an observation, because nearly
/// every routine processes one variable at a time.
///
/// ```
/// let matrix = sigfold_stats::Matrix::from_rows(2, [[1.0, 2.0], [3.0, 4.0]]);
/// assert_eq!(matrix.transpose().row(0), [1.0, 3.0]);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matrix {
    row_count: usize,
    column_count: usize,
    values: Vec<f64>,
}

impl Matrix {
    /// Wraps row-major `values`. Panics unless their length is `row_count` × `column_count`.
    pub fn new(row_count: usize, column_count: usize, values: Vec<f64>) -> Self {
        assert_eq!(
            values.len(),
            row_count * column_count,
            "values.len() must equal row_count * column_count"
        );
        Self { row_count, column_count, values }
    }

    /// Creates a matrix of zeros.
    pub fn zeros(row_count: usize, column_count: usize) -> Self {
        Self::new(row_count, column_count, vec![0.0; row_count * column_count])
    }

    /// Creates a matrix whose cells are `compute_cell(row, column)`.
    pub fn from_fn(
        row_count: usize,
        column_count: usize,
        mut compute_cell: impl FnMut(usize, usize) -> f64,
    ) -> Self {
        let mut values = Vec::with_capacity(row_count * column_count);
        for row in 0..row_count {
            values.extend((0..column_count).map(|column| compute_cell(row, column)));
        }
        Self::new(row_count, column_count, values)
    }

    /// Stacks `rows` of length `column_count`. `rows` may be empty.
    pub fn from_rows(column_count: usize, rows: impl IntoIterator<Item: AsRef<[f64]>>) -> Self {
        let mut matrix = Self::zeros(0, column_count);
        for row in rows {
            matrix.push_row(row.as_ref());
        }
        matrix
    }

    /// Appends `row`. Panics if its length differs from the column count.
    pub fn push_row(&mut self, row: &[f64]) {
        assert_eq!(row.len(), self.column_count, "row.len() must equal column_count");
        self.values.extend_from_slice(row);
        self.row_count += 1;
    }

    /// The number of rows.
    pub fn row_count(&self) -> usize {
        self.row_count
    }

    /// The number of columns.
    pub fn column_count(&self) -> usize {
        self.column_count
    }

    /// One row.
    #[inline]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.column_count..][..self.column_count]
    }

    /// One row, mutably.
    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.values[row * self.column_count..][..self.column_count]
    }

    /// All rows, in order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[f64]> + Clone {
        (0..self.row_count).map(|row| self.row(row))
    }

    /// A copy of one column.
    pub fn column(&self, column: usize) -> Vec<f64> {
        self.rows().map(|row| row[column]).collect()
    }

    /// All cells, in row-major order.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// All cells, in row-major order, mutably.
    pub fn values_mut(&mut self) -> &mut [f64] {
        &mut self.values
    }

    /// Returns all cells in row-major order, without copying.
    pub fn into_values(self) -> Vec<f64> {
        self.values
    }

    /// Copies the rows with indices `rows`, in that order.
    pub fn select_rows(&self, rows: &[usize]) -> Self {
        Self::from_rows(self.column_count, rows.iter().map(|&row| self.row(row)))
    }

    /// Copies the columns with indices `columns`, in that order.
    pub fn select_columns(&self, columns: &[usize]) -> Self {
        Self::from_fn(self.row_count, columns.len(), |row, column| self[(row, columns[column])])
    }

    /// Keeps the rows with the distinct indices `rows`, in that order, in place.
    pub fn keep_rows(&mut self, rows: &[usize]) {
        let width = self.column_count;
        let mut current_indices: Vec<usize> = (0..self.row_count).collect();
        let mut original_indices = current_indices.clone();
        for (target, &row) in rows.iter().enumerate() {
            let source = current_indices[row];
            if source != target {
                let (before, after) = self.values.split_at_mut(source * width);
                before[target * width..][..width].swap_with_slice(&mut after[..width]);
                current_indices[original_indices[target]] = source;
                original_indices[source] = original_indices[target];
            }
        }
        self.row_count = rows.len();
        self.values.truncate(self.row_count * width);
        self.values.shrink_to_fit();
    }

    /// Keeps the columns with the distinct indices `columns`, in that order, in place.
    pub fn keep_columns(&mut self, columns: &[usize]) {
        if columns.iter().copied().eq(0..self.column_count) {
            return;
        }
        let mut row_buffer = Vec::with_capacity(columns.len());
        for row in 0..self.row_count {
            let values = self.row(row);
            row_buffer.clear();
            row_buffer.extend(columns.iter().map(|&column| values[column]));
            self.values[row * columns.len()..][..columns.len()].copy_from_slice(&row_buffer);
        }
        self.column_count = columns.len();
        self.values.truncate(self.row_count * self.column_count);
        self.values.shrink_to_fit();
    }

    /// Changes the shape of a matrix that is about to be overwritten, reusing its allocation.
    pub fn reshape(&mut self, row_count: usize, column_count: usize) {
        (self.row_count, self.column_count) = (row_count, column_count);
        self.values.resize(row_count * column_count, 0.0);
    }
}

impl std::ops::Index<(usize, usize)> for Matrix {
    type Output = f64;

    #[inline]
    fn index(&self, (row, column): (usize, usize)) -> &f64 {
        &self.row(row)[column]
    }
}

impl std::ops::IndexMut<(usize, usize)> for Matrix {
    #[inline]
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut f64 {
        &mut self.row_mut(row)[column]
    }
}
