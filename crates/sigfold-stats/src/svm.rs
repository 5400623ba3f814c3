//! Support vector regression with a Gaussian kernel, by dual coordinate descent (Ho and Lin 2012).
//!
//! Features and response must be standardised. The settings are libsvm's defaults: a cost of 1, an
//! ε of 0.1, and a kernel `exp(−‖a − b‖²/p)`. The response's mean is used as the intercept.

use crate::{
    Matrix, linalg,
    simd::{add_scaled, dot},
};

const COST: f64 = 1.0;
const EPSILON: f64 = 0.1;
const TOLERANCE: f64 = 1e-3;
const MAX_SWEEPS: usize = 1000;

/// A fitted support vector regression. It holds its training observations.
#[derive(Clone, Debug)]
pub struct SupportVectorRegressor {
    observations: Matrix,
    squared_norms: Vec<f64>,
    weights: Vec<f64>,
}

impl SupportVectorRegressor {
    /// Fits the model. `features` has a row for each feature and no missing values.
    pub fn fit(features: &Matrix, response: &[f64]) -> Self {
        let (products, n) = (linalg::compute_column_gram(features), response.len());
        let squared_norms = (0..n).map(|index| products[(index, index)]).collect();
        let mut model =
            Self { observations: features.transpose(), squared_norms, weights: vec![0.0; n] };
        let kernel = Matrix::from_fn(n, n, |a, b| {
            model.compute_kernel(a, model.squared_norms[b], products[(a, b)])
        });
        let mut residuals = response.to_vec();
        for _ in 0..MAX_SWEEPS {
            let mut max_step = 0.0f64;
            for (index, weight) in model.weights.iter_mut().enumerate() {
                let unshrunk = residuals[index] + *weight;
                let step = (unshrunk.abs() - EPSILON).clamp(0.0, COST).copysign(unshrunk) - *weight;
                if step != 0.0 {
                    add_scaled(&mut residuals, -step, kernel.row(index));
                    (*weight, max_step) = (*weight + step, max_step.max(step.abs()));
                }
            }
            if max_step < TOLERANCE {
                break;
            }
        }
        model
    }

    /// Predicts the response of one observation.
    pub fn predict(&self, values: &[f64]) -> f64 {
        let squared_norm = dot(values, values);
        let compute_term = |index: usize| {
            self.weights[index]
                * self.compute_kernel(
                    index,
                    squared_norm,
                    dot(self.observations.row(index), values),
                )
        };
        (0..self.weights.len()).map(compute_term).sum()
    }

    fn compute_kernel(&self, observation: usize, squared_norm: f64, product: f64) -> f64 {
        let distance = self.squared_norms[observation] + squared_norm - 2.0 * product;
        libm::exp(-distance / self.observations.column_count().max(1) as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random;

    #[test]
    fn the_solution_meets_the_conditions_of_optimality() {
        let mut rng = random::create_stream(1, 0);
        let features =
            Matrix::new(3, 80, (0..240).map(|_| random::draw_normal(&mut rng)).collect());
        let response: Vec<f64> = (0..80)
            .map(|index| features[(0, index)].sin() + 0.3 * random::draw_normal(&mut rng))
            .collect();
        let model = SupportVectorRegressor::fit(&features, &response);
        for (index, weight) in model.weights.iter().enumerate() {
            let excess = (response[index] - model.predict(&features.column(index))).abs() - EPSILON;
            // Inside the ε-tube an observation has weight 0, and outside it the full cost.
            assert!(excess > -0.01 || weight.abs() < 1e-12, "{excess} {weight}");
            assert!(excess < 0.01 || (weight.abs() - COST).abs() < 1e-12, "{excess} {weight}");
        }
    }
}
