//! Defines a method outside the crate, and cross-validates it on simulated cohorts.
//!
//! `cargo run --example custom_method`

use sigfold_data::{Cohort, Outcome, RawExpression, ReadContext, Scale};
use sigfold_learn::{
    Result,
    learner::Solver,
    resampling::{CvScheme, Folds},
    training::TrainingSet,
    validation::{CrossValidator, Fitted, Method},
};
use sigfold_stats::{Matrix, metrics::Estimate, random, rank::sort_indices, simd::Moments};

/// Ridge regression on the most variable genes.
struct VariableGenes {
    gene_count: usize,
}

impl Method for VariableGenes {
    type Details = ();

    fn name(&self) -> &str {
        "variable-genes"
    }

    /// `training` holds one fold's samples, so the selection cannot use held-out ones.
    fn fit(&self, training: &TrainingSet) -> Result<Fitted> {
        let samples = training.list_sample_indices();
        let compute_negated_sd =
            |gene| -Moments::from_values(training.read_matrix(&[gene], &samples).row(0)).sd;
        let mut genes =
            sort_indices(&Vec::from_iter((0..training.genes().len()).map(compute_negated_sd)));
        genes.truncate(self.gene_count);
        genes.sort_unstable();
        Ok(Fitted::new(Solver::Ridge.fit_genes(training, Some(&genes))?.scorer))
    }
}

/// Simulates 200 samples. The response is `slope` times the first gene, whose SD is 2, plus noise of SD 1.
fn simulate_cohort(slope: f64) -> Result<Cohort> {
    let mut rng = random::create_stream(1, 0);
    let values = Matrix::from_fn(50, 200, |gene, _| {
        random::draw_normal(&mut rng) * if gene == 0 { 2.0 } else { 1.0 }
    });
    let response = Vec::from_iter(
        values.row(0).iter().map(|value| slope * value + random::draw_normal(&mut rng)),
    );
    let genes = (0..50).map(|index| format!("G{index:02}")).collect();
    let samples = (0..200).map(|index| format!("S{index}")).collect();
    let raw = RawExpression { name: "simulated".to_owned(), genes, samples, values };
    let outcomes = [Outcome::new_continuous("response", response)];
    Ok(Cohort::from_raw(raw, Scale::Centred, &outcomes, &mut ReadContext::default())?)
}

/// Returns the cross-validated Spearman correlation of the method.
fn estimate_performance(cohort: &Cohort) -> Result<Estimate> {
    let folds = Folds::new(CvScheme::DEFAULT, &cohort.design, 1)?;
    let (result, _) = CrossValidator::new(cohort, &folds).run(&VariableGenes { gene_count: 5 })?;
    let performance = result.held_out_evaluator().expect("there are folds").estimate_performance();
    Ok(performance.get_primary(0, 0).expect("the scores vary"))
}

fn main() -> Result<()> {
    for slope in [0.0, 0.5] {
        let Estimate { value, interval, .. } = estimate_performance(&simulate_cohort(slope)?)?;
        println!("slope {slope}: {value:.2} (95% CI {:.2} to {:.2})", interval.low, interval.high);
    }
    Ok(())
}

#[test]
fn the_interval_contains_the_true_correlation() -> Result<()> {
    // A slope of 0.5 gives r = 1/√2, and so ρ = (6/π)·asin(r/2) = 0.69.
    for (slope, expected) in [(0.0, 0.0), (0.5, 0.69)] {
        let interval = estimate_performance(&simulate_cohort(slope)?)?.interval;
        assert!((interval.low..=interval.high).contains(&expected), "{slope}: {interval:?}");
    }
    Ok(())
}
