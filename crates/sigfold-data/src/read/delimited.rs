//! Reads a matrix from delimited text.
//!
//! The file is streamed: one block is decompressed while the lines of the previous block are parsed
//! in parallel, directly into the matrix.

use std::collections::HashSet;

use rayon::prelude::*;
use sigfold_stats::Matrix;

use super::{
    Hints, LabelledMatrix, RawTable, Row, SamplesIn, SourcePath, Unit,
    columns::Columns,
    id_columns::is_text_id_heading,
    layout::{self, Layout},
    line::{LineParser, LineScratch, RowLabels},
    long,
    source::make_corruption_error,
    subset,
    text::{self, TextStream},
    thousands,
};
use crate::{
    Diagnostics, EntityKind, Result,
    cell::{self, Decimal},
    format_truncated_list, gene_ids, limits,
};

pub fn read_matrix(
    text: TextStream,
    source: &SourcePath,
    hints: Hints,
    diagnostics: &mut Diagnostics,
) -> Result<LabelledMatrix> {
    let mut layout = Layout::detect(&text.start, 0, &source.name, diagnostics)?;
    if let Some(columns) = long::find_columns(&layout.header.cells) {
        return long::pivot_to_matrix(
            &RawTable::from_text(text, &source.name, diagnostics)?,
            columns,
            diagnostics,
        );
    }
    add_missing_header(&mut layout);
    let annotation_count =
        layout.first_rows.iter().rposition(is_annotation).map_or(0, |last| last + 1);
    // A text row far below the header, or after recognised genes, is an error and not annotation.
    let leading_rows = &layout.first_rows[..annotation_count];
    let numeric_count = leading_rows.iter().filter(|row| !is_annotation(row)).count();
    let is_gene = |row: &Row| !is_annotation(row) && gene_ids::is_gene(&row.cells[0]);
    if annotation_count < layout.first_rows.len()
        && 2 * numeric_count <= annotation_count
        && !leading_rows.iter().any(is_gene)
    {
        skip_annotation(&mut layout, annotation_count, source, diagnostics);
    }
    let mut matrix = read_values(text, layout, None, false, source, hints, diagnostics)?;
    if matrix.rows.last().is_some_and(|id| id.starts_with("__")) {
        (matrix.metadata.layout, matrix.metadata.unit) = (Some("HTSeq"), Unit::Counts);
    }
    Ok(matrix)
}

/// Adds a header to the output of HTSeq or STAR, which has none. Its columns are an id, any
/// annotation, and the values of one sample.
fn add_missing_header(layout: &mut Layout) {
    let cells = &layout.header.cells;
    let is_id = !cells[0].is_empty() && !is_text_id_heading(&cells[0]);
    let names: Vec<&str> = match &cells[1..] {
        [_, _, _] if cells[0] == "N_unmapped" => {
            vec!["unstranded", "stranded_first", "stranded_second"]
        }
        [annotation @ .., value]
            if is_id
                && Decimal::is_number(value)
                && !annotation.iter().any(|cell| Decimal::is_number(cell))
                && (annotation.is_empty()
                    || gene_ids::is_gene(&cells[0])
                    || layout::is_data_row(&layout.header, &layout.first_rows)) =>
        {
            let names = std::iter::once("gene_name").chain(std::iter::repeat("annotation"));
            names.take(annotation.len()).chain(["value"]).collect()
        }
        _ => return,
    };
    let cells = ["gene"].iter().chain(&names).map(|&name| name.to_owned()).collect();
    let first_row = std::mem::replace(&mut layout.header, Row { line: 0, cells });
    layout.first_rows.insert(0, first_row);
}

/// Returns whether `row` holds sample annotation as text.
pub fn is_annotation(row: &Row) -> bool {
    let cells = &row.cells[1..];
    let last_text = cells.last().filter(|cell| cell::is_text(cell));
    last_text.is_some() && !cells.iter().any(|cell| cell::is_value(cell))
}

/// Removes the first `row_count` rows. One of them may be the actual header, below a row of group
/// labels.
pub fn skip_annotation(
    layout: &mut Layout,
    row_count: usize,
    source: &SourcePath,
    diagnostics: &mut Diagnostics,
) {
    let has_ids = |row: &Row| {
        let ids: HashSet<&String> = row.cells[1..].iter().filter(|cell| !cell.is_empty()).collect();
        ids.len() + 1 == row.cells.len()
    };
    let mut skipped_labels = Vec::new();
    for mut row in layout.first_rows.drain(..row_count) {
        if !has_ids(&layout.header) && has_ids(&row) && is_annotation(&row) {
            std::mem::swap(&mut row.cells, &mut layout.header.cells);
        }
        layout.header.line = row.line;
        diagnostics.record_dropped(EntityKind::Feature, &row.cells[0], "a row of annotation");
        skipped_labels.push(row.cells.swap_remove(0));
    }
    if !skipped_labels.is_empty() {
        let (name, skipped_list) = (&source.name, format_truncated_list(skipped_labels, 6));
        diagnostics
            .add_note(format!("{name}: rows taken as annotation, not values: {skipped_list}."));
    }
}

/// Reads the rows below the header. `needs_end_marker` is set for GEO's tables, which end with a
/// marker line.
pub fn read_values(
    mut text: TextStream,
    layout: Layout,
    first_value: Option<usize>,
    needs_end_marker: bool,
    source: &SourcePath,
    hints: Hints,
    diagnostics: &mut Diagnostics,
) -> Result<LabelledMatrix> {
    let Layout { separator, header, first_rows, comment_lines } = layout;
    let mut columns =
        Columns::detect(&header.cells, &first_rows, first_value, source, diagnostics)?;
    if first_value.is_some() {
        columns.metadata.samples_in = Some(SamplesIn::Columns);
    }
    let (names, row_label_header) = (&columns.names, header.cells[columns.label].clone());
    let is_id =
        || gene_ids::is_gene(&row_label_header) || layout::is_data_row(&header, &first_rows);
    if names.iter().any(|name| Decimal::is_number(name))
        && !names.iter().any(|name| cell::is_text(name))
        && !is_text_id_heading(&row_label_header)
        && (names.iter().any(|name| name.contains(['.', ',']) && Decimal::is_number(name))
            || is_id())
    {
        return Err(layout::make_missing_header_error(&source.name, &header));
    }
    let mut decimal = columns.detect_decimal(&first_rows, separator);
    let has_point = |row: &Row| {
        columns
            .values
            .iter()
            .any(|&column| row.cells.get(column).is_some_and(|cell| cell.contains('.')))
    };
    let may_have_thousands =
        !text.has_typed_numbers && columns.detect_decimal(&first_rows, b'\t') == Decimal::Unknown;
    let starts_with_integers =
        may_have_thousands && decimal == Decimal::Unknown && !first_rows.iter().any(has_point);
    if may_have_thousands {
        decimal = thousands::detect_convention(
            decimal,
            &first_rows,
            &columns.values,
            &source.name,
            diagnostics,
        );
    }
    // An apparent comment may be a row with a quoted id, which only the parser can distinguish.
    let lines = first_rows.iter().map(|row| row.line).chain(comment_lines);
    let first_line = lines.filter(|&line| line > header.line).min().unwrap_or(header.line + 1);
    let parser = LineParser {
        name: &source.name,
        separator,
        decimal,
        header: &header.cells,
        columns: &columns,
    };

    let mut row_buffer = RowBuffer { first_line, ..RowBuffer::default() };
    let metadata = columns.metadata.clone();
    let mut matrix =
        LabelledMatrix { row_label_header, columns: names.clone(), metadata, ..Default::default() };
    let (mut block, mut next_block) = (std::mem::take(&mut text.start), Vec::new());
    while !block.is_empty() {
        let (read_result, parse_result) = rayon::join(
            || text.read_next_block(&mut next_block),
            || row_buffer.parse_block(&block, &parser),
        );
        read_result.and(parse_result)?;
        std::mem::swap(&mut block, &mut next_block);
        if !hints.selected_genes.is_empty() && row_buffer.values.len() >= subset::MIN_CELL_COUNT {
            row_buffer.flush(&mut matrix, &columns, hints)?;
        }
    }
    row_buffer.flush(&mut matrix, &columns, hints)?;
    if needs_end_marker && !row_buffer.has_end_marker {
        return Err(make_corruption_error("the line that ends the table is missing"));
    }
    for comment in &row_buffer.comments {
        diagnostics.record_dropped(
            EntityKind::Feature,
            comment,
            "a comment, footnote or repeated header among the rows",
        );
    }
    if row_buffer.comment_count > row_buffer.comments.len() {
        diagnostics.add_note(format!(
            "{}: {} lines among the rows are comments.",
            source.name, row_buffer.comment_count
        ));
    }
    let values = matrix.values.values();
    if let Some(index) =
        starts_with_integers.then(|| thousands::find_ambiguous_value(values)).flatten()
    {
        let width = matrix.columns.len();
        let (row, column) = (&matrix.rows[index / width], &matrix.columns[index % width]);
        let location = format!("{}, row `{row}`, column `{column}`", source.name);
        return Err(Decimal::make_parse_error(&values[index].to_string()).with_location(location));
    }
    Ok(matrix)
}

/// The maximum number of comments that are listed; further comments are only counted.
const MAX_LISTED_COMMENT_COUNT: usize = 1000;

/// The parsed rows that have not been flushed yet, and the line counters.
#[derive(Default)]
struct RowBuffer {
    first_line: usize,
    line_count: usize,
    labels: Vec<RowLabels>,
    values: Vec<f64>,
    comments: Vec<String>,
    comment_count: usize,
    has_end_marker: bool,
}

impl RowBuffer {
    /// Moves the rows to `matrix`.
    fn flush(
        &mut self,
        matrix: &mut LabelledMatrix,
        columns: &Columns,
        hints: Hints,
    ) -> Result<()> {
        let (row_count, metadata) = (self.labels.len(), columns.metadata.clone());
        limits::require_memory(row_count * size_of::<RowLabels>() * 2)?;
        let values = Matrix::new(row_count, columns.names.len(), std::mem::take(&mut self.values));
        let mut chunk = LabelledMatrix {
            columns: columns.names.clone(),
            values,
            metadata,
            ..Default::default()
        };
        for RowLabels { id, symbol, length, is_undetermined } in self.labels.drain(..) {
            chunk.rows.push(id);
            chunk.metadata.symbols.extend(columns.symbols.map(|_| symbol));
            chunk.metadata.lengths.extend(columns.lengths.map(|_| length));
            if is_undetermined {
                matrix.metadata.unit = Unit::Ct;
            }
        }
        subset::append_chunk(matrix, chunk, hints)
    }

    fn parse_block(&mut self, block: &[u8], parser: &LineParser) -> Result<()> {
        let mut lines = Vec::new();
        for line in text::iter_lines(block) {
            self.line_count += 1;
            let has_content =
                line.iter().any(|byte| *byte != parser.separator && !b" \t\"".contains(byte));
            if self.line_count < self.first_line || !has_content {
                continue;
            }
            match parser.parse_comment(line) {
                Some(comment) if comment.to_lowercase().ends_with("_table_end") => {
                    self.has_end_marker = true
                }
                Some(comment) => {
                    self.comment_count += 1;
                    self.comments.extend(
                        (self.comment_count <= MAX_LISTED_COMMENT_COUNT).then_some(comment),
                    );
                }
                None => lines.push((self.line_count, line)),
            }
        }
        let (start, width) = (self.values.len(), parser.columns.values.len());
        limits::check_count(self.line_count, limits::MAX_ROWS, "rows")?;
        // A cell needs at least one byte, so short lines are rejected before allocation.
        if let Some(&(line_number, line)) = lines.iter().find(|(_, line)| line.len() < width) {
            parser.parse_line(
                &mut LineScratch::new(parser.separator),
                line_number,
                line,
                &mut vec![0.0; width],
            )?;
        }
        limits::check_count(start + lines.len() * width, limits::MAX_MATRIX_CELLS, "cells")?;
        limits::reserve(&mut self.values, lines.len() * width)?;
        limits::reserve(&mut self.labels, lines.len())?;
        limits::check_string_memory(2 * lines.len(), block.len())?;
        self.values.resize(start + lines.len() * width, 0.0);
        let parse_results: Vec<Result<RowLabels>> =
            (self.values[start..].par_chunks_mut(width).zip(lines))
                .map_init(
                    || LineScratch::new(parser.separator),
                    |scratch, (row, (line_number, line))| {
                        parser.parse_line(scratch, line_number, line, row)
                    },
                )
                .collect();
        parse_results
            .into_iter()
            .try_for_each(|labels| labels.map(|labels| self.labels.push(labels)))
    }
}
