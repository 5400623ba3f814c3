//! A scene under construction.

use kuva::{
    backend::svg::SvgBackend,
    render::{
        color::Color,
        render::{PathData, Primitive, Scene, TextAnchor, TextSpan},
    },
};

use super::{
    Drawing, MARGIN,
    font::{Font, LINE_HEIGHT},
    geometry::{Path, Point},
    palette::{FOREGROUND, MUTED, Rgb},
};
use crate::{
    number::TIMES_TEN,
    sanitise::sanitise_line,
    typeface::{CharacterSet, FONT_FAMILIES, Weight},
};

#[derive(Clone, Copy, Debug)]
pub(super) struct StrokeStyle {
    pub color: Rgb,
    pub width: f64,
    pub is_dashed: bool,
}

pub(super) const AXIS_STROKE: StrokeStyle = StrokeStyle::new_solid(FOREGROUND, 0.75);
pub(super) const REFERENCE_STROKE: StrokeStyle =
    StrokeStyle { color: MUTED, width: 0.75, is_dashed: true };

impl StrokeStyle {
    pub const fn new_solid(color: Rgb, width: f64) -> Self {
        Self { color, width, is_dashed: false }
    }
}

pub(super) struct Canvas {
    pub width: f64,
    /// The y coordinate of the next part of the figure; finally, the bottom of the figure.
    pub cursor: f64,
    elements: Vec<Primitive>,
}

impl Canvas {
    pub fn new(width: f64) -> Self {
        Self { width, cursor: MARGIN, elements: Vec::new() }
    }

    /// Creates an empty canvas of `width`, to be [inserted](Self::insert_subcanvas) into another.
    pub fn new_subcanvas(width: f64) -> Self {
        Self { cursor: 0.0, ..Self::new(width) }
    }

    pub fn insert_subcanvas(&mut self, subcanvas: Self, (x, y): Point) {
        let transform = format!("translate({x:.1} {y:.1})");
        self.draw_group(Some(transform), None, |canvas| canvas.elements.extend(subcanvas.elements));
    }

    /// Inserts `subcanvas` at the cursor, and advances the cursor.
    pub fn append(&mut self, subcanvas: Self) {
        let top = self.cursor;
        self.cursor += subcanvas.cursor;
        self.insert_subcanvas(subcanvas, (0.0, top));
    }

    pub fn stroke_path(&mut self, path: &Path, stroke_style: StrokeStyle) {
        let dashes = stroke_style.is_dashed.then(|| "4 3".into());
        self.push_path(path, |data| PathData {
            stroke: stroke_style.color.into(),
            stroke_width: stroke_style.width,
            stroke_dasharray: dashes,
            ..data
        });
    }

    pub fn draw_line(&mut self, points: &[Point], stroke_style: StrokeStyle) {
        self.stroke_path(Path::default().add_line(points), stroke_style);
    }

    pub fn fill_path(&mut self, path: &Path, color: Rgb, opacity: f64) {
        let opacity = (opacity < 1.0).then_some(opacity);
        self.push_path(path, |data| PathData { fill: Some(color.into()), opacity, ..data });
    }

    /// Writes one line, centred vertically on the point.
    pub fn draw_text(&mut self, (x, y): Point, text: &str, font: Font) {
        let full_text = sanitise_line(text);
        if full_text.is_empty() {
            return;
        }
        let is_fitting = font.can_fit(&full_text);
        // Arial has no superscript minus sign, so an exponent is a separate, smaller text element.
        if let Some((before, after)) = full_text.split_once(TIMES_TEN)
            && is_fitting
            && !font.is_rotated
            && matches!(font.anchor, TextAnchor::Start)
        {
            let base = format!("{before}{}", TIMES_TEN.trim_end_matches('^'));
            let rest = after.trim_start_matches(|c: char| c == '−' || c.is_ascii_digit());
            let (exponent, exponent_font) =
                (&after[..after.len() - rest.len()], Font { size: 7, ..font });
            let exponent_x = x + font.measure_width(&base);
            self.draw_text((x, y), &base, font);
            self.draw_text((exponent_x, y - 2.5), exponent, exponent_font);
            return self.draw_text(
                (exponent_x + exponent_font.measure_width(exponent), y),
                &rest.replacen(' ', "\u{a0}", 1),
                font,
            );
        }
        let shown = if is_fitting { full_text.clone() } else { font.elide_middle(&full_text) };
        // Rich text, because plain text between dollar signs would be set as mathematics. Quarter
        // pixels are the fractions that kuva prints without a tail of rounding error.
        let round_to_quarter = |value: f64| (value * 4.0).round() / 4.0;
        let text = Primitive::RichText {
            x: round_to_quarter(x),
            y: round_to_quarter(y + 0.35 * f64::from(font.size)),
            spans: vec![TextSpan {
                bold: matches!(font.weight, Weight::Bold),
                ..TextSpan::plain(shown)
            }],
            size: font.size,
            anchor: font.anchor,
            color: None,
        };
        let rotation = font.is_rotated.then(|| format!("rotate(-90 {x:.2} {y:.2})"));
        self.draw_with_tooltip(if is_fitting { "" } else { &full_text }, |canvas| {
            canvas.draw_group(rotation, None, |canvas| canvas.elements.push(text));
        });
    }

    /// Draws `text` at the cursor, wrapped to the font's maximum width, and advances the cursor.
    pub fn draw_paragraph(&mut self, x: f64, text: &str, font: Font) {
        for line in font.wrap_text(text, 3) {
            self.draw_text((x, self.cursor + LINE_HEIGHT / 2.0), &line, font);
            self.cursor += LINE_HEIGHT;
        }
    }

    /// Attaches a tooltip to the elements that `draw` adds, unless `text` is empty.
    pub fn draw_with_tooltip(&mut self, text: &str, draw: impl FnOnce(&mut Self)) {
        if text.is_empty() {
            return draw(self);
        }
        let title = Some(sanitise_line(text));
        self.elements.push(Primitive::GroupStart { transform: None, title, extra_attrs: None });
        draw(self);
        self.elements.push(Primitive::GroupEnd);
    }

    /// Draws under a transform and presentation attributes, neither of which is escaped.
    pub fn draw_group(
        &mut self,
        transform: Option<String>,
        attributes: Option<&'static str>,
        draw: impl FnOnce(&mut Self),
    ) {
        if transform.is_none() && attributes.is_none() {
            return draw(self);
        }
        let extra_attrs = attributes.map(Into::into);
        self.elements.push(Primitive::GroupStart { transform, title: None, extra_attrs });
        draw(self);
        self.elements.push(Primitive::GroupEnd);
    }

    pub fn into_drawing(self) -> Drawing {
        let mut characters = CharacterSet::default();
        for element in &self.elements {
            let Primitive::RichText { spans, .. } = element else { continue };
            for span in spans {
                let weight = if span.bold { Weight::Bold } else { Weight::Regular };
                characters.insert_text(&span.text, weight);
            }
        }
        let (width, height) = (self.width, (self.cursor + MARGIN).ceil());
        let scene = Scene {
            font_family: Some(FONT_FAMILIES.into()),
            text_color: Some(Color::from(FOREGROUND).to_svg_string()),
            elements: self.elements,
            ..Scene::new(width, height)
        };
        // Without geometricPrecision, browsers may round each advance width to whole pixels.
        let attributes = r#"stroke-linejoin="round" text-rendering="geometricPrecision""#;
        let start_tag = format!(r#"<svg viewBox="0 0 {width} {height}" {attributes} "#);
        let svg = SvgBackend::new().render_scene(&scene).replacen("<svg ", &start_tag, 1);
        Drawing { svg, characters }
    }

    fn push_path(&mut self, path: &Path, apply_style: impl FnOnce(PathData) -> PathData) {
        if !path.0.is_empty() {
            self.elements.push(Primitive::Path(Box::new(apply_style(PathData {
                d: path.0.clone(),
                fill: None,
                stroke: Color::None,
                stroke_width: 0.0,
                opacity: None,
                stroke_dasharray: None,
            }))));
        }
    }
}

impl From<Rgb> for Color {
    fn from(color: Rgb) -> Self {
        let [red, green, blue] = color.to_channels();
        Self::Rgb(red, green, blue)
    }
}
