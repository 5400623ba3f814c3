//! Finds the columns of sample, drug, dose and response.

use super::{
    DoseSettings,
    name::{Name, Quantity},
    unit,
};
use crate::{
    Error, Result, cell::Decimal, format_truncated_list, names::find_column, read::RawTable,
};

/// Normalised column names, in order of preference.
const SAMPLE_KEYS: &str = "sample sampleid samplename cellline celllinename cclecelllinename cell \
    specimen labid model patient patientid line organoid donor";
const DRUG_KEYS: &str = "drug drugname compound compoundname inhibitor agent treatment drugid \
    compoundid";
const REPLICATE_WORDS: &str = "rep replicate repeat r n well exp experiment run plate y";

/// The column indices of each role.
#[derive(Clone, Debug)]
pub struct Columns {
    /// The parsed name of every column.
    pub names: Vec<Name>,
    pub sample: Option<usize>,
    pub drug: Option<usize>,
    pub dose: usize,
    /// One column, or one per replicate.
    pub responses: Vec<usize>,
    /// The value of `--control-column`.
    pub control: Option<usize>,
}

impl Columns {
    pub fn find(table: &RawTable, settings: &DoseSettings) -> Result<Self> {
        let header = &table.header.cells;
        let names: Vec<Name> = header.iter().map(|text| Name::new(text)).collect();
        let find_requested = |name: &Option<String>, role: &str| {
            let index = name.as_ref().map(|name| find_column(header, name)).transpose();
            index.map_err(|error| error.with_location(format!("--{role}-column")))
        };
        let find_by_key = |keys: &str| table.find_column(&keys.split(' ').collect::<Vec<_>>());
        let drug = find_requested(&settings.drug_column, "drug")?
            .or_else(|| find_by_key(DRUG_KEYS))
            .or_else(|| {
                names.iter().position(|name| name.is_combination_drug() && !name.is_second_drug())
            });
        let sample = find_requested(&settings.sample_column, "sample")?
            .or_else(|| find_by_key(SAMPLE_KEYS).filter(|&column| Some(column) != drug));
        let dose = match find_requested(&settings.dose_column, "dose")? {
            Some(column) => column,
            None => find_dose_column(
                table,
                &names,
                drug.is_some_and(|drug| names[drug].is_second_drug()),
            )?,
        };
        let control = find_requested(&settings.control_column, "control")?;
        let mut columns = Self { names, sample, drug, dose, responses: Vec::new(), control };
        columns.responses = match &settings.response_column {
            Some(list) => find_listed_columns(header, list)
                .map_err(|error| error.with_location("--response-column"))?,
            None => columns.find_responses(table)?,
        };
        Ok(columns)
    }

    /// Iterates over the columns other than sample, drug, dose and response.
    pub fn iter_unassigned(&self) -> impl Iterator<Item = usize> {
        (0..self.names.len()).filter(|&column| {
            ![self.sample, self.drug, Some(self.dose)].contains(&Some(column))
                && !self.responses.contains(&column)
        })
    }

    /// Finds the response column or its replicate columns. Tied alternatives are an error.
    fn find_responses(&self, table: &RawTable) -> Result<Vec<usize>> {
        let has_numbers = |column: usize| {
            table
                .iter_column(column)
                .any(|cell| Decimal::is_number(cell.trim_end_matches([' ', '%'])))
        };
        let get_rank = |column: usize| {
            let name = &self.names[column];
            let (stem, replicate_index) = split_replicate_index(name);
            let is_replicate =
                replicate_index.is_some() && stem.has_only_words(REPLICATE_WORDS, "");
            let quantity = name.infer_quantity().or(is_replicate.then_some(Quantity::Generic))?;
            let is_excluded = name.is_metadata()
                || name.is_control()
                || name.has_any_word("time days months seeded plated seeding")
                || Some(column) == self.control;
            let is_summary = name.has_any_word("mean average avg median");
            (!is_excluded && has_numbers(column))
                .then_some(((quantity, !name.is_relative(), is_summary), column))
        };
        let ranked: Vec<_> = self.iter_unassigned().filter_map(get_rank).collect();
        let Some(&(best_rank, _)) = ranked.iter().min() else {
            return Err(make_missing_column_error(table, "response"));
        };
        let mut candidates: Vec<usize> =
            ranked.iter().filter(|entry| entry.0 == best_rank).map(|entry| entry.1).collect();
        let (first_stem, _) = split_replicate_index(&self.names[candidates[0]]);
        let are_identical = candidates
            .iter()
            .all(|&column| self.names[column].words == self.names[candidates[0]].words);
        let mut parts: Vec<_> =
            candidates.iter().map(|&column| split_replicate_index(&self.names[column])).collect();
        parts.sort_by_key(|part| part.1);
        let are_numbered = parts.iter().zip(1..).all(|((stem, index), expected_index)| {
            stem.words == first_stem.words && *index == Some(expected_index)
        });
        // The index must follow a quantity, a wavelength or a replicate keyword, unlike in `day1`.
        let is_replicate_index = first_stem.words.last().is_some_and(|word| {
            let word = Name::new(word);
            word.has_any_word(REPLICATE_WORDS)
                || is_response_word(&word)
                || word.words.concat().parse::<u32>().is_ok()
        });
        if !(are_identical || (are_numbered && is_replicate_index)) {
            let titles = candidates.iter().map(|&column| table.header.cells[column].as_str());
            let titles: Vec<&str> = titles.collect();
            let problem = format!(
                "the columns {} may be replicates or different measurements",
                format_truncated_list(&titles, 6)
            );
            let hint = format!(
                "Choose one with --response-column '{}', or pool them with --response-column '{}'.",
                titles[0],
                titles.join(",")
            );
            return Err(Error::new(problem, hint).with_location(&table.name));
        }
        // A header cell that is merged over its replicates leaves the following ones empty.
        let following_columns = candidates[candidates.len() - 1] + 1..self.names.len();
        candidates
            .extend(following_columns.take_while(|&column| {
                table.header.cells[column].is_empty() && has_numbers(column)
            }));
        Ok(candidates)
    }
}

/// Finds the columns in `list`, which is one name or several separated by commas.
fn find_listed_columns(header: &[String], list: &str) -> Result<Vec<usize>> {
    let exact_matches: Vec<usize> =
        (0..header.len()).filter(|&column| header[column] == list).collect();
    if !exact_matches.is_empty() {
        return Ok(exact_matches);
    }
    list.split(',').map(|name| find_column(header, name)).collect()
}

fn is_response_word(word: &Name) -> bool {
    word.is_relative() || word.infer_quantity().is_some()
}

/// Splits `rep 2` or `viability_b` into the stem and the 1-based index.
fn split_replicate_index(name: &Name) -> (Name, Option<u32>) {
    let parse_index = |word: &String| match word.as_bytes() {
        &[letter @ b'a'..=b'h'] => Some(u32::from(letter - b'a') + 1),
        _ => word.parse().ok(),
    };
    let mut stem = name.clone();
    // The number in `viability 1 day` is not a replicate index.
    let word_index = name.words.iter().rposition(|word| !is_response_word(&Name::new(word)));
    stem.words.truncate(word_index.unwrap_or(0));
    (stem, word_index.and_then(|word_index| parse_index(&name.words[word_index])))
}

/// Finds the dose column of the first or the second drug. Equally ranked candidates must hold
/// proportional doses.
fn find_dose_column(table: &RawTable, names: &[Name], is_second_drug: bool) -> Result<usize> {
    let get_rank = |column: usize| {
        let name = &names[column];
        let is_unit_only = name.words.len() == 1 && name.has_dose_unit();
        let rank = (name.is_second_drug() != is_second_drug, !name.is_unqualified_dose());
        (name.is_dose() || is_unit_only).then_some((rank, column))
    };
    let ranked: Vec<_> = (0..names.len()).filter_map(get_rank).collect();
    let &(best_rank, first) =
        ranked.iter().min().ok_or_else(|| make_missing_column_error(table, "dose"))?;
    let alternatives = ranked.iter().filter(|entry| entry.0 == best_rank && entry.1 != first);
    for &(_, other) in alternatives {
        if !unit::has_proportional_doses(table, first, other) {
            let [first, other] = [first, other].map(|column| &table.header.cells[column]);
            let problem = format!("the doses may be in `{first}` or in `{other}`, which differ");
            return Err(
                Error::new(problem, "Choose one with --dose-column.").with_location(&table.name)
            );
        }
    }
    Ok(first)
}

pub fn make_missing_column_error(table: &RawTable, role: &str) -> Error {
    let hint = format!(
        "Name one of {} with --{role}-column.",
        format_truncated_list(&table.header.cells, 12)
    );
    Error::new(format!("no column has a recognised name for the {role}"), hint)
        .with_location(&table.name)
}
