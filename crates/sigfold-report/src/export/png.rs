//! Converts a figure to PNG.

use std::io;

use resvg::{
    tiny_skia::{Color, Pixmap, Transform},
    usvg::Tree,
};

use super::svg::CSS_PIXELS_PER_INCH;

/// The resolution that journals require for figures that mix lines, text and areas.
const DOTS_PER_INCH: f32 = 600.0;

const INCHES_PER_METRE: f32 = 1.0 / 0.0254;

pub fn render_png(tree: &Tree) -> io::Result<Vec<u8>> {
    let scale = DOTS_PER_INCH / CSS_PIXELS_PER_INCH;
    let [width, height] =
        [tree.size().width(), tree.size().height()].map(|side| (side * scale).round() as u32);
    let mut pixels = Pixmap::new(width, height).ok_or(io::ErrorKind::FileTooLarge)?;
    pixels.fill(Color::WHITE);
    resvg::render(tree, Transform::from_scale(scale, scale), &mut pixels.as_mut());

    // Submission systems check the resolution, and some reject an alpha channel.
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    let dots_per_metre = (DOTS_PER_INCH * INCHES_PER_METRE).ceil() as u32;
    encoder.set_pixel_dims(Some(png::PixelDimensions {
        xppu: dots_per_metre,
        yppu: dots_per_metre,
        unit: png::Unit::Meter,
    }));
    encoder.set_color(png::ColorType::Rgb);
    let mut colors = Vec::with_capacity(pixels.pixels().len() * 3);
    for pixel in pixels.data().as_chunks::<4>().0 {
        colors.extend_from_slice(&pixel[..3]);
    }
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&colors)?;
    writer.finish()?;
    Ok(bytes)
}
