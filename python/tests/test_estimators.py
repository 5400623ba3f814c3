import io
import pickle

import numpy as np
import pytest
from conftest import read_table
from sigfold import estimators
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

EXPECTED_FAILED_CHECKS = {
    "Pairs": {
        "check_fit2d_1feature": "a pair needs two features, and the message calls them genes",
        "check_regressors_train": "the response depends on one feature, which pairs cannot model",
    },
}


@parametrize_with_checks(
    [
        estimators.Ridge(),
        estimators.Lasso(),
        estimators.ElasticNet(),
        estimators.Ensemble(),
        estimators.TopGenes(top=2),
        estimators.Pairs(),
    ],
    expected_failed_checks=lambda estimator: EXPECTED_FAILED_CHECKS.get(
        type(estimator).__name__, {}
    ),
)
@pytest.mark.filterwarnings("ignore::sigfold.SigfoldWarning")
def test_estimators_pass_the_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def b_lineage(expr, samples):
    labels = samples[samples.lineage == "B"].bcr_abl.dropna()
    return expr.loc[labels.index], labels


def test_estimator_predictions_match_the_cli(b_lineage, run_command, expr):
    run_command(
        "fit elastic-net --expr expression.tsv.gz --samples samples.tsv --outcome bcr_abl"
        " --where lineage=B --cv none -o out"
    )
    expected = read_table(io.StringIO(run_command("predict out --expr expression.tsv.gz"))).loc[
        b_lineage[1].index
    ]
    estimator = pickle.loads(pickle.dumps(estimators.ElasticNet().fit(*b_lineage)))
    assert estimator.predict_proba(b_lineage[0])[:, 1].tolist() == expected.probability.tolist()
    assert estimator.predict(b_lineage[0]).tolist() == expected.group.tolist()


def test_a_pipeline_can_be_tuned(b_lineage):
    pipeline = make_pipeline(StandardScaler(), estimators.TopGenes())
    search = GridSearchCV(
        pipeline, {"topgenes__top": [1, 3]}, scoring="roc_auc", cv=StratifiedKFold(3)
    )
    assert search.fit(*b_lineage).best_score_ > 0.8


def test_survival_arrays_and_panels_are_accepted_as_outcomes():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(150, 20))
    y = np.array(
        list(zip(rng.random(150) < 0.8, np.exp(rng.normal(size=150) / 3 - x[:, 0]), strict=True)),
        dtype=[("dead", bool), ("days", float)],
    )
    assert cross_val_score(estimators.Lasso(), x, y, cv=KFold(3)).min() > 0.8
    panel = np.column_stack([x[:, 1], np.where(x[:, 0] > 1, np.nan, -x[:, 2])])
    panel += rng.normal(scale=0.25, size=panel.shape)
    predicted = clone(estimators.Lasso()).fit(x, panel, groups=np.arange(150) // 2).predict(x)
    # The prediction error is below the standard deviation of the added noise (0.25).
    assert np.std(predicted - x[:, 1:3] * [1, -1], axis=0).max() < 0.15


def test_nmf_transforms_and_gcei_classifies(b_lineage):
    genes = b_lineage[0].var().nlargest(12).index.tolist()
    transformer = estimators.Nmf(targets=["ABL1"], candidates=genes, search="none", stability=0)
    features = transformer.fit_transform(b_lineage[0])
    assert features.shape == (len(b_lineage[0]), 3) and (features >= 0).all()
    classifier = estimators.Gcei(clusters={"fusion": ["ABL1"], "variable": genes})
    assert cross_val_score(classifier, *b_lineage, scoring="roc_auc", cv=3).mean() > 0.7


@pytest.mark.filterwarnings("ignore::sigfold.SigfoldWarning")
def test_the_class_of_an_unscored_sample_is_nan():
    x = np.random.default_rng(1).normal(size=(60, 5))
    classifier = estimators.Ridge().fit(x, (x[:, 0] > 0).astype(int))
    x[3] = np.nan
    assert np.flatnonzero(np.isnan(classifier.predict(x))).tolist() == [3]
