//! Groups the treated wells into one series per treatment and sample.

use std::collections::BTreeMap;

use super::{
    DoseSettings, Series, Treatment, conditions::Conditions, controls::ControlLevels, name::Name,
    responses::Responses, roles::Role, wells::Wells,
};
use crate::{Diagnostics, EntityKind, Error, Result, read::RawTable};

/// A series whose responses are still on the file's scale.
#[derive(Default)]
pub struct MeasuredSeries {
    pub series: Series,
    pub has_partner: bool,
    /// The row and the replicate column of each point.
    pub cells: Vec<(usize, usize)>,
    /// The controls of each point; empty if the file has none.
    pub controls: Vec<ControlLevels>,
    /// The plate of the first point that has no control, if the file names plates.
    pub plate_without_control: String,
}

/// Returns the treatments, and the series sorted by treatment and sample.
pub fn collect_series(
    table: &RawTable,
    wells: &Wells,
    responses: &Responses,
    conditions: &Conditions,
    settings: &DoseSettings,
    diagnostics: &mut Diagnostics,
) -> Result<(Vec<Treatment>, Vec<MeasuredSeries>)> {
    let mut groups = BTreeMap::<_, BTreeMap<usize, MeasuredSeries>>::new();
    let mut unlabelled_lines = std::collections::BTreeSet::new();
    for (row, well) in wells.rows.iter().enumerate() {
        let has_response = responses.iter_values(row).next().is_some();
        let reason = match (well.role, well.get_series_key()) {
            (Role::Excluded, _) => "marked as excluded or failed",
            (Role::Positive, _) => "a positive control",
            _ if !has_response => "no dose or no response",
            (Role::Blank | Role::Vehicle | Role::Untreated, _) => continue,
            _ if well.dose == 0.0 && well.sample.is_some() => continue,
            _ if well.drug.is_none() || well.sample.is_none() => {
                unlabelled_lines.insert(table.rows[row].line);
                "no sample or no drug"
            }
            (_, None) => "no dose or no response",
            _ if !settings.is_dose_in_range(well.dose) => "outside --min-dose and --max-dose",
            (_, Some((drug, sample))) => {
                let key = (drug, conditions.label.codes[row], conditions.partner.codes[row]);
                let measured = groups.entry(key).or_default().entry(sample).or_default();
                for (replicate, value) in responses.iter_values(row) {
                    measured.series.points.push((well.dose.log10(), value));
                    measured.cells.push((row, replicate));
                }
                continue;
            }
        };
        diagnostics.record_dropped(
            EntityKind::Point,
            &format!("line {}", table.rows[row].line),
            reason,
        );
    }
    if !unlabelled_lines.is_empty() {
        let lines = crate::format_truncated_list(unlabelled_lines.iter().map(usize::to_string), 5);
        diagnostics.add_warning(format!(
            "{}: responses without a sample or a drug are not used (lines {lines}).",
            table.name
        ));
    }
    if groups.is_empty() {
        let hint = "Give a row for each point, and check --min-dose and --max-dose.";
        return Err(
            Error::new("there is no response at a dose above 0", hint).with_location(&table.name)
        );
    }

    let groups = groups.into_iter().map(|((drug, label, partner), series)| {
        let parts = [&conditions.label.levels[label], &conditions.partner.levels[partner]];
        let parts = parts.map(String::as_str);
        let condition = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>();
        (drug, condition.join(", "), !parts[1].is_empty(), series)
    });
    let mut groups: Vec<_> = groups.collect();
    groups.sort_by_cached_key(|group| (group.0, make_sort_key(&group.1), group.1.clone()));
    let (mut treatments, mut all_series) = (Vec::new(), Vec::new());
    for (treatment, (drug_index, condition, has_partner, series)) in groups.into_iter().enumerate()
    {
        let drug = wells.drugs[drug_index].clone();
        let condition = (!condition.is_empty()).then_some(condition);
        let name = condition.as_ref().map_or(drug.clone(), |text| format!("{drug} ({text})"));
        treatments.push(Treatment { name, drug, condition, unit: wells.units[drug_index].clone() });
        all_series.extend(series.into_iter().map(|(sample, measured)| MeasuredSeries {
            series: Series { treatment, sample, ..measured.series },
            has_partner,
            ..measured
        }));
    }
    Ok((treatments, all_series))
}

/// Builds a natural sort key, so that `time 6` sorts before `time 24`.
fn make_sort_key(condition: &str) -> Vec<String> {
    let pad_number = |word: String| match word.starts_with(char::is_numeric) {
        true => format!("{word:0>12}"),
        false => word,
    };
    Name::new(condition).words.into_iter().map(pad_number).collect()
}
