//! The types, indices and parts of R, Parquet, h5ad and workbook files.

use std::{fs, path::Path, process::Command};

use sigfold_data::{
    ReadContext, Scale, Table,
    read::{Hints, ParsedExpression},
};

use crate::support::*;

fn read_fixture_matrix(name: &str) -> String {
    read_matrix_file(&get_fixture_path(name), &mut ReadContext::default())
        .unwrap_or_else(|error| error.to_string())
}

fn read_fixture_table(name: &str) -> String {
    read_table_file(&get_fixture_path(name), &mut ReadContext::default())
}

#[test]
fn each_class_codec_and_layout_gives_the_same_matrix() {
    let names = "ascii.rds by_row.rds triplets.rds dense.rds dgelist.rds brotli.parquet \
        half.parquet old.h5ad numbered.h5ad hidden.xlsx";
    for name in names.split(' ') {
        assert_eq!(read_fixture_matrix(name), EXPECTED_MATRIX, "{name}");
    }
    assert_contains(&read_fixture_matrix("hidden.xlsx#1"), "TP53 9 9");
}

#[test]
fn an_index_holds_ids_unless_it_is_row_numbers_with_an_id_column() {
    for name in ["filtered.rds", "filtered.parquet", "multi.parquet"] {
        assert_eq!(read_fixture_matrix(name), EXPECTED_MATRIX, "{name}");
    }
    assert_eq!(read_fixture_matrix("range.parquet"), EXPECTED_MATRIX.replace("a b", "101 102"));
}

#[test]
fn dates_durations_and_long_integers_keep_their_type() {
    let expected = "id|reads|barcode|date|time|follow_up; \
        a|191|9007199254740993|2020-01-31|2020-01-31 12:30:00|14; b||7||2020-02-01|3.5";
    for name in ["types.rds", "types.parquet"] {
        assert_eq!(read_fixture_table(name), expected, "{name}");
    }
}

#[test]
fn the_table_of_samples_is_found_among_other_parts() {
    for name in ["dgelist.rds", "model.RData", "old.h5ad"] {
        let table = read_fixture_table(name);
        assert!(table.ends_with("|age|stage; a|61|; b||II"), "{name}: {table}");
    }
}

#[test]
fn scanpy_records_natural_logarithms() {
    let parsed = ParsedExpression::new(
        &get_fixture_path("log1p.h5ad"),
        Hints::default(),
        &mut ReadContext::default(),
    );
    assert_eq!(parsed.unwrap().resolve_scale(None).unwrap().0, Scale::Lnp1);
}

#[test]
fn a_formula_without_a_value_is_rejected_when_its_column_is_used() {
    let (paths, samples) =
        ([get_fixture_path("hidden.xlsx#formulas")], ["a", "b"].map(str::to_owned));
    let table = Table::read(&paths, &samples, &mut ReadContext::default()).unwrap();
    assert_eq!(table.require_column("days", "").unwrap().parse_numbers().unwrap(), [61.0, 90.0]);
    let error =
        table.require_column("months", "").and_then(|column| column.parse_numbers()).unwrap_err();
    assert_contains(&error.to_string(), "formulas without values");
}

#[test]
fn a_shared_string_is_counted_for_each_cell() {
    for message in
        [read_fixture_table("shared_strings.xlsx"), read_fixture_matrix("shared_strings.xlsx")]
    {
        assert_contains(&message, "limit of 1073741824 bytes");
    }
}

#[test]
#[ignore = "needs R"]
fn random_data_frames_read_as_r_prints_them() {
    const FILE_COUNT: usize = 300;
    let directory = tempfile::tempdir().unwrap();
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/read/random_tables.R");
    let mut command = Command::new("Rscript");
    command.arg(script).arg(directory.path()).arg(FILE_COUNT.to_string());
    assert!(command.status().expect("Rscript must be installed").success());
    for index in 1..=FILE_COUNT {
        let path = directory.path().join(format!("{index}.data"));
        let expected = fs::read_to_string(path.with_extension("txt")).unwrap();
        assert_eq!(read_table_file(&path, &mut ReadContext::default()), expected, "file {index}");
    }
}
