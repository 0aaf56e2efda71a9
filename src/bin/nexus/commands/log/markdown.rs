//! An entry as Markdown, for `--full`.

use crate::{
    cli::{clock, entry, print},
    protocol::{
        log::{Entry, EntryKind},
        text::printable,
    },
};

/// `label` names its terminal.
pub fn of(entry: &Entry, label: &str) -> String {
    let mut blocks =
        vec![printable(&format!("## {label}, {}: {}", clock::with_date(&entry.time), entry::outcome(entry)))];
    blocks.push(printable(&facts(entry)));
    let is_prose = matches!(entry.kind, EntryKind::Turn | EntryKind::Dropped);
    if let Some(text) = &entry.text {
        blocks.push(if is_prose { quoted(text) } else { fenced(text, "sh") });
    }
    for dialog in &entry.dialogs {
        blocks.push(printable(&format!("**Dialog, {}:**", entry::answer(dialog))));
        blocks.push(fenced(&dialog.text, "text"));
    }
    if let Some(output) = entry.output.as_ref().filter(|output| !output.is_empty()) {
        blocks.push(if is_prose { with_closed_fences(output) } else { fenced(output, "text") });
    }
    let remark = entry.reason.as_deref().or(entry.truncated.then_some("a part of this is missing"));
    blocks.extend(remark.map(|remark| printable(&format!("*({remark})*"))));
    print::harmless(&blocks.join("\n\n")) + "\n"
}

fn facts(entry: &Entry) -> String {
    let mut facts = vec![format!("{} in `{}`", entry.program, entry.cwd)];
    facts.extend(entry.by.as_ref().map(|by| format!("by {by}")));
    facts.extend(Some(entry::length(entry)).filter(|length| !length.is_empty()));
    facts.push(format!("{} `{}`", entry.kind, entry.id));
    facts.join(" · ")
}

fn quoted(text: &str) -> String {
    text.lines().map(|line| format!("> {line}").trim_end().to_string()).collect::<Vec<_>>().join("\n")
}

/// The fence is longer than any run of backticks inside.
fn fenced(text: &str, language: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat((longest + 1).max(3));
    format!("{fence}{language}\n{text}\n{fence}")
}

/// A reply that was interrupted inside a block of code would swallow the entries after it.
fn with_closed_fences(reply: &str) -> String {
    let mut open: Option<&str> = None;
    for line in reply.lines().map(str::trim) {
        let ticks = &line[..line.len() - line.trim_start_matches('`').len()];
        match open {
            None if ticks.len() >= 3 && !line[ticks.len()..].contains('`') => open = Some(ticks),
            Some(fence) if ticks == line && ticks.len() >= fence.len() => open = None,
            _ => {}
        }
    }
    open.map_or(reply.into(), |fence| format!("{reply}\n{fence}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_leaves_a_fence_open() {
        assert_eq!(fenced("a ``` b", "sh"), "````sh\na ``` b\n````");
        assert_eq!(with_closed_fences("```rust\nlet a;\n```\n````\n```"), "```rust\nlet a;\n```\n````\n```\n````");
    }
}
