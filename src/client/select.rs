//! Which terminals a command means.

use crate::{
    hooks::var,
    protocol::state::{Kind, SHORT_ID, Terminal},
    registry::{self, Entry},
    sys,
};
use anyhow::{Context, Result, anyhow, bail};
use std::{
    env, fs, io,
    os::fd::AsFd,
    path::{Path, PathBuf},
};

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
    pub cwd: Option<PathBuf>,
    pub repo: Option<PathBuf>,
    pub except: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Target {
    pub entry: Entry,
    /// It was named by its name or id.
    pub exact: bool,
    /// It was asked for in a way that means its shell too.
    pub for_shell: bool,
}

/// Every live terminal; an error if there is none.
pub fn terminals() -> Result<Vec<Entry>> {
    let entries = registry::list()?;
    if entries.is_empty() {
        bail!(NO_TERMINALS);
    }
    Ok(entries)
}

/// The terminal that we run in. Some programs strip the environment, and some have no tty.
pub fn own(entries: &[Entry]) -> Option<&Entry> {
    let ttys = [
        sys::tty::name(io::stdin().as_fd()),
        sys::tty::name(io::stdout().as_fd()),
        sys::tty::name(io::stderr().as_fd()),
    ];
    let by_tty = entries.iter().find(|entry| ttys.iter().flatten().any(|tty| *tty == entry.terminal.tty));
    let by_id = || env::var(var::ID).ok().and_then(|id| entries.iter().find(|entry| entry.terminal.id == id));
    let mut ancestors =
        std::iter::successors(Some(std::process::id() as i32), |&pid| sys::parent_of(pid).filter(|&up| up > 1));
    by_tty.or_else(by_id).or_else(|| ancestors.find_map(|pid| entries.iter().find(|entry| entry.terminal.pid == pid)))
}

fn is_group(word: &str) -> bool {
    word.starts_with('@') || word.contains(['*', '?', '['])
}

/// The terminals that one word of `--to` names.
fn matching<'a>(word: &str, entries: &'a [Entry]) -> Result<Vec<&'a Entry>> {
    let with =
        |test: &dyn Fn(&Terminal) -> bool| entries.iter().filter(|entry| test(&entry.terminal)).collect::<Vec<_>>();
    if let Some(tag) = word.strip_prefix('@') {
        return Ok(with(&|terminal| terminal.tags.iter().any(|own| own == tag)));
    }
    if is_group(word) {
        let pattern =
            glob::Pattern::new(word).map_err(|error| anyhow!("`{word}` is not a valid glob: {}", error.msg))?;
        return Ok(with(&|terminal| pattern.matches(&terminal.name)));
    }
    let named = with(&|terminal| terminal.name == word);
    Ok(if named.is_empty() && word.len() >= SHORT_ID { with(&|terminal| terminal.id.starts_with(word)) } else { named })
}

/// Like [`matching`], but a word that names nothing, or a name that several terminals have, is an error.
pub fn named<'a>(word: &str, entries: &'a [Entry]) -> Result<Vec<&'a Entry>> {
    let found = matching(word, entries)?;
    if found.len() > 1 && !is_group(word) {
        let ids: Vec<_> = found.iter().map(|entry| entry.terminal.short_id()).collect();
        bail!("`{word}` is ambiguous: {} terminals have that name; use one of the ids {}", ids.len(), ids.join(", "));
    }
    if found.is_empty() {
        let names = entries.iter().map(|entry| entry.terminal.name.as_str());
        let near = names
            .filter(|name| name.len() > 2)
            .find(|name| strsim::damerau_levenshtein(name, word) <= 1 + word.len() / 6);
        let hint = near.map_or("`nexus ls` lists them".into(), |name| format!("did you mean `{name}`?"));
        bail!("no terminal {} `{word}`; {hint}", if is_group(word) { "matches" } else { "is named" });
    }
    Ok(found)
}

/// The one terminal that a word names.
pub fn one(word: &str) -> Result<Entry> {
    match named(word, &terminals()?)?[..] {
        [only] => Ok(only.clone()),
        ref several => bail!(
            "`{word}` matches {} terminals, and this command takes one; use a name from `nexus ls`",
            several.len()
        ),
    }
}

/// The terminals that these words name, each once.
pub fn several(words: &[String], entries: &[Entry]) -> Result<Vec<Entry>> {
    let found = words.iter().map(|word| named(word, entries)).collect::<Result<Vec<_>>>()?.concat();
    Ok(entries.iter().filter(|entry| found.iter().any(|one| one.folder == entry.folder)).cloned().collect())
}

impl Selector {
    fn broadcasts_to(&self, kind: Kind) -> bool {
        let is_shell = matches!(kind, Kind::Shell | Kind::Program);
        self.all && kind != Kind::Remote
            || self.agents && kind == Kind::Agent
            || self.shells && is_shell
            || self.kinds.contains(&kind)
    }

    pub fn select(&self, entries: &[Entry]) -> Result<Vec<Target>> {
        let words =
            self.to.iter().map(|word| Ok((!is_group(word), named(word, entries)?))).collect::<Result<Vec<_>>>()?;
        // A mistyped name here would send to the very terminal that was to be spared.
        let spared = |word: &String| if is_group(word) { matching(word, entries) } else { named(word, entries) };
        let excepted = self.except.iter().map(spared).collect::<Result<Vec<_>>>()?.concat();
        let folder =
            |path: &PathBuf| path.canonicalize().with_context(|| format!("cannot find the folder {}", path.display()));
        let under = self.cwd.as_ref().map(folder).transpose()?;
        let repository = self.repo.as_ref().map(|path| {
            git_folder(&folder(path)?)
                .ok_or_else(|| anyhow!("{} is not in a git repository; use --cwd for a plain folder", path.display()))
        });
        let repository = repository.transpose()?;
        let (own, own_id) = (own(entries), env::var(var::ID).unwrap_or_default());

        let (mut targets, mut left_out) = (Vec::new(), Vec::new());
        for entry in entries {
            let (terminal, is) = (&entry.terminal, |other: &&Entry| other.folder == entry.folder);
            let exact = words.iter().any(|(exact, found)| *exact && found.iter().any(is));
            let wanted =
                self.broadcasts_to(terminal.status.kind) || words.iter().any(|(_, found)| found.iter().any(is));
            let cwd = || Path::new(&terminal.cwd).canonicalize().ok();
            let fits = (self.programs.is_empty() || self.programs.contains(&terminal.status.program))
                && under.as_ref().is_none_or(|under| cwd().is_some_and(|cwd| cwd.starts_with(under)))
                && (repository.is_none() || cwd().and_then(|cwd| git_folder(&cwd)) == repository)
                && !excepted.iter().any(is);
            let is_own = own.iter().any(is) || terminal.id == own_id;
            match (wanted && fits, exact || !(is_own || terminal.muted)) {
                (true, true) => {
                    let for_shell = exact || self.shells || self.kinds.contains(&Kind::Shell);
                    targets.push(Target { entry: entry.clone(), exact, for_shell });
                }
                (true, false) => {
                    left_out.push(if is_own { "this one".into() } else { format!("{} (muted)", terminal.name) })
                }
                _ => {}
            }
        }
        match (targets.is_empty(), left_out.is_empty()) {
            (false, _) => Ok(targets),
            (true, true) => bail!("no terminal matches; `nexus ls` shows what each is running"),
            (true, false) => {
                bail!("no terminal matches but {}; open another, or name one with --to", left_out.join(", "))
            }
        }
    }
}

/// The folder that all worktrees of a repository share.
fn git_folder(start: &Path) -> Option<PathBuf> {
    let tree = start.ancestors().find(|folder| folder.join(".git").exists())?;
    let link = fs::read_to_string(tree.join(".git")).ok();
    let own = tree.join(link.as_deref().and_then(|text| text.trim().strip_prefix("gitdir: ")).unwrap_or(".git"));
    own.join(fs::read_to_string(own.join("commondir")).unwrap_or_default().trim()).canonicalize().ok()
}
