//! A subset of the training samples, as the standardised matrices that the fit requires.

use sigfold_data::{cohort::Design, outcome::Sensitive};
use sigfold_model::scorers::linear::{LinearModel, LinearPredictor, LinearScorer};
use sigfold_stats::{
    LazyMatrix, Matrix, RowBlockSource,
    panel::{
        ResponseMatrix,
        merge::{Priors, SufficientStatistics},
    },
    random,
    simd::{Moments, dot},
    summary,
};

use super::MergeMethod;
use crate::{learner::is_mostly_measured, resampling::RandomStream, training::TrainingSet};

/// A drug with fewer responses is excluded from the discovery.
const MIN_RESPONSE_COUNT: usize = 5;
const INNER_FOLD_COUNT: usize = 5;
/// With many drugs, this many held-out samples suffice to tune a hyperparameter common to all.
const TARGET_HELD_OUT_COUNT: usize = 60;

/// The non-constant genes that have priors, and the drug responses, in a subset of samples.
#[derive(Clone)]
pub struct MergeData<'a> {
    pub training: &'a TrainingSet<'a>,
    /// Sample indices in the training set.
    pub samples: Vec<usize>,
    /// Gene indices in the training set.
    pub genes: Vec<usize>,
    pub moments: Vec<Moments>,
    pub priors: Priors,
    /// Outcome indices in the training set.
    pub drugs: Vec<usize>,
    /// Drugs × samples; NaN marks a missing value.
    pub responses: Matrix,
}

impl<'a> MergeData<'a> {
    /// Selects the usable genes and all drugs in `samples`.
    pub fn new(method: &MergeMethod, training: &'a TrainingSet<'a>, samples: Vec<usize>) -> Self {
        let mut values = vec![0.0; samples.len()];
        let compute_moments = |&gene: &usize| {
            training.read_gene(gene, &samples, &mut values);
            Moments::from_values(&values)
        };
        let moments: Vec<Moments> = method.priors.genes.iter().map(compute_moments).collect();
        let is_usable = |&gene: &usize| {
            moments[gene].sd > 0.0 && is_mostly_measured(&moments[gene], samples.len())
        };
        let retained: Vec<usize> = (0..moments.len()).filter(is_usable).collect();
        let drugs: Vec<usize> = (0..training.design().outcomes.len()).collect();
        Self {
            genes: retained.iter().map(|&gene| method.priors.genes[gene]).collect(),
            moments: retained.iter().map(|&gene| moments[gene]).collect(),
            priors: Priors::new(method.priors.values.select_columns(&retained)),
            responses: collect_responses(training.design(), &drugs, &samples),
            training,
            samples,
            drugs,
        }
    }

    /// Selects the data on which weights and markers are fitted: one sample of each patient, and
    /// the drugs that vary and are active in those samples.
    pub fn for_discovery(
        method: &MergeMethod,
        training: &'a TrainingSet<'a>,
        samples: &[usize],
    ) -> Self {
        let mut data =
            Self::new(method, training, select_one_per_patient(training.design(), samples));
        let is_informative = |&drug: &usize| {
            let row = data.responses.row(drug).iter();
            let observed: Vec<f64> = row.copied().filter(|value| !value.is_nan()).collect();
            let is_active = |(limit, median): (f64, f64)| match method.sensitive {
                Sensitive::Low => median <= limit,
                Sensitive::High => median >= limit,
            };
            observed.len() >= MIN_RESPONSE_COUNT
                && Moments::from_values(&observed).sd > 0.0
                && method.active.zip(summary::compute_median(&observed)).is_none_or(is_active)
        };
        data.drugs = (0..data.drugs.len()).filter(is_informative).collect();
        data.responses.keep_rows(&data.drugs);
        if method.remove_mean_response {
            remove_mean_response(&mut data.responses);
        }
        data
    }

    /// Returns the standardised expression (genes × samples), which is read on demand.
    pub fn read_z_scores(&self) -> impl RowBlockSource {
        self.read_z_scores_for(&self.samples)
    }

    /// Returns the standardised expression of any `samples` of the training set.
    pub fn read_z_scores_for(&self, samples: &[usize]) -> impl RowBlockSource {
        let read_row = move |gene: usize, values: &mut [f64]| {
            self.training.read_gene(self.genes[gene], samples, values);
            self.moments[gene].standardise(values);
        };
        LazyMatrix { shape: [self.genes.len(), samples.len()], read_row }
    }

    pub fn compute_statistics(&self) -> SufficientStatistics {
        SufficientStatistics::new(&self.read_z_scores(), &ResponseMatrix::new(&self.responses))
    }

    /// Reads `genes` (indices into `self.genes`) on the working scale, with missing values as NaN.
    pub fn read_expression(&self, genes: impl IntoIterator<Item = usize>) -> Matrix {
        let rows: Vec<usize> = genes.into_iter().map(|gene| self.genes[gene]).collect();
        self.training.read_matrix(&rows, &self.samples)
    }

    pub fn collect_gene_names(&self) -> Vec<String> {
        self.genes.iter().map(|&gene| self.training.genes()[gene].clone()).collect()
    }

    pub fn collect_drug_names(&self) -> Vec<&'a str> {
        self.drugs.iter().map(|&drug| self.training.design().outcomes[drug].name()).collect()
    }

    /// Builds the held-out sets for tuning, keeping each patient's samples in one set.
    pub fn build_inner_folds(&self) -> Vec<Vec<usize>> {
        let patients = self.training.design().select(&self.samples).patients;
        let mut order = random::draw_permutation(
            patients.len(),
            &mut RandomStream::InnerFolds.create_rng(self.training.seed()),
        );
        order.retain(|&sample| patients[sample] == sample);
        let build_fold = |fold: usize| {
            let fold_patients: Vec<usize> =
                order.iter().copied().skip(fold).step_by(INNER_FOLD_COUNT).collect();
            (0..patients.len())
                .filter(|&sample| fold_patients.contains(&patients[sample]))
                .collect::<Vec<_>>()
        };
        let required_fold_count =
            (TARGET_HELD_OUT_COUNT * INNER_FOLD_COUNT).div_ceil(patients.len().max(1));
        let is_proper_subset = |fold: &Vec<usize>| (1..patients.len()).contains(&fold.len());
        (0..required_fold_count.min(INNER_FOLD_COUNT))
            .map(build_fold)
            .filter(is_proper_subset)
            .collect()
    }

    /// Builds a scorer from `weights` (drugs × genes) that apply to standardised genes and drugs.
    pub fn build_linear_model(&self, weights: &Matrix, panel: &ResponseMatrix) -> LinearScorer {
        let build_predictor = |(weights, drug): (&[f64], &Moments)| LinearPredictor {
            intercept: if drug.n > 0 { drug.mean } else { 0.0 },
            weights: weights
                .iter()
                .zip(&self.moments)
                .map(|(weight, gene)| weight * drug.sd / gene.sd)
                .collect(),
        };
        let (means, sds) = self.moments.iter().map(|gene| (gene.mean, gene.sd)).unzip();
        let scores = weights.rows().zip(panel.moments()).map(build_predictor).collect();
        LinearScorer { genes: self.collect_gene_names(), sums: LinearModel { means, sds, scores } }
    }
}

/// Collects the responses as drugs × samples; NaN marks a missing value.
pub fn collect_responses(design: &Design, drugs: &[usize], samples: &[usize]) -> Matrix {
    Matrix::from_fn(drugs.len(), samples.len(), |drug, sample| {
        design.outcomes[drugs[drug]].values()[samples[sample]]
    })
}

/// Selects each patient's first sample with the most responses, since the pair tests assume
/// independent samples.
pub fn select_one_per_patient(design: &Design, samples: &[usize]) -> Vec<usize> {
    let mut selected = samples.to_vec();
    selected.sort_by_cached_key(|&sample| {
        let missing_count = design.outcomes.iter().filter(|drug| !drug.is_observed(sample)).count();
        (design.patients[sample], missing_count, sample)
    });
    selected.dedup_by_key(|sample| design.patients[*sample]);
    selected.sort_unstable();
    selected
}

/// Replaces each drug with its residuals on the samples' mean standardised response.
pub fn remove_mean_response(responses: &mut Matrix) {
    let panel = ResponseMatrix::new(responses);
    let compute_sample_mean = |sample: usize| {
        let observed =
            (0..responses.row_count()).filter(|&drug| !responses[(drug, sample)].is_nan());
        let values: Vec<f64> = observed.map(|drug| panel.values()[(drug, sample)]).collect();
        summary::compute_mean(&values).unwrap_or(0.0)
    };
    let mean_responses: Vec<f64> = (0..responses.column_count()).map(compute_sample_mean).collect();
    for drug in 0..responses.row_count() {
        let observed = panel.list_observed(drug);
        let (mut x, y): (Vec<f64>, Vec<f64>) = observed
            .iter()
            .map(|&sample| (mean_responses[sample], panel.values()[(drug, sample)]))
            .unzip();
        Moments::from_values(&x).standardise(&mut x);
        let slope = dot(&x, &y) / dot(&x, &x).max(f64::MIN_POSITIVE);
        for ((&sample, x), y) in observed.iter().zip(x).zip(y) {
            responses[(drug, sample)] = y - slope * x;
        }
    }
}
