//! Horizontal bars.

use super::{
    axis::{self, CategoryRows},
    canvas::{AXIS_STROKE, Canvas},
    geometry::{Path, Rect},
    legend::{self, Entry, Swatch},
    palette::Style,
    scale::Scale,
};
use crate::{Bars, Color, format_number, plot::get_or_nan};

/// Thinner bars are drawn as one shape per colour, without tooltips or intervals.
const MIN_SEPARATE_THICKNESS: f64 = 3.0;

pub(super) fn draw(plot: &Bars) -> Canvas {
    let bars_per_category = if plot.is_stacked { 1 } else { plot.series.len().max(1) };
    let pitch = if bars_per_category == 1 { 16.0 } else { 9.0 * bars_per_category as f64 + 7.0 };
    let CategoryRows { canvas: mut body, area, pitch } = CategoryRows::new(&plot.categories, pitch);
    let spacing = if pitch < 16.0 { 0.0 } else { (0.3 * pitch).min(7.0) };
    let thickness = (pitch - spacing) / bars_per_category as f64;

    let spans = compute_spans(plot);
    let intervals =
        plot.series.iter().filter(|_| !plot.is_stacked).flat_map(|s| [&s.lower, &s.upper]);
    let values = spans.iter().flatten().flatten().chain(intervals.flatten()).copied();
    let scale = Scale::fit(&plot.axis, values.chain([0.0]))
        .anchor_at_zero()
        .with_pixel_range(area.left, area.right);

    let mut entries = Vec::new();
    for (series_index, (series, spans)) in plot.series.iter().zip(spans).enumerate() {
        let style = Style::from(series.color.unwrap_or(Color::Series(series_index)));
        let is_colored_by_sign = plot.series.len() == 1
            && series.color.is_none()
            && series.values.iter().any(|&v| v < 0.0);
        let colors =
            if is_colored_by_sign { [Color::Up, Color::Down].map(Style::from) } else { [style; 2] }
                .map(|s| s.color);
        entries.extend((!is_colored_by_sign).then_some(Entry {
            name: &series.name,
            style,
            swatch: Swatch::Area,
        }));
        let (mut merged, mut whiskers) = ([Path::default(), Path::default()], Path::default());
        for (category_index, span) in spans.into_iter().enumerate() {
            let top = category_index as f64 * pitch
                + spacing / 2.0
                + (series_index % bars_per_category) as f64 * thickness;
            let [left, right] = span.map(|value| scale.to_position(value));
            let bar = Rect { left, top, right, bottom: top + thickness };
            let value = get_or_nan(&series.values, category_index);
            let sign = usize::from(value < 0.0);
            if thickness < MIN_SEPARATE_THICKNESS {
                merged[sign].add_rect(bar);
                continue;
            }
            let tooltip = format!(
                "{} {}: {}",
                plot.categories[category_index],
                series.name,
                format_number(value)
            );
            body.draw_with_tooltip(&tooltip, |body| {
                body.fill_path(Path::default().add_rect(bar), colors[sign], 1.0)
            });
            if !plot.is_stacked {
                let (y, ends) = (
                    bar.center().1,
                    [&series.lower, &series.upper]
                        .map(|v| scale.to_clamped_position(get_or_nan(v, category_index))),
                );
                whiskers.add_line(&ends.map(|x| (x, y)));
                for x in ends {
                    whiskers.add_line(&[(x, y - 2.0), (x, y + 2.0)]);
                }
            }
        }
        merged.iter().zip(colors).for_each(|(path, color)| body.fill_path(path, color, 1.0));
        body.stroke_path(&whiskers, AXIS_STROKE);
    }
    let zero = scale.to_position(0.0);
    body.draw_line(&[(zero, area.top), (zero, area.bottom)], AXIS_STROKE);
    axis::draw_horizontal(&mut body, area, scale, &plot.axis);

    let mut canvas = Canvas::new(body.width);
    legend::draw(&mut canvas, area.left.min(120.0), &entries);
    canvas.append(body);
    canvas
}

/// Computes the start and end of each bar of each series. Stacks grow from zero in both directions.
fn compute_spans(plot: &Bars) -> Vec<Vec<[f64; 2]>> {
    let mut totals = vec![[0.0; 2]; plot.categories.len()];
    let spans = plot.series.iter().map(|series| {
        let bars = totals.iter_mut().zip(&series.values).map(|(totals, &value)| {
            let total = &mut totals[usize::from(value < 0.0)];
            let span = [*total, *total + value];
            if plot.is_stacked && value.is_finite() {
                *total += value;
            }
            span
        });
        bars.collect()
    });
    spans.collect()
}
