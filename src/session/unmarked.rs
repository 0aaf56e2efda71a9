//! The start of a command in a shell that marks only its end, as bash before 4.4 does.
//!
//! Once the shell has taken a line, what follows is either the command's output or a further prompt. So that output
//! is kept from the screen until it is clear which, and a start mark is made up in the right place.

use super::{Event, MAX_UNPARSED, Session};
use crate::{
    hooks::{Mark, Step},
    protocol::clock::{Time, ms},
};
use std::time::Duration;

/// A shell that has not prompted again this long after it took a line is running it.
const NO_FURTHER_PROMPT: Duration = ms(60);

impl Session {
    /// Gives the screen as much of this output as ends the line that was entered. Returns the rest.
    pub(super) fn find_unmarked_start<'a>(&mut self, mut bytes: &'a [u8], now: Time) -> &'a [u8] {
        while self.line_taken_at.is_none()
            && self.detector.shell().may_start_unmarked()
            && let Some(end) = memchr::memchr(b'\n', bytes)
        {
            self.unparsed.extend_from_slice(&bytes[..=end]);
            bytes = &bytes[end + 1..];
            self.parse(now);
            if self.detector.shell().has_taken_line(&self.screen) {
                self.line_taken_at = Some(now);
            }
        }
        bytes
    }

    /// Makes up the start mark if this event shows that the line is a command.
    pub(super) fn settle_unmarked_start(&mut self, event: &Event, now: Time) {
        let Some(taken_at) = self.line_taken_at else { return };
        let pid = self.detector.shell().pid();
        let has_started = match event {
            Event::Mark(Mark { step: Step::Prompt(_), .. }) => {
                self.line_taken_at = None;
                false
            }
            Event::Output(_) => self.unparsed.len() > MAX_UNPARSED,
            Event::Probed { kernel, .. } => kernel.probe.group != pid || now - taken_at >= NO_FURTHER_PROMPT,
            Event::Input(_) | Event::Request { .. } => false,
            Event::Mark(_) | Event::Resize { .. } | Event::Closed => true,
        };
        if has_started {
            self.mark_start(now);
        }
    }

    pub(super) fn mark_start(&mut self, now: Time) {
        self.line_taken_at = None;
        self.follow_mark(Mark { pid: self.detector.shell().pid(), step: Step::Command(None) }, now);
    }
}
