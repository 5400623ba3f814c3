//! The sigfold side of `scripts/benchmarks/nmf.py`.
//!
//! The arguments are a file of unlabelled numbers, the number of leading rows that are targets, and
//! a task. Prints one line of numbers per result.

use std::{fs, hint::black_box};

use sigfold_stats::{
    Matrix,
    nmf::{self, Holdout, ImputationCv, Initialisation, PackedMatrix, Schedule, Search, Step},
};

const RANK: usize = 3;
const MIN_CANDIDATE_COUNT: usize = 20;
const FIT_COUNT: u64 = 20;

fn select_genes(values: &Matrix, targets: &[usize], is_exhaustive: bool, seed: u64) -> Vec<usize> {
    let imputation_cv = ImputationCv::from_seed(values, targets, RANK, seed);
    if is_exhaustive {
        let path: Vec<Step> = Search::new_exhaustive(&imputation_cv, MIN_CANDIDATE_COUNT).collect();
        return path[nmf::find_best_step(&path)].rows.clone();
    }
    let holdout = Holdout::new(imputation_cv);
    let path: Vec<Step> = Search::new_fast(&holdout.search, MIN_CANDIDATE_COUNT).collect();
    path[holdout.choose_stop(&path, seed).step].rows.clone()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, file, target_count, task] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("give a file, the number of targets and a task".into());
    };
    let text = fs::read_to_string(file)?;
    let rows = text.lines().map(|line| line.split_whitespace().map(str::parse).collect());
    let rows: Vec<Vec<f64>> = rows.collect::<Result<_, _>>()?;
    let values = Matrix::from_rows(rows[0].len(), &rows);
    let targets: Vec<usize> = (0..target_count.parse()?).collect();
    let print_error = |rows: &[usize]| {
        let compute_error = |seed| {
            ImputationCv::from_seed(&values, &targets, RANK, seed)
                .compute_errors(rows)
                .compute_mean()
        };
        println!("{} {}", rows.len(), (100..110).map(compute_error).sum::<f64>() / 10.0);
    };
    match task.as_str() {
        "read" => _ = black_box(&values),
        "published" | "early" => (0..FIT_COUNT).for_each(|seed| {
            let start = Initialisation::from_seed(seed, 0, &values, RANK);
            let (start, schedule) = if task == "early" {
                (start.scale_to_data(&values, RANK), Schedule::EARLY)
            } else {
                (start, Schedule::PUBLISHED)
            };
            let fit = PackedMatrix::new(&values).fit(RANK, &start, schedule);
            println!("{} {}", fit.loss, fit.iterations);
        }),
        "survey" => (2..=6)
            .for_each(|rank| println!("{}", nmf::compute_consensus(&values, rank, 50, 1).loss)),
        "search" => println!("{}", select_genes(&values, &targets, false, 1).len()),
        "all" => print_error(&(0..values.row_count()).collect::<Vec<_>>()),
        "fast" | "exhaustive" => {
            (1..=3).for_each(|seed| {
                print_error(&select_genes(&values, &targets, task == "exhaustive", seed))
            });
        }
        _ => return Err("unknown task".into()),
    }
    Ok(())
}
