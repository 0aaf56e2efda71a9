//! What the panel knows: the terminals, their order, the selection and its preview.

use super::{
    action::PanelAction,
    mode::Mode,
    timing::{HOLD_ORDER, LOOK},
    turns::TurnList,
};
use crate::{
    client::{
        fleet::{ChangeKind, Down, News},
        machine::Machine,
        peer::Peer,
        report::SendReport,
    },
    config::Config,
    protocol::{
        picture::Picture,
        state::{Need, Urgency},
        wire::{Author, Delivery, Label, Receipt},
    },
};
use std::time::{Duration, SystemTime};

#[derive(Clone, Copy, PartialEq)]
pub enum RowMark {
    /// By itself, which counts as naming it.
    Singly,
    /// With the others, which counts as `--all`.
    WithAll,
}

pub enum SendProgress {
    OnItsWay,
    Done(Receipt),
}

pub struct TerminalRow {
    pub peer: Peer,
    pub branch: Option<String>,
    pub mark: Option<RowMark>,
    pub sent: Option<SendProgress>,
}

impl TerminalRow {
    pub fn id(&self) -> &String {
        &self.peer.terminal.id
    }

    pub fn has_just_queued(&self) -> bool {
        matches!(&self.sent, Some(SendProgress::Done(receipt)) if receipt.result == Delivery::Queued)
    }

    fn rank(&self) -> RowRank {
        let terminal = &self.peer.terminal;
        let Urgency { need, since } = terminal.urgency();
        RowRank {
            need,
            // Every command leaves a shell unseen, which would keep those rows changing places.
            since: (need < Need::ReadOutput).then(|| since.into()),
            host: self.peer.machine.host().map(Into::into),
            number: terminal.name.parse().unwrap_or(u64::MAX),
            name: terminal.name.clone(),
        }
    }

    fn fits(&self, filter: &str) -> bool {
        let status = &self.peer.terminal.status;
        let branch = self.branch.as_deref().unwrap_or("");
        let notes: String = self.peer.terminal.notes().iter().map(ToString::to_string).collect();
        let label = self.peer.label();
        let folder = self.peer.folder();
        let words = [&label, status.state.name(), status.kind.name(), &status.program, &folder, branch, &notes];
        let all = words.join(" ").to_lowercase();
        filter.to_lowercase().split_whitespace().all(|word| all.contains(word))
    }
}

/// The order of the rows: by each of these in turn.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RowRank {
    need: Need,
    since: Option<String>,
    host: Option<String>,
    /// Terminals that are named by a number come first, in that order.
    number: u64,
    name: String,
}

pub struct Preview {
    pub picture: Result<Picture, String>,
    /// Since when it has shown its dialog, or none.
    pub since: SystemTime,
    /// Whether the last drawing left none of the dialog's text out.
    pub shows_whole_dialog: bool,
}

pub struct PanelModel {
    pub rows: Vec<TerminalRow>,
    pub down: Vec<Down>,
    /// The machines that have not answered yet.
    pub awaited: Vec<Machine>,
    selected: Option<String>,
    /// When the user moved to it, until it counts as seen.
    looking_since: Option<SystemTime>,
    pub preview: Option<Preview>,
    /// The preview has the turns in place of the screen.
    pub shows_turns: bool,
    pub turns: Option<TurnList>,
    pub filter: String,
    pub mode: Mode,
    pub zoomed: bool,
    /// How many rows the preview is scrolled up from its end.
    pub scroll: usize,
    pub first_row: usize,
    pub notice: Option<String>,
    /// A message that was put aside with Esc.
    pub unsent: String,
    pub messages: Vec<String>,
    pub presets: Vec<String>,
    pub risky_words: Vec<String>,
    pub sender: Author,
    pub colours: bool,
    pub now: SystemTime,
    pub last_key: Option<SystemTime>,
}

impl PanelModel {
    pub fn new(machines: &[Machine], config: &Config, sender: impl Into<Author>, now: SystemTime) -> Self {
        Self {
            rows: Vec::new(),
            down: Vec::new(),
            awaited: machines.to_vec(),
            selected: None,
            looking_since: None,
            preview: None,
            shows_turns: false,
            turns: None,
            filter: String::new(),
            mode: Mode::Browse,
            zoomed: false,
            scroll: 0,
            first_row: 0,
            notice: None,
            unsent: String::new(),
            messages: Vec::new(),
            presets: config.panel.presets.clone(),
            risky_words: config.send.risky_words.clone(),
            sender: sender.into(),
            colours: true,
            now,
            last_key: None,
        }
    }

    /// The rows that the filter lets through. A machine's rows come all at once, so that they come in order.
    pub fn shown(&self) -> Vec<&TerminalRow> {
        let has_answered =
            |row: &TerminalRow| self.awaited.iter().all(|machine| machine.host() != row.peer.machine.host());
        self.rows.iter().filter(|row| has_answered(row) && row.fits(&self.filter)).collect()
    }

    pub fn position(&self) -> Option<usize> {
        self.shown().iter().position(|row| Some(row.id()) == self.selected.as_ref())
    }

    pub fn current(&self) -> Option<&TerminalRow> {
        self.row(self.selected.as_ref()?)
    }

    pub fn row(&self, id: &str) -> Option<&TerminalRow> {
        self.rows.iter().find(|row| row.id() == id)
    }

    pub fn row_mut(&mut self, id: &str) -> Option<&mut TerminalRow> {
        self.rows.iter_mut().find(|row| row.id() == id)
    }

    /// Selects the shown row at this place, or the last.
    fn select(&mut self, position: usize) {
        let shown = self.shown();
        let id = shown.get(position).or(shown.last()).map(|row| row.id().clone());
        if id != self.selected {
            self.selected = id;
            self.preview = None;
            self.turns = None;
            self.scroll = 0;
            self.looking_since = None;
        }
    }

    pub fn move_by(&mut self, rows: isize) {
        self.select(self.position().unwrap_or(0).saturating_add_signed(rows));
        self.looking_since = Some(self.now);
    }

    pub fn set_filter(&mut self, filter: String) {
        self.filter = filter;
        self.select(self.position().unwrap_or(0));
    }

    pub fn hear(&mut self, news: News) {
        let position = self.position();
        match news {
            News::Terminal { event: ChangeKind::Closed, peer, .. } => {
                self.rows.retain(|row| *row.id() != peer.terminal.id)
            }
            News::Terminal { peer, branch, .. } => match self.row_mut(&peer.terminal.id) {
                Some(row) => {
                    let is_emptied = row.peer.terminal.queued > 0 && peer.terminal.queued == 0;
                    if row.has_just_queued() && (is_emptied || peer.terminal.queue_paused.is_some()) {
                        row.sent = None;
                    }
                    // Another name for the same machine may have told of it; the row keeps its own.
                    row.peer = Peer::new(&row.peer.machine, peer.terminal);
                    row.branch = branch;
                }
                None => self.rows.push(TerminalRow { peer: *peer, branch, mark: None, sent: None }),
            },
            News::UpToDate(machine) => self.answered(&machine),
            News::Down(machine, down) => {
                self.answered(&machine);
                self.rows.retain(|row| row.peer.machine.host() != machine.host());
                self.down.push(down);
            }
        }
        // If the selected row has gone, the one that takes its place is selected.
        if let Some(position) = position
            && self.position().is_none()
        {
            self.select(position);
        }
    }

    fn answered(&mut self, machine: &Machine) {
        self.awaited.retain(|awaited| awaited.host() != machine.host());
        self.down.retain(|down| down.host != machine.name());
    }

    pub fn show(&mut self, id: &str, picture: Result<Picture, String>) {
        if self.selected.as_deref() != Some(id) {
            return;
        }
        let dialog = |picture: &Result<Picture, String>| picture.as_ref().ok()?.dialog.clone();
        self.preview = Some(match self.preview.take() {
            Some(old) if dialog(&old.picture) == dialog(&picture) => Preview { picture, ..old },
            _ => Preview { picture, since: self.now, shows_whole_dialog: false },
        });
    }

    pub fn set_shows_turns(&mut self, shows_turns: bool) {
        if shows_turns == self.shows_turns {
            return;
        }
        self.shows_turns = shows_turns;
        self.scroll = 0;
        // A dialog has not been read while it was hidden.
        if let Some(preview) = &mut self.preview {
            preview.since = self.now;
        }
    }

    pub fn show_turns(&mut self, id: &str, turns: TurnList) {
        if self.selected.as_deref() == Some(id) {
            self.turns = Some(turns);
        }
    }

    pub fn report(&mut self, report: SendReport) {
        match self.row_mut(&report.id) {
            Some(row) => row.sent = Some(SendProgress::Done(report.receipt)),
            None => {
                self.notice =
                    Some(format!("{}: {}: {}", report.name, report.receipt.result.name(), report.receipt.reason))
            }
        }
    }

    /// How much is left of `span`, counted from `start`.
    pub fn left_of(&self, span: Duration, start: Option<SystemTime>) -> Option<Duration> {
        span.checked_sub(self.now.duration_since(start?).ok()?).filter(|left| !left.is_zero())
    }

    /// Brings the model up to the present, before it is drawn.
    pub fn advance(&mut self, now: SystemTime) -> Vec<PanelAction> {
        self.now = now;
        if self.left_of(HOLD_ORDER, self.last_key).is_none() {
            self.rows.sort_by_cached_key(TerminalRow::rank);
        }
        self.select(self.position().unwrap_or(0));
        self.refresh_queue().into_iter().chain(self.count_as_seen()).collect()
    }

    fn count_as_seen(&mut self) -> Option<PanelAction> {
        if self.looking_since.is_none() || self.left_of(LOOK, self.looking_since).is_some() {
            return None;
        }
        self.looking_since = None;
        let row = self.current().filter(|row| row.peer.terminal.unseen)?;
        Some(PanelAction::Relabel(row.peer.clone(), Label { seen: true, ..Label::default() }))
    }

    /// When the picture will next change with no event.
    pub fn next_wake(&self) -> Option<Duration> {
        let until_older = |row: &&TerminalRow| {
            let age = row.peer.terminal.age(self.now).as_secs();
            let unit = [86_400, 3600, 60].into_iter().find(|&unit| age >= unit).unwrap_or(1);
            Duration::from_secs(unit - age % unit)
        };
        let timers = [self.left_of(HOLD_ORDER, self.last_key), self.left_of(LOOK, self.looking_since)];
        self.shown().iter().map(until_older).chain(timers.into_iter().flatten()).min()
    }
}
