//! The scores of one new column, with the loadings fixed.
//!
//! The problem is convex. Sweeps reach its minimum too, but take thousands of passes over the rows
//! when factors are similar; Newton steps on all factors at once take about ten.

use crate::{
    Matrix,
    simd::{add_scaled, dot},
};

const TOLERANCE: f64 = 1e-10;
const MAX_STEPS: usize = 300;
const MAX_INNER_SWEEPS: usize = 2000;
/// If no fitted value decreases by more than this proportion, the curvature less than doubles along
/// a step, which therefore lowers the loss.
const MAX_DECREASE: f64 = 0.25;

/// Computes the non-negative weights of `factors` (each as long as `values`) that minimise the
/// loss. NaN is a missing value, and a value on which no factor loads is ignored.
pub fn project(factors: &[Vec<f64>], values: &[f64]) -> Vec<f64> {
    let is_used =
        |index: usize| !values[index].is_nan() && factors.iter().any(|row| row[index] > 0.0);
    let used: Vec<usize> = (0..values.len()).filter(|&index| is_used(index)).collect();
    let basis = Matrix::from_fn(factors.len(), used.len(), |c, index| factors[c][used[index]]);
    let a: Vec<f64> = used.iter().map(|&index| values[index]).collect();
    let sums: Vec<f64> = basis.rows().map(|row| row.iter().sum()).collect();
    let initial_weight = a.iter().sum::<f64>() / sums.iter().sum::<f64>();
    let mut x: Vec<f64> =
        sums.iter().map(|&sum| if sum > 0.0 { initial_weight } else { 0.0 }).collect();
    let combine_factors = |weights: &[f64]| {
        let mut total = vec![0.0; a.len()];
        basis.rows().zip(weights).for_each(|(row, &weight)| add_scaled(&mut total, weight, row));
        total
    };
    for _ in 0..MAX_STEPS {
        let invert_fitted = |(&a, fitted): (&f64, f64)| if a > 0.0 { fitted.recip() } else { 0.0 };
        let inverses: Vec<f64> = a.iter().zip(combine_factors(&x)).map(invert_fitted).collect();
        let ratios = multiply_elementwise(&a, &inverses);
        let curvatures = multiply_elementwise(&ratios, &inverses);
        let slopes = basis.rows().zip(&sums).map(|(row, sum)| dot(row, &ratios) - sum);
        let hessian = basis.rows().map(|row| {
            let weighted = multiply_elementwise(row, &curvatures);
            basis.rows().map(|other| dot(other, &weighted)).collect::<Vec<_>>()
        });
        let step = compute_newton_step(&x, slopes.collect(), &Matrix::from_rows(x.len(), hessian));
        let changes = multiply_elementwise(&combine_factors(&step), &inverses);
        let decrease = changes.into_iter().fold(MAX_DECREASE, |max, change| max.max(-change));
        x.iter_mut()
            .zip(&step)
            .for_each(|(x, step)| *x = (*x + MAX_DECREASE / decrease * step).max(0.0));
        if step.iter().all(|step| step.abs() <= TOLERANCE * initial_weight) {
            break;
        }
    }
    x
}

fn multiply_elementwise(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a * b).collect()
}

/// Finds by coordinate descent the step that minimises the quadratic model with `x` non-negative.
fn compute_newton_step(x: &[f64], mut slopes: Vec<f64>, hessian: &Matrix) -> Vec<f64> {
    let mut step = vec![0.0; x.len()];
    for _ in 0..MAX_INNER_SWEEPS {
        let mut is_converged = true;
        for c in 0..x.len() {
            // Without curvature the factor explains only zeros, and the quotient is −∞ or NaN.
            let next = (step[c] + slopes[c] / hessian[(c, c)]).max(-x[c]);
            add_scaled(&mut slopes, step[c] - next, hessian.row(c));
            is_converged &= (next - step[c]).abs() <= 1e-5 * next.abs();
            step[c] = next;
        }
        if is_converged {
            break;
        }
    }
    step
}
