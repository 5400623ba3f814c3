//! The audit that precedes every estimate of performance and every test of features.
//!
//! It detects three sources of spurious performance: features that restate the outcome,
//! duplicate samples, and batches that are confounded with the outcome. The first are dropped,
//! the second count as one patient, and the third is an error.

mod batches;
mod clinical;
mod replicates;
mod restatement;

pub use batches::{check_batches, check_cohorts};
pub use replicates::{find_replicates, join_replicates};
use restatement::Target;

pub use crate::gene_ids::clinical::find_clinical_features;
use crate::{
    EntityKind, Error, RawExpression, ReadContext, Result, design::Design, format_truncated_list,
    gene_ids::clinical::CLINICAL_REASON, names::find_name,
};

/// The kind of features in the rows of a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FeatureKind {
    /// Gene expression, in which no other variable is expected.
    Expression,
    /// Scores, mutations or drug responses, which may legitimately track an outcome closely.
    Table,
}

/// Returns the ascending rows of `file` that may serve as predictors, and records the others.
/// Its values may be on any scale, and its samples are matched to those of `design` by id.
pub fn select_predictors(
    file: &RawExpression,
    kind: FeatureKind,
    design: &Design,
    context: &mut ReadContext,
) -> Result<Vec<usize>> {
    for (_, record) in context.sources.prepare_records.iter().filter(|(name, _)| *name == file.name)
    {
        check_protected_columns(&record.protected_columns, &file.name, design)?;
    }
    let mut reasons: Vec<Option<String>> = vec![None; file.genes.len()];
    for target in Target::from_design(design, &file.samples) {
        for row in target.find_restatements(&file.genes, &file.values, kind) {
            reasons[row].get_or_insert_with(|| format!("restates the outcome `{}`", target.name));
        }
    }
    let restating_rows: Vec<usize> =
        (0..reasons.len()).filter(|&row| reasons[row].is_some()).collect();
    if kind == FeatureKind::Expression {
        for row in clinical::find_table_columns(file, &restating_rows, design) {
            reasons[row].get_or_insert_with(|| CLINICAL_REASON.to_owned());
        }
    }

    let entity_kind =
        if kind == FeatureKind::Expression { EntityKind::Gene } else { EntityKind::Feature };
    let (kept_rows, dropped_rows): (Vec<usize>, Vec<usize>) =
        (0..reasons.len()).partition(|&row| reasons[row].is_none());
    for (id, reason) in file.genes.iter().zip(reasons) {
        reason
            .into_iter()
            .for_each(|reason| context.diagnostics.record_dropped(entity_kind, id, reason));
    }
    let dropped_ids = format_truncated_list(dropped_rows.iter().map(|&row| &file.genes[row]), 8);
    if kept_rows.is_empty() {
        let problem = format!(
            "each of its {} feature(s) restates the outcome ({dropped_ids})",
            dropped_rows.len()
        );
        return Err(Error::new(
            problem,
            "Give features that are measured independently of the outcome.",
        )
        .with_location(&file.name));
    }
    if !dropped_rows.is_empty() {
        context.diagnostics.add_warning(format!(
            "{}: excluded from the predictors as clinical variables or restatements of the outcome: {dropped_ids}.",
            file.name
        ));
    }
    Ok(kept_rows)
}

/// Rejects expression that `prepare` batch-corrected with the outcome as a protected column.
fn check_protected_columns(columns: &[String], file_name: &str, design: &Design) -> Result<()> {
    let targets = Target::from_design(design, design.table.samples());
    let names: Vec<&str> = targets.iter().map(|target| target.name).collect();
    match columns.iter().find(|column| find_name(&names, column).is_some()) {
        Some(column) => Err(Error::new(
            format!("its batches were removed with --protect {column}, which writes that outcome into every gene"),
            "Use the uncorrected matrix, with `fit --batch` or `screen --by`.",
        )
        .with_location(file_name)),
        None => Ok(()),
    }
}

/// Rejects a covariate that restates the outcome.
pub fn check_covariates(design: &Design) -> Result<()> {
    let terms = design.covariates.list_terms();
    for target in Target::from_design(design, design.table.samples()) {
        let rows = target.find_restatements(&terms, design.covariates.values(), FeatureKind::Table);
        if let Some(&row) = rows.first() {
            let problem = format!("`{}` restates the outcome `{}`", terms[row], target.name);
            return Err(
                Error::new(problem, "Leave it out of the covariates.").with_location("--adjust")
            );
        }
    }
    Ok(())
}
