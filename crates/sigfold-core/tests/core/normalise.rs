//! Normalisation parameters are stored in the model and applied to each new sample.

use serde_json::json;

use crate::simulated::{
    InMemoryFiles, OutcomeType, SimulatedCohort, get_numbers, get_performance, merge_flags,
};

fn predict_scores(data: &SimulatedCohort, model: &str) -> Vec<f64> {
    let table = data.to_files().predict(model).unwrap();
    table.lines().skip(1).map(|line| line.split('\t').nth(1).unwrap().parse().unwrap()).collect()
}

fn fit_model(flags: serde_json::Value) -> String {
    let flags = merge_flags(
        merge_flags(OutcomeType::Continuous.to_flags(), json!({ "cv": "none" })),
        flags,
    );
    SimulatedCohort::new(240, 50, 2.0, 1)
        .to_files()
        .run_command("fit ridge", flags)
        .unwrap()
        .model
        .unwrap()
        .to_json()
}

#[test]
fn a_score_ignores_what_its_normalisation_removes() {
    let new_data = SimulatedCohort::new(240, 5, 2.0, 2);
    let [affine, increasing]: [fn(f64) -> f64; 2] = [|x| 1.5 * x + 3.0, |x| x * x / 9.0];
    for (name, transform) in [("quartile", affine), ("ranks", increasing)] {
        let model = fit_model(json!({ "normalise": name, "genes": "G000,G001,G070,G071" }));
        let mut transformed_data = new_data.clone();
        transformed_data
            .values
            .values_mut()
            .iter_mut()
            .for_each(|value| *value = transform(*value));
        let (expected, actual) =
            (predict_scores(&new_data, &model), predict_scores(&transformed_data, &model));
        assert!(expected.iter().zip(actual).all(|(a, b)| (a - b).abs() < 1e-9), "{name}");
        assert!(expected[0] != expected[1]);
    }
}

#[test]
fn a_sample_without_the_normalising_genes_is_rejected() {
    let model = fit_model(json!({ "normalise": "quartile", "genes": "G000,G001" }));
    let error = SimulatedCohort::new(100, 5, 2.0, 2).to_files().predict(&model).unwrap_err();
    assert!(error.to_string().contains("normalises a sample"), "{error}");
}

/// Simulates counts of unequal depth in three batches, each with a different shift per gene.
fn simulate_counts(signal: f64, seed: u64) -> SimulatedCohort {
    let mut data = SimulatedCohort::new(240, 60, signal, seed);
    for (gene, sample) in (0..240).flat_map(|gene| (0..60).map(move |sample| (gene, sample))) {
        let shift = 1.5 * ((gene * (sample % 3 + 1)) as f64).sin() + (sample % 5) as f64 / 4.0;
        data.values[(gene, sample)] = (data.values[(gene, sample)] + shift).exp2().round();
    }
    data
}

fn create_annotated_files(data: &SimulatedCohort) -> InMemoryFiles {
    let parse_index = |id: &String| id[1..].parse::<usize>().unwrap();
    let format_sample_row =
        |id: &String| format!("{id}\tp{}\t{}\n", parse_index(id) % 3, parse_index(id) % 4);
    let format_gene_row = |id: &String| {
        format!("{id}\t{}\t0.{}\n", 500 + 37 * parse_index(id), 300 + parse_index(id) * 101 % 400)
    };
    (data.to_files())
        .with_file(
            "plates.tsv",
            format!(
                "sample\tplate\tfold\n{}",
                data.samples.iter().map(format_sample_row).collect::<String>()
            ),
        )
        .with_file(
            "genes.tsv",
            format!(
                "gene\tlength\tgc\n{}",
                data.genes.iter().map(format_gene_row).collect::<String>()
            ),
        )
}

fn fit_ridge(data: &SimulatedCohort, flags: serde_json::Value) -> sigfold_core::Output {
    let default_flags = merge_flags(
        OutcomeType::Continuous.to_flags(),
        json!({ "samples": ["samples.tsv", "plates.tsv"] }),
    );
    create_annotated_files(data)
        .run_command("fit ridge", merge_flags(default_flags, flags))
        .unwrap()
}

#[test]
fn a_held_out_score_is_that_of_one_new_patient_under_the_model_of_the_other_folds() {
    let data = simulate_counts(2.0, 1);
    let training_indices: Vec<usize> =
        (0..60).filter(|sample_index| sample_index % 4 > 0).collect();
    let mut previous_scores = Vec::new();
    for flags in [
        json!({}),
        json!({ "normalise": "tmm" }),
        json!({ "normalise": "quantile", "genes": "G000,G001,G070" }),
        json!({ "normalise": "tpm", "lengths": "genes.tsv" }),
        json!({ "normalise": "rpkm", "lengths": "genes.tsv" }),
        json!({ "normalise": "cqn", "lengths": "genes.tsv" }),
        json!({ "housekeeping": "G200,G201" }),
        json!({ "batch": "plate" }),
        json!({ "batch": "plate", "batch-method": "combat", "normalise": "quantile" }),
    ] {
        let cross_validated =
            fit_ridge(&data, merge_flags(flags.clone(), json!({ "folds": "plates.tsv" })));
        let training_fit = fit_ridge(
            &data.select_samples(&training_indices, true),
            merge_flags(flags.clone(), json!({ "cv": "none" })),
        );
        let patient_files = create_annotated_files(&data.select_samples(&[0], false))
            .with_file("model.json", training_fit.model.unwrap().to_json());
        let predict_flags =
            json!({ "model": "model.json", "expr": "expression.tsv", "samples": "plates.tsv" });
        let score = get_numbers(
            &patient_files.run_command("predict", predict_flags).unwrap(),
            "predictions",
            "score",
        )[0];
        assert!(
            (get_numbers(&cross_validated, "predictions", "score")[0] - score).abs() < 1e-9,
            "{flags}"
        );
        assert!(!previous_scores.contains(&score), "{flags} changes nothing");
        previous_scores.push(score);
    }
}

#[test]
fn removing_batches_finds_no_signal_in_noise() {
    let flags =
        json!({ "batch": "plate", "batch-method": "combat", "normalise": "quantile", "cv": "5" });
    let compute_performance = |seed| {
        get_performance(&fit_ridge(&simulate_counts(0.0, seed), flags.clone()), "ridge", "held-out")
            [0]
    };
    // The standard error of the mean of eight is about 0.06.
    assert!((1..=8).map(compute_performance).sum::<f64>() / 8.0 < 0.12);
}
