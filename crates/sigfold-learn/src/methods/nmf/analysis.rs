//! The analyses of a validated model: their inputs, the drug panel and the subtypes' gene sets.

use sigfold_data::{Diagnostics, Factor, Groups, cohort::Design};
use sigfold_model::scorers::nmf::Signatures;
use sigfold_stats::Matrix;

use super::NmfMethod;
use crate::{
    NoProgress, Result,
    enrichment::{Contrast, DEFAULT_SET_SIZES, EnrichmentResults, Library},
    screening::{Screen, ScreenResults},
    training::TrainingSet,
    validation::{CrossValidationResult, CrossValidator},
};

/// A subtype with fewer samples has no usable variance estimate.
const MIN_SUBTYPE_SIZE: usize = 3;

/// Runs the analyses that need cross-validated scores, or that the model does not depend on.
pub struct SignatureAnalysis<'a> {
    pub(super) method: &'a NmfMethod,
    pub(super) model: &'a Signatures,
    pub(super) run: &'a CrossValidationResult<'a>,
    pub(super) training: TrainingSet<'a>,
    /// Signatures × samples.
    pub(super) scores: Matrix,
    /// The design with the drug panel as its outcomes, if there is a panel.
    panel_design: Option<Design>,
}

/// The gene rankings of each subtype against the rest and against each other subtype.
pub struct SubtypeContrasts<'a> {
    /// The gene sets.
    pub library: Library<'a>,
    /// The rankings.
    pub contrasts: Vec<Contrast>,
}

impl SubtypeContrasts<'_> {
    /// Tests each set in each contrast, with the seed and progress reporter of `validator`.
    pub fn test_sets(&self, validator: CrossValidator) -> Result<EnrichmentResults<'_>> {
        self.library.test_contrasts(&self.contrasts, 1.0, validator.seed, validator.progress)
    }
}

impl<'a> SignatureAnalysis<'a> {
    /// Prepares the analyses of `model`, which is the scorer of the validation `run` of `method`.
    pub fn new(
        method: &'a NmfMethod,
        model: &'a Signatures,
        run: &'a CrossValidationResult<'a>,
    ) -> Self {
        let training = run.build_training_set();
        let columns = model.names.iter().map(|name| run.apparent[0].get_detail(0, name));
        let (scores, design) =
            (Matrix::from_rows(training.sample_count(), columns), training.design());
        let panel_design = (!design.panel.is_empty())
            .then(|| Design { outcomes: design.panel.clone(), ..design.clone() });
        Self { method, model, run, training, scores, panel_design }
    }

    /// Correlates each signature with each drug; `None` without a panel.
    pub fn screen_panel(&self, diagnostics: &mut Diagnostics) -> Result<Option<ScreenResults<'_>>> {
        let Some(design) = &self.panel_design else { return Ok(None) };
        Screen::new(&self.model.names, &self.scores, design).run(&NoProgress, diagnostics).map(Some)
    }

    /// Ranks the genes in each subtype; `None` without gene sets or two subtypes to compare.
    pub fn contrast_subtypes(
        &self,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<SubtypeContrasts<'a>>> {
        let Self { method, model, run, scores, .. } = self;
        let Some(sets) = &method.sets else { return Ok(None) };
        let (expression, design) = (&run.cohort().expression, &run.cohort().design);
        let subtypes: Vec<_> = (0..scores.column_count())
            .map(|sample| model.assign_subtype(&scores.column(sample)))
            .collect();
        let is_large = |name: &&str| {
            subtypes.iter().filter(|&&other| other == Some(name)).count() >= MIN_SUBTYPE_SIZE
        };
        let labels = Factor::new(subtypes.iter().map(|subtype| subtype.filter(is_large)));
        if labels.levels().len() < model.subtypes.len() {
            diagnostics.add_warning(format!(
                "Subtypes of under {MIN_SUBTYPE_SIZE} samples are not tested for enrichment."
            ));
        }
        if labels.levels().len() < 2 {
            return Ok(None);
        }
        let groups = Groups { name: "subtype".to_owned(), labels };
        // Subtypes are assigned to all samples, including those with a missing outcome or covariate.
        let design = Design {
            patients: design.patients.clone(),
            cohorts: design.cohorts.clone(),
            ..Design::from_outcomes(expression.samples(), Vec::new())
        };
        let screen = Screen {
            groups: Some(&groups),
            ..Screen::new(expression.genes(), expression.values(), &design)
        };
        let library = Library::new(sets, expression.genes(), DEFAULT_SET_SIZES, diagnostics)?;
        let contrasts =
            library.build_contrasts(&screen, true, run.validator.progress, diagnostics)?;
        Ok(Some(SubtypeContrasts { library, contrasts }))
    }
}
