//! The `granule` program.

use std::process::ExitCode;

/// Filing frees on one thread what others allocated, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    granule::internals::main()
}
