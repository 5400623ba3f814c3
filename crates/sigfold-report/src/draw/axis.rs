//! Axes with their ticks, labels and reference lines.

use super::{
    MARGIN,
    canvas::{AXIS_STROKE, Canvas, REFERENCE_STROKE},
    font::{LINE_HEIGHT, NORMAL, SMALL},
    geometry::{Path, Rect},
    scale::Scale,
};
use crate::plot::xy::Axis;

const TICK_LENGTH: f64 = 3.5;
/// The margin right of a plot, into which its last tick label may extend.
pub(super) const RIGHT_MARGIN: f64 = 14.0;

/// Draws an axis along the bottom of the area, and moves the cursor below its label.
pub(super) fn draw_horizontal(canvas: &mut Canvas, area: Rect, scale: Scale, axis: &Axis) {
    let mut axis_path = Path::default();
    axis_path.add_line(&[(area.left, area.bottom), (area.right, area.bottom)]);
    for tick in scale.compute_ticks() {
        let x = scale.to_position(tick.value);
        axis_path.add_line(&[(x, area.bottom), (x, area.bottom + TICK_LENGTH)]);
        let x = x.min(canvas.width - SMALL.measure_width(&tick.label) / 2.0);
        canvas.draw_text((x, area.bottom + 10.5), &tick.label, SMALL.centered());
    }
    canvas.stroke_path(&axis_path, AXIS_STROKE);
    for &value in axis.references.iter().filter(|&&value| scale.contains(value)) {
        let x = scale.to_position(value);
        canvas.draw_line(&[(x, area.bottom), (x, area.top)], REFERENCE_STROKE);
    }
    canvas.cursor = area.bottom + 19.0;
    draw_label_below(canvas, area, &axis.label);
}

/// Writes a label at the cursor, centred on the area.
pub(super) fn draw_label_below(canvas: &mut Canvas, area: Rect, label: &str) {
    let center = area.center().0;
    let available_width = 2.0 * (center.min(canvas.width - center) - MARGIN);
    canvas.draw_paragraph(center, label, NORMAL.centered().with_max_width(available_width));
}

/// Measures the width of a vertical axis of this `height`, including the figure's margin.
pub(super) fn measure_vertical_width(scale: Scale, label: &str, height: f64) -> f64 {
    let label_line_count = NORMAL.with_max_width(height).wrap_text(label, 2).len();
    MARGIN
        + label_line_count as f64 * LINE_HEIGHT
        + measure_tick_width(scale.with_pixel_range(height, 0.0))
}

/// Draws an axis along the left of the area.
pub(super) fn draw_vertical(canvas: &mut Canvas, area: Rect, scale: Scale, axis: &Axis) {
    let mut axis_path = Path::default();
    axis_path.add_line(&[(area.left, area.top), (area.left, area.bottom)]);
    for tick in scale.compute_ticks() {
        let y = scale.to_position(tick.value);
        axis_path.add_line(&[(area.left - TICK_LENGTH, y), (area.left, y)]);
        canvas.draw_text((area.left - TICK_LENGTH - 2.5, y), &tick.label, SMALL.end_aligned());
    }
    canvas.stroke_path(&axis_path, AXIS_STROKE);
    for &value in axis.references.iter().filter(|&&value| scale.contains(value)) {
        let y = scale.to_position(value);
        canvas.draw_line(&[(area.left, y), (area.right, y)], REFERENCE_STROKE);
    }
    let font = NORMAL.centered().rotated().with_max_width(area.height());
    for (index, line) in font.wrap_text(&axis.label, 2).iter().rev().enumerate() {
        let x = area.left - measure_tick_width(scale) - (index as f64 + 0.5) * LINE_HEIGHT;
        canvas.draw_text((x, area.center().1), line, font);
    }
}

fn measure_tick_width(scale: Scale) -> f64 {
    SMALL.measure_max_width(scale.compute_ticks().iter().map(|tick| &tick.label))
        + TICK_LENGTH
        + 7.0
}

/// Named rows left of a horizontal axis, as in bar and box plots.
pub(super) struct CategoryRows {
    pub canvas: Canvas,
    pub area: Rect,
    /// The height of one row.
    pub pitch: f64,
}

impl CategoryRows {
    /// With more rows than this, the rows are compressed and their names are omitted.
    const MAX_NAMED_ROWS: usize = 100;

    /// Creates a subcanvas that is wide enough for `names`, and draws them.
    pub fn new(names: &[String], pitch: f64) -> Self {
        let has_names = names.len() <= Self::MAX_NAMED_ROWS;
        let font = NORMAL.end_aligned().with_max_width(380.0);
        let left = MARGIN + 8.0 + if has_names { font.measure_max_width(names) } else { 0.0 };
        let mut canvas = Canvas::new_subcanvas(super::choose_journal_width(left + 200.0));
        let row_count = names.len().max(1) as f64;
        let pitch = if has_names { pitch } else { 400.0 / row_count };
        let area =
            Rect::new(left, 0.0, canvas.width - left - RIGHT_MARGIN, row_count * pitch + 3.0);
        for (index, name) in names.iter().enumerate().filter(|_| has_names) {
            canvas.draw_text((left - 6.0, (index as f64 + 0.5) * pitch), name, font);
        }
        Self { canvas, area, pitch }
    }
}
