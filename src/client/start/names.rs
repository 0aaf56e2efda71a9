//! The names of the terminals of a launch.

use super::Launch;
use crate::{
    client::fleet,
    protocol::{state::check_label, text::file_name},
    registry::NameTaken,
    tasks::launch::names_of_tasks,
};
use anyhow::{Result, anyhow, bail};
use std::collections::BTreeSet;

pub const MOST_AT_ONCE: usize = 200;

/// The stem for a shell, and for a program whose name is no terminal's name.
const PLAIN_STEM: &str = "work";

/// One for each terminal; `None` stands for the next number. With `branches`, each is also to be a new branch.
pub fn choose(launch: &Launch, branches: Option<&BTreeSet<String>>) -> Result<Vec<Option<String>>> {
    if launch.count.is_some_and(|count| !(1..=MOST_AT_ONCE).contains(&count)) {
        bail!("the count must be from 1 to {MOST_AT_ONCE}");
    }
    let mut in_use: BTreeSet<_> = fleet::here()?.into_iter().map(|peer| peer.terminal.name).collect();
    in_use.extend(names_of_tasks());
    let none = BTreeSet::new();
    let taken = Taken { terminals: &in_use, branches: branches.unwrap_or(&none) };
    let names = match &launch.terminal.name {
        Some(name) => taken.given(name, launch.count)?,
        None if launch.count.is_none() && branches.is_none() => return Ok(vec![None]),
        None => {
            let program = launch.terminal.command.first().map(|program| program.to_string_lossy());
            taken.free(&stem_of(program.as_deref()), launch.count.unwrap_or(1))
        }
    };
    Ok(names.into_iter().map(Some).collect())
}

fn stem_of(program: Option<&str>) -> String {
    let name = program.map(file_name).and_then(|name| name.split('.').next());
    name.filter(|name| check_label(&format!("{name}-1000")).is_ok()).unwrap_or(PLAIN_STEM).into()
}

struct Taken<'a> {
    terminals: &'a BTreeSet<String>,
    branches: &'a BTreeSet<String>,
}

impl Taken<'_> {
    fn given(&self, name: &str, count: Option<usize>) -> Result<Vec<String>> {
        let names = match count {
            Some(count) => (1..=count).map(|number| format!("{name}-{number}")).collect(),
            None => vec![name.to_string()],
        };
        for name in &names {
            check_label(name).map_err(|rule| anyhow!("`{name}` cannot be a name: {rule}"))?;
            if self.terminals.contains(name) {
                return Err(NameTaken(name.clone()).into());
            }
            if self.branches.contains(name) {
                bail!(
                    "there is a branch `{name}` already; choose another name, and start from that branch as the base if you want its work"
                );
            }
        }
        Ok(names)
    }

    /// The first free ones of `STEM-1`, `STEM-2` and so on.
    fn free(&self, stem: &str, count: usize) -> Vec<String> {
        let is_free = |name: &String| !self.terminals.contains(name) && !self.branches.contains(name);
        (1..).map(|number| format!("{stem}-{number}")).filter(is_free).take(count).collect()
    }
}
