//! Mutual information by adaptive partitioning.
//!
//! The unit square of ranks is split into quadrants, as is each quadrant of at least 4 points whose
//! sub-quadrants are non-uniform (χ² > 7.815). A leaf of side `a` with `c` of the `n` points adds
//! `(c/n)·ln(c/(n·a²))` nats. A cell is a bit set, so three population counts give its quadrants.

use std::f64::consts::LN_2;

use fearless_simd::{dispatch, prelude::*, u64x8};
use fearless_simd_macros::simd;

use super::{
    Edge, RankedFeatures,
    ranked::{BitBlock, ENTROPY_UNIT},
};

const MIN_SPLIT_COUNT: u64 = 4;
/// The 95th percentile of χ² with 3 degrees of freedom, in thousandths.
const CRITICAL_CHI_SQUARE: u64 = 7815;
const FIELD_BITS: u32 = 21;

/// A cell that is split, and whose quadrants are still to be visited.
#[derive(Clone, Copy)]
struct PendingCell {
    depth: usize,
    /// The quadrant of the parent cell that this cell occupies.
    quadrant: usize,
    counts: [u64; 4],
}

impl RankedFeatures {
    /// Computes the mutual information of two features, in nats. It is exactly symmetric.
    #[doc(hidden)]
    pub fn compute_information(&self, first: usize, second: usize) -> f64 {
        self.find_edges(first, [second].into_iter(), f64::NEG_INFINITY)[0].mi
    }

    /// Finds the pairs of `hub` with `others` whose mutual information is at least `min_mi`.
    pub(super) fn find_edges(
        &self,
        hub: usize,
        others: impl Iterator<Item = usize>,
        min_mi: f64,
    ) -> Vec<Edge> {
        let others: Vec<usize> = others.collect();
        dispatch!(crate::simd::get_level(), simd => find_edges_simd(simd, self, hub, &others, min_mi))
    }

    #[inline(always)]
    fn get_plane(&self, feature: usize, depth: usize) -> &[BitBlock] {
        &self.planes[depth][feature * self.full_set.len()..][..self.full_set.len()]
    }
}

#[simd]
fn find_edges_simd<S: Simd>(
    simd: S,
    ranked: &RankedFeatures,
    hub: usize,
    others: &[usize],
    min_mi: f64,
) -> Vec<Edge> {
    let (n, block_count) = (ranked.n as f64, ranked.full_set.len());
    let log_n = libm::log(n);
    // The members of the current cell at each depth, along the path from the root.
    let mut path = ranked.full_set.repeat(ranked.planes.len());
    let (mut pending, mut edges) = (Vec::new(), Vec::new());
    for &other in others {
        let get_planes = |depth| [ranked.get_plane(hub, depth), ranked.get_plane(other, depth)];
        let counts = count_quadrants(simd, &ranked.full_set, get_planes(0), ranked.n as u64);
        let (mut next, mut entropy, mut halvings) =
            (Some(PendingCell { depth: 0, quadrant: 0, counts }), 0, 0);
        while let Some(PendingCell { depth, quadrant, counts }) = next {
            if depth > 0 {
                let (ancestors, descendants) = path.split_at_mut(depth * block_count);
                let parent = &ancestors[(depth - 1) * block_count..];
                select_quadrant(
                    simd,
                    parent,
                    get_planes(depth - 1),
                    quadrant,
                    &mut descendants[..block_count],
                );
            }
            let cell = &path[depth * block_count..][..block_count];
            // The depth exceeds the plane count only if there is a single observation.
            let inner_counts = count_subquadrants(
                simd,
                cell,
                get_planes(depth),
                get_planes((depth + 1).min(ranked.planes.len() - 1)),
            );
            for (quadrant, (count, packed)) in counts.into_iter().zip(inner_counts).enumerate() {
                let counts = unpack_counts(packed, count);
                if is_non_uniform(counts, count) {
                    pending.push(PendingCell { depth: depth + 1, quadrant, counts });
                } else {
                    entropy += ranked.entropies[count as usize];
                    halvings += count * 2 * (depth as u64 + 1);
                }
            }
            next = pending.pop();
        }
        let mi = ((entropy as f64 * ENTROPY_UNIT + halvings as f64 * LN_2) / n - log_n).max(0.0);
        if mi >= min_mi {
            edges.push(Edge { source: hub, target: other, mi });
        }
    }
    edges
}

#[inline(always)]
fn is_non_uniform(counts: [u64; 4], total: u64) -> bool {
    let sum_of_squares: u64 = counts.iter().map(|count| count * count).sum();
    (total >= MIN_SPLIT_COUNT)
        & (1000 * (4 * sum_of_squares - total * total) > CRITICAL_CHI_SQUARE * total)
}

#[inline(always)]
fn load_bits<S: Simd>(simd: S, bits: &BitBlock) -> u64x8<S> {
    u64x8::load_array_ref(simd, &bits.0)
}

/// Counts the members that are high in x, in y and in both, as three fields of each lane.
#[inline(always)]
fn pack_counts<S: Simd>(cell: u64x8<S>, x: u64x8<S>, y: u64x8<S>) -> u64x8<S> {
    (cell & x).count_ones()
        | ((cell & y).count_ones() << FIELD_BITS)
        | ((cell & x & y).count_ones() << (2 * FIELD_BITS))
}

/// Returns the quadrant counts, where bit 0 of a quadrant's index is x and bit 1 is y.
#[inline(always)]
fn unpack_counts(packed: u64, total: u64) -> [u64; 4] {
    let [x, y, both] =
        [0, 1, 2].map(|field| packed >> (field * FIELD_BITS) & ((1 << FIELD_BITS) - 1));
    [total + both - x - y, x - both, y - both, both]
}

#[inline(always)]
fn count_quadrants<S: Simd>(
    simd: S,
    cell: &[BitBlock],
    [x, y]: [&[BitBlock]; 2],
    total: u64,
) -> [u64; 4] {
    let mut sum = u64x8::splat(simd, 0);
    for ((cell, x), y) in cell.iter().zip(x).zip(y) {
        sum += pack_counts(load_bits(simd, cell), load_bits(simd, x), load_bits(simd, y));
    }
    unpack_counts(sum.reduce_sum(), total)
}

/// Computes the packed counts within each quadrant of `cell`, from the planes of two depths.
#[inline(always)]
fn count_subquadrants<S: Simd>(
    simd: S,
    cell: &[BitBlock],
    outer: [&[BitBlock]; 2],
    inner: [&[BitBlock]; 2],
) -> [u64; 4] {
    let mut sums = [u64x8::splat(simd, 0); 4];
    for (index, cell) in cell.iter().enumerate() {
        let (cell, x, y) = (
            load_bits(simd, cell),
            load_bits(simd, &outer[0][index]),
            load_bits(simd, &outer[1][index]),
        );
        let (inner_x, inner_y) =
            (load_bits(simd, &inner[0][index]), load_bits(simd, &inner[1][index]));
        for (sum, mask) in sums.iter_mut().zip([!x & !y, x & !y, !x & y, x & y]) {
            *sum += pack_counts(cell & mask, inner_x, inner_y);
        }
    }
    [sums[0].reduce_sum(), sums[1].reduce_sum(), sums[2].reduce_sum(), sums[3].reduce_sum()]
}

/// Writes the members of one `quadrant` of `cell` to `output`.
#[inline(always)]
fn select_quadrant<S: Simd>(
    simd: S,
    cell: &[BitBlock],
    [x, y]: [&[BitBlock]; 2],
    quadrant: usize,
    output: &mut [BitBlock],
) {
    let [flip_x, flip_y] =
        [quadrant & 1, quadrant >> 1].map(|is_high| (is_high as u64).wrapping_sub(1));
    for (((output, cell), x), y) in output.iter_mut().zip(cell).zip(x).zip(y) {
        output.0 =
            (load_bits(simd, cell) & (load_bits(simd, x) ^ flip_x) & (load_bits(simd, y) ^ flip_y))
                .to_array();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Matrix, random, rank::compute_mid_ranks, simd::list_levels};

    /// Computes the mutual information from its definition, on lists of points.
    fn compute_reference(points: &[[f64; 2]], corner: [f64; 2], side: f64, n: f64) -> f64 {
        let (c, half) = (points.len() as f64, side / 2.0);
        let corners = [[0.0, 0.0], [half, 0.0], [0.0, half], [half, half]]
            .map(|shift| [corner[0] + shift[0], corner[1] + shift[1]]);
        let parts = corners.map(|low| {
            let contains_point = |point: &&[f64; 2]| {
                (0..2).all(|axis| (low[axis]..low[axis] + half).contains(&point[axis]))
            };
            points.iter().filter(contains_point).copied().collect::<Vec<_>>()
        });
        let chi_square: f64 =
            parts.iter().map(|part| (part.len() as f64 - c / 4.0).powi(2) / (c / 4.0)).sum();
        if side == 1.0 || (c >= 4.0 && chi_square > 7.815) {
            parts
                .iter()
                .zip(corners)
                .map(|(part, corner)| compute_reference(part, corner, half, n))
                .sum()
        } else {
            c / n * (c.max(1.0) / n / (side * side)).ln()
        }
    }

    #[test]
    fn bit_sets_match_the_definition_at_every_size_and_instruction_level() {
        let mut rng = random::create_stream(1, 0);
        for n in [1, 2, 3, 4, 7, 8, 31, 63, 64, 100, 511, 512, 513, 1300] {
            let signal: Vec<f64> = (0..n).map(|_| random::draw_normal(&mut rng)).collect();
            let get_noise_sd = |row: usize| [0.0, 0.01, 0.1, 0.5, 1.0, 3.0, 100.0][row];
            let values = Matrix::from_fn(7, n, |row, column| {
                signal[column] + get_noise_sd(row) * random::draw_normal(&mut rng)
            });
            let (ranked, features) =
                (RankedFeatures::new(&values, &Vec::from_iter(0..n), 1), Vec::from_iter(0..7));
            for level in list_levels() {
                for edge in
                    dispatch!(level, simd => find_edges_simd(simd, &ranked, 0, &features, 0.0))
                {
                    let ranks = compute_mid_ranks(values.row(0))
                        .into_iter()
                        .zip(compute_mid_ranks(values.row(edge.target)));
                    let points: Vec<_> =
                        ranks.map(|(x, y)| [x, y].map(|rank| rank / (n + 1) as f64)).collect();
                    let expected = compute_reference(&points, [0.0; 2], 1.0, n as f64);
                    assert!((edge.mi - expected).abs() < 1e-10, "{n}: {edge:?} {expected}");
                    assert_eq!(edge.mi, ranked.compute_information(edge.target, 0));
                }
            }
        }
    }
}
