//! A fenced query that meets a probe or a verdict from just before it.

use crate::{
    detect::{Catalog, Root},
    protocol::{
        clock::ms,
        probe::{Probe, Process},
    },
    session::{Event, Session, cast::Kernel, tests::text_written},
};

const QUERY: &str = "\x1b]7501;?\x07";
const FENCE: &str = "\x1b[c";

/// A job of the shell, which runs this file.
fn job(file: &str, canonical: bool) -> Probe {
    let leader = Process { pid: 2, argv: vec![file.into()], exe: file.into(), ..Process::default() };
    Probe { group: 2, processes: vec![leader], canonical, ..Probe::default() }
}

/// Returns what the judgement writes to the program.
fn judge(session: &mut Session, probe: Probe, millis: u64) -> String {
    let kernel = Kernel { probe, cwd: String::new() };
    text_written(session.step(Event::Probed { kernel: &kernel, backlog: false, epoch_ms: 0 }, ms(millis)))
}

/// A shell with no hooks, whose job has asked after it was last judged by this probe.
fn asked_after(probe: Probe) -> Session {
    let mut session =
        Session::new(80, 24, Root { pid: 1, name: "dash".into(), expects_hooks: false }, Catalog::new(&[]));
    judge(&mut session, probe, 0);
    session.step(Event::Output(format!("{QUERY}{FENCE}").as_bytes()), ms(1));
    session
}

#[test]
fn only_a_probe_that_is_newer_than_the_query_can_refuse_it() {
    for (stays_canonical, answer) in [(false, QUERY), (true, "")] {
        let mut session = asked_after(job("/bin/tool", true));
        assert_eq!(judge(&mut session, job("/bin/tool", true), 2), "");
        assert_eq!(judge(&mut session, job("/bin/tool", stays_canonical), 3), answer);
        assert_eq!(judge(&mut session, job("/bin/tool", false), 4), "");
    }
}

#[test]
fn a_job_that_was_last_judged_before_its_exec_is_answered_and_a_shell_is_not() {
    for (file, answer) in [("/bin/tool", QUERY), ("/bin/dash", "")] {
        let mut session = asked_after(job("/bin/dash", true));
        assert_eq!(text_written(session.answer_status_query(&job(file, false), ms(2))), answer);
    }
}

#[test]
fn the_shell_that_is_back_after_such_a_job_is_not_answered() {
    let mut session = asked_after(job("/bin/dash", true));
    let shell = Probe { group: 1, ..job("/bin/dash", false) };
    assert_eq!(text_written(session.answer_status_query(&shell, ms(2))), "");
}
