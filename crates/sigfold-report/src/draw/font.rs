//! Text styles and their measurement. kuva keeps its own metrics private, and they are not those
//! of Arial, which journals require.

use kuva::render::render::TextAnchor;

use crate::typeface::Weight;

pub(super) const LINE_HEIGHT: f64 = 12.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Font {
    pub size: u32,
    pub weight: Weight,
    pub anchor: TextAnchor,
    /// Whether the text is rotated to read from bottom to top.
    pub is_rotated: bool,
    /// Longer text is elided in the middle and gets a tooltip.
    pub max_width: f64,
}

/// 7.5 pt.
pub(super) const NORMAL: Font = Font {
    size: 10,
    weight: Weight::Regular,
    anchor: TextAnchor::Start,
    is_rotated: false,
    max_width: f64::INFINITY,
};
pub(super) const SMALL: Font = Font { size: 9, ..NORMAL };
pub(super) const BOLD: Font = Font { weight: Weight::Bold, ..NORMAL };

impl Font {
    pub fn centered(self) -> Self {
        Self { anchor: TextAnchor::Middle, ..self }
    }

    pub fn end_aligned(self) -> Self {
        Self { anchor: TextAnchor::End, ..self }
    }

    pub fn rotated(self) -> Self {
        Self { is_rotated: true, ..self }
    }

    pub fn with_max_width(self, max_width: f64) -> Self {
        Self { max_width, ..self }
    }

    /// Measures the width of `text` as drawn.
    pub fn measure_width(self, text: &str) -> f64 {
        self.measure_full_width(text).min(self.max_width)
    }

    pub fn measure_max_width(self, texts: impl IntoIterator<Item: AsRef<str>>) -> f64 {
        texts.into_iter().map(|text| self.measure_width(text.as_ref())).fold(0.0, f64::max)
    }

    pub fn can_fit(self, text: &str) -> bool {
        self.measure_full_width(text) <= self.max_width + 0.01
    }

    /// Elides the middle of `text`, because long names often differ only at their ends.
    pub fn elide_middle(self, text: &str) -> String {
        let available_width = self.max_width - self.measure_advance('…');
        let make_width_predicate = |fraction: f64| {
            let mut used_width = 0.0;
            move |c: &char| {
                used_width += self.measure_advance(*c);
                used_width <= available_width * fraction
            }
        };
        let head: String = text.chars().take_while(make_width_predicate(0.65)).collect();
        let tail_length: usize =
            text.chars().rev().take_while(make_width_predicate(0.35)).map(char::len_utf8).sum();
        format!("{head}…{}", &text[text.len() - tail_length..])
    }

    /// Breaks `text` at spaces and after underscores. The last of `max_lines` holds the remainder.
    pub fn wrap_text(self, text: &str, max_lines: usize) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for word in text.split_inclusive([' ', '_']) {
            let is_last = lines.len() == max_lines;
            match lines.last_mut() {
                Some(line) if is_last || self.can_fit(format!("{line}{word}").trim_end()) => {
                    *line += word
                }
                _ => lines.push(word.into()),
            }
        }
        lines.iter().map(|line| line.trim_end().into()).collect()
    }

    fn measure_full_width(self, text: &str) -> f64 {
        text.chars().map(|c| self.measure_advance(c)).sum()
    }

    fn measure_advance(self, character: char) -> f64 {
        // An estimate in em, for characters that are drawn in a fallback font.
        let estimate = if character < '\u{2000}' { 0.75 } else { 1.0 };
        self.weight.get_advance(character).unwrap_or(estimate) * f64::from(self.size)
    }
}
