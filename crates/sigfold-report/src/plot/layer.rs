//! The layers of an x-y plot.

use std::borrow::Borrow;

use super::{Color, groups::Groups};
use crate::collect::{collect_numbers, collect_strings};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    Points,
    Line,
    Band,
    Histogram,
    ErrorBars,
    Rug,
    CensorMarks,
}

/// One set of marks in an [`Xy`](super::Xy) plot. Layers of the same name share a colour and an
/// entry in the legend.
#[derive(Clone, Debug)]
pub struct Layer {
    pub(crate) mark: Mark,
    pub(crate) x: Vec<f64>,
    pub(crate) y: Vec<f64>,
    pub(crate) lower: Vec<f64>,
    pub(crate) upper: Vec<f64>,
    pub(crate) name: String,
    pub(crate) color: Option<Color>,
    pub(crate) is_dashed: bool,
    pub(crate) groups: Groups,
    pub(crate) tooltips: Vec<String>,
    pub(crate) labels: Vec<(usize, String)>,
}

impl Layer {
    /// Points. Where thousands overlap, those that would be hidden are not drawn.
    pub fn points(
        x: impl IntoIterator<Item: Borrow<f64>>,
        y: impl IntoIterator<Item: Borrow<f64>>,
    ) -> Self {
        Self {
            mark: Mark::Points,
            x: collect_numbers(x),
            y: collect_numbers(y),
            lower: Vec::new(),
            upper: Vec::new(),
            name: String::new(),
            color: None,
            is_dashed: false,
            groups: Groups::default(),
            tooltips: Vec::new(),
            labels: Vec::new(),
        }
    }

    /// A line through the points in the order given, broken at missing values.
    pub fn line(
        x: impl IntoIterator<Item: Borrow<f64>>,
        y: impl IntoIterator<Item: Borrow<f64>>,
    ) -> Self {
        Self { mark: Mark::Line, ..Self::points(x, y) }
    }

    /// The shaded area between two curves.
    pub fn band(
        x: impl IntoIterator<Item: Borrow<f64>>,
        lower: impl IntoIterator<Item: Borrow<f64>>,
        upper: impl IntoIterator<Item: Borrow<f64>>,
    ) -> Self {
        Self {
            mark: Mark::Band,
            lower: collect_numbers(lower),
            upper: collect_numbers(upper),
            ..Self::rug(x)
        }
    }

    /// Adjoining bars, with one more edge than heights.
    pub fn histogram(
        edges: impl IntoIterator<Item: Borrow<f64>>,
        heights: impl IntoIterator<Item: Borrow<f64>>,
    ) -> Self {
        Self { mark: Mark::Histogram, ..Self::points(edges, heights) }
    }

    /// Points with vertical intervals.
    pub fn error_bars(
        x: impl IntoIterator<Item: Borrow<f64>>,
        y: impl IntoIterator<Item: Borrow<f64>>,
        lower: impl IntoIterator<Item: Borrow<f64>>,
        upper: impl IntoIterator<Item: Borrow<f64>>,
    ) -> Self {
        Self { mark: Mark::ErrorBars, y: collect_numbers(y), ..Self::band(x, lower, upper) }
    }

    /// Ticks in a strip along the x axis.
    pub fn rug(x: impl IntoIterator<Item: Borrow<f64>>) -> Self {
        Self { mark: Mark::Rug, ..Self::points(x, [0.0; 0]) }
    }

    /// Names the layer in the legend.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }

    /// Fixes the colour.
    pub fn color(mut self, color: Color) -> Self {
        self.color = Some(color);
        self
    }

    /// Dashes a line.
    pub fn dashed(mut self) -> Self {
        self.is_dashed = true;
        self
    }

    /// Colours points by group, with one label per point. An empty label is drawn in grey.
    pub fn groups(mut self, labels: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.groups = Groups::new(labels);
        self
    }

    /// Names each point, for its tooltip and in the figure's data.
    pub fn tooltips(mut self, names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.tooltips = collect_strings(names);
        self
    }

    /// Draws text beside the points of the given indices. Put the most important first: a label
    /// without a free position is omitted.
    pub fn labels<T: AsRef<str>>(mut self, labels: impl IntoIterator<Item = (usize, T)>) -> Self {
        self.labels.extend(labels.into_iter().map(|(i, text)| (i, text.as_ref().to_owned())));
        self
    }
}
