"""Conversion of Python data to the inputs of the native module.

pandas and numpy are imported lazily, to keep the command's startup time short.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from ._errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = Any
"""A path, a pandas or polars frame, a numpy array or AnnData; a list of genes; a dict of sets."""
Text: TypeAlias = str | float | Sequence[str | float]


def detect_library(value: object) -> str:
    """Return "pandas", "polars" or "anndata" if it defines `value`'s type or a base, else ""."""
    packages = (base.__module__.partition(".")[0] for base in type(value).__mro__)
    return next((name for name in packages if name in ("pandas", "polars", "anndata")), "")


@dataclass
class Matrix:
    """An expression matrix of samples × genes."""

    values: Any
    samples: list[str]
    genes: Any
    """Any sequence of names. A frame's column labels are converted to strings lazily."""
    is_numbered: bool
    """Whether the sample ids are row indices, because the input had no ids."""
    has_index: bool
    """Whether the input had a pandas index, on which tables are joined."""

    def list_gene_names(self) -> list[str]:
        return [str(gene) for gene in self.genes]


def has_row_numbers(frame: Any) -> bool:
    """Return whether the index is unnamed and of integer type, as after filtering or permuting."""
    return bool(frame.index.name is None and frame.index.dtype.kind in "iu")


def has_default_index(frame: Any) -> bool:
    return has_row_numbers(frame) and frame.index.tolist() == list(range(len(frame)))


def is_id_name(name: object) -> bool:
    return str(name).lower().replace("_", "").removesuffix("id") in ("", "sample", "patient")


def convert_matrix(data: Any, input_name: str) -> Matrix:
    """Convert expression with samples in rows. Values are copied only if they are not floats."""
    import numpy as np

    sample_ids: Iterable[Any] | None = None
    match detect_library(data):
        case "anndata":
            values = data.X.toarray() if hasattr(data.X, "toarray") else data.X
            sample_ids, genes = data.obs_names, data.var_names
        case "pandas" if data.ndim == 1:
            values, sample_ids, genes = data.to_numpy()[None], [data.name or 0], data.index
        case "pandas":
            has_id_column = len(data.columns) > 0 and (
                data.dtypes.iloc[0].kind == "O" or is_id_name(data.columns[0])
            )
            if has_row_numbers(data) and has_id_column:
                sample_ids, data = data.iloc[:, 0], data.iloc[:, 1:]
            elif not has_default_index(data):
                sample_ids = data.index
            values, genes = data.to_numpy(), data.columns
        case "polars":
            if not data.dtypes[0].is_numeric() or is_id_name(data.columns[0]):
                sample_ids, data = data[:, 0], data[:, 1:]
            values, genes = data.to_numpy(), data.columns
        case _:
            values = np.atleast_2d(data)
            genes = [f"x{index}" for index in range(values.shape[-1])]
    values = np.asarray(values)
    if values.dtype not in (np.float32, np.float64):
        values = _convert_to_floats(values, input_name)
    if values.ndim != 2 or values.size == 0:
        raise InputError(
            f"{input_name}: expected a matrix of samples × genes, got shape {values.shape}."
        )
    samples = [str(sample) for sample in (range(len(values)) if sample_ids is None else sample_ids)]
    if len(set(samples)) < len(samples):
        raise InputError(
            f"{input_name}: duplicate sample ids. Pass samples in rows, with unique ids."
        )
    return Matrix(values, samples, genes, sample_ids is None, detect_library(data) == "pandas")


def _convert_to_floats(values: Any, input_name: str) -> Any:
    import numpy as np
    import pandas as pd

    try:
        return np.where(pd.isna(values), np.nan, values).astype(np.float64)
    except (TypeError, ValueError) as error:
        hint = "Keep only the expression columns, with the sample ids as the index."
        raise InputError(f"{input_name}: not all values are numbers ({error}). {hint}") from None


def is_gene_sets(data: Any) -> bool:
    """Return whether `data` is a mapping from set names to lists of genes."""
    import pandas as pd

    return isinstance(data, Mapping) and not any(map(pd.api.types.is_scalar, data.values()))


def serialise_table(data: Any, samples_are_numbered: bool) -> bytes:
    """Serialise a table, gene sets or a list as the contents of a TSV or GMT file."""
    import pandas as pd

    if is_gene_sets(data):
        lines = ("\t".join([str(name), "-", *map(str, genes)]) for name, genes in data.items())
        return "\n".join(lines).encode()
    if detect_library(data) == "polars":
        data = pd.DataFrame(data.to_dict(as_series=False))
    frame = pd.DataFrame(pd.Series(data, name="value") if isinstance(data, Mapping) else data)
    should_write_index = samples_are_numbered or not has_default_index(frame)
    # The reader prefers an id column to unnamed row numbers.
    default_label = "" if has_row_numbers(frame) and not samples_are_numbered else "id"
    index_labels = [name or default_label for name in frame.index.names]
    return frame.to_csv(
        sep="\t", index=should_write_index, index_label=index_labels, na_rep="NA"
    ).encode()


def align_by_row_order(table: Any, sample_count: int, input_name: str) -> Any:
    """Reset the index of a pandas `table`, so that its rows join an array's rows in order."""
    if detect_library(table) != "pandas":
        return table
    if len(table) != sample_count:
        raise InputError(
            f"{input_name}: the table has {len(table)} rows, but the expression array has "
            f"{sample_count}. Pass one row per sample, or expression as a frame with sample ids."
        )
    return table.reset_index(drop=True)
