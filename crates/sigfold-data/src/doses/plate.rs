//! Finds plate grids among the rows of a file.

use std::{collections::HashSet, fmt, path::Path};

use crate::{
    Error, ReadContext, Result,
    cell::Decimal,
    read::{RawTable, Row},
};

/// The row and column counts of 96-well and 384-well plates.
const SHAPES: [(usize, usize); 2] = [(8, 12), (16, 24)];
const MIN_COLUMN_COUNT: usize = 3;

/// The position of a well; rows count from 0 and columns from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct WellId {
    row: usize,
    column: usize,
}

impl WellId {
    /// Parses `B7` or `b07`.
    pub fn parse(text: &str) -> Option<Self> {
        let (letter, number) = text.split_at_checked(1)?;
        let column = number.trim_start_matches([' ', '-', '_', ':']).parse().ok()?;
        Some(Self { row: parse_row_letter(letter)?, column })
    }
}

impl fmt::Display for WellId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", char::from(b'A' + self.row as u8), self.column)
    }
}

/// One plate grid.
pub struct Block {
    /// The top-left cell, or else the text in the preceding line; may be empty.
    pub title: String,
    /// The position, line number and text of each well.
    pub cells: Vec<(WellId, usize, String)>,
}

/// The grids of one file.
pub struct Plates {
    pub name: String,
    pub blocks: Vec<Block>,
    pub decimal: Decimal,
}

/// Reads all grids of a file; there are none in an ordinary table.
pub fn read_blocks(path: &Path, context: &mut ReadContext) -> Result<Plates> {
    let (name, rows) = (path.display().to_string(), RawTable::read_rows(path, context)?);
    let (mut blocks, mut used_lines) = (Vec::new(), HashSet::new());
    for index in 0..rows.len() {
        // A row of an earlier grid may hold consecutive numbers.
        if used_lines.contains(&rows[index].line) {
            continue;
        }
        let previous = rows[..index].last().filter(|row| !used_lines.contains(&row.line));
        for (start, numbers) in find_column_numbers(&rows[index]) {
            let Some(cells) = read_cells(&rows[index..], start, &numbers) else { continue };
            used_lines.extend(cells.iter().map(|cell| cell.1));
            let title = find_title(&rows[index], previous, start, numbers.len());
            blocks.push(Block { title, cells });
        }
        if rows.get(index + 1).is_some_and(|row| used_lines.contains(&row.line)) {
            used_lines.insert(rows[index].line);
        }
    }
    if blocks.is_empty() {
        blocks.extend(read_unlabelled_block(&rows));
    } else {
        check_unused_rows(&rows, &used_lines).map_err(|error| error.with_location(&name))?;
    }
    let cells = blocks.iter().flat_map(|block| &block.cells).map(|cell| cell.2.as_str());
    Ok(Plates { name, decimal: Decimal::detect(cells, b'\t'), blocks })
}

fn parse_row_letter(text: &str) -> Option<usize> {
    match text.as_bytes() {
        [letter @ (b'A'..=b'P' | b'a'..=b'p')] => Some((letter.to_ascii_uppercase() - b'A').into()),
        _ => None,
    }
}

/// Finds each run of consecutive column numbers in `row`, with the index of its first cell.
fn find_column_numbers(row: &Row) -> Vec<(usize, Vec<usize>)> {
    let parse_number = |cell: &String| {
        let number = cell.trim_start_matches('X').parse::<f64>().ok()?;
        (number.fract() == 0.0 && (1.0..=24.0).contains(&number)).then_some(number as usize)
    };
    let numbers: Vec<_> = row.cells.iter().map(parse_number).enumerate().collect();
    let runs = numbers.chunk_by(|a, b| a.1.is_some_and(|number| b.1 == Some(number + 1)));
    runs.filter(|run| run.len() >= MIN_COLUMN_COUNT)
        .map(|run| (run[0].0, run.iter().filter_map(|cell| cell.1).collect()))
        .collect()
}

/// Reads the wells under the header `rows[0]`, whose column `numbers` begin at the cell `start`.
fn read_cells(
    rows: &[Row],
    start: usize,
    numbers: &[usize],
) -> Option<Vec<(WellId, usize, String)>> {
    // R omits the top-left cell, so its header begins above the row letters.
    let letter_index = start.saturating_sub(1);
    let get_letter = |row: &Row| parse_row_letter(row.cells.get(letter_index)?);
    if start > 0 && get_letter(&rows[0]).is_some() {
        return None;
    }
    let mut plate_rows: Vec<(usize, &Row)> = Vec::new();
    for row in &rows[1..] {
        match get_letter(row) {
            Some(letter) if plate_rows.last().is_none_or(|last| letter > last.0) => {
                plate_rows.push((letter, row));
            }
            _ => break,
        }
    }
    let mut first_value_index = letter_index + 1;
    if plate_rows.is_empty() {
        // Without row letters, well positions are unambiguous only for a complete plate.
        let &(row_count, _) = SHAPES.iter().find(|shape| shape.1 == numbers.len())?;
        let body = rows.get(1..=row_count)?;
        let is_complete = body[row_count - 1].line == rows[0].line + row_count
            && body.iter().all(|row| row.count_used_cells() >= start + numbers.len());
        plate_rows.extend(body.iter().enumerate().filter(|_| is_complete));
        first_value_index = start;
    }
    (plate_rows.len() >= 2).then(|| collect_cells(&plate_rows, first_value_index, numbers))
}

fn collect_cells(
    plate_rows: &[(usize, &Row)],
    first_value_index: usize,
    numbers: &[usize],
) -> Vec<(WellId, usize, String)> {
    let cells = plate_rows.iter().flat_map(|&(letter, row)| {
        numbers.iter().zip(first_value_index..).map(move |(&column, index)| {
            let text = row.cells.get(index).cloned().unwrap_or_default();
            (WellId { row: letter, column }, row.line, text)
        })
    });
    cells.collect()
}

fn find_title(header: &Row, previous: Option<&Row>, start: usize, width: usize) -> String {
    let row_label_header = header.cells[..start].last().map_or("", String::as_str);
    if !["", "row", "rows", "well", "wells", "rowcol"]
        .contains(&&*crate::names::normalise_key(row_label_header))
    {
        return row_label_header.to_owned();
    }
    let cells_above = previous.into_iter().flat_map(|row| row.cells.iter().take(start + width));
    let cells_above = cells_above.skip(if start > width { start - 1 } else { 0 });
    cells_above.filter(|cell| !cell.is_empty()).cloned().collect::<Vec<_>>().join(" ")
}

/// Reads a file that is exactly one complete plate without column numbers.
fn read_unlabelled_block(rows: &[Row]) -> Option<Block> {
    let &(_, column_count) = SHAPES.iter().find(|shape| shape.0 == rows.len())?;
    let has_letters =
        rows.iter().enumerate().all(|(index, row)| parse_row_letter(&row.cells[0]) == Some(index));
    let first_value_index = usize::from(has_letters);
    let width = rows.iter().map(Row::count_used_cells).max()?;
    let starts_with_numbers = rows[0].cells.iter().any(|cell| Decimal::is_number(cell));
    let has_plate_shape = if has_letters {
        width <= column_count + 1 && rows[0].cells.len() > column_count
    } else {
        width == column_count && starts_with_numbers
    };
    has_plate_shape.then(|| {
        let plate_rows: Vec<_> = rows.iter().enumerate().collect();
        let numbers: Vec<usize> = (1..=column_count).collect();
        Block {
            title: String::new(),
            cells: collect_cells(&plate_rows, first_value_index, &numbers),
        }
    })
}

/// Rejects rows of values outside every grid, which would be lost. Allows a few summary rows, such
/// as mean and SD.
fn check_unused_rows(rows: &[Row], used_lines: &HashSet<usize>) -> Result<()> {
    let is_value_row =
        |row: &&Row| row.cells.iter().filter(|cell| Decimal::is_number(cell)).count() >= 6;
    let unused_rows =
        rows.iter().filter(|row| !used_lines.contains(&row.line)).filter(is_value_row);
    let unused_rows: Vec<&Row> = unused_rows.collect();
    let has_letter = |row: &&&Row| row.cells.iter().any(|cell| parse_row_letter(cell).is_some());
    let long_run = unused_rows.windows(6).find(|run| run[5].line == run[0].line + 5);
    match unused_rows.iter().find(has_letter).or(long_run.map(|run| &run[0])) {
        Some(row) => Err(Error::new(
            format!("the values on line {} belong to no grid", row.line),
            "Give each grid a row of column numbers, and each of its rows a letter, in order.",
        )),
        None => Ok(()),
    }
}
