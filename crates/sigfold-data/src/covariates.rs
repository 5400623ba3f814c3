//! Clinical columns as the numeric terms of a regression.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sigfold_stats::Matrix;

mod support;

pub use support::UnusableValue;

use crate::{Error, Result, Table};

/// A column with more levels than this holds ids or free text.
const MAX_LEVEL_COUNT: usize = 40;

/// The encoding of one column as terms.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Covariate {
    /// The column's name.
    pub column: String,
    /// The levels; none if numeric. The first is the reference, and each other has a 0/1 term.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub levels: Vec<String>,
    /// The levels with too few training samples to estimate an effect.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rare_levels: Vec<String>,
    /// For a number, the training range with a margin. A value outside it gives no absolute prediction.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limits: Option<[f64; 2]>,
}

/// The terms of some covariates, for each sample.
#[derive(Clone, Debug, Default)]
pub struct Covariates {
    columns: Vec<Covariate>,
    values: Matrix,
}

impl Covariate {
    /// Lists the names of the terms: `age`, or `sex=M`.
    pub fn list_terms(&self) -> Vec<String> {
        match self.levels.split_first() {
            None => vec![self.column.clone()],
            Some((_, others)) => {
                others.iter().map(|level| format!("{}={level}", self.column)).collect()
            }
        }
    }
}

impl Covariates {
    /// Creates an empty set of covariates for `sample_count` samples.
    pub fn new_empty(sample_count: usize) -> Self {
        Self { columns: Vec::new(), values: Matrix::zeros(0, sample_count) }
    }

    /// Encodes the named columns: numbers unchanged, labels as 0/1 terms.
    pub fn new(table: &Table, names: &[String]) -> Result<Self> {
        let mut columns = Vec::new();
        for name in names {
            let column = table.require_column(name, "--adjust")?;
            let levels =
                if column.is_numeric() { Vec::new() } else { column.to_factor().levels().to_vec() };
            if levels.is_empty() {
                column.check_missing_codes(&column.parse_numbers()?)?;
            }
            if levels.len() > MAX_LEVEL_COUNT || levels.len() == 1 {
                let problem =
                    format!("a covariate with {} level(s) cannot be fitted", levels.len());
                let hint = "Leave it out of --adjust, or merge its levels with --group.";
                return Err(Error::new(problem, hint).with_location(column.format_location()));
            }
            columns.push(Covariate {
                column: column.name().to_owned(),
                levels,
                rare_levels: Vec::new(),
                limits: None,
            });
        }
        Self::encode(table, &columns)
    }

    /// Applies the stored encodings in `columns`. The terms of an unknown level are missing.
    pub fn encode(table: &Table, columns: &[Covariate]) -> Result<Self> {
        let mut values = Matrix::zeros(0, table.samples().len());
        for covariate in columns {
            let column = table.require_column(&covariate.column, "the model's covariates")?;
            if covariate.levels.is_empty() {
                values.push_row(&column.parse_numbers()?);
                continue;
            }
            let factor = column.to_factor();
            let level_codes: Vec<_> =
                covariate.levels.iter().map(|level| factor.find_level(level)).collect();
            for level in &level_codes[1..] {
                let encode_term = |code: &Option<usize>| {
                    if code.is_some() && level_codes.contains(code) {
                        f64::from(code == level)
                    } else {
                        f64::NAN
                    }
                };
                values.push_row(&factor.codes().iter().map(encode_term).collect::<Vec<_>>());
            }
        }
        Ok(Self { columns: columns.to_vec(), values })
    }

    /// The encoding of each column.
    pub fn columns(&self) -> &[Covariate] {
        &self.columns
    }

    /// Lists the names of the terms.
    pub fn list_terms(&self) -> Vec<String> {
        self.columns.iter().flat_map(Covariate::list_terms).collect()
    }

    /// Terms × samples; NaN where a value is missing.
    pub fn values(&self) -> &Matrix {
        &self.values
    }

    /// Whether a sample has every covariate.
    pub fn is_complete(&self, sample: usize) -> bool {
        self.values.rows().all(|term| !term[sample].is_nan())
    }

    /// Returns the covariates of `samples` only.
    pub fn select(&self, samples: &[usize]) -> Self {
        Self { columns: self.columns.clone(), values: self.values.select_columns(samples) }
    }
}
