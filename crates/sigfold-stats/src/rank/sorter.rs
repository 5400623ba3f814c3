//! Sorting one long list in linear time.
//!
//! Each value's relative position between the minimum and the maximum is rounded to a two-digit
//! key, by which two passes of a radix sort order nearly all values. The few neighbours with equal
//! keys that are out of order are then sorted by comparison.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

/// Shorter lists are sorted by comparing their keys.
const MIN_RADIX_LENGTH: usize = 96;
const MAX_DIGIT_BITS: u32 = 11;

/// The order of the most recently sorted list, in buffers that the next sort reuses.
///
/// ```
/// let mut sorter = sigfold_stats::rank::Sorter::default();
/// assert_eq!(sorter.sort(&[2.0, f64::NAN, -1.0]).observed(), [-1.0, 2.0]);
/// assert!(sorter.order().eq([2, 0, 1]));
/// ```
#[derive(Debug, Default)]
pub struct Sorter {
    /// Each entry has a key in its upper half and an index in its lower half.
    entries: Vec<u64>,
    scratch: Vec<u64>,
    sorted: Vec<f64>,
}

fn get_index(entry: u64) -> usize {
    entry as u32 as usize
}

impl Sorter {
    /// Sorts `values` in ascending order, with NaN last. The sort is stable.
    pub fn sort(&mut self, values: &[f64]) -> &mut Self {
        assert!(u32::try_from(values.len()).is_ok(), "values.len() must fit in a u32");
        let bits = match values.len() {
            ..MIN_RADIX_LENGTH => MAX_DIGIT_BITS,
            n => (n.ilog2() / 2 + 4).min(MAX_DIGIT_BITS),
        };
        self.entries.resize(values.len(), 0);
        self.scratch.resize(values.len(), 0);
        dispatch!(crate::simd::get_level(), simd => pack_entries(simd, values, 2 * bits, &mut self.entries));
        if values.len() < MIN_RADIX_LENGTH {
            self.entries.sort_unstable();
        } else {
            self.radix_scatter(bits);
        }
        self.sorted.clear();
        self.sorted.extend(self.entries.iter().map(|&entry| values[get_index(entry)]));
        self.finish_by_insertion(values);
        self
    }

    /// The indices of the values, in sorted order.
    pub fn order(&self) -> impl Iterator<Item = usize> {
        self.entries.iter().map(|&entry| get_index(entry))
    }

    /// The sorted values that are not NaN.
    pub fn observed(&self) -> &[f64] {
        &self.sorted[..self.sorted.partition_point(|value| !value.is_nan())]
    }

    /// Calls `visit` with each value's index and the first and last zero-based rank of its tie.
    #[inline]
    pub fn for_each_rank(&mut self, mut visit: impl FnMut(usize, [u32; 2])) {
        // Ties are too irregular for branch prediction, so each pass uses conditional moves.
        let (mut previous, mut first) = (f64::NAN, 0);
        for ((slot, &value), rank) in self.scratch.iter_mut().zip(&self.sorted).zip(0..) {
            first = std::hint::select_unpredictable(value == previous, first, rank);
            (*slot, previous) = (first, value);
        }
        let (mut next_first, mut last) = (u64::MAX, 0);
        for (rank, (&entry, &first)) in self.entries.iter().zip(&self.scratch).enumerate().rev() {
            last = std::hint::select_unpredictable(first == next_first, last, rank as u32);
            next_first = first;
            visit(get_index(entry), [first as u32, last]);
        }
    }

    fn radix_scatter(&mut self, bits: u32) {
        let mask = ((1 << bits) - 1) & ((1 << MAX_DIGIT_BITS) - 1);
        let get_digit = |entry: u64, pass: u32| (entry >> (32 + pass * bits)) as usize & mask;
        let [mut low, mut high] = [[0_u32; 1 << MAX_DIGIT_BITS]; 2];
        for &entry in &self.entries {
            low[get_digit(entry, 0)] += 1;
            high[get_digit(entry, 1)] += 1;
        }
        for (pass, starts) in [(0, &mut low), (1, &mut high)] {
            let counts = starts[..=mask].iter_mut();
            counts.fold(0, |preceding, count| preceding + std::mem::replace(count, preceding));
            let destination = &mut self.scratch[..];
            for &entry in &self.entries {
                let start = &mut starts[get_digit(entry, pass)];
                destination[*start as usize] = entry;
                *start += 1;
            }
            std::mem::swap(&mut self.entries, &mut self.scratch);
        }
    }

    /// Finishes the order by insertion sort, which nearly always moves a value only a short
    /// distance.
    fn finish_by_insertion(&mut self, values: &[f64]) {
        const MAX_INSERTION_DISTANCE: usize = 12;
        let mut next = 0;
        while let Some(inversion) =
            self.sorted[next..].windows(2).position(|pair| pair[0] > pair[1])
        {
            next += inversion + 1;
            let (value, entry, mut index) = (self.sorted[next], self.entries[next], next);
            if next > MAX_INSERTION_DISTANCE && self.sorted[next - MAX_INSERTION_DISTANCE] > value {
                next = self.sort_run(next, values);
                continue;
            }
            while index > 0 && self.sorted[index - 1] > value {
                (self.sorted[index], self.entries[index]) =
                    (self.sorted[index - 1], self.entries[index - 1]);
                index -= 1;
            }
            (self.sorted[index], self.entries[index]) = (value, entry);
        }
    }

    /// Sorts the run of entries with the same key as the one at `index`, and returns its end.
    fn sort_run(&mut self, index: usize, values: &[f64]) -> usize {
        let (preceding, after) = self.entries.split_at(index);
        let has_same_key = |entry: &&u64| **entry >> 32 == after[0] >> 32;
        let start = index - preceding.iter().rev().take_while(has_same_key).count();
        let end = index + after.iter().take_while(has_same_key).count();
        let run = &mut self.entries[start..end];
        // Adding zero turns −0 into 0.
        run.sort_by(|&a, &b| (values[get_index(a)] + 0.0).total_cmp(&(values[get_index(b)] + 0.0)));
        for (sorted, &entry) in self.sorted[start..].iter_mut().zip(&*run) {
            *sorted = values[get_index(entry)];
        }
        end
    }
}

/// Gives each value a key that is non-decreasing in the value. Only NaN gets the maximum key.
#[simd]
fn pack_entries<S: Simd>(_simd: S, values: &[f64], key_bits: u32, entries: &mut [u64]) {
    // Adding this to a small number leaves that number's nearest integer in the low bits.
    const ROUNDER: f64 = (1_u64 << 52) as f64;
    let ((low, high), max_key) = (crate::simd::find_range(values), f64::from((1 << key_bits) - 1));
    let factor = (max_key - 1.0) / (high - low);
    let has_range = factor.is_finite() && factor > 0.0;
    for ((entry, &value), index) in entries.iter_mut().zip(values).zip(0..) {
        let key = if has_range { (value - low) * factor } else { 0.0 };
        *entry = (if value.is_nan() { max_key } else { key } + ROUNDER).to_bits() << 32 | index;
    }
}

#[cfg(test)]
mod tests {
    use super::Sorter;
    use crate::random;

    #[test]
    fn radix_sort_matches_comparison_sort_with_ties_missing_values_and_outliers() {
        let (mut rng, mut sorter) = (random::create_stream(1, 0), Sorter::default());
        let transforms: [fn(f64) -> f64; 11] = [
            |z| z,
            |z| (300.0 * z).round() + 1e-9 * z,
            |z| z.round(),
            |z| z.max(0.0),
            |z| (30.0 * z).exp(),
            |z| 1e308 * z.tanh(),
            |z| 1e-320 * z,
            |z| z.ln(),
            |z| z.round().recip(),
            |_| 2.0,
            |_| -f64::NAN,
        ];
        for (transform, n) in transforms
            .into_iter()
            .flat_map(|transform| [0, 1, 50, 96, 3000].map(|n| (transform, n)))
        {
            let values: Vec<f64> =
                (0..n).map(|_| transform(random::draw_normal(&mut rng))).collect();
            let (mut expected, missing): (Vec<_>, Vec<_>) =
                (0..n).partition(|&index| !values[index].is_nan());
            expected.sort_by(|&a, &b| values[a].partial_cmp(&values[b]).unwrap());
            assert!(sorter.sort(&values).order().eq(expected.iter().chain(&missing).copied()));
            let sorted: Vec<f64> = expected.iter().map(|&index| values[index]).collect();
            assert_eq!(sorter.observed(), sorted);
            sorter.for_each_rank(|index, [first, last]| {
                let below = sorted.partition_point(|&other| other < values[index]);
                let at_or_below = sorted.partition_point(|&other| other <= values[index]);
                assert!(
                    missing.contains(&index)
                        || [first, last + 1] == [below as u32, at_or_below as u32]
                );
            });
        }
    }
}
