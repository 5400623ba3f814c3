"""Base classes of the scikit-learn estimators."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import ClassifierTags, RegressorTags, TransformerTags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from . import _errors, _inputs, _native
from ._analysis import COMMANDS, Command
from ._model import Model
from ._result import Result


class Estimator(BaseEstimator):  # type: ignore[misc]
    """A method of sigfold as a scikit-learn estimator.

    `y` determines the model type. Two distinct values give a classifier, other numbers (or a column
    per drug, with missing values) a regressor, and scikit-survival's structured array a Cox model
    whose predictions are risk scores. After `fit`, `model_` is the frozen `sigfold.Model`.
    """

    _command: ClassVar[Command]

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> "Estimator":
        """Fit on samples × genes. `groups` are patient ids; tuning folds never split a patient."""
        expr = self._convert_features(X, reset=True)
        if y is None and self._command.needs_outcome:
            raise ValueError("This estimator requires y to be passed, but the target y is None.")
        self.__dict__.pop("classes_", None)
        self.kind_, outcome_arguments = self._convert_outcome(y, expr.index)
        if groups is not None:
            patients = pd.DataFrame({"patient": np.asarray(groups)}, index=expr.index)
            outcome_arguments["samples"] = [*outcome_arguments.get("samples", []), patients]
        arguments = (
            self.get_params() | outcome_arguments | {"expr": expr, "cv": "none", "progress": False}
        )
        self.model_ = Result(self._command.run(arguments, _is_data_warning)).model
        return self

    def predict(self, X: Any) -> Any:
        """Return values, classes at the frozen threshold, or risk scores; NaN if flagged."""
        columns = self._predict_columns(X)
        if self.kind_ == "binary":
            classes = self.classes_[(np.asarray(columns["group"]) == "1").astype(int)]
            is_unscored = np.isnan(columns["score"])
            return pd.Series(classes).mask(is_unscored).to_numpy() if is_unscored.any() else classes
        if self.kind_ == "panel":
            return np.column_stack(
                [columns.get(name, columns["drift"] * np.nan) for name in self.outcomes_]
            )
        if self.kind_ is None:
            raise ValueError("The estimator was fitted without y, so it can only transform.")
        return columns.get("predicted", columns["score"])

    def _is_classifier(self) -> bool:
        return getattr(self, "kind_", "binary") == "binary"

    @available_if(_is_classifier)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        """Return the probability of each class in `classes_`."""
        probability = self._predict_columns(X)["probability"]
        return np.column_stack([1 - probability, probability])

    def score(self, X: Any, y: Any) -> float:
        """Return the accuracy, R² or, for survival, Harrell's concordance index."""
        if self.kind_ != "survival":
            compute_metric = accuracy_score if self.kind_ == "binary" else r2_score
            return float(compute_metric(y, self.predict(X)))
        expr = self._convert_features(X, reset=False)
        # Without fingerprints the model accepts its training samples, as scikit-learn expects.
        model = Model(self.model_._native)
        arguments = {"model": model, "expr": expr, "scale": self.scale, "adapt": "never"}
        arguments |= self._convert_outcome(y, expr.index)[1] | {
            "permutations": 0,
            "progress": False,
        }
        performance = Result(COMMANDS["validate"].run(arguments, lambda _: False))["performance"]
        return float(performance.estimate[performance.metric == "c_index"].iloc[0])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = self._command.needs_outcome
        tags.target_tags.multi_output = True
        if hasattr(self, "classes_"):
            tags.estimator_type, tags.classifier_tags = (
                "classifier",
                ClassifierTags(multi_class=False),
            )
        else:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        tags.transformer_tags = TransformerTags() if hasattr(self, "transform") else None
        return tags

    def _convert_features(self, X: Any, reset: bool) -> pd.DataFrame:
        """Validate `X` and return it as a frame labelled with gene names and sample ids."""
        values = validate_data(
            self,
            X,
            reset=reset,
            dtype=[np.float64, np.float32],
            ensure_all_finite="allow-nan",
            ensure_min_samples=2 if reset else 1,
        )
        genes = getattr(
            self, "feature_names_in_", [f"x{index}" for index in range(values.shape[1])]
        )
        has_ids = isinstance(X, pd.DataFrame) and X.index.is_unique
        has_ids = has_ids and X.index.inferred_type == "string"
        sample_ids = X.index if has_ids else [f"{index:09}" for index in range(len(values))]
        return pd.DataFrame(
            values, index=pd.Index(sample_ids, name="sample"), columns=genes, copy=False
        )

    def _convert_outcome(self, y: Any, sample_ids: Any) -> tuple[str | None, dict[str, Any]]:
        """Return the outcome kind of `y` and the command arguments that specify it."""
        if y is None:
            return None, {}
        column_names, y = getattr(y, "columns", None), np.asarray(y)
        if len(y) != len(sample_ids):
            raise ValueError(f"X has {len(sample_ids)} samples, but y has {len(y)}.")
        if y.dtype.names:
            event_field, time_field = sorted(y.dtype.names, key=lambda name: y.dtype[name] != bool)
            table = pd.DataFrame(
                {"time": y[time_field], "event": y[event_field].astype(int)}, index=sample_ids
            )
            return "survival", {"samples": [table], "time": "time", "event": "event"}
        if y.ndim == 2 and y.shape[1] > 1:
            self.outcomes_ = (
                [f"y{index}" for index in range(y.shape[1])]
                if column_names is None
                else [*map(str, column_names)]
            )
            return "panel", {"panel": pd.DataFrame(y, index=sample_ids, columns=self.outcomes_)}
        codes, classes = pd.factorize(y.ravel(), sort=True)
        if len(classes) == 2:
            self.classes_, values = classes, np.where(codes < 0, np.nan, codes)
        else:
            values = check_array(
                y.ravel(), ensure_2d=False, dtype=float, ensure_all_finite="allow-nan"
            )
        arguments = {"samples": [pd.DataFrame({"y": values}, index=sample_ids)], "outcome": "y"}
        return "binary" if len(classes) == 2 else "continuous", arguments

    def _predict_columns(self, X: Any) -> dict[str, Any]:
        check_is_fitted(self, "model_")
        matrix = _inputs.convert_matrix(self._convert_features(X, reset=False), "X")
        columns, notes = self.model_._predict_matrix(matrix, {"scale": self.scale}, True)
        _errors.issue_warnings(filter(_is_data_warning, notes))
        return dict(columns)


class Transformer(TransformerMixin, Estimator):  # type: ignore[misc]
    """An estimator whose score components can be used as features."""

    def transform(self, X: Any) -> Any:
        """Return the numeric score components, such as signatures or similarities."""
        columns = self._predict_columns(X)
        return np.column_stack([columns[name] for name in self.get_feature_names_out()])

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> "Estimator":
        """Fit on samples × genes; `y` is optional."""
        columns = super().fit(X, y, groups)._predict_columns(X)
        detail_names = self.model_._native.detail_names()
        self._parts = [name for name in detail_names if isinstance(columns[name], np.ndarray)]
        return self

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """Return the column names of the output of `transform`."""
        check_is_fitted(self, "model_")
        return np.array(self._parts, dtype=object)


def _is_data_warning(note: tuple[bool, str]) -> bool:
    """Return whether `note` is a warning other than the one for an unvalidated model.

    scikit-learn does the validation, and notes on assumptions would repeat in every fold.
    """
    return note[0] and note[1] != _native.NOT_VALIDATED
