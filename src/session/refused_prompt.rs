//! A sent prompt that an agent has put back in its box would keep every later text out, so it is cleared. Its sender
//! has it, and is told of the failure. One that a person has typed is theirs, and stays.

use super::Session;
use crate::{detect::turn::TurnEnd, protocol::clock::Clock};

impl Session {
    pub(super) fn note_refused_prompt(&mut self, end: &TurnEnd) {
        self.holds_refused_prompt = self.attention.last_key < Some(end.began) && !self.holds_keys();
    }

    /// Follows a judgement.
    pub(super) fn clear_refused_prompt(&mut self, clock: &mut Clock) {
        let verdict = self.detector.verdict();
        if !self.holds_refused_prompt || !self.quit_guard.allows_key(verdict, clock) {
            return;
        }
        self.holds_refused_prompt = false;
        let has_text = verdict.input.as_ref().is_some_and(|text| !text.is_empty());
        if let Some(keys) = verdict.agent().and_then(|profile| profile.keys.clear.as_ref())
            && has_text
            && verdict.status.state.at_input()
        {
            let bytes = keys.encode(self.screen.modes());
            self.write(bytes, clock.now);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Event, Session, cast::Kernel, tests::text_written};
    use crate::{
        detect::{Catalog, Root},
        protocol::{
            clock::{Time, ms},
            probe::{Probe, Process},
        },
    };

    /// Claude Code, with a hook that refuses every prompt.
    struct Refuser {
        session: Session,
        kernel: Kernel,
        now: Time,
    }

    impl Refuser {
        fn new() -> Self {
            let processes = vec![Process { pid: 2, argv: vec!["claude".into()], ..Process::default() }];
            let probe = Probe { group: 2, processes, reading: Some(true), ..Probe::default() };
            let session = Session::new(80, 24, Root::default(), Catalog::new(&[]));
            let mut refuser = Self { session, kernel: Kernel { probe, cwd: String::new() }, now: Time::ZERO };
            refuser.draw("", "idle");
            refuser.written_in(2000);
            refuser
        }

        fn draw(&mut self, text: &str, state: &str) {
            let rule = "─".repeat(80);
            let report = format!("\x1b]7501;state={state}\x1b\\");
            let frame = format!("\x1b[?2004h{report}\x1b[H\x1b[J{rule}\r\n❯ {text}\x1b7\r\n{rule}\x1b8");
            self.session.step(Event::Output(frame.as_bytes()), self.now);
        }

        fn written_in(&mut self, millis: u64) -> String {
            let mut written = String::new();
            for _ in 0..millis / 10 {
                self.now += ms(10);
                let probed = Event::Probed { kernel: &self.kernel, backlog: false, epoch_ms: 0 };
                written += &text_written(self.session.step(probed, self.now));
            }
            written
        }

        fn refuse_a_send(&mut self) {
            let request = serde_json::from_str(r#"{"payload": {"type": "text", "text": "hi", "enter": true}}"#);
            let send_id = format!("s-{}", self.now.as_millis());
            self.session.step(Event::Request { send_id, request: request.unwrap() }, self.now);
            assert!(self.written_in(50).contains("hi"));
            self.draw("hi", "idle");
            assert_eq!(self.written_in(200), "\r");
            self.draw("", "working");
            self.written_in(200);
            self.draw("hi", "idle");
        }

        /// The first prompt is cleared at once, and the second still stands.
        fn after_two_refusals() -> Self {
            let mut refuser = Self::new();
            refuser.refuse_a_send();
            assert_eq!(refuser.written_in(600), "\x03");
            refuser.draw("", "idle");
            refuser.written_in(300);
            refuser.refuse_a_send();
            assert_eq!(refuser.written_in(1500), "");
            refuser
        }
    }

    #[test]
    fn a_second_prompt_is_cleared_once_the_key_cannot_quit_the_agent() {
        assert_eq!(Refuser::after_two_refusals().written_in(3000), "\x03");
    }

    #[test]
    fn a_prompt_that_someone_edits_meanwhile_stays() {
        let mut refuser = Refuser::after_two_refusals();
        refuser.session.step(Event::Input(b"!"), refuser.now);
        refuser.draw("hi!", "idle");
        assert_eq!(refuser.written_in(5000), "");
    }
}
