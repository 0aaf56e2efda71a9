//! `nexus init`.

use super::{exit::Exit, print};
use crate::{
    config,
    internals::{Flavour, real_shell::locate},
};
use anyhow::{Context, Result};
use std::{
    env, fs,
    io::{self, IsTerminal},
    path::PathBuf,
};

/// Print the line that wraps every new terminal, for the top of your rc file
///
/// The line does nothing for scripts, in a terminal that is wrapped already, or once nexus is uninstalled. nexus does
/// not edit the file. Put the line first, so that the rest of the file is not run twice.
#[derive(clap::Args)]
pub struct Args {
    shell: Flavour,
}

pub fn rc_file(shell: Flavour) -> &'static str {
    match shell {
        Flavour::Bash => ".bashrc",
        Flavour::Zsh => ".zshrc",
        Flavour::Fish => ".config/fish/config.fish",
    }
}

/// What to do so that the line in [`rc_file`] also counts for a login shell, if it does not yet.
pub fn advice_for_logins(shell: Flavour) -> Option<String> {
    if shell != Flavour::Bash {
        return None;
    }
    // A login bash reads only the first of these that exists.
    let names = [".bash_profile", ".bash_login", ".profile"];
    let home = config::home()?;
    let name = names.into_iter().find(|name| home.join(name).exists()).unwrap_or(names[0]);
    let text = fs::read_to_string(home.join(name)).unwrap_or_default();
    if [".bashrc", "NEXUS_HOOKS", "nexus init"].iter().any(|words| has_in_force(&text, words)) {
        return None;
    }
    // Other shells read .profile too. Having it read .bashrc would loop for those whose .bashrc reads it.
    let guard = if name == ".profile" { ", right after the words `[ -z \"$BASH\" ] ||`" } else { "" };
    Some(format!(
        "a login bash, which tmux, ssh and macOS's terminals start, does not read ~/.bashrc; \
         put the line at the top of ~/{name} too{guard}"
    ))
}

/// Whether a start-up file has these words in a line that is not a comment.
pub fn has_in_force(text: &str, words: &str) -> bool {
    text.lines().any(|line| !line.trim_start().starts_with('#') && line.contains(words))
}

/// By its full path, since `PATH` is not complete at the top of an rc file.
pub fn proxy_path() -> Option<PathBuf> {
    let beside = env::current_exe().ok().map(|own| own.with_file_name("nexus-shell")).filter(|path| path.is_file());
    // A package manager's link outlasts the versioned folder that it points into.
    let linked = locate("nexus-shell").filter(|path| beside.is_none() || path.canonicalize().ok() == beside);
    linked.or(beside)
}

pub fn run(args: &Args) -> Result<Exit> {
    let proxy = proxy_path().context("cannot find nexus-shell beside nexus or on PATH; install it again")?;
    if io::stdout().is_terminal() {
        print::note(format_args!("# Put this line at the top of ~/{}:", rc_file(args.shell)));
    }
    print::line(args.shell.init_line(&proxy.to_string_lossy()));
    if let Some(advice) = advice_for_logins(args.shell).filter(|_| io::stdout().is_terminal()) {
        print::note(format_args!("# Note: {advice}"));
    }
    Ok(Exit::Done)
}
