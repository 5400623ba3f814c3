//! The keys by which a table is joined to the samples.

use crate::{
    Diagnostics, Error, ReadContext, Result, Table,
    names::normalise_key,
    read::{RawTable, id_columns::is_explicit_id_heading},
    table::{Column, RowMatches},
};

#[derive(Clone, Copy)]
enum JoinKey {
    /// The ids of the expression.
    Samples,
    /// The directories of the samples' files, which are the file ids of a GDC download.
    Directories,
    /// The samples' barcodes, which prevent joining a patient's row to normal tissue.
    Barcodes,
    Patients,
    /// Any other column that uniquely identifies the samples.
    SecondaryIds,
}

/// The rows of a table for each sample, and the join key unless it is the sample id.
pub struct TableJoin {
    matches: RowMatches,
    key_description: Option<String>,
}

/// Finds the most direct join among `grids`, whatever their order, and that table's index.
pub fn find_join(
    grids: &[RawTable],
    table: &Table,
    patient: Option<&str>,
    context: &ReadContext,
) -> Result<(usize, TableJoin)> {
    for join_key in JoinKey::ALL {
        for (index, grid) in grids.iter().enumerate() {
            if let Some(join) = join_key.try_join(grid, table, patient, context)? {
                return Ok((index, join));
            }
        }
    }
    Err(table.create_no_match_error(&grids[0]))
}

impl JoinKey {
    /// The most direct first.
    const ALL: [Self; 5] =
        [Self::Samples, Self::Directories, Self::Barcodes, Self::Patients, Self::SecondaryIds];

    /// Matches `grid` to the samples of `table`, which holds the files that are already joined.
    fn try_join(
        self,
        grid: &RawTable,
        table: &Table,
        patient: Option<&str>,
        context: &ReadContext,
    ) -> Result<Option<TableJoin>> {
        let join_by_ids = |ids: &[String], key_description: &str| {
            let key_description = (!key_description.is_empty()).then(|| key_description.to_owned());
            RowMatches::find(grid, ids).map(|matches| TableJoin { matches, key_description })
        };
        let join_by_column =
            |column: &Column| join_by_ids(&column.list_ids(), &format!("`{}`", column.name()));
        Ok(match self {
            Self::Samples => join_by_ids(table.samples(), ""),
            Self::Directories => {
                let get_directory =
                    |id| context.sources.sample_directories.get(id).cloned().unwrap_or_default();
                join_by_ids(
                    &Vec::from_iter(table.samples().iter().map(get_directory)),
                    "their directories",
                )
            }
            Self::Barcodes => join_by_ids(&table.list_barcodes(), "their barcodes"),
            Self::Patients => match table.find_patient_column(patient) {
                Some(column) => join_by_column(column)
                    .map(|join| column.require_consistent().map(|_| join))
                    .transpose()?,
                None => None,
            },
            Self::SecondaryIds => {
                // Free text or dates can match a few samples without being ids.
                let join_by_secondary_id = |column: &Column| {
                    join_by_column(column).filter(|join| {
                        is_named_as_id(column)
                            || 2 * join.matches.count_matches() >= table.samples().len()
                    })
                };
                let columns = table.columns().iter().filter(|column| is_secondary_id(column));
                return choose_join(columns.filter_map(join_by_secondary_id).collect(), grid);
            }
        })
    }
}

impl TableJoin {
    pub fn apply(
        self,
        grid: RawTable,
        table: &mut Table,
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        let suffix = self.key_description.map(|ids| format!(" through {ids}")).unwrap_or_default();
        diagnostics.add_note(format!("{}{suffix}.", self.matches.describe(&grid, table.samples())));
        table.add_columns(grid, &self.matches, diagnostics)
    }
}

fn is_named_as_id(column: &Column) -> bool {
    ["id", "barcode", "accession", "name"]
        .iter()
        .any(|ending| normalise_key(column.name()).ends_with(ending))
        || is_explicit_id_heading(column.name())
}

fn is_secondary_id(column: &Column) -> bool {
    (is_named_as_id(column) || !column.is_numeric())
        && column.require_consistent().is_ok()
        && column.to_factor().count_members().iter().all(|&count| count == 1)
}

/// Chooses the join that matches most samples; fails if another gives any of them a different row.
fn choose_join(mut joins: Vec<TableJoin>, grid: &RawTable) -> Result<Option<TableJoin>> {
    joins.sort_by_key(|join| std::cmp::Reverse(join.matches.count_matches()));
    if let [best, others @ ..] = &joins[..]
        && let Some(other) =
            others.iter().find(|other| best.matches.is_in_conflict_with(&other.matches))
    {
        let [first, second] =
            [best, other].map(|join| join.key_description.as_deref().unwrap_or_default());
        let problem =
            format!("its rows go to different samples through {first} and through {second}");
        let hint =
            "Add the ids of the expression to this table, or name the right column with --patient.";
        return Err(Error::new(problem, hint).with_location(&grid.name));
    }
    Ok(joins.into_iter().next())
}
