//! Dose-response tables and plates, read into one series of viabilities per curve.
//!
//! Every layout is converted to a table with a row per well. Columns and wells are assigned roles,
//! the conditions separate the curves, and the responses are converted to viability.

mod columns;
mod conditions;
mod controls;
mod labels;
mod layout;
mod name;
mod normalise;
mod plate;
mod plate_map;
mod readout;
mod responses;
mod roles;
mod series;
mod settings;
mod unit;
mod wells;

use std::path::Path;

pub use readout::Readout;
pub use settings::DoseSettings;
pub use unit::DoseUnit;

use self::{conditions::Conditions, controls::Controls, responses::Responses, wells::Wells};
use crate::{ReadContext, Result};

/// The minimum number of distinct doses in a dose series.
const MIN_DOSE_COUNT: usize = 3;

/// A drug under one condition: one column of a panel.
#[derive(Clone, Debug)]
pub struct Treatment {
    /// The drug and, in parentheses, the condition if there is one.
    pub name: String,
    /// The drug name without the condition.
    pub drug: String,
    /// The time point, second drug or other condition.
    pub condition: Option<String>,
    /// The unit of the doses, if known.
    pub unit: Option<String>,
}

/// The points of one treatment on one sample.
#[derive(Clone, Debug, Default)]
pub struct Series {
    /// The index of the treatment.
    pub treatment: usize,
    /// The index of the sample.
    pub sample: usize,
    /// Log₁₀ dose and viability, where 1 is untreated.
    pub points: Vec<(f64, f64)>,
}

/// All dose-response series of a drug screen.
#[derive(Clone, Debug)]
pub struct Doses {
    /// The samples, sorted.
    pub samples: Vec<String>,
    /// The treatments, sorted by drug and then condition.
    pub treatments: Vec<Treatment>,
    /// The series that have points, by treatment and then sample.
    pub series: Vec<Series>,
}

impl Doses {
    /// Reads a table of wells, or plate grids with a plate map.
    pub fn read(path: &Path, settings: &DoseSettings, context: &mut ReadContext) -> Result<Self> {
        let (table, columns) = layout::read_table(path, settings, context)?;
        let mut wells = Wells::read(&table, &columns, path, settings, &mut context.diagnostics)?;
        let responses = Responses::read(&table, &columns.responses)?;
        let conditions =
            Conditions::read(&table, &columns, &wells, settings, &mut context.diagnostics)?;
        let (treatments, mut measured) = series::collect_series(
            &table,
            &wells,
            &responses,
            &conditions,
            settings,
            &mut context.diagnostics,
        )?;
        let profile = readout::ResponseProfile::new(&measured);
        wells.assign_control_samples(&conditions.plate);
        wells.identify_cell_free_wells(&responses, &profile);
        wells.report_controls(&table, &mut context.diagnostics);
        Controls::new(&table, &columns, &wells, &responses, &conditions).assign_levels(
            &mut measured,
            &profile,
            settings,
        )?;

        let mut screen = Self { samples: wells.samples, treatments, series: Vec::new() };
        normalise::convert_to_viability(
            &mut measured,
            &screen,
            &responses,
            &profile,
            settings.readout,
            &mut context.diagnostics,
        )
        .map_err(|error| {
            error.with_location(format!("{}, column `{}`", table.name, responses.title))
        })?;
        screen.series = measured.into_iter().map(|measured| measured.series).collect();
        screen.series.retain(|series| !series.points.is_empty());
        Ok(screen)
    }
}
