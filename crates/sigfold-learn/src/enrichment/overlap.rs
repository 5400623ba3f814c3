//! Hypergeometric tests of a list of genes.

use sigfold_stats::{distribution::Hypergeometric, fdr::adjust_p_values};

use super::Library;

/// The overlap of a list with one set.
#[derive(Clone, Debug)]
pub struct Overlap {
    /// The index among the library's [names](Library::names).
    pub set: usize,
    /// The genes in both the list and the set.
    pub genes: Vec<usize>,
    /// The expected size of the overlap under the null hypothesis.
    pub expected: f64,
    /// The probability of an overlap at least this large.
    pub p: f64,
    /// The false discovery rate over all sets, those without overlap included.
    pub fdr: f64,
}

impl Overlap {
    /// The ratio of the observed to the expected size of the overlap.
    pub fn fold_enrichment(&self) -> f64 {
        self.genes.len() as f64 / self.expected
    }
}

/// The overlaps of a list with every set.
pub struct Overlaps<'a> {
    /// The sets and the background genes.
    pub library: &'a Library<'a>,
    /// The number of distinct genes in the list.
    pub list_size: usize,
    /// Sorted by p-value.
    pub rows: Vec<Overlap>,
}

impl Library<'_> {
    /// Tests a list of indices into the library's genes, which are its background.
    pub fn test_overlaps(&self, list: &[usize]) -> Overlaps<'_> {
        let mut is_listed = vec![false; self.genes.len()];
        list.iter().for_each(|&gene| is_listed[gene] = true);
        let list_size = is_listed.iter().filter(|&&listed| listed).count();
        let test_set = |(set, members): (usize, &Vec<usize>)| {
            let genes: Vec<usize> =
                members.iter().copied().filter(|&gene| is_listed[gene]).collect();
            let null_distribution = Hypergeometric::new(self.genes.len(), members.len(), list_size)
                .expect("the set and the list are subsets of the background");
            let expected = (members.len() * list_size) as f64 / self.genes.len() as f64;
            Overlap {
                set,
                p: if genes.is_empty() {
                    1.0
                } else {
                    null_distribution.compute_upper_tail(genes.len())
                },
                genes,
                expected,
                fdr: 1.0,
            }
        };
        let mut rows: Vec<Overlap> = self.members.iter().enumerate().map(test_set).collect();
        let fdr = adjust_p_values(&rows.iter().map(|row| row.p).collect::<Vec<_>>());
        rows.iter_mut().zip(fdr).for_each(|(row, fdr)| row.fdr = fdr);
        rows.sort_by(|a, b| a.p.total_cmp(&b.p));
        Overlaps { library: self, list_size, rows }
    }
}
