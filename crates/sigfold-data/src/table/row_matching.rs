//! Finds the rows of a table that belong to each sample.

use std::collections::HashSet;

use super::{id_matching::match_ids, join::PATIENT_NAMES};
use crate::{
    Error, Result,
    barcode::Barcode,
    format_truncated_list,
    names::normalise_key,
    read::{
        RawTable,
        id_columns::{is_explicit_id_heading, is_row_number_column},
    },
};

/// A column's index, and its rows for each id.
type Candidate = (usize, Vec<Vec<usize>>);

/// The strength of the evidence, in ascending order, that a heading marks a column of ids.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum IdEvidence {
    RowNumbers,
    None,
    Ids,
    Samples,
}

/// The rows of one table for each of a list of ids.
#[derive(Clone, Debug)]
pub struct RowMatches {
    /// Whether the ids are in the header. The indices are then those of the transposed table.
    pub is_transposed: bool,
    pub id_column: usize,
    /// Another column that is equally likely to hold the ids.
    conflicting_column: Option<usize>,
    pub ids: Vec<String>,
    pub rows: Vec<Vec<usize>>,
}

impl RowMatches {
    /// Matches `ids` with the column, or the header, that has most of them; `None` if none has any.
    pub fn find(grid: &RawTable, ids: &[String]) -> Option<Self> {
        let columns = (0..grid.header.cells.len()).filter(|&column| can_hold_ids(grid, column));
        let candidates: Vec<Candidate> =
            columns.map(|column| (column, match_ids(ids, grid.iter_column(column)))).collect();
        // A column of patients would give a tumour the row of its normal tissue too.
        let has_sample_barcodes = |column: usize| {
            grid.iter_column(column)
                .any(|id| Barcode::parse(id).is_some_and(|id| id.sample_type.is_some()))
        };
        let get_priority = |(column, rows): &&Candidate| {
            (count_matched(rows) > 0 && has_sample_barcodes(*column), count_matched(rows))
        };
        let best_candidate = candidates.iter().rev().max_by_key(get_priority);
        let (column_match, conflicting_column) = best_candidate
            .map(|best_candidate| resolve_contradiction(grid, best_candidate, &candidates))
            .unwrap_or_default();
        let header_rows = match_ids(ids, grid.header.cells[1..].iter().map(String::as_str));
        let is_transposed = count_matched(&header_rows) > count_matched(&column_match.1);
        let (id_column, rows) = if is_transposed { (0, header_rows) } else { column_match };
        (count_matched(&rows) > 0).then(|| Self {
            is_transposed,
            id_column,
            conflicting_column: conflicting_column.filter(|_| !is_transposed),
            ids: ids.to_vec(),
            rows,
        })
    }

    /// Rejects a table in which two columns could hold the ids, and give samples different rows.
    pub fn check_id_column(&self, grid: &RawTable) -> Result<()> {
        let Some(conflicting_column) = self.conflicting_column else { return Ok(()) };
        let [first, second] =
            [self.id_column, conflicting_column].map(|column| format_column_name(grid, column));
        let problem =
            format!("the ids may be in {first} or in {second}, which give samples different rows");
        Err(Error::new(problem, "Name the column of ids `sample`, or remove the other.")
            .with_location(&grid.name))
    }

    pub fn count_matches(&self) -> usize {
        count_matched(&self.rows)
    }

    /// Whether `self` and `other` give some sample different rows.
    pub fn is_in_conflict_with(&self, other: &Self) -> bool {
        self.is_transposed != other.is_transposed || have_different_rows(&self.rows, &other.rows)
    }

    /// Lists the ids of the rows that no sample has, in a table whose samples are in rows.
    pub(super) fn list_unused_ids<'a>(&self, grid: &'a RawTable) -> Vec<&'a str> {
        self.filter_unused(grid.iter_column(self.id_column).collect())
    }

    fn filter_unused<'a>(&self, ids: Vec<&'a str>) -> Vec<&'a str> {
        let mut is_used = vec![false; ids.len()];
        self.rows.iter().flatten().for_each(|&row| is_used[row] = true);
        ids.into_iter().zip(is_used).filter(|(_, is_used)| !is_used).map(|(id, _)| id).collect()
    }

    /// States how many of `samples`, and how many of the rows of `grid`, are matched and unmatched.
    pub fn describe(&self, grid: &RawTable, samples: &[String]) -> String {
        let (ids, noun): (Vec<&str>, _) = match self.is_transposed {
            true => (grid.header.cells[1..].iter().map(String::as_str).collect(), "columns"),
            false => (grid.iter_column(self.id_column).collect(), "rows"),
        };
        let describe_counts = |total_count: usize, noun: &str, unmatched: Vec<&str>| {
            let listed = if unmatched.is_empty() {
                String::new()
            } else {
                format!(": {}", format_truncated_list(&unmatched, 3))
            };
            let (matched_count, unmatched_count) = (total_count - unmatched.len(), unmatched.len());
            format!("{matched_count} of {total_count} {noun} ({unmatched_count} unmatched{listed})")
        };
        let unmatched_samples = samples.iter().zip(&self.rows).filter(|(_, rows)| rows.is_empty());
        format!(
            "{}: {} match {} by {}",
            grid.name,
            describe_counts(ids.len(), noun, self.filter_unused(ids)),
            describe_counts(
                samples.len(),
                "samples",
                unmatched_samples.map(|(id, _)| &id[..]).collect()
            ),
            if self.is_transposed {
                "the header".to_owned()
            } else {
                format_column_name(grid, self.id_column)
            },
        )
    }
}

fn count_matched(rows: &[Vec<usize>]) -> usize {
    rows.iter().filter(|rows| !rows.is_empty()).count()
}

fn have_different_rows(first: &[Vec<usize>], second: &[Vec<usize>]) -> bool {
    first.iter().zip(second).any(|(a, b)| !a.is_empty() && !b.is_empty() && a != b)
}

fn format_column_name(grid: &RawTable, column: usize) -> String {
    match grid.header.cells[column].as_str() {
        "" => format!("column {}", column + 1),
        name => format!("`{name}`"),
    }
}

fn assess_id_evidence(grid: &RawTable, column: usize) -> IdEvidence {
    let heading = &grid.header.cells[column];
    match normalise_key(heading).as_str() {
        "sample" | "sampleid" | "samplename" => IdEvidence::Samples,
        _ if is_row_number_column(heading, grid.iter_column(column)) => IdEvidence::RowNumbers,
        _ if is_explicit_id_heading(heading) => IdEvidence::Ids,
        _ => IdEvidence::None,
    }
}

/// Returns the column with the strongest evidence among `best_candidate` and those that match
/// almost as many ids but to other rows; and the index of another whose evidence is as strong.
fn resolve_contradiction(
    grid: &RawTable,
    best_candidate: &Candidate,
    candidates: &[Candidate],
) -> (Candidate, Option<usize>) {
    let (max_count, best_evidence) =
        (count_matched(&best_candidate.1), assess_id_evidence(grid, best_candidate.0));
    let is_conflicting = |(column, rows): &&Candidate| {
        let min_percent = match rows.iter().all(|rows| rows.len() < 2) {
            true => 50,
            // Repeated ids, as in follow-up rows, still take precedence over row numbers.
            false
                if best_evidence == IdEvidence::RowNumbers
                    && assess_id_evidence(grid, *column) >= IdEvidence::Ids =>
            {
                90
            }
            false => return false,
        };
        100 * count_matched(rows) >= min_percent * max_count
            && have_different_rows(rows, &best_candidate.1)
    };
    let mut ranked = vec![best_candidate];
    ranked.extend(candidates.iter().filter(is_conflicting));
    // The row names may be the ids, and a column such as `rank` only a permutation of them.
    let get_rank =
        |candidate: &&Candidate| assess_id_evidence(grid, candidate.0).max(IdEvidence::None);
    ranked.sort_by_key(|candidate| std::cmp::Reverse(get_rank(candidate)));
    let conflicting = ranked[1..].iter().find(|other| {
        get_rank(other) == get_rank(&ranked[0]) && have_different_rows(&other.1, &ranked[0].1)
    });
    (ranked[0].clone(), conflicting.map(|other| other.0))
}

/// Ages or counts can equal numeric ids by chance, so a numeric column must be named as ids, or
/// come first or directly after row numbers.
fn can_hold_ids(grid: &RawTable, column: usize) -> bool {
    let heading = &grid.header.cells[column];
    let name = normalise_key(heading);
    let is_named = is_explicit_id_heading(heading)
        || name.ends_with("id")
        || name.contains("sample")
        || PATIENT_NAMES.contains(&&*name);
    let is_text = || grid.iter_column(column).any(|cell| grid.decimal.parse_number(cell).is_none());
    // If another column is named as sample ids, row numbers are not ids even if only they match.
    let is_row_count = || {
        grid.has_row_numbers()
            && (grid.header.cells[1..].iter().map(|name| normalise_key(name)))
                .any(|name| name == "id" || name.starts_with("sample"))
    };
    let is_after_row_numbers = || {
        let distinct_count = grid.iter_column(1).collect::<HashSet<_>>().len();
        grid.has_row_numbers() && distinct_count == grid.rows.len()
    };
    is_named
        || (column == 0 && !is_row_count())
        || (column == 1 && is_after_row_numbers())
        || is_text()
}
