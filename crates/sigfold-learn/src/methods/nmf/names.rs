//! The names of signatures and subtypes.

use sigfold_model::scorers::nmf::compute_proportions;
use sigfold_stats::rank::sort_indices;

/// Names each signature after the targets with a loading proportion of at least 1 / rank in it,
/// largest first. `targets` contains their names and gene indices.
pub fn name_signatures(loadings: &[Vec<f64>], targets: &[(&str, usize)]) -> Vec<String> {
    let build_name = |signature: usize| {
        let negated: Vec<f64> = targets
            .iter()
            .map(|target| -compute_proportions(loadings, target.1)[signature])
            .collect();
        let leading = sort_indices(&negated)
            .into_iter()
            .filter(|&index| -negated[index] >= 1.0 / loadings.len() as f64);
        let name = leading.map(|index| targets[index].0).collect::<Vec<_>>().join("/");
        if name.is_empty() { "other".to_owned() } else { name }
    };
    disambiguate_names(&(0..loadings.len()).map(build_name).collect::<Vec<_>>())
}

/// Appends an occurrence number to each duplicated name.
pub fn disambiguate_names(names: &[String]) -> Vec<String> {
    let count_occurrences = |candidates: &[String], name: &String| {
        candidates.iter().filter(|&other| other == name).count()
    };
    let add_suffix = |(index, name): (usize, &String)| match count_occurrences(names, name) {
        1 => name.clone(),
        _ => format!("{name} ({})", count_occurrences(&names[..=index], name)),
    };
    names.iter().enumerate().map(add_suffix).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signatures_are_named_after_targets_with_at_least_average_loading() {
        // The loading proportions of A are 0.4, 0.1, 0.4, 0.1 and those of B 0.7, 0.1, 0.1, 0.1.
        let loadings = [vec![40.0, 7.0], vec![10.0, 1.0], vec![40.0, 1.0], vec![10.0, 1.0]];
        assert_eq!(
            name_signatures(&loadings, &[("A", 0), ("B", 1)]),
            ["B/A", "other (1)", "A", "other (2)"]
        );
    }
}
