use sigfold_stats::{correlation, fdr::adjust_p_values, rank, summary};

use crate::support::*;

#[test]
fn summaries_and_ranks_match_r() {
    for case in load_r_cases("summaries") {
        let x = case["x"].to_numbers();
        assert_close(summary::compute_mean(&x).unwrap(), case["mean"].to_number(), EXACT_TOLERANCE);
        assert_close(summary::compute_sd(&x).unwrap(), case["sd"].to_number(), EXACT_TOLERANCE);
        assert_close(
            summary::compute_median(&x).unwrap(),
            case["median"].to_number(),
            EXACT_TOLERANCE,
        );
        assert_eq!(rank::sort_indices(&x), case["order"].to_counts());
        assert_eq!(rank::compute_mid_ranks(&x), case["ranks"].to_numbers());
        let sorted: Vec<f64> = rank::sort_indices(&x).iter().map(|&index| x[index]).collect();
        for (&p, expected) in
            case["probabilities"].to_numbers().iter().zip(case["quantiles"].as_list())
        {
            assert_close(
                summary::compute_quantile(&x, p).unwrap(),
                expected.to_number(),
                EXACT_TOLERANCE,
            );
            assert_eq!(summary::interpolate_quantile(&sorted, p), summary::compute_quantile(&x, p));
        }
    }
}

#[test]
fn positive_and_negative_zero_are_tied() {
    assert_eq!(rank::sort_indices(&[0.0, -0.0, f64::NEG_INFINITY, 0.0]), [2, 0, 1, 3]);
}

#[test]
fn correlations_match_r() {
    for case in load_r_cases("pairs") {
        let (x, y) = (case["x"].to_numbers(), case["y"].to_numbers());
        let (r, df) = (correlation::compute_pearson(&x, &y).unwrap(), x.len() as f64 - 2.0);
        assert_close(r, case["pearson"].to_number(), EXACT_TOLERANCE);
        assert_relative(
            correlation::compute_p_value(r, df).unwrap(),
            case["p"].to_number(),
            TAIL_TOLERANCE,
        );
        assert_interval(
            correlation::compute_interval(r, df, 0.95),
            &case["interval"],
            EXACT_TOLERANCE,
        );
        assert_close(
            correlation::compute_spearman(&x, &y).unwrap(),
            case["spearman"].to_number(),
            EXACT_TOLERANCE,
        );
    }
}

#[test]
fn three_points_match_the_hand_calculation() {
    // The deviations are (−1, 0, 1) and (−1, 1, 0). With one degree of freedom t is Cauchy, and
    // t = 1/√3 is the tangent of 30°, which leaves two thirds of the angles beyond it.
    assert_eq!(summary::compute_variance(&[1.0, 2.0, 3.0]), Some(1.0));
    assert_eq!(correlation::compute_pearson(&[1.0, 2.0, 3.0], &[1.0, 3.0, 2.0]), Some(0.5));
    assert_relative(correlation::compute_p_value(0.5, 1.0).unwrap(), 2.0 / 3.0, TAIL_TOLERANCE);
}

#[test]
fn degenerate_input_has_no_summary_or_correlation() {
    assert_eq!(summary::compute_mean(&[]), None);
    assert_eq!(summary::compute_median(&[]), None);
    assert_eq!(summary::compute_sd(&[1.0]), None);
    assert_eq!(summary::compute_quantile(&[1.0], 1.5), None);
    assert_eq!(summary::compute_sd(&[0.1; 7]), Some(0.0));
    assert_eq!(correlation::compute_pearson(&[0.1; 3], &[1.0, 2.0, 4.0]), None);
    assert_eq!(correlation::compute_p_value(0.5, 0.0), None);
    assert_eq!(correlation::compute_p_value(-1.0, 5.0), Some(0.0));
    assert_eq!(correlation::compute_interval(1.0, 5.0, 0.95).unwrap().low, 1.0);
}

#[test]
fn fdr_matches_r_and_keeps_missing_values() {
    for case in load_r_cases("fdr") {
        let adjusted = adjust_p_values(&case["p"].to_numbers());
        for (&actual, expected) in adjusted.iter().zip(case["adjusted"].as_list()) {
            match expected.as_f64() {
                Some(expected) => assert_relative(actual, expected, EXACT_TOLERANCE),
                None => assert!(actual.is_nan()),
            }
        }
    }
}
