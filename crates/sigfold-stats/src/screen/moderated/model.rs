//! Weighted least squares of one feature on strata, covariates and two groups.
//!
//! Strata are removed by centring and not by indicator columns, so that paired designs add no cost.

use crate::{
    regression::design::ALIASING_TOLERANCE,
    screen::{Adjustment, Flag, has_missing},
    simd::{add_scaled, dot},
};

/// The group coefficient of one feature, before moderation.
#[derive(Clone, Copy)]
pub struct Estimate {
    pub n: usize,
    pub difference: f64,
    /// The variance of `difference` over the residual variance.
    pub unscaled_variance: f64,
    pub residual_variance: f64,
    pub df: usize,
}

pub struct Fit {
    pub estimate: Estimate,
    /// The residuals, multiplied by the square roots of the weights.
    pub residuals: Vec<f64>,
}

pub struct GeneModel<'a> {
    /// 1 for a positive.
    groups: Vec<f64>,
    adjustment: Adjustment<'a>,
    /// The basis for all rows without weights and missing values.
    unweighted: Result<Basis<'a>, Flag>,
}

impl<'a> GeneModel<'a> {
    pub fn new(positive: &[bool], adjustment: Adjustment<'a>) -> Self {
        let groups: Vec<f64> = positive.iter().map(|&class| f64::from(class)).collect();
        let unweighted = Basis::new(&groups, adjustment, vec![1.0; groups.len()]);
        Self { groups, adjustment, unweighted }
    }

    /// Fits one feature. A missing value has weight 0.
    pub fn fit(&self, values: &[f64], weights: Option<Vec<f64>>) -> Result<Fit, Flag> {
        assert_eq!(values.len(), self.groups.len(), "each observation must have a group");
        if weights.is_none() && !has_missing(values) {
            return self.unweighted.as_ref().map_err(|&flag| flag)?.fit(values.to_vec());
        }
        let mut weights = weights.unwrap_or_else(|| vec![1.0; values.len()]);
        let mut values = values.to_vec();
        for (value, weight) in values.iter_mut().zip(&mut weights) {
            if value.is_nan() {
                (*value, *weight) = (0.0, 0.0);
            }
        }
        Basis::new(&self.groups, self.adjustment, weights)?.fit(values)
    }
}

/// The design under one set of weights.
struct Basis<'a> {
    strata: Option<&'a [usize]>,
    weights: Vec<f64>,
    root_weights: Vec<f64>,
    stratum_weights: Vec<f64>,
    /// Orthonormal: the covariates that are not aliased, and last the groups.
    directions: Vec<Vec<f64>>,
    /// The norm of the group indicator's residuals.
    group_norm: f64,
    n: usize,
    df: usize,
}

impl<'a> Basis<'a> {
    fn new(groups: &[f64], adjustment: Adjustment<'a>, weights: Vec<f64>) -> Result<Self, Flag> {
        let iter_used = || groups.iter().zip(&weights).filter(|(_, weight)| **weight > 0.0);
        let (n, positive_count) =
            (iter_used().count(), iter_used().filter(|pair| *pair.0 > 0.0).count());
        if positive_count.min(n - positive_count) < 2 {
            return Err(Flag::TooFew);
        }
        let mut basis = Self {
            strata: adjustment.strata,
            root_weights: weights.iter().map(|weight| weight.sqrt()).collect(),
            weights,
            stratum_weights: Vec::new(),
            directions: Vec::new(),
            group_norm: 0.0,
            n,
            df: 0,
        };
        basis.stratum_weights = basis.sum_by_stratum(&vec![1.0; groups.len()]);
        for covariate in adjustment.covariates.iter().flat_map(|covariates| covariates.rows()) {
            basis.push_direction(covariate);
        }
        basis.group_norm = basis.push_direction(groups).ok_or(Flag::Constant)?;
        let stratum_count = basis.stratum_weights.iter().filter(|&&weight| weight > 0.0).count();
        basis.df = n.saturating_sub(stratum_count + basis.directions.len());
        if basis.df == 0 { Err(Flag::TooFew) } else { Ok(basis) }
    }

    fn sum_by_stratum(&self, values: &[f64]) -> Vec<f64> {
        let Some(strata) = self.strata else { return vec![dot(&self.weights, values)] };
        let mut sums = vec![0.0; strata.iter().max().map_or(0, |last| last + 1)];
        for ((&stratum, weight), value) in strata.iter().zip(&self.weights).zip(values) {
            sums[stratum] += weight * value;
        }
        sums
    }

    /// Centres within strata and multiplies by the root weights. Returns the sum of squares, or
    /// `None` if that is only rounding error.
    fn centre_values(&self, values: &mut [f64]) -> Option<f64> {
        let mut means = self.sum_by_stratum(values);
        let mut removed_squares = 0.0;
        for (mean, weight) in means.iter_mut().zip(&self.stratum_weights) {
            *mean /= weight.max(f64::MIN_POSITIVE);
            removed_squares += *mean * *mean * weight;
        }
        for (index, (value, root)) in values.iter_mut().zip(&self.root_weights).enumerate() {
            *value = (*value - means[self.strata.map_or(0, |strata| strata[index])]) * root;
        }
        Some(dot(values, values)).filter(|&squares| squares > 1e-26 * removed_squares)
    }

    /// Removes each direction in turn, and returns the coefficient of the last.
    fn remove_directions(&self, values: &mut [f64]) -> f64 {
        self.directions.iter().fold(0.0, |_, direction| {
            let coefficient = dot(direction, values);
            add_scaled(values, -coefficient, direction);
            coefficient
        })
    }

    /// Appends the direction of `term` and returns the norm of its residuals; `None` if it is
    /// aliased.
    fn push_direction(&mut self, term: &[f64]) -> Option<f64> {
        let mut direction = term.to_vec();
        let total = self.centre_values(&mut direction)?;
        self.remove_directions(&mut direction);
        let norm = Some(dot(&direction, &direction))
            .filter(|&residual_squares| residual_squares > ALIASING_TOLERANCE * total)?
            .sqrt();
        direction.iter_mut().for_each(|value| *value /= norm);
        self.directions.push(direction);
        Some(norm)
    }

    fn fit(&self, mut residuals: Vec<f64>) -> Result<Fit, Flag> {
        self.centre_values(&mut residuals).ok_or(Flag::Constant)?;
        let estimate = Estimate {
            n: self.n,
            difference: self.remove_directions(&mut residuals) / self.group_norm,
            unscaled_variance: self.group_norm.powi(-2),
            residual_variance: dot(&residuals, &residuals) / self.df as f64,
            df: self.df,
        };
        Ok(Fit { estimate, residuals })
    }
}
