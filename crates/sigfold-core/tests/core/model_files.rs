//! Stored model files of every method. Later releases must reproduce their scores, and must handle
//! corrupt copies without a panic.
//!
//! A stored file is never rewritten. `SIGFOLD_BLESS=1` only adds files for a new method or format.

use std::{fs, path::PathBuf};

use serde_json::{Value, json};
use sigfold_core::Error;
use sigfold_model::FORMAT_VERSION;
use sigfold_stats::random;

use crate::{
    contract::{GENE_COUNT, iter_cases},
    simulated::{
        InMemoryFiles, OUTCOME_TYPES, SimulatedCohort, format_matrix, get_table_text, merge_flags,
    },
};

fn get_model_directory() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/models")
}

/// Reads the path, the input samples and the JSON of each stored model.
fn read_stored_models() -> Vec<(PathBuf, InMemoryFiles, String)> {
    let list_entries =
        |directory: PathBuf| fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = list_entries(get_model_directory())
        .flat_map(list_entries)
        .filter(|path| path.extension().is_some_and(|extension| extension == "json"))
        .collect();
    paths.sort();
    let read_model = |path: PathBuf| {
        let expression = fs::read_to_string(path.with_file_name("expression.tsv")).unwrap();
        let model = fs::read_to_string(&path).unwrap();
        (path, InMemoryFiles::default().with_file("expression.tsv", expression), model)
    };
    paths.into_iter().map(read_model).collect()
}

#[test]
fn every_method_has_a_stored_model_of_the_current_format() {
    let directory = get_model_directory().join(format!("format-{FORMAT_VERSION}"));
    let (training_data, new_data) =
        (SimulatedCohort::new(GENE_COUNT, 60, 2.5, 1), SimulatedCohort::new(240, 3, 2.5, 2));
    let ensure_file = |name: &str, create_contents: &dyn Fn() -> String| {
        let path = directory.join(name);
        if !path.exists() {
            assert!(
                std::env::var_os("SIGFOLD_BLESS").is_some(),
                "run with SIGFOLD_BLESS=1 to add {name}"
            );
            fs::create_dir_all(&directory).unwrap();
            fs::write(&path, create_contents()).unwrap();
        }
        fs::read_to_string(path).unwrap()
    };
    let mut rounded_values = new_data.values.clone();
    rounded_values
        .values_mut()
        .iter_mut()
        .for_each(|value| *value = (*value * 100.0).round() / 100.0);
    let expression = ensure_file("expression.tsv", &|| {
        format_matrix("gene", &new_data.genes, &new_data.samples, &rounded_values)
    });
    let ensure_model = |name: &str, create_output: &dyn Fn() -> sigfold_core::Output| {
        let model =
            ensure_file(&format!("{name}.json"), &|| create_output().model.unwrap().to_json());
        ensure_file(&format!("{name}.tsv"), &|| {
            InMemoryFiles::default()
                .with_file("expression.tsv", &expression)
                .predict(&model)
                .unwrap()
        });
        model
    };
    let mut methods: Vec<_> = iter_cases().map(|case| case.method).collect();
    methods.dedup();
    for (method_index, method) in methods.into_iter().enumerate() {
        // The kind of outcome rotates with the method's index.
        let method_cases: Vec<_> = iter_cases().filter(|case| case.method == method).collect();
        ensure_model(method, &|| {
            method_cases[method_index % method_cases.len()]
                .try_fit(training_data.to_files(), json!({ "cv": "none" }))
                .unwrap()
        });
    }
    let files =
        training_data.to_files().with_file("sets.gmt", "A_UP\t\tG000\tG001\nA_DN\t\tG070\tG071\n");
    ensure_model("sets", &|| files.run_command("define", json!({ "file": "sets.gmt" })).unwrap());
    let adjusted_flags = merge_flags(
        OUTCOME_TYPES[1].to_flags(),
        json!({ "cv": "none", "adjust": "event", "genes": "G000,G012" }),
    );
    let adjusted_model = ensure_model("adjusted", &|| {
        files.run_command("fit ridge", adjusted_flags.clone()).unwrap()
    });
    let flags = json!({ "model": "model.json", "expr": "expression.tsv", "anchor": "ranks" });
    ensure_model("adapted", &|| {
        files
            .clone()
            .with_file("model.json", &adjusted_model)
            .run_command("adapt", flags.clone())
            .unwrap()
    });
}

#[test]
fn stored_models_reproduce_their_stored_scores() {
    let parse_rows = |text: &str| {
        text.lines()
            .map(|line| line.split('\t').map(str::to_owned).collect())
            .collect::<Vec<Vec<String>>>()
    };
    for (path, files, model) in read_stored_models() {
        let (expected, actual) = (
            parse_rows(&fs::read_to_string(path.with_extension("tsv")).unwrap()),
            parse_rows(&files.predict(&model).unwrap()),
        );
        assert_eq!(actual.len(), expected.len());
        for (expected_index, name) in expected[0].iter().enumerate() {
            let actual_index = actual[0]
                .iter()
                .position(|header| header == name)
                .unwrap_or_else(|| panic!("{path:?}: the column {name} is missing"));
            for (actual, expected) in actual
                .iter()
                .zip(&expected)
                .map(|(actual, expected)| (&actual[actual_index], &expected[expected_index]))
            {
                let difference = actual
                    .parse::<f64>()
                    .and_then(|actual| Ok((actual - expected.parse::<f64>()?).abs()));
                assert!(
                    actual == expected || difference.is_ok_and(|difference| difference < 1e-9),
                    "{path:?} {name}: {actual}, expected {expected}"
                );
            }
        }
    }
}

/// Appends the JSON pointer of every node to `pointers`, visiting only the ends of each array.
fn collect_pointers(value: &Value, pointer: String, pointers: &mut Vec<String>) {
    match value {
        Value::Object(map) => map
            .iter()
            .for_each(|(key, value)| collect_pointers(value, format!("{pointer}/{key}"), pointers)),
        Value::Array(items) => {
            let end_items = items
                .iter()
                .enumerate()
                .filter(|&(index, _)| index == 0 || index + 1 == items.len());
            end_items.for_each(|(index, item)| {
                collect_pointers(item, format!("{pointer}/{index}"), pointers)
            });
        }
        _ => {}
    }
    pointers.push(pointer);
}

#[test]
fn a_corrupt_model_is_rejected_or_scores_and_never_panics() {
    let mut rng = random::create_stream(1, 0);
    for (path, files, model) in read_stored_models() {
        let (model, mut pointers): (Value, _) = (serde_json::from_str(&model).unwrap(), Vec::new());
        collect_pointers(&model, String::new(), &mut pointers);
        for pointer in &pointers {
            let mut corrupt_model = model.clone();
            let (node, mutation_index) = (
                corrupt_model.pointer_mut(pointer).unwrap(),
                random::draw_subset(4, 1, &mut rng)[0],
            );
            match node {
                Value::Array(items) if mutation_index < 2 => {
                    items.truncate(mutation_index * items.len().saturating_sub(1))
                }
                Value::Array(items) => items.extend(items.last().cloned()),
                Value::Number(number) if number.is_u64() => {
                    *node = json!([0, 1, 1000, u64::MAX][mutation_index])
                }
                Value::Number(_) => *node = json!([0.0, -1.0, 1e308, -1e308][mutation_index]),
                Value::String(text) => text.clear(),
                _ => *node = Value::Null,
            }
            let files = files.clone().with_file("model.json", corrupt_model.to_string());
            let predict_flags = json!({ "model": "model.json", "expr": "expression.tsv" });
            for (command, flags) in [
                ("predict", merge_flags(predict_flags.clone(), json!({ "explain": true }))),
                ("predict", predict_flags),
                ("show", json!({ "model": "model.json" })),
            ] {
                let run_command =
                    std::panic::AssertUnwindSafe(|| files.run_command(command, flags));
                match std::panic::catch_unwind(run_command)
                    .unwrap_or_else(|_| panic!("{path:?} {pointer} {mutation_index}"))
                {
                    Ok(output) if command == "predict" => assert!(
                        !get_table_text(&output, &output.report.tables().next().unwrap().name)
                            .contains("NaN")
                    ),
                    Ok(_) | Err(Error::Input(_)) => {}
                    Err(error) => panic!("{path:?} {pointer}: {error}"),
                }
            }
        }
    }
}

/// `grouped.json` was fitted with `--adjust age,stage --group 'stage:zero=0;early=IA,IB;late=*'`,
/// and one patient of stage 0. `grouped-absolute.txt` is the output of the release that wrote it.
#[test]
fn a_format_1_model_keeps_its_absolute_predictions_and_gains_its_rare_levels() {
    let read_file =
        |name: &str| fs::read_to_string(get_model_directory().join("format-1").join(name)).unwrap();
    let files = (InMemoryFiles::default().with_file("model.json", read_file("grouped.json")))
        .with_file("expression.tsv", read_file("expression.tsv"))
        .with_file(
            "samples.tsv",
            "sample\tage\tstage\nS0000\t50\tIB\nS0001\t70\tIV\nS0002\t60\t0\n",
        );
    let output =
        files.expect_output("predict model.json --expr expression.tsv --samples samples.tsv");
    let actual = crate::simulated::get_numbers(&output, "predictions", "probability");
    let expected_table = read_file("grouped-absolute.txt");
    for (line, actual) in expected_table.lines().skip(1).zip(&actual[..2]) {
        let expected: f64 = line.split('\t').nth(3).unwrap().parse().unwrap();
        assert!((actual - expected).abs() < 1e-9, "{actual}, expected {expected}");
    }
    assert!(actual[2].is_nan());

    let model = sigfold_core::Model::from_json(&read_file("grouped.json"), "grouped.json").unwrap();
    assert!(sigfold_core::Model::from_json(&model.to_json(), "migrated").unwrap() == model);
}
