//! The arguments of `nexus-send`, and the text that they give.

use super::quoting;
use crate::{
    cli::{
        duration, exit,
        exit::Usage,
        targets::{TargetOptions, Targets},
    },
    client::{
        goal::{Limit, TurnWait},
        payload,
    },
    config::BusyChoice,
    protocol::wire::{MAX_TEXT, OnBusy, Payload},
};
use anyhow::{Context, Result};
use clap::ArgGroup;
use std::{
    env,
    ffi::{OsStr, OsString},
    fs::File,
    io::{self, Read},
    path::PathBuf,
    time::Duration,
};

const EXAMPLES: &str = "\
Examples:
  nexus-send --all \"git status\"
  nexus-send --agents --wait \"summarise your changes\"
  nexus-send --to api --keys \"esc esc 300ms ctrl+c\"";

/// Type text into every chosen terminal that can safely take it
#[derive(clap::Parser)]
#[command(name = "nexus-send", version, after_help = format!("{EXAMPLES}\n\n{}", exit::HELP))]
#[command(override_usage = "nexus-send TARGETS [OPTIONS] TEXT", group(ArgGroup::new("busy")))]
pub struct Args {
    /// The text, as one argument; - reads standard input
    #[arg(value_name = "TEXT")]
    text: Vec<OsString>,
    /// The text, as the words after --
    #[arg(last = true, value_name = "WORDS")]
    words: Vec<OsString>,
    /// Read the text from a file
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,

    #[command(flatten)]
    target_options: TargetOptions,

    /// What to do about one that is not ready [default: ask on a terminal, else skip]
    #[arg(long, value_name = "WHAT", group = "busy", help_heading = "Busy terminals")]
    on_busy: Option<BusyChoice>,
    /// Have it hold the text until it is ready
    #[arg(long, group = "busy", help_heading = "Busy terminals")]
    queue: bool,
    /// Like --queue, but pause the text if the command or turn before it fails
    #[arg(long, group = "busy", help_heading = "Busy terminals")]
    after_success: bool,
    /// Stop its work, wait until it is ready, then send
    #[arg(long, group = "busy", help_heading = "Busy terminals")]
    interrupt: bool,
    /// Type anyway; into a dialog or a draft only for one terminal named exactly
    #[arg(long, group = "busy", help_heading = "Busy terminals")]
    force: bool,
    /// Send nothing unless every target is ready
    #[arg(long, help_heading = "Busy terminals")]
    pub require_all: bool,

    /// Keys in place of text, such as "esc down*3 'some text' 300ms ctrl+c"; for one terminal named exactly, gated only with a busy option
    #[arg(long, allow_hyphen_values = true, conflicts_with_all = ["no_enter", "template", "literal", "wait"])]
    pub keys: Option<String>,
    /// The time between keys
    #[arg(long, value_name = "D", value_parser = duration, default_value = "50ms", requires = "keys")]
    interval: Duration,
    /// Type the text and leave it unsubmitted
    #[arg(long, conflicts_with = "wait")]
    no_enter: bool,
    /// Fill in {name}, {index} and {cwd} for each terminal, quoted for shells
    #[arg(long)]
    pub template: bool,
    /// For an agent, a leading /word is text and not a command
    #[arg(long)]
    literal: bool,
    /// Wait for the command or turn that the text starts, and print its output
    #[arg(long)]
    pub wait: bool,
    /// Give up waiting after this long, such as 2m [default: never]
    #[arg(long, value_name = "D", value_parser = duration, requires = "wait")]
    timeout: Option<Duration>,
    /// Go on waiting while a person answers a dialog, and name each on standard error
    #[arg(long, requires = "wait")]
    through_dialogs: bool,
    /// Say what would happen, and type nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Ask no question
    #[arg(short, long)]
    pub yes: bool,
    /// Report as a JSON array
    #[arg(long)]
    pub json: bool,
    /// Print no report
    #[arg(short, long)]
    pub quiet: bool,
}

impl Args {
    pub fn busy_choice(&self) -> Option<BusyChoice> {
        // At most one of these options is given.
        if self.queue || self.after_success {
            Some(BusyChoice::Queue)
        } else if self.interrupt {
            Some(BusyChoice::Interrupt)
        } else if self.force {
            Some(BusyChoice::Force)
        } else {
            self.on_busy
        }
    }

    /// What the proxy is told. `usual` is the setting, which is about text: it does not gate keys for one terminal.
    pub fn policy(&self, usual: BusyChoice) -> OnBusy {
        match self.busy_choice() {
            _ if self.after_success => OnBusy::AfterSuccess,
            Some(choice) => choice.policy(),
            None if self.keys.is_some() => OnBusy::Skip,
            None => usual.policy(),
        }
    }

    pub fn turn_wait(&self) -> Option<TurnWait> {
        self.wait.then_some(TurnWait { limit: Limit { timeout: self.timeout }, through_dialogs: self.through_dialogs })
    }

    pub fn targets(&self) -> Result<Targets> {
        let targets = self.target_options.with_words(&[]);
        if !targets.is_given() {
            return Err(Usage::error("say where to send it: --to NAME, --all, --agents or --shells"));
        }
        Ok(targets)
    }

    pub fn payload(&self) -> Result<Payload> {
        let bytes = match (&self.text[..], &self.words[..], &self.file, &self.keys) {
            ([], [], None, Some(keys)) => {
                return payload::keys(keys, self.interval.as_millis() as u64).map_err(Usage::error);
            }
            ([], [], None, None) => {
                return Err(Usage::error(
                    "there is no text; give it in quotes, after --, with --file, or as - for standard input",
                ));
            }
            ([dash], [], None, None) if dash == "-" => {
                read_limited(io::stdin()).context("cannot read standard input")?
            }
            ([], [], Some(path), None) => {
                File::open(path).and_then(read_limited).with_context(|| format!("cannot read {}", path.display()))?
            }
            (words @ [_], [], None, None) | ([], words, None, None) => words.join(OsStr::new(" ")).into_encoded_bytes(),
            ([_, _, ..], [], None, None) => {
                // Under `nexus send`, the word `send` stands for the command's name.
                let is_subcommand = env::args_os().nth(1).is_some_and(|word| word == "send");
                let arguments: Vec<_> = env::args_os().skip(is_subcommand.into()).collect();
                return Err(Usage::error(quoting::advice(&self.text, &arguments)));
            }
            _ => return Err(Usage::error("give just one of: the text in quotes, words after --, --file, --keys")),
        };
        payload::text(&bytes, !self.no_enter, self.literal).map_err(|problem| Usage::error(problem.to_string()))
    }
}

/// Reads enough to tell that a text is too long, and no more: the source may be endless.
fn read_limited(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(2 * MAX_TEXT as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}
