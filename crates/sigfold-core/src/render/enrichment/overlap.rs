//! The report of the hypergeometric tests of a gene list.

use sigfold_data::pluralise_count;
use sigfold_learn::{enrichment::Overlaps, screening::MAX_FDR};
use sigfold_report::{Bars, Block, Figure, Summary, Table, row};

use super::{TOP_ROW_COUNT, format_label, join_gene_names};

const MAX_BAR_COUNT: usize = 20;

/// Builds the summary, which states how many sets are over-represented.
pub fn summarise_overlaps(overlaps: &Overlaps) -> Summary {
    let significant_count = overlaps.rows.iter().filter(|row| row.fdr < MAX_FDR).count();
    let sets = pluralise_count(significant_count, "set");
    Summary::new()
        .conclusion(format!("The list overlaps {sets} with an FDR below {MAX_FDR}."))
        .field("Gene sets", overlaps.library.names().len())
}

/// Builds a figure, both tables and the methods text.
pub fn build_overlap_blocks(overlaps: &Overlaps) -> Vec<Block> {
    let Overlaps { library, list_size, rows } = overlaps;
    let iter_top_rows = || rows.iter().take(MAX_BAR_COUNT);
    let bars = Bars::new("−log10 FDR", iter_top_rows().map(|row| format_label(library, row.set)))
        .series("", iter_top_rows().map(|row| -row.fdr.max(1e-300).log10()))
        .reference(-MAX_FDR.log10());
    let figure = Figure::new("overlap", "Sets that overlap the list", bars)
        .caption(format!("The top sets; the line marks an FDR of {MAX_FDR}."))
        .how_to_read("A long bar indicates more overlap than expected for a random list from the background.");
    let top_table = add_top_rows(overlaps, Table::new("top_sets", "Top gene sets"), TOP_ROW_COUNT);
    let table = add_top_rows(overlaps, Table::new("enrichment", "All gene sets"), rows.len())
        .texts("genes", rows.iter().map(|row| join_gene_names(library, &row.genes)));
    vec![
        figure.into(),
        top_table.in_terminal().file_only().into(),
        table.into(),
        Block::methods(format!(
            "The overlap of {list_size} genes with each of {} gene sets was tested by the one-sided hypergeometric test against a background of {} genes, with the Benjamini-Hochberg false discovery rate.",
            rows.len(),
            library.genes().len()
        )),
    ]
}

/// Adds the main columns of the top `row_count` tests to `table`.
fn add_top_rows(overlaps: &Overlaps, table: Table, row_count: usize) -> Table {
    let library = overlaps.library;
    let rows = overlaps.rows.iter().take(row_count).map(|row| {
        let (name, size) = (&library.names()[row.set], library.get_members(row.set).len());
        row![name, size, row.genes.len(), row.expected, row.fold_enrichment(), row.p, row.fdr]
    });
    table.header(["set", "size", "overlap", "expected", "fold", "p", "fdr"]).rows(rows)
}
