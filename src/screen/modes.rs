//! The modes that a program sets, and what it reports about itself.

use std::fmt::Write;

/// The modes that change what a terminal sends.
const INPUT_MODES: [u16; 7] = [1, 1000, 1002, 1003, 1004, 1006, 2004];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Modes {
    pub application_cursor: bool,
    pub(super) application_keypad: bool,
    pub bracketed_paste: bool,
    pub focus_reports: bool,
    /// Which mouse events are reported: 1000, 1002 or 1003.
    pub mouse: Option<u16>,
    sgr_mouse: bool,
    /// Mode 2026: the screen is half drawn.
    pub mid_frame: bool,
    pub cursor_hidden: bool,
    pub(super) cursor_shape: u16,
    pub alt_screen: bool,
    pub modify_other_keys: u16,
    /// The kitty keyboard protocol keeps a stack of flags for each of the two screens.
    kitty: [Vec<u16>; 2],
}

impl Modes {
    pub fn kitty_flags(&self) -> u16 {
        self.kitty[usize::from(self.alt_screen)].last().copied().unwrap_or(0)
    }

    /// `CSI > flags u`, `CSI < count u` and `CSI = flags ; how u`.
    pub(super) fn change_kitty(&mut self, operator: u8, value: u16, how: u16) {
        let old = self.kitty_flags();
        let stack = &mut self.kitty[usize::from(self.alt_screen)];
        match operator {
            b'<' => return stack.truncate(stack.len().saturating_sub(value.max(1).into())),
            b'=' => drop(stack.pop()),
            _ if stack.len() >= 16 => drop(stack.remove(0)),
            _ => {}
        }
        stack.push(match (operator, how) {
            (b'=', 2) => old | value,
            (b'=', 3) => old & !value,
            _ => value,
        });
    }

    pub(super) fn set(&mut self, mode: u16, on: bool) {
        match mode {
            1 => self.application_cursor = on,
            25 => self.cursor_hidden = !on,
            1000 | 1002 | 1003 => self.mouse = on.then_some(mode),
            1006 => self.sgr_mouse = on,
            1004 => self.focus_reports = on,
            2004 => self.bracketed_paste = on,
            2026 => self.mid_frame = on,
            _ => {}
        }
    }

    /// `None` for a mode that is not kept.
    pub(super) fn get(&self, mode: u16) -> Option<bool> {
        Some(match mode {
            1 => self.application_cursor,
            25 => !self.cursor_hidden,
            1000 | 1002 | 1003 => self.mouse == Some(mode),
            1004 => self.focus_reports,
            1006 => self.sgr_mouse,
            1049 => self.alt_screen,
            2004 => self.bracketed_paste,
            2026 => self.mid_frame,
            _ => return None,
        })
    }

    /// Without those that a program switches for each frame.
    pub(super) fn lasting(&self) -> Self {
        Self { mid_frame: false, cursor_hidden: false, ..self.clone() }
    }

    /// Writes what the main screen has of its own while the alternate one is shown.
    pub(super) fn write_hidden(&self, out: &mut String) {
        out.extend(self.kitty[0].last().map(|flags| format!("\x1b[={flags};1u")));
    }

    /// Writes the sequences that set these modes on a fresh terminal.
    pub(super) fn write(&self, out: &mut String) {
        out.extend(
            INPUT_MODES.iter().filter(|&&mode| self.get(mode) == Some(true)).map(|mode| format!("\x1b[?{mode}h")),
        );
        out.extend(self.application_keypad.then_some("\x1b="));
        out.extend((self.cursor_shape != 0).then(|| format!("\x1b[{} q", self.cursor_shape)));
        out.extend(self.cursor_hidden.then_some("\x1b[?25l"));
        out.extend((self.kitty_flags() != 0).then(|| format!("\x1b[={};1u", self.kitty_flags())));
        out.extend((self.modify_other_keys != 0).then(|| format!("\x1b[>4;{}m", self.modify_other_keys)));
    }

    /// Writes the sequences that bring a terminal from these modes to the usual ones.
    pub(super) fn undo(&self, out: &mut String) {
        let end_kitty = |stack: &Vec<u16>| (!stack.is_empty()).then(|| format!("\x1b[<{}u\x1b[=0;1u", stack.len()));
        if self.alt_screen {
            out.extend(end_kitty(&self.kitty[1]).into_iter().chain(["\x1b[?1049l".into()]));
        }
        out.extend(end_kitty(&self.kitty[0]));
        out.extend(INPUT_MODES.iter().map(|mode| format!("\x1b[?{mode}l")));
        out.extend((self.modify_other_keys != 0).then_some("\x1b[>4;0m"));
        out.push_str("\x1b[?2026l\x1b[?25h");
    }
}

/// A state in an OSC 7501 status report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ReportedState {
    Idle,
    Done,
    Error,
    Working,
    Blocked,
}

impl ReportedState {
    const ALL: [Self; 5] = [Self::Idle, Self::Done, Self::Error, Self::Working, Self::Blocked];

    pub fn name(self) -> &'static str {
        ["idle", "done", "error", "working", "blocked"][self as usize]
    }
}

/// The title, status reports (OSC 7501) and progress (OSC 9;4).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reports {
    pub title: String,
    pub progress: bool,
    /// How often work, and how often an error, was reported. A turn can be over before anyone looks.
    pub work_count: u64,
    pub error_count: u64,
    records: Vec<StatusRecord>,
}

#[derive(Clone, Debug, PartialEq)]
struct StatusRecord {
    /// The program's own record has the empty id.
    id: String,
    state: ReportedState,
    app: Option<String>,
    /// How many judgements have seen it.
    judgements: u8,
}

/// The least that the protocol asks of a terminal.
const MAX_RECORDS: usize = 64;

impl Reports {
    /// The program's own state, unless a part of it needs a person.
    pub fn status(&self) -> Option<ReportedState> {
        let counts = |record: &&StatusRecord| record.id.is_empty() || record.state == ReportedState::Blocked;
        self.records.iter().filter(counts).map(|record| record.state).max()
    }

    /// What the program that reports calls itself.
    pub fn app(&self) -> Option<&str> {
        self.records.iter().find_map(|record| record.app.as_deref())
    }

    /// Drops what a program that has gone reported.
    pub fn forget(&mut self) {
        self.records.clear();
        self.progress = false;
    }

    pub fn note_judgement(&mut self) {
        for record in &mut self.records {
            record.judgements = record.judgements.saturating_add(1);
        }
    }

    /// Another program has the foreground. The kernel is asked before output is read, so what only one judgement has
    /// seen may already be the new program's.
    pub fn forget_earlier_programs(&mut self) {
        self.records.retain(|record| record.judgements < 2);
    }

    pub(super) fn osc(&mut self, params: &[&[u8]]) {
        match params {
            [b"0" | b"2", title @ ..] => self.title = String::from_utf8_lossy(&title.join(&b';')).into(),
            [b"9", b"4", state, ..] => {
                self.progress = matches!(*state, b"1" | b"3");
                self.work_count += u64::from(self.progress);
            }
            [b"7501", fields, ..] => self.report(&String::from_utf8_lossy(fields)),
            _ => {}
        }
    }

    fn report(&mut self, fields: &str) {
        // Of a key that is given twice, the last value counts.
        let pairs = || fields.rsplit(':').filter_map(|pair| pair.split_once('='));
        let field = |wanted| pairs().find(|(key, _)| key.trim() == wanted).map(|(_, value)| value.trim());
        if field("id") == Some("") {
            return;
        }
        let (id, state) = (field("id").unwrap_or(""), field("state"));
        if state == Some("clear") {
            let beneath =
                |other: &str| other.strip_prefix(id).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
            self.records.retain(|record| !(id.is_empty() || beneath(&record.id)));
        } else if let Some(state) = ReportedState::ALL.into_iter().find(|known| Some(known.name()) == state) {
            self.records.retain(|record| record.id != id);
            if id.is_empty() || self.records.len() < MAX_RECORDS {
                self.records.push(StatusRecord {
                    id: id.into(),
                    state,
                    app: field("app").map(String::from),
                    judgements: 0,
                });
            }
            self.work_count += u64::from(id.is_empty() && state == ReportedState::Working);
            self.error_count += u64::from(id.is_empty() && state == ReportedState::Error);
        }
    }

    pub(super) fn write(&self, out: &mut String) {
        let _ = write!(out, "\x1b]2;{}\x07", self.title);
        if let Some(state) = self.status() {
            let _ = write!(out, "\x1b]7501;state={}\x07", state.name());
        }
    }
}
