//! The distribution that a model expects: its scale, and each gene's mean and standard deviation.

mod shift;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use shift::{Deviation, MIN_REFERENCE_GENE_COUNT, ReferenceGeneDistribution};
use sigfold_data::Scale;
use sigfold_stats::{Matrix, simd::Moments, summary};

/// A model with more genes includes its reference genes, so its own shift is not estimated.
const MAX_SHIFT_GENE_COUNT: usize = 512;
/// In real cohorts a platform shift gives a root-mean-square z of 2 or more, and samples from the
/// same platform stay under 1.6.
const MIN_RMS_Z_LIMIT: f64 = 1.8;

/// The distribution of a model's genes in a cohort, in the order of the scorer's genes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TrainingDistribution {
    /// The scale of the cohort's file. Counts and linear values were used as log2(x + 1), counts
    /// after scaling to a million; other logarithms were converted to base 2.
    pub scale: Scale,
    /// A sample whose root-mean-square z over the genes is above this gets no score.
    pub drift_limit: f64,
    /// The minimum standard deviation of a z-score. A gene that is nearly always zero
    /// would otherwise make any sample that expresses it an outlier.
    pub least_sd: f64,
    /// Each gene's mean. A model that was defined without a cohort has none.
    pub means: Vec<f64>,
    /// Each gene's standard deviation; 0 if it is constant or not measured.
    pub sds: Vec<f64>,
    /// For counts, the genes over which a sample's total is summed; if none, all of its genes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub library_genes: Vec<String>,
    /// Their proportions of all training reads, which show how much of the total a file lacks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub library_shares: Vec<f64>,
    /// The standard deviation, between samples, of the median difference of the genes from their means.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shift_sd: Option<f64>,
    /// Stable genes, used to detect another unit or platform.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reference: Option<Box<ReferenceGeneDistribution>>,
}

impl TrainingDistribution {
    /// Creates a distribution that has a `scale` but no gene statistics.
    pub fn from_scale(scale: Scale) -> Self {
        Self {
            scale,
            drift_limit: MIN_RMS_Z_LIMIT,
            least_sd: 0.0,
            means: Vec::new(),
            sds: Vec::new(),
            library_genes: Vec::new(),
            library_shares: Vec::new(),
            shift_sd: None,
            reference: None,
        }
    }

    /// Estimates the distribution of a cohort. `read_gene` writes one gene's values in all samples.
    pub fn new(
        scale: Scale,
        [gene_count, sample_count]: [usize; 2],
        read_gene: impl Fn(usize, &mut [f64]),
    ) -> Self {
        let mut values = vec![0.0; sample_count];
        let moments = (0..gene_count).map(|gene| {
            read_gene(gene, &mut values);
            Moments::from_values(&values)
        });
        let (means, sds): (Vec<f64>, Vec<f64>) = moments
            .map(|moments| (if moments.n > 0 { moments.mean } else { 0.0 }, moments.sd))
            .unzip();
        let positive_sds: Vec<f64> = sds.iter().copied().filter(|&sd| sd > 0.0).collect();
        let min_sd = (summary::compute_median(&positive_sds).unwrap_or_default() / 2.0).max(1e-6);
        let mut distribution = Self { least_sd: min_sd, means, sds, ..Self::from_scale(scale) };

        let mut squares = vec![(0.0, 0.0); sample_count];
        for gene in 0..gene_count {
            read_gene(gene, &mut values);
            for ((sum, count), &value) in
                squares.iter_mut().zip(&values).filter(|(_, value)| !value.is_nan())
            {
                (*sum, *count) = (*sum + distribution.compute_squared_z(gene, value), *count + 1.0);
            }
        }
        let rms_z_scores: Vec<f64> = squares
            .iter()
            .filter(|entry| entry.1 > 0.0)
            .map(|(sum, count)| f64::sqrt(sum / count))
            .collect();
        let empirical_limit =
            1.15 * summary::compute_quantile(&rms_z_scores, 0.99).unwrap_or_default();
        // Few genes, or means from few samples, give large values by chance.
        let chance_limit = (1.0 + 4.0 / (positive_sds.len().max(1) as f64).sqrt())
            * (1.0 + 3.0 / sample_count as f64);
        distribution.drift_limit = MIN_RMS_Z_LIMIT.max(empirical_limit).max(chance_limit);

        if gene_count <= MAX_SHIFT_GENE_COUNT {
            let mut values = Matrix::zeros(gene_count, sample_count);
            (0..gene_count).for_each(|gene| read_gene(gene, values.row_mut(gene)));
            let compute_shift = |sample: usize| {
                summary::compute_median(
                    &distribution.compute_differences(values.rows().map(|gene| gene[sample])),
                )
            };
            let shifts: Vec<f64> = (0..sample_count).filter_map(compute_shift).collect();
            distribution.shift_sd = summary::compute_sd(&shifts)
                .map(|sd| sd * (1.0 + 3.0 / sample_count as f64))
                .filter(|sd| sd.is_finite());
        }
        distribution
    }

    /// Computes one sample's differences from the means, in the genes that vary and are measured.
    pub(crate) fn compute_differences(&self, values: impl Iterator<Item = f64>) -> Vec<f64> {
        let varying = values.zip(&self.means).zip(&self.sds).filter(|(_, sd)| **sd > 0.0);
        varying
            .map(|((value, mean), _)| value - mean)
            .filter(|difference| !difference.is_nan())
            .collect()
    }

    /// The ids of the reference genes, if any.
    pub(crate) fn get_reference_genes(&self) -> &[String] {
        self.reference.as_ref().map_or(&[], |reference| &reference.genes)
    }

    /// Computes the root-mean-square z of one sample over its measured genes; 0 if there are none.
    pub fn compute_rms_z(&self, values: &[f64]) -> f64 {
        let squares = (0..self.means.len()).map(|gene| self.compute_squared_z(gene, values[gene]));
        let (sum, count) = squares
            .filter(|square| !square.is_nan())
            .fold((0.0, 0.0), |(sum, count), square| (sum + square, count + 1.0));
        if count > 0.0 { f64::sqrt(sum / count) } else { 0.0 }
    }

    pub(crate) fn has_shape(&self, gene_count: usize) -> bool {
        [self.means.len(), self.sds.len()] == [gene_count; 2]
            && self.library_genes.len() == self.library_shares.len()
            && self
                .reference
                .as_ref()
                .is_none_or(|reference| reference.platform.has_shape(reference.genes.len()))
    }

    fn compute_squared_z(&self, gene: usize, value: f64) -> f64 {
        ((value - self.means[gene]) / self.sds[gene].max(self.least_sd)).powi(2)
    }
}
