//! Detects whether the mark in cells such as `2.443` or `2,443` separates thousands.
//!
//! A value rounded to three decimals is rarely an integer. So if every mark is followed by three
//! digits, and the same rows and columns also hold several distinct integers below 1,000, those
//! are the small counts and the cells with a mark are the large counts.

use std::collections::HashSet;

use super::Row;
use crate::{Diagnostics, cell::Decimal};

/// With this many distinct integers, the mark may be a thousands separator.
const MIN_POSSIBLE_COUNT: usize = 3;
/// With this many distinct integers, the mark is read as a thousands separator.
const MIN_CERTAIN_COUNT: usize = 10;

/// Detects the convention of the cells of `columns`, each of which is ambiguous by itself.
/// `presumed` is [`Decimal::Comma`] in a semicolon-separated file, else [`Decimal::Unknown`].
pub fn detect_convention(
    presumed: Decimal,
    rows: &[Row],
    columns: &[usize],
    name: &str,
    diagnostics: &mut Diagnostics,
) -> Decimal {
    let (mark, mark_name, if_possible, if_certain) = match presumed {
        Decimal::Comma => (',', "commas", Decimal::Unknown, Decimal::Point),
        _ => ('.', "points", Decimal::Ambiguous, Decimal::Comma),
    };
    let has_mark = |row: &Row, column: usize| {
        row.cells.get(column).is_some_and(|cell| cell.contains(mark) && Decimal::is_number(cell))
    };
    let parse_integer = |row: &Row, column: usize| {
        row.cells.get(column)?.parse::<i64>().ok().filter(|&number| number != 0)
    };
    let mixed_columns = Vec::from_iter(columns.iter().copied().filter(|&column| {
        rows.iter().any(|row| has_mark(row, column))
            && rows.iter().any(|row| parse_integer(row, column).is_some())
    }));
    // A row of only integers is a different variable, such as age in a row above the genes.
    let is_mixed = |row: &&Row| {
        mixed_columns.len() == 1 || mixed_columns.iter().any(|&column| has_mark(row, column))
    };
    let integers: HashSet<i64> = (rows.iter().filter(is_mixed))
        .flat_map(|row| mixed_columns.iter().filter_map(move |&column| parse_integer(row, column)))
        .collect();
    match integers.len() {
        _ if integers.iter().any(|number| number.unsigned_abs() >= 1000) => presumed,
        MIN_CERTAIN_COUNT.. => {
            diagnostics.add_note(format!("{name}: {mark_name} separate thousands, since three digits follow each and the other numbers are whole and below 1,000."));
            if_certain
        }
        MIN_POSSIBLE_COUNT.. => if_possible,
        _ => presumed,
    }
}

/// Finds the index of a value that may have had a thousands separator, in a matrix whose first rows
/// held only integers, so that a point was read as a decimal mark.
pub fn find_ambiguous_value(values: &[f64]) -> Option<usize> {
    let mut ambiguous_index = None;
    for (index, value) in values.iter().enumerate().filter(|(_, value)| value.is_finite()) {
        let thousandths = (value.abs() * 1000.0).round();
        let has_three_decimals = (value.abs() * 1000.0 - thousandths).abs() < 1e-6;
        if *value != 0.0 && !(has_three_decimals && (1.0..1000.0).contains(&value.abs())) {
            return None;
        } else if thousandths % 10.0 != 0.0 {
            ambiguous_index.get_or_insert(index);
        }
    }
    ambiguous_index
}
