//! Values that a Rust program passes directly are checked as the command checks files and flags.

use sigfold_data::{Cohort, Diagnostics, Outcome, RawExpression, ReadContext, Scale};
use sigfold_learn::{
    NoProgress,
    learner::Solver,
    methods::linear::LinearMethod,
    resampling::{CvScheme, Folds},
    screening::Screen,
    validation::CrossValidator,
};
use sigfold_stats::{Matrix, random};

/// Simulates 40 genes. The ids `S0`, `S1`, … are not in sorted order.
fn simulate_expression(sample_count: usize) -> RawExpression {
    let mut rng = random::create_stream(1, 0);
    RawExpression {
        name: "simulated".to_owned(),
        genes: (0..40).map(|index| format!("G{index}")).collect(),
        samples: (0..sample_count).map(|index| format!("S{index}")).collect(),
        values: Matrix::from_fn(40, sample_count, |_, _| random::draw_normal(&mut rng)),
    }
}

fn create_cohort(raw: RawExpression, response: Vec<f64>) -> sigfold_data::Result<Cohort> {
    let outcomes = [Outcome::new_continuous("y", response)];
    Cohort::from_raw(raw, Scale::Centred, &outcomes, &mut ReadContext::default())
}

/// Simulates a cohort whose outcome is the number in each sample's id.
fn simulate_cohort(sample_count: usize) -> Cohort {
    create_cohort(
        simulate_expression(sample_count),
        (0..sample_count).map(|index| index as f64).collect(),
    )
    .unwrap()
}

#[track_caller]
fn assert_rejected<T>(result: Result<T, impl ToString>, expected: &str) {
    let message = result.err().expect("the input is invalid").to_string();
    assert!(message.contains(expected), "{message}");
}

#[test]
fn outcomes_follow_their_samples_into_sorted_order() {
    let cohort = simulate_cohort(30);
    for (id, value) in cohort.expression.samples().iter().zip(cohort.design.outcomes[0].values()) {
        assert_eq!(*id, format!("S{value}"));
    }
}

#[test]
fn inconsistent_expression_or_outcomes_are_rejected() {
    type Edit = fn(&mut RawExpression, &mut Vec<f64>);
    let cases: [(Edit, &str); 5] = [
        (|raw, _| drop(raw.genes.remove(0)), "39 gene ids"),
        (|raw, _| raw.samples[1] = "S0".to_owned(), "`S0` is repeated"),
        (|raw, _| raw.values[(0, 0)] = f64::NEG_INFINITY, "infinite"),
        (|_, response| response.push(0.0), "31 values for 30 samples"),
        (|_, response| response[3] = f64::NEG_INFINITY, "-inf"),
    ];
    for (apply_edit, expected) in cases {
        let (mut raw, mut response) = (simulate_expression(30), (0..30).map(f64::from).collect());
        apply_edit(&mut raw, &mut response);
        assert_rejected(create_cohort(raw, response), expected);
    }
}

#[test]
fn invalid_folds_parameters_and_sizes_are_rejected() {
    let [cohort, smaller, tiny] = [30, 20, 6].map(simulate_cohort);
    for (cohort, design, solver, expected) in [
        (&cohort, &smaller.design, Solver::Ridge, "do not match the samples"),
        (&tiny, &tiny.design, Solver::Ridge, "too few samples"),
        (&cohort, &cohort.design, Solver::ElasticNet(1.5), "1.5 is out of range"),
        (&cohort, &cohort.design, Solver::RidgeAt(-1.0), "-1 is out of range"),
    ] {
        let (folds, method) = (
            Folds::new(CvScheme::DEFAULT, design, 1).unwrap(),
            LinearMethod { name: "linear", solver },
        );
        assert_rejected(CrossValidator::new(cohort, &folds).run(&method), expected);
    }
    assert_rejected(
        Folds::new(CvScheme::Repeated { folds: 5, repeats: 0 }, &cohort.design, 1),
        "5x0",
    );
    let screen =
        Screen::new(&cohort.expression.genes()[1..], cohort.expression.values(), &cohort.design);
    assert_rejected(screen.run(&NoProgress, &mut Diagnostics::default()), "shape");
}
