"""A scikit-learn estimator for each method: `Ridge`, `ElasticNet`, `Nmf` and so on.

The parameters are the method's flags; None selects the command's default. The type annotations are
in `estimators.pyi`.
"""

from inspect import Parameter, Signature
from typing import Any

from ._analysis import COMMANDS, Command
from ._estimator import Estimator, Transformer

_COMMON_FLAGS = ("genes", "scale", "normalise", "horizon", "sensitive", "seed")


def _create_estimator_class(command: Command) -> type:
    flags = [
        flag for flag in command.flags if flag.is_method_parameter or flag.name in _COMMON_FLAGS
    ]
    keywords = [*(flag.keyword for flag in flags), "threads"]
    parameters = [Parameter(name, Parameter.KEYWORD_ONLY, default=None) for name in keywords]
    signature = Signature([Parameter("self", Parameter.POSITIONAL_OR_KEYWORD), *parameters])

    def __init__(self: Estimator, **arguments: Any) -> None:
        signature.bind(self, **arguments)
        self.__dict__.update({name: arguments.get(name) for name in keywords})

    __init__.__signature__ = signature  # type: ignore[attr-defined]
    parameter_docs = "\n".join(flag.format_docstring_entry() for flag in flags)
    summary = f"{command.summary}. See `Estimator`."
    members = {
        "__init__": __init__,
        "__module__": __name__,
        "__doc__": f"{summary}\n\nParameters\n----------\n{parameter_docs}\n",
        "_command": command,
    }
    name = command.name.removeprefix("fit ").title().replace("-", "")
    return type(name, (Estimator if command.needs_outcome else Transformer,), members)


_ESTIMATOR_CLASSES = [
    _create_estimator_class(command)
    for name, command in COMMANDS.items()
    if name.startswith("fit ")
]
__all__ = ["Estimator"]
__all__ += [estimator.__name__ for estimator in _ESTIMATOR_CLASSES]
globals().update({estimator.__name__: estimator for estimator in _ESTIMATOR_CLASSES})
