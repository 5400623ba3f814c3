//! The selection among fitted candidates by inner cross-validation.

use rayon::prelude::*;
use sigfold_stats::{simd::Moments, summary};

use crate::{
    Result,
    evaluation::{Metric, OutcomeEvaluator},
    resampling::{CvScheme, Folds},
    training::{InnerFold, TrainingSet, iter_inner_folds},
    validation::{Fitted, Method},
};

/// The number of folds in which candidates are compared.
pub const INNER_FOLD_COUNT: usize = 5;
/// Candidates whose selection scores differ by less are equivalent; the smaller model is selected.
const EQUIVALENCE_MARGIN: f64 = 0.005;

/// The candidate selected in one training set, with the statistics that determined it.
#[derive(Clone, Debug)]
pub struct ModelSelection {
    /// The index of the selected candidate.
    pub selected_index: usize,
    /// Each candidate's number of genes.
    pub gene_counts: Vec<usize>,
    /// Each candidate's mean primary metric in the inner folds; NaN if it was not eligible.
    pub performances: Vec<f64>,
    /// Each candidate's gain over the default, minus one standard error; NaN if it was not
    /// eligible.
    pub selection_scores: Vec<f64>,
}

/// Returns a method's primary metric in each inner fold, averaged over the outcomes.
fn cross_validate(
    method: &(impl Method + ?Sized),
    training: &TrainingSet,
    folds: &Folds,
) -> Result<Vec<f64>> {
    let evaluate_fold = |InnerFold { training_samples, held_out_samples, .. }| {
        let sample_scores = training.score_samples(
            &*method.fit(&training.select_subset(&training_samples))?.scorer,
            &held_out_samples,
        );
        let design = training.design().select(&held_out_samples);
        let compute_metric = |OutcomeEvaluator { outcome, outcome_index, .. }| {
            let scores = sample_scores.iter().map(|sample| sample.scores[outcome_index]).collect();
            Metric::primary_for(outcome).compute_for_ranking(outcome, scores)
        };
        let values: Vec<f64> = OutcomeEvaluator::iter_all(&design, folds.classify_sampling())
            .filter_map(compute_metric)
            .collect();
        Ok(summary::compute_mean(&values).unwrap_or(f64::NAN))
    };
    let is_held_out = |fold: usize, sample: usize| folds.repeats[0][sample] == Some(fold);
    iter_inner_folds(&training.list_sample_indices(), folds.names.len(), is_held_out)
        .map(evaluate_fold)
        .collect()
}

impl ModelSelection {
    /// Selects among `candidates`, which are the methods with their training sets, the default
    /// first. `fits` are their models.
    pub(super) fn new<M: Method + ?Sized>(
        candidates: &[(&M, &TrainingSet)],
        fits: &[Fitted<M::Details>],
        max_gene_count: Option<usize>,
    ) -> Result<Self> {
        let gene_counts = Vec::from_iter(fits.iter().map(|fit| fit.scorer.genes().len()));
        let (scheme, default_training) =
            (CvScheme::Repeated { folds: INNER_FOLD_COUNT, repeats: 1 }, candidates[0].1);
        // With too few patients there are no inner folds, and the default is selected.
        let folds = Folds::new(scheme, default_training.design(), default_training.seed())
            .unwrap_or_default();
        let evaluate = |(index, &(method, training)): (usize, &(&M, &TrainingSet))| {
            let is_eligible =
                index == 0 || max_gene_count.is_none_or(|max| gene_counts[index] <= max);
            if is_eligible { cross_validate(method, training, &folds) } else { Ok(Vec::new()) }
        };
        let fold_performances =
            candidates.par_iter().enumerate().map(evaluate).collect::<Result<Vec<_>>>()?;
        let summarise =
            |values: &[f64]| Some(Moments::from_values(values)).filter(|moments| moments.n > 0);
        let compute_selection_score = |values: &Vec<f64>| {
            let gains = values
                .iter()
                .zip(&fold_performances[0])
                .map(|(value, default_value)| value - default_value);
            summarise(&Vec::from_iter(gains))
                .map_or(f64::NAN, |gain| gain.mean - gain.sd / (gain.n as f64).sqrt())
        };
        let selection_scores: Vec<f64> =
            fold_performances.iter().map(compute_selection_score).collect();
        let best_score = selection_scores.iter().copied().fold(0.0, f64::max);
        let selected_index = (0..fits.len())
            .filter(|&index| selection_scores[index] >= best_score - EQUIVALENCE_MARGIN)
            // A model without genes is small only because it predicts nothing, so it ranks last.
            .min_by_key(|&index| gene_counts[index].wrapping_sub(1))
            .unwrap_or_default();
        let performances = (fold_performances.iter())
            .map(|values| summarise(values).map_or(f64::NAN, |moments| moments.mean))
            .collect();
        Ok(Self { selected_index, gene_counts, performances, selection_scores })
    }
}
