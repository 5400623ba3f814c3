//! GCT 1.2 and 1.3, whose second line declares the shape.

use super::{
    Hints, LabelledMatrix, RawTable, Row, SourcePath, delimited, format::split_leading_words,
    layout::Layout, text::TextStream,
};
use crate::{
    Diagnostics, Error, Result,
    cell::{Decimal, is_missing},
    limits,
};

struct Header {
    layout: Layout,
    gene_count: usize,
    first_value: usize,
    /// The number of rows that describe the samples.
    annotation_count: usize,
}

fn read_header(
    text: &mut TextStream,
    source: &SourcePath,
    diagnostics: &mut Diagnostics,
) -> Result<Header> {
    let mut shape: Vec<usize> = Vec::new();
    text.take_lines_through(|line| {
        shape = split_leading_words(line).iter().map_while(|word| word.parse().ok()).collect();
        !shape.is_empty()
    })?;
    let (gene_count, sample_count, description_count, declared_count) = match shape[..] {
        [gene_count, sample_count] => (gene_count, sample_count, 1, 0),
        [gene_count, sample_count, description_count, row_count] => {
            (gene_count, sample_count, description_count, row_count)
        }
        _ => {
            return Err(Error::new(
                "line 2 gives no shape",
                "Write the numbers of genes and samples.",
            ));
        }
    };
    limits::check_shape(gene_count, sample_count, limits::MAX_MATRIX_CELLS)?;
    limits::check_shape(
        declared_count,
        sample_count.saturating_add(description_count),
        limits::MAX_TABLE_CELLS,
    )?;
    text.require_lines(declared_count + 40)?;
    let layout = Layout::detect(&text.start, declared_count, &source.name, diagnostics)?;
    let (first_value, width) = (1 + description_count, layout.header.cells.len());
    if width != first_value + sample_count {
        let problem = format!(
            "line 2 declares {} columns, but the header has {width}",
            first_value + sample_count
        );
        return Err(Error::new(problem, "Correct the numbers on line 2."));
    }
    // A sample annotation row is empty in the gene description columns.
    let is_annotation = |row: &Row| {
        let is_placeholder = |cell: &String| is_missing(cell) || cell == "-666";
        row.cells.iter().take(first_value).skip(1).all(is_placeholder)
            || delimited::is_annotation(row)
    };
    let annotation_count = layout
        .first_rows
        .iter()
        .take(declared_count)
        .rposition(is_annotation)
        .map_or(0, |last| last + 1);
    if annotation_count != declared_count {
        diagnostics.add_warning(format!(
            "{}: line 2 declares {declared_count} rows of annotation, but there are {annotation_count}; the others are read as genes.",
            source.name
        ));
    }
    Ok(Header { layout, gene_count, first_value, annotation_count })
}

pub fn read_matrix(
    mut text: TextStream,
    source: &SourcePath,
    hints: Hints,
    diagnostics: &mut Diagnostics,
) -> Result<LabelledMatrix> {
    let Header { mut layout, gene_count, first_value, annotation_count } =
        read_header(&mut text, source, diagnostics)?;
    delimited::skip_annotation(&mut layout, annotation_count, source, diagnostics);
    let matrix =
        delimited::read_values(text, layout, Some(first_value), false, source, hints, diagnostics)?;
    let row_count =
        matrix.rows.len() + matrix.metadata.omitted.as_ref().map_or(0, |omitted| omitted.row_count);
    if row_count != gene_count {
        let problem = format!("line 2 declares {gene_count} genes, but there are {row_count}");
        let hint = "If the file is cut short, fetch it again; if it was edited, correct line 2.";
        return Err(Error::new(problem, hint));
    }
    Ok(matrix)
}

/// Reads the annotation rows as a sample table or, if there are none, the values as a table.
pub fn read_table(
    mut text: TextStream,
    source: &SourcePath,
    diagnostics: &mut Diagnostics,
) -> Result<RawTable> {
    let Header { layout, first_value, annotation_count, .. } =
        read_header(&mut text, source, diagnostics)?;
    if annotation_count == 0 {
        return RawTable::parse(&text.read_to_end()?, &source.name, diagnostics);
    }
    let Layout { mut header, first_rows: mut rows, separator, .. } = layout;
    rows.truncate(annotation_count);
    let width = header.cells.len();
    for row in rows.iter_mut().chain([&mut header]) {
        row.cells.resize(width, String::new());
        row.cells.drain(1..first_value);
        row.cells.iter_mut().filter(|cell| *cell == "-666").for_each(String::clear);
    }
    let cells = rows.iter().flat_map(|row| &row.cells).map(String::as_str);
    let decimal = Decimal::detect(cells, separator);
    Ok(RawTable { decimal, ..RawTable::new(&source.name, header, rows) }.transpose())
}
