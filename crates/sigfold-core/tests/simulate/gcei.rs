//! The tests and intervals of `fit gcei`. With 39 permutations, p ≤ 0.05 has exactly that level.

use rayon::prelude::*;
use serde_json::json;
use sigfold_stats::{cases::WeightedBinaryLabels, random};

use crate::{
    rate::assert_rate,
    results::{CONSERVATIVE_COVERAGE, run_trials},
    simulated::{OutcomeType, SimulatedCohort, get_numbers},
    trials::fit_gcei,
};

#[test]
fn the_permutation_test_holds_its_level_and_has_power() {
    let clusters =
        Vec::from_iter((0..3).map(|first_gene| Vec::from_iter((first_gene..30).step_by(3))));
    for (label, kind, sample_count, signal, trial_count, expected) in [
        ("noise, 100 patients", OutcomeType::Binary, 100, 0.0, 500, 0.04..=0.05),
        ("noise, 24 patients", OutcomeType::Binary, 24, 0.0, 2000, 0.04..=0.05),
        ("noise, 100 patients, censored", OutcomeType::Survival, 100, 0.0, 500, 0.04..=0.05),
        ("signal 0.5, 100 patients", OutcomeType::Binary, 100, 0.5, 200, 0.6..=0.9),
    ] {
        let run_trial = |seed: u64| {
            let data = SimulatedCohort::new(30, sample_count, signal, seed);
            get_numbers(&fit_gcei(&data, kind, &clusters, json!({ "seed": seed })), "clusters", "p")
        };
        let trials: Vec<Vec<f64>> = (0..trial_count).into_par_iter().map(run_trial).collect();
        assert_rate(
            "GCEI cluster, p",
            label,
            trials.iter().map(|p| p[0] <= 0.05),
            expected.clone(),
        );
        assert_rate("GCEI count, p", label, trials.iter().map(|p| p[3] <= 0.05), expected);
    }
}

#[test]
fn the_random_cluster_test_holds_its_level_and_has_power() {
    for (label, is_random, trial_count, expected) in [
        ("a random cluster", true, 500, 0.04..=0.05),
        ("6 of the 12 signal genes", false, 200, 0.7..=0.99),
    ] {
        let run_trial = |seed: u64| {
            let design = crate::trials::CohortDesign {
                sample_count: 100,
                noise_gene_count: 96,
                signal: 0.7,
            };
            let members = match is_random {
                true => random::draw_subset(120, 6, &mut random::create_stream(seed, 3)),
                false => (0..6).collect(),
            };
            let output = fit_gcei(
                &design.simulate(seed),
                OutcomeType::Binary,
                &[members],
                json!({ "seed": seed }),
            );
            get_numbers(&output, "clusters", "p_random")[0] <= 0.05
        };
        let trials: Vec<bool> = (0..trial_count).into_par_iter().map(run_trial).collect();
        assert_rate("GCEI p_random", label, trials, expected);
    }
}

#[test]
fn the_cross_validated_intervals_of_a_cluster_cover_the_true_values() {
    let clusters = [Vec::from_iter(0..12)];
    for signal in [0.0, 0.8] {
        let population = SimulatedCohort::new(12, 1500, signal, u64::MAX);
        let (files, is_case) =
            (population.to_files(), population.to_outcome(OutcomeType::Binary).events().to_vec());
        let trials = run_trials(300, |seed| {
            let flags = json!({ "cv": "5x5", "permutations": 0, "seed": seed });
            let output = fit_gcei(
                &SimulatedCohort::new(12, 100, signal, seed),
                OutcomeType::Binary,
                &clusters,
                flags,
            );
            let model = output.model.as_ref().unwrap().to_json();
            let flags = json!({ "model": "model.json", "expr": "expression.tsv" });
            let predicted =
                files.clone().with_file("model.json", model).run_command("predict", flags).unwrap();
            let [votes, labels] = ["cluster0_vote", "cluster0_gcei"]
                .map(|name| get_numbers(&predicted, "predictions", name));
            let cases = WeightedBinaryLabels::new(&is_case);
            let [normal_risk, abnormal_risk] = [0.0, 1.0].map(|label| {
                cases
                    .compute_risk(|sample| labels[sample] == label)
                    .map_or(f64::NAN, |risk| risk.value)
            });
            let odds_ratio =
                abnormal_risk / (1.0 - abnormal_risk) * (1.0 - normal_risk) / normal_risk;
            [
                ("clusters", "low", "high", cases.compute_auc(&votes).unwrap_or(0.5)),
                ("clusters", "ratio_low", "ratio_high", odds_ratio),
                ("risks", "low_abnormal", "high_abnormal", abnormal_risk),
            ]
            .map(|(table, low, high, true_value)| {
                (get_numbers(&output, table, low)[0]..=get_numbers(&output, table, high)[0])
                    .contains(&true_value)
            })
        });
        for (index, name) in
            ["GCEI AUC, coverage", "GCEI odds ratio, coverage", "GCEI risk, coverage"]
                .into_iter()
                .enumerate()
        {
            let design = format!("100 patients, signal {signal}");
            assert_rate(
                name,
                &design,
                trials.iter().map(|trial| trial[index]),
                CONSERVATIVE_COVERAGE,
            );
        }
    }
}
