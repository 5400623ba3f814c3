//! The settings of an analysis as a list of flags.
//!
//! A settings type is declared once. Its JSON schema gives the list from which front ends make
//! command-line flags, configuration keys and the reference page.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Map, Value};
use sigfold_data::table::find_column;

use crate::{Error, Result};

/// The type of a flag's value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ValueType {
    /// No value: the flag is on or off.
    Boolean,
    /// A non-negative integer.
    Count,
    /// Any number.
    Number,
    /// Any string.
    Text,
    /// One of these strings.
    Choice(Vec<String>),
}

/// One setting.
#[derive(Clone, Debug, PartialEq)]
pub struct Flag {
    /// The name, in kebab case.
    pub name: String,
    /// The help text.
    pub help: String,
    /// The type of its value.
    pub value_type: ValueType,
    /// The placeholder of its value; one that ends in `,...` marks a comma-separated list.
    pub placeholder: String,
    /// Whether it can have several values.
    pub is_list: bool,
    /// Whether the command line takes it without its name.
    pub is_positional: bool,
    /// Whether it is required.
    pub is_required: bool,
    /// The default to display, if it is a number or a string.
    pub default: Option<String>,
}

/// Lists the flags of a settings type. Fields may set `x-value` (the placeholder) and
/// `x-positional`.
pub fn from_schema<S: JsonSchema>() -> Vec<Flag> {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<S>().to_value();
    let required = schema["required"].as_array().cloned().unwrap_or_default();
    let build_flag = |(name, property): (&String, &Value)| {
        let value_type = infer_value_type(property);
        let default_placeholder = if value_type == ValueType::Count { "N" } else { "VALUE" };
        let placeholder = find_values(property, "x-value").first().and_then(|value| value.as_str());
        Flag {
            name: name.clone(),
            help: property["description"].as_str().unwrap_or_default().replace('\n', " "),
            placeholder: placeholder.unwrap_or(default_placeholder).to_owned(),
            is_list: !find_values(property, "items").is_empty(),
            is_positional: property["x-positional"] == true,
            is_required: required.contains(&name.as_str().into()),
            default: Some(&property["default"])
                .filter(|default| default.is_number() || default.is_string())
                .map(format_json_value),
            value_type,
        }
    };
    schema["properties"].as_object().into_iter().flatten().map(build_flag).collect()
}

/// Finds every value of `key` in `property`, its items and its alternatives.
fn find_values<'a>(property: &'a Value, key: &str) -> Vec<&'a Value> {
    let alternatives =
        ["anyOf", "oneOf"].into_iter().filter_map(|keyword| property[keyword].as_array());
    let parts = alternatives.flatten().chain(property.get("items"));
    property.get(key).into_iter().chain(parts.flat_map(|part| find_values(part, key))).collect()
}

fn infer_value_type(property: &Value) -> ValueType {
    let collect_strings = |key: &str| {
        let values = find_values(property, key).into_iter().flat_map(as_slice);
        values.filter_map(|value| value.as_str().map(str::to_owned)).collect::<Vec<_>>()
    };
    let (choices, types) =
        ([collect_strings("const"), collect_strings("enum")].concat(), collect_strings("type"));
    let has_type = |name: &str| types.iter().any(|candidate| candidate == name);
    match () {
        () if !choices.is_empty() => ValueType::Choice(choices),
        () if has_type("boolean") => ValueType::Boolean,
        () if has_type("integer") => ValueType::Count,
        () if has_type("number") => ValueType::Number,
        () => ValueType::Text,
    }
}

fn as_slice(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn format_json_value(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(format_json_value).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

impl Flag {
    /// Returns the name as a Python keyword argument; a reserved word gets a trailing underscore.
    pub fn to_python_keyword(&self) -> String {
        let is_reserved = ["lambda", "class", "from", "in", "global"].contains(&&*self.name);
        self.name.replace('-', "_") + if is_reserved { "_" } else { "" }
    }

    /// Converts `value` from any form that a user may provide to the one that the settings expect.
    fn coerce_value(&self, value: &Value) -> Result<Value> {
        if !self.is_list {
            return self.parse_value(&format_json_value(value));
        }
        let items: Vec<String> = match value {
            Value::String(text) if self.placeholder.ends_with(",...") => {
                text.split(',').map(|item| item.trim().to_owned()).collect()
            }
            _ => as_slice(value).iter().map(format_json_value).collect(),
        };
        items.iter().map(|item| self.parse_value(item)).collect()
    }

    fn parse_value(&self, text: &str) -> Result<Value> {
        let (parsed, expected) = match &self.value_type {
            ValueType::Text => return Ok(text.into()),
            ValueType::Boolean => {
                (text.parse::<bool>().ok().map(Value::from), "true or false".to_owned())
            }
            ValueType::Count => {
                (text.parse::<u64>().ok().map(Value::from), "a whole number".to_owned())
            }
            ValueType::Number => {
                let number = text.parse::<f64>().ok().filter(|number| number.is_finite());
                (number.map(Value::from), "a number".to_owned())
            }
            ValueType::Choice(choices) => {
                let text = text.to_lowercase().replace("centered", "centred");
                (
                    choices.contains(&text).then(|| text.into()),
                    format!("one of {}", choices.join(", ")),
                )
            }
        };
        let problem = format!("`{text}` cannot be used");
        parsed.ok_or_else(|| {
            Error::input(format!("--{}", self.name), problem, format!("Give {expected}."))
        })
    }
}

/// Checks `user_settings` against `flags`, and converts each value to the form and order of its
/// flag. Names may have underscores instead of hyphens.
pub fn normalise_settings(flags: &[Flag], user_settings: &Value) -> Result<Map<String, Value>> {
    let names: Vec<&str> = flags.iter().map(|flag| flag.name.as_str()).collect();
    let mut values = vec![None; flags.len()];
    for (name, value) in
        user_settings.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null())
    {
        let flag_index = find_column(&names, name).map_err(|_| {
            Error::input(
                name,
                "there is no such setting",
                format!("Choose among {}.", names.join(", ")),
            )
        })?;
        values[flag_index] = Some(flags[flag_index].coerce_value(value)?);
    }
    let mut settings = Map::new();
    for (flag, value) in flags.iter().zip(values) {
        if let Some(value) = value {
            settings.insert(flag.name.clone(), value);
        } else if flag.is_required {
            let name = if flag.is_positional {
                flag.placeholder.clone()
            } else {
                format!("--{}", flag.name)
            };
            return Err(Error::input(name, "this is required and was not given", &flag.help));
        }
    }
    Ok(settings)
}

/// Formats the shell command that reproduces the normalised `settings`.
pub fn format_command_line(command: &str, flags: &[Flag], settings: &Map<String, Value>) -> String {
    let mut arguments = vec![format!("sigfold {command}")];
    for (flag, value) in flags.iter().filter_map(|flag| Some((flag, settings.get(&flag.name)?))) {
        let values: Vec<String> = match &flag.value_type {
            ValueType::Boolean => {
                arguments.extend((*value == true).then(|| format!("--{}", flag.name)));
                continue;
            }
            _ if flag.placeholder.ends_with(",...") => vec![format_json_value(value)],
            _ => as_slice(value).iter().map(format_json_value).collect(),
        };
        let format_value = |value: &String| match (flag.is_positional, value.starts_with('-')) {
            (true, _) => quote_argument(value),
            // After a space, the value would be parsed as a flag.
            (false, true) => format!("--{}={}", flag.name, quote_argument(value)),
            (false, false) => format!("--{} {}", flag.name, quote_argument(value)),
        };
        arguments.extend(values.iter().map(format_value));
    }
    arguments.join(" ")
}

/// Quotes `argument` for a POSIX shell, if it needs quoting.
pub fn quote_argument(argument: &str) -> String {
    let is_shell_safe =
        |character: char| character.is_ascii_alphanumeric() || "/.,-_:+=@".contains(character);
    if !argument.is_empty() && argument.chars().all(is_shell_safe) {
        argument.to_owned()
    } else {
        format!("'{}'", argument.replace('\'', r"'\''"))
    }
}
