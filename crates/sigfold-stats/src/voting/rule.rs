//! The fitted vote of one cluster, which applies to both training and held-out observations.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::compute_cluster_vote;
use crate::Matrix;

/// Features × observations, with NaN for missing values.
pub struct FeatureValues {
    pub(super) values: Matrix,
    /// Whether each feature has a missing value. Complete features need no second pass.
    has_missing: Vec<bool>,
}

impl FeatureValues {
    /// Wraps a matrix of features × observations.
    pub fn new(values: Matrix) -> Self {
        let has_missing = values.rows().map(|row| row.iter().any(|value| value.is_nan())).collect();
        Self { values, has_missing }
    }
}

/// The informative members of a cluster, with the values that each flags.
#[derive(Clone, Debug)]
pub struct VoteRule {
    pub(super) informative: Vec<(usize, Range<f64>)>,
    pub(super) member_count: usize,
}

impl VoteRule {
    /// Computes each observation's vote.
    pub fn compute_votes(&self, features: &FeatureValues) -> Vec<f64> {
        self.convert_to_votes(&self.count_members(features))
    }

    /// Counts, for each observation, the informative members that flag it and those that are
    /// missing.
    pub(super) fn count_members(&self, features: &FeatureValues) -> [Vec<usize>; 2] {
        let mut counts = [(); 2].map(|()| vec![0; features.values.column_count()]);
        dispatch!(crate::simd::get_level(), simd => count_members(simd, self, features, &mut counts));
        counts
    }

    pub(super) fn convert_to_votes(&self, [flagged, missing]: &[Vec<usize>; 2]) -> Vec<f64> {
        let informative_count = self.informative.len();
        let compute_vote = |(&flagged, &missing): (&usize, &usize)| {
            let measured = (informative_count - missing) as f64;
            compute_cluster_vote(flagged as f64, measured, informative_count, self.member_count)
        };
        flagged.iter().zip(missing).map(compute_vote).collect()
    }
}

#[simd]
fn count_members<S: Simd>(
    _simd: S,
    rule: &VoteRule,
    features: &FeatureValues,
    [flagged, missing]: &mut [Vec<usize>; 2],
) {
    for (feature, range) in &rule.informative {
        let (row, low, high) = (features.values.row(*feature), range.start, range.end);
        for (count, &value) in flagged.iter_mut().zip(row) {
            *count += usize::from((low <= value) & (value < high));
        }
        if features.has_missing[*feature] {
            for (count, value) in missing.iter_mut().zip(row) {
                *count += usize::from(value.is_nan());
            }
        }
    }
}
