//! The `deepreef` binary: arguments, the service behind every client, and the headless client.

mod args;
mod commands;
mod editor;
mod failure;
mod headless;
mod interactive;
mod jail;
mod logging;
mod place;
mod proposal;
mod providers;
mod roster;
mod service;
mod signals;
mod task;
mod terminal;
mod typos;

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use args::{Cli, Command};
use failure::{Exit, Failure};
use place::Place;

fn main() -> ExitCode {
    deepreef_jail::run_helper_if_asked();
    #[cfg(feature = "extism")]
    deepreef_extism::run_guest_if_asked();
    let cli = Cli::parse_checked();
    // Every HTTP client takes its ciphers from the process.
    #[expect(deprecated, reason = "the other provider needs a C build that takes minutes")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let result =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Failure::failed);
    let result = result.and_then(|runtime| {
        let result = runtime.block_on(dispatch(cli));
        // A thread may still be waiting for the user to press Enter.
        runtime.shutdown_background();
        result
    });
    let exit = result.unwrap_or_else(|failure| {
        terminal::note(format_args!("deepreef: {}", logging::redact(&failure.message)));
        failure.exit
    });
    ExitCode::from(exit as u8)
}

async fn dispatch(cli: Cli) -> Result<Exit, Failure> {
    logging::init(cli.trace.as_deref(), cli.trace_requests)?;
    // Packagers run this where there is no home to make a state folder in.
    if let Some(Command::Completions { shell, .. }) = cli.command {
        return commands::completions::run(shell).map(|()| Exit::Completed);
    }
    let place = Place::new(cli.directory.as_deref(), cli.trust)?;
    let Some(command) = cli.command else {
        let is_for_a_person =
            terminal::is_attended() && io::stdout().is_terminal() && !cli.run.json;
        return if is_for_a_person {
            interactive::run(place, &cli.run).await
        } else {
            headless::run(place, &cli.run).await
        };
    };
    match command {
        Command::Run(args) => return headless::run(place, &args).await,
        Command::Acp(terms) => editor::run(&place, cli.trust, *terms).await?,
        Command::Completions { .. } => unreachable!("it needs no place"),
        Command::Eval(args) => commands::eval::run(&place, *args).await?,
        Command::Undo { yes, redo } => commands::undo::undo(&place, yes, redo)?,
        Command::Apply { id, yes } => commands::undo::apply(&place, id.as_deref(), yes)?,
        Command::Config(command) => commands::config::run(&place, command)?,
        Command::Login { provider, remove } => commands::login::run(&place, &provider, remove)?,
        Command::Models { provider } => commands::models::run(&place, provider.as_deref()).await?,
        Command::Trust { command } => commands::trust::run(&place, command)?,
        Command::Check { choice } => commands::check::run(&place, choice)?,
        Command::Doctor => commands::doctor::run(&place).await?,
        Command::Session(command) => commands::session::run(&place, command)?,
        Command::Mcp(command) => commands::mcp::run(&place, command)?,
        Command::Memory(command) => commands::memory::run(&place, command).await?,
        Command::Plugin(command) => commands::plugin::run(&place, command).await?,
    }
    Ok(Exit::Completed)
}
