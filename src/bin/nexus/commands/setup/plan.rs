//! The steps that are left to do. This reads files and changes none.

use super::{
    block::Block,
    change::Change,
    files::{self, shown, text_of},
    mcp::McpClient,
    places::{Places, shell_name},
    record::Record,
    shell::{self, PROGRAMS, Wrapping, has_in_force},
};
use crate::{
    commands::init,
    internals::{Flavour, real_shell::locate},
    protocol::text::shell_quote,
};
use anyhow::{Context, Result, ensure};
use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

/// The changes that one answer decides. With none, the step is done already.
pub struct Step {
    pub title: String,
    pub changes: Vec<Change>,
    pub notes: Vec<String>,
}

impl Step {
    fn new(title: String) -> Self {
        Self { title, changes: Vec::new(), notes: Vec::new() }
    }
}

pub struct Planner {
    places: Places,
    /// The running program.
    nexus: PathBuf,
    proxy: String,
}

pub fn tmux_block() -> Block {
    let lines = [
        "set -g status-right '#(nexus status) %H:%M '",
        "set -g status-interval 2",
        "bind N display-popup -E -w 90% -h 90% 'nexus top --popup'",
        r#"bind J run-shell 'nexus jump 2>/dev/null || tmux display-message "No other terminal needs you"'"#,
    ];
    Block { reader: "tmux", lines: lines.map(Into::into).into() }
}

impl Planner {
    pub fn new(places: Places) -> Result<Self> {
        let nexus = env::current_exe().context("cannot find the nexus program")?;
        let proxy = init::proxy_path().context(init::NO_PROXY)?;
        let fits_a_line = |path: &&str| !path.contains(|c: char| c == ':' || c.is_control());
        let proxy = proxy.to_str().filter(fits_a_line).with_context(|| {
            format!("the path {} is not plain text or has a colon; move nexus to another folder", proxy.display())
        })?;
        Ok(Self { places, nexus, proxy: proxy.into() })
    }

    pub fn wrapping(&self, shell: Flavour) -> Step {
        let mut step = Step::new(format!("Wrap every new {} terminal", shell_name(shell)));
        let rc = self.places.rc_file(shell);
        let rc_text = text_of(&rc);
        let wrapping = Wrapping::of(&rc_text, shell, &self.proxy);
        let block = shell::block(shell, &self.places);

        let mut files_to_edit = Vec::new();
        match wrapping {
            Wrapping::Line => step.notes.extend(self.notes_on_line(shell, &rc)),
            Wrapping::Block if has_in_force(&rc_text, &block.lines[0]) => {}
            Wrapping::Block | Wrapping::Nothing => files_to_edit.push(rc),
            Wrapping::OutdatedLine | Wrapping::Unguarded => {
                step.notes.push(format!("{} has an older line that runs nexus-shell. Remove it.", shown(&rc)));
                files_to_edit.push(rc);
            }
        }
        if shell == Flavour::Bash && !shell::reaches_login_bash(&self.places) {
            // A new `.bash_profile` would hide a `.profile` that some installer writes later.
            files_to_edit.push(self.places.bash_profile().unwrap_or_else(|| self.places.home.join(".profile")));
            step.notes.push("A login bash, which tmux, ssh and macOS's terminals start, reads only a profile.".into());
        }

        if wrapping != Wrapping::Line || !files_to_edit.is_empty() || self.places.script(shell).exists() {
            step.changes.extend(self.script(shell));
        }
        step.changes.extend(files_to_edit.into_iter().map(|file| Change::Block { file, block: block.clone() }));
        if let Some(other) = locate("nexus").filter(|found| !self.is_running_program(found)) {
            step.notes.push(format!("The `nexus` on your PATH is another one: {}.", shown(&other)));
        }
        step
    }

    /// What the block would do and the line does not.
    fn notes_on_line(&self, shell: Flavour, rc: &Path) -> Vec<String> {
        let mut notes = vec![format!("{} has the line from `nexus init`, which stays.", shown(rc))];
        if is_missing_from_path() {
            notes.push(format!(
                "{} is not on PATH. Add: {}",
                shown(self.folder()),
                shell::path_line(shell, self.folder())
            ));
        }
        if shell == Flavour::Zsh {
            let folder = shell_quote(&self.places.completions_folder(shell).to_string_lossy());
            notes.push(format!("For completions, add before compinit: fpath+=({folder})"));
        }
        notes
    }

    fn script(&self, shell: Flavour) -> Option<Change> {
        let path = self.places.script(shell);
        let old = text_of(&path);
        // The folder may be on PATH only because a script of ours has put it there.
        let puts_it_on_path =
            |shell| text_of(&self.places.script(shell)).contains(&shell::path_line(shell, self.folder()));
        let needs_path = is_missing_from_path() || super::SHELLS.into_iter().any(puts_it_on_path);
        let content = shell::script(shell, &self.places, &self.proxy, needs_path.then(|| self.folder()));

        let mut summary = format!("the line from `nexus init {}`", shell_name(shell));
        if needs_path {
            summary += &format!(", and one that adds {} to PATH", shown(self.folder()));
        }
        (content != old).then(|| Change::OwnFile { path, content: content.into(), summary })
    }

    pub fn completions(&self, shell: Flavour, record: &Record) -> Result<Step> {
        let mut step = Step::new(format!("Complete commands and names in {}", shell_name(shell)));
        for program in PROGRAMS {
            let path = self.places.completions(shell, program);
            let printed = Command::new(&self.nexus).args(["completions", shell_name(shell), program]).output()?;
            ensure!(printed.status.success(), "`nexus completions` failed");
            match files::read(&path)? {
                Some(old) if old == printed.stdout => {}
                Some(_) if !record.own_files.contains(&path) => {
                    step.notes.push(format!("{} is not from `nexus setup`, and stays as it is.", shown(&path)));
                }
                _ => {
                    let summary = format!("what `nexus completions {} {program}` prints", shell_name(shell));
                    step.changes.push(Change::OwnFile { path, content: printed.stdout, summary });
                }
            }
        }
        let is_new_to_zsh = shell == Flavour::Zsh && !step.changes.is_empty();
        if is_new_to_zsh && !has_in_force(&text_of(&self.places.rc_file(shell)), "compinit") {
            step.notes.push("Unless a framework does it, zsh needs: autoload -Uz compinit && compinit".into());
        }
        Ok(step)
    }

    pub fn tmux(&self) -> Step {
        let mut step = Step::new("Give tmux a status bar, the panel on prefix N, and a jump on prefix J".into());
        let (file, block) = (self.places.tmux_config(), tmux_block());
        let text = text_of(&file);
        if block.is_in(text.as_bytes()) || has_in_force(&text, "nexus top") && has_in_force(&text, "nexus status") {
            return step;
        }
        if has_in_force(&text, "status-right") {
            step.notes.push("Your own status-right comes later and wins. Put #(nexus status) in it.".into());
        }
        step.notes.push(format!("A tmux that is running needs: tmux source-file {}", shown(&file)));
        step.changes.push(Change::Block { file, block });
        step
    }

    pub fn mcp(&self, client: McpClient, record: &Record) -> Step {
        let mut step = Step::new(format!("Let {} run commands and drive your terminals, over MCP", client.program()));
        if !record.mcp_clients.contains(&client) {
            // A package manager's link outlasts the versioned folder that it points into.
            let nexus = locate("nexus").filter(|found| self.is_running_program(found)).unwrap_or(self.nexus.clone());
            step.changes.push(Change::Mcp { client, nexus: nexus.to_string_lossy().into() });
        }
        step
    }

    fn folder(&self) -> &Path {
        self.nexus.parent().unwrap_or(&self.nexus)
    }

    fn is_running_program(&self, path: &Path) -> bool {
        path.canonicalize().ok() == self.nexus.canonicalize().ok()
    }
}

fn is_missing_from_path() -> bool {
    PROGRAMS.iter().any(|program| locate(program).is_none())
}
