//! Times the fits of a drug panel for scripts/benchmarks/merge.py.
//!
//! The arguments are `merge` or `net`, the number of samples, and three files of `f64` rows:
//! standardised genes, responses, and prior features × genes.

use std::time::Instant;

use sigfold_stats::{
    Matrix,
    panel::{
        ResponseMatrix,
        merge::{Priors, SufficientStatistics},
    },
    penalised::{Problem, Response},
};

fn read_matrix(path: &str, column_count: usize) -> std::io::Result<Matrix> {
    let bytes = std::fs::read(path)?;
    let values: Vec<f64> =
        bytes.as_chunks().0.iter().map(|&chunk| f64::from_le_bytes(chunk)).collect();
    Ok(Matrix::new(values.len() / column_count, column_count, values))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, kind, n, genes, responses, features] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("expected KIND N GENES RESPONSES FEATURES".into());
    };
    let n = n.parse()?;
    let (genes, responses) = (read_matrix(genes, n)?, read_matrix(responses, n)?);
    let features = read_matrix(features, genes.row_count())?;
    let fit_merge = || {
        let statistics = SufficientStatistics::new(&genes, &ResponseMatrix::new(&responses));
        statistics.fit(&Priors::new(features.clone()), 20.0).weights
    };
    let fit_net = |response: &[f64]| {
        let problem = Problem {
            feature_count: genes.row_count(),
            read_feature: &|row, values| values.copy_from_slice(genes.row(row)),
            covariates: &Matrix::zeros(0, n),
            response: Response::Continuous(response),
        };
        let curve = problem.tune_elastic_net(0.5, &(0..n).collect::<Vec<_>>()).curve;
        curve.iter().fold(f64::INFINITY, |min_loss, point| min_loss.min(point.1))
    };
    let (mut min_seconds, mut answer) = (f64::INFINITY, Vec::new());
    for _ in 0..if kind == "merge" { 50 } else { 1 } {
        let start_time = Instant::now();
        answer =
            if kind == "merge" { fit_merge() } else { responses.rows().map(fit_net).collect() };
        min_seconds = min_seconds.min(start_time.elapsed().as_secs_f64());
    }
    println!(r#"{{"seconds": {min_seconds}, "answer": {answer:?}}}"#);
    Ok(())
}
