//! Tables with replicates or doses in columns, merged cells and missing columns.

use super::{DOSES, assert_fitted, assert_rejected, format_rows, format_series};

#[test]
fn replicate_columns_are_points_of_one_curve() {
    let rows = format_series(2.0, |dose, viability| {
        let percent = 100.0 * viability;
        format!("s,x,{dose},{},{percent},{}", percent - 5.0, percent + 5.0)
    });
    for header in [
        "rep1,rep2,rep3",
        "R3,R2,R1",
        "Viability 1,Viability 2,Viability 3",
        "viability,viability,viability",
        "viability,,",
        "Replicate A,Replicate B,Replicate C",
    ] {
        let curves = assert_fitted(&format!("sample,drug,dose,{header}\n{rows}"), "", &[2.0]);
        assert_eq!(curves.get_numbers("n_points"), [21.0], "{header}");
        assert!((curves.get_numbers("replicate_sd")[0] - 0.05).abs() < 1e-6, "{header}");
    }
    for header in [
        "viab_24,viab_48,viab_72",
        "viab_day1,viab_day2,viab_day3",
        "viab_1day,viab_2day,viab_3day",
        "OD450,OD570,OD650",
    ] {
        assert_rejected(&format!("sample,drug,dose,{header}\n{rows}"), "", &["--response-column"]);
    }
    let text = format!("sample,drug,dose,mon,wed,fri\n{rows}");
    let curves = assert_fitted(&text, "--response-column mon,wed,fri", &[2.0]);
    assert_eq!(curves.get_numbers("n_points"), [21.0]);
}

#[test]
fn a_summary_column_is_not_a_replicate() {
    let rows = format_series(2.0, |dose, viability| {
        format!("s,x,{dose},{},{},{},7", viability, 3.0 * viability, 2.0 * viability)
    });
    let text =
        format!("sample,drug,dose,OD570_1,OD570_2,OD570_mean,OD570_sd\ns,DMSO,,1,3,2,7\n{rows}");
    assert_eq!(assert_fitted(&text, "", &[2.0]).get_numbers("n_points"), [14.0]);
}

#[test]
fn doses_may_be_in_the_header() {
    let header = DOSES.map(|dose| format!("{dose} nM")).join(",");
    let values = DOSES.map(|dose| (700.0 / (1.0 + dose / 2.0)).to_string()).join(",");
    let text = format!("sample,drug,DMSO,{header}\ns,x,700,{values}\n");
    assert_eq!(assert_fitted(&text, "", &[2.0]).get_texts("unit"), ["nM"]);
    assert_rejected(&text.replace(",10 nM", ",10 nM*"), "", &["10 nM*"]);
}

#[test]
fn merged_cells_and_percent_signs_are_read() {
    let format_drug = |drug: &str, ic50| {
        format_series(ic50, |dose, viability| {
            let labels = if dose == DOSES[0] { format!("s,{drug}") } else { ",".to_owned() };
            format!("{labels},{dose},{}%", 100.0 * viability)
        })
    };
    let rows = format_drug("x", 2.0) + &format_drug("y", 3.0);
    assert_fitted(&format!("sample,drug,dose,response\n{rows}"), "", &[2.0, 3.0]);
}

#[test]
fn a_file_of_one_sample_needs_no_sample_column() {
    let text = format!("drug,dose,viability\n{}", format_rows("x", 2.0, 1.0));
    assert_eq!(assert_fitted(&text, "", &[2.0]).get_texts("sample"), ["plate"]);
    let rows = format_rows("a,x", 2.0, 1.0) + &format_rows("b,x", 3.0, 1.0);
    let text = format!("clone,drug,dose,viability\n{rows}");
    assert_rejected(&text, "", &["--sample-column 'clone'"]);
    assert_fitted(&text, "--sample-column clone", &[2.0, 3.0]);
    // A column that only describes the drugs identifies no samples.
    assert_fitted(&text.replace("clone", "target").replace("b,x", "b,y"), "", &[2.0, 3.0]);
}

#[test]
fn dose_columns_must_agree() {
    let rows = format_series(2.0, |dose, viability| {
        format!("s,x,10,{dose},{},{viability}", 1000.0 * dose)
    });
    let text = format!("sample,drug,stock_conc,dose_um,dose_nm,viability\n{rows}");
    assert_fitted(&text, "", &[2.0]);
    assert_rejected(&text.replace("stock_conc", "conc"), "", &["--dose-column", "dose_um"]);
}

#[test]
fn each_drug_has_one_unit() {
    let antibody = format_series(2.0, |dose, viability| match dose < 1.0 {
        true => format!("s,mab,{} ng/mL,{viability}", 1000.0 * dose),
        false => format!("s,mab,{dose} ug/ml,{viability}"),
    });
    let inhibitor = format_series(3.0, |dose, viability| format!("s,x,{dose}nM,{viability}"));
    let text = format!("sample,drug,dose,viability\n{antibody}{inhibitor}");
    assert_eq!(assert_fitted(&text, "", &[2.0, 3.0]).get_texts("unit"), ["µg/mL", "nM"]);
    assert_fitted(&text, "--dose-unit um", &[2.0, 0.003]);
    assert_rejected(&text.replace("mab", "x"), "", &["line 9", "nM", "ng/mL"]);
}

#[test]
fn merged_labels_apply_to_rows_of_complete_dose_series() {
    let join_cells = |compute_cell: &dyn Fn(f64) -> f64| {
        DOSES.map(|dose| compute_cell(dose).to_string()).join(",")
    };
    let mut text = format!("sample,drug,{}", join_cells(&|dose| dose));
    for (labels, ic50) in [("a,x", 2.0), (",y", 4.0), ("b,x", 3.0), (",y", 5.0)] {
        text += &format!("\n{labels},{}", join_cells(&|dose| 1.0 / (1.0 + dose / ic50)));
    }
    assert_fitted(&text, "", &[2.0, 3.0, 4.0, 5.0]);
}
