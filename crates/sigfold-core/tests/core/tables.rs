//! Runs analyses from command lines, and reads their results.

use serde_json::{Map, Value};
use sigfold_core::{Error, Output, Result};

use crate::simulated::InMemoryFiles;

impl InMemoryFiles {
    /// Runs `COMMAND [MODEL] --flag value ...`, in which no value has a space.
    pub fn run_line(&self, command_line: &str) -> Result<Output> {
        let mut parts = command_line.split(" --");
        let (mut command, mut flags) = (parts.next().unwrap(), Map::new());
        if let Some((name, path)) = command.split_once(' ').filter(|(name, _)| *name != "fit") {
            flags.insert(if name == "define" { "file" } else { "model" }.into(), path.into());
            command = name;
        }
        for (name, value) in parts.map(|part| part.split_once(' ').unwrap()) {
            let value = match flags.remove(name) {
                Some(previous) => Value::Array(vec![previous, value.into()]),
                None => value.into(),
            };
            flags.insert(name.into(), value);
        }
        self.run_command(command, flags.into())
    }

    #[track_caller]
    pub fn expect_output(&self, command_line: &str) -> Output {
        match self.run_line(command_line) {
            Ok(output) => output,
            Err(error) => panic!("{command_line}: {error}"),
        }
    }

    /// Asserts an input error whose message contains each of `words`.
    #[track_caller]
    pub fn assert_rejected(&self, command_line: &str, words: &[&str]) {
        let Err(Error::Input(error)) = self.run_line(command_line) else {
            panic!("no input error: {command_line}")
        };
        let message = error.to_string();
        assert!(words.iter().all(|word| message.contains(word)), "{words:?} not in: {message}");
    }

    /// Runs a command that creates a model, and adds it as `model.json` with its fingerprints.
    #[track_caller]
    pub fn with_model(self, command_line: &str) -> Self {
        let output = self.expect_output(command_line);
        let files = output.files.iter().fold(self, |files, (name, contents)| {
            files.with_file(name, String::from_utf8_lossy(contents))
        });
        files.with_file("model.json", output.model.unwrap().to_json())
    }
}

pub fn get_texts(output: &Output, table: &str, column: &str) -> Vec<String> {
    let texts = output.report.find_table(table).unwrap().get_texts(column).unwrap();
    texts.iter().map(ToString::to_string).collect()
}

/// Returns the first non-apparent value of `column` for `metric` in the performance table, if any.
pub fn get_metric(output: &Output, metric: &str, column: &str) -> Option<f64> {
    let (metrics, settings) =
        (get_texts(output, "performance", "metric"), get_texts(output, "performance", "setting"));
    let row =
        (0..metrics.len()).find(|&row| metrics[row] == metric && settings[row] != "apparent")?;
    Some(crate::simulated::get_numbers(output, "performance", column)[row])
}

/// Lists the ids that were dropped with a reason that contains `reason_text`.
pub fn list_dropped<'a>(output: &'a Output, reason_text: &str) -> Vec<&'a str> {
    let dropped =
        output.diagnostics.dropped.iter().filter(|dropped| dropped.reason.contains(reason_text));
    dropped.map(|dropped| dropped.id.as_str()).collect()
}
