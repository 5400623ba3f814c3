//! The comparability of a panel's values across samples.

use super::{assert_fitted, assert_rejected, fit_curves, format_rows};
use crate::workspace::TestWorkspace;

const CSV_HEADER: &str = "sample,drug,dose,viability\n";

/// Formats a series of the drug x at the doses 10^`powers`.
fn format_range(sample: &str, ic50: f64, powers: std::ops::RangeInclusive<i32>) -> String {
    let doses = powers.map(|power| 10_f64.powi(power));
    doses.map(|dose| format!("{sample},x,{dose},{}\n", 1.0 / (1.0 + dose / ic50))).collect()
}

#[test]
fn equal_curves_with_different_doses_have_equal_summaries() {
    let workspace = TestWorkspace::new();
    let ranges = [("a", 1.0, -4..=2), ("b", 1.0, -2..=3), ("c", 1e5, -4..=2), ("d", 1e5, -2..=3)];
    let text = CSV_HEADER.to_owned()
        + &ranges.map(|range| format_range(range.0, range.1, range.2)).concat();
    let curves = fit_curves(&workspace, &text, "");
    // The common range, 0.01 to 100, is symmetric about the IC50 of a and b.
    assert!(curves.get_numbers("auc")[..2].iter().all(|auc| (auc - 0.5).abs() < 1e-4));
    assert_eq!(curves.get_numbers("auc_min_dose"), [0.01; 4]);
    assert_eq!(curves.get_numbers("ic50")[2..], [100.0, 1000.0]);
    for panel in ["auc", "log10_ic50", "max_effect", "atra_score"] {
        let values = workspace.read_table(&format!("out/tables/{panel}.tsv")).get_numbers("x");
        assert!(values.chunks(2).all(|pair| (pair[0] - pair[1]).abs() < 1e-3), "{panel}");
    }
    // By symmetry the area from 10^-4 to 100 is 2 + 2, minus 0.0043 for the lower tail.
    let tested_auc = fit_curves(&workspace, &text, "--auc-range tested").get_numbers("auc")[0];
    assert!((tested_auc - (4.0 - 1.01_f64.log10()) / 6.0).abs() < 1e-4);
}

#[test]
fn a_rare_short_curve_has_no_auc_and_changes_no_other() {
    let workspace = TestWorkspace::new();
    let rows: String =
        (0..20).map(|index| format_range(&format!("s{index}"), 1.0, -2..=2)).collect();
    let text = format!("{CSV_HEADER}{rows}{}", format_range("short", 1.0, 0..=2));
    let aucs = fit_curves(&workspace, &text, "").get_numbers("auc");
    assert!(aucs[..20].iter().all(|auc| (auc - 0.5).abs() < 1e-4) && aucs[20].is_nan());
    assert_eq!(workspace.read_table("out/tables/dropped.tsv").get_texts("id"), ["short, x"]);
}

#[test]
fn disjoint_ranges_and_single_doses_are_rejected() {
    let rows = format_range("a", 1.0, -3..=-1) + &format_range("b", 1.0, 0..=2);
    assert_rejected(&format!("{CSV_HEADER}{rows}"), "", &["--min-dose", "--auc-range"]);
    assert_rejected(
        &format!("{CSV_HEADER}{}", format_range("a", 1.0, 0..=1)),
        "",
        &["three doses"],
    );
}

#[test]
fn spellings_are_merged_unless_they_name_different_things() {
    let fit_labels = |labels: [&str; 2]| {
        let rows = labels.map(|prefix| format_rows(prefix, 2.0, 1.0)).concat();
        assert_fitted(&format!("{CSV_HEADER}{rows}"), "", &[2.0, 2.0])
    };
    assert_eq!(fit_labels(["a,MK 2206", "b,mk-2206"]).get_texts("drug"), ["MK 2206"; 2]);
    assert_eq!(fit_labels(["a,(+)-JQ1", "a,(-)-JQ1"]).get_texts("drug"), ["(+)-JQ1", "(-)-JQ1"]);
    assert_eq!(fit_labels(["MCF-7,x", "MCF7,y"]).get_texts("sample"), ["MCF-7"; 2]);
    assert_eq!(fit_labels(["KM-H2,x", "KMH-2,x"]).get_texts("sample"), ["KM-H2", "KMH-2"]);
}
