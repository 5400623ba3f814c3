//! Parses doses and converts those of each drug to one unit.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{labels::Encoded, name::Name, roles::Role};
use crate::{
    Diagnostics, Error, Result,
    cell::{Decimal, is_missing},
    read::RawTable,
};

mod symbol;

use symbol::Unit;
pub use symbol::split_dose;

/// A molar concentration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DoseUnit {
    /// Molar.
    M,
    /// Millimolar.
    Mm,
    /// Micromolar.
    Um,
    /// Nanomolar.
    Nm,
    /// Picomolar.
    Pm,
}

impl DoseUnit {
    /// The unit symbol.
    pub fn symbol(self) -> &'static str {
        ["M", "mM", "µM", "nM", "pM"][self as usize]
    }
}

/// A parsed dose column.
pub struct DoseColumn<'a> {
    table: &'a RawTable,
    column: usize,
    /// The distinct doses with their stated units; `None` if the cell holds no dose.
    levels: Vec<Option<(f64, Option<Unit>)>>,
    /// Each row's index into `levels`.
    codes: Vec<usize>,
}

impl<'a> DoseColumn<'a> {
    /// Parses the doses. The unit comes from the cell, or else a unit column, or else the header.
    pub fn read(table: &'a RawTable, column: usize, cells: &Encoded<&str>) -> Self {
        let title = &table.header.cells[column];
        let (base, header_unit) = (find_logarithm_base(title), Unit::find_in_header(title));
        let parse_dose = |cell: &str, unit_cell: &str| {
            let (number, suffix) = split_dose(cell, table.decimal)?;
            let dose = match base {
                Some(_) if cell.to_lowercase().starts_with("-inf") => 0.0,
                Some(base) => base.powf(number),
                None => number,
            };
            // A column called `unit` may describe the response.
            let column_unit = Unit::parse(unit_cell)
                .filter(|unit| header_unit.is_none() || unit.is_concentration());
            Some((dose, Unit::parse(suffix).or(column_unit).or_else(|| header_unit.clone())))
        };
        let (levels, codes) = match find_unit_column(table, column) {
            None => (
                cells.levels.iter().map(|cell| parse_dose(cell, "")).collect(),
                cells.codes.clone(),
            ),
            Some(unit_column) => {
                let pairs =
                    Encoded::new(table.iter_column(column).zip(table.iter_column(unit_column)));
                (pairs.levels.iter().map(|pair| parse_dose(pair.0, pair.1)).collect(), pairs.codes)
            }
        };
        Self { table, column, levels, codes }
    }

    /// Returns the dose of each row in its stated unit; NaN if the cell holds none.
    pub fn to_values(&self) -> Vec<f64> {
        let get_value = |&code: &usize| self.levels[code].as_ref().map_or(f64::NAN, |dose| dose.0);
        self.codes.iter().map(get_value).collect()
    }

    /// Returns the dose of each treated row, and the unit symbol of each drug.
    ///
    /// Molar doses are converted to `requested`, or else to the file's unit, or µM if it has several.
    pub fn convert(
        &self,
        roles: &[Role],
        row_drugs: &[Option<usize>],
        drug_count: usize,
        requested: Option<DoseUnit>,
        diagnostics: &mut Diagnostics,
    ) -> Result<(Vec<f64>, Vec<Option<String>>)> {
        let (table, default_unit) = (self.table, requested.map(Unit::from_molar));
        let title = &table.header.cells[self.column];
        if let Some(base) = find_logarithm_base(title) {
            diagnostics.add_note(
                format!("{}: `{title}` holds logarithms to base {base:.3}.", table.name)
                    .replace(".000.", "."),
            );
        }
        let mut drug_units: Vec<Option<Option<&Unit>>> = vec![None; drug_count];
        let mut is_level_used = vec![false; self.levels.len()];
        for row in (0..roles.len()).filter(|&row| roles[row] == Role::Treated) {
            let cell = &table.rows[row].cells[self.column];
            let add_location =
                |error: Error| error.with_location(table.format_location(row, self.column));
            let (dose, unit) = self.levels[self.codes[row]]
                .as_ref()
                .ok_or_else(|| add_location(Decimal::make_parse_error(cell)))?;
            if *dose < 0.0 || dose.is_infinite() {
                let hint = "Give doses, or log10 doses in a column with `log` in its name.";
                return Err(add_location(Error::new(format!("`{cell}` is no dose"), hint)));
            }
            let Some(drug) = row_drugs[row].filter(|_| *dose > 0.0) else { continue };
            is_level_used[self.codes[row]] = true;
            let unit = unit.as_ref().or(default_unit.as_ref());
            let first_unit = *drug_units[drug].get_or_insert(unit);
            if unit.map(|unit| &unit.base) != first_unit.map(|unit| &unit.base) {
                let [unit, first_unit] = [unit, first_unit]
                    .map(|unit| unit.map_or("no unit".into(), |unit| format!("`{unit}`")));
                let problem = format!("this drug has doses with {unit} and with {first_unit}");
                let hint = "Give each drug's doses in convertible units; --dose-unit applies to \
                    doses without one.";
                return Err(add_location(Error::new(problem, hint)));
            }
        }
        let used_levels = self.levels.iter().zip(is_level_used).filter(|level| level.1);
        let mut used_units: Vec<&Unit> =
            used_levels.filter_map(|(level, _)| level.as_ref()?.1.as_ref()).collect();
        used_units.sort();
        used_units.dedup();
        let get_target_unit = |unit: &Unit| match &default_unit {
            Some(requested) if requested.base == unit.base => requested.clone(),
            _ if used_units.iter().any(|other| other.base == unit.base && *other != unit) => {
                unit.to_micro()
            }
            _ => unit.clone(),
        };
        let convert_level = |level: &Option<(f64, Option<Unit>)>| match level {
            Some((dose, Some(unit))) => unit.convert(*dose, &get_target_unit(unit)),
            Some((dose, None)) => *dose,
            None => f64::NAN,
        };
        let converted_doses: Vec<f64> = self.levels.iter().map(convert_level).collect();
        let symbols = drug_units.iter().map(|unit| Some(get_target_unit((*unit)??).to_string()));
        Ok((self.codes.iter().map(|&code| converted_doses[code]).collect(), symbols.collect()))
    }

    /// Formats the dose of `row` with its unit, identically for equal doses; `None` if the dose is
    /// 0 or missing.
    pub fn format_dose(&self, row: usize) -> Option<String> {
        let cell = &self.table.rows[row].cells[self.column];
        match &self.levels[self.codes[row]] {
            None => (!is_missing(cell)).then(|| cell.clone()),
            Some((dose, _)) if dose.is_nan() || *dose == 0.0 => None,
            Some((dose, None)) => Some(dose.to_string()),
            Some((dose, Some(unit))) => {
                let target = unit.to_micro();
                Some(format!("{} {target}", unit.convert(*dose, &target)))
            }
        }
    }
}

/// Returns whether two columns hold the same doses, up to unit, logarithm and rounding.
pub fn has_proportional_doses(table: &RawTable, first: usize, second: usize) -> bool {
    let [first, second] = [first, second].map(|column| {
        DoseColumn::read(table, column, &Encoded::new(table.iter_column(column))).to_values()
    });
    let log_ratios = first.iter().zip(&second).map(|(first, second)| (first / second).log10());
    // Units differ by powers of 1000.
    let is_equal = |log_ratio: f64| (log_ratio - 3.0 * (log_ratio / 3.0).round()).abs() < 0.1;
    let mut log_ratios = log_ratios.filter(|log_ratio| log_ratio.is_finite()).peekable();
    log_ratios.peek().is_some() && log_ratios.all(is_equal)
}

/// Finds the logarithm base that `title` states. A negative logarithm has the reciprocal base.
fn find_logarithm_base(title: &str) -> Option<f64> {
    let title = title.to_lowercase();
    let stems = ["concentration", "conc", "dose", "analog"];
    let remainder = stems.iter().fold(title.clone(), |text, stem| text.replace(stem, " "));
    let base = if Name::new(&remainder).has_any_word("ln loge") {
        std::f64::consts::E
    } else if remainder.contains("log2") {
        2.0
    } else {
        remainder.contains("log").then_some(10.0)?
    };
    let is_negated = title.starts_with("-l") || Name::new(&title).has_stem("neglog minuslog");
    Some(if is_negated { base.recip() } else { base })
}

/// Finds the column with the units of `dose_column`; in a combination, that of the same drug.
fn find_unit_column(table: &RawTable, dose_column: usize) -> Option<usize> {
    let is_second_drug = Name::new(&table.header.cells[dose_column]).is_second_drug();
    let candidates = table.header.cells.iter().enumerate().filter_map(|(column, title)| {
        let name = Name::new(title);
        let is_unit = name.has_only_words(
            "unit units doseunit doseunits concunit concentrationunit",
            "dose conc concentration drug a b r c",
        );
        is_unit
            .then(|| (name.is_second_drug() != is_second_drug, !name.has_stem("dose conc"), column))
    });
    candidates.min().map(|(.., column)| column)
}
