//! One typed column of a binary file, as numbers or as text.

use chrono::{DateTime, NaiveTime};

use crate::{Result, cell, limits};

pub const SECONDS_PER_DAY: f64 = 86_400.0;

/// A missing value is NaN or empty text.
#[derive(Clone)]
pub enum Values {
    Numbers(Vec<f64>),
    Texts(Vec<String>),
}

impl Values {
    /// Copies `texts` after checking their size, since a small file can repeat a long text per row.
    pub fn from_texts(texts: impl ExactSizeIterator<Item: AsRef<str>> + Clone) -> Result<Self> {
        limits::check_string_memory(
            texts.len(),
            texts.clone().map(|text| text.as_ref().len()).sum(),
        )?;
        Ok(Self::Texts(texts.map(|text| text.as_ref().to_owned()).collect()))
    }

    /// Maps `codes` to `levels`, starting at `first_code`. Any other code is a missing value.
    pub fn from_codes(codes: &[f64], first_code: f64, levels: &[String]) -> Result<Self> {
        let get_level =
            |&code: &f64| levels.get((code - first_code) as usize).filter(|_| code >= first_code);
        Self::from_texts(codes.iter().map(|code| get_level(code).map_or("", String::as_str)))
    }

    /// Converts `integers` to numbers, or to text if a double would round any, such as a long id.
    pub fn from_integers(
        integers: impl ExactSizeIterator<Item = Option<i128>> + Clone,
    ) -> Result<Self> {
        if integers.clone().flatten().any(|x| x.unsigned_abs() > 1 << f64::MANTISSA_DIGITS) {
            return Self::from_texts(
                integers.map(|x| x.map(|x| x.to_string()).unwrap_or_default()),
            );
        }
        limits::try_collect(integers.map(|x| x.map_or(f64::NAN, |x| x as i64 as f64)))
            .map(Self::Numbers)
    }

    /// Formats `seconds` since 1970 as dates, with the time of day unless that is midnight.
    pub fn from_timestamps(seconds: impl ExactSizeIterator<Item = f64> + Clone) -> Result<Self> {
        Self::from_texts(seconds.map(|seconds| {
            let time = DateTime::from_timestamp(seconds.floor() as i64, 0);
            match time.filter(|_| seconds.is_finite()) {
                Some(time) if time.time() == NaiveTime::MIN => time.date_naive().to_string(),
                Some(time) => time.naive_utc().to_string(),
                None => String::new(),
            }
        }))
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Texts(texts) => texts.len(),
        }
    }

    /// Counts the bytes of the texts; 0 for numbers.
    pub fn count_text_bytes(&self) -> usize {
        if let Self::Texts(texts) = self { texts.iter().map(String::len).sum() } else { 0 }
    }

    pub fn format_cell(&self, row: usize) -> String {
        match self {
            Self::Numbers(numbers) if numbers[row].is_nan() => String::new(),
            Self::Numbers(numbers) => numbers[row].to_string(),
            Self::Texts(texts) => cell::normalise_spaces(&texts[row]).into_owned(),
        }
    }

    pub fn to_texts(&self) -> Vec<String> {
        (0..self.len()).map(|row| self.format_cell(row)).collect()
    }
}
