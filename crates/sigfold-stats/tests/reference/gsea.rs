//! GSEA against derivations.

use sigfold_stats::{distribution::Hypergeometric, gsea::Ranking, random};

use crate::support::{EXACT_TOLERANCE, assert_close};

fn draw_noise(n: usize) -> Vec<f64> {
    let mut rng = random::create_stream(3, 0);
    (0..n).map(|_| random::draw_normal(&mut rng)).collect()
}

#[test]
fn the_score_and_leading_edge_are_those_worked_by_hand() {
    // The sum goes 4/8, 4/8 − 1/3, 6/8 − 1/3, 6/8 − 2/3, 6/8 − 1 and 0.
    let actual =
        &Ranking::new(&[4.0, 3.0, 2.0, 1.0, -1.0, -2.0], 1.0).test_sets(&[vec![0, 2, 5]], 1)[0];
    assert_close(actual.score, 0.5, EXACT_TOLERANCE);
    assert_eq!(actual.leading_edge, [0]);
}

#[test]
fn tiny_p_values_match_the_exact_ones_within_their_stated_error() {
    // Only the top set scores 1, and without weights half of all scores are positive.
    let ranking = Ranking::new(&(0..500).map(|index| -f64::from(index)).collect::<Vec<_>>(), 0.0);
    for size in [3, 8, 15, 25] {
        let exact = 2.0 * Hypergeometric::new(500, size, size).unwrap().compute_upper_tail(size);
        let actual = &ranking.test_sets(&[(0..size).collect()], 1)[0];
        assert!((actual.p / exact).log2().abs() < 3.0 * actual.log2_error, "{actual:?} {exact:e}");
    }
}

#[test]
fn p_values_of_random_sets_are_uniform() {
    let mut rng = random::create_stream(2, 0);
    let sets: Vec<Vec<usize>> = (0..3000)
        .map(|index| random::draw_permutation(1000, &mut rng)[..10 + index % 60].to_vec())
        .collect();
    let mut p_values: Vec<f64> = Ranking::new(&draw_noise(1000), 1.0)
        .test_sets(&sets, 1)
        .iter()
        .map(|result| result.p)
        .collect();
    p_values.sort_by(f64::total_cmp);
    let distance = (1..)
        .zip(&p_values)
        .map(|(rank, p)| (p - f64::from(rank) / 3000.0).abs())
        .fold(0.0, f64::max);
    // Kolmogorov's 1% limit for 3000 values against 2000 random sets; 15 ± 4 lie in the tail.
    assert!(distance < 0.047, "{distance}");
    assert!((4..=28).contains(&p_values.partition_point(|&p| p < 0.005)));
}

#[test]
fn negating_a_tied_ranking_mirrors_every_result() {
    let scores: Vec<f64> = draw_noise(400).iter().map(|score| (2.0 * score).round()).collect();
    let top_set = (0..400).filter(|&index| scores[index] > 0.0).take(20).collect();
    let sets = [top_set, (0..30).collect()];
    let [original, negated] = [1.0, -1.0].map(|sign| {
        Ranking::new(&scores.iter().map(|score| sign * score).collect::<Vec<_>>(), 1.0)
            .test_sets(&sets, 1)
    });
    for (a, b) in original.iter().zip(&negated) {
        assert_close(a.normalised, -b.normalised, EXACT_TOLERANCE);
        assert_eq!((a.p, a.leading_edge.len()), (b.p, b.leading_edge.len()));
    }
}
