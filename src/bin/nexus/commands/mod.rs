//! The commands of `nexus`, a file for each.

mod answer;
mod ask;
mod attach;
mod close;
mod complete;
mod dialogs;
mod diff;
mod doctor;
mod explain;
mod history;
mod init;
mod jump;
mod keep;
mod kill;
mod label;
mod learn;
mod log;
mod ls;
mod ls_closed;
mod manuals;
mod mcp;
mod output;
mod queue;
mod read;
mod record;
mod replay;
mod restore;
mod run;
mod setup;
mod skill;
mod spawn;
mod status;
mod tasks;
mod top;
mod wait;
mod watch;

use crate::{
    assistant,
    cli::{allow_many_files, duration, exit, exit::Exit, finish, hosts, parse, print, send},
    client, internals,
};
use anyhow::Result;
use clap::{Parser, Subcommand};
use std::process::ExitCode;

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
    Log(log::Args),
    Dialogs(dialogs::Args),
    Answer(answer::Args),
    Queue(queue::Args),
    Spawn(spawn::Args),
    Diff(diff::Args),
    Close(close::Args),
    Attach(attach::Args),
    Keep(keep::Args),
    Restore(restore::Args),
    Run(run::Args),
    Tasks(tasks::Args),
    Output(output::Args),
    /// End tasks or windowless terminals, and all that they have started: SIGTERM, and after 5 s SIGKILL
    Kill(kill::Kill),
    /// Stop tasks and their clocks
    Pause(kill::Tasks),
    /// Let paused tasks go on
    Resume(kill::Tasks),
    Name(label::Name),
    Tag(label::Tag),
    /// Leave terminals out of broadcasts, globs and tags
    Mute(label::Which),
    /// Let broadcasts reach terminals again
    Unmute(label::Which),
    Explain(explain::Args),
    Learn(learn::Args),
    Record(record::Args),
    Replay(replay::Args),
    History(history::Args),
    Ask(ask::Args),
    Mcp(mcp::Args),
    Skill(skill::Args),
    Setup(setup::Args),
    Init(init::Args),
    /// Check the set-up, and say how to mend what is wrong
    Doctor,
    Completions(manuals::Completions),
    Man(manuals::Man),
    /// The answer to a Tab
    #[command(hide = true)]
    Complete(complete::Args),
    /// The far end of --host
    #[command(hide = true)]
    Bridge,
    /// The process behind `spawn` and `run`
    #[command(hide = true, name = internals::SUPERVISE_COMMAND)]
    Supervise,
    /// The assistant's chat, which a proxy starts
    #[command(hide = true, name = internals::CHAT_COMMAND)]
    Chat,
    /// The assistant's suggestions, which a proxy asks for
    #[command(hide = true, name = internals::SUGGEST_COMMAND)]
    Suggest,
}

pub fn main() -> ExitCode {
    finish("nexus", parse::<Nexus>().and_then(|nexus| dispatch(nexus.command)))
}

fn dispatch(command: Command) -> Result<Exit> {
    // A program that we start gets the limits of our caller.
    if !matches!(command, Command::Spawn(_) | Command::Restore(_) | Command::Run(_) | Command::Supervise) {
        allow_many_files();
    }
    match command {
        Command::Ls(args) => ls::run(&args),
        Command::Top(args) => top::run(&args),
        Command::Watch(args) => watch::run(&args),
        Command::Status(args) => status::run(&args),
        Command::Jump(args) => jump::run(&args),
        Command::Bridge => {
            client::serve_bridge();
            Ok(Exit::Done)
        }
        Command::Supervise => internals::supervise().map(|()| Exit::Done),
        Command::Spawn(args) => spawn::run(args),
        Command::Attach(args) => attach::run(&args),
        Command::Keep(args) => keep::run(&args),
        Command::Restore(args) => restore::run(&args),
        Command::Run(args) => run::run(args),
        Command::Tasks(args) => tasks::run(&args),
        Command::Kill(args) => kill::kill(&args),
        Command::Pause(args) => kill::pause(&args),
        Command::Resume(args) => kill::resume(&args),
        Command::Send(args) => send::run(&args),
        Command::Wait(args) => wait::run(&args),
        Command::Read(args) => read::run(&args),
        Command::Log(args) => log::run(&args),
        Command::Output(args) => output::run(&args),
        Command::Answer(args) => answer::run(&args),
        Command::Queue(args) => queue::run(&args),
        Command::Name(args) => label::name(&args),
        Command::Tag(args) => label::tag(&args),
        Command::Mute(which) => label::mute(&which, true),
        Command::Unmute(which) => label::mute(&which, false),
        Command::Explain(args) => explain::run(&args),
        Command::Learn(args) => learn::run(&args),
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
        Command::Close(args) => close::run(&args),
        Command::Dialogs(args) => dialogs::run(&args),
        Command::Diff(args) => diff::run(&args),
        Command::Setup(args) => setup::run(&args),
        Command::Skill(_) => Ok(skill::run()),
        Command::Doctor => Ok(doctor::run()),
        Command::Completions(args) => Ok(manuals::completions(&args)),
        Command::Complete(args) => Ok(complete::run(&args)),
        Command::Man(args) => manuals::man(&args),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_argument_definitions_are_consistent() {
        <super::Nexus as clap::CommandFactory>::command().debug_assert();
    }
}
