//! Repeats seeded trials, and reads p-values and intervals from their results.

use std::ops::RangeInclusive;

use rayon::prelude::*;
use sigfold_core::Output;

use crate::{rate::assert_rate, simulated::get_numbers};

/// The accepted coverage of a 95% interval.
pub const NOMINAL_COVERAGE: RangeInclusive<f64> = 0.93..=0.97;
/// The accepted coverage where the variance is an upper bound.
pub const CONSERVATIVE_COVERAGE: RangeInclusive<f64> = 0.93..=0.995;
/// The accepted type I error rate of a test at 5%.
pub const NOMINAL_LEVEL: RangeInclusive<f64> = 0.04..=0.06;

/// Calls `run_trial` in parallel with each seed in `0..trial_count`.
pub fn run_trials<T: Send>(trial_count: u64, run_trial: impl Fn(u64) -> T + Send + Sync) -> Vec<T> {
    (0..trial_count).into_par_iter().map(run_trial).collect()
}

/// Checks how often each of the named p-values of a trial is at most 0.05.
#[track_caller]
pub fn assert_rejection_rates<const N: usize>(
    design: &str,
    trials: &[[f64; N]],
    expected: [(&str, RangeInclusive<f64>); N],
) {
    for (index, (name, bounds)) in expected.into_iter().enumerate() {
        assert_rate(name, design, trials.iter().map(|p| p[index] <= 0.05), bounds);
    }
}

/// Returns the number in `column` of the first row that matches `keys`, pairs of column and text.
pub fn find_number(
    output: &Output,
    table: &str,
    keys: &[(&str, &str)],
    column: &str,
) -> Option<f64> {
    let report_table = output.report.find_table(table)?;
    let cells = Vec::from_iter(keys.iter().map(|key| report_table.get_texts(key.0).unwrap()));
    let is_match = |&row: &usize| cells.iter().zip(keys).all(|(cells, key)| cells[row] == key.1);
    (0..report_table.row_count()).find(is_match).map(|row| get_numbers(output, table, column)[row])
}

/// Returns whether `low` to `high` of the first row that matches `keys` contains `true_value`.
pub fn contains_value(
    output: &Output,
    table: &str,
    keys: &[(&str, &str)],
    true_value: f64,
) -> bool {
    let [low, high] =
        ["low", "high"].map(|column| find_number(output, table, keys, column).unwrap());
    (low..=high).contains(&true_value)
}

/// Parses the number that follows the first `prefix` in `text`.
pub fn parse_number_after(text: &str, prefix: &str) -> f64 {
    let (_, rest) = text.split_once(prefix).unwrap_or_else(|| panic!("no `{prefix}` in {text}"));
    let rest = rest.replace('−', "-");
    let end = rest.find(|c: char| !c.is_ascii_digit() && !".-e".contains(c)).unwrap_or(rest.len());
    rest[..end].trim_end_matches('.').parse().unwrap_or_else(|_| panic!("no number in {rest}"))
}

/// Parses the p-value in the annotation of the figure `name`.
pub fn parse_figure_p(output: &Output, name: &str) -> f64 {
    let figure = output.report.figures().find(|figure| figure.name == name).unwrap();
    // Figures typeset an exponent, and `Debug` escapes its non-breaking spaces.
    parse_number_after(&format!("{:?}", figure.plot).replace(r"\u{a0}×\u{a0}10^", "e"), "p = ")
}
