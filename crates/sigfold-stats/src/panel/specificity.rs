//! Whether the responses that a feature is associated with fall into one class.
//!
//! A feature's specificity is the largest `−log₁₀ p` of a one-sided Fisher test over the classes.
//! Its null distribution comes from permuting the response labels, which preserves class overlaps.

use rayon::prelude::*;

use crate::{hypothesis::run_fisher_exact_test, random};

/// Classes of responses; a response may be in any number of them.
#[derive(Clone, Debug)]
pub struct Classes {
    response_classes: Vec<Vec<usize>>,
    sizes: Vec<usize>,
}

/// The specificity of some features.
#[derive(Clone, Debug, PartialEq)]
pub struct Specificity {
    /// Each feature's specificity.
    pub values: Vec<f64>,
    /// Each feature's permutation p-value.
    pub p: Vec<f64>,
    /// The permutation p-value of the mean specificity.
    pub overall_p: f64,
}

impl Classes {
    /// Creates the classes from the distinct `members` of each, which are below `response_count`.
    pub fn new(response_count: usize, members: &[Vec<usize>]) -> Self {
        let mut response_classes = vec![Vec::new(); response_count];
        for (class, members) in members.iter().enumerate() {
            members.iter().for_each(|&member| response_classes[member].push(class));
        }
        Self { response_classes, sizes: members.iter().map(Vec::len).collect() }
    }

    /// Returns (class, overlap, p-value) for each class that contains any of the distinct
    /// `associated` responses.
    pub fn compute_enrichment(&self, associated: &[usize]) -> Vec<(usize, usize, f64)> {
        let mut counts = vec![0; self.sizes.len()];
        associated
            .iter()
            .flat_map(|&response| &self.response_classes[response])
            .for_each(|&class| counts[class] += 1);
        let present = counts.into_iter().enumerate().filter(|&(_, count)| count > 0);
        present
            .map(|(class, count)| {
                (class, count, self.compute_p_value(class, associated.len(), count))
            })
            .collect()
    }

    fn compute_p_value(&self, class: usize, associated_count: usize, overlap: usize) -> f64 {
        let (size, n) = (self.sizes[class], self.response_classes.len());
        let Some(neither) = (n + overlap).checked_sub(size + associated_count) else { return 1.0 };
        run_fisher_exact_test([[overlap, associated_count - overlap], [size - overlap, neither]])
    }

    /// Tests the specificity of each feature's `associated` responses with `permutation_count`
    /// permutations.
    pub fn compute_specificity(
        &self,
        associated: &[Vec<usize>],
        permutation_count: usize,
        seed: u64,
    ) -> Specificity {
        let n = self.response_classes.len();
        // Indexed by the number of associated responses, the class and the overlap.
        let mut table: Vec<Vec<Vec<f64>>> = vec![Vec::new(); n + 1];
        for associated_count in associated.iter().map(Vec::len) {
            let tabulate_class = |(class, &size): (usize, &usize)| {
                (0..=size.min(associated_count))
                    .map(|overlap| -self.compute_p_value(class, associated_count, overlap).log10())
                    .collect()
            };
            if table[associated_count].is_empty() {
                table[associated_count] =
                    self.sizes.iter().enumerate().map(tabulate_class).collect();
            }
        }
        let score_features = |labels: &[usize]| -> Vec<f64> {
            let mut counts = vec![0; self.sizes.len()];
            let score_feature = |associated: &Vec<usize>| {
                counts.fill(0);
                let classes = associated
                    .iter()
                    .flat_map(|&response| &self.response_classes[labels[response]]);
                classes.for_each(|&class| counts[class] += 1);
                let values = table[associated.len()]
                    .iter()
                    .zip(&counts)
                    .map(|(by_overlap, &count)| by_overlap[count]);
                values.fold(0.0, |max, value| if value > max { value } else { max })
            };
            associated.iter().map(score_feature).collect()
        };
        // The last entry is the total over all features.
        let append_total = |mut values: Vec<f64>| {
            values.push(values.iter().sum());
            values
        };
        let mut values = append_total(score_features(&(0..n).collect::<Vec<_>>()));
        let count_exceedances = |permutation: usize| -> Vec<usize> {
            let labels =
                random::draw_permutation(n, &mut random::create_stream(seed, permutation as u64));
            let null = append_total(score_features(&labels));
            null.iter()
                .zip(&values)
                .map(|(null, observed)| usize::from(*null >= observed - 1e-9))
                .collect()
        };
        let add_counts =
            |a: Vec<usize>, b: Vec<usize>| a.iter().zip(b).map(|(a, b)| a + b).collect();
        let counts = (0..permutation_count)
            .into_par_iter()
            .map(count_exceedances)
            .reduce(|| vec![0; values.len()], add_counts);
        let mut p: Vec<f64> = counts
            .iter()
            .map(|&count| (count + 1) as f64 / (permutation_count + 1) as f64)
            .collect();
        values.pop();
        Specificity { overall_p: p.pop().unwrap_or(1.0), values, p }
    }
}
