//! What the panel knows: the terminals, their order, the selection and its preview.

use super::{
    action::Job,
    answering::AnswerKey,
    mode::Mode,
    mouse::DrawnList,
    results::ResultLine,
    row::{SendProgress, TerminalRow},
    start::StartForm,
    timing::{HOLD_ORDER, LOOK},
};
use crate::{
    client::{
        checkout::Changes,
        fleet::{ChangeKind, Down, News},
        machine::Machine,
        report::SendReport,
    },
    config::Config,
    protocol::{
        log::Entry,
        picture::Picture,
        wire::{Author, Label},
    },
};
use jiff::tz::TimeZone;
use std::{
    mem,
    time::{Duration, SystemTime},
};

/// A terminal's entries in the log, the oldest first, or why there are none.
pub type TurnList = Result<Vec<Entry>, String>;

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
    pub drawn_list: DrawnList,
    pub has_mouse: bool,
    pub notice: Option<String>,
    /// A message that was put aside with Esc.
    pub unsent: String,
    /// The form that starts terminals, as it was last left.
    pub start_form: Option<Box<StartForm>>,
    pub starts_under_way: usize,
    pub closings_under_way: usize,
    pub results: Vec<ResultLine>,
    pub messages: Vec<String>,
    pub presets: Vec<String>,
    pub risky_words: Vec<String>,
    pub sender: Author,
    pub colours: bool,
    pub now: SystemTime,
    pub zone: TimeZone,
    pub last_key: Option<SystemTime>,
    pub last_answer_key: Option<AnswerKey>,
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
            drawn_list: DrawnList::default(),
            has_mouse: true,
            notice: None,
            unsent: String::new(),
            start_form: None,
            starts_under_way: 0,
            closings_under_way: 0,
            results: Vec::new(),
            messages: Vec::new(),
            presets: config.panel.presets.clone(),
            risky_words: config.send.risky_words.clone(),
            sender: sender.into(),
            colours: true,
            now,
            zone: TimeZone::UTC,
            last_key: None,
            last_answer_key: None,
        }
    }

    /// The rows that the filter lets through. A machine's rows come all at once, so that they come in order.
    pub fn shown(&self) -> Vec<&TerminalRow> {
        let filter = self.filter.to_lowercase();
        let words: Vec<_> = filter.split_whitespace().collect();
        self.rows.iter().filter(|row| has_answered(&self.awaited, row) && row.fits(&words)).collect()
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

    /// Selects this terminal, if its row is shown.
    pub fn move_to(&mut self, id: &str) {
        if let Some(position) = self.shown().iter().position(|row| row.id() == id) {
            self.select(position);
            self.looking_since = Some(self.now);
        }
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
                Some(row) => row.update(*peer, branch.as_deref()),
                None => self.rows.push(TerminalRow::new(*peer, branch.as_deref())),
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

    /// These folders are all in one checkout.
    pub fn hear_count(&mut self, machine: &Machine, folders: &[String], changes: Option<Changes>) {
        for row in &mut self.rows {
            if row.peer.machine.host() == machine.host() && folders.contains(&row.peer.terminal.cwd) {
                row.changes.clone_from(&changes);
            }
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

    /// Puts the list back, and returns the mode that was there.
    pub fn leave_mode(&mut self) -> Mode {
        mem::replace(&mut self.mode, Mode::Browse)
    }

    /// Keeps text that can no longer go where it was meant to, for the next message.
    pub fn add_to_unsent(&mut self, text: &str) {
        if !self.unsent.is_empty() {
            self.unsent.push('\n');
        }
        self.unsent.push_str(text);
    }

    /// How much is left of `span`, counted from `start`.
    pub fn left_of(&self, span: Duration, start: Option<SystemTime>) -> Option<Duration> {
        span.checked_sub(self.now.duration_since(start?).ok()?).filter(|left| !left.is_zero())
    }

    /// Brings the model up to the present, before it is drawn.
    pub fn advance(&mut self, now: SystemTime) -> Vec<Job> {
        self.now = now;
        if self.left_of(HOLD_ORDER, self.last_key).is_none() {
            self.rows.sort_by_cached_key(TerminalRow::rank);
        }
        self.select(self.position().unwrap_or(0));
        self.refresh_dialogs();
        let mut jobs: Vec<_> = self.refresh_queue().into_iter().chain(self.count_as_seen()).collect();
        // A machine's first rows are asked for together, so that those that share a checkout share a count.
        for row in &mut self.rows {
            if has_answered(&self.awaited, row) && row.take_need_for_count() {
                jobs.push(Job::Count(row.peer.clone()));
            }
        }
        jobs
    }

    fn count_as_seen(&mut self) -> Option<Job> {
        if self.looking_since.is_none() || self.left_of(LOOK, self.looking_since).is_some() {
            return None;
        }
        self.looking_since = None;
        let row = self.current().filter(|row| row.peer.terminal.unseen)?;
        Some(Job::Relabel(row.peer.clone(), Label { seen: true, ..Label::default() }))
    }

    /// When the picture will next change with no event. Only the age of a busy terminal that is in sight counts on.
    pub fn next_wake(&self) -> Option<Duration> {
        let until_older = |row: &TerminalRow| {
            let age = row.peer.terminal.age(self.now).as_secs();
            let unit = [86_400, 3600, 60].into_iter().find(|&unit| age >= unit).unwrap_or(1);
            Duration::from_secs(unit - age % unit)
        };
        let busy = self.rows.iter().filter(|row| !row.peer.terminal.status.state.at_input());
        let in_sight = busy.filter(|row| self.drawn_list.ids.contains(row.id()));
        let timers =
            [self.left_of(HOLD_ORDER, self.last_key), self.left_of(LOOK, self.looking_since), self.until_armed()];
        in_sight.map(until_older).chain(timers.into_iter().flatten()).min()
    }
}

fn has_answered(awaited: &[Machine], row: &TerminalRow) -> bool {
    awaited.iter().all(|machine| machine.host() != row.peer.machine.host())
}
