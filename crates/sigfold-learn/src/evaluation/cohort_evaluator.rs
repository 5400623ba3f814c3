//! The scores of several models on one cohort.

use sigfold_data::cohort::Design;
use sigfold_stats::metrics::Sampling;

use super::{Metric, ModelRole, OutcomeEvaluator, Predictions};

/// The relation of the evaluated samples to the training samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EvaluationSetting {
    /// Each sample was scored by a model of the other folds.
    CrossValidated,
    /// They are the training samples.
    Apparent,
    /// They are from another cohort.
    External,
    /// They are from another cohort, to which the model was adapted without its outcomes.
    ExternalAdapted,
}

impl EvaluationSetting {
    /// The name used in tables.
    pub fn name(self) -> &'static str {
        if self == Self::CrossValidated { "held-out" } else { self.label() }
    }

    /// The name used in sentences.
    pub fn label(self) -> &'static str {
        match self {
            Self::CrossValidated => "cross-validated",
            Self::Apparent => "apparent",
            Self::External => "external",
            Self::ExternalAdapted => "external-adapted",
        }
    }
}

/// Evaluates several models on a cohort that has at least one outcome.
#[derive(Clone, Copy)]
pub struct CohortEvaluator<'a> {
    /// The relation of the samples to the training samples.
    pub setting: EvaluationSetting,
    /// The sampling scheme that produced the scores.
    pub sampling: Sampling,
    /// The cohort.
    pub design: &'a Design,
    /// The scores of the primary model, and then of any baselines.
    pub models: &'a [Predictions],
}

impl<'a> CohortEvaluator<'a> {
    /// The primary metric, which all outcomes of a panel have in common.
    pub fn primary_metric(&self) -> Metric {
        Metric::primary_for(&self.design.outcomes[0])
    }

    /// Iterates over the evaluators, one for each outcome.
    pub fn iter_outcomes(&self) -> impl Iterator<Item = OutcomeEvaluator<'a>> + use<'a> {
        OutcomeEvaluator::iter_all(self.design, self.sampling)
    }

    /// Returns the evaluator of the only outcome; `None` for a panel.
    pub fn get_single_outcome(&self) -> Option<OutcomeEvaluator<'a>> {
        self.iter_outcomes().next().filter(|_| self.design.outcomes.len() == 1)
    }

    /// Lists the samples that have the first outcome and a score of the primary model.
    pub fn list_scored_samples(&self) -> Vec<usize> {
        let evaluator = self.iter_outcomes().next();
        evaluator.map(|evaluator| evaluator.select_samples(&[&self.models[0]])).unwrap_or_default()
    }

    /// Iterates over the baselines, each with its index in `models`.
    pub(super) fn iter_baselines(
        &self,
    ) -> impl Iterator<Item = (usize, &'a Predictions)> + use<'a> {
        let others = self.models.iter().enumerate().skip(1);
        others.filter(|(_, model)| model.role != ModelRole::WithCovariates)
    }
}
