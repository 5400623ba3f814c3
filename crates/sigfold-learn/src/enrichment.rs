//! Gene-set enrichment of rankings, of groups and of lists.
//!
//! A [`Library`] holds gene sets matched to the measured genes. It tests gene lists, and
//! [`Contrast`]s, which are provided or computed from expression.
//!
//! ```
//! use sigfold_data::{Diagnostics, genes::GeneSets};
//! use sigfold_learn::{NoProgress, enrichment::{Contrast, Library}};
//!
//! let genes = ["A", "B", "C", "D"].map(String::from);
//! let sets = GeneSets::parse("top\t\tA\tB\n", "sets")?;
//! let library = Library::new(&sets, &genes, 2..=500, &mut Diagnostics::default())?;
//! let contrast = Contrast::new("x", vec![2.0, 1.0, 0.0, -1.0]);
//! let results = library.test_contrasts(&[contrast], 1.0, 1, &NoProgress)?;
//! assert_eq!(results.rows[0].enrichment.score, 1.0);
//! // Of the six pairs of genes, one is this set.
//! assert!((library.test_overlaps(&[0, 1]).rows[0].p - 1.0 / 6.0).abs() < 1e-12);
//! # Ok::<(), sigfold_learn::Error>(())
//! ```

mod contrast;
mod overlap;
mod ranked;

use std::{collections::HashMap, ops::RangeInclusive};

pub use contrast::{Contrast, SampleTest};
pub use overlap::{Overlap, Overlaps};
pub use ranked::{EnrichmentResults, EnrichmentRow, RunningSum};
use sigfold_data::{
    Diagnostic, Diagnostics, EntityKind, Severity, format_truncated_list,
    genes::{GeneIndex, GeneSets},
};

use crate::{Error, Result};

/// The default limits on the number of a set's genes that are measured.
pub const DEFAULT_SET_SIZES: RangeInclusive<usize> = 10..=500;

/// Gene sets among a list of genes, sorted by name.
#[derive(Clone, Debug)]
pub struct Library<'a> {
    genes: &'a [String],
    names: Vec<String>,
    members: Vec<Vec<usize>>,
    min_size: usize,
}

impl<'a> Library<'a> {
    /// Matches sets to `genes`. Sets with a size outside `sizes` are recorded as dropped.
    pub fn new(
        sets: &GeneSets,
        genes: &'a [String],
        sizes: RangeInclusive<usize>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        let (index, min_size) = (GeneIndex::new(genes), (*sizes.start()).max(1));
        let mut rows: HashMap<&str, Option<usize>> = HashMap::new();
        let mut library = Self { genes, names: Vec::new(), members: Vec::new(), min_size };
        let mut sorted: Vec<_> = sets.0.iter().collect();
        sorted.sort_by_key(|set| &set.name);
        for set in sorted {
            let matched_rows = set.genes.iter().filter_map(|gene| {
                *rows.entry(gene).or_insert_with(|| {
                    index.find(gene).inspect(|&row| {
                        diagnostics.record_renamed(EntityKind::Gene, gene, &genes[row])
                    })
                })
            });
            let mut members: Vec<usize> = matched_rows.collect();
            members.sort_unstable();
            members.dedup();
            let reason = match members.len() {
                size if size < min_size => format!("under {min_size} of its genes are measured"),
                size if size > *sizes.end() => {
                    format!("over {} of its genes are measured", sizes.end())
                }
                size if size == genes.len() => "it holds every measured gene".to_owned(),
                _ => {
                    library.names.push(set.name.clone());
                    library.members.push(members);
                    continue;
                }
            };
            diagnostics.record_dropped(EntityKind::Set, &set.name, reason);
        }
        let matched_count = rows.values().flatten().count();
        let match_summary = format!(
            "{matched_count} of the sets' {} genes are among the {} measured",
            rows.len(),
            genes.len()
        );
        if library.names.is_empty() {
            let example_ids =
                format_truncated_list(sets.0.iter().flat_map(|set| &set.genes).take(3), 3);
            let problem =
                format!("no set has {min_size} to {} measured genes; {match_summary}", sizes.end());
            let hint = format!(
                "Check that ids such as {example_ids} and {} are of one kind and species, or change --min-size and --max-size.",
                format_truncated_list(genes.iter().take(3), 3)
            );
            return Err(Error::input("--sets", problem, hint));
        }
        let text = format!(
            "{} of {} sets are tested; {match_summary}.",
            library.names.len(),
            sets.0.len()
        );
        diagnostics
            .push(Diagnostic { severity: Severity::warn_if(2 * matched_count < rows.len()), text });
        Ok(library)
    }

    /// The names of the sets.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The measured genes.
    pub fn genes(&self) -> &'a [String] {
        self.genes
    }

    /// Returns the members of `set`, as ascending indices into [`genes`](Self::genes).
    pub fn get_members(&self, set: usize) -> &[usize] {
        &self.members[set]
    }
}
