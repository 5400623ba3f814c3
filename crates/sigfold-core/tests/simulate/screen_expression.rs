//! Two groups of expression in `screen`: moderated tests, voom and fold changes.

use sigfold_data::{Diagnostics, Expression, Outcome, RawExpression, Scale};
use sigfold_learn::{
    NoProgress,
    screening::{DetailColumn, Screen},
};
use sigfold_stats::{
    Matrix,
    distribution::compute_normal_cdf,
    random::{
        Rng, {self},
    },
};

use crate::{
    rate::assert_rate,
    screen::NOMINAL_BOUNDS,
    screen_study::{Confounder, Confounder::*, draw_uniform},
};

const GENE_COUNT: usize = 2000;
const CHANGED_GENE_COUNT: usize = 200;
const RUN_COUNT: u64 = 30;

#[derive(Clone, Copy, Debug, PartialEq)]
enum ValueKind {
    Log,
    /// A tenth of the values is missing.
    IncompleteLog,
    /// Poisson counts around log-normal means, in libraries whose sizes differ up to fourfold.
    Counts,
}

struct SimulatedGeneResult {
    true_change: f64,
    /// The power of a z-test that knows the gene's SD, without counting noise or missing values.
    ideal_power: f64,
    p: f64,
    fdr: f64,
    is_covered: bool,
}

fn draw_count(mean: f64, rng: &mut Rng) -> f64 {
    if mean > 50.0 {
        return (mean + mean.sqrt() * random::draw_normal(rng)).round().max(0.0);
    }
    let (mut count, mut mass, mut remainder) = (0.0, (-mean).exp(), draw_uniform(rng));
    while remainder > mass && mass > 0.0 {
        (remainder, count) = (remainder - mass, count + 1.0);
        mass *= mean / count;
    }
    count
}

/// Screens one data set in which odd-indexed samples are positive, and returns the tested genes.
fn run_screen(
    kind: ValueKind,
    confounder: Confounder,
    sample_count: usize,
    change: f64,
    seed: u64,
) -> Vec<SimulatedGeneResult> {
    let rng = &mut random::create_stream(seed, 21);
    let (mut design, shifts) = confounder.create_design(sample_count, rng);
    let classes = Vec::from_iter((0..sample_count).map(|index| Some(index % 2 == 1)));
    design.outcomes = vec![Outcome::new_binary("class", ["0", "1"], &classes)];
    let log_depths = Vec::from_iter(shifts.iter().map(|_| 2.0 * draw_uniform(rng) - 1.0));
    let get_change = |gene: usize| match gene < CHANGED_GENE_COUNT {
        true => [change, -change][gene % 2],
        false => 0.0,
    };
    let mut values = Matrix::zeros(GENE_COUNT, sample_count);
    let mut sds = Vec::new();
    for gene in 0..GENE_COUNT {
        // Log-normal SDs, which are not from the family of the prior.
        let sd = 0.5 * (0.3 * random::draw_normal(rng)).exp();
        sds.push(sd);
        let (mean, loading) = (2.0 + 9.0 * draw_uniform(rng), random::draw_normal(rng));
        for (index, value) in values.row_mut(gene).iter_mut().enumerate() {
            let effects = get_change(gene) * (index % 2) as f64 + loading * shifts[index];
            let log_value = mean + effects + sd * random::draw_normal(rng);
            *value = match kind {
                ValueKind::Counts => draw_count((log_value + log_depths[index]).exp2(), rng),
                ValueKind::IncompleteLog if draw_uniform(rng) < 0.1 => f64::NAN,
                _ => log_value,
            };
        }
    }

    let genes = Vec::from_iter((0..GENE_COUNT).map(|gene| format!("G{gene:04}")));
    let samples = design.table.samples().to_vec();
    let measurements = RawExpression { name: "simulated".into(), genes, samples, values };
    let scale = if kind == ValueKind::Counts { Scale::Counts } else { Scale::Log2 };
    let expression =
        Expression::new(measurements, Some(scale), &mut Diagnostics::default()).unwrap();
    let screen = Screen {
        expression: Some(&expression),
        ..Screen::new(expression.genes(), expression.values(), &design)
    };
    let screened = screen.run(&NoProgress, &mut Diagnostics::default()).unwrap();
    let [low, high] = [DetailColumn::FoldChangeLow, DetailColumn::FoldChangeHigh]
        .map(|column| screened.tests.get_detail(column).unwrap());
    let summarise_gene = |gene: usize| SimulatedGeneResult {
        true_change: get_change(gene),
        ideal_power: compute_normal_cdf(
            change * (sample_count as f64).sqrt() / 2.0 / sds[gene] - 1.96,
        ),
        p: screened.tests.p[gene],
        fdr: screened.fdr[gene],
        is_covered: (low[gene]..=high[gene]).contains(&get_change(gene)),
    };
    screened.iter_ranked().map(summarise_gene).collect()
}

#[test]
fn tests_of_differential_expression_hold_their_level_and_have_power() {
    for (kind, confounder, sample_count, change) in [
        (ValueKind::Log, Unadjusted, 6, 1.5),
        (ValueKind::Log, Covariate, 8, 1.4),
        (ValueKind::Log, Pairs, 8, 1.3),
        (ValueKind::Log, Pairs, 100, 0.3),
        (ValueKind::IncompleteLog, Unadjusted, 10, 1.2),
        // Large groups have Wilcoxon's p and Welch's interval.
        (ValueKind::Log, Unadjusted, 60, 0.4),
        (ValueKind::Counts, Unadjusted, 6, 1.6),
        (ValueKind::Counts, Covariate, 12, 1.2),
        (ValueKind::Counts, Pairs, 8, 1.5),
        (ValueKind::Counts, Unadjusted, 60, 0.45),
    ] {
        let design = format!("{kind:?}, {confounder:?}, n = {sample_count}");
        let runs =
            (0..RUN_COUNT).map(|seed| run_screen(kind, confounder, sample_count, change, seed));
        let (null_genes, changed_genes): (Vec<SimulatedGeneResult>, Vec<SimulatedGeneResult>) =
            runs.flatten().partition(|gene| gene.true_change == 0.0);
        for (alpha, expected) in [(0.05, NOMINAL_BOUNDS.level), (0.001, NOMINAL_BOUNDS.tail_level)]
        {
            let rejections = null_genes.iter().map(|gene| gene.p <= alpha);
            assert_rate(&format!("p, level at {alpha}"), &design, rejections, expected);
        }
        let ideal_power = changed_genes.iter().map(|gene| gene.ideal_power).sum::<f64>()
            / changed_genes.len() as f64;
        let rejections = changed_genes.iter().map(|gene| gene.p <= 0.05);
        assert_rate("p, power", &design, rejections, ideal_power - 0.1..=ideal_power + 0.02);
        let coverage = changed_genes.iter().map(|gene| gene.is_covered);
        assert_rate("Fold change CI, coverage", &design, coverage, NOMINAL_BOUNDS.coverage);
        let discoveries = null_genes.iter().chain(&changed_genes).filter(|gene| gene.fdr < 0.05);
        assert_rate(
            "FDR, false hits",
            &design,
            discoveries.map(|gene| gene.true_change == 0.0),
            0.025..=0.055,
        );
    }
}
