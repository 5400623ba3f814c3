//! The flags that specify the input files and how to join them.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    BatchMethod, Error, Normalise, ReadContext, Result, Scale,
    genes::{GeneList, ProbeAnnotation},
    outcome::OutcomeSettings,
    read::{Hints, ParsedExpression, SamplesIn},
    table::{Filter, Grouping, LevelMap},
};

/// The flags that name expression files.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct ExpressionSettings {
    /// Expression in a common format, or a directory of sample files. Repeatable: each is a cohort.
    #[schemars(extend("x-value" = "FILE"))]
    pub expr: Vec<PathBuf>,
    /// The read options.
    #[serde(flatten)]
    pub reading: ReadOptions,
}

/// The flags that control how expression is read.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct ReadOptions {
    /// The scale of the expression values, if it should not be detected.
    pub scale: Option<Scale>,
    /// Whether samples are in rows or columns, if it should not be detected.
    pub samples_in: Option<SamplesIn>,
    /// The genes of probes or transcripts: a GPL file, a probeMap, or a table of id and symbol.
    #[schemars(extend("x-value" = "FILE"))]
    pub platform: Option<PathBuf>,
}

impl ReadOptions {
    /// Reads the file of `--platform`, if there is one.
    pub fn read_probes(&self, context: &mut ReadContext) -> Result<Option<ProbeAnnotation>> {
        self.platform.as_ref().map(|path| ProbeAnnotation::read(path, context)).transpose()
    }
}

impl ExpressionSettings {
    /// Reads one file. `--samples-in` is added to `hints`.
    pub fn read(
        &self,
        path: &Path,
        hints: Hints,
        context: &mut ReadContext,
    ) -> Result<ParsedExpression> {
        let ReadOptions { scale, samples_in, .. } = self.reading;
        let platform = self.reading.read_probes(context)?;
        let parsed = ParsedExpression::new(path, Hints { samples_in, ..hints }, context)?;
        parsed.check_orientation()?;
        parsed.resolve(scale, platform.as_ref(), &mut context.diagnostics)
    }

    /// Returns the files, or an error if there are none.
    pub fn require_files(&self) -> Result<&[PathBuf]> {
        let build_error = || Error::new("no expression is given", "Name a file with --expr.");
        if self.expr.is_empty() { Err(build_error()) } else { Ok(&self.expr) }
    }
}

/// The flags that name the sample tables and group their rows.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct SampleTableSettings {
    /// A table with a row per sample or patient. Repeatable: tables are joined by id.
    #[schemars(extend("x-value" = "FILE"))]
    pub samples: Vec<PathBuf>,
    /// Merge a column's levels, as in 'stage:I=I,IA,IB;II-IV=*'. Repeatable.
    #[schemars(extend("x-value" = "RULE"))]
    pub group: Vec<Grouping>,
    /// The column of strata, such as tissue or stage. They are the cohorts of `network`, and the
    /// groups that `curves` overlays.
    #[schemars(extend("x-value" = "COL"))]
    pub by: Option<String>,
}

/// The flags that filter the samples and assign them to patients.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct SampleSelectionSettings {
    /// Keep only the samples with COL=A,B; also !=, <, <=, > and >=. Repeatable.
    #[serde(rename = "where")]
    #[schemars(extend("x-value" = "CONDITION"))]
    pub filters: Vec<Filter>,
    /// The column of patients, whose samples stay in one fold and count once in CIs and networks.
    /// A column with a standard name, such as patient or donor, is used without this flag.
    #[schemars(extend("x-value" = "COL"))]
    pub patient: Option<String>,
}

/// The flags that describe the samples.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct DesignSettings {
    /// The sample tables and their groups.
    #[serde(flatten)]
    pub tables: SampleTableSettings,
    /// The outcome.
    #[serde(flatten)]
    pub outcome: OutcomeSettings,
    /// Samples × drugs. Each drug is a continuous outcome; values may be missing.
    #[schemars(extend("x-value" = "FILE"))]
    pub panel: Option<PathBuf>,
    /// Use only these drugs of the panel.
    #[schemars(extend("x-value" = "NAME,..."))]
    pub drugs: Vec<String>,
    /// The filters and the patients.
    #[serde(flatten)]
    pub selection: SampleSelectionSettings,
    /// Clinical covariates, which are never penalised.
    #[schemars(extend("x-value" = "COL,..."))]
    pub adjust: Vec<String>,
    /// The column that splits one expression file into cohorts.
    #[schemars(extend("x-value" = "COL"))]
    pub cohort: Option<String>,
    /// The column of groups that are compared instead of an outcome.
    #[serde(skip)]
    pub compared_groups: Option<String>,
    /// Whether features are tested and no model is fitted. An `outcome` with over two labels then
    /// defines groups.
    #[serde(skip)]
    pub is_screen: bool,
    /// A model's merged levels, which apply where `group` has no rule.
    #[serde(skip)]
    pub level_maps: Vec<LevelMap>,
}

/// Everything that [`Cohort::load`](super::Cohort::load) needs.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct CohortSettings {
    /// The expression.
    #[serde(flatten)]
    pub expression: ExpressionSettings,
    /// The samples.
    #[serde(flatten)]
    pub design: DesignSettings,
    /// Use only these genes. An expression file supplies its gene ids.
    pub genes: Option<GeneList>,
    /// Normalise each sample. The step is stored in the model, and `predict` repeats it.
    pub normalise: Option<Normalise>,
    /// Normalise to these reference genes.
    pub housekeeping: Option<GeneList>,
    /// For tpm, rpkm and cqn: a table of genes with their `length` and, for cqn, their `gc`.
    #[schemars(extend("x-value" = "FILE"))]
    pub lengths: Option<PathBuf>,
    /// Remove the batch effects of this column, as estimated from the training samples.
    #[schemars(extend("x-value" = "COL"))]
    pub batch: Option<String>,
    /// How batches are removed; the default is limma.
    pub batch_method: Option<BatchMethod>,
    /// The default for `--normalise`, if there are enough genes.
    #[serde(skip)]
    pub default_normalise: Normalise,
    /// More expression for the unsupervised steps. Repeatable.
    #[schemars(extend("x-value" = "FILE"))]
    pub unlabelled: Vec<PathBuf>,
}
