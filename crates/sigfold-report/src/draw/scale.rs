//! The mapping from values to positions on an axis, and its ticks.

use kuva::render::render_utils::{compute_tick_step, generate_ticks_with_step};

use super::{font::SMALL, geometry::compute_extent};
use crate::plot::xy::Axis;

/// The fraction of its range by which an axis extends past the data.
const PADDING: f64 = 0.04;
/// Larger magnitudes are drawn as this, so that differences stay finite.
const MAX_MAGNITUDE: f64 = 1e300;

#[derive(Clone, Copy, Debug)]
pub(super) struct Scale {
    /// The ends of the axis; their logarithms on a log axis.
    low: f64,
    high: f64,
    is_log: bool,
    /// Whether all values are integers, and so are the ticks.
    is_integer: bool,
    /// The positions of the two ends.
    pub from: f64,
    pub to: f64,
}

pub(super) struct Tick {
    pub value: f64,
    pub label: String,
}

impl Scale {
    /// Fits the scale to the fixed range of `axis`, or else to `values` and the reference lines.
    pub fn fit(axis: &Axis, values: impl IntoIterator<Item = f64>) -> Self {
        let mut scale = Self {
            low: 0.0,
            high: 1.0,
            is_log: axis.is_log,
            is_integer: false,
            from: 0.0,
            to: 1.0,
        };
        let fixed =
            axis.range.and_then(|(a, b)| compute_extent([a, b].map(|end| scale.transform(end))));
        let mut is_integer = true;
        let (low, high) = fixed.filter(|(low, high)| low < high).unwrap_or_else(|| {
            let values = values.into_iter().chain(axis.references.iter().copied());
            let values = values.inspect(|&v| is_integer &= v.is_nan() || v == v as i64 as f64);
            compute_extent(values.map(|value| scale.transform(value))).unwrap_or((0.0, 1.0))
        });
        let is_constant = high - low <= (1e-9 * low.abs()).max(1.0 / MAX_MAGNITUDE);
        let padding = if is_constant { (0.1 * low.abs()).max(1.0) } else { PADDING * (high - low) };
        (scale.low, scale.high) = (low - padding, high + padding);
        scale.is_integer = axis.is_integer || is_integer && fixed.is_none() && high - low > 1.0;
        scale
    }

    /// Starts the axis at zero if the data do, so that bars touch the other axis.
    pub fn anchor_at_zero(mut self) -> Self {
        let padding = (self.high - self.low) * PADDING / (1.0 + 2.0 * PADDING);
        if !self.is_log && (self.low + padding).abs() < 1e-6 * padding {
            self.low = 0.0;
        }
        self
    }

    /// Extends the low end by `fraction` of the range.
    pub fn extend_low_end(self, fraction: f64) -> Self {
        Self { low: self.low - fraction * (self.high - self.low), ..self }
    }

    pub fn with_pixel_range(self, from: f64, to: f64) -> Self {
        Self { from, to, ..self }
    }

    /// Computes the value at `fraction` of the axis length.
    pub fn interpolate_value(self, fraction: f64) -> f64 {
        let value = self.low + fraction * (self.high - self.low);
        if self.is_log { 10f64.powf(value.min(308.0)) } else { value }
    }

    /// Returns the position of `value`; NaN if it is missing, or negative on a log axis.
    pub fn to_position(self, value: f64) -> f64 {
        let fraction = (self.transform(value) - self.low) / (self.high - self.low);
        self.from + fraction * (self.to - self.from)
    }

    /// Returns the position of `value`, or the nearer end if it is beyond the axis.
    pub fn to_clamped_position(self, value: f64) -> f64 {
        self.to_position(value).clamp(self.from.min(self.to), self.from.max(self.to))
    }

    pub fn contains(self, value: f64) -> bool {
        (self.low..=self.high).contains(&self.transform(value))
    }

    /// Computes ticks at round values, as many as fit with their labels.
    pub fn compute_ticks(self) -> Vec<Tick> {
        let is_horizontal = self.from < self.to;
        let max_count = ((self.to - self.from).abs() / 38.0) as usize;
        let mut ticks = Vec::new();
        for count in (1..=max_count.clamp(3, 6)).rev() {
            ticks = if self.is_log {
                self.compute_log_ticks(count)
            } else {
                self.compute_linear_ticks(count)
            };
            let min_spacing = if is_horizontal {
                SMALL.measure_max_width(ticks.iter().map(|tick| &tick.label)) + 7.0
            } else {
                14.0
            };
            let measure_spacing =
                |pair: &[Tick]| self.to_position(pair[1].value) - self.to_position(pair[0].value);
            if ticks.windows(2).all(|pair| measure_spacing(pair).abs() >= min_spacing) {
                break;
            }
        }
        ticks
    }

    fn transform(self, value: f64) -> f64 {
        match value {
            _ if self.is_log => value.log10(),
            _ if value.is_finite() => value.clamp(-MAX_MAGNITUDE, MAX_MAGNITUDE),
            _ => value,
        }
    }

    fn compute_linear_ticks(self, count: usize) -> Vec<Tick> {
        let (low, high) = (self.interpolate_value(0.0), self.interpolate_value(1.0));
        let step = compute_tick_step(low, high, count).max(if self.is_integer { 1.0 } else { 0.0 });
        let exponent = (step.log10() + 1e-9).floor();
        // Steps of 2.5 would need a further digit.
        let step = (step / 10f64.powf(exponent) + 1e-6).floor() * 10f64.powf(exponent);
        let is_fixed_point = (1e-3..1e6).contains(&high.max(-low));
        let format_label = |value: f64| match value {
            _ if is_fixed_point => format!("{value:.*}", (-exponent).max(0.0) as usize),
            _ => format_scientific(value),
        };
        let values = generate_ticks_with_step(low, high, step).into_iter();
        let values = values.map(|value| if value.abs() < step / 2.0 { 0.0 } else { value });
        values.map(|value| Tick { value, label: format_label(value).replace('-', "−") }).collect()
    }

    fn compute_log_ticks(self, count: usize) -> Vec<Tick> {
        let decades = self.high - self.low;
        let per_decade = count as f64 / decades;
        let multiples: &[f64] = match per_decade {
            2.0.. => &[1.0, 2.0, 5.0],
            1.5.. => &[1.0, 3.0],
            _ => &[1.0],
        };
        let stride = (decades / (count + 1) as f64).ceil().max(1.0) as i32;
        let values: Vec<f64> = (self.low.floor() as i32..=self.high.ceil() as i32)
            .filter(|exponent| exponent % stride == 0)
            .flat_map(|exponent| multiples.iter().map(move |m| m * 10f64.powi(exponent)))
            .filter(|&value| self.contains(value))
            .collect();
        if values.len() < 3 && decades < 1.0 {
            return self.compute_linear_ticks(count);
        }
        let is_fixed_point = values.iter().all(|value| (0.9e-4..1.1e5).contains(value));
        let format_label = |value: f64| {
            if is_fixed_point {
                ((value * 1e4).round() / 1e4).to_string()
            } else {
                format_scientific(value)
            }
        };
        values
            .into_iter()
            .map(|value| Tick { value, label: format_label(value).replace('-', "−") })
            .collect()
    }
}

/// Formats `value` in scientific notation, without the rounding error of the tick.
fn format_scientific(value: f64) -> String {
    let rounded: f64 = format!("{value:.11e}").parse().unwrap_or(value);
    if rounded == 0.0 { "0".into() } else { format!("{rounded:e}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn format_tick_labels(is_log: bool, values: [f64; 2]) -> String {
        let scale =
            Scale::fit(&Axis { is_log, ..Axis::default() }, values).with_pixel_range(0.0, 270.0);
        scale.compute_ticks().into_iter().map(|tick| tick.label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round_and_equally_precise() {
        assert_eq!(format_tick_labels(false, [0.0, 1.0]), "0.0 0.2 0.4 0.6 0.8 1.0");
        assert_eq!(format_tick_labels(false, [-1.0, 1.0]), "−1 0 1");
        assert_eq!(format_tick_labels(false, [0.0, 3e-7]), "0 5e−8 1e−7 1.5e−7 2e−7 2.5e−7 3e−7");
        assert_eq!(format_tick_labels(true, [0.2, 5.0]), "0.2 0.5 1 2 5");
        assert_eq!(format_tick_labels(true, [0.8, 1.3]), "0.8 0.9 1.0 1.1 1.2 1.3");
        assert_eq!(format_tick_labels(true, [1e-12, 1.0]), "1e−12 1e−10 1e−8 1e−6 1e−4 1e−2 1e0");
    }
}
