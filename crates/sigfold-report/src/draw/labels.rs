//! Placement of text inside a plot, avoiding marks and other text.

use super::{
    canvas::{Canvas, StrokeStyle},
    font::{LINE_HEIGHT, NORMAL, SMALL},
    geometry::{Path, Point, Rect},
    palette::{FOREGROUND, WHITE},
};

const CELL_SIZE: f64 = 3.0;
/// The candidate offsets between a point and its label, nearest first.
const LABEL_OFFSETS: [f64; 6] = [1.0, 7.0, 14.0, 23.0, 34.0, 48.0];
/// A label with a higher cost, in pixels of offset, would overlap too many marks and is omitted.
const MAX_COST: usize = 100;
const MAX_LABELS: usize = 300;

/// Records, on a coarse grid, which parts of an area are drawn on.
pub(super) struct OccupancyGrid {
    area: Rect,
    column_count: usize,
    is_occupied: Vec<bool>,
    /// The regions that no text may cover: other text, and the labelled points.
    reserved: Vec<Rect>,
}

/// The text label of a round mark.
pub(super) struct Label<'a> {
    pub anchor: Point,
    pub radius: f64,
    pub text: &'a str,
}

impl OccupancyGrid {
    pub fn new(area: Rect) -> Self {
        let [column_count, row_count] =
            [area.width(), area.height()].map(|side| (side / CELL_SIZE) as usize + 1);
        Self {
            area,
            column_count,
            is_occupied: vec![false; column_count * row_count],
            reserved: Vec::new(),
        }
    }

    pub fn mark_point(&mut self, point: Point) {
        let (column, row) = self.locate_cell(point);
        self.is_occupied[row * self.column_count + column] = true;
    }

    /// Marks the cells of a line as occupied. Its points must lie in the area.
    pub fn mark_line(&mut self, points: &[Point]) {
        for pair in points.windows(2) {
            let (dx, dy) = (pair[1].0 - pair[0].0, pair[1].1 - pair[0].1);
            let step_count = (dx.hypot(dy) / CELL_SIZE) as usize + 1;
            for fraction in (0..=step_count).map(|i| i as f64 / step_count as f64) {
                self.mark_point((pair[0].0 + fraction * dx, pair[0].1 + fraction * dy));
            }
        }
    }

    /// Draws `lines` of text in an empty corner, and returns whether there was one.
    pub fn draw_annotations(&mut self, canvas: &mut Canvas, lines: &[String]) -> bool {
        let (width, height) =
            (NORMAL.measure_max_width(lines) + 14.0, lines.len() as f64 * LINE_HEIGHT + 12.0);
        let Rect { left, top, right, bottom } = self.area;
        let (right, bottom) = (right - width, bottom - height);
        let corners = [(left, top), (right, top), (left, bottom), (right, bottom)];
        let mut candidates = corners.into_iter().map(|(x, y)| Rect::new(x, y, width, height));
        let Some(rect) =
            candidates.find(|&rect| self.is_free(rect) && self.count_occupied_cells(rect) == 0)
        else {
            return lines.is_empty();
        };
        for (i, line) in lines.iter().enumerate() {
            canvas.draw_text(
                (rect.left + 8.0, rect.top + 6.0 + (i as f64 + 0.5) * LINE_HEIGHT),
                line,
                NORMAL,
            );
        }
        self.reserved.push(rect);
        true
    }

    /// Draws each label at the nearest position with the least overlap, if there is a valid one.
    /// Covering one occupied cell costs as much as an offset of `overlap_cost` pixels.
    pub fn draw_labels(&mut self, canvas: &mut Canvas, labels: &[Label], overlap_cost: usize) {
        let labels = &labels[..labels.len().min(MAX_LABELS)];
        let marks = labels
            .iter()
            .map(|label| Rect::from_center(label.anchor, 1.8 * label.radius, 1.8 * label.radius));
        self.reserved.extend(marks);
        let font = SMALL.centered().with_max_width((0.48 * self.area.width()).clamp(130.0, 200.0));
        let mut positioned_labels = Vec::new();
        let mut leaders = Vec::new();
        for label in labels.iter().filter(|label| !label.text.is_empty()) {
            let build_leader = |rect: Rect| [label.anchor, rect.clamp(label.anchor)];
            let is_crossed = |rect: Rect, [from, to]: [Point; 2]| rect.clip(from, to).is_some();
            // A label that lies nearer to another labelled mark would be attributed to that mark.
            let is_misleading = |offset: f64, rect: Rect| {
                let is_as_near = |other: &Label| {
                    let edge = rect.clamp(other.anchor);
                    (edge.0 - other.anchor.0).hypot(edge.1 - other.anchor.1)
                        < label.radius + offset.min(4.0)
                };
                labels.iter().any(|other| other.anchor != label.anchor && is_as_near(other))
            };
            let compute_cost = |&(offset, rect): &(f64, Rect)| {
                offset as usize
                    + overlap_cost * self.count_occupied_cells(rect)
                    + 30 * usize::from(is_misleading(offset, rect))
            };
            let best = iter_candidates(label, font.measure_width(label.text) + 3.0)
                .filter(|&(_, rect)| self.is_free(rect))
                .filter(|&(_, rect)| !leaders.iter().any(|&line| is_crossed(rect, line)))
                .filter(|&(_, rect)| {
                    !positioned_labels.iter().any(|&(text, _)| is_crossed(text, build_leader(rect)))
                })
                .min_by_key(compute_cost)
                .filter(|best| compute_cost(best) <= MAX_COST);
            let Some((offset, rect)) = best else { continue };
            if offset > LABEL_OFFSETS[0] {
                let (from, to) = (label.anchor, rect.clamp(label.anchor));
                let fraction = label.radius / (label.radius + offset);
                let leader_start =
                    (from.0 + fraction * (to.0 - from.0), from.1 + fraction * (to.1 - from.1));
                canvas.draw_line(&[leader_start, to], StrokeStyle::new_solid(FOREGROUND, 0.5));
                leaders.push(build_leader(rect));
            }
            self.reserved.push(rect);
            positioned_labels.push((rect, label.text));
        }
        for (rect, text) in positioned_labels {
            canvas.fill_path(Path::default().add_rect(rect), WHITE, 0.6);
            canvas.draw_text(rect.center(), text, font);
        }
    }

    fn locate_cell(&self, point: Point) -> (usize, usize) {
        let (x, y) = self.area.clamp(point);
        (((x - self.area.left) / CELL_SIZE) as usize, ((y - self.area.top) / CELL_SIZE) as usize)
    }

    fn is_free(&self, rect: Rect) -> bool {
        let inner = Rect::from_center(rect.center(), rect.width() - 0.1, rect.height() - 0.1);
        inner.corners().into_iter().all(|corner| self.area.contains(corner))
            && !self.reserved.iter().any(|other| other.overlaps(rect))
    }

    fn count_occupied_cells(&self, rect: Rect) -> usize {
        let (first, last) =
            (self.locate_cell((rect.left, rect.top)), self.locate_cell((rect.right, rect.bottom)));
        let rows = (first.1..=last.1)
            .map(|row| &self.is_occupied[row * self.column_count..][first.0..=last.0]);
        rows.flatten().filter(|&&is_occupied| is_occupied).count()
    }
}

/// Lists the candidate rectangles in eight directions from a mark, each with its offset.
fn iter_candidates(label: &Label, width: f64) -> impl Iterator<Item = (f64, Rect)> {
    const HEIGHT: f64 = 10.0;
    const DIRECTIONS: [(i8, i8); 8] =
        [(1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (-1, -1), (1, 1), (-1, 1)];
    LABEL_OFFSETS.into_iter().flat_map(move |offset| {
        DIRECTIONS.map(|(dx, dy)| {
            let (dx, dy) = (f64::from(dx), f64::from(dy));
            let distance = (label.radius + offset) / dx.hypot(dy);
            let center = (
                label.anchor.0 + dx * (distance + width / 2.0),
                label.anchor.1 + dy * (distance + HEIGHT / 2.0),
            );
            (offset, Rect::from_center(center, width, HEIGHT))
        })
    })
}
