//! The modes that a program sets, and what it reports about itself.

use std::fmt::Write;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Modes {
    pub application_cursor: bool,
    pub bracketed_paste: bool,
    pub focus_reports: bool,
    pub mouse: bool,
    /// Mode 2026: the screen is half drawn.
    pub mid_frame: bool,
    pub cursor_hidden: bool,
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
            1000 | 1002 | 1003 => self.mouse = on,
            1004 => self.focus_reports = on,
            2004 => self.bracketed_paste = on,
            2026 => self.mid_frame = on,
            _ => {}
        }
    }

    /// Writes the sequences that set these modes on a fresh terminal.
    pub(super) fn write(&self, out: &mut String) {
        let flags = [
            (1, self.application_cursor),
            (1000, self.mouse),
            (1004, self.focus_reports),
            (2004, self.bracketed_paste),
        ];
        for (mode, _) in flags.iter().filter(|flag| flag.1) {
            let _ = write!(out, "\x1b[?{mode}h");
        }
        out.push_str(if self.cursor_hidden { "\x1b[?25l" } else { "" });
    }
}

/// A state in an OSC 7501 status report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Report {
    Idle,
    Done,
    Error,
    Working,
    Blocked,
}

impl Report {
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
    /// By id; the program's own record has the empty id.
    records: Vec<(String, Report)>,
}

const MAX_RECORDS: usize = 32;

impl Reports {
    /// The program's own state, unless a part of it needs a person.
    pub fn status(&self) -> Option<Report> {
        let counts = |(id, state): &&(String, Report)| id.is_empty() || *state == Report::Blocked;
        self.records.iter().filter(counts).map(|record| record.1).max()
    }

    /// Drops what a program that has gone reported.
    pub fn forget(&mut self) {
        self.records.clear();
        self.progress = false;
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
        let field = |key| fields.split(':').find_map(|field| field.strip_prefix(key));
        let (id, state) = (field("id=").unwrap_or(""), field("state="));
        if state == Some("clear") {
            let beneath =
                |other: &str| other.strip_prefix(id).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
            self.records.retain(|record| !(id.is_empty() || beneath(&record.0)));
        } else if let Some(state) = Report::ALL.into_iter().find(|known| Some(known.name()) == state) {
            self.records.retain(|record| record.0 != id);
            if id.is_empty() || self.records.len() < MAX_RECORDS {
                self.records.push((id.into(), state));
            }
            self.work_count += u64::from(id.is_empty() && state == Report::Working);
            self.error_count += u64::from(id.is_empty() && state == Report::Error);
        }
    }

    pub(super) fn write(&self, out: &mut String) {
        let _ = write!(out, "\x1b]2;{}\x07", self.title);
        if let Some(state) = self.status() {
            let _ = write!(out, "\x1b]7501;state={}\x07", state.name());
        }
    }
}
