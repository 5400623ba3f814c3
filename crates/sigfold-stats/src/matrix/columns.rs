//! Operations on the columns of a matrix, one chunk of columns at a time.
//!
//! One column alone uses an eighth of each cache line that it touches.

use super::Matrix;

/// Enough columns to use whole cache lines, and few enough to stay in the cache.
const CHUNK_SIZE: usize = 64;
const TILE_SIZE: usize = 8;

impl Matrix {
    /// Returns a copy with rows and columns exchanged.
    pub fn transpose(&self) -> Self {
        let mut transposed = Self::zeros(self.column_count, self.row_count);
        transposed.write_columns(0, self);
        transposed
    }

    /// Replaces the columns from `first_column` on with the rows of `chunk`.
    pub fn write_columns(&mut self, first_column: usize, chunk: &Self) {
        assert!(
            chunk.column_count == self.row_count
                && first_column + chunk.row_count <= self.column_count
        );
        if !chunk.values.is_empty() {
            let target = (&mut self.values[first_column..], self.column_count);
            transpose_into(
                (&chunk.values, chunk.column_count),
                target,
                [chunk.row_count, chunk.column_count],
            );
        }
    }

    /// Calls `visit` with the first column index and the transpose of each chunk of columns.
    pub fn for_each_column_chunk(&self, mut visit: impl FnMut(usize, &Self)) {
        let mut chunk = Self::default();
        for first_column in (0..self.column_count).step_by(CHUNK_SIZE) {
            self.read_column_chunk(first_column, &mut chunk);
            visit(first_column, &chunk);
        }
    }

    /// Calls `update` on the transpose of each chunk of columns, and writes the changes back.
    pub fn update_column_chunks(&mut self, mut update: impl FnMut(&mut Self)) {
        let mut chunk = Self::default();
        for first_column in (0..self.column_count).step_by(CHUNK_SIZE) {
            self.read_column_chunk(first_column, &mut chunk);
            update(&mut chunk);
            self.write_columns(first_column, &chunk);
        }
    }

    fn read_column_chunk(&self, first_column: usize, chunk: &mut Self) {
        chunk.reshape(CHUNK_SIZE.min(self.column_count - first_column), self.row_count);
        if !self.values.is_empty() {
            let source = (&self.values[first_column..], self.column_count);
            transpose_into(
                source,
                (&mut chunk.values, self.row_count),
                [self.row_count, chunk.row_count],
            );
        }
    }
}

/// Copies rows × columns to columns × rows. Each slice is paired with its row stride.
fn transpose_into(
    (source, source_stride): (&[f64], usize),
    (target, target_stride): (&mut [f64], usize),
    [row_count, column_count]: [usize; 2],
) {
    let mut transpose_tile = |first_row: usize, columns: std::ops::Range<usize>| {
        if first_row + TILE_SIZE <= row_count {
            let rows: [&[f64]; TILE_SIZE] = std::array::from_fn(|row| {
                &source[(first_row + row) * source_stride..][..columns.end]
            });
            for column in columns {
                target[column * target_stride + first_row..][..TILE_SIZE]
                    .copy_from_slice(&rows.map(|row| row[column]));
            }
        } else {
            for (row, column) in
                columns.flat_map(|column| (first_row..row_count).map(move |row| (row, column)))
            {
                target[column * target_stride + row] = source[row * source_stride + column];
            }
        }
    };
    for start in (0..column_count).step_by(CHUNK_SIZE) {
        for first_row in (0..row_count).step_by(TILE_SIZE) {
            transpose_tile(first_row, start..column_count.min(start + CHUNK_SIZE));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Matrix;

    #[test]
    fn chunks_contain_the_columns_for_any_shape() {
        for [row_count, column_count] in [[0, 3], [3, 0], [1, 1], [8, 64], [19, 150], [150, 19]] {
            let compute_cell = |row: usize, column: usize| (1000 * row + column) as f64;
            let mut matrix = Matrix::from_fn(row_count, column_count, compute_cell);
            assert_eq!(
                matrix.transpose(),
                Matrix::from_fn(column_count, row_count, |a, b| compute_cell(b, a))
            );
            let mut visited = Vec::new();
            matrix.for_each_column_chunk(|first_column, chunk| {
                visited.extend((first_column..).zip(chunk.rows().map(<[_]>::to_vec)))
            });
            assert!(
                visited
                    .into_iter()
                    .eq((0..column_count).map(|column| (column, matrix.column(column))))
            );
            matrix.update_column_chunks(|chunk| {
                chunk.values_mut().iter_mut().for_each(|value| *value += 0.5)
            });
            assert_eq!(
                matrix,
                Matrix::from_fn(row_count, column_count, |a, b| compute_cell(a, b) + 0.5)
            );
        }
    }
}
