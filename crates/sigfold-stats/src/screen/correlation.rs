//! Correlation of every feature with every outcome, over pairwise complete observations.
//!
//! Without missing values this is one matrix product. With missing outcomes Pearson's r takes
//! three, and Spearman's ρ stays exact: along a feature in ascending order, the running count of an
//! outcome's observed values is the feature's rank among them, and eight outcomes are counted at
//! once.

use std::collections::{BTreeMap, BTreeSet};

use fearless_simd::{dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::{
    Adjustment, Association, CONFIDENCE_LEVEL, Flag,
    adjustment::Projection,
    groups::compute_min_p,
    has_missing, list_observed,
    sorter::{SortedRow, SortingNetwork},
    tail::TailSeries,
};
use crate::{
    Matrix,
    correlation::{self, compute_p_value},
    linalg::multiply_rows,
    regression::design::ALIASING_TOLERANCE,
    simd::{Moments, dot},
};

/// The number of features in one matrix product, chosen so that their copy stays in the cache.
const BLOCK_ROW_COUNT: usize = 96;

/// The kind of coefficient.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Correlation {
    /// The correlation of the values.
    Pearson,
    /// The correlation of the mid-ranks, which are computed within strata.
    Spearman,
}

/// A row for each outcome and a column for each feature. NaN marks a test that was not performed.
#[derive(Clone, Debug, PartialEq)]
pub struct Correlations {
    /// The coefficients; partial ones under an adjustment.
    pub r: Matrix,
    /// The two-sided p-values, from Student's t.
    pub p: Matrix,
    /// Observation count and degrees of freedom of each outcome, and of pairs with an incomplete
    /// feature.
    sizes: Vec<(usize, usize)>,
    incomplete: BTreeMap<usize, Vec<(usize, usize)>>,
    kind: Correlation,
    stratum_count: usize,
}

impl Correlations {
    /// Returns the observation count of a pair, and its residual degrees of freedom.
    pub fn get_size(&self, outcome: usize, feature: usize) -> (usize, usize) {
        self.incomplete.get(&feature).unwrap_or(&self.sizes)[outcome]
    }

    /// Returns a pair's coefficient with its interval. The standard error is that of atanh r.
    /// Unlike [`p`](Self::p), the p-value allows for ranks that agree perfectly by chance.
    pub fn get_association(&self, outcome: usize, feature: usize) -> Result<Association, Flag> {
        let (r, (n, df)) = (self.r[(outcome, feature)], self.get_size(outcome, feature));
        // With fewer than four samples any two variables can agree by chance.
        if df < 2 {
            return Err(Flag::TooFew);
        }
        let (df, mut p) = (df as f64, self.p[(outcome, feature)]);
        let interval = match self.kind {
            Correlation::Pearson => correlation::compute_interval(r, df, CONFIDENCE_LEVEL),
            Correlation::Spearman => {
                let friedman_p = compute_min_p(r * r, [1.0, df], n, self.stratum_count);
                p = p.max(compute_perfect_agreement_p(n)).max(friedman_p);
                correlation::compute_spearman_interval(r, df, CONFIDENCE_LEVEL)
            }
        };
        let (interval, standard_error) =
            (interval.ok_or(Flag::Constant)?, correlation::compute_fisher_z(r, df).1);
        Ok(Association { n, effect: r, standard_error, interval, p })
    }
}

/// Computes 2/n!, the probability that ranks agree perfectly, for which Student's t gives p = 0.
fn compute_perfect_agreement_p(n: usize) -> f64 {
    if n <= 20 { (1..=n).fold(2.0, |probability, k| probability / k as f64) } else { 0.0 }
}

/// Correlates each row of `features` with each row of `outcomes`.
pub fn compute_correlations(
    features: &Matrix,
    outcomes: &Matrix,
    kind: Correlation,
    adjustment: Adjustment,
) -> Correlations {
    assert_eq!(
        features.column_count(),
        outcomes.column_count(),
        "each observation must have outcomes"
    );
    let outcome_set = OutcomeSet::new(outcomes, kind, adjustment);
    let mut r = Matrix::zeros(outcomes.row_count(), features.row_count());
    let rows: Vec<&[f64]> = features.rows().collect();
    let mut parts: Vec<Vec<&mut [f64]>> =
        rows.chunks(BLOCK_ROW_COUNT).map(|_| Vec::new()).collect();
    for outcome in r.values_mut().chunks_mut(rows.len().max(1)) {
        parts
            .iter_mut()
            .zip(outcome.chunks_mut(BLOCK_ROW_COUNT))
            .for_each(|(part, block)| part.push(block));
    }
    let is_incomplete: Vec<bool> = (parts.into_par_iter().zip(rows.par_chunks(BLOCK_ROW_COUNT)))
        .flat_map_iter(|(mut part, rows)| {
            outcome_set.correlate_rows(rows, &mut part);
            rows.iter().map(|row| has_missing(row))
        })
        .collect();

    let sizes: Vec<_> = outcome_set.targets.iter().map(Target::get_size).collect();
    let mut p = Matrix::zeros(r.row_count(), r.column_count());
    p.values_mut().par_chunks_mut(rows.len().max(1)).enumerate().for_each(|(outcome, p)| {
        TailSeries::new(sizes[outcome].1.max(1)).fill_p_values(r.row(outcome), p);
    });
    let stratum_count = adjustment.strata.map_or(1, |strata| BTreeSet::from_iter(strata).len());
    let mut result = Correlations { r, p, sizes, incomplete: BTreeMap::new(), kind, stratum_count };

    let incomplete = (0..rows.len()).into_par_iter().filter(|&feature| is_incomplete[feature]);
    let recomputed: Vec<_> = incomplete
        .map(|feature| (feature, outcome_set.correlate_incomplete(rows[feature])))
        .collect();
    for (feature, tests) in recomputed {
        for (outcome, &(r, (_, df))) in tests.iter().enumerate() {
            result.r[(outcome, feature)] = r;
            result.p[(outcome, feature)] = compute_p_value(r, df as f64).unwrap_or(f64::NAN);
        }
        result.incomplete.insert(feature, tests.into_iter().map(|(_, size)| size).collect());
    }
    result
}

/// One outcome's projection and residuals.
struct Target {
    projection: Projection,
    residuals: Result<Vec<f64>, Flag>,
}

impl Target {
    fn new(outcome: &[f64], members: Vec<usize>, by_rank: bool, adjustment: Adjustment) -> Self {
        let projection = Projection::new(adjustment, members, outcome.len(), by_rank);
        let order = by_rank.then(|| adjustment.sort_by_stratum(outcome));
        let residuals =
            projection.compute_df(1).and(projection.compute_scores(outcome, order.as_deref()));
        Self { projection, residuals }
    }

    fn get_size(&self) -> (usize, usize) {
        (self.projection.members.len(), self.projection.compute_df(1).unwrap_or(0))
    }

    fn correlate_feature(&self, feature: &[f64], order: Option<&[usize]>) -> f64 {
        match (&self.residuals, self.projection.compute_scores(feature, order)) {
            (Ok(outcome), Ok(feature)) => dot(outcome, &feature).clamp(-1.0, 1.0),
            _ => f64::NAN,
        }
    }
}

/// Eight outcomes of one observation: their residuals (0 if missing), and 1 where they are
/// observed.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Lanes([[f64; 8]; 2]);

struct OutcomeSet<'a> {
    outcomes: &'a Matrix,
    adjustment: Adjustment<'a>,
    /// Set only for Spearman's ρ.
    sorter: Option<SortingNetwork>,
    targets: Vec<Target>,
    /// The targets' residuals over all observations, with 0 for a missing value.
    residuals: Matrix,
    /// If any outcome has missing values: 1 for each observed value.
    observed: Option<Matrix>,
    lanes: Vec<Vec<Lanes>>,
}

impl<'a> OutcomeSet<'a> {
    fn new(outcomes: &'a Matrix, kind: Correlation, adjustment: Adjustment<'a>) -> Self {
        let (n, by_rank) = (outcomes.column_count(), kind == Correlation::Spearman);
        let build_target =
            |outcome| Target::new(outcome, list_observed(outcome), by_rank, adjustment);
        let targets: Vec<Target> = outcomes.rows().map(build_target).collect();
        let mut residuals = Matrix::zeros(targets.len(), n);
        let mut observed = residuals.clone();
        let mut lanes = vec![vec![Lanes::default(); n]; targets.len().div_ceil(8)];
        for (row, target) in targets.iter().enumerate() {
            for (index, &member) in target.projection.members.iter().enumerate() {
                let residual =
                    target.residuals.as_ref().map_or(f64::NAN, |residuals| residuals[index]);
                (residuals[(row, member)], observed[(row, member)]) = (residual, 1.0);
                let Lanes([lane_residuals, lane_observed]) = &mut lanes[row / 8][member];
                (lane_residuals[row % 8], lane_observed[row % 8]) = (residual, 1.0);
            }
        }
        let observed = has_missing(outcomes.values()).then_some(observed);
        let sorter = by_rank.then(|| SortingNetwork::new(n));
        Self { outcomes, adjustment, sorter, targets, residuals, observed, lanes }
    }

    fn correlate_incomplete(&self, feature: &[f64]) -> Vec<(f64, (usize, usize))> {
        let (values, order) = self.adjustment.prepare_feature(feature, self.sorter.is_some());
        let test_outcome = |outcome: &[f64]| {
            let mut members = list_observed(outcome);
            members.retain(|&member| !feature[member].is_nan());
            let target = Target::new(outcome, members, order.is_some(), self.adjustment);
            (target.correlate_feature(&values, order.as_deref()), target.get_size())
        };
        self.outcomes.rows().map(test_outcome).collect()
    }

    /// Fills `r[outcome][row]`, which is invalid for a row with missing values.
    fn correlate_rows(&self, rows: &[&[f64]], r: &mut [&mut [f64]]) {
        if !self.adjustment.is_none() {
            let prepare_row = |row| self.adjustment.prepare_feature(row, self.sorter.is_some());
            let features = Vec::from_iter(rows.iter().copied().map(prepare_row));
            for (target, r) in self.targets.iter().zip(r) {
                for ((row, order), r) in features.iter().zip(r.iter_mut()) {
                    *r = target.correlate_feature(row, order.as_deref());
                }
            }
        } else if let (Some(sorter), Some(_)) = (&self.sorter, &self.observed) {
            let mut column = 0;
            sorter.for_each_sorted(rows, |row, sorted| {
                let mut tie_sizes = Vec::with_capacity(row.len());
                sorted.for_each_tie(row, |tie| tie_sizes.push(tie.len()));
                for (lanes, r) in self.lanes.iter().zip(r.chunks_mut(8)) {
                    let coefficients =
                        dispatch!(crate::simd::get_level(), simd => compute_spearman_lanes(simd, lanes, sorted, &tie_sizes));
                    r.iter_mut()
                        .zip(coefficients)
                        .for_each(|(r, coefficient)| r[column] = coefficient.clamp(-1.0, 1.0));
                }
                column += 1;
            });
        } else {
            self.correlate_centred(self.centre_rows(rows), r);
        }
    }

    /// Returns the centred `rows`, or their centred ranks.
    fn centre_rows(&self, rows: &[&[f64]]) -> Matrix {
        let n = self.outcomes.column_count();
        let mut values = Vec::with_capacity(rows.len() * n);
        if let Some(sorter) = &self.sorter {
            sorter.for_each_sorted(rows, |row, sorted| {
                let start = values.len();
                values.resize(start + n, 0.0);
                let (ranks, mut offset) = (&mut values[start..], -(n as i64));
                sorted.for_each_tie(row, |tie| {
                    tie.iter().for_each(|&index| ranks[index] = (offset + tie.len() as i64) as f64);
                    offset += 2 * tie.len() as i64;
                });
            });
        } else {
            for row in rows {
                let mean = Moments::from_values(row).mean;
                values.extend(row.iter().map(|value| value - mean));
            }
        }
        Matrix::new(rows.len(), n, values)
    }

    fn correlate_centred(&self, mut centred: Matrix, r: &mut [&mut [f64]]) {
        let products = multiply_rows(&self.residuals, &centred);
        let Some(observed) = &self.observed else {
            let factors: Vec<f64> =
                centred.rows().map(|row| dot(row, row).sqrt().recip()).collect();
            for (r, products) in r.iter_mut().zip(products.rows()) {
                for (r, (product, factor)) in r.iter_mut().zip(products.iter().zip(&factors)) {
                    *r = (product * factor).clamp(-1.0, 1.0);
                }
            }
            return;
        };
        let sums = multiply_rows(observed, &centred);
        centred.values_mut().iter_mut().for_each(|value| *value *= *value);
        let squares = multiply_rows(observed, &centred);
        for (outcome, r) in r.iter_mut().enumerate() {
            let n = self.targets[outcome].get_size().0 as f64;
            for (row, r) in r.iter_mut().enumerate() {
                let cell = (outcome, row);
                let sum_of_squares = squares[cell] - sums[cell] * sums[cell] / n;
                let sum_of_squares = if sum_of_squares > ALIASING_TOLERANCE * squares[cell] {
                    sum_of_squares
                } else {
                    f64::NAN
                };
                *r = (products[cell] / sum_of_squares.sqrt()).clamp(-1.0, 1.0);
            }
        }
    }
}

/// Computes Spearman's ρ of one feature, whose ties have `tie_sizes`, with eight outcomes.
#[simd]
fn compute_spearman_lanes<S: Simd>(
    simd: S,
    lanes: &[Lanes],
    sorted: &SortedRow,
    tie_sizes: &[usize],
) -> [f64; 8] {
    let zero = f64x8::splat(simd, 0.0);
    let (mut n, mut product, mut tie_cubes, mut remaining) = (zero, zero, zero, sorted.order);
    for &size in tie_sizes {
        let (tie, tail) = remaining.split_at(size);
        let (mut sum, mut count) = (zero, zero);
        for &observation in tie {
            let Lanes([residuals, observed]) = &lanes[observation];
            sum += f64x8::load_array_ref(simd, residuals);
            count += f64x8::load_array_ref(simd, observed);
        }
        // The residuals sum to zero, so the ranks need no centring.
        product += (n + count * 0.5) * sum;
        tie_cubes += count * count * count;
        (n, remaining) = (n + count, tail);
    }
    let sum_of_squares = (n * n * n - tie_cubes) / 12.0;
    sum_of_squares.simd_gt(zero).select(product / sum_of_squares.sqrt(), zero + f64::NAN).to_array()
}
