//! `ensemble`: ridge and the elastic net averaged into one weighted sum of genes.
//!
//! A continuous outcome is first replaced by its ranks, so that a few extreme responses do not
//! dominate the weights. With a panel it is averaged with its prediction from the sample's other
//! drugs, which reduces assay noise. Both steps use only the training samples.

use sigfold_data::Outcome;
use sigfold_model::scorers::linear::{LinearModel, LinearPredictor, LinearScorer};
use sigfold_stats::{Matrix, rank, simd::Moments};

use crate::{
    Result,
    family::get_family,
    learner::Solver,
    training::TrainingSet,
    validation::{Fitted, Method},
};

const MEMBERS: [(Solver, f64); 2] = [(Solver::Ridge, 0.7), (Solver::ElasticNet(0.5), 0.3)];
const MIN_OTHER_DRUG_COUNT: usize = 3;

/// The average of ridge regression and the elastic net.
pub struct EnsembleMethod;

impl Method for EnsembleMethod {
    type Details = ();

    fn name(&self) -> &str {
        "ensemble"
    }

    fn fit(&self, training: &TrainingSet) -> Result<Fitted> {
        let targets =
            training.design().outcomes.iter().map(|outcome| compute_target(outcome, training));
        let training = training.with_outcomes(targets.collect::<Result<_>>()?);
        let [(ridge, ridge_proportion), (net, net_proportion)] =
            MEMBERS.map(|(solver, proportion)| (solver.fit_genes(&training, None), proportion));
        let (ridge, net) = (ridge?, net?);
        // Ridge gives a weight to every usable gene.
        let blend = |(ridge_predictor, net_predictor): (&LinearPredictor, &LinearPredictor)| {
            let mut weights: Vec<f64> =
                ridge_predictor.weights.iter().map(|weight| ridge_proportion * weight).collect();
            for (gene, weight) in net.used_features.iter().zip(&net_predictor.weights) {
                ridge
                    .used_features
                    .binary_search(gene)
                    .into_iter()
                    .for_each(|index| weights[index] += net_proportion * weight);
            }
            LinearPredictor {
                intercept: ridge_proportion * ridge_predictor.intercept
                    + net_proportion * net_predictor.intercept,
                weights,
            }
        };
        let scores =
            ridge.scorer.sums.scores.iter().zip(&net.scorer.sums.scores).map(blend).collect();
        let dropped = ridge.list_sparse_genes(&training);
        let blended =
            LinearScorer { sums: LinearModel { scores, ..ridge.scorer.sums }, ..ridge.scorer };
        Ok(Fitted { notes: [ridge.notes, net.notes].concat(), dropped, ..Fitted::new(blended) })
    }
}

/// Converts the percentiles of `values` to z-scores, with 0 for a missing value.
fn compute_rank_scores(values: &[f64]) -> Vec<f64> {
    let mut ranks = rank::compute_percentiles(values).0;
    Moments::from_values(&ranks).standardise(&mut ranks);
    ranks
}

/// Computes the target that the members are fitted to, in the unit of the outcome.
fn compute_target(outcome: &Outcome, training: &TrainingSet) -> Result<Outcome> {
    if get_family(outcome).continuous_values().is_none() || outcome.find_degeneracy().is_some() {
        return Ok(outcome.clone());
    }
    let (observed, ranks, Moments { n, mean, .. }) = (
        outcome.list_observed(),
        compute_rank_scores(outcome.values()),
        Moments::from_values(outcome.values()),
    );
    let slope =
        observed.iter().map(|&sample| ranks[sample] * outcome.values()[sample]).sum::<f64>()
            / (n - 1) as f64;
    let mut values = outcome.values().to_vec();
    observed.iter().for_each(|&sample| values[sample] = mean + slope * ranks[sample]);

    let other_drugs = training.design().panel.iter().filter(|drug| drug.name() != outcome.name());
    let other_drugs =
        Matrix::from_rows(values.len(), other_drugs.map(|drug| compute_rank_scores(drug.values())));
    if other_drugs.row_count() >= MIN_OTHER_DRUG_COUNT {
        let single_outcome_set =
            training.with_outcomes(vec![Outcome::new_continuous(outcome.name(), values.clone())]);
        let fit = Solver::Ridge.fit_matrix(&single_outcome_set, &other_drugs)?;
        let profiles = other_drugs.select_rows(&fit.used_features).transpose();
        observed.iter().for_each(|&sample| {
            values[sample] = values[sample].midpoint(fit.scorer.apply(profiles.row(sample))[0])
        });
    }
    Ok(Outcome::new_continuous(outcome.name(), values))
}
