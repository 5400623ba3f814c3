//! How often a report draws each conclusion.

use rayon::prelude::*;
use serde_json::json;
use sigfold_core::Output;

use crate::{
    known_model::{build_flags, fit_model, simulate_cohort, validate_model},
    rate::assert_rate,
    results::{assert_rejection_rates, parse_figure_p, run_trials},
    simulated::{OUTCOME_TYPES, OutcomeType, SimulatedCohort, merge_flags},
    trials::{CohortDesign, fit_across_tissues, list_conclusions, test_added_value},
};

/// Collects the conclusions of `trial_count` runs, in which the kinds of outcome alternate.
fn collect_conclusions(
    trial_count: u64,
    run_analysis: impl Fn(OutcomeType, u64) -> Output + Sync,
) -> Vec<String> {
    let join_conclusions = |seed: u64| {
        list_conclusions(&run_analysis(OUTCOME_TYPES[seed as usize % 3], seed)).join(" ")
    };
    (0..trial_count).into_par_iter().map(join_conclusions).collect()
}

#[test]
fn the_permutation_test_of_fit_holds_its_level_and_has_power() {
    for (signal, trial_count, expected) in [(0.0, 450, 0.02..=0.05), (0.5, 150, 0.4..=0.8)] {
        let texts = collect_conclusions(trial_count, |kind, seed| {
            let flags = json!({ "genes": "G000,G001,G002", "permutations": 40, "seed": seed });
            SimulatedCohort::new(8, 60, signal, seed)
                .to_files()
                .run_command("fit genes", merge_flags(kind.to_flags(), flags))
                .unwrap()
        });
        let trials = texts.iter().map(|text| text.starts_with("Better than chance"));
        assert_rate(
            "Better than chance, by permutation",
            &format!("60 patients, signal {signal}"),
            trials,
            expected,
        );
    }
}

#[test]
fn the_test_of_added_value_holds_its_level_and_has_power() {
    for (command, covariate_sd, trial_count, expected) in [
        ("validate", 0.0, 600, 0.045..=0.055),
        ("validate", 1.0, 300, 0.6..=0.95),
        ("fit genes", 0.0, 600, 0.01..=0.05),
        ("fit genes", 1.0, 300, 0.2..=0.7),
    ] {
        let texts = collect_conclusions(trial_count, |kind, seed| {
            test_added_value(command, covariate_sd, kind, seed)
        });
        let trials =
            texts.iter().map(|text| text.contains("It adds to") || text.contains("Reversed after"));
        assert_rate(
            "Added value, p",
            &format!("{command}, covariate error {covariate_sd}"),
            trials,
            expected,
        );
    }
}

#[test]
fn a_column_is_named_when_it_explains_the_performance() {
    for (tissue_effect, signal, expected) in
        [(0.0, 1.0, 0.0..=0.005), (0.5, 1.0, 0.0..=0.02), (1.5, 0.0, 0.95..=1.0)]
    {
        let texts = collect_conclusions(150, |kind, seed| {
            fit_across_tissues(tissue_effect, signal, kind, seed)
        });
        let trials = texts.iter().map(|text| text.contains("explains most"));
        assert_rate(
            "Explanatory column",
            &format!("tissue effect {tissue_effect}, signal {signal}"),
            trials,
            expected,
        );
    }
}

#[test]
fn the_conclusions_of_validate_hold_their_level_and_have_power() {
    let model = fit_model(OutcomeType::Binary, 0.7);
    // A log odds ratio of 0.36 per SD is an AUC of 0.6, the minimum useful AUC.
    for (slope, expected) in [
        (0.0, [0.04..=0.05, 0.015..=0.025, 0.6..=0.75]),
        (0.36, [0.73..=0.85, 0.0..=0.001, 0.015..=0.03]),
        (-0.36, [0.0..=0.001, 0.63..=0.75, 0.25..=0.37]),
    ] {
        let texts = run_trials(1000, |seed| {
            let files = simulate_cohort(OutcomeType::Binary, 200, slope, seed).to_files();
            let flags = json!({ "permutations": 200, "seed": seed });
            list_conclusions(&validate_model(&model, &files, OutcomeType::Binary, flags)).remove(0)
        });
        let conclusions = ["Better than chance", "Reversed", "No better than chance"];
        for (conclusion, expected) in conclusions.into_iter().zip(expected) {
            let trials = texts.iter().map(|text| text.starts_with(conclusion));
            assert_rate(
                conclusion,
                &format!("validate, 200 patients, slope {slope}"),
                trials,
                expected,
            );
        }
    }
}

#[test]
fn the_test_against_random_genes_holds_its_level_and_has_power() {
    // Random sets are scored in their better direction, which halves a directed model's level.
    for (signal, expected) in [(0.0, 0.015..=0.05), (0.5, 0.4..=0.9)] {
        let design = CohortDesign { sample_count: 100, noise_gene_count: 96, signal };
        let flags = json!({ "genes": "G000,G001,G006", "cv": "none" });
        let training_files = CohortDesign { signal: 1.0, ..design }.simulate(u64::MAX).to_files();
        let fit =
            training_files.run_command("fit genes", build_flags(OutcomeType::Continuous, flags));
        let model = fit.unwrap().model.unwrap().to_json();
        let trials = run_trials(400, |seed| {
            let flags = json!({ "permutations": 99, "seed": seed });
            let output = validate_model(
                &model,
                &design.simulate(seed).to_files(),
                OutcomeType::Continuous,
                flags,
            );
            [parse_figure_p(&output, "random_genes")]
        });
        assert_rejection_rates(
            &format!("validate, signal {signal}"),
            &trials,
            [("Random gene sets, p", expected)],
        );
    }
}
