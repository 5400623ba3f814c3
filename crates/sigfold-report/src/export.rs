//! Figures as PDF and PNG, converted from their SVG at its printed size.

#[cfg(feature = "pdf")]
mod pdf;
#[cfg(feature = "png")]
mod png;
#[cfg(any(feature = "pdf", feature = "png"))]
mod svg;

use std::io::{self, Write};

/// Converts an SVG document to the bytes of another format.
type Converter = fn(&str) -> io::Result<Vec<u8>>;

/// A file format in which a figure can be saved, besides SVG.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Vector graphics, with selectable text in an embedded font.
    Pdf,
    /// A raster image at 600 dpi.
    Png,
}

impl Format {
    /// Every format.
    pub const ALL: [Self; 2] = [Self::Pdf, Self::Png];

    /// The file extension, which is also the name of the format.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Pdf => "pdf",
            Self::Png => "png",
        }
    }

    /// Checks that the Cargo feature of this format, `pdf` or `png`, is enabled.
    pub fn check_enabled(self) -> io::Result<()> {
        self.get_converter().map(drop)
    }

    pub(crate) fn write(self, svg: &str, mut writer: impl Write) -> io::Result<()> {
        writer.write_all(&self.get_converter()?(svg)?)
    }

    fn get_converter(self) -> io::Result<Converter> {
        match self {
            #[cfg(feature = "pdf")]
            Self::Pdf => Ok(|text| pdf::render_pdf(&svg::parse_tree(text)?)),
            #[cfg(feature = "png")]
            Self::Png => Ok(|text| png::render_png(&svg::parse_tree(text)?)),
            #[allow(unreachable_patterns, reason = "reachable only if a feature is disabled")]
            _ => {
                let message = format!("this build lacks the Cargo feature `{}`", self.extension());
                Err(io::Error::new(io::ErrorKind::Unsupported, message))
            }
        }
    }
}
