//! Files that are truncated, corrupt or too large.

use std::{
    fs,
    io::{Read, Write},
    path::Path,
};

use niffler::{Format, Level};
use rand::RngExt;
use sigfold_data::{
    ReadContext,
    genes::{GeneScores, GeneSets},
};

use crate::{formats, support::*};

fn compress_bytes(bytes: &[u8], format: Format) -> Vec<u8> {
    let mut compressed = Vec::new();
    niffler::get_writer(Box::new(&mut compressed), format, Level::One)
        .unwrap()
        .write_all(bytes)
        .unwrap();
    compressed
}

fn is_rejected(bytes: &[u8]) -> bool {
    read_matrix_file(Path::new("own"), &mut with_in_memory_file("own", bytes)).is_err()
}

#[test]
fn an_archive_is_read_completely_or_rejected() {
    let (first, second) = ("gene,a,b\nTP53,1.5,2\n", "BCL2,0,4.25\nMYC,7,NA\n");
    for format in [Format::Gzip, Format::Bzip, Format::Lzma, Format::Zstd] {
        let [first, second] = [first, second].map(|text| compress_bytes(text.as_bytes(), format));
        let archive = [&first[..], &second].concat();
        assert_eq!(parse_matrix(&archive), EXPECTED_MATRIX, "{format:?}");
        for end in (0..archive.len()).filter(|&end| end != first.len()) {
            assert!(is_rejected(&archive[..end]), "{format:?} truncated at {end}");
        }
    }
}

#[test]
fn a_truncated_file_is_rejected_if_its_format_has_an_end_marker() {
    let texts = [formats::SERIES, formats::RCC].map(|text| text.trim_end().as_bytes().to_vec());
    let files = ["matrix.rds", "indexed.parquet", "cohort.h5ad", "book.xlsx"]
        .map(|name| fs::read(get_fixture_path(name)).unwrap());
    for contents in texts.iter().chain(&files) {
        for end in (0..contents.len()).step_by(contents.len().div_ceil(100)) {
            assert!(is_rejected(&contents[..end]), "{}", String::from_utf8_lossy(&contents[..end]));
        }
    }
    assert!(is_rejected(formats::SOFT_FAMILY.split("^SAMPLE = b").next().unwrap().as_bytes()));
}

#[test]
fn sizes_over_the_limits_are_rejected() {
    assert_contains(
        &parse_matrix("#1.2\n4000000\t900000\nName\tDescription\ta\nTP53\tx\t1"),
        "limit of 2000000000 cells",
    );
    assert_contains(
        &parse_matrix(format!("gene{}\nTP53,1", ",a".repeat(1_000_001))),
        "limit of 1000000 columns",
    );
    assert_contains(
        &parse_matrix(format!("gene,a\nTP53,1{}", "\n".repeat(5_000_001))),
        "limit of 5000000 rows",
    );
    assert_contains(&parse_table("x".repeat(66 << 20)), "bytes in a line");
    assert_contains(
        &read_table_file(&get_fixture_path("vast.xlsx"), &mut ReadContext::default()),
        "limit of 100000000 cells",
    );
}

#[test]
fn corrupt_files_never_cause_a_panic() {
    let texts = [formats::GCT, formats::SERIES, formats::SOFT_FAMILY, formats::RCC, formats::CLS];
    let delimited_texts = [
        "t\n\"gene\";a;b\nage;x;y\nTP53;1,5;2\n2-Sep;Undetermined;\n",
        "Sample,Target,Ct\na,MYC,20\n",
    ];
    let mut files: Vec<Vec<u8>> =
        texts.iter().chain(&delimited_texts).map(|text| text.as_bytes().to_vec()).collect();
    for name in [
        "frame.rds",
        "sparse.rds",
        "eset.rds",
        "experiment.rds",
        "both.RData",
        "indexed.parquet",
        "cohort.h5ad",
        "book.xlsx",
    ] {
        // Decompress first: the checksum would reject a corruption before it reached the reader.
        files.push(Vec::new());
        niffler::from_path(get_fixture_path(name))
            .unwrap()
            .0
            .read_to_end(files.last_mut().unwrap())
            .unwrap();
    }
    let round_count = std::env::var("SIGFOLD_ROUNDS").map_or(150, |text| text.parse().unwrap());
    for (file_index, original) in files.iter().enumerate() {
        let (mut rng, mut rejected_count) =
            (sigfold_stats::random::create_stream(1, file_index as u64), 0);
        for _ in 0..round_count {
            let mut bytes = original.clone();
            for _ in 0..rng.random_range(1..4) {
                let offset = rng.random_range(0..bytes.len());
                match rng.random_range(0..8) {
                    0 => drop(bytes.drain(offset..(offset + 9).min(bytes.len() - 1).max(offset))),
                    1 => bytes.insert(offset, b"\t\n\",#9"[rng.random_range(0..6)]),
                    2 => bytes[offset] = 0x7F,
                    _ => bytes[offset] = rng.random(),
                }
            }
            rejected_count += usize::from(is_rejected(&bytes));
            let (path, context) =
                (Path::new("own.gmx"), &mut with_in_memory_file("own.gmx", &bytes));
            read_table_file(path, context);
            if file_index < 7 {
                let _ = (GeneSets::read(path, context), GeneScores::read(path, None, context));
            }
        }
        assert!(rejected_count > 0, "file {file_index} was never rejected");
    }
}
