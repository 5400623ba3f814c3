//! The replication rate of the significant pairs at the top of each ranking.

use rayon::prelude::*;
use sigfold_stats::{
    distribution::Interval,
    panel::{ResponseMatrix, merge::SufficientStatistics},
    random,
    summary::{compute_median, compute_quantile},
};

use super::{
    MIN_PATIENT_COUNT, MergeAnalysis, MergeMethod, PairTests, ReplicationOverlap,
    data::MergeData,
    fit::{PriorFit, order_by_score},
    rankings::{self, PairRanking},
    replication::Replication,
};
use crate::{Error, ProgressReporter, Result, resampling::RandomStream};

/// The number of rankings of each kind of control.
pub const CONTROL_COUNT: usize = 100;

/// The replication rates in the top `N` of each ranking, pooled over the discoveries.
pub struct ReplicationResults {
    /// The values of `N`, ascending. The last is the number of genes.
    pub depths: Vec<usize>,
    /// The curve of each ranking; MERGE is the first.
    pub curves: Vec<ReplicationCurve>,
    /// The rate at each depth in random orders of the genes.
    pub random_orders: Vec<ReplicationRate>,
    /// The rate at each depth in MERGE rankings that were fitted to permuted responses.
    pub permuted_responses: Vec<ReplicationRate>,
    /// The replication of all pairs in each discovery.
    pub overlaps: Vec<ReplicationOverlap>,
}

/// The replication rates of one ranking.
pub struct ReplicationCurve {
    /// The name of the ranking.
    pub ranking: String,
    /// The rate at each depth.
    pub rates: Vec<ReplicationRate>,
}

/// The replication of the significant pairs at one depth. NaN marks an undefined value.
#[derive(Clone, Copy, Debug)]
pub struct ReplicationRate {
    /// The mean number of retested pairs.
    pub tested: f64,
    /// The mean number of replicated pairs.
    pub replicated: f64,
    /// Their ratio or, for controls, the median ratio.
    pub value: f64,
    /// The 95% CI over the discoveries or, for controls, the central 95% of the ratios.
    pub interval: Interval,
}

impl ReplicationRate {
    /// Pools the `[tested, replicated]` counts of several runs.
    fn new(counts: impl ExactSizeIterator<Item = [f64; 2]> + Clone) -> Self {
        let n = counts.len() as f64;
        let [tested, replicated] =
            [0, 1].map(|field| counts.clone().map(|pair| pair[field]).sum::<f64>() / n);
        let value = replicated / tested;
        let sum_of_squares: f64 =
            counts.map(|[tested, replicated]| (replicated - value * tested).powi(2)).sum();
        let standard_error = (sum_of_squares / (n * (n - 1.0))).sqrt() / tested;
        let [low, high] = [-1.96, 1.96].map(|z| (value + z * standard_error).clamp(0.0, 1.0));
        Self { tested, replicated, value, interval: Interval { low, high } }
    }

    fn from_controls(rates: &[Self]) -> Self {
        let values =
            Vec::from_iter(rates.iter().map(|rate| rate.value).filter(|value| !value.is_nan()));
        let [low, high] = [0.025, 0.975]
            .map(|probability| compute_quantile(&values, probability).unwrap_or(f64::NAN));
        Self {
            value: compute_median(&values).unwrap_or(f64::NAN),
            interval: Interval { low, high },
            ..Self::new(rates.iter().map(|rate| [rate.tested, rate.replicated]))
        }
    }
}

/// For each `N`, the counts of significant pairs that were retested and that replicated.
type CountsByDepth = Vec<[f64; 2]>;

/// One discovery with its replication.
struct ReplicationRun {
    curves: Vec<(String, CountsByDepth)>,
    controls: [Vec<CountsByDepth>; 2],
    overlap: ReplicationOverlap,
}

impl ReplicationRun {
    fn new(
        (analysis, prior_fit, pairs): (&MergeAnalysis, &PriorFit, &PairTests),
        rankings: &[PairRanking],
        replication: &Replication,
        (depths, index): (&[usize], usize),
    ) -> Self {
        let tested = pairs
            .significant
            .iter()
            .filter_map(|&pair| Some((pair, pairs.is_replicated(&replication.tests, pair)?)));
        let tested: Vec<((usize, usize), bool)> = tested.collect();
        let compute_curve = |ranking: &PairRanking| {
            PairRanking::accumulate_by_depth(
                depths,
                tested.iter().map(|&(pair, is_replicated)| {
                    (ranking.get_entry_depth(pair), f64::from(is_replicated))
                }),
            )
        };
        let (data, seed) = (&prior_fit.data, prior_fit.data.training.seed());
        // Every run uses the same random orders, as it would a fixed gene list.
        let draw_random_order = |control: usize| {
            let seed = RandomStream::MergeRandomOrders.derive_seed(seed);
            let mut rng = RandomStream::Subtask(control).create_rng(seed);
            let order = random::draw_permutation(data.training.genes().len(), &mut rng);
            order.iter().filter_map(|gene| data.genes.binary_search(gene).ok()).collect::<Vec<_>>()
        };
        let rank_permuted = |control: usize| {
            let seed = RandomStream::MergePermutedControls.derive_seed(seed);
            let mut rng =
                RandomStream::MergePermutedControl { run: index, control }.create_rng(seed);
            let responses = data
                .responses
                .select_columns(&random::draw_permutation(data.samples.len(), &mut rng));
            let statistics =
                SufficientStatistics::new(&data.read_z_scores(), &ResponseMatrix::new(&responses));
            let weights = statistics.fit(&data.priors, prior_fit.lambda0).weights;
            order_by_score(
                &data.priors.compute_scores(&weights),
                &statistics.compute_mean_r_squared(),
            )
        };
        let compute_control_curves = |order_genes: &(dyn Fn(usize) -> Vec<usize> + Sync)| {
            (0..CONTROL_COUNT)
                .into_par_iter()
                .map(|control| {
                    compute_curve(&PairRanking::from_gene_order("", &order_genes(control)))
                })
                .collect()
        };
        let mut rng = RandomStream::Subtask(index)
            .create_rng(RandomStream::MergeOverlapTest.derive_seed(seed));
        Self {
            curves: rankings
                .iter()
                .map(|ranking| (ranking.name.clone(), compute_curve(ranking)))
                .collect(),
            controls: [
                compute_control_curves(&draw_random_order),
                compute_control_curves(&rank_permuted),
            ],
            overlap: replication.test_overlap(pairs, analysis.permutation_count, &mut rng),
        }
    }
}

/// Computes the replication rates in an independent cohort.
pub fn replicate_in_cohort(
    analysis: &MergeAnalysis,
    prior_fit: &PriorFit,
    pairs: &PairTests,
    rankings: &[PairRanking],
    replication: &Replication,
) -> ReplicationResults {
    let depths = rankings::generate_depths(prior_fit.data.genes.len());
    let run =
        ReplicationRun::new((analysis, prior_fit, pairs), rankings, replication, (&depths, 0));
    pool_runs(&[run], depths)
}

/// Runs the discovery in random sets of `size` patients, and the replication in the other patients.
pub fn replicate_in_splits(
    analysis: &MergeAnalysis,
    method: &MergeMethod,
    full_data: &MergeData,
    size: usize,
    split_count: usize,
    progress: &dyn ProgressReporter,
) -> Result<ReplicationResults> {
    let depths = rankings::generate_depths(full_data.genes.len());
    if size + MIN_PATIENT_COUNT > full_data.samples.len() {
        let problem = format!("there are only {} patients", full_data.samples.len());
        return Err(Error::input(
            "--discover-in",
            problem,
            format!("Leave {MIN_PATIENT_COUNT} or more for replication."),
        ));
    }
    progress.begin_stage("Discovering and replicating", split_count as u64);
    let run_split = |index: usize| {
        let split_seed = RandomStream::MergeSplits.derive_seed(full_data.training.seed());
        let mut rng = RandomStream::Subtask(index).create_rng(split_seed);
        let discovery_samples: Vec<usize> =
            random::draw_subset(full_data.samples.len(), size, &mut rng)
                .iter()
                .map(|&sample_index| full_data.samples[sample_index])
                .collect();
        let replication_samples: Vec<usize> = full_data
            .samples
            .iter()
            .copied()
            .filter(|sample| !discovery_samples.contains(sample))
            .collect();
        let prior_fit = method.fit_priors(full_data.training, &discovery_samples);
        if prior_fit.data.drugs.is_empty() || prior_fit.data.genes.is_empty() {
            let problem = format!("a set of {size} patients has no drug or no gene to test");
            return Err(Error::input("--discover-in", problem, "Give a larger number."));
        }
        let pairs = PairTests::new(&prior_fit.data, analysis.max_fdr);
        let rankings = rankings::build_rankings(method, &prior_fit, &pairs)?;
        let replication = Replication::from_samples(method, &prior_fit.data, &replication_samples);
        let run = ReplicationRun::new(
            (analysis, &prior_fit, &pairs),
            &rankings,
            &replication,
            (&depths, index),
        );
        progress.complete_steps(1).map(|()| run)
    };
    let runs: Vec<Result<ReplicationRun>> =
        (0..split_count).into_par_iter().map(run_split).collect();
    Ok(pool_runs(&runs.into_iter().collect::<Result<Vec<_>>>()?, depths))
}

fn pool_runs(runs: &[ReplicationRun], depths: Vec<usize>) -> ReplicationResults {
    let pool_ranking = |(index, (name, _)): (usize, &(String, CountsByDepth))| {
        let pool_depth = |depth_index: usize| {
            ReplicationRate::new(runs.iter().map(|run| run.curves[index].1[depth_index]))
        };
        ReplicationCurve {
            ranking: name.clone(),
            rates: (0..depths.len()).map(pool_depth).collect(),
        }
    };
    let curves = runs[0].curves.iter().enumerate().map(pool_ranking).collect();
    let [random_orders, permuted_responses] = [0, 1].map(|kind| {
        let pool_depth = |depth_index: usize| {
            let pool_control = |control: usize| {
                ReplicationRate::new(
                    runs.iter().map(|run| run.controls[kind][control][depth_index]),
                )
            };
            ReplicationRate::from_controls(&Vec::from_iter((0..CONTROL_COUNT).map(pool_control)))
        };
        (0..depths.len()).map(pool_depth).collect()
    });
    let overlaps = runs.iter().map(|run| run.overlap).collect();
    ReplicationResults { depths, curves, random_orders, permuted_responses, overlaps }
}
