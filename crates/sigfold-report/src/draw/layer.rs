//! The marks of one layer inside the axes of an x-y plot.

use super::{
    canvas::{Canvas, StrokeStyle},
    geometry::{Path, Point, Rect, decimate_line, is_finite},
    labels::{Label, OccupancyGrid},
    palette::{GREY, Style},
    points,
    scale::Scale,
};
use crate::{
    Layer, format_number,
    plot::{get_or_nan, layer::Mark},
};

pub(super) const RUG_HEIGHT: f64 = 12.0;

/// The plotting area inside a plot's axes.
pub(super) struct Frame {
    pub area: Rect,
    pub x: Scale,
    pub y: Scale,
    pub occupancy: OccupancyGrid,
    /// The number of points in the whole figure.
    pub point_count: usize,
}

impl Frame {
    /// Draws a layer, given its style and those of its groups.
    pub fn draw(&mut self, canvas: &mut Canvas, layer: &Layer, style: Style, groups: &[Style]) {
        // Grey lines without a name are background.
        let width = if style.color == GREY && layer.name.is_empty() { 0.6 } else { 1.5 };
        let stroke_style = StrokeStyle { color: style.color, width, is_dashed: layer.is_dashed };
        let path = &mut Path::default();
        canvas.draw_with_tooltip(&layer.name, |canvas| match layer.mark {
            Mark::Points => self.draw_points(canvas, layer, style, groups),
            Mark::Line => {
                self.draw_line(canvas, &self.project_curve(layer, &layer.y), stroke_style)
            }
            Mark::Band => canvas.fill_path(self.add_band(path, layer), style.color, 0.18),
            Mark::Histogram => canvas.fill_path(self.add_histogram(path, layer), style.color, 0.65),
            Mark::ErrorBars => {
                canvas.stroke_path(
                    self.add_intervals(path, layer),
                    StrokeStyle::new_solid(style.color, 0.75),
                );
                self.draw_points(canvas, layer, style, groups);
            }
            Mark::Rug => canvas
                .stroke_path(self.add_rug(path, layer), StrokeStyle::new_solid(style.color, 0.5)),
            Mark::CensorMarks => {
                canvas.stroke_path(
                    self.add_censor_marks(path, layer),
                    StrokeStyle::new_solid(style.color, 0.75),
                );
            }
        });
    }

    pub fn list_labels<'a>(&self, layer: &'a Layer) -> Vec<Label<'a>> {
        let radius = points::choose_radius(self.point_count);
        let labels = layer.labels.iter().map(|(i, text)| Label {
            anchor: self.project_point(layer, *i),
            radius,
            text,
        });
        labels.filter(|label| self.area.contains(label.anchor)).collect()
    }

    /// Draws the visible parts of a line.
    pub fn draw_line(&mut self, canvas: &mut Canvas, points: &[Point], stroke_style: StrokeStyle) {
        let mut runs: Vec<Vec<Point>> = Vec::new();
        let mut is_connected = false;
        for pair in points.windows(2) {
            let visible = self.area.clip(pair[0], pair[1]);
            match (visible, runs.last_mut()) {
                (Some([_, to]), Some(run)) if is_connected => run.push(to),
                (Some(segment), _) => runs.push(segment.into()),
                (None, _) => {}
            }
            is_connected = visible.is_some() && self.area.contains(pair[1]);
        }
        let mut path = Path::default();
        for run in runs.iter().map(|run| decimate_line(run)) {
            self.occupancy.mark_line(&run);
            path.add_line(&run);
        }
        canvas.stroke_path(&path, stroke_style);
    }

    fn project_point(&self, layer: &Layer, index: usize) -> Point {
        (
            self.x.to_position(get_or_nan(&layer.x, index)),
            self.y.to_position(get_or_nan(&layer.y, index)),
        )
    }

    fn project_curve(&self, layer: &Layer, y: &[f64]) -> Vec<Point> {
        layer
            .x
            .iter()
            .zip(y)
            .map(|(&x, &y)| (self.x.to_position(x), self.y.to_position(y)))
            .collect()
    }

    fn draw_points(&mut self, canvas: &mut Canvas, layer: &Layer, style: Style, groups: &[Style]) {
        let ungrouped_style = if groups.is_empty() { style } else { Style::from_color(GREY) };
        let get_style =
            |i| layer.groups.get_index(i).map_or(ungrouped_style, |group| groups[group]);
        let format_tooltip = |i: usize| {
            let values = format!("({}, {})", format_number(layer.x[i]), format_number(layer.y[i]));
            let parts = [
                layer.tooltips.get(i).map(String::as_str),
                layer.groups.get_name(i),
                Some(&values),
            ];
            parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
        };
        let indexed_points = (0..layer.x.len()).map(|i| (i, self.project_point(layer, i)));
        for point in points::draw(
            canvas,
            self.area,
            self.point_count,
            indexed_points,
            get_style,
            format_tooltip,
        ) {
            self.occupancy.mark_point(point);
        }
    }

    fn add_band<'a>(&mut self, path: &'a mut Path, layer: &Layer) -> &'a Path {
        let bounds = self
            .project_curve(layer, &layer.lower)
            .into_iter()
            .zip(self.project_curve(layer, &layer.upper));
        let bounds: Vec<_> =
            bounds.map(|(low, high)| [low, high].map(|p| self.area.clamp(p))).collect();
        for run in bounds.split(|&[low, high]| !is_finite(low) || !is_finite(high)) {
            let lower = run.iter().map(|bounds| bounds[0]);
            let upper = run.iter().rev().map(|bounds| bounds[1]);
            let outline = decimate_line(&lower.chain(upper).collect::<Vec<_>>());
            self.occupancy.mark_line(&outline);
            path.add_polygon(&outline);
        }
        path
    }

    fn add_histogram<'a>(&mut self, path: &'a mut Path, layer: &Layer) -> &'a Path {
        let bottom = self.y.to_clamped_position(0.0);
        for (edges, &height) in layer.x.windows(2).zip(&layer.y) {
            let (left, right) =
                (self.x.to_clamped_position(edges[0]), self.x.to_clamped_position(edges[1]));
            // Bins stay visible even if a distant reference line extends the axis.
            let right = right.max(left + 1.5);
            let inset = if right - left > 3.0 { 0.3 } else { 0.0 };
            let bar = Rect {
                left: left + inset,
                top: self.y.to_clamped_position(height),
                right: right - inset,
                bottom,
            };
            self.occupancy.mark_line(&bar.corners());
            path.add_rect(bar);
        }
        path
    }

    fn add_intervals<'a>(&mut self, path: &'a mut Path, layer: &Layer) -> &'a Path {
        for (i, &x) in layer.x.iter().enumerate().filter(|&(_, &x)| self.x.contains(x)) {
            let (x, ends) =
                (self.x.to_position(x), [get_or_nan(&layer.lower, i), get_or_nan(&layer.upper, i)]);
            let line = ends.map(|end| (x, self.y.to_clamped_position(end)));
            self.occupancy.mark_line(&line);
            path.add_line(&line);
            for end in ends.into_iter().filter(|&end| self.y.contains(end)) {
                path.add_horizontal_line((x - 2.0, self.y.to_position(end)), 4.0);
            }
        }
        path
    }

    fn add_rug<'a>(&mut self, path: &'a mut Path, layer: &Layer) -> &'a Path {
        let visible = layer.x.iter().filter(|&&x| self.x.contains(x));
        let mut half_pixels: Vec<_> =
            visible.map(|&x| (self.x.to_position(x) * 2.0).round() as u32).collect();
        half_pixels.sort_unstable();
        half_pixels.dedup();
        for x in half_pixels.into_iter().map(|x| f64::from(x) / 2.0) {
            let tick = [(x, self.area.bottom - 2.0), (x, self.area.bottom - RUG_HEIGHT)];
            self.occupancy.mark_line(&tick);
            path.add_line(&tick);
        }
        path
    }

    fn add_censor_marks<'a>(&self, path: &'a mut Path, layer: &Layer) -> &'a Path {
        let mut marks = self.project_curve(layer, &layer.y);
        marks.dedup_by(|a, b| (a.0 - b.0).abs() < 1.0);
        for (x, y) in marks {
            path.add_line(&[(x, y - 2.8), (x, y + 2.8)]);
        }
        path
    }
}

/// Inserts the vertices that hold each y until the next x.
pub(super) fn insert_step_corners(points: &[Point]) -> Vec<Point> {
    let corners = points.windows(2).flat_map(|pair| [(pair[1].0, pair[0].1), pair[1]]);
    points.first().copied().into_iter().chain(corners).collect()
}
