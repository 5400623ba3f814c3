//! Joins plate measurements to the contents of their wells.

mod tables;

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    path::Path,
};

use super::{
    layout::is_rereadable,
    name::Name,
    plate::{self, Plates, WellId},
};
use crate::{
    EntityKind, Error, ReadContext, Result,
    cell::{Decimal, is_missing},
    format_truncated_list, limits,
    names::normalise_key,
    read::{RawTable, Row},
};

/// Joins the measurements at `path` to the map at `map_path`, by plate and well.
pub fn read_with_map(path: &Path, map_path: &Path, context: &mut ReadContext) -> Result<RawTable> {
    let (mut map, is_map_grid) = read_wells(map_path, tables::merge_layers, context)?;
    let map_plate = find_plate_column(&map);
    let stack_plates = |plates: &Plates| Ok(tables::stack_plates(plates, map_plate.is_some()));
    let (mut measurements, is_measurement_grid) = read_wells(path, stack_plates, context)?;
    let measurement_plate = find_plate_column(&measurements).filter(|_| map_plate.is_some());
    let mut map_keys = read_keys(&map, map_plate)?;
    let mut measurement_keys = read_keys(&measurements, measurement_plate)?;
    let (map_plates, measurement_plates) = (list_plates(&map_keys), list_plates(&measurement_keys));
    if map_plates.len() == 1 && measurement_plates.len() == 1 {
        map_keys.iter_mut().chain(&mut measurement_keys).for_each(|key| key.0.clear());
    } else if let Some(row) = measurement_keys.iter().position(|key| !map_plates.contains(&key.0)) {
        let plate = measurement_plate.map_or("", |column| &measurements.rows[row].cells[column]);
        let problem = format!("the plate `{plate}` is not in {}", map.name);
        let hint =
            format!("Name each plate as the map does: {}.", format_truncated_list(&map_plates, 6));
        return Err(Error::new(problem, hint).with_location(&measurements.name));
    }

    let mut map_rows = HashMap::new();
    for (row, key) in map_keys.iter().enumerate() {
        if map_rows.insert(key, row).is_some() {
            let location = format!("{}, line {}", map.name, map.rows[row].line);
            let hint = "Give each well once, or add a `plate` column.";
            return Err(
                Error::new(format!("well {} is repeated", key.1), hint).with_location(location)
            );
        }
    }
    // If both tables have a column, that of `measurements` is used.
    let measurement_titles: Vec<String> =
        measurements.header.cells.iter().map(|title| normalise_key(title)).collect();
    let content_columns: Vec<usize> = (0..map.header.cells.len())
        .filter(|&column| {
            let title = &map.header.cells[column];
            !Name::new(title).is_well_position()
                && Some(column) != map_plate
                && !measurement_titles.contains(&normalise_key(title))
        })
        .collect();
    let is_used = |row: &Row| content_columns.iter().any(|&column| !is_missing(&row.cells[column]));
    if is_measurement_grid {
        let (wells, plates) =
            (HashSet::<_>::from_iter(&measurement_keys), list_plates(&measurement_keys));
        let absent_well = (map_keys.iter().zip(&map.rows))
            .find(|(key, row)| is_used(row) && plates.contains(&key.0) && !wells.contains(key));
        let is_smaller_format = is_map_grid && map.rows.len() == 96 && wells.len() == 384;
        if absent_well.is_some() || is_smaller_format {
            let problem = match absent_well {
                Some((key, _)) => format!("well {} of {} is not on the plate", key.1, map.name),
                None => format!("the plate has 384 wells and {} has 96", map.name),
            };
            let hint = "Give --plate-map the map of this plate.";
            return Err(Error::new(problem, hint).with_location(&measurements.name));
        }
    }

    let width = measurements.header.cells.len() + content_columns.len();
    limits::check_shape(measurements.rows.len(), width, limits::MAX_TABLE_CELLS)?;
    convert_decimal_marks(&mut map);
    convert_decimal_marks(&mut measurements);
    let append_contents = |row: &mut Row, contents: &Row| {
        row.cells.extend(content_columns.iter().map(|&column| contents.cells[column].clone()));
    };
    append_contents(&mut measurements.header, &map.header);
    let mut keys = measurement_keys.iter();
    measurements.rows.retain_mut(|row| {
        let key = keys.next().expect("there is one key per row");
        let contents = map_rows.get(key).map(|&index| &map.rows[index]).filter(|row| is_used(row));
        match contents {
            Some(contents) => append_contents(row, contents),
            None => {
                let id = format!("line {}, well {}", row.line, key.1);
                context.diagnostics.record_dropped(EntityKind::Point, &id, "not in the plate map");
            }
        }
        contents.is_some()
    });
    measurements.name = format!("{} (with {})", measurements.name, map.name);
    Ok(measurements)
}

/// Merges the grids of a file that holds both the measurements and the plate map.
pub fn read_with_embedded_map(plates: &Plates) -> Result<RawTable> {
    if plates.blocks.iter().any(|block| Name::new(&block.title).is_dose())
        && plates.blocks.len() > 1
    {
        return tables::merge_layers(plates);
    }
    let hint = "Give the sample, drug and dose of each well with --plate-map.";
    Err(Error::new("this is a plate grid without a plate map", hint).with_location(&plates.name))
}

/// Reads grids, converted by `convert_grids`, or else a table. The flag is true for grids.
fn read_wells(
    path: &Path,
    convert_grids: impl Fn(&Plates) -> Result<RawTable>,
    context: &mut ReadContext,
) -> Result<(RawTable, bool)> {
    let mut grid_context = context.clone();
    let plates = plate::read_blocks(path, &mut grid_context)?;
    if !plates.blocks.is_empty() {
        *context = grid_context;
        return Ok((convert_grids(&plates)?, true));
    }
    if !is_rereadable(path, context) {
        let problem = "there is no plate grid, and a table of wells cannot be read from a pipe";
        return Err(Error::new(problem, "Save the table as a file.").with_location(&plates.name));
    }
    Ok((RawTable::read(path, context)?, false))
}

fn find_plate_column(table: &RawTable) -> Option<usize> {
    table.header.cells.iter().position(|title| Name::new(title).is_plate())
}

fn list_plates(keys: &[(String, WellId)]) -> BTreeSet<String> {
    keys.iter().map(|key| key.0.clone()).collect()
}

/// Reads the plate and the well of each row. `Plate 01` and `1` are the same plate.
fn read_keys(table: &RawTable, plate_column: Option<usize>) -> Result<Vec<(String, WellId)>> {
    let well_column =
        table.find_column(&["well", "wellid", "wellname", "wellposition", "position", "wells"]);
    let coordinates = table.find_column(&["row", "wellrow"]).zip(table.find_column(&[
        "column",
        "col",
        "wellcolumn",
    ]));
    let read_key = |row: &Row| {
        let text = match (well_column, coordinates) {
            (Some(column), _) => row.cells[column].clone(),
            (_, Some((row_column, column))) => {
                let letter = match row.cells[row_column].parse::<u8>() {
                    Ok(number @ 1..=16) => char::from(b'A' + number - 1).to_string(),
                    _ => row.cells[row_column].clone(),
                };
                letter + &row.cells[column]
            }
            _ => {
                let hint = "Give a table with a `well` column, or grids with the column numbers \
                    1, 2, … and the row letters A, B, ….";
                let problem = "there is no plate grid and no `well` column";
                return Err(Error::new(problem, hint).with_location(&table.name));
            }
        };
        let well = WellId::parse(&text).ok_or_else(|| {
            Error::new(format!("`{text}` is not a well"), "Write wells as A1 to P24.")
                .with_location(format!("{}, line {}", table.name, row.line))
        })?;
        let words = Name::new(plate_column.map_or("", |column| &row.cells[column])).words;
        let words = words.iter().filter(|word| !["plate", "barcode"].contains(&word.as_str()));
        let words =
            words.map(|word| word.parse::<u64>().map_or(word.clone(), |number| number.to_string()));
        Ok((words.collect::<Vec<_>>().join(" "), well))
    };
    table.rows.iter().map(read_key).collect()
}

/// Rewrites numbers with a decimal point, because the two files may use different marks.
fn convert_decimal_marks(table: &mut RawTable) {
    let decimal = std::mem::take(&mut table.decimal);
    let cells = table.rows.iter_mut().flat_map(|row| &mut row.cells);
    for cell in cells.filter(|cell| decimal != Decimal::Unknown && cell.contains([',', '.'])) {
        let is_point_notation = decimal == Decimal::Point && !cell.contains(',');
        if let Some(number) =
            decimal.parse_number(cell).filter(|number| number.is_finite() && !is_point_notation)
        {
            *cell = number.to_string();
        }
    }
}
