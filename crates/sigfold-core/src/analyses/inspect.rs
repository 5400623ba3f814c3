//! `inspect`: reports the type of a file and how it is parsed.

mod file_summary;
mod kinds;
mod quality;

use std::path::PathBuf;

use file_summary::FileSummary;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sigfold_data::cohort::ReadOptions;
use sigfold_report::{Block, Report};

use super::{OutputKind, Settings};
use crate::{Context, Error, Output, Result};

/// The settings of `inspect`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Inspect {
    /// Files of any kind: expression, tables of samples, gene sets, rankings or platforms.
    #[schemars(extend("x-value" = "FILE", "x-positional" = true))]
    pub files: Vec<PathBuf>,
    /// How to read expression.
    #[serde(flatten)]
    pub reading: ReadOptions,
    /// A table with a row per sample or patient, to see how it joins. Repeatable.
    #[schemars(extend("x-value" = "FILE"))]
    pub samples: Vec<PathBuf>,
    /// The column that colours the principal components. One named batch is used without this flag.
    #[schemars(extend("x-value" = "COL"))]
    pub batch: Option<String>,
    /// Also search for near-duplicate samples and draw the figures, as -o does.
    pub quality: bool,
    /// Print JSON: a list with an object for each file.
    pub json: bool,
}

impl Settings for Inspect {
    const COMMAND: &str = "inspect";
    const DESCRIPTION: &str = "Say what a file is and how it is read, and check its quality";
    const EXAMPLE: &str = "expression.tsv --samples samples.tsv --batch plate -o quality";
    const OUTPUT_KIND: OutputKind = OutputKind::TextOrDirectory;

    fn run(&self, context: &mut Context) -> Result<Output> {
        if self.files.is_empty() {
            return Err(Error::input("inspect", "no file is given", "Name a file or a directory."));
        }
        let is_detailed = self.quality || context.destination.is_some();
        let (mut report, mut json_objects) = (Report::new("Inspection"), Vec::new());
        for (file_index, path) in self.files.iter().enumerate() {
            let (read_context, mut file_summary) =
                (&mut context.read_context, FileSummary::default());
            let note_count = read_context.diagnostics.notes.len();
            file_summary.suffix =
                if file_index > 0 { format!("_{}", file_index + 1) } else { String::new() };
            file_summary.add_field("file", path.display().to_string());
            self.inspect_file(path, is_detailed, &mut file_summary, read_context)?;
            file_summary.json["notes"] = read_context.diagnostics.notes[note_count..]
                .iter()
                .map(|note| note.text.as_str())
                .collect();
            report
                .extend((self.files.len() > 1).then(|| Block::heading(path.display().to_string())));
            report.push(file_summary.summary);
            report.extend(file_summary.blocks);
            json_objects.push(file_summary.json);
        }
        let json = format!("{:#}\n", serde_json::Value::from(json_objects));
        let mut output = Output::new(report);
        output.text = self.json.then(|| json.clone());
        output.files.push(("inspect.json".to_owned(), json.into_bytes()));
        Ok(output)
    }
}
