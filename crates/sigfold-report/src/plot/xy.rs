//! The general x-y plot, alone and in a grid.

use super::{Layer, filter_non_empty, layer::Mark};
use crate::{Cell, Table, number::typeset_numbers};

#[derive(Clone, Debug, Default)]
pub(crate) struct Axis {
    pub label: String,
    pub is_log: bool,
    pub range: Option<(f64, f64)>,
    /// Whether ticks are only at integers.
    pub is_integer: bool,
    /// Values marked by a dashed line across the plot.
    pub references: Vec<f64>,
}

impl Axis {
    pub fn new(label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }
}

/// Layers on common axes, drawn in the order given.
#[derive(Clone, Debug, Default)]
pub struct Xy {
    pub(crate) x: Axis,
    pub(crate) y: Axis,
    pub(crate) layers: Vec<Layer>,
    pub(crate) title: String,
    pub(crate) annotations: Vec<String>,
    pub(crate) has_diagonal: bool,
    pub(crate) is_square: bool,
}

impl Xy {
    /// Creates an empty plot with labelled axes.
    pub fn new(x_label: impl Into<String>, y_label: impl Into<String>) -> Self {
        Self { x: Axis::new(x_label), y: Axis::new(y_label), ..Self::default() }
    }

    /// Adds a layer.
    pub fn layer(self, layer: Layer) -> Self {
        self.layers([layer])
    }

    /// Adds several layers.
    pub fn layers(mut self, layers: impl IntoIterator<Item = Layer>) -> Self {
        self.layers.extend(layers);
        self
    }

    /// Sets a title inside the drawing, as the panels of a [`Grid`] need.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.title = title.into();
        self
    }

    /// Adds a line of text, such as a correlation, in an empty corner.
    pub fn annotation(mut self, text: impl Into<String>) -> Self {
        self.annotations.push(typeset_numbers(&text.into()));
        self
    }

    /// Marks the line y = x. On a square plot, both axes then cover the same range.
    pub fn diagonal(mut self) -> Self {
        self.has_diagonal = true;
        self
    }

    /// Adds a horizontal reference line at `y`.
    pub fn horizontal(mut self, y: f64) -> Self {
        self.y.references.push(y);
        self
    }

    /// Adds a vertical reference line at `x`.
    pub fn vertical(mut self, x: f64) -> Self {
        self.x.references.push(x);
        self
    }

    /// Makes the x axis logarithmic.
    pub fn log_x(mut self) -> Self {
        self.x.is_log = true;
        self
    }

    /// Makes the y axis logarithmic.
    pub fn log_y(mut self) -> Self {
        self.y.is_log = true;
        self
    }

    /// Fixes the range of the x axis.
    pub fn x_range(mut self, min: f64, max: f64) -> Self {
        self.x.range = Some((min, max));
        self
    }

    /// Makes the x axis an integer axis from 0 to `max_count`.
    pub fn x_counts(mut self, max_count: usize) -> Self {
        self.x.is_integer = true;
        self.x_range(-0.4, max_count as f64 + 0.4)
    }

    /// Fixes the range of the y axis.
    pub fn y_range(mut self, min: f64, max: f64) -> Self {
        self.y.range = Some((min, max));
        self
    }

    /// Makes both axes equally long.
    pub fn square(mut self) -> Self {
        self.is_square = true;
        self
    }

    pub(super) fn fill_table(&self, table: Table) -> Table {
        fill_panels(std::slice::from_ref(self), table)
    }
}

/// Small x-y plots in rows, with one legend. Each has its own axes.
#[derive(Clone, Debug)]
pub struct Grid {
    pub(crate) panels: Vec<Xy>,
    pub(crate) columns: Option<usize>,
}

impl Grid {
    /// Creates a grid of `panels`, which should each have a [title](Xy::title).
    pub fn new(panels: impl IntoIterator<Item = Xy>) -> Self {
        Self { panels: panels.into_iter().collect(), columns: None }
    }

    /// Fixes the number of panels in a row, at most four.
    pub fn columns(mut self, columns: usize) -> Self {
        self.columns = Some(columns);
        self
    }

    pub(super) fn fill_table(&self, table: Table) -> Table {
        fill_panels(&self.panels, table)
    }
}

fn fill_panels(panels: &[Xy], table: Table) -> Table {
    let mut table = table.header(["panel", "series", "name", "x", "x_end", "y", "lower", "upper"]);
    for panel in panels {
        for layer in &panel.layers {
            let is_binned = layer.mark == Mark::Histogram;
            for i in 0..layer.x.len().saturating_sub(is_binned.into()) {
                table.push_row([
                    Cell::from(filter_non_empty(&panel.title)),
                    layer.groups.get_name(i).or(filter_non_empty(&layer.name)).into(),
                    layer.tooltips.get(i).into(),
                    layer.x[i].into(),
                    is_binned.then(|| layer.x[i + 1]).into(),
                    layer.y.get(i).into(),
                    layer.lower.get(i).into(),
                    layer.upper.get(i).into(),
                ]);
            }
        }
    }
    table.drop_empty_columns()
}
