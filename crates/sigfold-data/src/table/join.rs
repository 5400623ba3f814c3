//! Joins a file to the samples by id.

use std::{collections::HashMap, sync::Arc};

use super::{Cell, Column, Table, row_matching::RowMatches};
use crate::{
    Diagnostics, EntityKind, Error, ReadContext, Result,
    barcode::Barcode,
    cell::{find_decoding_error, is_missing},
    format_truncated_list,
    names::normalise_key,
    read::{Format, RawTable},
};

/// Keys of the standard names for a column of patients.
pub(super) const PATIENT_NAMES: [&str; 11] = [
    "patient",
    "patientid",
    "subject",
    "subjectid",
    "donor",
    "donorid",
    "caseid",
    "participant",
    "participantid",
    "individual",
    "bcrpatientbarcode",
];

impl Table {
    /// Finds the column of patients: `column_name`, or else one with a standard name.
    pub fn find_patient_column(&self, column_name: Option<&str>) -> Option<&Column> {
        match column_name {
            Some(name) => self.find_column(name),
            None => (PATIENT_NAMES.iter()).find_map(|name_key| {
                self.columns.iter().find(|column| normalise_key(&column.name) == *name_key)
            }),
        }
    }

    /// Lists each sample's TCGA or TARGET barcode: its id or, where the ids are e.g. file names,
    /// its cell in the column that holds the barcodes of samples.
    pub fn list_barcodes(&self) -> Vec<String> {
        let is_barcode = |id: &str| Barcode::parse(id).is_some_and(|id| id.sample_type.is_some());
        let has_barcodes = |column: &&Column| {
            column.conflict.is_none()
                && column.labels().flatten().next().is_some()
                && column.labels().flatten().all(is_barcode)
        };
        match self.columns.iter().find(has_barcodes) {
            Some(column) if !self.samples.iter().any(|id| Barcode::parse(id).is_some()) => {
                column.list_ids()
            }
            _ => self.samples.clone(),
        }
    }

    /// Adds the columns of a file. Its id column is the one that matches most samples, by sample id
    /// or by `patients`; a table with a column per sample is transposed first.
    pub fn join(
        &mut self,
        grid: RawTable,
        patients: Option<&[String]>,
        context: &mut ReadContext,
    ) -> Result<()> {
        let grid = Self::add_positional_ids(grid, context)?;
        let matches = (RowMatches::find(&grid, &self.samples))
            .or_else(|| RowMatches::find(&grid, patients?))
            .ok_or_else(|| self.create_no_match_error(&grid))?;
        self.add_columns(grid, &matches, &mut context.diagnostics)
    }

    /// Adds the columns of a file whose rows have been matched to the samples.
    pub(crate) fn add_columns(
        &mut self,
        grid: RawTable,
        matches: &RowMatches,
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        matches.check_id_column(&grid)?;
        let grid = Arc::new(if matches.is_transposed { grid.transpose() } else { grid });
        let RowMatches { id_column, ids, rows, .. } = matches;
        for (id, rows) in ids.iter().zip(rows) {
            for &row in rows {
                diagnostics.record_renamed(
                    EntityKind::Sample,
                    &grid.rows[row].cells[*id_column],
                    id,
                );
            }
        }
        for id in matches.list_unused_ids(&grid) {
            diagnostics.record_dropped(
                EntityKind::Sample,
                id,
                format!("in {} but without expression", grid.name),
            );
        }
        let is_skipped =
            |(rows, is_secondary): (&Vec<usize>, bool)| rows.is_empty() && is_secondary;
        if rows.iter().zip(Barcode::flag_secondary(ids)).any(is_skipped) {
            diagnostics.add_note(format!("{}: a patient's row goes to one tumour sample, the primary if there is one, and not to normal tissue.", grid.name));
        }
        let mut column_indices: HashMap<String, usize> = (self.columns.iter().enumerate().rev())
            .map(|(index, column)| (column.name.to_lowercase(), index))
            .collect();
        for (column, name) in
            grid.header.cells.iter().enumerate().filter(|entry| !entry.1.is_empty())
        {
            let target_index = *column_indices.entry(name.to_lowercase()).or_insert_with(|| {
                let (cells, is_id_column) = (vec![None; self.samples.len()], column == *id_column);
                self.columns.push(Column { is_id_column, ..Column::new(name, cells) });
                self.columns.len() - 1
            });
            self.merge_column(&grid, column, target_index, rows);
        }
        Ok(())
    }

    /// Gives a CLS table the ids of the one expression file that has as many samples.
    pub(crate) fn add_positional_ids(
        mut grid: RawTable,
        context: &mut ReadContext,
    ) -> Result<RawTable> {
        if grid.format != Format::Cls {
            return Ok(grid);
        }
        let mut orders =
            context.sources.sample_orders.iter().filter(|ids| ids.len() == grid.rows.len());
        let (Some(ids), None) = (orders.next(), orders.next()) else {
            let problem = format!(
                "its {} labels have no ids, and do not fit the samples of exactly one expression file",
                grid.rows.len()
            );
            return Err(Error::new(problem, "Give a table with a column of sample ids.")
                .with_location(&grid.name));
        };
        grid.header.cells.insert(0, "sample".to_owned());
        grid.rows.iter_mut().zip(ids).for_each(|(row, id)| row.cells.insert(0, id.clone()));
        context.diagnostics.add_note(format!(
            "{}: the labels are taken in the order of the expression file.",
            grid.name
        ));
        Ok(grid)
    }

    /// Fills the table's column at `target_index`, which an earlier file may have partly filled.
    fn merge_column(
        &mut self,
        grid: &Arc<RawTable>,
        column: usize,
        target_index: usize,
        rows: &[Vec<usize>],
    ) {
        let target = &mut self.columns[target_index];
        for (sample, rows) in rows.iter().enumerate() {
            for &row in rows.iter().filter(|&&row| !is_missing(&grid.rows[row].cells[column])) {
                let cell = Cell::FromFile { grid: Arc::clone(grid), row, column };
                if let Some(error) = find_decoding_error(cell.text()) {
                    target.conflict.get_or_insert_with(|| {
                        error.with_location(grid.format_location(row, column))
                    });
                }
                let Some(earlier) = &target.cells[sample] else {
                    target.cells[sample] = Some(cell);
                    continue;
                };
                target.extra_cells.entry(sample).or_default().push(cell.clone());
                let is_consistent = earlier.text().eq_ignore_ascii_case(cell.text())
                    || earlier.parse_number().is_ok_and(|number| cell.parse_number() == Ok(number));
                if let (false, Cell::FromFile { grid: other_grid, row: other_row, .. }) =
                    (is_consistent, earlier)
                {
                    let problem = format!(
                        "sample `{}` has `{}` here but `{}` in {}, line {}",
                        self.samples[sample],
                        cell.text(),
                        earlier.text(),
                        other_grid.name,
                        other_grid.rows[*other_row].line
                    );
                    let hint = "Keep one row for each sample, or rename one of the columns.";
                    let conflict =
                        Error::new(problem, hint).with_location(grid.format_location(row, column));
                    target.conflict.get_or_insert(conflict);
                }
            }
        }
    }

    pub(crate) fn create_no_match_error(&self, grid: &RawTable) -> Error {
        if grid.rows.is_empty() {
            let hint = "Give a table with a row for each sample.";
            return Error::new("there is nothing under the header", hint).with_location(&grid.name);
        }
        let problem = format!(
            "no id matches a sample of the expression: the table has {}, the expression has {}",
            format_truncated_list(grid.iter_column(0), 3),
            format_truncated_list(&self.samples, 3)
        );
        let hint = "Use the same ids in both files; if the expression was read the wrong way \
            round, use --samples-in.";
        Error::new(problem, hint).with_location(&grid.name)
    }
}
