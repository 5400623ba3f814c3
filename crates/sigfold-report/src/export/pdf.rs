//! Converts a figure to PDF.

use std::io;

use krilla::{Document, geom::Size, page::PageSettings};
use krilla_svg::{SurfaceExt, SvgSettings};
use resvg::usvg::Tree;

use super::svg::CSS_PIXELS_PER_INCH;

const POINTS_PER_INCH: f32 = 72.0;

pub fn render_pdf(tree: &Tree) -> io::Result<Vec<u8>> {
    let scale = POINTS_PER_INCH / CSS_PIXELS_PER_INCH;
    let size = Size::from_wh(tree.size().width() * scale, tree.size().height() * scale)
        .expect("the size of a tree is positive");
    let mut document = Document::new();
    let mut page = document.start_page_with(PageSettings::new(size));
    let mut surface = page.surface();
    surface.draw_svg(tree, size, SvgSettings::default());
    surface.finish();
    page.finish();
    document.finish().map_err(|error| io::Error::other(format!("{error:?}")))
}
