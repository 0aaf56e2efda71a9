//! The arguments of `nexus-shell`. They are read by hand: whatever is not ours belongs to the real shell.

use crate::{
    hooks::{Flavour, Origin},
    protocol::state::check_label,
    registry::Naming,
};
use std::ffi::OsString;

pub const ABOUT: &str = "Your shell, in a proxy that knows what the terminal is doing";

/// Each option with its value and meaning, for `--help`, the man page and completions.
pub const OPTIONS: [(&str, &str, &str); 9] = [
    ("--name", "NAME", "Name this terminal (default: the next number)"),
    ("--tag", "TAG", "Tag it; repeatable"),
    ("--keep", "", "Live on when the window goes; `nexus attach` shows it again"),
    ("--shell", "PATH", "The real shell (default: shell.command, $SHELL, the passwd entry, /bin/sh)"),
    ("--run", "PROGRAM", "Run this, with all further arguments, in place of a shell"),
    ("--from-rc", "", "Started by the `nexus init` line: leave $SHELL as it is"),
    ("-l", "", "Start it as a login shell"),
    ("-i", "", "Accepted: the shell is interactive anyway"),
    ("-c", "COMMAND", "Become the real shell and run COMMAND; so does a script or any other option"),
];

const TAKE_A_VALUE: [&str; 3] = ["--name", "--tag", "--shell"];

#[derive(Debug, Default, PartialEq)]
pub struct ShellArgs {
    pub name: Option<String>,
    pub tags: Vec<String>,
    pub shell: Option<String>,
    pub keep: bool,
    /// A program and its arguments, which run in place of the shell.
    pub program: Vec<OsString>,
    pub from_rc: bool,
    /// The shell and its pid, when the rc line asks for their origin.
    pub origin_of: Option<(Flavour, i32)>,
    /// The answer to that, when the line has started us.
    pub origin: Origin,
    /// Our own name starts with a dash, as `login` and `sshd` start a login shell.
    pub dashed: bool,
    pub login: bool,
    /// The arguments for the real shell.
    pub rest: Vec<OsString>,
    /// Some of them ask for more than an interactive shell.
    pub not_ours: bool,
    /// Text to print in place of starting a shell.
    pub print: Option<String>,
    pub warnings: Vec<String>,
}

impl ShellArgs {
    pub fn parse(all: Vec<OsString>) -> Self {
        let mut all = all.into_iter();
        let dashed = all.next().is_some_and(|own| own.as_encoded_bytes().starts_with(b"-"));
        let mut args = Self { dashed, ..Self::default() };
        while let Some(arg) = all.next() {
            let word = arg.to_string_lossy().into_owned();
            let (flag, inline) = match word.split_once('=') {
                Some((flag, value)) => (flag, Some(value.to_string())),
                None => (word.as_str(), None),
            };
            match flag {
                _ if TAKE_A_VALUE.contains(&flag) => {
                    match inline.or_else(|| Some(all.next()?.to_string_lossy().into())) {
                        Some(value) => args.set(flag, value),
                        None => args.warnings.push(format!("{flag} needs a value")),
                    }
                }
                "--keep" => args.keep = true,
                "--run" => {
                    args.program.extend(all);
                    if args.program.is_empty() {
                        args.warnings.push("--run needs a program".into());
                    }
                    break;
                }
                "--from-rc" => args.from_rc = true,
                "--origin" if inline.is_some() => args.origin_of = inline.as_deref().and_then(shell_and_pid),
                "--help" | "-h" => args.print = Some(help()),
                "--version" | "-V" => args.print = Some(format!("nexus-shell {}", env!("CARGO_PKG_VERSION"))),
                "-l" | "--login" | "-i" | "-il" | "-li" => {
                    args.login |= flag != "-i";
                    args.rest.push(arg);
                }
                _ => {
                    let mut ours = TAKE_A_VALUE.iter().chain(&["--keep"]);
                    if let Some(meant) = ours.find(|ours| strsim::damerau_levenshtein(ours, flag) == 1) {
                        args.warnings.push(format!("unknown option {flag}; did you mean {meant}?"));
                    } else {
                        args.not_ours = true;
                        args.rest.push(arg);
                        args.rest.extend(all);
                    }
                    break;
                }
            }
        }
        args
    }

    pub(super) fn naming(&self) -> Naming {
        self.name.clone().map_or(Naming::NextNumber, Naming::Preferred)
    }

    fn set(&mut self, flag: &str, value: String) {
        match (flag, check_label(value.trim_start_matches('@'))) {
            ("--shell", _) => self.shell = Some(value),
            ("--name", Ok(name)) => self.name = Some(name),
            (_, Ok(tag)) if self.tags.contains(&tag) => {}
            (_, Ok(tag)) => self.tags.push(tag),
            (_, Err(rule)) => self.warnings.push(format!("{flag} `{value}` is ignored: {rule}")),
        }
    }
}

fn shell_and_pid(text: &str) -> Option<(Flavour, i32)> {
    let (shell, pid) = text.split_once(':')?;
    Some((shell.parse().ok()?, pid.parse().ok()?))
}

fn help() -> String {
    let mut help = format!("{ABOUT}\n\nUsage: nexus-shell [OPTIONS]\n\nOptions:");
    for (flag, value, meaning) in OPTIONS {
        let usage = format!("{flag} {value}");
        help += &format!("\n  {usage:<14} {meaning}");
    }
    help
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> ShellArgs {
        ShellArgs::parse(line.split(' ').map(Into::into).collect())
    }

    #[test]
    fn all_after_the_shells_first_option_is_the_shells() {
        let args = parse("-nexus-shell --name=a -l -c --name x");
        assert_eq!((args.name.as_deref(), args.dashed, args.not_ours), (Some("a"), true, true));
        assert_eq!(args.rest, ["-l", "-c", "--name", "x"]);
    }

    #[test]
    fn a_mistake_is_a_warning_and_still_gives_a_shell() {
        for line in ["n --name a,b", "n --nmae a", "n --tag"] {
            let args = parse(line);
            assert_eq!((args.warnings.len(), args.not_ours), (1, false), "{line}");
        }
    }
}
