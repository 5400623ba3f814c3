//! A plot with its accompanying text.

use crate::{Plot, Table, draw};

/// A plot with its title, caption and a line on how to read it.
#[derive(Clone, Debug)]
pub struct Figure {
    /// The stem of the file name, before it is made safe and unique.
    pub name: String,
    /// The title, which the page shows above the plot. It is not part of the SVG.
    pub title: String,
    /// The description of the plotted data.
    pub caption: String,
    /// Guidance on interpreting the plot.
    pub how_to_read: String,
    /// The plot.
    pub plot: Plot,
    pub(crate) data_table_name: Option<String>,
}

impl Figure {
    /// Creates a figure of any kind of plot.
    pub fn new(name: impl Into<String>, title: impl Into<String>, plot: impl Into<Plot>) -> Self {
        Self {
            name: name.into(),
            title: title.into(),
            caption: String::new(),
            how_to_read: String::new(),
            plot: plot.into(),
            data_table_name: None,
        }
    }

    /// Sets the caption.
    pub fn caption(mut self, caption: impl Into<String>) -> Self {
        self.caption = caption.into();
        self
    }

    /// Sets the line on how to read the figure.
    pub fn how_to_read(mut self, advice: impl Into<String>) -> Self {
        self.how_to_read = advice.into();
        self
    }

    /// Names a table of the report that already holds the plotted values, to be offered for
    /// download instead of a second copy.
    pub fn data_in(mut self, table: impl Into<String>) -> Self {
        self.data_table_name = Some(table.into());
        self
    }

    /// Returns all plotted values, even where the drawing is downsampled.
    pub fn to_table(&self) -> Table {
        self.plot.fill_table(Table::new(format!("{}_data", self.name), &self.title))
    }

    /// Draws the plot as an SVG document that relies on an installed font with Arial's widths.
    pub fn to_svg(&self) -> String {
        draw::draw_plot(&self.plot).svg
    }

    /// Draws the plot as an SVG document with its font embedded, as in `figures/NAME.svg`.
    pub fn to_standalone_svg(&self) -> String {
        draw::draw_plot(&self.plot).into_standalone_svg()
    }
}
