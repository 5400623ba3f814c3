//! The top-left ROC threshold of one sorted feature against eight weighted outcomes at once.
//!
//! Distances are compared as (FN · N₀)² + (FP · N₁)², which is exact for unit weights and up to
//! 16,000 observations. Of tied thresholds, the one that flags fewest is chosen.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;

use crate::{cases::WeightedBinaryLabels, rank, roc::compute_midpoint};

/// The number of outcomes that one pass processes.
pub const LANES: usize = 8;
/// A smaller total weight is rounding error, and is treated as 0.
const MIN_WEIGHT: f64 = 1e-9;

/// A threshold with its direction and classification rates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RocThreshold {
    /// Whether values at or above the threshold are flagged, and not those below it.
    pub is_up: bool,
    /// The midpoint between two neighbouring distinct values.
    pub threshold: f64,
    /// The area under the ROC curve in that direction.
    pub auc: f64,
    /// The proportion of cases that are flagged.
    pub true_positive_rate: f64,
    /// The proportion of controls that are flagged.
    pub false_positive_rate: f64,
    /// The proportion of cases among the unflagged, and among the flagged.
    pub risks: [f64; 2],
}

impl RocThreshold {
    /// Computes the risk of the flagged observations minus that of the unflagged.
    pub fn compute_risk_difference(&self) -> f64 {
        self.risks[1] - self.risks[0]
    }

    /// The range of values that are flagged.
    pub fn flagged_range(&self) -> Range<f64> {
        if self.is_up { self.threshold..f64::INFINITY } else { f64::NEG_INFINITY..self.threshold }
    }
}

/// The non-missing observations, in ascending order of value.
pub struct SortedValues {
    order: Vec<u32>,
    /// The end index in `order` of each run of equal values.
    ends: Vec<u32>,
    distinct: Vec<f64>,
}

impl SortedValues {
    pub fn new(values: &[f64]) -> Self {
        let order = rank::sort_observed_indices(values);
        let (mut ends, mut distinct) = (Vec::new(), Vec::new());
        for tie in rank::iter_ties(&order, values) {
            ends.push(ends.last().unwrap_or(&0) + tie.len() as u32);
            distinct.push(values[tie[0]]);
        }
        Self { order: order.into_iter().map(|index| index as u32).collect(), ends, distinct }
    }

    /// Orders by counting sort, for `values` that increase with `counts` of at most `max_count`.
    pub fn from_counts(counts: &[usize], max_count: usize, values: &[f64]) -> Self {
        let mut offsets = vec![0; max_count + 2];
        counts.iter().for_each(|&count| offsets[count + 1] += 1);
        (0..=max_count).for_each(|count| offsets[count + 1] += offsets[count]);
        let mut order = vec![0; counts.len()];
        for (index, &count) in (0..).zip(counts) {
            order[offsets[count] as usize] = index;
            offsets[count] += 1;
        }
        offsets.dedup();
        offsets.retain(|&end: &u32| end > 0);
        let distinct =
            offsets.iter().map(|&end| values[order[end as usize - 1] as usize]).collect();
        Self { order, ends: offsets, distinct }
    }
}

/// Up to eight outcomes of the same observations.
pub struct Outcomes {
    /// Each observation's weight as a control and as a case.
    weights: Vec<[[f64; LANES]; 2]>,
    outcome_count: usize,
}

impl Outcomes {
    /// Packs up to [`LANES`] outcomes, such as the permutations of one outcome.
    pub fn new(outcomes: &[WeightedBinaryLabels]) -> Self {
        let observation_count = outcomes.first().map_or(0, |labels| labels.weights.len());
        let mut weights = vec![[[0.0; LANES]; 2]; observation_count];
        for (lane, labels) in outcomes.iter().enumerate() {
            for (index, lanes) in weights.iter_mut().enumerate() {
                lanes[usize::from(labels.is_case[index])][lane] = labels.weights[index];
            }
        }
        Self { weights, outcome_count: outcomes.len() }
    }

    /// The number of outcomes.
    pub fn outcome_count(&self) -> usize {
        self.outcome_count
    }

    /// Fits a threshold for each outcome. Unless `is_always_up`, the AUC determines the direction.
    pub(super) fn fit_thresholds(
        &self,
        sorted: &SortedValues,
        is_always_up: bool,
    ) -> [Option<RocThreshold>; LANES] {
        self.fit_thresholds_at_level(crate::simd::get_level(), sorted, is_always_up)
    }

    fn fit_thresholds_at_level(
        &self,
        level: Level,
        sorted: &SortedValues,
        is_always_up: bool,
    ) -> [Option<RocThreshold>; LANES] {
        if sorted.ends.len() < 2 {
            return [None; LANES];
        }
        let results =
            dispatch!(level, simd => scan_thresholds(simd, &self.weights, sorted, is_always_up));
        std::array::from_fn(|lane| {
            let [controls, cases, concordant_pairs, run, false_positives, false_negatives] =
                results.map(|lanes| lanes[lane]);
            let (true_positives, run, auc) =
                (cases - false_negatives, run as usize, concordant_pairs / (cases * controls));
            let (flagged, unflagged) =
                (true_positives + false_positives, false_negatives + controls - false_positives);
            let is_up = is_always_up || 2.0 * concordant_pairs >= cases * controls;
            [cases, controls, flagged, unflagged].iter().all(|&weight| weight > MIN_WEIGHT).then(
                || RocThreshold {
                    is_up,
                    threshold: compute_midpoint(sorted.distinct[run], sorted.distinct[run + 1]),
                    auc: if is_up { auc } else { 1.0 - auc },
                    true_positive_rate: true_positives / cases,
                    false_positive_rate: false_positives / controls,
                    risks: [false_negatives / unflagged, true_positives / flagged],
                },
            )
        })
    }
}

/// Returns the weights of controls, cases and concordant pairs; then the run after which the best
/// threshold lies, with the weights of its false positives and false negatives.
#[simd]
fn scan_thresholds<S: Simd>(
    simd: S,
    weights: &[[[f64; LANES]; 2]],
    sorted: &SortedValues,
    is_always_up: bool,
) -> [[f64; LANES]; 6] {
    let zero = f64x8::splat(simd, 0.0);
    let (mut controls, mut cases, mut concordant_pairs, mut start) = (zero, zero, zero, 0);
    for &end in &sorted.ends {
        let (mut new_controls, mut new_cases) = (zero, zero);
        for &index in &sorted.order[start..end as usize] {
            new_controls += f64x8::load_array_ref(simd, &weights[index as usize][0]);
            new_cases += f64x8::load_array_ref(simd, &weights[index as usize][1]);
        }
        concordant_pairs += new_cases * (controls + new_controls * 0.5);
        (controls, cases, start) = (controls + new_controls, cases + new_cases, end as usize);
    }
    let is_up =
        (concordant_pairs * 2.0).simd_ge(if is_always_up { zero } else { cases * controls });

    let (mut controls_below, mut cases_below, mut start) = (zero, zero, 0);
    let (mut min_distance, mut best) = (f64x8::splat(simd, f64::INFINITY), [zero; 3]);
    for (run, &end) in sorted.ends[..sorted.ends.len() - 1].iter().enumerate() {
        for &index in &sorted.order[start..end as usize] {
            controls_below += f64x8::load_array_ref(simd, &weights[index as usize][0]);
            cases_below += f64x8::load_array_ref(simd, &weights[index as usize][1]);
        }
        start = end as usize;
        let false_positives = is_up.select(controls - controls_below, controls_below);
        let false_negatives = is_up.select(cases_below, cases - cases_below);
        let (x_distance, y_distance) = (false_positives * cases, false_negatives * controls);
        let distance = x_distance * x_distance + y_distance * y_distance;
        let is_better = distance.simd_lt(min_distance) | (is_up & distance.simd_eq(min_distance));
        min_distance = min_distance.min(distance);
        best = [
            is_better.select(f64x8::splat(simd, run as f64), best[0]),
            is_better.select(false_positives, best[1]),
            is_better.select(false_negatives, best[2]),
        ];
    }
    [
        controls.into(),
        cases.into(),
        concordant_pairs.into(),
        best[0].into(),
        best[1].into(),
        best[2].into(),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        random,
        roc::{self, Direction},
        simd,
    };

    #[test]
    fn every_lane_finds_the_threshold_of_the_integer_search_at_every_simd_level() {
        let mut rng = random::create_stream(1, 0);
        for n in (6..60).step_by(3) {
            let values: Vec<f64> =
                (0..n).map(|_| (2.0 * random::draw_normal(&mut rng)).round()).collect();
            let permute_labels = |_| {
                let order = random::draw_permutation(n, &mut rng);
                WeightedBinaryLabels::new(&Vec::from_iter(order.iter().map(|index| index % 3 == 0)))
            };
            let outcomes: Vec<WeightedBinaryLabels> = (0..LANES).map(permute_labels).collect();
            for level in simd::list_levels() {
                let thresholds = Outcomes::new(&outcomes).fit_thresholds_at_level(
                    level,
                    &SortedValues::new(&values),
                    false,
                );
                for (threshold, labels) in thresholds.map(Option::unwrap).iter().zip(&outcomes) {
                    let positive = labels.is_case.clone();
                    let auc = roc::compute_auc(&values, &positive).unwrap();
                    let direction = if auc >= 0.5 { Direction::Up } else { Direction::Down };
                    let point = roc::find_top_left_point(&values, &positive, direction).unwrap();
                    assert_eq!(
                        (threshold.is_up, threshold.threshold),
                        (auc >= 0.5, point.threshold)
                    );
                    assert_eq!(threshold.true_positive_rate, point.true_positive_rate);
                    assert!((threshold.auc - auc.max(1.0 - auc)).abs() < 1e-12);
                }
            }
        }
    }

    #[test]
    fn a_weight_of_two_repeats_an_observation_and_a_missing_value_omits_it() {
        let is_case = [false, true, false, true, true, false];
        let weighted = WeightedBinaryLabels {
            is_case: is_case.to_vec(),
            weights: vec![1.0, 1.0, 2.0, 1.0, 1.0, 5.0],
        };
        let repeated = WeightedBinaryLabels::new(&is_case);
        let fit_threshold = |labels: &WeightedBinaryLabels, last: f64| {
            Outcomes::new(std::slice::from_ref(labels))
                .fit_thresholds(&SortedValues::new(&[1.0, 2.0, 3.0, 4.0, 5.0, last]), false)[0]
        };
        assert_eq!(fit_threshold(&weighted, f64::NAN), fit_threshold(&repeated, 3.0));
        assert_eq!(fit_threshold(&repeated, 3.0).unwrap().risks, [0.25, 1.0]);
    }
}
