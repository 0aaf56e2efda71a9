//! The answer to a Tab, and the scripts with which the shells ask for it.
//!
//! The first line is `files`, which leaves the word to the shell, or `words`. Each line after that has a word, a tab and
//! a description. Installed scripts outlive the program that printed them, so this format stays as it is.
//!
//! clap's own scripts are not used: they hold the program's path, break in bash on a word with `:`, `=` or `@`, and do
//! nothing in zsh at the Tab that autoloads them.

use super::{exit::Exit, manuals, print};
use crate::{
    cli::completion::LOCAL_TAG,
    protocol::text::{file_name, printable},
};
use clap::{Arg, Command};
use clap_complete::{ArgValueCompleter, CompletionCandidate, Shell, engine};
use std::{
    any::TypeId,
    ffi::{OsStr, OsString},
    path::PathBuf,
};

/// Marks the stand-in for the names of files.
const FILES_TAG: &str = "files";

#[derive(clap::Args)]
pub struct Args {
    /// The command line up to the cursor; the last word is the one to complete
    #[arg(last = true, required = true, num_args = 2..)]
    words: Vec<OsString>,
}

/// `None` for a shell that gets no live completion.
pub fn script(shell: Shell, programs: &[&str]) -> Option<String> {
    let template = match shell {
        Shell::Bash => include_str!("bash.sh"),
        Shell::Zsh => include_str!("zsh.sh"),
        Shell::Fish => include_str!("fish.fish"),
        _ => return None,
    };
    Some(template.replace("PROGRAMS", &programs.join(" ")))
}

pub fn run(args: &Args) -> Exit {
    let mut words: Vec<String> = args.words.iter().map(|word| word.to_string_lossy().into()).collect();
    // No word that we offer has a quote or a backslash.
    let current = words.pop().unwrap_or_default().replace(['"', '\'', '\\'], "");
    let mut candidates = candidates(&words, &current);
    if !is_about_this_machine(&words) {
        candidates.retain(|candidate| !has_tag(candidate, LOCAL_TAG));
    }
    if candidates.iter().any(|candidate| has_tag(candidate, FILES_TAG)) {
        print::line("files");
        return Exit::Done;
    }
    // Options would bury the few names, so they wait for a dash.
    if current.is_empty() && !candidates.iter().all(is_option) {
        candidates.retain(|candidate| !is_option(candidate));
    }
    let mut answer = String::from("words");
    for candidate in &candidates {
        let help = candidate.get_help().map(ToString::to_string).unwrap_or_default();
        let about = printable(help.lines().next().unwrap_or_default());
        answer += &format!("\n{}\t{about}", candidate.get_value().to_string_lossy());
    }
    print::line(answer);
    Exit::Done
}

fn candidates(before: &[String], current: &str) -> Vec<CompletionCandidate> {
    let [nexus, others @ ..] = manuals::programs();
    let called = file_name(&before[0]);
    let program = others.into_iter().find(|program| program.get_name() == called).unwrap_or(nexus);
    let words = before.iter().map(String::as_str).chain([current]).map(OsString::from).collect();
    let mut found =
        engine::complete(&mut leave_files_to_the_shell(program), words, before.len(), None).unwrap_or_default();
    found.retain(|candidate| !candidate.is_hide_set());
    found
}

/// The shell knows how to quote a file's name, and what `~` and `$HOME` mean.
fn leave_files_to_the_shell(command: Command) -> Command {
    let stand_in = |word: &OsStr| {
        let is_an_option = word.as_encoded_bytes().starts_with(b"-");
        if is_an_option { Vec::new() } else { vec![CompletionCandidate::new(word).tag(Some(FILES_TAG.into()))] }
    };
    let change = |arg: Arg| {
        let value_type = arg.get_value_parser().type_id();
        let is_for_files = value_type == TypeId::of::<PathBuf>() || value_type == TypeId::of::<OsString>();
        if is_for_files { arg.add(ArgValueCompleter::new(stand_in)) } else { arg }
    };
    command.mut_args(change).mut_subcommands(leave_files_to_the_shell)
}

/// Other machines are never asked, and this one's names would be wrong for them.
fn is_about_this_machine(words: &[String]) -> bool {
    let mut hosts = Vec::new();
    for (word, next) in words.iter().zip(words.iter().skip(1).map(Some).chain([None])) {
        let list = if word == "--host" { next.map(String::as_str) } else { word.strip_prefix("--host=") };
        hosts.extend(list.into_iter().flat_map(|list| list.split(',')));
    }
    hosts.is_empty() || hosts.contains(&"local")
}

fn has_tag(candidate: &CompletionCandidate, tag: &str) -> bool {
    candidate.get_tag().is_some_and(|own| own.to_string() == tag)
}

fn is_option(candidate: &CompletionCandidate) -> bool {
    candidate.get_value().as_encoded_bytes().starts_with(b"-")
}
