//! Reads the expression files of an analysis, audits them against its design, and merges them.

use std::collections::HashMap;

use super::CohortSettings;
use crate::{
    Diagnostics, EntityKind, Error, Expression, Factor, ReadContext, Result,
    audit::{self, FeatureKind},
    design::Design,
    expression::get_sort_key,
    format_truncated_list,
    gene_ids::GeneIndex,
    read::{Hints, ParsedExpression},
};

/// The parsed expression files, and their samples in sorted order.
pub struct ExpressionFiles {
    parsed_files: Vec<ParsedExpression>,
    pub sample_ids: Vec<String>,
    /// The file of each sample.
    pub sample_files: Factor,
    /// Whether each sample is from `--unlabelled`.
    pub is_unlabelled: Vec<bool>,
    /// For each sample, the index of its file.
    file_indices: HashMap<String, usize>,
}

impl ExpressionFiles {
    /// Reads the files. `known_ids` help to detect a file's orientation. Of a large file, only
    /// `selected_genes` are read, if there are any.
    pub fn read(
        settings: &CohortSettings,
        known_ids: &[String],
        selected_genes: &[String],
        context: &mut ReadContext,
    ) -> Result<Self> {
        let expression_settings = &settings.expression;
        let (mut parsed_files, mut file_indices) =
            (Vec::<ParsedExpression>::new(), HashMap::<String, usize>::new());
        for (file_index, path) in
            expression_settings.require_files()?.iter().chain(&settings.unlabelled).enumerate()
        {
            let known_genes = parsed_files.first().map_or(&[][..], |first| &first.raw.genes);
            let mut parsed = expression_settings.read(
                path,
                Hints {
                    samples: known_ids,
                    genes: known_genes,
                    selected_genes,
                    ..Hints::default()
                },
                context,
            )?;
            parsed.raw.name = path.display().to_string();
            let file = &parsed.raw;
            for (column, id) in file.samples.iter().enumerate() {
                match file_indices
                    .get(id)
                    .map(|&earlier_index| &parsed_files[earlier_index].raw.name)
                {
                    Some(earlier_name) if file_index < expression_settings.expr.len() => {
                        let problem = format!("sample `{id}` is also in {earlier_name}");
                        let hint =
                            "Each --expr is a cohort of its own samples; rename or remove one.";
                        return Err(Error::new(problem, hint).with_location(&file.name));
                    }
                    Some(earlier_name) => context.diagnostics.record_dropped(
                        EntityKind::Sample,
                        id,
                        format!("in {}, but already in {earlier_name}", file.name),
                    ),
                    None if file.values.rows().all(|gene| gene[column].is_nan()) => {
                        context.diagnostics.record_dropped(
                            EntityKind::Sample,
                            id,
                            "no expression values",
                        );
                    }
                    None => _ = file_indices.insert(id.clone(), file_index),
                }
            }
            parsed_files.push(parsed);
        }
        let mut sample_ids: Vec<String> = file_indices.keys().cloned().collect();
        sample_ids.sort_by_cached_key(|id| get_sort_key(id));
        Ok(Self {
            sample_files: Factor::new(
                sample_ids.iter().map(|id| Some(&*parsed_files[file_indices[id]].raw.name)),
            ),
            is_unlabelled: sample_ids
                .iter()
                .map(|id| file_indices[id] >= expression_settings.expr.len())
                .collect(),
            parsed_files,
            sample_ids,
            file_indices,
        })
    }

    /// Merges the samples of `design` on the genes common to all files. Features that restate the
    /// outcome are dropped first, so that they do not affect scale detection.
    pub fn into_expression(
        self,
        settings: &CohortSettings,
        design: &Design,
        context: &mut ReadContext,
    ) -> Result<Expression> {
        let kept_ids: HashMap<&String, usize> =
            design.table.samples().iter().map(|id| (id, self.file_indices[id])).collect();
        let mut merged: Option<Expression> = None;
        for (file_index, mut parsed) in self.parsed_files.into_iter().enumerate() {
            let name = parsed.raw.name.clone();
            let rows =
                audit::select_predictors(&parsed.raw, FeatureKind::Expression, design, context)?;
            if rows.len() < parsed.raw.genes.len() {
                parsed.keep_rows(&rows);
            }
            let scale = parsed.resolve_scale(settings.expression.reading.scale)?;

            let file = &mut parsed.raw;
            let is_kept = |id: &String| kept_ids.get(id) == Some(&file_index);
            let columns: Vec<usize> =
                (0..file.samples.len()).filter(|&column| is_kept(&file.samples[column])).collect();
            if columns.is_empty() {
                continue;
            }
            file.values.keep_columns(&columns);
            file.samples.retain(is_kept);
            let added =
                Expression::from_parsed_with_scale(parsed, scale, &mut context.diagnostics)?;
            match &mut merged {
                Some(merged) => append_cohort(merged, added, &name, &mut context.diagnostics)?,
                None => merged = Some(added),
            }
        }
        merged.ok_or_else(|| Error::new("no sample has expression values", "Check --expr."))
    }
}

fn append_cohort(
    merged: &mut Expression,
    mut added: Expression,
    name: &str,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    let index = GeneIndex::new(added.genes());
    let mut matched_genes: Vec<Option<usize>> = vec![None; added.genes().len()];
    for (gene, id) in merged.genes().iter().enumerate() {
        // If two genes match one row, the one with the identical id takes precedence.
        if let Some(row) = index.find(id)
            && (matched_genes[row].is_none() || added.genes()[row].eq_ignore_ascii_case(id))
        {
            matched_genes[row] = Some(gene);
        }
    }
    let mut pairs: Vec<(usize, usize)> = Vec::new();
    for (row, id) in added.genes().iter().enumerate() {
        match matched_genes[row] {
            Some(gene) => {
                diagnostics.record_renamed(EntityKind::Gene, id, &merged.genes()[gene]);
                pairs.push((gene, row));
            }
            None => diagnostics.record_dropped(
                EntityKind::Gene,
                id,
                format!("in {name} but not in every cohort"),
            ),
        }
    }
    if pairs.is_empty() {
        return Err(build_no_overlap_error(added.genes(), merged.genes()).with_location(name));
    }
    pairs.sort_unstable();
    let (merged_rows, added_rows): (Vec<usize>, Vec<usize>) = pairs.into_iter().unzip();
    for (_, id) in
        merged.genes().iter().enumerate().filter(|(row, _)| merged_rows.binary_search(row).is_err())
    {
        diagnostics.record_dropped(EntityKind::Gene, id, format!("not in {name}"));
    }
    merged.keep_genes(&merged_rows);
    added.keep_genes(&added_rows);
    merged.append(added, name, diagnostics);
    Ok(())
}

pub fn build_no_overlap_error(requested: &[String], measured: &[String]) -> Error {
    let (requested, measured) =
        (format_truncated_list(requested, 3), format_truncated_list(measured, 3));
    let problem =
        format!("none of its genes ({requested}) is in the expression, which has {measured}");
    Error::new(problem, "Use gene symbols, or Entrez or Ensembl ids, on both sides.")
}
