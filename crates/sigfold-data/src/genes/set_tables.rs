//! Gene sets in tabular form: a row for each set and gene, or a membership matrix.

use std::collections::HashMap;

use super::{GeneSets, sets::GeneSet};
use crate::{
    gene_ids::{is_gene, strip_zero_fraction},
    names::{has_word, normalise_key},
    read::{Row, id_columns::is_row_number_column},
};

const SET_KEYS: &str = "gsname geneset set setname pathway signature term module";
const GENE_KEYS: &str = "genesymbol symbol gene genes geneid entrezgene ncbigene";

/// Reads the sets of such a table. Otherwise only removes row numbers and the `.0` of Entrez ids.
pub fn read_sets(rows: &mut [Row]) -> Option<GeneSets> {
    if let Some(sets) = read_memberships(rows) {
        return Some(sets);
    }
    let (header, body) = rows.split_first()?;
    if is_row_number_column(&header.cells[0], body.iter().map(|row| row.cells[0].as_str()))
        && rows.iter().all(|row| row.count_used_cells() > 1)
    {
        rows.iter_mut().for_each(|row| drop(row.cells.remove(0)));
    }
    for cell in rows.iter_mut().flat_map(|row| &mut row.cells) {
        cell.truncate(strip_zero_fraction(cell).len());
    }
    let find_column = |keys: &str| {
        keys.split(' ')
            .find_map(|name| rows[0].cells.iter().position(|cell| normalise_key(cell) == name))
    };
    if let Some(columns) = find_column(SET_KEYS).zip(find_column(GENE_KEYS))
        && rows.iter().all(|row| row.count_used_cells() <= rows[0].count_used_cells())
    {
        return Some(group_rows(&rows[1..], columns)).filter(|sets| !sets.0.is_empty());
    }
    if !rows.iter().all(|row| row.count_used_cells() == 2 && !row.cells[0].is_empty()) {
        return None;
    }
    // Without known headings, the column of sets is identified by its repeated values.
    let has_header = !is_gene(&rows[0].cells[1]) && rows.get(1)?.cells[0] != rows[0].cells[0];
    let sets = group_rows(&rows[usize::from(has_header)..], (0, 1));
    (2 * sets.0.len() < rows.len()).then_some(sets)
}

/// Groups the rows by set. A cell may list several genes.
fn group_rows(rows: &[Row], (set_column, gene_column): (usize, usize)) -> GeneSets {
    let mut sets: Vec<(&String, Vec<String>)> = Vec::new();
    let mut indices = HashMap::new();
    for row in rows {
        let Some((name, genes)) = row.cells.get(set_column).zip(row.cells.get(gene_column)) else {
            continue;
        };
        let index = *indices.entry(name).or_insert(sets.len());
        sets.extend((index == sets.len()).then(|| (name, Vec::new())));
        sets[index].1.extend(genes.split([',', ';', '/']).map(|gene| gene.trim().to_owned()));
    }
    let create_set = |(name, genes): (&String, Vec<String>)| {
        GeneSet::new(name.clone(), String::new(), genes.into_iter())
    };
    GeneSets(sets.into_iter().map(create_set).collect())
}

/// Reads genes × sets with 1 or `TRUE` for a member.
fn read_memberships(rows: &[Row]) -> Option<GeneSets> {
    let (header, body) = rows.split_first()?;
    let is_flag = |cell: &String| has_word("0 1 0.0 1.0 true false", &cell.to_lowercase());
    let has_flags = |row: &Row| {
        row.count_used_cells() == header.count_used_cells()
            && row.cells[1..row.count_used_cells()].iter().all(is_flag)
    };
    if header.count_used_cells() < 2 || body.is_empty() || !body.iter().all(has_flags) {
        return None;
    }
    let create_set = |column: usize| {
        let members = body.iter().filter(|row| row.cells[column].starts_with(['1', 't', 'T']));
        let genes = members.map(|row| row.cells[0].clone());
        GeneSet::new(header.cells[column].clone(), String::new(), genes)
    };
    Some(GeneSets((1..header.count_used_cells()).map(create_set).collect()))
}
