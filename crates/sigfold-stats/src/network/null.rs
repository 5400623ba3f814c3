//! The null distribution of mutual information, which depends only on the observation count.

use super::RankedFeatures;
use crate::{Matrix, random, simd, summary};

/// The null sample is all 204,480 pairs of this many permutations; any two pairs are independent.
const PERMUTATION_COUNT: usize = 640;
/// The proportion of the null sample to which the tail is fitted.
const TAIL_PROPORTION: f64 = 0.01;

/// The null distribution. In its top 1%, `ln p` is modelled as linear in the mutual information.
pub struct InformationNull {
    descending: Vec<f64>,
    intercept: f64,
    slope: f64,
}

impl InformationNull {
    /// With fewer observations the mutual information takes too few values to fit a tail.
    pub const MIN_OBSERVATION_COUNT: usize = 20;

    /// Simulates the distribution for `n` observations, with a seed that depends only on `n`.
    pub fn new(n: usize) -> Self {
        assert!(n >= Self::MIN_OBSERVATION_COUNT, "n must be at least MIN_OBSERVATION_COUNT");
        // A constant row is one tie, which ranking permutes at random.
        let seed = random::derive_seed(0, n as u64);
        let ranked =
            RankedFeatures::new(&Matrix::zeros(PERMUTATION_COUNT, n), &Vec::from_iter(0..n), seed);
        let pairs =
            (0..PERMUTATION_COUNT).flat_map(|first| ranked.find_edges(first, 0..first, 0.0));
        let mut descending: Vec<f64> = pairs.map(|edge| edge.mi).collect();
        descending.sort_unstable_by(|a, b| b.total_cmp(a));

        let draw_count = descending.len() as f64;
        let tail = &descending[..(TAIL_PROPORTION * draw_count) as usize];
        let log_p_values: Vec<f64> =
            (1..=tail.len()).map(|rank| libm::log(rank as f64 / draw_count)).collect();
        let centred = summary::subtract_mean(tail);
        let slope = simd::dot(&centred, &log_p_values) / simd::dot(&centred, &centred);
        let compute_mean = |values| summary::compute_mean(values).unwrap_or_default();
        Self {
            intercept: compute_mean(&log_p_values) - slope * compute_mean(tail),
            slope,
            descending,
        }
    }

    /// Computes the probability of a mutual information of at least `mi`.
    pub fn compute_p_value(&self, mi: f64) -> f64 {
        let exceedance_count = self.descending.partition_point(|&value| value >= mi);
        let proportion = exceedance_count as f64 / self.descending.len() as f64;
        if proportion > TAIL_PROPORTION {
            proportion
        } else {
            libm::exp(self.intercept + self.slope * mi).min(TAIL_PROPORTION)
        }
    }

    /// Finds the minimum mutual information whose [p-value](Self::compute_p_value) is at most `p`.
    pub fn find_threshold(&self, p: f64) -> f64 {
        let index = (p.max(TAIL_PROPORTION) * self.descending.len() as f64) as usize;
        let empirical = self.descending.get(index).map_or(0.0, |value| value.next_up());
        if p >= TAIL_PROPORTION {
            empirical
        } else {
            empirical.max((libm::log(p) - self.intercept) / self.slope)
        }
    }
}
