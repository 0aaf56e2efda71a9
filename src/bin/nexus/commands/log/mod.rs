//! `nexus log`.

mod markdown;
mod printer;
mod scope;

use super::{duration, exit::Exit, print};
use crate::{
    cli::{completion, targets::TargetOptions},
    client::{
        goal::Match,
        in_parallel,
        log::{LogQuery, LogUpdate},
        machine::Machine,
        stop::Stop,
    },
    protocol::{
        log::{Entry, EntryKind, EntryOutcome},
        text::printable,
    },
};
use anyhow::Result;
use printer::{Format, Printer};
use scope::Scope;
use std::{sync::mpsc, thread, time::Duration};

const USUAL_LIMIT: usize = 20;
/// This many updates may wait for a reader that is slow.
const BACKLOG: usize = 256;

/// Show what each agent was asked, by whom, and how that ended
///
/// The log also has the commands that nexus sent, held text that was dropped, and each closing.
#[derive(clap::Args)]
pub struct Args {
    /// Names, globs, @tags or ids, also of terminals that have closed [default: all]
    #[arg(value_name = "TARGET", value_delimiter = ',', add = completion::open_and_closed_terminals())]
    targets: Vec<String>,
    /// Only what has ended in the last D, such as 2h or 3d
    #[arg(long, value_name = "D", value_parser = duration)]
    since: Option<Duration>,
    /// Only the last N [default: 20; all with --since, or with --json alone]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    /// Only entries of this type; repeatable, or with commas
    #[arg(long = "type", value_name = "T", value_delimiter = ',', ignore_case = true)]
    kinds: Vec<EntryKind>,
    /// Only entries that ended so; repeatable, or with commas
    #[arg(long = "outcome", value_name = "O", value_delimiter = ',', ignore_case = true)]
    outcomes: Vec<EntryOutcome>,
    /// Only entries whose prompt, reply or dialogs match this
    #[arg(long, value_name = "REGEX")]
    grep: Option<Match>,
    /// Print whole prompts, replies and dialogs, as Markdown
    #[arg(long, conflicts_with = "json")]
    full: bool,
    /// Then print each entry as it ends, until Ctrl-C
    #[arg(long, short)]
    follow: bool,
    /// Print a JSON array; with --follow, an object a line
    #[arg(long)]
    json: bool,
    /// Remove the entries of these terminals, or all entries
    #[arg(long, conflicts_with_all = ["since", "limit", "kinds", "outcomes", "grep", "full", "follow", "json"])]
    clear: bool,
    #[command(flatten)]
    options: TargetOptions,
}

impl Args {
    fn query(&self, scope: &Scope) -> LogQuery {
        let wants_all = self.since.is_some() || self.json && !self.follow;
        LogQuery {
            targets: scope.words.clone(),
            since: self.since,
            kinds: self.kinds.clone(),
            outcomes: self.outcomes.clone(),
            grep: self.grep.clone(),
            id: None,
            limit: self.limit.or((!wants_all).then_some(USUAL_LIMIT)),
            follow: self.follow,
        }
    }

    fn format(&self) -> Format {
        match (self.json, self.follow, self.full) {
            (true, true, _) => Format::JsonLines,
            (true, false, _) => Format::JsonArray,
            (false, _, true) => Format::Markdown,
            (false, _, false) => Format::Rows,
        }
    }

    fn is_filtered(&self, scope: &Scope) -> bool {
        let lists_are_empty = scope.words.is_empty() && self.kinds.is_empty() && self.outcomes.is_empty();
        !lists_are_empty || self.since.is_some() || self.grep.is_some() || self.limit == Some(0)
    }
}

pub fn run(args: &Args) -> Result<Exit> {
    let asked = args.options.hosts.machines(&print::load_config());
    let scope = Scope::new(&args.options.with_words(&args.targets), &asked)?;
    let machines = &scope.machines;
    if scope.is_empty {
        Printer::new(args.format(), Vec::new()).finish();
        if !args.json {
            print::note("no open terminal matches");
        }
        return Ok(Exit::of_count(machines.len(), asked.len()));
    }
    if args.clear {
        return Ok(Exit::of_count(clear(machines, &scope.words), asked.len()));
    }
    let remote_hosts = machines.iter().filter_map(Machine::host).map(Into::into).collect();
    let mut reading = Reading {
        machines,
        query: args.query(&scope),
        printer: Printer::new(args.format(), remote_hosts),
        behind: vec![true; machines.len()],
        gathered: Vec::new(),
        gaps: Vec::new(),
    };
    let failed = reading.run();
    if failed < machines.len() && reading.printer.finish() == 0 && !args.json {
        print::note(if args.is_filtered(&scope) {
            "nothing in the log matches"
        } else {
            "the log is empty; it gets each agent's turns, and the commands that nexus sends"
        });
    }
    Ok(Exit::of_count(machines.len() - failed, asked.len()))
}

enum MachineNews {
    Update(LogUpdate),
    Failed(anyhow::Error),
}

struct Reading<'a> {
    machines: &'a [Machine],
    query: LogQuery,
    printer: Printer,
    /// For each machine, whether it has yet to tell of all that it had at the start.
    behind: Vec<bool>,
    /// What several machines had at the start. It is put in order before it is printed.
    gathered: Vec<Entry>,
    /// They are printed after the entries, where they are seen.
    gaps: Vec<String>,
}

impl Reading<'_> {
    /// Returns how many machines have failed.
    fn run(&mut self) -> usize {
        let (sender, all_news) = mpsc::sync_channel(BACKLOG);
        for (index, machine) in self.machines.iter().cloned().enumerate() {
            let (sender, query) = (sender.clone(), self.query.clone());
            thread::spawn(move || {
                let tell = |news| drop(sender.send((index, news)));
                if let Err(error) = machine.read_log(&query, &Stop::default(), |it| tell(MachineNews::Update(it))) {
                    tell(MachineNews::Failed(error));
                }
            });
        }
        drop(sender);
        let mut failed = 0;
        for (index, news) in all_news {
            match news {
                MachineNews::Update(LogUpdate::Entry(entry)) => self.take(*entry),
                MachineNews::Update(LogUpdate::Gap(gap)) => self.gaps.push(about(&self.machines[index], &gap)),
                MachineNews::Update(LogUpdate::UpToDate) => self.catch_up(index),
                MachineNews::Failed(error) => {
                    failed += 1;
                    self.gaps.push(about(&self.machines[index], &format!("{error:#}")));
                    self.catch_up(index);
                }
            }
        }
        failed
    }

    fn take(&mut self, entry: Entry) {
        if self.machines.len() > 1 && self.behind.contains(&true) {
            self.gathered.push(entry);
        } else {
            self.printer.add(entry);
        }
    }

    fn catch_up(&mut self, machine: usize) {
        self.behind[machine] = false;
        if self.behind.contains(&true) {
            return;
        }
        let mut gathered = std::mem::take(&mut self.gathered);
        gathered.sort_by_cached_key(|entry| (entry.began(), entry.id.clone()));
        // Two machines may share a home folder, and two names may mean one machine.
        gathered.dedup_by(|one, other| one.id == other.id);
        let excess = self.query.limit.map_or(0, |limit| gathered.len().saturating_sub(limit));
        for entry in gathered.into_iter().skip(excess) {
            self.printer.add(entry);
        }
        self.printer.flush();
        for gap in self.gaps.drain(..) {
            print::note(gap);
        }
    }
}

fn about(machine: &Machine, words: &str) -> String {
    let host = machine.host().map_or(String::new(), |host| format!("{host}: "));
    printable(&format!("nexus: {host}{words}"))
}

/// Returns on how many machines it has done so.
fn clear(machines: &[Machine], targets: &[String]) -> usize {
    let mut done = 0;
    for (machine, result) in machines.iter().zip(in_parallel(machines, |_, machine| machine.clear_log(targets))) {
        let cleared = match result {
            Ok(cleared) => cleared,
            Err(error) => {
                print::note(about(machine, &format!("{error:#}")));
                continue;
            }
        };
        if cleared.removed == 0 && !targets.is_empty() {
            print::note(about(machine, &format!("the log has no entry of {}", targets.join(", "))));
        } else {
            done += 1;
            let host = machine.host().map_or(String::new(), |host| format!("{host}: "));
            let noun = if cleared.removed == 1 { "entry" } else { "entries" };
            print::line(format_args!("{host}removed {} {noun}", cleared.removed));
        }
        if cleared.later > 0 {
            print::note(about(machine, &format!("kept {} of a later version, which can clear them", cleared.later)));
        }
    }
    done
}
