use sigfold_report::{Bars, Figure, Format, Report};

use crate::UNESCAPED_TEXT;

/// Exports a bar chart, one journal column wide, with one named bar.
fn export_bar_chart(name: &str, format: Format) -> Vec<u8> {
    let mut report = Report::new("Title");
    report.push(Figure::new("bars", "Bars", Bars::new("", [name]).series("", [1.0])));
    let (files, mut bytes) = (report.render_files_with_formats(&[format, format]), Vec::new());
    assert_eq!(files.len(), 3);
    let path = format!("figures/bars.{}", format.extension());
    files.iter().find(|file| file.path() == path).unwrap().write_to(&mut bytes).unwrap();
    bytes
}

#[test]
fn a_png_is_89_mm_wide_at_600_dots_to_the_inch_and_shows_its_text() {
    let export_and_decode = |name| {
        let bytes = std::io::Cursor::new(export_bar_chart(name, Format::Png));
        let mut reader = png::Decoder::new(bytes).read_info().unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        reader.next_frame(&mut pixels).unwrap();
        let dark_pixel_count =
            pixels.chunks(3).filter(|pixel| pixel.iter().all(|&level| level < 60)).count();
        (
            f64::from(reader.info().width),
            f64::from(reader.info().pixel_dims.unwrap().xppu),
            dark_pixel_count,
        )
    };
    let ((width, dots_per_metre, dark_pixel_count), blank) =
        (export_and_decode("ΔΩЖ"), export_and_decode(""));
    assert_eq!((1000.0 * width / dots_per_metre).round(), 89.0);
    assert_eq!((dots_per_metre * 0.0254).floor(), 600.0);
    assert!(dark_pixel_count > blank.2 + 500, "{dark_pixel_count} against {}", blank.2);
}

#[test]
fn a_pdf_is_89_mm_wide_embeds_its_font_and_is_deterministic() {
    let bytes = export_bar_chart(UNESCAPED_TEXT, Format::Pdf);
    assert!(bytes.starts_with(b"%PDF") && bytes == export_bar_chart(UNESCAPED_TEXT, Format::Pdf));
    let text = String::from_utf8_lossy(&export_bar_chart("TP53", Format::Pdf)).into_owned();
    // 89 mm are 252 points.
    assert!(text.contains("[0 0 252 ") && text.contains("/FontFile"), "{text}");
}
