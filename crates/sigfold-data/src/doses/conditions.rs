//! Decides which of the remaining columns separate curves and which identify replicates.

mod factor;

use factor::{Design, Values};

use super::{
    DoseSettings,
    columns::{Columns, make_missing_column_error},
    labels::Encoded,
    name::Name,
    roles::{Role, classify_label, has_signal},
    unit::DoseColumn,
    wells::Wells,
};
use crate::{
    Diagnostics, Error, Result, format_truncated_list, names::find_column, read::RawTable,
};

const MAX_LEVEL_COUNT: usize = 50;

/// One label per row, built from several columns; empty where all their cells are missing.
pub type Strata = Encoded<String>;

/// The experimental context of each row.
pub struct Conditions {
    /// The conditions that appear in the name of a treatment.
    pub label: Strata,
    /// The conditions that a control must match: those of `label`, and any time point.
    pub condition: Strata,
    /// The second drug and its dose.
    pub partner: Strata,
    /// The plate or run, which a control must match.
    pub plate: Strata,
    /// The replicate; controls from the same replicate are preferred.
    pub replicate: Strata,
}

impl Conditions {
    pub fn read(
        table: &RawTable,
        columns: &Columns,
        wells: &Wells,
        settings: &DoseSettings,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        let header = &table.header.cells;
        let find_columns = |names: &[String], flag: &str| -> Result<Vec<usize>> {
            names
                .iter()
                .map(|name| find_column(header, name).map_err(|error| error.with_location(flag)))
                .collect()
        };
        let requested_columns = find_columns(&settings.condition, "--condition")?;
        let pooled_columns = find_columns(&settings.pool, "--pool")?;
        if let Some(&column) =
            requested_columns.iter().find(|column| pooled_columns.contains(column))
        {
            let problem = format!("`{}` is also given to --pool", header[column]);
            return Err(
                Error::new(problem, "Use one of the two flags.").with_location("--condition")
            );
        }
        let design = Design::new(wells);
        let is_other_drug =
            |name: &Name| name.is_second_drug() != columns.names[columns.dose].is_second_drug();
        let (mut partner_drug, mut partner_dose) = (None, None);
        let [mut label_columns, mut time_columns, mut plate_columns, mut replicate_columns] =
            [const { Vec::new() }; 4];
        for column in columns.iter_unassigned() {
            let name = &columns.names[column];
            let is_control =
                (name.is_control() || Some(column) == columns.control) && has_signal(table, column);
            // A column such as `cells` with few values is a factor, unless it is a count at time 0.
            let has_many_values =
                || Encoded::new(table.iter_column(column)).levels.len() > MAX_LEVEL_COUNT;
            let is_measurement = (name.infer_quantity().is_some()
                && (name.has_any_word("0") || has_many_values()))
                || name.has_any_word("sd std stdev se sem cv error unit units");
            if requested_columns.contains(&column) {
                label_columns.push(column);
            } else if pooled_columns.contains(&column) {
                replicate_columns.push(column);
            } else if is_control || is_measurement || name.is_well_position() {
            } else if name.is_combination_drug() && is_other_drug(name) && partner_drug.is_none() {
                partner_drug = Some(column);
            } else if name.is_unqualified_dose() && is_other_drug(name) && partner_dose.is_none() {
                partner_dose = Some(column);
            } else {
                let values = Values::new(table, column);
                let missing_role = match (columns.sample, columns.drug) {
                    (_, None) => Some("drug"),
                    (None, _) => Some("sample"),
                    _ => None,
                };
                let splits_series =
                    design.is_split_by(&values, missing_role.is_some() || name.is_condition());
                let is_recognised = name.is_condition() || name.is_dose();
                if name.is_time() {
                    time_columns.push(column);
                    // `day` and `timepoint` may also denote the collection time of a sample.
                    let is_exposure = values.is_numeric() && !name.has_stem("day point");
                    if design.is_varying_within_series(&values)
                        || (is_exposure && design.is_varying_within_drug(&values))
                    {
                        label_columns.push(column);
                    }
                } else if name.is_replicate() {
                    replicate_columns.push(column);
                } else if name.is_batch() {
                    plate_columns.push(column);
                } else if let Some(role) = missing_role.filter(|_| splits_series && !is_recognised)
                {
                    return Err(make_missing_label_error(table, column, &values, role));
                } else if name.is_plate() {
                    plate_columns.push(column);
                } else if !splits_series {
                    // A condition that is constant among the treated wells may vary among the controls.
                    let selects_controls = is_recognised && design.is_shared_with_controls(&values);
                    replicate_columns.extend(selects_controls.then_some(column));
                } else if (name.is_dose() || name.has_dose_unit()) && partner_dose.is_none() {
                    partner_dose = Some(column);
                } else if is_recognised {
                    label_columns.push(column);
                } else {
                    return Err(make_ambiguous_column_error(table, column, &values));
                }
            }
        }
        let separating_columns = label_columns.iter().chain(&partner_drug).chain(&partner_dose);
        let separating_titles: Vec<&String> =
            separating_columns.map(|&column| &header[column]).collect();
        if !separating_titles.is_empty() {
            diagnostics.add_note(format!(
                "{}: each value of {} makes a separate curve; --pool overrules.",
                table.name,
                format_truncated_list(separating_titles, 6)
            ));
        }
        time_columns.retain(|column| !label_columns.contains(column));
        Ok(Self {
            label: build_strata(table, &label_columns),
            condition: build_strata(table, &[label_columns, time_columns].concat()),
            partner: build_partners(table, partner_drug, partner_dose, settings),
            plate: build_strata(table, &plate_columns),
            replicate: build_strata(table, &replicate_columns),
        })
    }
}

fn make_ambiguous_column_error(table: &RawTable, column: usize, values: &Values) -> Error {
    let (title, levels) = (&table.header.cells[column], format_truncated_list(&values.levels, 3));
    let problem = format!(
        "a drug has several dose series on one sample, which differ in `{title}` ({levels}); \
        they may be different conditions or replicates"
    );
    let hint =
        format!("Use --condition '{title}' for separate curves, or --pool '{title}' for one.");
    Error::new(problem, hint).with_location(&table.name)
}

fn make_missing_label_error(table: &RawTable, column: usize, values: &Values, role: &str) -> Error {
    let (title, levels) = (&table.header.cells[column], format_truncated_list(&values.levels, 3));
    let problem = format!(
        "{}, and `{title}` ({levels}) may identify {role}s or replicates",
        make_missing_column_error(table, role).problem()
    );
    let hint = format!(
        "Use --{role}-column '{title}', --condition '{title}' for conditions, or --pool '{title}' \
        for replicates."
    );
    Error::new(problem, hint).with_location(&table.name)
}

/// Labels each row as `column value, column value`.
fn build_strata(table: &RawTable, columns: &[usize]) -> Strata {
    let mut strata = Strata { levels: vec![String::new()], codes: vec![0; table.rows.len()] };
    for &column in columns {
        let (title, values) = (&table.header.cells[column], Values::new(table, column));
        let pairs = Encoded::new(strata.codes.iter().copied().zip(values.codes.iter().copied()));
        let levels = pairs.levels.iter().map(|&(stratum, value)| {
            match (strata.levels[stratum].as_str(), values.levels[value].as_str()) {
                (prefix, "") => prefix.to_owned(),
                ("", value) => format!("{title} {value}"),
                (prefix, value) => format!("{prefix}, {title} {value}"),
            }
        });
        strata = Strata { levels: levels.collect(), codes: pairs.codes };
    }
    strata
}

/// Labels each row as `with drug dose`; a second drug at dose 0 counts as absent.
fn build_partners(
    table: &RawTable,
    drug_column: Option<usize>,
    dose_column: Option<usize>,
    settings: &DoseSettings,
) -> Strata {
    if drug_column.or(dose_column).is_none() {
        return build_strata(table, &[]);
    }
    let drugs = drug_column.map(|column| Values::new(table, column));
    let doses = dose_column
        .map(|column| DoseColumn::read(table, column, &Encoded::new(table.iter_column(column))));
    let dose_values = doses.as_ref().map(DoseColumn::to_values);
    let is_drug =
        |label: &str| !label.is_empty() && classify_label(label, settings) == Role::Treated;
    let named_drugs: Vec<Option<&String>> = (drugs.iter().flat_map(|drugs| &drugs.levels))
        .map(|label| is_drug(label).then_some(label))
        .collect();
    Encoded::new((0..table.rows.len()).map(|row| {
        let drug = drugs.as_ref().map(|drugs| named_drugs[drugs.codes[row]]);
        let dose = doses.as_ref().and_then(|doses| doses.format_dose(row));
        let is_zero = dose_values.as_ref().is_some_and(|values| values[row] == 0.0);
        match (drug, dose, dose_column) {
            (Some(Some(drug)), Some(dose), _) => format!("with {drug} {dose}"),
            (Some(Some(drug)), None, _) if !is_zero => format!("with {drug}"),
            (None, Some(dose), Some(column)) => format!("{} {dose}", table.header.cells[column]),
            _ => String::new(),
        }
    }))
}
