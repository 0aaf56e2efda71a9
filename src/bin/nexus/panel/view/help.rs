//! The page of keys. It fits a window of 80x24.

use super::framed;
use ratatui::{prelude::*, widgets::Paragraph};

/// The keys, what they are called, and what more there is to say.
const KEYS: [[&str; 3]; 20] = [
    ["↑↓", "move", "also j and k; g and G go to the ends"],
    ["/", "filter", "by name, state, program, directory, branch or note"],
    ["space a", "mark", "this row, or what --all would choose, for s t f x @ m"],
    ["s", "send", "write a message; ↑ recalls one, tab gives a preset"],
    ["t", "keys", "type keys, such as: esc down*2 enter"],
    ["f", "forward", "its last reply to another agent; you edit it first"],
    ["y n", "answer", "approve the dialog in the preview this once, or deny it"],
    ["b", "dialogs", "answer all that are open, one after another"],
    ["o", "start", "terminals, also in worktrees and with a prompt"],
    ["x", "close", "it asks first, and can remove the worktree too"],
    ["d", "diff", "its work against its base; tab goes to the next one's"],
    ["u", "queue", "in it: p pause, r resume, f front, e edit, x withdraw"],
    ["l", "log", "its turns in place of its screen; again for the screen"],
    ["r @ m", "label", "rename; tag; mute, which keeps it out of broadcasts"],
    ["enter", "jump", "to its tmux pane; with no window, attach to it"],
    ["A", "attach", "show it here until ctrl+], wherever its window is"],
    ["z", "zoom", "give the preview the screen; pgup and pgdn scroll it"],
    ["M", "mouse", "off or on; to select text, turn it off or hold shift"],
    ["esc", "clear", "marks, results, the filter, the log and the zoom"],
    ["q", "quit", "ctrl+z suspends"],
];

pub fn draw(frame: &mut Frame, area: Rect, top: &mut usize) {
    let hidden = KEYS.len().saturating_sub(area.height.saturating_sub(2).into());
    *top = hidden.min(*top);
    let line = |[keys, name, more]: &[&'static str; 3]| {
        Line::from(vec![format!("{keys:>8}  ").cyan().bold(), format!("{name:<9}").into(), more.dim()])
    };
    let title = if hidden > 0 { "Keys · ↑↓ for more" } else { "Keys" };
    frame.render_widget(Paragraph::new(Text::from_iter(KEYS[*top..].iter().map(line))).block(framed(title)), area);
}
