//! Box plots: vertical if the names fit below the boxes, and otherwise horizontal.

use kuva::render::render_utils::percentile;

use super::{
    MARGIN,
    axis::{self, CategoryRows, RIGHT_MARGIN},
    canvas::{AXIS_STROKE, Canvas, StrokeStyle},
    choose_journal_width,
    font::{BOLD, NORMAL, SMALL},
    geometry::{Path, Point, Rect, compute_extent},
    palette::{FOREGROUND, Style, WHITE},
    points::{self, hash_to_fraction},
    scale::Scale,
    xy::write_heading,
};
use crate::{Boxes, Color, format_number, plot::boxes::Group};

const HEIGHT: f64 = 200.0;

pub(super) fn draw(plot: &Boxes) -> Canvas {
    let scale = Scale::fit(&plot.y, plot.groups.iter().flat_map(|group| &group.values).copied());
    let (body, left) = draw_vertical(plot, scale).unwrap_or_else(|| draw_horizontal(plot, scale));
    let mut canvas = Canvas::new(body.width);
    write_heading(&mut canvas, left, "", &plot.annotations);
    canvas.cursor += 4.0;
    canvas.append(body);
    canvas
}

fn draw_vertical(plot: &Boxes, scale: Scale) -> Option<(Canvas, f64)> {
    let group_count = plot.groups.len().max(1) as f64;
    let left = axis::measure_vertical_width(scale, &plot.y.label, HEIGHT);
    let mut canvas =
        Canvas::new_subcanvas(choose_journal_width(left + 48.0 * group_count + RIGHT_MARGIN));
    let area = Rect::new(left, 0.0, canvas.width - left - RIGHT_MARGIN, HEIGHT);
    let pitch = area.width() / group_count;
    let font = NORMAL.centered().with_max_width(pitch - 4.0);
    let is_name_fitting =
        |group: &Group| font.wrap_text(&group.name, 2).iter().all(|line| font.can_fit(line));
    if pitch < 44.0 || !plot.groups.iter().all(is_name_fitting) {
        return None;
    }

    let scale = scale.with_pixel_range(area.bottom, area.top);
    let mut bottom = area.bottom;
    for (group_index, group) in plot.groups.iter().enumerate() {
        let center = area.left + (group_index as f64 + 0.5) * pitch;
        let half_width = (0.3 * pitch).min(28.0);
        draw_group(&mut canvas, area, plot, group_index, |value, offset| {
            (center + offset * half_width, scale.to_position(value))
        });
        canvas.cursor = area.bottom + 4.0;
        canvas.draw_paragraph(center, &group.name, font);
        canvas.draw_paragraph(center, &format_sample_count(group), SMALL.centered());
        bottom = bottom.max(canvas.cursor);
    }
    canvas.stroke_path(
        Path::default().add_horizontal_line((area.left, area.bottom), area.width()),
        AXIS_STROKE,
    );
    axis::draw_vertical(&mut canvas, area, scale, &plot.y);
    canvas.cursor = bottom + 3.0;
    axis::draw_label_below(&mut canvas, area, &plot.x_label);
    Some((canvas, left))
}

fn draw_horizontal(plot: &Boxes, scale: Scale) -> (Canvas, f64) {
    let names: Vec<_> = plot
        .groups
        .iter()
        .map(|group| format!("{} ({})", group.name, format_sample_count(group)))
        .collect();
    let CategoryRows { canvas: mut body, area, pitch } =
        CategoryRows::new(&names, if names.len() > 12 { 18.0 } else { 28.0 });
    let scale = scale.with_pixel_range(area.left, area.right);
    for group_index in 0..plot.groups.len() {
        draw_group(&mut body, area, plot, group_index, |value, offset| {
            (scale.to_position(value), (group_index as f64 + 0.5 + 0.36 * offset) * pitch)
        });
    }
    body.draw_line(&[(area.left, area.top), (area.left, area.bottom)], AXIS_STROKE);
    axis::draw_horizontal(&mut body, area, scale, &plot.y);
    let mut canvas = Canvas::new_subcanvas(body.width);
    canvas.draw_paragraph(MARGIN, &plot.x_label, BOLD.with_max_width(body.width - 2.0 * MARGIN));
    canvas.append(body);
    (canvas, MARGIN)
}

fn format_sample_count(group: &Group) -> String {
    format!("n = {}", group.values.iter().filter(|value| value.is_finite()).count())
}

/// Draws one group. `to_point` maps a value and an offset from −1 to 1 across its box to a point.
fn draw_group(
    canvas: &mut Canvas,
    area: Rect,
    plot: &Boxes,
    index: usize,
    to_point: impl Fn(f64, f64) -> Point,
) {
    let group = &plot.groups[index];
    let Some([low, q1, median, q3, high]) = compute_five_numbers(&group.values) else { return };
    // The axis names the groups, so many colours would add nothing.
    let default = Color::Series(if plot.groups.len() <= 10 { index } else { 0 });
    let style = Style::from(group.color.unwrap_or(default));
    let mut outline = Path::default();
    outline.add_polygon(&[
        to_point(q1, -1.0),
        to_point(q1, 1.0),
        to_point(q3, 1.0),
        to_point(q3, -1.0),
    ]);
    canvas.draw_with_tooltip(
        &format!("{}: median {}", group.name, format_number(median)),
        |canvas| {
            canvas.fill_path(&outline, style.color.blend_with(WHITE, 0.85), 1.0);
        },
    );

    let point_count = plot.groups.iter().map(|group| group.values.len()).sum();
    let point_style = Style::from_color(
        style.color.blend_with(WHITE, if point_count > 400 { 0.35 } else { 0.0 }),
    );
    let jittered = group
        .values
        .iter()
        .enumerate()
        .map(|(i, &v)| (i, to_point(v, 1.4 * hash_to_fraction(i) - 0.7)));
    let format_tooltip = |i: usize| {
        format!(
            "{}: {}",
            group.tooltips.get(i).unwrap_or(&group.name),
            format_number(group.values[i])
        )
    };
    points::draw(canvas, area, point_count, jittered, |_| point_style, format_tooltip);

    outline
        .add_line(&[to_point(low, 0.0), to_point(q1, 0.0)])
        .add_line(&[to_point(q3, 0.0), to_point(high, 0.0)]);
    canvas.stroke_path(&outline, AXIS_STROKE);
    canvas.draw_line(
        &[to_point(median, -1.0), to_point(median, 1.0)],
        StrokeStyle::new_solid(FOREGROUND, 1.75),
    );
}

/// Computes the lower whisker, the quartiles and the upper whisker.
fn compute_five_numbers(values: &[f64]) -> Option<[f64; 5]> {
    let mut sorted: Vec<f64> = values.iter().copied().filter(|value| value.is_finite()).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted.first()?;
    let [q1, median, q3] = [25.0, 50.0, 75.0].map(|percent| percentile(&sorted, percent));
    let fences = q1 - 1.5 * (q3 - q1)..=q3 + 1.5 * (q3 - q1);
    let (low, high) =
        compute_extent(sorted.into_iter().filter(|value| fences.contains(value)).chain([q1, q3]))?;
    Some([low, q1, median, q3, high])
}

#[cfg(test)]
mod tests {
    #[test]
    fn whiskers_exclude_outliers() {
        // Type 7 quartiles of six values lie at ranks 2.25, 3.5 and 4.75; the upper fence is 8.5.
        let numbers = super::compute_five_numbers(&[5.0, 1.0, f64::NAN, 3.0, 2.0, 4.0, 9.0]);
        assert_eq!(numbers, Some([1.0, 2.25, 3.5, 4.75, 5.0]));
    }
}
