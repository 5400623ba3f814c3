//! Typed columns, as Parquet, R and h5ad store a table.

use sigfold_stats::Matrix;

use super::{
    LabelledMatrix, RawTable, Row, SourcePath, columns::Columns, long,
    source::make_corruption_error, values::Values,
};
use crate::{Diagnostics, Error, Result, cell::Decimal, limits};

/// Named columns; the ids come first, if the file marks any.
#[derive(Default)]
pub struct Frame {
    pub columns: Vec<(String, Values)>,
    /// The number of leading columns that the file marks as ids.
    pub index_level_count: usize,
    text_byte_count: usize,
}

/// Records that the column `name` was converted to days.
pub fn note_duration(source: &SourcePath, name: &str, diagnostics: &mut Diagnostics) {
    diagnostics.add_note(format!("{}: the durations in `{name}` are read as days.", source.name));
}

impl Frame {
    pub fn push(&mut self, name: String, values: Values) -> Result<()> {
        self.text_byte_count += values.count_text_bytes();
        limits::check_count(self.text_byte_count, limits::MAX_TABLE_BYTES, "bytes of text")?;
        limits::check_shape(values.len(), self.columns.len() + 1, limits::MAX_MATRIX_CELLS)?;
        self.columns.push((name, values));
        Ok(())
    }

    fn count_rows(&self) -> Result<usize> {
        match self.columns.first().map_or(0, |column| column.1.len()) {
            0 => {
                Err(Error::new("there is no table in this file", "Give one with at least one row."))
            }
            row_count if self.columns.iter().all(|column| column.1.len() == row_count) => {
                Ok(row_count)
            }
            _ => Err(make_corruption_error("the columns differ in length")),
        }
    }

    fn build_header(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.0.trim().to_owned()).collect()
    }

    fn build_rows(&self, row_count: usize) -> Vec<Row> {
        let format_cells =
            |row| self.columns.iter().map(|column| column.1.format_cell(row)).collect();
        (0..row_count).map(|row| Row { line: row + 1, cells: format_cells(row) }).collect()
    }

    /// Returns the gene symbol of each row, if a column has a recognised name.
    pub fn extract_symbols(&self) -> Vec<String> {
        let find_column = |name| {
            self.columns.iter().find(|column| crate::names::normalise_key(&column.0) == name)
        };
        super::columns::SYMBOL_KEYS
            .split(' ')
            .find_map(find_column)
            .map(|column| column.1.to_texts())
            .unwrap_or_default()
    }

    pub fn to_table(&self, name: &str) -> Result<RawTable> {
        let row_count = self.count_rows()?;
        limits::check_shape(row_count, self.columns.len(), limits::MAX_TABLE_CELLS)?;
        limits::check_string_memory(row_count * self.columns.len(), self.text_byte_count)?;
        let table = RawTable::new(
            name,
            Row { line: 0, cells: self.build_header() },
            self.build_rows(row_count),
        );
        Ok(RawTable { decimal: Decimal::Point, ..table })
    }

    pub fn to_matrix(
        &self,
        source: &SourcePath,
        diagnostics: &mut Diagnostics,
    ) -> Result<LabelledMatrix> {
        let (row_count, header) = (self.count_rows()?, self.build_header());
        if let Some(columns) = long::find_columns(&header) {
            return long::pivot_to_matrix(&self.to_table(&source.name)?, columns, diagnostics);
        }
        limits::check_string_memory(row_count + 40 * header.len(), self.text_byte_count)?;
        let first_rows = self.build_rows(row_count.min(40));
        let mut columns = Columns::detect(&header, &first_rows, None, source, diagnostics)?;
        let level_count = columns.values.partition_point(|&column| column < self.index_level_count);
        columns.values.drain(..level_count);
        columns.names.drain(..level_count);
        let rows = self.columns[columns.label].1.to_texts();
        if matches!(&self.columns[columns.label].1, Values::Numbers(ids) if ids.iter().any(|id| id.fract() > 0.0))
        {
            return Err(Error::new("no column holds ids", "Save the table with its row names."));
        }
        let mut values = limits::allocate_matrix(row_count, columns.values.len())?;
        for row in 0..row_count {
            for &column in &columns.values {
                values.push(match &self.columns[column].1 {
                    Values::Numbers(numbers) => numbers[row],
                    Values::Texts(texts) => {
                        Decimal::Point.parse_number(texts[row].trim()).ok_or_else(|| {
                            let location = format!(
                                "{}, row `{}`, column `{}`",
                                source.name, rows[row], header[column]
                            );
                            Decimal::make_parse_error(&texts[row]).with_location(location)
                        })?
                    }
                });
            }
        }
        let values = Matrix::new(row_count, columns.values.len(), values);
        let Columns { names, mut metadata, symbols, label, .. } = columns;
        metadata.symbols =
            symbols.map(|column| self.columns[column].1.to_texts()).unwrap_or_default();
        Ok(LabelledMatrix {
            metadata,
            row_label_header: header[label].clone(),
            ..LabelledMatrix::new(rows, names, values)?
        })
    }
}
