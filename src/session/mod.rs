//! One terminal as a pure state machine: `step(event, now)` gives effects. The proxy and replay both drive this.
//!
//! A session decides little itself. It hands each event to its parts, and passes on what one part emits to the next.

mod attention;
pub mod cast;
mod commands;
mod first_prompt;
mod inputs;
mod inspect;
mod journal;
mod keyboard;
pub mod learn;
mod logging;
mod outbox;
mod prompt;
mod queue;
mod refused_prompt;
pub mod replay;
mod schedule;
mod status;
mod tenancy;
#[cfg(test)]
mod tests;
mod turns;
mod unmarked;
mod window;

pub use attention::Alert;
pub use journal::LogNews;
pub use outbox::Effect;
pub use prompt::OpenLine;
pub use tenancy::{Finding, Inquiry, PromptClue};

use crate::{
    config::Config,
    deliver::{PauseCause, QuitGuard, Sends, StopCause},
    detect::{Catalog, Detector, Root, Verdict, turn::Turns},
    hooks::{Mark, Step},
    protocol::{
        REVISION,
        clock::{Clock, Time, earliest},
        state::{Kind, State, Terminal},
        wire::Request,
    },
    screen::{BlankSpace, Screen},
};
use attention::Attention;
use cast::Kernel;
use commands::Commands;
use first_prompt::FirstPrompt;
use journal::Journal;
use keyboard::Keyboard;
use outbox::Outbox;
use schedule::{Pace, Schedule};
use status::StatusProtocol;
use tenancy::Tenancy;

/// Output is parsed at the latest when this much has gathered.
const MAX_UNPARSED: usize = 48 << 10;
/// More output than this in one piece is part of a flood, and nobody is waiting for an answer to it.
const MAX_QUERYING: usize = 2048;

pub enum Event<'a> {
    Output(&'a [u8]),
    Mark(Mark),
    /// From the user. Unless [`Session::holds_keys`], it has been forwarded already.
    Input(&'a [u8]),
    Resize {
        cols: u16,
        rows: u16,
    },
    Request {
        send_id: String,
        request: Request,
    },
    /// Time to judge. `backlog` is whether bytes still wait to be written to the program.
    Probed {
        kernel: &'a Kernel,
        backlog: bool,
        epoch_ms: u64,
    },
    Closed,
}

pub struct Session {
    screen: Screen,
    /// Output that the screen has not had yet. Nobody looks between events, and it is cheaper in bulk.
    unparsed: Vec<u8>,
    /// When a shell with no start marks took a line that may be a command. Later output is not parsed meanwhile.
    line_taken_at: Option<Time>,
    kernel: Kernel,
    time_of_day: TimeOfDay,
    detector: Detector,
    turns: Turns,
    first_prompt: FirstPrompt,
    commands: Commands,
    journal: Journal,
    keyboard: Keyboard,
    sends: Sends,
    quit_guard: QuitGuard,
    /// The agent's box holds a sent prompt that was refused, and that nobody has touched since.
    holds_refused_prompt: bool,
    tenancy: Tenancy,
    attention: Attention,
    status: StatusProtocol,
    schedule: Schedule,
    outbox: Outbox,
    /// The terminal that `nexus attach` shows in this one.
    shown_terminal: Option<Box<Terminal>>,
}

/// The last reading of the wall clock, from which later ones are worked out.
#[derive(Default)]
struct TimeOfDay {
    epoch_ms: u64,
    read_at: Time,
}

impl TimeOfDay {
    fn epoch_ms_at(&self, now: Time) -> u64 {
        self.epoch_ms + (now - self.read_at).as_millis() as u64
    }
}

impl Session {
    pub fn new(cols: u16, rows: u16, root: Root, catalog: Catalog) -> Self {
        Self {
            screen: Screen::new(cols, rows),
            unparsed: Vec::new(),
            line_taken_at: None,
            kernel: Kernel::default(),
            time_of_day: TimeOfDay::default(),
            detector: Detector::new(root, catalog),
            turns: Turns::default(),
            first_prompt: FirstPrompt::default(),
            commands: Commands::default(),
            journal: Journal::default(),
            keyboard: Keyboard::default(),
            sends: Sends::default(),
            quit_guard: QuitGuard::default(),
            holds_refused_prompt: false,
            tenancy: Tenancy::default(),
            attention: Attention::default(),
            status: StatusProtocol::new(),
            schedule: Schedule::default(),
            outbox: Outbox::default(),
            shown_terminal: None,
        }
    }

    pub fn verdict(&self) -> &Verdict {
        self.detector.verdict()
    }

    /// When the session wants its next [`Event::Probed`].
    pub fn due(&self) -> Option<Time> {
        self.schedule.due
    }

    pub fn holds_keys(&self) -> bool {
        self.sends.holds_keys()
    }

    pub fn is_delivering(&self) -> bool {
        self.sends.is_active() || self.sends.queued() > 0
    }

    pub fn in_command(&self) -> bool {
        self.detector.shell().in_command()
    }

    /// Whether the next probe should find out who reads the terminal.
    pub fn wants_readers(&self, now: Time) -> bool {
        self.detector.wants_readers(now) || self.status.exchange.owed.is_some()
    }

    /// The folder that the shell last reported.
    pub fn shell_cwd(&self) -> &str {
        &self.detector.shell().cwd
    }

    pub fn set_catalog(&mut self, catalog: Catalog) {
        self.detector.set_catalog(catalog);
    }

    /// Takes up the settings that are not in the catalog, and asks for a judgement by them.
    pub fn configure(&mut self, config: &Config, now: Time) {
        self.attention.set_alerts(&config.alerts);
        self.journal.keeps_typed_commands = config.log.typed_commands;
        self.commands.keeps_outputs = config.assistant.is_some();
        self.schedule.at_once(now);
    }

    /// The window is a pane of tmux, which has its own way to re-wrap.
    pub fn rewrap_like_tmux(&mut self) {
        self.screen.set_blank_space(BlankSpace::Stays);
    }

    /// With no window, the session answers the program's queries. What is not a shell is one turn from the start.
    pub fn go_without_window(&mut self) {
        self.screen.answer_queries();
        if self.runs_without_shell() {
            self.change_turns(Time::ZERO, Turns::start_with_program);
        }
    }

    /// From now on there is an [`Effect::Trace`] for each change of state and each step of a send.
    pub fn start_tracing(&mut self) {
        self.outbox.start_tracing();
        self.sends.tracing = true;
    }

    pub fn mark_seen(&mut self, now: Time) {
        self.attention.unseen = false;
        self.schedule.stir(now, false);
    }

    pub fn set_recording(&mut self, on: bool) {
        self.outbox.set_recording(on);
    }

    pub fn is_recording(&self) -> bool {
        self.outbox.is_recording()
    }

    /// Fills in the fields that change as the terminal is used.
    pub fn describe(&self, terminal: &mut Terminal) {
        let shell = self.detector.shell();
        terminal.status.clone_from(&self.verdict().status);
        self.describe_shown_terminal(terminal);
        terminal.cwd.clone_from(&self.kernel.cwd);
        if let Some(command) = shell.command() {
            // A leading space keeps a command, and the secret in it, out of a shell's history too.
            terminal.command = (!command.starts_with(char::is_whitespace)).then(|| command.into());
        }
        terminal.revision = REVISION;
        terminal.last_exit = shell.last_exit;
        terminal.last_turn.clone_from(&self.journal.last_turn);
        terminal.conversation = self.conversation().cloned();
        terminal.queued = self.sends.queued();
        terminal.queue_paused = self.sends.pause_cause().map(|cause| cause.to_string());
        terminal.dropped = self.sends.dropped();
        terminal.unseen = self.attention.unseen;
    }

    /// The user's keys that are still held, for when the session cannot go on.
    pub fn salvage_keys(&mut self) -> Vec<u8> {
        let held = self.keyboard.release().into_iter().flat_map(|token| token.bytes);
        held.chain(self.status.exchange.release()).collect()
    }

    pub fn step(&mut self, event: Event, now: Time) -> Vec<Effect> {
        self.settle_unmarked_start(&event, now);
        if !matches!(event, Event::Output(_)) || self.unparsed.len() > MAX_UNPARSED {
            self.parse(now);
        }
        match event {
            Event::Output(bytes) => self.output(bytes, now),
            Event::Mark(mark) => self.mark(mark, now),
            Event::Input(bytes) => {
                let was_ready = self.verdict().status.ready;
                let tokens = self.keyboard.read(bytes, now);
                self.user_input(tokens, now);
                self.schedule.stir(now, was_ready);
            }
            Event::Resize { cols, rows } => {
                self.outbox.record(|| cast::event(now, "r", &format!("{cols}x{rows}")));
                self.screen.resize(cols, rows);
                self.schedule.stir(now, false);
            }
            Event::Request { send_id, request } => {
                self.sends.accept(send_id, request, self.verdict().status.state, now);
                self.perform_actions(now);
                self.schedule.at_once(now);
            }
            Event::Probed { kernel, backlog, epoch_ms } => {
                if self.kernel != *kernel {
                    self.outbox.record(|| cast::kernel(now, kernel));
                    self.kernel.clone_from(kernel);
                }
                self.time_of_day = TimeOfDay { epoch_ms, read_at: now };
                self.judge(backlog, now);
            }
            Event::Closed => self.close(now),
        }
        self.outbox.take()
    }

    fn output(&mut self, bytes: &[u8], now: Time) {
        self.outbox.record_output(bytes, now);
        let rest = self.find_unmarked_start(bytes, now);
        self.unparsed.extend_from_slice(rest);
        self.detector.output(now);
        self.schedule.stir(now, self.sends.is_active());
        if self.screen.answers_queries() && bytes.len() < MAX_QUERYING {
            self.parse(now);
        }
    }

    fn parse(&mut self, now: Time) {
        if self.line_taken_at.is_some() {
            return;
        }
        self.screen.feed(&self.unparsed);
        self.unparsed.clear();
        self.commands.follow(&self.screen);
        self.hear_status(now);
        if self.status.exchange.is_fenced() {
            // The answer to the fence must follow that to the status query, which takes a judgement.
            self.schedule.at_once(now);
        } else {
            self.write_answers(now);
        }
    }

    fn write_answers(&mut self, now: Time) {
        let answers = self.screen.take_answers();
        if !answers.is_empty() {
            self.write(answers.into(), now);
        }
    }

    fn mark(&mut self, mark: Mark, now: Time) {
        self.outbox.record(|| cast::mark(now, &mark));
        self.follow_mark(mark, now);
    }

    fn follow_mark(&mut self, mark: Mark, now: Time) {
        let step = mark.step.clone();
        if matches!(step, Step::Command(_) | Step::Done { .. }) {
            // They were made by a program that has gone.
            self.screen.reports_mut().forget();
        }
        match step {
            Step::Command(_) => self.status.reporter.command_started(),
            Step::Done { .. } => self.status.command_ended(),
            _ => {}
        }
        let started = self.change_turns(now, |turns, at| turns.mark(&step, at));
        self.detector.mark(mark, &self.screen);
        self.log_mark(&step, started, now);
        let shell = self.detector.shell();
        match (step, shell.command()) {
            (Step::Command(_), Some(command)) => {
                self.commands.begin(command, &shell.cwd, &self.screen, now, self.time_of_day.epoch_ms_at(now));
            }
            (Step::Done { status, .. }, _) => self.commands.end(status, &self.screen, now),
            _ => {}
        }
        self.schedule.watch_closely(now, schedule::AFTER_MARK);
    }

    fn judge(&mut self, backlog: bool, now: Time) {
        let mut clock = Clock::at(now);
        self.attend_to_keyboard(&mut clock);
        if !self.schedule.may_judge(now, self.screen.modes().mid_frame) {
            // The program may not finish its frame until it has the answer.
            self.attend_to_status_query(&mut clock);
            self.schedule.due = earliest(self.schedule.due, clock.wake);
            return;
        }
        self.detect(backlog, &mut clock);
        if self.detector.shows_other_terminals() {
            self.commands.hide_output();
            self.journal.withhold_output();
        }
        self.follow_tenant(now);
        self.follow_turns(&mut clock);
        self.quit_guard.follow(self.detector.verdict(), now);
        self.clear_refused_prompt(&mut clock);
        self.advance_sends(backlog, &mut clock);
        let is_blocked = self.verdict().status.state == State::Blocked;
        let is_paused = self.sends.pause_cause().is_some_and(|cause| cause != PauseCause::Editing);
        for alert in self.attention.follow(is_blocked, is_paused, &mut clock) {
            self.outbox.push(Effect::Alert(alert));
        }
        self.follow_status(&mut clock);
        self.schedule.judged(now, clock.wake, self.pace());
    }

    /// A program that dies does not withdraw its reports, and a shell without hooks has no mark that would.
    fn detect(&mut self, backlog: bool, clock: &mut Clock) {
        if self.detector.follow_foreground(&self.kernel.probe, &self.screen) {
            self.screen.reports_mut().forget_earlier_programs();
        }
        let in_transit = self.keyboard.is_mid_input() || self.sifted_keys_due().is_some() || backlog;
        self.detector.judge(&self.screen, &self.kernel.probe, &self.kernel.cwd, in_transit, clock);
        let status = &self.detector.verdict().status;
        self.outbox.trace_state(status);
        if status.kind == Kind::Shell && status.state == State::Idle {
            self.screen.reports_mut().forget();
        } else {
            self.screen.reports_mut().note_judgement();
        }
    }

    /// How often to ask the kernel while nothing else happens.
    fn pace(&self) -> Pace {
        let verdict = self.verdict();
        if self.sends.is_active() || verdict.soon && verdict.status.kind == Kind::Shell {
            Pace::Hurried
        } else if verdict.soon || !verdict.status.ready && verdict.agent().is_none() {
            Pace::Watchful
        } else {
            // It is ready, or it is an agent, which paints whatever changes.
            Pace::Asleep
        }
    }

    fn close(&mut self, now: Time) {
        self.sends.turn_away(self.verdict().status.state);
        // `exit` is taken, and the shell gone, between two judgements.
        self.advance_sends(false, &mut Clock::at(now));
        self.abort_send(StopCause::TerminalClosed, now);
        self.change_first_prompt(now, Turns::close);
        self.change_turns(now, Turns::close);
    }
}
