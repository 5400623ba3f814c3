//! Identifies a sample under another id and on another scale.
//!
//! A fingerprint records, for some gene pairs, which gene is higher in the sample. The pairs
//! are ones whose order varies between patients, so two patients differ in about half of them,
//! while any rescaling of one sample changes none.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sigfold_stats::{Matrix, rank, simd::Moments};

use super::digests::Digests;
use crate::{Expression, design::Design, gene_ids::GeneIndex};

const MAX_PAIR_COUNT: usize = 512;
/// With fewer pairs two patients could agree by chance.
const MIN_PAIR_COUNT: usize = 48;
/// The minimum and maximum tolerated proportion of differing pairs. Rounding reverses some
/// close pairs, and the noise of a technical replicate reverses more.
const TOLERANCE_RANGE: [f64; 2] = [0.03, 0.15];
const MIN_ADAPTED_SAMPLE_COUNT: usize = 20;
/// The number of samples on which the tolerance is measured.
const CALIBRATION_SAMPLE_COUNT: usize = 200;

/// The fingerprints of some samples. They reveal membership to whoever holds a profile.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fingerprints {
    pairs: Vec<[String; 2]>,
    /// For each sample, a character per pair: `>`, `<`, or `?` for a tie or a missing value.
    samples: Vec<String>,
    /// The proportion of pairs in which a sample may differ from its fingerprint: half of that
    /// between the most similar patients.
    #[serde(default)]
    tolerance: f64,
    /// For each pair, the mean and standard deviation of its two genes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    moments: Vec<[[f64; 2]; 2]>,
    /// The fallback when there are too few pairs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    digests: Option<Digests>,
}

fn encode_order(first: f64, second: f64) -> char {
    match () {
        () if first > second => '>',
        () if first < second => '<',
        () => '?',
    }
}

impl Fingerprints {
    /// Computes the fingerprints of the labelled samples. Returns `None` if there are too few genes
    /// to distinguish samples.
    pub fn new(expression: &Expression, design: &Design) -> Option<Self> {
        let (values, samples) = (expression.values(), design.list_labelled());
        let moments: Vec<Moments> = values.rows().map(Moments::from_values).collect();
        // The most variable genes, each paired with those nearest to it in level.
        let mut genes = rank::sort_indices(
            &moments.iter().map(|gene_moments| -gene_moments.sd).collect::<Vec<_>>(),
        );
        genes.truncate(2 * MAX_PAIR_COUNT);
        genes.sort_by(|&a, &b| moments[a].mean.total_cmp(&moments[b].mean));
        let encode_pair = |[a, b]: [usize; 2], sample: usize| {
            encode_order(values[(a, sample)], values[(b, sample)])
        };
        let is_variable = |&pair: &[usize; 2]| {
            let count_sign =
                |sign| samples.iter().filter(|&&sample| encode_pair(pair, sample) == sign).count();
            5 * count_sign('>').min(count_sign('<')) >= samples.len().max(1)
        };
        let candidate_pairs = (1..genes.len().min(16)).flat_map(|offset| {
            genes.windows(offset + 1).map(move |window| [window[0], window[offset]])
        });
        let pairs: Vec<[usize; 2]> =
            candidate_pairs.filter(is_variable).take(MAX_PAIR_COUNT).collect();
        let compute_fingerprint = |&sample: &usize| {
            pairs.iter().map(|&pair| encode_pair(pair, sample)).collect::<String>()
        };
        let distinct_samples = design.select_one_per_patient(&samples);
        if pairs.len() < MIN_PAIR_COUNT {
            let digests = Digests::new(expression, &samples, distinct_samples.len())?;
            return Some(Self { digests: Some(digests), ..Self::default() });
        }
        Some(Self {
            digests: None,
            moments: pairs
                .iter()
                .map(|pair| pair.map(|gene| [moments[gene].mean, moments[gene].sd]))
                .collect(),
            samples: samples.iter().map(compute_fingerprint).collect(),
            tolerance: compute_tolerance(&Vec::from_iter(
                distinct_samples.iter().take(CALIBRATION_SAMPLE_COUNT).map(compute_fingerprint),
            )),
            pairs: pairs
                .iter()
                .map(|pair| pair.map(|gene| expression.genes()[gene].clone()))
                .collect(),
        })
    }

    /// Returns whether each column of `values` matches a fingerprint, or `None` if `genes` covers
    /// too few of the pairs.
    pub fn match_samples(&self, genes: &[String], values: &Matrix) -> Option<Vec<bool>> {
        let index = GeneIndex::new(genes);
        if let Some(digests) = &self.digests {
            return digests.match_samples(&index, values);
        }
        let rows: Vec<Option<(usize, usize)>> =
            self.pairs.iter().map(|[a, b]| index.find(a).zip(index.find(b))).collect();
        let common_count = rows.iter().flatten().count();
        // The fewer pairs a file has, the more similar two patients can be by chance.
        let tolerance = (self.tolerance * (common_count as f64 / rows.len() as f64).sqrt())
            .max(TOLERANCE_RANGE[0]);
        let read_pair = |rows: &Option<(usize, usize)>| {
            rows.map(|(first, second)| [first, second].map(|row| values.row(row).to_vec()))
        };
        let raw_pairs: Vec<Option<[Vec<f64>; 2]>> = rows.iter().map(read_pair).collect();
        let adapted = self.adapt_pairs(&raw_pairs, values);
        let has_matching_fingerprint = |sample: usize| {
            [Some(&raw_pairs), adapted.as_ref()].into_iter().flatten().any(|pairs| {
                let encode_pair = |pair: &Option<[Vec<f64>; 2]>| {
                    pair.as_ref()
                        .map_or('?', |[first, second]| encode_order(first[sample], second[sample]))
                };
                let fingerprint: String = pairs.iter().map(encode_pair).collect();
                self.samples
                    .iter()
                    .any(|stored| compute_mismatch(&fingerprint, stored, tolerance) <= tolerance)
            })
        };
        (common_count >= MIN_PAIR_COUNT).then(|| {
            (0..values.column_count()).into_par_iter().map(has_matching_fingerprint).collect()
        })
    }

    /// Maps each gene of `pairs` onto its training mean and SD, which removes the offsets of
    /// another platform. Returns `None` if `values` has too few samples for that.
    fn adapt_pairs(
        &self,
        pairs: &[Option<[Vec<f64>; 2]>],
        values: &Matrix,
    ) -> Option<Vec<Option<[Vec<f64>; 2]>>> {
        if values.column_count() < MIN_ADAPTED_SAMPLE_COUNT || self.moments.len() != pairs.len() {
            return None;
        }
        let is_unlogged = crate::scale::has_unlogged_values(values.values());
        let adapt_gene = |values: &[f64], [mean, sd]: [f64; 2]| {
            let logs: Vec<f64> = values
                .iter()
                .map(|&value| if is_unlogged { value.ln_1p() } else { value })
                .collect();
            let moments = Moments::from_values(&logs);
            logs.iter().map(|value| mean + sd * (value - moments.mean) / moments.sd).collect()
        };
        let adapt_pair = |(pair, moments): (&Option<[Vec<f64>; 2]>, &[[f64; 2]; 2])| {
            pair.as_ref().map(|pair| [0, 1].map(|side| adapt_gene(&pair[side], moments[side])))
        };
        Some(pairs.iter().zip(&self.moments).map(adapt_pair).collect())
    }
}

fn compute_tolerance(fingerprints: &[String]) -> f64 {
    let [min_tolerance, max_tolerance] = TOLERANCE_RANGE;
    let mut min_mismatch = 2.0 * max_tolerance;
    for (index, first) in fingerprints.iter().enumerate() {
        for second in &fingerprints[..index] {
            min_mismatch = min_mismatch.min(compute_mismatch(first, second, min_mismatch));
        }
    }
    min_tolerance.max(min_mismatch / 2.0)
}

/// Computes the proportion of compared pairs that differ; 1 if above `limit` or too few compare.
fn compute_mismatch(first: &str, second: &str, limit: f64) -> f64 {
    let (mut compared_count, mut different_count) = (0u32, 0u32);
    for (first_chunk, second_chunk) in first.as_bytes().chunks(64).zip(second.as_bytes().chunks(64))
    {
        for (&a, &b) in first_chunk.iter().zip(second_chunk) {
            let is_compared = (a != b'?') & (b != b'?');
            compared_count += u32::from(is_compared);
            different_count += u32::from(is_compared & (a != b));
        }
        if f64::from(different_count) > limit * first.len() as f64 {
            return 1.0;
        }
    }
    let has_enough_pairs = 4 * compared_count as usize >= 3 * MIN_PAIR_COUNT;
    if has_enough_pairs { f64::from(different_count) / f64::from(compared_count) } else { 1.0 }
}
