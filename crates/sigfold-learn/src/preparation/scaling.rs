//! The low-count filter and the normalisations between samples.

use sigfold_data::{Diagnostics, EntityKind, Scale, genes};
use sigfold_stats::{
    Matrix,
    normalise::{conditional, quantile, tmm},
    summary,
};

use super::WorkingMatrix;
use crate::{Error, Result};

/// Genes with a mean count above this are precise enough to estimate a bias from, as in cqn.
const MIN_MEAN_COUNT: f64 = 50.0;

/// A normalisation between samples, with the inputs that it requires.
#[derive(Clone, Debug)]
pub enum SampleNormalisation {
    /// Counts per million.
    Cpm,
    /// Transcripts per million.
    Tpm(LengthAnnotation),
    /// Reads per kilobase and million.
    Rpkm(LengthAnnotation),
    /// Counts per million of totals corrected by the trimmed mean of M values.
    Tmm,
    /// Conditional quantile normalisation for length and GC content.
    Cqn(LengthAnnotation),
    /// One distribution for all samples.
    Quantile,
    /// (x − Q1) / (Q3 − Q1) of each sample's logarithms.
    Quartile,
    /// Relative to the geometric mean of these reference genes.
    Housekeeping(Vec<String>),
}

/// The lengths of the annotated genes. All other genes are dropped.
#[derive(Clone, Debug)]
pub struct LengthAnnotation {
    /// The matrix rows of the annotated genes, in ascending order.
    pub rows: Vec<usize>,
    /// A row of their lengths in bases and, for cqn, a row of their GC contents.
    pub values: Matrix,
}

impl WorkingMatrix {
    /// Divides each sample by its total, times its factor, in millions.
    pub(super) fn scale_per_million(&mut self, factors: &[f64]) {
        let totals = self.expression.compute_totals();
        self.transform_values(|count, _, sample| count / (totals[sample] * factors[sample]) * 1e6);
        self.scale = Scale::Linear;
    }

    /// Rejects `flag` for logarithms and, if `needs_counts`, for all values other than counts.
    pub fn require_unlogged(&self, flag: &str, needs_counts: bool) -> Result<()> {
        if self.scale == Scale::Counts || (!needs_counts && !self.scale.is_logged()) {
            return Ok(());
        }
        let problem = format!("this needs counts, but the file holds {}", self.scale.name());
        Err(Error::input(flag, problem, "Give raw counts or, if these are, add --scale counts."))
    }

    /// Drops the genes that reach `min_count` in less than `min_proportion` of the samples.
    pub fn filter_low_counts(
        &mut self,
        min_count: f64,
        min_proportion: f64,
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        self.require_unlogged("--min-count", false)?;
        let min_sample_count =
            ((min_proportion * self.expression.samples.len() as f64 - 1e-9).ceil() as usize).max(1);
        let is_expressed = |&gene: &usize| {
            self.expression.values.row(gene).iter().filter(|&&count| count >= min_count).count()
                >= min_sample_count
        };
        let (expressed_genes, low_count_genes): (Vec<usize>, Vec<usize>) =
            (0..self.expression.genes.len()).partition(is_expressed);
        if expressed_genes.is_empty() {
            return Err(Error::input(
                "--min-count",
                "no gene is left",
                "Lower it, or --min-share.",
            ));
        }
        low_count_genes.iter().for_each(|&gene| {
            diagnostics.record_dropped(
                EntityKind::Gene,
                &self.expression.genes[gene],
                "below --min-count",
            )
        });
        self.retain_genes(&expressed_genes);
        self.record_step(
            format!(
                "{} genes dropped for not reaching {min_count} in {min_sample_count} samples",
                low_count_genes.len()
            ),
            false,
        );
        Ok(())
    }

    /// Makes the samples comparable by `normalisation`.
    pub fn normalise_samples(&mut self, normalisation: &SampleNormalisation) -> Result<()> {
        let (flag, ones) = ("--normalise", vec![1.0; self.expression.samples.len()]);
        match normalisation {
            SampleNormalisation::Cpm => {
                self.require_unlogged(flag, false)?;
                self.scale_per_million(&ones);
                self.record_step("counts per million", false);
            }
            SampleNormalisation::Tmm => {
                self.require_unlogged(flag, true)?;
                self.scale_per_million(&tmm::compute_factors(&self.expression.values));
                self.record_step("counts per million with TMM factors", true);
            }
            SampleNormalisation::Tpm(annotation) | SampleNormalisation::Rpkm(annotation) => {
                self.require_unlogged(flag, true)?;
                // RPKM is computed over all reads, and TPM over the genes that have a length.
                self.scale_per_million(&ones);
                self.retain_genes(&annotation.rows);
                self.transform_values(|value, gene, _| value * 1e3 / annotation.values[(0, gene)]);
                let is_tpm = matches!(normalisation, SampleNormalisation::Tpm(_));
                if is_tpm {
                    self.scale_per_million(&ones);
                }
                self.record_step(if is_tpm { "TPM" } else { "RPKM" }, false);
            }
            SampleNormalisation::Cqn(annotation) => self.normalise_cqn(annotation)?,
            SampleNormalisation::Quantile => {
                quantile::normalise(&mut self.expression.values);
                self.scale = if self.scale == Scale::Counts { Scale::Linear } else { self.scale };
                self.record_step("quantile normalisation", true);
            }
            SampleNormalisation::Quartile => {
                self.convert_to_working_scale(self.scale.to_working_scale());
                let compute_quartiles = |sample| {
                    summary::compute_quartiles(&self.expression.values.column(sample))
                        .filter(|[low, high]| low < high)
                        .ok_or_else(|| {
                            let problem = format!(
                                "most genes of sample `{}` have the same value",
                                self.expression.samples[sample]
                            );
                            Error::input(flag, problem, "Drop unexpressed genes with --min-count.")
                        })
                };
                let quartiles: Vec<[f64; 2]> =
                    (0..ones.len()).map(compute_quartiles).collect::<Result<_>>()?;
                self.transform_values(|value, _, sample| {
                    (value - quartiles[sample][0]) / (quartiles[sample][1] - quartiles[sample][0])
                });
                self.scale = Scale::Centred;
                self.record_step("each sample scaled as (x − Q1) / (Q3 − Q1)", false);
            }
            SampleNormalisation::Housekeeping(genes) => self.normalise_to_housekeeping(genes)?,
        }
        Ok(())
    }

    /// Normalises to housekeeping genes. Log values become differences, such as −ΔCt; linear
    /// values keep their average magnitude.
    fn normalise_to_housekeeping(&mut self, housekeeping_genes: &[String]) -> Result<()> {
        let rows = genes::find_housekeeping_rows(housekeeping_genes, &self.expression.genes)?;
        if self.scale.is_logged() {
            self.log_transform(self.scale.to_working_scale());
        }
        let is_logged = self.scale.is_logged();
        let compute_reference_level = |sample: usize| {
            let logs = rows
                .iter()
                .map(|&row| self.expression.values[(row, sample)])
                .map(|value| if is_logged { value } else { value.log2() });
            Some(logs.sum::<f64>() / rows.len() as f64)
                .filter(|level| level.is_finite())
                .ok_or_else(|| {
                    let problem = format!(
                        "a reference gene is zero or missing in sample `{}`",
                        self.expression.samples[sample]
                    );
                    Error::input("--housekeeping", problem, "Leave out that gene or that sample.")
                })
        };
        let levels: Vec<f64> = (0..self.expression.samples.len())
            .map(compute_reference_level)
            .collect::<Result<_>>()?;
        let mean_level = summary::compute_mean(&levels).unwrap_or_default();
        self.transform_values(|value, _, sample| {
            if is_logged {
                value - levels[sample]
            } else {
                value * (mean_level - levels[sample]).exp2()
            }
        });
        self.scale = if is_logged { Scale::Log2 } else { Scale::Linear };
        self.record_step(format!("normalised to {} housekeeping genes", rows.len()), false);
        Ok(())
    }

    fn normalise_cqn(&mut self, annotation: &LengthAnnotation) -> Result<()> {
        self.require_unlogged("--normalise", true)?;
        self.retain_genes(&annotation.rows);
        let mut covariates = annotation.values.clone();
        covariates.row_mut(0).iter_mut().for_each(|length| *length = length.log2());
        let is_well_measured = |&gene: &usize| {
            summary::compute_mean(self.expression.values.row(gene))
                .is_some_and(|mean| mean > MIN_MEAN_COUNT)
        };
        let fitting_genes: Vec<usize> =
            (0..self.expression.genes.len()).filter(is_well_measured).collect();
        self.transform_values(|count, _, _| count + 1.0);
        self.scale_per_million(&vec![1.0; self.expression.samples.len()]);
        self.transform_values(|value, _, _| value.log2());
        (fitting_genes.len() >= 100).then(|| conditional::normalise(&mut self.expression.values, &covariates, &fitting_genes)).flatten().ok_or_else(|| {
            let problem = format!("cqn needs 100 genes of varied length and GC content with a mean count above {MIN_MEAN_COUNT}");
            Error::input("--normalise", problem, "Use tmm instead.")
        })?;
        self.scale = Scale::Log2;
        self.record_step(
            "conditional quantile normalisation for length and GC content, as log2 values",
            true,
        );
        Ok(())
    }
}
