//! `pairs`: a weighted vote of rules "gene A is higher than gene B in this sample".
//!
//! The rules are top-scoring pairs (Geman et al. 2004; Tan et al. 2005), selected by their score
//! statistic, which suits any kind of outcome, and weighted by ridge regression. The score is
//! invariant to monotone increasing transforms, so the model needs no normalisation or adaptation.

use sigfold_data::Diagnostic;
use sigfold_model::scorers::{linear::LinearModel, pairs::PairRules};

use crate::{
    Error, Result,
    learner::{FeatureMap, Solver, select_strongest_genes},
    training::{RegressionProblem, TrainingSet},
    validation::{Fitted, Method},
};

/// The number of candidate genes for pairs: those with the strongest univariate association.
pub const CANDIDATE_GENE_COUNT: usize = 300;

/// Gene-pair rules.
pub struct PairsMethod {
    /// The maximum number of pairs for each outcome.
    pub max_pair_count: usize,
}

impl Method for PairsMethod {
    type Details = ();

    fn name(&self) -> &str {
        "pairs"
    }

    fn fit(&self, training: &TrainingSet) -> Result<Fitted> {
        Error::require(
            self.max_pair_count > 0,
            "max_pair_count",
            self.max_pair_count,
            "at least 1",
        )?;
        let mut pairs: Vec<[usize; 2]> = training
            .iter_problems()
            .flat_map(|problem| self.select_pairs(training, &problem))
            .collect();
        pairs.sort_unstable();
        pairs.dedup();
        let votes = build_rules(training, &pairs, LinearModel::default()).derive_matrix(training);
        let fit = Solver::Ridge.fit_matrix(training, &votes)?;
        let used_pairs = Vec::from_iter(fit.used_features.iter().map(|&index| pairs[index]));
        let rules = build_rules(training, &used_pairs, fit.scorer);
        let mut fitted = Fitted { notes: fit.notes, ..Fitted::new(rules) };
        if used_pairs.is_empty() {
            let text = "No pair of genes changes its order between samples, so every sample gets the same score.";
            fitted.notes.push(Diagnostic::new_warning(text));
        }
        Ok(fitted)
    }
}

impl FeatureMap for PairRules {
    fn feature_count(&self) -> usize {
        self.pairs.len()
    }

    fn derive_features(&self, values: &[f64]) -> Vec<f64> {
        self.compute_votes(values)
    }
}

/// Builds the scorer of `pairs`, which hold row indices of the cohort.
fn build_rules(training: &TrainingSet, pairs: &[[usize; 2]], sums: LinearModel) -> PairRules {
    let mut genes = pairs.concat();
    genes.sort_unstable();
    genes.dedup();
    let find_index = |gene: usize| genes.partition_point(|&other| other < gene);
    let pairs = pairs.iter().map(|pair| pair.map(find_index)).collect();
    PairRules { genes: training.get_gene_ids(&genes), pairs, sums }
}

impl PairsMethod {
    /// Selects the top-scoring pairs that have no gene in common.
    fn select_pairs(&self, training: &TrainingSet, problem: &RegressionProblem) -> Vec<[usize; 2]> {
        let Some(residuals) = problem.compute_residuals() else { return Vec::new() };
        let mut genes = select_strongest_genes(
            training,
            problem,
            CANDIDATE_GENE_COUNT.max(3 * self.max_pair_count),
        );
        genes.sort_unstable();
        let (values, mut votes) =
            (training.read_matrix(&genes, &problem.samples), residuals.clone());
        let mut scored_pairs = Vec::new();
        for (a, b) in (0..genes.len()).flat_map(|b| (0..b).map(move |a| (a, b))) {
            // Votes are ±1, or 0 for a missing value. Unlike the correlation, the covariance
            // penalises near-constant rules, which would not transfer to another platform.
            for (vote, (a, b)) in votes.iter_mut().zip(values.row(a).iter().zip(values.row(b))) {
                *vote = f64::from(a > b) - f64::from(a <= b);
            }
            scored_pairs.push((sigfold_stats::simd::dot(&votes, &residuals).abs(), a, b));
        }
        scored_pairs.sort_by(|first, second| second.0.total_cmp(&first.0));
        let mut is_used = vec![false; genes.len()];
        let mut try_select = |&(strength, a, b): &(f64, usize, usize)| {
            let is_available = strength > 1e-6 && !is_used[a] && !is_used[b];
            is_available.then(|| {
                (is_used[a], is_used[b]) = (true, true);
                [genes[a], genes[b]]
            })
        };
        scored_pairs.iter().filter_map(&mut try_select).take(self.max_pair_count).collect()
    }
}
