//! Point clouds, downsampled where they are dense.

use std::collections::BTreeMap;

use super::{
    canvas::{Canvas, StrokeStyle},
    geometry::{Path, Point, Rect},
    palette::{Marker, Style},
};

/// Up to this many points in a figure are all drawn, translucent and each with its tooltip.
const MAX_SEPARATE_POINTS: usize = 1500;
/// Beyond that, one point is kept in each square of this side, which its dot nearly covers.
const FINE_CELL_SIZE: f64 = 1.6;
/// A point that is alone in a square of this side is isolated, and keeps its tooltip.
const COARSE_CELL_SIZE: f64 = 6.0;

/// Computes a pseudo-random number in [0, 1) that depends only on `index`.
pub(super) fn hash_to_fraction(index: usize) -> f64 {
    let mixed = (index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
    f64::from((mixed >> 32) as u32) / 2f64.powi(32)
}

/// Chooses the marker radius, which decreases with the number of points in the figure.
pub(super) fn choose_radius(figure_point_count: usize) -> f64 {
    match figure_point_count {
        0..=60 => 2.8,
        61..=400 => 2.2,
        401..=MAX_SEPARATE_POINTS => 1.7,
        _ => 1.4,
    }
}

/// Draws the indexed `points` that lie in `area`, and returns the positions drawn.
pub(super) fn draw(
    canvas: &mut Canvas,
    area: Rect,
    figure_point_count: usize,
    points: impl Iterator<Item = (usize, Point)>,
    get_style: impl Fn(usize) -> Style,
    format_tooltip: impl Fn(usize) -> String,
) -> Vec<Point> {
    let points = points.filter(|&(_, point)| area.contains(point));
    let is_dense = figure_point_count > MAX_SEPARATE_POINTS;
    let (mut separate, mut merged) =
        if is_dense { downsample_points(area, points) } else { (points.collect(), Vec::new()) };
    // In pseudo-random order, no group hides the others by being drawn last.
    for points in [&mut separate, &mut merged] {
        points.sort_by(|a, b| hash_to_fraction(a.0).total_cmp(&hash_to_fraction(b.0)));
    }
    let radius = choose_radius(figure_point_count);
    for batch in merged.chunks(500) {
        let mut paths = BTreeMap::<Style, Path>::new();
        for &(i, point) in batch {
            let path = paths.entry(get_style(i)).or_default();
            match get_style(i).marker {
                Marker::Circle => path.add_horizontal_line(point, 0.1),
                _ => get_style(i).add_marker(path, point, radius),
            };
        }
        canvas.draw_group(None, Some(r#"stroke-linecap="round""#), |canvas| {
            for (style, path) in paths {
                match style.marker {
                    Marker::Circle => {
                        canvas.stroke_path(&path, StrokeStyle::new_solid(style.color, 2.0 * radius))
                    }
                    _ => canvas.fill_path(&path, style.color, 1.0),
                }
            }
        });
    }
    for &(i, point) in &separate {
        let (style, opacity) = (get_style(i), if is_dense { 1.0 } else { 0.75 });
        canvas.draw_with_tooltip(&format_tooltip(i), |canvas| {
            canvas.fill_path(
                style.add_marker(&mut Path::default(), point, radius),
                style.color,
                opacity,
            );
        });
    }
    separate.into_iter().chain(merged).map(|(_, point)| point).collect()
}

type IndexedPoints = Vec<(usize, Point)>;

/// Returns the isolated points, and one pseudo-random point from each other occupied cell.
fn downsample_points(
    area: Rect,
    points: impl Iterator<Item = (usize, Point)>,
) -> (IndexedPoints, IndexedPoints) {
    let locate_cell = |(x, y): Point, side: f64| {
        let column_count = (area.width() / side) as usize + 1;
        ((y - area.top) / side) as usize * column_count + ((x - area.left) / side) as usize
    };
    let count_cells = |side| locate_cell((area.right, area.bottom), side) + 1;
    let mut cells: Vec<Option<(usize, Point)>> = vec![None; count_cells(FINE_CELL_SIZE)];
    for (i, point) in points {
        let representative = &mut cells[locate_cell(point, FINE_CELL_SIZE)];
        if representative.is_none_or(|(other, _)| hash_to_fraction(i) > hash_to_fraction(other)) {
            *representative = Some((i, point));
        }
    }
    let mut counts = vec![0_u8; count_cells(COARSE_CELL_SIZE)];
    cells
        .iter()
        .flatten()
        .for_each(|&(_, point)| counts[locate_cell(point, COARSE_CELL_SIZE)] += 1);
    cells
        .into_iter()
        .flatten()
        .partition(|&(_, point)| counts[locate_cell(point, COARSE_CELL_SIZE)] == 1)
}
