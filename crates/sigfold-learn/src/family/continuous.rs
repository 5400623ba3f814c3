//! Continuous outcomes: linear regression.

use sigfold_data::Outcome;
use sigfold_model::OutcomeModel;
use sigfold_stats::{Matrix, penalised, regression::fit_linear, screen, simd::Moments};

use super::{Characteristic, EffectScale, Metric, OutcomeFamily, Regression};

/// Outcomes whose means or standard deviations differ by this factor are in different units.
const UNIT_MISMATCH_FACTOR: f64 = 3.0;

pub(super) struct ContinuousFamily<'a> {
    pub outcome: &'a Outcome,
}

impl<'a> OutcomeFamily<'a> for ContinuousFamily<'a> {
    fn metrics(&self) -> &'static [Metric] {
        &[Metric::Spearman, Metric::Pearson, Metric::Rmse, Metric::RSquared]
    }

    fn effect_scale(&self) -> EffectScale {
        EffectScale::Change
    }

    fn continuous_values(&self) -> Option<&'a [f64]> {
        Some(self.outcome.values())
    }

    fn compute_characteristics(&self) -> Vec<Characteristic> {
        vec![Characteristic::from_quartiles(self.outcome.name(), self.outcome.values())]
    }

    fn compute_effective_size(&self) -> f64 {
        self.outcome.values().len() as f64
    }

    /// Stratifies by quartile, which leaves repeats enough randomness.
    fn assign_fold_strata(&self, samples: &[usize]) -> Vec<usize> {
        let values = Vec::from_iter(samples.iter().map(|&sample| self.outcome.values()[sample]));
        let mut sorted = values.clone();
        sorted.sort_by(f64::total_cmp);
        let quartiles: Vec<f64> =
            (1..4).filter_map(|quarter| sorted.get(quarter * sorted.len() / 4).copied()).collect();
        let find_quartile =
            |value: f64| quartiles.iter().filter(|&&quartile| value >= quartile).count();
        values.into_iter().map(find_quartile).collect()
    }

    fn as_penalised_response(&self, _strata: Option<&'a [usize]>) -> penalised::Response<'a> {
        penalised::Response::Continuous(self.outcome.values())
    }

    fn as_screen_response(&self) -> screen::Response<'a> {
        screen::Response::Continuous(self.outcome.values())
    }

    fn fit_regression(
        &self,
        terms: &Matrix,
        offset: Option<&[f64]>,
        _strata: Option<&[usize]>,
    ) -> Option<Regression> {
        fit_linear(terms, self.outcome.values(), offset).ok().map(Regression::from)
    }

    fn compute_residuals(
        &self,
        intercept: f64,
        predictors: &[f64],
        _strata: Option<&[usize]>,
    ) -> Vec<f64> {
        let pairs = self.outcome.values().iter().zip(predictors);
        pairs.map(|(&value, &predictor)| value - intercept - predictor).collect()
    }

    fn is_compatible_with(&self, model: &OutcomeModel) -> bool {
        let Moments { mean, sd, .. } = Moments::from_values(self.outcome.values());
        model.definition.kind == *self.outcome.kind()
            && model.observed.is_some_and(|[training_mean, training_sd]| {
                (UNIT_MISMATCH_FACTOR.recip()..UNIT_MISMATCH_FACTOR).contains(&(sd / training_sd))
                    && (mean - training_mean).abs() < UNIT_MISMATCH_FACTOR * training_sd
            })
    }
}
