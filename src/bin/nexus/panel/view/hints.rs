//! The keys of the present mode, at the foot of the panel. At 80 columns they take at most two rows.

use crate::{
    client::plan::Plan,
    panel::{
        dialogs::{DialogPhase, ShownDialog},
        mode::{Mode, Purpose},
        model::PanelModel,
        queue::QueuePhase,
        start::Field,
    },
};
use ratatui::prelude::*;
use std::mem;

/// A key, and what it does.
type Hint = (&'static str, &'static str);

/// The help has the rest.
const BROWSE: [Hint; 16] = [
    ("↑↓", "move"),
    ("/", "filter"),
    ("space", "mark"),
    ("s", "send"),
    ("y", "approve"),
    ("n", "deny"),
    ("b", "dialogs"),
    ("u", "queue"),
    ("o", "start"),
    ("d", "diff"),
    ("f", "forward"),
    ("x", "close"),
    ("l", "log"),
    ("enter", "jump"),
    ("?", "more keys"),
    ("q", "quit"),
];

pub fn lines(model: &PanelModel, width: usize) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    let mut line = Line::default();
    for (key, name) in hints(model) {
        let spans = [format!(" {key}").cyan().bold(), format!(" {name} ").dim()];
        if line.width() + spans.iter().map(Span::width).sum::<usize>() > width {
            lines.push(mem::take(&mut line));
        }
        line.extend(spans);
    }
    lines.push(line);
    lines
}

fn hints(model: &PanelModel) -> Vec<Hint> {
    match &model.mode {
        Mode::Browse => BROWSE.into(),
        Mode::Help { .. } => vec![("any key", "back")],
        Mode::Edit(form) => of_form(form.purpose, !model.presets.is_empty()),
        Mode::Confirm { plans, .. } if plans.iter().any(Plan::is_busy) => {
            vec![("s", "skip them"), ("q", "queue"), ("i", "interrupt"), ("f", "force"), ("esc", "back")]
        }
        Mode::Confirm { .. } => vec![("y", "send"), ("esc", "back")],
        Mode::Queue(view) => of_queue(&view.phase),
        Mode::Approve { .. } => vec![("y", "approve"), ("any other key", "back")],
        Mode::Dialogs(Some(shown)) => of_dialog(shown),
        Mode::Dialogs(None) => vec![("esc", "back")],
        Mode::Forward(_) => vec![("↑↓", "move"), ("enter", "choose"), ("esc", "cancel")],
        Mode::Diff(_) => vec![
            ("↑↓←→", "scroll"),
            ("space", "page"),
            ("[ ]", "file"),
            ("tab", "next terminal"),
            ("r", "refresh"),
            ("esc", "back"),
        ],
        Mode::Start(form) => {
            let of_field = match form.focus {
                Field::Worktree | Field::Tmux => ("space", "on or off"),
                Field::Prompt => ("ctrl+j", "new line"),
                _ => ("ctrl+u", "clear"),
            };
            vec![("enter", "start"), ("tab", "next field"), of_field, ("esc", "put aside")]
        }
        Mode::Close(question) => {
            let force = if question.is_forced { "do not force" } else { "force" };
            vec![("y", "close"), ("w", "close and remove the worktree"), ("F", force), ("esc", "back")]
        }
    }
}

fn of_form(purpose: Purpose, has_presets: bool) -> Vec<Hint> {
    match purpose {
        Purpose::Message => {
            let preset = has_presets.then_some(("tab", "presets"));
            let keys = [("enter", "send"), ("ctrl+j", "new line"), ("↑", "earlier messages")];
            keys.into_iter().chain(preset).chain([("esc", "put aside")]).collect()
        }
        Purpose::Forward => vec![("enter", "send"), ("ctrl+j", "new line"), ("esc", "cancel")],
        Purpose::Keys => vec![("enter", "send"), ("esc", "cancel"), ("like", "esc down*2 'text' 300ms ctrl+c")],
        Purpose::Tags => vec![("enter", "done"), ("esc", "cancel"), ("like", "backend urgent")],
        Purpose::Filter | Purpose::Name => vec![("enter", "done"), ("esc", "cancel")],
    }
}

fn of_queue(phase: &QueuePhase) -> Vec<Hint> {
    match phase {
        QueuePhase::Listing => vec![
            ("↑↓", "move"),
            ("p", "pause"),
            ("r", "resume"),
            ("f", "to the front"),
            ("e", "edit"),
            ("x", "withdraw"),
            ("esc", "back"),
        ],
        QueuePhase::Withdrawing { .. } => vec![("x", "withdraw this text"), ("any other key", "keep it")],
        QueuePhase::Fetching => vec![("esc", "cancel")],
        QueuePhase::Editing(_) => vec![("enter", "save"), ("ctrl+j", "new line"), ("esc", "leave it as it was")],
    }
}

/// The answers are offered only while they would be taken.
fn of_dialog(shown: &ShownDialog) -> Vec<Hint> {
    match shown.phase {
        DialogPhase::Armed => {
            let hints = [
                shown.takes_yes_or_no().then_some(("y", "approve")),
                shown.dialog.always.map(|_| ("a", "always")),
                shown.takes_a_number().then_some(("1-9", "choice")),
                shown.takes_yes_or_no().then_some(("n", "deny")),
                shown.takes_a_reason().then_some(("r", "deny, say why")),
                Some(("tab", "skip")),
                Some(("esc", "back")),
            ];
            hints.into_iter().flatten().collect()
        }
        DialogPhase::Undrawn | DialogPhase::Reading { .. } => {
            vec![("…", "read it first"), ("↑↓", "scroll"), ("tab", "skip"), ("esc", "back")]
        }
        DialogPhase::GivingReason(_) => vec![("enter", "deny, and send this"), ("ctrl+j", "new line"), ("esc", "back")],
        DialogPhase::Gone => vec![("tab", "go on"), ("esc", "back")],
    }
}
