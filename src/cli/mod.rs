//! The command line.

mod bench;
mod check;
mod compare;
mod doctor;
mod materials;
mod options;
mod report;
mod resources;
mod run;
mod sweep;
mod validate;
mod values;
mod view;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use crate::error::Error;
use crate::stderr::say;
use options::{Cli, Command};

/// Exit status: 0 done, 1 the run or a validation failed, 2 bad input.
pub fn main() -> ExitCode {
    match dispatch(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            say!("error: {error:#}");
            ExitCode::from(if matches!(error.into(), Error::BadInput(_)) { 2 } else { 1 })
        }
    }
}

fn dispatch(cli: Cli) -> Result<()> {
    match cli.command {
        None => view::view(&cli.run),
        Some(Command::Run(options)) => run::run(&options),
        Some(Command::Check(options)) => check::check(&options),
        Some(Command::Sweep(options)) => sweep::sweep(&options),
        Some(Command::Compare(options)) => compare::compare(&options),
        Some(Command::Bench(options)) => bench::bench(&options),
        Some(Command::Validate(options)) => validate::validate(&options),
        Some(Command::Materials(options)) => materials::materials(&options),
        Some(Command::Doctor { json }) => doctor::doctor(json),
        Some(Command::Schema) => print(serde_json::to_string_pretty(&crate::scene::schema())?),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "noyes", &mut script);
            print(String::from_utf8(script)?)
        }
    }
}

/// Writes a command's result to standard output. Unlike `println!`, a closed pipe is no panic.
fn print(text: impl std::fmt::Display) -> Result<()> {
    use std::io::Write;
    Ok(writeln!(std::io::stdout(), "{text}")?)
}
