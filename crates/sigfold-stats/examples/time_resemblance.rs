//! Lineage scores of simulated data, for `scripts/benchmarks/lineage.py`.
//!
//! Usage: `time_resemblance WEIGHTS VALUES GENES read|calibrated|drawn`, where both files are
//! little-endian `f64`, with a row per gene and per patient. It prints each patient's up scores.

use rayon::prelude::*;
use sigfold_stats::similarity::{Ranking, Weights, compute_null_constants};

const PERMUTATION_COUNT: usize = 1000;

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let read_values = |path: &String| -> Vec<f64> {
        std::fs::read(path)
            .unwrap()
            .as_chunks()
            .0
            .iter()
            .map(|bytes| f64::from_le_bytes(*bytes))
            .collect()
    };
    let (weights, values, gene_count) =
        (read_values(&arguments[1]), read_values(&arguments[2]), arguments[3].parse().unwrap());
    let profile_count = weights.len() / gene_count;
    let weights = Weights::new([gene_count, profile_count], |gene, profile| {
        weights[gene * profile_count + profile]
    });
    if arguments[4] == "read" {
        return;
    }
    let rankings: Vec<Ranking> = values.par_chunks(gene_count).filter_map(Ranking::new).collect();
    let calibrated_constants = (arguments[4] == "calibrated").then(|| {
        compute_null_constants(&weights, &rankings.iter().collect::<Vec<_>>(), PERMUTATION_COUNT, 1)
    });
    let format_line = |ranking: &Ranking| {
        let [constants, _] = calibrated_constants
            .clone()
            .unwrap_or_else(|| compute_null_constants(&weights, &[ranking], PERMUTATION_COUNT, 1));
        let [raw, _] = ranking.compute_raw_scores(&weights);
        let scores = raw
            .iter()
            .zip(constants)
            .map(|(raw, constant)| (raw / constant / ranking.compute_concentration()).to_string());
        scores.collect::<Vec<_>>().join(" ")
    };
    println!("{}", rankings.par_iter().map(format_line).collect::<Vec<_>>().join("\n"));
}
