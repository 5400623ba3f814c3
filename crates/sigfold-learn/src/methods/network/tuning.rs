//! Tunes the ridge penalty on samples that were not used for gene selection.
//!
//! Selected genes overfit their samples, so non-nested cross-validation underpenalises them.

use sigfold_data::Outcome;
use sigfold_stats::{Matrix, rank, simd::dot};

use super::fit::{NetworkMethod, fit_regression};
use crate::{
    Result,
    learner::Solver,
    training::{RegressionProblem, TrainingSet, iter_inner_folds},
};

const INNER_FOLD_COUNT: usize = 5;
/// Descending, so that a tie selects the more regularised model.
const PENALTIES: [f64; 11] = [300.0, 100.0, 30.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.003];

/// Selects the penalty with the lowest held-out squared error for a continuous outcome.
pub fn tune_penalty(method: &NetworkMethod, training: &TrainingSet) -> Result<f64> {
    let problem = training.iter_problems().next().expect("there is one outcome");
    let folds = problem.assign_inner_folds(INNER_FOLD_COUNT, training.seed());
    let mut errors = Matrix::zeros(PENALTIES.len(), folds.len());
    let is_held_out = |fold: usize, index: usize| folds[index] == fold;
    for fold in iter_inner_folds(&problem.samples, INNER_FOLD_COUNT, is_held_out) {
        let inner_training = training.select_subset(&fold.training_samples);
        let retained = method.prune_genes(
            &inner_training,
            &method.select_genes(&inner_training).to_gene_indices(),
        )?;
        for (penalty_index, penalty) in PENALTIES.into_iter().enumerate() {
            let model =
                fit_regression(Solver::RidgeAt(penalty), &inner_training, &retained)?.scorer;
            for (&index, scored) in fold
                .held_out_indices
                .iter()
                .zip(training.score_samples(&model, &fold.held_out_samples))
            {
                errors[(penalty_index, index)] = problem.outcome.values()[index] - scored.scores[0];
            }
        }
    }
    // The loss excludes the part of the error that the covariates explain.
    let compute_loss = |errors: &[f64]| {
        let problem = RegressionProblem {
            outcome: Outcome::new_continuous("error", errors.to_vec()),
            ..problem.clone()
        };
        problem.compute_residuals().map_or(f64::INFINITY, |residuals| dot(&residuals, &residuals))
    };
    Ok(PENALTIES[rank::sort_indices(&Vec::from_iter(errors.rows().map(compute_loss)))[0]])
}
