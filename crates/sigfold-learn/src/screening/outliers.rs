//! Permutation tests for the features whose variance is dominated by a few samples.

use rayon::prelude::*;
use sigfold_stats::{
    distribution::convert_p_to_z,
    rank::compute_mid_ranks,
    screen::{
        Correlation, MAX_CHECKED_P, Response, compute_kurtosis, compute_permutation_p_values,
        is_outlier_driven,
    },
};

use super::{ScreenData, TestColumns};

/// Returns whether each test, by outcome and then feature, is driven by outliers. Either the
/// feature has them (under [`Correlation::Spearman`], in its ranks too), or a feature and an
/// outcome whose values are correlated both have heavy tails.
pub fn find_outlier_driven_tests(data: &ScreenData, kind: Correlation) -> Vec<bool> {
    let (values, is_pearson) = (&*data.values, kind == Correlation::Pearson);
    let has_outliers = |feature: usize| {
        let row = values.row(feature);
        let collect_observed =
            || Vec::from_iter(row.iter().copied().filter(|value| !value.is_nan()));
        is_outlier_driven(row)
            && (is_pearson || is_outlier_driven(&compute_mid_ranks(&collect_observed())))
    };
    let iter_features = || (0..values.row_count()).into_par_iter();
    let responses = data.list_responses();
    let mut is_marked =
        iter_features().map(has_outliers).collect::<Vec<_>>().repeat(responses.len());
    if !is_pearson || !matches!(responses[0], Response::Continuous(_)) {
        return is_marked;
    }

    // Under permutation, the excess kurtosis of r is about the product of the two variables' over
    // n.
    let compute_excess = |values: &[f64]| (compute_kurtosis(values) - 3.0).max(0.0);
    let excesses: Vec<f64> = iter_features().map(|row| compute_excess(values.row(row))).collect();
    for (outcome, is_marked) in data.outcomes.iter().zip(is_marked.chunks_mut(values.row_count())) {
        let limit =
            outcome.list_observed().len().max(100) as f64 / 25.0 / compute_excess(outcome.values());
        is_marked.iter_mut().zip(&excesses).for_each(|(marked, &excess)| *marked |= excess > limit);
    }
    is_marked
}

/// Raises `p` of the marked tests to that of a permutation test, and lowers `z` with it.
pub fn correct_tests(
    data: &ScreenData,
    is_checked: &[bool],
    kind: Correlation,
    tests: &mut TestColumns,
) {
    // Permuting outcomes does not give the null distribution of an interaction.
    if data.arms.is_some() {
        return;
    }
    for test in raise_p_values(data, is_checked, kind, &mut tests.p) {
        if !tests.z[test].is_nan() {
            tests.z[test] = convert_p_to_z(tests.p[test], tests.z[test]);
        }
    }
}

/// Raises the p-values, by outcome and then feature, and returns the indices of those that changed.
pub fn raise_p_values(
    data: &ScreenData,
    is_checked: &[bool],
    kind: Correlation,
    p_values: &mut [f64],
) -> Vec<usize> {
    let mut raised_tests = Vec::new();
    for (outcome, response) in data.list_responses().into_iter().enumerate() {
        let feature_count = data.values.row_count();
        let first_test = outcome * feature_count;
        let features: Vec<usize> = (first_test..first_test + feature_count)
            .filter(|&test| is_checked[test] && p_values[test] < MAX_CHECKED_P)
            .map(|test| test - first_test)
            .collect();
        if features.is_empty() || is_balanced(response) {
            continue;
        }
        let values = data.values.select_rows(&features);
        let permutation_p_values =
            compute_permutation_p_values(&values, response, kind, data.get_adjustment());
        for (feature, p) in features.into_iter().zip(permutation_p_values) {
            let test = first_test + feature;
            if let Some(p) = p.ok().filter(|&p| p > p_values[test]) {
                p_values[test] = p;
                raised_tests.push(test);
            }
        }
    }
    raised_tests
}

/// Returns whether each group has a quarter of the samples; outliers then make tests conservative.
fn is_balanced(response: Response) -> bool {
    let labels: Vec<usize> = match response {
        Response::Binary(positive) => positive.iter().map(|&class| usize::from(class)).collect(),
        Response::Groups(labels) => labels.to_vec(),
        _ => return false,
    };
    let mut sizes = vec![0; labels.iter().max().map_or(0, |max_label| max_label + 1)];
    labels.iter().for_each(|&label| sizes[label] += 1);
    sizes.iter().all(|size| 4 * size >= labels.len())
}
