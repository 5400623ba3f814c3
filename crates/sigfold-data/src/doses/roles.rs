//! Identifies control wells by their labels.

use std::collections::{HashMap, HashSet};

use super::{
    DoseSettings, MIN_DOSE_COUNT,
    columns::Columns,
    labels::{Encoded, make_spelling_key},
    name::{BLANK_WORDS, Name},
};
use crate::{
    Error, Result,
    names::{has_word, normalise_key},
    read::RawTable,
};

const TRUE_LABELS: [&str; 6] = ["1", "true", "yes", "y", "t", "x"];
/// Words that may accompany the label of any control.
const QUALIFIERS: &str = "control controls ctrl ctl only alone well wells pct v is treated cells";

/// The contents of a well. If a well has two labels, the later variant applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Role {
    /// A drug, at a dose that may be 0.
    Treated,
    /// No drug, under a label such as `medium` that is also used for cell-free wells.
    Untreated,
    /// Cells with the drug's solvent.
    Vehicle,
    /// A positive control for cell death.
    Positive,
    /// No cells.
    Blank,
    /// Marked by the user for exclusion.
    Excluded,
}

/// Returns the role that `label` states.
pub fn classify_label(label: &str, settings: &DoseSettings) -> Role {
    let is_listed =
        |labels: &[String]| labels.iter().any(|other| normalise_key(other) == normalise_key(label));
    let name = Name::new(label);
    let has_only_words = |required: &str| name.has_only_words(required, QUALIFIERS);
    let is_phrase = |phrases: &str| has_word(phrases, &normalise_key(label));
    if is_listed(&settings.vehicle) {
        Role::Vehicle
    } else if is_listed(&settings.blank)
        || name.has_only_words(BLANK_WORDS, &format!("{QUALIFIERS} medium media"))
        || is_phrase("nocell nocells cellfree blk")
    {
        Role::Blank
    } else if has_only_words("positive pos poscon") {
        Role::Positive
    } else if name.has_only_words("dmso vehicle veh solvent", &format!("{QUALIFIERS} negative neg"))
    {
        Role::Vehicle
    } else if has_only_words("untreated control ctrl ctl negative neg negcon mock medium media")
        || has_only_words("pbs water saline ethanol etoh methanol")
        || is_phrase("none nodrug notreatment nontreated cellsonly h2o nc nt")
    {
        Role::Untreated
    } else {
        Role::Treated
    }
}

/// Returns whether a control column holds signals, rather than labels or 0 and 1.
pub fn has_signal(table: &RawTable, column: usize) -> bool {
    let is_signal = |value: f64| value.is_finite() && value != 0.0 && value != 1.0;
    table.iter_column(column).any(|cell| table.decimal.parse_number(cell).is_some_and(is_signal))
}

/// Assigns a role to each row, from the labels in its drug, dose, sample and control columns.
///
/// `doses` are NaN where the cell holds no number.
pub fn assign_roles(
    table: &RawTable,
    columns: &Columns,
    [samples, drugs, dose_cells]: [&Encoded<&str>; 3],
    doses: &[f64],
    settings: &DoseSettings,
) -> Result<Vec<Role>> {
    let classify_levels = |labels: &Encoded<&str>| -> Vec<Role> {
        let is_text = |label: &str| table.decimal.parse_number(label).is_none_or(f64::is_nan);
        let classify_level = |label: &&str| match is_text(label) || !settings.vehicle.is_empty() {
            true => classify_label(label, settings),
            false => Role::Treated,
        };
        labels.levels.iter().map(classify_level).collect()
    };
    let [sample_roles, drug_roles, dose_roles] = [samples, drugs, dose_cells].map(classify_levels);
    let mut roles: Vec<Role> = (0..doses.len())
        .map(|row| {
            let role = drug_roles[drugs.codes[row]].max(dose_roles[dose_cells.codes[row]]);
            // A sample may be called `control`.
            if sample_roles[samples.codes[row]] == Role::Blank { Role::Blank } else { role }
        })
        .collect();

    let mut inferred_column = None;
    for column in columns.iter_unassigned() {
        let (name, title) = (&columns.names[column], &table.header.cells[column]);
        if settings
            .condition
            .iter()
            .chain(&settings.pool)
            .any(|other| normalise_key(other) == normalise_key(title))
        {
            continue;
        }
        mark_excluded_wells(&mut roles, table, column, name);
        let is_control = Some(column) == columns.control || name.is_control();
        let is_well_type = is_control
            || name.has_only_words("role content contents", "well")
            || (name.has_any_word("type") && name.has_any_word("well control ctrl"));
        let may_be_well_type =
            name.has_any_word("type group class category condition treatment tag");
        if !(is_well_type || may_be_well_type) || (is_control && has_signal(table, column)) {
            continue;
        }
        let labels = Encoded::new(table.iter_column(column));
        let mut label_roles = classify_levels(&labels);
        for (label, role) in labels.levels.iter().zip(&mut label_roles) {
            if is_control && is_true_label(label) {
                *role = classify_label(title, settings).max(Role::Vehicle);
            }
        }
        for (row, role) in roles.iter_mut().enumerate() {
            // `control` in a column such as `condition` may label a complete dose series.
            let (has_dose, label_role) = (doses[row] > 0.0, label_roles[labels.codes[row]]);
            if label_role > *role && (is_well_type || !has_dose) {
                *role = label_role;
                if has_dose && Some(column) != columns.control {
                    inferred_column = Some(title);
                }
            }
        }
    }
    // A label that occurs only at dose 0, such as `BG`, is a control, classified by its signal.
    let dosed_drugs: HashSet<usize> =
        (0..doses.len()).filter(|&row| doses[row] != 0.0).map(|row| drugs.codes[row]).collect();
    let dosed_keys: HashSet<String> =
        dosed_drugs.iter().map(|&drug| make_spelling_key(drugs.levels[drug])).collect();
    let is_control_label = Vec::from_iter(
        drugs
            .levels
            .iter()
            .map(|label| !label.is_empty() && !dosed_keys.contains(&make_spelling_key(label))),
    );
    for (role, &drug) in roles.iter_mut().zip(&drugs.codes) {
        if is_control_label[drug] {
            *role = Role::Untreated.max(*role);
        }
    }
    let ambiguous_drug = restore_dose_series(&mut roles, drugs, &drug_roles, doses);
    if let Some((drug, title)) = ambiguous_drug.zip(inferred_column) {
        let problem = format!(
            "`{title}` labels one dose series of `{}` as a control; these may be untreated wells \
or a separate condition",
            drugs.levels[drug]
        );
        let hint = format!("Use --control-column '{title}' or --condition '{title}'.");
        return Err(Error::new(problem, hint).with_location(&table.name));
    }
    check_requested_labels(table, settings)?;
    Ok(roles)
}

fn is_true_label(label: &str) -> bool {
    TRUE_LABELS.contains(&label.to_lowercase().trim_end_matches(".0"))
}

/// Applies a column such as `exclude` (TRUE), `include` (FALSE) or `qc` (fail).
fn mark_excluded_wells(roles: &mut [Role], table: &RawTable, column: usize, name: &Name) {
    let is_exclusion =
        name.has_only_words("exclude excluded omit outlier masked fail failed", "is well qc");
    let is_inclusion =
        name.has_only_words("include included keep use valid pass passed ok", "is well qc");
    if is_exclusion || is_inclusion || name.has_only_words("qc flag status", "well") {
        for (role, label) in roles.iter_mut().zip(table.iter_column(column)) {
            let label_name = Name::new(label);
            // In a column `qc`, 0 may mean that the well passed.
            let is_false = (is_inclusion
                && ["0", "0.0", "n", "f"].contains(&&*label.to_lowercase()))
                || (!is_exclusion
                    && !name.has_any_word("flag status")
                    && label_name.has_only_words("false no", ""));
            if (is_exclusion && is_true_label(label))
                || is_false
                || label_name.has_only_words("fail failed exclude excluded outlier bad", "qc")
            {
                *role = Role::Excluded;
            }
        }
    }
}

/// Marks a drug as treated if its only dose series is labelled as a control: ethanol, a reference
/// compound, or any drug in a table with a column that names its solvent.
///
/// Returns a drug that has both such a series and treated wells, if there is one.
fn restore_dose_series(
    roles: &mut [Role],
    drugs: &Encoded<&str>,
    drug_roles: &[Role],
    doses: &[f64],
) -> Option<usize> {
    let mut labelled_doses = HashMap::<usize, HashSet<u64>>::new();
    let mut has_treated_wells = vec![false; drugs.levels.len()];
    for row in (0..roles.len()).filter(|&row| doses[row] > 0.0) {
        let drug = drugs.codes[row];
        match roles[row] {
            Role::Treated => has_treated_wells[drug] = true,
            Role::Blank | Role::Excluded => {}
            _ => _ = labelled_doses.entry(drug).or_default().insert(doses[row].to_bits()),
        }
    }
    labelled_doses.retain(|&drug, distinct_doses| {
        distinct_doses.len() >= MIN_DOSE_COUNT && drug_roles[drug] != Role::Vehicle
    });
    let ambiguous_drug =
        labelled_doses.extract_if(|&drug, _| has_treated_wells[drug]).map(|entry| entry.0).min();
    for (row, role) in roles.iter_mut().enumerate() {
        if !matches!(role, Role::Treated | Role::Blank | Role::Excluded)
            && doses[row] >= 0.0
            && labelled_doses.contains_key(&drugs.codes[row])
        {
            *role = Role::Treated;
        }
    }
    ambiguous_drug
}

/// Rejects a `--vehicle` or `--blank` label that is not in `table`, as a probable typing error.
fn check_requested_labels(table: &RawTable, settings: &DoseSettings) -> Result<()> {
    for (flag, labels) in [("--vehicle", &settings.vehicle), ("--blank", &settings.blank)] {
        for label in labels {
            let label_key = normalise_key(label);
            if !table
                .rows
                .iter()
                .flat_map(|row| &row.cells)
                .any(|cell| normalise_key(cell) == label_key)
            {
                let hint = "Give the label as it is written in the drug or control column.";
                return Err(
                    Error::new(format!("no well is labelled `{label}`"), hint).with_location(flag)
                );
            }
        }
    }
    Ok(())
}
