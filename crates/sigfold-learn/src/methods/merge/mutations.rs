//! A gene's expression compared with its mutation as the marker of a drug.

use std::collections::HashMap;

use sigfold_data::{Diagnostics, Features, genes::GeneIndex, table::normalise_key};
use sigfold_stats::{fdr::adjust_p_values, rank};

use super::{data::MergeData, pairs::test_pearson};

/// The minimum number of mutated and of wild-type samples with a response.
const MIN_GROUP_SIZE: usize = 3;

/// The measurement of a gene that serves as a marker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkerKind {
    /// Its expression.
    Expression,
    /// Its mutation status.
    Mutation,
}

/// Pearson's test of one marker against one drug.
#[derive(Clone, Copy, Debug)]
pub struct MarkerTest {
    /// The correlation.
    pub r: f64,
    /// The two-sided p-value.
    pub p: f64,
    /// The FDR among the tests of the same [`MarkerKind`].
    pub fdr: f64,
}

/// The tests of one gene's mutation and expression against one drug, in the same patients.
#[derive(Clone, Debug)]
pub struct MutationComparison {
    /// The name of the feature in the mutation calls.
    pub feature: String,
    /// The index of the drug.
    pub drug: usize,
    /// The number of mutated patients with a response.
    pub mutated_count: usize,
    /// The test of the expression.
    pub expression: MarkerTest,
    /// The test of the mutation.
    pub mutation: MarkerTest,
    /// The marker with the smaller p-value; `None` if neither is significant.
    pub better: Option<MarkerKind>,
}

/// Returns the comparisons by ascending smaller p-value. `genes` are the ids of the genes of `data`.
pub fn compare_markers(
    data: &MergeData,
    genes: &[String],
    mutations: &Features,
    max_fdr: f64,
    diagnostics: &mut Diagnostics,
) -> Vec<MutationComparison> {
    let comparisons = test_markers(data, genes, mutations);
    if comparisons.is_empty() {
        diagnostics.add_warning(format!(
            "--mutations gives no comparison: no measured gene has {MIN_GROUP_SIZE} patients with a mutation and \
             {MIN_GROUP_SIZE} without. Check that its sample ids are those of the expression."
        ));
        return Vec::new();
    }
    let min_p = Vec::from_iter(comparisons.iter().map(|row| row.expression.p.min(row.mutation.p)));
    let mut rows = Vec::from_iter(
        rank::sort_indices(&min_p).into_iter().map(|index| comparisons[index].clone()),
    );
    let expression_fdr = adjust_p_values(&Vec::from_iter(rows.iter().map(|row| row.expression.p)));
    let mutation_fdr = adjust_p_values(&Vec::from_iter(rows.iter().map(|row| row.mutation.p)));
    for (index, MutationComparison { expression, mutation, better, .. }) in
        rows.iter_mut().enumerate()
    {
        (expression.fdr, mutation.fdr) = (expression_fdr[index], mutation_fdr[index]);
        let kind =
            if mutation.p < expression.p { MarkerKind::Mutation } else { MarkerKind::Expression };
        *better = (expression.fdr.min(mutation.fdr) < max_fdr).then_some(kind);
    }
    rows
}

/// Tests each recurrently mutated gene against each drug. The fields `fdr` and `better` are not set.
fn test_markers(
    data: &MergeData,
    genes: &[String],
    mutations: &Features,
) -> Vec<MutationComparison> {
    let index = GeneIndex::new(genes);
    let columns: HashMap<String, usize> =
        mutations.samples.iter().map(|id| normalise_key(id)).zip(0..).collect();
    let ids = data.training.design().table.samples();
    let columns: Vec<Option<&usize>> =
        data.samples.iter().map(|&sample| columns.get(&normalise_key(&ids[sample]))).collect();
    let mut comparisons = Vec::new();
    for (name, values) in mutations.names.iter().zip(mutations.values.rows()) {
        // A column such as `FLT3_ITD` or `NPM1=positive` refers to the gene in its prefix.
        let gene =
            index.find(name).or_else(|| index.find(name.split(['=', '_', ' ', '-']).next()?));
        let Some(gene) = gene else { continue };
        let mut markers = data.read_expression([gene, gene]);
        for (sample, column) in columns.iter().enumerate() {
            let status = column
                .map(|&column_index| values[column_index])
                .filter(|status| !(status + markers[(0, sample)]).is_nan());
            markers[(1, sample)] = status.map_or(f64::NAN, |status| f64::from(status != 0.0));
            markers[(0, sample)] += if status.is_some() { 0.0 } else { f64::NAN };
        }
        if markers.row(1).iter().filter(|&&status| status == 1.0).count() < MIN_GROUP_SIZE {
            continue;
        }
        let tests = test_pearson(&markers, &data.responses);
        for (drug, responses) in data.responses.rows().enumerate() {
            let count_status = |status: f64| {
                markers
                    .row(1)
                    .iter()
                    .zip(responses)
                    .filter(|pair| *pair.0 == status && !pair.1.is_nan())
                    .count()
            };
            let [expression, mutation] = [(drug, 0), (drug, 1)].map(|pair| MarkerTest {
                r: tests.r[pair],
                p: tests.p[pair],
                fdr: f64::NAN,
            });
            if count_status(1.0).min(count_status(0.0)) >= MIN_GROUP_SIZE
                && !(expression.p + mutation.p).is_nan()
            {
                comparisons.push(MutationComparison {
                    feature: name.clone(),
                    drug,
                    mutated_count: count_status(1.0),
                    expression,
                    mutation,
                    better: None,
                });
            }
        }
    }
    comparisons
}
