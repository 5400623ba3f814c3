//! The tests and intervals of GCEI and MERGE, in few replicates. `scripts/simulate` has more.

use rayon::prelude::*;
use serde_json::json;

use crate::{
    rate::assert_rate,
    simulated::{OutcomeType, SimulatedCohort, get_numbers},
    trials::{PanelDesign, fit_gcei, list_conclusions},
};

#[test]
fn the_permutation_test_of_gcei_has_power_where_overfitting_masks_the_signal() {
    // In clusters of 40 genes and 80 patients, the apparent AUC is near 0.9 even on noise.
    let clusters = [Vec::from_iter((0..80).step_by(2)), Vec::from_iter((1..80).step_by(2))];
    for (signal, expected) in [(0.0, 0.02..=0.05), (0.8, 0.8..=0.99)] {
        let is_significant = |seed: u64| {
            let data = SimulatedCohort::new(80, 80, signal, seed);
            let output = fit_gcei(&data, OutcomeType::Binary, &clusters, json!({ "cv": "5x1" }));
            let p = get_numbers(&output, "clusters", "p")[2];
            assert_eq!(list_conclusions(&output)[0].starts_with("Better than chance"), p < 0.05);
            p <= 0.05
        };
        let trials: Vec<bool> = (0..20).into_par_iter().map(is_significant).collect();
        assert_rate("GCEI count", &format!("signal {signal}"), trials, expected);
    }
}

#[test]
fn gcei_tests_the_auc_that_it_reports() {
    let mut data = SimulatedCohort::new(60, 90, 0.4, 3);
    (0..90).step_by(7).for_each(|sample| data.values[(1, sample)] = f64::NAN);
    let clusters = [vec![0, 1, 2, 40], vec![15, 16, 50, 51, 52]];
    for kind in [OutcomeType::Binary, OutcomeType::Survival] {
        let output = fit_gcei(&data, kind, &clusters, json!({}));
        // The observed AUC of the test appears only as the line of its figure.
        let figure = output.report.figures().find(|figure| figure.name == "permutations").unwrap();
        let plot = format!("{figure:?}");
        for auc in get_numbers(&output, "clusters", "auc") {
            assert!(plot.contains(&format!("{auc:.14}")[..12]), "{kind:?}: {auc}");
        }
    }
    let unvalidated = fit_gcei(&data, OutcomeType::Binary, &clusters, json!({ "cv": "none" }));
    assert!(get_numbers(&unvalidated, "clusters", "p").iter().all(|p| p.is_nan()));
}

#[test]
fn the_weight_intervals_of_merge_cover_zero_for_random_features_only() {
    let design = PanelDesign { patient_count: 100, gene_count: 150, signal: 0.9, module_size: 1 };
    let runs: Vec<_> =
        (0..25).into_par_iter().map(|seed| design.estimate_weights(true, seed)).collect();
    let random_intervals = runs.iter().flat_map(|features| &features[1..]);
    assert_rate(
        "Random",
        "signal",
        random_intervals.map(|[_, low, high]| low * high <= 0.0),
        0.93..=0.97,
    );
    assert_rate(
        "Informative",
        "signal",
        runs.iter().map(|features| features[0][1] > 0.0),
        0.99..=1.0,
    );
}

#[test]
fn the_baseline_test_of_merge_ignores_correlated_drugs_and_finds_a_real_gain() {
    for (patient_count, signal, expected) in [(30, 0.0, 0.0..=0.05), (150, 0.9, 0.6..=1.0)] {
        let design = PanelDesign { patient_count, gene_count: 60, signal, module_size: 1 };
        let is_significant = |seed: u64| {
            let flags = json!({ "cv": "5x2", "no-rivals": true, "bootstraps": 0 });
            let output = design.fit_merge(false, flags, seed);
            let [merge, baseline, difference, low, high, p] =
                ["merge_spearman", "rival_spearman", "difference", "low", "high", "p"]
                    .map(|name| *get_numbers(&output, "rivals", name).last().unwrap());
            assert!((merge - baseline - difference).abs() < 1e-12);
            assert_eq!(p < 0.05, low * high > 0.0);
            p < 0.05
        };
        let trials: Vec<bool> = (0..20).into_par_iter().map(is_significant).collect();
        assert_rate("MERGE against best-gene", &format!("signal {signal}"), trials, expected);
    }
}
