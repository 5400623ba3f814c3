//! Preranked gene-set enrichment analysis (Subramanian et al., 2005).
//!
//! Along a ranking, a running sum rises at each member of a set by its proportion of the members'
//! weight, and falls uniformly at the other items. The enrichment score is its largest excursion.
//! Items with equal scores form one step, so their order never matters and negating the scores
//! mirrors every result. Sets are compared with random sets of the same size: directly, or, if few
//! random sets are as extreme, by adaptive multilevel sampling (Korotkevich et al., 2021).
//!
//! ```
//! let ranking = sigfold_stats::gsea::Ranking::new(&[3.0, 1.0, 2.0, -1.0], 1.0);
//! assert_eq!(ranking.compute_score(&[0, 2]), 1.0);
//! ```

mod multilevel;
mod sample;

use std::collections::BTreeMap;

use rand::RngExt;
use rayon::prelude::*;

use crate::{
    random,
    rank::{iter_ties, sort_indices},
};

/// The minimum p-value that is estimated. Smaller p-values are reported as this value.
pub const MIN_P_VALUE: f64 = 1e-50;
/// The number of random sets of each size, and the minimum extreme count for a direct p-value.
const RANDOM_SET_COUNT: usize = 2000;
const MIN_EXTREME_COUNT: usize = 15;
/// Scores within this tolerance are equal; it covers the sampler's single precision.
const SCORE_TOLERANCE: f64 = 1e-6;

/// Items in descending order of score. A set is a list of distinct indices into the scores, neither
/// empty nor complete.
#[derive(Clone, Debug)]
pub struct Ranking {
    order: Vec<usize>,
    ranks: Vec<usize>,
    steps: Vec<Step>,
    /// Random sets are drawn from the end with more weight, so a negated ranking gets the same
    /// sets.
    is_bottom_heavy: bool,
}

/// An item's weight, and the range of ranks that its tie covers.
#[derive(Clone, Copy, Debug)]
struct Step {
    weight: f64,
    start: u32,
    end: u32,
}

/// The result for one set.
#[derive(Clone, Debug, PartialEq)]
pub struct Enrichment {
    /// The enrichment score, from −1 to 1.
    pub score: f64,
    /// The score divided by the mean magnitude of the random scores with the same sign.
    pub normalised: f64,
    /// The proportion of those random scores that are at least as extreme.
    pub p: f64,
    /// The standard error of log₂ p from sampling.
    pub log2_error: f64,
    /// The members between the end of the ranking and the peak, starting from that end.
    pub leading_edge: Vec<usize>,
}

impl Ranking {
    /// Ranks finite `scores`. An item's weight is |score| to the power `exponent`, usually 1.
    pub fn new(scores: &[f64], exponent: f64) -> Self {
        let order = sort_indices(&scores.iter().map(|score| -score).collect::<Vec<_>>());
        let max_magnitude =
            scores.iter().fold(f64::MIN_POSITIVE, |max, score| score.abs().max(max));
        let (mut ranks, mut steps) = (vec![0; scores.len()], Vec::with_capacity(scores.len()));
        for tie in iter_ties(&order, scores) {
            let (start, end) = (steps.len() as u32, (steps.len() + tie.len()) as u32);
            // The lower bound gives equal weights to a set whose scores are all zero.
            let weight = (scores[tie[0]].abs() / max_magnitude).powf(exponent).max(1e-100);
            for &item in tie {
                ranks[item] = steps.len();
                steps.push(Step { weight, start, end });
            }
        }
        let mut pair_sums =
            order.iter().zip(order.iter().rev()).map(|(&a, &b)| scores[a] + scores[b]);
        let is_bottom_heavy = pair_sums.find(|&sum| sum != 0.0).is_some_and(|sum| sum < 0.0);
        Self { order, ranks, steps, is_bottom_heavy }
    }

    /// Computes the enrichment score of `set`.
    pub fn compute_score(&self, set: &[usize]) -> f64 {
        compute_enrichment_score(&self.steps, &self.get_ranks(set))
    }

    /// Computes the vertices of the running sum, as (number of items passed, running sum).
    pub fn compute_running_sum(&self, set: &[usize]) -> Vec<(usize, f64)> {
        let members = self.get_ranks(set);
        let get_step = |&member: &u32| self.steps[member as usize];
        let total: f64 = members.iter().map(|member| get_step(member).weight).sum();
        let nonmember_count = (self.steps.len() - set.len()) as f64;
        let (mut vertices, mut weight, mut passed_count) = (vec![(0, 0.0)], 0.0, 0);
        for tie in members.chunk_by(|a, b| get_step(a).start == get_step(b).start) {
            let Step { start, end, weight: member_weight } = get_step(&tie[0]);
            for (rank, added_count) in [(start as usize, 0), (end as usize, tie.len())] {
                (weight, passed_count) =
                    (weight + member_weight * added_count as f64, passed_count + added_count);
                vertices
                    .push((rank, weight / total - (rank - passed_count) as f64 / nonmember_count));
            }
        }
        vertices.push((self.steps.len(), 0.0));
        vertices
    }

    /// Returns the rank of each member of `set`, from 0 at the top, in ascending order.
    pub fn get_ranks(&self, set: &[usize]) -> Vec<u32> {
        let mut ranks: Vec<u32> = set.iter().map(|&item| self.ranks[item] as u32).collect();
        ranks.sort_unstable();
        ranks
    }

    /// Tests each of `sets` for enrichment. A set's result does not depend on the other sets.
    pub fn test_sets(&self, sets: &[Vec<usize>], seed: u64) -> Vec<Enrichment> {
        let n = self.steps.len() as u32;
        let mirror_step = |step: &Step| Step { start: n - step.end, end: n - step.start, ..*step };
        let mirrored: Vec<Step> = self.steps.iter().rev().map(mirror_step).collect();
        let ends = [&self.steps, &mirrored];
        let heavy_end = usize::from(self.is_bottom_heavy);

        let mut sizes: Vec<usize> = sets.iter().map(Vec::len).collect();
        sizes.sort_unstable();
        sizes.dedup();
        let random_scores: Vec<Vec<f64>> = (0..RANDOM_SET_COUNT as u64)
            .into_par_iter()
            .map(|task| {
                compute_random_scores(ends[heavy_end], &sizes, random::create_stream(seed, task))
            })
            .collect();

        let scores: Vec<f64> = sets.par_iter().map(|set| self.compute_score(set)).collect();
        let mut groups = BTreeMap::<_, Vec<usize>>::new();
        for (index, set) in sets.iter().enumerate() {
            groups.entry((set.len(), usize::from(scores[index] < 0.0))).or_default().push(index);
        }
        let test_group = |((size, end), indices): ((usize, usize), Vec<usize>)| {
            let (column, side) =
                (sizes.partition_point(|&other_size| other_size < size), end ^ heavy_end);
            let null = random_scores.iter().map(|scores| [1.0, -1.0][side] * scores[column]);
            let null: Vec<f64> = null.filter(|&score| score >= 0.0).collect();
            let magnitudes: Vec<f64> = indices.iter().map(|&index| scores[index].abs()).collect();
            let rng = random::create_stream(seed, (RANDOM_SET_COUNT + 2 * size + side) as u64);
            let mean = null.iter().sum::<f64>() / null.len() as f64;
            let p_values = estimate_p_values(ends[end], size, &magnitudes, &null, rng);
            let build_result = |(index, (p, log2_error)): (usize, (f64, f64))| {
                let (score, leading_edge) =
                    (scores[index], self.find_leading_edge(&sets[index], end));
                let normalised = if mean > 0.0 { score / mean } else { score.signum() };
                (index, Enrichment { score, normalised, p, log2_error, leading_edge })
            };
            indices.into_iter().zip(p_values).map(build_result).collect::<Vec<_>>()
        };
        let groups = Vec::from_iter(groups).into_par_iter().with_max_len(1);
        let results: BTreeMap<usize, Enrichment> = groups.flat_map_iter(test_group).collect();
        results.into_values().collect()
    }

    fn find_leading_edge(&self, set: &[usize], end: usize) -> Vec<usize> {
        let vertices = self.compute_running_sum(set).into_iter();
        let members = self.get_ranks(set).into_iter().map(|rank| rank as usize);
        let get_item = |rank: usize| self.order[rank];
        if end == 0 {
            let peak = vertices.rev().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |peak| peak.0);
            members.filter(|&rank| rank < peak).map(get_item).collect()
        } else {
            let trough =
                vertices.rev().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |trough| trough.0);
            members.rev().filter(|&rank| rank >= trough).map(get_item).collect()
        }
    }
}

/// Estimates the p-value and its error for each magnitude, from `null` scores of the same sign.
fn estimate_p_values(
    steps: &[Step],
    size: usize,
    magnitudes: &[f64],
    null: &[f64],
    rng: random::Rng,
) -> Vec<(f64, f64)> {
    let count_extremes =
        |magnitude: f64| null.iter().filter(|&&score| score >= magnitude - SCORE_TOLERANCE).count();
    let rare_magnitudes = magnitudes
        .iter()
        .copied()
        .filter(|&magnitude| count_extremes(magnitude) < MIN_EXTREME_COUNT);
    let total = (null.len() + 1) as f64;
    let sign_proportion = total / (RANDOM_SET_COUNT + 1) as f64;
    let sampler = rare_magnitudes.reduce(f64::max).map(|max_magnitude| {
        multilevel::MultilevelSampler::new(
            steps,
            size,
            max_magnitude - SCORE_TOLERANCE,
            MIN_P_VALUE * sign_proportion,
            rng,
        )
    });
    let estimate_p_value = |&magnitude: &f64| {
        let count = count_extremes(magnitude);
        let (p, variance) = match &sampler {
            Some(sampler) if count < MIN_EXTREME_COUNT => {
                let (probability, variance) =
                    sampler.estimate_probability(magnitude - SCORE_TOLERANCE);
                (probability / sign_proportion, variance)
            }
            _ => ((count + 1) as f64 / total, ((count + 1) as f64).recip() - total.recip()),
        };
        (p.clamp(MIN_P_VALUE, 1.0), variance.sqrt() * std::f64::consts::LOG2_E)
    };
    magnitudes.iter().map(estimate_p_value).collect()
}

/// Computes the score of one growing random set at each of the ascending `sizes`.
fn compute_random_scores(steps: &[Step], sizes: &[usize], mut rng: random::Rng) -> Vec<f64> {
    let mut members = Vec::new();
    let grow_and_score = |&size: &usize| {
        add_random_members(&mut members, size, steps.len(), &mut rng);
        compute_enrichment_score(steps, &members)
    };
    sizes.iter().map(grow_and_score).collect()
}

/// Inserts random ranks below `item_count` into the sorted `members` until there are `size`.
fn add_random_members(
    members: &mut Vec<u32>,
    size: usize,
    item_count: usize,
    rng: &mut random::Rng,
) {
    while members.len() < size {
        let rank = rng.random_range(0..item_count as u32);
        if let Err(index) = members.binary_search(&rank) {
            members.insert(index, rank);
        }
    }
}

/// Computes the enrichment score of the ascending ranks `members`.
fn compute_enrichment_score(steps: &[Step], members: &[u32]) -> f64 {
    let total: f64 = members.iter().map(|&member| steps[member as usize].weight).sum();
    let decrement = total / (steps.len() - members.len()) as f64;
    let (mut weight, mut peak, mut trough) = (0.0, 0.0, 0.0);
    for (&member, preceding_count) in members.iter().zip(0_u32..) {
        // Inside a tie these understate the excursion; its first and last members are exact.
        let (step, preceding_count) = (steps[member as usize], f64::from(preceding_count));
        let before = weight - (f64::from(step.start) - preceding_count) * decrement;
        weight += step.weight;
        let after = weight - (f64::from(step.end) - preceding_count - 1.0) * decrement;
        trough = if before < trough { before } else { trough };
        peak = if after > peak { after } else { peak };
    }
    (if peak >= -trough { peak } else { trough } / total).clamp(-1.0, 1.0)
}
