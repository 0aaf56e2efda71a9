//! The commands of `nexus`, a file for each.

mod answer;
mod ask;
mod attach;
mod doctor;
mod explain;
mod history;
mod init;
mod jump;
mod kill;
mod label;
mod ls;
mod manuals;
mod mcp;
mod output;
mod queue;
mod read;
mod record;
mod replay;
mod run;
mod spawn;
mod status;
mod tasks;
mod top;
mod wait;
mod watch;

use crate::{
    assistant,
    cli::{duration, exit, exit::Exit, finish, hosts, parse, print, send},
    proxy,
    tasks::Order,
};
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

pub fn main() -> ExitCode {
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

#[cfg(test)]
mod tests {
    #[test]
    fn the_argument_definitions_are_consistent() {
        <super::Nexus as clap::CommandFactory>::command().debug_assert();
    }
}
