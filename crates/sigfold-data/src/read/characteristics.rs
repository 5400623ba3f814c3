//! GEO's sample characteristics, as a table.
//!
//! Submitters omit the fields that a sample lacks, so the other fields shift between lines. Each
//! `key: value` is therefore stored in the column of its key.

use std::collections::HashMap;

use super::{RawTable, Row};
use crate::{Error, Result, limits};

#[derive(Default)]
pub struct Characteristics {
    /// The id and the line of each sample.
    samples: Vec<(String, usize)>,
    sample_indices: HashMap<String, usize>,
    column_names: Vec<String>,
    column_indices: HashMap<String, usize>,
    cells: HashMap<(usize, usize), String>,
}

impl Characteristics {
    /// Returns the index of the sample `id`, inserting the sample if it is new.
    pub fn get_or_insert_sample(&mut self, id: &str, line: usize) -> usize {
        *self.sample_indices.entry(id.to_owned()).or_insert_with(|| {
            self.samples.push((id.to_owned(), line));
            self.samples.len() - 1
        })
    }

    pub fn is_empty(&self) -> bool {
        self.samples.is_empty()
    }

    /// Adds one `!Sample_…` attribute, if it is of a kind that distinguishes samples.
    pub fn add_attribute(&mut self, sample_index: usize, attribute: &str, value: &str) {
        let attribute = attribute.to_lowercase();
        let attribute = attribute.trim_start_matches("!sample_");
        let channel = if attribute.ends_with("_ch2") { " (ch2)" } else { "" };
        if attribute.starts_with("characteristics") {
            // Some submitters put all their fields in one cell.
            let is_list =
                value.split(';').all(|field| field.contains(':') || field.trim().is_empty());
            for field in value.split(|character| character == ';' && is_list) {
                let (key, value) = field.split_once(':').unwrap_or(("characteristics", field));
                self.set_value(sample_index, &format!("{}{channel}", key.trim()), value);
            }
        } else if ["title", "source_name_ch1", "source_name_ch2", "platform_id"]
            .contains(&attribute)
        {
            self.set_value(sample_index, attribute.trim_end_matches("_ch1"), value);
        }
    }

    /// Stores `value` in the column `name`. Several values for one cell are joined by semicolons.
    pub fn set_value(&mut self, sample_index: usize, name: &str, value: &str) {
        if value.trim().is_empty() {
            return;
        }
        let column = *self.column_indices.entry(name.to_lowercase()).or_insert_with(|| {
            self.column_names.push(name.to_owned());
            self.column_names.len() - 1
        });
        match self.cells.entry((sample_index, column)).or_default() {
            cell if cell.is_empty() => cell.push_str(value.trim()),
            cell if cell != value.trim() => cell.extend(["; ", value.trim()]),
            _ => {}
        }
    }

    pub fn into_table(mut self, name: &str) -> Result<RawTable> {
        if self.is_empty() {
            return Err(Error::new("the file describes no samples", "Fetch it again from GEO."));
        }
        limits::check_shape(self.samples.len(), self.column_names.len(), limits::MAX_TABLE_CELLS)?;
        let build_row = |(sample_index, (id, line)): (usize, (String, usize))| {
            let take_cell = |column| self.cells.remove(&(sample_index, column)).unwrap_or_default();
            Row {
                line,
                cells: [id]
                    .into_iter()
                    .chain((0..self.column_names.len()).map(take_cell))
                    .collect(),
            }
        };
        let rows = self.samples.into_iter().enumerate().map(build_row).collect();
        let cells = ["geo_accession".to_owned()].into_iter().chain(self.column_names).collect();
        Ok(RawTable::new(name, Row { line: 1, cells }, rows))
    }
}
