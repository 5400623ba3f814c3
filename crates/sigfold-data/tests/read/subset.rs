//! `--genes` reads part of a large matrix, and gives the same values as reading all of it.

use std::{fmt::Write, fs, path::Path};

use sigfold_data::{Cohort, Detection, ReadContext, Scale, read};
use sigfold_stats::Matrix;

use crate::support::*;

/// `GENE_COUNT * SAMPLE_COUNT` is just above the threshold for reading a matrix partially.
const GENE_COUNT: usize = 4200;
const SAMPLE_COUNT: usize = 4000;

fn generate_count(gene: usize, sample: usize) -> usize {
    if gene == 7 || (gene + sample).is_multiple_of(200) {
        40 + (gene * 31 + sample * 17) % 900
    } else {
        0
    }
}

fn write_tenx(directory: &Path) {
    let (mut entries, mut entry_count) = (String::new(), 0);
    for sample in 0..SAMPLE_COUNT {
        for gene in (0..GENE_COUNT).filter(|&gene| generate_count(gene, sample) > 0) {
            writeln!(entries, "{} {} {}", gene + 1, sample + 1, generate_count(gene, sample))
                .unwrap();
            entry_count += 1;
        }
    }
    let banner = "%%MatrixMarket matrix coordinate integer general\n%";
    let list_ids =
        |prefix, count| String::from_iter((0..count).map(|id| format!("{prefix}{id:04}\n")));
    for (name, contents) in [
        ("matrix.mtx", format!("{banner}\n{GENE_COUNT} {SAMPLE_COUNT} {entry_count}\n{entries}")),
        ("features.tsv", list_ids("G", GENE_COUNT)),
        ("barcodes.tsv", list_ids("Sample", SAMPLE_COUNT)),
    ] {
        fs::write(directory.join(name), contents).unwrap();
    }
}

fn write_text(path: &Path, has_genes_in_rows: bool) {
    let [rows, columns] = match has_genes_in_rows {
        true => [("G", GENE_COUNT), ("Sample", SAMPLE_COUNT)],
        false => [("Sample", SAMPLE_COUNT), ("G", GENE_COUNT)],
    };
    let mut text = String::from("id");
    (0..columns.1).for_each(|column| write!(text, "\t{}{column:04}", columns.0).unwrap());
    for row in 0..rows.1 {
        write!(text, "\n{}{row:04}", rows.0).unwrap();
        for column in 0..columns.1 {
            match if has_genes_in_rows {
                generate_count(row, column)
            } else {
                generate_count(column, row)
            } {
                0 => text.push_str("\t0"),
                count => write!(text, "\t{count}").unwrap(),
            }
        }
    }
    fs::write(path, text).unwrap();
}

#[test]
fn selected_genes_have_the_counts_per_million_of_the_full_library() {
    let directory = tempfile::tempdir().unwrap();
    let paths = ["tenx", "genes.tsv", "samples.tsv"].map(|name| directory.path().join(name));
    fs::create_dir(&paths[0]).unwrap();
    write_tenx(&paths[0]);
    write_text(&paths[1], true);
    write_text(&paths[2], false);
    let selected_genes = ["G0007", "G4199"].map(str::to_owned);
    for path in paths {
        let hints = read::Hints { selected_genes: &selected_genes, ..read::Hints::default() };
        let raw_expression =
            read::read_expression(&path, hints, &mut ReadContext::default()).unwrap();
        assert_eq!(
            (raw_expression.genes.len(), raw_expression.samples.len()),
            (302, SAMPLE_COUNT),
            "{path:?}"
        );

        let settings = serde_json::json!({ "expr": [path], "genes": selected_genes.join(",") });
        let settings = serde_json::from_value(settings).unwrap();
        let expression = Cohort::load(&settings, &mut ReadContext::default()).unwrap().expression;
        let row = expression.genes().iter().position(|gene| gene == "G0007").unwrap();
        for sample in [0, 193, SAMPLE_COUNT - 1] {
            let library_size: usize =
                (0..GENE_COUNT).map(|gene| generate_count(gene, sample)).sum();
            let expected =
                (1e6 * generate_count(7, sample) as f64 / library_size as f64 + 1.0).log2();
            let actual = expression.values()[(row, sample)];
            assert!((actual - expected).abs() < 1e-9, "{path:?}: {actual} is not {expected}");
        }
    }
}

#[test]
fn a_matrix_market_file_needs_its_ids_and_all_its_entries() {
    let directory = tempfile::tempdir().unwrap();
    let write_file = |name: &str, text: &str| fs::write(directory.path().join(name), text).unwrap();
    let read_directory = || {
        read_matrix_file(directory.path(), &mut ReadContext::default())
            .unwrap_or_else(|error| error.to_string())
    };
    let truncated_matrix = "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1.5\n";
    write_file("GSE1_matrix.mtx", &format!("{truncated_matrix}2 2 4\n"));
    assert_contains(&read_directory(), "GSE1_features.tsv is absent");
    write_file("GSE1_genes.tsv", "TP53\nMYC\n");
    write_file("GSE1_barcodes.tsv", "a\nb\n");
    assert_eq!(read_directory(), "a b; TP53 1.5 0; MYC 0 4");
    write_file("GSE1_matrix.mtx", truncated_matrix);
    assert_contains(&read_directory(), "2 entries are declared");
}

#[test]
fn small_sparse_counts_are_not_detected_as_logarithms() {
    let detect_scales = |values: [f64; 5]| {
        let matrix = Matrix::from_fn(60, 5, |gene, sample| values[(gene + sample) % 5]);
        Detection::new(&matrix).candidates
    };
    assert_eq!(detect_scales([0.0, 0.0, 0.0, 1.0, 6.0]), [Scale::Counts]);
    assert_eq!(detect_scales([0.0, 0.0, 0.0, 1.0, 6.5]), [Scale::Log2p1]);
    assert_eq!(detect_scales([0.0, 0.0, 0.0, 1.0, 2.0]), [Scale::Log2p1]);
}
