//! Box plots with their points.

use std::borrow::Borrow;

use super::{Color, xy::Axis};
use crate::{
    Table,
    collect::{collect_numbers, collect_strings},
    number::typeset_numbers,
    row,
};

#[derive(Clone, Debug, Default)]
pub(crate) struct Group {
    pub name: String,
    pub values: Vec<f64>,
    pub tooltips: Vec<String>,
    pub color: Option<Color>,
}

/// Box plots with jittered points. Boxes span the quartiles (type 7, as in R's `quantile`), and
/// whiskers reach the last value within 1.5 times that span.
#[derive(Clone, Debug)]
pub struct Boxes {
    pub(crate) x_label: String,
    pub(crate) y: Axis,
    pub(crate) groups: Vec<Group>,
    pub(crate) annotations: Vec<String>,
}

impl Boxes {
    /// Creates an empty plot from the axis labels of the groups and of the values.
    pub fn new(x_label: impl Into<String>, y_label: impl Into<String>) -> Self {
        let (x_label, y) = (x_label.into(), Axis::new(y_label));
        Self { x_label, y, groups: Vec::new(), annotations: Vec::new() }
    }

    /// Adds the values of one group.
    pub fn group(
        mut self,
        name: impl Into<String>,
        values: impl IntoIterator<Item: Borrow<f64>>,
    ) -> Self {
        self.groups.push(Group {
            name: name.into(),
            values: collect_numbers(values),
            ..Group::default()
        });
        self
    }

    /// Names each point of the last group.
    pub fn tooltips(mut self, names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        if let Some(group) = self.groups.last_mut() {
            group.tooltips = collect_strings(names);
        }
        self
    }

    /// Fixes the colour of the last group.
    pub fn color(mut self, color: Color) -> Self {
        if let Some(group) = self.groups.last_mut() {
            group.color = Some(color);
        }
        self
    }

    /// Adds a reference line at `value`, such as a cut-off.
    pub fn reference(mut self, value: f64) -> Self {
        self.y.references.push(value);
        self
    }

    /// Adds a line of text, such as a test result, above the boxes.
    pub fn annotation(mut self, text: impl Into<String>) -> Self {
        self.annotations.push(typeset_numbers(&text.into()));
        self
    }

    pub(super) fn fill_table(&self, table: Table) -> Table {
        let rows = self.groups.iter().flat_map(|group| {
            let values = group.values.iter().enumerate();
            values.map(move |(i, value)| row![&group.name, group.tooltips.get(i), value])
        });
        table.header(["group", "name", "value"]).rows(rows).drop_empty_columns()
    }
}
