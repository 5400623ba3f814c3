//! Parses arbitrary bytes as an expression file, in every format.
#![no_main]

use std::path::Path;

use sigfold_data::{Expression, ReadContext, read};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (path, mut context) = (Path::new("input"), ReadContext::default());
    context.sources.in_memory_files.insert(path.into(), bytes.into());
    if let Ok(raw_expression) = read::read_expression(path, read::Hints::default(), &mut context) {
        assert_eq!(raw_expression.genes.len(), raw_expression.values.row_count());
        assert_eq!(raw_expression.samples.len(), raw_expression.values.column_count());
        let _ = Expression::new(raw_expression, None, &mut context.diagnostics);
    }
});
