//! Batch removal by a linear model, as limma's `removeBatchEffect`, or by parametric ComBat
//! (Johnson, Li and Rabinovic, 2007).
//!
//! Both need only each batch's mean and variance of a variable after adjusting for covariates, so
//! fitting is one pass over the data and the result is a factor and a shift for each batch.

use rayon::prelude::*;

use crate::{
    Matrix, linalg,
    simd::{self, Moments},
    summary,
};

/// ComBat stops when no estimate changes by more than this proportion, as in sva.
const TOLERANCE: f64 = 1e-4;

/// For each variable and batch, the map `x·factor + shift` of the covariate-adjusted value `x`.
#[derive(Clone, Debug)]
pub struct Correction {
    /// Variables × batches.
    pub factors: Matrix,
    /// Variables × batches.
    pub shifts: Matrix,
    slopes: Matrix,
}

/// Each variable's slopes on the covariates, and the moments of its residuals in each batch.
pub struct BatchStatistics {
    sizes: Vec<usize>,
    variables: Vec<(Vec<f64>, Vec<Moments>)>,
}

impl BatchStatistics {
    /// `members` lists each batch's observations, and `covariates` has a row for each covariate
    /// whose effect is preserved. Returns `None` if a covariate is confounded with the batches.
    pub fn new(data: &Matrix, members: &[Vec<usize>], covariates: &Matrix) -> Option<Self> {
        let zeros = vec![0.0; data.column_count()];
        fit_slopes(&zeros, members, covariates)?;
        let summarise_row = |residuals: &mut Vec<f64>, row: usize| {
            let values = data.row(row);
            let slopes =
                fit_slopes(values, members, covariates)
                    .unwrap_or(vec![0.0; covariates.row_count()]);
            let compute_moments = |members: &Vec<usize>| {
                residuals.clear();
                residuals.extend(members.iter().map(|&index| values[index]));
                for (slope, covariate) in slopes.iter().zip(covariates.rows()) {
                    residuals
                        .iter_mut()
                        .zip(members)
                        .for_each(|(value, &index)| *value -= slope * covariate[index]);
                }
                Moments::from_values(residuals)
            };
            let moments = members.iter().map(compute_moments).collect();
            (slopes, moments)
        };
        let variables =
            (0..data.row_count()).into_par_iter().map_init(Vec::new, summarise_row).collect();
        Some(Self { sizes: members.iter().map(Vec::len).collect(), variables })
    }

    fn make_identity_correction(&self) -> Correction {
        let (n, batch_count) = (self.variables.len(), self.sizes.len());
        let slope_count = self.variables.first().map_or(0, |variable| variable.0.len());
        let slopes =
            Matrix::from_rows(slope_count, self.variables.iter().map(|variable| &variable.0));
        Correction {
            factors: Matrix::from_fn(n, batch_count, |_, _| 1.0),
            shifts: Matrix::zeros(n, batch_count),
            slopes,
        }
    }

    /// Fits a correction that shifts each batch to the unweighted mean of the batch means.
    pub fn fit_mean_shift(&self) -> Correction {
        let mut correction = self.make_identity_correction();
        for (row, (_, moments)) in self.variables.iter().enumerate() {
            let iter_nonempty =
                || moments.iter().enumerate().filter(|(_, batch_moments)| batch_moments.n > 0);
            let target = iter_nonempty().map(|(_, batch_moments)| batch_moments.mean).sum::<f64>()
                / iter_nonempty().count() as f64;
            iter_nonempty().for_each(|(batch, batch_moments)| {
                correction.shifts[(row, batch)] = target - batch_moments.mean
            });
        }
        correction
    }

    /// Fits ComBat, and counts the variables left uncorrected because they have no variance in some
    /// batch. With a batch of one observation only the means are corrected.
    pub fn fit_combat(&self) -> (Correction, usize) {
        let mut correction = self.make_identity_correction();
        let is_mean_only = self.sizes.contains(&1);
        let has_variance = |row: &usize| {
            self.variables[*row].1.iter().zip(&self.sizes).all(|(batch_moments, &size)| {
                batch_moments.sd > 0.0 || (size == 1 && batch_moments.n == 1)
            })
        };
        let rows: Vec<usize> = (0..self.variables.len()).filter(has_variance).collect();
        let sample_count: usize = self.sizes.iter().sum();
        let count_observed = |row: usize| {
            self.variables[row].1.iter().map(|batch_moments| batch_moments.n).sum::<usize>()
        };
        let has_missing = rows.iter().any(|&row| count_observed(row) < sample_count);
        let pool_moments = |&row: &usize| {
            let moments = &self.variables[row].1;
            let mean: f64 = moments
                .iter()
                .zip(&self.sizes)
                .map(|(batch_moments, &size)| batch_moments.mean * size as f64)
                .sum();
            let sum_of_squares: f64 = moments
                .iter()
                .map(|batch_moments| {
                    batch_moments.sd * batch_moments.sd * (batch_moments.n - 1) as f64
                })
                .sum();
            (
                mean / sample_count as f64,
                (sum_of_squares / (count_observed(row) - usize::from(has_missing)) as f64).sqrt(),
            )
        };
        let pooled: Vec<(f64, f64)> = rows.iter().map(pool_moments).collect();
        for batch in 0..self.sizes.len() {
            let standardise_effect = |(&row, &(mean, sd)): (&usize, &(f64, f64))| {
                let batch_moments = self.variables[row].1[batch];
                BatchEffect {
                    n: batch_moments.n as f64,
                    location: (batch_moments.mean - mean) / sd,
                    variance: (batch_moments.sd / sd).powi(2),
                }
            };
            let effects = shrink_effects(
                &rows.iter().zip(&pooled).map(standardise_effect).collect::<Vec<_>>(),
                is_mean_only,
            );
            for ((&row, (mean, sd)), effect) in rows.iter().zip(&pooled).zip(effects) {
                let factor = effect.variance.sqrt().recip();
                let shift = mean - factor * (mean + effect.location * sd);
                if shift.is_finite() {
                    (correction.factors[(row, batch)], correction.shifts[(row, batch)]) =
                        (factor, shift);
                }
            }
        }
        (correction, self.variables.len() - rows.len())
    }
}

/// One batch's effect on one standardised variable.
#[derive(Clone, Copy)]
struct BatchEffect {
    n: f64,
    location: f64,
    variance: f64,
}

/// Computes the posterior effects under normal and inverse gamma priors, both fitted by moments.
fn shrink_effects(observed: &[BatchEffect], is_mean_only: bool) -> Vec<BatchEffect> {
    let fit_prior = |get_parameter: fn(&BatchEffect) -> f64| {
        let values: Vec<f64> = observed.iter().map(get_parameter).collect();
        summary::compute_mean(&values)
            .zip(summary::compute_variance(&values).filter(|&variance| variance > 0.0))
    };
    let Some((prior_mean, prior_variance)) = fit_prior(|estimate| estimate.location) else {
        return observed.to_vec();
    };
    if is_mean_only {
        return observed
            .iter()
            .map(|estimate| BatchEffect {
                location: (prior_variance * estimate.location + prior_mean)
                    / (prior_variance + 1.0),
                variance: 1.0,
                ..*estimate
            })
            .collect();
    }
    let Some((mean, variance)) = fit_prior(|estimate| estimate.variance) else {
        return observed.to_vec();
    };
    let (shape, scale) = (2.0 + mean * mean / variance, mean + mean.powi(3) / variance);
    let mut effects = observed.to_vec();
    for _ in 0..1000 {
        let mut change = 0.0f64;
        for (effect, estimate) in effects.iter_mut().zip(observed) {
            let location = (prior_variance * estimate.n * estimate.location
                + effect.variance * prior_mean)
                / (prior_variance * estimate.n + effect.variance);
            let sum_of_squares = (estimate.n - 1.0) * estimate.variance
                + estimate.n * (estimate.location - location).powi(2);
            let variance = (sum_of_squares / 2.0 + scale) / (estimate.n / 2.0 + shape - 1.0);
            change = change
                .max((location - effect.location).abs() / effect.location)
                .max((variance / effect.variance - 1.0).abs());
            (effect.location, effect.variance) = (location, variance);
        }
        if change <= TOLERANCE {
            break;
        }
    }
    effects
}

/// Fits least squares on the covariates within batches, over the non-missing values.
fn fit_slopes(values: &[f64], members: &[Vec<usize>], covariates: &Matrix) -> Option<Vec<f64>> {
    if covariates.row_count() == 0 {
        return Some(Vec::new());
    }
    let mut centred = Matrix::zeros(covariates.row_count(), values.len());
    for members in members {
        let iter_observed = || members.iter().copied().filter(|&index| !values[index].is_nan());
        for (row, covariate) in covariates.rows().enumerate() {
            let mean = iter_observed().map(|index| covariate[index]).sum::<f64>()
                / iter_observed().count() as f64;
            iter_observed().for_each(|index| centred[(row, index)] = covariate[index] - mean);
        }
    }
    let mut gram = linalg::compute_row_gram(&centred);
    let compute_product = |row: &[f64]| {
        row.iter().zip(values).filter(|pair| *pair.0 != 0.0).map(|(a, b)| a * b).sum()
    };
    let products: Vec<f64> = centred.rows().map(compute_product).collect();
    let solution = linalg::solve_cholesky(&gram, &products)?;
    // Rounding can make a singular matrix appear positive definite.
    (0..gram.row_count()).for_each(|index| {
        gram[(index, index)] -= 1e-10 * simd::dot(covariates.row(index), covariates.row(index))
    });
    linalg::solve_cholesky(&gram, &products).and(Some(solution))
}

impl Correction {
    /// Corrects variables × observations in place, given each observation's batch.
    pub fn apply(&self, data: &mut Matrix, batches: &[usize], covariates: &Matrix) {
        data.values_mut().par_chunks_mut(batches.len().max(1)).enumerate().for_each(
            |(row, values)| {
                let (factors, shifts) = (self.factors.row(row), self.shifts.row(row));
                values
                    .iter_mut()
                    .zip(batches)
                    .for_each(|(value, &batch)| *value = *value * factors[batch] + shifts[batch]);
                for (slope, covariate) in self.slopes.row(row).iter().zip(covariates.rows()) {
                    for ((value, &batch), covariate_value) in
                        values.iter_mut().zip(batches).zip(covariate)
                    {
                        *value += (1.0 - factors[batch]) * slope * covariate_value;
                    }
                }
            },
        );
    }
}
