//! Detects the type and scale of the responses, once per file.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sigfold_stats::summary::{compute_median, compute_quantile};

use super::{
    name::{Name, Quantity},
    series::MeasuredSeries,
};
use crate::{Error, Result};

/// The largest magnitude of a fraction, and the smallest and largest of a percentage.
const MAX_FRACTION: f64 = 2.0;
const MIN_PERCENT: f64 = 20.0;
const MAX_PERCENT: f64 = 150.0;

/// The response type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Readout {
    /// Viability, from 100 (untreated) to 0.
    Percent,
    /// Viability, from 1 to 0.
    Fraction,
    /// Inhibition, from 0 (untreated) to 100.
    Inhibition,
    /// Inhibition, from 0 to 1.
    InhibitionFraction,
    /// Change, from 0 (untreated) to -100, as in CCLE.
    Change,
    /// A signal, to be divided by that of the untreated wells.
    Raw,
}

impl Readout {
    pub(super) fn description(self) -> &'static str {
        match self {
            Self::Percent => "viability in percent",
            Self::Fraction => "viability as a fraction",
            Self::Inhibition => "inhibition in percent",
            Self::InhibitionFraction => "inhibition as a fraction",
            Self::Change => "change, from 0 to -100",
            Self::Raw => "a signal relative to the median of the untreated wells",
        }
    }

    /// Converts `response` to viability; a raw signal is returned unchanged.
    pub(super) fn to_viability(self, response: f64) -> f64 {
        match self {
            Self::Percent => 0.01 * response,
            Self::Fraction | Self::Raw => response,
            Self::Inhibition => 1.0 - 0.01 * response,
            Self::InhibitionFraction => 1.0 - response,
            Self::Change => 1.0 + 0.01 * response,
        }
    }
}

/// Summary statistics of a file's responses, from the series without a second drug.
pub(super) struct ResponseProfile {
    /// The median response at the lowest dose of a series.
    pub start: f64,
    /// The lower and upper quartile of the responses at the lowest dose.
    start_quartiles: [f64; 2],
    /// The median response at the highest dose.
    pub end: f64,
    /// The 90th percentile of the absolute responses at those two doses.
    magnitude: f64,
    /// The response at the lowest and at the highest dose of each series.
    pub endpoints: Vec<[f64; 2]>,
}

impl ResponseProfile {
    pub fn new(all_series: &[MeasuredSeries]) -> Self {
        let has_single_drug = all_series.iter().any(|measured| !measured.has_partner);
        let selected_series =
            all_series.iter().filter(|series| !(has_single_drug && series.has_partner));
        let endpoints =
            selected_series.filter_map(|measured| compute_endpoints(&measured.series.points));
        let endpoints: Vec<[f64; 2]> = endpoints.collect();
        let [starts, ends] =
            [0, 1].map(|side| endpoints.iter().map(|pair| pair[side]).collect::<Vec<_>>());
        let magnitudes: Vec<f64> =
            endpoints.iter().map(|pair| pair[0].abs().max(pair[1].abs())).collect();
        Self {
            start: compute_median(&starts).unwrap_or(0.0),
            start_quartiles: [0.25, 0.75].map(|p| compute_quantile(&starts, p).unwrap_or(0.0)),
            end: compute_median(&ends).unwrap_or(0.0),
            magnitude: compute_quantile(&magnitudes, 0.9).unwrap_or(0.0),
            endpoints,
        }
    }

    /// Describes the responses for an error message.
    pub fn describe(&self) -> String {
        let round_value = |value: f64| format!("{value:.2e}").parse().unwrap_or(value);
        let (start, end): (f64, f64) = (round_value(self.start), round_value(self.end));
        format!("the responses go from {start} at the lowest dose to {end} at the highest")
    }

    /// Detects the readout of the column `name`, whose untreated wells have the median
    /// `control_level`.
    ///
    /// Responses without evidence of normalisation are `Raw`, which requires untreated wells.
    pub fn detect_readout(
        &self,
        name: &Name,
        control_level: Option<f64>,
        has_all_controls: bool,
    ) -> Result<Readout> {
        if name.has_any_word("log log2 log10 ln lfc logfc") {
            let problem = "the name of the column says that the responses are logarithms";
            let hint = "Convert them to viability, or state what they are with --readout.";
            return Err(Error::new(problem, hint));
        }
        let level = control_level.unwrap_or(self.start);
        let is_fraction = self.magnitude <= MAX_FRACTION;
        let is_percent = (MIN_PERCENT..=MAX_PERCENT).contains(&self.magnitude);
        let starts_at_zero =
            level.abs() <= 0.35 * self.magnitude && (self.end > level || self.end < 0.0);
        let is_near =
            |value: f64, nominal: f64, tolerance| (value / nominal - 1.0).abs() <= tolerance;
        let find_scale =
            |is_on_scale: &dyn Fn(f64) -> bool| match (is_on_scale(100.0), is_on_scale(1.0)) {
                (true, _) => Readout::Percent,
                (_, true) => Readout::Fraction,
                _ => Readout::Raw,
            };
        let detect_viability_scale = || match control_level {
            Some(level) => find_scale(&|nominal| is_near(level, nominal, 0.25)),
            None if is_fraction => Readout::Fraction,
            None if self.start > MAX_PERCENT => Readout::Raw,
            None if self.magnitude >= MIN_PERCENT || name.is_relative() => Readout::Percent,
            None => Readout::Raw,
        };
        Ok(match name.infer_quantity() {
            Some(Quantity::RawSignal) => Readout::Raw,
            Some(Quantity::Viability) => detect_viability_scale(),
            Some(Quantity::Inhibition) if self.magnitude <= 1.2 => Readout::InhibitionFraction,
            Some(Quantity::Inhibition) => Readout::Inhibition,
            _ if starts_at_zero => match (self.end > level, is_percent) {
                (true, true) => Readout::Inhibition,
                (false, true) => Readout::Change,
                (true, false) if self.magnitude <= 1.2 => Readout::InhibitionFraction,
                _ => {
                    let problem = format!(
                        "{}, which may be inhibition, a log fold change or a signal of cell death",
                        self.describe()
                    );
                    let hint = "State the scale with --readout, or convert them to viability.";
                    return Err(Error::new(problem, hint));
                }
            },
            _ if name.is_relative() => detect_viability_scale(),
            _ if has_all_controls => Readout::Raw,
            quantity => find_scale(&|nominal| {
                // Absorbances are near 1 too, but they vary between samples.
                let may_be_absorbance = is_fraction && quantity != Some(Quantity::Unspecified);
                let outliers = self.endpoints.iter().filter(|pair| !is_near(pair[0], nominal, 0.1));
                is_near(level, nominal, 0.1)
                    && !(may_be_absorbance && 4 * outliers.count() > self.endpoints.len())
                    && self.start_quartiles.iter().all(|&start| is_near(start, nominal, 0.25))
            }),
        })
    }
}

/// Computes the median response at the lowest and at the highest dose.
fn compute_endpoints(points: &[(f64, f64)]) -> Option<[f64; 2]> {
    let compute_median = |select_dose: fn(f64, f64) -> f64| {
        let dose = points.iter().map(|point| point.0).reduce(select_dose)?;
        let replicates = points.iter().filter(|point| point.0 == dose).map(|point| point.1);
        compute_median(&replicates.collect::<Vec<_>>())
    };
    Some([compute_median(f64::min)?, compute_median(f64::max)?])
}
