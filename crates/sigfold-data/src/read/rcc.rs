//! NanoString's RCC files: tagged sections, one of which holds the probe counts of one sample.

use super::{
    LabelledMatrix, Row, SourcePath, Unit, layout, matrix_builder::MatrixBuilder,
    source::make_corruption_error, split_rows,
};
use crate::{Diagnostics, EntityKind, Error, Result, cell::Decimal};

pub fn parse_matrix(
    text: &str,
    source: &SourcePath,
    diagnostics: &mut Diagnostics,
) -> Result<LabelledMatrix> {
    // Most lines are tags or pairs, so the separator is detected from the header of the counts.
    let counts_header = text.lines().find(|line| line.to_lowercase().contains("codeclass"));
    let rows = split_rows(text, layout::detect_separator(counts_header.unwrap_or(",")))?;
    let find_section = |name: &str| {
        let find_tag =
            |tag: String| rows.iter().position(|row| row.cells[0].eq_ignore_ascii_case(&tag));
        rows.get(find_tag(format!("<{name}>"))? + 1..find_tag(format!("</{name}>"))?)
    };
    let count_rows = find_section("Code_Summary")
        .ok_or_else(|| make_corruption_error("the section of counts is not whole"))?;
    let is_id = |row: &&Row| row.cells[0].eq_ignore_ascii_case("id") && row.count_used_cells() > 1;
    let id_row = find_section("Sample_Attributes").and_then(|rows| rows.iter().find(is_id));
    let (mut ids, mut values, mut housekeeping) = (Vec::new(), Vec::new(), Vec::new());
    for row in count_rows.iter().skip(1) {
        let location = format!("{}, line {}", source.name, row.line);
        let [class, gene, _, count, ..] = &row.cells[..] else {
            return Err(Error::new("the row has no count", "Export the file again.")
                .with_location(location));
        };
        let class = class.to_lowercase();
        if class.starts_with("endogenous") && class.ends_with('s') && class.len() > 10 {
            let hint = "Split the lane into its samples with nSolver, and export them.";
            return Err(Error::new("this is a PlexSet lane of several samples", hint)
                .with_location(location));
        } else if class == "housekeeping" {
            housekeeping.push(gene.clone());
        } else if !class.starts_with("endogenous") {
            diagnostics.record_dropped(EntityKind::Gene, gene, format!("a probe of class {class}"));
            continue;
        }
        ids.push(gene.clone());
        values.push(
            Decimal::Point
                .parse_number(count)
                .ok_or_else(|| Decimal::make_parse_error(count).with_location(location))?,
        );
    }
    let mut builder = MatrixBuilder::default();
    builder.add_sample(
        &id_row.map_or_else(|| source.extract_stem(), |row| row.cells[1].clone()),
        &ids,
        values,
    )?;
    let mut matrix = builder.into_matrix()?;
    (matrix.metadata.unit, matrix.metadata.housekeeping) = (Unit::Counts, housekeeping);
    Ok(matrix)
}
