//! The samples on which a model is validated.

use sigfold_data::{
    Covariates, Factor, RawExpression, ReadContext, Scale,
    audit::check_covariates,
    cohort::{Design, DesignSettings, Tables},
    outcome::OutcomeKind,
};
use sigfold_model::Model;

use crate::Result;

/// Where a sample is among the expression files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SampleLocation {
    /// The index of the file.
    pub file: usize,
    /// The index of the column.
    pub column: usize,
}

/// The expression and the outcomes of one or more external cohorts.
pub struct ExternalCohort {
    /// The expression of each file, including samples that are not in the design.
    pub files: Vec<RawExpression>,
    /// The scale of each file, if it is declared.
    pub declared_scales: Vec<Option<Scale>>,
    /// The outcomes, covariates, strata and cohorts. A sample may lack a covariate.
    pub design: Design,
    /// The location of each sample of the design.
    pub locations: Vec<SampleLocation>,
    /// The name of each cohort of the design in the results.
    pub cohort_names: Vec<String>,
    /// Whether a column defines the cohorts, so that each is adapted separately from its file.
    pub has_cohort_column: bool,
    /// Whether the user named the positive class.
    pub has_declared_positive: bool,
}

impl ExternalCohort {
    /// Joins `files`, each with its declared scale, to `tables`. The outcome is that of `model`,
    /// unless `settings` names one.
    pub fn new(
        model: &Model,
        files: Vec<(RawExpression, Option<Scale>)>,
        tables: Tables,
        settings: &DesignSettings,
        context: &mut ReadContext,
    ) -> Result<Self> {
        let (files, declared_scales): (Vec<_>, Vec<_>) = files.into_iter().unzip();
        let locations: Vec<SampleLocation> = (0..files.len())
            .flat_map(|file| {
                (0..files[file].samples.len()).map(move |column| SampleLocation { file, column })
            })
            .collect();
        let ids: Vec<String> = files.iter().flat_map(|file| file.samples.clone()).collect();
        let file_names =
            Factor::new(locations.iter().map(|location| Some(files[location.file].name.as_str())));
        let mut resolved = apply_model_defaults(settings, model, &tables);
        // A sample that lacks a covariate still counts in the unadjusted results.
        let covariate_names = std::mem::take(&mut resolved.adjust);
        let (mut design, retained_samples) =
            Design::new(&ids, &file_names, &vec![false; ids.len()], tables, &resolved, context)?;
        design.covariates = Covariates::new(&design.table, &covariate_names)?;
        design.calibrate_covariates()?;
        check_covariates(&design)?;
        Ok(Self {
            files,
            declared_scales,
            locations: retained_samples.iter().map(|&sample| locations[sample]).collect(),
            cohort_names: design.cohorts.levels().to_vec(),
            design,
            has_cohort_column: settings.cohort.is_some(),
            has_declared_positive: settings.outcome.positive.is_some(),
        })
    }

    /// Returns the strata or the cohorts; with both, each stratum of each cohort.
    pub(super) fn build_groups(&self) -> Factor {
        let get_name =
            |code: &Option<usize>| Some(code.map_or("", |level| &self.cohort_names[level]));
        let cohorts = Factor::new(self.design.cohorts.codes().iter().map(get_name));
        let Some(strata) = &self.design.strata else { return cohorts };
        let crossed = cohorts.cross_with(strata);
        if crossed.levels().len() > strata.levels().len() { crossed } else { strata.clone() }
    }
}

/// Uses the model's outcome if `user_settings` names none and the tables contain it.
fn apply_model_defaults(
    user_settings: &DesignSettings,
    model: &Model,
    tables: &Tables,
) -> DesignSettings {
    let mut settings = user_settings.clone();
    settings.level_maps.clone_from(&model.groups);
    let (flags, [outcome_model]) = (&mut settings.outcome, &model.outcomes[..]) else {
        return settings;
    };
    flags.expected = Some(outcome_model.to_expected_outcome());
    let definition = &outcome_model.definition;
    let has_columns = tables.has_column(&definition.name)
        || definition.name.split(',').all(|name| tables.has_column(name));
    if flags.outcome.is_none()
        && flags.time.is_none()
        && (has_columns || settings.tables.by.is_none())
    {
        let name = Some(definition.name.clone());
        match &definition.kind {
            OutcomeKind::Survival { event, .. } => {
                (flags.time, flags.event) = (name, flags.event.take().or(Some(event.clone())));
            }
            OutcomeKind::Binary { cut: Some(threshold), .. } if flags.positive.is_none() => {
                (flags.outcome, flags.cut) = (name, flags.cut.or(Some(*threshold)));
            }
            // Format 1 writes `other` instead of listing more than three negative labels.
            OutcomeKind::Binary { positive, .. }
                if definition.codes.as_ref().is_some_and(|codes| codes.negative == ["other"]) =>
            {
                flags.outcome = name;
                flags.positive.get_or_insert_with(|| positive.replace('/', ","));
            }
            _ => flags.outcome = name,
        }
    }
    settings
}
