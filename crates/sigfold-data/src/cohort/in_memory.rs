//! A cohort from values in memory, with the checks that reading applies to files.

use std::collections::HashMap;

use super::{Cohort, Design};
use crate::{
    Error, Expression, Outcome, RawExpression, ReadContext, Result, Scale,
    audit::{self, FeatureKind},
    outcome::OutcomeKind,
};

impl Cohort {
    /// Creates a single cohort. Each of `outcomes` has a value, or NaN, for each column of `raw`, in
    /// that order; the cohort sorts both by sample id. As in [`load`](Self::load), genes that restate
    /// the outcome are dropped, and near-duplicate samples count as one patient.
    pub fn from_raw(
        mut raw: RawExpression,
        scale: Scale,
        outcomes: &[Outcome],
        context: &mut ReadContext,
    ) -> Result<Self> {
        raw.check_shape()?;
        outcomes
            .iter()
            .try_for_each(|outcome| check_outcome(outcome, raw.samples.len(), outcomes.len()))?;
        if raw.values.values().iter().any(|value| value.is_infinite()) {
            return Err(Error::new_at(
                &raw.name,
                "a value is infinite",
                "Use NaN for a missing value.",
            ));
        }
        let mut columns = HashMap::new();
        for (column, id) in raw.samples.iter().enumerate() {
            if columns.insert(id.clone(), column).is_some() {
                return Err(Error::new_at(
                    &raw.name,
                    format!("the sample id `{id}` is repeated"),
                    "Give each sample its own id.",
                ));
            }
        }
        let design = Design::from_outcomes(&raw.samples, outcomes.to_vec());
        let rows = audit::select_predictors(&raw, FeatureKind::Expression, &design, context)?;
        raw.keep_rows(&rows);
        let expression = Expression::new(raw, Some(scale), &mut context.diagnostics)?;
        let order = Vec::from_iter(expression.samples().iter().map(|id| columns[id]));
        let outcomes = outcomes.iter().map(|outcome| outcome.select(&order)).collect();
        let mut design = Design::from_outcomes(expression.samples(), outcomes);
        audit::join_replicates(&mut design, expression.values(), None, &mut context.diagnostics);
        Ok(Self {
            expression,
            design,
            reference: 0,
            normaliser: None,
            reference_genes: None,
            preprocessor: None,
            unrestricted_fingerprints: None,
        })
    }
}

fn check_outcome(outcome: &Outcome, sample_count: usize, outcome_count: usize) -> Result<()> {
    let values = outcome.values();
    let is_survival = matches!(outcome.kind(), OutcomeKind::Survival { .. });
    let is_invalid = |value: &&f64| value.is_infinite() || is_survival && **value < 0.0;
    let (problem, hint) = if values.len() != sample_count {
        (
            format!("it has {} values for {sample_count} samples", values.len()),
            "Give a value or NaN for each sample.",
        )
    } else if let Some(value) = values.iter().find(is_invalid) {
        (format!("{value} is not a valid value"), "Use NaN for a missing value.")
    } else if outcome_count > 1 && *outcome.kind() != OutcomeKind::Continuous {
        (
            "it is one of several outcomes, and not continuous".to_owned(),
            "Give it a cohort of its own.",
        )
    } else {
        return Ok(());
    };
    Err(Error::new_at(format!("outcome `{}`", outcome.name()), problem, hint))
}
