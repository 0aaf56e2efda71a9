//! The words and options that choose terminals, spelled alike in every command.

pub use crate::client::select::Reach;

use super::{
    completion,
    exit::{Exit, Usage},
    hosts::Hosts,
    print,
};
use crate::{
    client::{
        fleet::{Detail, Down, Fleet, Folders},
        goal::Until,
        machine::Machine,
        own,
        peer::Peer,
        select::{self, AliasMatch, SelectError, Selector, Target},
    },
    protocol::{state::Kind, text::printable},
};
use anyhow::{Context, Result, bail};
use std::path::PathBuf;

/// Bare words, and the options.
#[derive(Clone, clap::Args)]
pub struct Targets {
    /// Names, globs, @tags, 8 or more characters of an id, or the folder or branch of a terminal with no name
    #[arg(value_name = "TARGET", value_delimiter = ',', add = completion::terminals())]
    targets: Vec<String>,
    #[command(flatten)]
    pub options: TargetOptions,
}

/// The options alone, for a command whose bare words mean something else.
#[derive(Clone, Default, clap::Args)]
pub struct TargetOptions {
    /// A name, a glob, an @tag, 8 or more characters of an id, a folder or a branch; repeatable, or with commas
    #[arg(long, value_name = "T", value_delimiter = ',', help_heading = "Targets", add = completion::terminals())]
    to: Vec<String>,
    /// Every terminal; what types, waits or ends leaves out this one, muted ones and remote ones
    #[arg(long, help_heading = "Targets")]
    all: bool,
    /// Every AI CLI
    #[arg(long, help_heading = "Targets")]
    agents: bool,
    /// Every shell, also one that is running an ordinary program
    #[arg(long, help_heading = "Targets")]
    shells: bool,
    /// Every terminal of this kind: shell, agent, repl, remote or program
    #[arg(long, value_name = "K", value_delimiter = ',', help_heading = "Targets")]
    #[arg(add = completion::words(&["shell", "agent", "repl", "remote", "program"]))]
    kind: Vec<Kind>,
    /// Only where this program is in the foreground
    #[arg(long, value_name = "NAME", value_delimiter = ',', help_heading = "Targets", add = completion::programs())]
    program: Vec<String>,
    /// Only those in this state now: idle, waiting, running, thinking, blocked or ready
    #[arg(long, value_name = "S", value_delimiter = ',', help_heading = "Targets", add = completion::states())]
    state: Vec<Until>,
    /// Only at or below this folder
    #[arg(long, value_name = "DIR", help_heading = "Targets")]
    cwd: Option<PathBuf>,
    /// Only in a worktree of this git repository
    #[arg(long, value_name = "DIR", help_heading = "Targets")]
    repo: Option<PathBuf>,
    /// Leave these out; written like --to
    #[arg(long, value_name = "T", value_delimiter = ',', help_heading = "Targets", add = completion::terminals())]
    except: Vec<String>,
    #[command(flatten)]
    pub hosts: Hosts,
}

/// The terminals that were chosen, and all that they were chosen from.
pub struct Chosen {
    /// In the order of `nexus ls`. Each says whether it was named exactly.
    pub targets: Vec<Target>,
    aliases: Vec<AliasMatch>,
    pub fleet: Fleet,
}

impl Chosen {
    /// For a command that has its own use for some of the words. A listing may come out empty.
    pub fn among(fleet: Fleet, machines: &[Machine], mut selector: Selector) -> Result<Self> {
        let aliases = resolve_aliases(&mut selector, &fleet, machines)?;
        let is_listing = selector.reach == Reach::Listing;
        let targets = match selector.select(&fleet) {
            Err(SelectError::NoneMatches) if is_listing => Vec::new(),
            Err(SelectError::NoTerminals) if is_listing && selector.to.is_empty() => Vec::new(),
            result => result?,
        };
        Ok(Self { targets, aliases, fleet })
    }

    pub fn peers(&self) -> Vec<Peer> {
        self.targets.iter().map(|target| target.peer.clone()).collect()
    }

    /// Whether this word means this terminal.
    pub fn has_found(&self, word: &str, peer: &Peer) -> bool {
        let is_it = |other: &Peer| other.terminal.id == peer.terminal.id;
        let by_name = select::matching(word, &self.fleet.members).unwrap_or_default();
        by_name.iter().any(|member| is_it(&member.peer))
            || self.aliases.iter().any(|found| found.alias.word == word && is_it(&found.peer))
    }

    pub fn down(&self) -> &[Down] {
        &self.fleet.down
    }

    /// The exit code when this many of the terminals were served. A machine that is down counts as one that was not.
    pub fn exit(&self, done: usize) -> Exit {
        Exit::of_count(done, self.targets.len() + self.fleet.down.len())
    }
}

impl Targets {
    /// The bare words, and those of `--to`.
    pub fn words(&self) -> Vec<String> {
        [&self.targets[..], &self.options.to].concat()
    }

    /// Whether anything chooses terminals. `--host` and `--except` alone do not.
    pub fn is_given(&self) -> bool {
        !self.words().is_empty() || self.options.broadcasts() || self.options.narrows()
    }

    /// Whether a single word is all that chooses.
    pub fn names_one(&self) -> bool {
        self.words().len() == 1 && !self.options.broadcasts()
    }

    /// For a command that needs a choice. Machines that are down are told of on standard error, and finding no terminal
    /// is an error unless there is such a machine.
    pub fn choose(&self, reach: Reach) -> Result<Chosen> {
        self.require()?;
        let chosen = self.choose_aloud(reach)?;
        if chosen.targets.is_empty() && chosen.down().is_empty() {
            let is_none_open = chosen.fleet.members.is_empty();
            return Err(if is_none_open { SelectError::NoTerminals } else { SelectError::NoneMatches }.into());
        }
        Ok(chosen)
    }

    /// For a command that acts on the caller's own terminal unless told otherwise.
    pub fn choose_or_own(&self, reach: Reach) -> Result<Chosen> {
        if self.is_given() || self.options.excepts() {
            return self.choose(reach);
        }
        let own = own::terminal().context("this is not a nexus terminal; say which one with --to NAME")?;
        self.options.with_words(&[own.id]).choose(reach)
    }

    pub fn require(&self) -> Result<()> {
        if self.is_given() {
            Ok(())
        } else {
            Err(Usage::error("say which terminals: --to NAME, --all, --agents or --shells"))
        }
    }

    /// For a command that looks at every terminal unless told otherwise. Machines that are down are told of on standard
    /// error. Options that let no terminal through are no error, but a word that names none is.
    pub fn choose_or_all(&self) -> Result<Chosen> {
        self.choose_aloud(Reach::Listing)
    }

    /// With no choice given, it takes all. Machines that are down are told of on standard error.
    pub fn choose_aloud(&self, reach: Reach) -> Result<Chosen> {
        let chosen = self.choose_on(&self.options.hosts.machines_by_config(), reach, Detail::Plain)?;
        print::down(chosen.down());
        Ok(chosen)
    }

    /// For a command that takes one terminal.
    pub fn one(&self, reach: Reach) -> Result<Target> {
        let mut targets = self.choose(reach)?.targets;
        if targets.len() > 1 {
            if let [word] = &self.words()[..] {
                return Err(SelectError::Several { word: word.clone(), count: targets.len() }.into());
            }
            let labels: Vec<_> = targets.iter().map(|target| target.peer.label()).collect();
            bail!("{} terminals match, and this command takes one; name one of {}", labels.len(), labels.join(", "));
        }
        Ok(targets.pop().ok_or(SelectError::NoneMatches)?)
    }

    /// For a command that words the machines that are down in its own way. With no choice given, it takes all.
    pub fn choose_on(&self, machines: &[Machine], reach: Reach, detail: Detail) -> Result<Chosen> {
        let fleet = Fleet::survey_in_detail(machines, &self.options.folders(), detail)?;
        Chosen::among(fleet, machines, self.selector(reach))
    }

    pub fn selector(&self, reach: Reach) -> Selector {
        let options = &self.options;
        let to = self.words();
        Selector {
            // A filter by itself narrows all terminals.
            all: options.all || to.is_empty() && !options.broadcasts(),
            to,
            agents: options.agents,
            shells: options.shells,
            kinds: options.kind.clone(),
            programs: options.program.clone(),
            states: options.state.clone(),
            except: options.except.clone(),
            reach,
            ..Selector::default()
        }
    }
}

impl TargetOptions {
    /// With the words that the command has found to be targets, which may be none.
    pub fn with_words(&self, words: &[String]) -> Targets {
        let targets = words.iter().flat_map(|word| word.split(',')).map(Into::into).collect();
        Targets { targets, options: self.clone() }
    }

    pub fn folders(&self) -> Folders {
        Folders { cwd: self.cwd.clone(), repo: self.repo.clone() }
    }

    /// Whether they choose every terminal.
    pub fn is_plain_all(&self) -> bool {
        self.all && !self.filters()
    }

    /// Whether any of them leaves out terminals that a word or `--all` would choose.
    pub fn filters(&self) -> bool {
        self.narrows() || self.excepts()
    }

    /// Closed terminals have no state, and only this machine's store is read.
    pub fn refuse_for_closed(&self) -> Result<()> {
        if self.hosts.is_given() || !self.state.is_empty() {
            return Err(Usage::error("--host and --state are for open terminals; leave them out"));
        }
        Ok(())
    }

    /// For a command that cannot reach another machine's terminals.
    pub fn refuse_hosts(&self) -> Result<()> {
        if self.hosts.is_given() {
            return Err(Usage::error("this command takes no --host; run it on that machine"));
        }
        Ok(())
    }

    fn excepts(&self) -> bool {
        !self.except.is_empty()
    }

    pub fn broadcasts(&self) -> bool {
        self.all || self.agents || self.shells || !self.kind.is_empty()
    }

    fn narrows(&self) -> bool {
        !self.program.is_empty() || !self.state.is_empty() || self.cwd.is_some() || self.repo.is_some()
    }
}

/// Lets words that name nothing mean a folder or a branch, and says on standard error which terminal each has found.
pub fn resolve_aliases(selector: &mut Selector, fleet: &Fleet, machines: &[Machine]) -> Result<Vec<AliasMatch>> {
    let aliases = selector.resolve_aliases(fleet, machines)?;
    for found in &aliases {
        print::note(printable(&format!("nexus: {found}")));
    }
    Ok(aliases)
}
