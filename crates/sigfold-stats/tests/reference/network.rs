//! The files in `network/` come from an independent implementation of adaptive partitioning, on six
//! synthetic genes: A → B → C is a chain, D is about A², E is noise and F is anticorrelated with A.

use sigfold_stats::{
    Matrix,
    fdr::adjust_p_values,
    network::{Edge, Inference, InferredNetwork, InformationNull, RankedFeatures, Threshold},
    random,
};

use crate::support::parse_table;

fn rank_features(values: &Matrix) -> RankedFeatures {
    RankedFeatures::new(values, &Vec::from_iter(0..values.column_count()), 1)
}

fn infer_network(
    inference: &Inference,
    hubs: &[usize],
    threshold: Threshold,
    tolerance: f64,
) -> InferredNetwork {
    inference.infer_network(hubs, threshold, tolerance, || Ok::<(), ()>(())).unwrap()
}

fn infer_full_network(values: &Matrix, threshold: Threshold, tolerance: f64) -> InferredNetwork {
    let hubs = Vec::from_iter(0..values.row_count());
    infer_network(&Inference::new(rank_features(values), false), &hubs, threshold, tolerance)
}

fn list_endpoints(inferred: &InferredNetwork) -> Vec<(usize, usize)> {
    inferred.edges.iter().map(Edge::endpoints).collect()
}

fn draw_noise(row_count: usize, n: usize) -> Matrix {
    let mut rng = random::create_stream(7, 0);
    Matrix::from_fn(row_count, n, |_, _| random::draw_normal(&mut rng))
}

/// Simulates a binary tree of 31 genes, each a noisy copy of its parent, and 29 genes of noise.
fn simulate_tree() -> Matrix {
    let mut values = draw_noise(60, 1000);
    for (child, column) in (1..31).flat_map(|child| (0..1000).map(move |column| (child, column))) {
        let sign = if child % 3 == 0 { -1.0 } else { 1.0 };
        values[(child, column)] =
            sign * 0.8 * values[((child - 1) / 2, column)] + 0.6 * values[(child, column)];
    }
    values
}

#[test]
fn the_worked_example_is_reproduced() {
    let values = parse_table(include_str!("network/expression.tsv"), 1);
    let (expected, features) =
        (parse_table(include_str!("network/expected_mi.tsv"), 1), rank_features(&values));
    for (a, b) in (0..6).flat_map(|a| (0..6).map(move |b| (a, b))) {
        assert!((features.compute_information(a, b) - expected[(a, b)]).abs() < 1e-9, "{a} {b}");
    }
    let list_edges = |tolerance| {
        list_endpoints(&infer_full_network(&values, Threshold::Information(0.3), tolerance))
    };
    assert_eq!(list_edges(1.0), [(0, 1), (0, 2), (0, 3), (0, 5), (1, 2), (1, 3)]);
    assert_eq!(list_edges(0.0), [(0, 1), (0, 3), (0, 5), (1, 2)]);
}

#[test]
fn thresholds_match_those_of_independent_permutations() {
    // The expected values have two digits, and both are extrapolated from about 1000 null values.
    for (n, expected) in [(100, 0.35), (200, 0.21), (500, 0.089), (1000, 0.046)] {
        let null = InformationNull::new(n);
        let actual = null.find_threshold(1e-8);
        assert!((actual / expected - 1.0).abs() < 0.1, "{n}: {actual}");
        assert!((null.compute_p_value(actual) / 1e-8 - 1.0).abs() < 1e-9);
        assert!(
            [1.0, 0.2, 0.05, 0.01]
                .iter()
                .all(|&p| null.compute_p_value(null.find_threshold(p)) <= p)
        );
    }
}

#[test]
fn a_planted_tree_is_recovered_without_its_indirect_edges() {
    let threshold = Threshold::Information(InformationNull::new(1000).find_threshold(1e-8));
    let actual = infer_full_network(&simulate_tree(), threshold, 0.0);
    assert_eq!(
        list_endpoints(&actual),
        Vec::from_iter((1..31).map(|child| ((child - 1) / 2, child)))
    );
    // Siblings and grandparents have 0.26 nats of mutual information, and make 43 indirect pairs.
    assert!(actual.passed_count >= 30 + 43 && actual.pair_count == 60 * 59 / 2);
}

#[test]
fn noise_zeros_and_common_missing_values_give_no_edge() {
    let threshold = Threshold::Information(InformationNull::new(200).find_threshold(1e-8));
    let values = draw_noise(300, 200);
    let map_values = |transform: fn(f64, usize) -> f64| {
        Matrix::from_fn(300, 200, |row, column| transform(values[(row, column)], column))
    };
    let zeros = map_values(|value, _| (value - 1.3).max(0.0));
    let incomplete = map_values(|value, column| if column < 55 { f64::NAN } else { value });
    for values in [&values, &zeros, &incomplete] {
        let actual = infer_full_network(values, threshold, 1.0);
        assert_eq!((actual.pair_count, actual.passed_count), (300 * 299 / 2, 0));
    }
    for unusable in [
        map_values(|_, _| 1.0),
        map_values(|value, column| if column < 70 { f64::NAN } else { value }),
    ] {
        assert_eq!(infer_full_network(&unusable, Threshold::Information(0.0), 1.0).pair_count, 0);
    }
}

#[test]
fn the_false_discovery_rate_is_that_of_all_pairs() {
    let (values, null) = (simulate_tree(), InformationNull::new(1000));
    let all_edges = infer_full_network(&values, Threshold::Information(0.0), 1.0).edges;
    let rates = adjust_p_values(&Vec::from_iter(
        all_edges.iter().map(|edge| null.compute_p_value(edge.mi)),
    ));
    let expected =
        all_edges.iter().zip(rates).filter(|(_, rate)| *rate <= 0.05).map(|pair| *pair.0);
    assert_eq!(
        infer_full_network(&values, Threshold::Fdr(0.05, &null), 1.0).edges,
        Vec::from_iter(expected)
    );
}

#[test]
fn cached_hubs_give_the_same_networks() {
    let [uncached, cached] =
        [false, true].map(|use_cache| Inference::new(rank_features(&simulate_tree()), use_cache));
    for hubs in [&[1, 2, 40][..], &[0, 1, 4], &[1]] {
        let [first, second] = [&uncached, &cached]
            .map(|inference| infer_network(inference, hubs, Threshold::Information(0.05), 0.0));
        assert!(first == second && !first.edges.is_empty());
    }
}
