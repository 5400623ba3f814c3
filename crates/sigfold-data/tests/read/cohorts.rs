//! Loading of files into a cohort.

use sigfold_data::{Cohort, Normalise, Scale, cohort::CohortSettings};

use crate::support::with_in_memory_file;

const FEATURE_COUNTS_HEADER: &str =
    "# Program:featureCounts\nGeneid\tChr\tStart\tEnd\tStrand\tLength\ta.bam\tb.bam\n";

fn load_cohort(files: &[&str], mut settings: CohortSettings) -> Cohort {
    let mut context = sigfold_data::ReadContext::default();
    for (file_index, text) in files.iter().enumerate() {
        context
            .sources
            .in_memory_files
            .extend(with_in_memory_file(&file_index.to_string(), text).sources.in_memory_files);
        settings.expression.expr.push(file_index.to_string().into());
    }
    Cohort::load(&settings, &mut context).unwrap()
}

#[test]
fn zeros_of_a_later_file_are_retained_if_the_first_file_is_log_scaled() {
    let files = ["gene,a,b\nMYC,5,6\nTP53,-1,7", "gene,c,d\nMYC,0,255\nTP53,63,0"];
    let Cohort { expression, .. } = load_cohort(&files, CohortSettings::default());
    assert_eq!(expression.scale(), Scale::Log2);
    assert_eq!(expression.values().values(), [5.0, 6.0, 0.0, 8.0, -1.0, 7.0, 6.0, 0.0]);
}

#[test]
fn the_unit_and_the_lengths_that_a_file_states_are_used() {
    // In sample a the read counts are proportional to length, so all twelve genes have equal TPM.
    let format_row = |gene: usize| format!("G{gene}\t1\t1\t9\t+\t{}\t{gene}\t5\n", 100 * gene);
    let text = FEATURE_COUNTS_HEADER.to_owned() + &(1..=12).map(format_row).collect::<String>();
    let settings = CohortSettings { normalise: Some(Normalise::Tpm), ..CohortSettings::default() };
    let Cohort { expression, .. } = load_cohort(&[&text], settings);
    assert_eq!(expression.scale(), Scale::Counts);
    let expected = (1e6 / 12.0 + 1.0_f64).log2();
    assert!(expression.values().column(0).iter().all(|value| (value - expected).abs() < 1e-9));
}
