//! Reading a terminal's diff, and going from one terminal's to the next.

use super::{
    action::{Job, PanelAction},
    mode::Mode,
    model::PanelModel,
};
use crate::{client::peer::Peer, protocol::text::printable};
use ratatui::crossterm::event::KeyCode;

/// The panel shows this much of a diff.
pub const MAX_DIFF_BYTES: usize = 4 << 20;
/// How many columns a key scrolls sideways.
const SIDE_STEP: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DiffLineKind {
    /// The first line about a file.
    File,
    /// The further ones, before its first hunk.
    Header,
    Hunk,
    Added,
    Removed,
    Context,
}

pub struct DiffLine {
    pub kind: DiffLineKind,
    /// Safe to print.
    pub text: String,
}

/// Its lines, or why there are none.
pub type Patch = Result<Vec<DiffLine>, String>;

pub fn parse(patch: &str, is_cut: bool) -> Vec<DiffLine> {
    let mut lines: Vec<DiffLine> = Vec::new();
    for line in patch.lines() {
        // `--- a/file` and a removed line that starts with `-- ` differ only by their place.
        let is_in_header =
            lines.last().is_none_or(|last| matches!(last.kind, DiffLineKind::File | DiffLineKind::Header));
        let kind = match line.chars().next() {
            _ if line.starts_with("diff ") => DiffLineKind::File,
            Some('@') => DiffLineKind::Hunk,
            _ if is_in_header => DiffLineKind::Header,
            Some('+') => DiffLineKind::Added,
            Some('-') => DiffLineKind::Removed,
            _ => DiffLineKind::Context,
        };
        lines.push(DiffLine { kind, text: printable(&line.replace('\t', "    ")) });
    }
    if is_cut {
        let text = format!("The panel shows the first {} MiB; `nexus diff` has the rest.", MAX_DIFF_BYTES >> 20);
        lines.push(DiffLine { kind: DiffLineKind::File, text });
    }
    lines
}

pub struct DiffView {
    pub peer: Peer,
    /// `None` until git has answered.
    pub patch: Option<Patch>,
    /// The first line and column in sight. Drawing keeps the line in bounds.
    pub top: usize,
    pub left: usize,
    /// How many lines the last drawing had room for.
    pub page: usize,
}

impl DiffView {
    pub fn lines(&self) -> &[DiffLine] {
        self.patch.as_ref().and_then(|patch| patch.as_deref().ok()).unwrap_or_default()
    }

    pub fn scroll_by(&mut self, lines: isize) {
        self.top = self.top.saturating_add_signed(lines).min(self.lines().len());
    }

    fn scroll(&mut self, code: KeyCode) {
        let is_file = |&index: &usize| self.lines()[index].kind == DiffLineKind::File;
        let page = self.page as isize;
        match code {
            KeyCode::Down | KeyCode::Char('j') => self.scroll_by(1),
            KeyCode::Up | KeyCode::Char('k') => self.scroll_by(-1),
            KeyCode::PageDown | KeyCode::Char(' ') => self.scroll_by(page),
            KeyCode::PageUp | KeyCode::Char('b') => self.scroll_by(-page),
            KeyCode::Home | KeyCode::Char('g') => self.top = 0,
            KeyCode::End | KeyCode::Char('G') => self.scroll_by(isize::MAX),
            KeyCode::Right | KeyCode::Char('l') => self.left += SIDE_STEP,
            KeyCode::Left | KeyCode::Char('h') => self.left = self.left.saturating_sub(SIDE_STEP),
            KeyCode::Char(']') => self.top = (self.top + 1..self.lines().len()).find(is_file).unwrap_or(self.top),
            KeyCode::Char('[') => self.top = (0..self.top).rfind(is_file).unwrap_or(0),
            _ => {}
        }
    }
}

impl PanelModel {
    pub fn open_diff(&mut self, peer: Peer) -> Vec<PanelAction> {
        self.mode = Mode::Diff(DiffView { peer: peer.clone(), patch: None, top: 0, left: 0, page: 1 }.into());
        // The figures beside the diff must not be older than it.
        vec![Job::FetchDiff(peer.clone()).into(), Job::Count(peer).into()]
    }

    pub fn steer_diff(&mut self, mut view: Box<DiffView>, code: KeyCode) -> Vec<PanelAction> {
        let next = match code {
            KeyCode::Esc | KeyCode::Char('q' | 'd') => return Vec::new(),
            KeyCode::Tab => self.next_to_compare(&view.peer, 1),
            KeyCode::BackTab => self.next_to_compare(&view.peer, -1),
            KeyCode::Char('r') => Some(view.peer.clone()),
            _ => None,
        };
        if let Some(peer) = next {
            self.move_to(&peer.terminal.id);
            return self.open_diff(peer);
        }
        view.scroll(code);
        self.mode = Mode::Diff(view);
        Vec::new()
    }

    /// Goes round the marked rows, or else all that are in a repository. It goes by name, since rows change places.
    fn next_to_compare(&self, present: &Peer, step: isize) -> Option<Peer> {
        let mut rows = self.shown();
        let has_marks = rows.iter().any(|row| row.mark.is_some());
        rows.retain(|row| if has_marks { row.mark.is_some() } else { row.is_in_repository() });
        rows.sort_by_key(|row| &row.texts.name.text);
        let Some(position) = rows.iter().position(|row| *row.id() == present.terminal.id) else {
            return rows.first().map(|row| row.peer.clone());
        };
        let next = (position as isize + step).rem_euclid(rows.len() as isize);
        Some(rows[next as usize].peer.clone())
    }

    pub fn hear_diff(&mut self, id: &str, patch: Patch) {
        if let Mode::Diff(view) = &mut self.mode
            && view.peer.terminal.id == id
        {
            view.patch = Some(patch);
            view.scroll_by(0);
        }
    }
}
