//! `demo`: a fit with validation on a built-in real cohort.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sigfold_report::{Block, Summary};

use super::{Settings, fit::Fit};
use crate::{
    Context, Output, Result,
    flags::{self, quote_argument},
    methods::{Params, linear::ElasticNet},
};

const FILES: [(&str, &[u8]); 4] = [
    ("inputs/expression.tsv.gz", include_bytes!("../../data/demo/expression.tsv.gz")),
    ("inputs/samples.tsv", include_bytes!("../../data/demo/samples.tsv")),
    ("inputs/NOTICE", include_bytes!("../../data/demo/NOTICE")),
    ("inputs/LICENSE", include_bytes!("../../data/demo/LICENSE")),
];

/// The demo has no settings.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Demo {}

impl Settings for Demo {
    const COMMAND: &str = "demo";
    const READS_TEXT: bool = false;
    const DESCRIPTION: &str = "Fit and validate a biomarker on a built-in leukaemia cohort";
    const EXAMPLE: &str = "-o sigfold-demo";

    fn run(&self, context: &mut Context) -> Result<Output> {
        let output_directory =
            context.destination.clone().unwrap_or_else(|| PathBuf::from("sigfold-demo"));
        // The inputs are registered under their output paths, so notes and commands refer to them.
        context
            .read_context
            .sources
            .in_memory_files
            .extend(FILES.map(|(name, bytes)| (output_directory.join(name), bytes.into())));
        let format_path = |name: &str| output_directory.join(name).display().to_string();
        let (expression, model) =
            (format_path(FILES[0].0), quote_argument(&format_path("model.json")));
        let user_settings = json!({
            "expr": expression,
            "samples": format_path(FILES[1].0),
            "outcome": "bcr_abl",
            "where": "lineage=B",
        });
        let flags = flags::from_schema::<Fit<ElasticNet>>();
        let settings = flags::normalise_settings(&flags, &user_settings)?;
        let commands = [
            format!(
                "{} -o my-result",
                flags::format_command_line(ElasticNet::COMMAND, &flags, &settings)
            ),
            format!("sigfold show {model}"),
            format!("sigfold predict {model} --expr {}", quote_argument(&expression)),
        ];

        let mut output = super::run_analysis::<Fit<ElasticNet>>(settings.into(), context)?;
        output.report.title =
            "Demo: BCR/ABL status in B-lineage acute lymphoblastic leukaemia".to_owned();
        let labels = ["Repeat the fit", "Read the model", "Score samples"];
        output.report.push(
            labels
                .iter()
                .zip(commands)
                .fold(Summary::new(), |summary, (&label, command)| summary.field(label, command)),
        );
        output.report.push(Block::citation(
            "Chiaretti S, Li X, Gentleman R, et al. (2004). Gene expression profile of adult T-cell acute \
             lymphocytic leukemia identifies distinct subsets of patients with different response to therapy \
             and survival. Blood 103(7):2771–2778.",
        ));
        output.files.extend(FILES.map(|(name, bytes)| (name.to_owned(), bytes.to_vec())));
        Ok(output)
    }
}
