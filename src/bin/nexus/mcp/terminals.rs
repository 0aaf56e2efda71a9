//! The tools that list, read and open terminals.

use super::{
    access::{Server, find},
    tool::{MAX_ITEMS, MAX_OUTPUT, Nature, Tool, USUAL_WAIT_MS},
};
use crate::{
    client::{
        fleet, own,
        peer::Peer,
        spawn::{self, NewTerminal},
        stop::{Stop, poll},
    },
    protocol::{
        clock::ms,
        state::{Kind, State, Terminal, check_label, check_size},
        text::{cut_middle, shorten},
        wire::Part,
    },
};
use anyhow::{Result, anyhow, bail};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

/// A screen that has not changed for this long has been drawn.
const STILL: Duration = ms(250);
/// One that keeps changing is taken as it is after this long.
const STILL_LIMIT: Duration = ms(2000);

#[derive(Serialize, JsonSchema)]
pub struct Summary {
    name: String,
    id: String,
    /// idle, waiting, running, thinking or blocked; or closed
    state: &'static str,
    /// Whether it can take text now
    ready: bool,
    /// Whether unsent text is in its input
    draft: bool,
    /// shell, agent, repl, remote or program
    kind: &'static str,
    program: String,
    reason: String,
    /// The question that it is blocked on
    dialog: Option<String>,
    /// For answer_dialog
    #[serde(skip_serializing_if = "Option::is_none")]
    dialog_id: Option<String>,
    /// The labels of the question's choices, as far as they are known
    #[serde(skip_serializing_if = "Option::is_none")]
    dialog_choices: Option<Vec<String>>,
    cwd: String,
    /// Its shell's current or last command
    command: Option<String>,
    last_exit: Option<i32>,
    tags: Vec<String>,
    muted: bool,
    /// How many texts it holds until it is ready
    queued: usize,
    /// How many held texts were dropped, and never typed. task_output with a send_id says why
    dropped: usize,
    /// Why the text that it holds is not being sent. The user decides whether it goes on
    queue_paused: Option<String>,
    /// Whether you opened it
    yours: bool,
}

impl Summary {
    pub fn closed(terminal: &Terminal, server: &Server) -> Self {
        Self {
            state: "closed",
            ready: false,
            dialog: None,
            dialog_id: None,
            dialog_choices: None,
            reason: "the terminal has closed".into(),
            ..Self::of(terminal, server)
        }
    }

    /// As its proxy judges it now.
    pub fn now(peer: &Peer, server: &Server) -> Self {
        match peer.fresh() {
            Ok(now) => Self::of(&now.terminal, server),
            Err(_) => Self::closed(&peer.terminal, server),
        }
    }

    pub fn of(terminal: &Terminal, server: &Server) -> Self {
        let status = &terminal.status;
        let dialog = status.dialog.as_ref();
        Self {
            name: terminal.name.clone(),
            id: terminal.id.clone(),
            state: status.state.name(),
            ready: status.is_ready(),
            draft: status.draft,
            kind: status.kind.name(),
            program: shorten(&status.program, 100),
            reason: shorten(&status.reason, 200),
            dialog: dialog.map(|dialog| shorten(&dialog.text, 1000)),
            dialog_id: dialog.map(|dialog| dialog.id.clone()),
            dialog_choices: dialog.map(|dialog| dialog.choices.iter().map(|label| shorten(label, 200)).collect()),
            cwd: shorten(&terminal.cwd, 500),
            command: terminal.command.as_ref().map(|command| shorten(command, 200)),
            last_exit: terminal.last_exit,
            tags: terminal.tags.clone(),
            muted: terminal.muted,
            queued: terminal.queued,
            dropped: terminal.dropped,
            queue_paused: terminal.queue_paused.clone(),
            yours: server.owns(terminal),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct TerminalText {
    #[serde(flatten)]
    terminal: Summary,
    output: String,
    truncated: bool,
}

impl TerminalText {
    fn of(peer: &Peer, part: Part, server: &Server) -> Result<Self> {
        let mut turn = peer.read(part)?;
        let truncated = cut_middle(&mut turn.output, MAX_OUTPUT) || turn.truncated;
        Ok(Self { terminal: Summary::of(&peer.fresh()?.terminal, server), output: turn.output, truncated })
    }
}

/// The screen, once the program has had its time to draw.
pub fn still_screen(peer: &Peer, stop: &Stop) -> Result<String> {
    let mut last = String::new();
    let mut since = Instant::now();
    poll(Some(Instant::now() + STILL_LIMIT), stop, || {
        let now = peer.read(Part::Screen)?.output;
        if now != last || now.is_empty() {
            last = now;
            since = Instant::now();
        }
        Ok(since.elapsed() >= STILL)
    })?;
    Ok(last)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListTerminals {}

#[derive(Serialize, JsonSchema)]
pub struct TerminalListing {
    terminals: Vec<Summary>,
    /// The terminal that you are running in, which you cannot type into
    own_terminal: Option<String>,
    truncated: bool,
}

impl Tool for ListTerminals {
    const NAME: &str = "list_terminals";
    const NATURE: Nature = Nature::Reads;
    const DESCRIPTION: &str = "List every terminal, the user's and yours, with its state, program and directory. Start here \
        to learn the names that the other tools take, and to see which terminals are ready and which are blocked on a question.";
    type Output = TerminalListing;

    fn call(self, server: &Server, _: &Stop) -> Result<TerminalListing> {
        let peers = fleet::here()?;
        let terminals = peers.iter().take(MAX_ITEMS).map(|peer| Summary::of(&peer.terminal, server)).collect();
        Ok(TerminalListing {
            terminals,
            own_terminal: own::terminal().map(|own| own.name),
            truncated: peers.len() > MAX_ITEMS,
        })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadTerminal {
    /// A name or id from list_terminals
    terminal: String,
    /// Give this many recent lines, with those that have scrolled off, in place of the screen
    lines: Option<usize>,
    /// Give the output of the current or last command, or an agent's last reply, in place of the screen
    last: Option<bool>,
}

impl Tool for ReadTerminal {
    const NAME: &str = "read_terminal";
    const NATURE: Nature = Nature::Reads;
    const DESCRIPTION: &str = "Read a terminal as plain text, with its state: its screen, its recent lines, or its last \
        command's output. Use it to see why something failed in the user's terminal, or what a blocked one is asking. It \
        types nothing. To wait for a change, use wait_for and not repeated reads.";
    type Output = TerminalText;

    fn call(self, server: &Server, _: &Stop) -> Result<TerminalText> {
        let part = match (self.lines, self.last) {
            (Some(_), Some(true)) => bail!("give lines or last, not both"),
            (None, Some(true)) => Part::Last,
            (lines, _) => lines.map_or(Part::Screen, Part::Lines),
        };
        TerminalText::of(&find(&self.terminal)?, part, server)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OpenTerminal {
    /// A line of shell, such as "claude", "python3" or "vim notes.txt". The terminal closes when it ends. Default: the user's shell
    command: Option<String>,
    /// Default: the next number
    name: Option<String>,
    cwd: Option<PathBuf>,
    /// Default 120
    cols: Option<u16>,
    /// Default 40
    rows: Option<u16>,
    /// How long to wait for it to start. Default 60000
    timeout_ms: Option<u64>,
}

impl Tool for OpenTerminal {
    const NAME: &str = "open_terminal";
    const NATURE: Nature = Nature::Acts;
    const DESCRIPTION: &str = "Open a terminal of your own, with no window, and return its name and screen once it has \
        started. Use it for what is interactive or keeps state: a shell session, a REPL, an editor, or another AI CLI. You \
        may type anything there with interact_with_terminal. It closes when you disconnect, or with close_terminals. For one \
        command and its output, run_command is simpler.";
    type Output = TerminalText;

    fn call(self, server: &Server, stop: &Stop) -> Result<TerminalText> {
        let deadline = Instant::now() + server.wait_time(self.timeout_ms, 2 * USUAL_WAIT_MS)?;
        let new = NewTerminal {
            command: match &self.command {
                Some(line) if !line.trim().is_empty() => spawn::interactive_command(line),
                _ => Vec::new(),
            },
            name: self.name.as_deref().map(check_label).transpose().map_err(|rule| anyhow!("name: {rule}"))?,
            tags: Vec::new(),
            size: check_size((self.cols.unwrap_or(120), self.rows.unwrap_or(40))).map_err(anyhow::Error::msg)?,
            cwd: self.cwd,
            owner: Some(server.id.clone()),
        };
        let mut room = server.holdings.reserve(1)?;
        let (peer, lifeline) = spawn::terminal(new)?;
        room.fill(peer.clone(), Some(lifeline));
        poll(Some(deadline), stop, || has_started(&peer, stop))
            .and_then(|_| TerminalText::of(&peer, Part::Screen, server))
            .map_err(|_| anyhow!("the command ended, and its terminal with it; run_command shows a command's output"))
    }
}

fn has_started(peer: &Peer, stop: &Stop) -> Result<bool> {
    let status = peer.fresh()?.terminal.status;
    // An ordinary program is never ready, so it has started once it has drawn, unless by then it has turned out to be
    // a wrapper for something else.
    let has_drawn = status.kind == Kind::Program
        && still_screen(peer, stop).is_ok()
        && peer.fresh()?.terminal.status.kind == Kind::Program;
    Ok(status.is_ready() || status.state == State::Blocked || has_drawn)
}
