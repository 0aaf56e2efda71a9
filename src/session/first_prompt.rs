//! An agent's work on a prompt in its command line, as in `agent "Fix the tests."`.
//!
//! To a wait and to the queue, that work is part of the command that starts the agent. For the log it is a turn, so it is
//! followed apart from the others.

use super::{Session, keyboard::Token};
use crate::{
    detect::{
        Catalog, Profile,
        turn::{Moment, TurnEvent, TurnId, Turns},
    },
    protocol::{
        clock::{Clock, Time},
        probe::Probe,
        state::Kind,
    },
    screen::Position,
};

pub struct FirstPrompt {
    turns: Turns,
    pub under_way: Option<TurnId>,
    /// The process group of the agent that is past its first prompt, or had none.
    settled: i32,
}

impl Default for FirstPrompt {
    fn default() -> Self {
        Self { turns: Turns::apart(), under_way: None, settled: 0 }
    }
}

/// The last argument of several words that is no option and no path. The agent's helpers, such as git, share its
/// process group and have such arguments too. So only its own count, or else those of the command that started it.
fn prompt_in_arguments<'a>(probe: &'a Probe, agent: &Profile, catalog: &Catalog) -> Option<&'a String> {
    let of_leader = || probe.processes.iter().find(|process| process.pid == probe.group)?.argv.get(1..);
    let arguments = agent.arguments_in(&probe.processes, catalog).or_else(of_leader)?;
    arguments.iter().rfind(|argument| argument.trim().contains(' ') && !argument.starts_with(['-', '/', '{']))
}

impl Session {
    /// Follows a judgement.
    pub(super) fn follow_first_prompt(&mut self, clock: &mut Clock) {
        let now = clock.now;
        if let Some(text) = self.new_first_prompt() {
            let turn = self.first_prompt.turns.id_for_submission(self.detector.verdict());
            self.first_prompt.under_way = Some(turn);
            self.change_journal(now, |journal, at| journal.first_prompt(turn, &text, at));
            self.tell_tenant_of_first(&text, now);
            let submission = self.submission(text, now);
            self.change_first_prompt(now, |turns, at| turns.submit(submission, at));
        }
        self.change_first_prompt(now, |turns, at| turns.follow(at, false, clock));
    }

    /// The prompt, once the agent is seen at work before it has ever been at its input.
    fn new_first_prompt(&mut self) -> Option<String> {
        let verdict = self.detector.verdict();
        let (status, first) = (&verdict.status, &mut self.first_prompt);
        if status.kind != Kind::Agent || status.program_pid == first.settled || first.under_way.is_some() {
            return None;
        }
        if status.state.at_input() {
            first.settled = status.program_pid;
            return None;
        }
        let text = prompt_in_arguments(&self.kernel.probe, verdict.agent()?, self.detector.catalog())?;
        if !verdict.agent()?.shows_work(&self.screen) {
            return None;
        }
        first.settled = status.program_pid;
        Some(text.clone())
    }

    pub(super) fn key_for_first_prompt(&mut self, token: &Token, now: Time) {
        self.change_first_prompt(now, |turns, at| turns.key(token.input, &token.bytes, at));
    }

    pub(super) fn change_first_prompt(&mut self, now: Time, change: impl FnOnce(&mut Turns, Moment)) {
        if self.first_prompt.under_way.is_none() {
            return;
        }
        let (verdict, screen) = (self.detector.verdict(), &self.screen);
        change(
            &mut self.first_prompt.turns,
            Moment { verdict, screen, background: &self.kernel.probe.background, now },
        );
        for event in self.first_prompt.turns.take_events() {
            if let TurnEvent::Ended(end) = event {
                self.first_prompt.under_way = None;
                self.end_tenants_turn(&end, now);
                let turns = &mut self.first_prompt.turns;
                let report = turns.report(end.turn, Position::default(), self.detector.verdict(), &self.screen);
                self.change_journal(now, |journal, at| journal.end(&end, report.as_ref(), at));
            }
        }
        self.first_prompt.turns.forget_ended();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::probe::Process;

    #[test]
    fn a_helpers_argument_is_no_prompt() {
        let catalog = Catalog::new(&[]);
        let process = |pid, argv: &[&str]| Process {
            pid,
            argv: argv.iter().map(|word| word.to_string()).collect(),
            ..Process::default()
        };
        for (agent, prompt) in [
            (&["claude", "fix the tests"][..], Some("fix the tests")),
            (&["renamed", "fix the tests"], Some("fix the tests")),
            (&["claude"], None),
        ] {
            let processes = vec![process(2, agent), process(3, &["git", "-c", "core.pager=less -R", "status"])];
            let probe = Probe { group: 2, processes, ..Probe::default() };
            let found = prompt_in_arguments(&probe, &catalog.by_name("claude").unwrap(), &catalog);
            assert_eq!(found.map(String::as_str), prompt, "{agent:?}");
        }
    }
}
