//! Converts one sheet of an xlsx workbook to tab-separated text, for the text readers.

use std::{
    borrow::Cow,
    io::{self, Cursor, Read},
};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};

use super::{SourcePath, source::make_corruption_error};
use crate::{Diagnostics, Error, Result, cell::UNCALCULATED, limits};

/// Reads the sheet that the user named, or else the first visible one that holds a table.
pub fn read_sheet(
    bytes: &[u8],
    source: &SourcePath,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<u8>> {
    let needs_calculation = check_archive(bytes)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(make_corruption_error)?;
    let names = workbook.sheet_names();
    if let Some(selected_index) = source.find_part(&names)? {
        return format_tsv(&read_cells(&mut workbook, &names[selected_index], needs_calculation)?);
    }
    let is_visible = |sheet: &calamine::Sheet| {
        sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible
    };
    let visibility_mask: Vec<bool> = workbook.sheets_metadata().iter().map(is_visible).collect();
    let mut first_sheet_cells = None;
    for (sheet_index, name) in names.iter().enumerate().filter(|(index, _)| visibility_mask[*index])
    {
        let cells = read_cells(&mut workbook, name, needs_calculation)?;
        let is_prose = |cell: &Cell| cell.1 == cells[0].1 && cell.2.contains(' ');
        let is_legend = cells.iter().all(is_prose) || crate::names::normalise_key(name) == "readme";
        if !is_legend {
            source.report_part(&names, sheet_index, diagnostics);
            return format_tsv(&cells);
        }
        first_sheet_cells.get_or_insert(cells);
    }
    format_tsv(&first_sheet_cells.unwrap_or_default())
}

/// Decompresses and discards every member, which verifies its checksum and its size. Returns
/// whether the workbook requests recalculation on opening, as script-generated workbooks do.
fn check_archive(bytes: &[u8]) -> Result<bool> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(make_corruption_error)?;
    if archive.index_for_name("[Content_Types].xml").is_none() {
        let hint = "Unpack it and name the file or the directory, or save the table as xlsx.";
        return Err(Error::new("this is a zip archive but no xlsx workbook", hint));
    }
    let mut remaining_bytes = limits::MAX_WORKBOOK_BYTES;
    let mut needs_calculation = false;
    for index in 0..archive.len() {
        let mut member = archive.by_index(index).map_err(make_corruption_error)?;
        let declared_size = member.size();
        remaining_bytes = (remaining_bytes.checked_sub(declared_size)).ok_or_else(|| {
            limits::make_limit_error(limits::MAX_WORKBOOK_BYTES, "bytes in a workbook")
        })?;
        let name = member.name().map_err(make_corruption_error)?.to_lowercase();
        // The library loads all shared strings and styles, and allocates them infallibly.
        if name.ends_with(".xml") && !name.contains("worksheets/") {
            limits::require_memory((declared_size as usize).saturating_mul(6))?;
        }
        let mut contents = Vec::new();
        let mut member = member.by_ref().take(declared_size + 1);
        let size = match name.ends_with("/workbook.xml") {
            true => io::copy(&mut member, &mut contents),
            false => io::copy(&mut member, &mut io::sink()),
        };
        if size.map_err(make_corruption_error)? != declared_size {
            return Err(make_corruption_error("a member has not the size that it declares"));
        }
        needs_calculation |= memchr::memmem::find(&contents, b"fullCalcOnLoad=\"1\"").is_some();
    }
    Ok(needs_calculation)
}

/// The available memory is checked after this many cells.
const CHECK_INTERVAL: usize = 1 << 16;

/// Row, column and text.
type Cell = (usize, usize, String);

/// Reads the non-empty cells. A `calamine::Range` would also allocate the empty cells between them.
fn read_cells(
    workbook: &mut Xlsx<Cursor<&[u8]>>,
    sheet: &str,
    needs_calculation: bool,
) -> Result<Vec<Cell>> {
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(make_corruption_error)?;
    let (mut cells, mut byte_count) = (Vec::new(), 0);
    while let Some(cell) =
        reader.next_cell_with_formula_metadata().map_err(make_corruption_error)?
    {
        let text: Cow<str> = match cell.value {
            // openpyxl stores no value for a formula, and XlsxWriter stores 0.
            DataRef::Empty | DataRef::Float(0.0) | DataRef::Int(0)
                if needs_calculation && cell.formula.is_some() =>
            {
                UNCALCULATED.into()
            }
            DataRef::Empty => continue,
            DataRef::Int(number) => number.to_string().into(),
            DataRef::Float(number) => number.to_string().into(),
            DataRef::Bool(flag) => flag.to_string().to_uppercase().into(),
            DataRef::DateTime(date) if date.is_datetime() => {
                let (year, month, day, ..) = date.to_ymd_hms_milli();
                format!("{year}-{month:02}-{day:02}").into()
            }
            DataRef::DateTime(duration) => duration.as_f64().to_string().into(),
            DataRef::Error(_) => "#N/A".into(),
            // Any number of cells can repeat a shared string, so it is copied after the size check.
            DataRef::SharedString(text) => text.into(),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                collapse_whitespace(&text).into()
            }
        };
        byte_count += text.len();
        limits::check_count(byte_count, limits::MAX_TABLE_BYTES, "bytes of a table")?;
        if cells.len().is_multiple_of(CHECK_INTERVAL) {
            limits::check_string_memory(2 * CHECK_INTERVAL, 0)?;
        }
        limits::reserve(&mut cells, 1)?;
        cells.push((cell.pos.0 as usize, cell.pos.1 as usize, text));
    }
    limits::check_string_memory(0, byte_count)?;
    let into_owned = |(row, column, text): (usize, usize, Cow<str>)| match text {
        Cow::Borrowed(text) => (row, column, collapse_whitespace(text)),
        Cow::Owned(text) => (row, column, text),
    };
    let mut cells: Vec<Cell> = cells.into_iter().map(into_owned).collect();
    cells.retain(|cell| !cell.2.is_empty());
    cells.sort_by_key(|cell| (cell.0, cell.1));
    cells.dedup_by_key(|cell| (cell.0, cell.1));
    Ok(cells)
}

fn collapse_whitespace(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Formats `cells` as TSV. Line numbers equal the sheet's row numbers, and every line has a tab.
fn format_tsv(cells: &[Cell]) -> Result<Vec<u8>> {
    let iter_columns = || cells.iter().map(|cell| cell.1);
    let (first_column, last_column) =
        (iter_columns().min().unwrap_or(0), iter_columns().max().unwrap_or(0));
    let row_count = cells.last().map_or(0, |cell| cell.0 + 1);
    limits::check_shape(row_count, last_column + 1 - first_column, limits::MAX_TABLE_CELLS)?;
    let (mut text, mut line) = (Vec::new(), 0);
    let byte_count: usize = cells.iter().map(|cell| cell.2.len()).sum();
    limits::reserve(&mut text, byte_count + row_count * (last_column + 2 - first_column))?;
    for row in cells.chunk_by(|a, b| a.0 == b.0) {
        text.resize(text.len() + row[0].0 - line, b'\n');
        let mut column = first_column;
        for (_, cell_column, cell) in row {
            text.resize(text.len() + cell_column - column, b'\t');
            match cell.contains('"') {
                true => text.extend(format!("\"{}\"", cell.replace('"', "\"\"")).bytes()),
                false => text.extend(cell.bytes()),
            }
            column = *cell_column;
        }
        text.resize(text.len() + last_column.max(first_column + 1) - column, b'\t');
        line = row[0].0;
    }
    Ok(text)
}
