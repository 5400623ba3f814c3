//! ROC curves, their area and its variance (DeLong, DeLong and Clarke-Pearson, 1988).
//!
//! A higher score indicates the positive class and a tie counts half; the direction is never chosen
//! from the data. Every function costs one sort, and returns `None` unless both classes occur.
//!
//! ```
//! let area = sigfold_stats::roc::compute_auc(&[1.0, 2.0, 2.0, 3.0], &[false, false, true, true]);
//! assert_eq!(area, Some(0.875));
//! ```

use crate::{
    rank::{iter_ties, sort_indices},
    summary::compute_variance,
};

/// The side of a threshold on which observations are flagged as positive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// At or above the threshold.
    Up,
    /// Below the threshold.
    Down,
}

/// A threshold with its true and false positives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    /// The midpoint between two neighbouring distinct scores; infinite at the ends of a curve.
    pub threshold: f64,
    /// The number of positives flagged.
    pub true_positives: usize,
    /// The number of negatives flagged.
    pub false_positives: usize,
    /// The proportion of positives flagged, or sensitivity.
    pub true_positive_rate: f64,
    /// The proportion of negatives flagged, or one minus specificity.
    pub false_positive_rate: f64,
}

/// Computes the ROC curve from (0, 0), where nothing is flagged, to (1, 1).
pub fn compute_curve(
    scores: &[f64],
    positive: &[bool],
    direction: Direction,
) -> Option<Vec<Point>> {
    let (positive_count, negative_count) = count_classes(scores, positive)?;
    let mut order = sort_indices(scores);
    let mut start = f64::NEG_INFINITY;
    if direction == Direction::Up {
        order.reverse();
        start = f64::INFINITY;
    }
    let make_point = |threshold, true_positives, false_positives| Point {
        threshold,
        true_positives,
        false_positives,
        true_positive_rate: true_positives as f64 / positive_count as f64,
        false_positive_rate: false_positives as f64 / negative_count as f64,
    };
    let mut points = vec![make_point(start, 0, 0)];
    let (mut flagged_count, mut true_positives) = (0, 0);
    for tie in iter_ties(&order, scores) {
        flagged_count += tie.len();
        true_positives += tie.iter().filter(|&&index| positive[index]).count();
        let next = order.get(flagged_count);
        let threshold = next.map_or(-start, |&next| compute_midpoint(scores[tie[0]], scores[next]));
        points.push(make_point(threshold, true_positives, flagged_count - true_positives));
    }
    Some(points)
}

/// Computes the midpoint of `a` and `b`, kept strictly above the lower value despite rounding.
pub(crate) fn compute_midpoint(a: f64, b: f64) -> f64 {
    a.midpoint(b).max(a.min(b).next_up())
}

/// Finds the threshold nearest the top-left corner; of tied thresholds, the one that flags fewest.
///
/// Distances are compared exactly, as (FN · N₀)² + (FP · N₁)². Also `None` for constant scores.
pub fn find_top_left_point(
    scores: &[f64],
    positive: &[bool],
    direction: Direction,
) -> Option<Point> {
    let points = compute_curve(scores, positive, direction)?;
    let (totals, candidates) = points[1..].split_last()?;
    candidates.iter().copied().min_by_key(|point| {
        let false_negatives = (totals.true_positives - point.true_positives) as u128;
        (false_negatives * totals.false_positives as u128).pow(2)
            + (point.false_positives as u128 * totals.true_positives as u128).pow(2)
    })
}

/// Computes the area under the curve.
pub fn compute_auc(scores: &[f64], positive: &[bool]) -> Option<f64> {
    compute_delong(scores, positive).map(|area| area.auc)
}

/// The area under the curve with its placement values.
#[derive(Clone, Debug, PartialEq)]
pub struct DeLong {
    /// The area, which is the mean placement in either class.
    pub auc: f64,
    /// For each observation, the proportion of the other class against which it is ranked
    /// correctly.
    placements: Vec<f64>,
    positive: Vec<bool>,
}

impl DeLong {
    /// Computes the standard error of the area, or `None` if a class has only one member.
    pub fn compute_standard_error(&self) -> Option<f64> {
        let compute_mean_variance = |class: bool| {
            let members =
                self.placements.iter().zip(&self.positive).filter(|pair| *pair.1 == class);
            let values: Vec<f64> = members.map(|(&placement, _)| placement).collect();
            Some(compute_variance(&values)? / values.len() as f64)
        };
        Some((compute_mean_variance(true)? + compute_mean_variance(false)?).sqrt())
    }
}

/// Computes the area and DeLong's placement values.
pub fn compute_delong(scores: &[f64], positive: &[bool]) -> Option<DeLong> {
    let (positive_count, negative_count) = count_classes(scores, positive)?;
    let (positive_count, negative_count) = (positive_count as f64, negative_count as f64);
    let mut placements = vec![0.0; scores.len()];
    let (mut positives_above, mut negatives_below, mut concordant_pairs) =
        (positive_count, 0.0, 0.0);
    for tie in iter_ties(&sort_indices(scores), scores) {
        let positives = tie.iter().filter(|&&index| positive[index]).count() as f64;
        let negatives = tie.len() as f64 - positives;
        let outranked_negatives = negatives_below + negatives / 2.0;
        let by_class = [
            (positives_above - positives / 2.0) / positive_count,
            outranked_negatives / negative_count,
        ];
        for &index in tie {
            placements[index] = by_class[usize::from(positive[index])];
        }
        concordant_pairs += positives * outranked_negatives;
        positives_above -= positives;
        negatives_below += negatives;
    }
    let auc = concordant_pairs / (positive_count * negative_count);
    Some(DeLong { auc, placements, positive: positive.to_vec() })
}

/// Counts the positives and negatives. Returns `None` unless both occur.
fn count_classes(scores: &[f64], positive: &[bool]) -> Option<(usize, usize)> {
    assert_eq!(scores.len(), positive.len(), "each score must have a class");
    let positive_count = positive.iter().filter(|&&label| label).count();
    (0 < positive_count && positive_count < positive.len())
        .then(|| (positive_count, positive.len() - positive_count))
}
