//! GEO series matrices: lines that describe the samples, then a table between two markers.

use super::{
    Hints, LabelledMatrix, RawTable, SourcePath, characteristics::Characteristics, delimited,
    format::split_leading_words, layout, layout::Layout, source::make_corruption_error, split_rows,
    text::TextStream,
};
use crate::{Diagnostics, Error, Result};

fn read_preamble(text: &mut TextStream) -> Result<String> {
    let is_marker = |line: &[u8]| {
        split_leading_words(line).first().is_some_and(|word| word == "!series_matrix_table_begin")
    };
    text.take_lines_through(is_marker)?
        .ok_or_else(|| make_corruption_error("the line that begins the table is missing"))
}

pub fn read_matrix(
    mut text: TextStream,
    source: &SourcePath,
    hints: Hints,
    diagnostics: &mut Diagnostics,
) -> Result<LabelledMatrix> {
    read_preamble(&mut text)?;
    text.extend_start()?;
    let layout = Layout::detect(&text.start, 0, &source.name, diagnostics)?;
    let matrix = delimited::read_values(text, layout, Some(1), true, source, hints, diagnostics)?;
    if matrix.rows.is_empty() {
        return Err(make_empty_table_error());
    }
    Ok(matrix)
}

pub fn make_empty_table_error() -> Error {
    Error::new(
        "the table of values is empty, as is usual for RNA-seq in GEO",
        "The values are in the series' supplementary files; this file still serves as --samples.",
    )
}

pub fn read_table(mut text: TextStream, source: &SourcePath) -> Result<RawTable> {
    let preamble = read_preamble(&mut text)?;
    let is_id_line = |line: &str| {
        line.to_lowercase().trim_start_matches('"').starts_with("!sample_geo_accession")
    };
    let id_line = preamble.lines().find(|line| is_id_line(line)).unwrap_or_default();
    let rows = split_rows(&preamble, layout::detect_separator(&id_line.replace('!', "")))?;
    let mut samples = Characteristics::default();
    if let Some(id_row) = rows.iter().find(|row| is_id_line(&row.cells[0])) {
        let sample_indices: Vec<usize> = id_row.cells[1..id_row.count_used_cells()]
            .iter()
            .map(|id| samples.get_or_insert_sample(id, id_row.line))
            .collect();
        for row in &rows {
            for (&sample_index, value) in sample_indices.iter().zip(&row.cells[1..]) {
                samples.add_attribute(sample_index, &row.cells[0], value);
            }
        }
    }
    samples.into_table(&source.name)
}
