//! Columns that separate curves, and columns that do not.

use super::{assert_fitted, assert_rejected, format_rows, format_series};

/// Formats two series of one drug on one sample that differ in the column `column_name`.
fn format_two_series(column_name: &str, [first, second]: [&str; 2], ic50s: [f64; 2]) -> String {
    format!(
        "sample,drug,{column_name},dose,count\ns,DMSO,{first},,500\ns,DMSO,{second},,900\n{}{}",
        format_rows(&format!("s,x,{first}"), ic50s[0], 500.0),
        format_rows(&format!("s,x,{second}"), ic50s[1], 900.0)
    )
}

#[test]
fn time_points_and_conditions_have_separate_curves_and_controls() {
    for (column_name, values) in [
        ("Time (h)", ["6", "24"]),
        ("day", ["3", "5"]),
        ("condition", ["control", "hypoxia"]),
        ("medium", ["DMEM", "RPMI"]),
    ] {
        let curves =
            assert_fitted(&format_two_series(column_name, values, [5.0, 0.2]), "", &[5.0, 0.2]);
        assert_eq!(
            curves.get_texts("drug"),
            values.map(|value| format!("x ({column_name} {value})"))
        );
    }
}

#[test]
fn a_baseline_count_is_not_a_control_for_a_later_time() {
    let rows = format_rows("s,x,72", 2.0, 900.0);
    let text = format!("sample,drug,hours,dose,count\ns,x,0,0,300\n{rows}");
    assert_rejected(&text, "", &["untreated wells"]);
    let curves = assert_fitted(&(text + "s,x,72.0,0,900\n"), "", &[2.0]);
    assert_eq!(curves.get_texts("drug"), ["x"]);
}

#[test]
fn exposure_times_that_differ_between_samples_are_not_compared() {
    let rows = format_rows("a,x,48", 5.0, 1.0) + &format_rows("b,x,72", 2.0, 1.0);
    let curves =
        assert_fitted(&format!("sample,drug,time,dose,viability\n{rows}"), "", &[5.0, 2.0]);
    assert_eq!(curves.get_texts("condition"), ["time 48", "time 72"]);
    for column_name in ["doubling_time", "medium", "age"] {
        let text = format!("sample,drug,{column_name},dose,viability\n{rows}");
        assert_eq!(assert_fitted(&text, "", &[5.0, 2.0]).get_texts("drug"), ["x", "x"]);
    }
}

#[test]
fn an_unknown_column_with_several_series_requires_a_flag() {
    assert_rejected(&format_two_series("density", ["1000", "5000"], [2.0, 2.0]), "", &["--pool"]);
    let text = format_two_series("coating", ["laminin", "plastic"], [2.0, 2.0]);
    assert_rejected(&text, "", &["coating", "laminin", "--condition", "--pool"]);
    assert_fitted(&text, "--condition coating", &[2.0, 2.0]);
    assert_fitted(&text, "--pool coating", &[2.0]);
}

#[test]
fn comments_and_dose_bands_do_not_separate_curves() {
    let rows = format_series(2.0, |dose, viability| {
        let band = if dose < 1.0 { "low" } else { "high" };
        let comment = if dose == 1.0 { "bubble" } else { "" };
        format!("s,x,{dose},{viability},{band},{comment},{}", dose + 17.0)
    });
    assert_fitted(&format!("sample,drug,dose,viability,band,comment,area\n{rows}"), "", &[2.0]);
}

#[test]
fn each_dose_of_a_second_drug_has_a_curve_relative_to_that_drug_alone() {
    for (response, level) in [("signal", 2000.0), ("viability", 100.0)] {
        let rows: String = [(0, 5.0, level), (1, 0.5, 0.6 * level), (10, 0.5, 0.01 * level)]
            .iter()
            .map(|(partner_dose, ic50, level)| {
                let prefix = format!("s,x,y,{partner_dose}");
                format!("{prefix},0,{level}\n{}", format_rows(&prefix, *ic50, *level))
            })
            .collect();
        // At dose 10 the second drug leaves no cells to measure.
        for (header, expected) in [
            ("Drug1,Drug2,Conc2,Conc1", "x (with y 1)"),
            ("library_name,anchor_name,anchor_conc_um,library_conc_um", "x (with y 1 µM)"),
            ("drug,note,y_dose,dose", "x (y_dose 1)"),
        ] {
            let text = format!("sample,{header},{response}\n{rows}");
            assert_eq!(assert_fitted(&text, "", &[5.0, 0.5]).get_texts("drug"), ["x", expected]);
        }
    }
}
