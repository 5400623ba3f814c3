//! The sensitivity of a model's scores to unmeasured genes.

use sigfold_learn::evaluation::MissingGeneSensitivity;
use sigfold_report::{Block, Table, row};

/// Builds `missing_genes.tsv`.
pub fn build_missing_gene_table(sensitivity: &MissingGeneSensitivity) -> Block {
    let MissingGeneSensitivity { gene_count, sample_count, agreements } = sensitivity;
    let caption = format!(
        "The rank correlation of {sample_count} samples' scores with and without a random subset of the model's {gene_count} genes, over {} draws.",
        MissingGeneSensitivity::TRIAL_COUNT
    );
    Table::new("missing_genes", "Sensitivity to missing genes")
        .header(["genes_missing", "mean_spearman", "least_spearman"])
        .rows(agreements.iter().map(|entry| row![entry.missing_count, entry.mean, entry.min]))
        .caption(caption)
        .into()
}
