"""Lineage scores against a blocked numba loop, and the closed-form null against permutations."""

from harness import (
    DATA_DIRECTORY,
    TEMP_DIRECTORY,
    print_comparison,
    run_example,
    run_sigfold,
    time_call,
)

# isort: split
import numba
import numpy as np
import pandas as pd
from scipy.stats import norm

GENE_COUNT, CELL_TYPE_COUNT, PATIENT_COUNT, PERMUTATION_COUNT, BLOCK_SIZE = (
    15_000,
    232,
    116,
    1000,
    64,
)


@numba.njit(fastmath=True)
def compute_raw_scores(blocks: np.ndarray, fractions: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """Computes the raw score of each gene order and profile, one block of profiles at a time."""
    scores = np.empty((len(orders), len(blocks), BLOCK_SIZE), np.float32)
    for block_index in range(len(blocks)):
        block = blocks[block_index]
        for order_index in range(len(orders)):
            mean, running_sum = np.zeros(BLOCK_SIZE, np.float32), np.zeros(BLOCK_SIZE, np.float32)
            maximum, minimum = np.zeros(BLOCK_SIZE, np.float32), np.zeros(BLOCK_SIZE, np.float32)
            for rank in range(len(fractions)):
                weights, fraction = block[orders[order_index, rank]], fractions[rank]
                for lane in range(BLOCK_SIZE):
                    mean[lane] += fraction * weights[lane]
            for rank in range(len(fractions)):
                weights, fraction = block[orders[order_index, rank]], fractions[rank]
                for lane in range(BLOCK_SIZE):
                    running_sum[lane] += fraction * (weights[lane] - mean[lane])
                    maximum[lane] = max(maximum[lane], running_sum[lane])
                    minimum[lane] = min(minimum[lane], running_sum[lane])
            scores[order_index, block_index] = np.where(maximum > -minimum, maximum, minimum) / (
                mean * (1 - mean)
            )
    return scores.reshape(len(orders), -1)


def benchmark_lineage() -> None:
    rng = np.random.default_rng(1)
    z = rng.standard_t(6, (GENE_COUNT, CELL_TYPE_COUNT)) / 1.22
    signed_weights = np.sign(z) * np.minimum(10, -np.log10(2 * norm.sf(np.abs(z)))) / 10
    values = rng.standard_t(6, (PATIENT_COUNT, GENE_COUNT))
    signed_weights.tofile(TEMP_DIRECTORY / "weights")
    values.tofile(TEMP_DIRECTORY / "values")

    one_sided_weights = np.hstack([signed_weights, -signed_weights]).clip(0)
    one_sided_weights = np.pad(
        one_sided_weights, ((0, 0), (0, -2 * CELL_TYPE_COUNT % BLOCK_SIZE)), constant_values=0.5
    )
    blocks = np.stack(
        np.hsplit(one_sided_weights, one_sided_weights.shape[1] // BLOCK_SIZE)
    ).astype(np.float32, order="C")
    orders = np.stack([rng.permutation(GENE_COUNT) for _ in range(PERMUTATION_COUNT)])

    def score_with_numba(patient: np.ndarray) -> np.ndarray:
        order = np.argsort(-patient)
        fractions = (np.abs(patient[order]) / np.abs(patient).sum()).astype(np.float32)
        null_mean = np.abs(compute_raw_scores(blocks, fractions, orders)).mean(axis=0)
        return (compute_raw_scores(blocks, fractions, order[None])[0] / null_mean)[:CELL_TYPE_COUNT]

    score_with_numba(values[0])
    seconds, expected = time_call(
        lambda: np.stack([score_with_numba(patient) for patient in values[:3]])
    )
    read_seconds = run_example("time_resemblance", "weights", "values", GENE_COUNT, "read").seconds
    for mode, label, target_speedup in [
        ("drawn", "draws per patient", 3),
        ("calibrated", "default", 100),
    ]:
        sigfold_run = run_example("time_resemblance", "weights", "values", GENE_COUNT, mode)
        relative_errors = np.abs(np.loadtxt(sigfold_run.output.splitlines()[:3]) / expected - 1)
        agreement = f"median difference {np.median(relative_errors):.1%}, from the draws"
        workload = f"Lineage scores, 15,000 × 232 × 116, {label}"
        print_comparison(
            workload,
            "numba*",
            seconds * PATIENT_COUNT / 3,
            sigfold_run.seconds - read_seconds,
            target_speedup,
            agreement,
        )


def evaluate_closed_form() -> None:
    """Prints the accuracy of the closed-form null, as reported in docs/methods/lineage.md."""
    for cohort in ["gse425-bullinger", "beataml2"]:
        expr, reference = (
            DATA_DIRECTORY / "cohorts" / name / "expression.tsv.gz"
            for name in [cohort, "dmap-gse24759"]
        )
        scores = []
        for flags in [[], ["--draws", 10_000, "--seed", 2]]:
            run_sigfold(
                "fit",
                "lineage",
                "--expr",
                expr,
                "--reference",
                reference,
                *flags,
                "-o",
                "out",
                threads=2,
            )
            table_paths = [
                TEMP_DIRECTORY / f"out/tables/lineage_{direction}.tsv"
                for direction in ["up", "down"]
            ]
            scores.append(np.hstack([pd.read_table(path, index_col=0) for path in table_paths]))
        close_fraction = np.mean(np.abs(scores[1] / scores[0] - 1) < 0.03)
        print(
            f"{cohort}: {close_fraction:.1%} of the divisors are within 3% of 10,000 draws",
            flush=True,
        )


if __name__ == "__main__":
    benchmark_lineage()
    evaluate_closed_form()
