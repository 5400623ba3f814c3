//! The analysis of the final signature: its genes, networks, controls and unpruned model.

use std::collections::HashMap;

use sigfold_data::outcome::OutcomeKind;
use sigfold_model::Model;
use sigfold_stats::{Matrix, rank, simd::Moments};

use super::{
    ControlResults, GeneSelection, NetworkMethod, SelectedGene, controls::evaluate_controls,
    fit::UnprunedMethod,
};
use crate::{
    Result,
    coexpression::{ModuleAnalysis, NetworkAnnotation},
    resampling::Folds,
    training::TrainingSet,
    validation::{CrossValidationResult, CrossValidator},
};

const MAX_PROFILE_GENE_COUNT: usize = 40;

/// The signature of the full cohort.
pub struct SignatureAnalysis<'a> {
    /// The gene ids of the training set, to which gene indices refer.
    pub genes: &'a [String],
    /// The selected genes.
    pub selection: GeneSelection,
    /// For each selected gene, its number of consensus edges; `None` if it is not in the networks.
    pub edge_counts: Vec<Option<usize>>,
    /// For each hub, by its index in the networks, the sign of its correlation with the outcome.
    pub directions: HashMap<usize, i32>,
    /// The networks around the selected genes, and their modules.
    pub modules: ModuleAnalysis<'a>,
    /// The controls; `None` without cross-validation.
    pub controls: Option<ControlResults>,
    /// The expression of the top-ranked retained genes; `None` without an outcome.
    pub profile: Option<OutcomeProfile>,
    /// The ridge regression on all selected genes.
    pub unpruned_model: Model,
}

/// The expression of genes in the training samples, in ascending order of outcome.
pub struct OutcomeProfile {
    /// The sample ids.
    pub samples: Vec<String>,
    /// Each sample's outcome or, for survival, its martingale residual.
    pub response: Vec<f64>,
    /// Whether `response` holds residuals.
    pub is_residual: bool,
    /// The gene indices, in descending order of correlation with the outcome.
    pub genes: Vec<usize>,
    /// The z-scores, genes × samples.
    pub z_scores: Matrix,
}

impl NetworkMethod {
    /// Analyses the final model of `run`, with `random_model_count` random models of each kind.
    pub fn analyse_signature<'a>(
        &'a self,
        run: &CrossValidationResult<'a>,
        annotation: &'a NetworkAnnotation,
        random_model_count: usize,
    ) -> Result<SignatureAnalysis<'a>> {
        let training = run.build_training_set();
        let selection = self.select_genes(&training);
        let networks = self.infer_networks(&training, &selection.to_gene_indices())?;
        let (degrees, selected) = (networks.compute_degrees(), &selection.selected);
        let edge_counts: Vec<Option<usize>> =
            selected.iter().map(|entry| Some(degrees[self.node_indices[entry.gene]?])).collect();
        let directions = selected
            .iter()
            .filter_map(|entry| Some((self.node_indices[entry.gene]?, entry.rho.signum() as i32)))
            .collect();
        let controls = evaluate_controls(self, run, selected.len(), random_model_count)?;
        let retained = selected.iter().zip(&edge_counts).filter(|entry| *entry.1 > Some(0));
        let top_genes = retained.map(|entry| *entry.0).take(MAX_PROFILE_GENE_COUNT).collect();
        let unpruned_model = CrossValidator { folds: &Folds::default(), ..run.validator }
            .run(&UnprunedMethod(self))?
            .0
            .model;
        Ok(SignatureAnalysis {
            genes: training.genes(),
            selection,
            edge_counts,
            directions,
            modules: ModuleAnalysis::new(networks, annotation),
            controls,
            profile: OutcomeProfile::new(&training, top_genes),
            unpruned_model,
        })
    }
}

impl OutcomeProfile {
    fn new(training: &TrainingSet, mut selected: Vec<SelectedGene>) -> Option<Self> {
        let problem = training.iter_problems().next()?;
        let is_survival = matches!(problem.outcome.kind(), OutcomeKind::Survival { .. });
        let residuals = problem.to_unadjusted().compute_residuals().filter(|_| is_survival);
        let response = residuals.as_deref().unwrap_or(problem.outcome.values());
        let order = rank::sort_indices(response);
        let samples: Vec<usize> = order.iter().map(|&index| problem.samples[index]).collect();
        selected.sort_by(|a, b| b.rho.total_cmp(&a.rho));
        let genes: Vec<usize> = selected.iter().map(|entry| entry.gene).collect();
        let mut z_scores = training.read_matrix(&genes, &samples);
        for row in 0..genes.len() {
            let Moments { mean, sd, .. } = Moments::from_values(z_scores.row(row));
            z_scores.row_mut(row).iter_mut().for_each(|value| *value = (*value - mean) / sd);
        }
        let sample_ids = training.design().table.samples();
        Some(Self {
            samples: samples.iter().map(|&sample| sample_ids[sample].clone()).collect(),
            response: order.iter().map(|&index| response[index]).collect(),
            is_residual: residuals.is_some(),
            genes,
            z_scores,
        })
    }
}
