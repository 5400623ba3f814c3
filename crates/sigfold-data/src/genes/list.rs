//! A list of genes, given inline or in a file.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Error, ReadContext, Result,
    cell::Decimal,
    gene_ids::is_gene,
    names::normalise_key,
    read::{self, Hints, RawTable, Row},
};

pub(super) const HEADINGS: [&str; 10] = [
    "gene",
    "genes",
    "symbol",
    "genesymbol",
    "hugosymbol",
    "hgncsymbol",
    "genename",
    "geneid",
    "id",
    "x",
];

/// Genes separated by commas, or the path of a list, a table or an expression matrix.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(extend("x-value" = "LIST|FILE"))]
pub struct GeneList(pub String);

impl GeneList {
    /// Reads the genes in input order, without duplicates.
    pub fn read(&self, context: &mut ReadContext) -> Result<Vec<String>> {
        let path = Path::new(&self.0);
        let extensions = [".txt", ".tsv", ".csv", ".gz", ".grp", ".xlsx"];
        let is_path_like =
            extensions.iter().any(|extension| self.0.ends_with(extension)) || self.0.contains('/');
        let mut genes =
            if read::exists(path) && !path.is_dir() || (is_path_like && !self.0.contains(',')) {
                read_gene_file(path, context)?
            } else {
                split_gene_ids(&self.0)
            };
        let mut unique_ids = std::collections::HashSet::new();
        genes.retain(|gene| !read::is_missing(gene) && unique_ids.insert(gene.to_uppercase()));
        if genes.is_empty() {
            let hint = "Give genes separated by commas, or a file with one gene on each line.";
            return Err(Error::new("the gene list is empty", hint).with_location(&self.0));
        }
        Ok(genes)
    }
}

fn split_gene_ids(text: &str) -> Vec<String> {
    let words = text.split([',', ';', ' ', '\t', '\n']).map(|word| word.trim().trim_matches('"'));
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

fn read_gene_file(path: &Path, context: &mut ReadContext) -> Result<Vec<String>> {
    // A file that does not parse as a matrix is a list, whose reader reports any error.
    if read::SourcePath::new(path).path.is_file()
        && let Ok(matrix) = read::read_expression(path, Hints::default(), &mut context.fork())
        && matrix.samples.len() > 3
    {
        context.sources.files.push(path.to_owned());
        return Ok(matrix.genes);
    }
    Ok(GeneList::extract_genes(&RawTable::read_rows(path, context)?))
}

impl GeneList {
    /// Extracts the genes of a list or a table.
    pub(super) fn extract_genes(rows: &[Row]) -> Vec<String> {
        let find_heading = |row: &Row| {
            HEADINGS
                .iter()
                .find_map(|name| row.cells.iter().position(|cell| normalise_key(cell) == *name))
        };
        let collect_column = |rows: &[Row], column: usize| {
            rows.iter().filter_map(|row| row.cells.get(column).cloned()).collect()
        };
        if let Some((row_index, column)) = (0..rows.len().min(10))
            .find_map(|row_index| Some((row_index, find_heading(&rows[row_index])?)))
        {
            return collect_column(&rows[row_index + 1..], column);
        }
        // No gene has a space in its name, so such lines above the list are its title.
        let is_title = |row: &&Row| {
            let words = split_gene_ids(&row.cells.join(" "));
            let is_prose =
                row.cells.iter().any(|cell| cell.contains(' ')) && row.count_used_cells() <= 2;
            is_prose && 2 * words.iter().filter(|word| is_gene(word)).count() <= words.len()
        };
        let title_count = rows.iter().take_while(is_title).count();
        let rows = if title_count < rows.len() { &rows[title_count..] } else { rows };
        // Without a heading, further columns are genes too unless they describe the first.
        let mut other_cells =
            rows.iter().flat_map(|row| &row.cells[1..]).filter(|cell| !cell.is_empty());
        if rows.len() > 1 && other_cells.any(|cell| Decimal::is_number(cell) || !is_gene(cell)) {
            return collect_column(rows, 0);
        }
        rows.iter().flat_map(|row| &row.cells).flat_map(|cell| split_gene_ids(cell)).collect()
    }
}
