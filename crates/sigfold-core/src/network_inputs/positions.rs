//! Reads the table of `--positions`.

use std::path::Path;

use sigfold_data::{
    ReadContext, format_truncated_list,
    genes::GeneIndex,
    read::{RawTable, is_missing},
};
use sigfold_learn::coexpression::{GeneLoci, Locus};

use crate::{Error, Result};

/// The accepted header keys of each column.
const COLUMN_KEYS: [(&str, &[&str]); 3] = [
    (
        "gene",
        &[
            "gene",
            "symbol",
            "genesymbol",
            "hgncsymbol",
            "hugosymbol",
            "genename",
            "geneid",
            "genestableid",
            "ensemblgeneid",
        ],
    ),
    (
        "chromosome",
        &[
            "chromosome",
            "chr",
            "chrom",
            "seqname",
            "seqnames",
            "chromosomename",
            "chromosomescaffoldname",
        ],
    ),
    (
        "start",
        &["start", "position", "pos", "txstart", "chromstart", "startposition", "genestartbp"],
    ),
];

/// Reads the loci of `genes`. For a gene with several rows, keeps the one with the shortest
/// chromosome name (a primary chromosome) and then the lowest start.
pub fn read_loci(
    path: &Path,
    genes: &[String],
    read_context: &mut ReadContext,
) -> Result<GeneLoci> {
    let table = RawTable::read(path, read_context)?;
    let [gene, chromosome, start] = COLUMN_KEYS.map(|(name, keys)| {
        let problem = format!(
            "no column is called `{name}` among {}",
            format_truncated_list(&table.header.cells, 8)
        );
        let hint = "Give a table with the columns gene, chromosome and start (in bases).";
        table.find_column(keys).ok_or_else(|| Error::input(&table.name, problem, hint))
    });
    let (ids, chromosomes, start) =
        (table.iter_column(gene?), table.iter_column(chromosome?), start?);
    let (index, mut loci) = (GeneIndex::new(genes), vec![None; genes.len()]);
    for (row, (id, chromosome)) in ids.zip(chromosomes).enumerate() {
        let start_mb = table.parse_number(row, start)? / 1e6;
        if let Some(gene) = index.find(id).filter(|_| start_mb >= 0.0 && !is_missing(chromosome)) {
            let chromosome = chromosome.to_uppercase().trim_start_matches("CHR").to_owned();
            let locus = Locus { chromosome, start_mb };
            if loci[gene].as_ref().is_none_or(|current: &Locus| {
                (locus.chromosome.len(), &locus) < (current.chromosome.len(), current)
            }) {
                loci[gene] = Some(locus);
            }
        }
    }
    let located_count = loci.iter().flatten().count();
    if located_count == 0 {
        let hint = "Use the same gene ids in both files.";
        return Err(Error::input(
            &table.name,
            "none of its genes is in the networks' expression",
            hint,
        ));
    }
    read_context.diagnostics.add_note(format!(
        "{}: {located_count} of {} genes have a position.",
        table.name,
        genes.len()
    ));
    Ok(GeneLoci(loci))
}
