//! Converts plate grids to tables with a row per well.

use std::collections::{BTreeMap, HashSet};

use crate::{
    Error, Result,
    doses::{name::Name, plate::Plates, unit::split_dose},
    limits,
    read::{Format, RawTable, Row},
};

/// Stacks grids of measurements, one per plate, into the columns plate, well and signal.
///
/// Unless `is_plate_mapped` is true or the titles name plates, the grids may also be time points or
/// wavelengths. Their column is then called `grid`, which is not a recognised column name.
pub fn stack_plates(plates: &Plates, is_plate_mapped: bool) -> RawTable {
    let titles: Vec<&str> = plates.blocks.iter().map(|block| block.title.as_str()).collect();
    let distinct_titles: HashSet<_> = titles.iter().filter(|title| !title.is_empty()).collect();
    let has_distinct_titles = distinct_titles.len() == titles.len();
    let is_plate = |title: &&str| Name::new(title).has_only_words("plate rep replicate", "a b c d");
    let is_duration = |title: &&str| Name::new(title).is_duration();
    let label_title = match has_distinct_titles {
        _ if is_plate_mapped => "plate",
        true if titles.iter().all(is_plate) => "plate",
        true if titles.iter().all(is_duration) => "time",
        _ => "grid",
    };
    let name = Name::new(titles[0]);
    let is_response_title = distinct_titles.len() == 1
        && name.infer_quantity().is_some()
        && (name.is_relative() || name.has_stem("inhibition") || name.words.len() == 1)
        && !(name.is_dose() || name.is_metadata() || name.is_control());
    let header = [label_title, "well", if is_response_title { titles[0] } else { "signal" }];
    let mut rows = Vec::new();
    for (index, block) in plates.blocks.iter().enumerate() {
        let label = if has_distinct_titles { block.title.clone() } else { (index + 1).to_string() };
        rows.extend(block.cells.iter().map(|(well, line, text)| Row {
            line: *line,
            cells: vec![label.clone(), well.to_string(), text.clone()],
        }));
    }
    build_table(plates, header.map(str::to_owned).into(), rows)
}

/// Merges grids that describe the same wells into the column `well` and a column per grid.
///
/// A single grid holds the drug and the dose in each cell, as in `Venetoclax 10 nM`.
pub fn merge_layers(plates: &Plates) -> Result<RawTable> {
    if let [block] = &plates.blocks[..] {
        let rows = block.cells.iter().map(|(well, line, text)| {
            let (drug, dose) = split_drug_and_dose(text, plates);
            Row { line: *line, cells: vec![well.to_string(), drug.to_owned(), dose.to_owned()] }
        });
        let dose_title = if Name::new(&block.title).is_dose() { &block.title } else { "dose" };
        let header = ["well", "drug", dose_title].map(str::to_owned);
        return Ok(build_table(plates, header.into(), rows.collect()));
    }
    let mut header = vec!["well".to_owned()];
    let mut rows = BTreeMap::new();
    limits::check_count(plates.blocks.len(), 1000, "grids in a plate map")?;
    for (index, block) in plates.blocks.iter().enumerate() {
        if block.title.is_empty() || header.contains(&block.title) {
            let hint = "Title each grid once (sample, drug, dose) in its corner cell or the line \
                above. For plates with different maps, give a table with `plate` and `well` columns.";
            return Err(Error::new("this grid has no title of its own", hint)
                .with_location(format!("{}, line {}", plates.name, block.cells[0].1)));
        }
        header.push(block.title.clone());
        for (well, line, text) in &block.cells {
            let row = rows.entry(*well).or_insert_with(|| {
                let mut cells = vec![String::new(); plates.blocks.len() + 1];
                cells[0] = well.to_string();
                Row { line: *line, cells }
            });
            row.cells[index + 1].clone_from(text);
        }
    }
    Ok(build_table(plates, header, rows.into_values().collect()))
}

/// Splits `text` at the first separator that is followed only by a dose.
fn split_drug_and_dose<'a>(text: &'a str, plates: &Plates) -> (&'a str, &'a str) {
    const SEPARATORS: [char; 7] = [' ', '_', ':', '@', ';', '|', '('];
    let is_dose = |dose: &str| {
        // A space would also be a thousands separator, as in `Compound 1 100`.
        dose.split(' ').skip(1).all(|word| !word.starts_with(char::is_numeric))
            && split_dose(dose, plates.decimal).is_some_and(|dose| !dose.0.is_nan())
    };
    let split = text.match_indices(SEPARATORS).find_map(|(index, _)| {
        let dose = text[index + 1..].trim_matches([' ', ')']);
        is_dose(dose)
            .then(|| (text[..index].trim_end_matches(SEPARATORS).trim_end_matches(','), dose))
    });
    split.unwrap_or((text, ""))
}

fn build_table(plates: &Plates, header: Vec<String>, rows: Vec<Row>) -> RawTable {
    RawTable {
        name: plates.name.clone(),
        header: Row { line: 1, cells: header },
        rows,
        decimal: plates.decimal,
        format: Format::Delimited,
    }
}
