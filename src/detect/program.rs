//! Anything in the foreground that is not a shell: an agent, a REPL, a relay or an ordinary program.

use super::{
    agent::Agent,
    catalog::{Catalog, Identity},
    evidence::{Evidence, Finding},
    line::{Line, Looks},
    profile::{InputRule, Profile, Role, matches},
    question,
};
use crate::{
    config::Pattern,
    protocol::{
        clock::ms,
        state::{Kind, State},
    },
};
use std::{rc::Rc, time::Duration};

/// Behind a relay the kernel cannot say that anything reads, and the network adds gaps.
const REMOTE_QUIET: Duration = ms(200);

pub struct Program {
    pub identity: Identity,
    /// The program itself, or the one recognised behind it.
    pub agent: Option<Agent>,
    line: Line,
    /// It has no profile, and was seen at a plain prompt.
    prompted: bool,
}

impl Program {
    pub fn new(identity: Identity) -> Self {
        let agent = identity.profile.clone().filter(|profile| profile.kind == Role::Agent).map(Agent::new);
        Self { identity, agent, line: Line::default(), prompted: false }
    }

    pub fn kind(&self) -> Kind {
        match self.identity.role() {
            Some(Role::Agent) => Kind::Agent,
            Some(Role::Repl) => Kind::Repl,
            Some(Role::Remote) => Kind::Remote,
            None if self.prompted => Kind::Repl,
            _ => Kind::Program,
        }
    }

    pub fn profile(&self) -> Option<&Rc<Profile>> {
        self.agent.as_ref().map(|agent| &agent.profile).or(self.identity.profile.as_ref())
    }

    pub fn name(&self) -> &str {
        self.agent.as_ref().map_or(&self.identity.name, |agent| &agent.profile.name)
    }

    pub fn judge(&mut self, seen: &mut Evidence, catalog: &Catalog, cli_prompts: &[Pattern]) -> Finding {
        let profile = self.identity.profile.clone();
        let rule = profile.as_ref().and_then(|profile| profile.input.as_ref());
        match (self.identity.role(), rule, &mut self.agent) {
            (Some(Role::Agent), _, Some(agent)) => agent.judge(seen),
            (Some(Role::Repl), Some(rule), _) => {
                let found = self.at_prompt(rule, State::Waiting, question::QUIET, seen);
                found
                    .or_else(|| question::find(seen, seen.probe.reading.is_some() || !seen.probe.canonical))
                    .unwrap_or_else(|| busy(State::Thinking, seen))
            }
            (Some(Role::Remote), Some(rule), _) => self.remote(rule, seen, catalog),
            (Some(Role::Remote), None, _) => Finding::new(State::Running, "relays other terminals"),
            (Some(_), ..) => question::find(seen, false).unwrap_or_else(|| busy(State::Running, seen)),
            (None, ..) => self.unknown(seen, cli_prompts),
        }
    }

    fn at_prompt(&mut self, rule: &InputRule, state: State, quiet: Duration, seen: &mut Evidence) -> Option<Finding> {
        if seen.screen.modes().alt_screen || seen.probe.canonical && !seen.probe.echo {
            return None;
        }
        let before = seen.screen.before_cursor();
        let looks = if rule.prompt.is_match(&before) {
            Looks::Primary
        } else if matches(&rule.continuation, &before) {
            Looks::Continuation
        } else {
            other_looks(&before)
        };
        self.line.recognise(state, quiet, looks, seen)
    }

    fn remote(&mut self, rule: &InputRule, seen: &mut Evidence, catalog: &Catalog) -> Finding {
        let (screen, unfocused) = (seen.screen, seen.activity.unfocused);
        if !self.agent.as_ref().is_some_and(|agent| agent.is_on_screen(screen, unfocused))
            && screen.modes().bracketed_paste
        {
            let shown = || catalog.agents().map(Agent::new).find(|agent| agent.is_on_screen(screen, unfocused));
            self.agent = seen.silent(question::QUIET).then(shown).flatten().or(self.agent.take());
        }
        if let Some(agent) = &mut self.agent {
            let finding = agent.judge(seen);
            // Agents ask for focus reports and bracketed paste, and give both back when they exit.
            if finding.input.is_some() || screen.modes().bracketed_paste && screen.modes().focus_reports {
                return finding;
            }
            (self.agent, self.line) = (None, Line::default());
        }
        // A prompt under a pointer or in a frame belongs to a dialog of some program that we have not recognised.
        let found =
            (!screen.modes().cursor_hidden).then(|| self.at_prompt(rule, State::Idle, REMOTE_QUIET, seen)).flatten();
        found.or_else(|| question::find(seen, false)).unwrap_or_else(|| busy(State::Running, seen))
    }

    fn unknown(&mut self, seen: &mut Evidence, cli_prompts: &[Pattern]) -> Finding {
        let (screen, probe) = (seen.screen, seen.probe);
        // Under a flood there is no prompt to look for.
        if self.prompted || seen.silent(question::QUIET) {
            let before = screen.before_cursor();
            let is_prompt =
                question::is_plain_prompt(&before) || cli_prompts.iter().any(|pattern| pattern.is_match(&before));
            let is_question = before.trim_end().ends_with('?') || question::is_bare_answer_prompt(screen, &before);
            let looks = if is_prompt && !is_question && !question::is_boxed(screen) {
                Looks::Primary
            } else {
                other_looks(&before)
            };
            let secret = probe.canonical && !probe.echo;
            if !secret
                && !screen.modes().alt_screen
                && let Some(finding) = self.line.recognise(State::Waiting, question::QUIET, looks, seen)
            {
                self.prompted = true;
                return finding;
            }
            if (looks != Looks::Primary || secret)
                && let Some(finding) = question::find(seen, false)
            {
                return finding;
            }
        }
        busy(if self.prompted { State::Thinking } else { State::Running }, seen)
    }
}

fn other_looks(before: &str) -> Looks {
    let searching = before.contains("i-search");
    if !searching && question::asks(before) { Looks::Question } else { Looks::Other }
}

fn busy(state: State, seen: &Evidence) -> Finding {
    let reason = match seen.probe.reading {
        _ if seen.screen.modes().alt_screen => "a full-screen program",
        _ if state == State::Thinking => "not at its prompt",
        Some(true) => "reads the terminal, but not at a known prompt",
        _ => "running",
    };
    Finding { draft: seen.probe.canonical && seen.typing.chars > 0, ..Finding::new(state, reason) }
}
