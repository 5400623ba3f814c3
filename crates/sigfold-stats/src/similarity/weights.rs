//! The weights of the profiles of a reference matrix.

use crate::{Matrix, distribution::compute_normal_p_value, simd::Moments, summary};

/// The maximum −log10 p, so that no single feature dominates a profile.
const MAX_NEG_LOG_P: f64 = 10.0;

const LANES: usize = 8;

/// One feature's weights in eight profiles, on one cache line.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(64))]
pub(super) struct WeightLanes(pub [f64; LANES]);

/// Each feature's signed weight in each profile.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    shape: [usize; 2],
    /// All features of eight profiles are contiguous, so that a running sum has good cache
    /// locality.
    blocks: Vec<Vec<WeightLanes>>,
}

impl Weights {
    /// Creates features × profiles, whose cell is `get_weight(feature, profile)`.
    pub fn new(shape: [usize; 2], mut get_weight: impl FnMut(usize, usize) -> f64) -> Self {
        let [feature_count, profile_count] = shape;
        let build_block = |first_profile: usize| {
            let mut get_padded = |feature, profile| {
                if profile < profile_count { get_weight(feature, profile) } else { 0.0 }
            };
            (0..feature_count)
                .map(|row| {
                    WeightLanes(std::array::from_fn(|lane| get_padded(row, first_profile + lane)))
                })
                .collect()
        };
        Self { shape, blocks: (0..profile_count).step_by(LANES).map(build_block).collect() }
    }

    /// The number of features.
    pub fn feature_count(&self) -> usize {
        self.shape[0]
    }

    /// The number of profiles.
    pub fn profile_count(&self) -> usize {
        self.shape[1]
    }

    /// One weight.
    #[inline]
    pub fn get(&self, feature: usize, profile: usize) -> f64 {
        self.blocks[profile / LANES][feature].0[profile % LANES]
    }

    /// Iterates over the features, yielding the weights of each in all profiles.
    pub fn rows(&self) -> impl Iterator<Item = Vec<f64>> {
        let collect_row =
            |feature| (0..self.profile_count()).map(|profile| self.get(feature, profile)).collect();
        (0..self.feature_count()).map(collect_row)
    }

    pub(super) fn blocks(&self) -> &[Vec<WeightLanes>] {
        &self.blocks
    }
}

/// Computes profiles × features from features × replicates: median-centres each feature,
/// standardises each replicate, and standardises the mean of a profile's replicates. A missing
/// value becomes 0.
pub fn compute_z_scores(reference: &Matrix, replicates: &[Vec<usize>]) -> Matrix {
    let centred = reference.rows().map(|row| {
        let median = summary::compute_observed_median(row).unwrap_or_default();
        row.iter().map(|value| value - median).collect::<Vec<_>>()
    });
    let mut columns = Matrix::from_rows(reference.column_count(), centred).transpose();
    crate::panel::standardise_rows(&mut columns);
    let build_profile = |members: &Vec<usize>| {
        let mut sum = vec![0.0; reference.row_count()];
        members
            .iter()
            .for_each(|&replicate| crate::simd::add_scaled(&mut sum, 1.0, columns.row(replicate)));
        Moments::from_values(&sum).standardise(&mut sum);
        sum
    };
    Matrix::from_rows(reference.row_count(), replicates.iter().map(build_profile))
}

/// Computes the capped two-sided −log10 p of each z-score, signed as z and divided by the maximum.
pub fn compute_signed_weights(z_scores: &Matrix) -> Matrix {
    let mut weights = z_scores.clone();
    weights
        .values_mut()
        .iter_mut()
        .for_each(|z| *z = (-compute_normal_p_value(*z).log10()).min(MAX_NEG_LOG_P).copysign(*z));
    let max_weight = weights
        .values()
        .iter()
        .fold(f64::MIN_POSITIVE, |max_weight, weight| weight.abs().max(max_weight));
    weights.values_mut().iter_mut().for_each(|weight| *weight /= max_weight);
    weights
}
