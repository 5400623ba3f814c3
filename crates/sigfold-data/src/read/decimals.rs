//! Parses a line of short decimal numbers with vector instructions.
//!
//! A number of up to eight characters fits in one integer, in which all its digits are validated
//! and summed at once. The result is an exact integer over an exact power of ten, so it is
//! correctly rounded. No step branches on the data, so the compiler can vectorise across numbers.

use fearless_simd::{dispatch, prelude::*, u8x64};
use fearless_simd_macros::simd;
use sigfold_stats::simd::get_level;

const BYTES: u64 = 0x0101_0101_0101_0101;

/// A parser of delimited numbers, with reusable buffers.
#[derive(Debug, Default)]
pub struct SimdFloatParser {
    starts: Vec<u32>,
    words: Vec<u64>,
}

impl SimdFloatParser {
    /// Fills `values` from `line`; `fallback` parses the cells that are not short decimals.
    /// Returns `false` if `fallback` fails or the cell count differs from `values.len()`.
    pub fn parse(
        &mut self,
        line: &[u8],
        [separator, decimal_mark]: [u8; 2],
        values: &mut [f64],
        fallback: impl Fn(&[u8]) -> Option<f64>,
    ) -> bool {
        self.starts.resize(values.len() + 66, 0);
        self.words.resize(values.len(), 0);
        let (level, starts, words) = (get_level(), &mut self.starts[..], &mut self.words[..]);
        if line.len() >= u32::MAX as usize
            || !dispatch!(level, simd => find_cell_starts(simd, line, separator, starts, values.len()))
        {
            return false;
        }
        if dispatch!(level, simd => convert_cells(simd, line, decimal_mark, starts, words, values))
        {
            return true;
        }
        let mut unparsed =
            values.iter_mut().zip(starts.windows(2)).filter(|(value, _)| value.is_nan());
        unparsed.all(|(value, offsets)| {
            fallback(&line[offsets[0] as usize..offsets[1] as usize - 1])
                .map(|parsed| *value = parsed)
                .is_some()
        })
    }
}

/// Writes the start offset of each of `cell_count` cells, plus an end sentinel, to `starts`.
#[simd]
fn find_cell_starts<S: Simd>(
    simd: S,
    line: &[u8],
    separator: u8,
    starts: &mut [u32],
    cell_count: usize,
) -> bool {
    let (chunks, rest) = line.as_chunks::<64>();
    let mut last_chunk = [0; 64];
    last_chunk[..rest.len()].copy_from_slice(rest);
    last_chunk[rest.len()] = separator;
    let mut separator_count = 0;
    for (chunk_index, chunk) in chunks.iter().chain([&last_chunk]).enumerate() {
        let mut bits = u8x64::load_array_ref(simd, chunk).simd_eq(separator).to_bitmask();
        let (base, count) = (64 * chunk_index as u32 + 1, bits.count_ones() as usize);
        // A fixed number of writes, some of them unused, is faster than a variable-length loop.
        let (fixed_slots, extra_slots) = starts[separator_count + 1..][..64].split_at_mut(12);
        for start in fixed_slots {
            *start = base + bits.trailing_zeros();
            bits &= bits.wrapping_sub(1);
        }
        for start in extra_slots.iter_mut().take(count.saturating_sub(12)) {
            *start = base + bits.trailing_zeros();
            bits &= bits.wrapping_sub(1);
        }
        separator_count += count;
        if separator_count > cell_count {
            return false;
        }
    }
    separator_count == cell_count
}

/// Converts every cell, to NaN unless it is a short decimal. Returns whether none is NaN.
#[simd]
fn convert_cells<S: Simd>(
    _simd: S,
    line: &[u8],
    decimal_mark: u8,
    starts: &[u32],
    words: &mut [u64],
    values: &mut [f64],
) -> bool {
    for (word, &start) in words.iter_mut().zip(starts) {
        let rest = line.get(start as usize..).unwrap_or_default();
        *word = match rest.first_chunk() {
            Some(&bytes) => u64::from_le_bytes(bytes),
            None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
    }
    let mut is_valid = true;
    for (((value, &word), &start), &next) in
        values.iter_mut().zip(&*words).zip(starts).zip(&starts[1..])
    {
        *value =
            parse_word(word, u64::from(next.wrapping_sub(start).wrapping_sub(1)), decimal_mark);
        is_valid &= !value.is_nan();
    }
    is_valid
}

/// Parses the number in the first `length` bytes of `word`.
#[inline(always)]
fn parse_word(word: u64, length: u64, decimal_mark: u8) -> f64 {
    let is_negative = word & 0xFF == u64::from(b'-');
    let digits = word ^ (BYTES * u64::from(b'0'));
    let digits = if is_negative { digits & !0xFF } else { digits };
    let digits = digits << (64u64.wrapping_sub(length << 3) & 63);
    // One bit for each non-digit byte.
    let point = ((digits.wrapping_add(BYTES * 0x76) | digits) >> 7) & BYTES;
    let point_byte = (point << 8).wrapping_sub(point);
    let is_valid = (length <= 8)
        & (length > u64::from(is_negative) + u64::from(point != 0))
        & (point & point.wrapping_sub(1) == 0)
        & ((digits ^ BYTES.wrapping_mul(u64::from(decimal_mark ^ b'0'))) & point_byte == 0);
    let integer_mask = if point == 0 { 0 } else { point.wrapping_sub(1) };
    let digits = (digits & !(integer_mask | point_byte)) | ((digits & integer_mask) << 8);
    let pairs = (digits.wrapping_mul(10).wrapping_add(digits >> 8)) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100).wrapping_add(pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
    let mantissa = (fours & 0xFFFF).wrapping_mul(10_000).wrapping_add(fours >> 32);
    // The three bits of the decimal count, from the index of the decimal point.
    let select_factor = |mask: u64, factor: f64| if point & mask == 0 { 1.0 } else { factor };
    let divisor = select_factor(0x0001_0001_0001_0001, 1e1)
        * select_factor(0x0101_0000_0101, 1e2)
        * select_factor(0x0101_0101, 1e4);
    let value = f64::from(mantissa as i32) / if is_negative { -divisor } else { divisor };
    if is_valid { value } else { f64::NAN }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn cells_that_are_not_short_decimals_use_the_fallback() {
        let (line, mut values) = (b"-1.25\tNA\t40\t1e-3\t7", [0.0; 5]);
        assert!(SimdFloatParser::default().parse(line, *b"\t.", &mut values, |_| Some(9.0)));
        assert_eq!(values, [-1.25, 9.0, 40.0, 9.0, 7.0]);
    }

    #[test]
    fn every_cell_has_the_bits_of_the_standard_parser() {
        let mut rng = sigfold_stats::random::create_stream(1, 0);
        let (mut parser, mut fast_path_count) = (SimdFloatParser::default(), 0);
        for _ in 0..300 {
            let alphabet = b"01234567890123456789012345678900..-e\xFF,";
            let mut generate_cell = || -> Vec<u8> {
                let length = rng.random_range(0..11);
                (0..length).map(|_| alphabet[rng.random_range(0..alphabet.len())]).collect()
            };
            let cells: Vec<Vec<u8>> = (0..200).map(|_| generate_cell()).collect();
            let (line, mut values) = (cells.join(&b'\t'), [0.0; 200]);
            assert!(!parser.parse(&line, *b"\t.", &mut values[..199], |_| Some(0.0)));
            assert!(parser.parse(&line, *b"\t.", &mut values, |_| Some(f64::NAN)));
            for (cell, value) in cells.iter().zip(values).filter(|(_, value)| !value.is_nan()) {
                let expected: f64 = str::from_utf8(cell).unwrap().parse().unwrap();
                assert_eq!(value.to_bits(), expected.to_bits());
                fast_path_count += 1;
            }
        }
        assert!(fast_path_count > 20_000, "{fast_path_count}");
    }
}
