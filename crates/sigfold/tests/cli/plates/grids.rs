//! Plate grids with a plate map.
//!
//! Column 1 holds DMSO and columns 2 to 8 the doses. Drug x is in the upper half of the plate and
//! y in the lower half; the other wells are empty.

use super::{DOSES, assert_fitted, assert_ic50s, assert_rejected, fit_curves};
use crate::workspace::TestWorkspace;

type PlateShape = (usize, usize);
const PLATE_96: PlateShape = (8, 12);
const PLATE_384: PlateShape = (16, 24);
const IC50S: [f64; 2] = [2.0, 0.05];

/// The drug, dose and viability of a well.
type WellContents = (&'static str, f64, f64);

fn get_contents(shape: PlateShape, row: usize, column: usize) -> Option<WellContents> {
    let drug_index = 2 * row / shape.0;
    match column {
        0 => Some(("DMSO", 0.0, 1.0)),
        _ => DOSES
            .get(column - 1)
            .map(|&dose| (["x", "y"][drug_index], dose, 1.0 / (1.0 + dose / IC50S[drug_index]))),
    }
}

fn get_row_letter(row: usize) -> char {
    char::from(b'A' + row as u8)
}

fn format_grid(
    title: &str,
    shape: PlateShape,
    format_cell: impl Fn(WellContents) -> String,
) -> String {
    let column_numbers: Vec<String> = (1..=shape.1).map(|number| number.to_string()).collect();
    let rows = (0..shape.0).map(|row| {
        let cells = (0..shape.1).map(|column| get_contents(shape, row, column).map(&format_cell));
        let cells: Vec<String> = cells.map(Option::unwrap_or_default).collect();
        format!("{},{}\n", get_row_letter(row), cells.join(","))
    });
    format!("{title},{}\n{}\n", column_numbers.join(","), rows.collect::<String>())
}

fn format_readings(shape: PlateShape, level: f64) -> String {
    format_grid("", shape, |contents| (level * contents.2).to_string())
}

fn format_layers(shape: PlateShape) -> String {
    format_grid("Drug", shape, |contents| contents.0.to_owned())
        + &format_grid("Conc (nM)", shape, |contents| contents.1.to_string())
}

/// Formats a row for each used well with `format_row(well, contents)`.
fn format_wells(shape: PlateShape, format_row: impl Fn(String, WellContents) -> String) -> String {
    let coordinates = (0..shape.0).flat_map(|row| (0..shape.1).map(move |column| (row, column)));
    let rows = coordinates.filter_map(|(row, column)| {
        let well = format!("{}{:02}", get_row_letter(row), column + 1);
        Some(format_row(well, get_contents(shape, row, column)?) + "\n")
    });
    rows.collect()
}

fn format_map(shape: PlateShape) -> String {
    let rows = format_wells(shape, |well, (drug, dose, _)| format!("{well},s,{drug},{dose}"));
    format!("well,sample,drug,dose\n{rows}")
}

#[test]
fn every_form_of_readings_joins_every_form_of_map() {
    let workspace = TestWorkspace::new();
    for shape in [PLATE_96, PLATE_384] {
        let grid = format_readings(shape, 0.8);
        let headerless_rows = grid.lines().skip(1).take(shape.0).map(|line| format!("{line}\n"));
        let wells = format_wells(shape, |well, contents| format!("{well},{}", 0.8 * contents.2));
        let combined = format_grid("", shape, |(drug, dose, _)| match drug {
            "DMSO" => drug.to_owned(),
            _ => format!("{drug} {dose} nM"),
        });
        for readings in [
            format!("Instrument,Reader 3\nWavelength,570\n\n{grid}End of run\n"),
            grid.replace(',', ";").replace('.', ","),
            headerless_rows.collect(),
            format!("Well,OD\n{wells}"),
        ] {
            for map in [&format_map(shape), &format_layers(shape), &combined] {
                workspace.write_file("map.csv", map);
                let curves = fit_curves(&workspace, &readings, "--plate-map map.csv");
                assert_ic50s(&curves, &IC50S);
                assert_eq!(curves.get_numbers("n_points"), [(7 * shape.0 / 2) as f64; 2]);
            }
        }
    }
}

#[test]
fn the_map_may_be_in_the_file_of_readings() {
    let readings = format_grid("RLU", PLATE_96, |contents| (5e4 * contents.2).to_string());
    let curves = assert_fitted(&(format_layers(PLATE_96) + &readings), "", &IC50S);
    assert_eq!(curves.get_texts("unit"), ["nM"; 2]);
    assert_rejected(&readings, "", &["--plate-map"]);
}

#[test]
fn several_grids_are_plates_or_time_points_by_their_titles() {
    let workspace = TestWorkspace::new();
    let format_plates = |[first, second]: [&str; 2]| {
        let grids = [500.0, 900.0].map(|level| format_readings(PLATE_96, level));
        format!("{first}\n{}{second}\n{}", grids[0], grids[1])
    };
    let fit_plates = |titles| fit_curves(&workspace, &format_plates(titles), "--plate-map map.csv");
    workspace.write_file("map.csv", format_map(PLATE_96));
    assert_ic50s(&fit_plates(["Plate 1", "Plate 2"]), &IC50S);
    assert_ic50s(&fit_plates(["24 h", "48 h"]), &[2.0, 2.0, 0.05, 0.05]);
    workspace.write_file("plate.csv", format_plates(["570", "650"]));
    workspace
        .assert_rejected("curves plate.csv --plate-map map.csv -o bad", &["--condition", "--pool"]);

    let rows = [(2, "a"), (1, "b")].map(|(plate, sample)| {
        format_wells(PLATE_96, |well, contents| {
            format!("{plate},{well},{sample},{},{}", contents.0, contents.1)
        })
    });
    workspace.write_file("map.csv", format!("plate,well,sample,drug,dose\n{}", rows.concat()));
    assert_eq!(fit_plates(["Plate 1", "Plate 2"]).get_texts("sample"), ["a", "b", "a", "b"]);
    workspace.write_file("plate.csv", format_plates(["Plate 1", "Plate 3"]));
    workspace.assert_rejected("curves plate.csv --plate-map map.csv -o bad", &["Plate 3"]);

    // Without samples in the map, the plates may be samples or replicates.
    workspace.write_file("map.csv", format_layers(PLATE_96));
    workspace.assert_rejected(
        "curves plate.csv --plate-map map.csv -o bad",
        &["--sample-column 'plate'"],
    );
}

#[test]
fn a_map_that_does_not_fit_the_plate_is_rejected() {
    let workspace = TestWorkspace::new();
    let readings = format_readings(PLATE_96, 0.8);
    for (readings, map, expected) in [
        (readings.clone(), format_map(PLATE_384), "not on the plate"),
        (format_readings(PLATE_384, 0.8), format_layers(PLATE_96), "384"),
        (readings.clone(), format_map(PLATE_96) + "A1,s,x,5\n", "A1 is repeated"),
        (readings.replace("\nE,", "\nB,"), format_map(PLATE_96), "line 6"),
    ] {
        workspace.write_file("plate.csv", readings);
        workspace.write_file("map.csv", map);
        workspace.assert_rejected("curves plate.csv --plate-map map.csv -o bad", &[expected]);
    }
}
