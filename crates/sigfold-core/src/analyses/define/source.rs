//! Reads a published signature.

mod ratios;

use std::{collections::BTreeMap, path::Path};

use sigfold_data::{
    Diagnostics, ReadContext, format_truncated_list,
    genes::{GeneList, GeneSet, GeneSets, is_gene},
    read::{RawTable, is_missing},
    table::{find_column, normalise_key},
};
use sigfold_learn::definition::PublishedSignature;

use crate::{Error, Result};

const WEIGHT_NAMES: [&str; 6] =
    ["weight", "weights", "coefficient", "coefficients", "coef", "beta"];
const GENE_NAMES: [&str; 5] = ["gene", "genes", "symbol", "genesymbol", "genename"];

/// Reads the signature at `path`.
pub fn read_signature(
    path: &Path,
    weight_column: Option<&str>,
    read_context: &mut ReadContext,
) -> Result<PublishedSignature> {
    let file_name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = file_name.split('.').next().unwrap_or_default().to_owned();
    if [".gmt", ".gmx"].iter().any(|extension| file_name.to_lowercase().contains(extension)) {
        return Ok(PublishedSignature::GeneSets(GeneSets::read(path, read_context)?.0));
    }
    if RawTable::read_rows(path, read_context)?
        .iter()
        .all(|row| row.cells.iter().filter(|cell| !cell.is_empty()).count() <= 1)
    {
        let genes = GeneList(path.display().to_string()).read(read_context)?;
        return Ok(PublishedSignature::GeneSets(vec![GeneSet {
            name,
            description: String::new(),
            genes,
        }]));
    }
    parse_weight_table(
        name,
        RawTable::read(path, read_context)?,
        weight_column,
        &mut read_context.diagnostics,
    )
}

fn parse_weight_table(
    name: String,
    mut table: RawTable,
    weight_column: Option<&str>,
    diagnostics: &mut Diagnostics,
) -> Result<PublishedSignature> {
    let header = table.header.cells.clone();
    // A table without a header starts with a gene and its weight.
    if header.iter().any(|cell| !is_missing(cell) && table.decimal.parse_number(cell).is_some()) {
        table.rows.insert(0, table.header.clone());
    }
    let find_named_column =
        |names: &[&str]| header.iter().position(|cell| names.contains(&&*normalise_key(cell)));
    let count_genes = |&column: &usize| {
        table
            .iter_column(column)
            .filter(|cell| table.decimal.parse_number(cell).is_none() && is_gene(cell))
            .count()
    };
    let gene_column = find_named_column(&GENE_NAMES)
        .or_else(|| (0..header.len()).rev().max_by_key(count_genes))
        .unwrap_or_default();
    let has_numbers = |&column: &usize| {
        table
            .iter_column(column)
            .any(|cell| table.decimal.parse_number(cell).is_some_and(f64::is_finite))
    };
    let numeric_columns: Vec<usize> =
        (0..header.len()).filter(|&column| column != gene_column).filter(has_numbers).collect();
    let weight_index = match (weight_column, find_named_column(&WEIGHT_NAMES), &numeric_columns[..])
    {
        (Some(name), ..) => {
            find_column(&header, name).map_err(|error| error.with_location("--weight"))?
        }
        (None, Some(column), _) | (None, None, &[column]) => column,
        (None, None, []) => {
            let hint = "Give each gene's weight as a plain number, without its interval; gene sets go in a .gmt file.";
            return Err(Error::input(&table.name, "no column holds numbers", hint));
        }
        _ => {
            let problem = format!(
                "it is not clear which of {} has the weights",
                format_truncated_list(&header, 8)
            );
            return Err(Error::input(
                &table.name,
                problem,
                "Name the column with --weight; gene sets go in a .gmt file.",
            ));
        }
    };
    let is_ratio = ratios::is_ratio_column(
        &table,
        weight_index,
        weight_column.is_some() || find_named_column(&WEIGHT_NAMES).is_some(),
    )?;
    let (mut intercept, mut terms) = (0.0, BTreeMap::new());
    for (row, gene) in table.iter_column(gene_column).enumerate() {
        let value = table.parse_number(row, weight_index)?;
        let weight = if is_ratio { value.ln() } else { value };
        let reject_row = |problem: &str, hint: &str| {
            Err(Error::input(table.format_location(row, weight_index), problem, hint))
        };
        match normalise_key(gene).as_str() {
            // Published tables list their reference genes with the weight NA.
            _ if !is_missing(gene)
                && table.rows[row].cells[weight_index].eq_ignore_ascii_case("NA") =>
            {
                diagnostics.record_dropped(
                    sigfold_data::EntityKind::Gene,
                    gene,
                    "its weight is NA",
                );
                diagnostics
                    .add_warning(format!("{}: genes whose weight is NA are excluded.", table.name));
            }
            _ if !weight.is_finite() || is_missing(gene) => {
                return reject_row(
                    "the row lacks a gene or a weight",
                    "Fill it in, or remove the row.",
                );
            }
            "intercept" | "constant" => intercept = weight,
            _ if terms.insert(gene.to_uppercase(), weight).is_some() => {
                return reject_row(
                    &format!("{gene} has a second weight"),
                    "Keep one row for each gene.",
                );
            }
            _ => {}
        }
    }
    for (gene, _) in terms.extract_if(.., |_, weight| *weight == 0.0) {
        diagnostics.record_dropped(sigfold_data::EntityKind::Gene, &gene, "its weight is 0");
        diagnostics.add_note(format!("{}: genes whose weight is 0 are excluded.", table.name));
    }
    if terms.is_empty() {
        return Err(Error::input(
            &table.name,
            "no gene has a weight",
            "Give a row for each gene, with its weight.",
        ));
    }
    let derivation = if is_ratio { "the logarithms of" } else { "those of" };
    diagnostics.add_note(format!(
        "{}: the weights are {derivation} column {}, and apply to log2 expression.",
        table.name,
        weight_index + 1
    ));
    Ok(PublishedSignature::Weights { name, intercept, weights: terms })
}
