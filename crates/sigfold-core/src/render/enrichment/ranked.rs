//! The report of preranked gene-set enrichment analysis.

use sigfold_data::format_truncated_list;
use sigfold_learn::{
    enrichment::{EnrichmentResults, RunningSum, SampleTest},
    screening::MAX_FDR,
};
use sigfold_report::{Block, Summary, Table, row};

use super::{
    TOP_ROW_COUNT,
    figures::{draw_overview, draw_running_sum},
    join_gene_names,
};

/// Builds the summary, which states how many sets are enriched.
pub fn build_summary(results: &EnrichmentResults) -> Summary {
    let iter_significant = || results.rows.iter().filter(|row| row.fdr < MAX_FDR);
    let mut conclusion = format!(
        "{} of {} tests have an FDR below {MAX_FDR} against random gene sets",
        iter_significant().count(),
        results.rows.len()
    );
    if results.rows.iter().any(|row| row.sample_test.is_some()) {
        let confirmed_count = iter_significant().filter(|row| row.is_significant()).count();
        conclusion += &format!("; {confirmed_count} are also significant across samples");
    }
    Summary::new()
        .conclusion(conclusion + ".")
        .field("Gene sets", results.library.names().len())
        .field("Rankings", format_truncated_list(&results.contrast_names, 6))
}

/// Builds the overview, a figure for each of `running_sums`, the tables and the methods text.
pub fn build_blocks(results: &EnrichmentResults, running_sums: &[RunningSum]) -> Vec<Block> {
    let mut blocks: Vec<Block> = vec![draw_overview(results).into()];
    blocks.extend(running_sums.iter().map(|sum| draw_running_sum(results, sum).into()));
    let top_table = add_top_rows(results, Table::new("top_sets", "Top gene sets"), TOP_ROW_COUNT);
    blocks.extend([
        top_table.in_terminal().file_only().into(),
        build_table(results).into(),
        Block::paragraph("These p-values compare a set with random gene sets. The genes of a pathway are correlated, so a small p may not replicate in other patients. Given expression, fdr_samples assesses this: it tests the mean of the set across the samples."),
        Block::methods(format!(
            "{} gene sets were tested by preranked gene-set enrichment analysis, with small p-values from adaptive multilevel sampling, and the Benjamini-Hochberg false discovery rate within each comparison.",
            results.library.names().len()
        )),
        Block::citation("Subramanian A et al. (2005). PNAS 102:15545."),
        Block::citation("Korotkevich G et al. (2021). Fast gene set enrichment analysis. bioRxiv, doi:10.1101/060012."),
    ]);
    blocks
}

/// Builds `enrichment.tsv`, sorted by p-value.
fn build_table(results: &EnrichmentResults) -> Table {
    let rows = &results.rows;
    let table = add_top_rows(results, Table::new("enrichment", "All gene sets"), rows.len())
        .caption("log2_error is the sampling error of log2 p. P-values are truncated at 1e-50.")
        .numbers("es", rows.iter().map(|row| row.enrichment.score))
        .numbers("log2_error", rows.iter().map(|row| row.enrichment.log2_error));
    let table = add_sample_test_column(results, table, "z_samples", |test| test.z);
    add_sample_test_column(results, table, "p_samples", |test| test.p).texts(
        "leading_edge",
        rows.iter().map(|row| join_gene_names(results.library, &row.enrichment.leading_edge)),
    )
}

/// Adds the main columns of the top `row_count` tests to `table`.
fn add_top_rows(results: &EnrichmentResults, table: Table, row_count: usize) -> Table {
    let rows = results.rows.iter().take(row_count).map(|row| {
        let set = &results.library.names()[row.set];
        let contrast = &results.contrast_names[row.contrast];
        row![set, contrast, row.set_size(), row.enrichment.normalised, row.enrichment.p, row.fdr]
    });
    let table = table.header(["set", "contrast", "size", "nes", "p", "fdr"]).rows(rows);
    add_sample_test_column(results, table, "fdr_samples", |test| test.fdr)
}

/// Adds a column of the tests across samples, if there are any.
fn add_sample_test_column(
    results: &EnrichmentResults,
    table: Table,
    name: &str,
    get_value: fn(SampleTest) -> f64,
) -> Table {
    let values = results.rows[..table.row_count()].iter().map(|row| row.sample_test.map(get_value));
    match values.collect::<Option<Vec<f64>>>() {
        Some(values) => table.numbers(name, values),
        None => table,
    }
}
