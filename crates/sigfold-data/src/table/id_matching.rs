//! Matches sample ids across spelling variants.

use std::collections::HashMap;

use crate::{barcode::Barcode, cell::is_missing, names::strip_r_prefix, read::SourcePath};

/// The normalisations under which two ids may be equal, the strictest first.
const NORMALISERS: [fn(&str) -> String; 3] =
    [normalise_as_r_name, remove_punctuation, get_accession];

/// Returns for each of `ids` the rows of `cells` that have it: exactly, or else in a spelling that
/// matches no other id on either side, or else as a barcode.
pub fn match_ids<'a>(ids: &[String], cells: impl Iterator<Item = &'a str>) -> Vec<Vec<usize>> {
    let cells: Vec<&str> = cells.collect();
    let mut cell_rows: HashMap<&str, Vec<usize>> = HashMap::new();
    for (row, &cell) in cells.iter().enumerate().filter(|(_, cell)| !is_missing(cell)) {
        cell_rows.entry(cell).or_default().push(row);
    }
    let mut matches: Vec<Option<&Vec<usize>>> =
        ids.iter().map(|id| cell_rows.get(id.as_str())).collect();
    for normalise in NORMALISERS {
        if !matches.contains(&None) {
            break;
        }
        let file_spellings = group_spellings(cell_rows.keys().copied(), normalise);
        let id_spellings = group_spellings(ids.iter().map(String::as_str), normalise);
        for (id, rows) in
            ids.iter().zip(&mut matches).filter(|(id, rows)| rows.is_none() && !id.is_empty())
        {
            let normalised = normalise(id);
            if let ([_], Some([spelling])) =
                (&id_spellings[&normalised][..], file_spellings.get(&normalised).map(Vec::as_slice))
                && !have_opposite_signs(id, spelling)
            {
                *rows = cell_rows.get(spelling);
            }
        }
    }
    let barcode_matches = Barcode::match_rows(ids, &cells);
    matches
        .into_iter()
        .zip(barcode_matches)
        .map(|(rows, barcode_rows)| rows.cloned().unwrap_or(barcode_rows))
        .collect()
}

/// `CD34+` is not `CD34-`, although R writes both as `CD34.`.
fn have_opposite_signs(first: &str, second: &str) -> bool {
    let [first, second] = [first, second].map(|id| {
        let is_sign = |&(index, sign): &(usize, &str)| {
            sign == "+" || !id[index + 1..].starts_with(char::is_alphanumeric)
        };
        String::from_iter(id.match_indices(['+', '-']).filter(is_sign).map(|(_, sign)| sign))
    });
    !first.is_empty() && !second.is_empty() && first != second
}

fn group_spellings<'a>(
    ids: impl Iterator<Item = &'a str>,
    normalise: fn(&str) -> String,
) -> HashMap<String, Vec<&'a str>> {
    let mut groups: HashMap<String, Vec<&str>> = HashMap::new();
    for id in ids {
        let spellings = groups.entry(normalise(id)).or_default();
        if !spellings.contains(&id) {
            spellings.push(id);
        }
    }
    groups
}

/// Normalises an id as R does a column name, in lower case and without the `X` before a digit.
/// The path of a file of reads, counts or intensities is reduced to its sample, and a number loses
/// the zeros that a spreadsheet drops.
fn normalise_as_r_name(id: &str) -> String {
    let mut id = id.to_lowercase();
    if SourcePath::has_data_suffix(&id) {
        id = SourcePath { name: String::new(), path: id.into(), part: None }.extract_stem();
    } else if let Some(stem) = id.trim_end_matches(".gz").strip_suffix(".cel") {
        id = stem.rsplit(['/', '\\']).next().unwrap_or(stem).to_owned();
    }
    let id = id.replace(|character: char| !character.is_alphanumeric(), ".");
    let unprefixed = strip_r_prefix(&id);
    unprefixed
        .strip_suffix(".0")
        .unwrap_or(unprefixed)
        .parse::<u64>()
        .map_or(unprefixed.to_owned(), |number| number.to_string())
}

/// Keeps punctuation only between digits, since `1-11` is not `11-1`, and at the end, since `CD34+`
/// is not `CD34`.
fn remove_punctuation(id: &str) -> String {
    let name = normalise_as_r_name(id);
    let mut result = String::with_capacity(name.len());
    for part in name.split('.') {
        let is_between_digits = result.ends_with(|last: char| last.is_ascii_digit())
            && part.starts_with(|first: char| first.is_ascii_digit());
        result.extend((is_between_digits || part.is_empty()).then_some('.'));
        result.push_str(part);
    }
    result
}

/// Returns the GEO accession that starts an id such as `GSM123_tumour.CEL.gz`, or else the id.
fn get_accession(id: &str) -> String {
    let name = normalise_as_r_name(id);
    let first_part = name.split('.').next().unwrap_or_default();
    let is_accession =
        first_part.strip_prefix("gsm").is_some_and(|number| number.parse::<u64>().is_ok());
    if is_accession { first_part.to_owned() } else { id.to_owned() }
}
