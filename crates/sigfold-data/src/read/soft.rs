//! GEO's SOFT files: a data set (GDS), a platform (GPL), or a family of samples with a table each.

use std::{collections::HashMap, io::Cursor};

use super::{
    LabelledMatrix, ProbeAnnotation, RawTable, SamplesIn, SourcePath,
    characteristics::Characteristics,
    delimited,
    layout::Layout,
    matrix_builder::MatrixBuilder,
    series,
    source::make_corruption_error,
    text::{self, TextStream},
};
use crate::{Diagnostics, Error, Result, cell::Decimal, limits};

#[derive(Default)]
pub struct Soft {
    samples: Characteristics,
    /// The tables of a data set and of the first platform, padded to preserve their line numbers.
    dataset: Option<String>,
    platform: Option<String>,
    has_multiple_platforms: bool,
    builder: MatrixBuilder,
    /// The sample being read, and the attributes of the subset being read.
    sample: Option<(usize, String)>,
    subset: HashMap<String, String>,
    /// The first line number and the text of the table being read.
    table: Option<(usize, String)>,
    /// The number of samples that a series declares, and the number that have been read.
    sample_counts: [usize; 2],
}

impl Soft {
    pub fn read(mut text: TextStream) -> Result<Self> {
        let (mut soft, mut line_number, mut non_table_line_count) = (Self::default(), 0, 0);
        let mut block = std::mem::take(&mut text.start);
        while !block.is_empty() {
            for line in text::iter_lines(&block) {
                line_number += 1;
                non_table_line_count += usize::from(soft.table.is_none() || line.is_empty());
                limits::check_count(non_table_line_count, limits::MAX_ROWS, "rows")?;
                soft.parse_line(&String::from_utf8_lossy(line), line_number)?;
            }
            text.read_next_block(&mut block)?;
        }
        if soft.table.is_some() {
            return Err(make_corruption_error("the line that ends the table is missing"));
        }
        if (1..soft.sample_counts[0]).contains(&soft.sample_counts[1]) {
            return Err(make_corruption_error("samples that the series names are missing"));
        }
        soft.finish_subset(line_number);
        Ok(soft)
    }

    fn parse_line(&mut self, line: &str, line_number: usize) -> Result<()> {
        if !line.starts_with(['!', '^']) {
            if let Some((_, table)) = &mut self.table {
                limits::check_count(table.len(), limits::MAX_TABLE_BYTES, "bytes of a table")?;
                table.extend([line, "\n"]);
            }
            return Ok(());
        }
        let (name, value) = line.split_once('=').unwrap_or((line, ""));
        let (name, value) = (name.trim().to_lowercase(), value.trim());
        if name.starts_with('^') {
            self.finish_subset(line_number);
            self.sample = (name == "^sample")
                .then(|| (self.samples.get_or_insert_sample(value, line_number), value.to_owned()));
            self.sample_counts[1] += usize::from(self.sample.is_some());
        } else if name.ends_with("_table_begin") {
            self.table = Some((line_number, String::new()));
        } else if let Some((first_line, table)) =
            self.table.take_if(|_| name.ends_with("_table_end"))
        {
            let pad_table = || "\n".repeat(first_line.min(limits::MAX_ROWS / 2)) + &table;
            match name.as_str() {
                "!dataset_table_end" => self.dataset = Some(pad_table()),
                "!platform_table_end" if self.platform.is_some() => {
                    self.has_multiple_platforms = true
                }
                "!platform_table_end" => self.platform = Some(pad_table()),
                "!sample_table_end" => self.add_sample(&table)?,
                _ => {}
            }
        } else if let Some((sample_index, _)) = self.sample {
            self.samples.add_attribute(sample_index, &name, value);
        } else if let Some(attribute) = name.strip_prefix("!subset_") {
            self.subset.insert(attribute.to_owned(), value.to_owned());
        } else if name == "!series_sample_id" {
            self.sample_counts[0] += 1;
        }
        Ok(())
    }

    /// Applies the current subset, which assigns one value of one variable to the samples it lists.
    fn finish_subset(&mut self, line: usize) {
        let mut subset = std::mem::take(&mut self.subset);
        if let [Some(ids), Some(name), Some(value)] =
            ["sample_id", "type", "description"].map(|key| subset.remove(key))
        {
            for id in ids.split(',') {
                let sample_index = self.samples.get_or_insert_sample(id.trim(), line);
                self.samples.set_value(sample_index, &name, &value);
            }
        }
    }

    fn add_sample(&mut self, table: &str) -> Result<()> {
        let mut lines = table.lines().filter(|line| !line.trim().is_empty());
        let column = lines.next().and_then(|header| {
            header.split('\t').position(|name| name.trim().eq_ignore_ascii_case("value"))
        });
        let (Some(column), Some((_, sample))) = (column, &self.sample) else { return Ok(()) };
        let (mut ids, mut values) = (Vec::new(), Vec::new());
        for line in lines {
            let get_cell =
                |column_index: usize| line.split('\t').nth(column_index).unwrap_or_default().trim();
            let make_parse_error = || {
                Error::new(
                    format!(
                        "`{}` of {} in {sample} is not a number",
                        get_cell(column),
                        get_cell(0)
                    ),
                    "Fetch the file again from GEO.",
                )
            };
            values
                .push(Decimal::Point.parse_number(get_cell(column)).ok_or_else(make_parse_error)?);
            ids.push(get_cell(0).to_owned());
        }
        self.builder.add_sample(sample, &ids, values)
    }

    pub fn into_matrix(
        self,
        source: &SourcePath,
        diagnostics: &mut Diagnostics,
    ) -> Result<LabelledMatrix> {
        if self.has_multiple_platforms {
            let hint = "Fetch the series matrix of one platform instead.";
            return Err(Error::new("the samples come from several platforms", hint));
        }
        let mut matrix = match self.dataset {
            Some(table) => {
                // The full form adds columns of annotation after those of the samples.
                let text = TextStream::new(Cursor::new(table), None)?;
                let layout = Layout::detect(&text.start, 0, &source.name, diagnostics)?;
                let mut matrix = delimited::read_values(
                    text,
                    layout,
                    None,
                    false,
                    source,
                    super::Hints::default(),
                    diagnostics,
                )?;
                let is_sample =
                    |&column: &usize| matrix.columns[column].to_uppercase().starts_with("GSM");
                let samples: Vec<usize> = (0..matrix.columns.len()).filter(is_sample).collect();
                matrix.values.keep_columns(&samples);
                matrix.columns =
                    samples.iter().map(|&column| matrix.columns[column].clone()).collect();
                matrix
            }
            None if self.samples.is_empty() => {
                let problem = "the file describes a platform and holds no expression";
                return Err(Error::new(problem, "Give it as --platform."));
            }
            None => self.builder.into_matrix()?,
        };
        if matrix.rows.is_empty() {
            return Err(series::make_empty_table_error());
        }
        if let Some(table) = self.platform.as_ref()
            && let Ok(probes) = RawTable::parse(table, &source.name, diagnostics)
                .and_then(|probe_table| ProbeAnnotation::new(&probe_table))
        {
            matrix.metadata.symbols = probes.map_to_genes(&matrix.rows);
        }
        matrix.metadata.samples_in = Some(SamplesIn::Columns);
        Ok(matrix)
    }

    /// Returns the sample table, or the probe table for `#platform` or if there are no samples.
    pub fn into_table(
        self,
        source: &SourcePath,
        diagnostics: &mut Diagnostics,
    ) -> Result<RawTable> {
        let is_platform_requested = source.find_part(&["samples", "platform"])? == Some(1);
        match self.platform.as_ref().filter(|_| is_platform_requested || self.samples.is_empty()) {
            Some(table) => RawTable::parse(table, &source.name, diagnostics),
            None => self.samples.into_table(&source.name),
        }
    }
}
