//! The `sigfold` command.

fn main() -> std::process::ExitCode {
    sigfold::run(std::env::args_os()).into()
}
