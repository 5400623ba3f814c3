//! The parameters of network inference.

use sigfold_stats::network::{InformationNull, Threshold};

use crate::{Error, Result};

/// The criterion that the mutual information of an edge must meet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EdgeThreshold {
    /// The maximum p-value.
    P(f64),
    /// The false discovery rate among the edges of each cohort.
    Fdr(f64),
    /// The minimum mutual information, in nats.
    Information(f64),
}

impl Default for EdgeThreshold {
    fn default() -> Self {
        Self::P(1e-8)
    }
}

impl EdgeThreshold {
    pub(super) fn resolve(self, null: &InformationNull) -> Threshold<'_> {
        match self {
            Self::P(max_p) => Threshold::Information(null.find_threshold(max_p)),
            Self::Fdr(rate) => Threshold::Fdr(rate, null),
            Self::Information(min_mi) => Threshold::Information(min_mi),
        }
    }
}

/// The parameters of the networks and of their consensus.
#[derive(Clone, Copy, Debug, Default)]
pub struct NetworkParams {
    /// The criterion for an edge.
    pub threshold: EdgeThreshold,
    /// The relative tolerance for removing the weakest edge of a triangle; 1 keeps every edge.
    pub tolerance: f64,
    /// The minimum number of cohorts with a consensus edge; by default more than a third.
    pub min_cohorts: Option<usize>,
    /// The maximum number of samples of each cohort; a larger cohort is subsampled.
    pub common_size: Option<usize>,
}

impl NetworkParams {
    /// Rejects values that are out of range whatever the data.
    pub fn validate(&self) -> Result<()> {
        let is_rate = |rate: f64| rate > 0.0 && rate < 1.0;
        let (is_valid, flag, value, expected) = match self.threshold {
            EdgeThreshold::P(max_p) => {
                (is_rate(max_p), "--edge-p", max_p, "a number between 0 and 1")
            }
            EdgeThreshold::Fdr(rate) => {
                (is_rate(rate), "--edge-fdr", rate, "a rate between 0 and 1")
            }
            EdgeThreshold::Information(min_mi) => {
                (min_mi > 0.0, "--edge-mi", min_mi, "a number above 0")
            }
        };
        Error::require(is_valid, flag, value, expected)?;
        Error::require(
            (0.0..=1.0).contains(&self.tolerance),
            "--tolerance",
            self.tolerance,
            "0 to 1",
        )?;
        let min_size = InformationNull::MIN_OBSERVATION_COUNT;
        let is_large_enough = self.common_size.is_none_or(|size| size >= min_size);
        Error::require(
            is_large_enough,
            "--common-size",
            self.common_size.unwrap_or_default(),
            format!("at least {min_size}"),
        )
    }
}
