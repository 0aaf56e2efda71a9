//! `nexus skill`.

use super::{exit::Exit, print};

const SKILL: &str = include_str!("SKILL.md");
const SET_UP: &str = "\
For Claude Code:
  mkdir -p ~/.claude/skills/nexus && nexus skill > ~/.claude/skills/nexus/SKILL.md
For Codex:
  mkdir -p ~/.agents/skills/nexus && nexus skill > ~/.agents/skills/nexus/SKILL.md";

/// Print an Agent Skills file that teaches an AI agent these commands
///
/// Save it as SKILL.md, in a folder called nexus among the agent's skills.
#[derive(clap::Args)]
#[command(after_help = SET_UP)]
pub struct Args {}

pub fn run() -> Exit {
    print::piece(SKILL);
    Exit::Done
}

#[cfg(test)]
mod tests {
    use super::{super::Nexus, SKILL};
    use clap::Parser;
    use std::{collections::BTreeMap, process::Command};

    /// The words that a shell makes of a line.
    fn words_of(line: &str) -> Vec<String> {
        let mut shell = Command::new("sh");
        shell.args(["-uc", &format!("printf '%s\\0' {line}")]).envs([("SEND_ID", "s-1"), ("DIALOG_ID", "d1")]);
        let printed = shell.output().unwrap();
        assert!(printed.status.success(), "{line}");
        String::from_utf8(printed.stdout).unwrap().split_terminator('\0').map(Into::into).collect()
    }

    #[test]
    fn every_command_parses_and_takes_json() {
        let blocks = SKILL.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
        let lines: Vec<_> = blocks.flat_map(str::lines).collect();
        assert!(lines.len() > 20);
        for line in lines {
            let mut words = words_of(line);
            assert_eq!(words[0], "nexus");
            Nexus::try_parse_from(&words).unwrap_or_else(|error| panic!("{line}: {error}"));
            if !line.contains("--json") {
                words.insert(2, "--json".into());
                Nexus::try_parse_from(&words).unwrap_or_else(|error| panic!("{line} with --json: {error}"));
            }
        }
    }

    /// The limits are those of the Agent Skills specification.
    #[test]
    fn it_has_the_format_of_a_skill() {
        let (head, body) = SKILL.strip_prefix("---\n").unwrap().split_once("\n---\n").unwrap();
        let fields: BTreeMap<_, _> = head.lines().map(|line| line.split_once(": ").unwrap()).collect();
        assert_eq!(fields.keys().copied().collect::<Vec<_>>(), ["compatibility", "description", "name"]);
        assert_eq!(fields["name"], "nexus");
        assert!(fields["description"].len() <= 1024 && fields["compatibility"].len() <= 500);
        let is_plain_yaml = |value: &&str| !value.contains(": ") && !value.contains(" #");
        assert!(fields.values().all(is_plain_yaml));
        assert!(body.lines().count() < 500);
    }
}
