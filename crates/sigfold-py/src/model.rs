//! A loaded model.

use std::path::PathBuf;

use pyo3::prelude::*;
use sigfold_core::{
    Output,
    analyses::{predict::Predict, show},
};
use sigfold_data::{Diagnostics, RawExpression, ReadContext, audit};
use sigfold_model::{GeneMapping, Predictor, training_samples};
use sigfold_report::Report;

use crate::{
    convert::{Columns, FloatArray, Notes, convert_columns, convert_save_error, to_exception},
    worker::create_pool,
};

const INPUT_NAME: &str = "<expr>";

#[pyclass(frozen, module = "sigfold._native")]
pub struct Model(sigfold_core::Model);

/// Input genes matched to the model's genes, cached so that repeated predictions skip the matching.
#[pyclass(module = "sigfold._native")]
pub struct Layout {
    expression: RawExpression,
    gene_mapping: GeneMapping,
    /// The columns of a frame that hold clinical variables.
    clinical_rows: Vec<usize>,
    diagnostics: Diagnostics,
}

impl From<sigfold_core::Model> for Model {
    fn from(model: sigfold_core::Model) -> Self {
        Self(model)
    }
}

#[pymethods]
impl Model {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        sigfold_core::Model::from_json(json, "<model>").map(Self).map_err(to_exception)
    }

    /// Reads the model at `path` and the fingerprints in its sidecar file.
    #[staticmethod]
    fn read(path: PathBuf) -> PyResult<(Self, Option<Vec<u8>>)> {
        let read_context = &mut ReadContext::default();
        let model = sigfold_core::Model::read(&path, read_context).map_err(to_exception)?;
        let fingerprints = training_samples::find_fingerprints(&model, &path, None, read_context)
            .map_err(to_exception)?;
        let contents =
            fingerprints.map(|fingerprints| training_samples::serialise(&model, fingerprints));
        Ok((Self(model), contents))
    }

    fn json(&self) -> String {
        self.0.to_json()
    }

    fn save(&self, path: PathBuf, force: bool, fingerprints: Option<Vec<u8>>) -> PyResult<()> {
        let mut output = Output::new(Report::new(""));
        output.model = Some(self.0.clone());
        output.files.extend(
            fingerprints.map(|contents| (training_samples::FILE_NAME.to_owned(), contents)),
        );
        output.save_model(&path, force).map(drop).map_err(convert_save_error)
    }

    fn method(&self) -> &str {
        &self.0.method
    }

    fn genes(&self) -> &[String] {
        self.0.scorer.genes()
    }

    fn detail_names(&self) -> Vec<String> {
        self.0.scorer.list_detail_names()
    }

    fn text(&self) -> String {
        show::describe_model(&self.0).to_full_text()
    }

    fn layout(&self, genes: Vec<String>) -> Layout {
        let expression = RawExpression {
            name: INPUT_NAME.to_owned(),
            genes,
            samples: Vec::new(),
            values: Default::default(),
        };
        let mut diagnostics = Diagnostics::default();
        let gene_mapping = GeneMapping::new(&self.0, &expression, &mut diagnostics);
        let clinical_rows = audit::find_clinical_features(&expression.genes, self.0.scorer.genes());
        Layout {
            expression,
            gene_mapping,
            clinical_rows,
            diagnostics: Diagnostics { notes: diagnostics.notes, ..Diagnostics::default() },
        }
    }

    /// Returns the table of `predict`; `settings` is JSON. With `score_outliers`, a sample is
    /// scored if its only problem is its distance from the training samples.
    fn predict(
        &self,
        py: Python,
        layout: &mut Layout,
        values: FloatArray,
        samples: Vec<String>,
        settings: &str,
        score_outliers: bool,
    ) -> PyResult<(Columns, Notes)> {
        let settings: Predict = serde_json::from_str(settings).map_err(|error| {
            to_exception(sigfold_core::Error::input(
                "predict",
                error.to_string(),
                "See the help of predict.",
            ))
        })?;
        (layout.expression.values, layout.expression.samples) =
            (values.to_matrix(INPUT_NAME)?, samples);
        layout
            .clinical_rows
            .iter()
            .for_each(|&row| layout.expression.values.row_mut(row).fill(f64::NAN));
        let mut read_context =
            ReadContext { diagnostics: layout.diagnostics.clone(), ..ReadContext::default() };
        let is_batch = layout.expression.samples.len() > 1;
        let predictor = Predictor::with_gene_mapping(
            &self.0,
            &layout.expression,
            settings.expression.reading.scale,
            &layout.gene_mapping,
        )
        .with_outlier_scoring(score_outliers);
        let predictors = [settings
            .assign_batches(&self.0, predictor, &mut read_context)
            .map_err(to_exception)?];
        let mut build_table = || settings.build_table(&self.0, &predictors, &mut read_context);
        let table = match is_batch.then(|| create_pool(0)).transpose()? {
            Some(pool) => py.detach(|| pool.install(build_table)),
            None => build_table(),
        };
        layout.expression.values = Default::default();
        let notes =
            read_context.diagnostics.notes.into_iter().map(|note| (note.is_warning(), note.text));
        Ok((convert_columns(py, &table.map_err(to_exception)?)?, notes.collect()))
    }
}
