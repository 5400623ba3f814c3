//! Differences of each feature between groups, by rank and by mean.

use super::{
    Adjustment, Association, CONFIDENCE_LEVEL, Flag,
    adjustment::{Projection, iter_indicators},
    has_missing, list_observed, map_rows, select_by_index,
};
use crate::{
    Matrix,
    distribution::{Interval, compute_chi_square_sf, compute_critical_t, compute_f_sf},
    hypothesis::{run_kruskal_wallis_test, run_welch_test},
    simd::dot,
};

/// The result for one feature.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GroupDifference {
    /// The number of observations used.
    pub n: usize,
    /// The proportion of the variance of the ranks that the groups explain (ε²).
    pub explained_proportion: f64,
    /// The p-value.
    pub p: f64,
}

/// Runs the Kruskal-Wallis test of each feature. Under an adjustment, the F-test of the groups in a
/// linear model of the feature's ranks within strata.
pub fn test_groups(
    features: &Matrix,
    labels: &[usize],
    adjustment: Adjustment,
) -> Vec<Result<GroupDifference, Flag>> {
    if adjustment.is_none() {
        return map_rows(features, |row| {
            let groups = split_by_group(row, labels);
            let groups: Vec<&[f64]> = groups.iter().map(Vec::as_slice).collect();
            let (n, test) =
                (list_observed(row).len(), run_kruskal_wallis_test(&groups).ok_or(Flag::Constant)?);
            Ok(GroupDifference {
                n,
                explained_proportion: test.statistic / (n - 1) as f64,
                p: test.p,
            })
        });
    }
    map_rows_with_contrasts(features, labels, adjustment, true, |projection, contrasts, row| {
        let (aligned, order) = adjustment.prepare_feature(row, true);
        test_contrasts(projection, contrasts, &aligned, order.as_deref())
    })
}

/// Tests the mean of the positives minus that of the negatives for each feature, with Welch's
/// t-test or, under an adjustment, the t-test of a linear model.
pub fn run_t_tests(
    features: &Matrix,
    positive: &[bool],
    adjustment: Adjustment,
) -> Vec<Result<Association, Flag>> {
    // The first group's indicator is the contrast, so the positives come first.
    let labels: Vec<usize> = positive.iter().map(|&positive| usize::from(!positive)).collect();
    if adjustment.is_none() {
        return map_rows(features, |row| match split_by_group(row, &labels).as_slice() {
            [x, y] if x.len().min(y.len()) > 1 => run_welch_test(x, y)
                .map(|test| Association {
                    n: x.len() + y.len(),
                    effect: test.difference,
                    standard_error: test.standard_error,
                    interval: test.compute_interval(CONFIDENCE_LEVEL),
                    p: test.p,
                })
                .ok_or(Flag::Constant),
            _ => Err(Flag::TooFew),
        });
    }
    map_rows_with_contrasts(features, &labels, adjustment, false, |projection, contrasts, row| {
        let GroupDifference { n, explained_proportion: proportion, p } =
            test_contrasts(projection, contrasts, row, None)?;
        let (feature, df) =
            (projection.compute_scores(row, None)?, projection.compute_df(1)? as f64);
        let classes: Vec<f64> =
            projection.members.iter().map(|&member| f64::from(positive[member])).collect();
        let scale = dot(&feature, &select_by_index(row, &projection.members))
            / dot(&contrasts[0], &classes);
        let effect = dot(&contrasts[0], &feature) * scale;
        let standard_error = ((1.0 - proportion) / df).sqrt() * scale;
        let interval = Interval::from_margin(
            effect,
            compute_critical_t(CONFIDENCE_LEVEL, df) * standard_error,
        );
        let association = Association { n, effect, standard_error, interval, p };
        if standard_error > 0.0 { Ok(association) } else { Err(Flag::Infinite) }
    })
}

/// Splits the non-missing values of `row` by group.
fn split_by_group(row: &[f64], labels: &[usize]) -> Vec<Vec<f64>> {
    assert_eq!(row.len(), labels.len(), "each observation must have a group");
    let group_count = labels.iter().max().map_or(0, |last| last + 1);
    let mut groups: Vec<_> = (0..group_count).map(|_| Vec::with_capacity(row.len())).collect();
    for (&value, &label) in row.iter().zip(labels).filter(|(value, _)| !value.is_nan()) {
        groups[label].push(value);
    }
    groups
}

/// Runs `test` on each row with the group contrasts, which are computed once for all complete rows.
fn map_rows_with_contrasts<T: Send>(
    features: &Matrix,
    labels: &[usize],
    adjustment: Adjustment,
    by_rank: bool,
    test: impl Fn(&Projection, &[Vec<f64>], &[f64]) -> T + Sync,
) -> Vec<T> {
    let prepare_contrasts = |members| {
        let projection = Projection::new(adjustment, members, labels.len(), by_rank);
        let contrasts = projection
            .compute_contrasts(iter_indicators(&select_by_index(labels, &projection.members)));
        (projection, contrasts)
    };
    let complete = prepare_contrasts((0..labels.len()).collect());
    map_rows(features, |row| {
        let incomplete = has_missing(row).then(|| prepare_contrasts(list_observed(row)));
        let (projection, contrasts) = incomplete.as_ref().unwrap_or(&complete);
        test(projection, contrasts, row)
    })
}

/// Runs the F-test of orthonormal `contrasts`.
pub(super) fn test_contrasts(
    projection: &Projection,
    contrasts: &[Vec<f64>],
    row: &[f64],
    order: Option<&[usize]>,
) -> Result<GroupDifference, Flag> {
    if contrasts.is_empty() {
        return Err(Flag::TooFew);
    }
    let (term_count, df) = (contrasts.len() as f64, projection.compute_df(contrasts.len())? as f64);
    let scores = projection.compute_scores(row, order)?;
    let proportion =
        contrasts.iter().map(|contrast| dot(contrast, &scores).powi(2)).sum::<f64>().min(1.0);
    let p = compute_f_sf(proportion / term_count / ((1.0 - proportion) / df), term_count, df);
    let min_p = compute_min_p(proportion, [term_count, df], scores.len(), projection.strata.len());
    Ok(GroupDifference {
        n: scores.len(),
        explained_proportion: proportion,
        p: if order.is_some() { p.max(min_p) } else { p },
    })
}

/// Computes the minimum p-value of a rank test that explains `proportion` of the variance, with the
/// numerator and denominator degrees of freedom `df`. In pairs and other small strata, ranks often
/// agree perfectly by chance, which gives p = 0 in an F-test but not in the score test
/// (Friedman's).
pub(super) fn compute_min_p(
    proportion: f64,
    df: [f64; 2],
    observation_count: usize,
    stratum_count: usize,
) -> f64 {
    if !has_small_strata(observation_count, stratum_count) {
        return 0.0;
    }
    let total_df = df[0] + df[1];
    // In pairs this is the sign test, whose discrete statistic needs a continuity correction.
    let is_sign_test = observation_count <= 2 * stratum_count && df[0] == 1.0;
    let correction = if is_sign_test { total_df.sqrt().recip() } else { 0.0 };
    compute_chi_square_sf(((proportion * total_df).sqrt() - correction).max(0.0).powi(2), df[0])
}

/// Returns whether the strata average at most four observations, so that their ranks are coarse.
pub fn has_small_strata(observation_count: usize, stratum_count: usize) -> bool {
    const MAX_SMALL_STRATUM_SIZE: usize = 4;
    stratum_count > 1 && observation_count <= MAX_SMALL_STRATUM_SIZE * stratum_count
}
