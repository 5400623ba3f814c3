//! Single-precision storage and kernels for coordinate descent.
//!
//! Half the bytes make every pass twice as fast, and the rounding error (1e-7) is far below the
//! solver's tolerance. Lanes are fixed and nothing is fused, so results are bit-identical
//! everywhere.

use fearless_simd::{f32x16, prelude::*};

pub const LANE_COUNT: usize = 16;
/// Up to this many observations, summing the lanes of a product costs more than the product.
const MAX_TRANSPOSED_OBSERVATIONS: usize = 64;

const ROWS_PER_CHUNK: usize = 256;

/// One cache line of values. Vectors are padded with zeros to a multiple of this length.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Lanes([f32; LANE_COUNT]);

impl Lanes {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.0)
    }
}

pub fn pack_lanes(values: &[f64]) -> impl Iterator<Item = Lanes> {
    let (chunks, rest) = values.as_chunks::<LANE_COUNT>();
    let last = Lanes(std::array::from_fn(|lane| rest.get(lane).map_or(0.0, |&value| value as f32)));
    let full_chunks = chunks.iter().map(|chunk| Lanes(chunk.map(|value| value as f32)));
    full_chunks.chain((!rest.is_empty()).then_some(last))
}

pub fn unpack_lanes(lanes: &[Lanes]) -> impl Iterator<Item = f64> {
    lanes.iter().flat_map(|lanes| lanes.0).map(f64::from)
}

/// The rows of a design: first the unpenalised ones, then the features.
pub struct DesignRows {
    /// Stored in chunks, whose allocations the next fit can reuse. One large block of a different
    /// size for each fit would fragment the heap.
    chunks: Vec<Vec<Lanes>>,
    len: usize,
    stride: usize,
    /// With few observations, a second copy in which a lane is a row and not an observation.
    transposed: Vec<Lanes>,
    observation_count: usize,
    pub unpenalised_count: usize,
}

impl DesignRows {
    pub fn new(unpenalised_count: usize, observation_count: usize) -> Self {
        let stride = observation_count.div_ceil(LANE_COUNT);
        Self {
            chunks: Vec::new(),
            len: 0,
            stride,
            transposed: Vec::new(),
            observation_count,
            unpenalised_count,
        }
    }

    pub fn push(&mut self, values: &[f64]) {
        if self.observation_count <= MAX_TRANSPOSED_OBSERVATIONS {
            let (group, lane) = (self.len() / LANE_COUNT, self.len() % LANE_COUNT);
            self.transposed.resize((group + 1) * values.len(), Lanes::default());
            for (lanes, &value) in self.transposed[group * values.len()..].iter_mut().zip(values) {
                lanes.0[lane] = value as f32;
            }
        }
        if self.len.is_multiple_of(ROWS_PER_CHUNK) {
            self.chunks.push(Vec::with_capacity(ROWS_PER_CHUNK * self.stride));
        }
        self.chunks[self.len / ROWS_PER_CHUNK].extend(pack_lanes(values));
        self.len += 1;
    }

    /// Iterates over groups of [`LANE_COUNT`] rows, one entry per observation; `None` if not
    /// stored.
    pub fn iter_transposed(&self) -> Option<impl Iterator<Item = &[Lanes]>> {
        (!self.transposed.is_empty()).then(|| self.transposed.chunks(self.observation_count))
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[Lanes] {
        &self.chunks[row / ROWS_PER_CHUNK][row % ROWS_PER_CHUNK * self.stride..][..self.stride]
    }
}

/// Computes the dot product of `x` with each of `N` vectors, reading `x` once.
#[inline(always)]
pub fn compute_dots<S: Simd, const N: usize>(
    simd: S,
    x: &[Lanes],
    others: [&[Lanes]; N],
) -> [f32; N] {
    let others = others.map(|other| &other[..x.len()]);
    let mut sums = [f32x16::splat(simd, 0.0); N];
    for (index, x) in x.iter().enumerate() {
        let x = x.load(simd);
        for (sum, other) in sums.iter_mut().zip(others) {
            *sum += x * other[index].load(simd);
        }
    }
    let mut totals = [0.0; N];
    for (total, sum) in totals.iter_mut().zip(sums) {
        *total = sum.reduce_sum();
    }
    totals
}

/// Computes the products of a group from [`DesignRows::iter_transposed`] with `N` interleaved
/// vectors.
#[inline(always)]
pub fn compute_transposed_dots<S: Simd, const N: usize>(
    simd: S,
    group: &[Lanes],
    others: &[[f32; N]],
) -> [f32x16<S>; N] {
    let mut sums = [f32x16::splat(simd, 0.0); N];
    for (x, others) in group.iter().zip(others) {
        let x = x.load(simd);
        for (sum, &other) in sums.iter_mut().zip(others) {
            *sum += x * other;
        }
    }
    sums
}

/// Computes Σ w·x².
#[inline(always)]
pub fn sum_weighted_squares<S: Simd>(simd: S, x: &[Lanes], weights: &[Lanes]) -> f32 {
    let mut sum = f32x16::splat(simd, 0.0);
    for (x, weight) in x.iter().zip(weights) {
        sum += x.load(simd) * x.load(simd) * weight.load(simd);
    }
    sum.reduce_sum()
}

/// Changes a coefficient by `step`: adds `step·x` to `predictor` and `−step·w·x` to `residual`.
#[inline(always)]
pub fn apply_step<S: Simd>(
    simd: S,
    step: f32,
    (x, weights): (&[Lanes], &[Lanes]),
    (predictor, residual): (&mut [Lanes], &mut [Lanes]),
) {
    for ((x, weight), (predictor, residual)) in
        x.iter().zip(weights).zip(predictor.iter_mut().zip(residual))
    {
        let change = x.load(simd) * step;
        predictor.0 = (predictor.load(simd) + change).to_array();
        residual.0 = (residual.load(simd) - change * weight.load(simd)).to_array();
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::{random, simd};

    #[test]
    fn products_match_double_precision_and_are_bit_identical_at_every_simd_level() {
        let mut rng = random::create_stream(2, 0);
        let [a, b] =
            [0, 1].map(|_| (0..101).map(|_| random::draw_normal(&mut rng)).collect::<Vec<_>>());
        let (x, y): (Vec<_>, Vec<_>) = (pack_lanes(&a).collect(), pack_lanes(&b).collect());
        let run_kernels = |level| dispatch!(level, simd => [compute_dots(simd, &x, [&y])[0], sum_weighted_squares(simd, &x, &y)]);
        let results: Vec<_> = simd::list_levels().into_iter().map(run_kernels).collect();
        let squares: Vec<f64> = a.iter().map(|a| a * a).collect();
        assert!((f64::from(results[0][0]) - simd::dot(&a, &b)).abs() < 1e-5);
        assert!((f64::from(results[0][1]) - simd::dot(&squares, &b)).abs() < 1e-5);
        assert!(results.iter().all(|result| *result == results[0]));
    }
}
