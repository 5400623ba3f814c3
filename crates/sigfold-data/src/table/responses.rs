//! A column of drug responses, some of which may lie beyond the tested range.

use super::{Cell, Column};
use crate::{Error, Result, cell::Decimal, labels::is_placeholder};

/// The offset of a censored value from its bound, relative to the range, so that it ranks beyond.
const RELATIVE_MARGIN: f64 = 1e-6;

/// Numbers that may be censored, as `>10`, `<0.001` and `Inf` are.
#[derive(Clone, Debug)]
pub struct Responses {
    /// Each sample's value, NaN where missing. A censored one lies just beyond its bound, and an
    /// infinite one just beyond all others.
    pub values: Vec<f64>,
    /// The lower and upper bound of each sample's value.
    pub bounds: Vec<[f64; 2]>,
}

impl Responses {
    /// Counts the censored values.
    pub fn count_censored(&self) -> usize {
        self.bounds.iter().filter(|[low, high]| low < high || low.is_infinite()).count()
    }
}

/// Parses a censored value; `None` for any other text.
fn parse_bounds(text: &str, decimal: Decimal) -> Option<[f64; 2]> {
    let parse_limit = |signs: [char; 2]| {
        let limit = text.strip_prefix(signs)?.trim_start_matches(['=', ' ']);
        decimal.parse_number(limit).filter(|limit| limit.abs() <= crate::limits::MAX_MAGNITUDE)
    };
    let infinity = text
        .replace('∞', "inf")
        .replace('−', "-")
        .parse::<f64>()
        .ok()
        .filter(|value| value.is_infinite());
    (infinity.map(|infinity| [infinity; 2]))
        .or_else(|| parse_limit(['>', '≥']).map(|limit| [limit, f64::INFINITY]))
        .or_else(|| parse_limit(['<', '≤']).map(|limit| [f64::NEG_INFINITY, limit]))
}

impl Column {
    /// Whether it holds numbers, censored ones included. `<60` and `>=60` alone are labels.
    pub fn has_numeric_responses(&self) -> bool {
        let (mut number_count, mut other_count, mut word_count) = (0, 0, 0);
        for label in self.labels().flatten() {
            match Decimal::is_number(label) {
                true => number_count += 1,
                false
                    if [Decimal::Point, Decimal::Comma]
                        .iter()
                        .any(|&decimal| parse_bounds(label, decimal).is_some()) =>
                {
                    other_count += 1
                }
                // Negatives in accounting notation: rejected later, but not counted as labels.
                false
                    if label.contains(['.', ','])
                        && Decimal::is_number(label.trim_matches(['(', ')', '-'])) =>
                {
                    other_count += 1
                }
                false => word_count += 1,
            }
        }
        number_count > 0 && number_count + other_count > word_count
    }

    /// Returns the column with labels such as `NE` and `pending` set to missing.
    pub(crate) fn mask_placeholders(&self) -> Self {
        // Among numbers they cannot be classes.
        let is_value = |cell: &Cell| !is_placeholder(cell.text(), &["0".to_owned()]);
        Self::new(&self.name, self.cells.iter().map(|cell| cell.clone().filter(is_value)).collect())
    }

    /// Rejects a missing-value code, such as −999 or 99, that lies far from all other `values`.
    pub(crate) fn check_missing_codes(&self, values: &[f64]) -> Result<()> {
        const CODES: [f64; 8] = [-9999.0, -999.0, -99.0, -9.0, 9.0, 99.0, 999.0, 9999.0];
        const MIN_DISTANCE_IN_RANGES: f64 = 3.0;
        for (code, sample) in CODES
            .iter()
            .filter_map(|code| Some((code, values.iter().position(|value| value == code)?)))
        {
            let iter_other_values = || values.iter().copied().filter(|value| value != code);
            let (min, max) = (
                iter_other_values().fold(f64::NAN, f64::min),
                iter_other_values().fold(f64::NAN, f64::max),
            );
            if max > min && (code - max).max(min - code) > MIN_DISTANCE_IN_RANGES * (max - min) {
                let problem = format!(
                    "`{code}` may be a value or a code for a missing one, since all others lie from {min} to {max}"
                );
                let hint = format!(
                    "Write NA if it is missing, or leave those samples out with --where '{}!={code}'.",
                    self.name()
                );
                return Err(Error::new(problem, hint).with_location(self.locate_cell(sample)));
            }
        }
        Ok(())
    }

    /// Parses each sample's possibly censored number. Fails at the first cell of other text.
    pub fn read_responses(&self) -> Result<Responses> {
        let read_bounds = |cell: &Option<Cell>| match cell {
            Some(cell) => match cell.parse_number() {
                Ok(value) if value.is_finite() => Ok([value; 2]),
                number => parse_bounds(cell.text(), cell.decimal())
                    .map_or(number.map(|missing| [missing; 2]), Ok),
            },
            None => Ok([f64::NAN; 2]),
        };
        let bounds: Vec<[f64; 2]> = self
            .cells
            .iter()
            .map(read_bounds)
            .collect::<Result<_>>()
            .map_err(|error| error.with_location(self.format_location()))?;
        let iter_finite = || bounds.iter().flatten().copied().filter(|value| value.is_finite());
        let (min, max) =
            (iter_finite().fold(f64::NAN, f64::min), iter_finite().fold(f64::NAN, f64::max));
        let margin = RELATIVE_MARGIN * if max > min { max - min } else { max.abs().max(1.0) };
        let get_value = |bounds: &[f64; 2]| match *bounds {
            [f64::INFINITY, _] => max + 2.0 * margin,
            [_, f64::NEG_INFINITY] => min - 2.0 * margin,
            [low, f64::INFINITY] => low + margin,
            [f64::NEG_INFINITY, high] => high - margin,
            [value, _] => value,
        };
        Ok(Responses { values: bounds.iter().map(get_value).collect(), bounds })
    }
}
