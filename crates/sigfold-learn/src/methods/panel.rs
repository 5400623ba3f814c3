//! Models of a few genes.

use crate::{
    Result,
    learner::{Solver, select_entering_genes},
    training::TrainingSet,
    validation::{Fitted, Method},
};

const SIZES: [usize; 9] = [1, 2, 3, 5, 10, 20, 50, 100, 200];

/// Ridge regression on the first genes to enter the elastic net.
pub struct GenePanelMethod {
    name: String,
    size: usize,
}

impl GenePanelMethod {
    /// The maximum number of genes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Iterates over the panels of `max_size` genes and of some smaller sizes, the largest first.
    pub fn iter_up_to(max_size: usize) -> impl Iterator<Item = Self> {
        let smaller = SIZES.into_iter().rev().filter(move |&size| size < max_size);
        [max_size]
            .into_iter()
            .chain(smaller)
            .map(|size| Self { name: format!("panel-{size}"), size })
    }
}

impl Method for GenePanelMethod {
    type Details = ();

    fn name(&self) -> &str {
        &self.name
    }

    fn fit(&self, training: &TrainingSet) -> Result<Fitted> {
        let orders: Vec<Vec<usize>> = training
            .iter_problems()
            .map(|problem| select_entering_genes(training, &problem, self.size))
            .collect();
        // The outcomes contribute genes round-robin.
        let mut genes = Vec::new();
        for &gene in
            (0..self.size).flat_map(|rank| orders.iter().filter_map(move |order| order.get(rank)))
        {
            if genes.len() < self.size && !genes.contains(&gene) {
                genes.push(gene);
            }
        }
        genes.sort_unstable();
        let fit = Solver::Ridge.fit_genes(training, Some(&genes))?;
        Ok(Fitted { notes: fit.notes, ..Fitted::new(fit.scorer) })
    }
}
