//! Finds genes in a list of ids.

use std::{borrow::Cow, collections::HashMap, sync::OnceLock};

use super::{find_approved_symbol, split_gene_and_probe};
use crate::{Diagnostics, EntityKind};

/// Looks genes up by their id in any letter case and, failing that, by their approved symbol.
///
/// ```
/// let ids = ["TP53".to_owned(), "COP1".to_owned()];
/// let index = sigfold_data::genes::GeneIndex::new(&ids);
/// assert_eq!((index.find("tp53"), index.find("RFWD2"), index.find("BCL2")), (Some(0), Some(1), None));
/// ```
pub struct GeneIndex<'a> {
    ids: &'a [String],
    /// The first row of each id. Most are upper case and unique, so indexing allocates little.
    first_rows: HashMap<Cow<'a, str>, usize>,
    /// All rows of each duplicated id, keyed by its first row.
    duplicate_rows: HashMap<usize, Vec<usize>>,
    /// The rows named `GENE|probe`, keyed by gene.
    probe_rows: HashMap<String, Vec<usize>>,
    // Built lazily, when an id has no direct match, which keeps start-up fast in the common case.
    symbol_rows: OnceLock<HashMap<&'static str, Vec<usize>>>,
}

impl<'a> GeneIndex<'a> {
    /// Indexes ids, which may repeat.
    pub fn new(ids: &'a [String]) -> Self {
        let (mut first_rows, mut duplicate_rows) =
            (HashMap::with_capacity(ids.len()), HashMap::new());
        for (row, id) in ids.iter().enumerate() {
            let first_row = *first_rows.entry(to_upper_case(id)).or_insert(row);
            if first_row != row {
                duplicate_rows.entry(first_row).or_insert_with(|| vec![first_row]).push(row);
            }
        }
        let mut probe_rows: HashMap<String, Vec<usize>> = HashMap::new();
        for (row, id) in ids.iter().enumerate() {
            if let Some((gene, _)) = split_gene_and_probe(id) {
                probe_rows.entry(gene.to_uppercase()).or_default().push(row);
            }
        }
        probe_rows.values_mut().for_each(|rows| rows.sort_by_key(|&row| &ids[row]));
        Self { ids, first_rows, duplicate_rows, probe_rows, symbol_rows: OnceLock::new() }
    }

    /// Finds all rows of `gene`.
    pub fn find_rows(&self, gene: &str) -> &[usize] {
        let find_by_symbol = || {
            let symbol = find_approved_symbol(gene)?;
            self.symbol_rows
                .get_or_init(|| self.build_symbol_index())
                .get(symbol)
                .map(Vec::as_slice)
        };
        let id = to_upper_case(gene);
        let find_by_probe = || match split_gene_and_probe(&id) {
            Some((gene, probe)) => self.find_by_id(probe).or_else(|| self.find_by_id(gene)),
            None => self.probe_rows.get(&*id).map(Vec::as_slice),
        };
        self.find_by_id(&id).or_else(find_by_probe).or_else(find_by_symbol).unwrap_or_default()
    }

    /// Finds all rows with exactly this `id`, ignoring case.
    pub fn find_exact_rows(&self, id: &str) -> &[usize] {
        self.find_by_id(&to_upper_case(id)).unwrap_or_default()
    }

    /// Finds the first row of `gene`.
    pub fn find(&self, gene: &str) -> Option<usize> {
        self.find_rows(gene).first().copied()
    }

    /// Returns the sorted rows of the `genes` that are present. Records the absent ones as dropped
    /// from `source`, and those matched under another name as renamed.
    pub fn resolve(
        &self,
        genes: &[String],
        source: &str,
        diagnostics: &mut Diagnostics,
    ) -> Vec<usize> {
        let mut rows = Vec::with_capacity(genes.len());
        for gene in genes {
            match self.find(gene) {
                Some(row) => {
                    diagnostics.record_renamed(EntityKind::Gene, gene, &self.ids[row]);
                    rows.push(row);
                }
                None => diagnostics.record_dropped(
                    EntityKind::Gene,
                    gene,
                    format!("in {source} but not measured"),
                ),
            }
        }
        rows.sort_unstable();
        rows.dedup();
        rows
    }

    fn find_by_id(&self, upper_id: &str) -> Option<&[usize]> {
        let first_row = self.first_rows.get(upper_id)?;
        Some(
            self.duplicate_rows
                .get(first_row)
                .map_or(std::slice::from_ref(first_row), Vec::as_slice),
        )
    }

    fn build_symbol_index(&self) -> HashMap<&'static str, Vec<usize>> {
        let mut symbol_rows: HashMap<_, Vec<usize>> = HashMap::new();
        for (row, id) in self.ids.iter().enumerate() {
            if let Some(symbol) = find_approved_symbol(id) {
                symbol_rows.entry(symbol).or_default().push(row);
            }
        }
        // The first row must not depend on the order of the file.
        symbol_rows.values_mut().for_each(|rows| rows.sort_by_key(|&row| &self.ids[row]));
        symbol_rows
    }
}

fn to_upper_case(id: &str) -> Cow<'_, str> {
    let is_upper = id.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_lowercase());
    if is_upper { id.into() } else { id.to_uppercase().into() }
}

/// Groups the rows by id, ignoring case. The groups are sorted by id.
pub fn group_rows_by_id(ids: &[String]) -> Vec<Vec<usize>> {
    let index = GeneIndex::new(ids);
    let mut distinct_ids: Vec<&str> = index.first_rows.keys().map(|id| &**id).collect();
    distinct_ids.sort_unstable();
    distinct_ids.into_iter().filter_map(|id| index.find_by_id(id)).map(<[_]>::to_vec).collect()
}
