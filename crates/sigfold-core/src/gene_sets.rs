//! Reads the gene sets of `--sets`.

use std::{collections::HashMap, path::PathBuf};

use sigfold_data::{ReadContext, genes::GeneSets};

use crate::{Error, Result};

/// Reads GMT files as one collection.
pub fn read_sets(paths: &[PathBuf], read_context: &mut ReadContext) -> Result<GeneSets> {
    let (mut sets, mut paths_by_name) = (Vec::new(), HashMap::new());
    for path in paths {
        for set in GeneSets::read(path, read_context)?.0 {
            if let Some(first_path) = paths_by_name.insert(set.name.clone(), path) {
                let problem = format!("set `{}` is also in {}", set.name, first_path.display());
                return Err(Error::input(path.display(), problem, "Rename or remove one."));
            }
            sets.push(set);
        }
    }
    Ok(GeneSets(sets))
}
