//! `nexus completions` and `nexus man`, both made from the argument definitions.

use super::{Nexus, exit::Exit, print, send};
use crate::internals::proxy_args::{ABOUT, OPTIONS};
use anyhow::{Context, Result};
use clap::{Arg, ArgAction, Command, CommandFactory};
use std::{fs, path::PathBuf};

/// Print completions, to be sourced or saved in your shell's completions folder
#[derive(clap::Args)]
pub struct Completions {
    shell: clap_complete::Shell,
    /// For this program alone [default: all three]
    #[arg(value_parser = ["nexus", "nexus-send", "nexus-shell"])]
    program: Option<String>,
}

/// Write the man pages into a folder, such as ~/.local/share/man/man1
#[derive(clap::Args)]
pub struct Man {
    folder: PathBuf,
}

fn programs() -> [Command; 3] {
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
    let mut script = Vec::new();
    for mut program in programs() {
        let name = program.get_name().to_string();
        if args.program.as_ref().is_none_or(|only| *only == name) {
            clap_complete::generate(args.shell, &mut program, name, &mut script);
        }
    }
    print::line(String::from_utf8_lossy(&script).trim_end());
    Exit::Done
}

pub fn man(args: &Man) -> Result<Exit> {
    let write = || programs().into_iter().try_for_each(|program| clap_mangen::generate_to(program, &args.folder));
    fs::create_dir_all(&args.folder)
        .and_then(|()| write())
        .with_context(|| format!("cannot write to {}", args.folder.display()))?;
    Ok(Exit::Done)
}
