//! Which terminals a command means.

mod alias;
mod closed;

pub use alias::AliasMatch;

use super::{
    fleet::{Fleet, Member},
    goal::Until,
    own,
    peer::Peer,
};
use crate::protocol::state::{Exemption, Kind, SHORT_ID, Status, Terminal};
use std::{cell::LazyCell, slice};

/// Why words or options chose no terminal, as the command line words it.
#[derive(Debug, thiserror::Error)]
pub enum SelectError {
    #[error("no nexus terminals are open; run `nexus-shell` in one, or see `nexus init --help` to wrap them all")]
    NoTerminals,
    #[error("`{word}` is not a valid glob: {problem}")]
    BadGlob { word: String, problem: &'static str },
    #[error("`{word}` is ambiguous: {} terminals have that name; use one of the ids {}", ids.len(), ids.join(", "))]
    Ambiguous { word: String, ids: Vec<String> },
    #[error("{0}; `nexus ls` lists them")]
    Unknown(UnknownWord),
    #[error("{word}; did you mean `{near}`?")]
    Misspelt { word: UnknownWord, near: String },
    #[error("`{word}` matches {count} terminals, and this command takes one; use a name from `nexus ls`")]
    Several { word: String, count: usize },
    #[error("no terminal matches; `nexus ls` shows what each is running")]
    NoneMatches,
    /// Those that match are kept from broadcasts; each is named with the cause.
    #[error("no terminal matches but {}; open another, or name one with --to", left_out.join(", "))]
    AllLeftOut { left_out: Vec<String> },
}

/// A word that names no terminal.
#[derive(Debug, thiserror::Error)]
#[error("no terminal {} `{word}`", if is_group(word) { "matches" } else { "is named" })]
pub struct UnknownWord {
    word: String,
}

/// What a command does to terminals, which decides what it leaves out. A terminal that is named exactly never is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Reach {
    /// It only looks, and leaves out nothing.
    Listing,
    /// It changes a setting. It leaves out nothing either, but finding no terminal is an error.
    Setting,
    /// It waits, or ends what has no window. Options such as `--all` leave out the caller's own terminal, and those that
    /// are kept from broadcasts.
    Waiting,
    /// It types, or closes. Globs and tags leave those out as well.
    #[default]
    Typing,
}

/// How a terminal came to be wanted.
#[derive(Clone, Copy, PartialEq)]
enum WantedBy {
    Name,
    Alias,
    GlobOrTag,
    Option,
}

impl Reach {
    fn spares_own(self, wanted_by: WantedBy) -> bool {
        match wanted_by {
            WantedBy::Name => false,
            WantedBy::GlobOrTag => self == Self::Typing,
            WantedBy::Alias | WantedBy::Option => matches!(self, Self::Waiting | Self::Typing),
        }
    }

    fn spares_exempt(self, wanted_by: WantedBy) -> bool {
        match wanted_by {
            WantedBy::Name => false,
            WantedBy::Alias | WantedBy::GlobOrTag => self == Self::Typing,
            WantedBy::Option => matches!(self, Self::Waiting | Self::Typing),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Selector {
    pub to: Vec<String>,
    /// The ids of terminals that words have found by their folder or branch.
    pub by_alias: Vec<String>,
    pub all: bool,
    pub agents: bool,
    pub shells: bool,
    pub kinds: Vec<Kind>,
    pub programs: Vec<String>,
    pub states: Vec<Until>,
    pub except: Vec<String>,
    pub reach: Reach,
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

/// Whether a word is a tag or a glob.
pub fn is_group(word: &str) -> bool {
    word.starts_with('@') || word.contains(['*', '?', '['])
}

/// The terminals that one word of `--to` names.
pub fn matching<'a, T: AsRef<Terminal>>(word: &str, all: &'a [T]) -> Result<Vec<&'a T>, SelectError> {
    let with = |test: &dyn Fn(&Terminal) -> bool| all.iter().filter(|one| test(one.as_ref())).collect::<Vec<_>>();
    if let Some(tag) = word.strip_prefix('@') {
        return Ok(with(&|terminal| terminal.tags.iter().any(|own| own == tag)));
    }
    if is_group(word) {
        let pattern =
            glob::Pattern::new(word).map_err(|error| SelectError::BadGlob { word: word.into(), problem: error.msg })?;
        return Ok(with(&|terminal| pattern.matches(&terminal.name)));
    }
    // A name, then `host:name`, then the start of an id: the first way that finds any counts.
    let tests: [&dyn Fn(&Terminal) -> bool; 3] = [
        &|terminal| terminal.name == word || terminal.task.as_deref() == Some(word),
        &|terminal| word.strip_prefix(&terminal.host).and_then(|rest| rest.strip_prefix(':')) == Some(&terminal.name),
        &|terminal| word.len() >= SHORT_ID && terminal.id.starts_with(word),
    ];
    Ok(tests.into_iter().map(with).find(|found| !found.is_empty()).unwrap_or_default())
}

/// Like [`matching`], but a word that names nothing, or a name that several terminals of a machine have, is an error.
pub fn named<'a, T: AsRef<Terminal>>(word: &str, all: &'a [T]) -> Result<Vec<&'a T>, SelectError> {
    let found = matching(word, all)?;
    let hosts: Vec<_> = found.iter().map(|one| &one.as_ref().host).collect();
    let two_share_a_host = (1..hosts.len()).any(|at| hosts[..at].contains(&hosts[at]));
    if !is_group(word) && two_share_a_host {
        let ids = found.iter().map(|one| one.as_ref().short_id().into()).collect();
        return Err(SelectError::Ambiguous { word: word.into(), ids });
    }
    if all.is_empty() {
        return Err(SelectError::NoTerminals);
    }
    if found.is_empty() {
        return Err(unknown(word, all));
    }
    Ok(found)
}

fn unknown<T: AsRef<Terminal>>(word: &str, all: &[T]) -> SelectError {
    // Any short word is near a name of one or two characters.
    let mut names = all.iter().map(|one| one.as_ref().name.as_str()).filter(|name| name.len() > 2);
    let near = names.find(|name| strsim::damerau_levenshtein(name, word) <= 1 + word.len() / 6);
    let word = UnknownWord { word: word.into() };
    match near {
        Some(near) => SelectError::Misspelt { word, near: near.into() },
        None => SelectError::Unknown(word),
    }
}

/// The one terminal that a word names.
pub fn one_of<'a, T: AsRef<Terminal>>(word: &str, all: &'a [T]) -> Result<&'a T, SelectError> {
    let found = named(word, all)?;
    match found[..] {
        [only] => Ok(only),
        _ => Err(SelectError::Several { word: word.into(), count: found.len() }),
    }
}

/// All that `look_up` finds for any of the words.
fn all_named<'w, 'a, T>(
    words: impl IntoIterator<Item = &'w String>,
    look_up: impl Fn(&str) -> Result<Vec<&'a T>, SelectError>,
) -> Result<Vec<&'a T>, SelectError> {
    let mut found = Vec::new();
    for word in words {
        found.extend(look_up(word)?);
    }
    Ok(found)
}

fn is_among<T: AsRef<Terminal>>(one: &T, some: &[&T]) -> bool {
    some.iter().any(|other| other.as_ref().id == one.as_ref().id)
}

impl Fleet {
    /// Like [`named`], but while a machine is down, a word that names nothing may mean a terminal there.
    fn named(&self, word: &str) -> Result<Vec<&Member>, SelectError> {
        let may_be_down = !self.down.is_empty() && matching(word, &self.members)?.is_empty();
        if may_be_down { Ok(Vec::new()) } else { named(word, &self.members) }
    }

    /// A name in `--except` must exist, since a mistyped one would send to the very terminal that was to be spared.
    fn excepted(&self, word: &str) -> Result<Vec<&Member>, SelectError> {
        let all = &self.members;
        if is_group(word) || all.is_empty() { matching(word, all) } else { named(word, all) }
    }

    /// Whether a word is a plain one that no open terminal has for its name or id.
    pub fn lacks(&self, word: &str) -> bool {
        !is_group(word) && matching(word, &self.members).is_ok_and(|found| found.is_empty())
    }
}

impl Selector {
    fn broadcasts_to(&self, kind: Kind) -> bool {
        let is_shell = matches!(kind, Kind::Shell | Kind::Program);
        let spares_remote = matches!(self.reach, Reach::Waiting | Reach::Typing);
        (self.all && !(kind == Kind::Remote && spares_remote))
            || (self.agents && kind == Kind::Agent)
            || (self.shells && is_shell)
            || self.kinds.contains(&kind)
    }

    fn lets_through(&self, status: &Status) -> bool {
        let is_in = |wanted: &Until| match *wanted {
            Until::Ready => status.is_ready(),
            Until::State(state) => status.state == state,
        };
        (self.programs.is_empty() || self.programs.contains(&status.program))
            && (self.states.is_empty() || self.states.iter().any(is_in))
    }

    /// Whether a listing would have this terminal, its folder aside. For terminals that are not seen all at once.
    pub fn admits(&self, terminal: &Terminal) -> bool {
        let names_it = |word: &String| matching(word, slice::from_ref(terminal)).is_ok_and(|found| !found.is_empty());
        let is_wanted = self.broadcasts_to(terminal.status.kind)
            || self.to.iter().any(names_it)
            || self.by_alias.contains(&terminal.id);
        is_wanted && self.lets_through(&terminal.status) && !self.except.iter().any(names_it)
    }

    /// Why a terminal is left out unless it is named exactly. An MCP server's broadcasts do reach those that it opened.
    fn exemption(&self, terminal: &Terminal) -> Option<Exemption> {
        match terminal.kept_from_broadcasts() {
            Some(Exemption::OwnedByMcpClient) if terminal.owner == self.owner => None,
            exemption => exemption,
        }
    }

    /// Finding no terminal is an error, unless a machine is down.
    pub fn select(&self, fleet: &Fleet) -> Result<Vec<Target>, SelectError> {
        if fleet.members.is_empty() && fleet.down.is_empty() {
            return Err(SelectError::NoTerminals);
        }
        let by_any_word = all_named(&self.to, |word| fleet.named(word))?;
        let by_name = all_named(self.to.iter().filter(|word| !is_group(word)), |word| fleet.named(word))?;
        let excepted = all_named(&self.except, |word| fleet.excepted(word))?;
        // It reads every terminal again, and a listing never asks.
        let is_own = LazyCell::new(own::test);

        let mut targets = Vec::new();
        let mut left_out = Vec::new();
        for member in &fleet.members {
            let peer = &member.peer;
            let wanted_by = if is_among(member, &by_name) {
                WantedBy::Name
            } else if self.by_alias.contains(&peer.terminal.id) {
                WantedBy::Alias
            } else if is_among(member, &by_any_word) {
                WantedBy::GlobOrTag
            } else if self.broadcasts_to(peer.terminal.status.kind) {
                WantedBy::Option
            } else {
                continue;
            };
            if !member.inside || !self.lets_through(&peer.terminal.status) || is_among(member, &excepted) {
                continue;
            }
            let exemption = self.exemption(&peer.terminal).filter(|_| self.reach.spares_exempt(wanted_by));
            if wanted_by == WantedBy::Name {
                targets.push(Target::named(peer.clone()));
            } else if self.reach.spares_own(wanted_by) && is_own(&peer.terminal) {
                left_out.push("this one".into());
            } else if let Some(exemption) = exemption {
                left_out.push(format!("{} ({exemption})", peer.label()));
            } else {
                let for_shell = self.shells || self.kinds.contains(&Kind::Shell);
                targets.push(Target { peer: peer.clone(), exact: false, for_shell });
            }
        }
        if !targets.is_empty() || !fleet.down.is_empty() {
            Ok(targets)
        } else if left_out.is_empty() {
            Err(SelectError::NoneMatches)
        } else {
            Err(SelectError::AllLeftOut { left_out })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Proxies of an older release do not keep names unique.
    #[test]
    fn a_name_that_two_terminals_have_chooses_neither() {
        let twin = |id: &str| Terminal { id: id.into(), name: "twin".into(), ..Terminal::default() };
        let error = one_of("twin", &[twin("aaaaaaaa"), twin("bbbbbbbb")]).unwrap_err().to_string();
        assert!(error.ends_with("use one of the ids aaaaaaaa, bbbbbbbb"), "{error}");
    }
}
