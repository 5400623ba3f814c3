"""Ridge and the elastic net against glmnet and scikit-learn."""

from harness import (
    DATA_DIRECTORY,
    TEMP_DIRECTORY,
    print_comparison,
    run_example,
    run_r,
    run_sigfold,
    time_call,
)

# isort: split
import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV

SAMPLE_COUNT, GENE_COUNT = 500, 17_000
FAMILY_LABELS = {"gaussian": "linear", "binomial": "logistic", "cox": "Cox"}


def simulate_problem() -> tuple[np.ndarray, np.ndarray]:
    """Simulates standardised genes from 20 factors, and a response that depends on 30 genes."""
    rng = np.random.default_rng(1)
    x = rng.normal(size=(GENE_COUNT, 20)) @ rng.normal(
        size=(20, 2 * SAMPLE_COUNT)
    ) / 6 + rng.normal(size=(GENE_COUNT, 2 * SAMPLE_COUNT))
    x = (x - x[:, :SAMPLE_COUNT].mean(1, keepdims=True)) / x[:, :SAMPLE_COUNT].std(1, keepdims=True)
    y = x[:30].sum(0) / 4 + rng.normal(size=2 * SAMPLE_COUNT)
    np.vstack([y[:SAMPLE_COUNT], x[:, :SAMPLE_COUNT]]).tofile(TEMP_DIRECTORY / "problem.bin")
    return x, y


def benchmark_kernels() -> None:
    x, y = simulate_problem()

    def compute_test_correlation(weights: list[float], sign: int = 1) -> float:
        return float(
            np.corrcoef(sign * np.asarray(weights) @ x[:, SAMPLE_COUNT:], y[SAMPLE_COUNT:])[0, 1]
        )

    for family, label in FAMILY_LABELS.items():
        peer_result = run_r(f"""
            problem <- matrix(readBin("problem.bin", "double", {SAMPLE_COUNT * (GENE_COUNT + 1)}),
                              {SAMPLE_COUNT})
            y <- problem[, 1]; x <- problem[, -1]; index <- seq_along(y) - 1
            y <- switch("{family}", gaussian = y, binomial = y > 0,
                        cox = survival::Surv(exp(-y), index %% 3 > 0))
            loadNamespace("glmnet")
            seconds <- time_cpu(
                fit <- glmnet::cv.glmnet(x, y, family = "{family}", alpha = 0.5,
                                         foldid = index %% 10 + 1, standardize = FALSE))
            print_json(seconds = seconds,
                       weights = tail(as.vector(coef(fit, "lambda.min")), {GENE_COUNT}))
        """).parse_json()
        sigfold_result = run_example(
            "time_penalised", "problem.bin", SAMPLE_COUNT, family
        ).parse_json()
        agreement = f"r on new samples {compute_test_correlation(sigfold_result['weights']):.3f}"
        agreement += f" against {compute_test_correlation(peer_result['weights']):.3f}"
        workload = f"Elastic net, {label}, 500 × 17,000, 10-fold path"
        print_comparison(
            workload, "`cv.glmnet`", peer_result["seconds"], sigfold_result["seconds"], 5, agreement
        )

    training_matrix = np.ascontiguousarray(x[:, :SAMPLE_COUNT].T)
    seconds, fit = time_call(
        lambda: RidgeCV(alphas=np.logspace(1, 7, 100)).fit(training_matrix, y[:SAMPLE_COUNT])
    )
    sigfold_result = run_example(
        "time_penalised", "problem.bin", SAMPLE_COUNT, "ridge"
    ).parse_json()
    agreement = f"r on new samples {compute_test_correlation(sigfold_result['weights']):.3f}"
    agreement += f" against {compute_test_correlation(fit.coef_):.3f}"
    print_comparison(
        "Ridge, 500 × 17,000, 100 penalties",
        "`RidgeCV`",
        seconds,
        sigfold_result["seconds"],
        3,
        agreement,
    )


def benchmark_command() -> None:
    cohort_directory = DATA_DIRECTORY / "cohorts/tcga-luad"
    input_flags = [
        "--expr",
        cohort_directory / "expression.tsv.gz",
        "--samples",
        cohort_directory / "samples.tsv",
    ]
    outcome_flags = ["--time", "os_days", "--event", "os_event"]
    sigfold_run = run_sigfold(
        "fit", "elastic-net", *input_flags, *outcome_flags, "--cv", "5", "-o", "luad"
    )
    peer_run = run_r(f"""
        library(survival)
        predictions <- subset(read.delim("luad/tables/predictions.tsv"), observed > 0)
        x <- data.table::fread("{cohort_directory}/expression.tsv.gz", nThread = 1)
        x <- t(as.matrix(x[, predictions$sample, with = FALSE]))
        y <- Surv(predictions$observed, predictions$event)
        fit_model <- function(rows) {{
            glmnet::cv.glmnet(x[rows, ], y[rows], family = "cox", alpha = 0.5)
        }}
        set.seed(1)
        score <- numeric(nrow(x))
        for (fold in 1:5) {{
            is_test <- predictions$fold == fold
            linear_predictor <- predict(fit_model(!is_test), x, s = "lambda.min")
            score[is_test] <- linear_predictor[is_test] - mean(linear_predictor[!is_test])
        }}
        final_model <- fit_model(TRUE)
        print_json(c_index = concordance(y ~ score, reverse = TRUE)$concordance)
    """)
    c_index = pd.read_table(TEMP_DIRECTORY / "luad/tables/performance.tsv").estimate[0]
    agreement = f"C-index {c_index:.3f} against {peer_run.parse_json()['c_index']:.3f}"
    agreement += f"; {sigfold_run.peak_mb:.0f} MB"
    workload = "`fit elastic-net --cv 5` on tcga-luad survival, whole command"
    print_comparison(
        workload,
        "`fread` and nested `cv.glmnet`",
        peer_run.seconds,
        sigfold_run.seconds,
        5,
        agreement,
    )


if __name__ == "__main__":
    benchmark_kernels()
    benchmark_command()
