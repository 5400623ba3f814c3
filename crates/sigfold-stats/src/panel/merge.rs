//! MERGE (Lee et al. 2018): prior features of a gene that predict its association with many
//! responses.
//!
//! Each of `q` responses has a one-variable ridge regression on each gene `i`, with the penalty
//! `λᵢ = λ₀ − v·Dᵢ` for the gene's standardised prior features `Dᵢ`. With the regression weights
//! `c/(m + λ)` eliminated, where `m = n − 1` and `c = m·r`, the posterior mode minimises
//!
//! `P(v) = −Σᵢⱼ cᵢⱼ²/(mⱼ + λᵢ) − q·Σᵢ ln λᵢ`.
//!
//! Newton's method does so in under ten steps of `O(genes × features²)`. The paper's fixed schedule
//! of gradient steps stops short of this minimum when there are few genes.

mod bootstrap;

use std::collections::BTreeMap;

pub use bootstrap::{Resample, compute_weight_intervals};
use fearless_simd::{dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;

use super::{ResponseMatrix, quadratic, standardise_rows};
use crate::{Matrix, RowBlockSource, linalg, regression::inverse::Inverse, simd::add_scaled};

const MAX_STEPS: usize = 200;
const MIN_STEP_SIZE: f64 = 1e-10;
/// The number of genes whose intermediate values fit in the L1 cache.
const TILE_SIZE: usize = 512;

/// Prior features × genes, standardised. A feature that is collinear with earlier ones is zero.
#[derive(Clone, Debug)]
pub struct Priors {
    values: Matrix,
    is_redundant: Vec<bool>,
}

impl Priors {
    /// Standardises the features; a missing value is imputed with the feature's mean.
    pub fn new(mut values: Matrix) -> Self {
        standardise_rows(&mut values);
        let min_pivot = 1e-9 * values.column_count() as f64;
        let is_redundant = Inverse::new(&linalg::compute_row_gram(&values), |_| min_pivot).dropped;
        for feature in (0..values.row_count()).filter(|&feature| is_redundant[feature]) {
            values.row_mut(feature).fill(0.0);
        }
        Self { values, is_redundant }
    }

    /// The standardised features.
    pub fn values(&self) -> &Matrix {
        &self.values
    }

    /// Whether each feature is constant or a combination of earlier ones. Its weight is then 0.
    pub fn is_redundant(&self) -> &[bool] {
        &self.is_redundant
    }

    /// Returns the same features with the genes permuted by `order`.
    pub fn permute_genes(&self, order: &[usize]) -> Self {
        Self { values: self.values.select_columns(order), is_redundant: self.is_redundant.clone() }
    }

    /// Computes each gene's score `v·D`.
    pub fn compute_scores(&self, weights: &[f64]) -> Vec<f64> {
        let mut scores = vec![0.0; self.values.column_count()];
        self.values
            .rows()
            .zip(weights)
            .for_each(|(row, &weight)| add_scaled(&mut scores, weight, row));
        scores
    }
}

/// The sufficient statistics of the data for the fit.
#[derive(Clone, Debug)]
pub struct SufficientStatistics {
    /// For each distinct `m`, each gene's sum of `c²` over the responses with that `m`.
    groups: Vec<(f64, Vec<f64>)>,
    gene_count: usize,
    response_count: f64,
}

/// The posterior mode.
#[derive(Clone, Debug, PartialEq)]
pub struct Fit {
    /// The weight `v` of each prior feature.
    pub weights: Vec<f64>,
    /// `P(0) − P(v)`: the decrease of the objective due to the priors.
    pub gain: f64,
    /// Whether the steps became negligible.
    pub converged: bool,
}

/// `P` with its gradient and the lower triangle of its Hessian at one point.
struct ObjectiveApproximation {
    value: f64,
    gradient: Vec<f64>,
    hessian: Matrix,
}

impl SufficientStatistics {
    /// Computes the statistics from standardised genes × observations, skipping constant responses.
    pub fn new(genes: &dyn RowBlockSource, panel: &ResponseMatrix) -> Self {
        Self::from_panels(genes, std::slice::from_ref(panel)).remove(0)
    }

    /// Computes the statistics of `panels` with equal response counts, in one pass over the genes.
    pub fn from_panels(genes: &dyn RowBlockSource, panels: &[ResponseMatrix]) -> Vec<Self> {
        let ([gene_count, n], response_count) =
            (genes.shape(), panels.first().map_or(0, |panel| panel.moments.len()));
        let mut groups: Vec<BTreeMap<usize, Vec<f64>>> = vec![BTreeMap::new(); panels.len()];
        if (quadratic::LANES..response_count).contains(&n)
            && panels.iter().all(ResponseMatrix::is_complete)
        {
            let grams: Vec<_> =
                panels.iter().map(|panel| linalg::compute_column_gram(&panel.values)).collect();
            genes.for_each_block(&mut |_, block| {
                for (groups, gram) in groups.iter_mut().zip(&grams) {
                    groups.entry(n).or_default().extend(quadratic::compute_forms(block, gram));
                }
            });
        } else {
            let combined = ResponseMatrix::concatenate(panels, n);
            combined.for_each_product(genes, |response, first_gene, products| {
                let moments = combined.moments[response];
                if moments.sd > 0.0 {
                    let sums = groups[response / response_count]
                        .entry(moments.n)
                        .or_insert_with(|| vec![0.0; gene_count]);
                    sums[first_gene..].iter_mut().zip(products).for_each(|(sum, c)| *sum += c * c);
                }
            });
        }
        let build_statistics =
            |(groups, panel): (BTreeMap<usize, Vec<f64>>, &ResponseMatrix)| Self {
                groups: groups.into_iter().map(|(n, sums)| (n as f64 - 1.0, sums)).collect(),
                response_count: panel.moments.iter().filter(|moments| moments.sd > 0.0).count()
                    as f64,
                gene_count,
            };
        groups.into_iter().zip(panels).map(build_statistics).collect()
    }

    /// Computes each gene's mean squared correlation with the responses.
    pub fn compute_mean_r_squared(&self) -> Vec<f64> {
        let mut mean_r_squared = vec![0.0; self.gene_count];
        for (m, sums) in &self.groups {
            add_scaled(&mut mean_r_squared, (m * m * self.response_count.max(1.0)).recip(), sums);
        }
        mean_r_squared
    }

    /// Minimises `P` for the base penalty `λ₀ > 0`.
    pub fn fit(&self, priors: &Priors, base_penalty: f64) -> Fit {
        let mut weights = vec![0.0; priors.values.row_count()];
        let approximate_at = |weights: &[f64], is_exact: bool| dispatch!(crate::simd::get_level(), simd => self.approximate_objective(simd, priors, (base_penalty, weights), is_exact));
        let (Some(mut current), true) = (approximate_at(&weights, true), self.response_count > 0.0)
        else {
            return Fit { weights, gain: 0.0, converged: true };
        };
        let (initial_value, mut converged) = (current.value, false);
        'steps: for _ in 0..MAX_STEPS {
            let solve_newton_step = |approximation: &ObjectiveApproximation| {
                linalg::solve_cholesky(&approximation.hessian, &approximation.gradient)
            };
            // Without its concave term the Hessian is always positive definite.
            let step = solve_newton_step(&current)
                .or_else(|| solve_newton_step(&approximate_at(&weights, false)?));
            let Some(mut step) = step.filter(|step| step.iter().all(|delta| delta.is_finite()))
            else {
                break;
            };
            current = loop {
                if step.iter().all(|delta| delta.abs() < MIN_STEP_SIZE) {
                    converged = true;
                    break 'steps;
                }
                let trial: Vec<f64> =
                    weights.iter().zip(&step).map(|(weight, delta)| weight - delta).collect();
                // The last steps decrease P by less than its rounding error.
                let limit = current.value + 1e-13 * (current.value.abs() + self.count_terms());
                if let Some(next) = approximate_at(&trial, true).filter(|next| next.value <= limit)
                {
                    weights = trial;
                    break next;
                }
                step.iter_mut().for_each(|delta| *delta /= 2.0);
            };
        }
        Fit { weights, gain: (initial_value - current.value).max(0.0), converged }
    }

    fn count_terms(&self) -> f64 {
        self.response_count * self.gene_count as f64
    }

    /// Returns `None` if a penalty is not positive. The value omits the constant `−q·Σ ln λ₀`.
    #[simd]
    fn approximate_objective<S: Simd>(
        &self,
        simd: S,
        priors: &Priors,
        (base_penalty, weights): (f64, &[f64]),
        is_exact: bool,
    ) -> Option<ObjectiveApproximation> {
        let (k, q, concave) = (weights.len(), self.response_count, 2.0 * f64::from(is_exact));
        let mut approximation = ObjectiveApproximation {
            value: 0.0,
            gradient: vec![0.0; k],
            hessian: Matrix::zeros(k, k),
        };
        let mut buffers = [[0.0; TILE_SIZE]; 4];
        for first_gene in (0..self.gene_count).step_by(TILE_SIZE) {
            let genes = first_gene..self.gene_count.min(first_gene + TILE_SIZE);
            let [penalty, slope, curvature, scratch] =
                buffers.each_mut().map(|buffer| &mut buffer[..genes.len()]);
            let get_feature = |feature: usize| &priors.values.row(feature)[genes.clone()];
            penalty.fill(base_penalty);
            for (row, weight) in weights.iter().enumerate() {
                for (penalty, value) in penalty.iter_mut().zip(get_feature(row)) {
                    *penalty -= weight * value;
                }
            }
            if !penalty.iter().fold(true, |is_positive, &penalty| is_positive & (penalty > 0.0)) {
                return None;
            }
            approximation.value -= q * compute_log_product(penalty, base_penalty.recip());
            for gene in 0..genes.len() {
                let inverse = penalty[gene].recip();
                (slope[gene], curvature[gene]) = (q * inverse, q * inverse * inverse);
            }
            for (m, sums) in &self.groups {
                let sums = &sums[genes.clone()];
                for gene in 0..genes.len() {
                    scratch[gene] = (m + penalty[gene]).recip();
                    let term = sums[gene] * scratch[gene] * scratch[gene];
                    slope[gene] -= term;
                    curvature[gene] -= concave * term * scratch[gene];
                }
                approximation.value -= dot(simd, sums, scratch);
            }
            for row in 0..k {
                approximation.gradient[row] += dot(simd, get_feature(row), slope);
                for ((product, value), curvature) in
                    scratch.iter_mut().zip(get_feature(row)).zip(&*curvature)
                {
                    *product = value * curvature;
                }
                for column in 0..=row {
                    approximation.hessian[(row, column)] += dot(simd, scratch, get_feature(column));
                }
            }
        }
        for row in (0..k).filter(|&row| priors.is_redundant[row]) {
            approximation.hessian[(row, row)] = 1.0;
        }
        Some(approximation)
    }
}

/// Computes a dot product with four accumulators, since one is limited by addition latency.
#[inline(always)]
fn dot<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<32>(), b.as_chunks::<32>());
    let mut sums = [f64x8::splat(simd, 0.0); 4];
    for (a, b) in a.iter().zip(b) {
        for ((sum, a), b) in sums.iter_mut().zip(a.as_chunks().0).zip(b.as_chunks().0) {
            *sum += f64x8::load_array_ref(simd, a) * f64x8::load_array_ref(simd, b);
        }
    }
    let total = ((sums[0] + sums[1]) + (sums[2] + sums[3])).reduce_sum();
    a_rest.iter().zip(b_rest).fold(total, |sum, (a, b)| sum + a * b)
}

/// Computes `Σ ln(factor·value)`, with one logarithm for every 32 values.
#[inline(always)]
fn compute_log_product(values: &[f64], factor: f64) -> f64 {
    let mut total = 0.0;
    for segment in values.chunks(8 * 32) {
        let mut products = [1.0; 8];
        let (chunks, rest) = segment.as_chunks::<8>();
        for chunk in chunks {
            products = std::array::from_fn(|lane| products[lane] * (chunk[lane] * factor));
        }
        products.iter_mut().zip(rest).for_each(|(product, value)| *product *= value * factor);
        total += products.map(libm::log).iter().sum::<f64>();
    }
    total
}

/// Computes responses × genes: weights on standardised genes that predict standardised responses.
///
/// Each is `c/(m + λ)` for the gene's penalty, scaled so that a response's predictions have a
/// standard deviation of 1 over these observations. `products` are those of `panel` with `genes`.
pub fn compute_prediction_weights(
    genes: &dyn RowBlockSource,
    panel: &ResponseMatrix,
    products: &Matrix,
    penalties: &[f64],
) -> Matrix {
    let mut weights = products.clone();
    for (response, moments) in panel.moments.iter().enumerate() {
        let m = moments.n.saturating_sub(1) as f64;
        let row = weights.row_mut(response).iter_mut();
        row.zip(penalties).for_each(|(weight, penalty)| *weight /= m + penalty);
    }
    let prediction_moments = standardise_rows(&mut linalg::multiply(&weights, genes));
    for (response, moments) in prediction_moments.iter().enumerate() {
        let factor = if moments.sd > 0.0 { moments.sd.recip() } else { 0.0 };
        weights.row_mut(response).iter_mut().for_each(|weight| *weight *= factor);
    }
    weights
}
