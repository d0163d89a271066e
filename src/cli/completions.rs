//! `completions`.

use std::io::{self, Write};

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::{Arguments, Context, Exit, Outcome};

/// Print a script that completes commands and options in a shell
#[derive(Args)]
#[command(
    after_help = "Examples:\n  source <(granule completions bash)\n  granule completions fish > ~/.config/fish/completions/granule.fish"
)]
pub struct Completions {
    /// The shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Completions {
    pub fn run(self, _: &Context) -> Outcome {
        // Into memory first, since `generate` panics on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "granule", &mut script);
        io::stdout().write_all(&script)?;
        Ok(Exit::Success)
    }
}
