//! Aligns several cohorts to the location and scale of one of them, gene by gene: by mean and
//! standard deviation or, under quartile normalisation, by quartiles.

use std::cmp::Reverse;

use sigfold_data::{Cohort, Normalise};
use sigfold_stats::{Matrix, simd::Moments, summary};

/// A cohort with fewer training samples than this is treated as entirely held out.
const MIN_TRAINING_SAMPLES: usize = 3;
/// With fewer samples a cohort's scale is too uncertain, and only its location is corrected.
const MIN_SAMPLES_FOR_SCALE: usize = 10;

/// The transform `x·factor + shift` for each gene and cohort.
pub struct Alignment {
    factors: Matrix,
    shifts: Matrix,
}

/// The location and scale of one gene in one cohort.
struct LocationScale {
    location: f64,
    scale: Option<f64>,
}

impl LocationScale {
    fn from_values(values: &[f64], uses_quartiles: bool) -> Self {
        let Moments { n, mean, sd } = Moments::from_values(values);
        let quartiles = uses_quartiles.then(|| summary::compute_quartiles(values)).flatten();
        let (location, scale) = quartiles.map_or((mean, sd), |[low, high]| (low, high - low));
        Self { location, scale: (n >= MIN_SAMPLES_FOR_SCALE && scale > 0.0).then_some(scale) }
    }
}

impl Alignment {
    /// Fits the alignment on the `training` samples; `None` for a single cohort. An entirely
    /// held-out cohort is estimated from its own expression, without outcomes, as in `adapt`. If it
    /// is the reference, the largest other cohort replaces it, so training values never depend on
    /// it.
    pub fn new(cohort: &Cohort, values: &Matrix, training: &[usize]) -> Option<Self> {
        let cohorts = &cohort.design.cohorts;
        let select_training_members = |level: usize| {
            let mut members = cohorts.list_members(level);
            members.retain(|sample| training.binary_search(sample).is_ok());
            members
        };
        let mut members: Vec<Vec<usize>> =
            (0..cohorts.levels().len()).map(select_training_members).collect();
        if members.len() < 2 {
            return None;
        }
        let min_count = MIN_TRAINING_SAMPLES.min(cohorts.list_members(cohort.reference).len());
        let reference = match members[cohort.reference].len() < min_count {
            true => (0..members.len()).min_by_key(|&level| Reverse(members[level].len()))?,
            false => cohort.reference,
        };
        for (level, samples) in
            members.iter_mut().enumerate().filter(|entry| entry.1.len() < MIN_TRAINING_SAMPLES)
        {
            *samples = cohorts.list_members(level);
        }
        let uses_quartiles = cohort
            .normaliser
            .as_ref()
            .is_some_and(|normaliser| normaliser.kind == Normalise::Quartile);
        let (mut factors, mut shifts) =
            (Matrix::zeros(0, members.len()), Matrix::zeros(0, members.len()));
        for gene in values.rows() {
            let estimate_location_scale = |members: &Vec<usize>| {
                LocationScale::from_values(
                    &members.iter().map(|&sample| gene[sample]).collect::<Vec<_>>(),
                    uses_quartiles,
                )
            };
            let estimates: Vec<LocationScale> =
                members.iter().map(estimate_location_scale).collect();
            let target = &estimates[reference];
            let (factor, shift): (Vec<f64>, Vec<f64>) = (estimates.iter())
                .map(|source| {
                    let factor = target.scale.zip(source.scale).map_or(1.0, |(to, from)| to / from);
                    (factor, target.location - factor * source.location)
                })
                .unzip();
            factors.push_row(&factor);
            shifts.push_row(&shift);
        }
        Some(Self { factors, shifts })
    }

    /// Returns whether a fold with these sorted `training` samples aligns a cohort on held-out
    /// data.
    pub fn uses_held_out_samples(cohort: &Cohort, training: &[usize]) -> bool {
        let cohorts = &cohort.design.cohorts;
        let mut counts = vec![0; cohorts.levels().len()];
        training
            .iter()
            .filter_map(|&sample| cohorts.codes()[sample])
            .for_each(|level| counts[level] += 1);
        counts.len() > 1 && counts.iter().any(|&count| count < MIN_TRAINING_SAMPLES)
    }

    #[inline]
    pub fn apply(&self, gene: usize, cohort: usize, value: f64) -> f64 {
        value * self.factors[(gene, cohort)] + self.shifts[(gene, cohort)]
    }
}
