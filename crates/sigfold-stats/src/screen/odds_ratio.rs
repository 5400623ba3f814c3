//! Exact inference on the common odds ratio of 2 × 2 tables, given their margins.
//!
//! The sum of the tables' first cells has a convolution of hypergeometric distributions, tilted by the
//! odds ratio. One table gives Fisher's test, and pairs give the exact McNemar test.

use super::{Association, CONFIDENCE_LEVEL, Flag};
use crate::{
    distribution::{Hypergeometric, Interval},
    root::find_root,
};

/// Probabilities within this relative tolerance are treated as equal.
const TIE_TOLERANCE: f64 = 1e-7;
const MAX_LOG_ODDS_RATIO: f64 = 40.0;

/// Computes the conditional maximum-likelihood log odds ratio, its exact interval, and the total
/// probability of the sums that are no more likely than the observed sum. Each table is
/// `[[a, b], [c, d]]`, with an odds ratio of ad / bc.
pub fn compute_exact_odds_ratio(tables: &[[[usize; 2]; 2]]) -> Result<Association, Flag> {
    let (mut log_masses, mut observed, mut n) = (vec![0.0], 0, 0);
    for &[[a, b], [c, d]] in tables {
        let null = Hypergeometric::new(a + b + c + d, a + b, a + c)
            .expect("the margins do not exceed the table total");
        let table_masses: Vec<f64> =
            null.support().map(|count| null.compute_log_mass(count)).collect();
        log_masses = convolve_logs(&log_masses, &table_masses);
        observed += a - null.support().start();
        n += a + b + c + d;
    }
    let max_sum = log_masses.len() - 1;
    if max_sum == 0 {
        return Err(Flag::Constant);
    }

    // The expectation of a function of the sum's excess over the observed sum.
    let compute_expectation = |log_ratio: f64, function: fn(f64) -> f64| {
        let tilted = log_masses.iter().enumerate().map(|(sum, log_mass)| {
            let excess = sum as f64 - observed as f64;
            (excess, log_mass + log_ratio * excess)
        });
        let max_log = tilted.clone().map(|term| term.1).fold(f64::NEG_INFINITY, f64::max);
        let (total, weighted) = tilted.fold((0.0, 0.0), |(total, weighted), (excess, log_mass)| {
            let mass = (log_mass - max_log).exp();
            (total + mass, weighted + mass * function(excess))
        });
        weighted / total
    };
    let solve_log_ratio = |function: fn(f64) -> f64, target: f64| {
        find_root(-MAX_LOG_ODDS_RATIO..=MAX_LOG_ODDS_RATIO, |log_ratio| {
            compute_expectation(log_ratio, function) - target
        })
    };
    let tail = (1.0 - CONFIDENCE_LEVEL) / 2.0;
    let (mut effect, mut interval) = (f64::NAN, Interval::UNBOUNDED);
    match observed {
        0 => effect = f64::NEG_INFINITY,
        _ => interval.low = solve_log_ratio(|excess| f64::from(excess >= 0.0), tail),
    }
    match max_sum - observed {
        0 => effect = f64::INFINITY,
        _ => interval.high = solve_log_ratio(|excess| f64::from(excess > 0.0), 1.0 - tail),
    }
    let mut standard_error = f64::INFINITY;
    if effect.is_nan() {
        effect = solve_log_ratio(|excess| excess, 0.0);
        standard_error = compute_expectation(effect, |excess| excess * excess).sqrt().recip();
    }
    let as_extreme = log_masses.iter().filter(|&&log| log <= log_masses[observed] + TIE_TOLERANCE);
    let p = as_extreme.map(|log_mass| log_mass.exp()).sum::<f64>().min(1.0);
    Ok(Association { n, effect, standard_error, interval, p })
}

/// Convolves two distributions on the log scale, since extreme tails would underflow.
fn convolve_logs(left: &[f64], right: &[f64]) -> Vec<f64> {
    let compute_log_mass = |sum: usize| {
        let indices = (sum + 1).saturating_sub(right.len())..=sum.min(left.len() - 1);
        let terms = indices.map(|index| left[index] + right[sum - index]);
        let max_log = terms.clone().fold(f64::NEG_INFINITY, f64::max);
        max_log + terms.map(|term| (term - max_log).exp()).sum::<f64>().ln()
    };
    (0..left.len() + right.len() - 1).map(compute_log_mass).collect()
}
