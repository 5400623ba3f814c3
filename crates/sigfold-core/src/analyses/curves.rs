//! `curves`: dose-response points to AUC, IC50 and other summaries.

mod figure;
mod tables;

use std::{collections::BTreeMap, path::PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sigfold_data::{
    Factor, ReadContext,
    cohort::{Design, DesignSettings, SampleTableSettings},
    doses::{DoseSettings, Doses},
    format_truncated_list, pluralise_count,
    table::find_column,
};
use sigfold_learn::dose_response::{
    AucRange, DrugCurves, FittedSeries, fit_drugs, record_exclusions,
};
use sigfold_report::{Block, Report, Summary};

use super::Settings;
use crate::{Context, Error, Output, Result};

const MAX_PLOTTED_DRUGS: usize = 9;

/// The settings of `curves`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Curves {
    /// A table of sample, drug, dose and response, or plate grids for --plate-map.
    #[schemars(extend("x-value" = "FILE", "x-positional" = true))]
    pub file: PathBuf,
    /// How to read the file.
    #[serde(flatten)]
    pub reading: DoseSettings,
    /// The doses that the panels summarise: by default those common to a drug's samples.
    pub auc_range: Option<AucRange>,
    /// Keep in the panels only drugs that halve viability in this proportion of samples, from 0 to 1.
    #[schemars(extend("x-value" = "FRACTION"))]
    pub min_active: Option<f64>,
    /// The drugs to draw; by default the nine whose AUC varies most.
    #[serde(default)]
    #[schemars(extend("x-value" = "NAME,..."))]
    pub draw: Vec<String>,
    /// The sample tables; `by` names the groups whose curves are overlaid.
    #[serde(flatten)]
    pub tables: SampleTableSettings,
}

impl Settings for Curves {
    const COMMAND: &str = "curves";
    const DESCRIPTION: &str = "Turn dose-response points into AUC, IC50 and other summaries";
    const EXAMPLE: &str = "viability.tsv --min-active 0.1 -o curves";

    fn run(&self, context: &mut Context) -> Result<Output> {
        let (read_context, min_active) =
            (&mut context.read_context, self.min_active.unwrap_or(0.0));
        if !(0.0..=1.0).contains(&min_active) {
            let problem = format!("it must be between 0 and 1, got {min_active}");
            return Err(Error::input("--min-active", problem, "Give a proportion, such as 0.1."));
        }
        let doses = Doses::read(&self.file, &self.reading, read_context)?;
        let groups = self.read_groups(&doses.samples, read_context)?;
        let auc_range = self.auc_range.unwrap_or_default();
        let drugs = fit_drugs(&doses, auc_range, min_active);
        self.check_summaries(&drugs)?;
        record_exclusions(&doses, &drugs, &mut read_context.diagnostics);

        let mut report = Report::new("Dose-response curves");
        report.push(build_summary(&doses, &drugs));
        report.push(Block::heading("Curves"));
        let plotted_drugs = self.select_plotted_drugs(&drugs)?;
        report.extend(
            (!plotted_drugs.is_empty())
                .then(|| figure::draw_overlay(&doses, &plotted_drugs, groups.as_ref())),
        );
        report
            .extend([tables::build_drug_table(&drugs), tables::build_curve_table(&doses, &drugs)]);
        report.extend(tables::build_panels(&doses, &drugs));
        let range = match auc_range {
            AucRange::Common => "the range of log doses common to the samples of each drug",
            AucRange::Tested => "the tested range of log doses",
        };
        report.push(Block::methods(format!(
            "Viability was fitted against log dose by a three-parameter log-logistic curve from \
            the untreated level, with Huber's loss. The AUC is the mean fitted viability over \
            {range}. An IC50 outside the tested doses is censored at the nearest one."
        )));
        Ok(Output::new(report))
    }
}

impl Curves {
    /// Rejects a file in which no curve has an AUC.
    fn check_summaries(&self, drugs: &[DrugCurves]) -> Result<()> {
        if drugs.iter().any(|drug| drug.auc.n > 0) {
            return Ok(());
        }
        let (problem, hint) = match drugs.iter().find(|drug| drug.has_fit()) {
            Some(drug) => (
                format!("the samples of `{}` have no common range of doses", drug.name()),
                "Choose one with --min-dose and --max-dose, or use --auc-range tested for AUCs \
                that are not comparable.",
            ),
            None => (
                format!(
                    "no curve has three doses: {}",
                    format_truncated_list(drugs.iter().map(DrugCurves::name), 3)
                ),
                "Check --sample-column, --drug-column, --min-dose and --max-dose, and use --pool \
                for a column that should not separate curves.",
            ),
        };
        Err(Error::input(self.file.display().to_string(), problem, hint))
    }

    fn read_groups(
        &self,
        samples: &[String],
        read_context: &mut ReadContext,
    ) -> Result<Option<Factor>> {
        if self.tables.by.is_none() && !self.tables.samples.is_empty() {
            return Err(Error::input(
                "--samples",
                "no column of it is used",
                "Name the groups with --by.",
            ));
        }
        let settings = DesignSettings { tables: self.tables.clone(), ..Default::default() };
        let (tables, cohorts) =
            (settings.read_tables(read_context)?, Factor::new(samples.iter().map(|_| Some("all"))));
        // The groups only colour a figure, so rows that match no curve are not reported.
        let (design, _) = Design::new(
            samples,
            &cohorts,
            &vec![false; samples.len()],
            tables,
            &settings,
            &mut ReadContext::default(),
        )?;
        Ok(design.strata)
    }

    fn select_plotted_drugs<'a>(
        &self,
        drugs: &'a [DrugCurves<'a>],
    ) -> Result<Vec<&'a DrugCurves<'a>>> {
        if self.draw.is_empty() {
            let mut plotted_drugs: Vec<&DrugCurves> =
                drugs.iter().filter(|drug| drug.is_in_panels).collect();
            let compute_variability =
                |drug: &DrugCurves| (drug.auc.sd * (drug.auc.n.min(100) as f64).sqrt()).max(0.0);
            plotted_drugs.sort_by(|a, b| compute_variability(b).total_cmp(&compute_variability(a)));
            plotted_drugs.truncate(MAX_PLOTTED_DRUGS);
            return Ok(plotted_drugs);
        }
        // A drug's name selects all of its conditions.
        let mut names: Vec<&str> = drugs.iter().map(|drug| drug.treatment.drug.as_str()).collect();
        names.dedup();
        let mut plotted_drugs = Vec::new();
        for requested in &self.draw {
            match find_column(&names, requested) {
                _ if let Some(drug) = drugs.iter().find(|drug| {
                    drug.treatment.condition.is_some() && drug.name() == requested
                }) =>
                {
                    plotted_drugs.push(drug)
                }
                Ok(index) => plotted_drugs
                    .extend(drugs.iter().filter(|drug| drug.treatment.drug == names[index])),
                Err(error) => return Err(error.with_location("--draw").into()),
            }
        }
        Ok(plotted_drugs)
    }
}

fn build_summary(doses: &Doses, drugs: &[DrugCurves]) -> Summary {
    let curves: Vec<&FittedSeries> = drugs.iter().flat_map(|drug| &drug.curves).collect();
    let drug_count = drugs.chunk_by(|a, b| a.treatment.drug == b.treatment.drug).count();
    let mut flag_counts = BTreeMap::<_, usize>::new();
    curves
        .iter()
        .filter_map(|fitted| fitted.fit.flag)
        .for_each(|flag| *flag_counts.entry(flag).or_default() += 1);
    let flag_list = format_truncated_list(
        flag_counts.into_iter().map(|(flag, count)| format!("{count} {flag}")),
        9,
    );
    let censored_count = curves
        .iter()
        .filter_map(|fitted| fitted.fit.compute_log_ic50())
        .filter(|ic50| ic50.1.is_ne())
        .count();
    Summary::new()
        .conclusion(format!(
            "{} of {} on {}. A low AUC is sensitive.",
            pluralise_count(curves.len(), "curve"),
            pluralise_count(drug_count, "drug"),
            pluralise_count(doses.samples.len(), "sample")
        ))
        .field("Flagged", if flag_list.is_empty() { "none" } else { &flag_list })
        .field("IC50 outside the doses", censored_count)
        .field(
            "Panel",
            format!(
                "tables/auc.tsv has {}; use it with --sensitive low",
                pluralise_count(drugs.iter().filter(|drug| drug.is_in_panels).count(), "column")
            ),
        )
}
