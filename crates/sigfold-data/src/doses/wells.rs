//! The sample, drug, dose and role of each row.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::Path,
};

use sigfold_stats::summary::compute_median;

use super::{
    DoseSettings,
    columns::Columns,
    conditions::Strata,
    labels::{Encoded, make_spelling_key, merge_labels},
    readout::ResponseProfile,
    responses::Responses,
    roles::{Role, assign_roles},
    unit::DoseColumn,
};
use crate::{
    Diagnostics, EntityKind, Result,
    cell::is_missing,
    format_truncated_list,
    read::{RawTable, SourcePath},
};

/// The contents of one row.
#[derive(Clone, Copy, Debug)]
pub struct Well {
    pub role: Role,
    pub sample: Option<usize>,
    /// `None` for a control that belongs to no drug.
    pub drug: Option<usize>,
    /// In the drug's unit; NaN if missing.
    pub dose: f64,
    /// The index of the drug cell's text.
    label: usize,
}

impl Well {
    /// Returns the drug and the sample, if the well is a point of a curve.
    pub fn get_series_key(&self) -> Option<(usize, usize)> {
        let has_dose = self.dose > 0.0 && self.dose.is_finite();
        self.drug.zip(self.sample).filter(|_| self.role == Role::Treated && has_dose)
    }
}

/// All rows, and the names that their indices refer to.
pub struct Wells {
    pub rows: Vec<Well>,
    pub samples: Vec<String>,
    pub drugs: Vec<String>,
    /// The dose unit of each drug.
    pub units: Vec<Option<String>>,
}

impl Wells {
    /// Reads the wells. Without a sample or drug column there is one sample or drug, named after
    /// `path`.
    pub fn read(
        table: &RawTable,
        columns: &Columns,
        path: &Path,
        settings: &DoseSettings,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        let file_stem = SourcePath::new(path).extract_stem();
        let [sample_labels, drug_labels] = [columns.sample, columns.drug].map(|column| {
            let cells =
                table.rows.iter().map(|row| column.map_or(&file_stem, |index| &row.cells[index]));
            Encoded::new(cells.map(String::as_str))
        });
        let dose_labels = Encoded::new(table.iter_column(columns.dose));
        let dose_column = DoseColumn::read(table, columns.dose, &dose_labels);
        let labels = [&sample_labels, &drug_labels, &dose_labels];
        let roles = assign_roles(table, columns, labels, &dose_column.to_values(), settings)?;

        let drug_keys = make_keys(&drug_labels, |row| roles[row] == Role::Treated);
        let (drugs, drug_codes) =
            merge_labels(&drug_labels.levels, &drug_keys, EntityKind::Outcome, diagnostics);
        let row_drugs: Vec<_> = drug_labels.codes.iter().map(|&code| drug_codes[code]).collect();
        let mut sample_keys = make_keys(&sample_labels, |row| roles[row] == Role::Treated);
        separate_similar_samples(&mut sample_keys, &sample_labels, &row_drugs);
        let (samples, sample_codes) =
            merge_labels(&sample_labels.levels, &sample_keys, EntityKind::Sample, diagnostics);
        let (doses, units) = dose_column.convert(
            &roles,
            &row_drugs,
            drugs.len(),
            settings.dose_unit,
            diagnostics,
        )?;
        let rows = (0..roles.len()).map(|row| Well {
            role: roles[row],
            sample: sample_codes[sample_labels.codes[row]],
            drug: row_drugs[row],
            dose: doses[row],
            label: drug_labels.codes[row],
        });
        Ok(Self { rows: rows.collect(), samples, drugs, units })
    }

    /// Assigns controls without a sample to the sample of their plate, if it has only one.
    pub fn assign_control_samples(&mut self, plates: &Strata) {
        let mut plate_samples = vec![None; plates.levels.len()];
        for (well, &plate) in self.rows.iter().zip(&plates.codes) {
            if let Some((_, sample)) = well.get_series_key() {
                let only_sample = plate_samples[plate].get_or_insert(Some(sample));
                only_sample.take_if(|other| *other != sample);
            }
        }
        for (well, &plate) in self.rows.iter_mut().zip(&plates.codes) {
            if well.role != Role::Treated {
                well.sample = well.sample.or(plate_samples[plate].flatten());
            }
        }
    }

    /// Reclassifies wells such as `medium` as blanks if they have under half of the signal at the
    /// lowest dose, which untreated cells cannot have.
    pub fn identify_cell_free_wells(&mut self, responses: &Responses, profile: &ResponseProfile) {
        let mut signals = HashMap::<usize, Vec<f64>>::new();
        for (row, well) in self.rows.iter().enumerate() {
            if well.role == Role::Untreated {
                let values = responses.iter_values(row).map(|(_, value)| value);
                signals.entry(well.label).or_default().extend(values);
            }
        }
        signals.retain(|_, values| {
            profile.start >= profile.end
                && compute_median(values).is_some_and(|signal| signal < 0.5 * profile.start)
        });
        for well in self.rows.iter_mut().filter(|well| well.role == Role::Untreated) {
            if signals.contains_key(&well.label) {
                well.role = Role::Blank;
            }
        }
    }

    /// Records the number of control rows of each kind in `diagnostics`.
    pub fn report_controls(&self, table: &RawTable, diagnostics: &mut Diagnostics) {
        let mut counts = BTreeMap::<&str, usize>::new();
        for well in &self.rows {
            let kind = match well.role {
                Role::Treated if well.dose == 0.0 => "at dose 0",
                Role::Treated | Role::Excluded => continue,
                Role::Untreated => "untreated",
                Role::Vehicle => "vehicle",
                Role::Positive => "positive control",
                Role::Blank => "cell-free",
            };
            *counts.entry(kind).or_default() += 1;
        }
        if !counts.is_empty() {
            let counts = format_truncated_list(
                counts.iter().map(|(kind, count)| format!("{count} {kind}")),
                5,
            );
            diagnostics
                .add_note(format!("{}: control rows, which are not fitted: {counts}.", table.name));
        }
    }
}

/// Returns the spelling key of each label; `None` if the label is missing or no spelling of it is
/// in a used row.
fn make_keys(labels: &Encoded<&str>, is_used: impl Fn(usize) -> bool) -> Vec<Option<String>> {
    let keys: Vec<String> = labels.levels.iter().map(|label| make_spelling_key(label)).collect();
    let mut is_level_used = vec![false; keys.len()];
    for (row, &code) in labels.codes.iter().enumerate() {
        is_level_used[code] |= is_used(row);
    }
    let used_levels =
        (0..keys.len()).filter(|&code| is_level_used[code] && !is_missing(labels.levels[code]));
    let used_keys: HashSet<&String> = used_levels.map(|code| &keys[code]).collect();
    keys.iter().map(|key| used_keys.contains(key).then(|| key.clone())).collect()
}

/// Separates samples that differ in punctuation and were both tested with the same drug, such as
/// the cell lines KM-H2 and KMH-2.
fn separate_similar_samples(
    keys: &mut [Option<String>],
    labels: &Encoded<&str>,
    row_drugs: &[Option<usize>],
) {
    let groups = Encoded::new(keys.iter().cloned());
    if groups.levels.len() == keys.len() {
        return;
    }
    let uppercase_labels: Vec<String> =
        labels.levels.iter().map(|label| label.to_uppercase()).collect();
    let (mut first_spellings, mut distinct_groups) = (HashMap::new(), HashSet::new());
    for (&code, drug) in labels.codes.iter().zip(row_drugs).filter(|(_, drug)| drug.is_some()) {
        let group = groups.codes[code];
        if *first_spellings.entry((group, drug)).or_insert(&uppercase_labels[code])
            != &uppercase_labels[code]
        {
            distinct_groups.insert(group);
        }
    }
    for (code, key) in keys.iter_mut().enumerate() {
        if key.is_some() && distinct_groups.contains(&groups.codes[code]) {
            *key = Some(uppercase_labels[code].clone());
        }
    }
}
