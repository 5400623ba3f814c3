//! Quality control of an expression matrix: outliers, near duplicates and principal components.

use sigfold_data::{Conversion, Factor, RawExpression, Scale, audit, genes};
use sigfold_stats::{
    Matrix,
    duplicates::DuplicatePair,
    panel,
    pca::{self, Pca},
    rank,
    simd::{self, Moments},
    summary,
};

/// The number of most variable genes, enough to show the main differences between samples.
const VARIABLE_GENE_COUNT: usize = 500;
/// The minimum numbers of genes and samples to distinguish outliers and duplicates from chance.
const MIN_SHAPE: [usize; 2] = [30, 8];
/// A sample is an outlier this many robust standard deviations from the others.
pub const OUTLIER_Z: f64 = 5.0;
/// The search for duplicates compares all pairs. The largest bulk cohorts are under this size.
pub const MAX_COMPARED_SAMPLE_COUNT: usize = 12_000;

/// The quality statistics of one sample.
#[derive(Clone, Copy, Debug)]
pub struct SampleQuality {
    /// The mean log expression.
    pub mean: f64,
    /// The correlation with the mean profile of all samples.
    pub correlation: f64,
    /// The proportion of genes with a missing value.
    pub missing_proportion: f64,
    /// Whether it has no values, an extreme mean or a low correlation; see [`OUTLIER_Z`].
    pub is_outlier: bool,
}

/// The similarity between samples, over the most variable genes.
#[derive(Clone, Debug)]
pub struct SampleSimilarity {
    /// The number of genes used.
    pub gene_count: usize,
    /// The first two principal components, if both exist.
    pub pca: Option<Pca>,
    /// The near-duplicate samples.
    pub duplicates: DuplicateSearch,
}

/// The result of the search for near-duplicate samples.
#[derive(Clone, Debug)]
pub enum DuplicateSearch {
    /// There are too few genes or samples to distinguish duplicates from chance.
    TooFewValues,
    /// There are more than [`MAX_COMPARED_SAMPLE_COUNT`] samples.
    TooManySamples,
    /// The pairs that were found.
    Completed(Vec<DuplicatePair>),
}

/// Returns the log expression of at most `max_gene_count` evenly spaced genes.
pub fn subsample_log_values(file: &RawExpression, scale: Scale, max_gene_count: usize) -> Matrix {
    let groups = genes::group_rows_by_id(&file.genes);
    let rows: Vec<usize> = groups
        .iter()
        .step_by(groups.len().div_ceil(max_gene_count).max(1))
        .map(|rows| rows[0])
        .collect();
    let totals = file.compute_totals();
    let convert = |value, total| Conversion::new(scale, scale).with_total(total).apply(value);
    Matrix::from_fn(rows.len(), totals.len(), |row, sample_index| {
        convert(file.values[(rows[row], sample_index)], totals[sample_index])
    })
}

/// Assesses each sample of `log_values` (genes × samples); `None` with too few genes or samples.
pub fn assess_sample_quality(log_values: &Matrix) -> Option<Vec<SampleQuality>> {
    if is_too_small(log_values) {
        return None;
    }
    let mut mean_profile: Vec<f64> =
        log_values.rows().map(|gene| Moments::from_values(gene).mean).collect();
    let profile_moments = Moments::from_values(&mean_profile);
    profile_moments.standardise(&mut mean_profile);
    let mut profiles = log_values.transpose();
    let moments = panel::standardise_rows(&mut profiles);
    let sample_means: Vec<f64> = moments.iter().map(|sample_moments| sample_moments.mean).collect();
    let compute_correlation = |(profile, moments): (&[f64], &Moments)| {
        simd::dot(profile, &mean_profile) / (moments.n.max(2) - 1) as f64
    };
    let correlations: Vec<f64> = profiles.rows().zip(&moments).map(compute_correlation).collect();
    // `min_sd` prevents false outliers among normalised samples, which are nearly identical.
    let compute_robust_z = |values: &[f64], min_sd: f64| -> Vec<f64> {
        let centre = summary::compute_median(values).unwrap_or_default();
        let deviations: Vec<f64> = values.iter().map(|value| (value - centre).abs()).collect();
        let sd = (1.4826 * summary::compute_median(&deviations).unwrap_or_default()).max(min_sd);
        values.iter().map(|value| (value - centre) / sd).collect()
    };
    let (mean_z, correlation_z) =
        (compute_robust_z(&sample_means, 0.1), compute_robust_z(&correlations, 0.01));
    let assess_sample = |(index, moments): (usize, &Moments)| SampleQuality {
        mean: moments.mean,
        correlation: correlations[index],
        missing_proportion: 1.0 - moments.n as f64 / log_values.row_count() as f64,
        is_outlier: moments.n == 0
            || mean_z[index].abs() > OUTLIER_Z
            || correlation_z[index] < -OUTLIER_Z,
    };
    Some(moments.iter().enumerate().map(assess_sample).collect())
}

/// Computes the principal components and the near duplicates of `log_values` (genes × samples).
pub fn compare_samples(log_values: &Matrix) -> SampleSimilarity {
    let values = log_values.select_rows(&select_variable_genes(log_values));
    let duplicates = if is_too_small(&values) {
        DuplicateSearch::TooFewValues
    } else if values.column_count() > MAX_COMPARED_SAMPLE_COUNT {
        DuplicateSearch::TooManySamples
    } else {
        let cohorts = Factor::new((0..values.column_count()).map(|_| Some("all")));
        DuplicateSearch::Completed(audit::find_replicates(&values, &cohorts))
    };
    SampleSimilarity {
        gene_count: values.row_count(),
        pca: compute_principal_components(values),
        duplicates,
    }
}

fn is_too_small(values: &Matrix) -> bool {
    values.row_count() < MIN_SHAPE[0] || values.column_count() < MIN_SHAPE[1]
}

/// Returns the indices of the rows with the largest standard deviations.
pub(crate) fn select_variable_genes(values: &Matrix) -> Vec<usize> {
    let negated_sds: Vec<f64> = values.rows().map(|gene| -Moments::from_values(gene).sd).collect();
    rank::sort_indices(&negated_sds)
        .into_iter()
        .take(VARIABLE_GENE_COUNT)
        .filter(|&gene| negated_sds[gene] < 0.0)
        .collect()
}

/// Computes the first two principal components of `values` (genes × samples), if both exist.
/// A missing value is imputed with its gene's mean.
pub fn compute_principal_components(mut values: Matrix) -> Option<Pca> {
    (0..values.row_count()).for_each(|gene| summary::impute_mean(values.row_mut(gene)));
    pca::fit(&values, 2).filter(|pca| pca.variances.len() == 2)
}
