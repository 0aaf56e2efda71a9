//! Drives the pure session: it feeds it events, and carries out its effects. The relay can go on without all this.

mod inbox;
mod prober;
mod reloading;
mod saver;
mod serving;
mod with_assistant;
mod with_log;
mod with_saved;
mod with_status;
mod with_window;

use super::{
    assistant::{AssistantLink, AssistantProgram},
    control::{ControlClients, Interest},
    fault::TestFault,
    keeping::Keeping,
    lookout::Lookout,
    publish::{Publisher, Titles},
    relay::{Chunk, PlacedMark, Relay},
    scribe::Scribe,
    settings::Settings,
    trace::TraceLog,
};
use crate::{
    config,
    protocol::{
        clock::{Time, earliest},
        state::{Kind, Status},
        wire::Reply,
    },
    session::{Effect, Event, Session},
    sys::{self, Wait, tty::Pty},
};
use inbox::Unclaimed;
use prober::Prober;
use saver::{Inquirer, Saver};
use std::{collections::VecDeque, os::fd::AsFd};

/// While this many reads of the pipes wait for a slow disk, the rest waits in the pipes.
const MAX_UNCLAIMED: usize = 64;

pub struct SessionDriver {
    /// `None` after a panic.
    session: Option<Session>,
    prober: Prober,
    settings: Settings,
    /// What the pipes have brought. It waits here for a look at the settings.
    unclaimed: VecDeque<Unclaimed>,
    pub publisher: Publisher,
    pub clients: ControlClients,
    pub keeping: Keeping,
    /// A client has asked for this windowless terminal to be closed.
    pub asked_to_close: bool,
    /// Its supervisor has begun to end it, so its program's exit status is no result.
    pub was_told_to_end: bool,
    /// The command line of a program that runs in place of a shell.
    first_command: Option<String>,
    scribe: Scribe,
    saver: Saver,
    inquirer: Inquirer,
    /// `None` where there can be no assistant, whatever the settings.
    assistant_program: Option<AssistantProgram>,
    assistant: Option<AssistantLink>,
    trace: Option<TraceLog>,
    fault: TestFault,
}

/// What has become of a send, for the clients that follow it.
struct SendNews {
    send_id: String,
    reply: Reply,
}

impl SessionDriver {
    pub fn new(mut session: Session, mut publisher: Publisher, settings: Settings, trace: Option<TraceLog>) -> Self {
        session.configure(&settings.config, Time::ZERO);
        publisher.configure(&settings.config, Time::ZERO);
        if trace.is_some() {
            session.start_tracing();
        }
        let terminal = &publisher.terminal;
        session.set_short_id(terminal.short_id());
        session.set_first_command(terminal.command.clone());
        let folder = &publisher.files.folder;
        Self {
            was_told_to_end: false,
            first_command: terminal.command.clone(),
            scribe: Scribe::new(settings.config.log, terminal, folder.parent().unwrap_or(folder)),
            saver: Saver::new(),
            inquirer: Inquirer::new(),
            session: Some(session),
            prober: Prober::default(),
            settings,
            unclaimed: VecDeque::new(),
            publisher,
            clients: ControlClients::default(),
            keeping: Keeping::default(),
            asked_to_close: false,
            assistant_program: None,
            assistant: None,
            trace,
            fault: TestFault::from_env(),
        }
    }

    /// Starts what only a window has: titles, status reports and the assistant. `tty` is the window's name.
    pub fn use_window(&mut self, tty: &str) {
        self.publisher.titles = Some(Titles::new(self.settings.config.title.clone(), tty));
        if let (Some(session), Some(_)) = (&mut self.session, config::tmux_socket()) {
            session.rewrap_like_tmux();
        }
        self.configure_status_reports();
        self.assistant_program = AssistantProgram::find(&self.publisher.terminal.id);
        self.assistant = self.new_assistant();
    }

    /// From now on the session answers the program's queries, and clients may attach.
    pub fn go_without_window(&mut self) {
        self.publisher.terminal.windowless = true;
        self.publisher.files.may_move = true;
        if let Some(session) = &mut self.session {
            session.go_without_window();
        }
    }

    pub fn holds_keys(&self) -> bool {
        self.session.as_ref().is_some_and(Session::holds_keys)
    }

    pub fn is_delivering(&self) -> bool {
        self.session.as_ref().is_some_and(Session::is_delivering)
    }

    pub fn is_recording(&self) -> bool {
        self.session.as_ref().is_some_and(Session::is_recording)
    }

    pub fn in_command(&self) -> bool {
        self.session.as_ref().is_none_or(Session::in_command)
    }

    /// Whether the first process is a shell, and no program in its place.
    pub fn has_shell(&self) -> bool {
        self.first_command.is_none()
    }

    pub fn judgement_due(&self) -> Option<Time> {
        self.session.as_ref()?.due()
    }

    pub fn chores_due(&self) -> Option<Time> {
        let look = self.settings.lookout.as_ref().and_then(Lookout::due);
        let assistant = self.assistant.as_ref().and_then(AssistantLink::due);
        earliest(earliest(self.publisher.due(), look), earliest(assistant, self.inquiry_due()))
    }

    pub fn due(&self) -> Option<Time> {
        [self.judgement_due(), self.chores_due(), self.waiting_ends(), self.sifted_keys_due()]
            .into_iter()
            .flatten()
            .min()
    }

    /// The two pipes come first.
    pub fn add_waits<'a>(&'a self, waits: &mut Vec<Wait<'a>>) {
        let files = &self.publisher.files;
        for pipe in [&files.frames, &files.input] {
            waits.push(Wait { fd: pipe.reader.as_fd(), read: self.unclaimed.len() < MAX_UNCLAIMED, write: false });
        }
        waits.push(Wait::readable(files.control.as_fd()));
        waits.extend(self.clients.waits());
        waits.extend(self.settings.lookout.as_ref().and_then(Lookout::wait));
        waits.extend(self.publisher.titles.as_ref().and_then(Titles::wait));
        if let Some(answers) = self.assistant.as_ref().and_then(AssistantLink::answers) {
            waits.push(Wait::readable(answers));
        }
    }

    /// Gives output to the viewers, and to the session with each mark in its place.
    pub fn show(&mut self, chunk: &mut Chunk, relay: &mut Relay, now: Time) {
        if self.session.is_some() {
            self.fault.panic_if_in(&chunk.bytes);
        }
        self.clients.show_viewers(&chunk.bytes);
        let mut shown = 0;
        for PlacedMark { offset, mark } in chunk.marks.drain(..) {
            self.step_output(&chunk.bytes[shown..offset], relay, now);
            self.step(Event::Mark(mark), relay, now);
            shown = offset;
        }
        self.step_output(&chunk.bytes[shown..], relay, now);
    }

    fn step_output(&mut self, bytes: &[u8], relay: &mut Relay, now: Time) {
        if !bytes.is_empty() {
            self.step(Event::Output(bytes), relay, now);
        }
    }

    pub fn step(&mut self, event: Event, relay: &mut Relay, now: Time) {
        if let Some(session) = &mut self.session {
            let effects = session.step(event, now);
            self.carry_out(effects, relay, now);
        }
    }

    fn carry_out(&mut self, effects: Vec<Effect>, relay: &mut Relay, now: Time) {
        let mut to_shell = Vec::new();
        let mut news = Vec::new();
        for effect in effects {
            match effect {
                Effect::Write(bytes) => to_shell.extend(bytes),
                Effect::DropBacklog => relay.drop_paste(),
                Effect::Receipt { send_id, receipt } => news.push(SendNews { send_id, reply: Reply::Receipt(receipt) }),
                Effect::Turn { send_id, turn } => news.push(SendNews { send_id, reply: Reply::Turn(turn) }),
                Effect::Cast(line) => self.clients.tell(&Reply::Cast(line), Interest::is_recording),
                Effect::Alert(alert) => {
                    self.publish(now);
                    self.publisher.raise(&alert, now);
                }
                Effect::Log(news) => self.log(*news),
                Effect::Trace(line) => {
                    if let Some(trace) = &self.trace {
                        trace.append(line);
                    }
                }
            }
        }
        if !to_shell.is_empty() {
            relay.write_to_shell(&to_shell);
        }
        // Whoever hears of a result may look at the state next.
        if !news.is_empty() {
            self.publish(now);
        }
        for SendNews { send_id, reply } in news {
            self.clients.tell_followers(&send_id, &reply);
        }
    }

    /// Asks the kernel what the next [`Self::judge`] needs to know.
    pub fn probe(&mut self, pty: &Pty, now: Time) {
        let Some(session) = &mut self.session else { return };
        let foreground_changed = self.prober.probe(pty, session.wants_readers(now), session.shell_cwd());
        // Not every file system signals a change.
        if foreground_changed {
            self.settings.look(now);
        }
    }

    pub fn judge(&mut self, relay: &mut Relay, now: Time) {
        if let Some(session) = &mut self.session {
            let kernel = &self.prober.kernel;
            let event = Event::Probed { kernel, backlog: relay.has_backlog(), epoch_ms: sys::epoch_ms() };
            let effects = session.step(event, now);
            self.carry_out(effects, relay, now);
        }
        self.stream_to_clients();
        self.publish(now);
        self.answer_after_judgement(relay, now);
        self.write_to_window(relay, now);
    }

    /// Brings the published state up to date with the session.
    fn publish(&mut self, now: Time) {
        self.follow_keeping();
        let changed = self.publisher.publish(self.session.as_ref(), now);
        self.save();
        if changed && self.clients.any(Interest::is_watching) {
            let state = Reply::State(Box::new(self.publisher.terminal.clone()));
            self.clients.tell(&state, Interest::is_watching);
        }
    }

    pub fn set_paused(&mut self, paused: bool, now: Time) {
        self.publisher.terminal.paused = paused;
        self.publish(now);
    }

    pub fn task_ended(&mut self, exit_code: i32, now: Time) {
        if let Some(alert) = self.session.as_ref().and_then(|session| session.alert_at_exit(exit_code, now)) {
            self.publisher.raise(&alert, now);
        }
    }

    /// Some child has ended: it may be an alert's command, or a call to tmux.
    pub fn child_ended(&mut self, now: Time) {
        let lost_pane = self.publisher.reap(now);
        if lost_pane {
            self.publish(now);
        }
    }

    pub fn do_chores(&mut self, relay: &mut Relay, now: Time) {
        if self.publisher.check_files(now)
            && let Some(trace) = &self.trace
        {
            trace.append("unpublished: the runtime folder cannot be written".into());
        }
        if let Some(lookout) = &mut self.settings.lookout {
            lookout.ask_if_due(now);
        }
        self.inquire(now);
        self.assist(relay, now);
        self.write_to_window(relay, now);
    }

    /// What is due waits while the program is in the middle of a sequence. A judgement follows the rest of that.
    fn write_to_window(&mut self, relay: &mut Relay, now: Time) {
        let may_write = self.session.as_ref().is_some_and(Session::output_is_at_rest) && !relay.is_holding();
        let mut output = self.publisher.output_for_window(now, may_write);
        if may_write && let Some(session) = &mut self.session {
            output += &session.take_status_output(now);
        }
        relay.write_to_window(output.as_bytes());
        if relay.window.is_none() && !output.is_empty() {
            // These are alerts, which a viewer hears in the window's place.
            self.clients.show_viewers(output.as_bytes());
        }
    }

    /// After a panic: the terminal stays listed, and is never ready again.
    pub fn give_up(&mut self, relay: &mut Relay, now: Time) {
        let Some(mut session) = self.session.take() else { return };
        let terminal = &mut self.publisher.terminal;
        let reason = "nexus hit a bug here and now only relays; open a new terminal to use it again".into();
        terminal.status = Status { kind: Kind::Program, program: terminal.shell.clone(), reason, ..Status::default() };
        terminal.queued = 0;
        terminal.queue_paused = None;
        self.publish(now);
        self.clients.finish();
        self.scribe.abandon();
        relay.write_to_shell(&session.salvage_keys());
        relay.write_to_window(session.withdraw_status().as_bytes());
        if let (Some(assistant), Some(window)) = (&mut self.assistant, &mut relay.window) {
            assistant.stop_suggesting(window);
        }
    }

    pub fn close(&mut self, relay: &mut Relay) {
        self.close_assistant(relay);
        // Whoever finds the terminal gone may look in the log next.
        self.finish_writing();
        self.publisher.files.remove();
        self.clients.finish();
        if let Some(titles) = &mut self.publisher.titles {
            relay.write_to_window(titles.restore().as_bytes());
        }
        if let Some(session) = &self.session {
            relay.write_to_window(session.withdraw_status().as_bytes());
        }
        if let Some(trace) = self.trace.take() {
            trace.close();
        }
    }
}
