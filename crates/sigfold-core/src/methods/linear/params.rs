//! The flags of the linear methods.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sigfold_learn::{
    learner::Solver,
    methods::{ensemble::EnsembleMethod, linear::LinearMethod},
};

use crate::{
    Context, Error, Result,
    methods::{CohortMetadata, Params, PreparedMethod},
};

/// Ridge regression has no method-specific flags.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Ridge {}

impl Params for Ridge {
    const COMMAND: &str = "fit ridge";
    const DESCRIPTION: &str = "All genes, with shrunken weights. A strong default";
    const EXAMPLE: &str =
        "--expr expression.tsv --samples auc.tsv --outcome Venetoclax --sensitive low -o ven";

    fn prepare(&self, _: &CohortMetadata, _: &mut Context) -> Result<Box<dyn PreparedMethod>> {
        Ok(Box::new(LinearMethod { name: "ridge", solver: Solver::Ridge }))
    }
}

/// The lasso has no method-specific flags.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Lasso {}

impl Params for Lasso {
    const COMMAND: &str = "fit lasso";
    const DESCRIPTION: &str = "A small set of genes, chosen by the lasso";
    const EXAMPLE: &str =
        "--expr expression.tsv --samples clinical.tsv --outcome relapse --positive yes -o relapse";

    fn prepare(&self, _: &CohortMetadata, _: &mut Context) -> Result<Box<dyn PreparedMethod>> {
        Ok(Box::new(LinearMethod { name: "lasso", solver: Solver::ElasticNet(1.0) }))
    }
}

/// The flags of the elastic net.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ElasticNet {
    /// The L1 proportion of the penalty, above 0 and at most 1.
    #[schemars(extend("x-value" = "FRACTION"))]
    pub alpha: f64,
}

impl Default for ElasticNet {
    fn default() -> Self {
        Self { alpha: 0.5 }
    }
}

impl Params for ElasticNet {
    const COMMAND: &str = "fit elastic-net";
    const DESCRIPTION: &str =
        "Between lasso and ridge: chooses genes, and keeps correlated ones together";
    const EXAMPLE: &str = "--expr expression.tsv --samples clinical.tsv --time os_days --event os_event --adjust age -o os";

    fn prepare(&self, _: &CohortMetadata, _: &mut Context) -> Result<Box<dyn PreparedMethod>> {
        if !(0.001..=1.0).contains(&self.alpha) {
            let hint = "Give a proportion from 0.001 to 1; for 0 use `fit ridge`.";
            return Err(Error::input("--alpha", format!("{} is out of range", self.alpha), hint));
        }
        Ok(Box::new(LinearMethod { name: "elastic-net", solver: Solver::ElasticNet(self.alpha) }))
    }
}

/// Unpenalised regression takes its genes from `--genes`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Genes {}

impl Params for Genes {
    const COMMAND: &str = "fit genes";
    const DESCRIPTION: &str = "Unpenalised regression on the genes that --genes names";
    const EXAMPLE: &str =
        "--genes BCL2,BCL2A1 --expr expression.tsv --samples auc.tsv --outcome Venetoclax -o two";

    fn prepare(
        &self,
        metadata: &CohortMetadata,
        _: &mut Context,
    ) -> Result<Box<dyn PreparedMethod>> {
        if !metadata.has_gene_list {
            let hint = "Name them with --genes, or let `fit top-genes` choose.";
            return Err(Error::input("fit genes", "no genes are named", hint));
        }
        check_gene_count("--genes", metadata.genes.len(), metadata)?;
        Ok(Box::new(LinearMethod { name: "genes", solver: Solver::Unpenalised }))
    }
}

/// The flags of regression on the top-ranked genes.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TopGenes {
    /// How many genes to select.
    pub top: usize,
}

impl Default for TopGenes {
    fn default() -> Self {
        Self { top: 5 }
    }
}

impl Params for TopGenes {
    const COMMAND: &str = "fit top-genes";
    const DESCRIPTION: &str =
        "Unpenalised regression on the few genes with the strongest univariate association";
    const EXAMPLE: &str = "--top 10 --expr expression.tsv --samples ic50.tsv --outcome Venetoclax --cut 1,10 --sensitive low -o top";

    fn prepare(
        &self,
        metadata: &CohortMetadata,
        _: &mut Context,
    ) -> Result<Box<dyn PreparedMethod>> {
        check_gene_count("--top", self.top.min(metadata.genes.len()), metadata)?;
        Ok(Box::new(LinearMethod { name: "top-genes", solver: Solver::TopK(self.top) }))
    }
}

fn check_gene_count(flag: &str, gene_count: usize, metadata: &CohortMetadata) -> Result<()> {
    let max_gene_count = metadata.labelled_count / 2;
    if (1..=max_gene_count).contains(&gene_count) {
        return Ok(());
    }
    let problem = format!(
        "unpenalised regression cannot fit {gene_count} genes to {} samples",
        metadata.labelled_count
    );
    Err(Error::input(
        flag,
        problem,
        format!("Use 1 to {max_gene_count} genes, or `fit ridge`, which takes any number."),
    ))
}

/// The ensemble has no method-specific flags.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Ensemble {}

impl Params for Ensemble {
    const COMMAND: &str = "fit ensemble";
    const DESCRIPTION: &str =
        "Ridge and elastic net averaged, on ranked responses. The best on average";
    const EXAMPLE: &str =
        "--expr expression.tsv --panel auc.tsv --outcome Venetoclax --sensitive low -o ven";

    fn prepare(&self, _: &CohortMetadata, _: &mut Context) -> Result<Box<dyn PreparedMethod>> {
        Ok(Box::new(EnsembleMethod))
    }
}
