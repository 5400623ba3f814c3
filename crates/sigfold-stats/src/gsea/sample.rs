//! A random set whose peak is updated after a swap of one member without sorting or branching.
//!
//! Each member stores the weight and the count of the members at or before it. A swap updates
//! these by a comparison and an addition, sixteen members at a time. Weights are integers, so no
//! rounding error accumulates, and every processor gives the same result.

use fearless_simd::{f32x16, i32x16, prelude::*};
use fearless_simd_macros::simd;
use rand::Rng as _;

use super::{Step, compute_enrichment_score};
use crate::random::Rng;

const LANES: usize = 16;

/// The ranking, for sets of one size.
pub(super) struct Items {
    /// The end of each item's tie, and its weight.
    entries: Vec<(i32, i32)>,
    /// The decrease of the running sum at an item outside the set.
    decrement: f32,
}

impl Items {
    pub fn new(steps: &[Step], size: usize) -> Self {
        let mut weights: Vec<f64> = steps.iter().map(|step| step.weight).collect();
        let (_, _, largest_weights) =
            weights.select_nth_unstable_by(steps.len() - size - 1, f64::total_cmp);
        let unit = largest_weights.iter().sum::<f64>() / f64::from(1 << 30);
        let quantise_step = |step: &Step| (step.end as i32, ((step.weight / unit) as i32).max(1));
        Self {
            entries: steps.iter().map(quantise_step).collect(),
            decrement: ((steps.len() - size) as f32).recip(),
        }
    }
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Block {
    ends: [i32; LANES],
    /// The weight of the members up to each end, and the number of non-members.
    weights: [i32; LANES],
    nonmembers: [i32; LANES],
}

/// An empty lane precedes every item, so no swap changes it, and its running sum is 0.
const EMPTY: Block = Block { ends: [0; LANES], weights: [0; LANES], nonmembers: [0; LANES] };

#[derive(Clone)]
pub(super) struct Sample {
    members: Vec<u32>,
    blocks: Vec<Block>,
    total: i32,
    /// The maximum of the running sum.
    pub peak: f32,
}

impl Sample {
    /// Creates a sample from the ascending ranks `members`.
    pub fn new(items: &Items, members: Vec<u32>) -> Self {
        let get_entry = |&member: &u32| items.entries[member as usize];
        let total: i32 = members.iter().map(|member| get_entry(member).1).sum();
        let mut blocks = vec![EMPTY; members.len().div_ceil(LANES)];
        let (mut slot, mut weight, mut peak) = (0, 0, 0.0_f32);
        for tie in members.chunk_by(|a, b| get_entry(a).0 == get_entry(b).0) {
            let (end, member_weight) = get_entry(&tie[0]);
            weight += member_weight * tie.len() as i32;
            let nonmembers = end - (slot + tie.len()) as i32;
            peak = peak
                .max(weight as f32 * (total as f32).recip() - nonmembers as f32 * items.decrement);
            for _ in tie {
                blocks[slot / LANES].set_lane(slot % LANES, end, weight, nonmembers);
                slot += 1;
            }
        }
        Self { members, blocks, total, peak }
    }

    /// Returns whether the peak is the running sum's largest excursion.
    pub fn is_positive(&self, steps: &[Step]) -> bool {
        // The peak and the trough differ by at most 1.
        self.peak > 0.5 || {
            let mut members = self.members.clone();
            members.sort_unstable();
            compute_enrichment_score(steps, &members) >= 0.0
        }
    }
}

impl Block {
    #[inline(always)]
    fn set_lane(&mut self, lane: usize, end: i32, weight: i32, nonmembers: i32) {
        (self.ends[lane], self.weights[lane], self.nonmembers[lane]) = (end, weight, nonmembers);
    }
}

/// Proposes random swaps in each set, and accepts and counts those that keep its peak above
/// `level`.
#[simd]
pub(super) fn perturb_population<S: Simd>(
    simd: S,
    items: &Items,
    population: &mut [Sample],
    level: f32,
    attempt_count: usize,
    rng: &mut Rng,
) -> usize {
    let (zero, mut accepted_count) = (i32x16::splat(simd, 0), 0);
    let mut is_member = vec![false; items.entries.len()];
    for Sample { members, blocks, total, peak } in population {
        members.iter().for_each(|&member| is_member[member as usize] = true);
        let mut trial = blocks.clone();
        for _ in 0..attempt_count {
            let bits = rng.next_u64();
            let slot = (((bits >> 32) * members.len() as u64) >> 32) as usize;
            let new_member = ((u64::from(bits as u32) * items.entries.len() as u64) >> 32) as usize;
            if is_member[new_member] {
                continue;
            }
            let old_member = members[slot] as usize;
            let ((old_end, old_weight), (new_end, new_weight)) =
                (items.entries[old_member], items.entries[new_member]);
            let new_total = *total - old_weight + new_weight;
            let inverse_total = (new_total as f32).recip();

            // The removed member's lane stays in the search: its sum is a valid point of the curve.
            let mut max_sums = f32x16::splat(simd, 0.0);
            let (mut weight_before, mut members_before) = (zero, zero);
            for (block, trial) in blocks.iter().zip(&mut trial) {
                let ends = i32x16::load_array_ref(simd, &block.ends);
                let (is_after_old, is_after_new) = (ends.simd_ge(old_end), ends.simd_ge(new_end));
                let weights = i32x16::load_array_ref(simd, &block.weights);
                let weights = is_after_old.select(weights - old_weight, weights);
                let nonmembers = i32x16::load_array_ref(simd, &block.nonmembers);
                let nonmembers = is_after_old.select(nonmembers + 1, nonmembers);
                let is_before = ends.simd_le(new_end);
                weight_before = is_before.select(weight_before.max(weights), weight_before);
                members_before =
                    is_before.select(members_before.max(ends - nonmembers), members_before);
                let weights = is_after_new.select(weights + new_weight, weights);
                let nonmembers = is_after_new.select(nonmembers - 1, nonmembers);
                let running_sums = f32x16::float_from(weights) * inverse_total
                    - f32x16::float_from(nonmembers) * items.decrement;
                max_sums = max_sums.max(running_sums);
                *trial = Block {
                    ends: block.ends,
                    weights: weights.to_array(),
                    nonmembers: nonmembers.to_array(),
                };
            }
            let weight = weight_before.reduce_max() + new_weight;
            let nonmembers = new_end - members_before.reduce_max() - 1;
            let new_peak = max_sums
                .reduce_max()
                .max(weight as f32 * inverse_total - nonmembers as f32 * items.decrement);
            if new_peak > level {
                trial[slot / LANES].set_lane(slot % LANES, new_end, weight, nonmembers);
                std::mem::swap(blocks, &mut trial);
                (is_member[old_member], is_member[new_member]) = (false, true);
                (members[slot], *total, *peak) = (new_member as u32, new_total, new_peak);
                accepted_count += 1;
            }
        }
        members.iter().for_each(|&member| is_member[member as usize] = false);
    }
    accepted_count
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::{gsea::Ranking, random, simd};

    #[test]
    fn the_updated_peak_equals_the_recomputed_peak_at_every_simd_level() {
        let mut rng = random::create_stream(1, 0);
        let scores: Vec<f64> =
            (0..300).map(|_| (9.0 * random::draw_normal(&mut rng)).round()).collect();
        let items = Items::new(&Ranking::new(&scores, 1.0).steps, 37);
        let compute_peaks = |level| {
            let (mut population, mut rng) =
                (vec![Sample::new(&items, (0..37).collect()); 9], rng.clone());
            dispatch!(level, simd => perturb_population(simd, &items, &mut population, 0.4, 500, &mut rng));
            let compute_peak_pair = |mut sample: Sample| {
                sample.members.sort_unstable();
                (sample.peak, Sample::new(&items, sample.members).peak)
            };
            population.into_iter().map(compute_peak_pair).collect::<Vec<_>>()
        };
        let peaks: Vec<_> = simd::list_levels().into_iter().map(compute_peaks).collect();
        assert!(peaks.iter().all(|level_peaks| *level_peaks == peaks[0]));
        assert!(
            peaks[0].iter().all(|&(updated, recomputed)| updated == recomputed
                && 0.4 < updated
                && updated < 0.9)
        );
    }
}
