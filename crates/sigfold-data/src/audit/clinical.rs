//! Rows of expression that duplicate columns of the sample tables.

use std::collections::{HashMap, HashSet};

use crate::{
    RawExpression,
    design::Design,
    gene_ids::clinical::{add_neighbouring_columns, is_known_gene},
};

/// Returns the non-gene rows that are also columns of the sample tables of `design`, with the
/// other clinical columns of a table that has such rows or `restating_rows`.
pub fn find_table_columns(
    file: &RawExpression,
    restating_rows: &[usize],
    design: &Design,
) -> Vec<usize> {
    let ids = &file.genes;
    let collect_names = |names: &mut dyn Iterator<Item = &str>| -> HashSet<String> {
        names.map(str::to_lowercase).collect()
    };
    let find_rows = |names: HashSet<String>| -> Vec<usize> {
        (0..ids.len()).filter(|&row| names.contains(&ids[row].to_lowercase())).collect()
    };
    let mut rows =
        find_rows(collect_names(&mut design.table.columns().iter().map(|column| column.name())));
    // If the expression is itself a sample table, only the columns that flags name are evidence.
    if 2 * rows.len() > ids.len() {
        rows = find_rows(collect_names(&mut design.used_columns.iter().map(String::as_str)));
    }
    rows.retain(|&row| has_table_values(file, row, design));
    rows.extend(restating_rows);
    rows.retain(|&row| !is_known_gene(&ids[row]));
    add_neighbouring_columns(ids, rows)
}

/// Whether a row duplicates the column of the same name. The protein `ER` and ER status differ.
fn has_table_values(file: &RawExpression, row: usize, design: &Design) -> bool {
    let Some(numbers) =
        design.table.find_column(&file.genes[row]).and_then(|column| column.parse_numbers().ok())
    else {
        return false;
    };
    let table_values: HashMap<&String, f64> = design.table.samples().iter().zip(numbers).collect();
    let pairs = file
        .samples
        .iter()
        .zip(file.values.row(row))
        .filter_map(|(id, value)| Some(table_values.get(id)? - value));
    let differences: Vec<f64> = pairs.filter(|difference| !difference.is_nan()).collect();
    2 * differences.iter().filter(|&&difference| difference == 0.0).count() > differences.len()
}
