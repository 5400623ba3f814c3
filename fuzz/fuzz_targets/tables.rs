//! Parses arbitrary bytes as every other kind of input, and as `--where` and `--group` rules.
#![no_main]

use std::path::Path;

use serde_json::{from_value, json};
use sigfold_data::{
    Features, ReadContext, Table,
    doses::{DoseSettings, Doses},
    genes::{GeneList, GeneScores, GeneSets},
    read::RawTable,
    table::{Filter, Grouping},
};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (path, mut context) = (Path::new("input.tsv"), ReadContext::default());
    context.sources.in_memory_files.insert(path.into(), bytes.into());
    let _ = GeneSets::read(path, &mut context);
    let _ = GeneScores::read(path, None, &mut context);
    let _ = from_value::<GeneList>(json!(path)).map(|list| list.read(&mut context));
    let _ = Doses::read(path, &DoseSettings::default(), &mut context);
    let _ = Features::read(path, None, &[], &mut context);

    let Ok(raw_table) = RawTable::read(path, &mut context) else { return };
    let mut samples: Vec<String> = raw_table.iter_column(0).map(str::to_owned).collect();
    samples.sort();
    samples.dedup();
    let (mut table, rule) = (Table::new(&samples), json!(raw_table.header.cells.last()));
    if table.join(raw_table, None, &mut context).is_ok() {
        table
            .columns()
            .iter()
            .for_each(|column| drop((column.read_responses(), column.to_factor())));
        let _ = from_value::<Filter>(rule.clone()).map(|filter| filter.evaluate(&table));
        let _ = from_value::<Grouping>(rule)
            .map(|grouping| grouping.resolve(&table)?.0.apply(&mut table));
    }
});
