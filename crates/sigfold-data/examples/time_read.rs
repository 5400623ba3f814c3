//! Reads a matrix for scripts/benchmarks/reading.py, and prints the elapsed seconds and the sum.

use std::time::Instant;

use sigfold_data::{ReadContext, read};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let (path, start_time) = (std::env::args().nth(1).ok_or("expected FILE")?, Instant::now());
    let expression =
        read::read_expression(path.as_ref(), Default::default(), &mut ReadContext::default())?;
    let seconds = start_time.elapsed().as_secs_f64();
    let sum: f64 =
        expression.values.rows().map(|gene_values| gene_values.iter().sum::<f64>()).sum();
    println!(r#"{{"seconds": {seconds}, "sum": {sum}}}"#);
    Ok(())
}
