//! A score for each gene, from an RNK file or a table of results.

use std::path::Path;

use super::list::HEADINGS;
use crate::{
    Diagnostics, EntityKind, Error, ReadContext, Result,
    cell::{Decimal, is_missing},
    format_truncated_list,
    gene_ids::group_rows_by_id,
    names::find_column,
    read::RawTable,
};

/// Keys of the common names of a signed statistic, in order of preference.
const SCORE_COLUMN_KEYS: [&str; 8] =
    ["z", "stat", "statistic", "t", "score", "metric", "log2foldchange", "logfc"];

/// Unique genes, sorted by id, with finite scores.
#[derive(Clone, Debug, Default)]
pub struct GeneScores {
    /// The ids.
    pub genes: Vec<String>,
    /// The score of each gene.
    pub scores: Vec<f64>,
}

impl GeneScores {
    /// Reads genes and the column `score`, or else one with a common name or the only other one.
    pub fn read(path: &Path, score: Option<&str>, context: &mut ReadContext) -> Result<Self> {
        let mut grid = RawTable::read(path, context)?;
        if grid
            .header
            .cells
            .get(1)
            .is_some_and(|cell| Decimal::is_number(cell) || is_infinite(cell))
        {
            grid.rows.insert(0, grid.header.clone());
            grid.header.cells[1] = "score".to_owned();
        }
        let (name, header) = (&grid.name, &grid.header.cells);
        let column = match score {
            Some(score) => {
                find_column(header, score).map_err(|error| error.with_location("--score"))?
            }
            None => grid
                .find_column(&SCORE_COLUMN_KEYS)
                .or((header.len() == 2).then_some(1))
                .ok_or_else(|| {
                    let hint =
                        format!("Name one of {} with --score.", format_truncated_list(header, 12));
                    Error::new("there is no column of scores with a recognised name", hint)
                        .with_location(name)
                })?,
        };
        if grid.find_column(&["outcome"]).is_some_and(|column| {
            grid.iter_column(column).any(|outcome| outcome != grid.rows[0].cells[column])
        }) {
            let hint =
                "Screen one outcome at a time, or give enrich the expression and the outcome.";
            return Err(Error::new("the table ranks the genes for several outcomes", hint)
                .with_location(name));
        }
        context.diagnostics.add_note(format!("{name}: genes are ranked by `{}`.", header[column]));
        let genes = grid.iter_column(
            grid.find_column(&HEADINGS).or(grid.find_column(&["feature"])).unwrap_or(0),
        );
        let genes: Vec<String> = genes.map(str::to_owned).collect();
        let scores = read_scores(&grid, column, &mut context.diagnostics)?;

        let mut ranking = Self::default();
        for rows in group_rows_by_id(&genes) {
            let gene = &genes[rows[0]];
            let observed: Vec<f64> =
                rows.iter().map(|&row| scores[row]).filter(|value| !value.is_nan()).collect();
            let Some(score) =
                sigfold_stats::summary::compute_median(&observed).filter(|_| !is_missing(gene))
            else {
                context.diagnostics.record_dropped(
                    EntityKind::Gene,
                    gene,
                    "no id or no score in the ranking",
                );
                continue;
            };
            if observed.len() > 1 {
                context.diagnostics.record_dropped(
                    EntityKind::Gene,
                    gene,
                    "ranked several times; the median score stands",
                );
            }
            ranking.genes.push(gene.clone());
            ranking.scores.push(score);
        }
        if ranking.scores.iter().all(|&score| score == ranking.scores[0]) {
            let hint = "Give genes with a signed statistic, such as t or a log fold change.";
            return Err(Error::new("the scores do not rank the genes", hint).with_location(name));
        }
        Ok(ranking)
    }
}

fn is_infinite(cell: &str) -> bool {
    cell.parse().is_ok_and(f64::is_infinite)
}

/// Reads the scores. An infinite one, as from the logarithm of p = 0, is extreme and not missing.
fn read_scores(grid: &RawTable, column: usize, diagnostics: &mut Diagnostics) -> Result<Vec<f64>> {
    let mut scores: Vec<f64> =
        (0..grid.rows.len()).map(|row| grid.parse_number(row, column)).collect::<Result<_>>()?;
    let max_abs_score = scores.iter().fold(0.0, |max: f64, score| max.max(score.abs()));
    for (score, cell) in
        scores.iter_mut().zip(grid.iter_column(column)).filter(|pair| is_infinite(pair.1))
    {
        *score = if cell.starts_with('-') { -max_abs_score } else { max_abs_score };
        diagnostics.add_warning(format!(
            "{}: infinite scores count as the largest finite one.",
            grid.name
        ));
    }
    Ok(scores)
}
