//! One sample's values as a model expects them: converted, normalised and corrected for its batch.

use sigfold_data::{Conversion, Normalise, Scale};
use sigfold_stats::rank;

use super::{MIN_COVERAGE, Predictor};

/// The proportion of the training reads that a total must cover; less would shift every gene.
const MIN_LIBRARY_PROPORTION: f64 = 0.95;
/// Percentiles among this many genes are stable.
const MIN_RANKED_GENE_COUNT: usize = 200;

/// A converted sample.
pub struct ConvertedSample {
    /// The values of the scorer's genes.
    pub values: Vec<f64>,
    /// The values of the reference genes.
    pub reference_values: Vec<f64>,
    /// Whether enough genes are measured to normalise it.
    pub is_normalised: bool,
}

impl Predictor<'_> {
    /// Converts the file's `column` of one sample from `scale`.
    pub(super) fn convert_sample(
        &self,
        column: &[f64],
        sample: usize,
        scale: Scale,
    ) -> ConvertedSample {
        let (model, gene_mapping) = (self.model, &*self.gene_mapping);
        if model.scorer.uses_percentiles() {
            return self.convert_to_percentiles(column, scale);
        }
        let (total, library_coverage) =
            if scale == Scale::Counts { self.sum_counts(column) } else { (1e6, 1.0) };
        // Published weights apply to log values as provided, whatever their offset.
        let skips_conversion = model.expected_distribution().means.is_empty() && scale.is_logged();
        let target = if skips_conversion { scale } else { model.expected_distribution().scale };
        let conversion = Conversion::new(scale, target).with_total(total);
        let read_gene = |rows: &Vec<usize>| conversion.merge(rows.iter().map(|&row| column[row]));

        let mut is_normalised = library_coverage >= MIN_LIBRARY_PROPORTION;
        let mut values: Vec<f64> = match &model.normaliser {
            None => gene_mapping.rows.iter().map(read_gene).collect(),
            Some(normaliser) => {
                let mut normaliser_values: Vec<f64> =
                    gene_mapping.normalising_rows.iter().map(read_gene).collect();
                let measured_count =
                    normaliser_values.iter().filter(|value| !value.is_nan()).count();
                is_normalised |= normaliser.kind == Normalise::Ranks;
                is_normalised &=
                    measured_count as f64 >= MIN_COVERAGE * normaliser_values.len() as f64;
                normaliser.apply(&mut normaliser_values);
                gene_mapping
                    .normaliser_indices
                    .iter()
                    .map(|index| index.map_or(f64::NAN, |index| normaliser_values[index]))
                    .collect()
            }
        };
        let reference_values = values.split_off(gene_mapping.importances.len());
        if let Some(batch) = self.get_batch(sample) {
            batch.apply(&mut values);
        }
        ConvertedSample { values, reference_values, is_normalised }
    }

    fn convert_to_percentiles(&self, column: &[f64], scale: Scale) -> ConvertedSample {
        let (percentiles, ranked_count) = match scale {
            Scale::Ct => {
                rank::compute_percentiles(&Vec::from_iter(column.iter().map(|value| -value.abs())))
            }
            _ => rank::compute_percentiles(column),
        };
        let identity = Conversion::new(Scale::Log2, Scale::Log2);
        let read_gene =
            |rows: &Vec<usize>| identity.merge(rows.iter().map(|&row| percentiles[row]));
        ConvertedSample {
            values: self.gene_mapping.rows[..self.gene_mapping.importances.len()]
                .iter()
                .map(read_gene)
                .collect(),
            reference_values: Vec::new(),
            is_normalised: ranked_count >= MIN_RANKED_GENE_COUNT,
        }
    }

    /// Returns a sample's total count, and the proportion of the training reads that it covers.
    fn sum_counts(&self, counts: &[f64]) -> (f64, f64) {
        if self.gene_mapping.library_rows.is_empty() {
            return (counts.iter().map(|count| count.max(0.0)).sum(), 1.0);
        }
        let (mut total, mut proportion) = (0.0, 0.0);
        for (rows, gene_proportion) in self
            .gene_mapping
            .library_rows
            .iter()
            .zip(&self.model.expected_distribution().library_shares)
        {
            rows.iter().for_each(|&row| total += counts[row].max(0.0));
            proportion +=
                if rows.iter().any(|&row| !counts[row].is_nan()) { *gene_proportion } else { 0.0 };
        }
        (total, proportion)
    }
}
