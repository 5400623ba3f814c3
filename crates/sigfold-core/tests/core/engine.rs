//! Patients, covariates, strata, cohorts, panels and permutation tests.

use serde_json::json;
use sigfold_core::NoProgress;
use sigfold_data::Factor;
use sigfold_learn::training::{FitMode, TrainingSet};
use sigfold_stats::{Matrix, random};

use crate::simulated::{
    InMemoryFiles, OutcomeType, SimulatedCohort, format_matrix, get_numbers, get_performance,
    merge_flags,
};

pub fn format_column(
    name: &str,
    samples: &[String],
    format_cell: impl Fn(usize) -> String,
) -> String {
    let rows = samples
        .iter()
        .enumerate()
        .map(|(sample_index, id)| format!("{id}\t{}\n", format_cell(sample_index)));
    format!("sample\t{name}\n{}", rows.collect::<String>())
}

fn build_table_flags(kind: OutcomeType, extra_flags: serde_json::Value) -> serde_json::Value {
    merge_flags(
        merge_flags(kind.to_flags(), json!({ "samples": ["samples.tsv", "more.tsv"] })),
        extra_flags,
    )
}

/// Simulates noise with two biopsies per patient, which are similar but not near duplicates.
fn simulate_paired_biopsies() -> SimulatedCohort {
    let mut data = SimulatedCohort::new(200, 40, 0.0, 5)
        .select_samples(&(0..80).map(|sample_index| sample_index / 2).collect::<Vec<_>>(), false);
    let mut rng = random::create_stream(5, 1);
    data.values
        .values_mut()
        .iter_mut()
        .for_each(|value| *value += 0.5 * random::draw_normal(&mut rng));
    data.samples = (0..80).map(|sample_index| format!("S{sample_index:04}")).collect();
    data
}

#[test]
fn a_patient_column_prevents_leakage_between_samples_without_any_flag() {
    let data = simulate_paired_biopsies();
    let cross_validate = |column_name| {
        let files = data.to_files().with_file(
            "more.tsv",
            format_column(column_name, &data.samples, |sample_index| {
                format!("P{}", sample_index / 2)
            }),
        );
        get_performance(
            &files
                .run_command("fit ridge", build_table_flags(OutcomeType::Continuous, json!({})))
                .unwrap(),
            "ridge",
            "held-out",
        )
    };
    let ([_, leaky_low, _], [_, low, high]) =
        (cross_validate("remark"), cross_validate("Patient ID"));
    assert!(leaky_low > 0.0, "{leaky_low}");
    // The interval is that of 40 patients, not of 80 samples.
    assert!(low < 0.0 && 0.0 < high && high - low > 0.6, "{low} to {high}");
}

#[test]
fn user_defined_folds_may_not_split_a_patient() {
    let data = simulate_paired_biopsies();
    let files = data.to_files().with_file(
        "more.tsv",
        format_column("patient", &data.samples, |sample_index| format!("P{}", sample_index / 2)),
    );
    let files = files.with_file(
        "folds.tsv",
        format_column("fold", &data.samples, |sample_index| (sample_index % 2).to_string()),
    );
    let error = files
        .run_command(
            "fit ridge",
            build_table_flags(OutcomeType::Binary, json!({ "folds": "folds.tsv" })),
        )
        .unwrap_err();
    assert!(error.to_string().contains("in two folds"), "{error}");
}

#[test]
fn performance_due_to_covariates_is_not_attributed_to_expression() {
    let data = SimulatedCohort::new(40, 120, 0.0, 6);
    let format_age = |sample_index: usize| {
        (data.response[sample_index] + (sample_index % 3) as f64 / 2.0).to_string()
    };
    let files =
        data.to_files().with_file("more.tsv", format_column("age", &data.samples, format_age));
    for kind in crate::simulated::OUTCOME_TYPES {
        let output = files
            .run_command(
                "fit lasso",
                build_table_flags(kind, json!({ "adjust": "age", "cv": "5x1" })),
            )
            .unwrap();
        let [genes_only, combined, covariates_only] = ["lasso", "lasso+covariates", "covariates"]
            .map(|model| get_performance(&output, model, "held-out"));
        assert!(
            covariates_only[0] > 0.8 && (combined[0] - covariates_only[0]).abs() < 0.04,
            "{combined:?} {covariates_only:?}"
        );
        assert!(genes_only[1] < 0.5, "{genes_only:?}");
    }
}

#[test]
fn performance_due_to_strata_is_absent_within_strata() {
    let mut data = SimulatedCohort::new(40, 120, 0.0, 7);
    for sample_index in (0..120).step_by(2) {
        data.response[sample_index] += 4.0;
        (0..40).for_each(|gene| data.values[(gene, sample_index)] += 1.0);
    }
    let files = data.to_files().with_file(
        "more.tsv",
        format_column("tissue", &data.samples, |sample_index| format!("T{}", sample_index % 2)),
    );
    let output = files
        .run_command(
            "fit ridge",
            build_table_flags(OutcomeType::Continuous, json!({ "by": "tissue" })),
        )
        .unwrap();
    assert!(get_performance(&output, "ridge", "held-out")[0] > 0.6);
    assert!(get_performance(&output, "stratum-mean", "held-out")[0] > 0.6);
    assert!(get_numbers(&output, "performance_by_stratum", "estimate")[2].abs() < 0.25);
}

#[test]
fn a_platform_difference_between_cohorts_neither_creates_nor_masks_a_signal() {
    let cross_validate = |signal: f64, cv: &str| {
        let mut data = SimulatedCohort::new(40, 160, signal, 8);
        let shifted = Matrix::from_fn(40, 80, |gene, sample_index| {
            1.5 * data.values[(gene, 80 + sample_index)] + (gene % 5) as f64
        });
        let second_matrix_text = format_matrix("gene", &data.genes, &data.samples[80..], &shifted);
        let first_cohort = data.select_samples(&(0..80).collect::<Vec<_>>(), false);
        data.response[80..]
            .iter_mut()
            .for_each(|response| *response += if signal == 0.0 { 3.0 } else { 0.0 });
        let files = data
            .to_files()
            .with_file(
                "a.tsv",
                format_matrix(
                    "gene",
                    &first_cohort.genes,
                    &first_cohort.samples,
                    &first_cohort.values,
                ),
            )
            .with_file("b.tsv", second_matrix_text);
        let flags = merge_flags(
            OutcomeType::Continuous.to_flags(),
            json!({ "expr": ["a.tsv", "b.tsv"], "cv": cv }),
        );
        get_performance(&files.run_command("fit ridge", flags).unwrap(), "ridge", "held-out")
    };
    assert!(cross_validate(0.0, "5x2")[1] < 0.0);
    assert!(cross_validate(2.5, "5x2")[0] > 0.8 && cross_validate(2.5, "cohort")[0] > 0.8);
}

#[test]
fn a_panel_gives_a_score_for_each_drug_despite_missing_values() {
    let data = SimulatedCohort::new(40, 80, 2.5, 9);
    let format_row = |sample_index: usize| {
        let response = data.response[sample_index];
        format!(
            "{response}\t{}\t{}",
            if sample_index.is_multiple_of(3) { f64::NAN } else { -response },
            if sample_index < 4 { response } else { f64::NAN }
        )
    };
    let files = data
        .to_files()
        .with_file("panel.tsv", format_column("A\tB\trare", &data.samples, format_row));
    let output = files
        .run_command("fit ridge", json!({ "expr": "expression.tsv", "panel": "panel.tsv" }))
        .unwrap();
    assert!(output.diagnostics.dropped.iter().any(|dropped| dropped.id == "rare"));
    assert!([0, 8].iter().all(|&row| get_numbers(&output, "performance", "estimate")[row] > 0.75));
    assert!(files.predict(&output.model.unwrap().to_json()).unwrap().starts_with("sample\tA\tB\t"));
}

#[test]
fn permuted_outcomes_perform_worse_than_a_real_signal() {
    let flags =
        merge_flags(OutcomeType::Binary.to_flags(), json!({ "permutations": 39, "cv": "3x1" }));
    let output = SimulatedCohort::new(40, 60, 2.5, 10)
        .to_files()
        .run_command("fit top-genes", flags)
        .unwrap();
    assert!(output.report.to_terminal_text().contains("permutation p = 0.025"));
}

#[test]
fn separation_gives_a_warning() {
    let mut data = SimulatedCohort::new(40, 30, 0.0, 11);
    (0..30).for_each(|sample_index| {
        data.values[(0, sample_index)] = 6.0 + data.response[sample_index]
    });
    let output = data
        .to_files()
        .run_command(
            "fit genes",
            merge_flags(OutcomeType::Binary.to_flags(), json!({ "genes": "G000" })),
        )
        .unwrap();
    assert!(output.report.warnings().any(|text| text.contains("separate class perfectly")));
}

pub fn parse_scores(table: &str) -> Vec<Option<f64>> {
    table.lines().skip(1).map(|line| line.split('\t').nth(1).unwrap().parse().ok()).collect()
}

pub fn transform_expression(
    data: &SimulatedCohort,
    transform: impl Fn(usize, usize, f64) -> f64,
) -> InMemoryFiles {
    let values = Matrix::from_fn(data.genes.len(), data.samples.len(), |gene, sample_index| {
        transform(gene, sample_index, data.values[(gene, sample_index)])
    });
    SimulatedCohort { values, ..data.clone() }.to_files()
}

#[test]
fn new_data_are_converted_flagged_or_rejected() {
    let data = SimulatedCohort::new(60, 50, 2.5, 12);
    let model = data
        .to_files()
        .run_command("fit ridge", OutcomeType::Continuous.to_flags())
        .unwrap()
        .model
        .unwrap()
        .to_json();
    let expected = parse_scores(&data.to_files().predict(&model).unwrap());
    let linear_scores = parse_scores(
        &transform_expression(&data, |_, _, value| value.exp2()).predict(&model).unwrap(),
    );
    assert!(
        expected.iter().zip(linear_scores).all(|(a, b)| (a.unwrap() - b.unwrap()).abs() < 1e-9)
    );

    let outlier_scores = parse_scores(
        &transform_expression(
            &data,
            |_, sample_index, value| if sample_index == 0 { value - 4.0 } else { value },
        )
        .predict(&model)
        .unwrap(),
    );
    assert!(outlier_scores[0].is_none() && outlier_scores[1..] == expected[1..]);

    let get_error_message = |files: InMemoryFiles| files.predict(&model).unwrap_err().to_string();
    assert!(
        get_error_message(transform_expression(&data, |_, _, value| value - 7.0))
            .contains("sigfold adapt")
    );
    assert!(
        get_error_message(transform_expression(&data, |gene, _, value| if gene % 2 == 0 {
            f64::NAN
        } else {
            value
        }))
        .contains("--genes")
    );
}

#[test]
fn the_depth_of_sequencing_does_not_change_a_score() {
    let data = SimulatedCohort::new(60, 50, 2.5, 13);
    let create_count_files =
        |depth: f64| transform_expression(&data, move |_, _, value| depth * value.exp2().round());
    let model = create_count_files(1.0)
        .run_command("fit ridge", OutcomeType::Continuous.to_flags())
        .unwrap()
        .model
        .unwrap()
        .to_json();
    let [low_depth_scores, high_depth_scores] =
        [1.0, 7.0].map(|depth| parse_scores(&create_count_files(depth).predict(&model).unwrap()));
    assert!(
        low_depth_scores
            .iter()
            .zip(high_depth_scores)
            .all(|(a, b)| (a.unwrap() - b.unwrap()).abs() < 1e-9)
    );
}

#[test]
fn a_held_out_reference_cohort_does_not_affect_the_training_values() {
    let data = SimulatedCohort::new(20, 60, 0.0, 8);
    let mut cohort = data.to_cohort(OutcomeType::Continuous);
    cohort.design.cohorts =
        Factor::new((0..60).map(|sample_index| Some(if sample_index < 30 { "a" } else { "b" })));
    cohort.reference = 0;
    let (sample_indices, gene_indices) = (Vec::from_iter(30..60), Vec::from_iter(0..20));
    let training = TrainingSet::new(
        &cohort,
        &cohort.design,
        sample_indices.clone(),
        (1, FitMode::Fold),
        &NoProgress,
    );
    assert_eq!(
        training.read_matrix(&gene_indices, &training.list_sample_indices()),
        cohort.expression.values().select_columns(&sample_indices)
    );
}
