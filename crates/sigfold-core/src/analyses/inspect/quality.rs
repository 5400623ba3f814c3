//! Describes an expression matrix, with its outlier and near-duplicate samples.

use serde_json::json;
use sigfold_data::{ReadContext, Scale, Table, genes, read::ParsedExpression};
use sigfold_learn::quality::{
    DuplicateSearch, MAX_COMPARED_SAMPLE_COUNT, OUTLIER_Z, SampleQuality, SampleSimilarity,
    assess_sample_quality, compare_samples, subsample_log_values,
};
use sigfold_report::{Block, Figure, Layer, Table as ReportTable, Xy, row};

use super::{FileSummary, Inspect, kinds::add_id_type};
use crate::{Result, render::components::draw_pca};

/// The number of genes, evenly spaced over the sorted ids, used to assess each sample.
const SAMPLED_GENE_COUNT: usize = 1000;

impl Inspect {
    pub(super) fn describe_expression(
        &self,
        mut parsed: ParsedExpression,
        is_detailed: bool,
        file_summary: &mut FileSummary,
        read_context: &mut ReadContext,
    ) -> Result<()> {
        parsed.drop_housekeeping(&mut read_context.diagnostics);
        let ParsedExpression { raw: file, metadata, samples_in } = &parsed;
        let has_genes = genes::estimate_gene_fraction(&file.genes) > 0.3
            || metadata.samples_in.is_some()
            || genes::detect_id_type(&file.genes).0 != "unknown";
        file_summary.add_field("kind", if has_genes { "expression" } else { "matrix" });
        file_summary.add_field("format", metadata.format.describe());
        metadata.layout.inspect(|&layout| file_summary.add_field("layout", layout));
        file_summary.add_field("n_genes", file.genes.len());
        file_summary.add_field("n_samples", file.samples.len());
        file_summary.add_field_with_reason("samples_in", json!(samples_in.0), samples_in.1);
        add_id_type(&file.genes, file_summary);
        let scale = match parsed.resolve_scale(self.reading.scale) {
            Ok((scale, reason)) => {
                file_summary.add_field_with_reason("scale", json!(scale), reason);
                scale
            }
            Err(error) => {
                file_summary.add_field("scale", "ambiguous");
                read_context.diagnostics.add_warning(error.to_string());
                Scale::Log2
            }
        };
        file_summary.add_field(
            "n_missing",
            file.values.values().iter().filter(|value| !value.is_finite()).count(),
        );
        let groups = genes::group_rows_by_id(&file.genes);
        file_summary.add_field("n_duplicate_ids", file.genes.len() - groups.len());
        file_summary
            .add_field("first_samples", file.samples.iter().take(3).cloned().collect::<Vec<_>>());

        let platform = self.reading.read_probes(read_context)?;
        let file =
            parsed.resolve(Some(scale), platform.as_ref(), &mut read_context.diagnostics)?.raw;
        let table = Table::read(&self.samples, &file.samples, read_context)?;
        if !self.samples.is_empty() {
            let iter_id_columns = || table.columns().iter().filter(|column| column.is_id_column());
            let joined_count =
                iter_id_columns().map(|column| column.labels().flatten().count()).min();
            file_summary.add_field("n_samples_joined", joined_count.unwrap_or(0));
        }
        let log_values = subsample_log_values(
            &file,
            scale,
            if is_detailed { 10 * SAMPLED_GENE_COUNT } else { SAMPLED_GENE_COUNT },
        );
        if let Some(qualities) = assess_sample_quality(&log_values) {
            let outliers =
                file.samples.iter().zip(&qualities).filter(|(_, quality)| quality.is_outlier);
            file_summary
                .add_field("outliers", outliers.map(|(id, _)| id.as_str()).collect::<Vec<_>>());
            if is_detailed {
                let blocks = build_outlier_blocks(
                    &file.samples,
                    &qualities,
                    log_values.row_count(),
                    file_summary,
                );
                file_summary.blocks.extend(blocks);
            }
        }
        if is_detailed {
            self.describe_similarity(&table, &compare_samples(&log_values), file_summary)?;
        }
        Ok(())
    }

    /// Adds the principal components and the near duplicates, from the most variable genes.
    fn describe_similarity(
        &self,
        table: &Table,
        similarity: &SampleSimilarity,
        file_summary: &mut FileSummary,
    ) -> Result<()> {
        let (samples, requested_column) = (
            table.samples(),
            self.batch.as_ref().map(|name| table.require_column(name, "--batch")),
        );
        let batch = requested_column.transpose()?.or_else(|| table.find_column("batch"));
        let groups: Vec<&str> = batch
            .iter()
            .flat_map(|column| column.labels())
            .map(Option::unwrap_or_default)
            .collect();
        let title = batch.map_or(String::new(), |column| format!("By {}", column.name()));
        if let Some(pca) = &similarity.pca {
            let panel = draw_pca(&title, pca, samples, &groups);
            let figure =
                Figure::new(file_summary.qualify_name("pca"), "Principal components", panel)
                    .caption(format!(
                        "The log expression of {} of the most variable genes.",
                        similarity.gene_count
                    ))
                    .how_to_read(
                        "Clustering by batch, or isolated samples, can bias every analysis.",
                    );
            file_summary.blocks.push(figure.into());
        }
        let replicates = match &similarity.duplicates {
            DuplicateSearch::Completed(pairs) => pairs,
            DuplicateSearch::TooFewValues => return Ok(()),
            DuplicateSearch::TooManySamples => {
                let reason = format!("over {MAX_COMPARED_SAMPLE_COUNT} samples");
                file_summary.add_field_with_reason("near_duplicates", "not searched", &reason);
                return Ok(());
            }
        };
        let get_ids = |indices: [usize; 2]| indices.map(|index| samples[index].as_str());
        let rows = replicates
            .iter()
            .map(|pair| row![get_ids(pair.indices)[0], get_ids(pair.indices)[1], pair.correlation]);
        let duplicate_table = ReportTable::new(file_summary.qualify_name("near_duplicates"), "Near-duplicate samples")
            .header(["sample", "other", "correlation"])
            .rows(rows)
            .caption("Pairs far more correlated than each is with its other neighbours. Every analysis counts such a pair as one patient.");
        let pairs: Vec<String> =
            replicates.iter().map(|pair| get_ids(pair.indices).join(" ≈ ")).collect();
        file_summary.blocks.push(
            if pairs.is_empty() { duplicate_table.file_only() } else { duplicate_table }.into(),
        );
        file_summary.add_field("near_duplicates", pairs);
        Ok(())
    }
}

/// Builds the figure and the table of each sample's quality over `gene_count` genes.
fn build_outlier_blocks(
    samples: &[String],
    qualities: &[SampleQuality],
    gene_count: usize,
    file_summary: &FileSummary,
) -> [Block; 2] {
    let (means, correlations): (Vec<f64>, Vec<f64>) =
        qualities.iter().map(|quality| (quality.mean, quality.correlation)).unzip();
    let table = ReportTable::new(file_summary.qualify_name("samples"), "Samples")
        .texts("sample", samples)
        .numbers("mean_log", &means)
        .numbers("correlation", &correlations)
        .numbers("share_missing", qualities.iter().map(|quality| quality.missing_proportion))
        .column("outlier", qualities.iter().map(|quality| quality.is_outlier));
    let outliers = samples.iter().enumerate().filter(|&(index, _)| qualities[index].is_outlier);
    let points = Layer::points(&means, &correlations).tooltips(samples).labels(outliers);
    let plot = Xy::new("Mean log expression", "Correlation with the mean profile").layer(points);
    let figure = Figure::new(file_summary.qualify_name("outliers"), "Sample means and correlations", plot)
        .caption(format!("Over {gene_count} genes. Labelled samples lie more than {OUTLIER_Z} robust standard deviations from the rest."))
        .how_to_read("Low values suggest a failed assay or another tissue. No sample is removed.");
    [figure.into(), table.file_only().into()]
}
