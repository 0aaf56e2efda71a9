//! `nexus completions` and `nexus man`, both made from the argument definitions.

use super::{Nexus, complete, exit::Exit, print, send};
use crate::internals::proxy_args::{ABOUT, OPTIONS};
use anyhow::{Context, Result};
use clap::{Arg, ArgAction, Command, CommandFactory};
use clap_complete::Shell;
use std::{fs, path::PathBuf};

pub const PROGRAMS: [&str; 3] = ["nexus", "nexus-send", "nexus-shell"];

/// Print completions, to be sourced or saved in your shell's completions folder
///
/// In bash, zsh and fish they also offer the names, tags, send ids and task ids of the moment.
#[derive(clap::Args)]
pub struct Completions {
    shell: Shell,
    /// For this program alone [default: all three]
    #[arg(value_parser = PROGRAMS)]
    program: Option<String>,
}

/// Write the man pages into a folder, such as ~/.local/share/man/man1
#[derive(clap::Args)]
pub struct Man {
    folder: PathBuf,
}

pub(super) fn programs() -> [Command; 3] {
    let option = |&(flag, value, help): &(&'static str, &'static str, &'static str)| {
        let arg = Arg::new(flag).help(help);
        let arg = match flag.strip_prefix("--") {
            Some(long) => arg.long(long),
            None => arg.short(flag.chars().last()),
        };
        if value.is_empty() { arg.action(ArgAction::SetTrue) } else { arg.value_name(value).action(ArgAction::Append) }
    };
    let proxy =
        Command::new("nexus-shell").version(env!("CARGO_PKG_VERSION")).about(ABOUT).args(OPTIONS.iter().map(option));
    [Nexus::command(), send::Args::command(), proxy]
}

pub fn completions(args: &Completions) -> Exit {
    let names = args.program.as_deref().map_or(PROGRAMS.to_vec(), |only| vec![only]);
    print::line(script_for(args.shell, &names).trim_end());
    Exit::Done
}

/// The completions of the programs with these names.
pub fn script_for(shell: Shell, names: &[&str]) -> String {
    if let Some(script) = complete::script(shell, names) {
        return script;
    }
    let mut script = Vec::new();
    for mut program in programs().into_iter().filter(|program| names.contains(&program.get_name())) {
        let name = program.get_name().to_string();
        clap_complete::generate(shell, &mut program, name, &mut script);
    }
    String::from_utf8_lossy(&script).into()
}

pub fn man(args: &Man) -> Result<Exit> {
    let write = || programs().into_iter().try_for_each(|program| clap_mangen::generate_to(program, &args.folder));
    fs::create_dir_all(&args.folder)
        .and_then(|()| write())
        .with_context(|| format!("cannot write to {}", args.folder.display()))?;
    Ok(Exit::Done)
}
