//! Parses the SVG of a figure for conversion.

use std::{
    io,
    sync::{Arc, LazyLock},
};

use resvg::usvg::{Options, Tree, fontdb::Database};

use crate::typeface::Weight;

pub const CSS_PIXELS_PER_INCH: f32 = 96.0;

/// Liberation Sans has the widths of Arial, by which figures are laid out. The system fonts
/// supply the scripts that it lacks.
static FONTS: LazyLock<Arc<Database>> = LazyLock::new(|| {
    let mut fonts = Database::new();
    for weight in Weight::ALL {
        fonts.load_font_data(weight.font_file().to_vec());
    }
    fonts.load_system_fonts();
    Arc::new(fonts)
});

pub fn parse_tree(svg: &str) -> io::Result<Tree> {
    let options = Options { fontdb: FONTS.clone(), ..Options::default() };
    Tree::from_str(svg, &options).map_err(io::Error::other)
}
