use sigfold_stats::{
    Matrix,
    cluster::{Distances, Linkage, Merge, Tree},
    linalg, pca, random,
};

use crate::support::*;

#[test]
fn products_match_scalar_loops() {
    let mut rng = random::create_stream(1, 0);
    for (m, k, n) in [(3, 5, 2), (37, 70, 41), (2, 0, 3), (0, 4, 1)] {
        let a = Matrix::from_fn(m, k, |_, _| random::draw_normal(&mut rng));
        let b = Matrix::from_fn(k, n, |_, _| random::draw_normal(&mut rng));
        let assert_product = |actual: Matrix, b: &Matrix| {
            let compute_cell = |i, j| (0..k).map(|l| a[(i, l)] * b[(l, j)]).sum();
            assert_all_close(
                actual.values(),
                Matrix::from_fn(m, b.column_count(), compute_cell).values(),
                EXACT_TOLERANCE,
            );
        };
        assert_product(linalg::multiply(&a, &b), &b);
        assert_product(linalg::multiply_rows(&a, &b.transpose()), &b);
        assert_product(linalg::multiply_columns(&a.transpose(), &b), &b);
        assert_product(linalg::compute_row_gram(&a), &a.transpose());
        assert_product(linalg::compute_column_gram(&a.transpose()), &a.transpose());
    }
}

#[test]
fn decompositions_match_the_hand_calculation() {
    let matrix = Matrix::from_rows(2, [[2.0, 1.0], [1.0, 2.0]]);
    let eigen = linalg::decompose_symmetric(&matrix).unwrap();
    let entry = 0.5_f64.sqrt();
    assert_all_close(&eigen.values, &[3.0, 1.0], EXACT_TOLERANCE);
    assert_all_close(eigen.vectors.values(), &[entry, entry, entry, -entry], EXACT_TOLERANCE);
    assert_all_close(
        &linalg::solve_cholesky(&matrix, &[4.0, 5.0]).unwrap(),
        &[1.0, 2.0],
        EXACT_TOLERANCE,
    );
    let indefinite = Matrix::from_rows(2, [[1.0, 2.0], [2.0, 1.0]]);
    assert_eq!(linalg::solve_cholesky(&indefinite, &[1.0, 1.0]), None);
}

#[test]
fn components_match_prcomp_for_tall_and_wide_data() {
    for case in load_r_cases("pca") {
        let fit = pca::fit(&case["data"].to_matrix(), 3).unwrap();
        assert_all_close(
            fit.loadings.values(),
            case["loadings"].to_matrix().values(),
            EXACT_TOLERANCE,
        );
        assert_all_close(fit.scores.values(), case["scores"].to_matrix().values(), EXACT_TOLERANCE);
        assert_all_close(&fit.variances, &case["variances"].to_numbers(), EXACT_TOLERANCE);
        assert_all_close(&fit.variance_proportions, &case["shares"].to_numbers(), EXACT_TOLERANCE);
    }
}

#[test]
fn points_on_a_line_have_one_component() {
    let fit = pca::fit(&Matrix::from_rows(3, [[0.0, 3.0, 6.0], [8.0, 4.0, 0.0]]), 2).unwrap();
    assert_all_close(fit.loadings.values(), &[-0.6, 0.8], EXACT_TOLERANCE);
    assert_all_close(fit.scores.values(), &[5.0, 0.0, -5.0], EXACT_TOLERANCE);
    assert_eq!(pca::fit(&Matrix::from_rows(3, [[0.1; 3]]), 2), None);
}

#[test]
fn trees_match_hclust() {
    for case in load_r_cases("clusters") {
        let items = case["items"].to_matrix();
        let distances = if case["correlation"] == true {
            let compute_r = |a, b| {
                sigfold_stats::correlation::compute_pearson(items.row(a), items.row(b)).unwrap()
            };
            Distances::from_fn(items.row_count(), |a, b| 1.0 - compute_r(a, b))
        } else {
            Distances::compute_euclidean(&items)
        };
        let linkage = match case["linkage"].as_str().unwrap() {
            "complete" => Linkage::Complete,
            "average" => Linkage::Average,
            other => panic!("unknown linkage {other}"),
        };
        let tree = Tree::new(&distances, linkage);
        let heights: Vec<f64> = tree.merges().iter().map(|merge| merge.height).collect();
        assert_all_close(&heights, &case["heights"].to_numbers(), EXACT_TOLERANCE);
        assert_eq!(tree.compute_leaf_order(), case["order"].to_counts());
        assert_eq!(tree.assign_groups(3), case["three_groups"].to_counts());
        assert_all_close(
            tree.compute_cophenetic().values(),
            &case["cophenetic"].to_numbers(),
            EXACT_TOLERANCE,
        );
    }
}

#[test]
fn small_trees_match_the_hand_calculation() {
    let build_tree = |points: &[f64]| {
        let items = Matrix::new(points.len(), 1, points.to_vec());
        Tree::new(&Distances::compute_euclidean(&items), Linkage::Average)
    };
    let three_leaves = build_tree(&[0.0, 9.0, 1.0]);
    let merges =
        [Merge { left: 0, right: 2, height: 1.0 }, Merge { left: 1, right: 3, height: 8.5 }];
    assert_eq!(three_leaves.merges(), merges);
    assert_eq!(
        (three_leaves.assign_groups(0), three_leaves.assign_groups(7)),
        (vec![0, 0, 0], vec![0, 1, 2])
    );
    assert_eq!(build_tree(&[4.0]).compute_leaf_order(), [0]);
    assert!(build_tree(&[]).compute_leaf_order().is_empty());
}
