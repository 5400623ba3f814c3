//! Reads any layout as a table with a row per well.

use std::path::Path;

use super::{
    DoseSettings, MIN_DOSE_COUNT,
    columns::Columns,
    name::Name,
    plate, plate_map,
    roles::{Role, classify_label, has_signal},
    unit::split_dose,
};
use crate::{
    Diagnostics, Error, ReadContext, Result, format_truncated_list, limits,
    read::{RawTable, Row, SourcePath},
};

/// Reads the table at `path` and finds its columns.
pub fn read_table(
    path: &Path,
    settings: &DoseSettings,
    context: &mut ReadContext,
) -> Result<(RawTable, Columns)> {
    let (mut table, columns) = match &settings.plate_map {
        Some(map_path) => {
            find_columns(plate_map::read_with_map(path, map_path, context)?, settings)?
        }
        None => {
            // A failed attempt must not add notes to `diagnostics`.
            let mut table_context = context.clone();
            match read_well_table(path, settings, &mut table_context) {
                Ok(table_with_columns) => {
                    *context = table_context;
                    table_with_columns
                }
                // A pipe cannot be read twice.
                Err(error) if !is_rereadable(path, context) => return Err(error),
                Err(error) => match plate::read_blocks(path, context) {
                    Ok(plates) if !plates.blocks.is_empty() => {
                        find_columns(plate_map::read_with_embedded_map(&plates)?, settings)?
                    }
                    _ => return Err(error),
                },
            }
        }
    };
    if !columns.names.iter().any(Name::is_well_position) {
        let time_columns =
            (0..columns.names.len()).filter(|&column| columns.names[column].is_time());
        for column in time_columns.chain(columns.sample).chain(columns.drug) {
            fill_merged_cells(&mut table, column, &mut context.diagnostics);
        }
    }
    let get_title = |column: usize| table.header.cells[column].as_str();
    let [sample, drug] =
        [columns.sample, columns.drug].map(|column| column.map_or("the file name", get_title));
    context.diagnostics.add_note(format!(
        "{}: the sample is taken from {sample}, the drug from {drug}, the dose from {} and the \
        response from {}.",
        table.name,
        get_title(columns.dose),
        format_truncated_list(columns.responses.iter().map(|&column| get_title(column)), 12)
    ));
    Ok((table, columns))
}

pub fn is_rereadable(path: &Path, context: &ReadContext) -> bool {
    context.sources.in_memory_files.contains_key(path) || SourcePath::new(path).path.is_file()
}

fn find_columns(table: RawTable, settings: &DoseSettings) -> Result<(RawTable, Columns)> {
    let columns = Columns::find(&table, settings)?;
    Ok((table, columns))
}

fn read_well_table(
    path: &Path,
    settings: &DoseSettings,
    context: &mut ReadContext,
) -> Result<(RawTable, Columns)> {
    let table = RawTable::read(path, context)?;
    match Columns::find(&table, settings) {
        Ok(columns) => Ok((table, columns)),
        Err(error) => {
            let stacked_table = stack_dose_columns(&table, settings)?.ok_or(error)?;
            context.diagnostics.add_note(format!("{}: the doses are in the header.", table.name));
            find_columns(stacked_table, settings)
        }
    }
}

/// Converts a table with a column per dose to one with the columns `dose` and `value`.
fn stack_dose_columns(table: &RawTable, settings: &DoseSettings) -> Result<Option<RawTable>> {
    let header = &table.header.cells;
    let parse_dose = |column: usize| {
        split_dose(&header[column], table.decimal).map(|dose| dose.0).filter(|dose| !dose.is_nan())
    };
    let doses: Vec<f64> = (0..header.len()).filter_map(parse_dose).collect();
    // Evenly spaced numbers are the columns of a plate, replicates or time points.
    let is_numbering =
        doses.windows(3).all(|window| window[1] - window[0] == window[2] - window[1]);
    let has_dose_column = header.iter().any(|title| Name::new(title).is_dose());
    if doses.len() < MIN_DOSE_COUNT || is_numbering || has_dose_column {
        return Ok(None);
    }
    let (dose_columns, label_columns): (Vec<usize>, Vec<usize>) =
        (0..header.len()).partition(|&column| {
            parse_dose(column).is_some()
                || (classify_label(&header[column], settings) != Role::Treated
                    && has_signal(table, column))
        });
    let is_among_doses =
        |column: &&usize| (dose_columns[0]..dose_columns[dose_columns.len() - 1]).contains(column);
    let mut unparsed_columns = label_columns.iter().filter(is_among_doses);
    if let Some(&column) = unparsed_columns.find(|&&column| has_signal(table, column)) {
        let problem =
            format!("the column `{}` lies among the doses but names none", header[column]);
        return Err(Error::new(problem, "Write its dose in the header, or remove it.")
            .with_location(&table.name));
    }
    let row_count = table.rows.len() * dose_columns.len();
    limits::check_shape(row_count, label_columns.len() + 2, limits::MAX_TABLE_CELLS)?;
    let build_row = |row: &Row, dose: &str, value: &str| {
        let labels = label_columns.iter().map(|&column| row.cells[column].as_str());
        Row { line: row.line, cells: labels.chain([dose, value]).map(str::to_owned).collect() }
    };
    let rows = table.rows.iter().flat_map(|row| {
        dose_columns.iter().map(move |&column| build_row(row, &header[column], &row.cells[column]))
    });
    let (header, rows) = (build_row(&table.header, "dose", "value"), rows.collect());
    Ok(Some(RawTable { name: table.name.clone(), header, rows, ..*table }))
}

/// Forward-fills a column in which each label is written once, as merged cells are exported.
fn fill_merged_cells(table: &mut RawTable, column: usize, diagnostics: &mut Diagnostics) {
    let is_repeated = |pair: &[Row]| {
        let cell = &pair[0].cells[column];
        pair[0].line != pair[1].line && !cell.is_empty() && *cell == pair[1].cells[column]
    };
    // A few rows without a label are control wells, unless each line is a complete dose series.
    let has_series_in_lines = table.rows.windows(2).any(|pair| pair[0].line == pair[1].line);
    let max_unlabelled_count = if has_series_in_lines { 0 } else { table.rows.len() / 2 };
    if table.rows.first().is_none_or(|row| row.cells[column].is_empty())
        || table.rows.windows(2).any(is_repeated)
        || table.iter_column(column).filter(|cell| cell.is_empty()).count() <= max_unlabelled_count
    {
        return;
    }
    for row in 1..table.rows.len() {
        if table.rows[row].cells[column].is_empty() {
            table.rows[row].cells[column] = table.rows[row - 1].cells[column].clone();
        }
    }
    let title = &table.header.cells[column];
    diagnostics
        .add_note(format!("{}: an empty cell of `{title}` repeats the one above it.", table.name));
}
