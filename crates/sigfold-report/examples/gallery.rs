//! Writes a report with every kind of plot, on simulated data, for visual inspection.
//!
//! Run `cargo run -p sigfold-report --example gallery -- DIRECTORY`.

use std::{fs, io, path::PathBuf, time::Instant};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use sigfold_report::{
    Bars, Block, Boxes, Color, Figure, Forest, Grid, Heatmap, KaplanMeier, Layer, Network, Plot,
    Report, Summary, SurvivalCurve, Table, Xy, format_number,
};

const LONG_PREFIX: &str = "REACTOME_REGULATION_OF_INSULIN_LIKE_GROWTH_FACTOR_TRANSPORT_AND_UPTAKE_";

fn main() -> io::Result<()> {
    let output_directory =
        PathBuf::from(std::env::args_os().nth(1).unwrap_or("target/gallery".into()));
    let report = build_gallery(&mut Simulation(ChaCha8Rng::seed_from_u64(1)));
    for figure in report.figures() {
        let start = Instant::now();
        let kilobytes = figure.to_svg().len() / 1000;
        println!("{:<16} {kilobytes:>5} kB {:>8.1?}", figure.name, start.elapsed());
    }
    fs::create_dir_all(output_directory.join("tables"))?;
    fs::create_dir_all(output_directory.join("figures"))?;
    report
        .render_files()
        .iter()
        .try_for_each(|file| file.write_to(fs::File::create(output_directory.join(file.path()))?))
}

fn build_gallery(simulation: &mut Simulation) -> Report {
    let mut report = Report::new("Gallery of figures");
    let summary = Summary::new().conclusion("Every number on this page is made up.");
    report.push(summary.field("Samples", 240).field("Held-out AUC", "0.81 (0.74 to 0.87)"));
    report.push(Block::warning("A warning stands at the top, wherever it was raised."));
    report.push(Block::heading("Tables"));
    let weights = simulation.sample_normal(600);
    let table = Table::new("weights", "Weights").texts("gene", generate_names("GENE", 600));
    let table = table.numbers("weight", &weights).column("rank", 1..=600);
    report.push(
        table.numbers("p", weights.iter().map(|w| (-9.0 * w * w).exp())).caption("A long table."),
    );

    report.push(Block::heading("Figures"));
    let plots: [(&str, Plot); 22] = [
        ("roc", build_roc_plot(3).into()),
        ("volcano", simulation.simulate_volcano(20_000).into()),
        ("screen", simulation.simulate_volcano(2_000_000).into()),
        (
            "scatter_12",
            simulation.simulate_scatter(12, 2).diagonal().square().annotation("r = 0.82").into(),
        ),
        ("scatter_5000", simulation.simulate_scatter(5000, 30).into()),
        ("path", build_penalty_path_plot().into()),
        ("null", build_null_histogram().into()),
        (
            "survival_2",
            simulation.simulate_survival(&["Low risk".into(), "High risk".into()], 120).into(),
        ),
        ("survival_long", simulation.simulate_survival(&generate_names(LONG_PREFIX, 3), 6).into()),
        ("survival_30", simulation.simulate_survival(&generate_names("Type ", 30), 160).into()),
        ("forest", simulation.simulate_forest(&generate_names("Cohort ", 6)).into()),
        ("forest_long", simulation.simulate_forest(&generate_names(LONG_PREFIX, 3)).into()),
        (
            "bars_signed",
            Bars::new("Weight", generate_names(LONG_PREFIX, 8))
                .series("", simulation.sample_normal(8))
                .into(),
        ),
        ("bars_grouped", build_bar_plot().into()),
        ("bars_stacked", build_bar_plot().stacked().into()),
        ("boxes_3", simulation.simulate_boxes(&generate_names("Subtype ", 3), 30).into()),
        ("boxes_30", simulation.simulate_boxes(&generate_names("Tumour type ", 30), 160).into()),
        ("heatmap_12", simulation.simulate_heatmap(16, 12).into()),
        ("heatmap_5000", simulation.simulate_heatmap(50, 5000).into()),
        ("network", simulation.simulate_network(90).into()),
        (
            "grid_4",
            Grid::new(
                generate_names("Cohort ", 4)
                    .iter()
                    .map(|name| simulation.simulate_scatter(40, 2).title(name)),
            )
            .into(),
        ),
        (
            "grid_8",
            Grid::new(
                generate_names("GENE", 8)
                    .iter()
                    .map(|name| build_roc_plot(1).title(name).annotation("AUC 0.75")),
            )
            .into(),
        ),
    ];
    for (name, plot) in plots {
        report
            .push(Figure::new(name, name, plot).caption("A caption.").how_to_read("Some advice."));
    }
    report.push(Block::note("A remark stands at the end."));
    report.push(Block::methods("Values were drawn from normal distributions."));
    report.push(Block::command("cargo run -p sigfold-report --example gallery"));
    report
}

fn generate_names(prefix: &str, count: usize) -> Vec<String> {
    (1..=count).map(|i| format!("{prefix}{i}")).collect()
}

fn generate_linspace(from: f64, to: f64, step_count: u32) -> Vec<f64> {
    (0..=step_count).map(|i| from + (to - from) * f64::from(i) / f64::from(step_count)).collect()
}

fn build_roc_plot(curve_count: u32) -> Xy {
    let x = generate_linspace(0.0, 1.0, 40);
    let curves = (0..curve_count).map(|i| {
        let y = x.iter().map(|x| x.powf(0.25 + 0.2 * f64::from(i)));
        Layer::line(&x, y).name(format!("Model {} (AUC 0.{})", i + 1, 80 - 9 * i))
    });
    Xy::new("1 − specificity", "Sensitivity").layers(curves).diagonal().square()
}

fn build_penalty_path_plot() -> Xy {
    let x = generate_linspace(-4.0, 0.0, 20);
    let compute_deviance =
        |shift: f64| x.iter().map(move |x| 1.0 + 0.1 * (x + 2.0).powi(2) + shift);
    let layer = Layer::error_bars(
        x.iter().map(|&x| 10f64.powf(x)),
        compute_deviance(0.0),
        compute_deviance(-0.05),
        compute_deviance(0.05),
    );
    Xy::new("Penalty λ", "Deviance").layer(layer).log_x().vertical(0.01)
}

fn build_null_histogram() -> Xy {
    let edges = generate_linspace(0.3, 0.7, 24);
    let counts =
        edges[1..].iter().map(|x| (120.0 * (-150.0 * (x - 0.5_f64).powi(2)).exp()).round());
    let histogram = Layer::histogram(&edges, counts).color(Color::Grey).name("Random signatures");
    let plot = Xy::new("AUC", "Count").layer(histogram).layer(Layer::rug([0.62, 0.66, 0.67, 0.74]));
    plot.vertical(0.81).annotation("p = 0.001")
}

fn build_bar_plot() -> Bars {
    let bars = Bars::new("AUC", ["Lasso", "Random forest", "Clinical only"]).reference(0.5);
    let bars = bars.series("Held-out", [0.8, 0.7, 0.6]).intervals([0.7, 0.6, 0.5], [0.9, 0.8, 0.7]);
    bars.series("Apparent", [0.95, 1.0, 0.65]).color(Color::Grey)
}

struct Simulation(ChaCha8Rng);

impl Simulation {
    fn sample_normal(&mut self, count: usize) -> Vec<f64> {
        (0..count).map(|_| self.0.sample(StandardNormal)).collect()
    }

    fn simulate_volcano(&mut self, gene_count: usize) -> Xy {
        let effects = self.sample_normal(gene_count);
        let y: Vec<f64> = effects.iter().map(|x| x * x * self.0.random_range(0.2..1.5)).collect();
        let mut significant: Vec<_> = (0..gene_count).filter(|&i| y[i] > 6.0).collect();
        significant.sort_by(|&a, &b| y[b].total_cmp(&y[a]));
        let significant_layer = Layer::points(
            significant.iter().map(|&i| effects[i]),
            significant.iter().map(|&i| y[i]),
        );
        Xy::new("log2 fold change", "−log10 p")
            .layer(Layer::points(&effects, &y).color(Color::Grey).name("Not significant"))
            .layer(
                significant_layer
                    .color(Color::Up)
                    .name("FDR < 0.05")
                    .labels(generate_names("GENE", 15).iter().enumerate()),
            )
            .horizontal(6.0)
    }

    fn simulate_scatter(&mut self, sample_count: usize, group_count: usize) -> Xy {
        let x: Vec<_> = self
            .sample_normal(sample_count)
            .iter()
            .enumerate()
            .map(|(i, x)| x + (i % group_count) as f64)
            .collect();
        let y = self
            .sample_normal(sample_count)
            .into_iter()
            .enumerate()
            .map(|(i, y)| y + (i % group_count % 7 * 2) as f64);
        let groups = (0..sample_count).map(|i| format!("Batch {}", i % group_count + 1));
        Xy::new("Observed", "Predicted")
            .layer(Layer::points(x, y).groups(groups).tooltips(generate_names("S", sample_count)))
    }

    fn simulate_survival(&mut self, groups: &[String], group_size: usize) -> KaplanMeier {
        let mut plot =
            KaplanMeier::new("Months", "Overall survival").annotation("Log-rank p = 0.0031");
        for (group_index, name) in groups.iter().enumerate() {
            let (mut time, mut alive) = (0.0, 1.0_f64);
            let (mut exits, mut survival) = (Vec::new(), Vec::new());
            for at_risk in (1..=group_size).rev().map(|n| n as f64) {
                time += self.0.random_range(0.0..80.0) / (at_risk + 4.0);
                let event =
                    self.0.random_bool(0.25 + 0.6 * group_index as f64 / groups.len() as f64);
                alive *= 1.0 - f64::from(u8::from(event)) / at_risk;
                exits.push((time, event));
                survival.push(alive);
            }
            let times = exits.iter().map(|exit| exit.0);
            let compute_bound = |power| survival.iter().map(move |s| s.powf(power));
            plot = plot.curve(
                SurvivalCurve::new(name, times, &survival, exits.clone())
                    .band(compute_bound(1.35), compute_bound(0.7)),
            );
        }
        plot
    }

    fn simulate_forest(&mut self, rows: &[String]) -> Forest {
        let empty = Forest::new("Hazard ratio per SD", ["Cohort", "HR (95% CI)", "p"]);
        let plot =
            rows.iter().zip(self.sample_normal(rows.len())).fold(empty, |plot, (name, z)| {
                let values = [0.0, -0.5, 0.5].map(|shift| (0.4 + 0.6 * z + shift).exp());
                let [ratio, lower, upper] = values.map(format_number);
                plot.row(
                    [name, &format!("{ratio} ({lower}–{upper})"), "0.0123"],
                    values[0],
                    values[1],
                    values[2],
                )
            });
        plot.pooled().log().reference(1.0).range(0.5, 4.0)
    }

    fn simulate_boxes(&mut self, groups: &[String], group_size: usize) -> Boxes {
        let empty = Boxes::new("Group", "Score").annotation("Kruskal–Wallis p = 0.41");
        groups.iter().fold(empty, |plot, name| plot.group(name, self.sample_normal(group_size)))
    }

    fn simulate_heatmap(&mut self, row_count: usize, column_count: usize) -> Heatmap {
        let compute_block_effect = |i: usize| {
            if (i / column_count < row_count / 2) == (i % column_count < column_count / 3) {
                1.0
            } else {
                -1.0
            }
        };
        let values = self
            .sample_normal(row_count * column_count)
            .into_iter()
            .enumerate()
            .map(|(i, z)| z + compute_block_effect(i));
        let build_tree = |leaf_count: usize| {
            (0..leaf_count - 1)
                .map(move |i| (2 * i, 2 * i + 1, 1.0 / ((leaf_count - i) as f64).sqrt()))
        };
        Heatmap::new(
            "z score",
            generate_names("GENE", row_count),
            generate_names("Sample ", column_count),
            values,
        )
        .diverging()
        .range(-3.0, 3.0)
        .row_tree(build_tree(row_count))
        .column_tree(build_tree(column_count))
        .annotate_categories(
            "Response",
            (0..column_count).map(|i| if i < column_count / 3 { "Sensitive" } else { "Resistant" }),
        )
        .annotate_numbers("Age", generate_linspace(30.0, 80.0, column_count as u32 - 1))
    }

    fn simulate_network(&mut self, node_count: usize) -> Network {
        let mut edges = vec![
            (node_count - 2, node_count - 3, 0.5),
            (node_count - 4, node_count - 5, 0.9),
            (node_count - 5, node_count - 6, -0.7),
        ];
        for node in (1..node_count - 6).chain(10..30) {
            edges.push((node, self.0.random_range(0..node), self.0.random_range(-0.4..1.0)));
        }
        Network::new(generate_names("GENE", node_count), edges)
            .groups((0..node_count).map(|i| format!("Module {}", i % 3 + 1)))
    }
}
