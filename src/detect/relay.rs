//! What is behind a relay such as ssh. The kernel shows only the relay, so an agent is known by its screen.

use super::{
    agent::Agent,
    catalog::{self, Catalog},
    evidence::Evidence,
    line::PromptLine,
    profile::Profile,
    timing::PROMPT_SILENCE,
};
use crate::protocol::state::RuleSource;
use std::{cmp::Reverse, rc::Rc};

/// What an agent is called while several profiles fit its screen equally well.
const UNDECIDED: &str = "agent";

pub struct Relayed {
    pub profile: Rc<Profile>,
    /// The agent whose box was recognised on the screen.
    pub agent: Option<Agent>,
    pub line: PromptLine,
    /// It was given an ordinary command, and has shown no prompt. So it counts as that program, and not as a session.
    pub runs_command: bool,
}

impl Relayed {
    /// Takes up the agent whose empty box is on the screen, unless that is the present one's.
    pub fn recognise_agent(&mut self, seen: &mut Evidence, catalog: &Catalog) {
        let reporter = seen.screen.reports().app().and_then(|app| catalog.agent_called(app));
        let is_settled = self.agent.as_ref().is_some_and(|agent| match &reporter {
            Some(reporter) => reporter.name == agent.profile.name,
            None => agent.profile.name != UNDECIDED && agent.fit(seen).is_some(),
        });
        if is_settled || !seen.screen.modes().bracketed_paste || !seen.silent(PROMPT_SILENCE) {
            return;
        }
        let chosen = match reporter {
            Some(profile) => Some(profile).filter(|profile| Agent::new(profile.clone()).fit(seen).is_some()),
            None => best_fit(seen, catalog),
        };
        let Some(profile) = chosen else { return };
        match &mut self.agent {
            // It is the same agent, and what is remembered of its work still holds.
            Some(agent) if agent.profile.name == UNDECIDED => agent.profile = profile,
            Some(_) if profile.name == UNDECIDED => {}
            _ => self.agent = Some(Agent::new(profile)),
        }
        self.runs_command = false;
    }

    pub fn forget_agent(&mut self) {
        self.agent = None;
        self.line = PromptLine::default();
    }
}

/// Forks of one agent draw the same box, and answer a dialog with other keys. So of equals, none is chosen.
fn best_fit(seen: &Evidence, catalog: &Catalog) -> Option<Rc<Profile>> {
    let rank = |profile: Rc<Profile>| {
        let fit = Agent::new(profile.clone()).fit(seen).filter(|&fit| fit > 0 || !profile.infers_box())?;
        Some(((fit + naming(&profile, seen), profile.source == RuleSource::User), profile))
    };
    let mut ranked: Vec<_> = catalog.agents().filter(|profile| profile.input.is_some()).filter_map(rank).collect();
    ranked.sort_by_key(|(rank, _)| Reverse(*rank));
    match &ranked[..] {
        [(first, _), (second, _), ..] if first == second => catalog::without_rules(UNDECIDED),
        _ => ranked.into_iter().next().map(|(_, profile)| profile),
    }
}

/// How much it counts that the agent is named. The screen counts least, since a reply can name any agent.
fn naming(profile: &Profile, seen: &Evidence) -> u32 {
    let names =
        |text: &str| text.split(|ch: char| !ch.is_alphanumeric()).any(|word| word.eq_ignore_ascii_case(&profile.name));
    let in_arguments = seen.probe.processes.iter().flat_map(|process| &process.argv).any(|argument| names(argument));
    let in_title = names(&seen.screen.reports().title);
    3 * u32::from(in_arguments) + 2 * u32::from(in_title) + u32::from(names(&seen.screen.text()))
}
