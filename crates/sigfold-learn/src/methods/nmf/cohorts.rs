//! Whether each cohort, analysed separately, gives the same genes and signatures.

use rayon::prelude::*;
use sigfold_data::Diagnostics;
use sigfold_model::scorers::nmf::{Signatures, compute_proportions};
use sigfold_stats::{correlation::compute_spearman, pca::Pca, rank::sort_indices};

use super::{CandidateMatrix, SignatureAnalysis, fit::fit_loadings};
use crate::{Result, quality::compute_principal_components};

/// A smaller cohort is not factorised separately.
const MIN_SAMPLE_COUNT: usize = 20;

/// The comparison of the cohorts.
pub struct CohortSignatures {
    /// The principal components of the model's genes before the cohorts are aligned.
    pub unaligned_pca: Option<Pca>,
    /// The same after they are aligned.
    pub aligned_pca: Option<Pca>,
    /// The cohorts with enough samples; empty unless there are at least two.
    pub cohorts: Vec<CohortFactorisation>,
    /// One for each pair of those cohorts and each signature.
    pub agreements: Vec<SignatureAgreement>,
}

/// The result of one cohort, fitted on its unaligned values.
pub struct CohortFactorisation {
    /// The index among the design's cohorts.
    pub cohort: usize,
    /// The genes selected by the search in this cohort.
    pub selected: Vec<usize>,
    /// For each model signature, the loading proportions of the model's genes in the most similar
    /// signature of this cohort.
    pub proportions: Vec<Vec<f64>>,
}

/// The agreement of two cohorts on one signature.
pub struct SignatureAgreement {
    /// Indices into [`CohortSignatures::cohorts`].
    pub cohorts: [usize; 2],
    /// The index among the model's signatures.
    pub signature: usize,
    /// Spearman's ρ of the loading proportions.
    pub rho: f64,
}

impl SignatureAnalysis<'_> {
    /// Selects genes and factorises each cohort separately; `None` for a single cohort.
    pub fn compare_cohorts(
        &self,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<CohortSignatures>> {
        let Self { method, model, run, training, .. } = self;
        let (cohorts, progress) = (&run.cohort().design.cohorts, run.validator.progress);
        if cohorts.levels().len() < 2 {
            return Ok(None);
        }
        let (expression, genes) = (&run.cohort().expression, training.find_gene_rows(&model.genes));
        let mut comparison = CohortSignatures {
            unaligned_pca: compute_principal_components(expression.values().select_rows(&genes)),
            aligned_pca: compute_principal_components(
                training.read_matrix(&genes, &training.list_sample_indices()),
            ),
            cohorts: Vec::new(),
            agreements: Vec::new(),
        };
        let (large, small): (Vec<usize>, Vec<usize>) = (0..cohorts.levels().len())
            .partition(|&cohort| cohorts.list_members(cohort).len() >= MIN_SAMPLE_COUNT);
        for name in small.into_iter().map(|cohort| &cohorts.levels()[cohort]) {
            diagnostics.add_note(format!("{name} has under {MIN_SAMPLE_COUNT} samples, too few to compare its own signatures with the others'."));
        }
        if large.len() < 2 {
            return Ok(Some(comparison));
        }
        progress.begin_stage("Selecting genes in each cohort", large.len() as u64);
        let (rank, seed) = (model.names.len(), training.seed());
        let fit_cohort = |&cohort: &usize| {
            let members = cohorts.list_members(cohort);
            let ids: Vec<String> =
                members.iter().map(|&sample| expression.samples()[sample].clone()).collect();
            let read_gene = |gene: usize, values: &mut [f64]| {
                values
                    .iter_mut()
                    .zip(&members)
                    .for_each(|(value, &sample)| *value = expression.values()[(gene, sample)]);
            };
            let candidate_matrix = CandidateMatrix::read(
                method,
                &method.candidates,
                &ids,
                expression.scale(),
                read_gene,
            )?;
            let rows = candidate_matrix
                .select_genes(method, rank, seed, |_| progress.complete_steps(0))?
                .rows;
            let model_matrix =
                CandidateMatrix::read(method, &genes, &ids, expression.scale(), read_gene)?;
            let row_indices: Vec<_> =
                genes.iter().map(|gene| model_matrix.genes.binary_search(gene).ok()).collect();
            let proportions = match_signatures(
                model,
                &fit_loadings(&model_matrix.values, rank, seed),
                &row_indices,
            );
            progress.complete_steps(1)?;
            Ok(CohortFactorisation {
                cohort,
                selected: rows.iter().map(|&row| candidate_matrix.genes[row]).collect(),
                proportions,
            })
        };
        comparison.cohorts = large.par_iter().map(fit_cohort).collect::<Result<_>>()?;
        for (first, x) in comparison.cohorts.iter().enumerate() {
            for (second, y) in comparison.cohorts.iter().enumerate().skip(first + 1) {
                comparison.agreements.extend((0..rank).map(|signature| SignatureAgreement {
                    cohorts: [first, second],
                    signature,
                    rho: correlate_observed(&x.proportions[signature], &y.proportions[signature]),
                }));
            }
        }
        Ok(Some(comparison))
    }
}

/// Computes Spearman's ρ over the genes that are non-missing in both `a` and `b`.
fn correlate_observed(a: &[f64], b: &[f64]) -> f64 {
    let (a, b): (Vec<f64>, Vec<f64>) =
        a.iter().zip(b).filter(|(a, b)| !(*a + *b).is_nan()).map(|(a, b)| (*a, *b)).unzip();
    compute_spearman(&a, &b).unwrap_or(f64::NAN)
}

/// Returns a cohort's loading proportions in the order of the model's signatures, matched greedily
/// by similarity. `row_indices` are the indices of the model's genes in `loadings`.
fn match_signatures(
    model: &Signatures,
    loadings: &[Vec<f64>],
    row_indices: &[Option<usize>],
) -> Vec<Vec<f64>> {
    let rank = loadings.len();
    let compute_cohort_proportions = |signature: usize| {
        row_indices
            .iter()
            .map(|row_index| {
                row_index.map_or(f64::NAN, |row| compute_proportions(loadings, row)[signature])
            })
            .collect::<Vec<_>>()
    };
    let compute_pooled_proportions = |signature: usize| {
        (0..row_indices.len())
            .map(|gene| compute_proportions(&model.loadings, gene)[signature])
            .collect::<Vec<_>>()
    };
    let compute_distance = |pair: usize| {
        (1.0 - correlate_observed(
            &compute_pooled_proportions(pair / rank),
            &compute_cohort_proportions(pair % rank),
        ))
        .min(2.0)
    };
    let mut matches = vec![None; rank];
    for pair in sort_indices(&(0..rank * rank).map(compute_distance).collect::<Vec<_>>()) {
        if matches[pair / rank].is_none() && !matches.contains(&Some(pair % rank)) {
            matches[pair / rank] = Some(pair % rank);
        }
    }
    matches.into_iter().flatten().map(compute_cohort_proportions).collect()
}
