//! The genes of probes and transcripts.

use std::{collections::HashMap, path::Path};

use super::{Format, ParsedExpression, RawTable, Row};
use crate::{
    Diagnostics, EntityKind, Error, ReadContext, Result, Scale,
    cell::is_missing,
    format_truncated_list,
    gene_ids::{
        estimate_fraction, estimate_gene_fraction, find_approved_symbol, group_rows_by_id,
        is_ensembl, is_gene, is_transcript,
    },
};

/// Keys of the columns that give a probe's gene, in order of preference.
const GENE_COLUMN_KEYS: &str = "genesymbol symbol hgncsymbol hugosymbol ilmngene geneassignment gene genes genename \
    entrezgeneid entrezid geneid";
const PROBE_COLUMN_KEYS: [&str; 7] =
    ["id", "probe", "probeid", "probesetid", "transcriptid", "txname", "idref"];

/// The annotation of a platform.
#[derive(Clone, Debug, Default)]
pub struct ProbeAnnotation {
    /// Each probe with its gene, in file order. The gene is empty if the probe is not annotated.
    pub genes: Vec<(String, String)>,
    probe_indices: HashMap<String, usize>,
}

impl ProbeAnnotation {
    /// Reads a GPL file, a Xena probeMap, or any table of ids and genes.
    pub fn read(path: &Path, context: &mut ReadContext) -> Result<Self> {
        let mut grid = RawTable::read_with_optional_header(path, context)?;
        let first_id = &grid.header.cells[0];
        if grid.is_header_missing()
            || is_gene(first_id)
                && first_id.contains(|c: char| c.is_ascii_digit())
                && first_id.len() > 3
        {
            insert_header(&mut grid);
        }
        Self::new(&grid).map_err(|error| error.with_location(path.display()))
    }

    /// Parses a table with a column of ids and a column of genes.
    pub fn new(grid: &RawTable) -> Result<Self> {
        let (id_column, header) =
            (grid.find_column(&PROBE_COLUMN_KEYS).unwrap_or(0), &grid.header.cells);
        let named_column = GENE_COLUMN_KEYS
            .split(' ')
            .filter_map(|name| grid.find_column(&[name]))
            .find(|&column| column != id_column);
        let column = named_column
            .or((header.len() == 2).then_some(1 - id_column.min(1)))
            .ok_or_else(|| {
                let problem = format!(
                    "none of its columns ({}) names genes",
                    format_truncated_list(header, 8)
                );
                Error::new(problem, "Give a table with the columns `id` and `symbol`.")
            })?;
        // Affymetrix lists `accession // symbol // description` for each transcript.
        let parse_entry = |entry: &str| entry.split("//").nth(1).unwrap_or(entry).trim().to_owned();
        let parse_cell = |cell: &str| {
            let mut symbols: Vec<String> = cell
                .split("///")
                .flat_map(|entry| {
                    parse_entry(entry)
                        .split([',', ';'])
                        .map(|symbol| symbol.trim().to_owned())
                        .collect::<Vec<_>>()
                })
                .collect();
            symbols.retain(|gene| !is_missing(gene) && gene != "---");
            symbols.sort_unstable();
            symbols.dedup();
            symbols.join("///")
        };
        let genes: Vec<_> = grid
            .iter_column(id_column)
            .map(str::to_owned)
            .zip(grid.iter_column(column).map(parse_cell))
            .collect();
        let probe_indices = genes
            .iter()
            .enumerate()
            .map(|(index, probe)| (normalise_probe_id(&probe.0), index))
            .collect();
        Ok(Self { genes, probe_indices })
    }

    /// Maps each of `ids` to its gene; empty if there is none.
    pub fn map_to_genes(&self, ids: &[String]) -> Vec<String> {
        let find_gene = |id: &String| {
            Some(self.genes[*self.probe_indices.get(&normalise_probe_id(id))?].1.clone())
        };
        ids.iter().map(|id| find_gene(id).unwrap_or_default()).collect()
    }
}

/// Names the columns of a table without a header, as tx2gene files are: the ids, and the column
/// with the most gene symbols.
fn insert_header(grid: &mut RawTable) {
    let width = grid.header.cells.len();
    let first_row =
        std::mem::replace(&mut grid.header, Row { line: 0, cells: vec![String::new(); width] });
    grid.rows.insert(0, first_row);
    let count_genes = |&column: &usize| {
        let iter_genes = || {
            grid.iter_column(column)
                .take(2000)
                .filter(|cell| cell.parse::<u64>().is_err() && is_gene(cell))
        };
        (
            2 * iter_genes().count() > grid.rows.len().min(2000),
            iter_genes().filter(|gene| !is_ensembl(gene)).count(),
        )
    };
    if let Some(column) = (1..width).rev().max_by_key(count_genes) {
        grid.header.cells[column] = "symbol".to_owned();
    }
}

/// Normalises an id: removes letter case, version, and the `X` that R puts before a digit.
fn normalise_probe_id(id: &str) -> String {
    let id =
        if is_ensembl(id) { id.split(['.', '|']).next().unwrap_or(id) } else { id }.to_uppercase();
    crate::names::strip_r_prefix(&id).to_owned()
}

/// Renames each row to its gene, by `platform` or else by the file's annotation.
pub fn annotate_rows(
    parsed: &mut ParsedExpression,
    scale: Option<Scale>,
    platform: Option<&ProbeAnnotation>,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    let (ids, name) = (&parsed.raw.genes, parsed.raw.name.clone());
    let has_transcripts = estimate_fraction(ids, is_transcript) > 0.5;
    let file_symbols = &parsed.metadata.symbols;
    let genes = match platform {
        Some(platform) => platform.map_to_genes(ids),
        // GENCODE joins transcript, gene, two older ids, transcript name and symbol.
        None if has_transcripts && file_symbols.is_empty() => {
            ids.iter().map(|id| id.split('|').nth(5).unwrap_or_default().to_owned()).collect()
        }
        None if !file_symbols.is_empty()
            && (has_transcripts
                || has_probe_ids(parsed) && estimate_gene_fraction(file_symbols) > 0.3)
            && file_symbols != ids =>
        {
            file_symbols.clone()
        }
        None => Vec::new(),
    };
    let is_single_gene = |gene: &str| !is_missing(gene) && !gene.contains("//") && gene != "-666";
    let annotated_count = genes.iter().filter(|gene| is_single_gene(gene)).count();
    match platform {
        // Another cohort of the same analysis may already have gene ids.
        Some(platform) if annotated_count == 0 && has_probe_ids(parsed) => {
            let (file_ids, platform_ids) = (
                format_truncated_list(ids, 3),
                format_truncated_list(platform.genes.iter().map(|probe| &probe.0), 3),
            );
            let problem = format!(
                "none of its ids ({file_ids}) has a gene in --platform, which has {platform_ids}"
            );
            return Err(Error::new(problem, "Give the annotation of the platform that was used.")
                .with_location(name));
        }
        _ if annotated_count == 0 => return Ok(()),
        _ => diagnostics.add_note(format!(
            "{name}: {annotated_count} of {} rows were given their gene.",
            ids.len()
        )),
    }
    let mut kept_rows = Vec::new();
    for (row, (id, gene)) in parsed.raw.genes.iter_mut().zip(&genes).enumerate() {
        if is_single_gene(gene) && gene != id {
            let new_id = if has_transcripts || is_ensembl(id) {
                gene.clone()
            } else {
                format!("{gene}|{id}")
            };
            diagnostics.record_renamed(EntityKind::Gene, id, gene);
            *id = new_id;
        } else if id.parse::<u64>().is_ok() {
            // It would be mistaken for an Entrez id.
            diagnostics.record_dropped(
                EntityKind::Gene,
                id,
                "a numbered probe without a single gene",
            );
            continue;
        }
        kept_rows.push(row);
    }
    parsed.keep_rows(&kept_rows);
    if has_transcripts {
        let scale = parsed.resolve_scale(scale)?.0;
        let groups = group_rows_by_id(&parsed.raw.genes);
        sum_rows(parsed, groups, scale, diagnostics);
    }
    Ok(())
}

/// Whether the ids are something other than genes.
fn has_probe_ids(parsed: &ParsedExpression) -> bool {
    let ids = &parsed.raw.genes;
    let is_numbered = [Format::Soft, Format::SeriesMatrix].contains(&parsed.metadata.format)
        && estimate_fraction(ids, |id| id.parse::<u64>().is_ok()) > 0.5;
    is_numbered
        || estimate_fraction(ids, |id| is_ensembl(id) || find_approved_symbol(id).is_some()) < 0.5
}

/// Replaces each group of rows by its sum on the linear scale.
pub(crate) fn sum_rows(
    parsed: &mut ParsedExpression,
    mut groups: Vec<Vec<usize>>,
    scale: Scale,
    diagnostics: &mut Diagnostics,
) {
    groups.sort_unstable();
    let file = &mut parsed.raw;
    for rows in groups.iter().filter(|rows| rows.len() > 1) {
        for sample in 0..file.samples.len() {
            let mut observed: Vec<f64> =
                rows.iter().map(|&row| scale.to_linear(file.values[(row, sample)])).collect();
            observed.retain(|value| !value.is_nan());
            observed.sort_by(f64::total_cmp);
            let sum = observed.into_iter().reduce(|sum, value| sum + value);
            file.values[(rows[0], sample)] =
                sum.map_or(f64::NAN, |sum| scale.convert_from_linear(sum));
        }
        diagnostics.record_dropped(
            EntityKind::Gene,
            &file.genes[rows[0]],
            "several rows of this gene were summed",
        );
    }
    parsed.keep_rows(&groups.iter().map(|rows| rows[0]).collect::<Vec<_>>());
}
