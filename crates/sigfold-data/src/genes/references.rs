//! Gene annotation for normalisation: housekeeping genes, lengths and GC content.

use std::path::Path;

use sigfold_stats::Matrix;

use crate::{EntityKind, Error, ReadContext, Result, gene_ids::GeneIndex, read::RawTable};

/// Finds the sorted rows of the housekeeping genes, which must all be measured.
pub fn find_housekeeping_rows(list: &[String], genes: &[String]) -> Result<Vec<usize>> {
    let (index, flag) = (GeneIndex::new(genes), "--housekeeping");
    let build_absent_error =
        |gene| Error::new(format!("{gene} is not measured"), "Leave it out.").with_location(flag);
    let mut rows: Vec<usize> = list
        .iter()
        .map(|gene| index.find(gene).ok_or_else(|| build_absent_error(gene)))
        .collect::<Result<_>>()?;
    rows.sort_unstable();
    rows.dedup();
    if rows.is_empty() {
        return Err(Error::new("no reference gene is named", "List some, as in ACTB,GAPDH.")
            .with_location(flag));
    }
    Ok(rows)
}

/// Returns the genes with a known length (and GC content, if `needs_gc`), and a matrix row for
/// each quantity. The values come from the table at `path`, or else from `file_lengths`.
pub fn read_length_and_gc(
    genes: &[String],
    path: Option<&Path>,
    file_lengths: &[f64],
    needs_gc: bool,
    context: &mut ReadContext,
) -> Result<(Vec<usize>, Matrix)> {
    let columns = &["length", "gc"][..1 + usize::from(needs_gc)];
    let mut values = Matrix::from_fn(columns.len(), genes.len(), |row, gene| {
        file_lengths.get(gene).filter(|_| row == 0).copied().unwrap_or(f64::NAN)
    });
    let hint =
        format!("Give --lengths a table of genes with the column `{}`.", columns.join("` and `"));
    if let Some(path) = path {
        let grid = RawTable::read(path, context)?;
        let id_columns = [Some(0), grid.find_column(&["symbol", "genesymbol", "genename", "gene"])];
        let ids: Vec<Vec<String>> = id_columns
            .into_iter()
            .flatten()
            .map(|column| grid.iter_column(column).map(str::to_owned).collect())
            .collect();
        let indexes: Vec<GeneIndex> = ids.iter().map(|ids| GeneIndex::new(ids)).collect();
        for (quantity_index, name) in columns.iter().enumerate() {
            let column = grid.find_column(&[
                name,
                &format!("gene{name}"),
                &format!("{name}content"),
                &format!("eff{name}"),
            ]);
            let column = column.ok_or_else(|| {
                Error::new(format!("there is no column `{name}`"), &hint).with_location(&grid.name)
            })?;
            for (gene, id) in genes.iter().enumerate() {
                let row = indexes.iter().find_map(|index| index.find(id));
                values[(quantity_index, gene)] =
                    row.map_or(Ok(f64::NAN), |row| grid.parse_number(row, column))?;
            }
        }
    }
    let is_annotated = |&gene: &usize| values.rows().all(|row| row[gene] > 0.0);
    let (kept_rows, unannotated_rows): (Vec<usize>, Vec<usize>) =
        (0..genes.len()).partition(is_annotated);
    if kept_rows.is_empty() {
        return Err(Error::new(format!("no gene has a known {}", columns.join(" and ")), hint)
            .with_location("--normalise"));
    }
    if !unannotated_rows.is_empty() {
        context.diagnostics.add_warning(format!(
            "{} genes have no length and are left out.",
            unannotated_rows.len()
        ));
    }
    unannotated_rows.iter().for_each(|&gene| {
        context.diagnostics.record_dropped(EntityKind::Gene, &genes[gene], "no length")
    });
    values.keep_columns(&kept_rows);
    Ok((kept_rows, values))
}
