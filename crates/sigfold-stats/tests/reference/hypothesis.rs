use serde_json::Value;
use sigfold_stats::hypothesis::{Alternative::*, *};

use crate::support::*;

#[track_caller]
fn assert_each_alternative(expected: &Value, compute_p: impl Fn(Alternative) -> f64) {
    for (name, alternative) in [("two_sided", TwoSided), ("greater", Greater)] {
        assert_relative(compute_p(alternative), expected[name].to_number(), TAIL_TOLERANCE);
    }
}

#[test]
fn welch_and_rank_sum_match_r() {
    for case in load_r_cases("two_samples") {
        let (x, y) = (case["x"].to_numbers(), case["y"].to_numbers());
        let test = run_welch_test(&x, &y).unwrap();
        assert_close(test.df, case["df"].to_number(), EXACT_TOLERANCE);
        assert_relative(test.p, case["p"].to_number(), TAIL_TOLERANCE);
        assert_interval(Some(test.compute_interval(0.95)), &case["interval"], EXACT_TOLERANCE);
        assert_eq!(run_rank_sum_test(&x, &y, Greater).unwrap().statistic, case["w"].to_number());
        assert_each_alternative(&case["rank_sum"], |alternative| {
            run_rank_sum_test(&x, &y, alternative).unwrap().p
        });
    }
}

#[test]
fn signed_rank_matches_r() {
    for case in load_r_cases("pairs") {
        let differences: Vec<f64> =
            case["x"].to_numbers().iter().zip(case["y"].to_numbers()).map(|(x, y)| x - y).collect();
        assert_eq!(
            run_signed_rank_test(&differences, Greater).unwrap().statistic,
            case["v"].to_number()
        );
        assert_each_alternative(&case["signed_rank"], |alternative| {
            run_signed_rank_test(&differences, alternative).unwrap().p
        });
    }
}

#[test]
fn kruskal_wallis_matches_r_and_ignores_empty_groups() {
    for case in load_r_cases("kruskal") {
        let groups = case["groups"].to_matrix();
        let test =
            run_kruskal_wallis_test(&[groups.row(0), &[], groups.row(1), groups.row(2)]).unwrap();
        assert_close(test.statistic, case["statistic"].to_number(), EXACT_TOLERANCE);
        assert_relative(test.p, case["p"].to_number(), TAIL_TOLERANCE);
    }
}

#[test]
fn fisher_matches_r() {
    for case in load_r_cases("fisher") {
        let [a, b, c, d] = case["cells"].to_counts().try_into().unwrap();
        assert_relative(
            run_fisher_exact_test([[a, b], [c, d]]),
            case["p"].to_number(),
            TAIL_TOLERANCE,
        );
    }
}

#[test]
fn exact_tests_match_enumeration() {
    // Of the 10 pairs of ranks among five, {1, 2} and {1, 3} have a rank sum this low.
    assert_eq!(
        run_rank_sum_test(&[2.0, 4.0, 5.0], &[1.0, 3.0], Greater),
        Some(Test { statistic: 5.0, p: 0.2 })
    );
    // Of the 8 ways to sign three ranks, two give a sum of 5 or more.
    assert_eq!(
        run_signed_rank_test(&[-1.0, 2.0, 3.0], Greater),
        Some(Test { statistic: 5.0, p: 0.25 })
    );
}

#[test]
fn constant_or_missing_groups_have_no_test() {
    assert_eq!(run_welch_test(&[0.1; 3], &[0.7; 3]), None);
    assert_eq!(run_welch_test(&[1.0], &[1.0, 2.0]), None);
    assert_eq!(run_rank_sum_test(&[0.1; 3], &[0.1; 2], TwoSided), None);
    assert_eq!(run_rank_sum_test(&[], &[1.0], TwoSided), None);
    assert_eq!(run_signed_rank_test(&[0.0; 3], TwoSided), None);
    assert_eq!(run_kruskal_wallis_test(&[&[0.1; 3], &[0.1; 2]]), None);
    assert_eq!(run_kruskal_wallis_test(&[&[1.0, 2.0], &[]]), None);
    assert_eq!(run_fisher_exact_test([[0, 0], [0, 0]]), 1.0);
}
