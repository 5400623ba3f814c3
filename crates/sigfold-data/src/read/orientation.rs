//! Detects the orientation of a matrix.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::LabelledMatrix;
use crate::{barcode::Barcode, gene_ids, names::normalise_key};

/// The sample axis of a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SamplesIn {
    /// A row per sample.
    Rows,
    /// A column per sample.
    Columns,
}

/// Prior information about a matrix.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hints<'a> {
    /// The orientation that the user set, which overrides detection.
    pub samples_in: Option<SamplesIn>,
    /// Ids that may be samples.
    pub samples: &'a [String],
    /// Ids that are genes.
    pub genes: &'a [String],
    /// The required genes, so that a large matrix can be read partially; empty for all genes.
    pub selected_genes: &'a [String],
}

/// Detects the sample axis from the strongest evidence. Returns the axis and the reason, or `None`
/// if there is no evidence.
pub fn detect_orientation(
    matrix: &LabelledMatrix,
    hints: Hints,
) -> Option<(SamplesIn, &'static str)> {
    if let Some(samples_in) = hints.samples_in {
        return Some((samples_in, "set by --samples-in"));
    }
    if let Some(omitted) = &matrix.metadata.omitted {
        return Some(omitted.orientation);
    }
    if let Some(samples_in) = matrix.metadata.samples_in {
        return Some((samples_in, "the format says so"));
    }
    let compare_axes = |score_labels: &dyn Fn(&[String]) -> f64, min_score: f64| {
        let (row_score, column_score) = (score_labels(&matrix.rows), score_labels(&matrix.columns));
        (row_score.max(column_score) > min_score.max(2.0 * row_score.min(column_score)))
            .then_some(row_score > column_score)
    };
    let collect_keys =
        |ids: &[String]| ids.iter().map(|id| normalise_key(id)).collect::<HashSet<String>>();
    let sample_keys = collect_keys(hints.samples);
    let compute_sample_fraction = |labels: &[String]| {
        gene_ids::estimate_fraction(labels, |label| sample_keys.contains(&normalise_key(label)))
    };
    let to_axis = |is_in_rows| if is_in_rows { SamplesIn::Rows } else { SamplesIn::Columns };
    if !sample_keys.is_empty()
        && let Some(is_in_rows) = compare_axes(&compute_sample_fraction, 0.0)
    {
        return Some((to_axis(is_in_rows), "their ids are in the sample table"));
    }
    // Compare counts, since one column called CD4 can be a larger proportion than hundreds of genes
    // among all rows.
    let gene_keys = collect_keys(hints.genes);
    let sufficient_count = 2 * matrix.rows.len().min(matrix.columns.len()) + 1;
    let count_genes = |labels: &[String]| {
        labels
            .iter()
            .filter(|label| gene_keys.contains(&normalise_key(label)))
            .take(sufficient_count)
            .count() as f64
    };
    if !gene_keys.is_empty()
        && let Some(is_in_rows) = compare_axes(&count_genes, 0.0)
    {
        return Some((to_axis(!is_in_rows), "the other labels are genes"));
    }
    if let Some(is_in_rows) =
        compare_axes(&|labels| gene_ids::estimate_fraction(labels, is_sample_id), 0.5)
    {
        return Some((to_axis(is_in_rows), "their ids have the form of sample ids"));
    }
    let header_key = normalise_key(&matrix.row_label_header);
    let is_feature_header = ["gene", "probe", "symbol", "feature", "drug", "compound"]
        .iter()
        .any(|word| header_key.contains(word));
    // The common case avoids the gene table, which is slow to decompress.
    if !(is_feature_header && matrix.rows.len() > matrix.columns.len())
        && let Some(is_in_rows) = compare_axes(&gene_ids::estimate_gene_fraction, 0.3)
    {
        return Some((to_axis(!is_in_rows), "the other labels are genes"));
    }
    is_feature_header.then_some((SamplesIn::Columns, "the corner cell names the rows"))
}

/// Returns whether `id` is a TCGA, GEO, SRA or DepMap accession, or a numbered sample name.
fn is_sample_id(id: &str) -> bool {
    let key = normalise_key(id);
    let stem = key.trim_end_matches(|last: char| last.is_ascii_digit());
    let is_accession = ["gsm", "srr", "err", "ach"].contains(&stem) && key.len() > 6;
    is_accession || ["sample", "patient"].contains(&stem) || Barcode::parse(id).is_some()
}
