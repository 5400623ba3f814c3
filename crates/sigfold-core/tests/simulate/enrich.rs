//! The p-values of `enrich`.

use sigfold_data::{Diagnostics, genes::GeneSets};
use sigfold_learn::enrichment::Library;
use sigfold_stats::random;

use crate::rate::assert_rate;

#[test]
fn the_overlap_test_holds_its_level() {
    let genes: Vec<String> = (0..2000).map(|index| format!("G{index:04}")).collect();
    let sets = GeneSets::parse(&format!("set\t\t{}\n", genes[..200].join("\t")), "sets").unwrap();
    let library = Library::new(&sets, &genes, 10..=500, &mut Diagnostics::default()).unwrap();
    let rejections = (0..4000).map(|seed| {
        let gene_indices =
            random::draw_subset(genes.len(), 200, &mut random::create_stream(seed, 0));
        library.test_overlaps(&gene_indices).rows[0].p <= 0.05
    });
    // The test is exact but discrete, so its level is below the nominal one.
    assert_rate("Overlap p, level", "200 of 2,000 genes", rejections, 0.03..=0.05);
}
