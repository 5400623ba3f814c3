//! Preranked GSEA of several contrasts.

use std::collections::HashSet;

use sigfold_stats::{
    fdr::adjust_p_values,
    gsea::{Enrichment, Ranking},
};

use super::{Contrast, Library, SampleTest};
use crate::{ProgressReporter, Result, screening::MAX_FDR};

/// The results of the enrichment tests of a library.
pub struct EnrichmentResults<'a> {
    /// The sets and genes.
    pub library: &'a Library<'a>,
    /// The name of each contrast.
    pub contrast_names: Vec<String>,
    /// The tests, sorted by p-value.
    pub rows: Vec<EnrichmentRow>,
    rankings: Vec<Ranking>,
}

/// The test of one set in one contrast.
#[derive(Clone, Debug)]
pub struct EnrichmentRow {
    /// The index of the contrast.
    pub contrast: usize,
    /// The index among the library's [names](Library::names).
    pub set: usize,
    /// The scores, the p-value and the leading edge, which indexes the library's genes.
    pub enrichment: Enrichment,
    /// The false discovery rate within the contrast.
    pub fdr: f64,
    /// The test across samples, if the contrast is from expression.
    pub sample_test: Option<SampleTest>,
    /// The set's indices among the ranked genes.
    members: Vec<usize>,
}

/// The running enrichment score of one test.
#[derive(Clone, Debug)]
pub struct RunningSum<'a> {
    /// The test.
    pub row: &'a EnrichmentRow,
    /// The vertices of the curve, as (number of genes passed, running sum).
    pub vertices: Vec<(usize, f64)>,
    /// The rank of each gene of the set, from 0 at the top, in ascending order.
    pub member_ranks: Vec<u32>,
}

impl Library<'_> {
    /// Tests each set in each contrast. A gene's weight is |score| to the power `exponent`,
    /// typically 1. False discovery rates are computed within a contrast.
    pub fn test_contrasts(
        &self,
        contrasts: &[Contrast],
        exponent: f64,
        seed: u64,
        progress: &dyn ProgressReporter,
    ) -> Result<EnrichmentResults<'_>> {
        progress.begin_stage("Gene sets", contrasts.len() as u64);
        let (mut rankings, mut rows) = (Vec::new(), Vec::new());
        for (contrast, Contrast { scores, sample_tests, .. }) in contrasts.iter().enumerate() {
            let ranked_genes: Vec<usize> =
                (0..scores.len()).filter(|&gene| scores[gene].is_finite()).collect();
            let ranking = Ranking::new(
                &ranked_genes.iter().map(|&gene| scores[gene]).collect::<Vec<_>>(),
                exponent,
            );
            let to_ranked_indices = |genes: &Vec<usize>| {
                genes
                    .iter()
                    .filter_map(|gene| ranked_genes.binary_search(gene).ok())
                    .collect::<Vec<_>>()
            };
            let sets = self.members.iter().map(to_ranked_indices).enumerate();
            let (sets, members): (Vec<usize>, Vec<Vec<usize>>) = sets
                .filter(|(_, members)| (self.min_size..ranked_genes.len()).contains(&members.len()))
                .unzip();
            let enrichments = ranking.test_sets(&members, seed);
            let fdr = adjust_p_values(
                &enrichments.iter().map(|enrichment| enrichment.p).collect::<Vec<_>>(),
            );
            for (((set, members), mut enrichment), fdr) in
                sets.into_iter().zip(members).zip(enrichments).zip(fdr)
            {
                enrichment.leading_edge.iter_mut().for_each(|gene| *gene = ranked_genes[*gene]);
                let sample_test = sample_tests.as_ref().map(|tests| tests[set]);
                rows.push(EnrichmentRow { contrast, set, members, enrichment, fdr, sample_test });
            }
            rankings.push(ranking);
            progress.complete_steps(1)?;
        }
        let get_abs_score = |row: &EnrichmentRow| row.enrichment.normalised.abs();
        rows.sort_by(|a, b| {
            a.enrichment
                .p
                .total_cmp(&b.enrichment.p)
                .then(get_abs_score(b).total_cmp(&get_abs_score(a)))
        });
        let contrast_names = contrasts.iter().map(|contrast| contrast.name.clone()).collect();
        Ok(EnrichmentResults { library: self, contrast_names, rows, rankings })
    }
}

impl EnrichmentResults<'_> {
    /// Selects up to `max_count` tests: the best at each end of each contrast, then the second
    /// best, and so on. Significant tests come first, and each set appears once.
    pub fn select_top_rows(&self, max_count: usize) -> Vec<&EnrichmentRow> {
        let mut counts = vec![[0; 2]; self.rankings.len()];
        let mut compute_sort_key = |row: &EnrichmentRow| {
            let count = &mut counts[row.contrast][usize::from(row.enrichment.score < 0.0)];
            *count += 1;
            (!row.is_significant(), *count)
        };
        let mut rows: Vec<_> = self.rows.iter().map(|row| (compute_sort_key(row), row)).collect();
        rows.sort_by_key(|(sort_key, _)| *sort_key);
        let mut selected_sets = HashSet::new();
        rows.into_iter()
            .map(|(_, row)| row)
            .filter(|row| selected_sets.insert(row.set))
            .take(max_count)
            .collect()
    }

    /// Computes the running sums of up to `max_count` [top tests](Self::select_top_rows).
    pub fn compute_running_sums(&self, max_count: usize) -> Vec<RunningSum<'_>> {
        let rows = self.select_top_rows(max_count).into_iter();
        rows.map(|row| RunningSum {
            row,
            vertices: self.rankings[row.contrast].compute_running_sum(&row.members),
            member_ranks: self.rankings[row.contrast].get_ranks(&row.members),
        })
        .collect()
    }
}

impl EnrichmentRow {
    /// The number of the set's genes that are ranked.
    pub fn set_size(&self) -> usize {
        self.members.len()
    }

    /// Returns whether the test is significant, and also across the samples if there are any.
    pub fn is_significant(&self) -> bool {
        self.fdr < MAX_FDR
            && self.sample_test.is_none_or(|SampleTest { z, fdr, .. }| {
                fdr < MAX_FDR && z * self.enrichment.score > 0.0
            })
    }
}
