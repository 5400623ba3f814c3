//! The mean magnitude of a raw score when the weights are permuted along the ranking.
//!
//! Permutations are compositions of two short lists of random permutations. They are pairwise
//! independent, so their mean is as precise as with separately drawn ones, at a fraction of the
//! cost. Sixteen profiles use one vector of `f32`, whose rounding error is far below the sampling
//! error.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::{Ranking, Weights};
use crate::random;

const LANES: usize = 16;
/// The number of permutations that reuse an outer permutation and a cached block of weights.
const GROUP_SIZE: usize = 32;
/// Each step of a running sum depends on the previous one, so this many sums are interleaved.
const BATCH_SIZE: usize = 2;

/// One feature's weights in sixteen profiles, on one cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct WeightLanes32([f32; LANES]);

/// Computes, for the up and down side of each profile, the mean |raw score| / κ over the
/// permutations, which cycle through `rankings`. It is 0 for a side without weight.
///
/// Multiplied by a ranking's [κ](Ranking::compute_concentration), it is the divisor of that
/// ranking's scores: exactly if `rankings` has no other, and otherwise approximately.
pub fn compute_null_constants(
    weights: &Weights,
    rankings: &[&Ranking],
    permutation_count: usize,
    seed: u64,
) -> [Vec<f64>; 2] {
    compute_constants_at_level(crate::simd::get_level(), weights, rankings, permutation_count, seed)
}

fn compute_constants_at_level(
    level: Level,
    weights: &Weights,
    rankings: &[&Ranking],
    permutation_count: usize,
    seed: u64,
) -> [Vec<f64>; 2] {
    let (feature_count, profile_count) = (weights.feature_count(), weights.profile_count());
    let get_weight = |feature, profile| {
        if profile < profile_count { weights.get(feature, profile) as f32 } else { 0.0 }
    };
    let build_lanes = |row: usize, start: usize| {
        WeightLanes32(std::array::from_fn(|lane| get_weight(row, start + lane)))
    };
    let blocks: Vec<Vec<WeightLanes32>> = (0..profile_count)
        .step_by(LANES)
        .map(|start| (0..feature_count).map(|row| build_lanes(row, start)).collect())
        .collect();
    let convert_ranking = |ranking: &&Ranking| {
        (
            ranking.ranked_fractions.iter().map(|&fraction| fraction as f32).collect(),
            ranking.compute_concentration(),
        )
    };
    let rankings: Vec<(Vec<f32>, f64)> = rankings.iter().map(convert_ranking).collect();
    let inner: Vec<Vec<u32>> = (0..GROUP_SIZE)
        .into_par_iter()
        .map(|index| draw_indexed_permutation(feature_count, seed, index))
        .collect();

    let process_group = |group: usize| {
        let outer = draw_indexed_permutation(feature_count, seed, GROUP_SIZE + group);
        let mut sums = vec![[[0.0; 2]; 2]; blocks.len() * LANES];
        let mut permuted = Vec::with_capacity(feature_count);
        for (block, sums) in blocks.iter().zip(sums.chunks_mut(LANES)) {
            permuted.clear();
            permuted.extend(outer.iter().map(|&index| block[index as usize]));
            for first in (group * GROUP_SIZE..permutation_count.min((group + 1) * GROUP_SIZE))
                .step_by(BATCH_SIZE)
            {
                let orders = std::array::from_fn(|index| &inner[(first + index) % GROUP_SIZE][..]);
                let get_ranking = |index: usize| &rankings[(first + index) % rankings.len()];
                let fractions = std::array::from_fn(|index| &get_ranking(index).0[..]);
                let magnitudes = dispatch!(level, simd => compute_magnitudes(simd, &permuted, orders, fractions));
                for (index, sides) in magnitudes.iter().enumerate().take(permutation_count - first)
                {
                    for (side, lanes) in sides.iter().enumerate() {
                        for (sum, &magnitude) in
                            sums.iter_mut().zip(lanes).filter(|entry| entry.1.is_finite())
                        {
                            sum[side] = [
                                sum[side][0] + f64::from(magnitude) / get_ranking(index).1,
                                sum[side][1] + 1.0,
                            ];
                        }
                    }
                }
            }
        }
        sums
    };
    let group_count = if rankings.is_empty() { 0 } else { permutation_count.div_ceil(GROUP_SIZE) };
    let groups: Vec<_> = (0..group_count).into_par_iter().map(process_group).collect();
    let compute_mean = |profile: usize, side: usize| {
        let [sum, count] =
            [0, 1].map(|part| groups.iter().map(|sums| sums[profile][side][part]).sum::<f64>());
        if count > 0.0 { sum / count } else { 0.0 }
    };
    [0, 1].map(|side| (0..profile_count).map(|profile| compute_mean(profile, side)).collect())
}

fn draw_indexed_permutation(n: usize, seed: u64, index: usize) -> Vec<u32> {
    random::draw_permutation(n, &mut random::create_stream(seed, index as u64))
        .into_iter()
        .map(|index| index as u32)
        .collect()
}

/// Computes |raw score| for each permutation, side and profile.
#[simd]
fn compute_magnitudes<S: Simd>(
    simd: S,
    lines: &[WeightLanes32],
    orders: [&[u32]; BATCH_SIZE],
    fractions: [&[f32]; BATCH_SIZE],
) -> [[[f32; LANES]; 2]; BATCH_SIZE] {
    let (zero, n) = (f32x16::splat(simd, 0.0), lines.len());
    let (orders, fractions) =
        (orders.map(|order| &order[..n]), fractions.map(|fractions| &fractions[..n]));
    let mut means = [[zero; 2]; BATCH_SIZE];
    for step in 0..n {
        for index in 0..BATCH_SIZE {
            let weight = f32x16::load_array_ref(simd, &lines[orders[index][step] as usize].0);
            let (fraction, up) = (f32x16::splat(simd, fractions[index][step]), weight.max(zero));
            means[index] = [
                up.mul_add(fraction, means[index][0]),
                (up - weight).mul_add(fraction, means[index][1]),
            ];
        }
    }
    let (mut sums, mut maxima) = ([[zero; 2]; BATCH_SIZE], [[zero; 2]; BATCH_SIZE]);
    let negated = means.map(|[up, down]| [-up, -down]);
    for step in 0..n {
        for index in 0..BATCH_SIZE {
            let weight = f32x16::load_array_ref(simd, &lines[orders[index][step] as usize].0);
            let (fraction, [up, down]) =
                (f32x16::splat(simd, fractions[index][step]), negated[index]);
            // max(±w, 0) − ω is max(±w − ω, −ω).
            let excess = [(up + weight).max(up), (down - weight).max(down)];
            for side in 0..2 {
                sums[index][side] = excess[side].mul_add(fraction, sums[index][side]);
                maxima[index][side] = maxima[index][side].max(sums[index][side].abs());
            }
        }
    }
    let mut magnitudes = [[[0.0; LANES]; 2]; BATCH_SIZE];
    for index in 0..BATCH_SIZE {
        for side in 0..2 {
            magnitudes[index][side] =
                (maxima[index][side] / (means[index][side] * (negated[index][side] + 1.0))).into();
        }
    }
    magnitudes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd;

    #[test]
    fn every_simd_level_matches_exact_scores_of_the_same_permutations() {
        const PERMUTATION_COUNT: usize = 37;
        let mut rng = random::create_stream(1, 0);
        let mut draw_value = || random::draw_normal(&mut rng).tanh().powi(3);
        let weights = Weights::new([300, 19], |_, _| draw_value());
        let ranking = Ranking::new(&[0; 300].map(|_| draw_value())).unwrap();
        let compute_exact = |permutation_index: usize| {
            let (inner, outer) = (
                draw_indexed_permutation(300, 7, permutation_index % GROUP_SIZE),
                draw_indexed_permutation(300, 7, GROUP_SIZE + permutation_index / GROUP_SIZE),
            );
            let mut source = [0; 300];
            for (&feature, &index) in ranking.order.iter().zip(&inner) {
                source[feature] = outer[index as usize] as usize;
            }
            ranking.compute_raw_scores(&Weights::new([300, 19], |row, profile| {
                weights.get(source[row], profile)
            }))
        };
        let exact: Vec<_> = (0..PERMUTATION_COUNT).map(compute_exact).collect();
        for level in simd::list_levels() {
            for (side, constants) in
                compute_constants_at_level(level, &weights, &[&ranking], PERMUTATION_COUNT, 7)
                    .iter()
                    .enumerate()
            {
                for (profile, constant) in constants.iter().enumerate() {
                    let mean = exact.iter().map(|raw| raw[side][profile].abs()).sum::<f64>()
                        / PERMUTATION_COUNT as f64;
                    assert!((constant * ranking.compute_concentration() / mean - 1.0).abs() < 1e-5);
                }
            }
        }
    }
}
