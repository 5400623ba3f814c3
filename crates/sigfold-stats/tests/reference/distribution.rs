use sigfold_stats::distribution::*;

use crate::support::*;

#[test]
fn the_normal_distribution_matches_r() {
    for case in load_r_cases("normal") {
        let (z, cdf) = (case["z"].to_number(), case["cdf"].to_number());
        assert_relative(compute_normal_cdf(z), cdf, TAIL_TOLERANCE);
        assert_relative(compute_normal_sf(-z), cdf, TAIL_TOLERANCE);
        // Near 1, a stored probability has too few digits to be inverted.
        if z < 1.0 {
            assert_close(compute_normal_quantile(cdf), z, EXACT_TOLERANCE);
        }
    }
}

#[test]
fn t_chi_square_and_f_match_r() {
    for case in load_r_cases("t") {
        let df = case["df"].to_number();
        assert_relative(
            compute_t_p_value(case["t"].to_number(), df),
            case["p"].to_number(),
            TAIL_TOLERANCE,
        );
        assert_close(compute_critical_t(0.99, df), case["critical"].to_number(), TAIL_TOLERANCE);
    }
    for case in load_r_cases("chi_square") {
        let p = compute_chi_square_sf(case["x"].to_number(), case["df"].to_number());
        assert_relative(p, case["p"].to_number(), TAIL_TOLERANCE);
    }
    for case in load_r_cases("f") {
        let p =
            compute_f_sf(case["x"].to_number(), case["df1"].to_number(), case["df2"].to_number());
        assert_relative(p, case["p"].to_number(), TAIL_TOLERANCE);
    }
}

#[test]
fn hypergeometric_tails_match_r() {
    for case in load_r_cases("hypergeometric") {
        let [population, success_count, draw_count, k] =
            ["population", "marked", "drawn", "k"].map(|name| case[name].to_count());
        let overlap = Hypergeometric::new(population, success_count, draw_count).unwrap();
        assert_relative(
            overlap.compute_upper_tail(k),
            case["at_least"].to_number(),
            TAIL_TOLERANCE,
        );
    }
    assert!(Hypergeometric::new(5, 2, 6).is_none());
}

#[test]
fn wilson_intervals_match_r() {
    for case in load_r_cases("wilson") {
        let interval =
            compute_wilson_interval(case["share"].to_number(), case["n"].to_number(), 0.95);
        assert_interval(interval, &case["interval"], EXACT_TOLERANCE);
    }
    assert_eq!(compute_wilson_interval(0.5, 0.0, 0.95), None);
}

#[test]
fn tails_match_their_closed_forms() {
    assert_relative(compute_chi_square_sf(1000.0, 2.0), (-500.0_f64).exp(), TAIL_TOLERANCE);
    assert_relative(compute_f_sf(1e30, 2.0, 2.0), 1e-30, TAIL_TOLERANCE);
    assert_close(compute_critical_t(0.5, 1.0), 1.0, TAIL_TOLERANCE);
    assert_eq!(compute_chi_square_sf(f64::INFINITY, 3.0), 0.0);
    assert_eq!(compute_t_p_value(f64::NEG_INFINITY, 3.0), 0.0);
}
