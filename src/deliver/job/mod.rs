//! One delivery as a transaction: paste, see it drawn, settle, check again, Enter, see it taken.

mod drawing;
mod taking;

use super::{
    Action, View,
    gate::{Decision, decide},
    presser::Presser,
    text,
};
use crate::{
    detect::Keys,
    input::parse_keys,
    protocol::{
        clock::{Clock, Time, ms},
        state::{Kind, State},
        text::gist,
        wire::{Chosen, Delivery, KEY_INTERVAL_MS, OnBusy, Payload, Request},
    },
};
use std::time::Duration;
use taking::Before;

/// Enter sooner than this after a paste is a line break to some programs.
const DEFAULT_SETTLE: Duration = ms(150);
/// A shell can turn bracketed paste on a moment after its prompt.
const PASTE_MODE_LAG: Duration = ms(250);
const TAKE_LIMIT: Duration = ms(5000);
const STOP_LIMIT: Duration = ms(10_000);
/// How long the text must sit in the box after Enter before Enter is pressed again.
const RETRY_AFTER: Duration = ms(1000);
/// How long a prompt restored by an interrupt must stand before it is cleared.
const RESTORED: Duration = ms(200);

const FOCUS_IN: &[u8] = b"\x1b[I";
const FOCUS_OUT: &[u8] = b"\x1b[O";

pub type Ending = (Delivery, String);

enum Stage {
    /// Nothing is typed yet.
    Start,
    /// The work was interrupted, and the terminal is awaited.
    Stopping {
        draft_since: Option<Time>,
        cleared: bool,
    },
    /// The text was written. `shown` is what the input has held, and since when.
    Drawing {
        shown: Option<(String, Time)>,
    },
    Taking(Before),
    Answering {
        dialog: String,
    },
    /// Keys, or text without Enter: nothing follows them.
    Typing,
}

pub struct Job {
    pub send_id: String,
    request: Request,
    forced: bool,
    /// The state when the gate last let it pass.
    pub state: State,
    target: Chosen,
    stage: Stage,
    since: Time,
    /// Keys to press before the stage goes on.
    keys: Presser,
    /// We told the program that it has the focus, though the terminal had said otherwise.
    lent_focus: bool,
    /// Enter was pressed on the blank line after a block.
    closed_block: bool,
    /// The question that was open when text was forced into it.
    question: Option<String>,
}

impl Job {
    pub fn new(send_id: String, request: Request, decision: &Decision, view: &View, now: Time) -> Self {
        let status = &view.verdict.status;
        let mut job = Self {
            send_id,
            request,
            forced: *decision == Decision::Force,
            state: status.state,
            target: status.into(),
            stage: Stage::Start,
            since: now,
            keys: Presser::default(),
            lent_focus: false,
            closed_block: false,
            question: None,
        };
        if *decision == Decision::Interrupt {
            let own = view.verdict.profile.as_ref().and_then(|profile| profile.keys.interrupt.clone());
            job.keys = Presser::new(own.unwrap_or(Keys::of("ctrl+c")).0, ms(KEY_INTERVAL_MS), now);
            job.stage = Stage::Stopping { draft_since: None, cleared: false };
        }
        job
    }

    /// Whether a key from the user could still get mixed with ours. A shell has its whole line in one write.
    pub fn holds_keys(&self) -> bool {
        !(matches!(self.stage, Stage::Taking(_)) && self.target.kind == Kind::Shell)
    }

    /// How the job ends if it must stop now.
    pub fn cut_short(&self, cause: &str) -> Ending {
        match self.stage {
            Stage::Start | Stage::Stopping { .. } => (Delivery::Failed, format!("{cause} before the text was typed")),
            Stage::Drawing { .. } => (Delivery::Unconfirmed, format!("{cause}; the text was typed, but not Enter")),
            Stage::Taking(_) => (Delivery::Unconfirmed, format!("{cause} before the text was seen to be taken")),
            Stage::Answering { .. } | Stage::Typing => {
                (Delivery::Unconfirmed, format!("{cause}; some keys were typed"))
            }
        }
    }

    pub fn give_focus_back(&self, actions: &mut Vec<Action>) {
        actions.extend(self.lent_focus.then(|| Action::Write(FOCUS_OUT.into())));
    }

    /// Does what can be done now. `view` is stale after a write, so each call writes at most one step.
    pub fn advance(&mut self, view: &View, clock: &mut Clock, actions: &mut Vec<Action>) -> Option<Ending> {
        if !self.keys.is_done() {
            if let Err(cause) = self.keys.advance(view, clock, actions) {
                return Some(self.cut_short(&format!("stopped, since it was no longer ready ({cause})")));
            }
            return (self.keys.is_done() && matches!(self.stage, Stage::Typing))
                .then(|| (Delivery::Typed, "keys sent".into()));
        }
        match &self.stage {
            Stage::Start => self.start(view, clock, actions),
            Stage::Stopping { .. } => self.await_stop(view, clock, actions),
            Stage::Drawing { .. } => self.await_drawing(view, clock, actions),
            Stage::Taking(_) => self.await_taking(view, clock, actions),
            Stage::Answering { dialog } => {
                let shown = view.verdict.status.dialog.as_ref().map(|dialog| gist(&dialog.text));
                if shown.as_ref() != Some(dialog) && !view.probe.unread {
                    return Some((Delivery::Submitted, "the dialog has closed".into()));
                }
                clock
                    .passed(self.since, TAKE_LIMIT)
                    .then(|| (Delivery::Unconfirmed, "the same dialog is still shown".into()))
            }
            Stage::Typing => (view.all_read() || clock.passed(self.since, RETRY_AFTER))
                .then(|| (Delivery::Typed, "typed without Enter".into())),
        }
    }

    fn press(&mut self, keys: Presser, view: &View, clock: &mut Clock, actions: &mut Vec<Action>) -> Option<Ending> {
        self.keys = keys;
        self.advance(view, clock, actions)
    }

    fn enter_stage(&mut self, stage: Stage, now: Time) {
        (self.stage, self.since) = (stage, now);
    }

    fn start(&mut self, view: &View, clock: &mut Clock, actions: &mut Vec<Action>) -> Option<Ending> {
        let (verdict, now) = (view.verdict, clock.now);
        let (text, enter, slash) = match &self.request.payload {
            Payload::Text { text, enter, slash } => (text, *enter, *slash),
            Payload::Keys { keys, interval_ms } => match parse_keys(keys) {
                Ok(keys) => {
                    let keys = Presser::new(keys, ms(*interval_ms.min(&60_000)), now);
                    self.stage = Stage::Typing;
                    let is_gated = !self.forced && self.request.on_busy != OnBusy::Force;
                    return self.press(if is_gated { keys.gated(view) } else { keys }, view, clock, actions);
                }
                Err(problem) => return Some((Delivery::Failed, problem)),
            },
            Payload::Answer { approve, dialog } => match answer_keys(*approve, dialog, view) {
                Ok((keys, dialog)) => {
                    self.enter_stage(Stage::Answering { dialog }, now);
                    return self.press(Presser::new(keys.0, ms(KEY_INTERVAL_MS), now), view, clock, actions);
                }
                Err(problem) => return Some((Delivery::Skipped, problem)),
            },
        };
        let boxed = verdict.agent().is_some_and(|profile| profile.always_shows_box());
        if boxed && verdict.input.is_none() && !self.request.alone {
            return Some((Delivery::Skipped, format!("{}: its input box is not shown", verdict.status.program)));
        }
        let modes = text::Modes { paste: view.screen.modes().bracketed_paste, canonical: view.probe.canonical };
        let bytes = match text::encode(text, slash, verdict, modes) {
            Ok(_) if !self.forced && !verdict.status.ready => {
                return Some((Delivery::Skipped, verdict.status.reason.clone()));
            }
            Ok(bytes) => bytes,
            Err(problem) => return clock.passed(self.since, PASTE_MODE_LAG).then_some((Delivery::Failed, problem)),
        };
        // Some programs ignore Enter while they believe that the user is looking elsewhere.
        if view.screen.modes().focus_reports && view.focused != Some(true) && verdict.status.kind != Kind::Shell {
            self.lent_focus = view.focused == Some(false);
            actions.push(Action::Write(FOCUS_IN.into()));
        }
        actions.push(Action::Write(bytes));
        if !enter {
            self.enter_stage(Stage::Typing, now);
            return None;
        }
        if verdict.status.kind == Kind::Shell {
            return self.submit(view, now, actions);
        }
        self.question = verdict.status.dialog.as_ref().map(|dialog| gist(&dialog.text));
        self.enter_stage(Stage::Drawing { shown: None }, now);
        None
    }

    fn await_stop(&mut self, view: &View, clock: &mut Clock, actions: &mut Vec<Action>) -> Option<Ending> {
        let (verdict, status) = (view.verdict, &view.verdict.status);
        match decide(&Request { on_busy: OnBusy::Queue, ..self.request.clone() }, status) {
            Decision::Type => {
                self.target = status.into();
                self.enter_stage(Stage::Start, clock.now);
                return self.start(view, clock, actions);
            }
            Decision::Skip(reason) => return Some((Delivery::Failed, reason)),
            _ => {}
        }
        // The box was empty before, and the user's keys are held: what is in it now is the interrupted prompt.
        let restored = status.state.at_input() && verdict.input.as_ref().is_some_and(|text| !text.is_empty());
        let clear = verdict.agent().and_then(|profile| profile.keys.clear.clone()).filter(|_| restored);
        if let Stage::Stopping { draft_since, cleared: cleared @ false } = &mut self.stage {
            *draft_since = clear.as_ref().and(draft_since.or(Some(clock.now)));
            if let Some((keys, since)) = clear.zip(*draft_since)
                && clock.passed(since, RESTORED)
            {
                *cleared = true;
                self.press(Presser::new(keys.0, ms(KEY_INTERVAL_MS), clock.now), view, clock, actions);
            }
        }
        clock
            .passed(self.since, STOP_LIMIT)
            .then(|| (Delivery::Failed, format!("interrupted, but it did not become ready ({})", status.reason)))
    }

    fn text(&self) -> &str {
        self.request.payload.summary()
    }

    fn program_changed(&self, view: &View) -> bool {
        let status = &view.verdict.status;
        (status.program_pid, &status.program) != (self.target.pid, &self.target.program)
    }
}

/// The keys that answer the open dialog, and the gist of its text.
fn answer_keys(approve: bool, expected: &str, view: &View) -> Result<(Keys, String), String> {
    let (verdict, status) = (view.verdict, &view.verdict.status);
    let Some((dialog, question)) = status.dialog.as_ref().zip(verdict.question.as_ref()) else {
        return Err(format!("no dialog is open ({})", status.reason));
    };
    if dialog.id != expected {
        return Err("the dialog has changed since it was read; look at it again".into());
    }
    let keys = if approve { &question.approve } else { &question.deny };
    let keys = keys.clone().ok_or("no keys are known for this dialog; answer it there, or with nexus-send --keys")?;
    // Enter confirms whatever is selected or typed.
    if verdict.dialog_touched && keys.0.last() == Keys::of("enter").0.last() {
        return Err("someone has used this dialog, so Enter could choose something else; answer it there".into());
    }
    Ok((keys, gist(&dialog.text)))
}
