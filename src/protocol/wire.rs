//! Requests to a proxy and its answers. Unknown fields are ignored on both sides.

use super::{
    picture::Picture,
    probe::Probe,
    queue::QueueOrder,
    state::{Kind, State, Status, Terminal},
};
use serde::{Deserialize, Serialize};
use std::fmt;
use strum::IntoStaticStr;

/// The most text that one send may carry.
pub const MAX_TEXT: usize = 1 << 20;

/// The usual time between keys.
pub const KEY_INTERVAL_MS: u64 = 50;

/// Something to type. It travels in a ticket file, announced through the FIFO.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub payload: Payload,
    #[serde(default)]
    pub on_busy: OnBusy,
    /// The sender asked for this one terminal alone, by name or id.
    #[serde(default)]
    pub alone: bool,
    /// The sender named this terminal exactly or asked for shells, so the text may go to its shell.
    #[serde(default)]
    pub for_shell: bool,
    /// What was in the foreground when the sender chose this terminal.
    #[serde(default)]
    pub chosen: Option<Chosen>,
    #[serde(default)]
    pub sender: String,
    /// The log's `by`. An older client or bridge leaves it out.
    #[serde(default)]
    pub by: Option<String>,
    /// It was held in a terminal that has closed, and is to be held paused. Only a proxy of revision 4 may get this.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub restored: bool,
}

/// Who makes a request, in their own words.
#[derive(Clone, Debug, Default)]
pub struct Author {
    /// For `nexus explain` and `nexus queue`.
    pub description: String,
    /// For the log: a [`FrontEnd`], with `:NAME` of the terminal that it runs in.
    pub by: Option<String>,
}

impl From<String> for Author {
    fn from(description: String) -> Self {
        Self { description, by: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum FrontEnd {
    Cli,
    Panel,
    Mcp,
    Fifo,
}

/// How every release has begun the description of an MCP client.
pub const MCP_CLIENT: &str = "an MCP client";

impl Request {
    /// Gated, and skipped if the terminal is busy.
    pub fn new(payload: Payload, author: impl Into<Author>) -> Self {
        let Author { description: sender, by } = author.into();
        Self {
            payload,
            on_busy: OnBusy::Skip,
            alone: false,
            for_shell: false,
            chosen: None,
            sender,
            by,
            restored: false,
        }
    }

    /// Where it came from, as the log names it.
    pub fn origin(&self) -> String {
        let guess = if self.sender.starts_with(MCP_CLIENT) { FrontEnd::Mcp } else { FrontEnd::Cli };
        self.by.clone().unwrap_or_else(|| guess.to_string())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Payload {
    Text {
        text: String,
        enter: bool,
        #[serde(default)]
        slash: Slash,
    },
    Keys {
        keys: String,
        interval_ms: u64,
    },
    Answer {
        approve: bool,
        dialog: String,
    },
    /// Makes the choice that has this number, counted from 1.
    Choose {
        number: usize,
        dialog: String,
    },
}

/// What a leading `/word` is to an agent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Slash {
    #[default]
    Command,
    Path,
    /// Text, even if the agent has a command of that name.
    Literal,
}

impl Payload {
    pub fn summary(&self) -> &str {
        match self {
            Self::Text { text, .. } => text,
            Self::Keys { keys, .. } => keys,
            Self::Answer { approve: true, .. } => "approve",
            Self::Answer { approve: false, .. } => "deny",
            Self::Choose { .. } => "choose",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnBusy {
    #[default]
    Skip,
    Queue,
    /// Queue, and pause if the work before it fails. It is no field of its own, since an old proxy would ignore that.
    AfterSuccess,
    /// Queue at the front, and do not pause for a denial: the text says why a dialog was denied.
    AfterDenial,
    Interrupt,
    Force,
}

impl OnBusy {
    pub fn queues(self) -> bool {
        matches!(self, Self::Queue | Self::AfterSuccess | Self::AfterDenial)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chosen {
    pub kind: Kind,
    pub program: String,
    pub pid: i32,
}

impl From<&Status> for Chosen {
    fn from(status: &Status) -> Self {
        Self { kind: status.kind, program: status.program.clone(), pid: status.program_pid }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Delivery {
    Submitted,
    Typed,
    Queued,
    Skipped,
    /// Nothing was typed, and nothing will be.
    Failed,
    /// Only in a dry run.
    #[strum(serialize = "would send")]
    WouldSend,
    /// Only in a dry run.
    #[strum(serialize = "would queue")]
    WouldQueue,
    /// Typed, but not seen to be taken. Also what a result from a newer proxy counts as.
    #[serde(other)]
    Unconfirmed,
}

impl Delivery {
    /// For people.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn sign(self) -> char {
        match self {
            Self::Skipped => '-',
            Self::Queued => '…',
            Self::Failed => '✗',
            Self::Unconfirmed => '?',
            _ => '✓',
        }
    }

    pub fn succeeded(self) -> bool {
        !matches!(self, Self::Skipped | Self::Failed | Self::Unconfirmed)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    Done,
    Interrupted,
    Blocked,
    Closed,
    Timeout,
    #[serde(other)]
    Error,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// What became of a request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub result: Delivery,
    /// The state that the proxy decided on.
    pub state: State,
    pub reason: Reason,
}

/// Why a request has its result. In JSON it is a plain string, which is a fixed token for a reason that code acts on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Reason {
    /// Someone withdrew the text while it was held.
    Cancelled,
    /// For people alone, so the wording may change.
    Words(String),
}

impl Reason {
    const CANCELLED: &str = "cancelled";

    pub fn as_str(&self) -> &str {
        match self {
            Self::Cancelled => Self::CANCELLED,
            Self::Words(words) => words,
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl From<String> for Reason {
    fn from(text: String) -> Self {
        if text == Self::CANCELLED { Self::Cancelled } else { Self::Words(text) }
    }
}

impl From<&str> for Reason {
    fn from(text: &str) -> Self {
        text.to_string().into()
    }
}

impl From<Reason> for String {
    fn from(reason: Reason) -> Self {
        reason.as_str().into()
    }
}

/// The output of a command or of an agent's turn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TurnReport {
    /// `None` while it goes on.
    pub outcome: Option<Outcome>,
    pub output: String,
    pub truncated: bool,
    pub exit_code: Option<i32>,
    /// Where the whole reply may be found, if the agent keeps its conversations in files.
    pub source: Option<ReplySource>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReplySource {
    pub profile: String,
    pub pids: Vec<i32>,
    /// The end of the prompt, as letters and digits.
    pub prompt: String,
    /// When it was submitted, in milliseconds since 1970.
    pub at_ms: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Held {
    pub send_id: String,
    pub text: String,
    pub sender: String,
    /// Why it will never be typed, if it was dropped.
    pub dropped: Option<String>,
    /// Why it does not go out for now, if it is paused.
    #[serde(default)]
    pub paused: Option<String>,
    #[serde(default)]
    pub after_success: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Explanation {
    pub profile: Option<String>,
    pub hint: Option<String>,
    pub alt_screen: bool,
    pub cursor_row: usize,
    pub cursor_col: usize,
    pub cursor_visible: bool,
    pub cursor_line: String,
    pub bracketed_paste: bool,
    pub title: String,
    pub report: Option<String>,
    pub last_mark: Option<String>,
    pub quiet_ms: u64,
    pub kernel: Probe,
    pub last_sender: Option<String>,
    /// Profiles that were skipped, and why.
    pub problems: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PastCommand {
    pub command: String,
    pub cwd: String,
    /// `None` while it runs.
    pub exit_code: Option<i32>,
    pub started: String,
    pub duration_ms: u64,
    /// The start and the end.
    pub output: Option<String>,
}

/// From a proxy to the process that suggests.
#[derive(Serialize, Deserialize)]
pub struct Unfinished {
    pub number: u64,
    pub line: String,
}

/// The answer: what may follow that line, or why the model cannot say.
#[derive(Serialize, Deserialize)]
pub struct Suggestion {
    pub number: u64,
    pub rest: Result<String, String>,
}

/// One line on the control socket, from a client.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Query {
    /// The state now and at each change; with `output`, also the current command's output as it comes.
    Watch {
        output: bool,
    },
    /// Each receipt of a send as it comes; with `turn`, then the end of what it started.
    Follow {
        send_id: String,
        turn: bool,
    },
    /// The receipt of a send and its output so far.
    Peek {
        send_id: String,
    },
    Read {
        part: Part,
    },
    /// The screen with its colours, now and at each change.
    Pictures,
    /// The recent commands; the last `outputs` of them with their output.
    History {
        outputs: usize,
    },
    Explain,
    /// Answered with the state, once it is judged by the config and the profiles as they are now.
    Reload,
    Record,
    /// Only for a windowless terminal. After `Accepted`, the connection carries its output and our keys as they are.
    Attach {
        cols: u16,
        rows: u16,
    },
    /// `Attach` for any terminal. It is a query of its own, since an older proxy would pass over `read_only`.
    View(ViewRequest),
    /// `nexus attach` shows this terminal in the one that is asked, for as long as the connection is open.
    Showing {
        terminal: Box<Terminal>,
    },
    /// Whether it lives on when its window goes. Answered with the state.
    Keep {
        keep: bool,
    },
    /// Only for a windowless terminal: end all that runs in it.
    Close,
    /// `Close` for any terminal. Answered with `Accepted`, or without `force` perhaps with `Busy`.
    End {
        force: bool,
        /// The token of a pass in the terminal's folder. Ending a terminal that has a window takes one.
        pass: Option<String>,
    },
    Label(Label),
    Queue {
        cancel: Cancel,
    },
    /// Answered with the queue as it is afterwards.
    ManageQueue {
        order: QueueOrder,
    },
    /// Answered with the whole text. It and those behind it are not sent while this connection is open, or until it is
    /// replaced.
    EditHeld {
        send_id: String,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ViewRequest {
    pub cols: u16,
    pub rows: u16,
    /// Its keys are dropped, and its size changes nothing.
    pub read_only: bool,
    pub scrollback: bool,
    /// The token of a pass in the terminal's folder. Typing into a terminal that has a window takes one.
    pub pass: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Screen,
    Lines(usize),
    Last,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Label {
    pub name: Option<String>,
    pub add_tags: Vec<String>,
    pub remove_tags: Vec<String>,
    pub muted: Option<bool>,
    /// Someone has looked at it, so it is no longer `unseen`.
    pub seen: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cancel {
    Nothing,
    One(String),
    All,
}

/// One line on the control socket, from a proxy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    State(Box<Terminal>),
    /// The request was taken up and is being typed.
    Accepted,
    Receipt(Receipt),
    Turn(TurnReport),
    Output(String),
    Picture(Picture),
    Explanation(Box<Explanation>),
    /// One line of an asciicast.
    Cast(String),
    Queue(Vec<Held>),
    HeldText(String),
    History(Vec<PastCommand>),
    /// The terminal does not end, since this would be cut off.
    Busy(String),
    Error(String),
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reason_is_a_plain_string_in_json() {
        for (reason, json) in [(Reason::Cancelled, r#""cancelled""#), (Reason::Words("busy".into()), r#""busy""#)] {
            assert_eq!(serde_json::to_string(&reason).unwrap(), json);
            assert_eq!(serde_json::from_str::<Reason>(json).unwrap(), reason);
        }
    }
}
