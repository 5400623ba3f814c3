//! Networks, with their components arranged in rows.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{
    DOUBLE_COLUMN, MARGIN,
    canvas::{Canvas, StrokeStyle},
    choose_journal_width,
    font::SMALL,
    geometry::{Path, Point, Rect, compute_extent},
    graph_layout::{self, Component},
    labels::{Label, OccupancyGrid},
    legend::{self, Entry, Swatch},
    palette::{ColorKey, FOREGROUND, GREY, Ramp, Style, WHITE},
};
use crate::{Color, Network, plot::get_or_nan};

/// The padding above and below a component, and the minimum on either side.
const PADDING: f64 = 20.0;

pub(super) fn draw(plot: &Network) -> Canvas {
    let mut neighbors = vec![Vec::new(); plot.nodes.len()];
    for &(a, b, _) in &plot.edges {
        neighbors[a].push(b);
        neighbors[b].push(a);
    }
    let (mut canvas, positions) = arrange_components(plot, &neighbors);
    let mut occupancy = OccupancyGrid::new(Rect::new(1.0, 1.0, canvas.width - 2.0, canvas.cursor));
    let mut entries = draw_edges(&mut canvas, &mut occupancy, plot, &positions);

    let key = plot.values.as_ref().map(|(label, values)| {
        let ramp =
            if values.iter().any(|&value| value < 0.0) { Ramp::BlueToRed } else { Ramp::Viridis };
        (label.as_str(), ColorKey::new(ramp, compute_extent(values.iter().copied()), None))
    });
    // Blue and red are reserved for the edges if these show a sign.
    let first_color = entries.len();
    let get_style = |node: usize| match (&key, &plot.values, plot.groups.get_index(node)) {
        (Some((_, key)), Some((_, values)), _) => {
            Style::from_color(key.map_to_color(get_or_nan(values, node)))
        }
        (_, _, Some(group)) => Style::from_series_index(first_color + group),
        _ if plot.groups.names.is_empty() => Style::from_series_index(5),
        _ => Style::from_color(GREY),
    };
    let mut nodes_by_degree: Vec<usize> = (0..plot.nodes.len()).collect();
    nodes_by_degree.sort_by_key(|&node| Reverse(neighbors[node].len()));
    let mut labels = Vec::new();
    for node in nodes_by_degree {
        let (anchor, text) = (positions[node], plot.nodes[node].as_str());
        let radius = (3.0 + 0.9 * (neighbors[node].len() as f64).sqrt()).min(8.0);
        let mut shape = Path::default();
        get_style(node).add_marker(&mut shape, anchor, radius);
        canvas
            .draw_with_tooltip(text, |canvas| canvas.fill_path(&shape, get_style(node).color, 1.0));
        canvas.stroke_path(&shape, StrokeStyle::new_solid(FOREGROUND, 0.5));
        labels.push(Label { anchor, radius, text });
    }
    // A label may overlap an edge: a leader line would look like another edge.
    occupancy.draw_labels(&mut canvas, &labels, 1);

    let groups = plot.groups.names.iter().zip((first_color..).map(Style::from_series_index));
    entries.extend(groups.map(|(name, style)| Entry { name, style, swatch: Swatch::Marker }));
    canvas.cursor += 4.0;
    legend::draw(&mut canvas, MARGIN, &entries);
    legend::draw_keys(&mut canvas, key.as_slice());
    canvas
}

/// Arranges the components in centred rows, on a canvas whose cursor is below the last.
fn arrange_components(plot: &Network, neighbors: &[Vec<usize>]) -> (Canvas, Vec<Point>) {
    let compute_side_padding = |component: &Component| {
        let names = component.nodes.iter().map(|&node| &plot.nodes[node]);
        (SMALL.with_max_width(130.0).measure_max_width(names) / 2.0 + 10.0).max(PADDING)
    };
    let compute_outer_width =
        |component: &Component| component.size.0 + 2.0 * compute_side_padding(component);
    let components = graph_layout::lay_out_components(neighbors, DOUBLE_COLUMN - 152.0);
    let area: f64 =
        components.iter().map(|c| compute_outer_width(c) * (c.size.1 + 2.0 * PADDING)).sum();
    let min_width = components.iter().map(compute_outer_width).fold(1.2 * area.sqrt(), f64::max);
    let mut canvas = Canvas::new(choose_journal_width(min_width));

    let mut positions = vec![(0.0, 0.0); plot.nodes.len()];
    let mut remaining = &components[..];
    while !remaining.is_empty() {
        let mut used_width = 0.0;
        let fitting = remaining.iter().take_while(|component| {
            used_width += compute_outer_width(component);
            used_width <= canvas.width
        });
        let row;
        (row, remaining) = remaining.split_at(fitting.count().max(1));
        let height =
            row.iter().map(|component| component.size.1).fold(0.0, f64::max) + 2.0 * PADDING;
        let mut left = (canvas.width - row.iter().map(compute_outer_width).sum::<f64>()) / 2.0;
        for component in row {
            let origin = (
                left + compute_side_padding(component),
                canvas.cursor + (height - component.size.1) / 2.0,
            );
            for (&node, (x, y)) in component.nodes.iter().zip(&component.positions) {
                positions[node] = (origin.0 + x, origin.1 + y);
            }
            left += compute_outer_width(component);
        }
        canvas.cursor += height;
    }
    (canvas, positions)
}

/// Draws the edges in four thicknesses. If any is negative, returns the legend of their signs.
fn draw_edges(
    canvas: &mut Canvas,
    occupancy: &mut OccupancyGrid,
    plot: &Network,
    positions: &[Point],
) -> Vec<Entry<'static>> {
    let is_signed = plot.edges.iter().any(|edge| edge.2 < 0.0);
    let max_weight =
        compute_extent(plot.edges.iter().map(|edge| edge.2.abs())).map_or(1.0, |(_, max)| max);
    let get_style = |is_negative| {
        let color = if is_negative { Color::Down } else { Color::Up };
        Style::from_color(if is_signed {
            Style::from(color).color.blend_with(WHITE, 0.4)
        } else {
            GREY
        })
    };
    let mut paths = BTreeMap::<(u8, bool), Path>::new();
    for &(a, b, weight) in &plot.edges {
        let thickness = ((4.0 * weight.abs() / max_weight) as u8).min(3);
        paths.entry((thickness, weight < 0.0)).or_default().add_line(&[positions[a], positions[b]]);
        occupancy.mark_line(&[positions[a], positions[b]]);
    }
    let step = if plot.edges.len() > 300 { 0.2 } else { 0.45 };
    for ((thickness, is_negative), path) in paths {
        canvas.stroke_path(
            &path,
            StrokeStyle::new_solid(
                get_style(is_negative).color,
                step * (f64::from(thickness) + 1.6),
            ),
        );
    }
    let signs = [("Positive", false), ("Negative", true)].into_iter().filter(|_| is_signed);
    let swatch = Swatch::Line { is_dashed: false };
    signs.map(|(name, is_negative)| Entry { name, style: get_style(is_negative), swatch }).collect()
}
