"""The audit and the input checks of scoring, through the Python interface."""

import numpy as np
import pandas as pd
import pytest
import sigfold
from sigfold import estimators

pytestmark = pytest.mark.filterwarnings("ignore::sigfold.SigfoldWarning")


def create_noise(sample_count, seed):
    rng = np.random.default_rng(seed)
    sample_ids = [f"P{seed}_{index}" for index in range(sample_count)]
    genes = [f"G{index}" for index in range(80)]
    expression = pd.DataFrame(rng.normal(8, 1, (sample_count, 80)), sample_ids, genes)
    return expression, pd.DataFrame({"y": rng.normal(size=sample_count)}, sample_ids)


def test_an_estimator_does_not_use_a_copy_of_the_outcome():
    expression, outcomes = create_noise(50, 1)
    expected = estimators.Ridge().fit(expression, outcomes.y).predict(expression)
    leaky_expression = expression.assign(copy=np.exp(outcomes.y))
    assert np.array_equal(
        estimators.Ridge().fit(leaky_expression, outcomes.y).predict(leaky_expression), expected
    )


def test_clinical_columns_do_not_affect_scale_detection(tmp_path):
    (tmp_path / "weights.tsv").write_text("gene\tweight\nG1\t2\n")
    model, (expression, _) = sigfold.define(tmp_path / "weights.tsv"), create_noise(10, 2)
    merged = expression.assign(futime=np.arange(10) * 300 + 20, age=np.arange(10) + 60)
    assert np.array_equal(model.predict(merged).score, 2 * expression.G1)


def test_a_shifted_frame_is_rejected():
    expression, outcomes = create_noise(60, 3)
    result = sigfold.fit("genes", genes="G1,G2", expr=expression, samples=outcomes, outcome="y")
    new_sample, _ = create_noise(1, 4)
    assert result.model.predict(new_sample).score.notna().all()
    with pytest.raises(sigfold.InputError, match="shifted together"):
        result.model.predict(new_sample - 1.1)


def test_an_adapted_and_reloaded_model_recognises_its_training_samples(tmp_path):
    expression, outcomes = create_noise(60, 5)
    sigfold.fit("ridge", expr=expression, samples=outcomes, outcome="y").save(tmp_path / "fit")
    sigfold.adapt(tmp_path / "fit", expr=expression + 1).save(tmp_path / "adapted.json")
    model = sigfold.load(tmp_path / "adapted.json")
    with pytest.raises(sigfold.InputError, match="40 of the 40 samples"):
        sigfold.validate(model, expr=expression[:40] + 1, samples=outcomes)
