"""Frames and arrays are joined to their outcomes as pandas users expect."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sigfold

SAMPLE_COUNT = 40
RNG = np.random.default_rng(0)
VALUES = RNG.normal(8, 1, (SAMPLE_COUNT, 6))
EXPRESSION = pd.DataFrame(VALUES, columns=[f"g{index}" for index in range(6)])
OUTCOMES = pd.DataFrame({"y": VALUES[:, 0] + RNG.normal(scale=0.5, size=SAMPLE_COUNT)})
PERMUTATION = RNG.permutation(SAMPLE_COUNT)
ONE_BASED_INDEX = pd.RangeIndex(1, SAMPLE_COUNT + 1)
EXPRESSION_WITH_IDS = EXPRESSION.assign(sample=PERMUTATION)[["sample", *EXPRESSION]]

CASES = {
    "array and frame with the same permutation": (
        VALUES[PERMUTATION],
        OUTCOMES.iloc[PERMUTATION],
        0,
    ),
    "only the outcomes permuted": (EXPRESSION, OUTCOMES.iloc[PERMUTATION], 0),
    "frames with the same slice": (EXPRESSION.iloc[10:], OUTCOMES.iloc[10:], 10),
    "ids from 1": (EXPRESSION.set_axis(ONE_BASED_INDEX), OUTCOMES.set_axis(ONE_BASED_INDEX), 0),
    "numeric id columns": (
        EXPRESSION_WITH_IDS.iloc[10:],
        OUTCOMES.assign(sample=PERMUTATION).iloc[10:],
        10,
    ),
    "polars": (
        pl.DataFrame(EXPRESSION_WITH_IDS.to_dict("list")),
        OUTCOMES.assign(sample=PERMUTATION),
        0,
    ),
}


@pytest.mark.parametrize(("expr", "samples", "first_row"), CASES.values(), ids=CASES)
def test_samples_are_joined_to_the_matching_outcomes(expr, samples, first_row):
    table = sigfold.screen(expr=expr, samples=samples, outcome="y", correlation="pearson")["screen"]
    expected = np.corrcoef(VALUES[first_row:, 0], OUTCOMES.y[first_row:])[0, 1]
    assert len(table) == 6 and table.effect[0] == pytest.approx(expected)


def test_an_array_requires_one_outcome_row_per_sample():
    with pytest.raises(sigfold.InputError, match="30 rows"):
        sigfold.screen(expr=VALUES, samples=OUTCOMES.iloc[10:], outcome="y")
