//! What a terminal had given the shell that the rc line replaces.
//!
//! Terminals and editors add their own shell integration through a shell's first arguments and environment, and their
//! script takes those away again before it reads the user's files. The shell that nexus starts must get them too.

use super::Flavour;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub type Environment = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    /// The variables to put back. `None` is one that was not set.
    pub variables: BTreeMap<String, Option<String>>,
    pub script: StartScript,
}

/// A script that the shell's arguments have it run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum StartScript {
    #[default]
    None,
    /// bash's `--posix`: it reads `$ENV` in place of its start-up files.
    Env,
    /// bash's `--rcfile`.
    RcFile(String),
    /// fish's `--init-command`.
    Commands(Vec<String>),
}

impl Origin {
    /// `arguments` and `first` are what the shell was started with, and `now` is what it exports at the rc line.
    pub fn find(flavour: Flavour, arguments: &[String], first: &Environment, now: &Environment) -> Self {
        let script = StartScript::find(flavour, arguments);
        // The variable that leads this shell to a script, if it does so no longer.
        let spent = match flavour {
            Flavour::Bash if script == StartScript::Env => Some("ENV"),
            Flavour::Zsh if first.get("ZDOTDIR") != now.get("ZDOTDIR") => Some("ZDOTDIR"),
            Flavour::Fish if has_lost_folder(first.get("XDG_DATA_DIRS"), now.get("XDG_DATA_DIRS")) => {
                Some("XDG_DATA_DIRS")
            }
            _ => None,
        };
        let mut variables: BTreeMap<_, _> =
            spent.map(|name| (name.into(), first.get(name).cloned())).into_iter().collect();
        if script != StartScript::None || variables.values().any(Option::is_some) {
            // One that the user's own files have removed, they will remove again.
            let removed = first.iter().filter(|(name, _)| !now.contains_key(*name));
            variables.extend(removed.map(|(name, value)| (name.clone(), Some(value.clone()))));
        }
        Self { variables, script }
    }
}

impl StartScript {
    fn find(flavour: Flavour, arguments: &[String]) -> Self {
        match flavour {
            Flavour::Bash if arguments.iter().any(|argument| argument == "--posix") => Self::Env,
            Flavour::Bash => values_of(&["--rcfile", "--init-file"], arguments).pop().map_or(Self::None, Self::RcFile),
            Flavour::Zsh => Self::None,
            Flavour::Fish => match values_of(&["--init-command", "-C"], arguments) {
                commands if commands.is_empty() => Self::None,
                commands => Self::Commands(commands),
            },
        }
    }

    /// The arguments that have a shell run it.
    pub fn arguments(&self) -> Vec<String> {
        match self {
            Self::None => Vec::new(),
            Self::Env => vec!["--posix".into()],
            Self::RcFile(file) => vec!["--rcfile".into(), file.clone()],
            Self::Commands(commands) => commands.iter().map(|command| format!("--init-command={command}")).collect(),
        }
    }
}

/// The values that an option with these names was given, after a space or an equals sign.
fn values_of(names: &[&str], arguments: &[String]) -> Vec<String> {
    let mut values = Vec::new();
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        if names.contains(&argument.as_str()) {
            values.extend(arguments.next().cloned());
        } else if let Some((_, value)) = argument.split_once('=').filter(|(name, _)| names.contains(name)) {
            values.push(value.into());
        }
    }
    values
}

fn has_lost_folder(first: Option<&String>, now: Option<&String>) -> bool {
    let is_kept = |folder: &str| now.is_some_and(|now| now.split(':').any(|kept| kept == folder));
    first.is_some_and(|first| !first.split(':').all(is_kept))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn environment(entries: &str) -> Environment {
        let pairs = entries.split_whitespace().map(|entry| entry.split_once('=').unwrap());
        pairs.map(|(name, value)| (name.into(), value.into())).collect()
    }

    /// The rc file may be read by hand, long after the start.
    #[test]
    fn with_no_script_of_a_terminal_nothing_comes_back() {
        for flavour in [Flavour::Bash, Flavour::Zsh, Flavour::Fish] {
            let first = environment("TOKEN=1 PATH=/bin XDG_DATA_DIRS=/usr");
            let now = environment("PATH=/venv:/bin XDG_DATA_DIRS=/more:/usr");
            assert_eq!(Origin::find(flavour, &["-l".into()], &first, &now), Origin::default());
        }
    }

    #[test]
    fn what_the_users_files_have_added_or_changed_stays() {
        let first = environment("ZDOTDIR=/terminal FEATURES=all PATH=/bin");
        let origin = Origin::find(Flavour::Zsh, &[], &first, &environment("PATH=/mine:/bin AGENT=1"));
        assert_eq!(origin.variables.keys().collect::<Vec<_>>(), ["FEATURES", "ZDOTDIR"]);
    }
}
