//! Outcomes with two classes: logistic regression.

use sigfold_data::{
    Outcome,
    outcome::{Cutoffs, OutcomeKind},
};
use sigfold_model::OutcomeModel;
use sigfold_stats::{
    Matrix, penalised,
    regression::fit_logistic,
    roc::{Direction, find_top_left_point},
    screen,
};

use super::{
    Characteristic, EffectScale, MIN_EVENT_COUNT, Metric, OutcomeFamily, Regression,
    VariableSummary, stratify_by_event,
};

pub(super) struct BinaryFamily<'a> {
    pub outcome: &'a Outcome,
    /// The negative and the positive class.
    pub labels: [&'a str; 2],
    /// The cut-offs, if a number was dichotomised.
    pub cutoffs: Option<Cutoffs>,
}

impl<'a> OutcomeFamily<'a> for BinaryFamily<'a> {
    fn metrics(&self) -> &'static [Metric] {
        &[Metric::Auc, Metric::Brier]
    }

    fn effect_scale(&self) -> EffectScale {
        EffectScale::OddsRatio
    }

    fn class_labels(&self) -> &[&'a str] {
        &self.labels
    }

    fn compute_characteristics(&self) -> Vec<Characteristic> {
        let (name, count) = (self.labels[1].to_owned(), self.outcome.count_events());
        vec![Characteristic::new(self.outcome.name(), VariableSummary::Level { name, count }, 0)]
    }

    fn compute_effective_size(&self) -> f64 {
        let (count, positive_count) =
            (self.outcome.values().len() as f64, self.outcome.count_events() as f64);
        positive_count * (count - positive_count) / count
    }

    fn find_size_problem(&self) -> Option<String> {
        let positive_count = self.outcome.count_events();
        let negative_count = self.outcome.list_observed().len() - positive_count;
        (positive_count.min(negative_count) < MIN_EVENT_COUNT).then(|| {
            let counts = self.outcome.describe();
            format!("too few samples in one class ({counts}); each needs {MIN_EVENT_COUNT}")
        })
    }

    fn assign_fold_strata(&self, samples: &[usize]) -> Vec<usize> {
        stratify_by_event(self.outcome, samples)
    }

    fn as_penalised_response(&self, _strata: Option<&'a [usize]>) -> penalised::Response<'a> {
        penalised::Response::Binary(self.outcome.events())
    }

    fn as_screen_response(&self) -> screen::Response<'a> {
        screen::Response::Binary(self.outcome.events())
    }

    fn fit_regression(
        &self,
        terms: &Matrix,
        offset: Option<&[f64]>,
        _strata: Option<&[usize]>,
    ) -> Option<Regression> {
        fit_logistic(terms, self.outcome.events(), offset).ok().map(Regression::from)
    }

    fn compute_residuals(
        &self,
        intercept: f64,
        predictors: &[f64],
        _strata: Option<&[usize]>,
    ) -> Vec<f64> {
        let pairs = self.outcome.values().iter().zip(predictors);
        pairs
            .map(|(&value, &predictor)| value - 1.0 / (1.0 + (-intercept - predictor).exp()))
            .collect()
    }

    fn find_threshold(&self, scores: &[f64]) -> Option<f64> {
        let point = find_top_left_point(scores, self.outcome.events(), Direction::Up)?;
        Some(point.threshold).filter(|threshold| threshold.is_finite())
    }

    fn is_compatible_with(&self, model: &OutcomeModel) -> bool {
        matches!(model.definition.kind, OutcomeKind::Binary { cut, .. } if cut == self.cutoffs)
            && model.to_expected_outcome().has_same_endpoint(self.outcome.definition())
    }
}
