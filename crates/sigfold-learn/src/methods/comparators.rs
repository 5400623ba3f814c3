//! Random forest and support vector machine. They store training samples' values, so they are
//! reported for comparison and never saved.

use sigfold_model::{SampleScores, Scorer};
use sigfold_stats::{Matrix, forest::Forest, panel, simd::Moments, svm::SupportVectorRegressor};

use crate::{
    learner::select_strongest_genes,
    training::{RegressionProblem, TrainingSet},
};

const SELECTED_GENE_COUNT: usize = 500;

type PredictFn = Box<dyn Fn(&[f64]) -> f64 + Send + Sync>;

/// A regressor for each outcome, each on its own contiguous range of the genes.
#[derive(Default)]
pub struct Comparator {
    genes: Vec<String>,
    outcomes: Vec<(Vec<Moments>, PredictFn)>,
}

/// Fits both comparators, and returns them with their names.
pub fn fit(training: &TrainingSet) -> impl Iterator<Item = (&'static str, Comparator)> {
    fit_genes(training, |problem| select_strongest_genes(training, problem, SELECTED_GENE_COUNT))
}

/// Fits both comparators on the genes that `select_genes` returns for each outcome.
pub fn fit_genes(
    training: &TrainingSet,
    select_genes: impl Fn(&RegressionProblem) -> Vec<usize>,
) -> impl Iterator<Item = (&'static str, Comparator)> {
    let [mut forests, mut svms] = [Comparator::default(), Comparator::default()];
    for problem in training.iter_problems() {
        let mut genes = select_genes(&problem);
        genes.sort_unstable();
        let (features, moments, response) = standardise_problem(training, &problem, &genes);
        let (forest, svm) = (
            Forest::fit(&features, &response, training.seed()),
            SupportVectorRegressor::fit(&features, &response),
        );
        forests.outcomes.push((moments.clone(), Box::new(move |values| forest.predict(values))));
        svms.outcomes.push((moments, Box::new(move |values| svm.predict(values))));
        forests.genes.extend(genes.iter().map(|&gene| training.genes()[gene].clone()));
    }
    svms.genes = forests.genes.clone();
    [("random-forest", forests), ("svm", svms)].into_iter()
}

fn standardise_problem(
    training: &TrainingSet,
    problem: &RegressionProblem,
    genes: &[usize],
) -> (Matrix, Vec<Moments>, Vec<f64>) {
    let mut features = training.read_matrix(genes, &problem.samples);
    let moments = panel::standardise_rows(&mut features);
    let mut response =
        problem.compute_residuals().unwrap_or_else(|| vec![0.0; problem.samples.len()]);
    Moments::from_values(&response).standardise(&mut response);
    (features, moments, response)
}

impl Scorer for Comparator {
    fn genes(&self) -> &[String] {
        &self.genes
    }

    fn score(&self, mut values: &[f64]) -> SampleScores {
        let score_outcome = |(moments, predict): &(Vec<Moments>, PredictFn)| {
            let mut features = values.split_off(..moments.len()).unwrap_or_default().to_vec();
            moments
                .iter()
                .zip(features.chunks_mut(1))
                .for_each(|(moments, value)| moments.standardise(value));
            predict(&features)
        };
        Vec::from_iter(self.outcomes.iter().map(score_outcome)).into()
    }

    fn is_calibrated(&self) -> bool {
        false
    }
}
