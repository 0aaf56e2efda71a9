//! The agent that a terminal holds, as a restore needs it: how it was started, its conversation, and how it left.

mod launch;
mod tenant;
mod words;

pub use tenant::{Finding, Inquiry, PromptClue};

use super::Session;
use crate::{
    detect::turn::{EndCause, TurnEnd},
    protocol::{
        clock::{Time, ms},
        saved::{CloseCause, SavedAgent},
        state::Kind,
        wire::Request,
    },
};
use std::time::Duration;
use tenant::Tenant;
use words::PlainWords;

/// A program that ends this soon after some input was asked to.
const TIME_TO_QUIT: Duration = ms(5000);
/// A shutdown can end an agent before its terminal. For this long, one that nobody asked to quit still counts as held.
const SHUTDOWN_GRACE: Duration = ms(30_000);
/// The statuses of a program that SIGHUP, SIGKILL or SIGTERM has ended.
const SIGNALLED: [i32; 3] = [129, 137, 143];

#[derive(Default)]
pub struct Tenancy {
    occupant: Occupant,
    /// The last input, unless the program is known to have answered it and stayed.
    last_input: Option<Time>,
    /// The command line of a program that runs in place of a shell.
    first_command: Option<String>,
}

#[derive(Default)]
enum Occupant {
    #[default]
    Nobody,
    /// In the foreground, or suspended.
    Present(Box<Tenant>),
    /// It went unasked. The queue has dropped the text that was held for it.
    JustLeft { agent: Box<SavedAgent>, held: Vec<Request>, at: Time },
}

impl Tenancy {
    pub fn note_input(&mut self, now: Time) {
        self.last_input = Some(now);
    }

    fn was_asked(&self, now: Time) -> bool {
        self.last_input.is_some_and(|at| now.saturating_sub(at) <= TIME_TO_QUIT)
    }

    fn tenant(&mut self) -> Option<&mut Tenant> {
        match &mut self.occupant {
            Occupant::Present(tenant) => Some(tenant),
            _ => None,
        }
    }
}

impl Session {
    pub fn set_first_command(&mut self, line: Option<String>) {
        self.tenancy.first_command = line;
    }

    /// Follows a judgement, before the queue does.
    pub(super) fn follow_tenant(&mut self, now: Time) {
        let status = &self.detector.verdict().status;
        let is_agent = status.kind == Kind::Agent;
        let probe = &self.kernel.probe;
        match &mut self.tenancy.occupant {
            Occupant::Present(tenant) if is_agent && tenant.is(status) => tenant.follow(status.state, probe, now),
            _ if is_agent => {
                if let Some(tenant) = self.new_tenant(now) {
                    self.tenancy.occupant = Occupant::Present(tenant.into());
                    self.tenancy.last_input = None;
                }
            }
            Occupant::Present(tenant) if probe.background.contains(&tenant.group) => {}
            Occupant::Present(_) => self.tenancy.occupant = self.after_tenant(now),
            Occupant::JustLeft { at, .. } if self.tenancy.last_input > Some(*at) => {
                self.tenancy.occupant = Occupant::Nobody;
            }
            Occupant::JustLeft { .. } | Occupant::Nobody => {}
        }
    }

    fn new_tenant(&self, now: Time) -> Option<Tenant> {
        let verdict = self.verdict();
        let profile = verdict.agent()?;
        let line = self.detector.shell().command().or(self.tenancy.first_command.as_deref()).unwrap_or_default();
        let arguments = profile.arguments_in(&self.kernel.probe.processes, self.detector.catalog());
        let mut agent = match &profile.resume {
            Some(rules) => launch::describe(&profile.name, rules, arguments, line),
            None => SavedAgent { profile: profile.name.clone(), ..SavedAgent::default() },
        };
        agent.cwd.clone_from(&self.kernel.cwd);
        let mut tenant = Tenant::new(agent, profile.clone(), verdict.status.program_pid, self.time_of_day.epoch_ms);
        if let Some(word) = arguments.unwrap_or(&PlainWords::of(line).words).last() {
            tenant.suspect_opening(word);
        }
        tenant.follow(verdict.status.state, &self.kernel.probe, now);
        Some(tenant)
    }

    fn after_tenant(&self, now: Time) -> Occupant {
        let Occupant::Present(tenant) = &self.tenancy.occupant else { return Occupant::Nobody };
        let was_signalled = self.detector.shell().last_exit.is_some_and(|status| SIGNALLED.contains(&status));
        if self.tenancy.was_asked(now) && !was_signalled {
            return Occupant::Nobody;
        }
        let is_for_it = |request: &&Request| request.chosen.as_ref().is_some_and(|chosen| chosen.pid == tenant.group);
        let held = self.sends.storable().filter(is_for_it).cloned().collect();
        Occupant::JustLeft { agent: tenant.agent.clone().into(), held, at: now }
    }

    /// Enter is about to be pressed on this text.
    pub(super) fn tell_tenant_of(&mut self, text: &str, now: Time) {
        let (status, epoch_ms) = (&self.detector.verdict().status, self.time_of_day.epoch_ms_at(now));
        if let Some(tenant) = self.tenancy.tenant().filter(|tenant| tenant.is(status)) {
            tenant.submitted(text, epoch_ms, now);
        }
    }

    /// The agent is at work on this prompt from its command line, which it may have stored at any time since its start.
    pub(super) fn tell_tenant_of_first(&mut self, text: &str, now: Time) {
        if let Some(tenant) = self.tenancy.tenant() {
            tenant.submitted(text, tenant.started_ms, now);
        }
    }

    pub(super) fn end_tenants_turn(&mut self, end: &TurnEnd, now: Time) {
        let Some(tenant) = self.tenancy.tenant().filter(|_| end.cause == EndCause::BackAtInput) else { return };
        if tenant.turn_ended(|| self.screen.text(), now) {
            self.tenancy.last_input.take_if(|at| *at <= end.began);
        }
    }

    /// When to call [`Self::take_inquiry`].
    pub fn inquiry_due(&self) -> Option<Time> {
        match &self.tenancy.occupant {
            Occupant::Nobody => None,
            Occupant::Present(tenant) => tenant.due(),
            Occupant::JustLeft { at, .. } => Some(*at + SHUTDOWN_GRACE),
        }
    }

    /// What to look for in the agent's files, if it is time to look.
    pub fn take_inquiry(&mut self, now: Time) -> Option<Inquiry> {
        self.inquiry_due().filter(|due| *due <= now)?;
        if let Some(tenant) = self.tenancy.tenant() {
            return tenant.take_inquiry(now);
        }
        self.tenancy.occupant = Occupant::Nobody;
        None
    }

    pub fn take_finding(&mut self, inquiry: &Inquiry, finding: Finding) {
        if let Some(tenant) = self.tenancy.tenant() {
            tenant.take_finding(inquiry, finding);
        }
    }

    /// The id of the conversation of the agent in the foreground.
    pub(super) fn conversation(&self) -> Option<&String> {
        let Occupant::Present(tenant) = &self.tenancy.occupant else { return None };
        let conversation = tenant.agent.conversation.as_ref()?;
        tenant.is(&self.verdict().status).then_some(&conversation.id)
    }

    pub fn agent_to_save(&self) -> Option<&SavedAgent> {
        match &self.tenancy.occupant {
            Occupant::Nobody => None,
            Occupant::Present(tenant) => Some(&tenant.agent),
            Occupant::JustLeft { agent, .. } => Some(agent),
        }
    }

    /// The held text that may be stored.
    pub fn held_to_save(&self) -> impl Iterator<Item = &Request> {
        let dropped = match &self.tenancy.occupant {
            Occupant::JustLeft { held, .. } => &held[..],
            _ => &[],
        };
        dropped.iter().chain(self.sends.storable())
    }

    /// How many held texts may not be stored.
    pub fn private_held(&self) -> usize {
        self.sends.queued() - self.sends.storable().count()
    }

    /// Why the first process has ended with this status. Many programs catch a signal, and exit as if they were asked to.
    pub fn cause_of_exit(&self, status: i32, now: Time) -> CloseCause {
        let is_at_prompt = !self.runs_without_shell() && self.verdict().status.is_ready();
        let would_have_stayed = self.agent_to_save().is_some() || is_at_prompt;
        let was_signalled = SIGNALLED.contains(&status);
        // A shell's `exit` passes on the status of its last command.
        let is_own_status = self.runs_without_shell() || self.verdict().agent().is_some();
        if was_signalled && is_own_status || !self.tenancy.was_asked(now) && (would_have_stayed || was_signalled) {
            CloseCause::Died
        } else {
            CloseCause::Exited
        }
    }
}
