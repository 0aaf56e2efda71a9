//! Reading a session: its screen, its output, and the evidence behind its state.

use super::{Session, cast};
use crate::{
    detect::Advice,
    protocol::{
        clock::Time,
        picture::Picture,
        state::{Kind, State},
        text::printable,
        wire::{Explanation, Part, PastCommand, Receipt, TurnReport},
    },
    screen::Position,
};

impl Session {
    pub fn read(&mut self, part: Part) -> TurnReport {
        let text = |output, truncated| TurnReport { output, truncated, ..TurnReport::default() };
        match part {
            Part::Screen => text(self.screen.text(), false),
            Part::Last => self.output_from(Position::default()),
            Part::Lines(count) => {
                let all = self.screen.transcript(Position::default(), Position::END);
                let lines: Vec<_> = all.text.lines().collect();
                text(lines[lines.len().saturating_sub(count)..].join("\n"), all.truncated && lines.len() < count)
            }
        }
    }

    /// The output of the current or last command or turn.
    pub fn output_from(&mut self, from: Position) -> TurnReport {
        let latest = self.turns.latest();
        let report = |turn| self.turns.report(turn, from, self.detector.verdict(), &self.screen);
        latest.and_then(report).unwrap_or_default()
    }

    pub fn picture(&self) -> Picture {
        Picture {
            rows: self.screen.runs(),
            dialog: self.verdict().status.dialog.as_ref().map(|dialog| dialog.id.clone()),
        }
    }

    pub fn history(&self, outputs: usize, now: Time) -> Vec<PastCommand> {
        self.commands.list(outputs, &self.screen, now)
    }

    pub fn output_is_at_rest(&self) -> bool {
        self.unparsed.is_empty() && self.screen.is_at_rest()
    }

    /// What closing the terminal would cut off although it is ready.
    pub fn work_out_of_sight(&self) -> Option<&'static str> {
        // Behind an agent or a REPL, the shell is one of those groups.
        let shell = self.detector.shell().pid();
        let has_job =
            self.kernel.probe.background.iter().any(|&group| group != shell && group != self.detector.root().pid);
        has_job.then_some("a program that was suspended there is still open")
    }

    /// Where the part of the transcript begins that can still change.
    pub fn screen_top(&self) -> Position {
        self.screen.position_of(0)
    }

    /// What is known of a send: its receipt if it has one, and its output so far.
    pub fn peek(&mut self, send_id: &str) -> Option<(Option<Receipt>, Option<TurnReport>)> {
        let record = self.sends.find(send_id)?;
        let so_far = || self.turns.report(record.turn()?, Position::default(), self.detector.verdict(), &self.screen);
        Some((record.receipt.clone(), record.report.clone().or_else(so_far)))
    }

    pub fn explain(&self, now: Time) -> Explanation {
        let (screen, verdict) = (&self.screen, self.verdict());
        let (modes, status) = (screen.modes(), &verdict.status);
        let program = &status.program;
        let interactive = !self.kernel.probe.canonical && status.state == State::Running;
        let problem = match verdict.advice {
            Some(Advice::BoxNotFound) => {
                Some(format!("{program} has no rules, and no caret stands after anything like a prompt"))
            }
            Some(Advice::BoxDiffers) => {
                Some(format!("this input is not like the one that {program} had at its start, so it may be a dialog's"))
            }
            Some(Advice::ProfileOutdated) => Some(format!(
                "the profile of {program} does not match the input box on the screen, which may have been restyled"
            )),
            None if status.kind == Kind::Program && verdict.profile.is_none() && interactive => {
                Some(format!("{program} has no profile and is not known to be an agent, so it is never ready"))
            }
            None => None,
        };
        let hint = problem.map(|problem| {
            format!("{problem}. If it is an agent at its empty input now, run `nexus learn` on this terminal")
        });
        Explanation {
            profile: verdict.profile.as_ref().map(|profile| profile.name.clone()),
            hint,
            alt_screen: modes.alt_screen,
            cursor_row: screen.cursor().1,
            cursor_col: screen.cursor().0.min(screen.cols() - 1),
            cursor_visible: !modes.cursor_hidden,
            cursor_line: screen.before_cursor(),
            bracketed_paste: modes.bracketed_paste,
            title: printable(&screen.reports().title),
            report: screen.reports().status().map(|report| report.name().into()),
            last_mark: self.detector.shell().last_mark(),
            quiet_ms: now.saturating_sub(self.detector.output_at()).as_millis() as u64,
            kernel: self.kernel.probe.clone(),
            last_sender: self.sends.last_sender.clone(),
            problems: self.detector.catalog().problems.clone(),
        }
    }

    /// The first lines of a recording that starts now.
    pub fn cast_opening(&self, now: Time) -> Vec<String> {
        let mut lines =
            vec![cast::header(&self.screen, self.detector.root()), cast::event(now, "o", &self.screen.repaint())];
        lines.extend(self.detector.shell().marks().iter().map(|mark| cast::mark(now, mark)));
        lines.push(cast::kernel(now, &self.kernel));
        if self.attention.focused == Some(false) {
            lines.push(cast::event(now, "i", "\x1b[O"));
        }
        lines
    }
}
