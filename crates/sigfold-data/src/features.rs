//! A table of scores, mutations or drug responses as named rows of numbers.

use std::{collections::HashSet, path::Path};

use sigfold_stats::Matrix;

use crate::{
    Diagnostics, EntityKind, Error, Factor, RawExpression, ReadContext, Result, Scale, Table,
    cell::Decimal,
    expression::get_sort_key,
    flag_protein_altering_calls,
    names::normalise_key,
    read::{self, Hints, RawTable, SamplesIn},
    table::{Column, RowMatches},
};

/// A column with more levels than this holds ids or free text.
const MAX_LEVEL_COUNT: usize = 20;

/// Features × samples, on the scale of the file. Samples are sorted by id.
#[derive(Clone, Debug)]
pub struct Features {
    /// The name of each row.
    pub names: Vec<String>,
    /// The id of each column.
    pub samples: Vec<String>,
    /// The values; NaN where missing.
    pub values: Matrix,
}

impl Features {
    /// Reads a table in either orientation, which `sample_ids` help to detect. A column of labels
    /// becomes 0/1 features. So do the genes of a mutation list, which has a row per call.
    pub fn read(
        path: &Path,
        samples_in: Option<SamplesIn>,
        sample_ids: &[String],
        context: &mut ReadContext,
    ) -> Result<Self> {
        let hints = Hints { samples_in, samples: sample_ids, ..Hints::default() };
        let mut table_context = context.fork();
        // A pipe can be read only once.
        let can_reopen = context.sources.in_memory_files.contains_key(path) || {
            let file = read::SourcePath::new(path).path;
            file.is_file() || file.is_dir()
        };
        let grid = match can_reopen && read::has_matrix(path, &mut context.fork()) {
            true => None,
            false => Some(RawTable::read(path, &mut table_context)?),
        };
        let Some(grid) = grid.filter(|grid| !(can_reopen && is_matrix(grid, sample_ids))) else {
            return Self::read_matrix(path, hints, context);
        };
        context.sources.files.append(&mut table_context.sources.files);
        context.diagnostics.dropped.append(&mut table_context.diagnostics.dropped);
        table_context
            .diagnostics
            .notes
            .into_iter()
            .for_each(|diagnostic| context.diagnostics.push(diagnostic));
        let name = grid.name.clone();
        let sample_keys: HashSet<String> =
            sample_ids.iter().map(|id| normalise_key(id)).filter(|key| !key.is_empty()).collect();
        let is_sample_id = |id: &&str| sample_keys.contains(&normalise_key(id));
        let count_sample_ids =
            |column: &usize| grid.iter_column(*column).filter(is_sample_id).count();
        let id_column =
            (0..grid.header.cells.len()).rev().max_by_key(count_sample_ids).unwrap_or(0);
        let header_id_count =
            grid.header.cells.iter().map(String::as_str).filter(is_sample_id).count();
        let is_transposed = samples_in
            .map_or(header_id_count > count_sample_ids(&id_column), |orientation| {
                orientation == SamplesIn::Columns
            });
        let (grid, id_column) =
            if is_transposed { (grid.transpose(), 0) } else { (grid, id_column) };

        let samples = grid.to_factor(id_column);
        let (sample_count, row_count) = (samples.levels().len(), grid.rows.len());
        let values = Matrix::zeros(0, sample_count);
        let mut features = Self { names: Vec::new(), samples: samples.levels().to_vec(), values };
        if let Some(genes) = find_mutated_genes(&grid).filter(|_| row_count > sample_count) {
            features.push_calls(
                &samples,
                &genes,
                &flag_protein_altering_calls(&grid, &mut context.diagnostics),
            );
            context.diagnostics.add_note(format!("{name}: a list of mutations; a gene is 1 where it has a call and 0 in the file's other samples."));
        } else if sample_count > 0 {
            let mut table = Table::new(&features.samples);
            table.join(grid, None, context)?;
            for column in table.columns().iter().filter(|column| !column.is_id_column()) {
                features.push_column(column.require_consistent()?, &mut context.diagnostics)?;
            }
        }
        if features.names.is_empty() {
            let hint = "Give a table with a row per sample and a column per feature.";
            return Err(Error::new("there is no feature in this file", hint).with_location(name));
        }
        context.diagnostics.add_note(format!(
            "{name}: {} features × {sample_count} samples.",
            features.names.len()
        ));
        Ok(features)
    }

    fn read_matrix(path: &Path, hints: Hints, context: &mut ReadContext) -> Result<Self> {
        let file = read::ParsedExpression::from_file(path, hints, context)?.raw;
        Scale::Centred.check_values(&file)?;
        let mut order = Vec::from_iter(0..file.samples.len());
        order.sort_by_cached_key(|&sample| get_sort_key(&file.samples[sample]));
        let RawExpression { genes, samples, mut values, .. } = file.select_samples(&order);
        values.values_mut().iter_mut().filter(|x| x.is_infinite()).for_each(|x| *x = f64::NAN);
        Ok(Self { names: genes, samples, values })
    }

    fn push_calls(&mut self, samples: &Factor, genes: &Factor, is_counted: &[bool]) {
        self.names = genes.levels().to_vec();
        self.values = Matrix::zeros(self.names.len(), self.samples.len());
        let calls = genes.codes().iter().zip(samples.codes()).zip(is_counted);
        for call in calls.filter(|call| *call.1).filter_map(|((a, b), _)| a.zip(*b)) {
            self.values[call] = 1.0;
        }
    }

    fn push_column(&mut self, column: &Column, diagnostics: &mut Diagnostics) -> Result<()> {
        if column.has_numeric_responses() {
            self.names.push(column.name().to_owned());
            self.values.push_row(&column.read_responses()?.values);
            return Ok(());
        }
        let factor = column.to_factor();
        let level_count = factor.levels().len();
        if !(2..=MAX_LEVEL_COUNT).contains(&level_count) {
            let reason = format!("neither numbers nor 2 to {MAX_LEVEL_COUNT} labels");
            diagnostics.record_dropped(EntityKind::Feature, column.name(), reason);
            return Ok(());
        }
        // With two levels, one indicator is sufficient.
        let reference = (level_count == 2).then(|| factor.find_reference_level());
        for level in (0..level_count).filter(|&level| Some(level) != reference) {
            let encode_indicator =
                |code: &Option<usize>| code.map_or(f64::NAN, |code| f64::from(code == level));
            self.names.push(format!("{}={}", column.name(), factor.levels()[level]));
            self.values.push_row(&factor.codes().iter().map(encode_indicator).collect::<Vec<_>>());
        }
        Ok(())
    }
}

/// Whether only the expression reader can parse a table: it has a row for each sample and
/// feature, or annotation columns in addition to purely numeric sample columns.
fn is_matrix(grid: &RawTable, sample_ids: &[String]) -> bool {
    let header_matches = RowMatches::find(grid, sample_ids).filter(|matches| matches.is_transposed);
    let has_numbers = |matches: RowMatches| {
        let is_number = |cell: &str| {
            grid.decimal.parse_number(cell).is_some() && !cell.to_lowercase().contains("inf")
        };
        matches.rows.iter().flatten().all(|&index| grid.iter_column(index + 1).all(is_number))
    };
    read::is_long_format(&grid.header.cells) || header_matches.is_some_and(has_numbers)
}

fn find_mutated_genes(grid: &RawTable) -> Option<Factor> {
    let column = grid.find_column(&["hugosymbol", "gene", "symbol", "genesymbol"])?;
    let is_text = !grid.iter_column(column).all(Decimal::is_number);
    // A long table of measurements has every gene in every sample, and is not a list of calls.
    let is_measured = grid.find_column(&["value", "expression", "score", "tpm", "count"]).is_some();
    (is_text && !is_measured).then(|| grid.to_factor(column))
}
