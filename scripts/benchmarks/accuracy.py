"""Performance of `compare` on real cohorts: against glmnet on the same folds, and across platforms.

The ensemble was designed on every fourth drug of beataml2 and every 24th of gdsc, counted from the
first. This benchmark uses different drugs. Run it with `scripts/bench accuracy`.
"""

from pathlib import Path

from harness import DATA_DIRECTORY, TEMP_DIRECTORY, run_r, run_sigfold

# isort: split
import pandas as pd

COHORT_DIRECTORY = DATA_DIRECTORY / "cohorts"
SURVIVAL_TIME_COLUMNS = {
    "gse425-bullinger": "os_days",
    "beataml2": "os_days",
    "tcga-laml": "os_days",
}
REPORTED_MODELS = ["best", "ensemble", "ridge", "elastic-net", "random-forest", "svm"]


def get_expression_path(cohort: str) -> Path:
    return COHORT_DIRECTORY / cohort / "expression.tsv.gz"


def read_performance(output_directory: str) -> pd.DataFrame:
    table = pd.read_table(TEMP_DIRECTORY / output_directory / "tables/performance.tsv")
    return table[(table.setting != "apparent") & (table.metric == table.metric[0])]


def cross_validate(cohort: str, *outcome_flags: object) -> dict[str, float]:
    """Returns the primary metric of each model in one repeat of five-fold cross-validation."""
    run_sigfold(
        "compare", "--expr", get_expression_path(cohort), *outcome_flags, "--cv", "5", "-o", "task"
    )
    peer_run = run_r(f"""
        library(survival)
        predictions <- read.delim("task/tables/predictions.tsv",
                                  colClasses = c(sample = "character"))
        is_cox <- !is.null(predictions$event)
        x <- data.table::fread("{get_expression_path(cohort)}", header = TRUE)
        x <- scale(t(as.matrix(x[, predictions$sample, with = FALSE])))
        x[is.na(x)] <- 0
        y <- with(predictions, if (is_cox) Surv(observed + 0.01, event) else observed)
        family <- if (is_cox) "cox" else "gaussian"
        set.seed(1)
        cross_validate <- function(alpha) {{
            score <- numeric(nrow(x))
            for (fold in 1:5) {{
                is_test <- predictions$fold == fold
                fit <- glmnet::cv.glmnet(x[!is_test, ], y[!is_test], family = family, alpha = alpha)
                fitted <- predict(fit, x, s = "lambda.min")
                score[is_test] <- round(fitted[is_test] - mean(fitted[!is_test]), 10)
            }}
            if (is_cox) concordance(y ~ score, reverse = TRUE)$concordance
            else if (sd(score) > 0) cor(score, y, method = "spearman") else 0
        }}
        print_json(`glmnet ridge` = cross_validate(0), `glmnet net` = cross_validate(0.5))
    """)
    return (
        read_performance("task").set_index("model").estimate[REPORTED_MODELS].to_dict()
        | peer_run.parse_json()
    )


def evaluate_drugs(
    cohort: str, panel_file: str, min_sample_count: int, drug_slice: slice
) -> list[dict[str, float]]:
    panel_path = COHORT_DIRECTORY / cohort / panel_file
    sample_counts = pd.read_table(panel_path, index_col=0).count()
    drugs = sample_counts.index[sample_counts >= min_sample_count][drug_slice]
    return [cross_validate(cohort, "--panel", panel_path, "--outcome", drug) for drug in drugs]


def evaluate_survival() -> list[dict[str, float]]:
    def build_outcome_flags(cohort: str) -> list[object]:
        samples_path = COHORT_DIRECTORY / cohort / "samples.tsv"
        return [
            "--samples",
            samples_path,
            "--time",
            SURVIVAL_TIME_COLUMNS[cohort],
            "--event",
            "os_event",
        ]

    return [
        cross_validate(cohort, *build_outcome_flags(cohort)) for cohort in SURVIVAL_TIME_COLUMNS
    ]


def validate_on_fimm(method: str) -> pd.Series:
    """Fits on beataml2 and returns the Spearman correlation in fimm-aml of each common drug."""
    panel = pd.read_table(COHORT_DIRECTORY / "beataml2/response_auc.tsv", index_col=0)
    panel.loc[:, panel.count() >= 100].to_csv(TEMP_DIRECTORY / "panel.tsv", sep="\t")
    input_flags = [
        "--expr",
        get_expression_path("beataml2"),
        "--genes",
        get_expression_path("fimm-aml"),
    ]
    run_sigfold(
        "fit", method, *input_flags, "--panel", "panel.tsv", "--sensitive", "low", "--cv", "none"
    )
    fimm_directory = COHORT_DIRECTORY / "fimm-aml"
    outcome_flags = [
        "--samples",
        fimm_directory / "samples.tsv",
        "--panel",
        fimm_directory / "response_dss.tsv",
    ]
    input_flags = ["--expr", get_expression_path("fimm-aml"), *outcome_flags, "--sensitive", "high"]
    run_sigfold("validate", f"sigfold-{method}", *input_flags, "-o", "fimm")
    return read_performance("fimm").query("n >= 40").set_index("outcome").estimate


def validate_on_ccle(method: str) -> float:
    """Returns the mean correlation of out-of-fold gdsc scores with the responses in ccle-np24."""
    ccle_responses = pd.read_table(COHORT_DIRECTORY / "ccle-np24/response.tsv", index_col=0)
    drug_names = {"Topotecan": "Topotecan", "PD0325901": "PD-0325901", "Lapatinib": "Lapatinib"}
    panel_flags = [
        "--panel",
        COHORT_DIRECTORY / "gdsc/response_gdsc2_auc.tsv.gz",
        "--drugs",
        ",".join(drug_names),
    ]
    run_sigfold(
        "fit",
        method,
        "--expr",
        get_expression_path("gdsc"),
        *panel_flags,
        "--cv",
        "5",
        "-o",
        "gdsc",
    )
    scores = pd.read_table(TEMP_DIRECTORY / "gdsc/tables/predictions.tsv", index_col=0)
    correlations = [
        -scores.ranked[scores.outcome == gdsc_name].corr(
            ccle_responses[ccle_name], method="spearman"
        )
        for gdsc_name, ccle_name in drug_names.items()
    ]
    return sum(correlations) / len(correlations)


def main() -> None:
    for method in ["ridge", "ensemble"]:
        correlations = validate_on_fimm(method)
        print(
            f"{method} to fimm-aml: {correlations.mean():.3f} over {len(correlations)} drugs",
            end="; ",
        )
        print(
            f"venetoclax {correlations['Venetoclax']:.3f}; "
            f"to ccle-np24: {validate_on_ccle(method):.3f}"
        )
    task_groups = {
        "beataml2 drugs": lambda: evaluate_drugs(
            "beataml2", "response_auc.tsv", 150, slice(2, None, 8)
        ),
        "survival": evaluate_survival,
        "gdsc drugs": lambda: evaluate_drugs(
            "gdsc", "response_gdsc2_auc.tsv.gz", 600, slice(13, None, 96)
        ),
    }
    for name, evaluate_tasks in task_groups.items():
        results = pd.DataFrame(evaluate_tasks())
        print(name, len(results), results.mean().round(3).to_dict(), flush=True)


if __name__ == "__main__":
    main()
