//! Cross-validation of a fixed score together with clinical covariates.

use rayon::prelude::*;
use sigfold_data::cohort::Design;
use sigfold_stats::{Matrix, regression::Convergence, simd::Moments};

use super::{
    fold::{Fold, FoldModel, HeldOutSet},
    fold_results::FoldResults,
};
use crate::{
    evaluation::{ModelRole, OutcomePredictions, Predictions},
    learner::fit_link,
    resampling::Folds,
    training::RegressionProblem,
};

/// Returns the held-out scores of two regressions of the first outcome of `design`: on `scores`
/// and the covariates, and on the covariates alone. The score is fixed, but the coefficients are
/// fitted on this cohort. Every sample with an outcome must have a score and all covariates.
pub fn cross_validate_with_covariates(
    scores: &[f64],
    design: &Design,
    folds: &Folds,
) -> Vec<Predictions> {
    let sampling = folds.classify_sampling();
    let fit_split = |&(repeat, fold): &(usize, usize)| {
        let (training_samples, samples) = folds.split_samples(repeat, fold);
        let training = design.select(&training_samples);
        let problem = RegressionProblem::new(&training, &training.outcomes[0]);
        let training_scores =
            Vec::from_iter(problem.samples.iter().map(|&index| scores[training_samples[index]]));
        let calibrate = fit_calibration(&problem, &training_scores);
        let calibrated = Vec::from_iter(training_scores.iter().copied().map(&calibrate));
        let (link, _) = fit_link(&problem, &calibrated, true, &design.covariates);
        let held_out = samples.iter().map(|&sample| calibrate(scores[sample])).collect();
        let held_out = std::iter::once(OutcomePredictions::from_scores(held_out));
        let models = HeldOutSet { design, samples: &samples, sampling }.build_covariate_models(
            &FoldModel::new_calibrated("model", ModelRole::Primary, held_out),
            &[problem],
            [&link],
            &design.covariates.values().select_columns(&samples).transpose(),
        );
        (repeat, Fold { samples, models: models.into(), ..Fold::default() })
    };
    let mut results = FoldResults::default();
    for (repeat, fold) in folds.list_splits().par_iter().map(fit_split).collect::<Vec<_>>() {
        results.add_fold(fold, repeat, folds.repeats.len(), scores.len());
    }
    results.models
}

/// Returns the function that maps a score to its term in the regression on `scores` and the
/// covariates. Under perfect separation, its coefficient has a weak prior.
fn fit_calibration(problem: &RegressionProblem, scores: &[f64]) -> impl Fn(f64) -> f64 + use<> {
    let moments = Moments::from_values(scores);
    let fit_slope = || {
        let mut standardised = Matrix::from_rows(scores.len(), [scores]);
        moments.standardise(standardised.row_mut(0));
        let regression = problem.fit_regression(&standardised, None)?;
        let slope_per_sd = match regression.convergence {
            Convergence::Separated => problem.fit_with_weak_prior(&standardised)[0],
            _ => regression.coefficients[0].estimate,
        };
        Some(slope_per_sd / moments.sd)
    };
    let is_estimable = moments.sd > 0.0 && problem.outcome.find_degeneracy().is_none();
    let slope = is_estimable.then(fit_slope).flatten().unwrap_or_default();
    let null_score = problem.compute_null_score();
    move |score| null_score + slope * (score - moments.mean)
}
