//! What the model is told of the terminals. Pure.

use super::mask::mask;
use crate::{
    client::history::CommandHistory,
    protocol::{text::cut_middle, wire::PastCommand},
};

/// How many commands of each terminal may be told of.
pub const COMMANDS: usize = 15;
const SHORTEST_OUTPUT: usize = 300;
const LONGEST_COMMAND: usize = 600;

/// The current terminal comes last, and has the first claim on the budget. Within a terminal, the newest commands do.
pub fn describe(histories: &[CommandHistory], current: Option<&str>, budget: usize, own_key: Option<&str>) -> String {
    let is_current = |history: &CommandHistory| Some(history.terminal.id.as_str()) == current;
    let mut told: Vec<_> = histories.iter().filter(|history| !history.terminal.muted).collect();
    told.sort_by_key(|history| (is_current(history), history.commands.last().map(|last| last.started.clone())));
    let others = told.iter().filter(|history| !is_current(history) && !history.commands.is_empty()).count();

    let mut left = budget;
    let mut sections = Vec::new();
    for (index, history) in told.into_iter().rev().enumerate() {
        let share = if !is_current(history) {
            // An equal share with those still to come, but at least a third of what is left.
            left / (others + 1).saturating_sub(index).clamp(1, 3)
        } else if others > 0 {
            left / 3 * 2
        } else {
            left
        };
        let section = section(history, is_current(history), share, own_key);
        left -= section.len();
        sections.push(section);
    }
    sections.into_iter().rev().collect::<String>().trim_end().into()
}

fn section(history: &CommandHistory, is_current: bool, budget: usize, own_key: Option<&str>) -> String {
    let terminal = &history.terminal;
    let which = if is_current { " (the current one)" } else { "" };
    let heading =
        mask(&format!("## Terminal {}{which}: {} in {}\n", terminal.name, terminal.shell, terminal.cwd), own_key);
    let Some(mut left) = budget.checked_sub(heading.len() + 1) else { return String::new() };
    // What is running in the current terminal is the question itself.
    let commands = history.commands.iter().rev().filter(|command| !is_current || command.exit_code.is_some());
    let mut entries = Vec::new();
    for command in commands.take(COMMANDS) {
        let entry = entry(command, (left / 2).max(SHORTEST_OUTPUT), own_key);
        let Some(rest) = left.checked_sub(entry.len()) else { break };
        left = rest;
        entries.push(entry);
    }
    if entries.is_empty() && !is_current {
        return String::new();
    }
    heading + &entries.into_iter().rev().collect::<String>() + "\n"
}

/// Text is masked before it is cut, since half a secret may not look like one.
fn entry(command: &PastCommand, room: usize, own_key: Option<&str>) -> String {
    let fit = |text: &str, room| {
        let mut text = mask(text, own_key);
        cut_middle(&mut text, room);
        text
    };
    let line = fit(&format!("{} $ {}", command.cwd, command.command), LONGEST_COMMAND);
    let output = fit(command.output.as_deref().unwrap_or(""), room);
    let ending = match command.exit_code {
        Some(0) => String::new(),
        Some(code) => format!("[FAILED: {code}]"),
        None => "[STILL RUNNING]".into(),
    };
    [line, output, ending].into_iter().filter(|part| !part.is_empty()).map(|part| part + "\n").collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::state::Terminal;

    fn history(name: &str, count: usize) -> CommandHistory {
        let command = |n| PastCommand {
            command: format!("{name}-{n}"),
            exit_code: Some(2),
            output: Some(format!("first\n{}last", "filler\n".repeat(2000))),
            ..PastCommand::default()
        };
        CommandHistory {
            terminal: Terminal { id: name.into(), name: name.into(), ..Terminal::default() },
            commands: (1..=count).map(command).collect(),
        }
    }

    #[test]
    fn the_budget_holds_and_goes_to_the_newest_first() {
        let histories: Vec<_> = ["here", "a", "b"].map(|name| history(name, 40)).into();
        for budget in [0, 50, 1000, 4000, 12_000] {
            let text = describe(&histories, Some("here"), budget, None);
            assert!(text.len() <= budget, "{} of {budget}", text.len());
            if budget >= 4000 {
                let (before, last) = text.rsplit_once("here-40\nfirst\n").unwrap();
                assert!(
                    last.ends_with("last\n[FAILED: 2]") && before.contains("a-40") && before.contains("b-40"),
                    "{text}"
                );
            }
        }
    }
}
