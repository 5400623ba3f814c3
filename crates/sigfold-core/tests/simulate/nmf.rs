//! The class tests of `fit nmf`.

use serde_json::json;

use crate::{
    rate::assert_rate,
    results::{
        NOMINAL_COVERAGE, NOMINAL_LEVEL, assert_rejection_rates, contains_value, find_number,
        run_trials,
    },
    simulated::{OutcomeType, SimulatedCohort, merge_flags},
};

#[test]
fn the_class_tests_hold_their_level_and_have_power() {
    // The target's SD is 0.6 × √1.64 = 0.77. With 25 and 35 samples, 0.5 is 2.5 standard errors.
    for (shift, expected_target, expected_signature) in
        [(0.0, NOMINAL_LEVEL, NOMINAL_LEVEL), (0.5, 0.63..=0.73, 0.05..=0.6)]
    {
        let (p_values, coverage): (Vec<_>, Vec<_>) = run_trials(600, |seed| {
            let mut data = SimulatedCohort::new(24, 60, 0.0, seed);
            for sample in (0..60).filter(|&sample| data.response[sample] > 0.2) {
                (0..6).for_each(|gene| data.values[(gene, sample)] += shift);
            }
            let flags = json!({
                "targets": "G000,G006", "candidates": data.genes.join(","), "search": "none",
                "rank": "2", "stability": 0, "cv": "none",
            });
            let output = data
                .to_files()
                .run_command("fit nmf", merge_flags(OutcomeType::Binary.to_flags(), flags))
                .unwrap();
            let keys = [("feature", "G000"), ("kind", "signature")];
            let p_values =
                keys.map(|key| find_number(&output, "class_tests", &[key], "p").unwrap());
            (p_values, contains_value(&output, "class_tests", &keys[..1], shift))
        })
        .into_iter()
        .unzip();
        let design = format!("60 patients, shift {shift}");
        assert_rejection_rates(
            &design,
            &p_values,
            [("NMF target, p", expected_target), ("NMF signature, p", expected_signature)],
        );
        assert_rate("NMF target, coverage", &design, coverage, NOMINAL_COVERAGE);
    }
}
