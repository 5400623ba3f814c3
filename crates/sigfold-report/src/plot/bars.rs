//! Horizontal bars.

use std::borrow::Borrow;

use super::{Color, filter_non_empty, xy::Axis};
use crate::{
    Table,
    collect::{collect_numbers, collect_strings},
    row,
};

#[derive(Clone, Debug, Default)]
pub(crate) struct Series {
    pub name: String,
    pub values: Vec<f64>,
    pub lower: Vec<f64>,
    pub upper: Vec<f64>,
    pub color: Option<Color>,
}

/// Horizontal bars from zero. A single series with negative values is coloured by sign.
#[derive(Clone, Debug)]
pub struct Bars {
    pub(crate) axis: Axis,
    pub(crate) categories: Vec<String>,
    pub(crate) series: Vec<Series>,
    pub(crate) is_stacked: bool,
}

impl Bars {
    /// Creates an empty plot from its axis `label` and its `categories` from top to bottom.
    pub fn new(label: impl Into<String>, categories: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let (axis, categories) = (Axis::new(label), collect_strings(categories));
        Self { axis, categories, series: Vec::new(), is_stacked: false }
    }

    /// Adds one value per category. An empty name keeps the series out of the legend.
    pub fn series(
        mut self,
        name: impl Into<String>,
        values: impl IntoIterator<Item: Borrow<f64>>,
    ) -> Self {
        self.series.push(Series {
            name: name.into(),
            values: collect_numbers(values),
            ..Series::default()
        });
        self
    }

    /// Adds intervals to the last series. Stacked bars do not show them.
    pub fn intervals(
        mut self,
        lower: impl IntoIterator<Item: Borrow<f64>>,
        upper: impl IntoIterator<Item: Borrow<f64>>,
    ) -> Self {
        if let Some(series) = self.series.last_mut() {
            (series.lower, series.upper) = (collect_numbers(lower), collect_numbers(upper));
        }
        self
    }

    /// Fixes the colour of the last series.
    pub fn color(mut self, color: Color) -> Self {
        if let Some(series) = self.series.last_mut() {
            series.color = Some(color);
        }
        self
    }

    /// Stacks the series, which are otherwise side by side.
    pub fn stacked(mut self) -> Self {
        self.is_stacked = true;
        self
    }

    /// Adds a reference line at `value`, such as the chance level.
    pub fn reference(mut self, value: f64) -> Self {
        self.axis.references.push(value);
        self
    }

    pub(super) fn fill_table(&self, table: Table) -> Table {
        let rows = self.series.iter().flat_map(|series| {
            self.categories.iter().enumerate().map(move |(i, category)| {
                let Series { name, values, lower, upper, .. } = series;
                row![category, filter_non_empty(name), values.get(i), lower.get(i), upper.get(i)]
            })
        });
        table
            .header(["category", "series", "value", "lower", "upper"])
            .rows(rows)
            .drop_empty_columns()
    }
}
