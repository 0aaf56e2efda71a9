//! `nexus answer`.

use super::{
    exit::{Exit, Usage},
    print,
};
use crate::{
    cli::{
        completion,
        targets::{Reach, TargetOptions, Targets},
    },
    client::{
        answer::{Answer, AnswerReport, AnswerRequest, Answered},
        own, payload,
    },
    protocol::{state::Dialog, text::printable, wire::FrontEnd},
};
use anyhow::{Result, bail};
use clap::builder::{PossibleValue, TypedValueParser};
use std::ffi::OsStr;

/// Approve or deny the dialog that a terminal is blocked on, or make one of its choices
#[derive(clap::Args)]
#[command(override_usage = "nexus answer [OPTIONS] <TARGET> <ANSWER>")]
pub struct Args {
    /// A name, or 8 or more characters of an id; an option below can choose the terminal instead
    #[arg(value_name = "TARGET", add = completion::terminals())]
    target: Option<String>,
    /// approve (once), always (approve and do not ask again), deny, or a choice's number from `nexus dialogs`
    #[arg(value_parser = AnswerParser, hide_possible_values = true)]
    answer: Option<Answer>,
    /// After denying, give the agent this as its next prompt
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true, value_parser = check_message)]
    message: Option<String>,
    /// Answer only if the dialog still has this id, from `nexus dialogs`
    #[arg(long, value_name = "ID")]
    expect: Option<String>,
    /// Print a JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: TargetOptions,
}

/// Takes numbers too, and still names its words for completion.
#[derive(Clone)]
struct AnswerParser;

impl TypedValueParser for AnswerParser {
    type Value = Answer;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<Answer, clap::Error> {
        str::parse::<Answer>.parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(["approve", "always", "deny"].into_iter().map(PossibleValue::new)))
    }
}

fn check_message(text: &str) -> Result<String, payload::BadText> {
    payload::text(text.as_bytes(), true, true).map(|_| text.into())
}

impl Args {
    fn targets_and_answer(&self) -> Result<(Targets, Answer)> {
        if let Some(answer) = self.answer {
            return Ok((self.options.with_words(self.target.as_slice()), answer));
        }
        // Where options choose the terminal, the one word is the answer.
        let targets = self.options.with_words(&[]);
        match self.target.as_deref().map(str::parse) {
            Some(Ok(answer)) if targets.is_given() => Ok((targets, answer)),
            _ => Err(Usage::error("name a terminal, and then say approve, always, deny or a choice's number")),
        }
    }
}

pub fn run(args: &Args) -> Result<Exit> {
    let (targets, answer) = args.targets_and_answer()?;
    if args.message.is_some() && matches!(answer, Answer::Approve | Answer::Always) {
        return Err(Usage::error("--message goes only with a denial; approve, and then use nexus-send --queue"));
    }
    // One word that finds one terminal is as good as its name.
    let peer = targets.one(if targets.names_one() { Reach::Listing } else { Reach::Typing })?.peer;
    let name = printable(&peer.label());
    let status = &peer.terminal.status;
    let Some(dialog) = &status.dialog else {
        bail!("{name} has no dialog open ({}); nothing was typed", status.reason)
    };
    let report = peer.answer(&AnswerRequest {
        answer,
        dialog_id: args.expect.clone().unwrap_or(dialog.id.clone()),
        message: args.message.clone(),
        author: own::author(FrontEnd::Cli),
    });
    if args.json {
        print::json(&report);
    } else if let Some(answered) = report.answer {
        print_answered(answered, &name, dialog, &report);
    } else {
        let unsent = if args.message.is_some() { "; the message was not sent" } else { "" };
        print::note(printable(&format!("nexus: {name}: {report}{unsent}")));
    }
    Ok(Exit::of(&report.results(), &[]))
}

fn print_answered(answered: Answered, name: &str, dialog: &Dialog, report: &AnswerReport) {
    let word = match answered {
        Answered::Approved => "Approved",
        Answered::Denied => "Denied",
        Answered::Answered => "Answered",
    };
    print::line(format_args!("{word} in {name}:"));
    for line in dialog.lines_without_choices() {
        print::line(format_args!("  {}", printable(line)));
    }
    if let Some(choice) = &report.choice {
        print::line(format_args!("Choice: {}", printable(choice)));
    }
    match report.fate_of_message() {
        Some(fate) if report.succeeded() => print::line(format_args!("Then {}.", printable(&fate))),
        Some(fate) => print::note(printable(&format!("nexus: {name}: {fate}"))),
        None => {}
    }
}
