//! Merges several cohorts into one matrix.

use std::collections::HashSet;

use sigfold_data::{
    Diagnostic, Diagnostics, EntityKind, Scale, Severity, format_truncated_list, genes::GeneIndex,
};
use sigfold_stats::Matrix;

use super::WorkingMatrix;
use crate::{Error, Result};

/// Merges the cohorts on their common genes. If their scales differ, all are log-transformed.
pub fn merge_cohorts(
    mut cohorts: Vec<WorkingMatrix>,
    diagnostics: &mut Diagnostics,
) -> Result<WorkingMatrix> {
    Error::require(!cohorts.is_empty(), "cohorts", cohorts.len(), "at least one cohort")?;
    if cohorts.len() == 1 {
        return Ok(cohorts.remove(0));
    }
    if cohorts.iter().any(|cohort| cohort.scale != cohorts[0].scale) {
        let has_zeros =
            cohorts.iter().any(|cohort| cohort.scale.to_working_scale() == Scale::Log2p1);
        for cohort in &mut cohorts {
            let is_relative = matches!(cohort.scale, Scale::Centred | Scale::Ct);
            cohort.convert_to_working_scale(if has_zeros && !is_relative {
                Scale::Log2p1
            } else {
                cohort.scale.to_working_scale()
            });
        }
        diagnostics.add_warning("The files differ in scale, so each was converted to log2.");
    }
    let indexes: Vec<GeneIndex> =
        cohorts.iter().map(|cohort| GeneIndex::new(&cohort.expression.genes)).collect();
    let mut sample_ids = HashSet::new();
    for (cohort, sample) in cohorts
        .iter()
        .flat_map(|cohort| cohort.expression.samples.iter().map(move |id| (cohort, id)))
    {
        if !sample_ids.insert(sample) {
            let problem = format!("sample `{sample}` is in an earlier file too");
            return Err(Error::input(&cohort.expression.name, problem, "Rename or remove one."));
        }
    }
    let mut values = Matrix::zeros(0, sample_ids.len());
    let (mut common_genes, mut used_rows) = (Vec::new(), HashSet::new());
    for (gene, id) in cohorts[0].expression.genes.iter().enumerate() {
        // The nth row with an id is matched to the nth row with that id in the other files.
        let occurrence =
            indexes[0].find_exact_rows(id).iter().position(|&row| row == gene).unwrap_or_default();
        if let Some(rows) = indexes
            .iter()
            .map(|index| index.find_exact_rows(id).get(occurrence).copied())
            .collect::<Option<Vec<_>>>()
        {
            values.push_row(
                &cohorts
                    .iter()
                    .zip(&rows)
                    .map(|(cohort, &row)| cohort.expression.values.row(row))
                    .collect::<Vec<_>>()
                    .concat(),
            );
            used_rows.extend(rows.into_iter().enumerate());
            common_genes.push(gene);
        }
    }
    if common_genes.is_empty() {
        let ids: Vec<String> = cohorts
            .iter()
            .map(|cohort| {
                format!(
                    "{} has {}",
                    cohort.expression.name,
                    format_truncated_list(&cohort.expression.genes, 2)
                )
            })
            .collect();
        let problem = format!("the files share no gene: {}", ids.join("; "));
        return Err(Error::input("prepare", problem, "Give probes their genes with --platform."));
    }
    for (cohort_index, WorkingMatrix { expression, .. }) in cohorts.iter().enumerate() {
        for (_, id) in expression
            .genes
            .iter()
            .enumerate()
            .filter(|(row, _)| !used_rows.contains(&(cohort_index, *row)))
        {
            diagnostics.record_dropped(
                EntityKind::Gene,
                id,
                format!("in {} but not in every file", expression.name),
            );
        }
    }
    let max_gene_count =
        cohorts.iter().map(|cohort| cohort.expression.genes.len()).max().unwrap_or_default();
    diagnostics.push(Diagnostic { severity: Severity::warn_if(2 * common_genes.len() < max_gene_count), text: format!(
            "Only the {} genes that are in every file are kept; the largest file has {max_gene_count}.",
            common_genes.len()
        ) });
    let (cohort_count, mut merged) = (cohorts.len(), cohorts.remove(0));
    merged.retain_genes(&common_genes);
    merged.expression.values = values;
    for cohort in cohorts {
        merged.expression.samples.extend(cohort.expression.samples);
        merged.cohorts.extend(cohort.cohorts);
        let new_steps: Vec<_> = cohort
            .steps
            .into_iter()
            .filter(|step| merged.steps.iter().all(|existing| existing.text != step.text))
            .collect();
        merged.steps.extend(new_steps);
    }
    merged.record_step(
        format!("{cohort_count} files merged on their {} shared genes", common_genes.len()),
        false,
    );
    Ok(merged)
}
