//! `nexus ls`.

use super::{exit::Exit, ls_closed, print};
use crate::{
    cli::targets::{Chosen, Reach, Targets},
    client::{
        self,
        fleet::{Detail, Down, Fleet, Member},
        own,
        restore::{self, ClosedTerminal},
        select::SelectError,
    },
    config::Icons,
    protocol::text::{shorten, shorten_start, span},
};
use anyhow::Result;
use std::time::SystemTime;

const BRANCH_COLUMN: usize = 5;

/// List terminals and what they are doing
#[derive(clap::Args)]
pub struct Args {
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    /// List those that ended in the last 7 days with an agent, held text or a given name, for `nexus restore`
    #[arg(long, conflicts_with = "hosts")]
    closed: bool,
    #[command(flatten)]
    targets: Targets,
}

pub fn run(args: &Args) -> Result<Exit> {
    let config = print::load_config();
    if args.closed {
        return ls_closed::run(&args.targets, args.json);
    }
    let machines = args.targets.options.hosts.machines(&config);
    let Chosen { targets, fleet: Fleet { mut members, down }, .. } =
        args.targets.choose_on(&machines, Reach::Listing, Detail::Branches)?;
    let is_any_open = !members.is_empty();
    let own = own::terminal_among(&members).map(|terminal| terminal.id);
    members.retain(|member| targets.iter().any(|target| target.peer.terminal.id == member.peer.terminal.id));
    let exit = Exit::of_count(machines.len() - down.len(), machines.len());
    if args.json {
        let objects = members.iter().map(Member::json).chain(down.iter().map(|down| down.json().to_string()));
        print::line(format_args!("[{}]", objects.collect::<Vec<_>>().join(",\n ")));
        return Ok(exit);
    }
    print::problems(&client::catalog().problems);
    if !members.is_empty() {
        print_table(&members, own, config.title.icons);
    } else if is_any_open {
        print::note(SelectError::NoneMatches);
    } else if down.is_empty() {
        print::note(SelectError::NoTerminals);
        // After a reboot, this is where someone looks for their terminals.
        let is_lost = |closed: &ClosedTerminal| closed.cause.is_accident() && closed.is_from_here();
        if restore::closed().is_ok_and(|survey| survey.closed.iter().any(is_lost)) {
            print::note("some have died or lost their window; see `nexus ls --closed` and `nexus restore --all`");
        }
    }
    let absent = |down: &Down| vec![down.host.clone(), "unreachable".into(), down.reason.clone()];
    for line in print::table(&down.iter().map(absent).collect::<Vec<_>>(), None) {
        print::line(line);
    }
    Ok(exit)
}

fn print_table(members: &[Member], own: Option<String>, icons: Icons) {
    let has_turns = members.iter().any(|member| member.peer.terminal.last_turn.is_some());
    let last = if has_turns { "LAST TURN" } else { "" };
    let mut headings = vec!["NAME", "STATE", "FOR", "PROGRAM", "DIRECTORY", "BRANCH", "NOTES", last];
    let mut rows: Vec<_> =
        members.iter().map(|member| row(member, icons, own.as_ref() == Some(&member.peer.terminal.id))).collect();
    if members.iter().all(|member| member.branch.is_none()) {
        headings.remove(BRANCH_COLUMN);
        for row in &mut rows {
            row.remove(BRANCH_COLUMN);
        }
    }
    print::listing(&headings, rows);
}

fn row(Member { peer, branch, .. }: &Member, icons: Icons, is_own: bool) -> Vec<String> {
    let terminal = &peer.terminal;
    let status = &terminal.status;
    let mut notes: Vec<_> = terminal.notes().iter().map(ToString::to_string).collect();
    if is_own {
        notes.insert(0, "this terminal".into());
    }
    let state = format!("{} {}", icons.of(status.state), status.state);
    let age = span(terminal.age(SystemTime::now()));
    let folder = shorten_start(&peer.folder(), 36);
    let last_turn = terminal.last_turn.as_ref().map(|turn| shorten(&turn.summary(), 80)).unwrap_or_default();
    let branch = shorten(branch.as_deref().unwrap_or_default(), 28);
    vec![peer.label(), state, age, shorten(&status.program, 20), folder, branch, notes.join(", "), last_turn]
}
