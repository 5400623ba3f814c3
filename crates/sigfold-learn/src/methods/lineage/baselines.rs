//! Baselines that fit the same predictor on Pearson correlations or on gene-permuted profiles.

use std::sync::Arc;

use rayon::prelude::*;
use sigfold_model::{SampleScores, scorers::lineage::Similarities};
use sigfold_stats::{
    Matrix, linalg,
    panel::standardise_rows,
    random,
    similarity::{Ranking, Weights},
};

use super::fit::LineageMethod;
use crate::{
    Result,
    learner::{BaselineScorer, Baselines},
    training::TrainingSet,
};

/// Correlates each row of `samples` with each profile. A missing value is imputed by the row mean.
fn correlate_with_profiles(profiles: &Matrix, mut samples: Matrix) -> Vec<Vec<f64>> {
    standardise_rows(&mut samples);
    let degrees_of_freedom = (samples.column_count() - 1) as f64;
    let scale_products =
        |products: &[f64]| products.iter().map(|product| product / degrees_of_freedom).collect();
    linalg::multiply_rows(&samples, profiles).rows().map(scale_products).collect()
}

type BaselineFeatures = [Vec<Vec<f64>>; 2];

/// The baselines before their regressions are fitted.
pub struct LineageBaselines<'a> {
    method: &'a LineageMethod,
    permuted: Similarities,
}

impl<'a> LineageBaselines<'a> {
    pub fn new(method: &'a LineageMethod, model: &Similarities, seed: u64) -> Self {
        // The null also permutes the genes, so its constants are valid for these profiles.
        let shape = [model.weights.feature_count(), model.weights.profile_count()];
        let order = random::draw_permutation(shape[0], &mut random::create_stream(seed, 1 << 48));
        let weights = Arc::new(Weights::new(shape, |gene, cell_type| {
            model.weights.get(order[gene], cell_type)
        }));
        Self { method, permuted: Similarities { weights, ..model.clone() } }
    }

    /// Computes correlations with the cell types, and similarities to the permuted profiles.
    pub fn compute_features(
        &self,
        relative: Matrix,
        rankings: &[Option<Ranking>],
    ) -> BaselineFeatures {
        [
            correlate_with_profiles(&self.method.reference.z_scores, relative),
            self.permuted.compute_similarities(rankings),
        ]
    }

    /// Fits both baselines on the `features` of all training samples.
    pub fn fit(self, training: &TrainingSet, features: &[BaselineFeatures]) -> Result<Baselines> {
        let Self { method, mut permuted } = self;
        let (selected, regression) =
            method.fit_regression(training, features.iter().flat_map(|batch| &batch[0]))?;
        (permuted.predictors, permuted.sums) =
            method.fit_regression(training, features.iter().flat_map(|batch| &batch[1]))?;
        let (permuted, profiles) =
            (permuted.retain_predictors(), method.reference.z_scores.select_rows(&selected));
        let centring = permuted.clone();
        let score_rows = move |samples: &Matrix| {
            let score_sample = |row: usize| {
                let relative = centring.compute_relative_expression(samples.row(row));
                let features =
                    correlate_with_profiles(&profiles, Matrix::new(1, relative.len(), relative));
                SampleScores::from(regression.apply(&features[0]))
            };
            (0..samples.row_count()).into_par_iter().map(score_sample).collect()
        };
        let correlation = BaselineScorer { genes: permuted.genes.clone(), score_rows };
        Ok(vec![
            ("correlation".to_owned(), Box::new(correlation)),
            ("shuffled-profiles".to_owned(), Box::new(permuted)),
        ])
    }
}
