use serde_json::Value;
use sigfold_stats::{Matrix, random, regression::*};

use crate::support::*;

/// Compares with rows of R's coefficient table, where an aliased term is NA.
pub fn assert_table(actual: &[Coefficient], expected: &[Value], tolerance: f64) {
    assert_eq!(actual.len(), expected.len());
    for (term, row) in actual.iter().zip(expected) {
        assert!(!term.infinite);
        assert_eq!(term.aliased, row["estimate"].is_null());
        if term.aliased {
            assert_eq!((term.estimate, term.compute_p_value()), (0.0, None));
        } else {
            assert_relative(term.estimate, row["estimate"].to_number(), tolerance);
            assert_relative(term.standard_error.unwrap(), row["error"].to_number(), tolerance);
            // A relative error in z is one of about z² times as much in p.
            let error_factor = term.compute_statistic().unwrap().powi(2).max(1.0);
            assert_relative(
                term.compute_p_value().unwrap(),
                row["p"].to_number(),
                tolerance * error_factor,
            );
            assert_interval(term.compute_interval(0.95), &row["interval"], tolerance);
        }
    }
}

fn fit_case(case: &Value) -> Fit {
    let x = case["x"].to_rows(case["y"].as_list().len());
    let offset = case["offset"].is_array().then(|| case["offset"].to_numbers());
    let fit = if case["y"][0].is_boolean() {
        fit_logistic(&x, &case["y"].to_flags(), offset.as_deref())
    } else {
        fit_linear(&x, &case["y"].to_numbers(), offset.as_deref())
    };
    fit.unwrap()
}

#[test]
fn fits_match_lm_and_glm() {
    for (topic, tolerance) in [("linear", EXACT_TOLERANCE), ("logistic", FIT_TOLERANCE)] {
        for case in load_r_cases(topic) {
            let fit = fit_case(&case);
            assert_eq!(fit.convergence, Convergence::Converged);
            let terms = [vec![fit.intercept], fit.coefficients].concat();
            assert_table(&terms, case["table"].as_list(), tolerance);
        }
    }
}

#[test]
fn a_line_matches_the_hand_calculation() {
    // The residuals are (1/2, −1, 1/2), on one degree of freedom, and Σ(x − 1)² is 2.
    let x = Matrix::from_rows(3, [[0.0, 1.0, 2.0]]);
    let fit = fit_linear(&x, &[1.0, 2.0, 6.0], None).unwrap();
    assert_close(fit.intercept.estimate, 0.5, EXACT_TOLERANCE);
    assert_all_close(
        &compute_linear_predictors(&fit.coefficients, &x),
        &[0.0, 2.5, 5.0],
        EXACT_TOLERANCE,
    );
    assert_close(fit.coefficients[0].standard_error.unwrap(), 0.75_f64.sqrt(), EXACT_TOLERANCE);
}

#[test]
fn an_offset_is_subtracted_from_the_coefficients() {
    let x = Matrix::from_rows(5, [[0.0, 1.0, 2.0, 3.0, 5.0]]);
    let (y, classes) = ([1.0, 2.0, 6.0, 4.0, 9.0], [false, true, false, true, true]);
    let offset: Vec<f64> = x.row(0).iter().map(|x| 2.0 + 0.5 * x).collect();
    let fit_both = |offset| {
        [fit_linear(&x, &y, offset), fit_logistic(&x, &classes, offset)].map(Result::unwrap)
    };
    for (unshifted, shifted) in fit_both(None).into_iter().zip(fit_both(Some(&offset))) {
        assert_close(shifted.intercept.estimate + 2.0, unshifted.intercept.estimate, FIT_TOLERANCE);
        let [unshifted, shifted] = [unshifted, shifted].map(|fit| fit.coefficients[0]);
        assert_close(shifted.estimate + 0.5, unshifted.estimate, FIT_TOLERANCE);
        assert_close(
            shifted.standard_error.unwrap(),
            unshifted.standard_error.unwrap(),
            FIT_TOLERANCE,
        );
    }
}

#[test]
fn a_table_gives_its_odds_ratio_and_woolfs_error() {
    // Two of ten are positive in one group, and four of five in the other.
    let x = Matrix::from_fn(1, 15, |_, index| f64::from(index >= 10));
    let positive: Vec<bool> = (0..15).map(|index| (8..14).contains(&index)).collect();
    let fit = fit_logistic(&x, &positive, None).unwrap();
    assert_close(fit.intercept.estimate.exp(), 0.25, FIT_TOLERANCE);
    assert_close(fit.coefficients[0].estimate.exp(), 16.0, FIT_TOLERANCE);
    assert_close(fit.coefficients[0].standard_error.unwrap().powi(2), 1.875, FIT_TOLERANCE);
}

#[test]
fn quasi_separation_does_not_affect_the_other_coefficients() {
    for case in load_r_cases("quasi_separated") {
        let fit = fit_case(&case);
        assert_eq!(fit.convergence, Convergence::Separated);
        assert!(fit.coefficients[1].infinite && fit.coefficients[1].compute_p_value().is_none());
        assert_table(&fit.coefficients[..1], &case["table"].as_list()[1..2], FIT_TOLERANCE);
    }
}

#[test]
fn separation_is_reported_exactly_when_the_classes_do_not_overlap() {
    for task in 0..2000 {
        let mut rng = random::create_stream(1, task);
        let (n, effect) = ([6, 20, 200][task as usize % 3], (task % 7) as f64);
        let positive: Vec<bool> = (0..n).map(|i| i % 3 == 0).collect();
        let x = Matrix::from_fn(1, n, |_, i| {
            random::draw_normal(&mut rng) + effect * f64::from(positive[i])
        });
        let separated =
            sigfold_stats::roc::compute_auc(x.row(0), &positive).unwrap().fract() == 0.0;
        let expected = if separated { Convergence::Separated } else { Convergence::Converged };
        let fit = fit_logistic(&x, &positive, None).unwrap();
        assert_eq!(fit.convergence, expected, "task {task}");
        assert_eq!(fit.coefficients[0].infinite, separated, "task {task}");
    }
}

#[test]
fn degenerate_outcomes_give_an_error_or_no_p_value() {
    let x = Matrix::from_rows(3, [[0.3, 1.0, 2.0]]);
    assert_eq!(fit_logistic(&x, &[true; 3], None), Err(Error::OneClass));
    assert_eq!(fit_linear(&Matrix::zeros(1, 0), &[], None), Err(Error::NoObservations));
    let constant = fit_linear(&x, &[0.1; 3], None).unwrap();
    assert_eq!(
        (constant.intercept.estimate, constant.coefficients[0].compute_p_value()),
        (0.1, None)
    );
}
