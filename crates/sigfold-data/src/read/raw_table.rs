//! A table of any format as rows of text under a header.

use std::path::Path;

use super::{
    Format, SourcePath, binary, cls, gct,
    layout::{self, Layout},
    series,
    soft::Soft,
    source::{self, Contents},
    text::TextStream,
    thousands, units,
};
use crate::{
    Diagnostics, EntityKind, Error, Factor, ReadContext, Result,
    cell::{self, Decimal},
    limits,
};

/// The cells of one non-empty line.
#[derive(Clone, Debug, Default)]
pub struct Row {
    /// The 1-based line number in the file.
    pub line: usize,
    /// The cells, trimmed.
    pub cells: Vec<String>,
}

impl Row {
    /// Counts the cells up to and including the last non-empty one.
    pub(crate) fn count_used_cells(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    /// Counts the non-empty cells.
    pub(crate) fn count_non_empty(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    pub(crate) fn is_comment(&self) -> bool {
        self.cells[0].starts_with(['#', '!']) && !cell::is_missing(&self.cells[0])
    }
}

/// Splits `text`, whose lines end in line feeds, into rows. Empty rows are omitted.
pub(crate) fn split_rows(text: &str, separator: u8) -> Result<Vec<Row>> {
    let cell_count = memchr::memchr2_iter(separator, b'\n', text.as_bytes()).count();
    limits::check_count(cell_count, limits::MAX_TABLE_CELLS, "cells in a table")?;
    // Each cell is a small allocation, whose failure could not be reported.
    limits::check_string_memory(cell_count, text.len())?;
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    // Parsing cannot fail: the text is valid, is in memory, and may have any number of cells.
    let records = reader.records().map_while(std::result::Result::ok);
    let rows = records.map(|record| {
        // The reader reports its position before any empty lines that precede the record.
        let (line, byte_offset) =
            record.position().map_or((0, 0), |start| (start.line(), start.byte()));
        let empty_line_count =
            text.bytes().skip(byte_offset as usize).take_while(|&byte| byte == b'\n').count();
        // Spaces that align columns are one separator.
        let cells = record.iter().filter(|cell| separator != b' ' || !cell.is_empty());
        let cells = cells.map(|cell| cell::trim_cell(strip_quotes(cell))).collect();
        Row { line: line as usize + empty_line_count, cells }
    });
    Ok(rows.filter(|row| row.count_used_cells() > 0).collect())
}

/// Strips the quotes of a cell with a leading space, which the CSV reader does not recognise.
fn strip_quotes(cell: &str) -> &str {
    let inner =
        cell.strip_prefix(' ').and_then(|cell| cell.trim().strip_prefix('"')?.strip_suffix('"'));
    inner.unwrap_or(cell)
}

/// An entire file of moderate size, with its cells as unparsed text.
#[derive(Clone, Debug)]
pub struct RawTable {
    /// The file's name, for messages.
    pub name: String,
    /// The column names.
    pub header: Row,
    /// The rows below the header, all as wide as the header.
    pub rows: Vec<Row>,
    /// The decimal-mark convention of the file.
    pub decimal: Decimal,
    /// The file format.
    pub format: Format,
}

impl RawTable {
    /// Reads a table with a header, skipping titles, comments and empty rows. If the file holds
    /// both expression and sample annotation, reads the sample annotation.
    pub fn read(path: &Path, context: &mut ReadContext) -> Result<Self> {
        let table = Self::read_with_optional_header(path, context)?;
        if table.is_header_missing() {
            return Err(layout::make_missing_header_error(&table.name, &table.header));
        }
        Ok(table)
    }

    /// Returns whether `header` holds the first row of data.
    pub(crate) fn is_header_missing(&self) -> bool {
        matches!(self.format, Format::Delimited | Format::Workbook)
            && layout::is_data_row(&self.header, &self.rows)
    }

    /// Reads a table that [may lack its header](Self::is_header_missing).
    pub(crate) fn read_with_optional_header(
        path: &Path,
        context: &mut ReadContext,
    ) -> Result<Self> {
        let mut source = SourcePath::new(path);
        let opened_file = source::open(&mut source, context);
        opened_file
            .and_then(|opened_file| {
                Self::from_contents(opened_file, &source, &mut context.diagnostics)
            })
            .map_err(|error| error.with_location(&source.name))
    }

    fn from_contents(
        (format, contents): (Format, Contents),
        source: &SourcePath,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        let name = &source.name;
        let table = match (format, contents) {
            (Format::Gct, Contents::Text(text)) => gct::read_table(text, source, diagnostics),
            (Format::SeriesMatrix, Contents::Text(text)) => series::read_table(text, source),
            (Format::Soft, Contents::Text(text)) => {
                Soft::read(text)?.into_table(source, diagnostics)
            }
            (Format::MatrixMarket, _) => {
                Err(Error::new("a MatrixMarket file is no table", "Give it as --expr."))
            }
            (Format::Cls, Contents::Text(text)) => cls::parse_table(&text.read_to_end()?, name),
            (_, Contents::Text(text)) => Self::from_text(text, name, diagnostics),
            (_, Contents::Binary(bytes)) => {
                binary::read_frame(format, bytes, source, diagnostics)?.to_table(name)
            }
        }?;
        Ok(Self { format, ..table })
    }

    /// Creates a table from `rows` that are as wide as `header`.
    pub(super) fn new(name: &str, header: Row, rows: Vec<Row>) -> Self {
        let decimal =
            Decimal::detect(rows.iter().flat_map(|row| &row.cells).map(String::as_str), b'\t');
        Self { name: name.to_owned(), header, rows, decimal, format: Format::Delimited }
    }

    pub(super) fn from_text(
        text: TextStream,
        name: &str,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        let has_typed_numbers = text.has_typed_numbers;
        let mut table = Self::parse(&text.read_to_end()?, name, diagnostics)?;
        let cells = table.rows.iter().flat_map(|row| &row.cells).map(String::as_str);
        if table.decimal != Decimal::Point
            && !has_typed_numbers
            && Decimal::detect(cells, b'\t') == Decimal::Unknown
        {
            let columns = Vec::from_iter(1..table.header.cells.len());
            table.decimal = thousands::detect_convention(
                table.decimal,
                &table.rows,
                &columns,
                name,
                diagnostics,
            );
        }
        Ok(table)
    }

    pub(super) fn parse(text: &str, name: &str, diagnostics: &mut Diagnostics) -> Result<Self> {
        let Layout { separator, mut header, .. } =
            Layout::detect(text.as_bytes(), 0, name, diagnostics)?;
        let mut rows = split_rows(text, separator)?;
        limits::check_shape(rows.len(), header.cells.len(), limits::MAX_TABLE_CELLS)?;
        limits::require_memory(rows.len() * header.cells.len() * size_of::<String>())?;
        let width = header.cells.len();
        // An id such as `#12` starts a row of data if the row has all its separators.
        let is_comment = |row: &mut Row| {
            let is_prose = row.count_used_cells() < 2
                || row.cells.len() < width
                || row.cells[0].starts_with("# ");
            row.is_comment() && row.count_used_cells() < width.max(2) && is_prose
        };
        rows.retain(|row| row.line > header.line && row.cells != header.cells);
        for comment in rows.extract_if(.., is_comment) {
            diagnostics.record_dropped(
                EntityKind::Feature,
                &comment.cells[0],
                "a comment among the rows",
            );
        }
        for row in &mut rows {
            if row.count_used_cells() > width {
                let location = format!("{name}, line {}", row.line);
                return Err(make_width_error(row.count_used_cells(), width).with_location(location));
            }
            if row.cells.iter().any(|cell| cell.matches('\n').count() > 20) {
                let problem = "a quotation mark opens here and swallows the rows below";
                let location = format!("{name}, line {}", row.line);
                return Err(Error::new(problem, "Close or remove it.").with_location(location));
            }
            row.cells.resize(width, String::new());
        }
        let is_blank =
            |column: usize| rows.iter().chain([&header]).all(|row| row.cells[column].is_empty());
        let blank_count = (0..width - 1).take_while(|&column| is_blank(column)).count();
        rows.iter_mut().chain([&mut header]).for_each(|row| drop(row.cells.drain(..blank_count)));
        units::merge_into_header(&mut header, &mut rows, name, diagnostics);
        let cells = rows.iter().flat_map(|row| &row.cells).map(String::as_str);
        let decimal = Decimal::detect(cells, separator);
        Ok(Self { name: name.to_owned(), header, rows, decimal, format: Format::Delimited })
    }

    /// Reads a file that need not have a header or rows of equal length, such as a list.
    pub fn read_rows(path: &Path, context: &mut ReadContext) -> Result<Vec<Row>> {
        let detect_separator = |text: &str| {
            layout::detect_separator(&text.split_inclusive('\n').take(200).collect::<String>())
        };
        Ok(Self::read_ragged_rows(path, detect_separator, context)?.1)
    }

    /// Reads the format and the rows of a file, using `detect_separator` for delimited text.
    pub(crate) fn read_ragged_rows(
        path: &Path,
        detect_separator: fn(&str) -> u8,
        context: &mut ReadContext,
    ) -> Result<(Format, Vec<Row>)> {
        let mut source = SourcePath::new(path);
        let mut read_file = || match source::open(&mut source, context)? {
            (format @ (Format::Delimited | Format::Workbook), Contents::Text(text)) => {
                let text = text.read_to_end()?;
                let rows = split_rows(&text, detect_separator(&text))?;
                Ok((format, rows.into_iter().filter(|row| !row.is_comment()).collect()))
            }
            opened_file => {
                let Self { header, rows, format, .. } =
                    Self::from_contents(opened_file, &source, &mut context.diagnostics)?;
                Ok((format, [header].into_iter().chain(rows).collect()))
            }
        };
        read_file().map_err(|error: Error| error.with_location(path.display()))
    }

    /// Finds the column whose name matches one of the [`keys`](crate::names::normalise_key), trying them in
    /// order.
    pub fn find_column(&self, keys: &[&str]) -> Option<usize> {
        let header_keys: Vec<String> =
            self.header.cells.iter().map(|name| crate::names::normalise_key(name)).collect();
        keys.iter().find_map(|key| header_keys.iter().position(|header_key| header_key == key))
    }

    /// Returns whether the first column holds the row numbers of R or pandas.
    pub(crate) fn has_row_numbers(&self) -> bool {
        super::id_columns::is_row_number_column(&self.header.cells[0], self.iter_column(0))
    }

    /// Iterates over the cells of `column`.
    pub fn iter_column(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.rows.iter().map(move |row| row.cells[column].as_str())
    }

    /// Converts `column` to a factor.
    pub fn to_factor(&self, column: usize) -> Factor {
        Factor::new(self.iter_column(column).map(|text| (!cell::is_missing(text)).then_some(text)))
    }

    /// Formats the file, line and column name of a cell, for messages.
    pub fn format_location(&self, row: usize, column: usize) -> String {
        let line = self.rows[row].line;
        format!("{}, line {line}, column `{}`", self.name, self.header.cells[column])
    }

    /// Parses the number in a cell; NaN if it is missing.
    pub fn parse_number(&self, row: usize, column: usize) -> Result<f64> {
        let cell = &self.rows[row].cells[column];
        let number = self.decimal.parse_number(cell).ok_or_else(|| Decimal::make_parse_error(cell));
        number
            .and_then(limits::check_magnitude)
            .map_err(|error| error.with_location(self.format_location(row, column)))
    }

    /// Returns the transposed table, whose header is the first column.
    pub fn transpose(&self) -> Self {
        let build_row = |column: usize| {
            let cells =
                [self.header.cells[column].as_str()].into_iter().chain(self.iter_column(column));
            Row { line: self.header.line, cells: cells.map(str::to_owned).collect() }
        };
        let rows = (1..self.header.cells.len()).map(build_row).collect();
        Self { name: self.name.clone(), header: build_row(0), rows, ..*self }
    }
}

pub(super) fn make_width_error(actual: usize, expected: usize) -> Error {
    Error::new(
        format!("the row has {actual} cells where the header has {expected}"),
        "Look for a stray or lost separator; write NA where a value is missing.",
    )
}
