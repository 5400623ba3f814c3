//! The per-sample normalisation methods.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A per-sample normalisation method.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Normalise {
    /// The values are used unchanged.
    #[default]
    None,
    /// Each gene's percentile within its sample, from 0 to 1.
    Ranks,
    /// (x − Q1) / (Q3 − Q1), with the quartiles of the sample.
    Quartile,
    /// Counts per million, always applied to counts.
    Cpm,
    /// Transcripts per million.
    Tpm,
    /// Reads per kilobase and million.
    Rpkm,
    /// The trimmed mean of M values against the mean training sample.
    Tmm,
    /// The mean distribution of the training samples.
    Quantile,
    /// As quantile, after removing each sample's length and GC-content bias.
    Cqn,
    /// Relative to the mean logarithm of reference genes.
    Housekeeping,
}

impl Normalise {
    /// Describes the method, to follow "Each sample was".
    pub fn describe(self) -> &'static str {
        match self {
            Self::None => "left as it is",
            Self::Ranks => "turned into percentiles",
            Self::Quartile => "scaled as (x − Q1) / (Q3 − Q1) by its quartiles",
            Self::Cpm => "scaled to counts per million",
            Self::Tpm => "turned into TPM",
            Self::Rpkm => "turned into RPKM",
            Self::Tmm => "scaled by TMM against the mean training sample",
            Self::Quantile => "given the mean distribution of the training samples",
            Self::Cqn => {
                "freed of its bias for length and GC content, and given the mean distribution of the training samples"
            }
            Self::Housekeeping => "taken relative to its housekeeping genes",
        }
    }

    /// Whether the result is still a logarithm of abundance.
    pub fn is_scale_preserving(self) -> bool {
        !matches!(self, Self::Ranks | Self::Quartile | Self::Housekeeping)
    }
}
