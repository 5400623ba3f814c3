//! The reference profiles, restricted to the genes that are also measured in the patients.

use std::{collections::BTreeMap, sync::Arc};

use sigfold_data::Factor;
use sigfold_stats::{
    Matrix,
    panel::standardise_rows,
    similarity::{self, Weights},
};

/// Maps row indices of the patients' expression to row indices of the reference.
pub type GenePairs = BTreeMap<usize, usize>;

/// The weights of the cell types. Independent of the patients' values, so
/// it is built once for all folds.
pub struct ReferenceProfiles {
    /// The names of the cell types.
    pub cell_types: Vec<String>,
    /// The common genes, as ascending row indices of the cohort.
    pub genes: Vec<usize>,
    /// The signed weight of each common gene in each cell type.
    pub weights: Arc<Weights>,
    /// Cell types × common genes, with each row standardised over those genes.
    pub z_scores: Matrix,
}

impl ReferenceProfiles {
    /// Builds the profiles from log `values` (genes × columns) and the cell type of each column.
    pub fn new(values: &Matrix, types: &Factor, pairs: GenePairs) -> Self {
        let z_scores = similarity::compute_z_scores(values, &types.list_groups());
        let weights = similarity::compute_signed_weights(&z_scores);
        let rows: Vec<usize> = pairs.values().copied().collect();
        let mut z_scores = z_scores.select_columns(&rows);
        standardise_rows(&mut z_scores);
        Self {
            cell_types: types.levels().to_vec(),
            genes: pairs.into_keys().collect(),
            weights: Arc::new(Weights::new(
                [rows.len(), weights.row_count()],
                |gene, cell_type| weights[(cell_type, rows[gene])],
            )),
            z_scores,
        }
    }
}
