//! Dose-response curves of a drug screen, summarised over one range of doses for each drug.

use std::cmp::Ordering;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sigfold_data::{
    Diagnostics, EntityKind,
    doses::{Doses, Series, Treatment},
    format_truncated_list,
};
use sigfold_stats::{
    dose_response::{Summary, find_common_range},
    simd::Moments,
    summary::{compute_mean, compute_median},
};

/// The doses over which a curve is summarised.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum AucRange {
    /// Those that the samples of a drug have in common.
    #[default]
    Common,
    /// Those tested on the sample.
    Tested,
}

/// A dose-response series with its fit.
#[derive(Clone, Debug)]
pub struct FittedSeries<'a> {
    /// The sample and its measured points.
    pub series: &'a Series,
    /// The fitted curve and its summaries.
    pub fit: Summary,
}

/// The curves of one drug under one condition.
#[derive(Clone, Debug)]
pub struct DrugCurves<'a> {
    /// The drug and the condition.
    pub treatment: &'a Treatment,
    /// One for each sample that has points.
    pub curves: Vec<FittedSeries<'a>>,
    /// The count, mean and standard deviation of the AUCs.
    pub auc: Moments,
    /// The median over the curves of the standard deviation between replicates.
    pub median_replicate_sd: Option<f64>,
    /// The proportion of summarised curves that reach a viability of 0.5.
    pub active_proportion: f64,
    /// The log activities at which the ATRA score is 0 and 1.
    pub activity_range: (f64, f64),
    /// The limits of the log IC50 in the panel.
    ic50_limits: (f64, f64),
    /// Whether `active_proportion` reaches `min_active`.
    pub is_in_panels: bool,
}

/// Fits every series and groups the fits by treatment. `min_active` is the proportion of samples
/// in which a drug must halve viability to be in the panels.
pub fn fit_drugs(doses: &Doses, auc_range: AucRange, min_active: f64) -> Vec<DrugCurves<'_>> {
    let groups = doses.series.par_chunk_by(|a, b| a.treatment == b.treatment);
    let drugs = groups.map(|group| {
        let curves = group
            .par_iter()
            .map(|series| FittedSeries { series, fit: Summary::new(series.points.clone()) });
        DrugCurves::new(
            &doses.treatments[group[0].treatment],
            curves.collect(),
            auc_range,
            min_active,
        )
    });
    drugs.collect()
}

impl<'a> DrugCurves<'a> {
    fn new(
        treatment: &'a Treatment,
        mut curves: Vec<FittedSeries<'a>>,
        auc_range: AucRange,
        min_active: f64,
    ) -> Self {
        let mut ic50_limits = (f64::NEG_INFINITY, f64::INFINITY);
        if auc_range == AucRange::Common {
            let fits = curves.iter().map(|fitted| &fitted.fit).filter(|fit| fit.curve.is_some());
            let common_range = find_common_range(&fits.map(Summary::range).collect::<Vec<_>>());
            for FittedSeries { fit, .. } in &mut curves {
                fit.set_summary_range(common_range);
                // Censored values are comparable only if they share their limit.
                match fit.compute_log_ic50().zip(fit.summary_range()) {
                    Some(((_, Ordering::Less), (low, _))) => ic50_limits.0 = low,
                    Some(((_, Ordering::Greater), (_, high))) => ic50_limits.1 = high,
                    _ => {}
                }
            }
        }
        let iter_fits =
            || curves.iter().map(|fitted| &fitted.fit).filter(|fit| fit.summary_range().is_some());
        let auc = Moments::from_values(&iter_fits().map(Summary::compute_auc).collect::<Vec<_>>());
        let active_count = iter_fits().filter(|fit| fit.compute_max_effect() >= 0.5).count();
        let active_proportion = active_count as f64 / auc.n as f64;
        let activity_range = (iter_fits().map(Summary::compute_log_activity))
            .fold((f64::NAN, f64::NAN), |(low, high), value| (low.min(value), high.max(value)));
        let replicate_sds: Vec<f64> =
            curves.iter().map(|curve| curve.fit.replicate_sd).filter(|sd| !sd.is_nan()).collect();
        let is_in_panels = active_proportion >= min_active;
        Self {
            treatment,
            curves,
            auc,
            median_replicate_sd: compute_median(&replicate_sds),
            active_proportion,
            activity_range,
            ic50_limits,
            is_in_panels,
        }
    }

    /// The name of the treatment.
    pub fn name(&self) -> &str {
        &self.treatment.name
    }

    /// Returns whether any series has enough doses for a curve.
    pub fn has_fit(&self) -> bool {
        self.curves.iter().any(|fitted| fitted.fit.curve.is_some())
    }

    /// Rescales the log activity of `fit` to the drug's `activity_range`, from 0 to 1.
    pub fn compute_atra_score(&self, fit: &Summary) -> f64 {
        let (low, high) = self.activity_range;
        (fit.compute_log_activity() - low) / (high - low)
    }

    /// Returns the log IC50, censored at the same doses for all samples.
    pub fn compute_comparable_log_ic50(&self, fit: &Summary) -> f64 {
        let (low, high) = self.ic50_limits;
        match fit.compute_log_ic50().zip(fit.summary_range()) {
            Some(((log_ic50, Ordering::Equal), _)) => log_ic50.clamp(low, high),
            Some(((_, Ordering::Less), range)) => range.0,
            Some(((_, Ordering::Greater), range)) => range.1,
            None => f64::NAN,
        }
    }
}

/// Computes the mean fitted viability of `curves` at `log_dose`, in percent; NaN without a fit.
pub fn compute_mean_viability(curves: &[&FittedSeries], log_dose: f64) -> f64 {
    let viabilities = curves.iter().filter_map(|FittedSeries { fit, .. }| {
        Some(100.0 * fit.curve?.predict_viability(log_dose))
    });
    compute_mean(&viabilities.collect::<Vec<_>>()).unwrap_or(f64::NAN)
}

/// Records the drugs, curves and doses that the panels omit.
pub fn record_exclusions(doses: &Doses, drugs: &[DrugCurves], diagnostics: &mut Diagnostics) {
    let mut restricted_drugs = Vec::new();
    for drug in drugs {
        if !drug.is_in_panels {
            let reason = match drug.auc.n {
                0 if drug.has_fit() => "its samples have no common range of doses",
                0 => "no curve has three doses",
                _ => "active in fewer samples than --min-active",
            };
            diagnostics.record_dropped(
                EntityKind::Outcome,
                drug.name(),
                format!("not in the panels: {reason}"),
            );
        }
        let iter_fitted = || drug.curves.iter().filter(|fitted| fitted.fit.curve.is_some());
        for FittedSeries { series, .. } in
            iter_fitted().filter(|fitted| fitted.fit.summary_range().is_none())
        {
            let id = format!("{}, {}", doses.samples[series.sample], drug.name());
            diagnostics.record_dropped(
                EntityKind::Point,
                &id,
                "no AUC: its doses do not span the drug's common range",
            );
        }
        if iter_fitted().any(|fitted| fitted.fit.summary_range() != Some(fitted.fit.range())) {
            restricted_drugs.push(drug.name());
        }
    }
    if !restricted_drugs.is_empty() {
        diagnostics.add_note(format!(
            "The tested doses differ between samples for {}. The panels use each drug's common \
            range, auc_min_dose to auc_max_dose in curves.tsv; --auc-range overrides this.",
            format_truncated_list(restricted_drugs, 5)
        ));
    }
    if drugs.iter().all(|drug| !drug.is_in_panels) {
        diagnostics.add_warning("No drug meets --min-active, so the panels are empty.");
    }
}
