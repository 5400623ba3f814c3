//! Converts matrices, tables, notes and errors between Rust and Python.

use numpy::{PyArray1, PyReadonlyArray2, ndarray::ArrayView2};
use pyo3::{IntoPyObjectExt, exceptions::PyRuntimeError, import_exception, prelude::*};
use sigfold_core::{Error, output::SaveError};
use sigfold_data::RawExpression;
use sigfold_report::{Cell, Column, Table};

import_exception!(sigfold._errors, InputError);
import_exception!(sigfold._errors, WriteError);

/// Converts `error` to its Python exception.
pub fn to_exception(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    match error {
        Error::Input(_) => InputError::new_err(error.to_string()),
        _ => PyRuntimeError::new_err(error.to_string()),
    }
}

/// Converts an `error` from saving a result to its Python exception.
pub fn convert_save_error(error: SaveError) -> PyErr {
    match error {
        SaveError::Destination(_) => InputError::new_err(error.to_string()),
        SaveError::Write { .. } => WriteError::new_err(error.to_string()),
    }
}

/// Samples × genes, in any layout.
#[derive(FromPyObject)]
pub enum FloatArray<'py> {
    Double(PyReadonlyArray2<'py, f64>),
    Single(PyReadonlyArray2<'py, f32>),
}

impl FloatArray<'_> {
    /// Copies the array as genes × samples. No other copy is made.
    pub fn to_matrix(&self, name: &str) -> PyResult<sigfold_stats::Matrix> {
        let matrix = match self {
            Self::Double(values) => transpose_array(values.as_array()),
            Self::Single(values) => transpose_array(values.as_array()),
        };
        if matrix
            .values()
            .iter()
            .fold(false, |has_infinity, value| has_infinity | value.is_infinite())
        {
            return Err(to_exception(Error::input(
                name,
                "there are infinite values",
                "Use NaN for a missing value.",
            )));
        }
        Ok(matrix)
    }
}

fn transpose_array<T: Copy + Into<f64>>(values: ArrayView2<T>) -> sigfold_stats::Matrix {
    // Blocks of genes use each cache line fully, in row-major and in column-major layout.
    const BATCH_SIZE: usize = 16;
    let (sample_count, gene_count) = values.dim();
    let mut matrix = sigfold_stats::Matrix::zeros(gene_count, sample_count);
    for (block, source_block) in matrix
        .values_mut()
        .chunks_mut(BATCH_SIZE * sample_count.max(1))
        .zip(values.axis_chunks_iter(numpy::ndarray::Axis(1), BATCH_SIZE))
    {
        for (sample_index, sample_values) in source_block.rows().into_iter().enumerate() {
            block[sample_index..]
                .iter_mut()
                .step_by(sample_count)
                .zip(sample_values)
                .for_each(|(cell, &value)| *cell = value.into());
        }
    }
    matrix
}

/// An array with its sample ids and gene ids.
#[derive(FromPyObject)]
pub struct LabelledArray<'py>(FloatArray<'py>, Vec<String>, Vec<String>);

impl LabelledArray<'_> {
    pub fn into_expression(self, name: String) -> PyResult<RawExpression> {
        let Self(values, samples, genes) = self;
        Ok(RawExpression { values: values.to_matrix(&name)?, name, genes, samples })
    }
}

/// A table's columns by name: arrays of numbers, or lists of text.
pub type Columns = Vec<(String, Py<PyAny>)>;

pub fn convert_columns(py: Python, table: &Table) -> PyResult<Columns> {
    let convert_column = |column: &Column| match column {
        Column::Text { labels, codes } => {
            let labels: Vec<_> =
                labels.iter().map(|label| pyo3::types::PyString::new(py, label)).collect();
            codes.iter().map(|&code| labels.get(code as usize)).collect::<Vec<_>>().into_py_any(py)
        }
        Column::Integer(values) if values.iter().all(Option::is_some) => {
            PyArray1::from_iter(py, values.iter().flatten().copied()).into_py_any(py)
        }
        _ => PyArray1::from_iter(
            py,
            column.cells().map(|cell: Cell| cell.as_number().unwrap_or(f64::NAN)),
        )
        .into_py_any(py),
    };
    table.columns().map(|(name, column)| Ok((name.to_owned(), convert_column(column)?))).collect()
}

/// Whether each note is a warning, and its text.
pub type Notes = Vec<(bool, String)>;
