//! The prior features of the genes.

use std::fmt::Display;

use sigfold_data::{Diagnostics, EntityKind};
use sigfold_stats::{Matrix, panel::merge::Priors};

use crate::{Error, Result};

/// The prior features of the measured genes that have a row in the table.
pub struct PriorTable {
    /// The names of the features.
    pub names: Vec<String>,
    /// Ascending indices into the measured genes.
    pub genes: Vec<usize>,
    /// Features × `genes`, unscaled; NaN marks a missing value.
    pub values: Matrix,
}

impl PriorTable {
    /// Drops the features that are constant or collinear, and fails if none remains. `source` names
    /// the table in that error.
    pub fn drop_redundant_features(
        mut self,
        source: impl Display,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        let priors = Priors::new(self.values.clone());
        let mut retained = Vec::new();
        for (feature, name) in self.names.iter().enumerate() {
            let missing_count =
                self.values.row(feature).iter().filter(|value| value.is_nan()).count();
            if priors.is_redundant()[feature] {
                let reason =
                    "constant among the measured genes, or a combination of earlier features";
                diagnostics.record_dropped(EntityKind::Feature, name, reason);
                diagnostics.add_warning(format!(
                    "The prior feature `{name}` is excluded: it is {reason}."
                ));
                continue;
            } else if missing_count > 0 {
                diagnostics.add_note(format!(
                    "{missing_count} genes lack `{name}`, which is imputed with its mean."
                ));
            }
            retained.push(feature);
        }
        if retained.is_empty() {
            let hint = "Give at least one column of numbers that differ between them.";
            return Err(Error::input(source, "no feature varies among the measured genes", hint));
        }
        self.names = retained.iter().map(|&feature| self.names[feature].clone()).collect();
        self.values.keep_rows(&retained);
        Ok(self)
    }
}
