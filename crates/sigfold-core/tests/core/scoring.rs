//! Scoring of new data: one scale per file, platform shifts, and covariates.

use sigfold_core::Output;

use crate::{
    simulated::{InMemoryFiles, SimulatedCohort, get_numbers},
    tables::get_texts,
};

const FIT_FLAGS: &str = "--expr expression.tsv --samples samples.tsv --cv none";
const PREDICT_COMMAND: &str = "predict model.json --expr new.tsv";

fn get_scores(output: &Output) -> Vec<f64> {
    get_numbers(output, "predictions", "score")
}

/// Fits a model of three of 400 genes, and simulates 40 new patients.
fn fit_small_panel() -> (InMemoryFiles, SimulatedCohort) {
    let command_line = format!("fit genes {FIT_FLAGS} --outcome response --genes G000,G001,G002");
    (
        SimulatedCohort::new(400, 80, 2.0, 1).to_files().with_model(&command_line),
        SimulatedCohort::new(400, 40, 2.0, 2),
    )
}

#[test]
fn another_unit_or_platform_is_rejected_for_a_cohort_and_for_one_patient() {
    let (files, cohort) = fit_small_panel();
    let transforms: [&dyn Fn(usize, f64) -> f64; 3] =
        [&|_, value| value - 1.1, &|_, value| value * std::f64::consts::LN_2, &|gene, value| {
            if gene < 3 { value } else { value + [-2.0, 2.0][gene % 2] }
        }];
    for data in [cohort.clone(), cohort.select_samples(&[5], false)] {
        let expected = get_scores(
            &files
                .clone()
                .with_file("new.tsv", data.format_expression(|_, value| value))
                .expect_output(PREDICT_COMMAND),
        );
        assert!(expected.iter().all(|score| score.is_finite()));
        for transform in transforms {
            files
                .clone()
                .with_file("new.tsv", data.format_expression(transform))
                .assert_rejected(PREDICT_COMMAND, &["adapt"]);
        }
        let natural_logs =
            files.clone().with_file("new.tsv", data.format_expression(transforms[1]));
        let scores =
            get_scores(&natural_logs.expect_output(&format!("{PREDICT_COMMAND} --scale ln")));
        assert!(
            scores.iter().zip(&expected).all(|(actual, expected)| (actual - expected).abs() < 1e-9)
        );
    }
}

#[test]
fn a_shift_of_the_panel_alone_is_rejected_in_a_cohort_without_other_genes() {
    let (files, mut data) = fit_small_panel();
    data.retain_features(|id| id < "G003");
    files
        .clone()
        .with_file("new.tsv", data.format_expression(|_, value| value))
        .expect_output(PREDICT_COMMAND);
    files
        .with_file("new.tsv", data.format_expression(|_, value| value + 1.8))
        .assert_rejected(PREDICT_COMMAND, &["shifted together", "adapt"]);
}

#[test]
fn another_case_mix_is_scored_and_one_outlier_is_flagged() {
    let (files, _) = fit_small_panel();
    let population = SimulatedCohort::new(400, 400, 2.0, 3);
    let mut data = population.select_samples(
        &Vec::from_iter((0..400).filter(|&sample| population.response[sample] > 3.0)),
        false,
    );
    (0..400).for_each(|gene| data.values[(gene, 0)] -= 1.2);
    let output = files
        .with_file("new.tsv", data.format_expression(|_, value| value))
        .expect_output(PREDICT_COMMAND);
    let scores = get_scores(&output);
    assert!(
        scores.len() > 20
            && scores[0].is_nan()
            && scores[1..].iter().all(|score| score.is_finite())
    );
    assert!(get_texts(&output, "predictions", "flag")[0].contains("another unit"));
}

#[test]
fn published_weights_get_one_scale_for_the_whole_file() {
    let files = InMemoryFiles::default()
        .with_file("weights.tsv", "gene\tweight\nMET\t1\n")
        .with_model("define weights.tsv");
    let run_predict = |text: &str, flags: &str| {
        files.clone().with_file("new.tsv", text).run_line(&format!("{PREDICT_COMMAND}{flags}"))
    };
    let predict_scores = |text, flags| get_scores(&run_predict(text, flags).unwrap());
    assert_eq!(predict_scores("gene\tA\tB\nMET\t3\t255\nKRAS\t2.5\t80\n", ""), [2.0, 8.0]);
    assert_eq!(predict_scores("gene\tFPKM\nMET\t3\nKRAS\t2.5\n", ""), [2.0]);
    assert_eq!(predict_scores("gene\tA\nMET\t-3\nKRAS\t2.5\n", " --scale log2"), [-3.0]);
    assert_eq!(
        predict_scores("gene\tA\tB\nMET\t0\t0\nKRAS\t2.5\t90\nMET\t127\t0\n", ""),
        [7.0, 0.0]
    );
    for text in ["gene\tA\nMET\t3\nKRAS\t2.5\n", "gene\tA\tB\nMET\t24.5\t26.1\nKRAS\t19.5\t31\n"] {
        let message = run_predict(text, "").unwrap_err().to_string();
        assert!(
            message.contains("--scale log2") && message.contains("--scale linear"),
            "{message}"
        );
    }
}

#[test]
fn values_that_may_be_ct_or_logarithms_need_the_flag_or_a_model() {
    let data = SimulatedCohort::new(30, 40, 2.0, 4);
    let screen_command = "screen --expr expression.tsv --samples samples.tsv --outcome response";
    let expected = get_numbers(&data.to_files().expect_output(screen_command), "screen", "effect");
    for (offset, sign, scale) in [(26.0, -1.0, "ct"), (35.0, -1.0, "ct"), (17.0, 1.0, "log2")] {
        let text = data.format_expression(|_, value| offset + sign * value);
        let files = data.to_files().with_file("expression.tsv", &text).with_file("new.tsv", &text);
        files.assert_rejected(screen_command, &["--scale ct", "--scale log2"]);
        assert_eq!(
            get_numbers(
                &files.expect_output(&format!("{screen_command} --scale {scale}")),
                "screen",
                "effect"
            ),
            expected
        );
        for method in ["ridge", "pairs"] {
            let files = files.clone().with_model(&format!(
                "fit {method} {FIT_FLAGS} --outcome response --scale {scale}"
            ));
            assert_eq!(
                get_scores(&files.expect_output(PREDICT_COMMAND)),
                get_scores(&files.expect_output(&format!("{PREDICT_COMMAND} --scale {scale}")))
            );
        }
    }
    let mut corrupt_data = data.clone();
    corrupt_data.values[(2, 3)] = 999.0;
    corrupt_data.to_files().assert_rejected(screen_command, &["`G002`", "`S0003`", "999"]);
}

#[test]
fn an_unusable_covariate_gives_a_score_but_no_absolute_risk() {
    let data = SimulatedCohort::new(20, 90, 1.0, 5);
    let get_stage =
        |sample: usize| if sample == 0 { "0" } else { ["IA", "IB", "III", "IV"][sample % 4] };
    let files = data.to_files().with_file(
        "clinical.tsv",
        data.format_table("age\tstage", |sample| {
            format!("{}\t{}", 40 + sample % 41, get_stage(sample))
        }),
    );
    let files = files.with_model(&format!("fit ridge {FIT_FLAGS} --samples clinical.tsv --outcome class --adjust age,stage --group stage:zero=0;early=IA,IB;late=*"));
    let cases = [
        ("35\tia", ""),
        ("88\tIV", ""),
        ("60\tIIB", "not a training level"),
        ("60\t0", "too rare"),
        ("21900\tIA", "outside"),
        ("0.6\tIA", "outside"),
        ("NA\tIA", "missing"),
    ];
    let new_data = SimulatedCohort::new(20, cases.len(), 1.0, 6);
    let files = files.with_file("new.tsv", new_data.format_expression(|_, value| value)).with_file(
        "new-samples.tsv",
        new_data.format_table("age\tstage", |sample| cases[sample].0.to_owned()),
    );
    let output = files.expect_output(&format!("{PREDICT_COMMAND} --samples new-samples.tsv"));
    let (probabilities, flags) = (
        get_numbers(&output, "predictions", "probability"),
        get_texts(&output, "predictions", "flag"),
    );
    assert!(get_scores(&output).iter().all(|score| score.is_finite()));
    for (sample, (cells, cause)) in cases.iter().enumerate() {
        assert_eq!(probabilities[sample].is_finite(), cause.is_empty(), "{cells}");
        assert!(flags[sample].contains(cause), "{cells}: {}", flags[sample]);
    }
    let fit_command =
        format!("fit ridge {FIT_FLAGS} --samples clinical.tsv --outcome class --adjust stage");
    files.assert_rejected(
        &format!("{fit_command} --group stage:early=1A,1B;late=*"),
        &["`1A`", "* would take"],
    );
    let sites = data.format_table("stage", |sample| format!("H{}", sample % 36));
    files.with_file("clinical.tsv", sites).assert_rejected(&fit_command, &["`stage` has 35"]);
}

#[test]
fn a_sample_needs_its_batch_only_if_the_batches_shift_the_score() {
    for (offset, is_required) in [(0.0, false), (0.9, true)] {
        let mut data = SimulatedCohort::new(40, 120, 2.0, 7);
        (0..10).for_each(|gene| {
            (0..120).step_by(2).for_each(|sample| data.values[(gene, sample)] += 2.0 * offset)
        });
        let files = data
            .to_files()
            .with_file("runs.tsv", data.format_table("run", |sample| format!("R{}", sample % 2)));
        let files = files.with_model(&format!(
            "fit ridge {FIT_FLAGS} --samples runs.tsv --outcome response --batch run"
        ));
        let files = files.with_file("new.tsv", data.format_expression(|_, value| value));
        files.expect_output(&format!("{PREDICT_COMMAND} --samples runs.tsv"));
        assert_eq!(files.run_line(PREDICT_COMMAND).is_err(), is_required);
    }
}

#[test]
fn a_gene_that_separates_the_classes_gives_probabilities_strictly_between_zero_and_one() {
    let mut data = SimulatedCohort::new(4, 30, 0.0, 8);
    let values = Vec::from_iter(
        (0..30)
            .map(|sample| data.values[(0, sample)] + 5.0 * f64::from(data.response[sample] > 0.2)),
    );
    data.push_feature("XIST", &values);
    let files =
        data.to_files().with_model(&format!("fit genes {FIT_FLAGS} --outcome class --genes XIST"));
    let probabilities = get_numbers(
        &files.expect_output("predict model.json --expr expression.tsv"),
        "predictions",
        "probability",
    );
    for (probability, response) in probabilities.iter().zip(&data.response) {
        assert!(
            (1e-4..1.0 - 1e-4).contains(probability) && (*probability > 0.5) == (*response > 0.2),
            "{probability}"
        );
    }
}

#[test]
fn published_ratios_are_log_transformed_under_standard_names_or_rejected() {
    let create_files = |header: &str| {
        let weights = format!("gene\t{header}\nMET\t0.5\nMYC\t2\nKRAS\t1.5\n");
        InMemoryFiles::default()
            .with_file("weights.tsv", weights)
            .with_file("new.tsv", "gene\tA\nMET\t-2\nMYC\t1\nKRAS\t0\n")
    };
    let compute_score = |header| {
        get_scores(
            &create_files(header).with_model("define weights.tsv").expect_output(PREDICT_COMMAND),
        )[0]
    };
    for header in ["HR", "exp(coef)", "Exp(B)", "HR_OS", "aHR", "Relative risk"] {
        assert!((compute_score(header) - 3.0 * std::f64::consts::LN_2).abs() < 1e-12, "{header}");
    }
    assert_eq!(["weight", "log HR", "lnOR"].map(compute_score), [1.0; 3]);
    create_files("estimate").assert_rejected("define weights.tsv", &["ratios", "--weight"]);
    create_files("p_value").assert_rejected("define weights.tsv", &["p_value"]);
}

#[test]
fn a_cohort_on_two_scales_is_not_adapted_and_a_level_joins_the_group_of_its_name() {
    let (files, mut data) = fit_small_panel();
    (0..400).for_each(|gene| {
        (0..20).for_each(|sample| data.values[(gene, sample)] *= std::f64::consts::LN_2)
    });
    files
        .with_file("new.tsv", data.format_expression(|_, value| value))
        .assert_rejected("adapt model.json --expr new.tsv", &["several scales"]);

    let data = SimulatedCohort::new(5, 60, 1.0, 9);
    let files = data.to_files().with_file(
        "stages.tsv",
        data.format_table("stage", |sample| ["I", "IA", "III"][sample % 3].to_owned()),
    );
    let output = files.expect_output(&format!("fit ridge {FIT_FLAGS} --samples stages.tsv --outcome response --adjust stage --group stage:I=IA;late=*"));
    assert_eq!(output.model.unwrap().groups[0].levels["I"].as_deref(), Some("I"));
}
