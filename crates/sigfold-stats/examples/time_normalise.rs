//! Times one normalisation of a matrix of doubles: `time_normalise METHOD FILE ROWS COLUMNS`.
//! The batch of a column is its index modulo 4. Prints the CPU seconds and the first row.

use sigfold_stats::{
    Matrix,
    normalise::{batch::BatchStatistics, quantile},
};

/// Returns the CPU time of this thread, on Linux.
fn read_cpu_seconds() -> f64 {
    std::thread::yield_now();
    let times = std::fs::read_to_string("/proc/thread-self/schedstat").unwrap();
    times.split(' ').next().unwrap().parse::<f64>().unwrap() / 1e9
}

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    let arguments: Vec<String> = std::env::args().collect();
    let [row_count, column_count] =
        [3, 4].map(|argument_index| arguments[argument_index].parse().unwrap());
    let bytes = std::fs::read(&arguments[2]).unwrap();
    let values = bytes.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes));
    let mut data = Matrix::new(row_count, column_count, values.collect());
    let start_seconds = read_cpu_seconds();
    if arguments[1] == "quantile" {
        quantile::normalise(&mut data);
    } else {
        let members = [0, 1, 2, 3].map(|batch| (batch..column_count).step_by(4).collect());
        let no_covariates = Matrix::zeros(0, column_count);
        let batches = BatchStatistics::new(&data, &members, &no_covariates).unwrap();
        let correction = if arguments[1] == "combat" {
            batches.fit_combat().0
        } else {
            batches.fit_mean_shift()
        };
        correction.apply(
            &mut data,
            &(0..column_count).map(|column| column % 4).collect::<Vec<_>>(),
            &no_covariates,
        );
    }
    println!(
        "{{\"seconds\": {}, \"first\": {:?}}}",
        read_cpu_seconds() - start_seconds,
        data.row(0)
    );
}
