//! Coordinate-descent state of one fold along the regularisation path, with an active set of
//! features.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::{
    kernels::{self, DesignRows, LANE_COUNT, Lanes},
    likelihood::{Likelihood, QuadraticApproximation},
};

const MAX_NEWTON_STEPS: usize = 200;
const MAX_SWEEPS: usize = 2000;

/// The L1 and L2 terms of a penalty, per observation.
#[derive(Clone, Copy)]
pub struct Penalty {
    pub lasso: f64,
    pub ridge: f64,
}

#[derive(Clone, Copy)]
struct Coordinate {
    row: usize,
    value: f64,
}

pub struct CoordinateDescentState<'a> {
    rows: &'a DesignRows,
    likelihood: Likelihood<'a>,
    active: Vec<Coordinate>,
    is_active: Vec<bool>,
    /// The linear predictor of all observations, so that held-out predictions need no extra pass.
    pub predictor: Vec<f64>,
    pub approximation: QuadraticApproximation,
    /// The negative gradient of the mean loss for each row, as of the last full pass.
    pub gradient: Vec<f32>,
    pub converged: bool,
}

impl<'a> CoordinateDescentState<'a> {
    pub fn new(rows: &'a DesignRows, likelihood: Likelihood<'a>, observation_count: usize) -> Self {
        let predictor = vec![0.0; observation_count];
        Self {
            active: (0..rows.unpenalised_count).map(|row| Coordinate { row, value: 0.0 }).collect(),
            is_active: (0..rows.len()).map(|row| row < rows.unpenalised_count).collect(),
            approximation: likelihood.approximate_loss(&predictor),
            gradient: vec![0.0; rows.len().next_multiple_of(LANE_COUNT)],
            converged: true,
            rows,
            likelihood,
            predictor,
        }
    }

    pub fn member_count(&self) -> f64 {
        self.likelihood.member_count() as f64
    }

    /// Returns the coefficient of every feature.
    pub fn collect_coefficients(&self) -> Vec<f64> {
        let mut coefficients = vec![0.0; self.rows.len()];
        self.active.iter().for_each(|coordinate| coefficients[coordinate.row] = coordinate.value);
        coefficients.split_off(self.rows.unpenalised_count)
    }

    /// Removes the features with a zero coefficient from the active set.
    pub fn shrink_active_set(&mut self) {
        self.active.retain(|coordinate| {
            self.is_active[coordinate.row] =
                coordinate.value != 0.0 || coordinate.row < self.rows.unpenalised_count;
            self.is_active[coordinate.row]
        });
    }

    /// Activates the features whose absolute gradient exceeds `limit`. Returns whether any were
    /// added.
    pub fn grow_active_set(&mut self, limit: f64) -> bool {
        let (previous_count, limit) = (self.active.len(), limit as f32);
        for (group, gradients) in self.gradient.as_chunks::<LANE_COUNT>().0.iter().enumerate() {
            // Nearly all groups have no such feature, which is checked without a branch per
            // feature.
            if !gradients.iter().fold(false, |any, gradient| any | (gradient.abs() > limit)) {
                continue;
            }
            for (row, gradient) in (group * LANE_COUNT..).zip(gradients) {
                if gradient.abs() > limit && !std::mem::replace(&mut self.is_active[row], true) {
                    self.active.push(Coordinate { row, value: 0.0 });
                }
            }
        }
        self.active.len() > previous_count
    }

    /// Takes proximal Newton steps on the active set, until no coordinate lowers the mean loss by
    /// more than about `tolerance`.
    pub fn solve(&mut self, penalty: Penalty, tolerance: f64) {
        self.converged = false;
        for _ in 0..MAX_NEWTON_STEPS {
            let (previous_active, objective) =
                (self.active.clone(), self.compute_objective(penalty));
            let (change, sweep_count) = dispatch!(crate::simd::get_level(), simd => self.run_sweeps(simd, penalty, tolerance));
            let previous_predictor = self.predictor.clone();
            self.predictor
                .iter_mut()
                .zip(kernels::unpack_lanes(&change))
                .for_each(|(value, delta)| *value += delta);
            self.approximation = self.likelihood.approximate_loss(&self.predictor);
            // Far from the solution the quadratic model can overshoot.
            for _ in 0..30 {
                if self.compute_objective(penalty) <= objective + 1e-7 {
                    break;
                }
                let halve_step =
                    |current: &mut f64, previous: f64| *current = (*current + previous) / 2.0;
                self.active
                    .iter_mut()
                    .zip(&previous_active)
                    .for_each(|(current, previous)| halve_step(&mut current.value, previous.value));
                self.predictor
                    .iter_mut()
                    .zip(&previous_predictor)
                    .for_each(|(current, &previous)| halve_step(current, previous));
                self.approximation = self.likelihood.approximate_loss(&self.predictor);
            }
            if sweep_count == 1 || (self.likelihood.is_quadratic() && sweep_count < MAX_SWEEPS) {
                self.converged = true;
                return;
            }
        }
    }

    fn compute_objective(&self, penalty: Penalty) -> f64 {
        let penalised =
            self.active.iter().filter(|coordinate| coordinate.row >= self.rows.unpenalised_count);
        let compute_penalty = |coordinate: &Coordinate| {
            penalty.lasso * coordinate.value.abs()
                + penalty.ridge * coordinate.value * coordinate.value / 2.0
        };
        self.approximation.loss / self.member_count() + penalised.map(compute_penalty).sum::<f64>()
    }

    /// Minimises the quadratic model. Returns the change of the predictor and the sweep count.
    #[simd]
    fn run_sweeps<S: Simd>(
        &mut self,
        simd: S,
        penalty: Penalty,
        tolerance: f64,
    ) -> (Vec<Lanes>, usize) {
        let inverse_n = self.member_count().recip();
        let weights: Vec<Lanes> = kernels::pack_lanes(&self.approximation.weights).collect();
        let mut residual: Vec<Lanes> = kernels::pack_lanes(&self.approximation.residuals).collect();
        let mut change = vec![Lanes::default(); residual.len()];
        let mut curvatures = vec![f64::NAN; self.active.len()];
        let (mut visit_all, mut sweep_count, mut sweep_tolerance) = (true, 0, tolerance);
        while sweep_count < MAX_SWEEPS {
            let mut max_gain = 0.0f64;
            for (coordinate, curvature) in self.active.iter_mut().zip(&mut curvatures) {
                if coordinate.value == 0.0 && !visit_all {
                    continue;
                }
                let is_unpenalised = coordinate.row < self.rows.unpenalised_count;
                let Penalty { lasso, ridge } =
                    if is_unpenalised { Penalty { lasso: 0.0, ridge: 0.0 } } else { penalty };
                let x = self.rows.row(coordinate.row);
                let gradient =
                    f64::from(kernels::compute_dots(simd, x, [&residual])[0]) * inverse_n;
                if coordinate.value == 0.0 && gradient.abs() <= lasso {
                    continue;
                }
                if curvature.is_nan() {
                    *curvature = f64::from(kernels::sum_weighted_squares(simd, x, &weights))
                        * inverse_n
                        + 1e-12;
                }
                let unshrunk = gradient + *curvature * coordinate.value;
                let value =
                    (unshrunk.abs() - lasso).max(0.0).copysign(unshrunk) / (*curvature + ridge);
                let step = value - coordinate.value;
                coordinate.value = value;
                kernels::apply_step(simd, step as f32, (x, &weights), (&mut change, &mut residual));
                max_gain = max_gain.max(*curvature * step * step);
            }
            sweep_count += 1;
            // An approximate model needs only an approximate solution.
            if sweep_count == 1 && !self.likelihood.is_quadratic() {
                sweep_tolerance = sweep_tolerance.max(max_gain / 100.0);
            }
            let is_converged = max_gain < sweep_tolerance;
            if is_converged && visit_all {
                break;
            }
            visit_all = is_converged;
        }
        (change, sweep_count)
    }
}

/// Recomputes the gradients of several `states` in one pass over `rows`.
pub fn refresh_gradients(rows: &DesignRows, states: &mut [&mut CoordinateDescentState]) {
    match rows.iter_transposed() {
        Some(groups) => {
            dispatch!(crate::simd::get_level(), simd => refresh_transposed(simd, groups, states))
        }
        None => dispatch!(crate::simd::get_level(), simd => refresh_by_row(simd, rows, states)),
    }
    states.iter_mut().for_each(|state| state.gradient[..rows.unpenalised_count].fill(0.0));
}

#[simd]
fn refresh_transposed<'a, S: Simd>(
    simd: S,
    groups: impl Iterator<Item = &'a [Lanes]>,
    states: &mut [&mut CoordinateDescentState],
) {
    const BATCH_SIZE: usize = 4;
    let interleave_residuals = |states: &[&mut CoordinateDescentState]| -> Vec<[f32; BATCH_SIZE]> {
        let scale_residual = |state: &&mut CoordinateDescentState, index: usize| {
            (state.approximation.residuals[index] / state.member_count()) as f32
        };
        let gather_residuals = |index| {
            std::array::from_fn(|lane| {
                states.get(lane).map_or(0.0, |state| scale_residual(state, index))
            })
        };
        (0..states[0].predictor.len()).map(gather_residuals).collect()
    };
    let residuals: Vec<_> = states.chunks(BATCH_SIZE).map(interleave_residuals).collect();
    for (index, group) in groups.enumerate() {
        for (residuals, states) in residuals.iter().zip(states.chunks_mut(BATCH_SIZE)) {
            for (state, gradients) in
                states.iter_mut().zip(kernels::compute_transposed_dots(simd, group, residuals))
            {
                state.gradient.as_chunks_mut().0[index] = gradients.to_array();
            }
        }
    }
}

#[simd]
fn refresh_by_row<S: Simd>(simd: S, rows: &DesignRows, states: &mut [&mut CoordinateDescentState]) {
    const BATCH_SIZE: usize = 6;
    let residuals = states.iter().map(|state| {
        let scaled_residuals: Vec<f64> = state
            .approximation
            .residuals
            .iter()
            .map(|residual| residual / state.member_count())
            .collect();
        kernels::pack_lanes(&scaled_residuals).collect::<Vec<_>>()
    });
    let residuals: Vec<Vec<Lanes>> = residuals.collect();
    let groups: Vec<[&[Lanes]; BATCH_SIZE]> = (residuals.chunks(BATCH_SIZE))
        .map(|group| std::array::from_fn(|index| &group[index % group.len()][..]))
        .collect();
    for row in rows.unpenalised_count..rows.len() {
        for (group, states) in groups.iter().zip(states.chunks_mut(BATCH_SIZE)) {
            for (state, gradient) in
                states.iter_mut().zip(kernels::compute_dots(simd, rows.row(row), *group))
            {
                state.gradient[row] = gradient;
            }
        }
    }
}
