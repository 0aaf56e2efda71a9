//! The form that starts terminals.

use super::{
    action::{Job, PanelAction},
    editor::Editor,
    keys::{is_bare_enter, plain_code},
    mode::Mode,
    model::PanelModel,
};
use crate::{
    client::{
        payload,
        spawn::{NewTerminal, Place, USUAL_SIZE},
        start::{Launch, MOST_AT_ONCE, WorktreeWish},
    },
    protocol::{
        state::{Kind, check_label},
        wire::Author,
    },
};
use ratatui::crossterm::event::{KeyCode, KeyEvent};
use std::{env, path::PathBuf};
use strum::{Display, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Display, VariantArray)]
pub enum Field {
    Program,
    Name,
    Count,
    Folder,
    Worktree,
    Base,
    #[strum(to_string = "tmux")]
    Tmux,
    Prompt,
}

pub enum FieldValue<'a> {
    Text(&'a mut Editor),
    Switch(&'a mut bool),
}

pub struct StartForm {
    pub focus: Field,
    program: Editor,
    name: Editor,
    count: Editor,
    folder: Editor,
    in_worktree: bool,
    base: Editor,
    in_tmux: bool,
    pub prompt: Editor,
}

/// Why a form cannot be carried out as it is.
struct FieldProblem {
    field: Field,
    words: String,
}

impl Field {
    fn problem(self, words: impl ToString) -> FieldProblem {
        FieldProblem { field: self, words: words.to_string() }
    }
}

impl StartForm {
    fn new(program: &str) -> Self {
        Self {
            focus: Field::Program,
            program: Editor::new(program),
            name: Editor::new(""),
            count: Editor::new(""),
            folder: Editor::new(""),
            in_worktree: false,
            base: Editor::new(""),
            in_tmux: false,
            prompt: Editor::new(""),
        }
    }

    pub fn value(&mut self, field: Field) -> FieldValue<'_> {
        match field {
            Field::Program => FieldValue::Text(&mut self.program),
            Field::Name => FieldValue::Text(&mut self.name),
            Field::Count => FieldValue::Text(&mut self.count),
            Field::Folder => FieldValue::Text(&mut self.folder),
            Field::Worktree => FieldValue::Switch(&mut self.in_worktree),
            Field::Base => FieldValue::Text(&mut self.base),
            Field::Tmux => FieldValue::Switch(&mut self.in_tmux),
            Field::Prompt => FieldValue::Text(&mut self.prompt),
        }
    }

    pub fn paste(&mut self, text: &str) {
        if self.focus == Field::Prompt {
            self.prompt.insert(text);
        } else if let FieldValue::Text(editor) = self.value(self.focus) {
            editor.insert_on_one_line(text);
        }
    }

    fn move_focus(&mut self, steps: isize) {
        let index = (self.focus as isize + steps).rem_euclid(Field::VARIANTS.len() as isize);
        self.focus = Field::VARIANTS[index as usize];
    }

    fn press(&mut self, key: KeyEvent) {
        match (plain_code(key), self.focus) {
            (KeyCode::Tab, _) => self.move_focus(1),
            (KeyCode::BackTab, _) => self.move_focus(-1),
            (code, Field::Prompt) => {
                let before = self.prompt.area.cursor();
                self.prompt.compose(key, &[], &[]);
                if code == KeyCode::Up && self.prompt.area.cursor() == before {
                    self.move_focus(-1);
                }
            }
            (KeyCode::Down, _) => self.move_focus(1),
            (KeyCode::Up, _) => self.move_focus(-1),
            (code, field) => match self.value(field) {
                FieldValue::Text(editor) => editor.press(key),
                FieldValue::Switch(is_on) if code == KeyCode::Char(' ') => *is_on = !*is_on,
                FieldValue::Switch(_) => {}
            },
        }
    }

    fn launch(&self, author: Author) -> Result<Launch, FieldProblem> {
        let words =
            shlex::split(&self.program.text()).ok_or_else(|| Field::Program.problem("a quote is not closed"))?;
        let name = given(&self.name).map(|name| check_label(&name)).transpose();
        let terminal = NewTerminal {
            command: words.iter().map(|word| expand_home(word).into()).collect(),
            name: name.map_err(|rule| Field::Name.problem(rule))?,
            cwd: given(&self.folder).as_deref().map(expand_home),
            size: USUAL_SIZE,
            ..NewTerminal::default()
        };
        let count = match given(&self.count).map(|count| count.parse()) {
            None => None,
            Some(Ok(count @ 1..=MOST_AT_ONCE)) => Some(count),
            Some(_) => return Err(Field::Count.problem(format!("write a number from 1 to {MOST_AT_ONCE}"))),
        };
        let base = given(&self.base);
        if base.is_some() && !self.in_worktree {
            return Err(Field::Worktree.problem("a base is for a new worktree; turn this on with space, or clear Base"));
        }
        let prompt = given(&self.prompt).map(|_| payload::text(self.prompt.text().as_bytes(), true, false)).transpose();
        let prompt = prompt.map_err(|problem| Field::Prompt.problem(problem))?;
        if prompt.is_some() && words.is_empty() {
            return Err(Field::Program.problem("name the one that is to get the prompt, or your shell would run it"));
        }
        Ok(Launch {
            terminal,
            count,
            worktree: self.in_worktree.then_some(WorktreeWish { base }),
            prompt,
            place: if self.in_tmux { Place::Tmux } else { Place::NoWindow },
            author,
            ..Launch::default()
        })
    }
}

/// The text of a field that is not blank.
fn given(editor: &Editor) -> Option<String> {
    Some(editor.text().trim().to_string()).filter(|text| !text.is_empty())
}

/// No shell sees these words, and people write `~/` all the same.
fn expand_home(word: &str) -> PathBuf {
    match (word.strip_prefix('~'), env::var("HOME")) {
        (Some(rest), Ok(home)) if rest.is_empty() || rest.starts_with('/') => (home + rest).into(),
        _ => word.into(),
    }
}

impl PanelModel {
    /// The form comes back as it was left, so that one prompt can go to several programs, or be tried again.
    pub fn open_start(&mut self) {
        let status = self.current().map(|row| &row.peer.terminal.status);
        let program = status.filter(|status| status.kind == Kind::Agent).map_or("", |status| &status.program);
        let fresh = StartForm::new(program);
        let mut form = self.start_form.take().unwrap_or(fresh.into());
        form.focus = Field::Program;
        self.mode = Mode::Start(form);
    }

    pub fn fill_start(&mut self, mut form: Box<StartForm>, key: KeyEvent) -> Vec<PanelAction> {
        if key.code == KeyCode::Esc {
            self.start_form = Some(form);
            return Vec::new();
        }
        if !is_bare_enter(key) {
            form.press(key);
            self.mode = Mode::Start(form);
            return Vec::new();
        }
        match form.launch(self.sender.clone()) {
            Ok(launch) => {
                self.start_form = Some(form);
                self.starts_under_way += 1;
                vec![Job::Start(launch.into()).into()]
            }
            Err(FieldProblem { field, words }) => {
                self.notice = Some(format!("{field}: {words}"));
                form.focus = field;
                self.mode = Mode::Start(form);
                Vec::new()
            }
        }
    }
}
