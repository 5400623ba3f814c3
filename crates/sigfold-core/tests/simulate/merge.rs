//! The intervals of MERGE's feature weights, and its test against the baselines.

use rayon::prelude::*;
use serde_json::json;
use sigfold_stats::summary::compute_mean;

use crate::{
    rate::assert_rate,
    results::{CONSERVATIVE_COVERAGE, NOMINAL_COVERAGE},
    simulated::get_numbers,
    trials::PanelDesign,
};

fn describe_design(design: PanelDesign) -> String {
    let PanelDesign { patient_count, gene_count, signal, module_size } = design;
    format!(
        "{patient_count} patients, {gene_count} genes in modules of {module_size}, signal {signal}"
    )
}

fn estimate_weights(design: PanelDesign, is_informative: bool) -> Vec<Vec<[f64; 3]>> {
    (0..200).into_par_iter().map(|seed| design.estimate_weights(is_informative, seed)).collect()
}

#[test]
fn the_interval_of_a_random_feature_covers_zero() {
    // The bootstrap assumes independent genes, so with modules it counts some noise twice.
    for (patient_count, signal, module_size, expected) in [
        (30, 0.0, 1, NOMINAL_COVERAGE),
        (30, 0.7, 1, NOMINAL_COVERAGE),
        (200, 0.7, 1, NOMINAL_COVERAGE),
        (30, 0.0, 10, CONSERVATIVE_COVERAGE),
    ] {
        let design = PanelDesign { patient_count, gene_count: 300, signal, module_size };
        let runs = estimate_weights(design, false);
        let trials = runs.iter().flatten().map(|[_, low, high]| low * high <= 0.0);
        assert_rate("MERGE weight of 0, coverage", &describe_design(design), trials, expected);
    }
}

#[test]
fn the_interval_of_an_informative_feature_covers_its_weight_and_has_power() {
    for (patient_count, power) in [(30, 0.3..=0.9), (200, 0.95..=1.0)] {
        let design = PanelDesign { patient_count, gene_count: 300, signal: 0.7, module_size: 1 };
        let runs =
            Vec::from_iter(estimate_weights(design, true).into_iter().map(|features| features[0]));
        // The weight depends on the number of patients, so its true value is the mean at that size.
        let true_weight = compute_mean(&Vec::from_iter(runs.iter().map(|run| run[0]))).unwrap();
        let (label, coverage) = (
            describe_design(design),
            runs.iter().map(|run| (run[1]..=run[2]).contains(&true_weight)),
        );
        assert_rate("MERGE informative weight, coverage", &label, coverage, NOMINAL_COVERAGE);
        assert_rate(
            "MERGE informative weight, power",
            &label,
            runs.iter().map(|run| run[1] > 0.0),
            power,
        );
    }
}

#[test]
fn the_test_against_the_baselines_holds_its_level_and_has_power() {
    let list_p_values = |design: PanelDesign, skips_baselines: bool| -> Vec<Vec<f64>> {
        let flags = json!({ "cv": "5x3", "bootstraps": 0, "no-rivals": skips_baselines });
        let run_trial =
            |seed| get_numbers(&design.fit_merge(false, flags.clone(), seed), "rivals", "p");
        (0..200).into_par_iter().map(run_trial).collect()
    };
    let noise_design =
        PanelDesign { patient_count: 30, gene_count: 60, signal: 0.0, module_size: 1 };
    let trials = list_p_values(noise_design, false).concat().into_iter().map(|p| p < 0.05);
    assert_rate(
        "MERGE against five baselines, level",
        &describe_design(noise_design),
        trials,
        0.005..=0.05,
    );
    let signal_design = PanelDesign { patient_count: 60, signal: 0.9, ..noise_design };
    let trials = list_p_values(signal_design, true).into_iter().map(|p| p[1] < 0.05);
    assert_rate(
        "MERGE against best-gene, power",
        &describe_design(signal_design),
        trials,
        0.5..=0.95,
    );
}
