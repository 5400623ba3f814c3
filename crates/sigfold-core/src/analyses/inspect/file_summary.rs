//! The results of inspecting one file, as report blocks and as JSON.

use serde_json::Value;
use sigfold_data::format_truncated_list;
use sigfold_report::{Block, Summary, format_number};

#[derive(Default)]
pub struct FileSummary {
    pub summary: Summary,
    pub json: Value,
    pub blocks: Vec<Block>,
    /// Makes table and figure names unique when several files are inspected.
    pub suffix: String,
}

impl FileSummary {
    /// Adds a number, a string or a list of strings under `key`.
    pub fn add_field(&mut self, key: &str, value: impl Into<Value>) {
        self.add_field_with_reason(key, value, "");
    }

    /// Adds `value` under `key`, and `reason`, unless it is empty, under `{key}_reason`.
    pub fn add_field_with_reason(&mut self, key: &str, value: impl Into<Value>, reason: &str) {
        let value = value.into();
        let mut text = match &value {
            Value::String(text) => text.clone(),
            Value::Array(items) if items.is_empty() => "none".to_owned(),
            Value::Array(items) => format_truncated_list(items.iter().filter_map(Value::as_str), 8),
            Value::Number(number) if number.is_f64() => {
                format_number(number.as_f64().unwrap_or_default())
            }
            Value::Null => "NA".to_owned(),
            other => other.to_string(),
        };
        self.json[key] = value;
        if !reason.is_empty() {
            self.json[format!("{key}_reason")] = reason.into();
            text += &format!(" ({reason})");
        }
        let label = key.trim_start_matches("n_").replace('_', " ");
        self.summary = std::mem::take(&mut self.summary).field(label, text);
    }

    /// Returns the table or figure `name` with this file's suffix.
    pub fn qualify_name(&self, name: &str) -> String {
        format!("{name}{}", self.suffix)
    }
}
