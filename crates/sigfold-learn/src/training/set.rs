//! The training samples of one fold, which are the only data that a method can access.

use std::{
    collections::HashSet,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use rayon::prelude::*;
use sigfold_data::{
    BatchRemoval, Cohort, Normalise, Normaliser, Outcome, Scale,
    cohort::{Design, FittedPreprocessor},
};
use sigfold_model::{SampleScores, Scorer};
use sigfold_stats::Matrix;

use super::{RegressionProblem, alignment::Alignment};
use crate::{ProgressReporter, Result};

/// The number of progress steps that one fit accounts for.
pub const STEPS_PER_FIT: u64 = 1000;

/// The purpose of a fit, which determines the outputs that a method can omit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FitMode {
    /// The model that is saved: baselines and details are required.
    Final,
    /// A fold: baselines are required.
    Fold,
    /// A permutation or an inner fold: only the model is required.
    ModelOnly,
}

/// Expression and design of the training samples, with and without outcomes. Samples are numbered
/// from 0 in the order of their ids. Several cohorts have been aligned to the reference cohort.
pub struct TrainingSet<'a> {
    cohort: &'a Cohort,
    /// Indices in the cohort, ascending.
    samples: Vec<usize>,
    design: Design,
    preprocessor: Option<Arc<FittedPreprocessor>>,
    alignment: Option<Arc<Alignment>>,
    seed: u64,
    mode: FitMode,
    progress: &'a dyn ProgressReporter,
    completed_steps: AtomicU64,
}

impl<'a> TrainingSet<'a> {
    /// Creates the set of `samples`, which are ascending cohort indices. `design` is the full
    /// cohort's.
    pub fn new(
        cohort: &'a Cohort,
        design: &Design,
        samples: Vec<usize>,
        (seed, mode): (u64, FitMode),
        progress: &'a dyn ProgressReporter,
    ) -> Self {
        let (design, preprocessor) =
            (design.select(&samples), cohort.fit_preprocessor(&samples).map(Arc::new));
        let values =
            preprocessor.as_ref().map_or(cohort.expression.values(), |fitted| &fitted.values);
        let alignment = Alignment::new(cohort, values, &samples).map(Arc::new);
        Self {
            cohort,
            samples,
            design,
            preprocessor,
            alignment,
            seed,
            mode,
            progress,
            completed_steps: 0.into(),
        }
    }

    /// Returns the set of `samples`, for an inner fold. Its progress is not reported.
    pub fn select_subset(&self, samples: &[usize]) -> Self {
        Self {
            samples: self.to_cohort_indices(samples),
            design: self.design.select(samples),
            preprocessor: self.preprocessor.clone(),
            alignment: self.alignment.clone(),
            mode: FitMode::ModelOnly,
            completed_steps: STEPS_PER_FIT.into(),
            ..*self
        }
    }

    /// Returns the same samples in a differently preprocessed `cohort`. Its progress is not
    /// reported.
    pub fn with_cohort<'b>(&self, cohort: &'b Cohort) -> TrainingSet<'b>
    where
        'a: 'b,
    {
        let (samples, options) = (self.samples.clone(), (self.seed, self.mode));
        TrainingSet {
            design: self.design.clone(),
            completed_steps: STEPS_PER_FIT.into(),
            ..TrainingSet::new(cohort, &cohort.design, samples, options, self.progress)
        }
    }

    /// Returns the same samples with other (e.g. transformed) `outcomes`. Its progress is not
    /// reported.
    pub fn with_outcomes(&self, outcomes: Vec<Outcome>) -> Self {
        let mut copy = self.select_subset(&self.list_sample_indices());
        copy.design.outcomes = outcomes;
        copy
    }

    /// The gene ids, sorted.
    pub fn genes(&self) -> &'a [String] {
        self.cohort.expression.genes()
    }

    /// Returns the ids of `genes`, which are row indices.
    pub fn get_gene_ids(&self, genes: &[usize]) -> Vec<String> {
        genes.iter().map(|&gene| self.genes()[gene].clone()).collect()
    }

    /// The number of samples.
    pub fn sample_count(&self) -> usize {
        self.samples.len()
    }

    /// Lists the indices of all samples.
    pub fn list_sample_indices(&self) -> Vec<usize> {
        (0..self.sample_count()).collect()
    }

    /// The scale of the file; values are on its working scale.
    pub fn scale(&self) -> Scale {
        self.cohort.expression.scale()
    }

    /// Outcomes, covariates, patients, strata and cohorts of these samples.
    pub fn design(&self) -> &Design {
        &self.design
    }

    /// Iterates over the regression problems, one for each outcome.
    pub fn iter_problems(&self) -> impl ExactSizeIterator<Item = RegressionProblem> {
        self.design.outcomes.iter().map(|outcome| RegressionProblem::new(&self.design, outcome))
    }

    /// The seed. It is the same in every fold, so a fold's model is the one that a user would get
    /// from those samples alone.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The purpose of the fit.
    pub fn mode(&self) -> FitMode {
        self.mode
    }

    /// Reports the completed `fraction` of this fit, and fails if the run was cancelled.
    pub fn report_progress(&self, fraction: f64) -> Result<()> {
        let steps = (fraction.clamp(0.0, 1.0) * STEPS_PER_FIT as f64) as u64;
        self.progress.complete_steps(
            steps.saturating_sub(self.completed_steps.fetch_max(steps, Ordering::Relaxed)),
        )
    }

    /// Writes one gene's values in `samples` to `values`; NaN is a missing value.
    pub fn read_gene(&self, gene: usize, samples: &[usize], values: &mut [f64]) {
        let (row, samples) =
            (self.values().row(gene), samples.iter().map(|&sample| self.samples[sample]));
        values.iter_mut().zip(samples.clone()).for_each(|(value, column)| *value = row[column]);
        self.align_cells(values, samples.map(|column| (gene, column)));
    }

    /// Reads the matrix of `genes` × `samples`; NaN is a missing value.
    pub fn read_matrix(&self, genes: &[usize], samples: &[usize]) -> Matrix {
        let mut matrix = Matrix::zeros(genes.len(), samples.len());
        for (row, &gene) in genes.iter().enumerate() {
            self.read_gene(gene, samples, matrix.row_mut(row));
        }
        matrix
    }

    /// Applies `transform` to each sample's values of `genes`, without holding all samples in
    /// memory.
    pub fn map_samples<T: Send>(
        &self,
        genes: &[usize],
        samples: &[usize],
        transform: impl Fn(&[f64]) -> T + Sync,
    ) -> Vec<T> {
        self.map_chunks(genes, samples, |chunk| {
            (0..chunk.row_count()).into_par_iter().map(|row| transform(chunk.row(row))).collect()
        })
    }

    /// Applies `transform` to chunks of `samples` (samples × genes), and concatenates the results.
    pub fn map_chunks<T>(
        &self,
        genes: &[usize],
        samples: &[usize],
        transform: impl Fn(&Matrix) -> Vec<T>,
    ) -> Vec<T> {
        self.map_chunks_in_cohort(genes, &self.to_cohort_indices(samples), transform)
    }

    /// Scores each of `samples` independently.
    pub fn score_samples(&self, scorer: &dyn Scorer, samples: &[usize]) -> Vec<SampleScores> {
        self.score_in_cohort(scorer, &self.to_cohort_indices(samples))
    }

    fn to_cohort_indices(&self, samples: &[usize]) -> Vec<usize> {
        samples.iter().map(|&sample| self.samples[sample]).collect()
    }

    /// Returns the normalisation and batch removal for a model of `genes`, as fitted on this set.
    pub(crate) fn extract_preprocessing(
        &self,
        genes: &[String],
    ) -> (Option<Normaliser>, Option<BatchRemoval>) {
        let preprocessor = self.preprocessor.as_deref();
        let mut normaliser = preprocessor
            .and_then(|fitted| fitted.normaliser.clone())
            .or_else(|| self.cohort.normaliser.clone());
        // A panel of the model's genes and the reference genes is then enough for a new sample.
        if let Some(housekeeping) =
            normaliser.as_mut().filter(|normaliser| normaliser.kind == Normalise::Housekeeping)
        {
            let genes: HashSet<&str> = genes.iter().map(String::as_str).collect();
            housekeeping.retain(|gene| genes.contains(gene));
        }
        (
            normaliser,
            preprocessor.and_then(|fitted| {
                Some(fitted.batches.as_ref()?.select_genes(&self.find_gene_rows(genes)))
            }),
        )
    }

    /// Finds the row indices of a fitted model's `genes`.
    pub fn find_gene_rows(&self, genes: &[String]) -> Vec<usize> {
        let (cohort_genes, mut start) = (self.genes(), 0);
        // Models keep their genes in order, so each search starts at the previous match.
        let mut find_row = |gene: &String| {
            let mut candidates = (start..cohort_genes.len()).chain(0..start);
            start = candidates
                .find(|&row| cohort_genes[row] == *gene)
                .expect("a model has only its cohort's genes");
            start
        };
        genes.iter().map(&mut find_row).collect()
    }

    /// Scores any `samples` of the cohort, including held-out ones. Only the engine can call it.
    pub(crate) fn score_in_cohort(
        &self,
        scorer: &dyn Scorer,
        samples: &[usize],
    ) -> Vec<SampleScores> {
        self.map_chunks_in_cohort(&self.find_gene_rows(scorer.genes()), samples, |chunk| {
            scorer.score_rows(chunk)
        })
    }

    fn map_chunks_in_cohort<T>(
        &self,
        genes: &[usize],
        samples: &[usize],
        transform: impl Fn(&Matrix) -> Vec<T>,
    ) -> Vec<T> {
        // Adjacent samples share cache lines, and several genes are fetched from memory at once.
        const SAMPLES_PER_CHUNK: usize = 64;
        const GENES_PER_BLOCK: usize = 32;
        let (values, mut chunk) = (self.values(), Matrix::default());
        let map_chunk = |samples: &[usize]| {
            chunk.reshape(samples.len(), genes.len());
            for (genes, offset) in genes.chunks(GENES_PER_BLOCK).zip((0..).step_by(GENES_PER_BLOCK))
            {
                let rows: Vec<&[f64]> = genes.iter().map(|&gene| values.row(gene)).collect();
                for (row, &sample) in samples.iter().enumerate() {
                    let cells = &mut chunk.row_mut(row)[offset..];
                    cells.iter_mut().zip(&rows).for_each(|(cell, row)| *cell = row[sample]);
                    self.align_cells(cells, genes.iter().map(|&gene| (gene, sample)));
                }
            }
            transform(&chunk)
        };
        samples.chunks(SAMPLES_PER_CHUNK).flat_map(map_chunk).collect()
    }

    fn values(&self) -> &Matrix {
        self.preprocessor.as_ref().map_or(self.cohort.expression.values(), |fitted| &fitted.values)
    }

    /// Aligns `cells` to the reference cohort. `indices` gives the gene and the sample of each.
    fn align_cells(&self, cells: &mut [f64], indices: impl Iterator<Item = (usize, usize)>) {
        let Some(alignment) = &self.alignment else { return };
        let cohorts = self.cohort.design.cohorts.codes();
        for (cell, (gene, sample)) in cells.iter_mut().zip(indices) {
            *cell = alignment.apply(gene, cohorts[sample].unwrap_or_default(), *cell);
        }
    }
}
