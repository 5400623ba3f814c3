//! The cohorts of a consensus, ranked once.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use rayon::prelude::*;
use sigfold_data::{
    Cohort, Diagnostics, EntityKind, Factor, cohort::Fingerprints, format_truncated_list,
    table::normalise_key,
};
use sigfold_stats::{
    network::{Inference, InformationNull, RankedFeatures},
    random,
};

use super::NetworkParams;
use crate::{Error, ProgressReporter, Result, resampling::RandomStream};

/// The origin of the expression data for the networks, and how its samples are used.
pub struct NetworkSource<'a> {
    /// The flag that names the files, for messages.
    pub flag: &'a str,
    /// Ids of samples to exclude from every network.
    pub excluded: &'a [String],
    /// Fingerprints of the excluded samples, which identify them under other ids.
    pub fingerprints: Option<Fingerprints>,
    /// Whether to cache each hub's edges, because many networks will be inferred.
    pub is_reused: bool,
    /// The seed for tie-breaking and subsampling.
    pub seed: u64,
}

/// One cohort with its ranked genes.
pub struct RankedCohort {
    /// The name of its file or stratum.
    pub name: String,
    /// One sample per patient, as column indices of the expression matrix.
    pub samples: Vec<usize>,
    pub(super) inference: Inference,
    pub(super) seed: u64,
}

/// Ranked expression cohorts, from which networks can be inferred around any hubs.
pub struct NetworkCohorts {
    /// The cohorts that are large enough for a network.
    pub ranked: Vec<RankedCohort>,
    /// The parameters of inference.
    pub params: NetworkParams,
    /// The minimum number of cohorts with a consensus edge.
    pub min_cohorts: usize,
    pub(super) combined: Cohort,
    pub(super) nulls: BTreeMap<usize, InformationNull>,
}

impl NetworkCohorts {
    /// Splits `combined` into cohorts by file and stratum, and ranks the genes within each.
    /// `file_names` labels the levels of its `design.cohorts`.
    pub fn new(
        combined: Cohort,
        file_names: &[String],
        source: &NetworkSource,
        params: NetworkParams,
        progress: &dyn ProgressReporter,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        params.validate()?;
        let groups = split_into_cohorts(&combined, file_names, source, diagnostics)?;
        let min_cohorts = params.min_cohorts.unwrap_or(groups.len() / 3 + 1);
        let expected = format!("1 to {}, the number of cohorts", groups.len());
        Error::require(
            (1..=groups.len()).contains(&min_cohorts),
            "--min-cohorts",
            min_cohorts,
            expected,
        )?;

        progress.begin_stage("Ranking the genes of each cohort", groups.len() as u64);
        let rank_cohort = |(cohort_index, (name, mut samples)): (usize, (String, Vec<usize>))| {
            let seed = RandomStream::CoexpressionCohort(cohort_index).derive_seed(source.seed);
            if let Some(size) = params.common_size.filter(|&size| size < samples.len()) {
                let selected = random::draw_subset(
                    samples.len(),
                    size,
                    &mut RandomStream::CoexpressionSamples.create_rng(seed),
                );
                samples = selected.into_iter().map(|index| samples[index]).collect();
            }
            let features = RankedFeatures::new(combined.expression.values(), &samples, seed);
            progress.complete_steps(1)?;
            Ok(RankedCohort {
                name,
                samples,
                inference: Inference::new(features, source.is_reused),
                seed,
            })
        };
        let ranked: Vec<RankedCohort> =
            groups.into_par_iter().enumerate().map(rank_cohort).collect::<Result<_>>()?;
        let sizes: BTreeSet<usize> = ranked.iter().map(|cohort| cohort.samples.len()).collect();
        let nulls = sizes.into_par_iter().map(|n| (n, InformationNull::new(n))).collect();
        for (gene, id) in combined.expression.genes().iter().enumerate() {
            if ranked.iter().any(|cohort| !cohort.inference.ranked().is_usable()[gene]) {
                let reason = "left out of the networks of cohorts in which it is constant or over 30% missing";
                diagnostics.record_dropped(EntityKind::Gene, id, reason);
            }
        }
        Ok(Self { combined, ranked, nulls, params, min_cohorts })
    }

    /// The sorted gene ids. Hubs are indices into this slice.
    pub fn genes(&self) -> &[String] {
        self.combined.expression.genes()
    }

    /// The number of cohorts.
    pub fn cohort_count(&self) -> usize {
        self.ranked.len()
    }
}

/// Returns the name and samples of each cohort that is large enough. Files are never pooled, since
/// batch differences between them would connect every pair of genes.
fn split_into_cohorts(
    cohort: &Cohort,
    file_names: &[String],
    source: &NetworkSource,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<(String, Vec<usize>)>> {
    let (design, ids) = (&cohort.design, cohort.expression.samples());
    let excluded: HashSet<String> = source.excluded.iter().map(|id| normalise_key(id)).collect();
    let (genes, values) = (cohort.expression.genes(), cohort.expression.values());
    let is_recognised = source
        .fingerprints
        .as_ref()
        .and_then(|fingerprints| fingerprints.match_samples(genes, values));
    let is_excluded = |sample: usize| {
        excluded.contains(&normalise_key(&ids[sample]))
            || is_recognised.as_ref().is_some_and(|flags| flags[sample])
    };
    let excluded_patients: HashSet<usize> = (0..ids.len())
        .filter(|&sample| is_excluded(sample))
        .map(|sample| design.patients[sample])
        .collect();
    let get_cohort_label = |sample: usize| {
        let file = &file_names[design.cohorts.codes()[sample]?];
        match &design.strata {
            None => Some(file.to_owned()),
            Some(strata) if design.cohorts.levels().len() == 1 => {
                strata.label(sample).map(str::to_owned)
            }
            Some(strata) => Some(format!("{} in {file}", strata.label(sample)?)),
        }
    };
    let labels: Vec<Option<String>> = (0..ids.len()).map(get_cohort_label).collect();
    let labels = Factor::new(labels.iter().map(Option::as_deref));

    let (mut groups, mut assigned) = (vec![Vec::new(); labels.levels().len()], HashSet::new());
    for (sample, &patient) in design.patients.iter().enumerate() {
        let reason = match labels.codes()[sample] {
            _ if excluded_patients.contains(&patient) => {
                "in no network, since the patient is among those modelled"
            }
            None => "in no network, since it has no cohort",
            Some(group) if !assigned.insert((group, patient)) => {
                "in no network, which takes one sample of each patient"
            }
            Some(group) => {
                groups[group].push(sample);
                continue;
            }
        };
        diagnostics.record_dropped(EntityKind::Sample, &ids[sample], reason);
    }
    let (min_size, max_size) =
        (InformationNull::MIN_OBSERVATION_COUNT, RankedFeatures::MAX_OBSERVATION_COUNT);
    let named_groups = labels.levels().iter().cloned().zip(groups);
    let (retained, rejected): (Vec<_>, Vec<_>) =
        named_groups.partition(|(_, samples)| (min_size..=max_size).contains(&samples.len()));
    let overlap_message = format!(
        "{} of its patients are in --expr too, and would carry held-out data into the folds",
        excluded_patients.len()
    );
    match (retained.is_empty(), excluded_patients.is_empty()) {
        (true, true) => {
            let problem = format!("no cohort has the {min_size} patients that a network needs");
            return Err(Error::input(
                source.flag,
                problem,
                "Give larger cohorts; a hundred or more are better.",
            ));
        }
        (true, false) => {
            let hint = "Give independent cohorts. If these are other samples with the same ids, rename them.";
            return Err(Error::input(source.flag, overlap_message, hint));
        }
        (false, false) => diagnostics
            .add_warning(format!("{}: {overlap_message}. They were excluded.", source.flag)),
        (false, true) => {}
    }
    if !rejected.is_empty() {
        let names = format_truncated_list(rejected.iter().map(|group| &group.0), 8);
        diagnostics.add_warning(format!(
            "No network is inferred for cohorts of under {min_size} patients: {names}."
        ));
    }
    for &sample in rejected.iter().flat_map(|group| &group.1) {
        diagnostics.record_dropped(
            EntityKind::Sample,
            &ids[sample],
            "in no network, since its cohort is too small",
        );
    }
    Ok(retained)
}
