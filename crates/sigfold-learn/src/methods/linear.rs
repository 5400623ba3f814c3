//! Weighted sums of genes: `ridge`, `lasso`, `elastic-net`, `genes` and `top-genes`.
//!
//! Genes are standardised on the training samples, and the weights come from linear, logistic or
//! Cox regression with any unpenalised covariates.

use sigfold_data::Diagnostic;
use sigfold_model::scorers::linear::LinearScorer;
use sigfold_stats::{distribution::Interval, regression::Coefficient};

use crate::{
    Result,
    evaluation::EffectScale,
    learner::{LinearFit, Solver},
    training::{FitMode, TrainingSet},
    validation::{Fitted, Method},
};

/// A solver on all genes, under the name of a method.
pub struct LinearMethod {
    /// The method's name.
    pub name: &'static str,
    /// The algorithm.
    pub solver: Solver,
}

impl Method for LinearMethod {
    type Details = LinearFit<LinearScorer>;

    fn name(&self) -> &str {
        self.name
    }

    fn fit(&self, training: &TrainingSet) -> Result<Fitted<Self::Details>> {
        let linear_fit = self.solver.fit_genes(training, None)?;
        let mut fitted =
            Fitted { notes: linear_fit.notes.clone(), ..Fitted::new(linear_fit.scorer.clone()) };
        if training.mode() == FitMode::Final {
            fitted.dropped = linear_fit.list_sparse_genes(training);
            if linear_fit.used_features.is_empty() {
                let text =
                    "All coefficients are zero, so the model gives every sample the same score.";
                fitted.notes.push(Diagnostic::new_warning(text));
            }
            fitted.details = Some(linear_fit);
        }
        Ok(fitted)
    }
}

/// Why the confidence intervals and p-values of a regression would be invalid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InferenceViolation {
    /// The genes were selected on the outcome.
    SelectedGenes,
    /// Some patients have several samples.
    RepeatedPatients,
}

/// One gene of an unpenalised regression.
#[derive(Clone, Debug)]
pub struct GeneCoefficient {
    /// The gene id.
    pub gene: String,
    /// The hazard ratio, odds ratio or change per SD; `None` if it is aliased or infinite.
    pub effect: Option<f64>,
    /// Its 95% CI.
    pub interval: Option<Interval>,
    /// Its Wald p-value.
    pub p: Option<f64>,
}

/// The effects of the genes, each adjusted for the others and for any covariates.
#[derive(Clone, Debug)]
pub struct CoefficientSummary {
    /// One for each gene.
    pub genes: Vec<GeneCoefficient>,
    /// The reason that they have no intervals or p-values, if any.
    pub violation: Option<InferenceViolation>,
}

impl LinearMethod {
    /// Summarises the `fit` to `training`; `None` for a penalised solver or a panel.
    pub fn summarise_coefficients(
        &self,
        fit: &LinearFit<LinearScorer>,
        training: &TrainingSet,
    ) -> Option<CoefficientSummary> {
        let (design, coefficients) = (training.design(), fit.coefficients.first()?);
        let [outcome] = &design.outcomes[..] else { return None };
        let samples = design.list_labelled();
        let violation = match self.solver {
            Solver::Unpenalised => (design.count_patients(&samples) < samples.len())
                .then_some(InferenceViolation::RepeatedPatients),
            _ => Some(InferenceViolation::SelectedGenes),
        };
        let to_effect = EffectScale::from_outcome(outcome).transform();
        let summarise_gene = |(gene, coefficient): &(usize, Coefficient)| {
            let tested = violation.is_none().then_some(coefficient);
            GeneCoefficient {
                gene: training.genes()[*gene].clone(),
                effect: (!coefficient.aliased && !coefficient.infinite)
                    .then(|| to_effect(coefficient.estimate)),
                interval: tested
                    .and_then(|tested| Some(tested.compute_interval(0.95)?.map(to_effect))),
                p: tested.and_then(Coefficient::compute_p_value),
            }
        };
        Some(CoefficientSummary {
            genes: coefficients.iter().map(summarise_gene).collect(),
            violation,
        })
    }
}
