//! What the panel knows: the terminals, their order, the selection and its preview.

use super::keys::{Action, Mode};
use crate::{
    client::{
        fleet::{Down, News},
        machine::{Machine, Peer},
        send::Report,
        watch::Event,
    },
    config::Config,
    protocol::{
        clock::ms,
        picture::Picture,
        state::Need,
        wire::{Delivery, Label, Receipt},
    },
};
use std::time::{Duration, SystemTime};

/// Rows keep their places for this long after a key.
const HOLD_ORDER: Duration = ms(2000);
/// A screen that the user has moved to and left in the preview for this long has been seen.
const LOOK: Duration = ms(1500);

#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Singly,
    WithAll,
}

pub enum Sent {
    OnItsWay,
    Done(Receipt),
}

pub struct Row {
    pub peer: Peer,
    pub branch: Option<String>,
    pub mark: Option<Mark>,
    pub sent: Option<Sent>,
}

impl Row {
    pub fn id(&self) -> &String {
        &self.peer.terminal.id
    }

    pub fn has_just_queued(&self) -> bool {
        matches!(&self.sent, Some(Sent::Done(receipt)) if receipt.result == Delivery::Queued)
    }

    fn fits(&self, filter: &str) -> bool {
        let (terminal, branch) = (&self.peer.terminal, self.branch.clone().unwrap_or_default());
        let status = &terminal.status;
        let words = [status.state.name(), status.kind.name(), &status.program, &self.peer.folder(), &branch].join(" ");
        let all = format!("{} {words} {}", self.peer.label(), terminal.notes().collect::<String>()).to_lowercase();
        filter.to_lowercase().split_whitespace().all(|word| all.contains(word))
    }
}

pub struct Preview {
    pub picture: Result<Picture, String>,
    /// Since when it has shown its dialog, or none.
    pub since: SystemTime,
    /// Whether the last drawing left none of the dialog's text out.
    pub shows_whole_dialog: bool,
}

pub struct Model {
    pub rows: Vec<Row>,
    pub down: Vec<Down>,
    /// The machines that have not answered yet.
    pub awaited: Vec<Machine>,
    selected: Option<String>,
    /// When the user moved to it, until it counts as seen.
    looking_since: Option<SystemTime>,
    pub preview: Option<Preview>,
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
    pub sender: String,
    pub colours: bool,
    pub now: SystemTime,
    pub last_key: Option<SystemTime>,
}

impl Model {
    pub fn new(machines: &[Machine], config: &Config, sender: String, now: SystemTime) -> Self {
        Self {
            rows: Vec::new(),
            down: Vec::new(),
            awaited: machines.to_vec(),
            selected: None,
            looking_since: None,
            preview: None,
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
            sender,
            colours: true,
            now,
            last_key: None,
        }
    }

    /// The rows that the filter lets through. A machine's rows come all at once, so that they come in order.
    pub fn shown(&self) -> Vec<&Row> {
        let has_answered = |row: &Row| self.awaited.iter().all(|machine| machine.host() != row.peer.machine.host());
        self.rows.iter().filter(|row| has_answered(row) && row.fits(&self.filter)).collect()
    }

    pub fn position(&self) -> Option<usize> {
        self.shown().iter().position(|row| Some(row.id()) == self.selected.as_ref())
    }

    pub fn current(&self) -> Option<&Row> {
        self.row(self.selected.as_ref()?)
    }

    pub fn row(&self, id: &str) -> Option<&Row> {
        self.rows.iter().find(|row| row.id() == id)
    }

    pub fn row_mut(&mut self, id: &str) -> Option<&mut Row> {
        self.rows.iter_mut().find(|row| row.id() == id)
    }

    /// Selects the shown row at this place, or the last.
    fn select(&mut self, position: usize) {
        let shown = self.shown();
        let id = shown.get(position).or(shown.last()).map(|row| row.id().clone());
        if id != self.selected {
            (self.selected, self.preview, self.scroll, self.looking_since) = (id, None, 0, None);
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
            News::Terminal { event: Event::Closed, peer, .. } => self.rows.retain(|row| *row.id() != peer.terminal.id),
            News::Terminal { peer, branch, .. } => match self.row_mut(&peer.terminal.id) {
                Some(row) => {
                    if row.has_just_queued() && row.peer.terminal.queued > 0 && peer.terminal.queued == 0 {
                        row.sent = None;
                    }
                    (row.peer, row.branch) = (row.peer.machine.peer(peer.terminal), branch);
                }
                None => self.rows.push(Row { peer: *peer, branch, mark: None, sent: None }),
            },
            News::UpToDate(machine) => self.answered(&machine),
            News::Down(machine, down) => {
                self.answered(&machine);
                self.rows.retain(|row| row.peer.machine.host() != machine.host());
                self.down.push(down);
            }
        }
        if let Some(position) = position.filter(|_| self.position().is_none()) {
            self.select(position);
        }
    }

    fn answered(&mut self, machine: &Machine) {
        self.awaited.retain(|awaited| awaited.host() != machine.host());
        self.down.retain(|down| down.host != machine.name());
    }

    pub fn show(&mut self, id: &str, picture: Result<Picture, String>) {
        if self.selected.as_deref() == Some(id) {
            let dialog = |picture: &Result<Picture, String>| picture.as_ref().ok()?.dialog.clone();
            let same = self.preview.take().filter(|old| dialog(&old.picture) == dialog(&picture));
            let (since, shows_whole_dialog) = same.map_or((self.now, false), |old| (old.since, old.shows_whole_dialog));
            self.preview = Some(Preview { picture, since, shows_whole_dialog });
        }
    }

    pub fn report(&mut self, report: Report) {
        match self.row_mut(&report.id) {
            Some(row) => row.sent = Some(Sent::Done(report.receipt)),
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
    pub fn advance(&mut self, now: SystemTime) -> Vec<Action> {
        self.now = now;
        if self.left_of(HOLD_ORDER, self.last_key).is_none() {
            self.rows.sort_by_cached_key(|row| {
                let (terminal, (need, since)) = (&row.peer.terminal, row.peer.terminal.urgency());
                // Every command leaves a shell unseen, which would keep these rows changing places.
                let since = (need < Need::ReadOutput).then(|| since.to_string());
                let number = terminal.name.parse().unwrap_or(u64::MAX);
                (need, since, row.peer.machine.host().map(String::from), number, terminal.name.clone())
            });
        }
        self.select(self.position().unwrap_or(0));
        let has_looked = self.left_of(LOOK, self.looking_since).is_none() && self.looking_since.take().is_some();
        let seen = self.current().filter(|row| has_looked && row.peer.terminal.unseen);
        seen.map(|row| Action::Relabel(row.peer.clone(), Label { seen: true, ..Label::default() }))
            .into_iter()
            .collect()
    }

    /// When the picture will next change with no event.
    pub fn next_wake(&self) -> Option<Duration> {
        let until_older = |row: &&Row| {
            let age = row.peer.terminal.age(self.now).as_secs();
            let unit = [86_400, 3600, 60].into_iter().find(|&unit| age >= unit).unwrap_or(1);
            Duration::from_secs(unit - age % unit)
        };
        let timers = [self.left_of(HOLD_ORDER, self.last_key), self.left_of(LOOK, self.looking_since)];
        self.shown().iter().map(until_older).chain(timers.into_iter().flatten()).min()
    }
}
