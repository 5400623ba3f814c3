//! The sentences at the top of a report agree with its tables.

use serde_json::json;
use sigfold_stats::distribution::compute_chi_square_sf;

use crate::{
    simulated::{
        InMemoryFiles, OUTCOME_TYPES, OutcomeType, SimulatedCohort, get_numbers, get_performance,
        merge_flags,
    },
    trials::{fit_across_tissues, list_conclusions, test_added_value},
};

#[test]
fn a_small_cohort_is_inconclusive_and_a_large_one_no_better_than_chance() {
    for (sample_count, expected) in [(30, "Inconclusive:"), (1500, "No better than chance:")] {
        let files = SimulatedCohort::new(8, sample_count, 0.0, 1).to_files();
        let flags = json!({ "genes": "G000", "permutations": 0 });
        let output = files
            .run_command("fit genes", merge_flags(OutcomeType::Binary.to_flags(), flags))
            .unwrap();
        let conclusion = &list_conclusions(&output)[0];
        assert!(conclusion.starts_with(expected), "{conclusion}");
    }
}

#[test]
fn a_model_that_ranks_a_new_cohort_inversely_is_reported_as_reversed() {
    let flags = merge_flags(OutcomeType::Binary.to_flags(), json!({ "cv": "none" }));
    let model = SimulatedCohort::new(24, 80, 2.0, 1)
        .to_files()
        .run_command("fit ridge", flags)
        .unwrap()
        .model;
    let files = SimulatedCohort::new(24, 80, -2.0, 2)
        .to_files()
        .with_file("model.json", model.unwrap().to_json());
    for permutation_count in [0, 99] {
        let flags = json!({ "model": "model.json", "permutations": permutation_count });
        let output = files
            .run_command("validate", merge_flags(OutcomeType::Binary.to_flags(), flags))
            .unwrap();
        let conclusion = &list_conclusions(&output)[0];
        assert!(conclusion.starts_with("Reversed:"), "{conclusion}");
        assert_eq!(conclusion.contains("permutation p = 0.01"), permutation_count > 0);
    }
}

#[test]
fn the_strongest_baseline_comes_first() {
    let flags = json!({ "cv": "3x1", "methods": "top-genes,pairs,ridge", "top": 1 });
    let files = SimulatedCohort::new(24, 90, 1.5, 2).to_files();
    let output = files
        .run_command("compare", merge_flags(OutcomeType::Continuous.to_flags(), flags))
        .unwrap();
    let get_estimate = |name: &&str| get_performance(&output, name, "held-out")[0];
    let names = ["top-genes", "pairs", "ridge", "random-forest", "svm", "best-gene"];
    let strongest =
        names.into_iter().max_by(|a, b| get_estimate(a).total_cmp(&get_estimate(b))).unwrap();
    let sentence = &list_conclusions(&output)[1];
    assert!(sentence.contains(&format!("the strongest baseline, {strongest} (")), "{sentence}");
}

#[test]
fn tissue_is_named_only_where_it_explains_the_performance() {
    for kind in OUTCOME_TYPES {
        let confounded = list_conclusions(&fit_across_tissues(1.5, 0.0, kind, 1));
        assert!(confounded[1].starts_with("The column `tissue` explains most"), "{confounded:?}");
        let genuine = list_conclusions(&fit_across_tissues(0.3, 2.0, kind, 1));
        assert!(genuine.iter().all(|sentence| !sentence.contains("explains most")), "{genuine:?}");
    }
}

#[test]
fn added_value_states_the_adjusted_ratio_and_its_test() {
    for command in ["fit genes", "validate"] {
        for (covariate_sd, expected) in
            [(0.0, "No added value is shown"), (3.0, "It adds to the covariates")]
        {
            let output = test_added_value(command, covariate_sd, OutcomeType::Survival, 1);
            let ratio = get_numbers(&output, "effect", "effect")[1];
            let prefix =
                format!("{expected}: the adjusted hazard ratio per SD is {ratio:.2} (95% CI");
            let conclusions = list_conclusions(&output);
            let sentence = conclusions.iter().find(|sentence| sentence.starts_with(&prefix));
            let sentence = sentence.unwrap_or_else(|| panic!("{prefix} is not in {conclusions:?}"));
            assert!(sentence.contains("likelihood-ratio p") && sentence.contains("C-index"));
        }
    }
}

#[test]
fn coefficients_are_tested_only_for_prespecified_genes_in_independent_samples() {
    let data = SimulatedCohort::new(24, 40, 1.0, 1);
    let patients = data.format_table("patient", |sample| format!("P{}", sample.max(1)));
    let files = data.to_files().with_file("patients.tsv", patients);
    let repeated_patient_flags = json!({ "genes": "G000", "samples": ["samples.tsv", "patients.tsv"], "patient": "patient" });
    for (command, flags, is_tested) in [
        ("fit genes", json!({ "genes": "G000" }), true),
        ("fit genes", repeated_patient_flags, false),
        ("fit top-genes", json!({}), false),
    ] {
        let flags = merge_flags(
            merge_flags(OutcomeType::Continuous.to_flags(), json!({ "cv": "none" })),
            flags,
        );
        let output = files.run_command(command, flags).unwrap();
        let is_present = ["effect", "low", "p"]
            .map(|name| get_numbers(&output, "coefficients", name)[0].is_finite());
        assert_eq!(is_present, [true, is_tested, is_tested], "{command}");
    }
}

#[test]
fn the_likelihood_ratio_test_of_a_two_by_two_table_is_the_g_test() {
    // The score has two values, and each has 15 samples of one class and 5 of the other.
    let header: String = (0..40).map(|index| format!("\tS{index}")).collect();
    let classes: String = (0..40)
        .map(|index| format!("S{index}\t{}\n", u8::from((index < 20) == (index % 4 > 0))))
        .collect();
    let create_files = |min_value: f64| {
        let row: String =
            (0..40).map(|index| format!("\t{}", min_value + f64::from(index < 20))).collect();
        InMemoryFiles::default()
            .with_file("expression.tsv", format!("gene{header}\nA{row}\n"))
            .with_file("samples.tsv", format!("sample\tclass\n{classes}"))
    };
    let flags = merge_flags(OutcomeType::Binary.to_flags(), json!({ "scale": "log2" }));
    let fit_flags = merge_flags(flags.clone(), json!({ "genes": "A", "cv": "none" }));
    let model = create_files(6.0).run_command("fit genes", fit_flags).unwrap().model.unwrap();
    let files = create_files(6.125).with_file("model.json", model.to_json());
    let output = files
        .run_command("validate", merge_flags(flags, json!({ "model": "model.json" })))
        .unwrap();
    let statistic = 4.0 * (15.0 * 1.5_f64.ln() + 5.0 * 0.5_f64.ln());
    let p = get_numbers(&output, "effect", "likelihood_ratio_p")[0];
    assert!((p / compute_chi_square_sf(statistic, 1.0) - 1.0).abs() < 1e-7, "{p}");
}

#[test]
fn differences_between_strata_are_no_evidence_with_or_without_permutations() {
    let mut data = SimulatedCohort::new(24, 150, 0.0, 1);
    for sample in (0..150).step_by(2) {
        (12..18).for_each(|gene| data.values[(gene, sample)] += 1.5);
        data.response[sample] += 3.0;
    }
    let tissues = data.format_table("tissue", |sample| ["blood", "lung"][sample % 2].to_owned());
    let files = data.to_files().with_file("tissues.tsv", tissues);
    for permutation_count in [0, 40] {
        let flags = json!({
            "samples": ["samples.tsv", "tissues.tsv"], "by": "tissue", "genes": "G012,G013",
            "cv": "3x1", "permutations": permutation_count,
        });
        let flags = merge_flags(OutcomeType::Continuous.to_flags(), flags);
        let output = files.run_command("fit genes", flags).unwrap();
        let (conclusion, pooled) =
            (&list_conclusions(&output)[0], get_performance(&output, "genes", "held-out")[0]);
        assert!(pooled > 0.5 && !conclusion.starts_with("Better"), "{conclusion}");
        assert!(conclusion.contains(&format!("Across them it is {pooled:.2}")), "{conclusion}");
    }
}
