//! `nexus setup`: shows each step, asks, and takes it.

mod block;
mod change;
pub mod files;
mod mcp;
pub mod places;
mod plan;
mod record;
pub mod shell;
mod undo;

use crate::{
    cli::{
        exit::{Exit, Usage},
        print,
    },
    internals::{Flavour, proxy_args::ShellArgs, real_shell},
    protocol::text::printable,
};
use anyhow::{Result, bail, ensure};
use mcp::McpClient;
use nix::unistd::geteuid;
use places::Places;
use plan::{Planner, Step};
use record::Record;
use std::{
    fs,
    io::{self, IsTerminal},
    os::unix::fs::MetadataExt,
};

const SHELLS: [Flavour; 3] = [Flavour::Bash, Flavour::Zsh, Flavour::Fish];
const DRY_RUN: &str = "This was a dry run: nothing has changed.";

/// Wrap every new terminal and install completions: shows each change, and asks first
///
/// It adds one block to the top of your rc file, and is safe to run again. It also offers lines for tmux, and the MCP
/// server to Claude Code and Codex, where those are installed.
#[derive(clap::Args)]
pub struct Args {
    /// The shells to set up [default: yours]
    #[arg(value_name = "SHELL")]
    shells: Vec<Flavour>,
    /// Ask nothing. tmux and MCP are then set up only with their own options
    #[arg(short, long)]
    yes: bool,
    /// Show the changes, and make none
    #[arg(short = 'n', long)]
    dry_run: bool,
    /// Also add the status bar, a popup and a jump key to tmux's configuration
    #[arg(long)]
    tmux: bool,
    /// Also add the MCP server to Claude Code and Codex
    #[arg(long)]
    mcp: bool,
    /// Take back all that setup has done, and keep your own edits
    #[arg(long, conflicts_with_all = ["shells", "tmux", "mcp"])]
    undo: bool,
}

/// Whether a step is taken when the user says no more than Enter or `--yes`.
#[derive(Clone, Copy, PartialEq)]
enum Wish {
    Wanted,
    Offered,
}

#[derive(Default)]
struct Tally {
    made: usize,
    failed: usize,
}

pub fn run(args: &Args) -> Result<Exit> {
    let places = Places::find()?;
    let is_others_home = fs::metadata(&places.home).is_ok_and(|home| home.uid() != 0);
    ensure!(!(geteuid().is_root() && is_others_home), "root would leave its files in your home; run this without sudo");
    let mut record = Record::load(places.record())?;
    if args.undo {
        return undo::run(&places, &record, args.dry_run);
    }

    let mut tally = Tally::default();
    for (step, wish) in steps(args, &Planner::new(places)?, &record)? {
        show(&step, wish, args);
        if step.changes.is_empty() || args.dry_run || !(args.yes || ask(wish)?) {
            continue;
        }
        // A file that cannot be changed is no reason to leave the others.
        let errors: Vec<_> = step.changes.iter().filter_map(|change| change.make(&mut record).err()).collect();
        for error in &errors {
            report(error);
        }
        if errors.is_empty() { tally.made += 1 } else { tally.failed += 1 }
    }
    say("");
    say(match tally {
        _ if args.dry_run => DRY_RUN,
        Tally { made: 0, failed: 0 } => "Nothing has changed.",
        Tally { failed: 0, .. } => {
            "Done. Open a new terminal and run `nexus ls`. `nexus setup --undo` takes this back."
        }
        _ => "Not all of this could be done. `nexus setup --undo` takes back what was.",
    });
    Ok(Exit::of_count(tally.made, tally.made + tally.failed))
}

fn steps(args: &Args, planner: &Planner, record: &Record) -> Result<Vec<(Step, Wish)>> {
    let mut shells: Vec<_> = SHELLS.into_iter().filter(|shell| args.shells.contains(shell)).collect();
    if shells.is_empty() {
        shells.push(own_shell()?);
    }
    let mut steps = Vec::new();
    for shell in shells {
        steps.push((planner.wrapping(shell), Wish::Wanted));
        steps.push((planner.completions(shell, record)?, Wish::Wanted));
    }

    let is_installed = |program| real_shell::locate(program).is_some();
    let wish = |is_named| if is_named { Wish::Wanted } else { Wish::Offered };
    if args.tmux || is_installed("tmux") {
        steps.push((planner.tmux(), wish(args.tmux)));
    }
    let clients: Vec<_> = McpClient::ALL.into_iter().filter(|client| is_installed(client.program())).collect();
    if args.mcp && clients.is_empty() {
        bail!("neither claude nor codex is on PATH; give another client the command `nexus mcp --max-wait 50s`");
    }
    steps.extend(clients.into_iter().map(|client| (planner.mcp(client, record), wish(args.mcp))));
    steps.retain(|&(_, wish)| wish == Wish::Wanted || !args.yes);
    Ok(steps)
}

fn own_shell() -> Result<Flavour> {
    let (args, config) = (ShellArgs::default(), print::load_config());
    let path = real_shell::candidates(&args, &config, |_| {}).next().map(|shell| shell.path).unwrap_or_default();
    Flavour::of(&path).ok_or_else(|| {
        Usage::error(format!(
            "your shell is {path}, and only bash, zsh and fish can be set up. Name one of them, \
             or have your terminal run nexus-shell"
        ))
    })
}

fn show(step: &Step, wish: Wish, args: &Args) {
    if step.changes.is_empty() {
        say(format!("✓ {}: set up already", step.title));
    } else {
        say("");
        say(format!("{}{}", step.title, if wish == Wish::Offered && args.dry_run { " (optional)" } else { "" }));
    }
    for change in &step.changes {
        change.show();
    }
    for note in &step.notes {
        say(format!("  {note}"));
    }
}

fn ask(wish: Wish) -> Result<bool> {
    loop {
        print::piece(if wish == Wish::Wanted { "Do this? [Y/n] " } else { "Do this? [y/N] " });
        let mut answer = String::new();
        let has_ended = io::stdin().read_line(&mut answer)? == 0;
        if has_ended || !io::stdin().is_terminal() {
            say("");
        }
        match answer.trim().to_lowercase().as_str() {
            "" if has_ended && wish == Wish::Wanted => bail!("no answer came; to make the changes unasked, use --yes"),
            "" => return Ok(wish == Wish::Wanted),
            "y" | "yes" => return Ok(true),
            "n" | "no" => return Ok(false),
            _ => {}
        }
    }
}

/// Paths are the user's text, and must not steer the terminal.
fn say(line: impl AsRef<str>) {
    print::line(printable(line.as_ref()));
}

fn report(error: &anyhow::Error) {
    print::note(format_args!("nexus: {}", printable(&format!("{error:#}"))));
}
