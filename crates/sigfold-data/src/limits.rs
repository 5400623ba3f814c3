//! Size limits for input. Each is checked before the memory is allocated.

use std::cell::Cell;

use crate::{Error, Result};

/// Rows of any table or matrix, empty ones included.
pub const MAX_ROWS: usize = 5_000_000;
/// Columns of any table or matrix.
pub const MAX_COLUMNS: usize = 1_000_000;
/// Cells of a matrix of numbers.
pub const MAX_MATRIX_CELLS: usize = 2_000_000_000;
/// Cells of a table that is held as text.
pub const MAX_TABLE_CELLS: usize = 100_000_000;
/// Bytes of one line.
pub const MAX_LINE_BYTES: usize = 64 << 20;
/// Bytes of a table that is held as text.
pub const MAX_TABLE_BYTES: usize = 1 << 30;
/// Bytes of a workbook, decompressed.
pub const MAX_WORKBOOK_BYTES: u64 = 2 << 30;
/// Bytes of any file, decompressed.
pub const MAX_FILE_BYTES: u64 = 32 << 30;
/// Files in a directory of samples.
pub const MAX_FILES: usize = 200_000;

/// Bytes of the id of a gene or a sample.
pub const MAX_ID_BYTES: usize = 4096;

/// The absolute value of a number. No measurement is larger, and its tenth power is still finite.
pub const MAX_MAGNITUDE: f64 = 1e30;

/// The hint of an out-of-memory error.
pub const MEMORY_HINT: &str =
    "Select genes with --genes, use fewer samples, or use a machine with more memory.";
/// The size of a `String` and of the smallest block that it allocates.
pub(crate) const STRING_OVERHEAD_BYTES: usize = 56;

const LIMIT_HINT: &str = "Check that it is the right file and undamaged, or split it.";

/// Rejects a `count` above `limit`. `unit_name` names the counted items in the error.
pub(crate) fn check_count(count: usize, limit: usize, unit_name: &str) -> Result<()> {
    if count > limit { Err(make_limit_error(limit as u64, unit_name)) } else { Ok(()) }
}

/// Rejects a `value` that would overflow in sums of powers, such as a missing-value sentinel.
pub(crate) fn check_magnitude(value: f64) -> Result<f64> {
    if value.abs() > MAX_MAGNITUDE {
        let problem = format!("{value:e} is beyond the limit of ±{MAX_MAGNITUDE:e}");
        return Err(Error::new(problem, "Correct the value, or write NA if it is missing."));
    }
    Ok(value)
}

pub(crate) fn make_limit_error(limit: u64, unit_name: &str) -> Error {
    Error::new(format!("the file is over the limit of {limit} {unit_name}"), LIMIT_HINT)
}

/// Rejects a shape with too many rows or columns, or more than `max_cell_count` cells.
pub(crate) fn check_shape(
    row_count: usize,
    column_count: usize,
    max_cell_count: usize,
) -> Result<()> {
    check_count(row_count, MAX_ROWS, "rows")?;
    check_count(column_count, MAX_COLUMNS, "columns")?;
    check_count(row_count.saturating_mul(column_count), max_cell_count, "cells")
}

/// Reserves capacity for `additional` items, or returns an out-of-memory error.
pub(crate) fn reserve<T>(items: &mut Vec<T>, additional: usize) -> Result<()> {
    IS_RECOVERABLE.set(true);
    // Doubling the capacity may fail where an exact reservation succeeds.
    let result = items.try_reserve(additional).or_else(|_| items.try_reserve_exact(additional));
    IS_RECOVERABLE.set(false);
    result.map_err(|_| Error::new("there is not enough memory for this file", MEMORY_HINT))
}

thread_local!(static IS_RECOVERABLE: Cell<bool> = const { Cell::new(false) });

/// Returns whether a reader on this thread handles a failure of the current allocation.
pub fn is_allocation_recoverable() -> bool {
    IS_RECOVERABLE.get()
}

/// Checks that `byte_count` bytes are available, ahead of allocations that cannot report a failure.
pub(crate) fn require_memory(byte_count: usize) -> Result<()> {
    let mut probe = Vec::<u8>::new();
    reserve(&mut probe, byte_count)?;
    // The optimiser would remove an unused allocation, and assume that it succeeds.
    std::hint::black_box(&probe);
    Ok(())
}

/// Checks that `count` strings with a total of `byte_count` bytes fit in memory, including the
/// copies made in id matching.
pub(crate) fn check_string_memory(count: usize, byte_count: usize) -> Result<()> {
    check_count(byte_count, MAX_TABLE_BYTES, "bytes of text")?;
    require_memory(count.saturating_mul(STRING_OVERHEAD_BYTES).saturating_add(4 * byte_count))
}

/// Collects `items` into a vector whose allocation may fail.
pub(crate) fn try_collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut collected = Vec::new();
    reserve(&mut collected, items.len())?;
    collected.extend(items);
    Ok(collected)
}

/// Allocates an empty vector with capacity for `row_count` × `column_count` values.
pub(crate) fn allocate_matrix(row_count: usize, column_count: usize) -> Result<Vec<f64>> {
    check_shape(row_count, column_count, MAX_MATRIX_CELLS)?;
    let mut values = Vec::new();
    reserve(&mut values, row_count * column_count)?;
    Ok(values)
}
