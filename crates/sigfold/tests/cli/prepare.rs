//! `prepare` and `inspect`.

use serde_json::Value;

use crate::workspace::{TestWorkspace, Tsv};

fn create_counts_workspace() -> TestWorkspace {
    let workspace = TestWorkspace::new();
    workspace.write_file("counts.csv", "gene,a,b\nTP53,10,0\nMYC,30,150\nACTB,60,50\n");
    workspace.write_file("lengths.csv", "symbol,length\nTP53,1000\nMYC,3000\nACTB,2000\n");
    workspace
}

#[test]
fn each_normalisation_matches_a_hand_calculation() {
    let workspace = create_counts_workspace();
    for (flags, expected) in [
        ("", [10.0, 30.0, 60.0]),
        ("--log", [11.0, 31.0, 61.0].map(f64::log2)),
        ("--normalise cpm", [1e5, 3e5, 6e5]),
        ("--normalise rpkm --lengths lengths.csv", [1e5, 1e5, 3e5]),
        ("--normalise tpm --lengths lengths.csv", [2e5, 2e5, 6e5]),
        ("--normalise quantile", [5.0, 40.0, 105.0]),
        ("--housekeeping ACTB", [10.0, 30.0, 60.0].map(|count| count / 60.0 * 3000f64.sqrt())),
    ] {
        let values =
            Tsv::new(&workspace.run(&format!("prepare counts.csv --scale counts {flags}")))
                .get_numbers("a");
        assert!(
            values.iter().zip(expected).all(|(a, b)| (a / b - 1.0).abs() < 1e-12),
            "{flags}: {values:?}"
        );
    }
    assert_eq!(
        workspace.run("prepare counts.csv --min-count 10 --min-share 1"),
        "gene\ta\tb\nMYC\t30\t150\nACTB\t60\t50\n"
    );
    workspace.run("prepare counts.csv --log -o logs.tsv.gz");
    assert_eq!(
        workspace.run("prepare logs.tsv.gz --log"),
        workspace.run("prepare counts.csv --log")
    );
    workspace.assert_rejected("prepare logs.tsv.gz --normalise tmm", &["needs counts"]);
    workspace.assert_rejected("prepare counts.csv --scale counts --normalise tpm", &["--lengths"]);
    workspace.assert_rejected("prepare counts.csv -o counts.csv --force", &["replace the input"]);
    workspace.write_file("ct.csv", "gene,a,b\nTP53,30.5,Undetermined\nACTB,20,21\n");
    assert_eq!(
        workspace.run("prepare ct.csv --housekeeping ACTB"),
        "gene\ta\tb\nTP53\t-10.5\t-19\nACTB\t0\t0\n"
    );
    assert_eq!(
        workspace.run("prepare ct.csv --keep-ids"),
        "gene\ta\tb\nTP53\t30.5\tNA\nACTB\t20\t21\n"
    );
}

#[test]
fn names_that_are_escaped_for_spreadsheets_round_trip() {
    let workspace = TestWorkspace::new();
    let names = ["=1+1", "-a", "@b", "+c", "d\te", "f\"g", "#h", "''=i"]
        .map(|name| format!("\"{}\"", name.replace('"', "\"\"")));
    let rows = names.iter().map(|name| format!("{name}{}\n", ",1.5".repeat(8)));
    workspace.write_file(
        "odd.csv",
        rows.fold(format!("gene,{}\n", names.join(",")), |text, row| text + &row),
    );
    workspace.run("prepare odd.csv --keep-ids -o once.tsv");
    assert!(
        workspace.read_file("once.tsv").contains("\n'=1+1\t")
            && workspace.read_file("once.tsv").lines().count() == 9
    );
    assert_eq!(workspace.run("prepare once.tsv --keep-ids"), workspace.read_file("once.tsv"));
    assert!(workspace.run("inspect once.tsv --json").contains("\"=1+1\",\n      \"-a\""));
}

#[test]
fn batch_effects_of_merged_cohorts_are_removed_and_fit_reports_it() {
    let workspace = TestWorkspace::with_demo();
    let table = Tsv::new(&workspace.run("prepare expression.tsv.gz"));
    for (name, range, shift) in [("one.tsv", 1..60, 0.0), ("two.tsv", 60..table.header.len(), 3.0)]
    {
        let format_row = |row: &Vec<String>| {
            let shift_cell = |cell: &String| {
                cell.parse::<f64>().map_or(cell.clone(), |value| (value + shift).to_string())
            };
            format!(
                "{}\t{}\n",
                row[0],
                row[range.clone()].iter().map(shift_cell).collect::<Vec<_>>().join("\t")
            )
        };
        let header = format!("gene\t{}\n", table.header[range.clone()].join("\t"));
        workspace.write_file(
            name,
            header + &table.rows.iter().take(300).map(format_row).collect::<String>(),
        );
    }
    workspace.run("prepare one.tsv two.tsv --batch file -o both.tsv");
    for row in workspace.read_table("both.tsv").rows {
        let compute_mean = |cells: &[String]| {
            cells.iter().map(|cell| cell.parse::<f64>().unwrap()).sum::<f64>() / cells.len() as f64
        };
        assert!((compute_mean(&row[1..60]) - compute_mean(&row[60..])).abs() < 1e-9);
    }
    assert!(workspace.read_file("both.tsv.report.html").contains("before and after"));
    let fit_command =
        "fit ridge --expr both.tsv --samples samples.tsv --outcome age --cv none --force -o out";
    workspace.run(fit_command);
    assert!(
        workspace
            .read_file("out/run.json")
            .contains("over all its samples at once (2 batches removed")
    );
    workspace.write_file("both.tsv", workspace.read_file("one.tsv"));
    workspace.run(fit_command);
    assert!(!workspace.read_file("out/run.json").contains("prepare"));
}

#[test]
fn inspect_finds_a_simulated_outlier_and_a_repeated_sample() {
    let workspace = TestWorkspace::with_demo();
    let table = Tsv::new(&workspace.run("prepare expression.tsv.gz"));
    let format_row = |(row_index, row): (usize, &Vec<String>)| {
        let near_duplicate = 1.1 * row[1].parse::<f64>().unwrap() + 0.02 * (row_index as f64).sin();
        format!(
            "{}\t{near_duplicate}\t{}\n",
            row.join("\t"),
            table.rows[row_index * 7 % table.rows.len()][2]
        )
    };
    let rows: String = table.rows.iter().enumerate().map(format_row).collect();
    workspace
        .write_file("planted.tsv", format!("{}\ttwin\tscrambled\n{rows}", table.header.join("\t")));
    workspace.run("inspect planted.tsv --samples samples.tsv --batch sex -o quality");
    let summaries: Value =
        serde_json::from_str(&workspace.read_file("quality/inspect.json")).unwrap();
    assert!(summaries[0]["outliers"].as_array().unwrap().contains(&"scrambled".into()));
    assert_eq!(
        summaries[0]["near_duplicates"],
        serde_json::json!([format!("{} ≈ twin", table.header[1])])
    );
    assert!(workspace.read_file("quality/figures/pca.svg").contains("By sex"));
    workspace.write_file("broken.tsv", workspace.read_file("planted.tsv") + "TP53\t1");
    workspace.assert_rejected("inspect broken.tsv", &["2 cells"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_too_large_for_the_memory_is_rejected_and_does_not_abort() {
    let workspace = TestWorkspace::new();
    let header = (0..50_000)
        .fold("gene".to_owned(), |line, sample_index| line + &format!(",s{sample_index}"));
    workspace
        .write_file("wide.csv", header + &format!("\nTP53,1{}", ",".repeat(49_999)).repeat(1500));
    let mut shell = std::process::Command::new("sh");
    shell.args([
        "-c",
        "ulimit -v 500000; exec \"$0\" inspect \"$1\" --threads 1",
        env!("CARGO_BIN_EXE_sigfold"),
    ]);
    let output = shell.arg(workspace.resolve_path("wide.csv")).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("not enough memory"));
}

#[test]
fn a_matrix_that_was_corrected_with_an_outcome_is_rejected_for_that_outcome() {
    let workspace = TestWorkspace::new();
    workspace.write_noise("a", [40, 36], 1);
    workspace.write_samples("a", "plate,y,z", 36, |sample| {
        format!("P{},{},{}", sample % 3, sample % 2, sample % 5)
    });
    workspace.run("prepare a.tsv --samples a.csv --batch plate --protect y -o corrected.tsv");
    workspace.write_file("weights.tsv", "gene\tweight\nG0\t1\n");
    workspace.run("define weights.tsv -o model.json");
    let inputs = "--expr corrected.tsv --samples a.csv";
    for command in ["fit ridge", "screen", "validate model.json"] {
        workspace.assert_rejected(&format!("{command} {inputs} --outcome y"), &["--protect y"]);
    }
    workspace.run(&format!("screen {inputs} --outcome z -o hits"));
}
