//! Where shells and tmux look for their files.

use crate::{config, internals::Flavour};
use anyhow::{Context, Result};
use std::{
    path::PathBuf,
    process::{Command, Stdio},
};

/// A login bash reads only the first of these that exists.
pub const BASH_PROFILES: [&str; 3] = [".bash_profile", ".bash_login", ".profile"];

pub struct Places {
    pub home: PathBuf,
    config: PathBuf,
    data: PathBuf,
}

pub fn shell_name(shell: Flavour) -> &'static str {
    match shell {
        Flavour::Bash => "bash",
        Flavour::Zsh => "zsh",
        Flavour::Fish => "fish",
    }
}

impl Places {
    pub fn find() -> Result<Self> {
        let home = config::home().context("there is no home folder; set HOME")?;
        let folder = |variable, usual| config::xdg_folder(variable).unwrap_or_else(|| home.join(usual));
        Ok(Self { config: folder("XDG_CONFIG_HOME", ".config"), data: folder("XDG_DATA_HOME", ".local/share"), home })
    }

    pub fn rc_file(&self, shell: Flavour) -> PathBuf {
        match shell {
            Flavour::Bash => self.home.join(".bashrc"),
            Flavour::Zsh => zsh_folder().unwrap_or_else(|| self.home.clone()).join(".zshrc"),
            Flavour::Fish => self.config.join("fish/config.fish"),
        }
    }

    pub fn bash_profile(&self) -> Option<PathBuf> {
        BASH_PROFILES.iter().map(|name| self.home.join(name)).find(|path| path.exists())
    }

    /// What the block in the rc file reads.
    pub fn script(&self, shell: Flavour) -> PathBuf {
        self.data.join(format!("nexus/init.{}", shell_name(shell)))
    }

    pub fn record(&self) -> PathBuf {
        self.data.join("nexus/setup.json")
    }

    pub fn completions_folder(&self, shell: Flavour) -> PathBuf {
        match shell {
            Flavour::Bash => self.data.join("bash-completion/completions"),
            Flavour::Zsh => self.data.join("zsh/site-functions"),
            Flavour::Fish => self.config.join("fish/completions"),
        }
    }

    pub fn completions(&self, shell: Flavour, program: &str) -> PathBuf {
        self.completions_folder(shell).join(match shell {
            Flavour::Bash => program.into(),
            Flavour::Zsh => format!("_{program}"),
            Flavour::Fish => format!("{program}.fish"),
        })
    }

    pub fn tmux_config(&self) -> PathBuf {
        let usual = self.home.join(".tmux.conf");
        let known = [usual.clone(), self.config.join("tmux/tmux.conf"), self.home.join(".config/tmux/tmux.conf")];
        known.into_iter().find(|path| path.exists()).unwrap_or(usual)
    }
}

/// zsh is asked, since a `.zshenv` often sets `ZDOTDIR` without exporting it.
fn zsh_folder() -> Option<PathBuf> {
    const LABEL: &str = "ZDOTDIR=";
    let question = format!(r#"print -r -- $'\n'"{LABEL}${{ZDOTDIR-}}""#);
    let Ok(answer) = Command::new("zsh").args(["-c", &question]).stdin(Stdio::null()).output() else {
        return config::env_path("ZDOTDIR");
    };
    let answer = String::from_utf8_lossy(&answer.stdout);
    answer.lines().rev().find_map(|line| line.strip_prefix(LABEL)).map(PathBuf::from).filter(|path| path.is_absolute())
}
