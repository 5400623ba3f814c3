//! After any failure in writing, a result is complete or absent, and an earlier one is preserved.
#![cfg(unix)]

use std::{
    fs,
    io::Write,
    process::{Command, Stdio},
};

use crate::workspace::TestWorkspace;

const FIT_COMMAND: &str =
    "fit top-genes --expr expression.tsv.gz --samples samples.tsv --outcome bcr_abl --cv 3 -q";

/// Asserts that every file that `run.json` lists exists, and that the model loads.
#[track_caller]
fn assert_result_complete(workspace: &TestWorkspace) {
    let record: serde_json::Value =
        serde_json::from_str(&workspace.read_file("out/run.json")).unwrap();
    for file in record["files"].as_array().unwrap() {
        assert!(!workspace.read_file(&format!("out/{}", file.as_str().unwrap())).is_empty());
    }
    assert!(workspace.read_file("out/report.html").trim_end().ends_with("</html>"));
    workspace.run("show out");
}

fn count_temporary_directories(workspace: &TestWorkspace) -> usize {
    let entries = fs::read_dir(workspace.resolve_path("")).unwrap().flatten();
    entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(".sigfold-")).count()
}

#[test]
fn a_signal_during_writing_leaves_a_complete_result() {
    let workspace = TestWorkspace::with_demo();
    workspace.run(&format!("{FIT_COMMAND} -o out"));
    for signal in ["INT", "KILL", "TERM"] {
        let initial_count = count_temporary_directories(&workspace);
        let mut child = workspace
            .build_command(&format!("{FIT_COMMAND} --top 2 -o out --force"))
            .spawn()
            .unwrap();
        while count_temporary_directories(&workspace) == initial_count
            && child.try_wait().unwrap().is_none()
        {}
        if child.try_wait().unwrap().is_none() {
            Command::new("sh")
                .args(["-c", &format!("kill -{signal} {}", child.id())])
                .status()
                .unwrap();
        }
        child.wait().unwrap();
        assert_result_complete(&workspace);
        assert!(
            signal == "KILL" || count_temporary_directories(&workspace) == initial_count,
            "SIG{signal} left a directory"
        );
    }
}

#[test]
fn a_full_disk_leaves_the_earlier_result_and_no_temporary_files() {
    let workspace = TestWorkspace::with_demo();
    workspace.run(&format!("{FIT_COMMAND} -o out"));
    workspace.write_file("scores.tsv", "earlier");
    let model = workspace.read_file("out/model.json");
    for command_line in [
        &format!("{FIT_COMMAND} --top 2 -o out"),
        "predict out --expr expression.tsv.gz -o scores.tsv",
    ] {
        // A file size limit makes writes fail after partial output, as a full disk does.
        let script = format!("trap '' XFSZ; ulimit -f 2; exec \"$0\" {command_line} --force");
        let mut shell = Command::new("sh");
        let output = shell
            .current_dir(workspace.resolve_path(""))
            .args(["-c", &script, env!("CARGO_BIN_EXE_sigfold")])
            .output()
            .unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && message.contains("too large"), "{message}");
    }
    assert_result_complete(&workspace);
    assert_eq!(
        (workspace.read_file("out/model.json"), workspace.read_file("scores.tsv")),
        (model, "earlier".into())
    );
    assert_eq!(fs::read_dir(workspace.resolve_path("")).unwrap().count(), 4);
}

#[test]
fn an_unwritable_output_path_is_detected_before_any_input_is_read() {
    let workspace = TestWorkspace::with_demo();
    for command_line in
        ["fit ridge --outcome x -o samples.tsv/out", "predict model.json -o absent/scores.tsv"]
    {
        let output = workspace.capture_output(&format!("{command_line} --expr missing.tsv"));
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && message.contains("cannot write"), "{message}");
    }
    TestWorkspace::new().assert_rejected("demo -o .", &["current directory"]);
}

#[test]
fn concurrent_runs_into_one_directory_leave_one_complete_result() {
    let workspace = TestWorkspace::with_demo();
    for (force, expected_success_count) in [("", 1), ("--force", 2)] {
        let spawn_run = |_| {
            workspace
                .build_command(&format!("{FIT_COMMAND} -o out {force}"))
                .stderr(Stdio::null())
                .spawn()
                .unwrap()
        };
        let successes = [(); 2].map(spawn_run).map(|mut child| child.wait().unwrap().success());
        assert_eq!(
            successes.iter().filter(|&&is_success| is_success).count(),
            expected_success_count
        );
        assert_result_complete(&workspace);
        assert_eq!(count_temporary_directories(&workspace), 0);
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let workspace = TestWorkspace::with_demo();
    workspace.run(&format!("{FIT_COMMAND} -o out"));
    for command_line in
        ["predict out --expr expression.tsv.gz -q", "show out", "completions bash", "--help"]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = workspace.build_command(command_line).stdout(writer).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{command_line}: {output:?}");
    }
}

#[test]
fn a_closed_pipe_does_not_suppress_warnings() {
    let workspace = TestWorkspace::new();
    workspace.write_file("weights.csv", "gene,weight\nTP53,2\nMYC,NA\n");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = workspace.build_command("define weights.csv -q").stdout(writer).output().unwrap();
    assert!(output.status.success() && output.stderr.starts_with(b"Warning: "), "{output:?}");
}

#[test]
fn a_matrix_in_shared_memory_gets_its_record() {
    let Ok(directory) = tempfile::tempdir_in("/dev/shm") else { return };
    let workspace = TestWorkspace::new();
    workspace.write_file("own.csv", "gene,a,b\nTP53,1,2\nMYC,3,4\n");
    workspace.run(&format!("prepare own.csv -o {}/clean.tsv", directory.path().display()));
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 2);
}

#[test]
#[cfg(target_os = "linux")]
fn a_memory_limit_gives_an_error_and_no_abort() {
    let workspace = TestWorkspace::new();
    let long_ids = (0..50_000).map(|index| format!("\n{index:x>4000}\t1\t2"));
    let mut writer = niffler::to_path(
        workspace.resolve_path("ids.gz"),
        niffler::Format::Gzip,
        niffler::Level::One,
    )
    .unwrap();
    std::iter::once("gene\ta\tb".to_owned())
        .chain(long_ids)
        .for_each(|line| writer.write_all(line.as_bytes()).unwrap());
    drop(writer);
    let list_ids = |prefix| String::from_iter((0..20_000).map(|id| format!("{prefix}{id}\n")));
    workspace.write_file("features.tsv", list_ids("G"));
    workspace.write_file("barcodes.tsv", list_ids("S"));
    workspace.write_file(
        "matrix.mtx",
        "%%MatrixMarket matrix coordinate real general\n20000 20000 1\n1 1 1\n",
    );
    for name in ["ids.gz", "matrix.mtx"] {
        let script = format!("ulimit -v 400000; exec \"$0\" prepare {name} --threads 1 -o out.tsv");
        let mut shell = Command::new("sh");
        shell.current_dir(workspace.resolve_path("")).args([
            "-c",
            &script,
            env!("CARGO_BIN_EXE_sigfold"),
        ]);
        let output = shell.output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(2) && message.contains("not enough memory"),
            "{name}: {message}"
        );
    }
}
