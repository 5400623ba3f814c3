//! Saddlepoint approximations to the permutation distribution of a sum of scores.
//!
//! Normal approximations fail in the extreme tail of a sum with few terms. With w the signed root
//! of the likelihood ratio of an exponential tilt and u its Wald statistic, the tail is Φ(−w −
//! ln(u/w)/w) (Barndorff-Nielsen, 1986). Chernoff's bound exp(−w²/2) caps it, and replaces it at
//! the largest possible sum, where no tilt exists. Scores have mean 0 in each stratum and an SD of
//! about 1.

use std::ops::Range;

use statrs::function::factorial::ln_binomial;

use crate::{
    Matrix,
    distribution::compute_normal_sf,
    rank::sort_indices,
    regression::{
        Convergence,
        newton::{Evaluation, maximise_likelihood},
    },
    simd::dot,
    summary::compute_median,
};

/// The number of terms of a weighted sum that are treated exactly; the rest are taken as normal.
const EXACT_TERM_COUNT: usize = 25;

/// Computes the two-sided p-value of the sum of `scores` over a subset, against subsets of equal
/// size in each stratum (Skovgaard, 1987). The tilt is a logistic regression of membership on the
/// scores.
pub fn compute_subset_p(scores: &[f64], is_member: &[bool], strata: &[Range<usize>]) -> f64 {
    let count_members = |stratum: &Range<usize>| {
        is_member[stratum.clone()].iter().filter(|&&is_member| is_member).count()
    };
    let mixed_strata: Vec<&Range<usize>> = strata
        .iter()
        .filter(|stratum| (1..stratum.len()).contains(&count_members(stratum)))
        .collect();
    // The parameters are an intercept for each stratum, and last the slope.
    let slope_index = mixed_strata.len();
    let evaluate_likelihood = |parameters: &[f64]| {
        let (mut log_likelihood, mut score) = (0.0, vec![0.0; slope_index + 1]);
        let mut information = Matrix::zeros(slope_index + 1, slope_index + 1);
        for (term, &stratum) in mixed_strata.iter().enumerate() {
            for (&x, &is_member) in scores[stratum.clone()].iter().zip(&is_member[stratum.clone()])
            {
                let log_odds = parameters[term] + parameters[slope_index] * x;
                let [log_probability, residual, variance] =
                    crate::regression::evaluate_observation(log_odds, is_member);
                log_likelihood += log_probability;
                score[term] += residual;
                score[slope_index] += residual * x;
                information[(term, term)] += variance;
                information[(term, slope_index)] += variance * x;
                information[(slope_index, slope_index)] += variance * x * x;
            }
            information[(slope_index, term)] = information[(term, slope_index)];
        }
        Evaluation { log_likelihood, score, information }
    };

    let (mut start, mut log_subset_count) = (Vec::new(), 0.0);
    for &stratum in &mixed_strata {
        let (size, member_count) = (stratum.len(), count_members(stratum));
        start.push((member_count as f64 / (size - member_count) as f64).ln());
        log_subset_count += ln_binomial(size as u64, member_count as u64);
    }
    start.push(0.0);
    let null = evaluate_likelihood(&start);
    let solution = maximise_likelihood(start, scores.len() as f64, evaluate_likelihood);
    let tilted = evaluate_likelihood(&solution.estimates).information;
    let intercept_ratio: f64 = (0..slope_index)
        .map(|term| tilted[(term, term)] / null.information[(term, term)])
        .product();
    let wald = solution.estimates[slope_index].abs()
        * (intercept_ratio / solution.covariance.matrix[(slope_index, slope_index)]).sqrt();
    let log_ratio = solution.log_likelihood - null.log_likelihood;
    // Chernoff's bound, over the probability of these subset sizes under the null.
    let bound = (-solution.log_likelihood - log_subset_count).exp();
    let tail = approximate_tail(log_ratio, wald, solution.convergence).min(bound);
    (2.0 * tail.max((-log_subset_count).exp())).min(1.0)
}

/// Computes the two-sided p-value of Σ weight × score, against scores drawn with replacement from
/// each stratum (Bi et al., 2020). It is slightly conservative if a few weights dominate.
pub fn compute_weighted_sum_p(scores: &[f64], weights: &[f64], strata: &[Range<usize>]) -> f64 {
    // A shift of a stratum's weights changes no permuted sum, and this one makes most weights small.
    let mut terms: Vec<(f64, &[f64], f64)> = Vec::with_capacity(weights.len());
    for stratum in strata {
        let (weights, scores) = (&weights[stratum.clone()], &scores[stratum.clone()]);
        let centre = compute_median(weights).unwrap_or_default();
        let variance = dot(scores, scores) / scores.len() as f64;
        terms.extend(weights.iter().map(|weight| (weight - centre, scores, variance)));
    }
    let by_magnitude = sort_indices(&terms.iter().map(|term| -term.0.abs()).collect::<Vec<_>>());
    let (largest, others) = by_magnitude.split_at(EXACT_TERM_COUNT.min(terms.len()));
    let normal_variance: f64 =
        others.iter().map(|&index| terms[index].0.powi(2) * terms[index].2).sum();
    let observed = dot(scores, weights);

    // The tilt t maximises t × observed − K(t), where K is the cumulant generating function.
    let solution = maximise_likelihood(vec![0.0], 1.0, |parameters| {
        let tilt = parameters[0];
        let mut cumulants = [tilt * tilt / 2.0, tilt, 1.0].map(|factor| factor * normal_variance);
        for (weight, scores, _) in largest.iter().map(|&index| terms[index]) {
            let [log_mean, mean, variance] = compute_cumulants(scores, tilt * weight);
            cumulants[0] += log_mean;
            cumulants[1] += mean * weight;
            cumulants[2] += variance * weight * weight;
        }
        Evaluation {
            log_likelihood: tilt * observed - cumulants[0],
            score: vec![observed - cumulants[1]],
            information: Matrix::new(1, 1, vec![cumulants[2]]),
        }
    });
    let wald = solution.estimates[0].abs() / solution.covariance.matrix[(0, 0)].sqrt();
    let tail = approximate_tail(solution.log_likelihood, wald, solution.convergence);
    (2.0 * tail.min((-solution.log_likelihood).exp())).min(1.0)
}

/// Computes the cumulant generating function of a draw from `scores` at `tilt`, and two
/// derivatives.
fn compute_cumulants(scores: &[f64], tilt: f64) -> [f64; 3] {
    let max_exponent = scores.iter().map(|score| tilt * score).fold(f64::NEG_INFINITY, f64::max);
    let [mut total, mut sum, mut squares] = [0.0; 3];
    for score in scores {
        let weight = (tilt * score - max_exponent).exp();
        total += weight;
        sum += weight * score;
        squares += weight * score * score;
    }
    let mean = sum / total;
    [max_exponent + (total / scores.len() as f64).ln(), mean, squares / total - mean * mean]
}

/// Approximates the smaller tail; 1 where the approximation does not apply.
fn approximate_tail(log_likelihood_ratio: f64, wald: f64, convergence: Convergence) -> f64 {
    let root = (2.0 * log_likelihood_ratio).sqrt();
    let is_regular = convergence == Convergence::Converged && root > 1e-3 && wald.is_normal();
    if is_regular { compute_normal_sf(root + (wald / root).ln() / root) } else { 1.0 }
}
