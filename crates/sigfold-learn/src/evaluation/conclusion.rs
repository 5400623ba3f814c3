//! Whether a metric is better than chance, decided by one test.

use sigfold_stats::{distribution::compute_normal_p_value, metrics::Estimate};

use super::{ALPHA, Metric};
use crate::resampling::NullDistribution;

/// The minimum useful performance, as a fraction of the distance from chance to a perfect 1: an
/// AUC or C-index of 0.6, or a correlation of 0.2.
const MIN_USEFUL_FRACTION: f64 = 0.2;

/// The relation of a metric to its chance level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConclusionKind {
    /// Significantly above it.
    BetterThanChance,
    /// Not significant, and a useful performance lies within the interval.
    Inconclusive,
    /// Not significant, and a useful performance lies outside the interval.
    NoBetterThanChance,
    /// Significantly below it.
    Reversed,
}

impl ConclusionKind {
    /// Whether the metric differs significantly from chance.
    pub fn is_significant(self) -> bool {
        matches!(self, Self::BetterThanChance | Self::Reversed)
    }
}

/// The test on which a conclusion rests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecidingTest {
    /// The test that the confidence interval implies.
    Interval,
    /// The upper tail of a permutation test.
    Permutation,
    /// The lower tail of a permutation test.
    LowerTailPermutation,
}

/// A metric tested against chance.
#[derive(Clone, Copy, Debug)]
pub struct Conclusion {
    /// The result of the test.
    pub kind: ConclusionKind,
    /// The test.
    pub test: DecidingTest,
    /// Its p-value.
    pub p: Option<f64>,
    /// A metric that has a chance level.
    pub metric: Metric,
    /// The metric's value; within strata and cohorts if there is a `pooled_value`.
    pub estimate: Estimate,
    /// The metric across strata and cohorts, which includes the differences between them.
    pub pooled_value: Option<f64>,
    /// Whether there are several strata or cohorts, within which outcomes are permuted.
    pub is_stratified: bool,
    /// Whether the score has no expected direction, as for a drug model tested on survival. The
    /// permutations are then of the metric in its better direction.
    pub is_two_sided: bool,
}

impl Conclusion {
    /// Creates the conclusion from the interval of `estimate`, with the p-value of a normal test.
    pub fn new(metric: Metric, estimate: Estimate, is_two_sided: bool) -> Self {
        let compute_p = |chance_level: f64| {
            compute_normal_p_value((estimate.value - chance_level) / estimate.standard_error)
        };
        let unclassified = Self {
            kind: ConclusionKind::Inconclusive,
            test: DecidingTest::Interval,
            p: metric.chance_level().map(compute_p),
            metric,
            estimate,
            pooled_value: None,
            is_stratified: false,
            is_two_sided,
        };
        Self { kind: unclassified.classify_interval(), ..unclassified }
    }

    /// Decides by the permutation test instead, if `null` has enough permutations to be significant
    /// in the direction of the estimate.
    pub fn with_permutation_test(self, null: &NullDistribution) -> Self {
        let is_lower = !self.is_two_sided && self.estimate.value < self.chance_level();
        let level = if is_lower { ALPHA / 2.0 } else { ALPHA };
        if 1.0 / (null.values.len() + 1) as f64 >= level {
            return self;
        }
        let (p, lower_p) = (null.compute_p(), null.compute_lower_p());
        let is_higher = self.estimate.value > self.chance_level();
        let kind = match self.is_two_sided {
            true => self.classify(p < ALPHA && is_higher, p < ALPHA && !is_higher),
            false => self.classify(p < ALPHA, lower_p < ALPHA / 2.0),
        };
        let (test, p) = match kind {
            ConclusionKind::Reversed if !self.is_two_sided => {
                (DecidingTest::LowerTailPermutation, lower_p)
            }
            _ => (DecidingTest::Permutation, p),
        };
        Self { kind, test, p: Some(p), ..self }
    }

    /// The value of the metric for uninformative scores.
    pub fn chance_level(&self) -> f64 {
        self.metric.chance_level().unwrap_or_default()
    }

    /// The minimum useful value of the metric.
    pub fn useful_level(&self) -> f64 {
        self.chance_level() + MIN_USEFUL_FRACTION * (1.0 - self.chance_level())
    }

    /// Returns the conclusion from the interval alone, with which a permutation test may disagree.
    pub fn classify_interval(&self) -> ConclusionKind {
        let interval = self.estimate.interval;
        self.classify(interval.low > self.chance_level(), interval.high < self.chance_level())
    }

    fn classify(&self, is_above: bool, is_below: bool) -> ConclusionKind {
        let (chance_level, interval) = (self.chance_level(), self.estimate.interval);
        let mirrored_low =
            if self.is_two_sided { 2.0 * chance_level - interval.low } else { chance_level };
        match () {
            () if is_above => ConclusionKind::BetterThanChance,
            () if is_below => ConclusionKind::Reversed,
            () if interval.high.max(mirrored_low) < self.useful_level() => {
                ConclusionKind::NoBetterThanChance
            }
            () => ConclusionKind::Inconclusive,
        }
    }
}
