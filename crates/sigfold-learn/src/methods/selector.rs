//! The method behind `compare`: it selects among other methods inside each fold.
//!
//! Each candidate is cross-validated within the training samples. The first is the default, and
//! another's performance is reduced by one standard error of its difference from the default, so
//! that chance alone seldom replaces it. Of those within 0.005 of the best, the smallest is
//! selected.

mod selection;

pub use selection::{INNER_FOLD_COUNT, ModelSelection};
use sigfold_data::Cohort;
use sigfold_model::Scorer;

use super::comparators;
use crate::{
    Result,
    training::{FitMode, TrainingSet},
    validation::{Fitted, Method},
};

/// A candidate method.
pub struct Candidate<M: ?Sized> {
    /// The method.
    pub method: Box<M>,
    /// The cohort under the method's own normalisation, if that differs from the shared one.
    pub cohort: Option<Cohort>,
}

/// Several methods, of which the best on the training samples is used.
pub struct ModelSelector<M: ?Sized> {
    /// The candidates. The first is the default, and is eligible whatever its size.
    pub candidates: Vec<Candidate<M>>,
    /// The maximum number of genes of an eligible model.
    pub max_gene_count: Option<usize>,
}

/// The details of one fit of a [`ModelSelector`].
pub struct SelectorDetails<D> {
    /// The comparison of the candidates.
    pub selection: ModelSelection,
    /// For the final fit, the details of the selected method.
    pub selected_details: Option<D>,
}

impl<M: Method + ?Sized> ModelSelector<M> {
    /// Counts, for each candidate, the `folds` that selected it.
    pub fn count_selections(&self, folds: &[SelectorDetails<M::Details>]) -> Vec<usize> {
        let mut counts = vec![0; self.candidates.len()];
        folds.iter().for_each(|fold| counts[fold.selection.selected_index] += 1);
        counts
    }
}

impl<M: Method + ?Sized> Method for ModelSelector<M> {
    type Details = SelectorDetails<M::Details>;

    fn name(&self) -> &str {
        "best"
    }

    fn fit(&self, training: &TrainingSet) -> Result<Fitted<Self::Details>> {
        let preprocessed: Vec<Option<TrainingSet>> = (self.candidates.iter())
            .map(|candidate| Some(training.with_cohort(candidate.cohort.as_ref()?)))
            .collect();
        let inputs: Vec<(&M, &TrainingSet)> = (self.candidates.iter().zip(&preprocessed))
            .map(|(candidate, view)| (&*candidate.method, view.as_ref().unwrap_or(training)))
            .collect();
        let mut fits = (inputs.iter())
            .map(|(method, training)| {
                method.fit(&training.select_subset(&training.list_sample_indices()))
            })
            .collect::<Result<Vec<_>>>()?;
        training.report_progress(0.2)?;
        let selection = ModelSelection::new(&inputs, &fits, self.max_gene_count)?;
        let (selected_method, selected_training) = inputs[selection.selected_index];
        let selected = match training.mode() {
            FitMode::Final => selected_method.fit(selected_training)?,
            _ => Fitted {
                notes: std::mem::take(&mut fits[selection.selected_index].notes),
                ..Fitted::new(fits[selection.selected_index].scorer.clone())
            },
        };
        let mut fitted = Fitted {
            delegate: Some(selected_method.name().to_owned()),
            varies_in_unit: fits.iter().any(|fit| !fit.scorer.is_calibrated()),
            notes: selected.notes,
            dropped: selected.dropped,
            details: Some(SelectorDetails { selection, selected_details: selected.details }),
            ..Fitted::new(selected.scorer)
        };
        if training.mode() != FitMode::ModelOnly {
            let candidates = inputs
                .iter()
                .zip(fits)
                .map(|((method, _), fit)| (method.name().to_owned(), fit.scorer.into_scorer()));
            let comparators = comparators::fit(training).map(|(name, comparator)| {
                (name.to_owned(), Box::new(comparator) as Box<dyn Scorer>)
            });
            fitted.baselines = candidates.chain(comparators).collect();
        }
        Ok(fitted)
    }

    fn find_cohort(&self, name: &str) -> Option<&Cohort> {
        self.candidates.iter().find(|candidate| candidate.method.name() == name)?.cohort.as_ref()
    }
}
