//! The folds of a cross-validation within a training set.

/// One split of a list of training samples. Indices refer to that list, and are ascending.
pub struct InnerFold {
    /// The indices of the samples to fit on.
    pub training_indices: Vec<usize>,
    /// The indices of the samples to score.
    pub held_out_indices: Vec<usize>,
    /// The samples at `training_indices`.
    pub training_samples: Vec<usize>,
    /// The samples at `held_out_indices`.
    pub held_out_samples: Vec<usize>,
}

/// Iterates over the splits of `samples` into `fold_count` folds, skipping empty folds.
/// `is_held_out` receives a fold and an index into `samples`.
pub fn iter_inner_folds(
    samples: &[usize],
    fold_count: usize,
    is_held_out: impl Fn(usize, usize) -> bool,
) -> impl Iterator<Item = InnerFold> {
    let split_samples = move |fold: usize| {
        let (held_out_indices, training_indices): (Vec<usize>, Vec<usize>) =
            (0..samples.len()).partition(|&index| is_held_out(fold, index));
        let [training_samples, held_out_samples] = [&training_indices, &held_out_indices]
            .map(|indices| indices.iter().map(|&index| samples[index]).collect());
        InnerFold { training_indices, held_out_indices, training_samples, held_out_samples }
    };
    (0..fold_count).map(split_samples).filter(|fold| !fold.held_out_indices.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_non_empty_fold_partitions_the_samples() {
        let assignments = [2, 0, 2];
        let folds = Vec::from_iter(iter_inner_folds(&[10, 20, 30], 3, |fold, index| {
            assignments[index] == fold
        }));
        let [first, second] = &folds[..] else { panic!("expected 2 folds, got {}", folds.len()) };
        assert_eq!(first.training_indices, [0, 2]);
        assert_eq!(first.held_out_samples, [20]);
        assert_eq!(second.training_samples, [20]);
        assert_eq!(second.held_out_indices, [0, 2]);
    }
}
