//! Conditions that select samples.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Table;
use crate::{Error, Result, format_truncated_list};

/// Longer operators first, since `=` is part of the others.
const OPERATORS: [&str; 7] = ["!=", "<=", ">=", "==", "=", "<", ">"];

/// A condition on a column: `stage=I,II`, `fab!=M3`, `age>=60`. A missing value meets none,
/// so `bmi!=NA` keeps the samples that have a value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Filter(pub String);

impl Filter {
    /// Returns whether each sample meets the condition.
    pub fn evaluate(&self, table: &Table) -> Result<Vec<bool>> {
        let flag = format!("--where '{}'", self.0);
        let mut occurrences: Vec<(usize, &str)> =
            OPERATORS.iter().flat_map(|&operator| self.0.match_indices(operator)).collect();
        occurrences.sort_by_key(|&(offset, _)| offset);
        // A column name can contain an operator, as `chemo (N=no)` does.
        let is_after_name = |&&(offset, _): &&(usize, &str)| {
            table
                .columns()
                .iter()
                .any(|column| column.name().eq_ignore_ascii_case(self.0[..offset].trim()))
        };
        let Some(&(offset, operator)) =
            occurrences.iter().find(is_after_name).or(occurrences.first())
        else {
            let hint = "Write COLUMN=A,B, or use !=, <, <=, > or >=.";
            return Err(Error::new("there is no comparison", hint).with_location(flag));
        };
        let column = table.require_column(&self.0[..offset], &flag)?;
        let value = self.0[offset + operator.len()..].trim();
        if operator.contains(['<', '>']) {
            let limit: f64 = value.parse().map_err(|_| {
                Error::new(format!("`{value}` is not a number"), "Use = for labels.")
                    .with_location(&flag)
            })?;
            let is_satisfied = |number: f64| match operator {
                "<" => number < limit,
                "<=" => number <= limit,
                ">" => number > limit,
                _ => number >= limit,
            };
            return Ok(column.read_responses()?.values.into_iter().map(is_satisfied).collect());
        }
        if operator == "!=" && !value.is_empty() && crate::cell::is_missing(value) {
            return Ok(column.labels().map(|label| label.is_some()).collect());
        }
        let is_listed = column.match_labels(value).map_err(|error| error.with_location(&flag))?;
        let is_satisfied = |(label, is_listed): (Option<&str>, bool)| {
            label.is_some() && is_listed == (operator != "!=")
        };
        Ok(column.labels().zip(is_listed).map(is_satisfied).collect())
    }
}

impl super::Column {
    /// Returns whether each sample has one of the comma-separated labels in `list`. A label that no
    /// sample has is an error, since it is usually a typo that would silently drop samples.
    fn match_labels(&self, list: &str) -> Result<Vec<bool>> {
        let (factor, numbers) = (self.to_factor(), self.parse_numbers().unwrap_or_default());
        let mut is_listed = vec![false; factor.codes().len()];
        // A label may itself hold a comma.
        let labels =
            if factor.find_level(list).is_some() { vec![list] } else { list.split(',').collect() };
        for label in labels.into_iter().map(str::trim) {
            let members = match (factor.find_level(label), label.parse::<f64>()) {
                (_, Ok(number)) if numbers.contains(&number) => {
                    (0..numbers.len()).filter(|&sample| numbers[sample] == number).collect()
                }
                (Some(level), _) => factor.list_members(level),
                (None, _) => {
                    let problem = format!("no sample has `{label}` in column `{}`", self.name());
                    let hint =
                        format!("Choose among {}.", format_truncated_list(factor.levels(), 12));
                    return Err(Error::new(problem, hint));
                }
            };
            members.into_iter().for_each(|sample| is_listed[sample] = true);
        }
        Ok(is_listed)
    }
}
