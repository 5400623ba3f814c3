//! Fitted loadings, and the scores and subtype derived from a sample's projection onto them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sigfold_data::Scale;
use sigfold_stats::{Matrix, correlation::compute_pearson, nmf::project};

use super::linear::LinearModel;
use crate::{Detail, SampleScores, Scorer};

/// Non-negative signatures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Signatures {
    /// The targets and the selected genes.
    pub genes: Vec<String>,
    /// The targets.
    pub targets: Vec<String>,
    /// The logarithmic scale from which values are converted to the linear one.
    pub scale: Scale,
    /// The divisor of each gene's linear value.
    pub units: Vec<f64>,
    /// The name of each signature.
    pub names: Vec<String>,
    /// For each signature, each gene's loading. A signature's mean in the training samples is 1.
    pub loadings: Vec<Vec<f64>>,
    /// The signatures' means and standard deviations, and each outcome's regression on them.
    #[serde(flatten)]
    pub sums: LinearModel,
    /// The subtypes.
    pub subtypes: Vec<Subtype>,
}

/// One subtype.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Subtype {
    /// Named after its highest signature.
    pub name: String,
    /// The subtype's mean standardised signatures, standardised again.
    pub centroid: Vec<f64>,
}

/// Finds the subtype whose centroid correlates best with one sample's standardised signatures.
fn find_nearest<'a>(subtypes: &'a [Subtype], profile: &[f64]) -> Option<&'a Subtype> {
    let correlate_centroid =
        |subtype: &'a Subtype| Some((subtype, compute_pearson(&subtype.centroid, profile)?));
    subtypes
        .iter()
        .filter_map(correlate_centroid)
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .map(|entry| entry.0)
}

/// Computes each signature's proportion of the total loading of `gene`.
pub fn compute_proportions(loadings: &[Vec<f64>], gene: usize) -> Vec<f64> {
    let total = loadings.iter().map(|signature| signature[gene]).sum::<f64>();
    loadings.iter().map(|signature| signature[gene] / total.max(f64::MIN_POSITIVE)).collect()
}

impl Signatures {
    /// Projects one sample's working-scale `values` onto the loadings; NaN if all are missing.
    pub fn project(&self, values: &[f64]) -> Vec<f64> {
        if values.iter().all(|value| value.is_nan()) {
            return vec![f64::NAN; self.loadings.len()];
        }
        let linear = values
            .iter()
            .zip(&self.units)
            .map(|(&value, unit)| self.scale.invert_log(value) / unit);
        project(&self.loadings, &linear.collect::<Vec<_>>())
    }

    /// Converts one sample's `signatures` to z-scores; 0 for a signature with zero variance.
    pub fn standardise(&self, signatures: &[f64]) -> Vec<f64> {
        let moments = self.sums.means.iter().zip(&self.sums.sds);
        let compute_z_score = |(value, (mean, &sd)): (&f64, (&f64, &f64))| {
            if sd > 0.0 { (value - mean) / sd } else { 0.0 }
        };
        signatures.iter().zip(moments).map(compute_z_score).collect()
    }

    /// Converts `scores` (signatures × samples) to z-scores (samples × signatures).
    pub fn compute_profiles(&self, scores: &Matrix) -> Matrix {
        let standardise_sample = |sample: usize| self.standardise(&scores.column(sample));
        Matrix::from_rows(self.names.len(), (0..scores.column_count()).map(standardise_sample))
    }

    /// Returns the name of the subtype with the nearest centroid.
    pub fn assign_subtype(&self, signatures: &[f64]) -> Option<&str> {
        Some(&find_nearest(&self.subtypes, &self.standardise(signatures))?.name)
    }
}

impl Scorer for Signatures {
    fn genes(&self) -> &[String] {
        &self.genes
    }

    /// Returns each gene's fitted mean, since under this loss influence grows with abundance.
    fn compute_gene_importances(&self) -> Vec<f64> {
        let sum_loadings =
            |gene: usize| self.loadings.iter().map(|signature| signature[gene]).sum::<f64>();
        (0..self.genes.len()).map(|gene| sum_loadings(gene).max(f64::MIN_POSITIVE)).collect()
    }

    fn score(&self, values: &[f64]) -> SampleScores {
        let signatures = self.project(values);
        let mut details: Vec<Detail> = signatures.iter().copied().map(Detail::Number).collect();
        if !self.subtypes.is_empty() {
            details.push(Detail::Label(self.assign_subtype(&signatures).map(str::to_owned)));
        }
        SampleScores { scores: self.sums.apply(&signatures), details }
    }

    fn list_detail_names(&self) -> Vec<String> {
        let subtype = (!self.subtypes.is_empty()).then(|| "subtype".to_owned());
        self.names.iter().cloned().chain(subtype).collect()
    }

    fn is_consistent(&self, score_count: usize) -> bool {
        let (gene_count, rank) = (self.genes.len(), self.names.len());
        let is_valid_row =
            |row: &Vec<f64>| row.len() == gene_count && row.iter().all(|&loading| loading >= 0.0);
        self.sums.has_shape(rank, score_count)
            && self.loadings.len() == rank
            && self.loadings.iter().all(is_valid_row)
            && self.units.len() == gene_count
            && self.units.iter().all(|&unit| unit > 0.0)
            && self.subtypes.iter().all(|subtype| subtype.centroid.len() == rank)
    }
}
