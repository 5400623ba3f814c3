"""Mutual information against parmigene."""

import os

from harness import TEMP_DIRECTORY, print_comparison, run_example, run_r

# isort: split
import numpy as np

SAMPLE_COUNT, GENE_COUNT, HUB_COUNT = 500, 20_000, 139


def benchmark_mutual_information(timed_hub_count: int = 4) -> None:
    """Times a network of genes that each load on one of 20 factors, so 5% of pairs are related."""
    rng = np.random.default_rng(1)
    factors, loadings = (
        rng.normal(size=(20, SAMPLE_COUNT)),
        rng.uniform(0.3, 2, size=(GENE_COUNT, 1)),
    )
    loadings[0] = 2
    expression = loadings * factors[np.arange(GENE_COUNT) % 20] + rng.normal(
        size=(GENE_COUNT, SAMPLE_COUNT)
    )
    expression.tofile(TEMP_DIRECTORY / "genes.bin")
    peer_result = run_r(f"""
        x <- t(matrix(readBin("genes.bin", "double", {SAMPLE_COUNT * GENE_COUNT}), {SAMPLE_COUNT}))
        loadNamespace("parmigene")
        seconds <- time_cpu(mi <- parmigene::knnmi.cross(x[1:{timed_hub_count}, ], x))
        print_json(seconds = seconds, first_row = mi[1, ])
    """).parse_json()
    sigfold_result = run_example("time_network", SAMPLE_COUNT, HUB_COUNT, "genes.bin").parse_json()
    os.environ["RAYON_NUM_THREADS"] = "2"
    two_thread_result = run_example(
        "time_network", SAMPLE_COUNT, HUB_COUNT, "genes.bin"
    ).parse_json()
    os.environ["RAYON_NUM_THREADS"] = "1"

    explained_variance = loadings[:, 0] ** 2 / (1 + loadings[:, 0] ** 2)
    true_mi = (
        -np.log1p(-explained_variance[0] * explained_variance * (np.arange(GENE_COUNT) % 20 == 0))
        / 2
    )
    sigfold_correlation, peer_correlation = (
        np.corrcoef(mi[1:], true_mi[1:])[0, 1]
        for mi in (sigfold_result["answer"], peer_result["first_row"])
    )
    agreement = f"r with the true values {sigfold_correlation:.3f} against {peer_correlation:.3f}"
    agreement += f"; two threads {sigfold_result['seconds'] / two_thread_result['seconds']:.1f}×"
    workload = "Mutual information, 139 hubs × 20,000 × 500, with ranks, null and pruning"
    print_comparison(
        workload,
        "parmigene*",
        peer_result["seconds"] * HUB_COUNT / timed_hub_count,
        sigfold_result["seconds"],
        400,
        agreement,
    )


if __name__ == "__main__":
    benchmark_mutual_information()
