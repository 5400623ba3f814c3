//! Fits the weights of arbitrary features, for every outcome of a training set.

use sigfold_data::{Diagnostic, Dropped, EntityKind};
use sigfold_model::scorers::linear::{LinearModel, LinearPredictor, LinearScorer};
use sigfold_stats::{
    Matrix,
    penalised::TunedFit,
    regression::{Coefficient, Convergence},
};

use super::features::{FeatureSource, StandardisedFeatures};
use crate::{
    Error, Result,
    training::{RegressionProblem, TrainingSet},
};

const INNER_FOLD_COUNT: usize = 10;

/// An algorithm for fitting weights.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Solver {
    /// Ridge regression, tuned by inner cross-validation.
    Ridge,
    /// Ridge regression with this positive penalty.
    RidgeAt(f64),
    /// The elastic net with this L1 ratio (0.001 to 1), tuned by inner cross-validation.
    ElasticNet(f64),
    /// Unpenalised regression on all features.
    Unpenalised,
    /// Unpenalised regression on this many features, selected by their score statistic.
    TopK(usize),
}

/// Fitted weights, with the diagnostics of the fit.
#[derive(Clone, Debug)]
pub struct LinearFit<S> {
    /// The result, which has only the features with a weight.
    pub scorer: S,
    /// The indices of those features among the candidates.
    pub used_features: Vec<usize>,
    /// The candidates that had too many missing values for every outcome.
    pub sparse_features: Vec<usize>,
    /// For each outcome of a penalised solver, the penalties tried and the one selected.
    pub tuning: Vec<TunedFit>,
    /// For each outcome of an unpenalised solver, each feature with its coefficient per SD.
    pub coefficients: Vec<Vec<(usize, Coefficient)>>,
    /// Warnings.
    pub notes: Vec<Diagnostic>,
}

impl Solver {
    fn check_parameter(self) -> Result<()> {
        match self {
            Self::ElasticNet(ratio) => {
                Error::require((0.001..=1.0).contains(&ratio), "the L1 ratio", ratio, "0.001 to 1")
            }
            Self::RidgeAt(penalty) => Error::require(
                penalty > 0.0 && penalty.is_finite(),
                "the penalty",
                penalty,
                "a number above 0",
            ),
            Self::TopK(count) => {
                Error::require(count > 0, "the feature count", count, "at least 1")
            }
            Self::Ridge | Self::Unpenalised => Ok(()),
        }
    }

    /// Fits weights for `genes`, or for all genes if it is `None`.
    pub fn fit_genes(
        self,
        training: &TrainingSet,
        genes: Option<&[usize]>,
    ) -> Result<LinearFit<LinearScorer>> {
        let get_row = |feature: usize| genes.map_or(feature, |genes| genes[feature]);
        let read_feature = |feature: usize, samples: &[usize], values: &mut [f64]| {
            training.read_gene(get_row(feature), samples, values)
        };
        let count = genes.map_or(training.genes().len(), <[usize]>::len);
        let LinearFit {
            scorer: linear_model,
            used_features,
            sparse_features,
            tuning,
            coefficients,
            notes,
        } = self.fit(training, FeatureSource { count, read: &read_feature })?;
        let scorer = LinearScorer {
            genes: used_features
                .iter()
                .map(|&feature| training.genes()[get_row(feature)].clone())
                .collect(),
            sums: linear_model,
        };
        Ok(LinearFit { scorer, used_features, sparse_features, tuning, coefficients, notes })
    }

    /// Fits weights for the rows of `features`, whose columns are all training samples.
    pub fn fit_matrix(
        self,
        training: &TrainingSet,
        features: &Matrix,
    ) -> Result<LinearFit<LinearModel>> {
        let read_feature = |feature: usize, samples: &[usize], values: &mut [f64]| {
            values
                .iter_mut()
                .zip(samples)
                .for_each(|(value, &sample)| *value = features[(feature, sample)]);
        };
        self.fit(training, FeatureSource { count: features.row_count(), read: &read_feature })
    }

    /// Fits weights for `features`.
    fn fit(
        self,
        training: &TrainingSet,
        features: FeatureSource,
    ) -> Result<LinearFit<LinearModel>> {
        self.check_parameter()?;
        let mut linear_fit = LinearFit {
            scorer: LinearModel::default(),
            used_features: Vec::new(),
            sparse_features: (0..features.count).collect(),
            tuning: Vec::new(),
            coefficients: Vec::new(),
            notes: Vec::new(),
        };
        // For each outcome, its null score and each selected feature's weight and mean.
        let mut outcome_terms = Vec::new();
        let (labelled, mut labelled_moments) = (training.design().list_labelled(), Vec::new());
        for problem in training.iter_problems() {
            training.report_progress(0.0)?;
            let standardised =
                StandardisedFeatures::new(features, &problem, matches!(self, Self::TopK(_)));
            linear_fit
                .sparse_features
                .retain(|feature| standardised.sparse_features.binary_search(feature).is_ok());
            let weights = match problem.outcome.find_degeneracy() {
                Some(reason) => {
                    let text =
                        format!("Nothing can be learned of {}: {reason}.", problem.outcome.name());
                    linear_fit.notes.push(Diagnostic::new_warning(text));
                    Vec::new()
                }
                None => self.solve(&problem, &standardised, training.seed(), &mut linear_fit),
            };
            let weighted =
                weights.iter().zip(&standardised.usable).filter(|(weight, _)| **weight != 0.0);
            let unscaled_terms = weighted
                .map(|(weight, (feature, moments))| (*feature, weight / moments.sd, moments.mean));
            outcome_terms.push((problem.compute_null_score(), unscaled_terms.collect::<Vec<_>>()));
            if problem.samples == labelled {
                labelled_moments = standardised.usable;
            }
        }

        linear_fit.used_features =
            outcome_terms.iter().flat_map(|(_, terms)| terms.iter().map(|term| term.0)).collect();
        linear_fit.used_features.sort_unstable();
        linear_fit.used_features.dedup();
        let get_moments = |&feature: &usize| match labelled_moments
            .binary_search_by_key(&feature, |entry| entry.0)
        {
            Ok(index) => labelled_moments[index].1,
            Err(_) => features.compute_moments(feature, &labelled),
        };
        let linear_model = &mut linear_fit.scorer;
        (linear_model.means, linear_model.sds) = linear_fit
            .used_features
            .iter()
            .map(get_moments)
            .map(|moments| (moments.mean, moments.sd))
            .unzip();
        for (null_score, terms) in outcome_terms {
            let mut predictor = LinearPredictor {
                intercept: null_score,
                weights: vec![0.0; linear_fit.used_features.len()],
            };
            for (feature, weight, outcome_mean) in terms {
                let index = linear_fit.used_features.partition_point(|&used| used < feature);
                predictor.weights[index] = weight;
                // A feature's mean in the samples with this outcome may differ from its overall
                // mean.
                predictor.intercept += weight * (linear_model.means[index] - outcome_mean);
            }
            linear_model.scores.push(predictor);
        }
        Ok(linear_fit)
    }

    /// Returns the weight per standard deviation of each usable feature.
    fn solve(
        self,
        problem: &RegressionProblem,
        features: &StandardisedFeatures,
        seed: u64,
        linear_fit: &mut LinearFit<LinearModel>,
    ) -> Vec<f64> {
        let read_feature =
            |feature, values: &mut [f64]| features.read_standardised(feature, values);
        let penalised = features.build_penalised_problem(problem, &read_feature);
        let assign_folds = || problem.assign_inner_folds(INNER_FOLD_COUNT, seed);
        let mut tuned = match self {
            Self::ElasticNet(alpha) => penalised.tune_elastic_net(alpha, &assign_folds()),
            // Leaving out one sample would leave its patient's other samples in the training set.
            Self::Ridge if problem.has_repeated_patients() => penalised.tune_ridge(&assign_folds()),
            Self::Ridge => penalised
                .tune_ridge_by_loo()
                .unwrap_or_else(|| penalised.tune_ridge(&assign_folds())),
            Self::RidgeAt(penalty) => TunedFit {
                fit: penalised.fit_path(0.0, &[penalty], 1e-9).remove(0),
                curve: Vec::new(),
            },
            Self::Unpenalised => {
                return fit_unpenalised(
                    problem,
                    features,
                    (0..penalised.feature_count).collect(),
                    linear_fit,
                );
            }
            Self::TopK(count) => {
                return fit_unpenalised(problem, features, features.select_top(count), linear_fit);
            }
        };
        if !tuned.fit.converged {
            let text =
                format!("The penalised regression of {} did not converge.", problem.outcome.name());
            linear_fit.notes.push(Diagnostic::new_warning(text));
        }
        let weights = std::mem::take(&mut tuned.fit.coefficients);
        linear_fit.tuning.push(tuned);
        weights
    }
}

fn fit_unpenalised(
    problem: &RegressionProblem,
    features: &StandardisedFeatures,
    selected: Vec<usize>,
    linear_fit: &mut LinearFit<LinearModel>,
) -> Vec<f64> {
    let mut predictors = Matrix::zeros(selected.len(), problem.samples.len());
    selected
        .iter()
        .enumerate()
        .for_each(|(row, &feature)| features.read_standardised(feature, predictors.row_mut(row)));
    let mut weights = vec![0.0; features.usable.len()];
    if let Some(mut regression) = problem.fit_regression(&predictors, None) {
        if regression.convergence == Convergence::Separated {
            let estimates = problem.fit_with_weak_prior(&predictors);
            regression
                .coefficients
                .iter_mut()
                .zip(estimates)
                .for_each(|(coefficient, estimate)| coefficient.estimate = estimate);
            let text = format!(
                "The genes or covariates separate {} perfectly, so the weights have a normal prior with SD {} per SD of a gene.",
                problem.outcome.name(),
                RegressionProblem::PRIOR_SD
            );
            linear_fit.notes.push(Diagnostic::new_warning(text));
        } else {
            linear_fit.notes.extend(regression.build_warning(problem.outcome.name()));
        }
        selected
            .iter()
            .zip(&regression.coefficients)
            .for_each(|(&index, coefficient)| weights[index] = coefficient.estimate);
        linear_fit.coefficients.push(
            selected
                .iter()
                .map(|&index| features.usable[index].0)
                .zip(regression.coefficients)
                .collect(),
        );
    }
    weights
}

impl LinearFit<LinearScorer> {
    /// Lists the genes that were dropped for having too many missing values.
    pub fn list_sparse_genes(&self, training: &TrainingSet) -> Vec<Dropped> {
        let reason = "missing in over 30% of the samples";
        let to_dropped = |&gene: &usize| Dropped {
            kind: EntityKind::Gene,
            id: training.genes()[gene].clone(),
            reason: reason.to_owned(),
        };
        self.sparse_features.iter().map(to_dropped).collect()
    }
}
