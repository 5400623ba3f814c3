//! `network`: co-expression networks, their consensus and its modules.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sigfold_data::{
    ReadContext,
    cohort::{
        CohortSettings, DesignSettings, ExpressionSettings, SampleSelectionSettings,
        SampleTableSettings,
    },
    genes::{GeneIndex, GeneList},
};
use sigfold_learn::{
    coexpression::{ModuleAnalysis, NetworkSource},
    resampling::DEFAULT_SEED,
};
use sigfold_report::Report;

use super::Settings;
use crate::{
    Context, Error, Output, Result, network_inputs::NetworkSettings,
    render::coexpression::add_networks,
};

/// With more hubs, the unpruned edges may not fit in memory.
const MAX_HUB_COUNT: usize = 25_000;
const MAX_SUBSAMPLE_COUNT: usize = 1000;

/// The settings of `network`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Network {
    /// The expression.
    #[serde(flatten)]
    pub expression: ExpressionSettings,
    /// The sample tables; `by` splits the samples into cohorts.
    #[serde(flatten)]
    pub tables: SampleTableSettings,
    /// The filters and the patients; a network uses one sample of each patient.
    #[serde(flatten)]
    pub selection: SampleSelectionSettings,
    /// Use only these genes. An expression file supplies its genes.
    pub genes: Option<GeneList>,
    /// Score only the pairs that have one of these genes; by default all pairs.
    pub hubs: Option<GeneList>,
    /// Keep only the edges that recur in this many subsamples of their cohort; 100 is typical.
    pub subsamples: usize,
    /// The thresholds and annotations.
    #[serde(flatten)]
    pub network: NetworkSettings,
    /// The seed of ties and subsamples [default: 1].
    pub seed: Option<u64>,
}

impl Settings for Network {
    const COMMAND: &str = "network";
    const DESCRIPTION: &str = "Co-expression networks, their consensus and modules";
    const EXAMPLE: &str =
        "--expr tumours.tsv --samples clinical.tsv --by cancer_type --hubs PLK1,CD2 -o network";

    fn run(&self, context: &mut Context) -> Result<Output> {
        Error::require(
            self.subsamples <= MAX_SUBSAMPLE_COUNT,
            "--subsamples",
            self.subsamples,
            format!("at most {MAX_SUBSAMPLE_COUNT}"),
        )?;
        let Self { expression, tables, selection, genes, .. } = self.clone();
        let design = DesignSettings { tables, selection, ..DesignSettings::default() };
        let inputs = CohortSettings { expression, design, genes, ..CohortSettings::default() };
        let source = NetworkSource {
            flag: "--expr",
            excluded: &[],
            fingerprints: None,
            is_reused: false,
            seed: self.seed.unwrap_or(DEFAULT_SEED),
        };
        let (cohorts, annotation) = self.network.read_cohorts(&inputs, &source, context)?;
        let (hubs, progress) =
            (self.resolve_hubs(cohorts.genes(), &mut context.read_context)?, context.progress);
        let step_count = hubs.len() * cohorts.cohort_count() * (1 + self.subsamples);
        progress.begin_stage("Scoring pairs of genes", step_count as u64);
        let networks =
            cohorts.infer_networks(hubs, self.subsamples, &|| progress.complete_steps(1))?;
        let mut output = Output::new(Report::new("Co-expression networks"));
        add_networks(&ModuleAnalysis::new(networks, &annotation), &HashMap::new(), &mut output);
        Ok(output)
    }
}

impl Network {
    fn resolve_hubs(&self, genes: &[String], read_context: &mut ReadContext) -> Result<Vec<usize>> {
        let hubs = match &self.hubs {
            None => (0..genes.len()).collect(),
            Some(list) => {
                let requested = list.read(read_context)?;
                let hubs = GeneIndex::new(genes).resolve(
                    &requested,
                    "--hubs",
                    &mut read_context.diagnostics,
                );
                if hubs.len() < requested.len() {
                    read_context.diagnostics.add_warning(format!(
                        "{} of the {} hubs are measured.",
                        hubs.len(),
                        requested.len()
                    ));
                }
                hubs
            }
        };
        match hubs.len() {
            0 => Err(Error::input(
                "--hubs",
                "none of them is measured",
                "Use the gene ids of the expression.",
            )),
            1..=MAX_HUB_COUNT => Ok(hubs),
            hub_count => {
                let hint = format!("Name at most {MAX_HUB_COUNT} with --hubs or --genes.");
                Err(Error::input("--hubs", format!("{hub_count} hubs are too many"), hint))
            }
        }
    }
}
