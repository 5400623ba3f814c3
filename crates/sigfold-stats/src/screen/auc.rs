//! The separation of two classes by each feature, from one pass over its sorted values.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::{
    Adjustment, Association, CONFIDENCE_LEVEL, Flag,
    adjustment::Projection,
    groups::test_contrasts,
    has_missing, list_observed, map_blocks, map_rows, select_by_index,
    sorter::{SortedRow, SortingNetwork},
};
use crate::{
    Matrix,
    distribution::{Interval, compute_normal_p_value},
    hypothesis::{Alternative, LARGE_SAMPLE_SIZE, run_rank_sum_test},
    rank::sort_indices,
    roc::{Direction, compute_delong, compute_midpoint},
};

/// The separation of the classes by one feature.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Separation {
    /// The area under the ROC curve, DeLong's standard error, its interval on the logit scale, and
    /// Wilcoxon's p-value.
    pub auc: Association,
    /// The threshold nearest the top-left corner; `None` under an adjustment.
    pub operating_point: Option<OperatingPoint>,
}

/// An optimised threshold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OperatingPoint {
    /// The midpoint between two neighbouring values.
    pub threshold: f64,
    /// The side that is classified as positive: above, unless the area is under 0.5.
    pub direction: Direction,
    /// The proportion of positives on that side.
    pub sensitivity: f64,
    /// The proportion of negatives on the other side.
    pub specificity: f64,
    /// Smirnov's bound on the null probability that any threshold has this sensitivity +
    /// specificity.
    pub p: f64,
}

/// Computes and tests the area under each feature's ROC curve.
///
/// Under an adjustment the area is that of the feature's residuals, from pairs within strata, and
/// the p-value is that of [`test_groups`](super::test_groups).
pub fn test_auc(
    features: &Matrix,
    positive: &[bool],
    adjustment: Adjustment,
) -> Vec<Result<Separation, Flag>> {
    assert_eq!(features.column_count(), positive.len(), "each observation must have a class");
    if !adjustment.is_none() {
        return map_rows(features, |row| compute_adjusted_separation(row, positive, adjustment));
    }
    let sorter = SortingNetwork::new(positive.len());
    map_blocks(features, 128, |rows| {
        let (mut tests, mut points) = (Vec::with_capacity(rows.len()), Vec::new());
        sorter.for_each_sorted(rows, |row, sorted| {
            tests.push(if has_missing(row) {
                let members = list_observed(row);
                let row = select_by_index(row, &members);
                let sorted = SortedRow { order: &sort_indices(&row), may_tie: true };
                compute_separation(&row, &select_by_index(positive, &members), &sorted, &mut points)
            } else {
                compute_separation(row, positive, sorted, &mut points)
            });
        });
        tests
    })
}

/// `points` is a buffer for the cumulative positive and negative counts at each distinct value.
fn compute_separation(
    values: &[f64],
    positive: &[bool],
    sorted: &SortedRow,
    points: &mut Vec<[i32; 2]>,
) -> Result<Separation, Flag> {
    points.resize(values.len() + 1, [0; 2]);
    let (mut point_count, mut below_count, mut positives) = (1, 0, 0);
    sorted.for_each_tie(values, |tie| {
        positives += tie.iter().map(|&index| i32::from(positive[index])).sum::<i32>();
        below_count += tie.len() as i32;
        points[point_count] = [positives, below_count - positives];
        point_count += 1;
    });
    if positives < 2 || below_count - positives < 2 {
        return Err(Flag::TooFew);
    }
    if point_count < 3 {
        return Err(Flag::Constant);
    }
    let (m, n, points) =
        (f64::from(positives), f64::from(below_count - positives), &points[..point_count]);
    let [pairs, positive_squares, negative_squares, tie_cubes] =
        dispatch!(crate::simd::get_level(), simd => sum_placements(simd, points))
            .map(|sum| sum as f64);
    let area = pairs / (2.0 * m * n);
    let variance = (positive_squares / (4.0 * n * n * m) - area * area) / (m - 1.0)
        + (negative_squares / (4.0 * m * m * n) - (1.0 - area).powi(2)) / (n - 1.0);
    let p = if m.max(n) < LARGE_SAMPLE_SIZE as f64 {
        let select_class = |class| -> Vec<f64> {
            (0..values.len())
                .filter(|&index| positive[index] == class)
                .map(|index| values[index])
                .collect()
        };
        run_rank_sum_test(&select_class(true), &select_class(false), Alternative::TwoSided)
            .ok_or(Flag::Constant)?
            .p
    } else {
        let null_variance =
            m * n / 12.0 * ((m + n).powi(3) - tie_cubes) / ((m + n) * (m + n - 1.0));
        compute_normal_p_value(((pairs - m * n).abs() - 1.0).max(0.0) / 2.0 / null_variance.sqrt())
    };

    let direction = if area < 0.5 { Direction::Down } else { Direction::Up };
    let [positives, negatives] =
        dispatch!(crate::simd::get_level(), simd => find_top_left_point(simd, points, direction));
    let (positive_fraction, negative_fraction) =
        (f64::from(positives) / m, f64::from(negatives) / n);
    let (sensitivity, specificity) = match direction {
        Direction::Up => (1.0 - positive_fraction, negative_fraction),
        Direction::Down => (positive_fraction, 1.0 - negative_fraction),
    };
    let split_index = (positives + negatives) as usize;
    let operating_point = OperatingPoint {
        threshold: compute_midpoint(
            values[sorted.order[split_index - 1]],
            values[sorted.order[split_index]],
        ),
        direction,
        sensitivity,
        specificity,
        p: (2.0 * (-2.0 * m * n / (m + n) * (negative_fraction - positive_fraction).powi(2)).exp())
            .min(1.0),
    };
    let standard_error = variance.max(0.0).sqrt();
    let interval = compute_interval(area, standard_error, m.min(n));
    let auc = Association { n: values.len(), effect: area, standard_error, interval, p };
    Ok(Separation { auc, operating_point: Some(operating_point) })
}

/// Computes a normal interval for the logit of `area`, since that for the area is too short near 0
/// and 1. Complete separation has no standard error, but needs each of `pair_count` disjoint pairs
/// of a positive and a negative to be in order, which has a probability of area^`pair_count`.
fn compute_interval(area: f64, standard_error: f64, pair_count: f64) -> Interval {
    let bound = ((1.0 - CONFIDENCE_LEVEL) / 2.0).powf(pair_count.recip());
    match area {
        ..1e-12 => Interval { low: 0.0, high: 1.0 - bound },
        _ if area > 1.0 - 1e-12 => Interval { low: bound, high: 1.0 },
        _ => {
            let logit_error = standard_error / (area * (1.0 - area));
            Interval::from_standard_error((area / (1.0 - area)).ln(), logit_error, CONFIDENCE_LEVEL)
                .map(|logit| (1.0 + (-logit).exp()).recip())
        }
    }
}

/// Sums the doubled placements over the positives, their squares over each class, and the cubed tie
/// sizes. Integer sums are exact in any order.
#[simd]
fn sum_placements<S: Simd>(_: S, points: &[[i32; 2]]) -> [i64; 4] {
    let mut sums = [0; 4];
    for (start, end) in points.iter().zip(&points[1..]) {
        let (positives, negatives) = (i64::from(end[0] - start[0]), i64::from(end[1] - start[1]));
        let (positive_placement, negative_placement) =
            (i64::from(end[0] + start[0]), i64::from(end[1] + start[1]));
        sums[0] += positives * negative_placement;
        sums[1] += positives * negative_placement * negative_placement;
        sums[2] += negatives * positive_placement * positive_placement;
        sums[3] += (positives + negatives).pow(3);
    }
    sums
}

/// Finds the inner point nearest the top-left corner; of tied points, the one that flags fewest.
#[simd]
fn find_top_left_point<S: Simd>(_: S, points: &[[i32; 2]], direction: Direction) -> [i32; 2] {
    let (inner, [m, n]) = (&points[1..points.len() - 1], points[points.len() - 1].map(f64::from));
    let ideal_point = if direction == Direction::Up { [0.0, n] } else { [m, 0.0] };
    // The bit patterns of non-negative floats have the same order as their values.
    let compute_distance = |point: &[i32; 2]| {
        let (a, b) = (f64::from(point[0]) - ideal_point[0], f64::from(point[1]) - ideal_point[1]);
        (a * n * (a * n) + b * m * (b * m)).to_bits()
    };
    let min_distance = inner.iter().map(compute_distance).fold(u64::MAX, u64::min);
    let mut nearest = inner.iter().filter(|point| compute_distance(point) == min_distance);
    let point = if direction == Direction::Up { nearest.next_back() } else { nearest.next() };
    *point.expect("points has at least three entries")
}

fn compute_adjusted_separation(
    row: &[f64],
    positive: &[bool],
    adjustment: Adjustment,
) -> Result<Separation, Flag> {
    let build_projection =
        |by_rank| Projection::new(adjustment, list_observed(row), row.len(), by_rank);
    let (rank_projection, value_projection) = (build_projection(true), build_projection(false));
    let classes = select_by_index(positive, &value_projection.members);
    let contrasts = rank_projection
        .compute_contrasts([classes.iter().map(|&class| f64::from(class)).collect()]);
    let (aligned, order) = adjustment.prepare_feature(row, true);
    let p = test_contrasts(&rank_projection, &contrasts, &aligned, order.as_deref())?.p;
    let residuals = value_projection.compute_scores(row, None)?;
    let [mut total_weight, mut area, mut variance, mut null_variance, mut pair_count] = [0.0; 5];
    for stratum in value_projection.strata {
        let classes = &classes[stratum.clone()];
        let Some(stratum_auc) = compute_delong(&residuals[stratum], classes) else { continue };
        let (size, m) =
            (classes.len() as f64, classes.iter().filter(|&&class| class).count() as f64);
        let weight = m * (size - m) / (size + 1.0);
        total_weight += weight;
        area += weight * stratum_auc.auc;
        pair_count += m.min(size - m);
        match stratum_auc.compute_standard_error() {
            Some(error) => variance += (weight * error).powi(2),
            None => null_variance += weight / 12.0,
        }
    }
    let effect = area / total_weight;
    // A class of size 1 has no DeLong variance, so the null variance is used, scaled as a
    // proportion's.
    let standard_error =
        (variance + null_variance * 4.0 * effect * (1.0 - effect)).max(0.0).sqrt() / total_weight;
    let interval = compute_interval(effect, standard_error, pair_count);
    let auc = Association { n: classes.len(), effect, standard_error, interval, p };
    Ok(Separation { auc, operating_point: None })
}
