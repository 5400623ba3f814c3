//! The running sums that give the raw scores of rankings, eight profiles at a time.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;

use super::{Ranking, Weights, weights::WeightLanes};

/// Computes, for each ranking, the scores of the up and the down side of each profile.
pub fn compute_raw_scores(
    level: Level,
    rankings: &[&Ranking],
    weights: &Weights,
) -> Vec<[Vec<f64>; 2]> {
    let mut results = vec![[Vec::new(), Vec::new()]; rankings.len()];
    // Each block is loaded into the cache once for all rankings.
    for block in weights.blocks() {
        for (scores, ranking) in results.iter_mut().zip(rankings) {
            let block_scores = dispatch!(level, simd => score_block(simd, ranking, block));
            scores
                .iter_mut()
                .zip(block_scores)
                .for_each(|(side, block_scores)| side.extend(block_scores));
        }
    }
    results.iter_mut().flatten().for_each(|side| side.truncate(weights.profile_count()));
    results
}

#[simd]
fn score_block<S: Simd>(simd: S, ranking: &Ranking, block: &[WeightLanes]) -> [[f64; 8]; 2] {
    let zero = f64x8::splat(simd, 0.0);
    let [mut means, mut sums, mut maxima, mut minima] = [[zero; 2]; 4];
    for (line, &fraction) in block.iter().zip(&ranking.fractions) {
        for (mean, weight) in means.iter_mut().zip(split_sides(simd, line)) {
            *mean += weight * fraction;
        }
    }
    for (&feature, &fraction) in ranking.order.iter().zip(&ranking.ranked_fractions) {
        for (side, weight) in split_sides(simd, &block[feature]).into_iter().enumerate() {
            sums[side] += (weight - means[side]) * fraction;
            maxima[side] = maxima[side].max(sums[side]);
            minima[side] = minima[side].min(sums[side]);
        }
    }
    let mut scores = [[0.0; 8]; 2];
    for (side, scores) in scores.iter_mut().enumerate() {
        let extreme = maxima[side].simd_gt(-minima[side]).select(maxima[side], minima[side]);
        let denominator = means[side] * (-means[side] + 1.0);
        let undefined = f64x8::splat(simd, f64::NAN);
        *scores = denominator.simd_gt(zero).select(extreme / denominator, undefined).to_array();
    }
    scores
}

#[inline(always)]
fn split_sides<S: Simd>(simd: S, line: &WeightLanes) -> [f64x8<S>; 2] {
    let weight = f64x8::load_array_ref(simd, &line.0);
    let up = weight.max(f64x8::splat(simd, 0.0));
    [up, up - weight]
}
