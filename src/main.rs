//! The `granule` program.

mod cli;

use std::{env, process::ExitCode};

fn main() -> ExitCode {
    // The program runs itself to read files whose readers may hang or crash.
    match env::args_os().nth(1).is_some_and(|first| first == "extract") {
        true => granule::formats::extract_main(env::args_os().skip(2)),
        false => cli::run(),
    }
}
