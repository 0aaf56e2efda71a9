//! `nexus init`.

use super::setup::{
    files::shown,
    places::{BASH_PROFILES, Places},
    shell,
};
use crate::{
    cli::{exit::Exit, print},
    internals::{Flavour, real_shell::locate},
};
use anyhow::{Context, Result};
use std::{
    env,
    io::{self, IsTerminal},
    path::PathBuf,
};

pub const NO_PROXY: &str = "cannot find nexus-shell beside nexus or on PATH; install it again";

/// Print the line that wraps every new terminal, for the top of your rc file
///
/// The line does nothing for scripts, in a terminal that is wrapped already, or once nexus is uninstalled. Put it
/// first, so that the rest of the file is not run twice. `nexus setup` does this for you.
#[derive(clap::Args)]
pub struct Args {
    shell: Flavour,
}

/// What to do so that the line in the rc file also counts for a login shell, if it does not yet.
pub fn advice_for_logins(shell: Flavour, places: &Places) -> Option<String> {
    if shell != Flavour::Bash || shell::reaches_login_bash(places) {
        return None;
    }
    let profile = places.bash_profile().unwrap_or_else(|| places.home.join(BASH_PROFILES[0]));
    // Other shells read .profile too. Having it read .bashrc would loop for those whose .bashrc reads it.
    let guard = if profile.ends_with(".profile") { ", right after the words `[ -z \"$BASH\" ] ||`" } else { "" };
    Some(format!(
        "a login bash, which tmux, ssh and macOS's terminals start, does not read ~/.bashrc; \
         run `nexus setup`, or put the line at the top of {} too{guard}",
        shown(&profile)
    ))
}

/// By its full path, since `PATH` is not complete at the top of an rc file.
pub fn proxy_path() -> Option<PathBuf> {
    let beside = env::current_exe().ok().map(|own| own.with_file_name("nexus-shell")).filter(|path| path.is_file());
    // A package manager's link outlasts the versioned folder that it points into.
    let linked = locate("nexus-shell").filter(|path| beside.is_none() || path.canonicalize().ok() == beside);
    linked.or(beside)
}

pub fn run(args: &Args) -> Result<Exit> {
    let proxy = proxy_path().context(NO_PROXY)?;
    let line = args.shell.init_line(&proxy.to_string_lossy());
    if !io::stdout().is_terminal() {
        print::line(line);
        return Ok(Exit::Done);
    }
    let places = Places::find()?;
    print::note(format_args!("# Put this line at the top of {}:", shown(&places.rc_file(args.shell))));
    print::line(line);
    if let Some(advice) = advice_for_logins(args.shell, &places) {
        print::note(format_args!("# Note: {advice}"));
    }
    Ok(Exit::Done)
}
