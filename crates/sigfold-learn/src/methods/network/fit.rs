//! Selection, pruning and ridge regression on one set of training samples.

use sigfold_data::{Diagnostic, genes::GeneIndex};
use sigfold_model::scorers::linear::LinearScorer;

use super::{
    selection::{SelectedGene, select_correlated_genes},
    tuning,
};
use crate::{
    Error, Result,
    coexpression::{NetworkCohorts, Networks},
    learner::{LinearFit, Solver},
    methods::comparators,
    training::{FitMode, TrainingSet},
    validation::{Fitted, Method},
};

/// The name of the baseline that uses all selected genes.
pub const UNPRUNED_NAME: &str = "wide";

/// The parameters of the network signature.
#[derive(Clone, Copy, Debug)]
pub struct SignatureParams {
    /// The maximum mean p-value of a selected gene over the halves of the samples.
    pub selection_p: f64,
    /// The maximum number of selected genes.
    pub max_hubs: usize,
    /// Whether the penalty is tuned in inner folds that repeat selection and pruning. It requires
    /// a continuous outcome.
    pub nested_tuning: bool,
    /// Whether lasso, elastic net, random forest and SVM are fitted as baselines.
    pub fits_learners: bool,
}

/// Ridge regression on the selected genes that retain an edge in the consensus, for one outcome.
pub struct NetworkMethod {
    /// The parameters.
    pub params: SignatureParams,
    cohorts: NetworkCohorts,
    /// For each gene of the training cohort, its gene index in the networks.
    pub(super) node_indices: Vec<Option<usize>>,
}

/// The genes selected on one set of samples.
pub struct GeneSelection {
    /// The number of genes that passed the filter, before the `--max-hubs` limit.
    pub passed_count: usize,
    /// In order of ascending mean p-value.
    pub selected: Vec<SelectedGene>,
}

impl GeneSelection {
    /// Returns the indices of the selected genes, in order of ascending mean p-value.
    pub fn to_gene_indices(&self) -> Vec<usize> {
        self.selected.iter().map(|entry| entry.gene).collect()
    }
}

/// Fits a regression on `genes`, which may be in any order.
pub fn fit_regression(
    solver: Solver,
    training: &TrainingSet,
    genes: &[usize],
) -> Result<LinearFit<LinearScorer>> {
    let mut genes = genes.to_vec();
    genes.sort_unstable();
    solver.fit_genes(training, Some(&genes))
}

impl NetworkMethod {
    /// Creates the method for a training cohort with `genes`. Fails if `cohorts` has none of them.
    pub fn new(params: SignatureParams, cohorts: NetworkCohorts, genes: &[String]) -> Result<Self> {
        let index = GeneIndex::new(cohorts.genes());
        let node_indices: Vec<Option<usize>> = genes.iter().map(|gene| index.find(gene)).collect();
        if node_indices.iter().all(Option::is_none) {
            let hint = "Use gene symbols, or Entrez or Ensembl ids, on both sides.";
            return Err(Error::input("--network-expr", "it shares no gene with --expr", hint));
        }
        Ok(Self { params, cohorts, node_indices })
    }

    pub(super) fn select_genes(&self, training: &TrainingSet) -> GeneSelection {
        let problems = training.iter_problems();
        let mut selected: Vec<SelectedGene> = problems
            .flat_map(|problem| {
                select_correlated_genes(training, &problem, self.params.selection_p)
            })
            .collect();
        let passed_count = selected.len();
        selected.truncate(self.params.max_hubs);
        GeneSelection { passed_count, selected }
    }

    pub(super) fn infer_networks(
        &self,
        training: &TrainingSet,
        genes: &[usize],
    ) -> Result<Networks<'_>> {
        let mut hubs: Vec<usize> =
            genes.iter().filter_map(|&gene| self.node_indices[gene]).collect();
        hubs.sort_unstable();
        hubs.dedup();
        self.cohorts.infer_networks(hubs, 0, &|| training.report_progress(0.0))
    }

    /// Returns the `genes` that retain a consensus edge when all of them are hubs.
    pub(super) fn prune_genes(
        &self,
        training: &TrainingSet,
        genes: &[usize],
    ) -> Result<Vec<usize>> {
        let degrees = self.infer_networks(training, genes)?.compute_degrees();
        Ok(genes
            .iter()
            .copied()
            .filter(|&gene| self.node_indices[gene].is_some_and(|node| degrees[node] > 0))
            .collect())
    }

    /// Returns the problem and the hint that explain why no gene remains.
    fn explain_empty_selection(&self, selected: &[usize]) -> (String, &'static str) {
        let (selected_count, max_p) = (selected.len(), self.params.selection_p);
        match selected.iter().filter_map(|&gene| self.node_indices[gene]).count() {
            _ if selected_count == 0 => (
                format!(
                    "no gene has a mean p-value of at most {max_p} in the halves of the samples"
                ),
                "The signal is too weak for this method: try `fit ridge`, or raise --selection-p.",
            ),
            0 => (
                "none of the selected genes is in --network-expr".to_owned(),
                "Select among its genes, by giving that file to --genes too.",
            ),
            _ => (
                "none of the selected genes keeps an edge in the consensus".to_owned(),
                "Give larger cohorts, lower --min-cohorts, or raise --edge-p.",
            ),
        }
    }

    fn add_baselines(
        &self,
        training: &TrainingSet,
        selected: &[usize],
        size: usize,
        fitted: &mut Fitted,
    ) -> Result<()> {
        let mut linear_baselines = vec![
            (UNPRUNED_NAME, Solver::Ridge, selected),
            ("top-equal-size", Solver::Ridge, &selected[..size]),
        ];
        if self.params.fits_learners {
            linear_baselines.extend([
                ("lasso", Solver::ElasticNet(1.0), selected),
                ("elastic-net", Solver::ElasticNet(0.5), selected),
            ]);
        }
        for (name, solver, genes) in linear_baselines {
            fitted
                .baselines
                .push((name.to_owned(), Box::new(fit_regression(solver, training, genes)?.scorer)));
        }
        if self.params.fits_learners {
            for (name, baseline) in comparators::fit_genes(training, |_| selected.to_vec()) {
                fitted.baselines.push((name.to_owned(), Box::new(baseline)));
            }
        }
        Ok(())
    }
}

/// The model of all selected genes, without pruning.
pub struct UnprunedMethod<'a>(pub &'a NetworkMethod);

impl Method for UnprunedMethod<'_> {
    type Details = ();

    fn name(&self) -> &str {
        "network-wide"
    }

    fn fit(&self, training: &TrainingSet) -> Result<Fitted> {
        Ok(Fitted::new(
            fit_regression(
                Solver::Ridge,
                training,
                &self.0.select_genes(training).to_gene_indices(),
            )?
            .scorer,
        ))
    }
}

impl Method for NetworkMethod {
    type Details = ();

    fn name(&self) -> &str {
        "network"
    }

    fn fit(&self, training: &TrainingSet) -> Result<Fitted> {
        let selected = self.select_genes(training).to_gene_indices();
        let retained = self.prune_genes(training, &selected)?;
        let mut notes = Vec::new();
        if retained.is_empty() {
            let (problem, hint) = self.explain_empty_selection(&selected);
            if training.mode() == FitMode::Final {
                return Err(Error::input("fit network", problem, hint));
            }
            notes.push(Diagnostic::new_warning(format!(
                "All samples get the same score, since {problem}."
            )));
        }
        let solver = match self.params.nested_tuning && !retained.is_empty() {
            true => Solver::RidgeAt(tuning::tune_penalty(self, training)?),
            false => Solver::Ridge,
        };
        let ridge_fit = fit_regression(solver, training, &retained)?;
        notes.extend(ridge_fit.notes);
        let mut fitted = Fitted { notes, ..Fitted::new(ridge_fit.scorer) };
        if training.mode() != FitMode::ModelOnly {
            self.add_baselines(training, &selected, retained.len(), &mut fitted)?;
        }
        Ok(fitted)
    }
}
