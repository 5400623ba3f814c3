//! Unit symbols: molar, mass per volume, and others that cannot be converted.

use std::fmt;

use super::DoseUnit;
use crate::cell::{Decimal, is_missing};

const PREFIXES: [&str; 5] = ["", "m", "µ", "n", "p"];
const PREFIX_WORDS: [&str; 5] = ["", "milli", "micro", "nano", "pico"];
const MOLAR: &str = "M";
const MASS_PER_VOLUME: &str = "g/mL";
/// Other units that may follow a number in a cell or appear in a header.
const OTHER_UNITS: [&str; 7] = ["Gy", "%", "U/mL", "IU/mL", "mg/kg", "mg/m2", "ppm"];

/// A unit. Units with the same `base` are convertible.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unit {
    pub base: String,
    /// The index into `PREFIXES`: the unit is `base` / 1000^prefix.
    prefix: usize,
}

impl Unit {
    pub fn from_molar(unit: DoseUnit) -> Self {
        Self { base: MOLAR.to_owned(), prefix: unit as usize }
    }

    /// Parses `text` as a unit, accepting unrecognised ones; `None` if it is a missing value.
    pub fn parse(text: &str) -> Option<Self> {
        let make_custom_unit = || Self { base: text.to_lowercase(), prefix: 0 };
        (!is_missing(text))
            .then(|| Self::parse_standard_unit(text).unwrap_or_else(make_custom_unit))
    }

    fn parse_standard_unit(text: &str) -> Option<Self> {
        if let Some(base) = OTHER_UNITS.iter().find(|unit| unit.eq_ignore_ascii_case(text)) {
            return Some(Self { base: (*base).to_owned(), prefix: 0 });
        }
        let text = text.to_lowercase().replace(['u', 'μ'], "µ");
        let suffixes = [
            ("m", MOLAR, 0),
            ("molar", MOLAR, 0),
            ("mol/l", MOLAR, 0),
            ("g/ml", MASS_PER_VOLUME, 0),
            ("g/l", MASS_PER_VOLUME, 1),
        ];
        suffixes.iter().find_map(|&(suffix, base, offset)| {
            let prefix = text.strip_suffix(suffix)?;
            let index =
                (0..5).find(|&index| PREFIXES[index] == prefix || PREFIX_WORDS[index] == prefix)?;
            (index + offset < 5).then(|| Self { base: base.to_owned(), prefix: index + offset })
        })
    }

    /// Finds the unit in a column name such as `Conc (nM)` or `dose_ug_ml`.
    pub fn find_in_header(title: &str) -> Option<Self> {
        let words = title.split(|character: char| !character.is_alphanumeric());
        let words: Vec<&str> = words.filter(|word| !word.is_empty() && *word != "per").collect();
        let compound_unit = words.windows(2).find_map(|pair| {
            // `µ M` is one unit, and not `M`.
            Self::parse_standard_unit(&pair.join("/"))
                .or_else(|| Self::parse_standard_unit(&pair.concat()))
        });
        compound_unit
            .or_else(|| words.iter().rev().find_map(|word| Self::parse_standard_unit(word)))
    }

    pub fn is_concentration(&self) -> bool {
        self.base == MOLAR || self.base == MASS_PER_VOLUME
    }

    /// Returns µM or µg/mL for a concentration; any other unit is unchanged.
    pub fn to_micro(&self) -> Self {
        Self { base: self.base.clone(), prefix: if self.is_concentration() { 2 } else { 0 } }
    }

    /// Converts `dose` to `target`, which has the same base.
    pub fn convert(&self, dose: f64, target: &Self) -> f64 {
        if self == target {
            return dose;
        }
        // Rounding to twelve digits makes 100 nM and 0.1 µM the same dose.
        let dose = dose * 1000_f64.powi(target.prefix as i32 - self.prefix as i32);
        format!("{dose:.11e}").parse().unwrap_or(dose)
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", PREFIXES[self.prefix], self.base)
    }
}

/// Splits `10 nM` into the number, NaN if missing, and the unit, which may be empty.
pub fn split_dose(cell: &str, decimal: Decimal) -> Option<(f64, &str)> {
    if let Some(number) = decimal.parse_number(cell) {
        return Some((number, ""));
    }
    cell.char_indices().skip(1).find_map(|(index, _)| {
        let (number, suffix) = cell.split_at(index);
        Unit::parse_standard_unit(suffix)?;
        // The cells with a unit were not counted when the file's decimal mark was detected.
        let number = number.trim();
        let value = decimal
            .parse_number(number)
            .or_else(|| Decimal::detect([number], 0).parse_number(number));
        value.filter(|value| !value.is_nan()).map(|value| (value, suffix))
    })
}
