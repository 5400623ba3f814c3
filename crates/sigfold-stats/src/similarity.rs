//! The BASE score: enrichment of a profile's marker features at one end of a ranking (Cheng et al.
//! 2007; Varn et al. 2015).
//!
//! Along the values g in decreasing order, with a = |g| / Σ|g| and weights w in [0, 1], the raw
//! score is the extreme of `Σ a·(w − ω) / (ω·(1 − ω))`, where ω = Σ a·w over all features. That equals
//! the published difference of two running sums. It costs two passes over the weights.
//!
//! A profile has an *up* and a *down* side with no feature in common, so one signed weight holds
//! both.

mod null;
mod running_sum;
mod weights;

pub use null::compute_null_constants;
pub use weights::{Weights, compute_signed_weights, compute_z_scores};

use crate::rank;

/// One observation's values in decreasing order; equal values keep their order.
pub struct Ranking {
    order: Vec<usize>,
    /// Each feature's |g| / Σ|g|. A missing value has 0, which is equivalent to omitting the
    /// feature.
    fractions: Vec<f64>,
    /// `fractions`, sorted by `order`.
    ranked_fractions: Vec<f64>,
}

impl Ranking {
    /// Ranks `values`. Returns `None` if every value is zero or missing.
    pub fn new(values: &[f64]) -> Option<Self> {
        let negated: Vec<f64> =
            values.iter().map(|&value| if value.is_nan() { 0.0 } else { 0.0 - value }).collect();
        let total: f64 = negated.iter().map(|value| value.abs()).sum();
        (total > 0.0).then(|| {
            let fractions: Vec<f64> = negated.iter().map(|value| value.abs() / total).collect();
            let order = rank::sort_indices(&negated);
            Self {
                ranked_fractions: order.iter().map(|&index| fractions[index]).collect(),
                order,
                fractions,
            }
        })
    }

    /// The features from the highest to the lowest.
    pub fn order(&self) -> &[usize] {
        &self.order
    }

    /// Computes κ = √(Σg²) / Σ|g|, by which the null distributions of observations differ.
    pub fn compute_concentration(&self) -> f64 {
        crate::simd::dot(&self.fractions, &self.fractions).sqrt()
    }

    /// Computes the raw scores of the up and down side of each profile; NaN if a side has no
    /// weight.
    pub fn compute_raw_scores(&self, weights: &Weights) -> [Vec<f64>; 2] {
        compute_raw_scores(&[self], weights).remove(0)
    }
}

/// Computes each ranking's [raw scores](Ranking::compute_raw_scores), bit-identically but faster.
pub fn compute_raw_scores(rankings: &[&Ranking], weights: &Weights) -> Vec<[Vec<f64>; 2]> {
    running_sum::compute_raw_scores(crate::simd::get_level(), rankings, weights)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{random, simd};

    #[test]
    fn the_score_is_the_extreme_of_the_two_running_sums() {
        // f is 3/4, 3/4, 1 and b is 3/8, 5/8, 1. The down side has no weight.
        let weights = Weights::new([4, 1], |feature, _| [0.25, 1.0, 0.5, 0.0][feature]);
        let [up, down] =
            Ranking::new(&[-2.0, f64::NAN, 3.0, 1.0]).unwrap().compute_raw_scores(&weights);
        assert!((up[0] - 0.375).abs() < 1e-15 && down[0].is_nan());
    }

    #[test]
    fn every_simd_level_is_bit_identical_to_a_scalar_loop() {
        let mut rng = random::create_stream(1, 0);
        let weights = Weights::new([50, 37], |_, _| random::draw_normal(&mut rng).tanh());
        let ranking = Ranking::new(&[0; 50].map(|_| random::draw_normal(&mut rng))).unwrap();
        let compute_reference = |sign: f64, profile: usize| {
            let get_weight = |feature: usize| (sign * weights.get(feature, profile)).max(0.0);
            let mean: f64 =
                (0..50).map(|feature| ranking.fractions[feature] * get_weight(feature)).sum();
            let (mut sum, mut extreme) = (0.0_f64, 0.0_f64);
            for &feature in &ranking.order {
                sum += ranking.fractions[feature] * (get_weight(feature) - mean);
                extreme = if sum.abs() > extreme.abs() { sum } else { extreme };
            }
            extreme / (mean * (1.0 - mean))
        };
        let expected = [1.0, -1.0].map(|sign| {
            (0..37).map(|profile| compute_reference(sign, profile)).collect::<Vec<_>>()
        });
        for level in simd::list_levels() {
            assert_eq!(
                running_sum::compute_raw_scores(level, &[&ranking; 2], &weights)[1],
                expected
            );
        }
    }
}
