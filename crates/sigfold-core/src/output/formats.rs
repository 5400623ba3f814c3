//! The requested formats of figures.

use sigfold_report::Format;

use crate::{Error, Result};

/// Parses comma-separated `lists` such as `pdf,png`. `svg` is always written, and adds no format.
pub fn parse_figure_formats(lists: &[String]) -> Result<Vec<Format>> {
    let names = lists.iter().flat_map(|list| list.split(',')).map(str::trim);
    let parse_format = |name: &str| {
        let mut formats = Format::ALL.into_iter();
        let format = formats
            .find(|format| name.eq_ignore_ascii_case(format.extension()))
            .ok_or_else(|| {
                Error::input(
                    "--figures",
                    format!("`{name}` is not a format"),
                    "Give pdf, png or both.",
                )
            })?;
        format.check_enabled().map_err(|error| {
            Error::input(
                "--figures",
                error.to_string(),
                "Enable the feature, or use the SVG files.",
            )
        })?;
        Ok(format)
    };
    names.filter(|name| !name.eq_ignore_ascii_case("svg")).map(parse_format).collect()
}
