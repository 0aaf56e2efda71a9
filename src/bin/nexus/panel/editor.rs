//! A text box, with recall of earlier messages and presets.

use ratatui::{
    crossterm::event::{KeyCode, KeyEvent, KeyModifiers},
    style::Style,
};
use ratatui_textarea::{CursorMove, TextArea, WrapMode};

pub struct Editor {
    pub area: TextArea<'static>,
    /// What was written before a recall took its place.
    own: String,
    /// How many messages back it shows; 0 is the user's own text.
    back: usize,
    next_preset: usize,
}

impl Editor {
    pub fn new(text: &str) -> Self {
        let mut editor = Self { area: TextArea::default(), own: String::new(), back: 0, next_preset: 0 };
        editor.area.set_cursor_line_style(Style::new());
        editor.area.set_wrap_mode(WrapMode::WordOrGlyph);
        editor.insert(text);
        editor
    }

    pub fn text(&self) -> String {
        self.area.lines().join("\n")
    }

    pub fn insert(&mut self, text: &str) {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        self.area.insert_str(text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', ""));
    }

    pub fn insert_on_one_line(&mut self, text: &str) {
        self.insert(&text.trim_end_matches(['\r', '\n']).replace("\r\n", " ").replace(['\r', '\n'], " "));
    }

    fn replace(&mut self, text: &str) {
        self.area.clear();
        self.insert(text);
        self.area.move_cursor(CursorMove::End);
    }

    /// A key in a box of one line.
    pub fn press(&mut self, key: KeyEvent) {
        match (key.code, key.modifiers) {
            (KeyCode::Char('u'), KeyModifiers::CONTROL) => drop(self.area.delete_line_by_head()),
            (KeyCode::Char('z'), KeyModifiers::CONTROL) => drop(self.area.undo()),
            (KeyCode::Enter | KeyCode::Tab, _) | (KeyCode::Char('j' | 'm'), KeyModifiers::CONTROL) => {}
            _ => drop(self.area.input(key)),
        }
    }

    /// A key in a message.
    pub fn compose(&mut self, key: KeyEvent, messages: &[String], presets: &[String]) {
        let before = self.area.cursor();
        match (key.code, key.modifiers) {
            (KeyCode::Enter, _) | (KeyCode::Char('j'), KeyModifiers::CONTROL) => self.area.insert_newline(),
            (KeyCode::Tab, _) if !presets.is_empty() => self.show_next_preset(presets),
            _ => self.press(key),
        }
        // An arrow recalls only where it cannot move the cursor.
        if self.area.cursor() != before {
            return;
        }
        match key.code {
            KeyCode::Up if self.back < messages.len() => self.recall(self.back + 1, messages, presets),
            KeyCode::Down if self.back > 0 => self.recall(self.back - 1, messages, presets),
            _ => {}
        }
    }

    /// The round ends with the user's own text, so a stray Tab loses nothing.
    fn show_next_preset(&mut self, presets: &[String]) {
        self.keep_own_text(presets);
        self.replace(&presets.get(self.next_preset).unwrap_or(&self.own).clone());
        self.back = 0;
        self.next_preset = (self.next_preset + 1) % (presets.len() + 1);
    }

    fn recall(&mut self, back: usize, messages: &[String], presets: &[String]) {
        self.keep_own_text(presets);
        self.back = back;
        self.replace(&messages.get(messages.len() - back).unwrap_or(&self.own).clone());
    }

    /// Saves what the box shows, unless that is a recalled message or a preset.
    fn keep_own_text(&mut self, presets: &[String]) {
        let shown = self.text();
        if self.back == 0 && !presets.contains(&shown) {
            self.own = shown;
        }
    }
}
