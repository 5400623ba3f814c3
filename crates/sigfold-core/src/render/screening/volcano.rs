//! The volcano plots of a screen.

use sigfold_learn::screening::{EffectMeasure, MAX_FDR, ScreenResults};
use sigfold_report::{Color, Figure, Layer, Xy};
use sigfold_stats::simd::find_range;

use super::get_primary_effects;

const LABEL_COUNT: usize = 14;
/// With fewer significant tests than this, the top tests are labelled up to this number.
const MIN_LABEL_COUNT: usize = 3;
/// With more tests than this, the plot shows the top tests and an even subsample of the others.
const MAX_POINT_COUNT: usize = 40_000;
const UNTHINNED_POINT_COUNT: usize = 5000;

/// Plots effect against significance, for the first of the [measures](ScreenResults::list_measures).
pub fn draw_primary_volcano(results: &ScreenResults) -> Figure {
    draw_volcano(results, "volcano", results.list_measures()[0])
}

/// Draws that plot and, if only some features have two values, one for those on separate axes.
pub fn draw_volcanoes(results: &ScreenResults) -> Vec<Figure> {
    let names =
        &["volcano", "volcano_carriers"][..if results.fold_change.is_some() { 1 } else { 2 }];
    (names.iter().zip(results.list_measures()))
        .map(|(name, measure)| draw_volcano(results, name, measure))
        .collect()
}

fn draw_volcano(results: &ScreenResults, name: &str, measure: EffectMeasure) -> Figure {
    let (label, [effects, ..]) = get_primary_effects(results, measure);
    let is_fold_change = results.fold_change.is_some();
    let null_effect = if is_fold_change { 0.0 } else { measure.null_effect() };
    let is_log_axis = measure.is_ratio() && !is_fold_change;
    let mut tests: Vec<usize> = results
        .iter_ranked()
        .filter(|&test| is_fold_change || results.get_measure(test) == measure)
        .collect();
    let stride = tests.len().div_ceil(MAX_POINT_COUNT);
    tests = (tests.into_iter().enumerate())
        .filter_map(|(rank, test)| {
            (rank < UNTHINNED_POINT_COUNT || rank % stride == 0).then_some(test)
        })
        .collect();

    let is_drawable = |effect: &f64| effect.is_finite() && (*effect > 0.0 || !is_log_axis);
    let drawable = tests.iter().map(|&test| effects[test]).filter(is_drawable);
    let (min, max) = find_range(&Vec::from_iter(drawable.chain([null_effect])));
    let get_x = |&test: &usize| match effects[test] {
        effect if is_drawable(&effect) || effect.is_nan() => effect,
        effect if effect > null_effect => max * 2.0,
        _ => min / 2.0,
    };
    let get_y = |&test: &usize| -results.tests.p[test].max(1e-300).log10();
    let create_layer = |tests: &[usize], color, label_count| {
        Layer::points(tests.iter().map(get_x), tests.iter().map(get_y))
            .color(color)
            .tooltips(tests.iter().map(|&test| results.format_test_name(test)))
            .labels(
                tests
                    .iter()
                    .take(label_count)
                    .map(|&test| results.format_test_name(test))
                    .enumerate(),
            )
    };

    let (significant, others): (Vec<usize>, Vec<usize>) =
        tests.iter().partition(|&&test| results.fdr[test] < MAX_FDR);
    let (up, down): (Vec<usize>, Vec<usize>) =
        significant.iter().partition(|&&test| effects[test] > null_effect);
    let has_long_names =
        tests.iter().take(LABEL_COUNT).any(|&test| results.format_test_name(test).len() > 15);
    let labels_per_side = LABEL_COUNT / if has_long_names { 4 } else { 2 };
    let mut plot = Xy::new(label, "−log10 p").vertical(null_effect).layers([
        create_layer(&others, Color::Grey, MIN_LABEL_COUNT.saturating_sub(significant.len())),
        create_layer(&down, Color::Down, labels_per_side),
        create_layer(&up, Color::Up, labels_per_side),
    ]);
    if let Some(last) = significant.last() {
        plot = plot.horizontal(get_y(last));
    }

    let mut caption = format!("Each point is a test; those with FDR below {MAX_FDR} are coloured.");
    if stride > 1 {
        caption += &format!(" Beyond the top {UNTHINNED_POINT_COUNT}, one in {stride} is drawn.");
    }
    if is_log_axis && tests.iter().any(|&test| !is_drawable(&effects[test])) {
        caption += " Ratios of 0 and infinity are drawn at the two edges.";
    }
    let title = if name == "volcano" {
        "Volcano plot"
    } else {
        "Volcano plot of the features with two values"
    };
    Figure::new(name, title, if is_log_axis { plot.log_x() } else { plot })
            .caption(caption)
            .how_to_read("Height shows significance, and distance from the vertical line effect size. The top effects are overestimated by selection.")
            .data_in("screen")
}
