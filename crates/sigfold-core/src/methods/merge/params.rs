//! The flags of MERGE.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sigfold_data::{
    Cohort, Features, Scale,
    cohort::CohortSettings,
    outcome::{OutcomeKind, Sensitive},
};
use sigfold_learn::methods::merge::{
    MIN_PATIENT_COUNT, MergeAnalysis, MergeMethod, ReplicationSource,
};

use super::{inputs, report::PreparedMerge};
use crate::{
    Context, Error, Result,
    methods::{CohortMetadata, Params, PreparedMethod},
};

const DEFAULT_PERMUTATION_COUNT: usize = 200;
const MAX_BOOTSTRAP_COUNT: usize = 100_000;

/// The flags of MERGE.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Merge {
    /// A row per gene and a column per prior feature, such as `sigfold priors` writes.
    #[schemars(extend("x-value" = "FILE"))]
    pub priors: Option<PathBuf>,
    /// A table of drugs and their classes; several are separated by | or ;.
    #[schemars(extend("x-value" = "FILE"))]
    pub classes: Option<PathBuf>,
    /// A MAF, a list of calls or a table of 0 and 1, to compare mutation with expression as markers.
    #[schemars(extend("x-value" = "FILE"))]
    pub mutations: Option<PathBuf>,
    /// The expression of a replication cohort.
    #[schemars(extend("x-value" = "FILE"))]
    pub replicate_expr: Option<PathBuf>,
    /// The drug panel of the replication cohort.
    #[schemars(extend("x-value" = "FILE"))]
    pub replicate_panel: Option<PathBuf>,
    /// A sample table of the replication cohort, with the patient of each sample.
    #[schemars(extend("x-value" = "FILE"))]
    pub replicate_samples: Option<PathBuf>,
    /// Which end of the replication cohort's responses is sensitive.
    pub replicate_sensitive: Option<Sensitive>,
    /// The scale of the replication cohort's expression, if it should not be detected.
    pub replicate_scale: Option<Scale>,
    /// Without a replication cohort: discover in this many random patients, replicate in the rest.
    pub discover_in: Option<usize>,
    /// The number of splits for --discover-in.
    pub splits: usize,
    /// The penalty of a gene with score 0, by default 20. Of several, inner cross-validation chooses one.
    #[schemars(extend("x-value" = "NUMBER,..."))]
    pub lambda0: Vec<f64>,
    /// The number of top genes giving markers.
    pub marker_genes: usize,
    /// The false discovery rate, over all pairs of gene and drug, below which a pair is significant.
    pub marker_fdr: f64,
    /// Fit weights and markers only on drugs whose median response is at least this sensitive.
    pub active: Option<f64>,
    /// Regress each sample's mean response out of every drug before fitting weights and markers.
    pub remove_mean_response: bool,
    /// The number of bootstrap resamples of genes and patients for the feature-weight CIs.
    pub bootstraps: usize,
    /// Leave the elastic net, multi-task and kernel models out of the cross-validation.
    pub no_rivals: bool,
}

impl Default for Merge {
    fn default() -> Self {
        Self {
            priors: None,
            classes: None,
            mutations: None,
            replicate_expr: None,
            replicate_panel: None,
            replicate_samples: None,
            replicate_sensitive: None,
            replicate_scale: None,
            discover_in: None,
            splits: 20,
            lambda0: vec![20.0],
            marker_genes: 200,
            marker_fdr: 0.1,
            active: None,
            remove_mean_response: false,
            bootstraps: 200,
            no_rivals: false,
        }
    }
}

impl Params for Merge {
    const COMMAND: &str = "fit merge";
    const DESCRIPTION: &str =
        "Gene-drug markers ranked by prior knowledge of each gene, and a model of every drug";
    const EXAMPLE: &str =
        "--expr expression.tsv --panel auc.tsv --sensitive low --priors priors.tsv -o merge";
    const REPORT_FLAGS: &[&str] = &[
        "classes",
        "mutations",
        "replicate-expr",
        "replicate-panel",
        "replicate-samples",
        "replicate-sensitive",
        "replicate-scale",
        "discover-in",
        "splits",
        "marker-genes",
        "marker-fdr",
        "bootstraps",
        "no-rivals",
    ];

    fn prepare(
        &self,
        metadata: &CohortMetadata,
        context: &mut Context,
    ) -> Result<Box<dyn PreparedMethod>> {
        let Some(priors) = &self.priors else {
            let hint =
                "Give a table of genes × features with --priors; `sigfold priors` builds one.";
            return Err(Error::input(Self::COMMAND, "there are no prior features", hint));
        };
        if metadata.outcomes.iter().any(|outcome| outcome.kind != OutcomeKind::Continuous) {
            let hint = "Give continuous drug responses with --panel, and no --cut.";
            return Err(Error::input(Self::COMMAND, "the outcome is not continuous", hint));
        }
        let permutation_count = metadata.permutations.unwrap_or(DEFAULT_PERMUTATION_COUNT);
        self.validate(metadata)?;
        let read_context = &mut context.read_context;
        let sensitive = metadata.outcomes.iter().find_map(|outcome| outcome.sensitive);
        let sensitive =
            sensitive.ok_or_else(|| create_direction_error("the responses", "--sensitive"))?;
        let drugs: Vec<&str> = metadata.outcomes.iter().map(|outcome| &outcome.name[..]).collect();
        let classes =
            self.classes.as_ref().map(|path| inputs::read_classes(path, &drugs, read_context));
        let classes = classes.transpose()?;
        let mutations = self
            .mutations
            .as_ref()
            .map(|path| Features::read(path, None, metadata.samples, read_context));
        let mutations = mutations.transpose()?;
        let method = MergeMethod {
            priors: inputs::read_priors(priors, metadata.genes, read_context)?,
            sensitive,
            lambda0: self.lambda0.clone(),
            active: self.active,
            remove_mean_response: self.remove_mean_response,
            fits_baselines: !self.no_rivals,
        };
        let analysis = MergeAnalysis {
            top_gene_count: self.marker_genes,
            max_fdr: self.marker_fdr,
            bootstrap_count: self.bootstraps,
            permutation_count,
            replication: self.load_replication_source(context)?,
            classes,
            mutations,
        };
        Ok(Box::new(PreparedMerge { method, analysis }))
    }
}

impl Merge {
    fn validate(&self, metadata: &CohortMetadata) -> Result<()> {
        let are_penalties_valid = self.lambda0.iter().all(|value| (1e-3..=1e6).contains(value));
        Error::require(
            are_penalties_valid && !self.lambda0.is_empty(),
            "--lambda0",
            format!("{:?}", self.lambda0),
            "0.001 to 1000000",
        )?;
        let is_rate = self.marker_fdr > 0.0 && self.marker_fdr <= 1.0;
        Error::require(is_rate, "--marker-fdr", self.marker_fdr, "a rate above 0 and up to 1")?;
        Error::require(self.marker_genes > 0, "--marker-genes", self.marker_genes, "at least 1")?;
        Error::require((1..=1000).contains(&self.splits), "--splits", self.splits, "1 to 1000")?;
        Error::require(
            self.bootstraps <= MAX_BOOTSTRAP_COUNT,
            "--bootstraps",
            self.bootstraps,
            format!("at most {MAX_BOOTSTRAP_COUNT}"),
        )?;
        let sizes = MIN_PATIENT_COUNT..=metadata.labelled_count.saturating_sub(MIN_PATIENT_COUNT);
        let expected = format!("{} to {} patients", sizes.start(), sizes.end());
        Error::require(
            self.discover_in.is_none_or(|size| sizes.contains(&size)),
            "--discover-in",
            self.discover_in.unwrap_or_default(),
            expected,
        )
    }

    fn load_replication_source(&self, context: &mut Context) -> Result<Option<ReplicationSource>> {
        let has_replication_flags = self.replicate_samples.is_some()
            || self.replicate_sensitive.is_some()
            || self.replicate_scale.is_some();
        let (expr, panel) = match (&self.replicate_expr, &self.replicate_panel) {
            (None, None) if !has_replication_flags => {
                let split_count = self.splits;
                return Ok(self.discover_in.map(|discovery_size| ReplicationSource::Splits {
                    discovery_size,
                    split_count,
                }));
            }
            (Some(_), Some(_)) if self.discover_in.is_some() => {
                let problem = "a replication cohort is given too";
                return Err(Error::input("--discover-in", problem, "Use one of the two."));
            }
            (Some(expr), Some(panel)) => (expr, panel),
            _ => {
                let hint = "Give both --replicate-expr and --replicate-panel.";
                return Err(Error::input(
                    Self::COMMAND,
                    "the replication cohort is incomplete",
                    hint,
                ));
            }
        };
        let sensitive = self.replicate_sensitive.ok_or_else(|| {
            create_direction_error("the replication cohort's responses", "--replicate-sensitive")
        })?;
        let mut settings = CohortSettings::default();
        settings.expression.expr.push(expr.clone());
        settings.expression.reading.scale = self.replicate_scale;
        settings.design.panel = Some(panel.clone());
        settings.design.tables.samples.extend(self.replicate_samples.clone());
        let cohort = Box::new(Cohort::load(&settings, &mut context.read_context)?);
        Ok(Some(ReplicationSource::Cohort { cohort, sensitive }))
    }
}

fn create_direction_error(subject: &str, flag: &str) -> Error {
    let interpretations = [
        ("an AUC or IC50", format!("{flag} low")),
        ("a DSS or activity area", format!("{flag} high")),
    ];
    sigfold_data::Error::from_ambiguity(
        format!("nothing states which end of {subject} is sensitive"),
        interpretations,
    )
    .into()
}
