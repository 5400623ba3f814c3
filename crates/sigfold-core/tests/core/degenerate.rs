//! On degenerate cohorts, every method returns an input error or a complete result.

use serde_json::{Value, json};
use sigfold_core::{Error, Model};

use crate::{
    contract::{GENE_COUNT, iter_cases},
    simulated::{SimulatedCohort, get_numbers},
};

const SAMPLE_COUNT: usize = 24;

/// Makes the first `event_count` samples the only positives and events, all before any horizon.
fn limit_events(data: &mut SimulatedCohort, event_count: usize) {
    for sample_index in 0..SAMPLE_COUNT {
        (data.response[sample_index], data.events[sample_index]) = (
            f64::from(sample_index < event_count) + sample_index as f64 / 1000.0,
            sample_index < event_count,
        );
        data.times[sample_index] = if sample_index < event_count {
            0.1 * (sample_index + 1) as f64
        } else {
            2.0 + sample_index as f64
        };
    }
}

/// Fits every method after `modify_data`. `expects_error` is `None` if the methods may differ.
fn check_all_methods(
    modify_data: impl Fn(&mut SimulatedCohort),
    flags: Value,
    expects_error: Option<bool>,
) {
    let mut data = SimulatedCohort::new(GENE_COUNT, SAMPLE_COUNT, 1.0, 5);
    modify_data(&mut data);
    for case in iter_cases() {
        let result = case.try_fit(data.to_files(), flags.clone());
        assert!(
            expects_error.is_none_or(|expected| expected == result.is_err()),
            "{case}: {:?}",
            result.err()
        );
        match result {
            Err(error) => assert!(matches!(error, Error::Input(_)), "{case}: {error}"),
            Ok(output) => {
                assert!(
                    get_numbers(&output, "predictions", "score")
                        .iter()
                        .all(|score| score.is_finite()),
                    "{case}"
                );
                let model = output.model.as_ref().unwrap().to_json();
                Model::from_json(&model, "model").unwrap_or_else(|error| panic!("{case}: {error}"));
                let mut texts = output
                    .report
                    .figures()
                    .map(|figure| figure.to_svg())
                    .chain([output.report.to_terminal_text()]);
                assert!(texts.all(|text| !text.contains("NaN")), "{case}");
                data.to_files().predict(&model).unwrap_or_else(|error| panic!("{case}: {error}"));
            }
        }
    }
}

#[test]
fn a_matrix_of_constant_genes_is_rejected() {
    check_all_methods(|data| data.values.values_mut().fill(5.0), json!({}), Some(true));
}

#[test]
fn genes_that_vary_in_one_sample_are_constant_in_its_fold() {
    let modify_data = |data: &mut SimulatedCohort| {
        (0..GENE_COUNT)
            .for_each(|gene| data.values.row_mut(gene)[1..].fill(5.0 + gene as f64 / 8.0))
    };
    check_all_methods(modify_data, json!({}), None);
}

#[test]
fn two_valued_expression_is_handled_despite_ties() {
    let modify_data = |data: &mut SimulatedCohort| {
        data.values
            .values_mut()
            .iter_mut()
            .for_each(|value| *value = if *value > 7.0 { 8.5 } else { 4.5 })
    };
    check_all_methods(modify_data, json!({}), None);
}

#[test]
fn constant_outcomes_are_rejected() {
    let modify_data = |data: &mut SimulatedCohort| {
        data.response.fill(1.0);
        data.times.fill(0.5);
        data.events.fill(true);
    };
    check_all_methods(modify_data, json!({}), Some(true));
}

#[test]
fn three_events_are_enough_even_when_folds_have_none() {
    check_all_methods(|data| limit_events(data, 3), json!({ "cv": "6" }), Some(false));
}

#[test]
fn one_sample_in_a_class_does_not_panic() {
    check_all_methods(|data| limit_events(data, 1), json!({}), None);
}

#[test]
fn one_sample_of_each_class_and_more_folds_than_patients_are_rejected() {
    let keep_two_samples = |data: &mut SimulatedCohort| {
        limit_events(data, 1);
        *data = data.select_samples(&[0, 1], false);
    };
    check_all_methods(keep_two_samples, json!({}), Some(true));
    check_all_methods(|_| {}, json!({ "cv": "25" }), Some(true));
}
