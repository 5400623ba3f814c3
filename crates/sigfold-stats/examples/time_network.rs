//! Times network inference for scripts/benchmarks/network.py: ranking, the null distribution,
//! mutual information and pruning.
//!
//! The arguments are the sample count, the hub count, and a file of `f64` rows with the hubs first.

use std::{convert::Infallible, time::Instant};

use sigfold_stats::{
    Matrix,
    network::{Inference, InformationNull, RankedFeatures, Threshold},
};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, n, hub_count, genes_path] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("expected N HUBS GENES".into());
    };
    let (n, hubs, bytes) =
        (n.parse()?, Vec::from_iter(0..hub_count.parse()?), std::fs::read(genes_path)?);
    let values: Vec<f64> =
        bytes.as_chunks().0.iter().map(|&chunk| f64::from_le_bytes(chunk)).collect();
    let genes = Matrix::new(values.len() / n, n, values);
    let (mut min_seconds, mut first_row) = (f64::INFINITY, Vec::new());
    for _ in 0..5 {
        let start_time = Instant::now();
        let (ranked, null) = rayon::join(
            || RankedFeatures::new(&genes, &Vec::from_iter(0..n), 1),
            || InformationNull::new(n),
        );
        let (inference, threshold) =
            (Inference::new(ranked, false), Threshold::Information(null.find_threshold(1e-8)));
        std::hint::black_box(
            inference.infer_network(&hubs, threshold, 0.0, || Ok::<_, Infallible>(()))?,
        );
        min_seconds = min_seconds.min(start_time.elapsed().as_secs_f64());
        first_row = (0..genes.row_count())
            .map(|gene| inference.ranked().compute_information(0, gene))
            .collect();
    }
    println!(r#"{{"seconds": {min_seconds}, "answer": {first_row:?}}}"#);
    Ok(())
}
