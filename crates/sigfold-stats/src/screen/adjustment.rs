//! Adjustment of a variable for covariates and strata.

use std::ops::Range;

use super::{Flag, select_by_index};
use crate::{
    Matrix,
    rank::{compute_mid_ranks, iter_ties, sort_indices},
    regression::design::ALIASING_TOLERANCE,
    simd::{add_scaled, dot},
    summary::compute_mean,
};

/// The covariates and strata that a test adjusts for.
#[derive(Clone, Copy, Debug)]
pub struct Adjustment<'a> {
    /// A row for each covariate, without missing values.
    pub covariates: Option<&'a Matrix>,
    /// The stratum of each observation, numbered from 0.
    pub strata: Option<&'a [usize]>,
}

impl Adjustment<'_> {
    /// No covariates and no strata.
    pub const NONE: Self = Self { covariates: None, strata: None };

    /// Returns whether there are neither covariates nor strata.
    pub fn is_none(&self) -> bool {
        !self.has_covariates() && self.strata.is_none()
    }

    pub(super) fn has_covariates(&self) -> bool {
        self.covariates.is_some_and(|covariates| covariates.row_count() > 0)
    }

    pub(super) fn get_stratum(&self, observation: usize) -> usize {
        self.strata.map_or(0, |strata| strata[observation])
    }

    pub(super) fn select_covariates(&self, members: &[usize]) -> Matrix {
        self.covariates.map_or(Matrix::zeros(0, members.len()), |covariates| {
            covariates.select_columns(members)
        })
    }

    /// Sorts the observations by stratum and then by value, for [`Projection::compute_scores`].
    pub(super) fn sort_by_stratum(&self, values: &[f64]) -> Vec<usize> {
        let mut sorted = sort_indices(values);
        sorted.sort_by_key(|&observation| self.get_stratum(observation));
        sorted
    }
}

/// Least-squares residuals among some of the observations.
#[derive(Clone)]
pub(super) struct Projection {
    /// The observations, by stratum. Every vector here is in this order.
    pub members: Vec<usize>,
    pub strata: Vec<Range<usize>>,
    member_indices: Vec<Option<usize>>,
    /// Orthonormal, and centred in each stratum.
    basis: Vec<Vec<f64>>,
}

impl Projection {
    /// Creates the projection for `members` of `n` observations. `by_rank` ranks the covariates.
    pub fn new(adjustment: Adjustment, mut members: Vec<usize>, n: usize, by_rank: bool) -> Self {
        members.sort_by_key(|&member| adjustment.get_stratum(member));
        let mut member_indices = vec![None; n];
        members
            .iter()
            .enumerate()
            .for_each(|(index, &member)| member_indices[member] = Some(index));
        let mut strata: Vec<Range<usize>> = Vec::new();
        for stratum_members in
            members.chunk_by(|&a, &b| adjustment.get_stratum(a) == adjustment.get_stratum(b))
        {
            let start = strata.last().map_or(0, |last| last.end);
            strata.push(start..start + stratum_members.len());
        }
        let covariates = adjustment.select_covariates(&members);
        let mut projection = Self { members, strata, member_indices, basis: Vec::new() };
        projection.extend_basis(covariates.rows().map(|row| match by_rank {
            true => compute_mid_ranks(row),
            false => row.to_vec(),
        }));
        projection
    }

    /// Computes an orthonormal basis of the residuals of `rows` on the strata and covariates.
    pub fn compute_contrasts(&self, rows: impl IntoIterator<Item = Vec<f64>>) -> Vec<Vec<f64>> {
        let mut extended = self.clone();
        extended.extend_basis(rows);
        extended.basis.split_off(self.basis.len())
    }

    fn extend_basis(&mut self, rows: impl IntoIterator<Item = Vec<f64>>) {
        for row in rows {
            if let Ok(direction) = self.compute_unit_residuals(row) {
                self.basis.push(direction);
            }
        }
    }

    /// Computes the degrees of freedom left after fitting `term_count` more terms; an error if 0.
    pub fn compute_df(&self, term_count: usize) -> Result<usize, Flag> {
        let used_df = self.strata.len() + self.basis.len() + term_count;
        self.members.len().checked_sub(used_df).filter(|&df| df > 0).ok_or(Flag::TooFew)
    }

    /// Computes the unit residuals of the members' `values` or, given `order`, of their ranks.
    pub fn compute_scores(
        &self,
        values: &[f64],
        order: Option<&[usize]>,
    ) -> Result<Vec<f64>, Flag> {
        self.compute_unit_residuals(match order {
            Some(order) => self.compute_ranks(values, order),
            None => select_by_index(values, &self.members),
        })
    }

    /// Computes van Elteren's (1960) scores: mid-ranks within each stratum over its size plus one.
    fn compute_ranks(&self, values: &[f64], order: &[usize]) -> Vec<f64> {
        let mut sorted = order.to_vec();
        sorted.retain(|&observation| self.member_indices[observation].is_some());
        let mut ranks = vec![0.0; sorted.len()];
        for stratum in &self.strata {
            let (mut below_count, scale) = (0.0, (stratum.len() as f64 + 1.0).recip());
            for tie in iter_ties(&sorted[stratum.clone()], values) {
                let rank = (below_count + (tie.len() as f64 + 1.0) / 2.0) * scale;
                tie.iter()
                    .filter_map(|&member| self.member_indices[member])
                    .for_each(|index| ranks[index] = rank);
                below_count += tie.len() as f64;
            }
        }
        ranks
    }

    /// Computes the residuals of `values`, scaled to norm 1.
    pub fn compute_unit_residuals(&self, mut values: Vec<f64>) -> Result<Vec<f64>, Flag> {
        let factor = self.subtract_fit(&mut values)?.sqrt().recip();
        values.iter_mut().for_each(|value| *value *= factor);
        Ok(values)
    }

    /// Replaces `values` by their residuals, and returns the sum of their squares.
    pub fn subtract_fit(&self, values: &mut [f64]) -> Result<f64, Flag> {
        for stratum in &self.strata {
            let stratum_values = &mut values[stratum.clone()];
            let centre = compute_mean(stratum_values).unwrap_or(0.0);
            stratum_values.iter_mut().for_each(|value| *value -= centre);
        }
        let total = dot(values, values);
        for direction in &self.basis {
            let coefficient = dot(direction, values);
            add_scaled(values, -coefficient, direction);
        }
        let residual_squares = dot(values, values);
        if residual_squares.is_nan() || residual_squares <= ALIASING_TOLERANCE * total {
            return Err(Flag::Constant);
        }
        Ok(residual_squares)
    }
}

/// Yields an indicator row of zeros and ones for each label that occurs.
pub(super) fn iter_indicators(labels: &[usize]) -> impl Iterator<Item = Vec<f64>> {
    let levels: std::collections::BTreeSet<usize> = labels.iter().copied().collect();
    levels.into_iter().map(|level| labels.iter().map(|&label| f64::from(label == level)).collect())
}
