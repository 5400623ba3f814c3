//! Tests how the values of a column are distributed over the dose series.

use std::{cell::OnceCell, collections::HashMap};

use crate::{
    cell::is_missing,
    doses::{
        MIN_DOSE_COUNT,
        labels::{Encoded, make_spelling_key},
        wells::Wells,
    },
    read::RawTable,
};

/// The values of a column, with equal numbers and spelling variants merged. A missing value is an
/// empty string.
pub struct Values {
    pub levels: Vec<String>,
    pub codes: Vec<usize>,
}

impl Values {
    pub fn new(table: &RawTable, column: usize) -> Self {
        let cells = Encoded::new(table.iter_column(column));
        let texts = cells.levels.iter().map(|&cell| match table.decimal.parse_number(cell) {
            _ if is_missing(cell) => String::new(),
            // A longer number is an identifier, whose digits an `f64` would lose.
            Some(number) if number.abs() < 1e15 => number.to_string(),
            _ => cell.to_owned(),
        });
        let texts: Vec<String> = texts.collect();
        let keys = Encoded::new(texts.iter().map(|text| make_spelling_key(text)));
        let mut levels = vec![String::new(); keys.levels.len()];
        for (text, &code) in texts.into_iter().zip(&keys.codes) {
            if levels[code].is_empty() || text < levels[code] {
                levels[code] = text;
            }
        }
        Self { levels, codes: cells.codes.iter().map(|&code| keys.codes[code]).collect() }
    }

    /// Returns whether every value is a number, with or without a unit.
    pub fn is_numeric(&self) -> bool {
        self.levels.iter().all(|level| {
            level.is_empty()
                || level.trim_end_matches(char::is_alphabetic).trim().parse::<f64>().is_ok()
        })
    }
}

/// A treated row.
#[derive(Clone, Copy)]
struct Point {
    drug: usize,
    sample: usize,
    dose: f64,
    row: usize,
}

/// The treated rows, sorted by drug, sample and dose when first needed.
pub struct Design<'a> {
    wells: &'a Wells,
    points: OnceCell<Vec<Point>>,
}

impl<'a> Design<'a> {
    pub fn new(wells: &'a Wells) -> Self {
        Self { wells, points: OnceCell::new() }
    }

    fn get_sorted_points(&self) -> &[Point] {
        self.points.get_or_init(|| {
            let points = self.wells.rows.iter().enumerate().filter_map(|(row, well)| {
                let (drug, sample) = well.get_series_key()?;
                Some(Point { drug, sample, dose: well.dose, row })
            });
            let mut points: Vec<Point> = points.collect();
            points.sort_by_key(|point| (point.drug, point.sample, point.dose.to_bits()));
            points
        })
    }

    fn iter_series(&self) -> impl Iterator<Item = &[Point]> {
        self.get_sorted_points().chunk_by(|a, b| (a.drug, a.sample) == (b.drug, b.sample))
    }

    /// Returns whether a well without a dose has the same value as a treated well.
    pub fn is_shared_with_controls(&self, values: &Values) -> bool {
        let mut is_treated_value = vec![false; values.levels.len()];
        self.get_sorted_points()
            .iter()
            .for_each(|point| is_treated_value[values.codes[point.row]] = true);
        let mut wells = self.wells.rows.iter().zip(&values.codes);
        wells.any(|(well, &code)| well.get_series_key().is_none() && is_treated_value[code])
    }

    pub fn is_varying_within_drug(&self, values: &Values) -> bool {
        self.get_sorted_points()
            .chunk_by(|a, b| a.drug == b.drug)
            .any(|points| is_varying(points, values))
    }

    pub fn is_varying_within_series(&self, values: &Values) -> bool {
        self.iter_series().any(|points| is_varying(points, values))
    }

    /// Returns whether `values` divide a drug's points on one sample into several dose series.
    ///
    /// The series must overlap, unless `allow_disjoint`: otherwise they are parts of one series.
    /// Measurement and comment columns split a series only by chance, for a minority of the points.
    pub fn is_split_by(&self, values: &Values, allow_disjoint: bool) -> bool {
        let (mut point_count, mut grouped_point_count, mut is_split) = (0, 0, false);
        for points in self.iter_series().filter(|points| is_varying(points, values)) {
            let mut groups = HashMap::<usize, Vec<f64>>::new();
            for point in points {
                groups.entry(values.codes[point.row]).or_default().push(point.dose);
            }
            let mut ranges = Vec::new();
            for doses in groups.values() {
                if doses.chunk_by(|a, b| a == b).count() >= MIN_DOSE_COUNT {
                    grouped_point_count += doses.len();
                    ranges.push((doses[0], doses[doses.len() - 1]));
                }
            }
            ranges.sort_by(|a, b| a.0.total_cmp(&b.0));
            is_split |= ranges.windows(2).any(|pair| allow_disjoint || pair[1].0 < pair[0].1);
            point_count += points.len();
        }
        is_split && 2 * grouped_point_count > point_count
    }
}

fn is_varying(points: &[Point], values: &Values) -> bool {
    points.iter().any(|point| values.codes[point.row] != values.codes[points[0].row])
}
