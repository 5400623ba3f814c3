//! Genomic coordinates of genes.

use std::collections::BTreeMap;

use sigfold_data::genes::{GeneSet, GeneSets};

/// The width of the regions that are tested, in megabases.
const REGION_WIDTH_MB: usize = 10;

/// The position of a gene.
#[derive(Clone, Debug, PartialEq, PartialOrd)]
pub struct Locus {
    /// The chromosome, in upper case and without the `chr` prefix.
    pub chromosome: String,
    /// The start, in megabases.
    pub start_mb: f64,
}

/// For each gene, its locus, if available.
pub struct GeneLoci(pub Vec<Option<Locus>>);

impl GeneLoci {
    /// Groups `genes` into chromosome regions of [`REGION_WIDTH_MB`] megabases.
    pub(super) fn group_by_region(&self, genes: &[String]) -> GeneSets {
        let mut regions: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for (gene, locus) in genes.iter().zip(&self.0) {
            let Some(Locus { chromosome, start_mb }) = locus else { continue };
            let region_start = (start_mb / REGION_WIDTH_MB as f64).floor() * REGION_WIDTH_MB as f64;
            let name = format!(
                "chr{chromosome}:{region_start}-{}Mb",
                region_start + REGION_WIDTH_MB as f64
            );
            regions.entry(name).or_default().push(gene.clone());
        }
        let create_set = |(name, genes)| GeneSet { name, description: String::new(), genes };
        GeneSets(regions.into_iter().map(create_set).collect())
    }
}
