//! One factorisation: initialisation, iteration and the convergence test.

use rand::RngExt;

use super::kernel::{EPSILON, PackedVectors, SweepParams};
use crate::{
    Matrix, random,
    simd::{Moments, dot},
};

/// The step is undamped and can set a factor to zero, from which no later step recovers.
const MAX_ATTEMPTS: usize = 5;

/// W and H.
#[derive(Clone, Debug, PartialEq)]
pub struct Factors {
    /// W: rows of the data × factors.
    pub loadings: Matrix,
    /// H transposed: columns of the data × factors.
    pub scores: Matrix,
}

impl Factors {
    /// Returns the fitted value of one cell.
    pub fn predict_cell(&self, row: usize, column: usize) -> f64 {
        dot(self.loadings.row(row), self.scores.row(column))
    }

    /// Returns whether a factor is zero or has overflowed.
    pub fn is_degenerate(&self) -> bool {
        let mut sums = [&self.loadings, &self.scores].into_iter().flat_map(compute_column_sums);
        sums.any(|sum| !(sum > 0.0 && sum.is_finite()))
    }

    /// Rescales each factor to a mean score of 1, and orders them by descending sum of loadings.
    pub fn normalise(&self) -> Self {
        let n = self.scores.row_count() as f64;
        let compute_mean = |sum: f64| if sum > 0.0 { sum / n } else { 1.0 };
        let means: Vec<f64> = compute_column_sums(&self.scores).map(compute_mean).collect();
        let sort_keys =
            compute_column_sums(&self.loadings).zip(&means).map(|(sum, mean)| -sum * mean);
        let order = crate::rank::sort_indices(&sort_keys.collect::<Vec<_>>());
        let rescale_columns = |matrix: &Matrix, transform: fn(f64, f64) -> f64| {
            Matrix::from_fn(matrix.row_count(), order.len(), |row, c| {
                transform(matrix[(row, order[c])], means[order[c]])
            })
        };
        Self {
            loadings: rescale_columns(&self.loadings, |loading, mean| loading * mean),
            scores: rescale_columns(&self.scores, |score, mean| score / mean),
        }
    }
}

fn compute_column_sums(matrix: &Matrix) -> impl Iterator<Item = f64> {
    (0..matrix.column_count()).map(|c| matrix.rows().map(|row| row[c]).sum())
}

/// The initial values that fill W row by row and then H column by column. Every fit reads them from
/// index 0, so that fits of similar data have similar initial values.
#[derive(Clone, Debug)]
pub struct Initialisation {
    uniform: Vec<f64>,
    scale: f64,
}

impl Initialisation {
    /// Creates the published initialisation: 0.01 times the `uniform` numbers.
    pub fn new(uniform: Vec<f64>) -> Self {
        Self { uniform, scale: 0.01 }
    }

    /// Draws the published initialisation from the stream of `task`, for `values` or a row subset.
    pub fn from_seed(seed: u64, task: u64, values: &Matrix, rank: usize) -> Self {
        let (mut rng, count) =
            (random::create_stream(seed, task), values.row_count() + values.column_count());
        Self::new((0..count * rank).map(|_| rng.random()).collect())
    }

    /// Scales the initial values to the magnitude of `values`, which saves iterations.
    pub fn scale_to_data(self, values: &Matrix, rank: usize) -> Self {
        Self { scale: (Moments::from_values(values.values()).mean / rank as f64).sqrt(), ..self }
    }
}

/// The step size and the stopping rule.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    /// The number of iterations between loss evaluations. The first follows iteration 1.
    pub check_interval: usize,
    /// The relative change between two evaluations at which to stop.
    pub tolerance: f64,
    /// The maximum number of iterations.
    pub max_iterations: usize,
    /// The multiple of the Newton step that is taken after the first two evaluations. Above 1
    /// (over-relaxation) the same minimum is reached in fewer iterations.
    pub relaxation: f64,
}

impl Schedule {
    /// The rule of NNLM, as Lee et al. ran it.
    pub const PUBLISHED: Self =
        Self { check_interval: 100, tolerance: 1e-4, max_iterations: 5000, relaxation: 1.0 };
    /// Over-relaxation with frequent loss evaluations, so a fit stops soon after it has converged.
    pub const EARLY: Self = Self { check_interval: 10, relaxation: 1.6, ..Self::PUBLISHED };
}

/// A finished factorisation.
#[derive(Clone, Debug)]
pub struct Fit {
    /// The factors after the last iteration.
    pub factors: Factors,
    /// The mean loss over the observed cells.
    pub loss: f64,
    /// The number of iterations.
    pub iterations: usize,
}

/// A non-negative matrix laid out for factorising.
pub struct PackedMatrix {
    rows: PackedVectors,
    columns: PackedVectors,
    shape: [usize; 2],
    observed_count: usize,
}

impl PackedMatrix {
    /// Packs `values`, in which NaN is a missing cell.
    pub fn new(values: &Matrix) -> Self {
        Self {
            rows: PackedVectors::from_columns(&values.transpose()),
            columns: PackedVectors::from_columns(values),
            shape: [values.row_count(), values.column_count()],
            observed_count: values.values().iter().filter(|value| !value.is_nan()).count(),
        }
    }

    /// Factorises the matrix, restarting a few times while the result is degenerate. Panics unless
    /// `rank` is from 1 to [`MAX_FACTOR_COUNT`](super::MAX_FACTOR_COUNT).
    pub fn fit(&self, rank: usize, start: &Initialisation, schedule: Schedule) -> Fit {
        let run_attempt = |attempt: usize| {
            let mut numbers = start.uniform.iter().cycle().skip(attempt).map(|u| start.scale * u);
            let fill_matrix =
                |n: usize| Matrix::new(n, rank, numbers.by_ref().take(n * rank).collect());
            let [loadings, scores] = self.shape.map(fill_matrix);
            self.iterate_to_convergence(Factors { loadings, scores }, schedule)
        };
        let mut attempts = (0..MAX_ATTEMPTS - 1).map(run_attempt);
        let valid_fit = attempts.find(|fit| !fit.factors.is_degenerate());
        valid_fit.unwrap_or_else(|| run_attempt(MAX_ATTEMPTS - 1))
    }

    /// Iterates from `factors`. `excluded_row` gets zero loadings and does not affect the fit.
    pub(super) fn iterate(
        &self,
        factors: &mut Factors,
        iteration_count: usize,
        relaxation: f64,
        excluded_row: Option<usize>,
    ) {
        let (level, sweeps) = (crate::simd::get_level(), SweepParams { count: 1, relaxation });
        for _ in 0..iteration_count {
            self.rows.sweep(level, &factors.scores, &mut factors.loadings, sweeps);
            if let Some(row) = excluded_row {
                factors.loadings.row_mut(row).fill(0.0);
            }
            self.columns.sweep(level, &factors.loadings, &mut factors.scores, sweeps);
        }
    }

    fn iterate_to_convergence(&self, mut factors: Factors, schedule: Schedule) -> Fit {
        let (mut iterations, mut previous_loss) = (0, f64::NAN);
        loop {
            let iteration_count = if iterations == 0 {
                1
            } else {
                schedule.check_interval.min(schedule.max_iterations - iterations)
            };
            // Over-relaxation overshoots while the fit is still far from the data.
            self.iterate(
                &mut factors,
                iteration_count,
                if iterations < schedule.check_interval { 1.0 } else { schedule.relaxation },
                None,
            );
            iterations += iteration_count;
            let total_loss = self.columns.compute_loss(
                crate::simd::get_level(),
                &factors.loadings,
                &factors.scores,
            );
            let loss = total_loss / self.observed_count as f64;
            let change = 2.0 * (previous_loss - loss).abs() / (previous_loss + loss + EPSILON);
            if change <= schedule.tolerance
                || iterations >= schedule.max_iterations
                || !loss.is_finite()
            {
                return Fit { factors, loss, iterations };
            }
            previous_loss = loss;
        }
    }
}
