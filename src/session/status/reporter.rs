//! When to report the state to the window, and when to leave that to the program.

use super::{
    exchange::Exchange,
    record::{CLEAR, Record},
};
use crate::{
    config::StatusReports,
    protocol::clock::{Clock, Time, ms},
};
use std::time::Duration;

/// A command that is over within this time is not reported as work.
const DEBOUNCE: Duration = ms(100);

#[derive(Debug)]
pub struct Reporter {
    pub setting: StatusReports,
    shown: Shown,
    /// Since when there has been something to tell the window.
    outdated_since: Option<Time>,
    /// It waits for a gap between the program's sequences.
    due: Option<Message>,
}

/// Whose report the window has.
#[derive(Debug, PartialEq)]
enum Shown {
    Nothing,
    Ours(Record),
    /// The program reports for itself, so we are silent until it has ended.
    Programs {
        is_result: bool,
    },
    /// The `done` or `error` of a program that has ended. It stays until the next command.
    LeftResult,
    /// Whatever else such a program has left.
    Leftovers,
}

#[derive(Debug)]
enum Message {
    Query,
    Report(Record),
    Clear,
}

impl Reporter {
    pub fn new() -> Self {
        Self { setting: StatusReports::Off, shown: Shown::Nothing, outdated_since: None, due: None }
    }

    pub fn program_reported(&mut self, is_result: bool) {
        self.shown = Shown::Programs { is_result };
        self.due = None;
    }

    pub fn command_started(&mut self) {
        if self.shown == Shown::LeftResult {
            self.shown = Shown::Leftovers;
        }
    }

    pub fn command_ended(&mut self) {
        if let Shown::Programs { is_result } = self.shown {
            self.shown = if is_result { Shown::LeftResult } else { Shown::Leftovers };
        }
    }

    /// Follows a judgement. What `is_urgent` goes out without delay.
    pub fn follow(&mut self, record: Record, is_urgent: bool, exchange: &Exchange, clock: &mut Clock) {
        self.due = None;
        let Some(message) = self.message_for(record, exchange) else {
            self.outdated_since = None;
            return;
        };
        let since = *self.outdated_since.get_or_insert(clock.now);
        if is_urgent || clock.passed(since, DEBOUNCE) {
            self.due = Some(message);
        }
    }

    fn is_on(&self, exchange: &Exchange) -> bool {
        self.setting == StatusReports::On || self.setting == StatusReports::Auto && exchange.window_understands
    }

    fn message_for(&self, record: Record, exchange: &Exchange) -> Option<Message> {
        match &self.shown {
            _ if self.setting == StatusReports::Auto && !exchange.has_asked() => Some(Message::Query),
            Shown::Ours(_) if !self.is_on(exchange) => Some(Message::Clear),
            Shown::Ours(shown) if *shown == record => None,
            Shown::Programs { .. } | Shown::LeftResult => None,
            _ => self.is_on(exchange).then_some(Message::Report(record)),
        }
    }

    /// What is to be written to the window now.
    pub fn take(&mut self, exchange: &mut Exchange, now: Time) -> String {
        let Some(message) = self.due.take() else { return String::new() };
        self.outdated_since = None;
        match message {
            Message::Query => exchange.ask(now),
            Message::Clear => {
                self.shown = Shown::Nothing;
                CLEAR.into()
            }
            Message::Report(record) => {
                // The window does not get our prompt marks, at which it would drop the records of a program's parts.
                let first = if self.shown == Shown::Leftovers { CLEAR } else { "" };
                let output = first.to_string() + &record.encode();
                self.shown = Shown::Ours(record);
                output
            }
        }
    }

    /// What leaves the window as we found it.
    pub fn last_words(&self, exchange: &Exchange) -> &'static str {
        match self.shown {
            Shown::Ours(_) => CLEAR,
            Shown::Programs { .. } | Shown::LeftResult | Shown::Leftovers if self.is_on(exchange) => CLEAR,
            _ => "",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detect::Verdict;

    fn output_at(reporter: &mut Reporter, millis: u64) -> String {
        let (mut exchange, record) = (Exchange::default(), Record::of(&Verdict::default(), None, false));
        reporter.follow(record, false, &exchange, &mut Clock::at(ms(millis)));
        reporter.take(&mut exchange, ms(millis))
    }

    #[test]
    fn a_programs_result_stays_until_the_next_command() {
        let mut reporter = Reporter { setting: StatusReports::On, ..Reporter::new() };
        reporter.program_reported(true);
        reporter.command_ended();
        assert_eq!([0, 1000].map(|at| output_at(&mut reporter, at)), ["", ""]);
        reporter.command_started();
        let ours = format!("{CLEAR}\x1b]7501;state=working\x1b\\");
        assert_eq!([2000, 2100, 3000].map(|at| output_at(&mut reporter, at)), ["", &ours, ""]);
    }
}
