//! One delivery as a transaction: paste, see it drawn, settle, check again, Enter, see it taken.
//!
//! Each stage that waits for the terminal has a file.

mod answering;
mod drawing;
mod steering;
mod stopping;
mod taking;
#[cfg(test)]
mod tests;

use super::{
    Action, View,
    ending::{Ending, StopCause},
    gate::Decision,
    key_sequence::KeySequence,
    text::{self, InputModes},
    timing::{MAX_KEY_INTERVAL, PASTE_MODE_LAG, READ_LIMIT},
};
use crate::{
    detect::turn::TurnId,
    hooks::Quirk,
    input::{PASTE_START, parse_keys},
    protocol::{
        clock::{Clock, Time, ms},
        state::{Kind, State},
        text::gist,
        wire::{Chosen, OnBusy, Payload, Request, Slash},
    },
};
use answering::Answering;
use drawing::Drawing;
use steering::Steering;
use stopping::Stopping;
use taking::Taking;

const FOCUS_IN: &[u8] = b"\x1b[I";
const FOCUS_OUT: &[u8] = b"\x1b[O";

#[derive(Clone)]
enum JobStage {
    /// The work was interrupted, and the terminal is awaited.
    Stopping(Stopping),
    /// Nothing is typed yet.
    Start,
    /// The text was written, and must be seen in the input.
    Drawing(Drawing),
    /// Enter was pressed.
    Taking(Taking),
    /// Arrows move a dialog's highlight to a choice.
    Steering(Steering),
    /// The keys of an answer are pressed, and the dialog must go.
    Answering(Answering),
    /// Keys, or text without Enter: nothing follows them.
    Typing,
}

pub struct Job {
    request: Request,
    /// The gate let it pass although the terminal was not ready.
    forced: bool,
    /// The state in which the gate let it pass.
    pub gated_in: State,
    target: Chosen,
    stage: JobStage,
    /// When that stage began.
    since: Time,
    /// Keys to press before the stage goes on.
    keys: KeySequence,
    /// We told the program that it has the focus, though the terminal had said otherwise.
    lent_focus: bool,
    /// The turn that our Enter belongs to.
    turn: Option<TurnId>,
}

impl Job {
    pub fn new(request: Request, decision: &Decision, view: &View, now: Time) -> Self {
        let status = &view.verdict.status;
        let mut job = Self {
            request,
            forced: *decision == Decision::Force,
            gated_in: status.state,
            target: status.into(),
            stage: JobStage::Start,
            since: now,
            keys: KeySequence::default(),
            lent_focus: false,
            turn: None,
        };
        if *decision == Decision::Interrupt {
            job.interrupt(view, now);
        }
        job
    }

    pub fn turn(&self) -> Option<TurnId> {
        self.turn
    }

    pub fn request(&self) -> &Request {
        &self.request
    }

    pub fn is_interrupting(&self) -> bool {
        matches!(self.stage, JobStage::Stopping(_))
    }

    /// How far it has come, for the diagnostic log.
    pub fn step(&self) -> &'static str {
        match self.stage {
            JobStage::Stopping(_) => "interrupting",
            JobStage::Start => "starting",
            JobStage::Drawing(_) => "pasted",
            JobStage::Taking(_) => "entered",
            JobStage::Steering(_) => "steering",
            JobStage::Answering(_) => "answering",
            JobStage::Typing => "writing",
        }
    }

    /// Whether a key from the user could still get mixed with ours. A shell has its whole line in one write.
    pub fn holds_keys(&self) -> bool {
        !(matches!(self.stage, JobStage::Taking(_)) && self.target.kind == Kind::Shell)
    }

    /// How the job ends if it must stop now.
    pub fn cut_short(&self, cause: StopCause) -> Ending {
        match self.stage {
            JobStage::Start | JobStage::Stopping(_) => Ending::StoppedBeforeText(cause),
            JobStage::Drawing(_) => Ending::StoppedBeforeEnter(cause),
            JobStage::Taking(_) => Ending::StoppedAfterEnter(cause),
            JobStage::Steering(_) => Ending::StoppedBeforeChoice(cause),
            JobStage::Answering(_) | JobStage::Typing => Ending::StoppedAmongKeys(cause),
        }
    }

    pub fn give_focus_back(&self, actions: &mut Vec<Action>) {
        if self.lent_focus {
            actions.push(Action::Write(FOCUS_OUT.into()));
        }
    }

    /// Does what can be done now. `view` is stale after a write, so each call writes at most one step.
    pub fn advance(&mut self, view: &View, clock: &mut Clock, actions: &mut Vec<Action>) -> Option<Ending> {
        if !self.keys.is_done() {
            return self.press_keys(view, clock, actions);
        }
        match self.stage.clone() {
            JobStage::Stopping(stopping) => self.await_stop(stopping, view, clock, actions),
            JobStage::Start => self.start(view, clock, actions),
            JobStage::Drawing(drawing) => self.await_drawing(drawing, view, clock, actions),
            JobStage::Taking(taking) => self.await_taking(taking, view, clock, actions),
            JobStage::Steering(steering) => self.await_highlight(steering, view, clock, actions),
            JobStage::Answering(answering) => self.await_answer(answering, view, clock, actions),
            JobStage::Typing if view.all_read() || clock.passed(self.since, READ_LIMIT) => {
                Some(Ending::TypedWithoutEnter)
            }
            JobStage::Typing => None,
        }
    }

    fn press_keys(&mut self, view: &View, clock: &mut Clock, actions: &mut Vec<Action>) -> Option<Ending> {
        match self.keys.advance(view, clock, actions) {
            Err(cause) => Some(self.cut_short(cause)),
            Ok(()) if self.keys.is_done() && matches!(self.stage, JobStage::Typing) => Some(Ending::KeysSent),
            Ok(()) => None,
        }
    }

    fn enter_stage(&mut self, stage: JobStage, now: Time) {
        self.stage = stage;
        self.since = now;
    }

    fn start(&mut self, view: &View, clock: &mut Clock, actions: &mut Vec<Action>) -> Option<Ending> {
        if view.verdict.needs_reset && !self.forced {
            self.interrupt(view, clock.now);
            return self.press_keys(view, clock, actions);
        }
        let prepared = match self.request.payload.clone() {
            Payload::Text { enter, slash, .. } => return self.write_text(enter, slash, view, clock, actions),
            Payload::Keys { keys, interval_ms } => self.prepare_keys(&keys, interval_ms, view, clock.now),
            Payload::Answer { approve, dialog } => self.prepare_answer(approve, &dialog, view, clock.now),
            Payload::Choose { number, dialog } => self.prepare_choice(number, &dialog, view, clock.now),
        };
        match prepared {
            Ok(()) => self.advance(view, clock, actions),
            Err(ending) => Some(ending),
        }
    }

    fn prepare_keys(&mut self, keys: &str, interval_ms: u64, view: &View, now: Time) -> Result<(), Ending> {
        let strokes = parse_keys(keys).map_err(Ending::Untypable)?;
        let keys = KeySequence::new(strokes, ms(interval_ms).min(MAX_KEY_INTERVAL), now);
        let is_gated = !self.forced && self.request.on_busy != OnBusy::Force;
        self.keys = if is_gated { keys.gated(view) } else { keys };
        self.enter_stage(JobStage::Typing, now);
        Ok(())
    }

    fn write_text(
        &mut self,
        enter: bool,
        slash: Slash,
        view: &View,
        clock: &mut Clock,
        actions: &mut Vec<Action>,
    ) -> Option<Ending> {
        let (verdict, status) = (view.verdict, &view.verdict.status);
        let lacks_its_box =
            verdict.agent().is_some_and(|profile| profile.always_shows_box()) && verdict.input.is_none();
        if lacks_its_box && !self.request.alone {
            return Some(Ending::NoInputBox { program: status.program.clone() });
        }
        let modes = InputModes { paste: view.screen.modes().bracketed_paste, canonical: view.probe.canonical };
        let mut bytes = match text::encode(self.text(), slash, verdict, modes) {
            Ok(bytes) => bytes,
            Err(problem) if clock.passed(self.since, PASTE_MODE_LAG) => return Some(Ending::Untypable(problem)),
            Err(_) => return None,
        };
        // The terminal may have moved on while we waited for its paste mode.
        if !self.forced && !status.ready {
            return Some(Ending::NotReady(status.reason.clone()));
        }
        self.lend_focus(view, actions);
        if bytes.starts_with(PASTE_START) && view.shell_has(Quirk::RewritesPastes) {
            bytes = [Quirk::PLAIN_PASTE_KEY, &bytes].concat();
        }
        actions.push(Action::Write(bytes));
        if !enter {
            self.enter_stage(JobStage::Typing, clock.now);
        } else if status.kind == Kind::Shell {
            return self.submit(view, clock.now, actions);
        } else {
            self.enter_stage(JobStage::Drawing(Drawing::new(view)), clock.now);
        }
        None
    }

    /// Some programs ignore Enter while they believe that the user is looking elsewhere.
    fn lend_focus(&mut self, view: &View, actions: &mut Vec<Action>) {
        if view.screen.modes().focus_reports && view.focused != Some(true) && view.verdict.status.kind != Kind::Shell {
            self.lent_focus = view.focused == Some(false);
            actions.push(Action::Write(FOCUS_IN.into()));
        }
    }

    fn text(&self) -> &str {
        self.request.payload.summary()
    }

    fn program_changed(&self, view: &View) -> bool {
        let status = &view.verdict.status;
        status.program_pid != self.target.pid || status.program != self.target.program
    }
}

/// The letters and digits of the open dialog, which stay the same when it is drawn anew.
fn dialog_gist(view: &View) -> Option<String> {
    view.verdict.status.dialog.as_ref().map(|dialog| gist(&dialog.text))
}
