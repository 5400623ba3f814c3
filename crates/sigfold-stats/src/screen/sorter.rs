//! Sorting sixteen rows at once, one in each vector lane.
//!
//! A sorting network (Batcher's merge exchange) makes the same comparisons whatever the values, so it
//! has no branches to mispredict. Each key packs a coarse value with its index; the rare neighbours
//! with equal coarse values are then sorted by their exact values.

use fearless_simd::{dispatch, prelude::*, u32x16};
use fearless_simd_macros::simd;

use crate::simd::find_range;

const LANES: usize = 16;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Keys([u32; LANES]);

/// The sorting network for rows of one length.
pub(crate) struct SortingNetwork {
    n: usize,
    comparisons: Vec<(u32, u32)>,
}

/// The ascending order of a row.
pub(crate) struct SortedRow<'a> {
    pub order: &'a [usize],
    /// If false, all values differ.
    pub may_tie: bool,
}

impl SortedRow<'_> {
    /// Calls `visit` with each run of equal values.
    #[inline(always)]
    pub fn for_each_tie(&self, values: &[f64], visit: impl FnMut(&[usize])) {
        if self.may_tie {
            crate::rank::iter_ties(self.order, values).for_each(visit);
        } else {
            self.order.iter().map(std::slice::from_ref).for_each(visit);
        }
    }
}

impl SortingNetwork {
    pub fn new(n: usize) -> Self {
        let mut comparisons = Vec::new();
        let half = n.next_power_of_two() / 2;
        let mut p = half;
        while p > 0 {
            let (mut q, mut r, mut distance) = (half, 0, p);
            while distance > 0 {
                let firsts = (0..n - distance).filter(|first| first & p == r);
                comparisons.extend(firsts.map(|first| (first as u32, (first + distance) as u32)));
                (distance, q, r) = (q - p, q / 2, p);
            }
            p /= 2;
        }
        Self { n, comparisons }
    }

    /// Calls `visit` with each row and its order, which is invalid if the row has missing values.
    pub fn for_each_sorted(&self, rows: &[&[f64]], mut visit: impl FnMut(&[f64], &SortedRow)) {
        let index_bits = self.n.next_power_of_two().ilog2().max(1);
        let mut keys = vec![Keys([0; LANES]); self.n];
        let mut order = vec![0; self.n];
        for rows in rows.chunks(LANES) {
            let min_xor = dispatch!(crate::simd::get_level(), simd => self.sort_keys(simd, rows, index_bits, &mut keys));
            for (lane, row) in rows.iter().enumerate() {
                for (index, keys) in order.iter_mut().zip(&keys) {
                    *index = (keys.0[lane] & ((1 << index_bits) - 1)) as usize;
                }
                let may_tie = min_xor[lane] >> index_bits == 0;
                if may_tie {
                    let mut start = 0;
                    for run in keys.chunk_by(|a, b| (a.0[lane] ^ b.0[lane]) >> index_bits == 0) {
                        if run.len() > 1 {
                            let run = &mut order[start..][..run.len()];
                            run.sort_unstable_by(|&a, &b| row[a].total_cmp(&row[b]));
                        }
                        start += run.len();
                    }
                }
                visit(row, &SortedRow { order: &order, may_tie });
            }
        }
    }

    /// Fills and sorts `keys`. Returns for each lane the minimum XOR of neighbouring keys.
    #[inline(always)]
    fn sort_keys<S: Simd>(
        &self,
        simd: S,
        rows: &[&[f64]],
        index_bits: u32,
        keys: &mut [Keys],
    ) -> [u32; LANES] {
        // Adding 2⁵² leaves a number's integer part in the low bits.
        const ROUNDER: f64 = (1_u64 << 52) as f64;
        let mut packed = vec![0; self.n];
        for (lane, row) in rows.iter().enumerate() {
            let (low, high) = find_range(row);
            let factor = (f64::from(u32::MAX >> index_bits) / (high - low)).min(f64::MAX);
            for ((key, value), index) in packed.iter_mut().zip(*row).zip(0..) {
                *key = (((value - low) * factor + ROUNDER).to_bits() as u32) << index_bits | index;
            }
            keys.iter_mut().zip(&packed).for_each(|(keys, &key)| keys.0[lane] = key);
        }
        run_network(simd, &self.comparisons, keys)
    }
}

#[simd]
fn run_network<S: Simd>(simd: S, comparisons: &[(u32, u32)], keys: &mut [Keys]) -> [u32; LANES] {
    for &(first, second) in comparisons {
        let (first, second) = (first as usize, second as usize);
        let a = u32x16::load_array_ref(simd, &keys[first].0);
        let b = u32x16::load_array_ref(simd, &keys[second].0);
        (keys[first].0, keys[second].0) = (a.min(b).to_array(), a.max(b).to_array());
    }
    let mut min_xor = u32x16::splat(simd, u32::MAX);
    for pair in keys.windows(2) {
        let a = u32x16::load_array_ref(simd, &pair[0].0);
        min_xor = min_xor.min(a ^ u32x16::load_array_ref(simd, &pair[1].0));
    }
    min_xor.to_array()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Matrix, random, rank, screen::select_by_index};

    #[test]
    fn rows_of_every_length_sort_despite_ties_and_outliers() {
        let mut rng = random::create_stream(1, 0);
        for n in (0..70).chain([483, 1025]) {
            let matrix =
                Matrix::from_fn(19, n, |row, _| match (row, random::draw_normal(&mut rng)) {
                    (0, _) => 3.0,
                    (1, z) => z.round(),
                    (2, z) => (20.0 * z).exp(),
                    (_, z) => z,
                });
            SortingNetwork::new(n).for_each_sorted(
                &matrix.rows().collect::<Vec<_>>(),
                |row, sorted| {
                    let expected = rank::sort_indices(row);
                    assert_eq!(select_by_index(row, sorted.order), select_by_index(row, &expected));
                    assert!(sorted.may_tie || rank::iter_ties(&expected, row).count() == n);
                },
            );
        }
    }
}
