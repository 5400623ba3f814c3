//! Detects the content type of a file, and describes files that hold no expression matrix.

use std::{collections::HashSet, path::Path};

use serde_json::json;
use sigfold_data::{
    Diagnostics, ErrorKind, ReadContext, format_truncated_list,
    genes::{self, GeneScores, GeneSets, ProbeAnnotation},
    read::{Format, Hints, ParsedExpression, RawTable, SourcePath},
    table::normalise_key,
};
use sigfold_report::{Table, row};

use super::{FileSummary, Inspect};
use crate::{Error, Result};

impl Inspect {
    pub(super) fn inspect_file(
        &self,
        path: &Path,
        is_detailed: bool,
        file_summary: &mut FileSummary,
        read_context: &mut ReadContext,
    ) -> Result<()> {
        let source = SourcePath::new(path);
        if let Some(format) =
            ["gmt", "gmx", "grp"].into_iter().find(|extension| source.has_extension(extension))
        {
            describe_gene_sets(
                &GeneSets::read(path, read_context)?,
                &format.to_uppercase(),
                file_summary,
            );
            return Ok(());
        }
        if source.has_extension("rnk") {
            let GeneScores { genes, .. } = GeneScores::read(path, None, read_context)?;
            file_summary.add_field("kind", "ranking");
            file_summary.add_field("format", "RNK");
            file_summary.add_field("n_genes", genes.len());
            add_id_type(&genes, file_summary);
            return Ok(());
        }
        // A failed parse must leave no notes in the diagnostics.
        let mut matrix_context = read_context.clone();
        let hints = Hints { samples_in: self.reading.samples_in, ..Hints::default() };
        let parse_result = ParsedExpression::new(path, hints, &mut matrix_context);
        if source.has_extension("xlsx")
            && parse_result.as_ref().ok().is_none_or(|parsed| parsed.metadata.has_interleaved_text)
        {
            let mut set_context = read_context.clone();
            if let Some(gene_sets) = GeneSets::read(path, &mut set_context).ok().filter(|sets| {
                sets.0.iter().all(|set| genes::estimate_gene_fraction(&set.genes) > 0.5)
            }) {
                *read_context = set_context;
                describe_gene_sets(&gene_sets, Format::Workbook.describe(), file_summary);
                return Ok(());
            }
        }
        let parse_error = match parse_result {
            Ok(parsed)
                if self.reading.samples_in.is_some()
                    || is_matrix(
                        &parsed,
                        &matrix_context.diagnostics,
                        &read_context.diagnostics,
                    ) =>
            {
                *read_context = matrix_context;
                return self.describe_expression(parsed, is_detailed, file_summary, read_context);
            }
            Ok(_) => None,
            Err(error) => Some(error),
        };
        // A pipe cannot be read twice, and a corrupt file must not be reinterpreted as a table.
        let may_be_table = source.path.is_file()
            && !parse_error.as_ref().is_some_and(|error| error.kind() == ErrorKind::Corrupt);
        match (may_be_table.then(|| RawTable::read(path, read_context)), parse_error) {
            (Some(Ok(raw_table)), parse_error)
                if parse_error.is_none()
                    || source.part.as_deref() == Some("samples")
                    || !is_malformed_matrix(&raw_table) =>
            {
                describe_table(&raw_table, file_summary);
                parse_error
                    .inspect(|error| file_summary.add_field("not_expression", error.problem()));
                Ok(())
            }
            (_, Some(error)) | (Some(Err(error)), _) => Err(error.into()),
            _ => Err(Error::input(
                source.name,
                "a table of samples cannot be inspected from a pipe",
                "Save it as a file.",
            )),
        }
    }
}

/// Returns whether a table that failed to parse as a matrix was intended as one.
fn is_malformed_matrix(raw_table: &RawTable) -> bool {
    let iter_cells = || raw_table.rows.iter().flat_map(|row| &row.cells[1..]);
    let text_cell_count =
        iter_cells().filter(|cell| raw_table.decimal.parse_number(cell).is_none()).count();
    let ids: Vec<String> = raw_table.iter_column(0).map(str::to_owned).collect();
    let has_genes = genes::estimate_gene_fraction(&ids)
        .max(genes::estimate_gene_fraction(&raw_table.header.cells[1..]))
        > 0.3;
    [Format::Gct, Format::H5ad, Format::Rcc].contains(&raw_table.format)
        || (if has_genes { 4 } else { 20 }) * text_cell_count < iter_cells().count()
}

/// Returns whether a file that parses as a matrix is one, and not a table with numeric columns.
fn is_matrix(parsed: &ParsedExpression, after: &Diagnostics, before: &Diagnostics) -> bool {
    let ParsedExpression { raw: file, metadata, .. } = parsed;
    let is_weight = |name: &String| {
        ["weight", "coef", "beta"].iter().any(|prefix| normalise_key(name).starts_with(prefix))
    };
    let has_genes = || {
        genes::estimate_gene_fraction(&file.genes)
            .max(genes::estimate_gene_fraction(&metadata.symbols))
            > 0.3
    };
    let has_digit = |id: &String| id.contains(|character: char| character.is_ascii_digit());
    match () {
        () if metadata.samples_in.is_some() || metadata.layout.is_some() => true,
        () if file.samples.len() == 1
            && (metadata.has_interleaved_text || is_weight(&file.samples[0])) =>
        {
            false
        }
        () if after.dropped.len() > before.dropped.len() => has_genes(),
        () => parsed.is_oriented() || file.samples.iter().any(has_digit),
    }
}

pub fn add_id_type(ids: &[String], file_summary: &mut FileSummary) {
    let (kind, proportion) = genes::detect_id_type(ids);
    let reason = format!(
        "{:.0}% of the ids; the first are {}",
        100.0 * proportion,
        format_truncated_list(ids.iter().take(2), 2)
    );
    file_summary.add_field_with_reason("id_type", kind, &reason);
}

fn describe_gene_sets(GeneSets(sets): &GeneSets, format: &str, file_summary: &mut FileSummary) {
    let mut unique_genes = HashSet::new();
    let iter_members = || sets.iter().flat_map(|set| &set.genes);
    let genes: Vec<String> =
        iter_members().filter(|gene| unique_genes.insert(*gene)).cloned().collect();
    file_summary.add_field("kind", "gene sets");
    file_summary.add_field("format", format);
    file_summary.add_field("n_sets", sets.len());
    file_summary.add_field("n_genes", genes.len());
    file_summary.add_field("n_memberships", iter_members().count());
    file_summary
        .add_field("set_names", sets.iter().map(|set| set.name.as_str()).collect::<Vec<_>>());
    add_id_type(&genes, file_summary);
}

fn describe_table(raw_table: &RawTable, file_summary: &mut FileSummary) {
    let mutation_columns =
        raw_table.find_column(&["hugosymbol"]).zip(raw_table.find_column(&["tumorsamplebarcode"]));
    let is_platform = raw_table.find_column(&["id", "probe", "probeid", "probesetid"]) == Some(0);
    if let Some((genes, samples)) = mutation_columns {
        file_summary.add_field("kind", "mutations");
        file_summary.add_field("format", "MAF");
        file_summary.add_field("n_genes", raw_table.to_factor(genes).levels().len());
        file_summary.add_field("n_samples", raw_table.to_factor(samples).levels().len());
    } else if let Some(probes) = ProbeAnnotation::new(raw_table)
        .ok()
        .filter(|_| is_platform && raw_table.header.cells.len() > 2)
    {
        file_summary.add_field("kind", "platform");
        file_summary.add_field("format", raw_table.format.describe());
        file_summary.add_field(
            "n_probes_without_gene",
            probes.genes.iter().filter(|probe| probe.1.is_empty()).count(),
        );
    } else {
        file_summary.add_field("kind", "table");
        file_summary.add_field("format", raw_table.format.describe());
    }
    file_summary.add_field("n_rows", raw_table.rows.len());
    file_summary.add_field("n_columns", raw_table.header.cells.len());
    let mut table = Table::new(file_summary.qualify_name("columns"), "Columns")
        .header(["column", "type", "missing", "distinct", "examples"]);
    let mut columns = Vec::new();
    for (column, name) in raw_table.header.cells.iter().enumerate().take(1000) {
        let numbers: Option<Vec<f64>> = raw_table
            .iter_column(column)
            .map(|cell| raw_table.decimal.parse_number(cell))
            .collect();
        let (factor, kind) =
            (raw_table.to_factor(column), if numbers.is_some() { "number" } else { "text" });
        let missing_count = match &numbers {
            Some(numbers) => numbers.iter().filter(|number| number.is_nan()).count(),
            None => factor.codes().iter().filter(|code| code.is_none()).count(),
        };
        let sum =
            numbers.map(|numbers| numbers.iter().filter(|number| !number.is_nan()).sum::<f64>());
        let example_levels =
            factor.levels().iter().take(4).map(|level| level.chars().take(20).collect::<String>());
        table.push_row(row![
            name.as_str(),
            kind,
            missing_count,
            factor.levels().len(),
            format_truncated_list(example_levels, 4)
        ]);
        let first = raw_table.iter_column(column).next();
        columns.push(json!({ "name": name, "type": kind, "n_missing": missing_count, "n_distinct": factor.levels().len(), "first": first, "sum": sum }));
    }
    file_summary.json["columns"] = columns.into();
    file_summary.blocks.push(table.into());
}
