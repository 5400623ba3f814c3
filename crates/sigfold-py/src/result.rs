//! The result of an analysis.

use std::path::PathBuf;

use pyo3::{exceptions::PyKeyError, prelude::*};
use sigfold_core::output::parse_figure_formats;

use crate::{
    convert::{Columns, Notes, convert_columns, convert_save_error, to_exception},
    model::Model,
    worker::create_pool,
};

#[pyclass(frozen, module = "sigfold._native")]
pub struct Output(pub sigfold_core::Output);

#[pymethods]
impl Output {
    fn table_names(&self) -> Vec<&str> {
        self.0.report.tables().map(|table| table.name.as_str()).collect()
    }

    fn table(&self, py: Python, name: &str) -> PyResult<Columns> {
        convert_columns(
            py,
            self.0.report.find_table(name).ok_or_else(|| PyKeyError::new_err(name.to_owned()))?,
        )
    }

    /// Returns the matrix with one row per sample, as every Python function expects.
    fn matrix(&self, py: Python) -> PyResult<Columns> {
        let matrix = self.0.matrix.as_ref().ok_or_else(|| PyKeyError::new_err("matrix"))?;
        let table = sigfold_report::Table::new("matrix", "").texts("sample", &matrix.samples);
        let genes = matrix.genes.iter().zip(matrix.values.rows());
        convert_columns(py, &genes.fold(table, |table, (gene, values)| table.numbers(gene, values)))
    }

    fn figures(&self) -> Vec<(&str, String)> {
        self.0
            .report
            .figures()
            .map(|figure| (figure.name.as_str(), figure.to_standalone_svg()))
            .collect()
    }

    fn files(&self) -> &[(String, Vec<u8>)] {
        &self.0.files
    }

    fn notes(&self) -> Notes {
        self.0.iter_notes().map(|note| (note.is_warning(), note.text)).collect()
    }

    fn model(&self) -> Option<Model> {
        self.0.model.clone().map(Model::from)
    }

    fn summary(&self) -> String {
        self.0.report.to_terminal_text()
    }

    fn text(&self) -> String {
        self.0.report.to_full_text()
    }

    fn html(&self, py: Python) -> PyResult<String> {
        let (pool, mut html) = (create_pool(0)?, Vec::new());
        py.detach(|| pool.install(|| self.0.report.render_files()[0].write_to(&mut html)))?;
        Ok(String::from_utf8(html)?)
    }

    fn save(&self, py: Python, path: PathBuf, force: bool, figures: Vec<String>) -> PyResult<()> {
        let (pool, formats) =
            (create_pool(0)?, parse_figure_formats(&figures).map_err(to_exception)?);
        py.detach(|| pool.install(|| self.0.save_directory(&path, force, &formats)))
            .map_err(convert_save_error)
    }
}
