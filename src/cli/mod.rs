//! The command line: a file for each command.

mod answer;
mod ask;
mod attach;
mod doctor;
mod exit;
mod explain;
mod history;
mod hosts;
mod init;
mod jump;
mod kill;
mod label;
mod ls;
mod manuals;
mod mcp;
mod output;
mod print;
mod queue;
mod read;
mod record;
mod replay;
mod run;
mod send;
mod spawn;
mod status;
mod tasks;
mod top;
mod wait;
mod watch;

use crate::{assistant, protocol::text::printable, proxy, tasks::Order};
use anyhow::Result;
use clap::{
    Parser, Subcommand,
    error::{ContextKind, ErrorKind},
};
use exit::{Exit, Usage};
use std::{process::ExitCode, time::Duration};

/// See what every terminal is doing, and type into those that can take it
#[derive(Parser)]
#[command(name = "nexus", version, after_help = exit::HELP)]
struct Nexus {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(alias = "list")]
    Ls(ls::Args),
    Top(top::Args),
    Watch(watch::Args),
    Status(status::Args),
    Jump(jump::Args),
    Send(Box<send::Args>),
    Wait(wait::Args),
    Read(read::Args),
    Answer(answer::Args),
    Queue(queue::Args),
    Spawn(spawn::Args),
    Attach(attach::Args),
    Run(run::Args),
    Tasks(tasks::Args),
    Output(output::Args),
    /// End tasks or windowless terminals, and all that they have started: SIGTERM, and after 5 s SIGKILL
    Kill(kill::Args),
    /// Stop tasks and their clocks
    Pause(kill::Args),
    /// Let paused tasks go on
    Resume(kill::Args),
    Name(label::Name),
    Tag(label::Tag),
    /// Leave a terminal out of broadcasts, globs and tags
    Mute(label::Which),
    /// Let broadcasts reach a terminal again
    Unmute(label::Which),
    Explain(explain::Args),
    Record(record::Args),
    Replay(replay::Args),
    History(history::Args),
    Ask(ask::Args),
    Mcp(mcp::Args),
    Init(init::Args),
    /// Check the set-up, and say how to mend what is wrong
    Doctor,
    Completions(manuals::Completions),
    Man(manuals::Man),
    /// The far end of --host
    #[command(hide = true)]
    Bridge,
    /// The process behind `spawn` and `run`
    #[command(hide = true, name = crate::tasks::launch::COMMAND)]
    Supervise,
    /// The assistant's chat, which a proxy starts
    #[command(hide = true, name = proxy::chat::COMMAND)]
    Chat,
    /// The assistant's suggestions, which a proxy asks for
    #[command(hide = true, name = proxy::ghost::COMMAND)]
    Suggest,
}

impl Nexus {
    /// A program that we start gets the limits of our caller.
    fn set_limits(&self) {
        if !matches!(self.command, Command::Spawn(_) | Command::Run(_) | Command::Supervise) {
            crate::sys::allow_many_files();
        }
    }
}

pub fn nexus_main() -> ExitCode {
    finish(
        "nexus",
        parse::<Nexus>().inspect(Nexus::set_limits).and_then(|nexus| match nexus.command {
            Command::Ls(args) => ls::run(&args),
            Command::Top(args) => top::run(&args),
            Command::Watch(args) => watch::run(&args),
            Command::Status(args) => status::run(&args),
            Command::Jump(args) => jump::run(&args),
            Command::Bridge => {
                crate::client::bridge::serve();
                Ok(Exit::Done)
            }
            Command::Supervise => crate::tasks::supervise().map(|()| Exit::Done),
            Command::Spawn(args) => spawn::run(args),
            Command::Attach(args) => attach::run(&args),
            Command::Run(args) => run::run(args),
            Command::Tasks(args) => tasks::run(&args),
            Command::Kill(args) => kill::kill(&args),
            Command::Pause(args) => kill::order(&args, &Order::Pause, "Paused"),
            Command::Resume(args) => kill::order(&args, &Order::Resume, "Resumed"),
            Command::Send(args) => send::run(&args),
            Command::Wait(args) => wait::run(&args),
            Command::Read(args) => read::run(&args),
            Command::Output(args) => output::run(&args),
            Command::Answer(args) => answer::run(&args),
            Command::Queue(args) => queue::run(&args),
            Command::Name(args) => label::name(&args),
            Command::Tag(args) => label::tag(&args),
            Command::Mute(which) => label::mute(&which, true),
            Command::Unmute(which) => label::mute(&which, false),
            Command::Explain(args) => explain::run(&args),
            Command::Record(args) => record::run(&args),
            Command::Replay(args) => replay::run(&args),
            Command::History(args) => history::run(&args),
            Command::Ask(args) => ask::run(&args),
            Command::Chat => assistant::chat::run().map(|()| Exit::Done),
            Command::Suggest => {
                assistant::suggest::serve();
                Ok(Exit::Done)
            }
            Command::Mcp(args) => mcp::run(&args),
            Command::Init(args) => init::run(&args),
            Command::Doctor => Ok(doctor::run()),
            Command::Completions(args) => Ok(manuals::completions(&args)),
            Command::Man(args) => manuals::man(&args),
        }),
    )
}

pub fn send_main() -> ExitCode {
    crate::sys::allow_many_files();
    finish("nexus-send", parse::<send::Args>().and_then(|args| send::run(&args)))
}

fn parse<T: Parser>() -> Result<T> {
    T::try_parse().map_err(|error| {
        let sending =
            T::command().get_name() == "nexus-send" || std::env::args_os().nth(1).is_some_and(|word| word == "send");
        let unknown = error.get(ContextKind::InvalidArg).filter(|_| error.kind() == ErrorKind::UnknownArgument);
        // In `nexus-send --all ls -la` the option is part of the text.
        let Some(unknown) = unknown.filter(|_| sending) else { error.exit() };
        let guess =
            error.get(ContextKind::SuggestedArg).map_or(String::new(), |near| format!(" (did you mean `{near}`?)"));
        Usage::error(format!(
            "unknown option `{unknown}`{guess}; if it is part of the text, quote the text or put it after --"
        ))
    })
}

fn finish(program: &str, result: Result<Exit>) -> ExitCode {
    let exit = result.unwrap_or_else(|error| {
        print::note(format_args!("{program}: {}", printable(&format!("{error:#}"))));
        if error.is::<Usage>() { Exit::Usage } else { Exit::Nothing }
    });
    ExitCode::from(exit as u8)
}

/// `90s`, `2m`, `1h 30m`; a bare number is seconds.
fn duration(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let parsed = seconds.or_else(|| humantime::parse_duration(text).ok());
    parsed.filter(|span| span.as_secs() < 1 << 32).ok_or_else(|| "write a duration like 500ms, 30s or 2m".into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_argument_definitions_are_consistent() {
        <super::Nexus as clap::CommandFactory>::command().debug_assert();
    }
}
