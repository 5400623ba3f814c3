//! The numbers in the response columns.

use super::name::Name;
use crate::{Result, cell::Decimal, read::RawTable};

/// The responses of all rows.
pub struct Responses {
    /// The header of the first response column.
    pub title: String,
    /// The words of `title`, with `pct` if the cells end in `%`.
    pub name: Name,
    /// One vector per replicate column; NaN is missing.
    columns: Vec<Vec<f64>>,
}

impl Responses {
    pub fn read(table: &RawTable, column_indices: &[usize]) -> Result<Self> {
        let mut has_percent_sign = false;
        let mut columns = Vec::new();
        for &column in column_indices {
            let values = table.iter_column(column).enumerate().map(|(row, cell)| {
                let number = cell.strip_suffix('%').map(str::trim_end);
                has_percent_sign |= number.is_some();
                let number = number.unwrap_or(cell);
                let value = table.decimal.parse_number(number);
                value.ok_or_else(|| {
                    Decimal::make_parse_error(number)
                        .with_location(table.format_location(row, column))
                })
            });
            columns.push(values.collect::<Result<_>>()?);
        }
        let title = table.header.cells[column_indices[0]].clone();
        let mut name = Name::new(&title);
        name.words.extend(has_percent_sign.then(|| "pct".to_owned()));
        Ok(Self { title, name, columns })
    }

    /// Iterates over the replicate index and the value of each non-missing response in `row`.
    pub fn iter_values(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        let values = self.columns.iter().map(move |column| column[row]);
        values.enumerate().filter(|(_, value)| !value.is_nan())
    }
}
