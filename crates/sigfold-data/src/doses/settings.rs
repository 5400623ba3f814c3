//! The flags of the dose-response reader.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DoseUnit, Readout};

/// The flags for reading dose-response data.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct DoseSettings {
    /// The contents of each well: a table with a `well` column, or grids titled sample, drug and dose.
    #[schemars(extend("x-value" = "FILE"))]
    pub plate_map: Option<PathBuf>,
    /// The sample column, if not auto-detected.
    #[schemars(extend("x-value" = "COL"))]
    pub sample_column: Option<String>,
    /// The drug column, if not auto-detected.
    #[schemars(extend("x-value" = "COL"))]
    pub drug_column: Option<String>,
    /// The dose column, if not auto-detected. `log`, `log2` or `ln` in its name marks logarithms.
    #[schemars(extend("x-value" = "COL"))]
    pub dose_column: Option<String>,
    /// The response column, if not auto-detected, or replicate columns separated by commas.
    #[schemars(extend("x-value" = "COL"))]
    pub response_column: Option<String>,
    /// The column of control-well labels or per-row untreated signal, if not auto-detected.
    #[schemars(extend("x-value" = "COL"))]
    pub control_column: Option<String>,
    /// The labels of vehicle wells, if not auto-detected.
    #[schemars(extend("x-value" = "NAME,..."))]
    pub vehicle: Vec<String>,
    /// The labels of cell-free wells, if not auto-detected.
    #[schemars(extend("x-value" = "NAME,..."))]
    pub blank: Vec<String>,
    /// Columns that define separate curves.
    #[schemars(extend("x-value" = "COL,..."))]
    pub condition: Vec<String>,
    /// Columns whose values are replicates of one curve.
    #[schemars(extend("x-value" = "COL,..."))]
    pub pool: Vec<String>,
    /// The response type, overriding auto-detection.
    pub readout: Option<Readout>,
    /// The dose unit of the results, and of input doses that state no unit.
    pub dose_unit: Option<DoseUnit>,
    /// Exclude lower doses.
    #[schemars(extend("x-value" = "DOSE"))]
    pub min_dose: Option<f64>,
    /// Exclude higher doses.
    #[schemars(extend("x-value" = "DOSE"))]
    pub max_dose: Option<f64>,
}

impl DoseSettings {
    /// Returns whether `dose` lies within `--min-dose` and `--max-dose`.
    pub(super) fn is_dose_in_range(&self, dose: f64) -> bool {
        // The tolerance keeps rounding in a unit conversion from excluding a dose at the limit.
        self.min_dose.is_none_or(|limit| dose >= limit * (1.0 - 1e-9))
            && self.max_dose.is_none_or(|limit| dose <= limit * (1.0 + 1e-9))
    }
}
