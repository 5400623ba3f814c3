//! The tables of `curves`.

use std::cmp::Ordering;

use sigfold_data::doses::Doses;
use sigfold_learn::dose_response::{DrugCurves, FittedSeries};
use sigfold_report::{Table, row};
use sigfold_stats::dose_response::Summary;

/// Converts `log_dose` to a dose. Rounding to 12 significant digits restores the input value.
fn to_dose(log_dose: f64) -> f64 {
    format!("{:.11e}", 10_f64.powf(log_dose)).parse().unwrap_or(f64::NAN)
}

pub fn build_curve_table(doses: &Doses, drugs: &[DrugCurves]) -> Table {
    let rows = drugs.iter().flat_map(|drug| {
        drug.curves.iter().map(move |FittedSeries { series, fit }| {
            let censoring = fit.compute_log_ic50().map(|(_, side)| match side {
                Ordering::Less => "below",
                Ordering::Equal => "no",
                Ordering::Greater => "above",
            });
            row![
                &doses.samples[series.sample],
                drug.name(),
                fit.compute_auc(),
                fit.compute_log_ic50().map(|ic50| to_dose(ic50.0)),
                censoring,
                fit.get_identifiable_curve().map(|curve| to_dose(curve.midpoint)),
                fit.get_identifiable_curve().map(|curve| curve.slope),
                fit.compute_max_effect(),
                drug.compute_atra_score(fit),
                fit.r_squared,
                fit.rmse,
                fit.replicate_sd,
                fit.means.len(),
                series.points.len(),
                to_dose(fit.range().0),
                to_dose(fit.range().1),
                drug.treatment.unit.as_deref(),
                fit.flag.map(|flag| flag.to_string()),
                drug.treatment.condition.as_deref(),
                fit.summary_range().map(|range| to_dose(range.0)),
                fit.summary_range().map(|range| to_dose(range.1)),
            ]
        })
    });
    let header = "sample drug auc ic50 ic50_censored ec50 slope max_effect atra_score r_squared rmse replicate_sd n_doses n_points min_dose max_dose unit flag condition auc_min_dose auc_max_dose";
    Table::new("curves", "All curves")
        .caption("Low auc and ic50 are sensitive, as are high max_effect and atra_score. A censored ic50 lies above or below the dose shown.")
        .header(header.split(' '))
        .rows(rows)
}

pub fn build_drug_table(drugs: &[DrugCurves]) -> Table {
    let rows = drugs.iter().map(|drug| {
        let (low, high) = drug.activity_range;
        row![
            drug.name(),
            drug.auc.n,
            drug.auc.mean,
            drug.auc.sd,
            drug.active_proportion,
            drug.median_replicate_sd,
            low,
            high,
            drug.is_in_panels
        ]
    });
    Table::new("drugs", "Drugs")
        .caption("active is the proportion of samples whose viability falls to one half. The ATRA score runs from 0 at atra_low to 1 at atra_high.")
        .header(["drug", "n", "mean_auc", "sd_auc", "active", "replicate_sd", "atra_low", "atra_high", "in_panels"])
        .rows(rows)
}

/// Builds the samples × drugs tables for `--panel`.
pub fn build_panels(doses: &Doses, drugs: &[DrugCurves]) -> [Table; 4] {
    let build_panel = |name, title, compute_value: fn(&DrugCurves, &Summary) -> f64| {
        let table = Table::new(name, title).texts("sample", &doses.samples).file_only();
        drugs.iter().filter(|drug| drug.is_in_panels).fold(table, |table, drug| {
            let mut column = vec![f64::NAN; doses.samples.len()];
            drug.curves.iter().for_each(|FittedSeries { series, fit }| {
                column[series.sample] = compute_value(drug, fit)
            });
            table.numbers(drug.name(), column)
        })
    };
    [
        build_panel("auc", "AUC (low is sensitive)", |_, fit| fit.compute_auc()),
        build_panel(
            "log10_ic50",
            "Log10 IC50, censored at the doses (low is sensitive)",
            |drug, fit| drug.compute_comparable_log_ic50(fit),
        ),
        build_panel("max_effect", "Maximum effect (high is sensitive)", |_, fit| {
            fit.compute_max_effect()
        }),
        build_panel("atra_score", "ATRA score (high is sensitive)", |drug, fit| {
            drug.compute_atra_score(fit)
        }),
    ]
}
