//! Simulated cohorts with known effects, and a runner for analyses of in-memory files.

use serde_json::{Value, json};
use sigfold_core::{Context, NoProgress, Output, Result, analyses};
use sigfold_data::{Cohort, Outcome, RawExpression, ReadContext, Scale};
use sigfold_stats::{Matrix, distribution::compute_normal_cdf, random};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OutcomeType {
    Continuous,
    Binary,
    Survival,
}

pub const OUTCOME_TYPES: [OutcomeType; 3] =
    [OutcomeType::Continuous, OutcomeType::Binary, OutcomeType::Survival];

/// Log expression in which the first quarter of the genes load positively on a latent factor, and
/// the second quarter negatively. The response is `signal` × that factor + standard normal noise.
#[derive(Clone)]
pub struct SimulatedCohort {
    pub genes: Vec<String>,
    pub samples: Vec<String>,
    pub values: Matrix,
    pub response: Vec<f64>,
    pub times: Vec<f64>,
    pub events: Vec<bool>,
}

impl SimulatedCohort {
    pub fn new(gene_count: usize, sample_count: usize, signal: f64, seed: u64) -> Self {
        let mut rng = random::create_stream(seed, 0);
        let mut draw_normals =
            |count: usize| (0..count).map(|_| random::draw_normal(&mut rng)).collect::<Vec<f64>>();
        let (factor, noise, censoring) =
            (draw_normals(sample_count), draw_normals(sample_count), draw_normals(sample_count));
        let mut values =
            Matrix::new(gene_count, sample_count, draw_normals(gene_count * sample_count));
        for gene in 0..gene_count {
            let loading = [0.8, -0.8, 0.0, 0.0][4 * gene / gene_count];
            for (value, factor) in values.row_mut(gene).iter_mut().zip(&factor) {
                *value = 6.0 + (gene % 3) as f64 + 0.6 * (*value + loading * factor);
            }
        }
        let response: Vec<f64> =
            factor.iter().zip(&noise).map(|(factor, noise)| signal * factor + noise).collect();
        let event_times: Vec<f64> = response.iter().map(|response| (-response).exp()).collect();
        let censoring_times: Vec<f64> =
            censoring.iter().map(|&z| 5.0 * compute_normal_cdf(z)).collect();
        Self {
            genes: (0..gene_count).map(|gene| format!("G{gene:03}")).collect(),
            samples: (0..sample_count).map(|sample| format!("S{sample:04}")).collect(),
            times: event_times
                .iter()
                .zip(&censoring_times)
                .map(|(time, limit)| time.min(*limit))
                .collect(),
            events: event_times
                .iter()
                .zip(&censoring_times)
                .map(|(time, limit)| time <= limit)
                .collect(),
            values,
            response,
        }
    }

    pub fn to_outcome(&self, kind: OutcomeType) -> Outcome {
        let classes: Vec<_> = self.response.iter().map(|&response| Some(response > 0.2)).collect();
        match kind {
            OutcomeType::Continuous => Outcome::new_continuous("response", self.response.clone()),
            OutcomeType::Binary => Outcome::new_binary("class", ["0", "1"], &classes),
            OutcomeType::Survival => {
                Outcome::new_survival("time", "event", self.times.clone(), self.events.clone())
            }
        }
    }

    pub fn to_cohort(&self, kind: OutcomeType) -> Cohort {
        let Self { genes, samples, values, .. } = self.clone();
        let measurements = RawExpression { name: "simulated".into(), genes, samples, values };
        Cohort::from_raw(
            measurements,
            Scale::Log2,
            &[self.to_outcome(kind)],
            &mut ReadContext::default(),
        )
        .unwrap()
    }

    /// Selects the samples at `sample_indices` in that order, and reverses the genes if requested.
    pub fn select_samples(&self, sample_indices: &[usize], reverse_genes: bool) -> Self {
        let mut gene_indices: Vec<usize> = (0..self.genes.len()).collect();
        if reverse_genes {
            gene_indices.reverse();
        }
        Self {
            genes: gene_indices.iter().map(|&index| self.genes[index].clone()).collect(),
            samples: sample_indices.iter().map(|&index| self.samples[index].clone()).collect(),
            values: self.values.select_rows(&gene_indices).select_columns(sample_indices),
            response: sample_indices.iter().map(|&index| self.response[index]).collect(),
            times: sample_indices.iter().map(|&index| self.times[index]).collect(),
            events: sample_indices.iter().map(|&index| self.events[index]).collect(),
        }
    }

    /// Copies each sample `copy_count` times, adding technical noise with SD `noise_sd`.
    pub fn replicate_samples(&self, copy_count: usize, noise_sd: f64, seed: u64) -> Self {
        let source_indices =
            Vec::from_iter((0..copy_count * self.samples.len()).map(|index| index / copy_count));
        let (mut copies, mut rng) =
            (self.select_samples(&source_indices, false), random::create_stream(seed, 1));
        copies
            .values
            .values_mut()
            .iter_mut()
            .for_each(|value| *value += noise_sd * random::draw_normal(&mut rng));
        copies.samples = (0..source_indices.len()).map(|index| format!("R{index:04}")).collect();
        copies
    }

    pub fn push_feature(&mut self, id: &str, values: &[f64]) {
        self.genes.push(id.to_owned());
        self.values.push_row(values);
    }

    pub fn retain_features(&mut self, is_kept: impl Fn(&str) -> bool) {
        self.values.keep_rows(&Vec::from_iter(
            (0..self.genes.len()).filter(|&row| is_kept(&self.genes[row])),
        ));
        self.genes.retain(|id| is_kept(id));
    }

    /// Formats the expression as TSV after applying `transform(gene_index, value)`.
    pub fn format_expression(&self, transform: impl Fn(usize, f64) -> f64) -> String {
        let values = Matrix::from_fn(self.genes.len(), self.samples.len(), |row, column| {
            transform(row, self.values[(row, column)])
        });
        format_matrix("gene", &self.genes, &self.samples, &values)
    }

    /// Formats a sample table with the tab-separated `header`, and `format_cells` for each sample.
    pub fn format_table(&self, header: &str, format_cells: impl Fn(usize) -> String) -> String {
        let rows = self
            .samples
            .iter()
            .enumerate()
            .map(|(index, id)| format!("{id}\t{}\n", format_cells(index)));
        format!("sample\t{header}\n{}", rows.collect::<String>())
    }

    /// Returns the files `expression.tsv`, `samples.tsv` and `panel.tsv`.
    pub fn to_files(&self) -> InMemoryFiles {
        let mut samples = "sample\tresponse\tclass\ttime\tevent\n".to_owned();
        let mut panel = "sample\tresponse\topposite\n".to_owned();
        for (sample_index, id) in self.samples.iter().enumerate() {
            let (response, time, event) = (
                self.response[sample_index],
                self.times[sample_index],
                u8::from(self.events[sample_index]),
            );
            samples +=
                &format!("{id}\t{response}\t{}\t{time}\t{event}\n", u8::from(response > 0.2));
            panel += &format!("{id}\t{response}\t{}\n", (-response).round());
        }
        let expression = format_matrix("gene", &self.genes, &self.samples, &self.values);
        InMemoryFiles::default()
            .with_file("expression.tsv", expression)
            .with_file("samples.tsv", samples)
            .with_file("panel.tsv", panel)
    }
}

pub fn format_matrix(
    id_header: &str,
    row_ids: &[String],
    column_ids: &[String],
    values: &Matrix,
) -> String {
    let format_row = |(id, row): (&String, &[f64])| {
        format!("{id}\t{}\n", row.iter().map(f64::to_string).collect::<Vec<_>>().join("\t"))
    };
    format!(
        "{id_header}\t{}\n{}",
        column_ids.join("\t"),
        row_ids.iter().zip(values.rows()).map(format_row).collect::<String>()
    )
}

impl OutcomeType {
    /// Returns the flags that fit this kind of outcome from [`SimulatedCohort::to_files`].
    pub fn to_flags(self) -> Value {
        let outcome = match self {
            Self::Continuous => json!({ "outcome": "response" }),
            Self::Binary => json!({ "outcome": "class" }),
            Self::Survival => json!({ "time": "time", "event": "event" }),
        };
        merge_flags(json!({ "expr": "expression.tsv", "samples": "samples.tsv" }), outcome)
    }
}

/// Returns `flags` with `overrides` applied. A null value unsets its flag.
pub fn merge_flags(mut flags: Value, overrides: Value) -> Value {
    flags.as_object_mut().unwrap().extend(overrides.as_object().unwrap().clone());
    flags
}

#[derive(Clone, Default)]
pub struct InMemoryFiles(ReadContext);

impl InMemoryFiles {
    pub fn with_file(mut self, name: &str, text: impl AsRef<str>) -> Self {
        self.0.sources.in_memory_files.insert(name.into(), text.as_ref().as_bytes().into());
        self
    }

    pub fn run_command(&self, command: &str, flags: Value) -> Result<Output> {
        let context = Context { read_context: self.0.clone(), ..Context::new(&NoProgress) };
        analyses::find(command).unwrap().run(flags, context)
    }

    /// Runs `predict` on `expression.tsv` and returns the predictions as TSV.
    pub fn predict(&self, model: &str) -> Result<String> {
        let flags = json!({ "model": "model.json", "expr": "expression.tsv" });
        Ok(get_table_text(
            &self.clone().with_file("model.json", model).run_command("predict", flags)?,
            "predictions",
        ))
    }
}

pub fn get_table_text(output: &Output, name: &str) -> String {
    let mut bytes = Vec::new();
    output.report.find_table(name).unwrap().write_tsv(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

pub fn get_numbers(output: &Output, table: &str, column: &str) -> Vec<f64> {
    output.report.find_table(table).unwrap().get_numbers(column).unwrap()
}

/// Returns the estimate and CI bounds of the first metric of `model` in `setting`.
pub fn get_performance(output: &Output, model: &str, setting: &str) -> [f64; 3] {
    let get_texts =
        |column| output.report.find_table("performance").unwrap().get_texts(column).unwrap();
    let row_index = get_texts("model")
        .iter()
        .zip(get_texts("setting"))
        .position(|key| key.0 == model && key.1 == setting);
    ["estimate", "low", "high"]
        .map(|column| get_numbers(output, "performance", column)[row_index.unwrap()])
}
