//! Rejection and coverage rates, checked against bounds on both sides.

use std::ops::RangeInclusive;

/// Standard errors of Monte Carlo error by which a rate may exceed its bounds.
const MAX_STANDARD_ERRORS: f64 = 3.0;

/// Prints the proportion of true `trials` as a table row, and asserts that it is within `expected`,
/// up to the Monte Carlo error of independent trials. Returns the proportion.
#[track_caller]
pub fn assert_rate(
    quantity: &str,
    design: &str,
    trials: impl IntoIterator<Item = bool>,
    expected: RangeInclusive<f64>,
) -> f64 {
    let trials: Vec<bool> = trials.into_iter().collect();
    let trial_count = trials.len() as f64;
    let rate = trials.iter().filter(|&&is_success| is_success).count() as f64 / trial_count;
    println!("| {quantity} | {design} | {:.3}% of {trial_count} |", 100.0 * rate);
    let compute_margin =
        |bound: f64| MAX_STANDARD_ERRORS * (bound * (1.0 - bound) / trial_count).sqrt();
    let (low, high) = expected.into_inner();
    assert!(
        (low - compute_margin(low)..=high + compute_margin(high)).contains(&rate),
        "{quantity}, {design}: the rate is {rate} in {trial_count} trials, expected {low} to {high}"
    );
    rate
}
