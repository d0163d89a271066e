//! The `granule` program.

mod cli;

use std::{env, process::ExitCode};

/// Filing frees on one thread what others allocated, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // The program runs itself to read files whose readers may hang or crash.
    match env::args_os().nth(1).is_some_and(|first| first == "extract") {
        true => granule::formats::extract_main(env::args_os().skip(2)),
        false => cli::run(),
    }
}
