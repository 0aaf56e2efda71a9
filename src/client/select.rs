//! Which terminals a command means.

use super::{
    fleet::{Fleet, Member},
    machine::Peer,
};
use crate::{
    hooks::var,
    protocol::state::{Kind, SHORT_ID, Terminal},
    registry::{self, Registration},
    sys,
};
use anyhow::{Result, anyhow, bail};
use std::{env, io, os::fd::AsFd};

pub const NO_TERMINALS: &str =
    "no nexus terminals are open; run `nexus-shell` in one, or see `nexus init --help` to wrap them all";

#[derive(Debug, Default)]
pub struct Selector {
    pub to: Vec<String>,
    pub all: bool,
    pub agents: bool,
    pub shells: bool,
    pub kinds: Vec<Kind>,
    pub programs: Vec<String>,
    pub except: Vec<String>,
    /// The MCP server that is sending; the terminals that it opened count.
    pub owner: Option<String>,
}

#[derive(Clone)]
pub struct Target {
    pub peer: Peer,
    /// It was named by its name or id.
    pub exact: bool,
    /// It was asked for in a way that means its shell too.
    pub for_shell: bool,
}

impl Target {
    pub fn named(peer: Peer) -> Self {
        Self { peer, exact: true, for_shell: true }
    }
}

/// Every live terminal of this machine; an error if there is none.
pub fn terminals() -> Result<Vec<Registration>> {
    let entries = registry::list()?;
    if entries.is_empty() {
        bail!(NO_TERMINALS);
    }
    Ok(entries)
}

/// The terminal that we run in, by its tty, by `$NEXUS_ID` and by our ancestors. Some programs strip the environment,
/// some have no tty, and `$NEXUS_ID` may be inherited from another.
fn own_candidates() -> Vec<Terminal> {
    let all: Vec<_> = registry::list().into_iter().flatten().map(|entry| entry.terminal).collect();
    let ttys = [io::stdin().as_fd(), io::stdout().as_fd(), io::stderr().as_fd()].map(sys::tty::name);
    let by_tty = all.iter().find(|terminal| ttys.iter().flatten().any(|tty| *tty == terminal.tty));
    let by_id = env::var(var::ID).ok().and_then(|id| all.iter().find(|terminal| terminal.id == id));
    let mut ancestors =
        std::iter::successors(Some(std::process::id() as i32), |&pid| sys::parent_of(pid).filter(|&up| up > 1));
    let by_ancestry = ancestors.find_map(|pid| all.iter().find(|terminal| terminal.pid == pid));
    [by_tty, by_id, by_ancestry].into_iter().flatten().cloned().collect()
}

pub fn own() -> Option<Terminal> {
    own_candidates().into_iter().next()
}

/// A test for any terminal that may be the one that we run in.
pub fn own_test() -> impl Fn(&Terminal) -> bool + Clone + Send + Sync + use<> {
    let candidates = own_candidates();
    move |terminal| candidates.iter().any(|own| own.id == terminal.id)
}

fn is_group(word: &str) -> bool {
    word.starts_with('@') || word.contains(['*', '?', '['])
}

/// The terminals that one word of `--to` names.
fn matching<'a, T: AsRef<Terminal>>(word: &str, all: &'a [T]) -> Result<Vec<&'a T>> {
    let with = |test: &dyn Fn(&Terminal) -> bool| all.iter().filter(|one| test(one.as_ref())).collect::<Vec<_>>();
    if let Some(tag) = word.strip_prefix('@') {
        return Ok(with(&|terminal| terminal.tags.iter().any(|own| own == tag)));
    }
    if is_group(word) {
        let pattern =
            glob::Pattern::new(word).map_err(|error| anyhow!("`{word}` is not a valid glob: {}", error.msg))?;
        return Ok(with(&|terminal| pattern.matches(&terminal.name)));
    }
    let tests: [&dyn Fn(&Terminal) -> bool; 3] = [
        &|terminal| terminal.name == word || terminal.task.as_deref() == Some(word),
        &|terminal| word.strip_prefix(&terminal.host).and_then(|rest| rest.strip_prefix(':')) == Some(&terminal.name),
        &|terminal| word.len() >= SHORT_ID && terminal.id.starts_with(word),
    ];
    Ok(tests.into_iter().map(with).find(|found| !found.is_empty()).unwrap_or_default())
}

/// Like [`matching`], but a word that names nothing, or a name that several terminals of a machine have, is an error.
pub fn named<'a, T: AsRef<Terminal>>(word: &str, all: &'a [T]) -> Result<Vec<&'a T>> {
    let found = matching(word, all)?;
    let hosts: Vec<_> = found.iter().map(|one| &one.as_ref().host).collect();
    if !is_group(word) && (1..hosts.len()).any(|at| hosts[..at].contains(&hosts[at])) {
        let ids: Vec<_> = found.iter().map(|one| one.as_ref().short_id()).collect();
        bail!("`{word}` is ambiguous: {} terminals have that name; use one of the ids {}", ids.len(), ids.join(", "));
    }
    if all.is_empty() {
        bail!(NO_TERMINALS);
    }
    if found.is_empty() {
        let mut names = all.iter().map(|one| one.as_ref().name.as_str()).filter(|name| name.len() > 2);
        let near = names.find(|name| strsim::damerau_levenshtein(name, word) <= 1 + word.len() / 6);
        let hint = near.map_or("`nexus ls` lists them".into(), |name| format!("did you mean `{name}`?"));
        bail!("no terminal {} `{word}`; {hint}", if is_group(word) { "matches" } else { "is named" });
    }
    Ok(found)
}

/// The one terminal that a word names.
pub fn one_of<'a, T: AsRef<Terminal>>(word: &str, all: &'a [T]) -> Result<&'a T> {
    match named(word, all)?[..] {
        [only] => Ok(only),
        ref several => {
            bail!(
                "`{word}` matches {} terminals, and this command takes one; use a name from `nexus ls`",
                several.len()
            )
        }
    }
}

/// The one terminal of this machine that a word names.
pub fn one(word: &str) -> Result<Registration> {
    one_of(word, &terminals()?).cloned()
}

/// The terminals that these words name, each once.
pub fn several(words: &[String], entries: &[Registration]) -> Result<Vec<Registration>> {
    let found = words.iter().map(|word| named(word, entries)).collect::<Result<Vec<_>>>()?.concat();
    Ok(entries.iter().filter(|entry| is_among(*entry, &found)).cloned().collect())
}

fn is_among<T: AsRef<Terminal>>(one: &T, some: &[&T]) -> bool {
    some.iter().any(|other| other.as_ref().id == one.as_ref().id)
}

impl Fleet {
    /// Like [`named`], but while a machine is down, a word that names nothing may mean a terminal there.
    fn named(&self, word: &str) -> Result<Vec<&Member>> {
        let may_be_down = !self.down.is_empty() && matching(word, &self.members)?.is_empty();
        if may_be_down { Ok(Vec::new()) } else { named(word, &self.members) }
    }

    /// The terminals that these words name, each once.
    pub fn several(&self, words: &[String]) -> Result<Vec<Peer>> {
        let found = words.iter().map(|word| self.named(word)).collect::<Result<Vec<_>>>()?.concat();
        Ok(self.members.iter().filter(|member| is_among(*member, &found)).map(|member| member.peer.clone()).collect())
    }
}

impl Selector {
    fn broadcasts_to(&self, kind: Kind) -> bool {
        let is_shell = matches!(kind, Kind::Shell | Kind::Program);
        self.all && kind != Kind::Remote
            || self.agents && kind == Kind::Agent
            || self.shells && is_shell
            || self.kinds.contains(&kind)
    }

    /// Finding no terminal is an error, unless a machine is down.
    pub fn select(&self, fleet: &Fleet) -> Result<Vec<Target>> {
        let all = &fleet.members;
        if all.is_empty() && fleet.down.is_empty() {
            bail!(NO_TERMINALS);
        }
        let words = self.to.iter().map(|word| Ok((!is_group(word), fleet.named(word)?))).collect::<Result<Vec<_>>>()?;
        // A mistyped name here would send to the very terminal that was to be spared.
        let spared =
            |word: &String| if is_group(word) || all.is_empty() { matching(word, all) } else { named(word, all) };
        let excepted = self.except.iter().map(spared).collect::<Result<Vec<_>>>()?.concat();
        let is_own = own_test();

        let (mut targets, mut left_out) = (Vec::new(), Vec::new());
        for member in all {
            let terminal = &member.peer.terminal;
            let exact = words.iter().any(|(exact, found)| *exact && is_among(member, found));
            let wanted =
                self.broadcasts_to(terminal.status.kind) || words.iter().any(|(_, found)| is_among(member, found));
            let fits = (self.programs.is_empty() || self.programs.contains(&terminal.status.program))
                && member.inside
                && !is_among(member, &excepted);
            let objection = match () {
                _ if exact => None,
                _ if is_own(terminal) => Some("this one".into()),
                _ if self.owner.is_some()
                    && self.owner == terminal.owner
                    && terminal.task.is_none()
                    && !terminal.muted =>
                {
                    None
                }
                _ => terminal.kept_from_broadcasts().map(|why| format!("{} ({why})", member.peer.label())),
            };
            match objection {
                _ if !wanted || !fits => {}
                Some(objection) => left_out.push(objection),
                None => {
                    let for_shell = exact || self.shells || self.kinds.contains(&Kind::Shell);
                    targets.push(Target { peer: member.peer.clone(), exact, for_shell });
                }
            }
        }
        match (targets.is_empty() && fleet.down.is_empty(), left_out.is_empty()) {
            (false, _) => Ok(targets),
            (true, true) => bail!("no terminal matches; `nexus ls` shows what each is running"),
            (true, false) => {
                bail!("no terminal matches but {}; open another, or name one with --to", left_out.join(", "))
            }
        }
    }
}
