//! `nexus init`.

use super::{exit::Exit, print};
use crate::internals::{Flavour, real_shell::locate};
use anyhow::{Context, Result};
use std::{
    env,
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
        if args.shell == Flavour::Bash {
            print::note(
                "# A login bash, which macOS terminals start, reads that file only if ~/.bash_profile has: . ~/.bashrc",
            );
        }
    }
    print::line(args.shell.init_line(&proxy.to_string_lossy()));
    Ok(Exit::Done)
}
