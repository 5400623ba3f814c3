//! The flags of `prepare` that select the low-count filter and the normalisation.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sigfold_data::{Diagnostics, ReadContext, genes};
use sigfold_learn::preparation::{LengthAnnotation, SampleNormalisation, WorkingMatrix};

use super::Prepare;
use crate::{Error, Result};

/// A normalisation of `prepare`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Scaling {
    /// The values are unchanged.
    None,
    /// Counts per million.
    Cpm,
    /// Transcripts per million.
    Tpm,
    /// Reads per kilobase and million.
    Rpkm,
    /// Counts per million of totals corrected by the trimmed mean of M values.
    Tmm,
    /// Conditional quantile normalisation for length and GC content.
    Cqn,
    /// One distribution for all samples.
    Quantile,
    /// (x − Q1) / (Q3 − Q1) of each sample's logarithms.
    Quartile,
    /// Relative to the geometric mean of reference genes.
    Housekeeping,
}

impl Prepare {
    pub(super) fn filter_low_counts(
        &self,
        matrix: &mut WorkingMatrix,
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        let min_proportion = self.min_share.unwrap_or(0.2);
        let min_count = match self.min_count {
            None if self.min_share.is_none() => return Ok(()),
            Some(min_count) if (0.0..=1.0).contains(&min_proportion) => min_count,
            _ => {
                return Err(Error::input(
                    "--min-share",
                    "it is a proportion of the samples that reach --min-count",
                    "Give both, and a proportion from 0 to 1.",
                ));
            }
        };
        matrix.filter_low_counts(min_count, min_proportion, diagnostics)
    }

    pub(super) fn normalise_samples(
        &self,
        matrix: &mut WorkingMatrix,
        read_context: &mut ReadContext,
    ) -> Result<()> {
        let scaling = match (self.normalise, &self.housekeeping) {
            (None | Some(Scaling::Housekeeping), Some(_)) => Scaling::Housekeeping,
            (_, Some(_)) => {
                return Err(Error::input(
                    "--housekeeping",
                    "--normalise names another method",
                    "Use one of the two.",
                ));
            }
            (scaling, None) => scaling.unwrap_or(Scaling::None),
        };
        let mut read_annotation = |needs_gc| -> Result<LengthAnnotation> {
            // An unsuitable scale is reported before a missing table of lengths.
            matrix.require_unlogged("--normalise", true)?;
            let (rows, values) = genes::read_length_and_gc(
                &matrix.expression.genes,
                self.lengths.as_deref(),
                &matrix.lengths,
                needs_gc,
                read_context,
            )?;
            Ok(LengthAnnotation { rows, values })
        };
        let normalisation = match scaling {
            Scaling::None => return Ok(()),
            Scaling::Cpm => SampleNormalisation::Cpm,
            Scaling::Tpm => SampleNormalisation::Tpm(read_annotation(false)?),
            Scaling::Rpkm => SampleNormalisation::Rpkm(read_annotation(false)?),
            Scaling::Tmm => SampleNormalisation::Tmm,
            Scaling::Cqn => SampleNormalisation::Cqn(read_annotation(true)?),
            Scaling::Quantile => SampleNormalisation::Quantile,
            Scaling::Quartile => SampleNormalisation::Quartile,
            Scaling::Housekeeping => SampleNormalisation::Housekeeping(match &self.housekeeping {
                Some(list) => list.read(read_context)?,
                None => matrix.housekeeping.clone(),
            }),
        };
        matrix.normalise_samples(&normalisation)
    }
}
