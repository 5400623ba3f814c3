//! The cross-validated metric and its interval in simulated cohorts. `scripts/simulate
//! cross_validation calibration` has more designs and replicates.

use sigfold_learn::resampling::CvScheme;

use crate::{
    coverage::{assert_noise_coverage, run_trials},
    rate::assert_rate,
    trials::CohortDesign,
};

#[test]
fn noise_is_at_chance_and_covered_with_folds_of_two() {
    assert_noise_coverage(20, CvScheme::Repeated { folds: 10, repeats: 1 }, 1000);
}

#[test]
fn noise_is_at_chance_and_covered_with_leave_one_out() {
    assert_noise_coverage(20, CvScheme::LeaveOneOut, 150);
}

#[test]
fn a_signal_is_covered_at_the_nominal_rate() {
    let trials =
        run_trials(CohortDesign::new(60, 0.5), CvScheme::Repeated { folds: 5, repeats: 3 }, 450);
    let iter_trials = || trials.iter().flatten();
    assert_rate(
        "Metric",
        "weak signal",
        iter_trials().map(|trial| trial.covers_metric),
        0.945..=0.965,
    );
    assert_rate(
        "Difference",
        "weak signal",
        iter_trials().map(|trial| trial.covers_difference),
        0.94..=0.96,
    );
    assert_rate(
        "Power",
        "weak signal",
        iter_trials().map(|trial| trial.is_above_chance),
        0.1..=0.5,
    );
}
