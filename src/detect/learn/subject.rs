//! Which program a learned profile is for, and how it is recognised.

use super::text::quoted;
use crate::{
    detect::{
        catalog::{self, Catalog},
        names::Names,
        profile::Role,
    },
    protocol::{probe::Probe, text::printable},
};

#[derive(Clone, Debug)]
pub struct Subject {
    pub name: String,
    matched_by: MatchedBy,
}

#[derive(Clone, Debug)]
enum MatchedBy {
    /// What is built in under that name.
    BuiltIn,
    Name,
    Path(String),
}

impl Subject {
    /// `name` is that of a command.
    pub fn called(name: &str) -> Result<Self, String> {
        if name.is_empty() || name.starts_with('.') || name.contains(|ch: char| ch == '/' || ch.is_control()) {
            return Err(format!(
                "\"{}\" cannot name a profile; give the command's name with --program",
                printable(name)
            ));
        }
        if Catalog::new(&[]).by_name(name).is_some_and(|profile| profile.kind != Role::Agent) {
            return Err(format!(
                "{name} is built in as something other than an agent; give another name with --program"
            ));
        }
        let matched_by = if catalog::is_built_in(name) { MatchedBy::BuiltIn } else { MatchedBy::Name };
        Ok(Self { name: name.into(), matched_by })
    }

    /// The program in the foreground. A wrapper such as `npx` comes first, so this is the last that has the terminal.
    pub fn in_foreground(probe: &Probe) -> Result<Self, String> {
        let process = probe.processes.iter().rfind(|process| !process.piped);
        let process = process.ok_or("its program cannot be seen; name it with --program")?;
        let catalog = Catalog::new(&[]);
        let names = Names::of(process, &catalog);
        match (names.script(), names.shown.rsplit_once('.')) {
            // Many programs have a `cli.js` or a `main.py`.
            (Some(path), Some((stem, _))) if path.starts_with('/') => {
                let is_common = |part: &&str| {
                    ["bin", "dist", "build", "lib", "src", "cli", "main", "index", "__main__"].contains(part)
                };
                let folders = path.rsplit('/').skip(1);
                let name = [stem].into_iter().chain(folders).find(|part| !is_common(part)).unwrap_or(stem);
                Ok(Self { matched_by: MatchedBy::Path(path.into()), ..Self::called(name.trim_start_matches('.'))? })
            }
            _ => Self::called(names.shown),
        }
    }

    pub fn inherits(&self) -> bool {
        matches!(self.matched_by, MatchedBy::BuiltIn)
    }

    pub(super) fn header(&self) -> String {
        let rest = match &self.matched_by {
            MatchedBy::BuiltIn => "# The tables that this file lacks are the built-in ones.\ninherit = true\n".into(),
            MatchedBy::Name => format!("\n[match]\nnames = [{}]\n", quoted(&self.name)),
            MatchedBy::Path(path) => format!("\n[match]\npaths = [{}]\n", quoted(path)),
        };
        format!(
            "# Written by `nexus learn`. docs/profiles.md explains every key.\nversion = 1\nkind = \"agent\"\n{rest}"
        )
    }
}
