//! Classifies and parses one cell: a missing value, a number, or text.

use std::borrow::Cow;

use crate::Error;

/// Missing-value markers in any column.
const MISSING_MARKERS: [&str; 9] = ["", "NA", "N/A", "NaN", "NULL", "#N/A", "<NA>", "n.a.", "'--"];
/// TCGA's missing-value markers, which it writes in square brackets.
const TCGA_MISSING_MARKERS: [&str; 6] =
    ["Not Available", "Not Applicable", "Not Evaluated", "Unknown", "Discrepancy", "Pending"];
/// These can be labels (`-` for negative), so they are missing values only in numeric columns.
const NUMERIC_MISSING_MARKERS: [&str; 7] = ["-", "--", ".", "?", "None", "Unknown", "ND"];

/// Returns whether `cell` is a spreadsheet error value in any language: `#DIV/0!`, `#WERT!`,
/// `#¡VALOR!`, `#NOM?`.
fn is_spreadsheet_error(cell: &str) -> bool {
    let Some(name) = cell.strip_prefix('#') else { return false };
    (name.ends_with(['!', '?']) && !name.contains(char::is_lowercase))
        || ["NV", "N/D", "N/B", "Н/Д", "SAKNAS", "I/T", "PUUTTUU", "HIÁNYZIK", "YOK"]
            .contains(&name)
}

fn is_listed(cell: &str, spellings: &[&str]) -> bool {
    spellings.iter().any(|spelling| spelling.eq_ignore_ascii_case(cell))
}

/// Returns whether `cell` is a missing-value marker.
pub fn is_missing(cell: &str) -> bool {
    let bracketed = cell.strip_prefix('[').and_then(|cell| cell.strip_suffix(']'));
    is_listed(cell, &MISSING_MARKERS)
        || bracketed.is_some_and(|code| is_listed(code, &TCGA_MISSING_MARKERS))
}

/// Trims `cell`, replaces no-break spaces with ASCII spaces and removes zero-width spaces.
pub fn normalise_spaces(cell: &str) -> Cow<'_, str> {
    const NO_BREAK: [char; 3] = ['\u{a0}', '\u{202f}', '\u{2007}'];
    const ZERO_WIDTH: [char; 3] = ['\u{200b}', '\u{2060}', '\u{feff}'];
    if cell.is_ascii() {
        return cell.trim().into();
    }
    cell.replace(NO_BREAK, " ").replace(ZERO_WIDTH, "").trim().to_owned().into()
}

/// Applies [`normalise_spaces`] to `cell`, and removes the leading apostrophe that escapes a
/// spreadsheet formula.
pub fn trim_cell(cell: &str) -> String {
    let cell = normalise_spaces(cell);
    match cell.strip_prefix('\'') {
        Some(rest)
            if rest.trim_start_matches('\'').starts_with(['=', '+', '-', '@']) && rest != "--" =>
        {
            rest.to_owned()
        }
        _ => cell.into_owned(),
    }
}

/// The placeholder for a workbook formula that has no cached value.
pub const UNCALCULATED: &str = "=(uncalculated)";

/// Returns an error if the value of `cell` is lost, so that different labels could compare equal.
pub fn find_decoding_error(cell: &str) -> Option<Error> {
    if cell == UNCALCULATED {
        let hint = "Open the workbook in a spreadsheet program and save it, which calculates them.";
        return Some(Error::new("the column has formulas without values", hint));
    }
    let format_problem = || format!("`{cell}` is not valid UTF-8");
    cell.contains(char::REPLACEMENT_CHARACTER)
        .then(|| Error::from_invalid_encoding(format_problem()))
}

/// Returns whether `cell` marks a qPCR well that never crossed the threshold.
pub fn is_undetermined(cell: &str) -> bool {
    is_listed(cell, &["Undetermined", "Undet", "Undet.", "No Ct", "No Cq"])
}

/// Returns whether `cell` holds a measurement.
pub fn is_value(cell: &str) -> bool {
    Decimal::is_number(cell) || is_undetermined(cell)
}

/// Returns whether `cell` holds text that is neither a measurement nor a missing value.
pub fn is_text(cell: &str) -> bool {
    Decimal::Point.parse_number(cell).is_none() && !is_value(cell) && cell != UNCALCULATED
}

/// The decimal-mark convention of a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Decimal {
    /// `1234.5` or `1,234.5`.
    Point,
    /// `1234,5` or `1.234,5`.
    Comma,
    /// The convention is undetermined: `1.234` is a fraction and `1,234` is rejected.
    #[default]
    Unknown,
    /// Points may separate thousands: `1.234` is rejected too.
    Ambiguous,
}

impl Decimal {
    /// Detects the convention by counting the `cells` that parse under only one convention.
    pub fn detect<'a>(cells: impl IntoIterator<Item = &'a str>, separator: u8) -> Self {
        let (mut point_count, mut comma_count, mut has_ambiguous_comma) = (0, 0, false);
        for cell in cells.into_iter().filter(|cell| cell.contains(['.', ','])) {
            match (Self::Point.parse_number(cell), Self::Comma.parse_number(cell)) {
                (Some(_), None) => point_count += 1,
                (None, Some(_)) => comma_count += 1,
                (Some(_), Some(_)) => has_ambiguous_comma |= cell.contains(','),
                (None, None) => {}
            }
        }
        match (point_count, comma_count) {
            // Semicolons are the separator precisely in locales that use a decimal comma.
            (0, 0) if has_ambiguous_comma && separator == b';' => Self::Comma,
            (0, 0) => Self::Unknown,
            _ if comma_count > point_count => Self::Comma,
            _ => Self::Point,
        }
    }

    /// Parses `cell`. Returns NaN if it is missing or infinite, and `None` if it holds text.
    pub fn parse_number(self, cell: &str) -> Option<f64> {
        if self == Self::Ambiguous {
            return Self::Unknown
                .parse_number(cell)
                .filter(|number| number.is_nan() || !cell.contains('.'));
        }
        let (decimal_mark, thousands_mark) =
            if self == Self::Comma { (',', '.') } else { ('.', ',') };
        let parsed = if cell.contains([',', thousands_mark, '\u{2212}', ' ', '\u{a0}', '\u{202f}'])
        {
            let cell = cell.replace('\u{2212}', "-");
            let group_marks = [thousands_mark, ' ', '\u{a0}', '\u{202f}'];
            let (integer_part, fractional_part) =
                cell.split_once(decimal_mark).unwrap_or((&cell, ""));
            let is_ambiguous = self == Self::Unknown && cell.contains(',');
            let has_valid_grouping =
                !integer_part.contains(group_marks) || is_grouped(integer_part, group_marks);
            let normalised = format!("{}.{fractional_part}", integer_part.replace(group_marks, ""));
            fast_float2::parse(normalised).ok().filter(|_| has_valid_grouping && !is_ambiguous)
        } else {
            fast_float2::parse::<f64, _>(cell).ok()
        };
        match parsed {
            Some(value) => Some(if value.is_finite() { value } else { f64::NAN }),
            None => (is_missing(cell)
                || is_listed(cell, &NUMERIC_MISSING_MARKERS)
                || is_spreadsheet_error(cell))
            .then_some(f64::NAN),
        }
    }

    /// Returns whether `cell` holds a finite number under either convention.
    pub fn is_number(cell: &str) -> bool {
        [Self::Point, Self::Comma]
            .iter()
            .any(|convention| convention.parse_number(cell).is_some_and(f64::is_finite))
    }

    /// Builds the error for a cell that [`parse_number`](Self::parse_number) rejected.
    pub(crate) fn make_parse_error(cell: &str) -> Error {
        if let Some(error) = find_decoding_error(cell) {
            error
        } else if Self::is_number(cell) {
            let problem = format!("`{cell}` may hold a decimal mark or a thousands separator");
            Error::new(
                problem,
                "Save all numbers without grouping; if these are fractions, write one with a decimal point and four decimals.",
            )
        } else if cell.starts_with(['>', '<', '≥', '≤']) {
            let hint = "Write the bound of a response without its unit, as in >10, and a censored time as a plain number without an event.";
            Error::new(format!("`{cell}` is not a number"), hint)
        } else {
            let hint = "Correct the cell, or write NA if the value is missing.";
            Error::new(format!("`{cell}` is not a number"), hint)
        }
    }
}

/// Returns whether the digits are in groups of three, as in `12,345,678`.
fn is_grouped(integer_part: &str, group_marks: [char; 4]) -> bool {
    let mut groups = integer_part.trim_start_matches(['-', '+']).split(group_marks);
    let is_leading_group = |group: &str| (1..=3).contains(&group.len()) && !group.starts_with('0');
    groups.next().is_some_and(is_leading_group) && groups.all(|group| group.len() == 3)
}

#[cfg(test)]
mod tests {
    use super::{Decimal::*, *};

    #[test]
    fn numbers_follow_the_convention_of_their_file() {
        assert_eq!(Point.parse_number("1,234.5"), Some(1234.5));
        assert_eq!(Comma.parse_number("1.234,5"), Some(1234.5));
        assert_eq!(Comma.parse_number("\u{2212}1,5E-2"), Some(-0.015));
        assert_eq!(Point.parse_number("1,5"), None);
        assert_eq!(Comma.parse_number("0.123"), None);
        assert_eq!(Unknown.parse_number("1,234"), None);
        assert!(Point.parse_number("-Inf").unwrap().is_nan());
        assert!(
            ["#DIV/0!", "#WERT!", "#¡VALOR!", "#NV"]
                .iter()
                .all(|cell| Point.parse_number(cell).unwrap().is_nan())
        );
        assert!(Comma.parse_number("[Not Available]").unwrap().is_nan());
    }

    #[test]
    fn only_unambiguous_cells_decide_the_convention() {
        assert_eq!(Decimal::detect(["1,234", "0,5"], b'\t'), Comma);
        assert_eq!(Decimal::detect(["1,234", "0.5"], b'\t'), Point);
        assert_eq!(Decimal::detect(["1,234", "17"], b'\t'), Unknown);
        assert_eq!(Decimal::detect(["1,234", "17"], b';'), Comma);
    }
}
