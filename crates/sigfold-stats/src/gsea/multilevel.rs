//! Small tail probabilities by adaptive multilevel splitting.
//!
//! A population of random sets is conditioned on increasing score levels. At each level the lower
//! half is replaced by copies of the upper, and all are perturbed by swaps that keep them above it.
//! The surviving proportions multiply to the tail probability, so 10⁻⁵⁰ costs 166 levels.

use fearless_simd::dispatch;
use rand::seq::SliceRandom;

use super::{
    Step, add_random_members,
    sample::{Items, Sample, perturb_population},
};
use crate::random::Rng;

const POPULATION_SIZE: usize = 101;
/// Accepted swaps at each level, for each member of each set.
const SWAPS_PER_MEMBER: f64 = 0.5;
const MIN_SWAP_COUNT: f64 = 10.0;

/// The population at each level.
pub(super) struct MultilevelSampler(Vec<Level>);

struct Level {
    /// The population is drawn from the sets whose peak exceeds this threshold.
    threshold: f64,
    /// The probability of exceeding `threshold`, and the variance of its logarithm.
    probability: f64,
    variance: f64,
    /// The peaks of the sets whose score is positive.
    peaks: Vec<f64>,
}

impl MultilevelSampler {
    /// Adds levels until half of the sets reach `target` or the probability is below
    /// `min_probability`.
    pub fn new(
        steps: &[Step],
        size: usize,
        target: f64,
        min_probability: f64,
        mut rng: Rng,
    ) -> Self {
        let items = Items::new(steps, size);
        let draw_sample = |_| {
            let mut members = Vec::with_capacity(size);
            add_random_members(&mut members, size, steps.len(), &mut rng);
            Sample::new(&items, members)
        };
        let mut population: Vec<Sample> = (0..POPULATION_SIZE).map(draw_sample).collect();
        let (mut threshold, mut probability, mut variance) = (f64::NEG_INFINITY, 1.0, 0.0);
        let (mut levels, mut acceptance_rate) = (Vec::new(), 0.5);
        loop {
            population.sort_by(|a, b| b.peak.total_cmp(&a.peak));
            let positive = population.iter().filter(|sample| sample.is_positive(steps));
            let peaks = positive.map(|sample| f64::from(sample.peak)).collect();
            levels.push(Level { threshold, probability, variance, peaks });

            // If ties extend from the median to the maximum, the level is set just below them.
            let (max_peak, median) = (population[0].peak, population[POPULATION_SIZE / 2].peak);
            let level = if median < max_peak { median } else { median.next_down() };
            let above_count = population.partition_point(|sample| sample.peak > level);
            if f64::from(median) >= target
                || probability < min_probability
                || f64::from(level) <= threshold
            {
                return Self(levels);
            }
            threshold = f64::from(level);
            probability *= above_count as f64 / POPULATION_SIZE as f64;
            variance += (above_count as f64).recip() - (POPULATION_SIZE as f64).recip();
            population[..above_count].shuffle(&mut rng);
            for index in above_count..POPULATION_SIZE {
                population[index] = population[index % above_count].clone();
            }

            // The number of attempts is fixed in advance: stopping at a count of accepted swaps
            // would bias the population towards sets with a high acceptance rate.
            let attempt_count =
                ((SWAPS_PER_MEMBER * size as f64).max(MIN_SWAP_COUNT) / acceptance_rate) as usize;
            let accepted_count = dispatch!(crate::simd::get_level(), simd => {
                perturb_population(simd, &items, &mut population, level, attempt_count, &mut rng)
            });
            acceptance_rate =
                (accepted_count as f64 / (attempt_count * POPULATION_SIZE) as f64).max(0.01);
        }
    }

    /// Estimates the probability of a positive score ≥ `target`, and the variance of its logarithm.
    pub fn estimate_probability(&self, target: f64) -> (f64, f64) {
        let level = &self.0[self.0.partition_point(|level| level.threshold < target) - 1];
        let count = level.peaks.iter().filter(|&&peak| peak >= target).count().max(1) as f64;
        let n = POPULATION_SIZE as f64;
        (level.probability * count / n, level.variance + count.recip() - n.recip())
    }
}
