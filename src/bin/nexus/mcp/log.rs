//! The tool that reads the log. Like `read_terminal`, it may read of any terminal, a muted one too.

use super::{
    access::Server,
    tool::{MAX_ITEMS, MAX_OUTPUT, Nature, Tool},
};
use crate::{
    cli::duration,
    client::{
        goal::Match,
        log::{LogExcerpt, LogQuery},
        machine::Machine,
        stop::Stop,
    },
    protocol::{
        log::{Entry, LoggedDialog},
        text::{cut_middle, shorten},
    },
};
use anyhow::{Context, Result, anyhow, bail};
use clap::ValueEnum;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const USUAL_LIMIT: usize = 10;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadLog {
    /// A name, glob, @tag or id, also of a terminal that has closed. Default: all
    terminal: Option<String>,
    /// Only what has ended this recently, such as "2h"
    since: Option<String>,
    /// Only the last so many. Default 10, at most 100. The fewer, the more of each text is given
    limit: Option<usize>,
    /// turn, command, dropped or close; or several, separated by commas
    #[serde(rename = "type")]
    kind: Option<String>,
    /// done, error, interrupted, closed, unconfirmed, cut_off or running; or several, separated by commas
    outcome: Option<String>,
    /// A regular expression that the prompt, the reply or a dialog must match
    grep: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct LogListing {
    /// The oldest first
    entries: Vec<EntrySummary>,
    /// What the log lacks, and why
    gaps: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct EntrySummary {
    id: String,
    #[serde(rename = "type")]
    kind: String,
    /// When it began
    time: String,
    seconds: f64,
    /// The terminal's name
    name: String,
    program: String,
    cwd: String,
    /// user for what was typed there; else cli, panel, mcp or fifo
    by: Option<String>,
    text: Option<String>,
    outcome: String,
    exit_code: Option<i32>,
    output: Option<String>,
    truncated: bool,
    dialogs: Vec<DialogSummary>,
    reason: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct DialogSummary {
    text: String,
    /// approve, deny or other
    answer: Option<String>,
    by: Option<String>,
}

impl Tool for ReadLog {
    const NAME: &str = "read_log";
    const NATURE: Nature = Nature::Reads;
    const DESCRIPTION: &str = "Read what agents in the user's terminals were asked, by whom, what they replied and how that \
        ended, also in terminals that have closed. The log also has commands that were sent, and the last screen of a \
        program that has ended. Use it to catch up on earlier work; read_terminal shows the present.";
    type Output = LogListing;

    fn call(self, _: &Server, _: &Stop) -> Result<LogListing> {
        let limit = self.limit.unwrap_or(USUAL_LIMIT);
        if limit > MAX_ITEMS {
            bail!("limit is at most {MAX_ITEMS}; narrow the search with the other arguments");
        }
        let query = LogQuery {
            targets: self.terminal.into_iter().collect(),
            since: self.since.as_deref().map(duration).transpose().map_err(|rule| anyhow!("since: {rule}"))?,
            kinds: values_of("type", self.kind.as_deref())?,
            outcomes: values_of("outcome", self.outcome.as_deref())?,
            grep: self.grep.map(Match::try_from).transpose().context("grep is not a regular expression")?,
            limit: Some(limit),
            ..LogQuery::default()
        };
        let LogExcerpt { entries, gaps } = Machine::default().log_excerpt(&query)?;
        let room = MAX_OUTPUT / entries.len().max(1);
        Ok(LogListing { entries: entries.into_iter().map(|entry| summarise(entry, room)).collect(), gaps })
    }
}

fn values_of<T: ValueEnum>(argument: &str, words: Option<&str>) -> Result<Vec<T>> {
    let parse = |word: &str| {
        T::from_str(word.trim(), true)
            .map_err(|_| anyhow!("{argument}: there is no `{word}`; see the schema of read_log"))
    };
    words.into_iter().flat_map(|words| words.split(',')).map(parse).collect()
}

/// Of `room` bytes, half is for the output, and a quarter each for the text and the dialogs.
fn summarise(mut entry: Entry, room: usize) -> EntrySummary {
    for (text, limit) in [(&mut entry.text, room / 4), (&mut entry.output, room / 2)] {
        entry.truncated |= text.as_mut().is_some_and(|text| cut_middle(text, limit));
    }
    entry.truncated |= entry.dialogs.len() > MAX_ITEMS;
    entry.dialogs.truncate(MAX_ITEMS);
    let dialog_room = room / 4 / entry.dialogs.len().max(1);
    let summarise_dialog = |dialog: LoggedDialog| DialogSummary {
        text: shorten(&dialog.text, dialog_room),
        answer: dialog.answer.map(|answer| answer.to_string()),
        by: dialog.by,
    };
    EntrySummary {
        id: entry.id,
        kind: entry.kind.to_string(),
        time: entry.time,
        seconds: entry.seconds,
        name: entry.name,
        program: shorten(&entry.program, 100),
        cwd: shorten(&entry.cwd, 500),
        by: entry.by,
        text: entry.text,
        outcome: entry.outcome.to_string(),
        exit_code: entry.exit_code,
        output: entry.output,
        truncated: entry.truncated,
        dialogs: entry.dialogs.into_iter().map(summarise_dialog).collect(),
        reason: entry.reason,
    }
}
