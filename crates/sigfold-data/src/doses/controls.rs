//! Finds the untreated and the cell-free signal that belong to each point.

use std::collections::BTreeMap;

use sigfold_stats::summary::compute_median;

use super::{
    DoseSettings, Readout,
    columns::Columns,
    conditions::{Conditions, Strata},
    name::{BLANK_WORDS, Quantity},
    readout::ResponseProfile,
    responses::Responses,
    roles::{Role, has_signal},
    series::MeasuredSeries,
    wells::Wells,
};
use crate::{Result, read::RawTable};

/// The median responses of the controls of one point.
#[derive(Clone, Copy, Debug, Default)]
pub struct ControlLevels {
    /// Without any drug.
    pub vehicle: Option<f64>,
    /// With the second drug alone.
    pub partner: Option<f64>,
    /// Without cells.
    pub blank: Option<f64>,
}

/// The source of a control level, in order of preference.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Drug(Option<usize>),
    /// Vehicle wells, and dose 0 of any drug.
    Vehicle,
    Untreated,
    Blank,
}

/// A set of wells; `None` matches any value.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Scope {
    sample: Option<usize>,
    condition: Option<usize>,
    partner: Option<usize>,
    plate: Option<usize>,
    /// The replicate stratum and the replicate column.
    replicate: Option<(usize, usize)>,
}

impl Scope {
    /// Returns the scopes to search for blanks, from the narrowest to the entire file.
    fn widen_for_blanks(self) -> [Self; 5] {
        let exact = Self { partner: None, ..self };
        let any_replicate = Self { replicate: None, ..exact };
        let any_sample = Self { sample: None, ..any_replicate };
        [exact, any_replicate, any_sample, Self { condition: None, ..any_sample }, Self::default()]
    }
}

/// The control wells of a file.
pub struct Controls<'a> {
    table: &'a RawTable,
    columns: &'a Columns,
    wells: &'a Wells,
    responses: &'a Responses,
    conditions: &'a Conditions,
    medians: BTreeMap<Scope, BTreeMap<Source, f64>>,
}

impl<'a> Controls<'a> {
    pub fn new(
        table: &'a RawTable,
        columns: &'a Columns,
        wells: &'a Wells,
        responses: &'a Responses,
        conditions: &'a Conditions,
    ) -> Self {
        let mut controls =
            Self { table, columns, wells, responses, conditions, medians: BTreeMap::new() };
        let mut signals = BTreeMap::<_, Vec<f64>>::new();
        for (row, well) in wells.rows.iter().enumerate() {
            let source = match well.role {
                Role::Treated if well.dose == 0.0 => Source::Vehicle,
                Role::Vehicle => Source::Vehicle,
                Role::Untreated => Source::Untreated,
                Role::Blank => Source::Blank,
                Role::Treated | Role::Positive | Role::Excluded => continue,
            };
            for (replicate, value) in responses.iter_values(row) {
                let scope = controls.get_scope(row, replicate);
                let mut keys = Vec::new();
                if source == Source::Blank {
                    keys.extend(scope.widen_for_blanks().map(|scope| (source, scope)));
                    keys.dedup();
                } else {
                    for scope in [scope, Scope { replicate: None, ..scope }] {
                        keys.push((source, scope));
                        let is_for_drug = source == Source::Vehicle && well.drug.is_some();
                        keys.extend(is_for_drug.then_some((Source::Drug(well.drug), scope)));
                    }
                }
                keys.into_iter().for_each(|key| signals.entry(key).or_default().push(value));
            }
        }
        for ((source, scope), values) in signals {
            controls
                .medians
                .entry(scope)
                .or_default()
                .extend(compute_median(&values).map(|level| (source, level)));
        }
        controls
    }

    /// Stores the control levels of every point in its series.
    pub fn assign_levels(
        &self,
        all_series: &mut [MeasuredSeries],
        profile: &ResponseProfile,
        settings: &DoseSettings,
    ) -> Result<()> {
        let [vehicle_columns, blank_columns] = self.find_level_columns(profile, settings);
        if self.medians.is_empty() && vehicle_columns.is_empty() {
            return Ok(());
        }
        for measured in all_series {
            let mut cache = BTreeMap::new();
            for &(row, replicate) in &measured.cells {
                let scope = self.get_scope(row, replicate);
                let drug = self.wells.rows[row].drug;
                let mut levels =
                    *cache.entry(scope).or_insert_with(|| self.look_up_levels(scope, drug));
                // With control wells, a `DMSO` column may hold the solvent concentration.
                if levels.vehicle.is_none() || settings.control_column.is_some() {
                    levels.vehicle = self.read_level(row, &vehicle_columns)?.or(levels.vehicle);
                }
                levels.blank = self.read_level(row, &blank_columns)?.or(levels.blank);
                if levels.vehicle.is_none() && measured.plate_without_control.is_empty() {
                    let plates = &self.conditions.plate;
                    measured.plate_without_control.clone_from(&plates.levels[plates.codes[row]]);
                }
                measured.controls.push(levels);
            }
        }
        Ok(())
    }

    fn get_scope(&self, row: usize, replicate: usize) -> Scope {
        let get_code = |strata: &Strata| {
            Some(strata.codes[row]).filter(|&code| !strata.levels[code].is_empty())
        };
        Scope {
            sample: self.wells.rows[row].sample,
            condition: get_code(&self.conditions.condition),
            partner: get_code(&self.conditions.partner),
            plate: get_code(&self.conditions.plate),
            replicate: Some((self.conditions.replicate.codes[row], replicate)),
        }
    }

    fn look_up_levels(&self, scope: Scope, drug: Option<usize>) -> ControlLevels {
        let get_median = |source, scope| self.medians.get(&scope)?.get(&source).copied();
        let find_untreated = |scope: Scope| {
            // A control whose condition cells are empty applies to every condition.
            let scopes = [scope, Scope { condition: None, ..scope }];
            let mut scopes = scopes.into_iter().flat_map(|candidate_scope| {
                [candidate_scope, Scope { replicate: None, ..candidate_scope }]
            });
            let sources = [Source::Drug(drug), Source::Vehicle, Source::Untreated];
            scopes.find_map(|scope| sources.iter().find_map(|&source| get_median(source, scope)))
        };
        ControlLevels {
            vehicle: find_untreated(Scope { partner: None, ..scope }),
            partner: scope.partner.and_then(|_| find_untreated(scope)),
            blank: scope
                .widen_for_blanks()
                .iter()
                .find_map(|&blank_scope| get_median(Source::Blank, blank_scope)),
        }
    }

    /// Finds the columns that hold each row's untreated and cell-free signal on the response scale.
    fn find_level_columns(
        &self,
        profile: &ResponseProfile,
        settings: &DoseSettings,
    ) -> [Vec<usize>; 2] {
        let (names, requested) = (&self.columns.names, self.columns.control);
        let candidates = self.columns.iter_unassigned().filter(|&column| {
            let is_named =
                names[column].is_control() && !names[column].has_any_word("pos positive");
            (is_named || Some(column) == requested) && has_signal(self.table, column)
        });
        let (blanks, mut vehicles): (Vec<usize>, Vec<usize>) = candidates.partition(|&column| {
            names[column].has_any_word(BLANK_WORDS) && Some(column) != requested
        });
        let get_rank = |&column: &usize| {
            let is_baseline = names[column].has_any_word("0");
            (Some(column) != requested, is_baseline, !names[column].has_any_word("vehicle dmso"))
        };
        let best_rank = vehicles.iter().map(get_rank).min();
        vehicles.retain(|column| Some(get_rank(column)) == best_rank);

        // If the response is normalised, these columns describe the raw signal, not the response.
        let is_raw = |quantity| quantity == Some(Quantity::RawSignal);
        let has_other_signal = (self.columns.iter_unassigned())
            .any(|column| !names[column].is_control() && is_raw(names[column].infer_quantity()));
        let is_on_scale = |&column: &usize| {
            let levels = self
                .table
                .iter_column(column)
                .filter_map(|cell| self.table.decimal.parse_number(cell));
            let level = compute_median(&levels.filter(|level| !level.is_nan()).collect::<Vec<_>>());
            level.is_some_and(|level| (0.3..=1.25).contains(&(profile.start / level)))
        };
        let name = &self.responses.name;
        let is_applicable = settings.readout == Some(Readout::Raw)
            || is_raw(name.infer_quantity())
            || requested.is_some_and(|column| vehicles.contains(&column))
            || (!has_other_signal && !name.is_relative() && vehicles.iter().all(is_on_scale));
        if is_applicable { [vehicles, blanks] } else { Default::default() }
    }

    fn read_level(&self, row: usize, columns: &[usize]) -> Result<Option<f64>> {
        if columns.is_empty() {
            return Ok(None);
        }
        let values = columns.iter().map(|&column| self.table.parse_number(row, column));
        let mut values = values.collect::<Result<Vec<f64>>>()?;
        values.retain(|value| !value.is_nan());
        Ok(compute_median(&values))
    }
}
