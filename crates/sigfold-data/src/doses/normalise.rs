//! Converts responses to viability and checks that the result is a plausible viability.

use sigfold_stats::summary::{compute_median, compute_quantile};

use super::{
    Doses, Readout, controls::ControlLevels, name::Quantity, readout::ResponseProfile,
    responses::Responses, series::MeasuredSeries,
};
use crate::{Diagnostics, EntityKind, Error, Result};

/// Normalised responses are rescaled if a quantile of the controls' deviation from 1 exceeds its limit.
const CONTROL_TOLERANCES: [(f64, f64); 2] = [(0.75, 0.1), (1.0, 0.25)];
/// A control with a lower viability is too noisy to divide by.
const MIN_CONTROL_VIABILITY: f64 = 0.1;
/// A smaller change in viability from the lowest to the highest dose has no direction.
const MIN_CHANGE: f64 = 0.3;

/// Replaces every response by viability, where 1 is untreated. `screen` supplies the names.
pub fn convert_to_viability(
    all_series: &mut [MeasuredSeries],
    screen: &Doses,
    responses: &Responses,
    profile: &ResponseProfile,
    requested: Option<Readout>,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    let iter_controls = || all_series.iter().flat_map(|measured| &measured.controls);
    let vehicle_levels: Vec<f64> = iter_controls().filter_map(|levels| levels.vehicle).collect();
    let point_count: usize = all_series.iter().map(|measured| measured.cells.len()).sum();
    let has_all_controls = vehicle_levels.len() == point_count;
    let readout = match requested {
        Some(readout) => readout,
        None => profile.detect_readout(
            &responses.name,
            compute_median(&vehicle_levels),
            has_all_controls,
        )?,
    };
    let is_rescaled = readout != Readout::Raw && requested.is_none() && has_all_controls && {
        let deviations =
            vehicle_levels.iter().map(|&level| (readout.to_viability(level) - 1.0).abs());
        let deviations: Vec<f64> = deviations.collect();
        CONTROL_TOLERANCES
            .iter()
            .any(|&(probability, limit)| compute_quantile(&deviations, probability) > Some(limit))
    };
    let adjustment = match readout {
        Readout::Raw if iter_controls().any(|levels| levels.blank.is_some()) => {
            ", after subtracting the cell-free signal"
        }
        _ if is_rescaled => ", and divided by the viability of the untreated wells",
        _ => "",
    };
    let (title, description) = (&responses.title, readout.description());
    diagnostics
        .add_note(format!("`{title}` is read as {description}{adjustment}; --readout overrules."));
    if all_series.iter().any(|measured| measured.has_partner) {
        diagnostics.add_note(
            "With a second drug, viability is relative to that drug alone where it was measured \
            at dose 0 of the first, and otherwise to the untreated wells.",
        );
    }

    for measured in all_series.iter_mut() {
        let sample = &screen.samples[measured.series.sample];
        let treatment = &screen.treatments[measured.series.treatment].name;
        let mut points = Vec::with_capacity(measured.cells.len());
        for (index, &(log_dose, response)) in measured.series.points.iter().enumerate() {
            let levels = measured.controls.get(index).copied().unwrap_or_default();
            let Some((viability, baseline)) =
                scale_response(response, levels, readout, is_rescaled)
            else {
                let plate = &measured.plate_without_control;
                return Err(make_missing_control_error(profile, levels, sample, treatment, plate));
            };
            if baseline >= MIN_CONTROL_VIABILITY {
                points.push((log_dose, viability / baseline));
            }
        }
        if points.len() < measured.cells.len() {
            let reason = "viability is under 10% at dose 0";
            diagnostics.record_dropped(
                EntityKind::Point,
                &format!("{sample}, {treatment}"),
                reason,
            );
        }
        measured.series.points = points;
    }
    let is_stated =
        requested.is_some() || responses.name.infer_quantity() == Some(Quantity::Viability);
    check_viability(&ResponseProfile::new(all_series), profile, description, is_stated)
}

/// Returns the viability of `response` and of its control; `None` for a raw signal without a
/// control.
fn scale_response(
    response: f64,
    levels: ControlLevels,
    readout: Readout,
    is_rescaled: bool,
) -> Option<(f64, f64)> {
    if readout != Readout::Raw {
        let control = levels.partner.or(levels.vehicle.filter(|_| is_rescaled));
        let baseline = control.map_or(1.0, |level| readout.to_viability(level));
        return Some((readout.to_viability(response), baseline));
    }
    let blank = levels.blank.unwrap_or(0.0);
    let signal_range = Some(levels.vehicle.or(levels.partner)? - blank)
        .filter(|&signal_range| signal_range > 0.0)?;
    let viability =
        Some((response - blank) / signal_range).filter(|viability| viability.is_finite())?;
    Some((viability, levels.partner.map_or(1.0, |level| (level - blank) / signal_range)))
}

fn make_missing_control_error(
    profile: &ResponseProfile,
    levels: ControlLevels,
    sample: &str,
    treatment: &str,
    plate: &str,
) -> Error {
    if let Some(level) = levels.vehicle {
        let problem = format!(
            "the untreated wells of `{sample}` for `{treatment}` have the signal {level}, which \
            is not above the background of {}",
            levels.blank.unwrap_or(0.0)
        );
        return Error::new(problem, "Check --vehicle, --blank and --readout.");
    }
    let (location, pooling_hint) = match plate {
        "" => (String::new(), ""),
        plate => {
            (format!(" on {plate}"), " --pool with the plate column uses other plates' wells.")
        }
    };
    let problem = format!(
        "{}. As a raw signal they need untreated wells, and `{sample}` has none for \
        `{treatment}`{location}",
        profile.describe()
    );
    let hint = format!(
        "Add wells at dose 0, or identify them with --vehicle or --control-column.{pooling_hint} If the \
        responses are already normalised, use --readout percent, fraction or inhibition."
    );
    Error::new(problem, hint)
}

/// Rejects a readout under which viability starts far above 1 or mostly rises with the dose.
///
/// A rise from the untreated level is accepted as growth stimulation if `is_stated` is true.
fn check_viability(
    viability: &ResponseProfile,
    responses: &ResponseProfile,
    description: &str,
    is_stated: bool,
) -> Result<()> {
    let count_changes = |sign: f64| {
        viability.endpoints.iter().filter(|[start, end]| sign * (end - start) > MIN_CHANGE).count()
    };
    let is_rising = count_changes(1.0) > count_changes(-1.0) && viability.end > viability.start;
    let max_start = if is_stated { 2.0 } else { 1.5 };
    let (violation, hint) = if viability.start > max_start || viability.start < -0.5 {
        let percent = 100.0 * viability.start;
        let hint = "State the scale with --readout, and check --vehicle and --control-column.";
        (format!("viability is {percent:.0}% at the lowest dose"), hint)
    } else if is_rising && !(is_stated && viability.start > 0.5) {
        let hint = "If they measure cell death, give them in percent with --readout inhibition. \
            If the drugs stimulate growth, use --readout percent, fraction or raw. \
            For 0 to -100, use --readout change.";
        ("viability rises with the dose".to_owned(), hint)
    } else {
        return Ok(());
    };
    let problem = format!("{}; read as {description}, {violation}", responses.describe());
    Err(Error::new(problem, hint))
}
