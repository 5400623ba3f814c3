"""Writes the small workbook, Parquet and h5ad fixtures of the reader tests.

Run from the root of the repository, with anndata, openpyxl, pyarrow and xlsxwriter installed.
"""

import datetime
import os

import anndata
import h5py
import numpy as np
import openpyxl
import pandas as pd
import xlsxwriter
from scipy import sparse

os.chdir("crates/sigfold-data/tests/read/files")
values = pd.DataFrame({"a": [1.5, 0, 7], "b": [2, 4.25, np.nan]}, index=["TP53", "BCL2", "MYC"])
samples = pd.DataFrame(
    {"age": pd.array([61, None], dtype="Int64"), "stage": pd.Categorical([None, "II"])},
    index=["a", "b"],
)

values.to_parquet("indexed.parquet", row_group_size=2)
values.T.rename_axis("sample").reset_index().to_parquet("turned.parquet", compression="zstd")
samples.to_parquet("samples.parquet", compression="gzip")

dense = values.T.to_numpy()
layers = {"csr": sparse.csr_matrix(dense), "csc": sparse.csc_matrix(dense)}
cohort = anndata.AnnData(dense.astype("float32"), samples, values[[]], layers=layers)
anndata.settings.allow_write_nullable_strings = True
cohort.write_h5ad("cohort.h5ad", compression="gzip")

workbook = openpyxl.Workbook()
workbook.active.append(["This workbook holds a cohort"])
sheets = {
    "values": [[None, "Table S1"], [], [None, "gene", "a", "b"]]
    + [
        [None, gene, *(None if np.isnan(value) else value for value in row)]
        for gene, row in values.iterrows()
    ]
    + [[None, "* log2 of TPM"]],
    "samples": [["id", "age", "stage"], ["a", 61, None], ["b", "NA", "II"]],
    "dates": [["gene", "a"], [datetime.date(2021, 9, 2), 1.5], [datetime.date(2021, 3, 1), 2]],
    "sets": [["Two lists"], ["up", "down"], ["TP53", "MYC"], ["BCL2", None]],
}
for name, rows in sheets.items():
    sheet = workbook.create_sheet(name)
    for row in rows:
        sheet.append(row)
workbook.save("book.xlsx")

workbook = openpyxl.Workbook()
workbook.active["A1"] = workbook.active["XFD1048576"] = 1
workbook.save("vast.xlsx")

values.to_parquet("brotli.parquet", compression="brotli")
values.astype("float16").to_parquet("half.parquet", compression="lz4")
values.T.set_axis(pd.RangeIndex(101, 103)).to_parquet("range.parquet")
values.rename_axis("gene").reset_index().set_axis([1, 9, 2]).to_parquet("filtered.parquet")
index_levels = [values.index, [7157, 596, 4609]]
values.set_axis(pd.MultiIndex.from_arrays(index_levels, names=["gene", "ncbi"])).to_parquet(
    "multi.parquet"
)
typed_columns = {
    "id": ["a", "b"],
    "reads": pd.array([191, None], dtype="Int64"),
    "barcode": [9007199254740993, 7],
    "date": [datetime.date(2020, 1, 31), None],
    "time": pd.to_datetime(["2020-01-31 12:30:00", "2020-02-01 00:00:00"]),
    "follow_up": pd.to_timedelta([14, 3.5], unit="D"),
    "nested": [[1], [2, 3]],
}
pd.DataFrame(typed_columns).to_parquet("types.parquet")

genes = pd.DataFrame({"feature_name": values.index}, index=["0", "1", "2"])
anndata.AnnData(None, samples[[]], genes, layers={"counts": dense}).write_h5ad("numbered.h5ad")
anndata.AnnData(dense, samples[[]], values[[]], uns={"log1p": {}}).write_h5ad("log1p.h5ad")
# The layout of anndata 0.7: a column of codes refers to its categories.
with h5py.File("old.h5ad", "w") as file:
    file["X"] = dense
    for name, ids, columns in [("obs", ["a", "b"], ["age", "stage"]), ("var", values.index, [])]:
        group = file.create_group(name)
        group["_index"] = np.array(ids, dtype=h5py.string_dtype())
        group.attrs["_index"] = "_index"
        group.attrs["column-order"] = np.array(columns, dtype=h5py.string_dtype())
    file["obs/age"] = [61, np.nan]
    file["obs/stage"] = np.array([-1, 0], dtype="int8")
    file["obs/__categories/stage"] = np.array(["II"], dtype=h5py.string_dtype())
    file["obs/stage"].attrs["categories"] = file["obs/__categories/stage"].ref

workbook = openpyxl.Workbook()
workbook.active.sheet_state = "hidden"
for row in [["gene", "a", "b"], ["TP53", 9, 9], ["BCL2", 9, 9], ["MYC", 9, 9]]:
    workbook.active.append(row)
for name, rows in [
    ("values", sheets["values"]),
    ("formulas", [["id", "days", "months"], ["a", 61, "=B2/30"], ["b", 90, "=B3/30"]]),
]:
    sheet = workbook.create_sheet(name)
    for row in rows:
        sheet.append(row)
workbook.active = 1
workbook.save("hidden.xlsx")

# One shared string of 30 kB in 40,000 cells: 1.2 GB from a file of 100 kB.
with xlsxwriter.Workbook("shared_strings.xlsx") as workbook:
    sheet = workbook.add_worksheet()
    for row_index in range(200):
        sheet.write_row(row_index, 0, ["x" * 30_000] * 200)
