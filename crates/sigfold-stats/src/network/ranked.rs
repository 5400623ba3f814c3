//! Ranks as bit sets.
//!
//! A value is mapped to `rank / (n + 1)`. The binary digits of that fraction give, depth by depth,
//! the half of its interval in which it lies. A plane holds one digit of every observation.

use fearless_simd::{dispatch, prelude::*, u32x16};
use fearless_simd_macros::simd;
use rand::{RngExt, seq::SliceRandom};
use rayon::prelude::*;

use crate::{Matrix, random, screen::sorter::SortingNetwork, simd::find_range};

/// The number of observations in one [`BitBlock`].
const BLOCK_BITS: usize = 512;
/// The number of features that one task ranks.
const FEATURES_PER_TASK: usize = 64;
/// A feature with a larger proportion of missing values gets no edge.
const MAX_MISSING_PROPORTION: f64 = 0.3;
/// Sums of `c·ln c` are integers in this unit, so that the order of summation does not matter.
pub(super) const ENTROPY_UNIT: f64 = 1.0 / (1_u64 << 36) as f64;

/// A bit set of observations.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct BitBlock(pub [u64; 8]);

/// Features of the same observations, ranked once for any number of pairs.
pub struct RankedFeatures {
    pub(super) n: usize,
    /// The bit set of all observations.
    pub(super) full_set: Vec<BitBlock>,
    /// For each depth, the plane of every feature. Most pairs read only the first two depths.
    pub(super) planes: Vec<Vec<BitBlock>>,
    /// `c·ln c` for each count.
    pub(super) entropies: Vec<u64>,
    is_usable: Vec<bool>,
}

impl RankedFeatures {
    /// The limit that lets three counts be packed into one word.
    pub const MAX_OBSERVATION_COUNT: usize = (1 << 21) - 1;

    /// Ranks each row of `values` over `columns`.
    ///
    /// Each row breaks ties with a separate random stream: a common order would make features that
    /// are mostly zero appear dependent. A missing value is replaced by a random observed value,
    /// which can only weaken an edge.
    pub fn new(values: &Matrix, columns: &[usize], seed: u64) -> Self {
        let n = columns.len();
        assert!(
            (1..=Self::MAX_OBSERVATION_COUNT).contains(&n),
            "columns.len() must be in 1..=MAX_OBSERVATION_COUNT"
        );
        let (depth_count, block_count) = (n.ilog2() as usize + 1, n.div_ceil(BLOCK_BITS));
        let to_fraction = |rank: u64| ((rank << 32) / (n as u64 + 1)) as u32;
        let fractions: Vec<u32> = (1..=n as u64).map(to_fraction).collect();
        let mut planes =
            vec![vec![BitBlock::default(); values.row_count() * block_count]; depth_count];
        let mut is_usable = vec![false; values.row_count()];
        let mut blocks: Vec<_> =
            is_usable.chunks_mut(FEATURES_PER_TASK).map(|flags| (flags, Vec::new())).collect();
        for plane in &mut planes {
            let chunks = plane.chunks_mut(FEATURES_PER_TASK * block_count);
            blocks.iter_mut().zip(chunks).for_each(|(block, chunk)| block.1.push(chunk));
        }

        let sorter = SortingNetwork::new(n);
        blocks.into_par_iter().enumerate().for_each(|(block, (is_usable, mut planes))| {
            let (mut rows, mut streams) = (Matrix::zeros(is_usable.len(), n), Vec::new());
            for (row_index, is_usable) in is_usable.iter_mut().enumerate() {
                let (feature, row) = (block * FEATURES_PER_TASK + row_index, rows.row_mut(row_index));
                let source_row = values.row(feature);
                row.iter_mut().zip(columns).for_each(|(value, &column)| *value = source_row[column]);
                streams.push(random::create_stream(seed, feature as u64));
                *is_usable = impute_missing(row, &mut streams[row_index]);
            }
            let (mut row_index, mut digits, mut order) = (0, vec![0; block_count * BLOCK_BITS], vec![0; n]);
            sorter.for_each_sorted(&rows.rows().collect::<Vec<_>>(), |row, sorted| {
                order.copy_from_slice(sorted.order);
                if sorted.may_tie {
                    let ties = order.chunk_by_mut(|&a, &b| row[a] == row[b]);
                    ties.filter(|tie| tie.len() > 1).for_each(|tie| tie.shuffle(&mut streams[row_index]));
                }
                order.iter().zip(&fractions).for_each(|(&column, &fraction)| digits[column] = fraction);
                for (depth, plane) in planes.iter_mut().enumerate() {
                    let plane = &mut plane[row_index * block_count..][..block_count];
                    dispatch!(crate::simd::get_level(), simd => extract_plane(simd, &digits, depth, plane));
                }
                row_index += 1;
            });
        });

        let mut full_set = vec![BitBlock::default(); block_count];
        (0..n).for_each(|index| {
            full_set[index / BLOCK_BITS].0[index % BLOCK_BITS / 64] |= 1 << (index % 64)
        });
        let compute_entropy =
            |c: usize| (c as f64 * libm::log(c.max(1) as f64) / ENTROPY_UNIT).round() as u64;
        Self { n, full_set, planes, entropies: (0..=n).map(compute_entropy).collect(), is_usable }
    }

    /// For each feature, whether it varies and is non-missing in at least 70% of the observations.
    pub fn is_usable(&self) -> &[bool] {
        &self.is_usable
    }
}

/// Replaces every missing value of `row`, and returns whether the row is usable.
fn impute_missing(row: &mut [f64], rng: &mut random::Rng) -> bool {
    let missing_count = row.iter().filter(|value| value.is_nan()).count();
    if missing_count as f64 > MAX_MISSING_PROPORTION * row.len() as f64 {
        row.fill(0.0);
    } else if missing_count > 0 {
        let observed: Vec<f64> = row.iter().copied().filter(|value| !value.is_nan()).collect();
        for missing in row.iter_mut().filter(|value| value.is_nan()) {
            *missing = observed[rng.random_range(0..observed.len() as u64) as usize];
        }
    }
    let (min, max) = find_range(row);
    min < max
}

/// Writes the binary digit at `depth` of each of `fractions` to `plane`.
#[simd]
fn extract_plane<S: Simd>(simd: S, fractions: &[u32], depth: usize, plane: &mut [BitBlock]) {
    let digit = u32x16::splat(simd, 1 << (31 - depth));
    let words = plane.iter_mut().flat_map(|bits| &mut bits.0);
    for (word, fractions) in words.zip(fractions.as_chunks::<64>().0) {
        for (quarter, lanes) in fractions.as_chunks::<16>().0.iter().enumerate() {
            let is_set = (u32x16::load_array_ref(simd, lanes) & digit).simd_eq(digit);
            *word |= is_set.to_bitmask() << (16 * quarter);
        }
    }
}
