//! Loading stored results and comparing with them.

use serde_json::Value;
use sigfold_stats::{Matrix, distribution::Interval};

/// For closed formulas: the stored values have 15 digits, and sums are taken in another order.
pub const EXACT_TOLERANCE: f64 = 1e-11;
/// Relative, for p-values: in extreme tails the error of the exponent becomes a relative error.
pub const TAIL_TOLERANCE: f64 = 1e-9;
/// For iterative fits, which in both implementations stop at a likelihood change of about 1e-9.
pub const FIT_TOLERANCE: f64 = 1e-7;

/// Loads the cases of `topic` from a JSON `file` in this directory. Panics if there are none.
pub fn load_cases(file: &str, topic: &str) -> Vec<Value> {
    let path = format!("{}/tests/reference/{file}", env!("CARGO_MANIFEST_DIR"));
    let topics: Value = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    let cases = topics[topic].as_list().to_vec();
    assert!(!cases.is_empty(), "{file} has no case of {topic}");
    cases
}

/// Loads the cases that scripts/reference/statistics.R wrote for `topic`.
pub fn load_r_cases(topic: &str) -> Vec<Value> {
    load_cases("statistics.json", topic)
}

/// Converts stored values to Rust types. In a list of numbers, R's NA becomes NaN.
pub trait StoredValue {
    fn as_list(&self) -> &[Value];
    fn to_number(&self) -> f64;
    fn to_count(&self) -> usize {
        self.to_number() as usize
    }
    fn to_numbers(&self) -> Vec<f64> {
        self.as_list().iter().map(|value| value.as_f64().unwrap_or(f64::NAN)).collect()
    }
    fn to_counts(&self) -> Vec<usize> {
        self.as_list().iter().map(StoredValue::to_count).collect()
    }
    fn to_flags(&self) -> Vec<bool> {
        self.as_list().iter().map(|value| value.as_bool().unwrap()).collect()
    }
    /// Converts a list of rows, which may be empty.
    fn to_rows(&self, column_count: usize) -> Matrix {
        Matrix::from_rows(column_count, self.as_list().iter().map(StoredValue::to_numbers))
    }
    fn to_matrix(&self) -> Matrix {
        self.to_rows(self.as_list()[0].as_list().len())
    }
}

impl StoredValue for Value {
    #[track_caller]
    fn as_list(&self) -> &[Value] {
        self.as_array().expect("the stored value is a list")
    }

    #[track_caller]
    fn to_number(&self) -> f64 {
        self.as_f64().expect("the stored value is a number")
    }
}

/// Asserts closeness, with a relative `tolerance` for `expected` beyond ±1 and else an absolute
/// one.
#[track_caller]
pub fn assert_close(actual: f64, expected: f64, tolerance: f64) {
    let max_error = tolerance * expected.abs().max(1.0);
    assert!(
        (actual - expected).abs() <= max_error,
        "{actual:e} is not {expected:e} ± {max_error:e}"
    );
}

/// Asserts closeness with a relative `tolerance`, however small `expected` is, as p-values need.
#[track_caller]
pub fn assert_relative(actual: f64, expected: f64, tolerance: f64) {
    assert_close(actual, expected, tolerance * expected.abs().min(1.0));
}

#[track_caller]
pub fn assert_all_close(actual: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(actual.len(), expected.len());
    for (&actual, &expected) in actual.iter().zip(expected) {
        assert_close(actual, expected, tolerance);
    }
}

#[track_caller]
pub fn assert_interval(actual: Option<Interval>, expected: &Value, tolerance: f64) {
    let Interval { low, high } = actual.expect("actual is an interval");
    assert_all_close(&[low, high], &expected.to_numbers(), tolerance);
}

/// Parses the numbers of a table, without its header and its first `skipped_column_count` columns.
pub fn parse_table(text: &str, skipped_column_count: usize) -> Matrix {
    let parse_row = |line: &str| {
        line.split('\t').skip(skipped_column_count).map(|cell| cell.parse().unwrap()).collect()
    };
    let rows: Vec<Vec<f64>> = text.lines().skip(1).map(parse_row).collect();
    Matrix::from_rows(rows[0].len(), &rows)
}
