//! Parses one line of a matrix.

use super::{columns::Columns, decimals::SimdFloatParser, raw_table::make_width_error};
use crate::{
    Result,
    cell::{self, Decimal},
};

/// The settings that apply to every line of a file.
pub struct LineParser<'a> {
    pub name: &'a str,
    pub separator: u8,
    pub decimal: Decimal,
    pub header: &'a [String],
    pub columns: &'a Columns,
}

/// The fields of a line other than its values.
#[derive(Default)]
pub struct RowLabels {
    pub id: String,
    pub symbol: String,
    pub length: f64,
    pub is_undetermined: bool,
}

impl LineParser<'_> {
    /// Returns the start of `line` if it is a comment, a footnote or a repeated header.
    pub fn parse_comment(&self, line: &[u8]) -> Option<String> {
        let end = memchr::memchr(self.separator, line).unwrap_or(line.len());
        let (first_cell, rest) = line.split_at(end);
        let start = &first_cell[..first_cell.len().min(200)];
        let decode_start = || String::from_utf8_lossy(start).trim_matches(['"', ' ']).to_owned();
        let is_comment = (line.starts_with(b"#") && !line.starts_with(b"#N/A"))
            || line.starts_with(b"!")
            || line.starts_with(b"\"!series");
        let is_footnote = rest.iter().all(|&byte| byte == self.separator)
            && (first_cell.starts_with(b"*")
                || first_cell.trim_ascii().split(|&byte| byte == b' ').count() > 2);
        let is_header = first_cell == self.header[0].as_bytes()
            && line
                .split(|&byte| byte == self.separator)
                .eq(self.header.iter().map(String::as_bytes));
        (is_comment || is_footnote || is_header).then(decode_start)
    }

    /// Parses `line`, writes its values to `row` and returns its labels.
    pub fn parse_line(
        &self,
        scratch: &mut LineScratch,
        line_number: usize,
        line: &[u8],
        row: &mut [f64],
    ) -> Result<RowLabels> {
        let format_location = || format!("{}, line {line_number}", self.name);
        let (columns, width) = (self.columns, self.header.len());
        let (mut rest, mut labels, mut value_count) = (Some(line), RowLabels::default(), 0);
        for column in 0..width {
            // Fast path: all remaining cells are values.
            if value_count == 0
                && column == columns.values[0]
                && column + row.len() == width
                && rest.is_some_and(|rest| self.try_parse_numbers(scratch, rest, row))
            {
                return Ok(labels);
            }
            let is_value = columns.values.get(value_count) == Some(&column);
            let cell = match scratch.take_cell(&mut rest) {
                Some(cell) => cell,
                None if value_count == row.len() => break,
                None => {
                    return Err(make_width_error(column, width).with_location(format_location()));
                }
            };
            if is_value {
                let is_undetermined = cell::is_undetermined(&cell);
                labels.is_undetermined |= is_undetermined;
                let value =
                    self.decimal.parse_number(&cell).or(is_undetermined.then_some(f64::INFINITY));
                row[value_count] = value.ok_or_else(|| {
                    let (id, column) = (&labels.id, &self.header[column]);
                    Decimal::make_parse_error(&cell).with_location(format!(
                        "{}, row `{id}`, column `{column}`",
                        format_location()
                    ))
                })?;
                value_count += 1;
            } else if column == columns.label {
                labels.id = cell;
            } else if Some(column) == columns.symbols {
                labels.symbol = cell;
            } else if Some(column) == columns.lengths {
                labels.length = self.decimal.parse_number(&cell).unwrap_or(f64::NAN);
            }
        }
        let extra_cells = std::iter::from_fn(|| scratch.take_cell(&mut rest)).enumerate();
        match extra_cells.filter(|(_, cell)| !cell.is_empty()).last() {
            Some((last_index, _)) => {
                Err(make_width_error(width + last_index + 1, width)
                    .with_location(format_location()))
            }
            None => Ok(labels),
        }
    }

    fn try_parse_numbers(&self, scratch: &mut LineScratch, cells: &[u8], row: &mut [f64]) -> bool {
        if self.decimal == Decimal::Ambiguous {
            return false;
        }
        let is_comma = self.decimal == Decimal::Comma;
        let parse_fallback = |cell: &[u8]| match fast_float2::parse::<f64, _>(cell) {
            Ok(value) if value.is_finite() && !is_comma => Some(value),
            _ if cell.is_empty() && self.separator == b' ' => None,
            _ => self.decimal.parse_number(str::from_utf8(cell).ok()?.trim()),
        };
        let marks = [self.separator, if is_comma { b',' } else { b'.' }];
        scratch.float_parser.parse(cells, marks, row, parse_fallback)
    }
}

/// Reusable buffers for splitting cells, quoted or not, from the start of a line.
pub struct LineScratch {
    separator: u8,
    /// Built lazily at the first quote, because building takes longer than parsing most lines.
    reader: Option<csv_core::Reader>,
    buffer: Vec<u8>,
    float_parser: SimdFloatParser,
}

impl LineScratch {
    pub fn new(separator: u8) -> Self {
        Self {
            separator,
            reader: None,
            buffer: Vec::new(),
            float_parser: SimdFloatParser::default(),
        }
    }

    /// Removes and returns the first cell of `rest`, which becomes `None` after the last cell.
    fn take_cell(&mut self, rest: &mut Option<&[u8]>) -> Option<String> {
        let mut line = rest.take()?;
        while let [b' ', tail @ ..] = line {
            line = tail;
        }
        let cell = if line.starts_with(b"\"") {
            let build_reader = || csv_core::ReaderBuilder::new().delimiter(self.separator).build();
            let reader = self.reader.get_or_insert_with(build_reader);
            self.buffer.resize(self.buffer.len().max(line.len() + 1), 0);
            reader.reset();
            let (result, read_count, written_count) = reader.read_field(line, &mut self.buffer);
            let has_more_cells = result == (csv_core::ReadFieldResult::Field { record_end: false });
            *rest = has_more_cells.then(|| &line[read_count..]);
            &self.buffer[..written_count]
        } else if line.is_empty() && self.separator == b' ' {
            return None;
        } else {
            let end = memchr::memchr(self.separator, line).unwrap_or(line.len());
            *rest = line.get(end + 1..);
            &line[..end]
        };
        Some(cell::trim_cell(&String::from_utf8_lossy(cell)))
    }
}
