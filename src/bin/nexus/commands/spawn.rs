//! `nexus spawn`.

use super::{
    attach, duration,
    exit::{Exit, Usage},
    print,
};
use crate::{
    cli::interruption::Interruption,
    client::{
        attach::{AttachOptions, DetachKey},
        goal::{Goal, Limit, TurnWait},
        in_parallel, own, payload,
        restore::TMUX_SESSION,
        spawn::{NewTerminal, Place},
        start::{Launch, MOST_AT_ONCE, Started, WorktreeWish},
        stop::Stop,
    },
    config,
    protocol::{
        state::{State, Terminal, check_label, check_size},
        text::printable,
        wire::{Delivery, FrontEnd, MAX_TEXT, Outcome, Payload},
    },
};
use anyhow::{Context, Result, bail};
use std::{
    ffi::OsString,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    time::Duration,
};

const EXAMPLES: &str = "\
Examples:
  nexus spawn --name reviewer --wait -- claude
  nexus spawn --name fix --count 3 --worktree --prompt \"Fix the login bug.\" -- claude";

/// Open terminals with no window, or in tmux, and print their names
///
/// Each is listed, read and sent to like any other, and outlives this one. `nexus attach` shows it; `nexus close` ends it.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A program and its arguments [default: your shell]
    #[arg(value_name = "COMMAND", trailing_var_arg = true)]
    command: Vec<OsString>,
    /// Its name [default: the next number; with --count or --worktree, the program's name and a number]
    #[arg(long, value_parser = check_label)]
    name: Option<String>,
    /// Open this many, named NAME-1 to NAME-N
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MOST_AT_ONCE as i64))]
    count: Option<u16>,
    /// Give each a new git worktree, on a branch named after it
    #[arg(long)]
    worktree: bool,
    /// The branch, tag or commit that worktrees start from [default: what is checked out]
    #[arg(long, value_name = "REF", requires = "worktree")]
    base: Option<String>,
    /// Send this to each once it is ready; it waits through a question at the start
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prompt: Option<OsString>,
    /// Read the prompt from a file; - is standard input
    #[arg(long, value_name = "F", conflicts_with = "prompt")]
    prompt_file: Option<PathBuf>,
    /// Give each a new tmux window
    #[arg(long, conflicts_with = "size")]
    tmux: bool,
    /// Show it here at once; of several, the first
    #[arg(long, conflicts_with = "json")]
    attach: bool,
    /// Tag it; repeatable
    #[arg(long, value_delimiter = ',', value_parser = |tag: &str| check_label(tag.trim_start_matches('@')))]
    tag: Vec<String>,
    /// Its size while nobody is attached
    #[arg(long, value_name = "COLSxROWS", default_value = "120x40", value_parser = size)]
    size: (u16, u16),
    /// Start it in this folder
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Return once it is ready, or has answered the prompt; or blocked, with exit code 5
    #[arg(long)]
    wait: bool,
    /// How long --wait waits
    #[arg(long, value_name = "D", default_value = "2m", value_parser = duration, requires = "wait")]
    timeout: Duration,
    /// Print its object, as `nexus ls --json` does; with --count, an array
    #[arg(long)]
    json: bool,
}

fn size(text: &str) -> Result<(u16, u16), String> {
    let sides = text.split_once(['x', 'X']).and_then(|(cols, rows)| cols.parse().ok().zip(rows.parse().ok()));
    check_size(sides.ok_or("write columns and rows, like 120x40")?)
}

impl Args {
    fn prompt(&self) -> Result<Option<Payload>> {
        let bytes = match (&self.prompt, &self.prompt_file) {
            (Some(text), _) => text.as_encoded_bytes().into(),
            (None, Some(path)) => read_prompt(path).with_context(|| format!("cannot read {}", path.display()))?,
            (None, None) => return Ok(None),
        };
        payload::text(&bytes, true, false).map(Some).map_err(|problem| Usage::error(format!("the prompt: {problem}")))
    }

    fn launch(&self) -> Result<Launch> {
        Ok(Launch {
            terminal: NewTerminal {
                command: self.command.clone(),
                name: self.name.clone(),
                tags: self.tag.clone(),
                size: self.size,
                cwd: self.cwd.clone(),
                owner: None,
            },
            count: self.count.map(Into::into),
            worktree: self.worktree.then(|| WorktreeWish { base: self.base.clone() }),
            prompt: self.prompt()?,
            prompt_wait: self.wait.then(|| TurnWait::up_to_a_dialog(self.limit())),
            place: if self.tmux { Place::Tmux } else { Place::NoWindow },
            author: own::author(FrontEnd::Cli),
        })
    }

    fn limit(&self) -> Limit {
        Limit { timeout: Some(self.timeout) }
    }
}

/// Reads enough to tell that it is too long, and no more: the source may be endless.
fn read_prompt(path: &Path) -> io::Result<Vec<u8>> {
    let source: Box<dyn Read> = if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    source.take(2 * MAX_TEXT as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn run(args: Args) -> Result<Exit> {
    let config = print::load_config();
    let launch = args.launch()?;
    if args.attach && !attach::is_on_terminal() {
        bail!("--attach needs a terminal; nothing was started");
    }
    let interruption = if args.worktree { Interruption::catch() } else { Interruption::default() };
    let results = launch.run(&config, &interruption.stop, &|news| print::note(printable(&format!("nexus: {news}"))));
    let results = results.unwrap_or_else(|error| vec![Err(error)]);
    let all = results.len();
    let started: Vec<_> = results.into_iter().filter_map(|result| result.inspect_err(tell_of_failure).ok()).collect();
    let (terminals, outcomes): (Vec<_>, Vec<_>) =
        in_parallel(&started, |_, one| wait(one, &args, &interruption.stop)).into_iter().unzip();
    interruption.die_if_caught(|| {
        for one in &started {
            print::note(printable(&format!("nexus: {} was started, and is still open", one.peer.label())));
        }
    });

    report(&terminals, &args);
    let mut deliveries = vec![Delivery::Failed; all - started.len()];
    for ((one, terminal), &outcome) in started.iter().zip(&terminals).zip(&outcomes) {
        deliveries.push(one.prompt.as_ref().map_or(Delivery::Submitted, |prompt| prompt.receipt.result));
        if let Some(remark) = remark(one, terminal, outcome) {
            print::note(printable(&format!("nexus: {}: {remark}", terminal.name)));
        }
    }
    if launch.prompt.is_some() && !args.attach && terminals.iter().any(|one| one.status.state == State::Blocked) {
        print::note("nexus: `nexus dialogs` shows the questions, and `nexus answer` answers them");
    }
    if args.tmux && !started.is_empty() && !args.attach && config::tmux_socket().is_none() {
        print::note(format_args!("nexus: `tmux attach -t {}` shows the windows", TMUX_SESSION));
    }
    if let Some(first) = started.first().filter(|_| args.attach) {
        let detach_key = DetachKey::parse(DetachKey::USUAL).map_err(anyhow::Error::msg)?;
        attach::show(&first.peer, &AttachOptions { detach_key, read_only: false })?;
    }
    Ok(Exit::of(&deliveries, &outcomes))
}

/// What a program or the set-up command printed keeps its lines.
fn tell_of_failure(error: &anyhow::Error) {
    print::note(format_args!("nexus: {}", print::harmless(format!("{error:#}").trim_end()).replace('\n', "\n  ")));
}

/// The terminal as it is after `--wait`, and how that has ended.
fn wait(started: &Started, args: &Args, stop: &Stop) -> (Terminal, Outcome) {
    let peer = &started.peer;
    match &started.prompt {
        Some(prompt) => {
            let outcome = prompt.waited.as_ref().and_then(|waited| waited.outcome);
            (peer.fresh().unwrap_or_else(|_| peer.clone()).terminal, outcome.unwrap_or(Outcome::Done))
        }
        None if args.wait => {
            let reached = peer.wait(&Goal::ready(), args.limit(), stop);
            (reached.terminal, reached.outcome)
        }
        None => (peer.terminal.clone(), Outcome::Done),
    }
}

fn report(terminals: &[Terminal], args: &Args) {
    match terminals {
        _ if args.json && args.count.is_some() => print::json(&terminals),
        [only] if args.json => print::json(only),
        _ => {
            for terminal in terminals {
                print::line(printable(&terminal.name));
            }
        }
    }
}

fn remark(started: &Started, terminal: &Terminal, outcome: Outcome) -> Option<String> {
    let receipt = started.prompt.as_ref().map(|prompt| &prompt.receipt);
    match receipt {
        Some(receipt) if !receipt.result.succeeded() => {
            Some(format!("the prompt: {}: {}", receipt.result.name(), receipt.reason))
        }
        _ if outcome != Outcome::Done => Some(format!("{} ({})", outcome.name(), terminal.status.reason)),
        Some(receipt) if receipt.result == Delivery::Queued && terminal.queued > 0 => {
            Some(format!("holds the prompt until it is ready ({})", receipt.reason))
        }
        _ => None,
    }
}
