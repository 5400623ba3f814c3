//! Forest plots.

use super::{
    MARGIN, axis,
    canvas::{AXIS_STROKE, Canvas, StrokeStyle},
    choose_journal_width,
    font::{BOLD, Font, NORMAL},
    geometry::{Path, Rect},
    palette::{FOREGROUND, LIGHT_GREY, Style},
    scale::Scale,
};
use crate::{Forest, plot::forest::Row};

const ROW_HEIGHT: f64 = 17.0;
const COLUMN_SPACING: f64 = 12.0;
const MIN_PLOT_WIDTH: f64 = 170.0;

pub(super) fn draw(plot: &Forest) -> Canvas {
    let choose_font = |row: &Row| if row.is_pooled { BOLD } else { NORMAL };
    let mut widths: Vec<f64> =
        plot.header.iter().map(|name| BOLD.measure_width(name) + COLUMN_SPACING).collect();
    for row in &plot.rows {
        for (width, text) in widths.iter_mut().zip(&row.texts) {
            *width = width.max(choose_font(row).measure_width(text) + COLUMN_SPACING);
        }
    }
    let fixed_width = MIN_PLOT_WIDTH + 2.0 * MARGIN + COLUMN_SPACING;
    let mut canvas = Canvas::new(choose_journal_width(widths.iter().sum::<f64>() + fixed_width));
    cap_widths(&mut widths, canvas.width - fixed_width);

    let top = canvas.cursor + ROW_HEIGHT;
    let area = Rect {
        left: MARGIN + widths.first().unwrap_or(&COLUMN_SPACING),
        top,
        right: canvas.width - MARGIN - COLUMN_SPACING - widths.iter().skip(1).sum::<f64>(),
        bottom: top + plot.rows.len() as f64 * ROW_HEIGHT + 2.0,
    };
    let values = plot.rows.iter().flat_map(|row| [row.estimate, row.lower, row.upper]);
    let scale = Scale::fit(&plot.axis, values).with_pixel_range(area.left, area.right);
    let write_row = |canvas: &mut Canvas, y: f64, texts: &[String], font: Font| {
        let mut x = MARGIN + 3.0;
        for (column_index, (text, width)) in texts.iter().zip(&widths).enumerate() {
            canvas.draw_text((x, y), text, font.with_max_width(width - COLUMN_SPACING));
            x = if column_index == 0 { area.right + COLUMN_SPACING + 6.0 } else { x + width };
        }
    };

    let full_width = canvas.width - 2.0 * MARGIN;
    write_row(&mut canvas, top - ROW_HEIGHT / 2.0, &plot.header, BOLD);
    for (row_index, row) in plot.rows.iter().enumerate() {
        let stripe = Rect::new(MARGIN, top + row_index as f64 * ROW_HEIGHT, full_width, ROW_HEIGHT);
        if row_index % 2 == 1 {
            canvas.fill_path(Path::default().add_rect(stripe), LIGHT_GREY, 1.0);
        }
        write_row(&mut canvas, stripe.center().1, &row.texts, choose_font(row));
        canvas.draw_with_tooltip(&row.texts.join(" | "), |canvas| {
            draw_interval(canvas, scale, stripe.center().1, row)
        });
    }
    canvas.stroke_path(Path::default().add_horizontal_line((MARGIN, top), full_width), AXIS_STROKE);
    axis::draw_horizontal(&mut canvas, area, scale, &plot.axis);
    canvas
}

/// Narrows the widest columns until all fit, so that short ones, mostly numbers, are not elided.
fn cap_widths(widths: &mut [f64], available_width: f64) {
    let mut cap = available_width;
    while widths.iter().map(|width| width.min(cap)).sum::<f64>() > available_width {
        cap -= 1.0;
    }
    widths.iter_mut().for_each(|width| *width = width.min(cap));
}

fn draw_interval(canvas: &mut Canvas, scale: Scale, y: f64, row: &Row) {
    let [x, left, right] =
        [row.estimate, row.lower, row.upper].map(|value| scale.to_clamped_position(value));
    let color = Style::from(row.color).color;
    if row.is_pooled && scale.contains(row.lower) && scale.contains(row.upper) {
        let diamond = [(left, y), (x, y - 5.0), (right, y), (x, y + 5.0)];
        return canvas.fill_path(Path::default().add_polygon(&diamond), color, 1.0);
    }
    canvas.draw_line(&[(left, y), (right, y)], StrokeStyle::new_solid(FOREGROUND, 1.0));
    for (_, tip) in
        [(row.lower, left), (row.upper, right)].into_iter().filter(|end| !scale.contains(end.0))
    {
        let base = if tip < scale.to { tip + 5.0 } else { tip - 5.0 };
        canvas.fill_path(
            Path::default().add_polygon(&[(tip, y), (base, y - 2.5), (base, y + 2.5)]),
            FOREGROUND,
            1.0,
        );
    }
    if scale.contains(row.estimate) {
        canvas.fill_path(Path::default().add_rect(Rect::from_center((x, y), 6.5, 6.5)), color, 1.0);
    }
}
