//! Candidate features, and their standardisation over the samples of a problem.

use sigfold_stats::{
    penalised::Problem,
    simd::{Moments, dot},
};

use crate::training::RegressionProblem;

/// Returns whether `feature` is observed in at least 70% of the samples, as all methods require.
pub fn is_mostly_measured(feature: &Moments, sample_count: usize) -> bool {
    feature.n as f64 >= 0.7 * sample_count as f64
}

/// The candidate features.
#[derive(Clone, Copy)]
pub struct FeatureSource<'a> {
    /// The number of features.
    pub count: usize,
    /// Reads their values.
    pub read: ReadFeature<'a>,
}

/// Writes one feature's values in the given training samples; NaN is a missing value.
type ReadFeature<'a> = &'a dyn Fn(usize, &[usize], &mut [f64]);

impl FeatureSource<'_> {
    pub fn compute_moments(&self, feature: usize, samples: &[usize]) -> Moments {
        let mut values = vec![0.0; samples.len()];
        (self.read)(feature, samples, &mut values);
        Moments::from_values(&values)
    }
}

/// The features that vary and are mostly measured in some samples, as z-scores over those.
pub struct StandardisedFeatures<'a> {
    features: FeatureSource<'a>,
    samples: &'a [usize],
    pub usable: Vec<(usize, Moments)>,
    pub sparse_features: Vec<usize>,
    /// For each usable feature, the negated absolute value of its score statistic.
    sort_keys: Vec<f64>,
}

impl<'a> StandardisedFeatures<'a> {
    /// Finds the usable features. With `needs_ranking`, the same pass computes the sort keys for
    /// [`select_top`](Self::select_top).
    pub fn new(
        features: FeatureSource<'a>,
        problem: &'a RegressionProblem,
        needs_ranking: bool,
    ) -> Self {
        let (samples, residuals) =
            (&problem.samples, needs_ranking.then(|| problem.compute_residuals()).flatten());
        let mut values = vec![0.0; samples.len()];
        let (mut usable, mut sparse_features, mut sort_keys) = (Vec::new(), Vec::new(), Vec::new());
        for feature in 0..features.count {
            (features.read)(feature, samples, &mut values);
            let moments = Moments::from_values(&values);
            if !is_mostly_measured(&moments, samples.len()) {
                sparse_features.push(feature);
            } else if moments.sd > 0.0 {
                usable.push((feature, moments));
                sort_keys.extend(residuals.as_ref().map(|residuals| {
                    moments.standardise(&mut values);
                    -dot(&values, residuals).abs()
                }));
            }
        }
        Self { features, samples, usable, sparse_features, sort_keys }
    }

    /// Selects the `count` features most correlated with the residuals; ties go to the first.
    pub fn select_top(&self, count: usize) -> Vec<usize> {
        let mut order = sigfold_stats::rank::sort_indices(&self.sort_keys);
        order.truncate(count);
        order
    }

    pub fn build_penalised_problem<'p>(
        &self,
        problem: &'p RegressionProblem,
        read_feature: &'p dyn Fn(usize, &mut [f64]),
    ) -> Problem<'p> {
        Problem {
            feature_count: self.usable.len(),
            read_feature,
            covariates: &problem.covariates,
            response: problem.as_response(),
        }
    }

    pub fn read_standardised(&self, index: usize, values: &mut [f64]) {
        let (feature, moments) = &self.usable[index];
        (self.features.read)(*feature, self.samples, values);
        moments.standardise(values);
    }
}
