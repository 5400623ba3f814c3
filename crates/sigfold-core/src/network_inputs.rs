//! The flags and inputs common to `network` and `fit network`.

mod positions;

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sigfold_data::{Cohort, Factor, ReadContext, cohort::CohortSettings};
use sigfold_learn::{
    coexpression::{
        EdgeThreshold, NetworkAnnotation, NetworkCohorts, NetworkParams, NetworkSource,
    },
    enrichment::{DEFAULT_SET_SIZES, Library},
    evaluation::is_centred_within,
};

use crate::{Context, Error, Result, gene_sets::read_sets, render::shorten_names};

const MAX_GROUP_COUNT: usize = 100;

/// Settings for network inference and annotation.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct NetworkSettings {
    /// P-value threshold for edges [default: 1e-8].
    pub edge_p: Option<f64>,
    /// Instead of --edge-p: the false discovery rate among the edges of each cohort.
    pub edge_fdr: Option<f64>,
    /// Instead of --edge-p: the minimum mutual information of an edge, in nats.
    pub edge_mi: Option<f64>,
    /// Relative tolerance for removing the weakest edge of a triangle; 1 keeps every edge.
    pub tolerance: f64,
    /// Minimum number of cohorts with a consensus edge; by default more than a third.
    pub min_cohorts: Option<usize>,
    /// Use at most this many random samples of each cohort, so that large ones do not dominate.
    pub common_size: Option<usize>,
    /// Gene sets, as GMT or a table, to annotate the modules. Repeatable.
    #[schemars(extend("x-value" = "FILE"))]
    pub sets: Vec<PathBuf>,
    /// A table of gene, chromosome and start, to draw the genes and test chromosome regions.
    #[schemars(extend("x-value" = "FILE"))]
    pub positions: Option<PathBuf>,
    /// The sample groups in which to show each module's expression, and to colour its genes by.
    #[schemars(extend("x-value" = "COL"))]
    pub module_by: Option<String>,
}

impl NetworkSettings {
    /// Reads the expression of `inputs` and the annotations, and ranks the cohorts.
    pub(crate) fn read_cohorts(
        &self,
        inputs: &CohortSettings,
        source: &NetworkSource,
        context: &mut Context,
    ) -> Result<(NetworkCohorts, NetworkAnnotation)> {
        let (params, read_context) = (self.resolve_params()?, &mut context.read_context);
        let combined = Cohort::load(inputs, read_context)?;
        let annotation = self.read_annotation(&combined, read_context)?;
        let file_names = shorten_names(combined.design.cohorts.levels());
        let cohorts = NetworkCohorts::new(
            combined,
            &file_names,
            source,
            params,
            context.progress,
            &mut read_context.diagnostics,
        )?;
        Ok((cohorts, annotation))
    }

    fn resolve_params(&self) -> Result<NetworkParams> {
        let threshold = match (self.edge_p, self.edge_fdr, self.edge_mi) {
            (None, None, None) => EdgeThreshold::default(),
            (Some(max_p), None, None) => EdgeThreshold::P(max_p),
            (None, Some(rate), None) => EdgeThreshold::Fdr(rate),
            (None, None, Some(min_mi)) => EdgeThreshold::Information(min_mi),
            _ => {
                let hint = "Give one of --edge-p, --edge-fdr and --edge-mi.";
                return Err(Error::input("network", "there are several thresholds", hint));
            }
        };
        let Self { tolerance, min_cohorts, common_size, .. } = *self;
        let params = NetworkParams { threshold, tolerance, min_cohorts, common_size };
        params.validate().map(|()| params)
    }

    fn read_annotation(
        &self,
        cohort: &Cohort,
        read_context: &mut ReadContext,
    ) -> Result<NetworkAnnotation> {
        let genes = cohort.expression.genes();
        let sets =
            (!self.sets.is_empty()).then(|| read_sets(&self.sets, read_context)).transpose()?;
        if let Some(Err(Error::Input(error))) = sets
            .as_ref()
            .map(|sets| Library::new(sets, genes, DEFAULT_SET_SIZES, &mut read_context.diagnostics))
        {
            let hint = "Give larger sets, with the ids and species of the expression.";
            return Err(Error::input("--sets", error.problem(), hint));
        }
        let positions =
            self.positions.as_ref().map(|path| positions::read_loci(path, genes, read_context));
        let groups = self.module_by.as_ref().map(|column| read_groups(column, cohort));
        Ok(NetworkAnnotation {
            sets,
            positions: positions.transpose()?,
            groups: groups.transpose()?,
        })
    }
}

fn read_groups(column: &str, cohort: &Cohort) -> Result<Factor> {
    let groups = cohort.design.table.require_column(column, "--module-by")?.to_factor();
    let group_count = groups.levels().len();
    if !(2..=MAX_GROUP_COUNT).contains(&group_count) {
        let hint = format!("Name a column with 2 to {MAX_GROUP_COUNT}.");
        return Err(Error::input(
            "--module-by",
            format!("`{column}` has {group_count} levels"),
            hint,
        ));
    }
    let all_sample_indices = Vec::from_iter(0..groups.codes().len());
    if is_centred_within(&groups, &[(cohort.expression.values(), &all_sample_indices)]) {
        let problem = "the expression is centred within each group, so groups cannot be compared";
        return Err(Error::input(
            "--module-by",
            problem,
            "Use values that were normalised together.",
        ));
    }
    Ok(groups)
}
