//! Runs a recording through a session, on the recording's own clock.

use super::{
    Event, Session,
    cast::{CastHeader, Kernel},
};
use crate::{
    detect::{
        Catalog, Root,
        learn::{Learner, Observation},
    },
    protocol::{
        clock::{Time, ms},
        probe::{Probe, Process},
        state::State,
    },
};
use serde::Serialize;
use std::time::Duration;

/// How long the clock runs on after the last event, so that the final state shows.
const EPILOGUE: Duration = ms(3000);
/// The same for a learner. It is longer than inference waits for a sign that never goes.
const LEARNERS_EPILOGUE: Duration = ms(15_000);
/// The process group of a program that is only named.
const NAMED_GROUP: i32 = i32::MAX;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Change {
    pub time: f64,
    pub state: State,
    pub draft: bool,
    pub ready: bool,
    pub reason: String,
}

/// Each change of state in an asciicast, or the line that is wrong with it.
pub fn replay(text: &str, program: Option<&str>, catalog: Catalog) -> Result<Vec<Change>, String> {
    play(text, program, catalog, None).map(Replay::finish)
}

/// Shows each judgement and each key of an asciicast to a learner.
pub(super) fn replay_for(learner: &mut dyn Learner, text: &str, program: &str, catalog: Catalog) -> Result<(), String> {
    let mut replay = play(text, Some(program), catalog, Some(learner))?;
    replay.run_until(replay.now + LEARNERS_EPILOGUE);
    Ok(())
}

fn play<'a>(
    text: &str,
    program: Option<&str>,
    catalog: Catalog,
    learner: Option<&'a mut dyn Learner>,
) -> Result<Replay<'a>, String> {
    let mut lines = (1..).zip(text.trim_start_matches('\u{feff}').lines()).filter(|(_, line)| !line.trim().is_empty());
    let header = lines.next().and_then(|(_, line)| CastHeader::parse(line));
    let header = header
        .ok_or("line 1: not an asciicast of version 2 or 3; record with `nexus record`, or use `asciinema convert`")?;
    let mut replay = Replay { learner, ..Replay::new(&header, program, catalog) };
    // Version 3 has comments, and gives the time since the last event.
    let is_version_3 = header.version == 3;
    let mut time = Time::ZERO;
    for (number, line) in lines.filter(|(_, line)| !(is_version_3 && line.starts_with('#'))) {
        let event =
            serde_json::from_str::<(f64, String, String)>(line).ok().filter(|event| (0.0..1e9).contains(&event.0));
        let (seconds, code, data) =
            event.ok_or_else(|| format!("line {number}: expected an event like [1.5, \"o\", \"text\"]"))?;
        time = Time::from_secs_f64(seconds) + if is_version_3 { time } else { Time::ZERO };
        replay.event(time, &code, &data).map_err(|problem| format!("line {number}: {problem}"))?;
    }
    Ok(replay)
}

pub(super) struct Replay<'a> {
    pub(super) session: Session,
    kernel: Kernel,
    /// The command line that stands in for whatever the recording says was running.
    program: Option<Vec<String>>,
    root_pid: i32,
    now: Time,
    changes: Vec<Change>,
    learner: Option<&'a mut dyn Learner>,
}

impl Replay<'_> {
    pub(super) fn new(header: &CastHeader, program: Option<&str>, catalog: Catalog) -> Self {
        let named = program.map(|name| catalog.command_for(name).unwrap_or(name));
        let recorded = header.nexus.is_none().then(|| header.command.as_deref().unwrap_or("program"));
        let program = named.or(recorded).map(|line| line.split_whitespace().map(String::from).collect());
        let root = header.nexus.clone().unwrap_or(Root { pid: 1, name: "shell".into(), expects_hooks: false });
        let root_pid = root.pid;
        let session = Session::new(header.width, header.height, root, catalog);
        let mut replay = Self {
            session,
            kernel: Kernel::default(),
            program,
            root_pid,
            now: Time::ZERO,
            changes: Vec::new(),
            learner: None,
        };
        // Another tool's recording has nothing from the kernel, so its program is taken to be reading.
        let probe = Probe { group: NAMED_GROUP, reading: Some(true), ..Probe::default() };
        replay.set_kernel(Kernel { probe, cwd: String::new() });
        if header.nexus.is_none() {
            replay.judge();
        }
        replay
    }

    fn set_kernel(&mut self, mut kernel: Kernel) {
        if let Some(argv) = self.program.clone().filter(|_| kernel.probe.group != self.root_pid) {
            let exe = argv.first().cloned().unwrap_or_default();
            kernel.probe.processes = vec![Process { pid: kernel.probe.group, argv, exe, ..Process::default() }];
        }
        self.kernel = kernel;
    }

    /// Takes one event. Markers and kinds that we do not know are passed over.
    pub(super) fn event(&mut self, time: Time, code: &str, data: &str) -> Result<(), String> {
        let event = match code {
            "o" => Event::Output(data.as_bytes()),
            "i" => Event::Input(data.as_bytes()),
            "h" => Event::Mark(serde_json::from_str(data).map_err(|error| error.to_string())?),
            "r" => {
                let size = data.split_once('x').and_then(|(cols, rows)| cols.parse().ok().zip(rows.parse().ok()));
                size.map(|(cols, rows)| Event::Resize { cols, rows }).ok_or("a size is written like 80x24")?
            }
            "k" => {
                self.run_until(time);
                self.set_kernel(serde_json::from_str(data).map_err(|error| error.to_string())?);
                self.judge();
                return Ok(());
            }
            _ => return Ok(()),
        };
        self.step(time, event);
        Ok(())
    }

    pub(super) fn step(&mut self, time: Time, event: Event) {
        self.run_until(time);
        if let (Event::Input(bytes), Some(learner)) = (&event, &mut self.learner) {
            learner.input(bytes, observe(&self.session, &self.kernel));
        }
        self.session.step(event, self.now);
        self.note();
    }

    /// Makes the judgements that fall before `time`.
    fn run_until(&mut self, time: Time) {
        while let Some(due) = self.session.due().filter(|&due| due < time) {
            self.now = self.now.max(due);
            self.judge();
        }
        self.now = self.now.max(time);
    }

    fn judge(&mut self) {
        self.session.step(Event::Probed { kernel: &self.kernel, backlog: false, epoch_ms: 0 }, self.now);
        if let Some(learner) = self.learner.as_mut().filter(|_| !self.session.screen.modes().mid_frame) {
            learner.judged(observe(&self.session, &self.kernel));
        }
        self.note();
    }

    fn note(&mut self) {
        let status = &self.session.verdict().status;
        let same = |last: &Change| {
            (last.state, last.draft, last.ready, &last.reason)
                == (status.state, status.draft, status.ready, &status.reason)
        };
        if !self.changes.last().is_some_and(same) {
            let time = self.now.as_micros() as f64 / 1e6;
            self.changes.push(Change {
                time,
                state: status.state,
                draft: status.draft,
                ready: status.ready,
                reason: status.reason.clone(),
            });
        }
    }

    pub(super) fn finish(mut self) -> Vec<Change> {
        self.run_until(self.now + EPILOGUE);
        self.changes
    }
}

fn observe<'a>(session: &'a Session, kernel: &'a Kernel) -> Observation<'a> {
    Observation { verdict: session.verdict(), screen: &session.screen, probe: &kernel.probe }
}
