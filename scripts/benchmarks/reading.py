"""Reading text, quantile normalisation and batch removal."""

import gzip
import shutil
from pathlib import Path

from harness import (
    TEMP_DIRECTORY,
    print_comparison,
    print_row,
    run_example,
    run_r,
    run_sigfold,
    time_call,
)

# isort: split
import numpy as np
import pandas as pd
import polars as pl
import qnorm
from inmoose.pycombat import pycombat_norm

RNG = np.random.default_rng(1)


def write_matrix(sample_count: int) -> Path:
    """Writes log expression of 20,000 genes with four decimals, and returns the file's path."""
    path = TEMP_DIRECTORY / "matrix.tsv"
    sample_ids = [f"s{index}" for index in range(sample_count)]
    with path.open("wb") as file:
        for start in range(0, 20_000, 2_000):
            values = np.abs(RNG.normal(RNG.uniform(0, 12, (2_000, 1)), 1, (2_000, sample_count)))
            genes = pl.Series("gene", [f"g{start + offset}" for offset in range(2_000)])
            block = pl.DataFrame(values.round(4), sample_ids, orient="row").insert_column(0, genes)
            block.write_csv(file, separator="\t", include_header=start == 0)
    return path


def benchmark_file(path: Path, workload: str, target_speedup: float) -> None:
    sigfold_result = min(
        (run_example("time_read", path).parse_json() for _ in range(3)),
        key=lambda result: result["seconds"],
    )
    fread_result = run_r(f"""
        library(data.table); setDTthreads(1)
        seconds <- min(replicate(3, time_cpu(cells <<- fread("{path}"))))
        print_json(seconds = seconds, sum = sum(sapply(cells[, -1], sum)))
    """).parse_json()
    polars_seconds = min(time_call(lambda: pl.read_csv(path, separator="\t"))[0] for _ in range(3))
    peer_name, peer_seconds = min(
        [("`fread`", fread_result["seconds"]), ("polars", polars_seconds)],
        key=lambda timing: timing[1],
    )
    agreement = f"sums within {abs(sigfold_result['sum'] / fread_result['sum'] - 1):.0e}"
    print_comparison(
        workload, peer_name, peer_seconds, sigfold_result["seconds"], target_speedup, agreement
    )


def benchmark_reading() -> None:
    for sample_count in (500, 5_000):
        path = write_matrix(sample_count)
        benchmark_file(path, f"Read TSV, 20,000 × {sample_count:,}", 3)
        gzip_path = path.with_suffix(".tsv.gz")
        with path.open("rb") as source, gzip.open(gzip_path, "wb", compresslevel=4) as destination:
            shutil.copyfileobj(source, destination)
        benchmark_file(gzip_path, "The same, gzip", 2)


def benchmark_memory() -> None:
    run_sigfold("inspect", write_matrix(10_000))
    cells = ["none", "", "", "", "under 3,200 MB"]
    print_row("`inspect` of 20,000 × 10,000, whole command", cells, "")


def benchmark_normalisation() -> None:
    batches = np.arange(900) % 4
    values = RNG.normal(RNG.uniform(4, 12, (17_000, 4))[:, batches], 1)
    values.tofile(TEMP_DIRECTORY / "values")
    limma_result = run_r("""
        values <- matrix(readBin("values", "double", 17000 * 900), 17000, byrow = TRUE)
        loadNamespace("limma")
        seconds <- time_cpu(result <- limma::removeBatchEffect(values, rep(1:4, 225)))
        print_json(seconds = seconds, first = result[1, ])
    """).parse_json()
    combat_result = time_call(
        lambda: np.asarray(pycombat_norm(pd.DataFrame(values), list(batches)))[0]
    )
    column_major = np.asfortranarray(values)
    qnorm.quantile_normalize(column_major)
    quantile_result = time_call(lambda: qnorm.quantile_normalize(column_major)[0])
    for workload, method, peer_name, (peer_seconds, expected_row), target_speedup in [
        ("Batch removal", "limma", "limma", (limma_result["seconds"], limma_result["first"]), 15),
        ("ComBat", "combat", "inmoose", combat_result, 15),
        ("Quantile normalisation", "quantile", "qnorm", quantile_result, 2),
    ]:
        results = (
            run_example("time_normalise", method, "values", *values.shape).parse_json()
            for _ in range(3)
        )
        sigfold_result = min(results, key=lambda result: result["seconds"])
        agreement = f"within {np.abs(np.subtract(sigfold_result['first'], expected_row)).max():.0e}"
        print_comparison(
            f"{workload}, 17,000 × 900",
            peer_name,
            peer_seconds,
            sigfold_result["seconds"],
            target_speedup,
            agreement,
        )


if __name__ == "__main__":
    benchmark_memory()
    benchmark_normalisation()
    benchmark_reading()
