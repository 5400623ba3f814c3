//! The elastic-net path, and the choice of its penalty by cross-validation.

use super::{
    Fit, Problem, TunedFit,
    basis::Basis,
    build_penalty_grid,
    descent::{CoordinateDescentState, Penalty, refresh_gradients},
    kernels::DesignRows,
    likelihood::Likelihood,
};
use crate::simd::Moments;

/// glmnet's default, on a response of variance 1.
pub const TOLERANCE: f64 = 1e-7;
const PENALTY_COUNT: usize = 50;
/// The path ends after this many penalties without a lower loss if the loss is then higher by one
/// standard error, and after three times as many in any case.
const EARLY_STOPPING_STEPS: usize = 7;

impl Problem<'_> {
    /// Fits the path at the decreasing `penalties`. `alpha` is the lasso's proportion of the
    /// penalty.
    pub fn fit_path(&self, alpha: f64, penalties: &[f64], tolerance: f64) -> Vec<Fit> {
        let rows = self.build_design_rows();
        let mut path = Path::new(self, &rows, alpha, &[], tolerance);
        let fit_penalty = |&penalty: &f64| {
            path.advance(penalty);
            path.build_fit(penalty)
        };
        penalties.iter().map(fit_penalty).collect()
    }

    /// Fits the elastic net (`0 < alpha ≤ 1`) at the penalty with the minimum cross-validated loss.
    /// `folds` has each observation's zero-based inner fold. The null model is a candidate.
    pub fn tune_elastic_net(&self, alpha: f64, folds: &[usize]) -> TunedFit {
        let rows = self.build_design_rows();
        let path = Path::new(self, &rows, alpha, folds, TOLERANCE);
        // Slightly above the penalty at which the first feature enters, to allow for rounding.
        let max_penalty = (path.previous_penalty * 1.0001).max(f64::MIN_POSITIVE);
        let ratio = if self.feature_count > self.observation_count() { 1e-2 } else { 1e-3 };
        path.tune(&build_penalty_grid(max_penalty, max_penalty * ratio, PENALTY_COUNT))
    }

    /// Returns up to `count` features, in the order in which they enter the path.
    pub fn compute_entry_order(&self, alpha: f64, count: usize) -> Vec<usize> {
        let rows = self.build_design_rows();
        let mut path = Path::new(self, &rows, alpha, &[], TOLERANCE);
        let (max_penalty, mut order) = (path.previous_penalty.max(f64::MIN_POSITIVE), Vec::new());
        for penalty in build_penalty_grid(max_penalty, max_penalty * 1e-3, 3 * PENALTY_COUNT) {
            path.advance(penalty);
            let weights = path.build_fit(penalty).coefficients;
            let is_new = |feature: &usize| weights[*feature] != 0.0 && !order.contains(feature);
            let mut entered: Vec<usize> = (0..weights.len()).filter(is_new).collect();
            entered.sort_by(|&a, &b| weights[b].abs().total_cmp(&weights[a].abs()));
            order.extend(entered);
            if order.len() >= count {
                break;
            }
        }
        order.truncate(count);
        order
    }

    pub(super) fn build_design_rows(&self) -> DesignRows {
        let (basis, n) = (Basis::new(self.covariates), self.observation_count());
        let mut rows = DesignRows::new(basis.rows().row_count(), n);
        for direction in basis.rows().rows() {
            rows.push(&direction.iter().map(|value| value * (n as f64).sqrt()).collect::<Vec<_>>());
        }
        let mut values = vec![0.0; n];
        for feature in 0..self.feature_count {
            (self.read_feature)(feature, &mut values);
            rows.push(&values);
        }
        rows
    }
}

/// The fit on all observations and that of each inner fold, at a common penalty.
pub struct Path<'a> {
    rows: &'a DesignRows,
    /// The first state is fitted to all observations.
    states: Vec<CoordinateDescentState<'a>>,
    full_likelihood: Likelihood<'a>,
    alpha: f64,
    tolerance: f64,
    response_scale: f64,
    previous_penalty: f64,
}

impl<'a> Path<'a> {
    pub fn new(
        problem: &Problem<'a>,
        rows: &'a DesignRows,
        alpha: f64,
        folds: &[usize],
        tolerance: f64,
    ) -> Self {
        let n = problem.observation_count();
        let exclude_fold = |fold: Option<usize>| {
            let members =
                (0..n).filter(|&index| fold.is_none_or(|fold| folds[index] != fold)).collect();
            Likelihood::new(problem.response, members)
        };
        let fold_count = folds.iter().max().map_or(0, |last| last + 1);
        let subsets = [None].into_iter().chain((0..fold_count).map(Some)).map(exclude_fold);
        let subsets = subsets.filter(|subset| subset.member_count() > 0);
        let mut states: Vec<_> =
            subsets.map(|subset| CoordinateDescentState::new(rows, subset, n)).collect();
        for state in &mut states {
            state.solve(Penalty { lasso: 0.0, ridge: 0.0 }, tolerance.min(1e-10));
        }
        refresh_gradients(rows, &mut states.iter_mut().collect::<Vec<_>>());
        let max_gradient =
            states[0].gradient.iter().fold(0.0f32, |max, value| max.max(value.abs()));
        let (previous_penalty, response_scale) =
            (f64::from(max_gradient) / alpha.max(1e-3), problem.response.compute_scale());
        Self {
            rows,
            states,
            full_likelihood: exclude_fold(None),
            alpha,
            tolerance,
            response_scale,
            previous_penalty,
        }
    }

    fn advance(&mut self, penalty: f64) {
        let penalty_terms =
            Penalty { lasso: self.alpha * penalty, ridge: (1.0 - self.alpha) * penalty };
        // The sequential strong rule, clamped so that it never admits every feature.
        let strong_threshold =
            self.alpha * (2.0 * penalty - self.previous_penalty).clamp(0.8 * penalty, penalty);
        self.previous_penalty = penalty;
        let mut unconverged: Vec<&mut CoordinateDescentState> = self.states.iter_mut().collect();
        for state in &mut unconverged {
            state.shrink_active_set();
            state.grow_active_set(strong_threshold);
        }
        while !unconverged.is_empty() {
            unconverged.iter_mut().for_each(|state| state.solve(penalty_terms, self.tolerance));
            refresh_gradients(self.rows, &mut unconverged);
            unconverged.retain_mut(|state| state.grow_active_set(penalty_terms.lasso));
        }
    }

    fn build_fit(&self, penalty: f64) -> Fit {
        let coefficients = self.states[0]
            .collect_coefficients()
            .iter()
            .map(|value| value * self.response_scale)
            .collect();
        Fit { penalty, coefficients, converged: self.states[0].converged }
    }

    /// Computes what each fold's held-out observations add to the loss. For Cox models this is the
    /// cross-validated partial likelihood of Verweij and van Houwelingen (1993).
    fn compute_held_out_losses(&self) -> Vec<f64> {
        let compute_loss = |state: &CoordinateDescentState| {
            self.full_likelihood.approximate_loss(&state.predictor).loss - state.approximation.loss
        };
        self.states[1..].iter().map(compute_loss).collect()
    }

    pub fn tune(mut self, penalties: &[f64]) -> TunedFit {
        let mut curve = Vec::new();
        let mut best: Option<(usize, Vec<f64>, Fit)> = None;
        for (step, &penalty) in penalties.iter().enumerate() {
            self.advance(penalty);
            let losses = self.compute_held_out_losses();
            curve.push((penalty, 2.0 * losses.iter().sum::<f64>() / self.states[0].member_count()));
            match &best {
                Some((best_step, best_losses, _)) if curve[step].1 >= curve[*best_step].1 => {
                    let excess: Vec<f64> =
                        losses.iter().zip(best_losses).map(|(a, b)| a - b).collect();
                    let Moments { n, mean, sd } = Moments::from_values(&excess);
                    let is_worse = mean > sd / (n as f64).sqrt();
                    if step - best_step
                        >= if is_worse { EARLY_STOPPING_STEPS } else { 3 * EARLY_STOPPING_STEPS }
                    {
                        break;
                    }
                }
                _ => best = Some((step, losses, self.build_fit(penalty))),
            }
        }
        TunedFit { fit: best.expect("penalties is not empty").2, curve }
    }
}
