//! `nexus watch`.

use super::{exit::Exit, print};
use crate::{
    cli::{
        clock,
        targets::{self, Reach, Targets},
    },
    client::{
        fleet::{self, ChangeKind, Fleet, Folders, News},
        machine::Machine,
        peer::Peer,
        select::{self, Selector},
    },
    protocol::{state::Terminal, text::printable},
};
use anyhow::{Result, bail};
use serde::Serialize;
use std::{
    collections::{HashMap, HashSet},
    sync::mpsc,
    time::SystemTime,
};

/// Print every terminal, and then each change, until Ctrl-C
///
/// With targets it prints the terminals that match at the time, and the change by which one stops matching.
#[derive(clap::Args)]
pub struct Args {
    /// Print a JSON object a line: those of `nexus ls`, with an "event"
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    targets: Targets,
}

#[derive(Serialize)]
struct ChangeObject<'a> {
    event: ChangeKind,
    #[serde(flatten)]
    terminal: &'a Terminal,
}

/// Judges terminals one by one, as they open and change.
struct Sieve {
    selector: Selector,
    folders: Folders,
    /// By terminal id: the directory that was last judged, and whether it is in the folders.
    places: HashMap<String, (String, bool)>,
    /// The ids of those that matched when they were last heard of.
    matching: HashSet<String>,
}

impl Sieve {
    /// A name must exist now. A glob or a tag may be for terminals to come.
    fn new(targets: &Targets, machines: &[Machine]) -> Result<Self> {
        let mut selector = targets.selector(Reach::Listing);
        let folders = targets.options.folders();
        if !selector.to.is_empty() || targets.options.filters() {
            let fleet = Fleet::survey(machines, &folders)?;
            targets::resolve_aliases(&mut selector, &fleet, machines)?;
            for word in selector.to.iter().chain(&selector.except) {
                if fleet.lacks(word) && fleet.down.is_empty() {
                    select::named(word, &fleet.members)?;
                }
                select::matching(word, &fleet.members)?;
            }
        }
        Ok(Self { selector, folders, places: HashMap::new(), matching: HashSet::new() })
    }

    fn passes(&mut self, event: ChangeKind, peer: &Peer) -> bool {
        let id = &peer.terminal.id;
        let has_matched = self.matching.remove(id);
        if event == ChangeKind::Closed {
            self.places.remove(id);
            return has_matched;
        }
        let matches = self.selector.admits(&peer.terminal) && self.is_inside(peer);
        if matches {
            self.matching.insert(id.clone());
        }
        matches || has_matched
    }

    /// Only its own machine can tell, so that is asked after each change of directory.
    fn is_inside(&mut self, Peer { machine, terminal }: &Peer) -> bool {
        if self.folders.cwd.is_none() && self.folders.repo.is_none() {
            return true;
        }
        if self.places.get(&terminal.id).is_none_or(|(cwd, _)| *cwd != terminal.cwd) {
            for member in fleet::list(machine, &self.folders).unwrap_or_default() {
                self.places.insert(member.peer.terminal.id, (member.peer.terminal.cwd, member.inside));
            }
        }
        self.places.get(&terminal.id).is_some_and(|&(_, is_inside)| is_inside)
    }
}

pub fn run(args: &Args) -> Result<Exit> {
    let config = print::load_config();
    let machines = args.targets.options.hosts.machines(&config);
    let mut sieve = Sieve::new(&args.targets, &machines)?;
    let (sender, all_news) = mpsc::channel();
    fleet::watch(&machines, move |news| drop(sender.send(news)));
    let mut shown = HashMap::new();
    for news in all_news {
        if matches!(&news, News::Terminal { event, peer, .. } if !sieve.passes(*event, peer)) {
            continue;
        }
        let time = clock::time_of_day(SystemTime::now());
        match news {
            News::Terminal { event, peer, .. } if args.json => {
                print::json(&ChangeObject { event, terminal: &peer.terminal })
            }
            News::Terminal { event, peer, .. } => {
                let terminal = &peer.terminal;
                let status = &terminal.status;
                let light = config.title.icons.of(status.state);
                let notes: String = terminal.queue_notes().map(|note| format!("; {note}")).collect();
                let text =
                    printable(&format!("{:<12}  {light} {:<8}  {}{notes}", peer.label(), status.word(), status.reason));
                // Other fields change more often than a person cares to read.
                let is_new = shown.insert(terminal.id.clone(), text.clone()).as_ref() != Some(&text);
                if event == ChangeKind::Closed {
                    shown.remove(&terminal.id);
                    print::line(format_args!("{time}  {event:<7}  {}", printable(&peer.label())));
                } else if is_new || event != ChangeKind::Changed {
                    print::line(format_args!("{time}  {event:<7}  {text}"));
                }
            }
            News::Down(machine, down) if machines.len() == 1 && machine.host().is_none() => bail!(down.reason),
            News::Down(_, down) if args.json => {
                let mut object = down.json();
                object["event"] = "unreachable".into();
                print::json(&object);
            }
            News::Down(_, down) => {
                print::line(printable(&format!("{time}  unreachable  {}  {}", down.host, down.reason)))
            }
            News::UpToDate(_) => {}
        }
    }
    Ok(Exit::Done)
}
