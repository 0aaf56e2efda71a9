//! A whole session under random output, keys, sends, pauses and exits.

use super::{
    actor::{Actor, Doing},
    referee::{Referee, text_of},
};
use crate::{
    detect::{Catalog, Root},
    hooks::{MarkFilter, Piece},
    protocol::{
        clock::{Time, ms},
        queue::QueueOrder,
        wire::{Cancel, OnBusy, Part, Payload, Request, Slash},
    },
    session::{Effect, Event, Session, cast::Kernel},
};

/// It begins each step. The next byte says what the step is and how long after the last it comes.
const STEP: u8 = 0xff;
const KINDS_OF_STEP: u8 = 16;

pub fn session(data: &[u8]) {
    play(data);
}

fn play(data: &[u8]) -> Referee {
    let mut game = Game::new();
    for step in data.split(|&byte| byte == STEP) {
        let Some((&what, bytes)) = step.split_first() else { continue };
        game.wait(ms(u64::from(what / KINDS_OF_STEP).pow(2) * 4));
        let (listing, _) = game.session.queue(&Cancel::Nothing, game.now);
        game.referee.see_listing(&listing);
        game.act(what % KINDS_OF_STEP, bytes);
        let status = &game.session.verdict().status;
        assert!(!status.ready || status.state.at_input() && !status.draft);
        game.session.read(Part::Last);
    }
    game.session.explain(game.now);
    game.step(Event::Closed);
    game.referee.see_end();
    game.referee
}

struct Game {
    session: Session,
    actor: Actor,
    referee: Referee,
    filter: MarkFilter,
    kernel: Kernel,
    now: Time,
}

impl Game {
    fn new() -> Self {
        let root = Root { pid: 1, name: "bash".into(), expects_hooks: true };
        let mut session = Session::new(20, 8, root, Catalog::new(&[]));
        session.start_tracing();
        let actor = Actor::new(0);
        let kernel = Kernel { probe: actor.probe(), cwd: "/".into() };
        Self { session, actor, referee: Referee::default(), filter: MarkFilter::new("N"), kernel, now: Time::ZERO }
    }

    fn act(&mut self, kind: u8, bytes: &[u8]) {
        let byte = |at: usize| bytes.get(at).copied().unwrap_or(0);
        match kind {
            0 => self.press(bytes),
            1 => self.press([b"x", b"\r", b"\x03", b"\x1b"][usize::from(byte(0) % 4)]),
            2 => self.step(Event::Resize { cols: (byte(0) % 40).into(), rows: (byte(1) % 12).into() }),
            3 => {
                let left = self.kernel.probe.group;
                self.actor = Actor::new(byte(0));
                self.kernel.probe = self.actor.probe();
                let is_suspended = byte(1) >= 128 && left != self.kernel.probe.group;
                self.kernel.probe.background.extend(is_suspended.then_some(left));
                self.kernel.probe.canonical = byte(1) % 8 == 1;
                self.kernel.probe.echo = byte(1) % 16 == 1;
                self.kernel.probe.unread = byte(1) % 16 == 2;
            }
            4 | 5 => self.send(byte(0)),
            6 => self.manage_queue(byte(0), byte(1)),
            7 => self.show(bytes),
            8 | 9 => {
                let choices = [Doing::Waiting, Doing::Waiting, Doing::Working, Doing::Asking, Doing::Failed];
                self.actor.begin(choices[usize::from(byte(0)) % choices.len()]);
                self.paint();
            }
            _ => self.paint(),
        }
    }

    /// Lets time pass, with each judgement that the session asks for.
    fn wait(&mut self, span: Time) {
        let until = self.now + span;
        while let Some(due) = self.session.due().filter(|&due| due < until) {
            self.now = self.now.max(due);
            let kernel = self.kernel.clone();
            self.step(Event::Probed { kernel: &kernel, backlog: false, epoch_ms: 0 });
        }
        self.now = until;
    }

    fn press(&mut self, keys: &[u8]) {
        // Held keys come back as writes, where the referee must be able to tell them from ours.
        let is_held = self.session.holds_keys();
        let keys: Vec<_> = keys.iter().copied().filter(|&key| key != b'<' && (key != b'\r' || !is_held)).collect();
        if !is_held {
            self.actor.read(&keys);
        }
        self.step(Event::Input(&keys));
    }

    fn send(&mut self, choice: u8) {
        let policies = [OnBusy::Queue, OnBusy::AfterSuccess, OnBusy::Skip, OnBusy::Interrupt, OnBusy::Force];
        let on_busy = policies[usize::from(choice) % policies.len()];
        let number = self.referee.expect_send(on_busy);
        let payload = Payload::Text { text: text_of(number), enter: true, slash: Slash::Command };
        let chosen = Some((&self.session.verdict().status).into());
        let request = Request { on_busy, alone: true, for_shell: true, chosen, ..Request::new(payload, String::new()) };
        self.step(Event::Request { send_id: number.to_string(), request });
    }

    fn manage_queue(&mut self, choice: u8, which: u8) {
        let number = self.referee.sends.len().saturating_sub(usize::from(which % 4));
        let send_id = number.to_string();
        let (session, now) = (&mut self.session, self.now);
        let effects = match choice % 12 {
            0 => {
                self.referee.withdraw(|_| true);
                session.queue(&Cancel::All, now).1
            }
            1 => {
                self.referee.withdraw(|send| send == number);
                session.queue(&Cancel::One(send_id), now).1
            }
            2 | 3 => {
                self.referee.pause_held();
                session.manage_queue(QueueOrder::Pause, now).1
            }
            4 => session.manage_queue(QueueOrder::Front { send_id }, now).1,
            5 => session.begin_edit(&send_id, now).1,
            6 => session.abandon_edit(&send_id, now),
            7 => session.manage_queue(QueueOrder::Replace { send_id, text: text_of(number) }, now).1,
            _ => {
                self.referee.resume();
                session.manage_queue(QueueOrder::Resume, now).1
            }
        };
        self.carry_out(effects);
    }

    fn paint(&mut self) {
        let frame = self.actor.paint();
        self.show(frame.as_bytes());
    }

    fn show(&mut self, output: &[u8]) {
        let mut filter = std::mem::replace(&mut self.filter, MarkFilter::new(""));
        filter.feed(output, |piece| match piece {
            Piece::Output(bytes) => self.step(Event::Output(bytes)),
            Piece::Mark(mark) => self.step(Event::Mark(mark)),
        });
        self.filter = filter;
    }

    fn step(&mut self, event: Event) {
        let effects = self.session.step(event, self.now);
        self.carry_out(effects);
    }

    fn carry_out(&mut self, effects: Vec<Effect>) {
        for effect in effects {
            self.referee.see(&effect, self.session.verdict());
            if let Effect::Write(bytes) = effect {
                self.actor.read(&bytes);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        fuzz::tests::seeded,
        protocol::wire::{Delivery, Outcome},
    };
    use proptest::{collection::vec, prelude::*, test_runner::TestRunner};
    use std::cell::RefCell;

    #[test]
    fn every_send_ends_once_and_nothing_is_typed_past_the_gate() {
        let steps = vec(any::<[u8; 3]>().prop_map(|[what, first, second]| [STEP, what, first, second]), 0..150);
        let sends = RefCell::new(Vec::new());
        let result = TestRunner::new(seeded(400)).run(&steps, |steps| {
            sends.borrow_mut().extend(play(steps.as_flattened()).sends);
            Ok(())
        });
        result.unwrap();

        // The referee's checks would also pass on games in which nothing happens.
        let sends = sends.into_inner();
        for result in [Delivery::Submitted, Delivery::Typed, Delivery::Skipped, Delivery::Failed, Delivery::Unconfirmed]
        {
            assert!(sends.iter().filter(|send| send.result == Some(result)).count() >= 20, "{result:?}");
        }
        let resumed = sends.iter().filter(|send| send.was_paused && send.result == Some(Delivery::Submitted));
        assert!(resumed.count() >= 5);
        for outcome in [Outcome::Done, Outcome::Error, Outcome::Interrupted, Outcome::Closed] {
            assert!(sends.iter().any(|send| send.was_held && send.outcome == Some(outcome)), "{outcome:?}");
        }
    }
}
