//! The scale of expression values, its detection, and conversion to the logarithms that every
//! method works on.

mod detection;

pub use detection::Detection;
pub(crate) use detection::{are_integers, has_unlogged_values};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, RawExpression, Result, limits};

/// No logarithm of expression, and no Ct, is above this.
const MAX_PLAUSIBLE_LOG: f64 = 50.0;

/// The scale of expression values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Scale {
    /// Raw read counts.
    Counts,
    /// Normalised but not logged, such as TPM.
    Linear,
    /// log2(x).
    Log2,
    /// log2(x + 1).
    Log2p1,
    /// ln(x).
    Ln,
    /// ln(x + 1).
    Lnp1,
    /// log10(x).
    Log10,
    /// Log ratios or z-scores.
    #[serde(alias = "centered")]
    Centred,
    /// qPCR cycle thresholds, which fall as expression rises.
    Ct,
}

impl Scale {
    /// Returns the value of `--scale` that selects this scale.
    pub fn to_flag_value(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Rejects a value of `file` that is impossible on this scale.
    pub fn check_values(self, file: &RawExpression) -> Result<()> {
        let is_bounded = self.is_logged() && self != Self::Centred;
        let limit = if is_bounded { MAX_PLAUSIBLE_LOG } else { limits::MAX_MAGNITUDE };
        let values = file.values.values();
        let is_implausible = |value: &f64| value.abs() > limit && (is_bounded || value.is_finite());
        if !values
            .iter()
            .fold(false, |has_implausible, value| has_implausible | is_implausible(value))
        {
            return Ok(());
        }
        let index = values.iter().position(is_implausible).unwrap_or_default();
        let (gene, sample) =
            (&file.genes[index / file.samples.len()], &file.samples[index % file.samples.len()]);
        let value = values[index];
        if value.is_finite() {
            let format_location = || format!("{}, `{gene}` in sample `{sample}`", file.name);
            limits::check_magnitude(value)
                .map_err(|error| error.with_location(format_location()))?;
        }
        let problem = format!(
            "`{gene}` is {value} in sample `{sample}`, which is impossible for {}",
            self.name()
        );
        let hint = "Correct the value or write NA. If the values are not logarithms, give --scale linear, or --scale centred to use them as they are.";
        Err(Error::new(problem, hint).with_location(&file.name))
    }

    /// Returns the scale that methods use: [`Log2`](Self::Log2), [`Log2p1`](Self::Log2p1) or
    /// [`Centred`](Self::Centred).
    pub fn to_working_scale(self) -> Self {
        match self {
            Self::Counts | Self::Linear | Self::Log2p1 | Self::Lnp1 => Self::Log2p1,
            Self::Log2 | Self::Ln | Self::Log10 | Self::Ct => Self::Log2,
            Self::Centred => Self::Centred,
        }
    }

    /// The pseudocount added before taking logarithms, on the working scale.
    pub fn offset(self) -> f64 {
        if self.to_working_scale() == Self::Log2p1 { 1.0 } else { 0.0 }
    }

    /// Converts a `value` on this scale's working scale to the linear scale.
    pub fn invert_log(self, value: f64) -> f64 {
        let linear = value.exp2() - self.offset();
        if linear < 0.0 { 0.0 } else { linear }
    }

    /// Whether values on this scale are logarithms.
    pub fn is_logged(self) -> bool {
        !matches!(self, Self::Counts | Self::Linear)
    }

    /// Converts a `value` on this scale to the linear scale.
    pub fn to_linear(self, value: f64) -> f64 {
        if self.is_logged() {
            self.invert_log(Conversion::new(self, self).apply(value))
        } else {
            value
        }
    }

    /// Converts a linear `value` to this scale; for Ct, to −Ct.
    pub fn convert_from_linear(self, value: f64) -> f64 {
        match self {
            Self::Counts | Self::Linear => value,
            Self::Ln | Self::Lnp1 => (value + self.offset()).ln(),
            Self::Log10 => value.log10(),
            _ => (value + self.offset()).log2(),
        }
    }

    /// The short name of the scale.
    pub fn name(self) -> &'static str {
        self.describe().split(", used").next().unwrap_or_default()
    }

    /// Describes the scale and its conversion for analysis.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Counts => "raw counts, used as log2(counts per million + 1)",
            Self::Linear => "linear values, used as log2(x + 1)",
            Self::Log2 => "log2 values",
            Self::Log2p1 => "log2(x + 1) values",
            Self::Ln => "natural logarithms, used as log2 values",
            Self::Lnp1 => "ln(x + 1) values, used as log2(x + 1)",
            Self::Log10 => "log10 values, used as log2 values",
            Self::Ct => "Ct values, used as −Ct",
            Self::Centred => "centred values (log ratios or z-scores)",
        }
    }
}

/// Converts one sample's values to a working scale.
///
/// ```
/// use sigfold_data::{Conversion, Scale};
/// assert_eq!(Conversion::new(Scale::Linear, Scale::Log2p1).apply(7.0), 3.0);
/// assert_eq!(Conversion::new(Scale::Counts, Scale::Log2p1).with_total(2e6).apply(14.0), 3.0);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Conversion {
    from: Scale,
    to: Scale,
    per_million: f64,
}

impl Conversion {
    /// Converts from `from` to the working scale of `to`. Centred values are unchanged.
    pub fn new(from: Scale, to: Scale) -> Self {
        Self { from, to: to.to_working_scale(), per_million: 1.0 }
    }

    /// Sets the sample's total, by which counts are divided.
    pub fn with_total(self, total: f64) -> Self {
        Self { per_million: 1e6 / total, ..self }
    }

    /// For counts, the total by which they are divided.
    pub(crate) fn total(&self) -> Option<f64> {
        (self.from == Scale::Counts).then(|| 1e6 / self.per_million)
    }

    /// Converts one value; NaN if the working scale cannot represent it (the log of zero).
    pub fn apply(&self, value: f64) -> f64 {
        let log2 = match self.from {
            Scale::Counts => return self.compute_log(value * self.per_million),
            Scale::Linear => return self.compute_log(value),
            Scale::Log2 | Scale::Log2p1 | Scale::Centred => value,
            // The reader has already changed the sign if the file declared Ct values.
            Scale::Ct => -value.abs(),
            Scale::Ln | Scale::Lnp1 => value * std::f64::consts::LOG2_E,
            Scale::Log10 => value * std::f64::consts::LOG2_10,
        };
        let from = self.from.to_working_scale();
        if from == self.to || from == Scale::Centred || self.to == Scale::Centred {
            log2
        } else {
            self.compute_log(from.invert_log(log2))
        }
    }

    /// Merges the values of a gene that occurs in several rows. Counts are summed. Other values are
    /// averaged after conversion, without the rows in which the gene is not detected if it is in
    /// another: GDC tables list the Y copy of a pseudoautosomal gene with zeros.
    pub fn merge(&self, values: impl Iterator<Item = f64>) -> f64 {
        let has_zero_floor = self.from.to_working_scale() == Scale::Log2p1;
        let (mut sum, mut count, mut undetected) = (0.0, 0.0, f64::NAN);
        for value in values.filter(|value| !value.is_nan()) {
            let converted = if self.from == Scale::Counts { value } else { self.apply(value) };
            if value == 0.0 && has_zero_floor {
                undetected = self.apply(value);
            } else if !converted.is_nan() {
                (sum, count) = (sum + converted, count + 1.0);
            }
        }
        match self.from {
            _ if count == 0.0 => undetected,
            Scale::Counts => self.apply(sum),
            _ => sum / count,
        }
    }

    /// Takes the logarithm. Negative values, which background subtraction leaves, count as zero.
    fn compute_log(&self, linear: f64) -> f64 {
        let log = (if linear < 0.0 { 0.0 } else { linear } + self.to.offset()).log2();
        if log.is_finite() { log } else { f64::NAN }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_are_exchanged_through_the_linear_value() {
        assert_eq!(Conversion::new(Scale::Log2p1, Scale::Log2).apply(5f64.log2()).round(), 2.0);
        assert!(Conversion::new(Scale::Linear, Scale::Log2).apply(0.0).is_nan());
        assert!(Conversion::new(Scale::Linear, Scale::Log2p1).apply(f64::NAN).is_nan());
    }

    #[test]
    fn repeated_counts_are_summed_and_other_values_averaged() {
        let iter_rows = || [1.0, f64::NAN, 2.0].into_iter();
        assert_eq!(Conversion::new(Scale::Counts, Scale::Counts).merge(iter_rows()), 2.0);
        assert_eq!(Conversion::new(Scale::Log2, Scale::Log2).merge(iter_rows()), 1.5);
        let linear = Conversion::new(Scale::Linear, Scale::Linear);
        assert_eq!(
            [[63.0, 0.0], [0.0, 0.0]].map(|rows| linear.merge(rows.into_iter())),
            [6.0, 0.0]
        );
    }
}
