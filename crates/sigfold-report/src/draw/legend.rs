//! Legends, which are outside the plot so that they never cover data.

use super::{
    MARGIN,
    canvas::{Canvas, StrokeStyle},
    font::{BOLD, NORMAL, SMALL},
    geometry::{Path, Rect},
    palette::{ColorKey, Style},
};
use crate::format_number;

const ROW_HEIGHT: f64 = 13.0;
const ENTRY_SPACING: f64 = 12.0;
/// Groups beyond this number cannot be distinguished by colour, and are only counted.
const MAX_ENTRIES: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Swatch {
    Band,
    Area,
    Marker,
    Line { is_dashed: bool },
}

pub(super) struct Entry<'a> {
    pub name: &'a str,
    pub style: Style,
    pub swatch: Swatch,
}

/// Draws the entries at the cursor: in one line if they fit, and otherwise in columns.
pub(super) fn draw(canvas: &mut Canvas, left: f64, entries: &[Entry]) {
    let mut shown: Vec<_> = entries.iter().filter(|entry| !entry.name.is_empty()).collect();
    if shown.is_empty() {
        return;
    }
    let omitted_count = shown.split_off(shown.len().min(MAX_ENTRIES)).len();
    let has_lines = shown.iter().any(|entry| matches!(entry.swatch, Swatch::Line { .. }));
    let swatch_width = if has_lines { 18.0 } else { 9.0 };
    let indent = swatch_width + 4.0;
    let available_width = canvas.width - MARGIN - left;
    let font = NORMAL.with_max_width(available_width - indent);
    let widths: Vec<f64> =
        shown.iter().map(|entry| indent + font.measure_width(entry.name) + ENTRY_SPACING).collect();
    let is_single_line = widths.iter().sum::<f64>() <= available_width + ENTRY_SPACING;
    let max_entry_width = widths.iter().copied().fold(0.0, f64::max);
    let column_count = (((available_width + ENTRY_SPACING) / max_entry_width) as usize)
        .clamp(1, shown.len().div_ceil(2));
    let row_count = if is_single_line { 1 } else { shown.len().div_ceil(column_count) };

    for (i, entry) in shown.iter().enumerate() {
        let x = left
            + if is_single_line {
                widths[..i].iter().sum()
            } else {
                (i / row_count) as f64 * max_entry_width
            };
        let y = canvas.cursor + ((i % row_count) as f64 + 0.5) * ROW_HEIGHT;
        let (center, color) = ((x + swatch_width / 2.0, y), entry.style.color);
        let path = &mut Path::default();
        match entry.swatch {
            Swatch::Band => {
                canvas.fill_path(path.add_rect(Rect::from_center(center, 9.0, 9.0)), color, 0.25)
            }
            Swatch::Area => {
                canvas.fill_path(path.add_rect(Rect::from_center(center, 9.0, 9.0)), color, 1.0)
            }
            Swatch::Marker => {
                canvas.fill_path(entry.style.add_marker(path, center, 3.2), color, 1.0)
            }
            Swatch::Line { is_dashed } => {
                canvas.stroke_path(
                    path.add_horizontal_line((x, y), swatch_width),
                    StrokeStyle { color, width: 1.75, is_dashed },
                );
            }
        }
        canvas.draw_text((x + indent, y), entry.name, font);
    }
    canvas.cursor += row_count as f64 * ROW_HEIGHT;
    if omitted_count > 0 {
        canvas.draw_paragraph(left + indent, &format!("and {omitted_count} more"), font);
    }
    canvas.cursor += 5.0;
}

/// Draws the entries at the cursor, under a title.
pub(super) fn draw_titled(canvas: &mut Canvas, title: &str, entries: &[Entry]) {
    canvas.draw_paragraph(MARGIN, title, BOLD.with_max_width(canvas.width - 2.0 * MARGIN));
    draw(canvas, MARGIN, entries);
}

/// Draws titled colour keys side by side at the cursor.
pub(super) fn draw_keys(canvas: &mut Canvas, keys: &[(&str, ColorKey)]) {
    const PITCH: f64 = 152.0;
    const BAR_WIDTH: f64 = 122.5;
    for row in keys.chunks((canvas.width / PITCH) as usize) {
        let available_width =
            if row.len() == 1 { canvas.width - 2.0 * MARGIN } else { PITCH - ENTRY_SPACING };
        let top = canvas.cursor;
        for (i, (title, key)) in row.iter().enumerate() {
            let left = MARGIN + i as f64 * PITCH;
            canvas.draw_text((left, top + 6.0), title, BOLD.with_max_width(available_width));
            // Each step overlaps the next, so that no seams show.
            for (step, &color) in key.colors.iter().enumerate() {
                let start = BAR_WIDTH * step as f64 / key.colors.len() as f64;
                let rect = Rect::new(left + start, top + 14.0, (BAR_WIDTH - start).min(4.0), 8.0);
                canvas.fill_path(Path::default().add_rect(rect), color, 1.0);
            }
            let (low, high) = key.range;
            let choose_prefix = |is_exceeded, sign| if is_exceeded { sign } else { "" };
            let mut labels = vec![
                (0.0, choose_prefix(key.is_exceeded.0, "≤ "), low, SMALL),
                (1.0, choose_prefix(key.is_exceeded.1, "≥ "), high, SMALL.end_aligned()),
            ];
            labels.extend((low == -high).then_some((0.5, "", 0.0, SMALL.centered())));
            for (fraction, sign, value, font) in labels {
                let label = format!("{sign}{}", format_number(value).replace('-', "−"));
                canvas.draw_text((left + fraction * BAR_WIDTH, top + 29.0), &label, font);
            }
        }
        canvas.cursor += 39.0;
    }
}
