//! Reads the input files of `prepare`.

use sigfold_data::{
    Diagnostics, ReadContext, Scale,
    genes::{self, ProbeAnnotation},
    read::{self, Hints, ParsedExpression, record},
};
use sigfold_learn::preparation::{WorkingMatrix, merge_cohorts};

use super::{Prepare, scaling::Scaling};
use crate::{Error, Result};

impl Prepare {
    pub(super) fn read_cohorts(&self, read_context: &mut ReadContext) -> Result<WorkingMatrix> {
        if self.keep_ids && self.reading.platform.is_some() {
            return Err(Error::input(
                "--platform",
                "--keep-ids maps no ids",
                "Use one of the two.",
            ));
        }
        let platform = self.reading.read_probes(read_context)?;
        let hints = Hints { samples_in: self.reading.samples_in, ..Hints::default() };
        let (mut parsed_files, mut previous_steps) = (Vec::new(), Vec::new());
        for path in &self.files {
            let parsed = ParsedExpression::new(path, hints, read_context)?;
            parsed.check_orientation()?;
            previous_steps.extend(
                record::load_record(path, &parsed.raw).into_iter().flat_map(|record| record.steps),
            );
            parsed_files.push(parsed);
        }
        if parsed_files.len() > 1 && parsed_files.iter().all(|parsed| parsed.raw.samples.len() == 1)
        {
            parsed_files = vec![read::combine_files(parsed_files, read_context)?];
        }
        let mut cohorts = Vec::new();
        for parsed in parsed_files {
            cohorts.push(self.prepare_cohort(
                parsed,
                platform.as_ref(),
                &mut read_context.diagnostics,
            )?);
        }
        let mut matrix = merge_cohorts(cohorts, &mut read_context.diagnostics)?;
        matrix.steps.splice(..0, previous_steps);
        Ok(matrix)
    }

    fn prepare_cohort(
        &self,
        mut parsed: ParsedExpression,
        platform: Option<&ProbeAnnotation>,
        diagnostics: &mut Diagnostics,
    ) -> Result<WorkingMatrix> {
        let housekeeping = parsed.metadata.housekeeping.clone();
        if self.normalise != Some(Scaling::Housekeeping) && self.housekeeping.is_none() {
            parsed.drop_housekeeping(diagnostics);
        }
        let (scale, reason) = parsed.resolve_scale(self.reading.scale)?;
        diagnostics.add_note(format!("{}: {} ({reason}).", parsed.raw.name, scale.name()));
        let step = if self.keep_ids {
            let values = parsed.raw.values.values_mut().iter_mut();
            values.filter(|value| value.is_infinite()).for_each(|value| *value = f64::NAN);
            "rows kept as they are"
        } else {
            parsed = parsed.resolve(Some(scale), platform, diagnostics)?;
            genes::collapse_to_genes(&mut parsed, scale, diagnostics);
            if scale == Scale::Ct {
                "ids mapped to one row for each gene, and Ct turned into −Ct"
            } else {
                "ids mapped to one row for each gene"
            }
        };
        let ParsedExpression { raw: expression, metadata, .. } = parsed;
        if expression.genes.is_empty() {
            return Err(Error::input(
                expression.name,
                "no row has a gene id",
                "Put gene ids in the first column.",
            ));
        }
        let mut matrix = WorkingMatrix {
            lengths: metadata.lengths,
            housekeeping,
            ..WorkingMatrix::new(expression, scale)
        };
        matrix.record_step(step, false);
        Ok(matrix)
    }
}
