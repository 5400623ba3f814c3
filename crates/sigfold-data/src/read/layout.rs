//! Finds the separator and the header among the first lines of a delimited file.

use std::collections::BTreeMap;

use super::{
    raw_table::{Row, split_rows},
    text,
    units::is_unit_row,
};
use crate::{
    Diagnostics, Error, Result, barcode::Barcode, cell::Decimal, format_truncated_list, limits,
};

/// The supported separators, in order of preference when two fit equally well.
const SEPARATORS: [u8; 5] = *b"\t;,| ";

/// The separator, header and first rows of a delimited file.
pub struct Layout {
    pub separator: u8,
    /// The column names, as wide as the rows.
    pub header: Row,
    /// The first rows below the header.
    pub first_rows: Vec<Row>,
    /// The line numbers of the apparent comments among the first rows.
    pub comment_lines: Vec<usize>,
}

/// Returns whether `first_row` is data and not a header, because its id resembles those of `rows`.
pub fn is_data_row(first_row: &Row, rows: &[Row]) -> bool {
    let id = &first_row.cells[0];
    let ids = Vec::from_iter(rows.iter().take(200).map(|row| row.cells[0].clone()));
    let get_pattern = |id: &str| {
        let mut pattern =
            Vec::from_iter(id.chars().map(|c| if c.is_ascii_digit() { '0' } else { c }));
        pattern.dedup();
        pattern
    };
    let has_pattern = id.contains(|c: char| c.is_ascii_digit())
        && 2 * ids.iter().filter(|other| get_pattern(other) == get_pattern(id)).count() > ids.len();
    let has_barcodes =
        || [id].into_iter().chain(ids.first()).all(|id| Barcode::parse(id).is_some());
    // pandas numbers the columns of a frame without names.
    let is_numbered =
        (first_row.cells.iter().enumerate()).all(|(index, cell)| cell.parse() == Ok(index));
    (has_pattern || has_barcodes()) && !is_numbered
}

/// Builds the error for a table that has no header.
pub fn make_missing_header_error(name: &str, first_row: &Row) -> Error {
    let problem = format!(
        "there are values where the header should be ({})",
        format_truncated_list(&first_row.cells, 3)
    );
    Error::new(problem, "Add a first row that names the columns.")
        .with_location(format!("{name}, line {}", first_row.line))
}

impl Layout {
    /// Detects the layout from `start`, the first complete lines of the file `name`. Examines more
    /// than `annotation_count` rows.
    pub fn detect(
        start: &[u8],
        annotation_count: usize,
        name: &str,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        limits::check_string_memory(0, start.len())?;
        let head = decode_head(start, annotation_count);
        let separator = detect_separator(&head);
        let mut rows = split_rows(&head, separator)?;
        let width = find_modal_width(&rows);
        let Some(header_index) = find_header_index(&rows, width) else {
            let hint = "Give a table with a header row and at least one row of values.";
            return Err(Error::new("there is no table in this file", hint));
        };
        let mut first_rows = rows.split_off(header_index + 1);
        let comment_lines =
            first_rows.extract_if(.., |row| row.is_comment()).map(|row| row.line).collect();
        let mut header = rows.remove(header_index);
        if header_index > 0 {
            diagnostics.add_note(format!("{name}: the header was found on line {}.", header.line));
        }
        header.cells[0] = header.cells[0].trim_start_matches(['#', ' ']).to_owned();
        // R omits the header cell above its row names.
        if header.cells.len() + 1 == width
            && first_rows.iter().any(|row| row.count_used_cells() == width)
        {
            header.cells.insert(0, String::new());
        }
        let used_width = first_rows
            .iter()
            .map(Row::count_used_cells)
            .fold(header.count_used_cells(), usize::max);
        header.cells.truncate(used_width);
        Ok(Self { separator, header, first_rows, comment_lines })
    }
}

/// Decodes enough lines to detect the layout, but few of a very wide file.
fn decode_head(start: &[u8], annotation_count: usize) -> String {
    let (mut head, mut line_count) = (String::new(), 0);
    for line in text::iter_lines(start) {
        head.push_str(&String::from_utf8_lossy(line));
        head.push('\n');
        line_count += usize::from(
            line.iter()
                .find(|byte| !b"\t,; \"".contains(byte))
                .is_some_and(|first| !b"#!".contains(first)),
        );
        if line_count == annotation_count + 200
            || (line_count >= annotation_count + 12 && head.len() > 100_000)
        {
            break;
        }
    }
    head
}

/// Detects the separator that splits the most lines into the same number of cells.
pub fn detect_separator(text: &str) -> u8 {
    let score_consistency = |separator: u8| {
        let mut rows = split_rows(text, separator).unwrap_or_default();
        rows.retain(|row| !row.is_comment());
        let width = find_modal_width(&rows);
        let is_consistent = |row: &&Row| match separator {
            // A tab is never part of a value, so truncated rows count too.
            b'\t' => row.cells.len() > 1,
            _ => width > 1 && row.cells.len() == width,
        };
        let consistent_count = rows.iter().filter(is_consistent).count();
        // Spaces and vertical bars are common inside values, so their score has half the weight.
        if b"| ".contains(&separator) { consistent_count } else { 2 * consistent_count }
    };
    let candidates = SEPARATORS.into_iter().filter(|&byte| text.as_bytes().contains(&byte));
    candidates
        .rev()
        .map(|byte| (score_consistency(byte), byte))
        .max_by_key(|candidate| candidate.0)
        .map_or(b'\t', |(score, byte)| if score > 0 { byte } else { b'\t' })
}

/// Finds the most common number of cells in a row; the larger on a tie.
fn find_modal_width(rows: &[Row]) -> usize {
    let mut counts = BTreeMap::new();
    for row in rows.iter().filter(|row| !row.is_comment()) {
        *counts.entry(row.cells.len()).or_insert(0) += 1;
    }
    counts.into_iter().max_by_key(|&(_, count)| count).map_or(0, |(width, _)| width)
}

/// Finds the index of the first row that is neither a comment nor a title.
fn find_header_index(rows: &[Row], width: usize) -> Option<usize> {
    let has_number = |row: &Row| row.cells.iter().skip(1).any(|cell| Decimal::is_number(cell));
    let iter_body_rows = || rows.iter().filter(|row| !row.is_comment());
    let used_width = iter_body_rows()
        .map(Row::count_used_cells)
        .filter(|&cell_count| cell_count <= width)
        .max()?;
    let max_non_empty_count = iter_body_rows()
        .filter(|row| row.count_used_cells() <= width)
        .map(Row::count_non_empty)
        .max()?;
    let is_title = |row_index: usize| {
        let (row, rows_below) = (&rows[row_index], &rows[row_index + 1..]);
        let is_before_header = rows_below.first().is_some_and(|next| {
            next.count_used_cells() == used_width
                && next.count_non_empty() >= row.count_non_empty()
                && !has_number(next)
                && !is_unit_row(next)
                && rows_below[1..].iter().any(has_number)
        });
        let is_short = row.count_used_cells() < used_width;
        let is_sparse = 2 * row.count_non_empty() < max_non_empty_count
            || (row.count_used_cells() == 1 && used_width > 1);
        is_sparse || row.cells.len() + 1 < max_non_empty_count || (is_short && is_before_header)
    };
    let header_index = (0..rows.len()).find(|&row| !rows[row].is_comment() && !is_title(row))?;
    // Some programs mark the header itself as a comment.
    let is_commented_out = header_index > 0 && has_number(&rows[header_index]) && {
        let previous_row = &rows[header_index - 1];
        previous_row.cells[0].starts_with('#')
            && previous_row.count_used_cells() == used_width
            && !has_number(previous_row)
    };
    Some(header_index - usize::from(is_commented_out))
}
