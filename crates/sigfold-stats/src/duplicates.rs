//! Near-duplicate observations, such as technical replicates.
//!
//! Two observations are duplicates if their correlation distance `1 − r` is under τ times the
//! distance from each to its k-th nearest neighbour, and under τ times the median of that distance.
//! The first bound protects dense regions, and the second a small cluster far from all others.
//!
//! In p dimensions about `n·k·τ^(p/2)` pairs are that close by chance, so τ is set to make this
//! 1% of the pairs that are found, or of one pair. p is estimated from the growth of the distance
//! between the k-th and the 2k-th neighbour.
//! Few or strongly correlated variables thus give a small τ. The cost is O(n² · variables).

use rayon::prelude::*;

use crate::{Matrix, linalg, simd::Moments, summary};

/// With fewer variables, distinct observations coincide by chance.
pub const MIN_VARIABLE_COUNT: usize = 8;
/// From this many variables on, equal observations are duplicates however many there are.
const MIN_VARIABLE_COUNT_FOR_EQUALITY: usize = 30;
const EQUAL_DISTANCE: f64 = 1e-9;
const MAX_NEIGHBOUR_RANK: usize = 12;
const MAX_CHANCE_PROPORTION: f64 = 0.01;
/// If much of a cohort is replicated, noisy replicates are detectable from the pair count. Small
/// panels of distinct tumours have under twice the pair count expected by chance.
const MAX_CHANCE_PROPORTION_OF_MANY: f64 = 0.2;
const MIN_COUNT_OF_MANY: usize = 8;
/// Subtypes make the estimate of p too low for expression, whose noise has a dimension for each
/// gene. On 100 genes, distinct tumours of real cohorts have ratios of 0.2 and more.
const MIN_RATIO_WITH_MANY_VARIABLES: f64 = 0.2;
const MANY_VARIABLES: usize = 100;
/// Below this dimension the variables follow a few factors and have no independent noise.
const MIN_DIMENSION_WITH_NOISE: f64 = 5.0;
const MAX_RATIO: f64 = 0.4;
const BLOCK_ROW_COUNT: usize = 128;

/// Two observations that duplicate each other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DuplicatePair {
    /// Their row indices, in ascending order.
    pub indices: [usize; 2],
    /// Their Pearson correlation.
    pub correlation: f64,
}

impl DuplicatePair {
    /// Returns whether the two observations are equal up to rounding error.
    pub fn is_exact(&self) -> bool {
        1.0 - self.correlation < EQUAL_DISTANCE
    }
}

/// Finds the duplicates among observations × standardised variables. A constant row has none.
pub fn find_duplicates(mut profiles: Matrix) -> Vec<DuplicatePair> {
    let (row_count, variable_count) = (profiles.row_count(), profiles.column_count());
    if variable_count < MIN_VARIABLE_COUNT || row_count < 3 {
        return Vec::new();
    }
    for row_index in 0..row_count {
        let row = profiles.row_mut(row_index);
        Moments::from_values(row).standardise(row);
    }
    let neighbour_rank = ((row_count - 1) / 3).clamp(1, MAX_NEIGHBOUR_RANK);
    let neighbours = find_nearest_neighbours(&profiles, 2 * neighbour_rank);
    let radii: Vec<f64> = neighbours.iter().map(|list| list[neighbour_rank - 1].0).collect();
    let median_radius = summary::compute_median(&radii).unwrap_or_default();
    let mut candidates = Vec::new();
    for (row_index, list) in neighbours.iter().enumerate() {
        for &(distance, other_index) in list {
            let radius = median_radius.min(radii[row_index]).min(radii[other_index]);
            let ratio = match () {
                () if distance < EQUAL_DISTANCE
                    && variable_count >= MIN_VARIABLE_COUNT_FOR_EQUALITY =>
                {
                    0.0
                }
                () if radius > EQUAL_DISTANCE && distance < MAX_RATIO * radius => distance / radius,
                () => continue,
            };
            let indices = [row_index.min(other_index), row_index.max(other_index)];
            candidates.push((ratio, DuplicatePair { indices, correlation: 1.0 - distance }));
        }
    }
    candidates.sort_by_key(|candidate| candidate.1.indices);
    candidates.dedup_by_key(|candidate| candidate.1.indices);

    let mut ratios: Vec<f64> = candidates.iter().map(|candidate| candidate.0).collect();
    ratios.sort_by(f64::total_cmp);
    let limit = compute_ratio_limit(&neighbours, neighbour_rank, variable_count, &ratios);
    candidates.into_iter().filter(|(ratio, _)| *ratio <= limit).map(|(_, pair)| pair).collect()
}

/// Returns each row's nearest rows as (distance, index), nearest first.
fn find_nearest_neighbours(profiles: &Matrix, neighbour_count: usize) -> Vec<Vec<(f64, usize)>> {
    let row_indices: Vec<usize> = (0..profiles.row_count()).collect();
    let divisor = (profiles.column_count() - 1) as f64;
    let compare_neighbours =
        |a: &(f64, usize), b: &(f64, usize)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
    let search_block = |block: &[usize]| {
        let products = linalg::multiply_rows(&profiles.select_rows(block), profiles);
        let search_row = |(&row_index, products): (&usize, &[f64])| {
            let distances = products.iter().map(|product| (1.0 - product / divisor).max(0.0));
            let mut list: Vec<(f64, usize)> = distances.zip(0..).collect();
            list.swap_remove(row_index);
            let nearest = list.select_nth_unstable_by(neighbour_count - 1, compare_neighbours);
            let mut nearest = [nearest.0, std::slice::from_mut(nearest.1)].concat();
            nearest.sort_unstable_by(compare_neighbours);
            nearest
        };
        block.iter().zip(products.rows()).map(search_row).collect::<Vec<_>>()
    };
    row_indices.par_chunks(BLOCK_ROW_COUNT).flat_map_iter(search_block).collect()
}

/// Computes τ by the step-up rule, from the ascending `ratios` of the candidate pairs.
fn compute_ratio_limit(
    neighbours: &[Vec<(f64, usize)>],
    neighbour_rank: usize,
    variable_count: usize,
    ratios: &[f64],
) -> f64 {
    let log_growths: Vec<f64> = (neighbours.iter())
        .map(|list| (list[2 * neighbour_rank - 1].0 / list[neighbour_rank - 1].0).ln())
        .filter(|growth| growth.is_finite())
        .collect();
    let Some(log_growth) = summary::compute_mean(&log_growths) else { return 0.0 };
    let dimension = (2.0 * std::f64::consts::LN_2 / log_growth).min(variable_count as f64 - 2.0);
    let pair_count = (neighbours.len() * neighbour_rank) as f64;
    let is_accepted = |&index: &usize| {
        let is_many = index + 1 >= MIN_COUNT_OF_MANY.max(neighbours.len() / 4);
        let proportion =
            if is_many { MAX_CHANCE_PROPORTION_OF_MANY } else { MAX_CHANCE_PROPORTION };
        pair_count * ratios[index].powf(dimension / 2.0) <= proportion * (index + 1) as f64
    };
    let ratio = (0..ratios.len()).rfind(is_accepted).map_or(0.0, |index| ratios[index]);
    let has_noise = variable_count >= MANY_VARIABLES && dimension >= MIN_DIMENSION_WITH_NOISE;
    ratio.max(if has_noise { MIN_RATIO_WITH_MANY_VARIABLES } else { 0.0 })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random;

    fn draw_noise(row_count: usize, variable_count: usize, seed: u64) -> Matrix {
        let mut rng = random::create_stream(seed, 0);
        Matrix::from_fn(row_count, variable_count, |_, _| random::draw_normal(&mut rng))
    }

    fn find_indices(profiles: Matrix) -> Vec<[usize; 2]> {
        find_duplicates(profiles).into_iter().map(|pair| pair.indices).collect()
    }

    #[test]
    fn planted_replicates_are_found_and_nothing_else() {
        for (variable_count, noise_sd) in [(12, 0.03), (40, 0.2), (500, 0.45)] {
            let (units, noise) =
                (draw_noise(30, variable_count, 1), draw_noise(60, variable_count, 2));
            let profiles = Matrix::from_fn(60, variable_count, |row, column| {
                units[(row / 2, column)] + noise_sd * noise[(row, column)]
            });
            let expected: Vec<_> = (0..30).map(|unit| [2 * unit, 2 * unit + 1]).collect();
            assert_eq!(find_indices(profiles), expected, "{variable_count} variables");
        }
    }

    #[test]
    fn noisy_replicates_of_few_variables_are_detected_from_the_pair_count() {
        let (units, noise) = (draw_noise(30, 12, 6), draw_noise(90, 12, 7));
        let profiles = Matrix::from_fn(90, 12, |row, column| {
            units[(row / 3, column)] + 0.35 * noise[(row, column)]
        });
        let pairs = find_indices(profiles);
        let true_count = pairs.iter().filter(|[first, second]| first / 3 == second / 3).count();
        // There are 90 true pairs, and a fifth of those found may be false.
        assert!(
            true_count >= 80 && 5 * true_count >= 4 * pairs.len(),
            "{true_count} of {}",
            pairs.len()
        );
    }

    #[test]
    fn independent_rows_have_no_duplicates() {
        for (seed, variable_count) in (0..).zip([8, 10, 15, 30, 100]) {
            assert!(find_indices(draw_noise(400, variable_count, seed)).is_empty());
        }
    }

    #[test]
    fn tight_clusters_and_a_dominant_factor_give_no_duplicates() {
        let (centres, noise) = (draw_noise(2, 200, 3), draw_noise(80, 200, 4));
        let factor = draw_noise(80, 1, 5);
        let clusters = Matrix::from_fn(80, 200, |row, column| {
            centres[(usize::from(row < 3), column)] + 0.2 * noise[(row, column)]
        });
        let gradient = Matrix::from_fn(80, 200, |row, column| {
            factor[(row, 0)] * centres[(0, column)] + 0.1 * noise[(row, column)]
        });
        assert!(find_indices(clusters).is_empty());
        assert!(find_indices(gradient).is_empty());
    }
}
