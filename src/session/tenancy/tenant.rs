//! One run of an agent: which conversation it is known to be in, and when to look for that again.

use crate::{
    detect::{Profile, ResumeRules},
    protocol::{
        clock::{Time, ms},
        probe::Probe,
        saved::{Conversation, SavedAgent},
        state::{State, Status},
        text::gist,
    },
};
use std::{rc::Rc, time::Duration};

/// An agent writes its files a moment after it draws, so each occasion has several looks.
const LOOKS: [Duration; 4] = [ms(0), ms(300), ms(1500), ms(6000)];
/// Before this, another agent may have stored the same prompt, and this one not yet.
const TIME_TO_STORE: Duration = ms(1500);

/// All that is needed to find a conversation in an agent's files.
pub struct Inquiry {
    /// Which run, and which of its inputs, this is about.
    about: (i32, u64),
    pub rules: ResumeRules,
    pub pids: Vec<i32>,
    pub started_ms: u64,
    pub cwd: String,
    pub known: Option<String>,
    pub prompt: Option<PromptClue>,
}

/// The last prompt. The conversation that has stored it is the agent's.
#[derive(Clone)]
pub struct PromptClue {
    /// Its letters and digits.
    pub gist: String,
    pub at_ms: u64,
    /// The conversation that the agent was in until then.
    pub earlier: Option<String>,
    /// The letters and digits on the screen at the end of the turn.
    pub shown: Option<String>,
}

#[derive(Debug, PartialEq)]
pub enum Finding {
    Proved(Conversation),
    /// Several fit, or the one that does has no usable id.
    Ambiguous,
    Nothing,
}

pub struct Tenant {
    pub agent: SavedAgent,
    pub group: i32,
    pub started_ms: u64,
    profile: Rc<Profile>,
    pids: Vec<i32>,
    state: Option<State>,
    inputs: u64,
    prompt: Option<PromptClue>,
    looks: Vec<Time>,
}

impl Tenant {
    pub fn new(agent: SavedAgent, profile: Rc<Profile>, group: i32, started_ms: u64) -> Self {
        let (pids, looks) = (Vec::new(), Vec::new());
        Self { agent, group, profile, pids, started_ms, state: None, inputs: 0, prompt: None, looks }
    }

    /// This last word of its command line may be a prompt, whose turn we may not see. It is never stored.
    pub fn suspect_opening(&mut self, word: &str) {
        let clue = PromptClue { gist: gist(word), at_ms: self.started_ms, earlier: None, shown: Some(String::new()) };
        self.prompt = Some(clue).filter(|clue| !clue.gist.is_empty() && self.agent.conversation.is_none());
    }

    pub fn is(&self, status: &Status) -> bool {
        status.program_pid == self.group && status.program == self.agent.profile
    }

    pub fn follow(&mut self, state: State, probe: &Probe, now: Time) {
        self.pids.clear();
        self.pids.extend(probe.processes.iter().map(|process| process.pid));
        // A conversation that is chosen from a menu shows only as a change of state.
        let before = self.state.replace(state);
        let may_have_had_opening = self.inputs == 0 && state.at_input();
        if before != Some(state) && (self.has_owner_files() || before.is_none() || may_have_had_opening) {
            self.look_after(Duration::ZERO, now);
        }
    }

    fn has_owner_files(&self) -> bool {
        self.profile.resume.as_ref().is_some_and(|rules| !rules.owner.is_empty())
    }

    fn stores_late(&self) -> bool {
        self.profile.resume.as_ref().and_then(|rules| rules.messages.as_ref()).is_some_and(|messages| messages.late)
    }

    fn look_after(&mut self, least: Duration, now: Time) {
        if self.profile.resume.as_ref().is_some_and(|rules| !rules.args.is_empty()) {
            self.looks = LOOKS.into_iter().filter(|delay| *delay >= least).map(|delay| now + delay).collect();
        }
    }

    pub fn submitted(&mut self, text: &str, at_ms: u64, now: Time) {
        let Some(rules) = &self.profile.resume else { return };
        self.inputs += 1;
        if rules.may_leave(text) {
            self.agent.conversation = None;
            self.prompt = None;
        } else if !text.starts_with('/') && text.contains(char::is_alphanumeric) {
            let earlier = self.agent.conversation.as_ref().map(|conversation| conversation.id.clone());
            self.prompt = Some(PromptClue { gist: gist(text), at_ms, earlier, shown: None });
        }
        self.look_after(if self.has_owner_files() { Duration::ZERO } else { TIME_TO_STORE }, now);
    }

    /// Returns whether the turn was that of a prompt.
    pub fn turn_ended(&mut self, screen: impl FnOnce() -> String, now: Time) -> bool {
        let Some(prompt) = self.prompt.as_mut().filter(|prompt| prompt.shown.is_none()) else { return false };
        prompt.shown = Some(gist(&screen()));
        self.look_after(if self.stores_late() { LOOKS[1] } else { Duration::ZERO }, now);
        true
    }

    pub fn due(&self) -> Option<Time> {
        self.looks.first().copied()
    }

    pub fn take_inquiry(&mut self, now: Time) -> Option<Inquiry> {
        self.looks.retain(|look| *look > now);
        Some(Inquiry {
            about: (self.group, self.inputs),
            rules: self.profile.resume.clone()?,
            pids: self.pids.clone(),
            started_ms: self.started_ms,
            cwd: self.agent.cwd.clone(),
            known: self.agent.conversation.as_ref().map(|conversation| conversation.id.clone()),
            prompt: self.prompt.clone().filter(|prompt| self.is_stored_by_now(prompt)),
        })
    }

    fn is_stored_by_now(&self, prompt: &PromptClue) -> bool {
        match self.inputs {
            0 => self.state.is_some_and(State::at_input),
            _ => prompt.shown.is_some() || !self.stores_late(),
        }
    }

    pub fn take_finding(&mut self, inquiry: &Inquiry, finding: Finding) {
        if inquiry.about != (self.group, self.inputs) {
            return;
        }
        match finding {
            Finding::Proved(found) => {
                // The usual case costs one look: it is where it was, and that conversation has the prompt.
                let earlier = inquiry.prompt.as_ref().and_then(|prompt| prompt.earlier.as_ref());
                if earlier == Some(&found.id) && !self.has_owner_files() {
                    self.looks.clear();
                }
                self.agent.conversation = Some(found);
            }
            Finding::Ambiguous => self.agent.conversation = None,
            Finding::Nothing => {}
        }
    }
}
