//! Normalisation of one sample at a time. Any parameters are fitted on the training samples only,
//! and stored.

mod kind;

use std::path::Path;

pub use kind::Normalise;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sigfold_stats::{
    Matrix,
    normalise::{conditional, quantile, tmm},
    rank,
    simd::Moments,
    summary::{self, sum_observed},
};

use crate::{
    Error, Expression, ReadContext, Result, Scale,
    genes::{self, GeneList},
};

/// With this many genes, a sample's ranks and quartiles barely depend on any few of them.
pub const MIN_GENES_FOR_RANKS: usize = 200;
const MIN_GENE_COUNT: usize = 10;

/// A normalisation with the genes that it is computed over.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Normaliser {
    /// The method applied to each sample, on the working scale.
    pub kind: Normalise,
    /// The genes that it is computed over, including the scorer's.
    pub genes: Vec<String>,
    /// For each gene: its length for tpm, rpkm and cqn; for housekeeping, 1 if it is a
    /// reference gene.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub weights: Vec<f64>,
    /// For cqn, each gene's GC content.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gc: Vec<f64>,
    /// Estimated from the training samples: for tmm each gene's mean counts per million,
    /// and for quantile and cqn the sorted target.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reference: Vec<f64>,
}

impl Normaliser {
    /// Creates the normaliser of `expression`, whose genes it may reduce. `None` if none is needed.
    pub(crate) fn new(
        kind: Normalise,
        housekeeping: Option<&GeneList>,
        lengths: Option<&Path>,
        expression: &mut Expression,
        context: &mut ReadContext,
    ) -> Result<Option<Self>> {
        let needs_lengths = matches!(kind, Normalise::Tpm | Normalise::Rpkm | Normalise::Cqn);
        if (needs_lengths || matches!(kind, Normalise::Cpm | Normalise::Tmm))
            && expression.scale() != Scale::Counts
        {
            let problem =
                format!("this needs counts, but the file holds {}", expression.scale().name());
            return reject_normalisation(
                problem,
                "Give raw counts or, if these are, add --scale counts.",
            );
        }
        for (flag, is_unused) in [
            ("--lengths", lengths.is_some() && !needs_lengths),
            ("--housekeeping", housekeeping.is_some() && kind != Normalise::Housekeeping),
        ] {
            if is_unused {
                let hint = "Give the --normalise that uses it, or remove the flag.";
                return Err(Error::new("it has no effect with this normalisation", hint)
                    .with_location(flag));
            }
        }
        let (mut weights, mut gc) = (Vec::new(), Vec::new());
        match kind {
            Normalise::None | Normalise::Cpm => return Ok(None),
            Normalise::Housekeeping => {
                let list = housekeeping.map(|list| list.read(context)).transpose()?;
                let rows =
                    genes::find_housekeeping_rows(&list.unwrap_or_default(), expression.genes())?;
                weights.extend(
                    (0..expression.genes().len()).map(|gene| f64::from(rows.contains(&gene))),
                );
            }
            _ if expression.genes().len() < MIN_GENE_COUNT => {
                let problem = format!(
                    "{} genes are too few to normalise a sample by",
                    expression.genes().len()
                );
                return reject_normalisation(problem, "Give more genes, or --normalise none.");
            }
            _ if needs_lengths => {
                let (kept_rows, annotation) = genes::read_length_and_gc(
                    expression.genes(),
                    lengths,
                    &expression.list_gene_lengths(),
                    kind == Normalise::Cqn,
                    context,
                )?;
                expression.keep_genes(&kept_rows);
                (weights, gc) = (
                    annotation.row(0).to_vec(),
                    annotation.rows().nth(1).unwrap_or_default().to_vec(),
                );
            }
            _ => {}
        }
        Ok(Some(Self {
            kind,
            genes: expression.genes().to_vec(),
            weights,
            gc,
            reference: Vec::new(),
        }))
    }

    /// Applies the step that needs no other sample to every column of genes × samples.
    pub(crate) fn apply_per_sample_step(&self, values: &mut Matrix) {
        transform_samples(values, |values| self.normalise_within_sample(values));
    }

    /// Applies the per-sample step, and rejects a sample that cannot be normalised.
    pub(crate) fn normalise_samples(&self, expression: &mut Expression) -> Result<()> {
        self.apply_per_sample_step(expression.values_mut());
        let is_all_missing =
            |&sample: &usize| expression.values().rows().all(|gene| gene[sample].is_nan());
        if let Some(id) = (0..expression.samples().len())
            .find(is_all_missing)
            .map(|sample| &expression.samples()[sample])
        {
            let cause = if self.kind == Normalise::Housekeeping {
                "it lacks a reference gene"
            } else {
                "most of its genes have one and the same value"
            };
            return reject_normalisation(
                format!("sample `{id}` cannot be normalised: {cause}"),
                "Leave it out, or choose another way.",
            );
        }
        Ok(())
    }

    /// Whether it has a step that is fitted on training samples.
    pub fn needs_fitting(&self) -> bool {
        matches!(self.kind, Normalise::Tmm | Normalise::Quantile | Normalise::Cqn)
    }

    /// Fits that step on the `training` columns of genes × samples, and applies it to all columns.
    pub(crate) fn fit_transform(&self, training: &[usize], values: &mut Matrix) -> Self {
        let reference = if self.kind == Normalise::Tmm {
            let compute_mean = |gene: usize| {
                let linear_values: Vec<f64> = training
                    .iter()
                    .map(|&sample| Scale::Log2p1.invert_log(values[(gene, sample)]))
                    .collect();
                Moments::from_values(&linear_values).mean.max(0.0)
            };
            (0..values.row_count()).into_par_iter().map(compute_mean).collect()
        } else {
            quantile::compute_target(values, training)
        };
        let fitted = Self { reference, ..self.clone() };
        transform_samples(values, |values| fitted.normalise_to_reference(values));
        fitted
    }

    /// Normalises one sample's values of [`genes`](Self::genes). Missing values stay missing, and
    /// all values become missing in a sample that cannot be normalised.
    pub fn apply(&self, values: &mut [f64]) {
        self.normalise_within_sample(values);
        self.normalise_to_reference(values);
    }

    fn normalise_within_sample(&self, values: &mut [f64]) {
        match self.kind {
            Normalise::None | Normalise::Cpm | Normalise::Tmm | Normalise::Quantile => {}
            Normalise::Ranks => {
                let (percentiles, _) = rank::compute_percentiles(values);
                values.copy_from_slice(&percentiles);
            }
            Normalise::Quartile => {
                let [low, high] = summary::compute_quartiles(values).unwrap_or([f64::NAN; 2]);
                let range = if high > low { high - low } else { f64::NAN };
                values.iter_mut().for_each(|value| *value = (*value - low) / range);
            }
            Normalise::Tpm | Normalise::Rpkm => rescale_linear_values(values, |values| {
                values
                    .iter_mut()
                    .zip(&self.weights)
                    .for_each(|(value, length)| *value *= 1e3 / length);
                if self.kind == Normalise::Tpm { sum_observed(values) / 1e6 } else { 1.0 }
            }),
            Normalise::Cqn => {
                let lengths = self.weights.iter().map(|length| length.log2()).collect();
                let covariates = Matrix::from_rows(values.len(), [&lengths, &self.gc]);
                if conditional::remove_bias(values, &covariates).is_none() {
                    values.fill(f64::NAN);
                }
            }
            Normalise::Housekeeping => {
                let references = values.iter().zip(&self.weights).filter(|pair| *pair.1 > 0.0);
                let level =
                    references.map(|pair| pair.0).sum::<f64>() / sum_observed(&self.weights);
                values.iter_mut().for_each(|value| *value -= level);
            }
        }
    }

    fn normalise_to_reference(&self, values: &mut [f64]) {
        match self.kind {
            Normalise::Tmm => rescale_linear_values(values, |values| {
                tmm::compute_factor(values, &self.reference) * sum_observed(values)
                    / sum_observed(&self.reference)
            }),
            Normalise::Quantile | Normalise::Cqn => quantile::apply(values, &self.reference),
            _ => {}
        }
    }

    /// Keeps the genes that satisfy `is_kept`, and the housekeeping genes.
    pub fn retain(&mut self, is_kept: impl Fn(&str) -> bool) {
        let is_needed =
            |gene: usize| self.kind == Normalise::Housekeeping && self.weights[gene] > 0.0;
        let kept_rows: Vec<usize> = (0..self.genes.len())
            .filter(|&gene| is_needed(gene) || is_kept(&self.genes[gene]))
            .collect();
        self.genes = kept_rows.iter().map(|&gene| self.genes[gene].clone()).collect();
        let gene_reference = (self.kind == Normalise::Tmm).then_some(&mut self.reference);
        for values in [&mut self.weights, &mut self.gc].into_iter().chain(gene_reference) {
            *values = kept_rows.iter().filter_map(|&gene| values.get(gene).copied()).collect();
        }
    }

    /// Whether it has the parameters that its kind needs, which a deserialised one may lack.
    pub fn is_consistent(&self) -> bool {
        let is_complete = |values: &[f64]| values.len() == self.genes.len();
        match self.kind {
            Normalise::Tpm | Normalise::Rpkm | Normalise::Housekeeping => {
                is_complete(&self.weights)
            }
            Normalise::Tmm => is_complete(&self.reference),
            Normalise::Cqn => is_complete(&self.weights) && is_complete(&self.gc),
            _ => true,
        }
    }
}

fn reject_normalisation<T>(problem: String, hint: &str) -> Result<T> {
    Err(Error::new(problem, hint).with_location("--normalise"))
}

/// Inverts log2(x + 1), divides by what `transform` returns, and takes logarithms again.
fn rescale_linear_values(values: &mut [f64], transform: impl Fn(&mut [f64]) -> f64) {
    values.iter_mut().for_each(|value| *value = Scale::Log2p1.invert_log(*value));
    let divisor = transform(values);
    values
        .iter_mut()
        .for_each(|value| *value = Scale::Log2p1.convert_from_linear(*value / divisor));
}

/// Applies `transform` to each column of genes × samples independently.
fn transform_samples(values: &mut Matrix, transform: impl Fn(&mut [f64]) + Sync) {
    let gene_count = values.row_count();
    values.update_column_chunks(|chunk| {
        chunk.values_mut().par_chunks_mut(gene_count).for_each(&transform)
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quartiles_become_zero_and_one_and_missing_values_stay_missing() {
        let mut values = [9.0, 1.0, f64::NAN, 3.0, 5.0, 7.0];
        Normaliser { kind: Normalise::Quartile, ..Normaliser::default() }.apply(&mut values);
        assert!(values[2].is_nan());
        assert_eq!([0, 1, 3, 4, 5].map(|index| values[index]), [1.5, -0.5, 0.0, 0.5, 1.0]);
    }
}
