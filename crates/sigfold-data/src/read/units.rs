//! A row of units under the header of a table.

use super::Row;
use crate::{
    Diagnostics,
    cell::{self, Decimal},
    names::normalise_key,
};

/// Returns whether `row` only names units: most of its cells are in brackets, or its first cell is
/// `unit` or `units`.
pub fn is_unit_row(row: &Row) -> bool {
    let is_bracketed = |cell: &&String| {
        cell.starts_with(['(', '[']) && cell.ends_with([')', ']']) && !cell::is_missing(cell)
    };
    ["unit", "units"].contains(&&*normalise_key(&row.cells[0]))
        || 2 * row.cells.iter().filter(is_bracketed).count() > row.count_non_empty()
}

/// Removes a leading row of units, and adds each unit to the name of its numeric column:
/// `OS (months)`.
pub fn merge_into_header(
    header: &mut Row,
    rows: &mut Vec<Row>,
    name: &str,
    diagnostics: &mut Diagnostics,
) {
    let [first_row, data_rows @ ..] = &rows[..] else { return };
    let is_numeric = |column: usize| {
        let iter_cells = || data_rows.iter().map(|row| &row.cells[column]);
        2 * iter_cells().filter(|cell| Decimal::is_number(cell)).count()
            > iter_cells().filter(|cell| !cell::is_missing(cell)).count()
    };
    let has_no_id =
        first_row.cells[0].is_empty() && data_rows.iter().all(|row| !row.cells[0].is_empty());
    if !(has_no_id || is_unit_row(first_row))
        || first_row.cells.iter().any(|cell| Decimal::is_number(cell))
    {
        return;
    }
    let columns = Vec::from_iter(
        (0..header.cells.len())
            .filter(|&column| cell::is_text(&first_row.cells[column]) && is_numeric(column)),
    );
    if columns.is_empty() {
        return;
    }
    for column in columns {
        let unit = first_row.cells[column].trim_matches(['(', ')', '[', ']']);
        if column > 0 || !["unit", "units"].contains(&&*normalise_key(unit)) {
            header.cells[column] = format!("{} ({unit})", header.cells[column]);
        }
    }
    diagnostics.add_note(format!(
        "{name}: line {} holds units, which are added to the column names.",
        first_row.line
    ));
    rows.remove(0);
}
