//! The intervals of the performance, effect, calibration and clinical utility tables. The true
//! value of each is that of the same model in a large cohort.

use std::{collections::BTreeMap, ops::RangeInclusive};

use serde_json::json;
use sigfold_core::Output;
use sigfold_stats::simd::Moments;

use crate::{
    known_model::{GENE, build_flags, fit_model, simulate_cohort, validate_model},
    rate::assert_rate,
    results::{CONSERVATIVE_COVERAGE, NOMINAL_COVERAGE, run_trials},
    simulated::{OUTCOME_TYPES, OutcomeType, get_numbers},
};

const SLOPE: f64 = 0.7;

/// The estimate and CI bounds of each quantity.
type Intervals = BTreeMap<String, [f64; 3]>;

fn list_intervals(output: &Output) -> Intervals {
    let mut intervals = Intervals::new();
    for (table, key_column, value_column) in [
        ("performance", "metric", "estimate"),
        ("effect", "adjusted", "effect"),
        ("calibration", "measure", "estimate"),
        ("usefulness", "measure", "estimate"),
    ] {
        let Some(report_table) = output.report.find_table(table) else { continue };
        let columns = [value_column, "low", "high"].map(|name| get_numbers(output, table, name));
        for (row, name) in report_table.get_texts(key_column).unwrap().into_iter().enumerate() {
            let name = if table == "effect" { "per SD".to_owned() } else { name };
            // The model's rows precede those of its baselines.
            let interval = columns.each_ref().map(|column| column[row]);
            intervals.entry(format!("{table}: {name}")).or_insert(interval);
        }
    }
    intervals.retain(|_, interval| !interval[1].is_nan());
    intervals
}

/// Asserts each quantity's coverage. Each trial pairs a cohort's intervals with the population's.
fn assert_coverage(
    design: &str,
    trials: &[[Intervals; 2]],
    get_bounds: impl Fn(&str) -> RangeInclusive<f64>,
) {
    for name in trials[0][1].keys() {
        let is_covered = |[cohort, population]: &[Intervals; 2]| {
            let [_, low, high] = *cohort.get(name)?;
            Some((low..=high).contains(&population[name][0]))
        };
        assert_rate(name, design, trials.iter().filter_map(is_covered), get_bounds(name));
    }
}

#[test]
fn the_intervals_of_validate_cover_the_true_values() {
    for kind in OUTCOME_TYPES {
        let model = fit_model(kind, SLOPE);
        let measure_intervals = |sample_count, seed| {
            let data = simulate_cohort(kind, sample_count, SLOPE, seed);
            let output = validate_model(&model, &data.to_files(), kind, json!({}));
            (list_intervals(&output), Moments::from_values(data.values.row(7)).sd)
        };
        let (population, population_sd) = measure_intervals(20_000, u64::MAX - 1);
        for sample_count in [40, 150] {
            let trials = run_trials(1000, |seed| {
                let ((intervals, sd), mut true_values) =
                    (measure_intervals(sample_count, seed), population.clone());
                // The effect is per SD of this cohort, and its interval treats that SD as fixed.
                let (effect, ratio) =
                    (&mut true_values.get_mut("effect: per SD").unwrap()[0], sd / population_sd);
                *effect = if kind == OutcomeType::Continuous {
                    *effect * ratio
                } else {
                    effect.powf(ratio)
                };
                [intervals, true_values]
            });
            // Censoring weights and predicted risks are taken as known, which overstates the variance.
            let get_bounds = |name: &str| {
                let is_weighted = kind == OutcomeType::Survival && name.contains("brier");
                if is_weighted || name.contains("over expected") {
                    CONSERVATIVE_COVERAGE
                } else {
                    NOMINAL_COVERAGE
                }
            };
            assert_coverage(
                &format!("validate, {kind:?}, {sample_count} patients"),
                &trials,
                get_bounds,
            );
        }
    }
}

#[test]
fn the_intervals_of_fit_cover_the_true_values_of_the_saved_model() {
    for kind in OUTCOME_TYPES {
        // All trials share the sampling error of the true values, which lowers the coverage.
        let population = simulate_cohort(kind, 3000, SLOPE, u64::MAX - 1).to_files();
        let trials = run_trials(400, |seed| {
            let flags = build_flags(kind, json!({ "genes": format!("G005,G006,{GENE}") }));
            let files = simulate_cohort(kind, 100, SLOPE, seed).to_files();
            let output = files.run_command("fit genes", flags).unwrap();
            let model = output.model.as_ref().unwrap().to_json();
            [&output, &validate_model(&model, &population, kind, json!({}))].map(list_intervals)
        });
        assert_coverage(&format!("fit, {kind:?}, 100 patients"), &trials, |_| {
            CONSERVATIVE_COVERAGE
        });
    }
}
