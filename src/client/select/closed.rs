//! Choosing among closed terminals, by what is stored of them.

use super::{Selector, is_group, matching};
use crate::{
    client::{fleet::Folders, local::list::folder_test, restore::ClosedTerminal},
    protocol::state::{Kind, Status, Terminal},
};
use anyhow::{Result, bail};
use std::path::Path;

impl ClosedTerminal {
    /// What had its foreground.
    pub fn program(&self) -> &str {
        let saved = &self.saved;
        let agent = saved.agent.as_ref().map(|agent| &agent.profile);
        agent.or(saved.program.as_ref()).or(saved.shell.as_ref()).map_or("", String::as_str)
    }

    /// What comes back is an agent or a shell, so those are the only kinds.
    fn as_terminal(&self) -> Terminal {
        let saved = &self.saved;
        let kind = if saved.agent.is_some() { Kind::Agent } else { Kind::Shell };
        Terminal {
            id: saved.id.clone(),
            name: saved.name.clone(),
            host: saved.host.clone(),
            tags: saved.tags.clone(),
            status: Status { kind, program: self.program().into(), ..Status::default() },
            ..Terminal::default()
        }
    }
}

impl Selector {
    /// A test for whether it takes one of these closed terminals.
    pub fn closed_test<'a>(
        &'a self,
        all: &[ClosedTerminal],
        folders: &'a Folders,
    ) -> Result<impl Fn(&ClosedTerminal) -> bool + use<'a>> {
        let terminals: Vec<_> = all.iter().map(ClosedTerminal::as_terminal).collect();
        for word in self.to.iter().chain(&self.except) {
            if matching(word, &terminals)?.is_empty() && !is_group(word) {
                bail!("no closed terminal matches `{word}`; `nexus ls --closed` lists them");
            }
        }
        let is_inside = folder_test(folders)?;
        Ok(move |closed: &ClosedTerminal| self.admits(&closed.as_terminal()) && is_inside(Path::new(&closed.saved.cwd)))
    }
}
