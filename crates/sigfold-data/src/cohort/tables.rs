//! The sample tables and the panel, before and while they are joined to the samples.

use std::path::PathBuf;

use super::{DesignSettings, routes::find_join};
use crate::{ReadContext, Result, Table, read::RawTable};

/// The files of a design, read but not yet joined.
pub struct Tables {
    samples: Vec<RawTable>,
    panel: Option<RawTable>,
}

impl Tables {
    /// Lists the cells that are likely to be sample ids.
    pub fn list_candidate_ids(&self) -> Vec<String> {
        let grids = self.samples.iter().chain(&self.panel);
        // A panel often has a row per drug.
        let header_ids = self.panel.iter().flat_map(|grid| grid.header.cells.iter().cloned());
        grids.flat_map(|grid| grid.iter_column(0)).map(str::to_owned).chain(header_ids).collect()
    }

    /// Whether any table has a column of this name.
    pub fn has_column(&self, column: &str) -> bool {
        let mut grids = self.samples.iter().chain(&self.panel);
        grids.any(|grid| crate::table::find_name(&grid.header.cells, column).is_some())
    }

    /// Returns the sample table and the panel of `samples`. A table may need a join key from
    /// another, so those that match no sample are deferred until the others are joined.
    pub fn join(
        self,
        samples: &[String],
        patient: Option<&str>,
        context: &mut ReadContext,
    ) -> Result<(Table, Table)> {
        let (mut table, mut panel) = (Table::new(samples), Table::new(samples));
        let add_ids = |grid| Table::add_positional_ids(grid, context);
        let mut pending: Vec<RawTable> =
            self.samples.into_iter().map(add_ids).collect::<Result<_>>()?;
        while !pending.is_empty() {
            let (index, join) = find_join(&pending, &table, patient, context)?;
            join.apply(pending.remove(index), &mut table, &mut context.diagnostics)?;
        }
        if let Some(grid) = self.panel {
            let grid = Table::add_positional_ids(grid, context)?;
            let (_, join) = find_join(std::slice::from_ref(&grid), &table, patient, context)?;
            join.apply(grid, &mut panel, &mut context.diagnostics)?;
        }
        Ok((table, panel))
    }
}

impl Table {
    /// Reads tables of samples, and joins them to `samples`.
    pub fn read(paths: &[PathBuf], samples: &[String], context: &mut ReadContext) -> Result<Self> {
        let mut settings = DesignSettings::default();
        settings.tables.samples = paths.to_vec();
        Ok(settings.read_tables(context)?.join(samples, None, context)?.0)
    }
}

impl DesignSettings {
    /// Reads the sample tables and the panel.
    pub fn read_tables(&self, context: &mut ReadContext) -> Result<Tables> {
        let samples = self
            .tables
            .samples
            .iter()
            .map(|path| RawTable::read(path, context))
            .collect::<Result<_>>()?;
        let panel = self.panel.as_ref().map(|path| RawTable::read(path, context)).transpose()?;
        Ok(Tables { samples, panel })
    }
}
