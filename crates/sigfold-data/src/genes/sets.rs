//! Named sets of genes: a line for each (GMT), a column for each (GMX, CSV, xlsx), a row for each
//! set and gene, or one list (GRP).

use std::{collections::HashSet, path::Path};

use super::{GeneList, set_tables};
use crate::{
    Diagnostics, Error, ReadContext, Result,
    cell::Decimal,
    gene_ids::estimate_gene_fraction,
    read::{self, Format, RawTable, Row, SourcePath},
};

/// Detects the separator. Sets differ in length, so a constant cell count cannot identify it.
fn detect_separator(text: &str) -> u8 {
    let count_lines =
        |separator: char| text.lines().filter(|line| line.contains(separator)).count();
    match [count_lines('\t'), count_lines(';'), count_lines(',')] {
        [(1..), _, _] | [0, 0, 0] => b'\t',
        [_, semicolon_count, comma_count] if semicolon_count >= comma_count => b';',
        _ => b',',
    }
}

/// One named set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GeneSet {
    /// The set's name.
    pub name: String,
    /// The second field of its line, which is free text.
    pub description: String,
    /// The genes in input order, without duplicates.
    pub genes: Vec<String>,
}

/// Sets in the order of their file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GeneSets(pub Vec<GeneSet>);

impl GeneSet {
    pub(super) fn new(
        name: String,
        description: String,
        genes: impl Iterator<Item = String>,
    ) -> Self {
        let mut unique_ids = HashSet::new();
        let genes =
            genes.filter(|gene| !read::is_missing(gene) && unique_ids.insert(gene.to_uppercase()));
        Self { name, description, genes: genes.collect() }
    }
}

impl GeneSets {
    /// Reads GMT, GMX, GRP, a table, or the first sheet of a workbook whose columns are all lists of genes.
    pub fn read(path: &Path, context: &mut ReadContext) -> Result<Self> {
        let (origin, mut file_context) = (SourcePath::new(path), context.fork());
        let (format, mut rows) =
            RawTable::read_ragged_rows(path, detect_separator, &mut file_context)?;
        context.sources.files.append(&mut file_context.sources.files);
        if !origin.has_extension("gmt")
            && let Some(sets) = set_tables::read_sets(&mut rows)
        {
            return Ok(sets);
        } else if format == Format::Workbook {
            return Self::from_workbook(rows, &origin, &mut context.diagnostics);
        } else if origin.has_extension("gmx") {
            return Ok(Self::from_columns(&rows, true));
        } else if !rows.is_empty() && rows.iter().all(|row| row.count_used_cells() == 1) {
            let genes = GeneList::extract_genes(&rows).into_iter();
            return Ok(Self(vec![GeneSet::new(origin.extract_stem(), String::new(), genes)]));
        } else if origin.has_extension("gmt") {
            return Self::from_lines(rows, &origin.name);
        }
        // The names of the sets are either the first row or the first column, and are not genes.
        let get_column = |index: usize| {
            Vec::from_iter(rows.iter().skip(1).filter_map(|row| row.cells.get(index).cloned()))
        };
        let first_row = rows.first().map_or(&[][..], |row| &row.cells[1..row.count_used_cells()]);
        if get_column(0).iter().any(String::is_empty)
            || estimate_gene_fraction(&get_column(0)) > estimate_gene_fraction(first_row).max(0.3)
        {
            return Ok(Self::from_columns(&rows, false));
        }
        let has_descriptions = estimate_gene_fraction(&get_column(1)) <= 0.5;
        for row in rows.iter_mut().filter(|_| !has_descriptions) {
            row.cells.insert(1, String::new());
        }
        Self::from_lines(rows, &origin.name)
    }

    fn from_workbook(
        first_sheet: Vec<Row>,
        origin: &SourcePath,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        let read_sheet = |number: usize| {
            RawTable::read_rows(
                Path::new(&format!("{}#{number}", origin.name)),
                &mut ReadContext::default(),
            )
            .ok()
        };
        let other_sheets =
            (2..).map_while(|number| read_sheet(number).filter(|_| origin.part.is_none()));
        for (sheet_index, rows) in [first_sheet].into_iter().chain(other_sheets).enumerate() {
            let sets = Self::from_columns(&rows, false);
            let is_list = |set: &GeneSet| {
                estimate_gene_fraction(&set.genes) > 0.3
                    || !set.genes.iter().any(|gene| Decimal::is_number(gene) || gene.contains(' '))
            };
            if !sets.0.is_empty() && sets.0.iter().all(is_list) {
                if sheet_index > 0 {
                    let (name, number) = (&origin.name, sheet_index + 1);
                    diagnostics.add_note(format!("{name}: sheet {number} is the first whose columns are all lists of genes; {name}#NAME reads another."));
                }
                return Ok(sets);
            }
        }
        let hint = "Give a sheet with a column for each set: its name, then its genes.";
        Err(Error::new("no sheet holds only lists of genes", hint).with_location(&origin.name))
    }

    /// Reads a set from each column. The names are in the first row with the most non-empty cells.
    fn from_columns(rows: &[Row], has_descriptions: bool) -> Self {
        let Some(header_index) =
            (0..rows.len()).rev().max_by_key(|&row_index| rows[row_index].count_non_empty())
        else {
            return Self::default();
        };
        // An empty row of descriptions is not among the rows.
        let has_descriptions = has_descriptions
            && rows.get(header_index + 1).is_some_and(|next| {
                next.line == rows[header_index].line + 1 || !super::is_gene(&next.cells[0])
            });
        let mut names = HashSet::new();
        let build_set = |(column, name): (usize, &String)| {
            let mut cells = rows[header_index + 1..]
                .iter()
                .map(|row| row.cells.get(column).cloned().unwrap_or_default());
            let description = cells.by_ref().take(has_descriptions.into()).collect();
            let name = if names.insert(name.clone()) {
                name.clone()
            } else {
                format!("{name} (column {})", column + 1)
            };
            GeneSet::new(name, description, cells)
        };
        Self(
            rows[header_index]
                .cells
                .iter()
                .enumerate()
                .filter(|(_, name)| !name.is_empty())
                .map(build_set)
                .collect(),
        )
    }

    /// Parses the text of a GMT file called `name`.
    pub fn parse(text: &str, name: &str) -> Result<Self> {
        Self::from_lines(read::split_rows(text, detect_separator(text))?, name)
    }

    fn from_lines(rows: Vec<Row>, name: &str) -> Result<Self> {
        let (mut sets, mut names) = (Vec::new(), HashSet::new());
        for row in rows {
            if row.is_comment() || row.count_used_cells() < 3 && sets.is_empty() {
                continue;
            }
            let mut cells = row.cells.into_iter();
            let (set_name, description) = (cells.next().unwrap_or_default(), cells.next());
            if !names.insert(set_name.clone()) {
                let error =
                    Error::new(format!("set `{set_name}` stands twice"), "Rename or remove one.");
                return Err(error.with_location(format!("{name}, line {}", row.line)));
            }
            sets.push(GeneSet::new(set_name, description.unwrap_or_default(), cells));
        }
        if sets.is_empty() {
            let hint = "Give a GMT file: on each line a name, a description and the genes, \
                separated by tabs.";
            return Err(Error::new("there is no gene set in this file", hint).with_location(name));
        }
        Ok(Self(sets))
    }
}
