//! The audit before fitting: restated outcomes, replicates, confounded batches and training samples.

use sigfold_stats::random;

use crate::{
    simulated::{InMemoryFiles, SimulatedCohort, get_numbers, get_table_text},
    tables::{get_metric, get_texts, list_dropped},
};

const INPUT_FLAGS: &str = "--expr expression.tsv --samples samples.tsv";
const GENE_SYMBOLS: [&str; 12] =
    ["BCL2", "BRAF", "CDK4", "EGFR", "ESR1", "KRAS", "MCL1", "MDM2", "MYC", "PTEN", "RB1", "TP53"];

fn simulate_named_noise() -> SimulatedCohort {
    SimulatedCohort {
        genes: GENE_SYMBOLS.map(str::to_owned).to_vec(),
        ..SimulatedCohort::new(12, 60, 0.0, 1)
    }
}

#[test]
fn a_feature_that_restates_the_outcome_is_dropped_under_any_name_and_transform() {
    type Transform = fn(usize, f64) -> f64;
    let transforms: [(&str, Transform); 5] = [
        ("NRAS", |_, time| -time.ln()),
        ("V7", |_, time| (3.0 * time).round()),
        ("V8", |sample, time| if sample % 20 == 0 { 4.0 } else { time }),
        ("V9", |sample, time| if sample % 3 == 0 { time } else { f64::NAN }),
        ("V10", |_, time| 365.0 * time),
    ];
    let clean_data = simulate_named_noise();
    for command in ["fit lasso --cv 3x1", "compare --cv 3x1 --methods ridge,lasso", "screen"] {
        let command_line = format!("{command} {INPUT_FLAGS} --time time --event event");
        let table = if command == "screen" { "screen" } else { "performance" };
        let expected = get_table_text(&clean_data.to_files().expect_output(&command_line), table);
        for (id, transform) in transforms {
            let mut data = clean_data.clone();
            data.push_feature(
                id,
                &Vec::from_iter((0..60).map(|sample| transform(sample, clean_data.times[sample]))),
            );
            let output = data.to_files().expect_output(&command_line);
            assert_eq!(list_dropped(&output, "restates"), [id], "{command}");
            assert_eq!(get_table_text(&output, table), expected, "{command}: {id}");
        }
    }
}

#[test]
fn a_strong_gene_is_kept_and_the_measurement_that_defines_the_classes_is_dropped() {
    let (mut data, mut rng) = (simulate_named_noise(), random::create_stream(2, 0));
    let mut add_noise = |values: Vec<f64>| {
        Vec::from_iter(values.iter().map(|value| value + 0.1 * random::draw_normal(&mut rng)))
    };
    data.push_feature(
        "XIST",
        &add_noise(
            data.response.iter().map(|&value| if value > 0.2 { 11.0 } else { 2.0 }).collect(),
        ),
    );
    data.push_feature("CA9", &add_noise(data.response.iter().map(|value| 8.0 + value).collect()));
    data.push_feature("Venetoclax", &data.response.clone());
    for (outcome, gene) in [("class", "XIST"), ("response", "CA9")] {
        let output =
            data.to_files().expect_output(&format!("screen {INPUT_FLAGS} --outcome {outcome}"));
        assert_eq!(list_dropped(&output, "restates"), ["Venetoclax"]);
        assert_eq!(get_texts(&output, "screen", "feature")[0], gene);
    }
}

#[test]
fn a_gene_that_is_the_outcome_is_screened_but_predicts_nothing() {
    let mut data = simulate_named_noise();
    data.push_feature("CA9", &Vec::from_iter(data.response.iter().map(|value| 8.0 + value)));
    let run_command = |command: &str| {
        data.to_files().expect_output(&format!("{command} {INPUT_FLAGS} --outcome response"))
    };
    assert!((get_numbers(&run_command("screen"), "screen", "effect")[0] - 1.0).abs() < 1e-12);
    assert_eq!(list_dropped(&run_command("fit ridge --cv none"), "restates"), ["CA9"]);
}

#[test]
fn one_table_of_outcomes_and_genes_gives_the_result_of_two_files() {
    let data = simulate_named_noise();
    let table = data.format_table(
        &format!("time\tevent\tage\tPFI.time\tWBC\t{}", GENE_SYMBOLS.join("\t")),
        |sample| {
            let genes: Vec<String> =
                data.values.column(sample).iter().map(f64::to_string).collect();
            let (time, event) = (data.times[sample], u8::from(data.events[sample]));
            format!(
                "{time}\t{event}\t{}\t{}\t{}\t{}",
                40 + sample % 31,
                300.0 * time + (sample % 7 * 90) as f64,
                4000 + sample * 37 % 900,
                genes.join("\t")
            )
        },
    );
    let files = data.to_files().with_file("all.tsv", table);
    let [separate, merged] = [INPUT_FLAGS, "--expr all.tsv --samples all.tsv"].map(|inputs| {
        files
            .expect_output(&format!("fit ridge {inputs} --time time --event event --cv 3x1"))
            .model
            .unwrap()
    });
    assert!(separate == merged);

    let files = files.with_file("model.json", merged.to_json());
    let [expected, actual] = ["expression.tsv", "all.tsv"].map(|file| {
        get_table_text(
            &files.expect_output(&format!("predict model.json --expr {file}")),
            "predictions",
        )
    });
    assert_eq!(actual, expected);
}

#[test]
fn a_covariate_or_a_model_gene_that_restates_the_outcome_is_rejected() {
    let mut data = simulate_named_noise();
    data.to_files().assert_rejected(
        &format!("fit ridge {INPUT_FLAGS} --outcome response --adjust class"),
        &["--adjust", "restates"],
    );
    data.push_feature("V1", &data.response.clone());
    let files = data
        .to_files()
        .with_file("weights.tsv", "gene\tweight\nV1\t1\nMYC\t1\n")
        .with_model("define weights.tsv");
    files.assert_rejected(
        &format!("validate model.json {INPUT_FLAGS} --outcome response"),
        &["`V1`", "restates"],
    );
}

#[test]
fn replicates_give_the_result_of_a_patient_column() {
    for (gene_count, copy_count, noise_sd) in [(15, 2, 0.02), (60, 3, 0.1), (300, 4, 0.25)] {
        let data =
            SimulatedCohort::new(gene_count, 25, 0.0, 3).replicate_samples(copy_count, noise_sd, 4);
        let files = data.to_files().with_file(
            "units.tsv",
            data.format_table("unit", |sample| format!("U{}", sample / copy_count)),
        );
        for (command, table) in [("fit ridge --cv 5x1", "performance"), ("screen", "screen")] {
            let [detected, declared] = ["", " --samples units.tsv --patient unit"].map(|flags| {
                get_table_text(
                    &files.expect_output(&format!(
                        "{command} {INPUT_FLAGS} --outcome response{flags}"
                    )),
                    table,
                )
            });
            assert_eq!(detected, declared, "{command}, {gene_count} genes");
        }
    }
}

#[test]
fn samples_repeated_in_a_second_file_on_another_scale_are_found() {
    let first_cohort = SimulatedCohort::new(80, 40, 0.0, 5);
    let mut second_cohort = SimulatedCohort::new(80, 30, 0.0, 6);
    second_cohort.samples.iter_mut().for_each(|id| id.insert(0, 'B'));
    for sample in 0..6 {
        (0..80).for_each(|gene| {
            second_cohort.values[(gene, sample)] = first_cohort.values[(gene, 10 + sample)]
        });
    }
    let files = (first_cohort.to_files())
        .with_file(
            "second.tsv",
            second_cohort.format_expression(|gene, value| (value + (gene % 4) as f64).exp2()),
        )
        .with_file(
            "more.tsv",
            second_cohort
                .format_table("response", |sample| second_cohort.response[sample].to_string()),
        );
    let inputs = format!("{INPUT_FLAGS} --expr second.tsv --samples more.tsv --outcome response");
    let output = files.expect_output(&format!("fit ridge {inputs} --cv 3x1"));
    let expected: Vec<_> =
        (0..6).map(|sample| [format!("BS{sample:04}"), format!("S{:04}", 10 + sample)]).collect();
    assert_eq!(
        Vec::from_iter(output.diagnostics.replicates.into_iter().map(|pair| pair.0)),
        expected
    );
    files.assert_rejected(
        &format!("fit ridge {inputs} --cv cohort"),
        &["duplicates", "BS0000", "S0010"],
    );

    let files =
        files.with_file("weights.tsv", "gene\tweight\nG000\t1\n").with_model("define weights.tsv");
    let output = files.expect_output(&format!("validate model.json {inputs} --permutations 0"));
    assert_eq!(get_metric(&output, "spearman", "n"), Some(64.0));
}

#[test]
fn distinct_samples_of_a_small_panel_and_the_replicates_of_an_experiment_are_not_merged() {
    for gene_count in [3, 8, 12, 20] {
        let output = SimulatedCohort::new(gene_count, 300, 1.0, 7)
            .to_files()
            .expect_output(&format!("screen {INPUT_FLAGS} --outcome response"));
        assert!(output.diagnostics.replicates.is_empty(), "{gene_count} genes");
    }
    let data = SimulatedCohort::new(200, 6, 0.0, 8).replicate_samples(3, 0.1, 9);
    let files = data.to_files().with_file(
        "samples.tsv",
        data.format_table("condition", |sample| format!("C{}", sample / 3)),
    );
    assert_eq!(
        get_numbers(
            &files.expect_output(&format!("screen {INPUT_FLAGS} --groups condition")),
            "screen",
            "n"
        )[0],
        18.0
    );
}

#[test]
fn a_batch_that_coincides_with_the_outcome_is_rejected() {
    let mut data = SimulatedCohort::new(100, 60, 0.0, 10);
    let is_positive = Vec::from_iter(data.response.iter().map(|&value| value > 0.2));
    let table = data.format_table("class\tresponse\tplate\tlane", |sample| {
        let plate = ["A", "B"][usize::from(is_positive[sample] != (sample == 0))];
        format!(
            "{}\t{}\t{plate}\tL{}",
            u8::from(is_positive[sample]),
            data.response[sample],
            sample % 3
        )
    });
    let files = data.to_files().with_file("samples.tsv", &table);
    for outcome in ["class", "response"] {
        let fit_command = format!("fit ridge {INPUT_FLAGS} --cv 3x1 --outcome {outcome}");
        files.assert_rejected(&format!("{fit_command} --batch plate"), &["`plate`", "coincides"]);

        files.expect_output(&format!("{fit_command} --batch lane"));
    }

    files.assert_rejected(
        &format!("fit ridge {INPUT_FLAGS} --outcome class --cohort plate"),
        &["cohort", "coincides"],
    );

    // Without --batch, the plates matter only if they differ in expression.
    for sample in (0..60).filter(|&sample| is_positive[sample]) {
        (0..100).for_each(|gene| data.values[(gene, sample)] += [0.4, -0.4][gene % 2]);
    }
    for command in ["fit ridge", "screen"] {
        data.to_files().with_file("samples.tsv", &table).assert_rejected(
            &format!("{command} {INPUT_FLAGS} --outcome class"),
            &["`plate`", "coincides"],
        );
    }
}

#[test]
fn each_fold_chooses_its_probes_as_a_fit_to_its_training_samples_does() {
    let mut data = SimulatedCohort::new(24, 30, 2.0, 11);
    data.genes = (0..24).map(|row| format!("{}|{row}_at", GENE_SYMBOLS[row / 2])).collect();
    // The two probes of a gene have nearly the same mean, so the selected probe varies by fold.
    (0..24).for_each(|row| {
        data.values.row_mut(row).iter_mut().for_each(|value| *value -= (row % 3) as f64)
    });
    let files = data
        .to_files()
        .with_file("folds.tsv", data.format_table("fold", |sample| (sample % 3).to_string()));
    for normalisation in ["none", "quartile"] {
        let fit_command =
            format!("fit ridge {INPUT_FLAGS} --outcome response --normalise {normalisation}");
        let held_out_scores = get_numbers(
            &files.expect_output(&format!("{fit_command} --folds folds.tsv")),
            "predictions",
            "score",
        );
        for (fold, actual) in held_out_scores[..3].iter().enumerate() {
            let training_data = data.select_samples(
                &Vec::from_iter((0..30).filter(|sample| sample % 3 != fold)),
                false,
            );
            let files = training_data
                .to_files()
                .with_model(&format!("{fit_command} --cv none"))
                .with_file("all.tsv", data.format_expression(|_, value| value));
            let expected = get_numbers(
                &files.expect_output("predict model.json --expr all.tsv"),
                "predictions",
                "score",
            )[fold];
            assert!((actual - expected).abs() < 1e-12, "{normalisation}, fold {fold}");
        }
    }
}

#[test]
fn a_fully_held_out_cohort_gets_ranking_metrics_only() {
    let data = SimulatedCohort::new(30, 90, 2.0, 12);
    let files = data
        .to_files()
        .with_file("sites.tsv", data.format_table("site", |sample| format!("H{}", sample % 3)));
    for (outcome, ranking_metric, absolute_metric) in
        [("response", "spearman", "r2"), ("class", "auc", "brier")]
    {
        let fit_command = format!(
            "fit ridge {INPUT_FLAGS} --samples sites.tsv --cohort site --outcome {outcome}"
        );
        let output = files.expect_output(&format!("{fit_command} --cv cohort"));
        assert!(
            get_metric(&output, ranking_metric, "estimate").is_some()
                && get_metric(&output, absolute_metric, "estimate").is_none()
        );
        assert!(
            output.report.find_table("calibration").is_none()
                && output.report.find_table("usefulness").is_none()
        );
        assert!(
            get_metric(
                &files.expect_output(&format!("{fit_command} --cv 3x1")),
                absolute_metric,
                "estimate"
            )
            .is_some()
        );
    }
}

#[test]
fn training_samples_are_recognised_after_adapting_with_noise_and_on_a_small_panel() {
    let validate_command = format!("validate model.json {INPUT_FLAGS} --permutations 0");
    let fit_command = format!("fit ridge {INPUT_FLAGS} --outcome response --cv none");
    let data = SimulatedCohort::new(300, 60, 0.0, 13);
    let adapted = data
        .to_files()
        .with_model(&fit_command)
        .with_model("adapt model.json --expr expression.tsv");
    adapted.assert_rejected(&validate_command, &["training samples"]);
    let noisy_copy = data.replicate_samples(1, 0.1, 14);
    let files = adapted.with_file("expression.tsv", noisy_copy.format_expression(|_, value| value));
    files
        .with_file(
            "samples.tsv",
            noisy_copy.format_table("response", |sample| noisy_copy.response[sample].to_string()),
        )
        .assert_rejected(&validate_command, &["training samples"]);

    let panel = SimulatedCohort::new(5, 60, 0.0, 15);
    let files =
        panel.select_samples(&Vec::from_iter(0..35), false).to_files().with_model(&fit_command);
    let files = files.with_file("expression.tsv", panel.format_expression(|_, value| value.exp2()));
    let files = files.with_file(
        "samples.tsv",
        panel.format_table("response", |sample| panel.response[sample].to_string()),
    );
    assert_eq!(get_metric(&files.expect_output(&validate_command), "spearman", "n"), Some(25.0));

    let model = data.to_files().expect_output(&fit_command).model.unwrap().to_json();
    let without_fingerprints: InMemoryFiles = data.to_files().with_file("model.json", model);
    without_fingerprints.assert_rejected(&validate_command, &["training cohort"]);
}

#[test]
fn a_marker_of_early_events_is_dropped_and_a_protein_named_like_a_status_is_kept() {
    let mut data = simulate_named_noise();
    data.push_feature(
        "by1y",
        &Vec::from_iter(
            (0..60).map(|sample| f64::from(data.events[sample] && data.times[sample] < 0.7)),
        ),
    );
    for (id, values) in
        ["NRAS", "ER"].into_iter().zip(SimulatedCohort::new(2, 60, 0.0, 2).values.rows())
    {
        data.push_feature(id, values);
    }
    let files = data
        .to_files()
        .with_file("status.tsv", data.format_table("ER", |sample| (sample % 2).to_string()));
    let output = files.expect_output(&format!(
        "screen {INPUT_FLAGS} --samples status.tsv --time time --event event"
    ));
    assert_eq!(list_dropped(&output, ""), ["by1y"]);
}

#[test]
fn few_units_with_several_replicates_each_are_found() {
    for (unit_count, copy_count) in [(4, 3), (4, 4), (6, 2)] {
        let data =
            SimulatedCohort::new(300, unit_count, 0.0, 3).replicate_samples(copy_count, 0.1, 4);
        let output =
            data.to_files().expect_output(&format!("screen {INPUT_FLAGS} --outcome response"));
        assert_eq!(get_numbers(&output, "screen", "n")[0], unit_count as f64);
    }
}

#[test]
fn a_batch_effect_that_correlates_with_the_outcome_must_be_removed() {
    let mut data = SimulatedCohort::new(100, 120, 0.0, 16);
    let is_second_batch =
        Vec::from_iter((0..120).map(|sample| (data.response[sample] > 0.2) != (sample % 5 == 0)));
    for sample in (0..120).filter(|&sample| is_second_batch[sample]) {
        (0..100).for_each(|gene| data.values[(gene, sample)] += [0.6, -0.6][gene % 2]);
    }
    let files = data.to_files().with_file(
        "runs.tsv",
        data.format_table("seq_run", |sample| format!("R{}", u8::from(is_second_batch[sample]))),
    );
    let fit_command =
        format!("fit ridge {INPUT_FLAGS} --samples runs.tsv --outcome class --cv 5x1");
    files.assert_rejected(&fit_command, &["--batch seq_run"]);
    assert!(
        get_metric(&files.expect_output(&format!("{fit_command} --batch seq_run")), "auc", "low")
            < Some(0.5)
    );
}

#[test]
fn training_samples_on_another_platform_are_recognised() {
    let data = SimulatedCohort::new(300, 120, 0.0, 17);
    let files = data
        .select_samples(&Vec::from_iter(0..60), false)
        .to_files()
        .with_model(&format!("fit ridge {INPUT_FLAGS} --outcome response --cv none"));
    let files = files
        .with_file(
            "expression.tsv",
            data.format_expression(|gene, value| value + (gene * 7 % 5) as f64),
        )
        .with_file(
            "samples.tsv",
            data.format_table("response", |sample| data.response[sample].to_string()),
        );
    let output =
        files.expect_output(&format!("validate model.json {INPUT_FLAGS} --permutations 0"));
    assert_eq!(list_dropped(&output, "trained on"), data.samples[..60]);
}

#[test]
fn a_paired_screen_of_noise_has_no_p_far_below_that_of_the_sign_test() {
    for pair_count in [4, 8] {
        let data = SimulatedCohort::new(1000, 2 * pair_count, 0.0, 18);
        let files = data.to_files().with_file(
            "pairs.tsv",
            data.format_table("patient\tstate", |sample| {
                format!("P{}\t{}", sample / 2, sample % 2)
            }),
        );
        for outcome in ["state", "response"] {
            let output = files.expect_output(&format!(
                "screen {INPUT_FLAGS} --samples pairs.tsv --outcome {outcome} --by patient --test rank"
            ));
            // Perfect agreement has the probability 2 / 2ⁿ, which χ² underestimates by up to 2.75 times.
            assert!(
                get_numbers(&output, "screen", "p")[0] > 2.0 / 2f64.powi(pair_count as i32) / 3.0,
                "{outcome}"
            );
        }
    }
}
