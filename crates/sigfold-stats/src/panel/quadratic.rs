//! `xᵀ·G·x` for many short rows `x`, in one pass over them and with one triangle of `G`.

use fearless_simd::{dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;

use crate::Matrix;

/// Rows must be at least this long.
pub const LANES: usize = 8;
/// The number of rows that reuse each load of `G`, which hides the addition latency.
const BATCH_SIZE: usize = 8;

/// Eight columns of the lower triangle, with the entries off the diagonal doubled.
struct Strip {
    first_row: usize,
    first_column: usize,
    entries: Vec<[f64; LANES]>,
}

/// Computes the quadratic form of each of `rows` with the matrix `symmetric`.
pub fn compute_forms(rows: &Matrix, symmetric: &Matrix) -> Vec<f64> {
    let n = symmetric.row_count();
    let build_strip = |first_row: usize| {
        // The last strip is shifted back to fit, with zeros where it overlaps the previous strip.
        let first_column = first_row.min(n - LANES);
        let get_entry = |row: usize, column: usize| match (first_row..=row).contains(&column) {
            true => symmetric[(row, column)] * if column == row { 1.0 } else { 2.0 },
            false => 0.0,
        };
        let pack_row = |row| std::array::from_fn(|lane| get_entry(row, first_column + lane));
        Strip { first_row, first_column, entries: (first_row..n).map(pack_row).collect() }
    };
    let strips: Vec<Strip> = (0..n).step_by(LANES).map(build_strip).collect();
    dispatch!(crate::simd::get_level(), simd => compute_forms_simd(simd, rows, &strips))
}

#[simd]
fn compute_forms_simd<S: Simd>(simd: S, rows: &Matrix, strips: &[Strip]) -> Vec<f64> {
    let mut forms = Vec::with_capacity(rows.row_count() + BATCH_SIZE);
    for first in (0..rows.row_count()).step_by(BATCH_SIZE) {
        let batch: [&[f64]; BATCH_SIZE] =
            std::array::from_fn(|index| rows.row((first + index).min(rows.row_count() - 1)));
        let mut totals = [f64x8::splat(simd, 0.0); BATCH_SIZE];
        for strip in strips {
            let mut tails = batch;
            for tail in &mut tails {
                *tail = &tail[strip.first_row..][..strip.entries.len()];
            }
            let mut sums = [f64x8::splat(simd, 0.0); BATCH_SIZE];
            for (index, entries) in strip.entries.iter().enumerate() {
                let entries = f64x8::load_array_ref(simd, entries);
                for (sum, tail) in sums.iter_mut().zip(&tails) {
                    *sum += entries * tail[index];
                }
            }
            for ((total, sum), row) in totals.iter_mut().zip(sums).zip(batch) {
                *total +=
                    sum * f64x8::load_array_ref(simd, &row[strip.first_column..].as_chunks().0[0]);
            }
        }
        for total in totals {
            forms.push(total.reduce_sum());
        }
    }
    forms.truncate(rows.row_count());
    forms
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{linalg, random, simd::dot};

    #[test]
    fn quadratic_forms_match_matrix_products_at_every_length() {
        let mut rng = random::create_stream(1, 0);
        for n in LANES..35 {
            let rows = Matrix::from_fn(11, n, |_, _| random::draw_normal(&mut rng));
            let gram = linalg::compute_column_gram(&rows);
            let products = linalg::multiply(&rows, &gram);
            for (row, form) in compute_forms(&rows, &gram).into_iter().enumerate() {
                assert!((form / dot(rows.row(row), products.row(row)) - 1.0).abs() < 1e-12);
            }
        }
    }
}
