//! The tables, figures and text of gene-set enrichment.

mod figures;
mod overlap;
mod ranked;

pub use overlap::{build_overlap_blocks, summarise_overlaps};
pub use ranked::{build_blocks, build_summary};
use sigfold_learn::enrichment::Library;

/// The number of rows of the table `top_sets`.
const TOP_ROW_COUNT: usize = 10;

/// Formats a set's name for a figure, without a prefix common to all sets, such as `HALLMARK_`.
fn format_label(library: &Library, set: usize) -> String {
    let prefix = library.names()[0].split_inclusive('_').next().unwrap_or_default();
    let is_common =
        prefix.ends_with('_') && library.names().iter().all(|name| name.starts_with(prefix));
    library.names()[set][if is_common { prefix.len() } else { 0 }..].replace('_', " ")
}

fn join_gene_names(library: &Library, genes: &[usize]) -> String {
    genes.iter().map(|&gene| library.genes()[gene].as_str()).collect::<Vec<_>>().join(",")
}
