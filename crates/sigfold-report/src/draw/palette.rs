//! Colours and markers that readers with colour-vision deficiency can distinguish.

use kuva::plot::colormap::ColorMap;

use super::geometry::{Path, Point, Rect};
use crate::Color;

/// A colour as 0xRRGGBB.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rgb(pub u32);

pub(super) const FOREGROUND: Rgb = Rgb(0x1a1a1a);
pub(super) const MUTED: Rgb = Rgb(0x666666);
pub(super) const GREY: Rgb = Rgb(0xa6a6a6);
pub(super) const LIGHT_GREY: Rgb = Rgb(0xf2f2f2);
pub(super) const WHITE: Rgb = Rgb(0xffffff);

/// Six colours of Okabe and Ito, and four from Paul Tol's muted scheme.
const HUES: [u32; 10] = [
    0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x332288, 0x999933, 0x882255,
    0x117733,
];

impl Rgb {
    pub fn to_channels(self) -> [u8; 3] {
        let [_, red, green, blue] = self.0.to_be_bytes();
        [red, green, blue]
    }

    /// Interpolates `fraction` of the way to `other`.
    pub fn blend_with(self, other: Self, fraction: f64) -> Self {
        let pairs = self.to_channels().into_iter().zip(other.to_channels());
        Self(pairs.fold(0, |rgb, (from, to)| {
            rgb << 8
                | (f64::from(from) * (1.0 - fraction) + f64::from(to) * fraction).round() as u32
        }))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Marker {
    Circle,
    Triangle,
    Square,
}

/// The style of a series. Past ten series the hues repeat, lighter then darker, with new markers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Style {
    pub color: Rgb,
    pub marker: Marker,
}

impl Style {
    pub fn from_color(color: Rgb) -> Self {
        Self { color, marker: Marker::Circle }
    }

    pub fn from_series_index(index: usize) -> Self {
        let hue = Rgb(HUES[index % HUES.len()]);
        match index / HUES.len() % 3 {
            0 => Self::from_color(hue),
            1 => Self { color: hue.blend_with(WHITE, 0.4), marker: Marker::Triangle },
            _ => Self { color: hue.blend_with(FOREGROUND, 0.45), marker: Marker::Square },
        }
    }

    /// Adds a marker of about the area of a circle with this radius.
    pub fn add_marker(self, path: &mut Path, (x, y): Point, radius: f64) -> &mut Path {
        let (half_width, base_y) = (1.3 * radius, y + 0.9 * radius);
        match self.marker {
            Marker::Circle => path.add_circle((x, y), radius),
            Marker::Triangle => path.add_polygon(&[
                (x, y - half_width),
                (x + half_width, base_y),
                (x - half_width, base_y),
            ]),
            Marker::Square => path.add_rect(Rect::from_center((x, y), 1.8 * radius, 1.8 * radius)),
        }
    }
}

impl From<Color> for Style {
    fn from(color: Color) -> Self {
        match color {
            Color::Series(index) => Self::from_series_index(index),
            Color::Down => Self::from_series_index(0),
            Color::Up => Self::from_series_index(1),
            Color::Grey => Self::from_color(GREY),
            Color::Black => Self::from_color(FOREGROUND),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Ramp {
    Viridis,
    BlueToRed,
    Tints(Rgb),
}

/// A colour scale for numbers, in few enough steps that equal neighbours can be drawn as one.
#[derive(Clone, Debug)]
pub(super) struct ColorKey {
    pub range: (f64, f64),
    /// Whether values lie below and above the range.
    pub is_exceeded: (bool, bool),
    pub colors: Vec<Rgb>,
}

impl ColorKey {
    /// Odd, so that zero has the middle colour of a diverging key.
    const STEP_COUNT: u32 = 49;

    /// Creates a key for values in `extent`. Unless `fixed`, a diverging one is centred on zero.
    pub fn new(ramp: Ramp, extent: Option<(f64, f64)>, fixed: Option<(f64, f64)>) -> Self {
        let (min, max) = extent.unwrap_or((0.0, 1.0));
        let limit = max.max(-min);
        let default_range =
            if matches!(ramp, Ramp::BlueToRed) { (-limit, limit) } else { (min, max) };
        let range = fixed.filter(|(low, high)| low < high && (high - low).is_finite());
        let range = range.unwrap_or(default_range);
        let sample_color_map = |map: ColorMap, fraction| {
            map.map_rgb(fraction).map_or(GREY, |(r, g, b)| Rgb(u32::from_be_bytes([0, r, g, b])))
        };
        let fractions =
            (0..Self::STEP_COUNT).map(|step| f64::from(step) / f64::from(Self::STEP_COUNT - 1));
        let colors = fractions.map(|fraction| match ramp {
            Ramp::Viridis => sample_color_map(ColorMap::Viridis, fraction),
            Ramp::BlueToRed => sample_color_map(ColorMap::RedBlue, 0.95 - 0.9 * fraction),
            Ramp::Tints(color) => LIGHT_GREY.blend_with(color, fraction),
        });
        Self { range, is_exceeded: (min < range.0, max > range.1), colors: colors.collect() }
    }

    pub fn map_to_color(&self, value: f64) -> Rgb {
        if value.is_nan() {
            return GREY;
        }
        let (low, high) = self.range;
        let fraction =
            if low < high { ((value - low) / (high - low)).clamp(0.0, 1.0) } else { 0.5 };
        self.colors[(fraction * f64::from(Self::STEP_COUNT - 1)).round() as usize]
    }
}
