//! `prepare`: one processed matrix of genes × samples, with a record of the processing steps.

mod batches;
mod cohorts;
mod scaling;

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sigfold_data::{
    BatchMethod,
    cohort::ReadOptions,
    genes::GeneList,
    read::record::{self, Record},
};
use sigfold_learn::preparation::WorkingMatrix;
use sigfold_report::{Block, Report, Summary};

use super::{OutputKind, Settings};
use crate::{Context, Error, Output, Result};

/// The settings of `prepare`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Prepare {
    /// Expression in any format: a file or directory per cohort, or a file per sample.
    #[schemars(extend("x-value" = "FILE", "x-positional" = true))]
    pub files: Vec<PathBuf>,
    /// How to read expression.
    #[serde(flatten)]
    pub reading: ReadOptions,
    /// Leave the rows as they are: map no ids, collapse no duplicates, and keep Ct as Ct.
    pub keep_ids: bool,
    /// Keep only the genes that reach this count, or linear value, in --min-share of the samples.
    #[schemars(extend("x-value" = "N"))]
    pub min_count: Option<f64>,
    /// The proportion of samples that must reach --min-count. The default is 0.2.
    #[schemars(extend("x-value" = "FRACTION"))]
    pub min_share: Option<f64>,
    /// How to make the samples comparable.
    pub normalise: Option<scaling::Scaling>,
    /// A table of genes with their `length` and, for cqn, their `gc`.
    #[schemars(extend("x-value" = "FILE"))]
    pub lengths: Option<PathBuf>,
    /// Normalise to these reference genes. An RCC file names its own.
    pub housekeeping: Option<GeneList>,
    /// Write log2(x + 1). Logarithms are never logged again.
    pub log: bool,
    /// A table with a row per sample or patient, for --batch and --protect. Repeatable.
    #[schemars(extend("x-value" = "FILE"))]
    pub samples: Vec<PathBuf>,
    /// Remove the differences between the levels of this column; `file` means the input files.
    #[schemars(extend("x-value" = "COL"))]
    pub batch: Option<String>,
    /// How batches are removed; the default is limma. Without --batch, each file is a batch.
    pub batch_method: Option<BatchMethod>,
    /// Columns whose effects batch removal preserves. Never name an outcome here.
    #[schemars(extend("x-value" = "COL,..."))]
    pub protect: Vec<String>,
}

impl Settings for Prepare {
    const COMMAND: &str = "prepare";
    const DESCRIPTION: &str = "Gather, map and normalise expression into one clean matrix";
    const EXAMPLE: &str = "counts/ --min-count 10 --normalise tmm --log -o expression.tsv.gz";
    const OUTPUT_KIND: OutputKind = OutputKind::Matrix;

    fn run(&self, context: &mut Context) -> Result<Output> {
        let read_context = &mut context.read_context;
        if self.files.is_empty() {
            return Err(Error::input("prepare", "no file is given", "Name a file or a directory."));
        }
        let mut matrix = self.read_cohorts(read_context)?;
        self.filter_low_counts(&mut matrix, &mut read_context.diagnostics)?;
        self.normalise_samples(&mut matrix, read_context)?;
        if self.log {
            matrix.convert_to_log2(&mut read_context.diagnostics);
        }
        let figure = self.remove_batches(&mut matrix, read_context)?;
        matrix.report_empty_samples(&mut read_context.diagnostics);

        let WorkingMatrix { expression, steps, .. } = matrix;
        let step_texts: Vec<&str> = steps.iter().map(|step| step.text.as_str()).collect();
        let conclusion = format!(
            "{} genes × {} samples: {}.",
            expression.genes.len(),
            expression.samples.len(),
            step_texts.join("; ")
        );
        read_context.diagnostics.add_note(&conclusion);
        let mut report = Report::new("Prepared expression");
        report.push(Summary::new().conclusion(&conclusion));
        report.push(Block::methods(format!(
            "Expression was prepared with sigfold {}. {conclusion}",
            crate::VERSION
        )));
        let mut output = Output::new(report);

        let mut record = serde_json::json!(Record {
            checksum: record::compute_checksum(&expression),
            steps,
            batch_column: self.batch.clone(),
            protected_columns: self.protect.clone()
        });
        record["settings"] = serde_json::json!(self);
        record["notes"] =
            read_context.diagnostics.notes.iter().map(|note| note.text.as_str()).collect();
        record["dropped"] = read_context
            .diagnostics
            .dropped
            .iter()
            .map(|dropped| [dropped.kind.name(), &dropped.id, &dropped.reason].join("\t"))
            .collect();
        record["renamed"] = read_context
            .diagnostics
            .renamed
            .iter()
            .map(|renamed| [renamed.kind.name(), &renamed.id, &renamed.matched].join("\t"))
            .collect();
        output.files.push((record::FILE_SUFFIX.to_owned(), format!("{record:#}\n").into_bytes()));
        if let Some(figure) = figure {
            output.report.push(figure);
            let (mut page, mut bytes) = (output.report.clone(), Vec::new());
            // The page is a standalone file, so it cannot link to the table of dropped items.
            let is_dropped_table =
                |block: &Block| matches!(block, Block::Table(table) if table.name == "dropped");
            page.extend(
                crate::render::build_diagnostic_blocks(&read_context.diagnostics)
                    .into_iter()
                    .filter(|block| !is_dropped_table(block)),
            );
            page.render_files()[0].write_to(&mut bytes).expect("writing to a Vec cannot fail");
            output.files.push((".report.html".to_owned(), bytes));
        }
        output.matrix = Some(expression);
        Ok(output)
    }
}
