//! Features derived from one sample's genes, and regressions on them.

use sigfold_model::{Scorer, scorers::linear::LinearModel};
use sigfold_stats::Matrix;

use super::{LinearFit, Solver};
use crate::{Result, training::TrainingSet};

/// The features on which a scorer regresses the outcome. Training and prediction derive them with
/// the same code, from one sample at a time.
pub trait FeatureMap: Scorer {
    /// The number of features.
    fn feature_count(&self) -> usize;

    /// Derives the features from one sample's `values` of the scorer's genes.
    fn derive_features(&self, values: &[f64]) -> Vec<f64>;

    /// Derives the matrix of features × training samples, for [`Solver::fit_matrix`].
    fn derive_matrix(&self, training: &TrainingSet) -> Matrix {
        let (genes, samples) =
            (training.find_gene_rows(self.genes()), training.list_sample_indices());
        let columns = training.map_samples(&genes, &samples, |values| self.derive_features(values));
        let get_row = |feature: usize| Vec::from_iter(columns.iter().map(|column| column[feature]));
        Matrix::from_rows(samples.len(), (0..self.feature_count()).map(get_row))
    }
}

impl Solver {
    /// Fits weights for the rows of `features` that `selector` gives a weight. The feature indices
    /// in `used_features` refer to `features`, and those in the other fields to the selected rows.
    pub(crate) fn fit_selected(
        self,
        selector: Self,
        training: &TrainingSet,
        features: &Matrix,
    ) -> Result<LinearFit<LinearModel>> {
        let selected = selector.fit_matrix(training, features)?.used_features;
        let mut fit = self.fit_matrix(training, &features.select_rows(&selected))?;
        fit.used_features.iter_mut().for_each(|feature| *feature = selected[*feature]);
        Ok(fit)
    }
}
