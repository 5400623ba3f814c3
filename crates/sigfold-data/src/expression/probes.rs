//! The selection of one probe per gene, which is repeated on the training samples of each fold.

use std::collections::{BTreeMap, HashMap, HashSet};

use sigfold_stats::{Matrix, simd::Moments};

use crate::{Conversion, Diagnostics, genes};

/// All probes of the genes that have several, in the samples of one file.
#[derive(Clone, Debug)]
pub(crate) struct ProbeAlternatives {
    sample_ids: Vec<String>,
    /// Each gene's row id in the expression, and its probes × samples in the order of their ids.
    genes: Vec<(String, Matrix)>,
}

/// Of the rows named `GENE|probe`, keeps the one with the highest mean for each gene. Its id then
/// specifies which probe a model reads from a new sample. `groups` are sorted by id.
pub(super) fn keep_best_probes(
    groups: &mut Vec<Vec<usize>>,
    ids: &[String],
    sample_ids: &[String],
    values: &Matrix,
    diagnostics: &mut Diagnostics,
) -> Option<ProbeAlternatives> {
    let mut probes: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for rows in groups.iter() {
        if let Some((gene, _)) = genes::split_gene_and_probe(&ids[rows[0]]) {
            probes.entry(gene.to_uppercase()).or_default().push(rows[0]);
        }
    }
    let (mut dropped_rows, mut alternatives) = (HashSet::new(), Vec::new());
    for mut rows in probes.into_values().filter(|rows| rows.len() > 1) {
        rows.sort_by_key(|&row| &ids[row]);
        let best_row = genes::select_highest_mean_row(&rows, ids, values, diagnostics);
        alternatives.push((ids[best_row].clone(), values.select_rows(&rows)));
        dropped_rows.extend(rows.into_iter().filter(|&row| row != best_row));
    }
    groups.retain(|rows| !dropped_rows.contains(&rows[0]));
    (!alternatives.is_empty())
        .then(|| ProbeAlternatives { sample_ids: sample_ids.to_vec(), genes: alternatives })
}

impl ProbeAlternatives {
    /// Renames the rows `old_ids` to `new_ids` and applies `conversion`. Other genes are dropped.
    pub(super) fn convert(
        &mut self,
        old_ids: &[String],
        new_ids: &[String],
        conversion: Conversion,
    ) {
        let renamed: HashMap<&String, &String> = old_ids.iter().zip(new_ids).collect();
        self.genes.retain_mut(|(id, probes)| {
            probes.values_mut().iter_mut().for_each(|value| *value = conversion.apply(*value));
            renamed.get(id).map(|new_id| id.clone_from(new_id)).is_some()
        });
    }

    /// Writes into genes × samples each gene's probe with the highest mean in the `training` columns.
    /// A file without training samples keeps its selection, as if a model were adapted to it.
    pub(crate) fn write_best_probes(
        &self,
        gene_rows: &HashMap<&String, usize>,
        sample_ids: &[String],
        training: &[usize],
        values: &mut Matrix,
    ) {
        let sample_columns: HashMap<&String, usize> = sample_ids.iter().zip(0..).collect();
        let columns: Vec<usize> = self.sample_ids.iter().map(|id| sample_columns[id]).collect();
        let training_indices: Vec<usize> = (0..columns.len())
            .filter(|&index| training.binary_search(&columns[index]).is_ok())
            .collect();
        let compute_mean = |probe: &[f64]| {
            let training_values: Vec<f64> =
                training_indices.iter().map(|&index| probe[index]).collect();
            Moments::from_values(&training_values).mean.max(f64::MIN)
        };
        for (id, probes) in self.genes.iter().filter(|_| !training_indices.is_empty()) {
            let Some(&row) = gene_rows.get(id) else { continue };
            let means: Vec<f64> = probes.rows().map(compute_mean).collect();
            let best_probe = (0..means.len())
                .rev()
                .max_by(|&a, &b| means[a].total_cmp(&means[b]))
                .unwrap_or_default();
            columns
                .iter()
                .zip(probes.row(best_probe))
                .for_each(|(&column, &value)| values[(row, column)] = value);
        }
    }
}
