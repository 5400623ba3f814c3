//! The real files of ../shared/files, against the expected values in their index.

use serde_json::Value;

use crate::workspace::{TestWorkspace, Tsv};

fn inspect_file(workspace: &TestWorkspace, file: &str) -> Value {
    let summaries: Value =
        serde_json::from_str(&workspace.run(&format!("inspect --json @../files/{file}"))).unwrap();
    summaries[0].clone()
}

fn is_close(value: f64, expected: &str) -> bool {
    (value - expected.parse::<f64>().unwrap()).abs() <= 1e-9 * value.abs()
}

#[test]
#[ignore = "needs the real cohorts"]
fn every_file_is_parsed_as_its_index_specifies() {
    let workspace = TestWorkspace::with_data();
    let index = workspace.read_table("@../files/INDEX.tsv");
    for file in index.get_texts("file") {
        let (row, summary) = (index.filter_rows("file", file), inspect_file(&workspace, file));
        let get_expected = |column| row.get_texts(column)[0];
        let assert_field = |key: &str, column| {
            let (actual, expected) = (summary[key].to_string(), get_expected(column));
            assert!(
                expected.is_empty() || actual == expected,
                "{file}: {key} is {actual}, expected {expected}"
            );
        };
        match (get_expected("kind"), summary["kind"].as_str().unwrap()) {
            ("expression", "expression") | ("other", "matrix") => {
                let table =
                    Tsv::new(&workspace.run(&format!("prepare --keep-ids @../files/{file}")));
                let cells = table.rows.iter().flat_map(|row| &row[1..]);
                let values: Vec<f64> = cells.filter_map(|cell| cell.parse().ok()).collect();
                assert_eq!(table.rows[0][0], get_expected("first_gene"), "{file}");
                assert!(is_close(values[0], get_expected("first_value")), "{file}");
                assert!(is_close(values.iter().sum(), get_expected("sum_values")), "{file}");
                let is_named_after_file =
                    file.starts_with(&table.header[1]) && get_expected("n_samples") == "1";
                assert!(
                    is_named_after_file || table.header[1] == get_expected("first_sample"),
                    "{file}"
                );
                ["n_genes", "n_samples", "n_missing", "n_duplicate_ids"]
                    .iter()
                    .for_each(|key| assert_field(key, key));
            }
            ("samples", "table") => {
                assert_field("n_rows", "n_samples");
                let columns = summary["columns"].as_array().unwrap();
                let assert_any_column = |predicate: &dyn Fn(&Value) -> bool, column| {
                    assert!(
                        get_expected(column).is_empty() || columns.iter().any(predicate),
                        "{file}: {summary}"
                    )
                };
                assert_any_column(
                    &|column| column["first"] == get_expected("first_sample"),
                    "first_sample",
                );
                assert_any_column(
                    &|column| {
                        column["sum"]
                            .as_f64()
                            .is_some_and(|sum| is_close(sum, get_expected("sum_values")))
                            && column["n_missing"].as_u64()
                                == get_expected("n_missing").parse().ok()
                    },
                    "sum_values",
                );
            }
            ("gene sets", "gene sets") => {
                [("n_sets", "n_sets"), ("n_genes", "n_genes"), ("n_memberships", "sum_values")]
                    .iter()
                    .for_each(|(key, column)| assert_field(key, column));
            }
            ("other", "platform") => {
                [("n_rows", "n_genes"), ("n_probes_without_gene", "n_missing")]
                    .iter()
                    .for_each(|(key, column)| assert_field(key, column))
            }
            ("other", "ranking") => assert_field("n_genes", "n_genes"),
            ("other", "mutations" | "expression") => {
                ["n_genes", "n_samples"].iter().for_each(|key| assert_field(key, key))
            }
            (_, _) if file.starts_with("xenium") => {
                workspace.assert_rejected(&format!("prepare @../files/{file}"), &["not a matrix"])
            }
            (_, _) if file.starts_with("oncotype") => {
                let model = workspace.run(&format!("define @../files/{file}"));
                assert!(model.contains("MKI67") && !model.contains("GAPDH"));
            }
            ("other", "table") => assert_field("n_rows", "n_genes"),
            (expected, kind) => panic!("{file} was read as {kind}, expected {expected}"),
        }
    }
    workspace
        .assert_rejected("prepare @../files/GSE99709_series_matrix.txt.gz", &["supplementary"]);
    workspace.assert_rejected("prepare @../files/tcga_laml.maf.gz", &["MAF"]);
}

#[test]
#[ignore = "needs the real cohorts"]
fn public_tables_join_to_their_expression_with_each_patient_once() {
    let workspace = TestWorkspace::with_data();
    let cbio = "@../files/cbio_data_expression_median.txt --samples @../files/cbio_data_clinical_patient.txt";
    let xena = "@tcga-laml/expression.tsv.gz --samples @../files/xena_TCGA-LAML.survival.tsv";
    for (files, patient_count) in [(cbio, 526), (xena, 149)] {
        assert!(
            workspace
                .run(&format!("inspect --json {files}"))
                .contains(&format!("\"n_samples_joined\": {patient_count},"))
        );
    }
    workspace.run(&format!("fit ridge --expr {xena} --time OS.time --event OS --cv 5 -o xena"));
    assert_eq!(workspace.read_table("xena/tables/predictions.tsv").rows.len(), 149);
    workspace.run("fit ridge --expr @../files/leukemia_hgu95av2.gct --samples @../files/leukemia.cls --outcome class --cv 5 -o cls");
    assert!(workspace.read_performance("cls", "ridge", "held-out")[0] > 0.95);
}

#[test]
fn logarithms_that_keep_the_summary_rows_of_counts_stay_logarithms() {
    let workspace = TestWorkspace::new();
    let mut values = workspace.write_noise("s", [300, 6], 1);
    values.values_mut().iter_mut().for_each(|value| *value = value.abs() + 2.0);
    workspace.write_matrix("s", &values);
    workspace.write_file(
        "s.tsv",
        workspace.read_file("s.tsv") + "__no_feature" + &"\t20.5".repeat(6) + "\n",
    );
    let description = workspace.run("inspect s.tsv");
    assert!(description.contains("log2") && !description.contains("raw counts"), "{description}");
}
