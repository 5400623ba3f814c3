//! Tables and figures with the stems of their files.

use std::borrow::Cow;

use crate::{Figure, Table, draw::Drawing};

/// The maximum number of cells of a table that is embedded in the page for download.
const MAX_EMBEDDED_CELLS: usize = 30_000;

/// A table with the stem of its file.
#[derive(Clone)]
pub(crate) struct NamedTable<'a> {
    pub stem: String,
    pub table: Cow<'a, Table>,
}

impl NamedTable<'_> {
    pub fn format_path(&self) -> String {
        format!("tables/{}.tsv", self.stem)
    }

    pub fn can_embed(&self) -> bool {
        self.table.row_count() * self.table.columns().len() <= MAX_EMBEDDED_CELLS
    }
}

/// A figure with its drawing and its data.
pub(crate) struct DrawnFigure<'a> {
    pub stem: String,
    pub figure: &'a Figure,
    pub drawing: Drawing,
    pub data: NamedTable<'a>,
}
