//! `curves` on plates as laboratories record them.
//!
//! Every curve is viability = 1 / (1 + dose / IC50), so the expected IC50 is the generating one.

mod conditions;
mod controls;
mod grids;
mod panels;
mod tables;

use crate::workspace::{TestWorkspace, Tsv};

const DOSES: [f64; 7] = [0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1000.0];

/// Formats one line per dose with `format_row(dose, viability)`.
fn format_series(ic50: f64, format_row: impl Fn(f64, f64) -> String) -> String {
    DOSES.iter().map(|&dose| format_row(dose, 1.0 / (1.0 + dose / ic50)) + "\n").collect()
}

/// Formats rows of `prefix,dose,response`, where the untreated response is `level`.
fn format_rows(prefix: &str, ic50: f64, level: f64) -> String {
    format_series(ic50, |dose, viability| format!("{prefix},{dose},{}", level * viability))
}

/// Runs `curves` on `text` and returns curves.tsv.
#[track_caller]
fn fit_curves(workspace: &TestWorkspace, text: &str, flags: &str) -> Tsv {
    workspace.write_file("plate.csv", text);
    workspace.run(&format!("curves plate.csv {flags} -o out --force"));
    workspace.read_table("out/tables/curves.tsv")
}

/// Asserts the IC50s. The data are exact, so the tolerance is that of the optimiser.
#[track_caller]
fn assert_ic50s(curves: &Tsv, expected: &[f64]) {
    let actual = curves.get_numbers("ic50");
    let is_close = |(actual, expected): (&f64, &f64)| (actual / expected - 1.0).abs() < 1e-3;
    assert!(
        actual.len() == expected.len() && actual.iter().zip(expected).all(is_close),
        "IC50s {actual:?} of {:?}, expected {expected:?}",
        curves.get_texts("drug")
    );
}

#[track_caller]
fn assert_fitted(text: &str, flags: &str, expected_ic50s: &[f64]) -> Tsv {
    let curves = fit_curves(&TestWorkspace::new(), text, flags);
    assert_ic50s(&curves, expected_ic50s);
    curves
}

#[track_caller]
fn assert_rejected(text: &str, flags: &str, expected_words: &[&str]) {
    let workspace = TestWorkspace::new();
    workspace.write_file("plate.csv", text);
    workspace.assert_rejected(&format!("curves plate.csv {flags} -o out"), expected_words);
}
