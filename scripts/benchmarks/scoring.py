"""Scoring with a frozen model: gene sets against ssGSEA, and the cost of one sample."""

import warnings

from harness import TEMP_DIRECTORY, print_comparison, run_sigfold, time_call

# isort: split
import gseapy
import numpy as np
import pandas as pd
import sigfold

warnings.simplefilter("ignore")
RNG = np.random.default_rng(2)
GENES = [f"G{index}" for index in range(15_000)]
VALUES = RNG.normal(RNG.uniform(0, 10, len(GENES)), 1, (500, len(GENES))).clip(0).round(4)
EXPRESSION = pd.DataFrame(VALUES, [f"S{index}" for index in range(500)], GENES)


def benchmark_gene_sets() -> None:
    gene_sets = {f"set{index}": list(RNG.choice(GENES, 150, replace=False)) for index in range(50)}
    transposed = EXPRESSION.T.copy()
    peer_seconds, peer_result = time_call(
        lambda: gseapy.ssgsea(transposed, gene_sets, outdir=None, threads=1)
    )
    timings = [time_call(lambda: sigfold.define(gene_sets).predict(EXPRESSION)) for _ in range(3)]
    seconds, actual = min(timings, key=lambda timing: timing[0])
    expected = peer_result.res2d.pivot(index="Name", columns="Term", values="ES").astype(float)
    correlation = actual.set_index("sample")[list(gene_sets)].corrwith(expected).median()
    workload = "Single-sample set scores, 15,000 × 500, 50 sets, in Python"
    print_comparison(
        workload,
        "gseapy ssGSEA",
        peer_seconds,
        seconds,
        40,
        f"another statistic; r {correlation:.2f}",
    )


def benchmark_single_sample() -> None:
    outcome = pd.DataFrame({"y": EXPRESSION.iloc[:, :40].sum(axis=1)})
    model = sigfold.fit("lasso", expr=EXPRESSION, samples=outcome, outcome="y", cv="none").model
    model.save(TEMP_DIRECTORY / "model.json")
    patient = EXPRESSION.iloc[0]
    patient.rename_axis("gene").to_csv(TEMP_DIRECTORY / "patient.tsv", sep="\t")
    commands = {"predict": ["model.json", "--expr", "patient.tsv"], "show": ["model.json"]}
    min_milliseconds = {
        name: 1000 * min(run_sigfold(name, *arguments).seconds for _ in range(10))
        for name, arguments in commands.items()
    }
    model.predict(patient)
    seconds, _ = time_call(lambda: [model.predict(patient) for _ in range(1000)])
    print(
        f"One sample of 15,000 genes, {len(model.genes)} in the model:"
        f" {min_milliseconds['predict']:.1f} ms by `predict`"
        f" (`show` takes {min_milliseconds['show']:.1f} ms), and {seconds:.2f} ms in Python"
    )


if __name__ == "__main__":
    benchmark_gene_sets()
    benchmark_single_sample()
