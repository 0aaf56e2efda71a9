//! The known profiles, and which of them a foreground process group is running.

use super::profile::{Header, Matcher, Profile, Role};
use crate::{
    config::parse_toml,
    protocol::{probe::Process, text::file_name},
};
use std::{borrow::Cow, cell::OnceCell, rc::Rc};

macro_rules! built_in {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("../../profiles/", $name, ".toml")))),*] };
}

const BUILT_IN: [(&str, &str); 16] = built_in!(
    "claude" "codex" "gemini" "opencode" "aider" "python" "ipython" "node" "sqlite3" "psql" "gdb"
    "shell" "interpreter" "remote" "container" "multiplexer"
);

/// A user's profile as it was read.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub name: String,
    pub path: String,
    pub text: Result<String, String>,
}

/// A profile, parsed no further than has been needed.
struct Entry {
    name: String,
    text: Cow<'static, str>,
    header: OnceCell<Option<Header>>,
    profile: OnceCell<Option<Rc<Profile>>>,
}

impl Entry {
    fn new(name: &str, text: Cow<'static, str>) -> Self {
        Self { name: name.into(), text, header: OnceCell::new(), profile: OnceCell::new() }
    }

    fn header(&self) -> Option<&Header> {
        self.header.get_or_init(|| toml::from_str(&self.text).ok()).as_ref()
    }

    fn profile(&self) -> Option<Rc<Profile>> {
        let parse = || {
            let mut profile: Profile = toml::from_str(&self.text).ok()?;
            profile.name.clone_from(&self.name);
            Some(Rc::new(profile))
        };
        self.profile.get_or_init(parse).clone()
    }
}

/// What is in the foreground.
#[derive(Clone, Debug, Default)]
pub struct Identity {
    pub name: String,
    pub profile: Option<Rc<Profile>>,
}

impl Identity {
    pub fn role(&self) -> Option<Role> {
        self.profile.as_ref().map(|profile| profile.kind)
    }
}

pub struct Catalog {
    entries: Vec<Entry>,
    /// What is wrong with the user's profiles, a line each.
    pub problems: Vec<String>,
}

impl Catalog {
    /// The user's profiles come first, and each replaces a built-in one of the same name.
    pub fn new(sources: &[Source]) -> Self {
        let (mut entries, mut problems) = (Vec::new(), Vec::new());
        for source in sources {
            match check(source) {
                Ok((text, warnings)) => {
                    entries.push(Entry::new(&source.name, text.to_owned().into()));
                    problems.extend(warnings);
                }
                Err(problem) => problems.push(format!("{problem}; this profile is skipped")),
            }
        }
        for (name, text) in BUILT_IN {
            if entries.iter().all(|entry| entry.name != name) {
                entries.push(Entry::new(name, text.into()));
            }
        }
        Self { entries, problems }
    }

    pub fn by_name(&self, name: &str) -> Option<Rc<Profile>> {
        self.entries.iter().find(|entry| entry.name == name)?.profile()
    }

    /// A command name that the profile called `name` would recognise.
    pub fn command_for(&self, name: &str) -> Option<&str> {
        Some(self.entries.iter().find(|entry| entry.name == name)?.header()?.matcher.names.first()?)
    }

    fn with_role(&self, role: Role) -> impl Iterator<Item = (&Entry, &Matcher)> {
        self.entries
            .iter()
            .filter_map(move |entry| entry.header().filter(|h| h.kind == role).map(|h| (entry, &h.matcher)))
    }

    pub fn agents(&self) -> impl Iterator<Item = Rc<Profile>> {
        self.with_role(Role::Agent).filter_map(|(entry, _)| entry.profile())
    }

    /// The first member that has a profile decides, so that a wrapper is looked through and an agent's tool is not.
    pub fn identify(&self, processes: &[Process]) -> Identity {
        for (index, process) in processes.iter().enumerate().filter(|(_, process)| !process.piped) {
            let names = self.names(process);
            let found = self.entries.iter().find(|entry| {
                entry.header().is_some_and(|header| match header.kind {
                    Role::Interpreter => false,
                    // A script's subshells carry its arguments, but `make` and the like run plain shells.
                    Role::Shell if index > 0 => false,
                    _ => names.fit(&header.matcher, process),
                })
            });
            if let Some(profile) = found.and_then(Entry::profile) {
                let own_name = matches!(profile.kind, Role::Agent | Role::Repl);
                return Identity {
                    name: if own_name { profile.name.clone() } else { names.shown.into() },
                    profile: Some(profile),
                };
            }
        }
        Identity { name: processes.first().map_or("", |process| self.names(process).shown).into(), profile: None }
    }

    fn names<'a>(&self, process: &'a Process) -> Names<'a> {
        let own = command_name(process);
        let interpreter =
            |name| self.with_role(Role::Interpreter).map(|found| found.1).find(|rules| has_name(rules, name));
        let mut plain = Names { shown: own, words: vec![own], path: &process.exe };
        let Some(rules) = interpreter(own) else {
            // A link under another name is still that program; an interpreter under another title is running a script.
            plain.words.extend(Some(file_name(&process.exe)).filter(|exe| interpreter(exe).is_none()));
            return plain;
        };
        let mut args = process.argv.iter().skip(1);
        while let Some(arg) = args.next() {
            if rules.code_args.contains(arg) {
                return Names { shown: own, words: Vec::new(), path: "" };
            } else if rules.value_args.contains(arg) {
                args.next();
            } else if !arg.starts_with('-') && !arg.is_empty() {
                return Names { shown: file_name(arg), words: vec![file_name(arg)], path: arg };
            }
        }
        plain
    }
}

fn check(source: &Source) -> Result<(&str, Vec<String>), String> {
    let text = source.text.as_ref().map_err(|error| format!("{}: {error}", source.path))?;
    let (profile, warnings) = parse_toml::<Profile>(text, &source.path)?;
    if profile.input.is_none() && matches!(profile.kind, Role::Agent | Role::Repl) {
        return Err(format!("{}, line 1: an agent or REPL needs an [input] table with a `prompt`", source.path));
    }
    Ok((text, warnings))
}

/// The name that a process was run by, without a login shell's dash or what it has added to its own title.
pub fn command_name(process: &Process) -> &str {
    let first = process.argv.first().map_or("", String::as_str);
    let command = if first.starts_with('/') { file_name(first) } else { first };
    file_name(command.split([' ', ':']).next().unwrap_or("")).trim_start_matches('-')
}

struct Names<'a> {
    shown: &'a str,
    words: Vec<&'a str>,
    path: &'a str,
}

impl Names<'_> {
    fn fit(&self, rules: &Matcher, process: &Process) -> bool {
        let has_any = |wanted: &[String]| process.argv.iter().skip(1).any(|arg| wanted.contains(arg));
        let named = self.words.iter().any(|word| has_name(rules, word))
            || rules.paths.iter().any(|part| self.path.contains(part));
        named && !has_any(&rules.except_args) && (rules.only_args.is_empty() || has_any(&rules.only_args))
    }
}

/// A version at the end of a name does not count, nor do `.exe` and `.js`.
fn has_name(rules: &Matcher, word: &str) -> bool {
    let word = word.trim_end_matches(".exe").trim_end_matches(".js");
    let bare = word.trim_end_matches(|c: char| c.is_ascii_digit() || ".-".contains(c));
    rules.names.iter().any(|name| name == word || name == bare)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each member of the group is written as `exe: arguments`.
    fn identify(group: &[&str]) -> (String, Option<Role>) {
        let process = |text: &&str| {
            let (exe, argv) = text.split_once(": ").unwrap();
            Process {
                exe: exe.into(),
                argv: argv.split(' ').map(|arg| arg.replace('_', " ")).collect(),
                ..Process::default()
            }
        };
        let identity = Catalog::new(&[]).identify(&group.iter().map(process).collect::<Vec<_>>());
        (identity.name.clone(), identity.role())
    }

    #[test]
    fn every_built_in_profile_is_valid() {
        for (name, text) in BUILT_IN {
            let source = Source { name: name.into(), path: name.into(), text: Ok(text.into()) };
            assert_eq!(Catalog::new(&[source]).problems, [""; 0]);
        }
    }

    #[test]
    fn an_agent_is_found_however_it_was_started() {
        for (group, name) in [
            (&["/bin/node: node --max-old-space-size=9 /x/bin/gemini"][..], "gemini"),
            (
                &["/bin/node: npm_exec_@openai/codex", "/bin/dash: sh -c codex", "/bin/node: node /x/.bin/codex"],
                "codex",
            ),
            (&["/bin/bash: bash /home/me/bin/ai", "/x/claude.exe: claude", "/bin/python3: python3"], "claude"),
            (&["/home/me/.local/share/claude/versions/2.1.3: cc --continue"], "claude"),
            (&["/bin/node: node /x/node-modules/@anthropic-ai/claude-code/cli.js"], "claude"),
            (&["/bin/python3.11: python3 -m aider"], "aider"),
        ] {
            assert_eq!(identify(group), (name.into(), Some(Role::Agent)), "{group:?}");
        }
    }

    #[test]
    fn look_alikes_have_no_profile() {
        for (process, name) in [
            ("/bin/vim: vim claude", "vim"),
            ("/x/claude.exe: claude -p hi", "claude"),
            ("/bin/python3: python3 server.py", "server.py"),
            ("/bin/python3: python3 -c input()", "python3"),
            ("/bin/node: npm_run_dev", "npm"),
            ("/bin/node: npm", "npm"),
            ("/bin/docker: docker build .", "docker"),
            ("/bin/bash: bash build.sh", "build.sh"),
        ] {
            assert_eq!(identify(&[process]), (name.into(), None));
        }
    }

    #[test]
    fn a_broken_profile_is_skipped_with_file_and_line() {
        let text = "version = 1\nkind = \"agent\"\n[match]\n[input]\nprompt = '('\n";
        let catalog =
            Catalog::new(&[Source { name: "claude".into(), path: "p/claude.toml".into(), text: Ok(text.into()) }]);
        assert!(
            catalog.problems[0].starts_with("p/claude.toml, line 5: bad regular expression"),
            "{:?}",
            catalog.problems
        );
        assert!(catalog.by_name("claude").unwrap().rest.is_some());
    }
}
