//! Helpers that create in-memory files and format the parsed results as short strings.

use std::path::{Path, PathBuf};

use sigfold_data::{
    RawExpression, ReadContext, Result,
    read::{self, Hints, RawTable},
};

/// The expected result for every representation of the standard test matrix.
pub const EXPECTED_MATRIX: &str = "a b; TP53 1.5 2; BCL2 0 4.25; MYC 7 NaN";

/// Returns the path of a fixture that scripts/reference/formats.R or formats.py wrote.
pub fn get_fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/read/files").join(name)
}

pub fn with_in_memory_file(name: &str, contents: impl AsRef<[u8]>) -> ReadContext {
    let mut context = ReadContext::default();
    context.sources.in_memory_files.insert(name.into(), contents.as_ref().into());
    context
}

pub fn format_expression(expression: &RawExpression) -> String {
    let format_row = |(gene, values): (&String, &[f64])| {
        values.iter().fold(format!("; {gene}"), |text, value| format!("{text} {value}"))
    };
    expression.samples.join(" ")
        + &expression.genes.iter().zip(expression.values.rows()).map(format_row).collect::<String>()
}

pub fn read_matrix_file(path: &Path, context: &mut ReadContext) -> Result<String> {
    read::read_expression(path, Hints::default(), context)
        .map(|expression| format_expression(&expression))
}

/// Parses `contents` as the file `own.txt`. Returns the formatted matrix or the error message.
pub fn parse_matrix(contents: impl AsRef<[u8]>) -> String {
    read_matrix_file(Path::new("own.txt"), &mut with_in_memory_file("own.txt", contents))
        .unwrap_or_else(|error| error.to_string())
}

pub fn read_table_file(path: &Path, context: &mut ReadContext) -> String {
    let format_rows = |table: RawTable| {
        [table.header]
            .into_iter()
            .chain(table.rows)
            .map(|row| row.cells.join("|"))
            .collect::<Vec<_>>()
    };
    RawTable::read(path, context)
        .map_or_else(|error| error.to_string(), |table| format_rows(table).join("; "))
}

pub fn parse_table(contents: impl AsRef<[u8]>) -> String {
    read_table_file(Path::new("own.txt"), &mut with_in_memory_file("own.txt", contents))
}

#[track_caller]
pub fn assert_contains(message: &str, expected: &str) {
    assert!(message.contains(expected), "`{expected}` is not in: {message}");
}
