"""Honestly validated, frozen gene-expression biomarkers.

Every command is a function with the command's flags as keywords, and takes paths, pandas or polars
frames, numpy arrays and AnnData, with samples in rows. `sigfold.estimators` has a scikit-learn
estimator for every method.
"""

from typing import Any

from . import _analysis, _native
from ._errors import Error, InputError, Note, SigfoldWarning, WriteError
from ._functions import *
from ._model import Model, load
from ._result import Result

__version__ = _native.VERSION


def fit(method: str, /, **settings: Any) -> Result:
    """Fit a method, such as "ridge", and cross-validate it: the same as `fit_ridge(...)`."""
    command = _analysis.COMMANDS.get("fit " + method.lower().replace("_", "-"))
    if command is None:
        methods = [name[4:] for name in _analysis.COMMANDS if name.startswith("fit ")]
        raise InputError(f"unknown method `{method}`. Choose one of {', '.join(methods)}.")
    return Result(command.run(settings))


__all__ = ["Error", "InputError", "Model", "Note", "Result", "SigfoldWarning", "WriteError"]
__all__ += ["fit", "load"]
__all__ += [command.function_name for command in _analysis.COMMANDS.values()]
