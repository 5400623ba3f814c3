//! Control wells, and the scale of the responses.

use super::{assert_fitted, assert_rejected, format_rows, format_series};

#[test]
fn vehicle_wells_are_found_by_name() {
    let treated = format_rows("s,x", 2.0, 800.0);
    for control in ["DMSO,", "0.1% DMSO,0.1", "Vehicle control,NA", "x,DMSO", "untreated,-", ",0"] {
        let text = format!("sample,drug,dose,RLU\ns,{control},800\n{treated}");
        assert_eq!(assert_fitted(&text, "", &[2.0]).get_texts("drug"), ["x"]);
    }
    let text = format!("sample,drug,dose,RLU\ns,HPMC,,800\n{treated}");
    assert_rejected(&text, "", &["--vehicle", "--readout"]);
    assert_rejected(&text, "--vehicle HMPC", &["no well", "HMPC"]);
    assert_fitted(&text, "--vehicle hpmc", &[2.0]);

    // A vehicle well without a sample is unambiguous only if there is one sample.
    let text = format!("sample,drug,dose,RLU\n,DMSO,,800\n{treated}");
    assert_fitted(&text, "", &[2.0]);
    assert_rejected(&(text + &format_rows("t,x", 2.0, 500.0)), "", &["untreated wells"]);
}

#[test]
fn drugs_and_samples_that_resemble_controls_are_fitted() {
    let text = format!(
        "sample,drug,dose,signal\ncontrol,DMSO,,50\n{}{}",
        format_rows("control,Ethanol", 30.0, 50.0),
        format_rows("control,NC-6004", 2.0, 50.0)
    );
    assert_fitted(&text, "", &[30.0, 2.0]);
    let solvents = format!(
        "sample,drug,vehicle,dose,signal\ns,x,DMSO,0,50\n{}{}",
        format_rows("s,x,DMSO", 2.0, 50.0),
        format_rows("s,y,DMF", 3.0, 50.0)
    );
    assert_fitted(&solvents, "", &[2.0, 3.0]);
}

#[test]
fn a_control_column_marks_wells() {
    for (column_name, control, treated) in
        [("control", "TRUE", "FALSE"), ("is_control", "1", "0"), ("Well type", "neg", "compound")]
    {
        let rows = format_rows(&format!("s,x,{treated}"), 2.0, 0.7);
        let text = format!("sample,drug,{column_name},dose,value\ns,,{control},,0.7\n{rows}");
        assert_fitted(&text, "", &[2.0]);
    }
    let rows = format_rows("s,x,no", 2.0, 0.7);
    let text = format!("sample,drug,ref,dose,value\ns,x,yes,5,0.7\n{rows}");
    assert_fitted(&text, "--control-column ref", &[2.0]);
}

#[test]
fn a_control_column_holds_the_untreated_signal() {
    let rows = format_series(2.0, |dose, viability| {
        format!("s,x,{dose},{},1100,100,{viability}", 100.0 + 1000.0 * viability)
    });
    let text = format!("sample,drug,dose,intensity,mean_dmso,mean_blank,viability\n{rows}");
    assert_fitted(&text, "--response-column intensity", &[2.0]);
    // The normalised column must not be divided again.
    assert_fitted(&text, "", &[2.0]);
}

#[test]
fn blanks_are_subtracted_and_positive_controls_are_omitted() {
    let rows = format_series(2.0, |dose, viability| format!("s,x,{dose},{}", 0.2 + viability));
    for blank in [",Blank", "s,medium only", "s,no cells"] {
        let controls = format!("s,DMSO,,1.2\n{blank},,0.2\ns,positive control,10,0.3");
        assert_fitted(&format!("sample,drug,dose,OD570\n{controls}\n{rows}"), "", &[2.0]);
    }
    // Medium with cells is not a blank, and the vehicle takes precedence over it.
    let rows = format_rows("s,x", 2.0, 1.0);
    let text = format!("sample,drug,dose,OD570\ns,DMSO,,1\ns,medium,,1.2\n{rows}");
    assert_fitted(&text, "", &[2.0]);
}

#[test]
fn each_plate_and_replicate_has_its_own_controls() {
    for column_name in ["plate", "experiment", "replicate"] {
        let text = format!(
            "sample,{column_name},drug,dose,signal\ns,1,DMSO,,100\ns,2,DMSO,,300\n{}{}",
            format_rows("s,1,x", 2.0, 100.0),
            format_rows("s,2,x", 2.0, 300.0)
        );
        assert!(assert_fitted(&text, "", &[2.0]).get_numbers("replicate_sd")[0] < 1e-9);
    }
    let rows = format_rows("s,2,x", 2.0, 100.0);
    let text = format!("sample,plate,drug,dose,signal\ns,1,DMSO,,100\n{rows}");
    assert_rejected(&text, "", &["plate 2", "--pool"]);
    assert_fitted(&text, "--pool plate", &[2.0]);
}

#[test]
fn any_response_is_relative_to_its_untreated_wells() {
    for column_name in ["value", "viability", "absorbance", "response"] {
        for level in [0.12, 0.6, 0.85, 1.0, 2.5, 60.0, 85.0, 140.0, 3e5] {
            let rows = format_rows("s,x", 2.0, level);
            assert_fitted(
                &format!("sample,drug,dose,{column_name}\ns,x,0,{level}\n{rows}"),
                "",
                &[2.0],
            );
        }
    }
}

#[test]
fn a_raw_signal_without_controls_is_rejected() {
    for (column_name, level) in
        [("OD450", 1.0), ("cell count", 100.0), ("value", 0.6), ("value", 60.0), ("viability", 5e4)]
    {
        let text = format!("sample,drug,dose,{column_name}\n{}", format_rows("s,x", 2.0, level));
        assert_rejected(&text, "", &["untreated wells", "--readout"]);
    }
    for (column_name, level) in
        [("normalized signal", 1.0), ("% of control", 100.0), ("value", 100.0)]
    {
        let text = format!("sample,drug,dose,{column_name}\n{}", format_rows("s,x", 2.0, level));
        assert_fitted(&text, "", &[2.0]);
    }
    let text = format!("sample,drug,dose,OD450\n{}", format_rows("s,x", 2.0, 1.0));
    assert_fitted(&text, "--readout fraction", &[2.0]);
    // A potent drug starts far below 100%.
    let text = format!("sample,drug,dose,viability\n{}", format_rows("s,x", 0.0012, 100.0));
    assert_fitted(&text, "", &[0.0012]);
}

#[test]
fn a_readout_that_contradicts_the_responses_is_rejected() {
    let rows =
        format_series(2.0, |dose, viability| format!("s,x,{dose},{}", 100.0 - 100.0 * viability));
    let text = format!("sample,drug,dose,viability\n{rows}");
    assert_rejected(&text, "", &["rises", "--readout inhibition"]);
    assert_rejected(&text, "--readout percent", &["rises"]);
    assert_fitted(&text, "--readout inhibition", &[2.0]);

    let text = format!("sample,drug,dose,viability\n{}", format_rows("s,x", 2.0, 100.0));
    assert_rejected(&text, "--readout fraction", &["--readout"]);
    assert_rejected(&text.replace("viability", "inhibition"), "", &["--readout"]);
    assert_rejected(&text.replace("viability", "log2_viability"), "", &["logarithms"]);

    let rows =
        format_series(2.0, |dose, viability| format!("s,x,{dose},{}", 900.0 - 600.0 * viability));
    assert_rejected(&format!("sample,drug,dose,signal\ns,x,0,300\n{rows}"), "", &["cell death"]);
    // Growth stimulation is censored at the highest dose.
    let rows =
        format_series(2.0, |dose, viability| format!("s,x,{dose},{}", 180.0 - 80.0 * viability));
    let curves = assert_fitted(&format!("sample,drug,dose,viability\n{rows}"), "", &[1000.0]);
    assert_eq!(curves.get_texts("flag"), ["rising"]);
}

#[test]
fn a_dose_series_labelled_as_a_control_requires_a_flag() {
    let rows = format_rows("s,x,DMSO", 2.0, 100.0) + &format_rows("s,x,liposome", 20.0, 100.0);
    let text = format!("sample,drug,vehicle,dose,viability\n{rows}");
    assert_rejected(&text, "", &["--control-column", "--condition"]);
    assert_fitted(&text, "--condition vehicle", &[2.0, 20.0]);
    let rows = format_rows("s,x,yes", f64::INFINITY, 70.0) + &format_rows("s,x,no", 2.0, 70.0);
    assert_fitted(
        &format!("sample,drug,control,dose,signal\n{rows}"),
        "--control-column control",
        &[2.0],
    );
}

#[test]
fn a_solvent_concentration_is_not_a_control_signal() {
    let rows = format_rows("s,x,0.5", 2.0, 0.8);
    assert_fitted(&format!("sample,drug,DMSO,dose,OD\ns,x,0.5,0,0.8\n{rows}"), "", &[2.0]);
}

#[test]
fn one_sample_with_another_untreated_level_is_detected() {
    let format_sample = |(index, level): (usize, f64)| {
        format!("s{index},x,0,{level}\n{}", format_rows(&format!("s{index},x"), 2.0, level))
    };
    let rows: String =
        [100.0, 100.0, 100.0, 100.0, 60.0].into_iter().enumerate().map(format_sample).collect();
    assert_fitted(&format!("sample,drug,dose,viability\n{rows}"), "", &[2.0; 5]);
    // These absorbances have a median of 1.
    let rows = format_rows("a,x", 2.0, 0.8) + &format_rows("b,x", 2.0, 1.2);
    assert_rejected(&format!("sample,drug,dose,value\n{rows}"), "", &["untreated wells"]);
}

#[test]
fn wells_marked_as_failed_are_omitted() {
    for (column_name, pass_label, fail_label) in [
        ("exclude", "FALSE", "TRUE"),
        ("QC", "pass", "fail"),
        ("qc", "True", "False"),
        ("include", "1", "0"),
        ("flag", "False", "outlier"),
    ] {
        let rows = format_rows(&format!("s,x,{pass_label}"), 2.0, 100.0);
        assert_fitted(
            &format!("sample,drug,{column_name},dose,viability\n{rows}s,x,{fail_label},1,5\n"),
            "",
            &[2.0],
        );
    }
}

#[test]
fn a_label_that_occurs_only_at_dose_zero_is_a_blank_if_its_signal_is_low() {
    let rows = super::format_series(2.0, |dose, viability| {
        format!("s,x,{dose},{}", 4000.0 + 20000.0 * viability)
    });
    assert_fitted(&format!("sample,drug,dose,RLU\n{rows}s,x,0,24000\ns,BG,0,4000\n"), "", &[2.0]);
}
