//! Aligned ranks: the order of a feature after its covariate effects are subtracted.
//!
//! Ranks are not linear in the covariates even where the values are, so a partial correlation of
//! plain ranks leaves part of a strong confounder in both variables. Ranking the feature's residuals
//! (Hodges and Lehmann 1962) removes it, whatever the outcome's relation to the covariates.

use std::borrow::Cow;

use super::{Adjustment, adjustment::Projection, list_observed, select_by_index};
use crate::{
    rank::{iter_ties, sort_observed_indices},
    simd::dot,
    summary::compute_median,
};

/// Huber's limit of 1.345 SD, in median absolute residuals.
const HUBER_LIMIT: f64 = 2.0;
const MAX_ITERATIONS: usize = 50;
/// The root-mean-square step, relative to Huber's limit, at which the iteration stops.
const STEP_TOLERANCE: f64 = 0.001;

impl Adjustment<'_> {
    /// Returns the values of `feature` to test and, if `by_rank`, their order within strata. A rank
    /// test takes the residuals on the covariates.
    pub(super) fn prepare_feature<'f>(
        &self,
        feature: &'f [f64],
        by_rank: bool,
    ) -> (Cow<'f, [f64]>, Option<Vec<usize>>) {
        let needs_alignment = by_rank && self.has_covariates() && !has_large_tie(feature);
        let aligned = needs_alignment.then(|| self.align_feature(feature)).flatten();
        let values = aligned.map_or(Cow::Borrowed(feature), Cow::Owned);
        let order = by_rank.then(|| self.sort_by_stratum(&values));
        (values, order)
    }

    /// Computes the residuals of Huber's regression, since under least squares one outlier would
    /// order all others by their covariates. Returns `None` if the covariates determine `feature`.
    fn align_feature(&self, feature: &[f64]) -> Option<Vec<f64>> {
        let projection = Projection::new(*self, list_observed(feature), feature.len(), false);
        let mut residuals = select_by_index(feature, &projection.members);
        projection.subtract_fit(&mut residuals).ok()?;
        for _ in 0..MAX_ITERATIONS {
            let magnitudes = Vec::from_iter(residuals.iter().map(|residual| residual.abs()));
            let limit = HUBER_LIMIT * compute_median(&magnitudes)?;
            let mut step = Vec::from_iter(residuals.iter().map(|value| value.clamp(-limit, limit)));
            let mut unexplained = step.clone();
            projection.subtract_fit(&mut unexplained).ok()?;
            for ((residual, step), rest) in residuals.iter_mut().zip(&mut step).zip(unexplained) {
                *step -= rest;
                *residual -= *step;
            }
            if dot(&step, &step) <= (STEP_TOLERANCE * limit).powi(2) * step.len() as f64 {
                break;
            }
        }
        let mut aligned = feature.to_vec();
        projection.members.iter().zip(residuals).for_each(|(&index, value)| aligned[index] = value);
        Some(aligned)
    }
}

/// Returns whether over a tenth of `values` are equal. Aligning would order those by the covariates.
fn has_large_tie(values: &[f64]) -> bool {
    let order = sort_observed_indices(values);
    iter_ties(&order, values).any(|tie| tie.len() > (order.len() / 10).max(2))
}

#[cfg(test)]
mod tests {
    use crate::{
        Matrix,
        random::{create_stream, draw_normal},
        screen::{self, Adjustment, Correlation},
    };

    #[test]
    fn rank_tests_hold_their_level_under_a_strong_confounder() {
        let (sample_count, feature_count, mut rng) = (500, 600, create_stream(1, 0));
        let covariates = Matrix::from_fn(2, sample_count, |row, sample| match row {
            0 => draw_normal(&mut rng),
            _ => (sample % 2) as f64,
        });
        let mut draw_confounded = |_, sample| {
            1.5 * covariates[(0, sample)] + 2.0 * covariates[(1, sample)] + draw_normal(&mut rng)
        };
        let mut features = Matrix::from_fn(feature_count, sample_count, &mut draw_confounded);
        (0..feature_count).step_by(2).for_each(|row| features[(row, row % sample_count)] = 1e4);
        let outcome = Matrix::from_fn(1, sample_count, draw_confounded);
        let positive = Vec::from_iter(outcome.row(0).iter().map(|&value| value > 1.0));
        let adjustment = Adjustment { covariates: Some(&covariates), strata: None };
        let correlations =
            screen::compute_correlations(&features, &outcome, Correlation::Spearman, adjustment);
        let separations = screen::test_auc(&features, &positive, adjustment);
        let auc_p_values = Vec::from_iter(separations.iter().map(|test| test.unwrap().auc.p));
        for p_values in [correlations.p.row(0), &auc_p_values] {
            // 30 rejections are expected, with an SD of 5.3.
            let rejection_count = p_values.iter().filter(|&&p| p < 0.05).count();
            assert!((14..=46).contains(&rejection_count), "{rejection_count} rejections");
        }
    }
}
