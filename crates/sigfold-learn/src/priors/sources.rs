//! The features derived from mutations, copy number, methylation and a list of regulators.

use std::collections::{BTreeMap, BTreeSet};

use sigfold_data::{Diagnostics, RawExpression};
use sigfold_stats::{simd::Moments, summary};

use super::{PriorFeature, normalise_symbol};
use crate::{Error, Result};

/// The cap on −log10 p: MutSig reports nothing smaller than 1e-16.
const MAX_NEG_LOG10_P: f64 = 16.0;
/// GISTIC's q-value threshold for a peak.
const MAX_PEAK_Q: f64 = 0.25;
/// A gain or loss of one copy in half of the cells moves the log2 ratio by more than this.
const MIN_LOG2_RATIO: f64 = 0.3;
/// The published feature marks 17% of the genes.
const ALTERED_PROPORTION: f64 = 0.17;

/// One row of a list of mutations.
#[derive(Clone, Copy, Debug)]
pub struct MutationCall<'a> {
    /// The mutated gene.
    pub gene: &'a str,
    /// The sample.
    pub sample: &'a str,
    /// Whether the mutation changes the protein.
    pub is_protein_altering: bool,
}

impl PriorFeature {
    /// Marks the candidate regulators.
    pub fn from_regulators(genes: &[String]) -> Self {
        let values = genes.iter().map(|gene| (&gene[..], 1.0));
        Self::new("regulator", "1 for a gene of --regulators", values, 0.0)
    }

    /// Computes log2(1 + the number of samples with a protein-altering call) for each gene.
    pub fn from_mutation_calls(calls: &[MutationCall], diagnostics: &mut Diagnostics) -> Self {
        let mut patients: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
        for call in calls.iter().filter(|call| call.is_protein_altering) {
            patients.entry(normalise_symbol(call.gene)).or_default().insert(call.sample);
        }
        let count_patients =
            |gene| patients.get(&normalise_symbol(gene)).map_or(0, BTreeSet::len) as f64;
        diagnostics.add_note(
            "Mutation counts are biased towards long genes. A MutSig table corrects for that.",
        );
        let description = "log2(1 + the number of samples with a call that changes the protein)";
        let values = calls.iter().map(|call| (call.gene, (1.0 + count_patients(call.gene)).log2()));
        Self::new("mutation", description, values, 0.0)
    }

    /// Computes −log10 of each gene's MutSig p-value. `column_name` is used in the description.
    pub fn from_mutation_p_values<'a>(
        p_values: impl IntoIterator<Item = (&'a str, f64)>,
        column_name: &str,
    ) -> Self {
        let compute_significance =
            |p: f64| if p.is_nan() { p } else { p.log10().abs().min(MAX_NEG_LOG10_P) };
        let values = p_values.into_iter().map(|(gene, p)| (gene, compute_significance(p)));
        let description = format!("−log10 of `{column_name}`, at most {MAX_NEG_LOG10_P}");
        Self::new("mutation", description, values, 0.0)
    }

    /// Marks the genes whose GISTIC peak has a significant q-value.
    pub fn from_peak_q_values<'a>(q_values: impl IntoIterator<Item = (&'a str, f64)>) -> Self {
        let values = q_values.into_iter().map(|(gene, q)| (gene, f64::from(q <= MAX_PEAK_Q)));
        let description = format!("1 for a gene in a GISTIC peak with q up to {MAX_PEAK_Q}");
        Self::new("cnv", description, values, 0.0)
    }

    /// Marks the `genes` of significant GISTIC peaks.
    pub fn from_peak_genes<'a>(genes: impl IntoIterator<Item = &'a str>) -> Self {
        Self::from_peak_q_values(genes.into_iter().map(|gene| (gene, 0.0)))
    }

    /// Marks the genes of a copy-number matrix that are most often gained or lost.
    pub fn from_copy_number(file: &RawExpression, diagnostics: &mut Diagnostics) -> Self {
        let mut observed: Vec<f64> =
            file.values.values().iter().copied().filter(|value| !value.is_nan()).collect();
        let is_absolute =
            summary::select_quantile(&mut observed, 0.5).is_some_and(|median| median > 1.5);
        let unit = if is_absolute { "numbers of copies" } else { "log2 ratios or calls around 0" };
        diagnostics.add_note(format!("{}: the values are taken as {unit}.", file.name));
        let compute_altered_proportion = |values: &[f64]| {
            let to_log2_ratio = |value: f64| if is_absolute { (value / 2.0).log2() } else { value };
            let altered_count =
                values.iter().filter(|&&value| to_log2_ratio(value).abs() > MIN_LOG2_RATIO).count();
            altered_count as f64 / Moments::from_values(values).n as f64
        };
        let proportions: Vec<f64> = file.values.rows().map(compute_altered_proportion).collect();
        let measured: Vec<f64> =
            proportions.iter().copied().filter(|proportion| !proportion.is_nan()).collect();
        let threshold =
            summary::compute_quantile(&measured, 1.0 - ALTERED_PROPORTION).unwrap_or(0.0);
        // Genes of one segment tie. Ties at the threshold are marked only if it is the maximum.
        let is_threshold_max = measured.iter().all(|&proportion| proportion <= threshold);
        let compute_indicator = |&proportion: &f64| {
            if proportion.is_nan() {
                proportion
            } else {
                f64::from(
                    proportion > threshold
                        || (is_threshold_max && proportion == threshold && proportion > 0.0),
                )
            }
        };
        let description = format!(
            "1 for the genes most often gained or lost (from {:.0}% of the samples)",
            100.0 * threshold
        );
        Self::new(
            "cnv",
            description,
            file.genes.iter().map(String::as_str).zip(proportions.iter().map(compute_indicator)),
            f64::NAN,
        )
    }

    /// Averages the beta values, percentages or M-values of each gene, as beta values.
    pub fn from_methylation(
        mut file: RawExpression,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        let is_probe =
            |id: &&String| id.strip_prefix("cg").is_some_and(|rest| rest.parse::<u64>().is_ok());
        if 2 * file.genes.iter().filter(is_probe).count() > file.genes.len() {
            let hint =
                "Put each probe's gene in the first column; the probes of a gene are averaged.";
            return Err(Error::input(file.name, "the rows are probes, not genes", hint));
        }
        let values = file.values.values_mut();
        let (low, high) =
            values.iter().fold((0.0, 1.0), |(low, high), value| (value.min(low), value.max(high)));
        if low < 0.0 && high.max(-low) < 30.0 {
            diagnostics.add_note(format!(
                "{}: some values are negative, so all are taken as M-values.",
                file.name
            ));
            values.iter_mut().for_each(|value| *value = 1.0 / (1.0 + (-*value).exp2()));
        } else if low < 0.0 || high > 100.0 {
            let hint =
                "Give beta values from 0 to 1, percentages or M-values, and no other numbers.";
            return Err(Error::input(
                file.name,
                format!("values from {low} to {high} are not methylation values"),
                hint,
            ));
        } else if high > 1.0 {
            diagnostics.add_note(format!(
                "{}: some values are above 1, so all are taken as percentages.",
                file.name
            ));
            values.iter_mut().for_each(|value| *value /= 100.0);
        }
        let mut probes: BTreeMap<String, Vec<f64>> = BTreeMap::new();
        for (gene, values) in file.genes.iter().zip(file.values.rows()) {
            probes
                .entry(normalise_symbol(gene))
                .or_default()
                .push(Moments::from_values(values).mean);
        }
        probes.values_mut().for_each(|means| means.sort_by(f64::total_cmp));
        let means = file
            .genes
            .iter()
            .map(|gene| (&gene[..], Moments::from_values(&probes[&normalise_symbol(gene)]).mean));
        Ok(Self::new("methylation", "the mean beta value", means, f64::NAN))
    }
}
