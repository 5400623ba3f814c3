//! Collects borrowed values into owned vectors.

use std::borrow::Borrow;

pub(crate) fn collect_numbers(values: impl IntoIterator<Item: Borrow<f64>>) -> Vec<f64> {
    values.into_iter().map(|value| *value.borrow()).collect()
}

pub(crate) fn collect_strings(values: impl IntoIterator<Item: AsRef<str>>) -> Vec<String> {
    values.into_iter().map(|value| value.as_ref().to_owned()).collect()
}
