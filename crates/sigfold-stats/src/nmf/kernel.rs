//! The sweep and the loss, on eight vectors at a time.
//!
//! Each lane holds one row (or column) of the data, so no sum crosses lanes, and with exactly
//! rounded fused products the result is bit-identical on every processor and for any thread count.

use std::array::from_fn;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use crate::Matrix;

pub const EPSILON: f64 = 1e-16;
const LANES: usize = 8;
/// Below this cell count, the overhead of threads exceeds the cost of a sweep.
const MIN_PARALLEL_CELL_COUNT: usize = 1 << 20;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes([f64; LANES]);

/// The number of sweeps and their step size.
#[derive(Clone, Copy)]
pub struct SweepParams {
    pub count: usize,
    /// The multiple of the Newton step that is taken.
    pub relaxation: f64,
}

/// Vectors of equal length with missing values, interleaved in blocks of eight.
pub struct PackedVectors {
    length: usize,
    /// Consecutive blocks, with 0 for missing values.
    cells: Vec<Lanes>,
    /// The indices at which every vector is observed, and the remaining indices.
    complete: Vec<usize>,
    incomplete: Vec<usize>,
    /// For each block and incomplete index, 1 where the cell is observed.
    observed: Vec<Lanes>,
}

/// One block, with the sums of the basis over the complete indices.
#[derive(Clone, Copy)]
struct Block<'a, const K: usize> {
    cells: &'a [Lanes],
    incomplete: &'a [usize],
    observed: &'a [Lanes],
    basis: &'a [[f64; K]],
    complete_sums: [f64; K],
}

macro_rules! dispatch_rank {
    ($rank:expr, $packed:ident.$method:ident $arguments:tt) => {
        dispatch_rank!($rank, $packed.$method $arguments, 1 2 3 4 5 6 7 8 9 10 11 12)
    };
    ($rank:expr, $packed:ident.$method:ident $arguments:tt, $($k:literal)*) => {
        match $rank {
            $($k => $packed.$method::<$k> $arguments,)*
            rank => panic!("rank must be between 1 and 12, got {rank}"),
        }
    };
}

impl PackedVectors {
    /// Packs the columns of `values`, in which NaN is a missing value.
    pub fn from_columns(values: &Matrix) -> Self {
        let length = values.row_count();
        let has_missing =
            |&index: &usize| values.row(index).iter().fold(false, |any, a| any | a.is_nan());
        let (incomplete, complete): (Vec<_>, Vec<_>) = (0..length).partition(has_missing);
        let mut cells = Vec::with_capacity(length * values.column_count().div_ceil(LANES));
        let mut observed = Vec::new();
        for first_column in (0..values.column_count()).step_by(LANES) {
            let read_lanes =
                |index: usize| match values.row(index)[first_column..].first_chunk::<LANES>() {
                    Some(lanes) => *lanes,
                    None => from_fn(|lane| {
                        values.row(index).get(first_column + lane).copied().unwrap_or(0.0)
                    }),
                };
            cells.extend((0..length).map(|index| Lanes(read_lanes(index).map(|a| a.max(0.0)))));
            observed.extend(
                incomplete
                    .iter()
                    .map(|&index| Lanes(read_lanes(index).map(|a| f64::from(!a.is_nan())))),
            );
        }
        Self { length, cells, complete, incomplete, observed }
    }

    /// Updates each vector's row of `weights` by `sweeps`. `basis` has a row for each index.
    pub fn sweep(&self, level: Level, basis: &Matrix, weights: &mut Matrix, sweeps: SweepParams) {
        dispatch_rank!(basis.column_count(), self.sweep_at_rank(level, basis, weights, sweeps))
    }

    /// Computes the loss, summed over the observed cells.
    pub fn compute_loss(&self, level: Level, basis: &Matrix, weights: &Matrix) -> f64 {
        dispatch_rank!(basis.column_count(), self.compute_loss_at_rank(level, basis, weights))
    }

    fn make_block_getter<'a, const K: usize>(
        &'a self,
        basis: &'a Matrix,
    ) -> impl Fn(usize) -> Block<'a, K> + Sync {
        let basis = basis.values().as_chunks::<K>().0;
        let add_row = |sums: [f64; K], &index: &usize| from_fn(|c| sums[c] + basis[index][c]);
        let complete_sums = self.complete.iter().fold([0.0; K], add_row);
        move |block| Block {
            cells: &self.cells[block * self.length..][..self.length],
            incomplete: &self.incomplete,
            observed: &self.observed[block * self.incomplete.len()..][..self.incomplete.len()],
            basis,
            complete_sums,
        }
    }

    fn sweep_at_rank<const K: usize>(
        &self,
        level: Level,
        basis: &Matrix,
        weights: &mut Matrix,
        sweeps: SweepParams,
    ) {
        let (get_block, weights) =
            (self.make_block_getter::<K>(basis), weights.values_mut().as_chunks_mut().0);
        let run_sweep = |(index, weights): (usize, &mut [[f64; K]])| {
            dispatch!(level, simd => sweep_block(simd, get_block(index), weights, sweeps));
        };
        if self.cells.len() * LANES < MIN_PARALLEL_CELL_COUNT {
            weights.chunks_mut(LANES).enumerate().for_each(run_sweep);
        } else {
            weights.par_chunks_mut(LANES).enumerate().for_each(run_sweep);
        }
    }

    fn compute_loss_at_rank<const K: usize>(
        &self,
        level: Level,
        basis: &Matrix,
        weights: &Matrix,
    ) -> f64 {
        let (get_block, weights) =
            (self.make_block_getter::<K>(basis), weights.values().as_chunks().0);
        let evaluate_block = |(index, weights)| dispatch!(level, simd => compute_block_loss(simd, get_block(index), weights));
        weights.chunks(LANES).enumerate().map(evaluate_block).sum()
    }
}

impl<const K: usize> Block<'_, K> {
    /// Loads the weights by factor, and Σ B over each lane's observed cells. Subtracting missing
    /// cells from a total would leave rounding error where the sum is 0, which the step divides by
    /// ε.
    #[inline(always)]
    fn load_weights<S: Simd>(&self, simd: S, weights: &[[f64; K]]) -> [[f64x8<S>; K]; 2] {
        let [mut x, mut sums] = [[f64x8::splat(simd, 0.0); K]; 2];
        for c in 0..K {
            let mut lanes = [0.0; LANES];
            lanes.iter_mut().zip(weights).for_each(|(lane, row)| *lane = row[c]);
            x[c] = f64x8::load_array(simd, lanes);
            sums[c] += self.complete_sums[c];
        }
        for (&index, observed) in self.incomplete.iter().zip(self.observed) {
            for (sum, &b) in sums.iter_mut().zip(&self.basis[index]) {
                *sum += f64x8::load_array_ref(simd, &observed.0) * b;
            }
        }
        [x, sums]
    }
}

/// Computes a·b + c, rounded once.
#[inline(always)]
fn multiply_add<S: Simd>(a: f64x8<S>, b: f64x8<S>, c: f64x8<S>) -> f64x8<S> {
    // Old processors need a long emulation, and inlining it at each use would take minutes to
    // compile.
    #[cfg(target_arch = "x86_64")]
    if a.simd.level().as_avx2().is_none() {
        #[inline(never)]
        fn emulate_multiply_add<S: Simd>(a: f64x8<S>, b: f64x8<S>, c: f64x8<S>) -> f64x8<S> {
            a.simd.vectorize(|| a.mul_add_precise(b, c))
        }
        return emulate_multiply_add(a, b, c);
    }
    a.mul_add_precise(b, c)
}

/// Computes â + ε.
#[inline(always)]
fn compute_fitted<S: Simd, const K: usize>(
    simd: S,
    x: &[f64x8<S>; K],
    basis: &[f64; K],
) -> f64x8<S> {
    let mut sum = f64x8::splat(simd, EPSILON);
    for c in 0..K {
        sum = multiply_add(x[c], f64x8::splat(simd, basis[c]), sum);
    }
    sum
}

#[simd]
fn sweep_block<S: Simd, const K: usize>(
    simd: S,
    block: Block<'_, K>,
    weights: &mut [[f64; K]],
    sweeps: SweepParams,
) {
    let [mut x, sums] = block.load_weights(simd, weights);
    let (cells, last_cell) = block.cells.as_chunks::<2>();
    let (basis, last_basis) = block.basis.as_chunks::<2>();
    let zero = f64x8::splat(simd, 0.0);
    for _ in 0..sweeps.count {
        for c in 0..K {
            let (mut slope, mut curvature, current) = ([zero; 2], [zero; 2], x);
            for (a, b) in cells.iter().zip(basis) {
                // Division is the slowest step, so one division serves two cells: 1/p = q/(pq).
                let (p, q) =
                    (compute_fitted(simd, &current, &b[0]), compute_fitted(simd, &current, &b[1]));
                let inverse_product = (p * q).recip();
                let u = [q * b[0][c] * inverse_product, p * b[1][c] * inverse_product];
                for side in 0..2 {
                    let term = f64x8::load_array_ref(simd, &a[side].0) * u[side];
                    slope[side] += term;
                    curvature[side] = multiply_add(term, u[side], curvature[side]);
                }
            }
            for (a, b) in last_cell.iter().zip(last_basis) {
                let u = compute_fitted(simd, &current, b).recip() * b[c];
                let term = f64x8::load_array_ref(simd, &a.0) * u;
                slope[0] += term;
                curvature[0] += term * u;
            }
            let (d, h) = (slope[0] + slope[1] - sums[c], curvature[0] + curvature[1]);
            x[c] = ((h * x[c] + d * sweeps.relaxation) / (h + EPSILON)).max_precise(zero);
        }
    }
    for (c, x) in x.into_iter().enumerate() {
        weights.iter_mut().zip(x.to_array()).for_each(|(row, lane)| row[c] = lane);
    }
}

#[simd]
fn compute_block_loss<S: Simd, const K: usize>(
    simd: S,
    block: Block<'_, K>,
    weights: &[[f64; K]],
) -> f64 {
    let [x, sums] = block.load_weights(simd, weights);
    let mut total = f64x8::splat(simd, 0.0);
    for (a, b) in block.cells.iter().zip(block.basis) {
        let a = f64x8::load_array_ref(simd, &a.0);
        total += a * compute_ln(simd, (a + EPSILON) / compute_fitted(simd, &x, b)) - a;
    }
    for c in 0..K {
        total += x[c] * sums[c];
    }
    total.reduce_sum()
}

/// Computes the logarithm of positive normal numbers: x = 2ᵉ·m with m near 1, and ln m = 2 atanh s
/// for s = (m − 1)/(m + 1).
#[inline(always)]
fn compute_ln<S: Simd>(simd: S, x: f64x8<S>) -> f64x8<S> {
    const TWO_52: f64 = (1u64 << 52) as f64;
    let biased = (x * std::f64::consts::SQRT_2).to_bits() >> 52;
    let exponent = f64x8::from_bits(biased + TWO_52.to_bits()) - (TWO_52 + 1023.0);
    let power = f64x8::from_bits(biased << 52);
    let s = (x - power) / (x + power);
    let (square, mut series) = (s * s, f64x8::splat(simd, 0.0));
    for denominator in [19.0, 17.0, 15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
        series = multiply_add(series, square, f64x8::splat(simd, 2.0 / denominator));
    }
    exponent * std::f64::consts::LN_2 + s * series
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{nmf::MAX_FACTOR_COUNT, random, simd};

    #[test]
    fn kernels_match_scalar_loops_and_are_bit_identical_at_every_simd_level() {
        let mut rng = random::create_stream(1, 0);
        let mut draw_matrix =
            |n, m| Matrix::from_fn(n, m, |_, _| random::draw_normal(&mut rng).exp());
        for rank in [1, 3, MAX_FACTOR_COUNT] {
            let (mut values, basis, start) =
                (draw_matrix(21, 13), draw_matrix(21, rank), draw_matrix(13, rank));
            (values[(0, 0)], values[(20, 9)], values[(3, 3)]) = (f64::NAN, f64::NAN, 0.0);
            values.values_mut().iter_mut().for_each(|a| *a *= 3.0 * rank as f64);
            let (mut expected, mut loss) = (start.clone(), 0.0);
            for vector in 0..13 {
                let iter_observed =
                    || (0..21).map(|i| (i, values[(i, vector)])).filter(|cell| !cell.1.is_nan());
                let x = expected.row_mut(vector);
                for (i, a) in iter_observed() {
                    let fitted = simd::dot(basis.row(i), x);
                    loss += a * ((a + EPSILON) / fitted).ln() - a + fitted;
                }
                for c in 0..rank {
                    let (mut h, mut d) = (0.0, 0.0);
                    for (i, a) in iter_observed() {
                        let u = basis[(i, c)] / (simd::dot(basis.row(i), x) + EPSILON);
                        (h, d) = (h + a * u * u, d + a * u - basis[(i, c)]);
                    }
                    x[c] = ((h * x[c] + d) / (h + EPSILON)).max(0.0);
                }
            }
            let run_kernels = |level| {
                let (packed, mut weights) = (PackedVectors::from_columns(&values), start.clone());
                packed.sweep(
                    level,
                    &basis,
                    &mut weights,
                    SweepParams { count: 1, relaxation: 1.0 },
                );
                (weights, packed.compute_loss(level, &basis, &start))
            };
            let actual = run_kernels(crate::simd::get_level());
            assert!(
                actual.0.values().iter().zip(expected.values()).all(|(a, b)| (a - b).abs() < 1e-11)
            );
            assert!((actual.1 / loss - 1.0).abs() < 1e-13);
            assert!(simd::list_levels().into_iter().all(|level| run_kernels(level) == actual));
        }
    }
}
