//! The flags and the report of `fit pairs`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sigfold_learn::{
    methods::pairs::{CANDIDATE_GENE_COUNT, PairsMethod},
    training::{FitMode, TrainingSet},
    validation::{Fitted, Method},
};
use sigfold_report::Block;

use crate::{
    Context, Error, Result,
    methods::{CohortMetadata, MethodReport, Params, PreparedMethod},
    render::describe_scorer,
};

/// The flags of gene-pair rules.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Pairs {
    /// The maximum number of pairs for each outcome.
    pub pairs: usize,
}

impl Default for Pairs {
    fn default() -> Self {
        Self { pairs: 25 }
    }
}

impl Params for Pairs {
    const COMMAND: &str = "fit pairs";
    const DESCRIPTION: &str = "Rules on which of two genes is higher, which need no normalisation";
    const EXAMPLE: &str = "--expr expression.tsv --samples clinical.tsv --outcome relapse -o pairs";

    fn prepare(
        &self,
        metadata: &CohortMetadata,
        _: &mut Context,
    ) -> Result<Box<dyn PreparedMethod>> {
        if !(1..=200).contains(&self.pairs) || metadata.genes.len() < 2 {
            let problem =
                format!("{} pairs cannot be made of {} genes", self.pairs, metadata.genes.len());
            return Err(Error::input(
                "--pairs",
                problem,
                "Ask for 1 to 200, and give two genes or more.",
            ));
        }
        Ok(Box::new(PairsMethod { max_pair_count: self.pairs }))
    }
}

impl PreparedMethod for PairsMethod {
    fn method_name(&self) -> &str {
        self.name()
    }

    fn fit_and_render(&self, training: &TrainingSet) -> Result<Fitted<Vec<Block>>> {
        let mut fitted = self.fit(training)?.map_details(|(), _| Vec::new());
        if training.mode() == FitMode::Final {
            let names = Vec::from_iter(
                training.design().outcomes.iter().map(|outcome| outcome.name().to_owned()),
            );
            fitted.details = Some(
                [vec![Block::heading("Rules")], describe_scorer(&fitted.scorer, &names)].concat(),
            );
        }
        Ok(fitted)
    }
}

impl MethodReport for PairsMethod {
    fn format_title(&self) -> String {
        "Gene-pair model".into()
    }

    fn describe(&self) -> Vec<Block> {
        vec![
            Block::methods(format!(
                "Among the {CANDIDATE_GENE_COUNT} genes most correlated with the outcome in the training samples, up to {} \
                 pairs without a gene in common were chosen whose order within a sample was most correlated with \
                 it. The indicators of those orders were weighted by ridge regression.",
                self.max_pair_count
            )),
            Block::citation(
                "Tan AC, Naiman DQ, Xu L, Winslow RL, Geman D (2005). Simple decision rules for classifying human \
                 cancers from gene expression profiles. Bioinformatics 21(20):3896–3904.",
            ),
        ]
    }
}
