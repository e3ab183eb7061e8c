//! The `amplimesh` command.

mod args;
mod info;
mod progress;
mod summary;

use std::io::Write;
use std::process::ExitCode;

use amplimesh_scene::Error;
use clap::parser::ValueSource;
use clap::{ArgMatches, CommandFactory, FromArgMatches};

use crate::args::{Cli, Command};
use crate::progress::Progress;
use crate::summary::Summary;

const BAD_INPUT: u8 = 1;
const WRONG_CALL: u8 = 2;

fn run(cli: &Cli, matches: &ArgMatches) -> Result<Summary, Error> {
    let was_given = |key: &str| {
        matches.subcommand().is_some_and(|(_, given)| given.value_source(key) == Some(ValueSource::CommandLine))
    };
    let progress = Progress::new();
    let show = |stage| progress.show(stage);
    match &cli.command {
        Command::Bake(args) => {
            let (object, output) = (args.object(), args.output());
            Ok(Summary::of_bake(&amplimesh_scene::bake(&object, output, &show)?, &object, output, &was_given))
        }
        Command::Subdivide(args) => {
            let result =
                amplimesh_scene::subdivide(&args.model, args.level, args.surface.options(), &args.output, &show)?;
            Ok(Summary::of_subdivision(&result, &args.output, &was_given))
        }
        Command::Info(args) => Ok(info::describe(&args.input, args.surface.options())?),
    }
}

fn fail(status: u8, message: impl std::fmt::Display) -> ExitCode {
    // If standard error is closed, the status is all that can be said.
    let _ = writeln!(std::io::stderr(), "error: {message}");
    ExitCode::from(status)
}

fn main() -> ExitCode {
    let matches = Cli::command().get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|cause| cause.exit());
    let threads = cli.threads.map_or(0, |threads| threads.get().into());
    if let Err(cause) = rayon::ThreadPoolBuilder::new().num_threads(threads).build_global() {
        return fail(BAD_INPUT, format_args!("cannot start the threads ({cause}): ask for fewer with --threads"));
    }
    let summary = match run(&cli, &matches) {
        Ok(summary) => summary,
        Err(cause @ Error::Settings(_)) => return fail(WRONG_CALL, cause),
        Err(cause) => return fail(BAD_INPUT, cause),
    };
    match summary.print(cli.json, matches!(cli.command, Command::Info(_))) {
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => {
            fail(BAD_INPUT, format_args!("cannot print the result: {cause}"))
        }
        _ => ExitCode::SUCCESS,
    }
}
