//! The contract that every registered method must satisfy.

use serde_json::{Value, json};
use sigfold_core::{Model, Output, Result, analyses};

use crate::simulated::{
    InMemoryFiles, OUTCOME_TYPES, OutcomeType, SimulatedCohort, format_matrix, get_numbers,
    get_performance, get_table_text, merge_flags,
};

pub const GENE_COUNT: usize = 40;
const SAMPLE_COUNT: usize = 60;

/// One method with one kind of outcome.
pub struct MethodCase {
    pub method: &'static str,
    kind: OutcomeType,
}

impl MethodCase {
    /// Adds the method-specific input files for the simulated genes `G000` to `G039`, and returns
    /// them with their flags. Returns `None` if the method does not support this kind of outcome.
    fn add_method_inputs(&self, files: InMemoryFiles) -> Option<(InMemoryFiles, Value)> {
        match self.method {
            "genes" => Some((files, json!({ "genes": "G000,G001,G012,G030" }))),
            "gcei" => (self.kind != OutcomeType::Continuous).then(|| {
                let format_genes = |remainder| (0..GENE_COUNT).filter(move |gene| gene % 3 == remainder).map(|gene| format!("\tG{gene:03}"));
                let clusters: String = (0..3).map(|remainder| format!("G00{remainder}\t{}\n", format_genes(remainder).collect::<String>())).collect();
                let horizon = (self.kind == OutcomeType::Survival).then_some(1.0);
                (files.with_file("clusters.gmt", clusters), json!({ "clusters": "clusters.gmt", "horizon": horizon, "normalise": "quartile" }))
            }),
            "lineage" => {
                let format_row = |gene: usize| {
                    let cells = (0..4).map(|cell_type| format!("\t{}", 5 + gene % 3 + usize::from(gene / 10 == cell_type) * (2 + gene % 2)));
                    format!("G{gene:03}{}\n", cells.collect::<String>())
                };
                let table = format!("gene\tA\tB\tC\tD\n{}", (0..GENE_COUNT).map(format_row).collect::<String>());
                Some((files.with_file("reference.tsv", table), json!({ "reference": "reference.tsv", "max-cell-types": 2 })))
            }
            "merge" => (self.kind == OutcomeType::Continuous).then(|| {
                let format_row =
                    |gene: usize| format!("G{gene:03}\t{}\t{}\n", u8::from(gene < 20), gene % 7);
                let table =
                    format!("gene\thubness\tother\n{}", (0..GENE_COUNT).map(format_row).collect::<String>());
                (
                    files.with_file("priors.tsv", table),
                    json!({ "priors": "priors.tsv", "bootstraps": 5, "sensitive": "low" }),
                )
            }),
            "network" => {
                let mut tumours = SimulatedCohort::new(GENE_COUNT, 400, 0.0, 9);
                tumours.samples.iter_mut().for_each(|id| id.insert(0, 'T'));
                let text = format_matrix("gene", &tumours.genes, &tumours.samples, &tumours.values);
                // On noise the default `--selection-p` selects no gene, and the fit is rejected.
                let flags = json!({ "network-expr": "tumours.tsv", "edge-p": 1e-4, "selection-p": 1, "max-hubs": 12, "random-models": 2 });
                Some((files.with_file("tumours.tsv", text), flags))
            }
            "nmf" => Some((
                files,
                json!({ "targets": "G000,G012", "candidates": "G001,G002,G003,G004,G013,G014,G015,G016,G030", "min-candidates": 8, "stability": 2 }),
            )),
            _ => Some((files, json!({}))),
        }
    }

    pub fn try_fit(&self, files: InMemoryFiles, flags: Value) -> Result<Output> {
        let (files, method_flags) = self.add_method_inputs(files).unwrap();
        let default_flags =
            merge_flags(self.kind.to_flags(), json!({ "cv": "3x1", "permutations": 0 }));
        files.run_command(
            &format!("fit {}", self.method),
            merge_flags(merge_flags(default_flags, method_flags), flags),
        )
    }

    fn fit_files(&self, files: InMemoryFiles, flags: Value) -> Output {
        self.try_fit(files, flags).unwrap_or_else(|error| panic!("{self}: {error}"))
    }

    fn fit(&self, data: &SimulatedCohort) -> Output {
        self.fit_files(data.to_files(), json!({}))
    }

    /// Computes the standard error of the mean metric of `cohort_count` cohorts of noise.
    fn compute_standard_error(&self, cohort_count: u64) -> f64 {
        // One cohort's correlation has a standard error near √(2/n), and its AUC 0.6 of that.
        (2.0 / (SAMPLE_COUNT as f64 * cohort_count as f64)).sqrt()
            * if self.get_chance_level() == 0.0 { 1.0 } else { 0.6 }
    }

    fn get_chance_level(&self) -> f64 {
        if self.kind == OutcomeType::Continuous { 0.0 } else { 0.5 }
    }
}

impl std::fmt::Display for MethodCase {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} ({:?})", self.method, self.kind)
    }
}

pub fn iter_cases() -> impl Iterator<Item = MethodCase> {
    let methods =
        analyses::METHODS.iter().map(|analysis| analysis.command.trim_start_matches("fit "));
    let cases = methods.flat_map(|method| OUTCOME_TYPES.map(|kind| MethodCase { method, kind }));
    cases.filter(|case| case.add_method_inputs(InMemoryFiles::default()).is_some())
}

fn simulate_signal_cohort() -> SimulatedCohort {
    SimulatedCohort::new(GENE_COUNT, SAMPLE_COUNT, 2.5, 1)
}

fn serialise_model(output: &Output) -> String {
    output.model.as_ref().unwrap().to_json()
}

fn serialise_results(output: &Output) -> [String; 3] {
    [
        serialise_model(output),
        get_table_text(output, "predictions"),
        get_table_text(output, "performance"),
    ]
}

#[test]
fn the_order_of_genes_and_samples_changes_nothing() {
    let reversed =
        simulate_signal_cohort().select_samples(&(0..SAMPLE_COUNT).rev().collect::<Vec<_>>(), true);
    for case in iter_cases() {
        assert!(
            serialise_results(&case.fit(&simulate_signal_cohort()))
                == serialise_results(&case.fit(&reversed)),
            "{case}"
        );
    }
}

#[test]
fn one_thread_and_two_give_the_same_bits() {
    for case in iter_cases() {
        let [single_threaded, multi_threaded] = [1, 2].map(|thread_count| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
            pool.install(|| serialise_results(&case.fit(&simulate_signal_cohort())))
        });
        assert!(single_threaded == multi_threaded, "{case}");
    }
}

#[test]
fn a_reloaded_model_scores_a_sample_the_same_alone_and_in_a_batch() {
    let new_data = SimulatedCohort::new(GENE_COUNT, 9, 2.5, 2);
    for case in iter_cases() {
        let model = case.fit(&simulate_signal_cohort()).model.unwrap();
        let model_json = model.to_json();
        assert!(Model::from_json(&model_json, "model").unwrap() == model, "{case}");
        assert!(!model_json.contains("S00"), "{case} stores a sample id in the model");
        let batch_table = new_data.to_files().predict(&model_json).unwrap();
        for (sample, expected) in batch_table.lines().skip(1).enumerate() {
            let single_sample_table =
                new_data.select_samples(&[sample], true).to_files().predict(&model_json).unwrap();
            assert_eq!(single_sample_table.lines().nth(1), Some(expected), "{case}");
        }
    }
}

/// A held-out score must equal the score from a model fitted without that fold, regardless of the
/// expression of the fold's other samples and of the fold's outcomes.
#[test]
fn held_out_samples_and_their_outcomes_leave_the_model_of_their_fold_unchanged() {
    let (data, noise_data) =
        (simulate_signal_cohort(), SimulatedCohort::new(GENE_COUNT, SAMPLE_COUNT, 0.0, 3));
    let (held_out_indices, training_indices): (Vec<usize>, Vec<usize>) =
        (0..SAMPLE_COUNT).partition(|sample_index| sample_index % 3 == 0);
    let folds: String = (0..SAMPLE_COUNT)
        .map(|sample_index| format!("{}\t{}\n", data.samples[sample_index], sample_index % 3))
        .collect();
    let mut altered_data = data.clone();
    for &sample_index in &held_out_indices {
        (
            altered_data.response[sample_index],
            altered_data.times[sample_index],
            altered_data.events[sample_index],
        ) = (
            noise_data.response[sample_index],
            noise_data.times[sample_index],
            noise_data.events[sample_index],
        );
        for gene in (0..GENE_COUNT).filter(|_| sample_index > 0) {
            altered_data.values[(gene, sample_index)] =
                noise_data.values[(gene, sample_index)] + 1.0;
        }
    }
    for case in iter_cases() {
        let compute_first_score = |data: &SimulatedCohort| {
            let files = data.to_files().with_file("folds.tsv", format!("sample\tfold\n{folds}"));
            get_numbers(
                &case.fit_files(files, json!({ "cv": null, "folds": "folds.tsv" })),
                "predictions",
                "score",
            )[0]
        };
        let training_fit = case.fit_files(
            data.select_samples(&training_indices, false).to_files(),
            json!({ "cv": "none" }),
        );
        let table = data
            .select_samples(&[0], false)
            .to_files()
            .predict(&serialise_model(&training_fit))
            .unwrap();
        let expected: f64 =
            table.lines().nth(1).unwrap().split('\t').nth(1).unwrap().parse().unwrap();
        assert_eq!(
            [compute_first_score(&data), compute_first_score(&altered_data)],
            [expected; 2],
            "{case}"
        );
    }
}

#[test]
fn noise_validates_at_chance() {
    const NOISE_COHORT_COUNT: u64 = 12;
    for case in iter_cases() {
        let compute_estimate = |seed| {
            get_performance(
                &case.fit(&SimulatedCohort::new(GENE_COUNT, SAMPLE_COUNT, 0.0, 100 + seed)),
                case.method,
                "held-out",
            )[0]
        };
        let mean =
            (0..NOISE_COHORT_COUNT).map(compute_estimate).sum::<f64>() / NOISE_COHORT_COUNT as f64;
        let standard_error = case.compute_standard_error(NOISE_COHORT_COUNT);
        assert!((mean - case.get_chance_level()).abs() < 3.0 * standard_error, "{case}: {mean}");
    }
}

#[test]
fn noise_with_an_outcome_column_and_replicates_validates_at_chance() {
    const COHORT_COUNT: u64 = 4;
    for case in iter_cases() {
        let compute_estimate = |seed| {
            let patients = SimulatedCohort::new(GENE_COUNT, SAMPLE_COUNT, 0.0, 200 + seed);
            let mut data = patients.replicate_samples(2, 0.05, seed);
            // Each feature restates one kind of outcome, under an uninformative name.
            data.push_feature(
                "F1",
                &Vec::from_iter(data.response.iter().map(|value| 7.0 + value.tanh())),
            );
            data.push_feature(
                "F2",
                &Vec::from_iter(data.times.iter().map(|time| 7.0 - time.sqrt())),
            );
            data.push_feature(
                "F3",
                &Vec::from_iter(data.events.iter().map(|&event| 6.0 + f64::from(event))),
            );
            data.push_feature(
                "F4",
                &Vec::from_iter(data.response.iter().map(|&value| 6.0 + f64::from(value > 0.2))),
            );
            let leaking_features: &[&str] = match case.kind {
                OutcomeType::Continuous => &["F1"],
                OutcomeType::Binary => &["F4"],
                OutcomeType::Survival => &["F2", "F3"],
            };
            data.retain_features(|id| id.starts_with('G') || leaking_features.contains(&id));
            let output = case.fit(&data);
            let model_genes = output.model.as_ref().unwrap().scorer.genes();
            assert!(
                model_genes.iter().all(|gene| !leaking_features.contains(&gene.as_str())),
                "{case}"
            );
            assert_eq!(output.diagnostics.replicates.len(), SAMPLE_COUNT, "{case}");
            get_performance(&output, case.method, "held-out")[0]
        };
        let mean = (0..COHORT_COUNT).map(compute_estimate).sum::<f64>() / COHORT_COUNT as f64;
        assert!(
            (mean - case.get_chance_level()).abs()
                < 3.0 * case.compute_standard_error(COHORT_COUNT),
            "{case}: {mean}"
        );
    }
}

#[test]
fn a_simulated_signal_is_detected() {
    let data = SimulatedCohort::new(GENE_COUNT, 150, 2.5, 4);
    for case in iter_cases() {
        let [estimate, low, _] = get_performance(&case.fit(&data), case.method, "held-out");
        assert!(low > case.get_chance_level() + 0.1, "{case}: {estimate}, lower bound {low}");
    }
}

#[test]
fn missing_values_and_constant_genes_give_finite_scores_and_a_complete_report() {
    let mut data = simulate_signal_cohort();
    data.values.row_mut(GENE_COUNT - 1).fill(5.0);
    (0..GENE_COUNT - 1).for_each(|gene| data.values[(gene, gene)] = f64::NAN);
    for case in iter_cases() {
        let output = case.fit(&data);
        assert!(
            get_numbers(&output, "predictions", "score").iter().all(|score| score.is_finite()),
            "{case}"
        );
        assert!(Model::from_json(&serialise_model(&output), "model").is_ok(), "{case}");
        assert!(output.report.figures().all(|figure| !figure.to_svg().contains("NaN")), "{case}");
    }
}
