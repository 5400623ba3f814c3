//! A parsed R object: its class, its attributes, its members and its values.

use std::borrow::Cow;

use super::{
    parser::{Document, Node, Value},
    tokens::MISSING_INTEGER,
};
use crate::{
    Result, limits,
    read::values::{SECONDS_PER_DAY, Values},
};

#[derive(Clone, Copy)]
pub struct Object<'a> {
    node: &'a Node,
    document: &'a Document,
}

impl<'a> Object<'a> {
    pub fn from_root(document: &'a Document) -> Self {
        Self { node: &document.root, document }
    }

    /// Returns the attribute or slot `name`.
    pub fn get(self, name: &str) -> Option<Self> {
        let (_, node) = self.node.attributes.iter().find(|(key, _)| **key == *name)?;
        Some(Self { node, ..self })
    }

    /// Returns the nested slot at `path`.
    pub fn get_path(self, path: &[&str]) -> Option<Self> {
        path.iter().try_fold(self, |object, name| object.get(name))
    }

    /// Returns the strings of the attribute `name`; empty if there are none.
    pub fn get_strings(self, name: &str) -> &'a [String] {
        match self.get(name).map(|attribute| &attribute.node.value) {
            Some(Value::Strings(strings)) => strings,
            _ => &[],
        }
    }

    pub fn has_class(self, class: &str) -> bool {
        self.get_strings("class").iter().any(|name| name == class)
    }

    /// Returns the index of the environment that the object is or, as an S4 object, wraps.
    pub fn get_environment(self) -> Option<usize> {
        match self.get(".xData").unwrap_or(self).node.value {
            Value::Environment(index) => Some(index),
            _ => None,
        }
    }

    /// Lists the members of a list or an environment, each with its name or else its 1-based index.
    pub fn list_members(self) -> Vec<(String, Self)> {
        let object = self.get("listData").unwrap_or(self);
        let pairs = match (&object.node.value, object.get_environment()) {
            (_, Some(index)) => &self.document.environments[index],
            (Value::Pairs(pairs), _) => pairs,
            (Value::List(nodes), _) => {
                let names = object.get_strings("names");
                let get_name =
                    |index| names.get(index).cloned().unwrap_or(format!("{}", index + 1));
                return (nodes.iter().enumerate())
                    .map(|(index, node)| (get_name(index), Self { node, ..self }))
                    .collect();
            }
            _ => return Vec::new(),
        };
        pairs.iter().map(|(name, node)| (name.to_string(), Self { node, ..self })).collect()
    }

    /// Counts the numbers that the object stores; 0 for a factor or any other type.
    pub fn count_numbers(self) -> usize {
        match &self.node.value {
            Value::Integers(integers) if self.get("levels").is_none() => integers.len(),
            Value::Doubles(doubles) => doubles.len(),
            Value::Sequence { length, .. } => *length,
            _ => 0,
        }
    }

    /// Reads the numbers of a numeric vector; NaN for `NA`.
    pub fn read_numbers(self) -> Result<Option<Cow<'a, [f64]>>> {
        let numbers = match &self.node.value {
            Value::Doubles(doubles) if self.has_class("integer64") => limits::try_collect(
                doubles.iter().map(|&bits| decode_integer64(bits).map_or(f64::NAN, |x| x as f64)),
            ),
            Value::Doubles(doubles) => return Ok(Some(doubles.into())),
            Value::Integers(integers) => limits::try_collect(integers.iter().map(|&integer| {
                if integer == MISSING_INTEGER { f64::NAN } else { integer.into() }
            })),
            &Value::Sequence { length, start, step } => {
                // Only a sequence can be longer than its file.
                limits::check_count(length, limits::MAX_ROWS, "rows")?;
                limits::try_collect((0..length).map(|index| start + step * index as f64))
            }
            _ => return Ok(None),
        };
        Ok(Some(numbers?.into()))
    }

    /// Reads the values of a vector, as its class defines them; `None` for any other object.
    pub fn read_values(self) -> Result<Option<Values>> {
        let numbers = match &self.node.value {
            Value::Strings(strings) => return Values::from_texts(strings.iter()).map(Some),
            Value::Logicals(flags) => {
                let get_label = |&flag: &i32| match flag {
                    MISSING_INTEGER => "",
                    0 => "FALSE",
                    _ => "TRUE",
                };
                return Values::from_texts(flags.iter().map(get_label)).map(Some);
            }
            Value::Doubles(doubles) if self.has_class("integer64") => {
                let integers = doubles.iter().map(|&bits| decode_integer64(bits).map(i128::from));
                return Values::from_integers(integers).map(Some);
            }
            _ => self.read_numbers()?,
        };
        let Some(numbers) = numbers else { return Ok(None) };
        let scale_numbers = |factor: f64| numbers.iter().map(move |number| number * factor);
        Ok(Some(match self.get("levels") {
            Some(levels) if levels.get("levels").is_none() => {
                Values::from_codes(&numbers, 1.0, &levels.read_texts()?.unwrap_or_default())?
            }
            _ if self.has_class("Date") => Values::from_timestamps(scale_numbers(SECONDS_PER_DAY))?,
            _ if self.has_class("POSIXct") => Values::from_timestamps(scale_numbers(1.0))?,
            _ => {
                let divisor = self.get_units_per_day().unwrap_or(1.0);
                Values::Numbers(limits::try_collect(numbers.iter().map(|number| number / divisor))?)
            }
        }))
    }

    /// Returns the number of units per day for a `difftime` in units shorter than a day. R chooses
    /// the unit by the smallest value.
    pub fn get_units_per_day(self) -> Option<f64> {
        match self.get_strings("units").first().filter(|_| self.has_class("difftime"))?.as_str() {
            "secs" => Some(SECONDS_PER_DAY),
            "mins" => Some(1440.0),
            "hours" => Some(24.0),
            _ => None,
        }
    }

    pub fn read_texts(self) -> Result<Option<Vec<String>>> {
        Ok(self.read_values()?.map(|values| values.to_texts()))
    }
}

/// Decodes a bit64 integer, which is stored in the bits of a double with `i64::MIN` for `NA`.
fn decode_integer64(bits: f64) -> Option<i64> {
    Some(bits.to_bits() as i64).filter(|&integer| integer != i64::MIN)
}
