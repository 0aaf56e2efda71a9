//! Between the paste and Enter: the text must be seen in the input, and stand there for the settle time.

use super::{DEFAULT_SETTLE, Ending, Job, Stage};
use crate::{
    deliver::{Action, View},
    protocol::{
        clock::{Clock, ms},
        state::State,
        text::{gist, tail},
        wire::Delivery,
    },
};
use std::time::Duration;

const DRAW_LIMIT: Duration = ms(10_000);

impl Job {
    /// What the input holds, if the caret is in it after our text.
    pub(super) fn our_text(&self, view: &View) -> Option<String> {
        let input = view.verdict.input.clone().filter(|input| !input.trim().is_empty());
        if view.verdict.agent().is_some() {
            return input.filter(|_| self.forced || view.verdict.status.state != State::Thinking);
        }
        let squeeze = |text: &str| text.split_whitespace().collect::<String>();
        let (line, last_line) =
            (view.screen.before_cursor(), squeeze(self.text().trim_end().lines().last().unwrap_or("")));
        let (squeezed, end) = (squeeze(&line), tail(&last_line, 8));
        // A program may show a long paste as a label, but text after ours is a question of its own.
        let is_label =
            input.is_some_and(|input| input.trim().ends_with(']') && !input.contains('?')) && !squeezed.contains(end);
        let wrapped_by_hand = view.verdict.status.draft && !squeezed.is_empty() && last_line.ends_with(&squeezed);
        (squeezed.ends_with(end) || wrapped_by_hand || is_label).then_some(line)
    }

    pub(super) fn await_drawing(
        &mut self,
        view: &View,
        clock: &mut Clock,
        actions: &mut Vec<Action>,
    ) -> Option<Ending> {
        let status = &view.verdict.status;
        if self.program_changed(view) {
            return Some(self.cut_short(&format!("{} has exited", self.target.program)));
        }
        let asked = status.dialog.as_ref().filter(|_| view.verdict.input.is_none()).map(|dialog| gist(&dialog.text));
        let blind = self.forced && (self.question.is_some() || view.verdict.transcript.is_none());
        let ours = if blind { Some(String::new()) } else { self.our_text(view) };
        match (&self.question, &asked) {
            (Some(before), now) if !now.as_ref().is_some_and(|now| now.starts_with(before)) && !status.draft => {
                return Some((Delivery::Typed, "the question took the text without Enter".into()));
            }
            (None, Some(_)) if blind || ours.is_none() && view.output_at > self.since && !view.probe.unread => {
                return Some(self.cut_short("a dialog opened"));
            }
            _ => {}
        }
        let Stage::Drawing { shown } = &mut self.stage else { return None };
        let all_read = !view.backlog && (blind || !view.probe.unread);
        *shown = match (shown.take(), ours.filter(|_| all_read)) {
            (Some((old, since)), Some(new)) if old == new => Some((old, since)),
            (_, new) => new.map(|new| (new, clock.now)),
        };
        let own = view.verdict.profile.as_ref().and_then(|profile| profile.timing.settle_ms);
        if shown
            .as_ref()
            .is_some_and(|(_, since)| clock.passed(*since, own.map_or(DEFAULT_SETTLE, |own| ms(own.into()))))
        {
            return self.submit(view, clock.now, actions);
        }
        clock.passed(self.since, DRAW_LIMIT).then(|| self.cut_short("the text was not drawn"))
    }
}
