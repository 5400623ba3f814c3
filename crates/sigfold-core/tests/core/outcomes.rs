//! Outcome codings that are inferred, rejected, or taken from the model.

use crate::{
    simulated::{InMemoryFiles, SimulatedCohort, get_numbers, get_table_text},
    tables::{get_metric, get_texts},
};

const INPUT_FLAGS: &str = "--expr expression.tsv --samples samples.tsv";
const VALIDATE_COMMAND: &str =
    "validate model.json --expr new.tsv --samples new-samples.tsv --permutations 0";
const SAMPLE_COUNT: usize = 80;

fn simulate_cohort(seed: u64) -> SimulatedCohort {
    SimulatedCohort::new(20, SAMPLE_COUNT, 2.0, seed)
}

/// Returns the files of `data` with a sample table built from `header` and `format_cells`.
fn create_files_with_columns(
    data: &SimulatedCohort,
    header: &str,
    format_cells: impl Fn(usize) -> String,
) -> InMemoryFiles {
    data.to_files().with_file("samples.tsv", data.format_table(header, format_cells))
}

/// Adds `data` as a validation cohort, with a sample table built from `header` and `format_cells`.
fn add_validation_cohort(
    files: &InMemoryFiles,
    data: &SimulatedCohort,
    header: &str,
    format_cells: impl Fn(usize) -> String,
) -> InMemoryFiles {
    files
        .clone()
        .with_file("new.tsv", data.format_expression(|_, value| value))
        .with_file("new-samples.tsv", data.format_table(header, format_cells))
}

fn screen_effects(files: &InMemoryFiles, flags: &str) -> Vec<f64> {
    get_numbers(&files.expect_output(&format!("screen {INPUT_FLAGS} {flags}")), "screen", "effect")
}

#[test]
fn event_codings_are_inferred_or_rejected() {
    let data = simulate_cohort(1);
    let expected = screen_effects(&data.to_files(), "--time time --event event");
    let encode_events = |name: &str, codes: [&str; 2]| {
        create_files_with_columns(&data, &format!("t\t{name}"), |sample| {
            format!("{}\t{}", data.times[sample], codes[usize::from(data.events[sample])])
        })
    };
    for (name, codes) in [
        ("CNSR", ["1", "0"]),
        ("is_alive", ["TRUE", "FALSE"]),
        ("censored", ["yes", "no"]),
        ("censorship", ["Alive", "Dead"]),
        ("OS_STATUS", ["0:LIVING", "1:DECEASED"]),
        ("fustat", ["0.0", "1.0"]),
    ] {
        assert_eq!(
            screen_effects(&encode_events(name, codes), &format!("--time t --event {name}")),
            expected,
            "{name}"
        );
    }
    for (name, codes) in [
        ("censor", ["1", "0"]),
        ("status", ["2", "1"]),
        ("status", ["1", "2"]),
        ("overall_survival", ["1", "0"]),
    ] {
        let (files, flags) = (encode_events(name, codes), format!("--time t --event {name}"));
        files.assert_rejected(
            &format!("screen {INPUT_FLAGS} {flags}"),
            &codes.map(|code| format!("--positive '{code}'")).each_ref().map(String::as_str),
        );
        assert_eq!(
            screen_effects(&files, &format!("{flags} --positive {}", codes[1])),
            expected,
            "{name}"
        );
    }
}

#[test]
fn survival_time_comes_from_several_columns_and_rows() {
    let data = simulate_cohort(2);
    let expected = screen_effects(&data.to_files(), "--time time --event event");
    let format_split =
        |sample: usize, last_contact: f64| match (data.events[sample], data.times[sample]) {
            (true, time) => format!("1\t{time}\t{}", last_contact * time),
            (false, time) => format!("0\tNA\t{time}"),
        };
    // The last contact is before a death and after a recurrence.
    for (header, last_contact) in
        [("dead\tdays_to_death\tdays_to_last_followup", 0.5), ("relapse\ta\tb", 1.5)]
    {
        let [event_column, death_column, contact_column] =
            header.split('\t').collect::<Vec<_>>()[..]
        else {
            unreachable!()
        };
        let files =
            create_files_with_columns(&data, header, |sample| format_split(sample, last_contact));
        for time in
            [format!("{death_column},{contact_column}"), format!("{contact_column},{death_column}")]
        {
            assert_eq!(
                screen_effects(&files, &format!("--time {time} --event {event_column}")),
                expected,
                "{time}"
            );
        }
        files.assert_rejected(
            &format!("screen {INPUT_FLAGS} --time {death_column} --event {event_column}"),
            &["censored samples", "two columns"],
        );
    }
    create_files_with_columns(&data, "dead\tdays_to_death\tdays_to_last_followup", |sample| {
        format_split(sample, 0.5)
    })
    .assert_rejected(
        &format!("fit ridge {INPUT_FLAGS} --time days_to_last_followup --event dead"),
        &["--time 'days_to_death,days_to_last_followup'"],
    );

    let format_visits = |sample: usize, earlier_status: &str| {
        let (id, time, status) = (
            &data.samples[sample],
            data.times[sample],
            ["Alive", "Dead"][usize::from(data.events[sample])],
        );
        format!(
            "{}\t{earlier_status}\n{id}\t{time}\t{status}\n{id}\t{}\tAlive",
            time / 2.0,
            time / 3.0
        )
    };
    let visits =
        create_files_with_columns(&data, "t\tvital", |sample| format_visits(sample, "Alive"));
    assert_eq!(screen_effects(&visits, "--time t --event vital"), expected);
    create_files_with_columns(&data, "t\tvital", |sample| format_visits(sample, "Dead"))
        .assert_rejected(
            &format!("screen {INPUT_FLAGS} --time t --event vital"),
            &["samples.tsv, line"],
        );
}

#[test]
fn placeholders_are_missing_and_unexpected_labels_are_rejected() {
    let data = simulate_cohort(3);
    let encode_labels = |first_labels: &[&str]| {
        create_files_with_columns(&data, "best", |sample| {
            first_labels
                .get(sample)
                .unwrap_or(
                    &["non-responder", "responder"][usize::from(data.response[sample] > 0.0)],
                )
                .to_string()
        })
    };
    let expected = screen_effects(
        &encode_labels(&["NA", "NA", "NA", "NA", "non-responder"]),
        "--outcome best",
    );
    for flags in ["--outcome best", "--outcome best --positive responder"] {
        assert_eq!(
            screen_effects(
                &encode_labels(&["NE", "Pending", "not done", "-", "Non responder."]),
                flags
            ),
            expected
        );
        encode_labels(&["responder", "repsonder"])
            .assert_rejected(&format!("screen {INPUT_FLAGS} {flags}"), &["line 3", "`repsonder`"]);
    }
    encode_labels(&["see notes"]).assert_rejected(
        &format!("screen {INPUT_FLAGS} --outcome best"),
        &["`see notes`", "--groups"],
    );
    encode_labels(&["mixed"; 20]).assert_rejected(
        &format!("fit ridge {INPUT_FLAGS} --outcome best --positive responder"),
        &["`mixed`"],
    );
    create_files_with_columns(&data, "y", |sample| {
        if sample == 4 { 9 } else { sample % 2 }.to_string()
    })
    .assert_rejected(&format!("fit ridge {INPUT_FLAGS} --outcome y"), &["line 6", "`9`"]);

    let subtypes = create_files_with_columns(&data, "type", |sample| {
        ["LumA", "LumB", "Basal", "NE"][sample % 4].to_owned()
    });
    for flags in ["--outcome type", "--outcome type --positive LumA"] {
        assert_eq!(
            get_numbers(
                &subtypes.expect_output(&format!("screen {INPUT_FLAGS} {flags}")),
                "screen",
                "n"
            )[0],
            80.0
        );
    }
}

#[test]
fn response_labels_determine_the_direction_regardless_of_the_flag() {
    let (data, new_data) = (simulate_cohort(4), simulate_cohort(5));
    for labels in [["sensitive", "resistant"], ["PD", "CR"]] {
        let get_label = |data: &SimulatedCohort, sample: usize| {
            labels[usize::from(data.response[sample] > 0.0)].to_owned()
        };
        for flag in ["", " --sensitive low", " --sensitive high"] {
            let files = create_files_with_columns(&data, "y", |sample| get_label(&data, sample))
                .with_model(&format!("fit ridge {INPUT_FLAGS} --outcome y --cv none{flag}"));
            let output = files
                .with_file("new.tsv", new_data.format_expression(|_, value| value))
                .expect_output("predict model.json --expr new.tsv");
            let groups = get_texts(&output, "predictions", "group");
            assert!(
                (0..SAMPLE_COUNT)
                    .filter(|&sample| groups[sample] == get_label(&new_data, sample))
                    .count()
                    >= 56,
                "{labels:?}{flag}"
            );
        }
    }
    create_files_with_columns(&data, "y", |sample| ["A", "B"][sample % 2].to_owned())
        .assert_rejected(
            &format!("fit ridge {INPUT_FLAGS} --outcome y --sensitive low"),
            &["--positive"],
        );
}

#[test]
fn validation_classes_are_matched_by_meaning_or_rejected() {
    let (data, new_data) = (simulate_cohort(6), simulate_cohort(7));
    let files = create_files_with_columns(&data, "y", |sample| {
        ["non-responder", "responder"][usize::from(data.response[sample] > 0.0)].to_owned()
    })
    .with_model(&format!("fit ridge {INPUT_FLAGS} --outcome y --cv none"));
    let encode_labels = |name: &str, labels: [&str; 2]| {
        add_validation_cohort(&files, &new_data, name, |sample| {
            labels[usize::from(new_data.response[sample] > 0.0)].to_owned()
        })
    };
    let compute_auc = |files: &InMemoryFiles, flags: &str| {
        get_metric(&files.expect_output(&format!("{VALIDATE_COMMAND} {flags}")), "auc", "estimate")
            .unwrap()
    };
    let expected = compute_auc(&encode_labels("y", ["non-responder", "responder"]), "--outcome y");
    assert!(expected > 0.8);
    for (name, labels) in
        [("best", ["RD", "pCR"]), ("resistant", ["1", "0"]), ("y", ["Resistant", "Sensitive"])]
    {
        assert!(
            (compute_auc(&encode_labels(name, labels), &format!("--outcome {name}")) - expected)
                .abs()
                < 1e-12,
            "{name}"
        );
    }
    for labels in [["B", "A"], ["2", "1"], ["1", "0"]] {
        encode_labels("arm", labels)
            .assert_rejected(&format!("{VALIDATE_COMMAND} --outcome arm"), &["--positive"]);
        assert_eq!(
            compute_auc(
                &encode_labels("arm", labels),
                &format!("--outcome arm --positive {}", labels[1])
            ),
            expected
        );
    }
}

#[test]
fn a_direction_stated_for_only_one_of_model_and_cohort_is_rejected() {
    let (data, new_data) = (simulate_cohort(8), simulate_cohort(9));
    let create_files = |flag: &str| {
        let files = data
            .to_files()
            .with_model(&format!("fit ridge {INPUT_FLAGS} --outcome response --cv none{flag}"));
        add_validation_cohort(&files, &new_data, "response", |sample| {
            (-new_data.response[sample]).to_string()
        })
    };
    let directed_files = create_files(" --sensitive low");
    directed_files.assert_rejected(VALIDATE_COMMAND, &["--sensitive low", "--sensitive high"]);
    assert!(
        get_metric(
            &directed_files.expect_output(&format!("{VALIDATE_COMMAND} --sensitive high")),
            "spearman",
            "estimate"
        ) > Some(0.6)
    );
    create_files("")
        .assert_rejected(&format!("{VALIDATE_COMMAND} --sensitive high"), &["does not record"]);
}

#[test]
fn the_model_stores_event_coding_horizon_unit_and_endpoint() {
    let (data, new_data) = (simulate_cohort(10), simulate_cohort(11));
    let format_cells = |data: &SimulatedCohort, sample: usize, factor: f64| {
        format!("{}\t{}", factor * data.times[sample], 2 - u8::from(data.events[sample]))
    };
    let files = create_files_with_columns(&data, "os_years\tstatus", |sample| {
        format_cells(&data, sample, 1.0)
    })
    .with_model(&format!(
        "fit ridge {INPUT_FLAGS} --time os_years --event status --positive 1 --horizon 1 --cv none"
    ));
    let run_validation = |time: &str, factor: f64, flags: &str| {
        let files =
            add_validation_cohort(&files, &new_data, &format!("{time}\tstatus"), |sample| {
                format_cells(&new_data, sample, factor)
            });
        files.run_line(&format!("{VALIDATE_COMMAND}{flags}"))
    };
    let expected =
        run_validation("os_years", 1.0, " --time os_years --event status --positive 1 --horizon 1")
            .unwrap();
    for (time, factor, flags) in [
        ("os_years", 1.0, ""),
        ("os_months", 12.0, " --time os_months --event status"),
        ("os", 365.25, " --time os --event status --time-unit d"),
    ] {
        let output = run_validation(time, factor, flags).unwrap();
        for metric in ["auc", "c_index", "brier"] {
            let [actual, expected] =
                [&output, &expected].map(|output| get_metric(output, metric, "estimate").unwrap());
            assert!((actual - expected).abs() < 1e-9, "{time}: {metric}");
        }
    }
    assert!(
        run_validation("os", 365.25, " --time os --event status")
            .unwrap_err()
            .to_string()
            .contains("--horizon")
    );
    let other_endpoint =
        run_validation("pfs_years", 1.0, " --time pfs_years --event status").unwrap();
    assert!(
        expected.report.find_table("calibration").is_some()
            && other_endpoint.report.find_table("calibration").is_none()
    );
}

#[test]
fn responses_beyond_the_tested_range_keep_their_rank_and_class() {
    let data = simulate_cohort(12);
    let encode_responses = |high: &str, low: &str| {
        create_files_with_columns(&data, "ic50", |sample| match data.response[sample] {
            1.0.. => high.to_owned(),
            ..-2.0 => low.to_owned(),
            value => value.to_string(),
        })
    };
    for flags in ["--outcome ic50", "--outcome ic50 --cut 0,1", "--panel samples.tsv"] {
        let expected = screen_effects(&encode_responses("50", "-50"), flags);
        for (high, low) in [("Inf", "-Inf"), (">1", "<-2"), ("> 1.0", "≤ -2")] {
            assert_eq!(
                screen_effects(&encode_responses(high, low), flags),
                expected,
                "{flags}: {high}"
            );
        }
    }
    encode_responses(">1", "<-2").assert_rejected(
        &format!("screen {INPUT_FLAGS} --outcome ic50 --cut 0,5"),
        &["`>1`", "either side"],
    );
}

#[test]
fn missing_covariates_may_exclude_only_a_few_samples_independently_of_the_outcome() {
    let data = simulate_cohort(13);
    let create_files = |is_missing: &dyn Fn(usize) -> bool| {
        data.to_files().with_file(
            "bmi.tsv",
            data.format_table("bmi", |sample| {
                if is_missing(sample) { "NA".into() } else { (20 + sample % 9).to_string() }
            }),
        )
    };
    let fit_command =
        format!("fit ridge {INPUT_FLAGS} --samples bmi.tsv --outcome class --adjust bmi --cv 3x1");
    assert_eq!(
        get_metric(&create_files(&|sample| sample < 4).expect_output(&fit_command), "auc", "n"),
        Some(76.0)
    );
    let incomplete_files = create_files(&|sample| sample % 3 == 0);
    incomplete_files.assert_rejected(&fit_command, &["27 of 80", "--where 'bmi!=NA'"]);
    assert_eq!(
        get_metric(
            &incomplete_files.expect_output(&format!("{fit_command} --where bmi!=NA")),
            "auc",
            "n"
        ),
        Some(53.0)
    );
    create_files(&|sample| data.response[sample] > 0.2 && sample % 4 == 0)
        .assert_rejected(&fit_command, &["depends on the outcome"]);

    let new_data = simulate_cohort(14);
    let files =
        data.to_files().with_model(&format!("fit ridge {INPUT_FLAGS} --outcome class --cv none"));
    let files = add_validation_cohort(&files, &new_data, "class\tbmi", |sample| {
        format!(
            "{}\t{}",
            u8::from(new_data.response[sample] > 0.2),
            if sample % 3 == 0 { "NA".into() } else { (20 + sample % 9).to_string() }
        )
    });
    let [unadjusted, adjusted] = ["", " --adjust bmi"].map(|flag| {
        get_table_text(&files.expect_output(&format!("{VALIDATE_COMMAND}{flag}")), "predictions")
    });
    assert_eq!(adjusted, unadjusted);
}

#[test]
fn codes_for_missing_values_blanks_and_mixed_units_are_rejected() {
    let data = simulate_cohort(15);
    let assert_rejected =
        |header: &str, format_cells: &dyn Fn(usize) -> String, flags: &str, expected_text: &str| {
            create_files_with_columns(&data, header, format_cells)
                .assert_rejected(&format!("screen {INPUT_FLAGS} {flags}"), &[expected_text]);
        };
    let (times, events) = (&data.times, &data.events);
    assert_rejected(
        "y",
        &|sample| if sample % 8 == 0 { -999.0 } else { data.response[sample] }.to_string(),
        "--outcome y",
        "`-999`",
    );
    assert_rejected("y", &|sample| [1, 2, 99][sample % 3].to_string(), "--outcome y", "`99`");
    assert_rejected(
        "y",
        &|sample| ["CR", "PD", "Complete response"][sample % 3].to_owned(),
        "--outcome y --positive CR",
        "`Complete response`",
    );
    let survival_flags = "--time t --event e";
    assert_rejected(
        "t\te",
        &|sample| format!("{}\t{}", times[sample], if events[sample] { "1" } else { "" }),
        survival_flags,
        "no sample is censored",
    );
    assert_rejected(
        "t\te",
        &|sample| if events[sample] { format!("{}\t1", times[sample]) } else { "0\t0".into() },
        survival_flags,
        "not positive",
    );
    let format_units = |sample: usize| {
        if events[sample] {
            format!("{}\tNA\t1", times[sample])
        } else {
            format!("NA\t{}\t0", 30.0 * times[sample])
        }
    };
    assert_rejected(
        "death_months\tfollowup\te",
        &format_units,
        "--time death_months,followup --event e",
        "two units",
    );
}
