//! Principal components, through the smaller of the two Gram matrices.
//!
//! With p variables and n observations this costs O(np · min(n, p)). Variables are centred but not
//! scaled.

use crate::{
    Matrix,
    linalg::{self, Components},
    simd::dot,
    summary::{compute_mean, subtract_mean},
};

/// A Gram matrix squares the condition number, so a smaller proportion of variance is rounding
/// error.
const MIN_VARIANCE_PROPORTION: f64 = 1e-12;

/// The leading principal components.
#[derive(Clone, Debug, PartialEq)]
pub struct Pca {
    /// The mean of each variable.
    pub means: Vec<f64>,
    /// Components × variables. A row has unit length, and its largest entry is positive.
    pub loadings: Matrix,
    /// Components × observations.
    pub scores: Matrix,
    /// The variance of each component's scores.
    pub variances: Vec<f64>,
    /// Each component's proportion of the total variance.
    pub variance_proportions: Vec<f64>,
}

/// Fits the first `component_count` components of variables × observations, or all with variance.
///
/// Returns `None` if no variable varies.
pub fn fit(data: &Matrix, component_count: usize) -> Option<Pca> {
    let means = data.rows().map(compute_mean).collect::<Option<_>>()?;
    let data = Matrix::from_rows(data.column_count(), data.rows().map(subtract_mean));
    let total = Some(dot(data.values(), data.values())).filter(|&total| total > 0.0)?;
    let Components { mut scores, eigenvalues } = Components::with_rank(&data, |eigenvalues| {
        let numerical_rank =
            eigenvalues.partition_point(|&value| value > MIN_VARIANCE_PROPORTION * total);
        numerical_rank.min(component_count)
    })?;
    let mut loadings = linalg::multiply_rows(&scores, &data);
    for component in 0..eigenvalues.len() {
        let loading = loadings.row_mut(component);
        let norm = dot(loading, loading).sqrt();
        loading.iter_mut().for_each(|entry| *entry /= norm);
        if linalg::normalise_sign(loading) {
            scores.row_mut(component).iter_mut().for_each(|score| *score = -*score);
        }
    }
    Some(Pca {
        means,
        scores,
        loadings,
        variances: eigenvalues
            .iter()
            .map(|value| value / (data.column_count() - 1) as f64)
            .collect(),
        variance_proportions: eigenvalues.iter().map(|value| value / total).collect(),
    })
}
