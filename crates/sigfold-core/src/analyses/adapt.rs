//! `adapt`: adapts a model to another platform, without outcomes.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sigfold_data::cohort::ExpressionSettings;
use sigfold_model::{AdaptationMethod, training_samples};
use sigfold_report::Report;

use super::{OutputKind, Settings};
use crate::{Context, Model, Output, Result};

/// The settings of `adapt`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Adapt {
    /// The model file, or the result directory that holds it.
    #[schemars(extend("x-value" = "MODEL", "x-positional" = true))]
    pub model: PathBuf,
    /// A cohort from the new platform.
    #[serde(flatten)]
    pub expression: ExpressionSettings,
    /// How each gene is matched to its training distribution; ranks suit skewed values.
    #[serde(default)]
    pub anchor: AdaptationMethod,
}

impl Settings for Adapt {
    const COMMAND: &str = "adapt";
    const DESCRIPTION: &str = "Re-anchor a model to another platform, without outcomes";
    const EXAMPLE: &str = "ven/model.json --expr other-platform.tsv -o ven-other.json";
    const OUTPUT_KIND: OutputKind = OutputKind::Model;

    fn run(&self, context: &mut Context) -> Result<Output> {
        let read_context = &mut context.read_context;
        let model = Model::read(&self.model, read_context)?;
        let (expression, scale) = model.read_cohort(&self.expression, read_context)?;
        let adapted = model.adapt_to_cohort(
            &expression,
            scale,
            self.anchor,
            &mut read_context.diagnostics,
        )?;
        read_context.diagnostics.add_warning(Model::ADAPTATION_CAVEAT);
        let mut output = Output::new(Report::new("Adapted model"));
        output.attach_fingerprints(
            &model,
            training_samples::find_fingerprints(&model, &self.model, None, read_context)?,
        );
        output.model = Some(adapted);
        Ok(output)
    }
}
