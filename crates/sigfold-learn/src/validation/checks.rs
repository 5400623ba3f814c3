//! Whether a cohort is large enough to fit and to validate on.

use sigfold_data::{Cohort, Diagnostics, EntityKind, Outcome, cohort::Design};

use crate::{Error, Result, family::get_family};

const MIN_PATIENT_COUNT: usize = 10;

/// A cohort's gene means cannot be estimated from fewer samples.
const MIN_COHORT_SIZE: usize = 5;

/// Rejects an outcome that cannot be fitted. In a panel, such drugs are dropped instead.
pub fn check_sample_sizes(cohort: &mut Cohort, diagnostics: &mut Diagnostics) -> Result<()> {
    let design = &cohort.design;
    let problems: Vec<Option<String>> =
        design.outcomes.iter().map(|outcome| find_outcome_problem(outcome, design)).collect();
    if let (Some(Some(problem)), true) = (problems.first(), problems.iter().all(Option::is_some)) {
        let hint = "Check the column, its coding (--positive, --cut), --where, and that the ids of the tables match those of the expression.";
        return Err(Error::input(
            format!("outcome `{}`", design.outcomes[0].name()),
            problem,
            hint,
        ));
    }
    let (cohorts, cohort_count) = (&design.cohorts, design.cohorts.levels().len());
    if let Some(small_cohort) = (0..cohort_count).find(|&cohort_index| {
        cohort_count > 1 && cohorts.list_members(cohort_index).len() < MIN_COHORT_SIZE
    }) {
        let problem = format!(
            "{} samples are too few to align a cohort to the others",
            cohorts.list_members(small_cohort).len()
        );
        let hint = "Leave it out, or put its samples in one file with others of the same platform.";
        return Err(Error::input(
            format!("cohort `{}`", cohorts.levels()[small_cohort]),
            problem,
            hint,
        ));
    }
    let mut problems = problems.into_iter();
    cohort.design.outcomes.retain(|outcome| {
        let problem = problems.next().flatten();
        problem
            .map(|problem| diagnostics.record_dropped(EntityKind::Outcome, outcome.name(), problem))
            .is_none()
    });
    Ok(())
}

/// Rejects a `design` whose outcomes are too small to fit, or absent although the method `needs_outcome`.
pub(super) fn check_outcomes(design: &Design, needs_outcome: bool) -> Result<()> {
    if needs_outcome && design.outcomes.is_empty() {
        return Err(Error::input(
            "cohort",
            "there is no outcome to predict",
            "Give the cohort an outcome.",
        ));
    }
    design.outcomes.iter().try_for_each(|outcome| {
        let hint = "`check_sample_sizes` drops such outcomes from a panel.";
        find_outcome_problem(outcome, design).map_or(Ok(()), |problem| {
            Err(Error::input(format!("outcome `{}`", outcome.name()), problem, hint))
        })
    })
}

fn find_outcome_problem(outcome: &Outcome, design: &Design) -> Option<String> {
    let patient_count = design.count_patients(&outcome.list_observed());
    outcome.find_degeneracy().or_else(|| {
        if patient_count < MIN_PATIENT_COUNT {
            return Some(format!(
                "too few samples: {patient_count} patients have it, and at least {MIN_PATIENT_COUNT} are needed"
            ));
        }
        get_family(outcome).find_size_problem()
    })
}
