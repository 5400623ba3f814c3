//! Identifies a sample by a hash of its values, in a panel too small for gene-pair fingerprints.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use sigfold_stats::Matrix;

use crate::{Conversion, Expression, Scale, gene_ids::GeneIndex};

const GENE_COUNT_RANGE: std::ops::RangeInclusive<usize> = 3..=12;
/// On fewer genes than this, a few samples match by chance.
const MIN_CONCLUSIVE_GENE_COUNT: usize = 6;
const MAX_CHANCE_MATCH_COUNT: usize = 2;

/// A hash of each sample's rounded log2 values of a few genes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Digests {
    genes: Vec<String>,
    samples: BTreeSet<u32>,
}

impl Digests {
    /// Returns `None` if the genes are too few, or their values too coarse, to identify `samples`.
    pub fn new(expression: &Expression, samples: &[usize], patient_count: usize) -> Option<Self> {
        let gene_count = expression.genes().len().min(*GENE_COUNT_RANGE.end());
        let values = expression.values();
        let hash_sample =
            |&sample: &usize| hash_values((0..gene_count).map(|row| values[(row, sample)]));
        let hashes: BTreeSet<u32> = samples.iter().map(hash_sample).collect();
        (GENE_COUNT_RANGE.contains(&gene_count) && hashes.len() >= patient_count)
            .then(|| Self { genes: expression.genes()[..gene_count].to_vec(), samples: hashes })
    }

    /// Returns whether each column of `values` (log2 or linear) matches a stored sample.
    pub fn match_samples(&self, index: &GeneIndex, values: &Matrix) -> Option<Vec<bool>> {
        let rows: Vec<usize> =
            self.genes.iter().map(|gene| index.find(gene)).collect::<Option<_>>()?;
        let conversions = [
            (Scale::Log2, Scale::Log2),
            (Scale::Linear, Scale::Log2p1),
            (Scale::Linear, Scale::Log2),
        ];
        let has_matching_digest = |sample: usize| {
            conversions.iter().any(|&(from, to)| {
                let converted =
                    rows.iter().map(|&row| Conversion::new(from, to).apply(values[(row, sample)]));
                self.samples.contains(&hash_values(converted))
            })
        };
        let mut matches: Vec<bool> = (0..values.column_count()).map(has_matching_digest).collect();
        let match_count = matches.iter().filter(|&&is_match| is_match).count();
        if rows.len() < MIN_CONCLUSIVE_GENE_COUNT && match_count <= MAX_CHANCE_MATCH_COUNT {
            matches.fill(false);
        }
        Some(matches)
    }
}

/// Computes FNV-1a over thousandths. The offset keeps decimal values off the rounding boundaries.
fn hash_values(values: impl Iterator<Item = f64>) -> u32 {
    let bytes = values.flat_map(|value| ((1000.0 * value + 0.37).floor() as i32).to_le_bytes());
    bytes.fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}
