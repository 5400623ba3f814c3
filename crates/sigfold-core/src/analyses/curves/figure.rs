//! The overlaid dose-response curves of selected drugs.

use sigfold_data::{Factor, doses::Doses};
use sigfold_learn::dose_response::{DrugCurves, FittedSeries, compute_mean_viability};
use sigfold_report::{Color, Figure, Grid, Layer, Xy};
use sigfold_stats::simd::find_range;

/// Up to this many samples are drawn with their names and points.
const MAX_LABELLED_SAMPLES: usize = 8;
const MAX_BACKGROUND_CURVES: usize = 12;
const STEP_COUNT: u32 = 30;

pub fn draw_overlay(doses: &Doses, drugs: &[&DrugCurves], groups: Option<&Factor>) -> Figure {
    let has_few_samples = doses.samples.len() <= MAX_LABELLED_SAMPLES && groups.is_none();
    let draw_panel = |drug: &&DrugCurves| {
        let unit = drug.treatment.unit.as_ref().map_or(String::new(), |unit| format!(" ({unit})"));
        let mut curves: Vec<&FittedSeries> =
            drug.curves.iter().filter(|fitted| fitted.fit.curve.is_some()).collect();
        curves.sort_by(|a, b| a.fit.compute_auc().total_cmp(&b.fit.compute_auc()));
        let layers = if has_few_samples {
            build_sample_layers(doses, &curves)
        } else {
            build_mean_layers(&curves, groups)
        };
        let plot = Xy::new(format!("Dose{unit}"), "Viability (%)")
            .title(drug.name())
            .log_x()
            .layers(layers);
        let points = curves
            .iter()
            .flat_map(|FittedSeries { series, .. }| &series.points)
            .filter(|_| has_few_samples);
        let (low, high) = points
            .fold((0.0_f64, 1.0_f64), |(low, high), point| (low.min(point.1), high.max(point.1)));
        plot.y_range(100.0 * low.max(-1.0) - 3.0, 100.0 * high.min(2.0) + 5.0)
    };
    let caption = match groups {
        _ if has_few_samples => "Each sample's points, up to 200%, and fitted curve.".to_owned(),
        Some(_) => format!(
            "The mean fitted curve of each group, and in grey up to {MAX_BACKGROUND_CURVES} samples that span the AUCs."
        ),
        None => format!(
            "The mean fitted curve, and in grey up to {MAX_BACKGROUND_CURVES} samples that span the AUCs."
        ),
    };
    Figure::new("curves", "Dose-response curves", Grid::new(drugs.iter().map(draw_panel)))
        .caption(caption)
        .how_to_read("A lower curve indicates a more sensitive sample.")
}

fn build_sample_layers(doses: &Doses, curves: &[&FittedSeries]) -> Vec<Layer> {
    let layers = curves.iter().flat_map(|&curve| {
        let (points, sample) = (&curve.series.points, curve.series.sample);
        let point_layer = Layer::points(
            points.iter().map(|point| 10_f64.powf(point.0)),
            points.iter().map(|point| 100.0 * point.1),
        );
        [point_layer, draw_mean_curve(&[curve])]
            .map(|layer| layer.name(&doses.samples[sample]).color(Color::Series(sample)))
    });
    layers.collect()
}

fn build_mean_layers(curves: &[&FittedSeries], groups: Option<&Factor>) -> Vec<Layer> {
    let background = curves.iter().step_by(curves.len().div_ceil(MAX_BACKGROUND_CURVES).max(1));
    let mut layers: Vec<Layer> =
        background.map(|&curve| draw_mean_curve(&[curve]).color(Color::Grey)).collect();
    let Some(groups) = groups else {
        layers.push(draw_mean_curve(curves).name("Mean").color(Color::Up));
        return layers;
    };
    for (level, name) in groups.levels().iter().enumerate() {
        let mut members = curves.to_vec();
        members.retain(|FittedSeries { series, .. }| groups.codes()[series.sample] == Some(level));
        layers.push(draw_mean_curve(&members).name(name).color(Color::Series(level)));
    }
    layers
}

/// Draws the mean of `curves` over the union of their dose ranges.
fn draw_mean_curve(curves: &[&FittedSeries]) -> Layer {
    let range_limits: Vec<f64> =
        curves.iter().flat_map(|FittedSeries { fit, .. }| <[f64; 2]>::from(fit.range())).collect();
    let (low, high) = find_range(&range_limits);
    let log_doses =
        (0..=STEP_COUNT).map(|step| low + (high - low) * f64::from(step) / f64::from(STEP_COUNT));
    Layer::line(
        log_doses.clone().map(|log_dose| 10_f64.powf(log_dose)),
        log_doses.map(|log_dose| compute_mean_viability(curves, log_dose)),
    )
}
