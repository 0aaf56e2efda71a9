//! Waiting for a terminal to reach a state, or to print something.

use super::link::{Link, PATIENCE, Silence};
use crate::{
    client::{
        goal::{Goal, Reached},
        stop::Stop,
    },
    protocol::{
        clock::ms,
        state::State,
        wire::{Outcome, Query, Reply},
    },
    registry::Registration,
};
use std::time::{Duration, Instant};

/// A dialog that goes by itself within this time ends no wait.
const BLOCKED_FOR: Duration = ms(200);

pub fn wait(entry: &Registration, goal: &Goal, deadline: Option<Instant>, stop: &Stop) -> Reached {
    let mut reached = Reached { terminal: entry.terminal.clone(), outcome: Outcome::Closed, line: None };
    if let Ok(mut link) = Link::open(entry, &Query::Watch { output: goal.pattern.is_some() }) {
        link.close_at(stop);
        reached.outcome = follow(&mut link, goal, deadline, &mut reached);
    }
    reached
}

/// Keeps the terminal and the matching line in `reached` up to date, until the wait ends.
fn follow(link: &mut Link, goal: &Goal, deadline: Option<Instant>, reached: &mut Reached) -> Outcome {
    let mut has_heard_state = false;
    // When the dialog that is open will end the wait.
    let mut blocked_at: Option<Instant> = None;
    loop {
        let limit = match deadline {
            // Even with no time to wait, the present state is looked at.
            Some(deadline) if !has_heard_state => Some(deadline.max(Instant::now() + PATIENCE)),
            deadline => deadline,
        };
        match link.next(blocked_at.into_iter().chain(limit).min()) {
            Ok(Reply::State(terminal)) => {
                reached.terminal = *terminal;
                has_heard_state = true;
            }
            Ok(Reply::Output(text)) if reached.line.is_none() => {
                reached.line = goal.pattern.as_ref().and_then(|pattern| pattern.first_line(&text));
            }
            Ok(_) => {}
            Err(Silence::Closed) => return Outcome::Closed,
            Err(Silence::TimedOut) if blocked_at.is_some() => return Outcome::Blocked,
            Err(Silence::TimedOut) => return Outcome::Timeout,
        }
        let status = &reached.terminal.status;
        let has_matched = goal.pattern.is_none() || reached.line.is_some();
        if goal.holds_in(status) && has_matched {
            return Outcome::Done;
        }
        if status.state == State::Blocked && !status.draft {
            blocked_at.get_or_insert(Instant::now() + BLOCKED_FOR);
        } else {
            blocked_at = None;
        }
        // Under a flood of output the link is never silent, so it never times out.
        if deadline.is_some_and(|deadline| Instant::now() > deadline + BLOCKED_FOR) {
            return Outcome::Timeout;
        }
    }
}
