//! Estimates with intervals, beside columns of text.

use super::xy::Axis;
use crate::{Color, Table, collect::collect_strings};

#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub texts: Vec<String>,
    pub estimate: f64,
    pub lower: f64,
    pub upper: f64,
    pub is_pooled: bool,
    pub color: Color,
}

/// A forest plot. The first text column is left of the intervals, the others right of them.
#[derive(Clone, Debug)]
pub struct Forest {
    pub(crate) axis: Axis,
    pub(crate) header: Vec<String>,
    pub(crate) rows: Vec<Row>,
}

impl Forest {
    /// Creates an empty plot from its axis `label` and the `header` of its text columns.
    pub fn new(label: impl Into<String>, header: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self { axis: Axis::new(label), header: collect_strings(header), rows: Vec::new() }
    }

    /// Adds a row with one text per column. A row without an estimate shows only its text.
    pub fn row(
        mut self,
        texts: impl IntoIterator<Item: AsRef<str>>,
        estimate: f64,
        lower: f64,
        upper: f64,
    ) -> Self {
        let (texts, color) = (collect_strings(texts), Color::Series(0));
        self.rows.push(Row { texts, estimate, lower, upper, is_pooled: false, color });
        self
    }

    /// Marks the last row as a pooled estimate: bold, with a diamond.
    pub fn pooled(mut self) -> Self {
        if let Some(row) = self.rows.last_mut() {
            row.is_pooled = true;
        }
        self
    }

    /// Sets the colour of the last row's mark.
    pub fn color(mut self, color: Color) -> Self {
        if let Some(row) = self.rows.last_mut() {
            row.color = color;
        }
        self
    }

    /// Adds a reference line at `value`, the value of no effect.
    pub fn reference(mut self, value: f64) -> Self {
        self.axis.references.push(value);
        self
    }

    /// Makes the axis logarithmic, as is appropriate for ratios.
    pub fn log(mut self) -> Self {
        self.axis.is_log = true;
        self
    }

    /// Fixes the range of the axis. Intervals that exceed it end in an arrow.
    pub fn range(mut self, min: f64, max: f64) -> Self {
        self.axis.range = Some((min, max));
        self
    }

    pub(super) fn fill_table(&self, mut table: Table) -> Table {
        for (i, name) in self.header.iter().enumerate() {
            table = table.column(name, self.rows.iter().map(|row| row.texts.get(i)));
        }
        table
            .numbers("estimate", self.rows.iter().map(|row| row.estimate))
            .numbers("lower", self.rows.iter().map(|row| row.lower))
            .numbers("upper", self.rows.iter().map(|row| row.upper))
    }
}
