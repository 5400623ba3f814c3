//! Whether a marker is explained by a clinical covariate.

use sigfold_data::Covariates;
use sigfold_stats::screen::{Adjustment, Correlation, compute_correlations};

use super::{MarkerDiscovery, SIGNIFICANCE_LEVEL, data::MergeData};

/// The markers, retested under each adjustment.
pub struct CovariateChecks {
    /// The `(drug, gene)` pair of each marker.
    pub markers: Vec<(usize, usize)>,
    /// The tests under each adjustment.
    pub adjustments: Vec<AdjustedTests>,
    /// Whether each marker is significant, with the same sign, under every adjustment.
    pub is_robust: Vec<bool>,
}

/// The partial-correlation tests of the markers under one adjustment.
pub struct AdjustedTests {
    /// A covariate's column, `all_covariates` or `within_strata`.
    pub name: String,
    /// The p-value of each marker.
    pub p: Vec<f64>,
}

/// Retests each marker adjusted for each covariate, for all covariates, and within strata.
pub fn adjust_markers(data: &MergeData, discovery: &MarkerDiscovery) -> Option<CovariateChecks> {
    let design = data.training.design().select(&data.samples);
    let encode_single =
        |column| Covariates::encode(&design.table, std::slice::from_ref(column)).ok();
    let columns = design.covariates.columns();
    let mut terms: Vec<(&str, Covariates)> = columns
        .iter()
        .filter_map(|column| Some((&column.column[..], encode_single(column)?)))
        .collect();
    if columns.len() > 1 {
        terms.push(("all_covariates", design.covariates.clone()));
    }
    let strata: Option<Vec<usize>> = design
        .strata
        .as_ref()
        .map(|strata| strata.codes().iter().map(|code| code.unwrap_or(0)).collect());
    let mut adjustments: Vec<(&str, Adjustment)> = terms
        .iter()
        .map(|(name, terms)| (*name, Adjustment { covariates: Some(terms.values()), strata: None }))
        .collect();
    adjustments.extend(
        strata
            .as_deref()
            .map(|strata| ("within_strata", Adjustment { covariates: None, strata: Some(strata) })),
    );
    let genes = &discovery.marker_genes;
    if adjustments.is_empty() || genes.is_empty() {
        return None;
    }

    let iter_gene_pairs = |(gene_index, &gene): (usize, &usize)| {
        discovery.significant_drugs[gene].iter().map(move |&drug| (drug, gene_index))
    };
    let pairs: Vec<(usize, usize)> = genes.iter().enumerate().flat_map(iter_gene_pairs).collect();
    let markers = Vec::from_iter(pairs.iter().map(|&(drug, gene_index)| (drug, genes[gene_index])));
    let expression = data.read_expression(genes.iter().copied());
    let mut is_robust = vec![true; pairs.len()];
    let retest_markers = |(name, adjustment): (&str, Adjustment)| {
        let tests =
            compute_correlations(&expression, &data.responses, Correlation::Pearson, adjustment);
        for ((is_robust, &pair), &marker) in is_robust.iter_mut().zip(&pairs).zip(&markers) {
            let agreement = tests.r[pair] * discovery.pairs.tests.r[marker];
            *is_robust &= tests.p[pair] < SIGNIFICANCE_LEVEL && agreement > 0.0;
        }
        AdjustedTests {
            name: name.to_owned(),
            p: pairs.iter().map(|&pair| tests.p[pair]).collect(),
        }
    };
    let adjustments = adjustments.into_iter().map(retest_markers).collect();
    Some(CovariateChecks { markers, adjustments, is_robust })
}
