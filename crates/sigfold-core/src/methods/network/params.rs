//! The flags of the network signature.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sigfold_data::{Scale, cohort::CohortSettings, outcome::OutcomeKind};
use sigfold_learn::{
    coexpression::NetworkSource,
    methods::network::{NetworkMethod, SignatureParams},
};

use super::method_report::PreparedNetworkMethod;
use crate::{
    Context, Error, Result,
    methods::{CohortMetadata, Params, PreparedMethod},
    network_inputs::NetworkSettings,
};

const MAX_HUBS: usize = 5000;
const MAX_RANDOM_MODELS: usize = 5000;

/// The flags of the network signature.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct NetworkSignature {
    /// Tumour expression for the networks; it needs no outcome. Repeatable: each file is a cohort.
    #[schemars(extend("x-value" = "FILE"))]
    pub network_expr: Vec<PathBuf>,
    /// A table of those tumours. Repeatable.
    #[schemars(extend("x-value" = "FILE"))]
    pub network_samples: Vec<PathBuf>,
    /// The column that splits them into cohorts, such as the tumour type.
    #[schemars(extend("x-value" = "COL"))]
    pub network_by: Option<String>,
    /// The scale of --network-expr, if it should not be detected.
    pub network_scale: Option<Scale>,
    /// The largest mean p-value, over 20 random halves of the samples, of a selected gene.
    pub selection_p: f64,
    /// The maximum number of genes to select, by lowest mean p-value.
    pub max_hubs: usize,
    /// The number of control models of random genes, and of random selected genes.
    pub random_models: usize,
    /// Choose the penalty in inner folds that repeat selection and pruning. For continuous outcomes.
    pub nested_tuning: bool,
    /// Also evaluate lasso, elastic net, random forest and SVM on the selected genes.
    pub learners: bool,
    /// The thresholds and annotations.
    #[serde(flatten)]
    pub network: NetworkSettings,
}

impl Default for NetworkSignature {
    fn default() -> Self {
        Self {
            network_expr: Vec::new(),
            network_samples: Vec::new(),
            network_by: None,
            network_scale: None,
            selection_p: 0.05,
            max_hubs: 150,
            random_models: 100,
            nested_tuning: false,
            learners: false,
            network: NetworkSettings::default(),
        }
    }
}

impl Params for NetworkSignature {
    const COMMAND: &str = "fit network";
    const DESCRIPTION: &str =
        "Ridge regression on the response genes that are co-expressed across tumour types";
    const EXAMPLE: &str = "--expr lines.tsv --samples auc.tsv --outcome Tretinoin --sensitive low \
        --network-expr tumours.tsv --network-samples clinical.tsv --network-by cancer_type -o atra";
    const REPORT_FLAGS: &[&str] = &["random-models", "learners", "sets", "positions", "module-by"];

    fn prepare(
        &self,
        metadata: &CohortMetadata,
        context: &mut Context,
    ) -> Result<Box<dyn PreparedMethod>> {
        self.validate(metadata)?;
        let mut inputs = CohortSettings::default();
        (inputs.expression.expr, inputs.expression.reading.scale) =
            (self.network_expr.clone(), self.network_scale);
        (inputs.design.tables.samples, inputs.design.tables.by) =
            (self.network_samples.clone(), self.network_by.clone());
        let (excluded, seed) = (metadata.samples, metadata.seed);
        let fingerprints = (metadata.compute_fingerprints)();
        let source =
            NetworkSource { flag: "--network-expr", excluded, fingerprints, is_reused: true, seed };
        let (cohorts, annotation) = self.network.read_cohorts(&inputs, &source, context)?;

        let Self { selection_p, max_hubs, nested_tuning, learners, .. } = *self;
        let params =
            SignatureParams { selection_p, max_hubs, nested_tuning, fits_learners: learners };
        let cohort_count = cohorts.cohort_count();
        let method = NetworkMethod::new(params, cohorts, metadata.genes)?;
        if cohort_count == 1 {
            context.read_context.diagnostics.add_warning(
                "There is one network, so pruning says nothing of other tissues. If the file holds several tumour \
                 types, split it with --network-samples and --network-by.",
            );
        }
        Ok(Box::new(PreparedNetworkMethod {
            method,
            annotation,
            random_model_count: self.random_models,
        }))
    }
}

impl NetworkSignature {
    fn validate(&self, metadata: &CohortMetadata) -> Result<()> {
        if self.network_expr.is_empty() {
            let hint = "Give the expression of several tumour cohorts with --network-expr.";
            return Err(Error::input(
                Self::COMMAND,
                "there is nothing to infer networks from",
                hint,
            ));
        }
        let [outcome] = metadata.outcomes[..] else {
            return Err(Error::input(
                Self::COMMAND,
                "a signature is for one drug",
                "Name it with --outcome.",
            ));
        };
        if self.nested_tuning && outcome.kind != OutcomeKind::Continuous {
            return Err(Error::input(
                "--nested-tuning",
                "the outcome is not continuous",
                "Leave the flag out.",
            ));
        }
        let is_valid_p = self.selection_p > 0.0 && self.selection_p <= 1.0;
        Error::require(
            is_valid_p,
            "--selection-p",
            self.selection_p,
            "a number above 0 and up to 1",
        )?;
        Error::require(
            (1..=MAX_HUBS).contains(&self.max_hubs),
            "--max-hubs",
            self.max_hubs,
            format!("1 to {MAX_HUBS}"),
        )?;
        Error::require(
            self.random_models <= MAX_RANDOM_MODELS,
            "--random-models",
            self.random_models,
            format!("at most {MAX_RANDOM_MODELS}"),
        )
    }
}
